/* The garment's and the body's triangles in two trees of discs, on a device. */
#pragma once

#include "geometry/bvh.h"
#include "petticoat/pack.h"
#include "stages/petticoat/surface.h"

typedef struct {
    Buffer *nodes, *leaves; /* the garment's, then the body's */
    int roots[2];
    int leaf_count;
    int pass_count;
    DiscPass passes[BVH_MAX_DEPTH];
    int pass_items[BVH_MAX_DEPTH];
} DiscTree;

bool disc_tree_build(const StageContext *context, const Surface *surface, DiscTree *tree,
                     Error *error);

void disc_tree_refit(const DiscTree *tree, Device *device, PackSpace space, Buffer *garment,
                     Buffer *body);
