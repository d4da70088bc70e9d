/* The closest approach of a segment to the triangles of a BVH. */
#pragma once

#include "lib/bvh_closest.h"
#include "lib/bvh_segment.h"

typedef struct {
    bool found;
    float distance; /* 0 if the segment passes through; the reach if nothing was found */
    float along;    /* the fraction of the segment */
    Vec3 position;  /* on the mesh */
} BvhApproach;

/* Offsets run from the segment to the mesh. */
typedef struct {
    Float8 square, along;
    Vec3x8 offset;
} Approach8;

FUNC Approach8 approach8_nearer(Approach8 best, Float8 along, Vec3x8 offset)
{
    Float8 square = vec3x8_dot(offset, offset);
    Mask8 nearer = less8(square, best.square);
    Approach8 result = {min8(square, best.square), select8(nearer, along, best.along),
                        vec3x8_select(nearer, offset, best.offset)};
    return result;
}

FUNC Approach8 approach8_leaf(GLOBAL const BvhLeaf *leaf, Vec3 origin, Vec3 from, Vec3 to)
{
    Vec3 span = vec3_sub(to, from);
    Vec3x8 a = bvh_rows(leaf->corners[0], origin);
    Approach8 best = {splat8(BVH_FAR * BVH_FAR), splat8(0.0f), a};
    for (int corner = 0; corner < 3; corner++) {
        Vec3x8 start = bvh_rows(leaf->corners[corner], origin);
        SegmentGap8 gap =
            segment_gap8(span, vec3x8_sub(start, vec3x8_splat(from)),
                         vec3x8_sub(bvh_rows(leaf->corners[(corner + 1) % 3], origin), start));
        best = approach8_nearer(best, gap.along, gap.offset);
    }
    Vec3x8 ab = vec3x8_sub(bvh_rows(leaf->corners[1], origin), a);
    Vec3x8 ac = vec3x8_sub(bvh_rows(leaf->corners[2], origin), a);
    for (int end = 0; end < 2; end++) {
        Vec3 point = end ? to : from;
        Closest8 closest = bvh_closest_in_leaf(leaf, origin, point);
        Vec3x8 offset = vec3x8_add_scaled(vec3x8_sub(a, vec3x8_splat(point)), ab, closest.u);
        best = approach8_nearer(best, splat8((float)end), vec3x8_add_scaled(offset, ac, closest.v));
    }
    return best;
}

/* As bvh_leaf_is_beyond(), along the way to each triangle's middle from the nearest point. */
FUNC bool leaf_is_beyond_segment(GLOBAL const BvhLeaf *leaf, Vec3 origin, Vec3 from, Vec3 span,
                                 float reach)
{
    Vec3x8 start = vec3x8_splat(from), spans = vec3x8_splat(span);
    Vec3x8 a = vec3x8_sub(bvh_rows(leaf->corners[0], origin), start),
           b = vec3x8_sub(bvh_rows(leaf->corners[1], origin), start),
           c = vec3x8_sub(bvh_rows(leaf->corners[2], origin), start);
    Vec3x8 way = vec3x8_add(vec3x8_add(a, b), c);
    Float8 along = vec3x8_dot(way, spans) * (1 / max_f(vec3_length_squared(span), 1e-36f));
    way = vec3x8_add_scaled(way, spans, -clamp8(along, 0, 3));
    Float8 least = min8(min8(vec3x8_dot(a, way), vec3x8_dot(b, way)), vec3x8_dot(c, way)) -
                   max8(vec3x8_dot(spans, way), splat8(0.0f));
    return are_beyond(least, way, reach * reach);
}

