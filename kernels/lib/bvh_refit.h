/* Fits a BVH's boxes to moved points: every leaf, then every node but the root, last to first. */
#pragma once

#include "lib/bvh.h"

FUNC void bvh_set_box(GLOBAL BvhNode *nodes, int slot, Vec3 low, Vec3 high)
{
    vec3_store_lane(nodes[slot / 8].low, slot % 8, low);
    vec3_store_lane(nodes[slot / 8].high, slot % 8, high);
}

FUNC void bvh_gather_corners(GLOBAL BvhLeaf *leaf, GLOBAL const float *points)
{
    for (int corner = 0; corner < 3; corner++)
        for (int lane = 0; lane < 8; lane++)
            vec3_store_lane(leaf->corners[corner], lane,
                            vec3_load(points, (size_t)leaf->points[corner][lane]));
}

FUNC void bvh_refit_leaf(GLOBAL BvhNode *nodes, GLOBAL BvhLeaf *leaf, GLOBAL const float *points)
{
    bvh_gather_corners(leaf, points);
    Vec3x8 a = vec3x8_load(leaf->corners[0]), b = vec3x8_load(leaf->corners[1]),
           c = vec3x8_load(leaf->corners[2]);
    Vec3 low = vec3x8_least(vec3x8_min(vec3x8_min(a, b), c));
    Vec3 high = vec3x8_greatest(vec3x8_max(vec3x8_max(a, b), c));
    /* A query rounds a far corner of a large triangle by about this much. */
    float padding = 1e-6f * ((high.x - low.x) + (high.y - low.y) + (high.z - low.z));
    Vec3 margin = vec3(padding, padding, padding);
    bvh_set_box(nodes, leaf->slot, vec3_sub(low, margin), vec3_add(high, margin));
}

/* Lanes that are not in use hold boxes that are inside out, and so change nothing. */
FUNC void bvh_refit_node(GLOBAL BvhNode *nodes, int node)
{
    bvh_set_box(nodes, nodes[node].slot, vec3x8_least(vec3x8_load(nodes[node].low)),
                vec3x8_greatest(vec3x8_load(nodes[node].high)));
}
