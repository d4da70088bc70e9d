/* Builds and poses the tree that kernels/lib/bvh.h queries. Its shape is chosen once, from one
 * pose; after that only its boxes change. Most stages want bvh_collider.h, which wraps this. */
#pragma once

#include "compute/device.h"
#include "lib/bvh.h"

typedef struct {
    int node_count, leaf_count;
    BvhNode *nodes; /* level by level, from the root */
    BvhLeaf *leaves;
    int level_count;
    int level_starts[BVH_MAX_DEPTH + 1];
} BvhTree;

/* Chooses the shape for triangles of three point indices each, of which there may be none. The
 * tree has no boxes or corners until it is refitted. */
bool bvh_build(const int32_t *triangles, int count, const float *points, Arena *arena,
               BvhTree *tree, Error *error);

/* The same tree, made on a device's threads. `device` may be NULL, for this one. */
bool bvh_build_on(Device *device, const int32_t *triangles, int count, const float *points,
                  Arena *arena, BvhTree *tree, Error *error);

/* Trees whose nodes lie in one array, and whose leaves lie in another. */
typedef struct {
    BvhTree *trees;
    int node_count, leaf_count;
    BvhNode *nodes;
    BvhLeaf *leaves;
} BvhForest;

/* Builds and refits `count` trees, of which the ith has the triangles from offsets[i] up to
 * offsets[i + 1], and numbers them from 0. */
bool bvh_build_forest(Device *device, const int32_t *triangles, const int32_t *offsets, int count,
                      const float *points, Arena *arena, BvhForest *forest, Error *error);

/* On the host: on this thread, or likewise on a device's. */
void bvh_refit(BvhTree *tree, const float *points);
void bvh_refit_on_threads(Device *device, BvhTree *tree, const float *points);

/* On a device, where `nodes` and `leaves` are states that mirror the tree's. */
void bvh_refit_on_device(const BvhTree *tree, Device *device, Buffer *nodes, Buffer *leaves,
                         Buffer *points);

/* The same for `poses` copies of the tree and of its points, which lie end to end. */
void bvh_refit_poses(const BvhTree *tree, Device *device, Buffer *nodes, Buffer *leaves,
                     Buffer *points, int point_count, int poses);

/* One launch of a refit: each item takes `run` nodes, last to first, from first + item * run. */
typedef struct {
    int first, items, run;
} BvhPass;

/* The launches that refit every node but the root after its children; returns how many. */
int bvh_passes(const BvhTree *tree, BvhPass passes[BVH_MAX_DEPTH]);