/* The same for large triangles, each of which may be beyond by its plane or by its box. */
FUNC bool planes_are_beyond_segment(GLOBAL const BvhLeaf *leaf, Vec3 origin, Vec3 from, Vec3 span,
                                    float reach)
{
    Vec3x8 start = vec3x8_splat(from), zero = vec3x8_splat(vec3(0, 0, 0));
    Vec3x8 a = vec3x8_sub(bvh_rows(leaf->corners[0], origin), start),
           b = vec3x8_sub(bvh_rows(leaf->corners[1], origin), start),
           c = vec3x8_sub(bvh_rows(leaf->corners[2], origin), start);
    Vec3x8 spans = vec3x8_splat(span), way = vec3x8_cross(vec3x8_sub(b, a), vec3x8_sub(c, a));
    /* By every corner, so that it holds even if rounding has turned a sliver's normal. */
    way = vec3x8_scale(way, 1.0f / (abs8(way.x) + abs8(way.y) + abs8(way.z)));
    Float8 at_a = vec3x8_dot(a, way), at_b = vec3x8_dot(b, way), at_c = vec3x8_dot(c, way);
    Float8 rise = vec3x8_dot(spans, way);
    Float8 height = max8(min8(min8(at_a, at_b), at_c) - max8(rise, zero.x),
                         min8(rise, zero.x) - max8(max8(at_a, at_b), at_c));
    Vec3x8 gap = vec3x8_max(vec3x8_sub(vec3x8_min(vec3x8_min(a, b), c), vec3x8_max(spans, zero)),
                            vec3x8_sub(vec3x8_min(spans, zero), vec3x8_max(vec3x8_max(a, b), c)));
    gap = vec3x8_max(gap, zero);
    Float8 square = splat8(1.0001f * reach * reach);
    return (lanes_less(square * vec3x8_dot(way, way), height * abs8(height)) |
            lanes_less(square, vec3x8_dot(gap, gap))) == 255;
}

/* The closest approach that is nearer than `reach`, which is above 0. */
ROUTINE BvhApproach bvh_approach(Bvh bvh, Vec3 from, Vec3 to, float reach)
{
    BvhSegment segment = bvh_segment(bvh.origin, from, to);
    float rounding = segment.padding, half_length = vec3_distance(from, to) / 2;
    Vec3 middle = vec3_lerp(from, to, 0.5f);
    BvhApproach best = {false, reach, 0, from};
    BvhStack stack;
    bvh_stack_start(&stack);
    int child;
    for (;;) {
        float limit = half_length + best.distance + rounding;
        if (best.distance == 0 || !bvh_stack_pop(&stack, limit * limit, &child))
            return best;
        if (child >= 0) {
            GLOBAL const BvhNode *node = bvh.nodes + child;
            Float8 entry;
            segment.padding = rounding + best.distance;
            int lanes = bvh_segment_node(&segment, node, 1, &entry);
            bvh_stack_push(&stack, node->children, lanes,
                           bvh_box_squares(node, bvh.origin, middle));
            continue;
        }
        if (leaf_is_beyond_segment(bvh.leaves + ~child, bvh.origin, from, vec3_sub(to, from),
                                   best.distance + rounding) ||
            planes_are_beyond_segment(bvh.leaves + ~child, bvh.origin, from, vec3_sub(to, from),
                                      best.distance + rounding))
            continue;
        LeafHits hits = bvh_segment_leaf(&segment, bvh.leaves + ~child, 1);
        if (hits.lanes && rounding > 0) {
            float along = lane8(hits.fraction, lowest_set_bit(hits.lanes));
            BvhApproach through = {true, 0, along, vec3_lerp(from, to, along)};
            return through;
        }
        Approach8 near = approach8_leaf(bvh.leaves + ~child, bvh.origin, from, to);
        float square = least8(near.square);
        if (square < best.distance * best.distance) {
            int lane = lowest_set_bit(~lanes_less(splat8(square), near.square));
            best.found = true;
            best.distance = sqrt_f(square);
            best.along = lane8(near.along, lane);
            best.position =
                vec3_add(vec3_lerp(from, to, best.along), vec3x8_lane(near.offset, lane));
        }
    }
}
