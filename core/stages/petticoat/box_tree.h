/* The garment's and the body's triangles in two trees of turned boxes, on a device. */
#pragma once

#include "geometry/bvh.h"
#include "petticoat/pack.h"
#include "stages/petticoat/surface.h"

typedef struct {
    Buffer *groups, *points;
    BoxRoots tops;
    int garment_leaves, level_count;
    int level_starts[BVH_MAX_DEPTH + 2]; /* among the groups, from the leaves up */
} BoxTree;

bool box_tree_build(const StageContext *context, const Surface *surface, BoxTree *tree,
                    Error *error);

BoxTree box_tree_twin(const BoxTree *tree, Device *hand, Arena *arena);

void box_tree_refit(const BoxTree *tree, Device *device, PackSpace space, Buffer *garment,
                    Buffer *body);
