/* Fits a BVH's boxes to moved points: every leaf, then every node but the root, last to first. */
#pragma once

#include "lib/bvh.h"

FUNC void bvh_set_box(GLOBAL BvhNode *nodes, int slot, Vec3 low, Vec3 high)
{
    vec3_store_lane(nodes[slot / 8].low, slot % 8, low);
    vec3_store_lane(nodes[slot / 8].high, slot % 8, high);
}

FUNC void bvh_refit_leaf(GLOBAL BvhNode *nodes, GLOBAL BvhLeaf *leaf, GLOBAL const float *points)
{
    Vec3x8 a = VEC3X8_GATHER(points, leaf->points[0], 0),
           b = VEC3X8_GATHER(points, leaf->points[1], 0),
           c = VEC3X8_GATHER(points, leaf->points[2], 0);
    vec3x8_store(leaf->corners[0], a);
    vec3x8_store(leaf->corners[1], b);
    vec3x8_store(leaf->corners[2], c);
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
