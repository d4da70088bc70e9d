/* The nearest segment to a point, for bounded work. */
#pragma once

#include "lib/bvh_closest.h"

/* Boxes that one search may open. A web needs about a quarter of this. Where many long segments
 * cross, most boxes hold the point and an exact answer would cost a visit to each. */
#define NEAREST_MOST_VISITS 96

typedef struct {
    int segment; /* -1 if none is in range */
    float along, distance;
    int visits;
} Nearest;

/* Of boxes that hold the point, the one centred nearest to it is likeliest to have a segment there.
 * This is too small to count against any real distance. */
FUNC Float8 nearest_tie_breaks(GLOBAL const BvhNode *node, Vec3 point)
{
    Vec3x8 offset = vec3x8_add(bvh_rows(node->low, point), bvh_rows(node->high, point));
    return vec3x8_dot(offset, offset) * 1e-16f;
}

/* The squared distances to a leaf's segments. */
FUNC Float8 nearest_in_leaf(GLOBAL const BvhLeaf *leaf, Vec3 point, Float8 *along)
{
    Vec3x8 edge = vec3x8_sub(vec3x8_load(leaf->corners[1]), vec3x8_load(leaf->corners[0]));
    return closest8_on_edges(bvh_rows(leaf->corners[0], point), edge, along);
}

typedef struct {
    float square;
    int place; /* 8 * leaf + lane, or -1 */
    int visits;
} NearestSoFar;

/* Testing a few leaves too many costs less than putting them in order. */
FUNC void nearest_in_leaves(Bvh tree, GLOBAL const int32_t *children, int lanes, Vec3 point,
                            NearestSoFar *best)
{
    Float8 least = splat8(best->square), owners = splat8(0.0f), along;
    best->visits += lane_count(lanes);
    while (lanes) {
        int lane = take_lane(&lanes);
        Float8 squares = nearest_in_leaf(tree.leaves + ~children[lane], point, &along);
        owners = select8(less8(squares, least), splat8((float)lane), owners);
        least = min8(squares, least);
    }
    float square = least8(least);
    int lane = lowest_set_bit(~lanes_less(splat8(square), least));
    int place = 8 * ~children[(int)lane8(owners, lane)] + lane;
    best->place = square < best->square ? place : best->place;
    best->square = square;
}

/* In a tree from segments_tree(). If the visits run out, or one is found within `near`, it is the
 * nearest of those seen. */
ROUTINE Nearest nearest_segment(Bvh tree, Vec3 point, float range, float near)
{
    NearestSoFar best = {range * range, -1, 0};
    /* For each level, the node that is open and the distances to its children that are left. */
    int path[BVH_MAX_DEPTH], depth = 0;
    float bounds[BVH_MAX_DEPTH][8];
    for (int child = 0; best.visits < NEAREST_MOST_VISITS && best.square >= near * near;) {
        GLOBAL const BvhNode *node = tree.nodes + child;
        Float8 squares = bvh_box_squares(node, vec3(0, 0, 0), point);
        int lanes = node->lanes & lanes_less(squares, splat8(best.square));
        best.visits++;
        if (node->children[0] < 0) {
            nearest_in_leaves(tree, node->children, lanes, point, &best);
        } else {
            store8(bounds[depth], squares + nearest_tie_breaks(node, point));
            path[depth++] = child;
        }
        for (child = -1; child < 0 && depth > 0;) {
            Float8 left = load8(bounds[depth - 1]);
            float least = least8(left);
            if (!(least < best.square)) {
                depth--;
                continue;
            }
            int lane = lowest_set_bit(~lanes_less(splat8(least), left));
            GLOBAL const int32_t *children = tree.nodes[path[depth - 1]].children;
            bounds[depth - 1][lane] = INFINITY;
            child = children[lane];
            if (child < 0)
                nearest_in_leaves(tree, children, 1 << lane, point, &best);
        }
        if (child < 0)
            break;
    }
    Nearest nearest = {-1, 0, sqrt_f(best.square), best.visits};
    if (best.place >= 0) {
        Float8 along;
        nearest_in_leaf(tree.leaves + best.place / 8, point, &along);
        nearest.segment = tree.leaves[best.place / 8].triangles[best.place % 8];
        nearest.along = lane8(along, best.place % 8);
    }
    return nearest;
}
