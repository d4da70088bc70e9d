/* The closest point on the triangles of a BVH. One with no area counts as its edges. */
#pragma once

#include "lib/bvh.h"
#include "lib/segments.h"

typedef struct {
    Float8 square; /* of the distance */
    Float8 u, v;
} Closest8;

FUNC Closest8 closest8_nearer(Closest8 a, Float8 square, Float8 u, Float8 v)
{
    Mask8 nearer = less8(square, a.square);
    Closest8 result = {min8(square, a.square), select8(nearer, u, a.u), select8(nearer, v, a.v)};
    return result;
}

/* The squared distance from the origin to each edge, and how far along it that is. */
FUNC Float8 closest8_on_edges(Vec3x8 start, Vec3x8 edge, Float8 *along)
{
    *along = segment_nearest8(start, edge);
    Vec3x8 point = vec3x8_add_scaled(start, edge, *along);
    return vec3x8_dot(point, point);
}

/* Every candidate is a point of its triangle, so rounding in a sliver cannot invent a near one. */
FUNC Closest8 bvh_closest_in_leaf(GLOBAL const BvhLeaf *leaf, Vec3 origin, Vec3 point)
{
    Vec3x8 a = bvh_rows(leaf->corners[0], origin), b = bvh_rows(leaf->corners[1], origin),
           c = bvh_rows(leaf->corners[2], origin);
    Vec3x8 ab = vec3x8_sub(b, a), ac = vec3x8_sub(c, a), bc = vec3x8_sub(c, b);
    a = vec3x8_sub(a, vec3x8_splat(point));
    b = vec3x8_sub(b, vec3x8_splat(point));

    /* The normal is scaled down, or a fourth power of the scene's scale could overflow. */
    Vec3x8 area = vec3x8_cross(ab, ac);
    Vec3x8 normal = vec3x8_scale(area, 1.0f / (abs8(area.x) + abs8(area.y) + abs8(area.z)));
    Vec3x8 side = vec3x8_scale(vec3x8_cross(normal, a), 1.0f / vec3x8_dot(normal, area));
    Float8 zero = splat8(0.0f), u = clamp8(vec3x8_dot(side, ac) * -1.0f, 0, 1);
    Float8 v = min8(max8(vec3x8_dot(side, ab), zero), 1.0f - u), along;
    Vec3x8 inside = vec3x8_add_scaled(vec3x8_add_scaled(a, ab, u), ac, v);
    Closest8 best = {vec3x8_dot(inside, inside), u, v};

    Float8 square = closest8_on_edges(a, ab, &along);
    best = closest8_nearer(best, square, along, zero);
    square = closest8_on_edges(a, ac, &along);
    best = closest8_nearer(best, square, zero, along);
    square = closest8_on_edges(b, bc, &along);
    return closest8_nearer(best, square, 1.0f - along, along);
}

/* Whether every lane's `height`, a dot product with `way`, is more than the root of `square`. */
FUNC bool are_beyond(Float8 height, Vec3x8 way, float square)
{
    return lanes_less(1.0001f * square * vec3x8_dot(way, way), height * abs8(height)) == 255;
}

/* A quick proof that no triangle is within the root of `square`: all its corners are further than
 * that along the way to its middle. */
FUNC bool bvh_leaf_is_beyond(GLOBAL const BvhLeaf *leaf, Vec3 origin, Vec3 point, float square)
{
    Vec3x8 at = vec3x8_splat(point);
    Vec3x8 a = vec3x8_sub(bvh_rows(leaf->corners[0], origin), at),
           b = vec3x8_sub(bvh_rows(leaf->corners[1], origin), at),
           c = vec3x8_sub(bvh_rows(leaf->corners[2], origin), at);
    Vec3x8 way = vec3x8_add(vec3x8_add(a, b), c);
    return are_beyond(min8(min8(vec3x8_dot(a, way), vec3x8_dot(b, way)), vec3x8_dot(c, way)), way,
                      square);
}

FUNC Float8 bvh_box_squares(GLOBAL const BvhNode *node, Vec3 origin, Vec3 point)
{
    Vec3x8 at = vec3x8_splat(point);
    Vec3x8 gap = vec3x8_max(vec3x8_sub(bvh_rows(node->low, origin), at),
                            vec3x8_sub(at, bvh_rows(node->high, origin)));
    gap = vec3x8_max(gap, vec3x8_splat(vec3(0, 0, 0)));
    return vec3x8_dot(gap, gap);
}

/* The closest point that is nearer than `reach`, which may be BVH_FAR. */
ROUTINE BvhHit bvh_closest(Bvh bvh, Vec3 point, float reach)
{
    BvhStack stack;
    bvh_stack_start(&stack);
    float limit = reach * reach, u = 0, v = 0;
    int child, best = -1;
    while (bvh_stack_pop(&stack, limit, &child)) {
        if (child >= 0) {
            GLOBAL const BvhNode *node = bvh.nodes + child;
            Float8 squares = bvh_box_squares(node, bvh.origin, point);
            bvh_stack_push(&stack, node->children, node->lanes & lanes_less(squares, splat8(limit)),
                           squares);
            continue;
        }
        if (best >= 0 && bvh_leaf_is_beyond(bvh.leaves + ~child, bvh.origin, point, limit))
            continue;
        Closest8 closest = bvh_closest_in_leaf(bvh.leaves + ~child, bvh.origin, point);
        if (lanes_less(closest.square, splat8(limit))) {
            limit = least8(closest.square);
            int lane = lowest_set_bit(~lanes_less(splat8(limit), closest.square));
            u = lane8(closest.u, lane);
            v = lane8(closest.v, lane);
            best = 8 * ~child + lane;
        }
    }
    return best < 0 ? bvh_miss() : bvh_hit_at(bvh, best, sqrt_f(limit), u, v);
}
