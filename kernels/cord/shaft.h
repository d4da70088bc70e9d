/* The highest place that the mesh has under a piece of ribbon. */
#pragma once

#include "cord/search.h"

/* A box on the axes of one segment: x along it, y across it and z away from the mesh. */
typedef struct {
    Vec3 origin, x, y, z;
    Vec3 low, high;
} Shaft;

FUNC Vec3 shaft_local(const Shaft *shaft, Vec3 point)
{
    Vec3 offset = vec3_sub(point, shaft->origin);
    return vec3(vec3_dot(offset, shaft->x), vec3_dot(offset, shaft->y), vec3_dot(offset, shaft->z));
}

/* Of what is left of eight triangles within a shaft's sides. */
typedef struct {
    Float8 lowest, highest;
} Heights;

FUNC void heights_widen(Heights *heights, Mask8 counts, Float8 one, Float8 other)
{
    heights->lowest = select8(counts, min8(min8(one, other), heights->lowest), heights->lowest);
    heights->highest = select8(counts, max8(max8(one, other), heights->highest), heights->highest);
}

/* Narrows the fractions of edges that are between two walls. */
FUNC void clip_edges(Float8 start, Float8 run, float low, float high, Float8 *enter, Float8 *leave)
{
    Float8 inverse = 1.0f / select8(less8(abs8(run), splat8(1e-18f)), splat8(1e-18f), run);
    Float8 one = (low - start) * inverse, other = (high - start) * inverse;
    *enter = max8(*enter, min8(one, other));
    *leave = min8(*leave, max8(one, other));
}

/* What is left has its corners on the triangle's edges, or on the shaft's. */
FUNC Heights heights_within(const Shaft *shaft, const Vec3x8 *corners)
{
    Heights heights = {splat8(BVH_FAR), splat8(-BVH_FAR)};
    Float8 zero = splat8(0.0f);
    for (int i = 0; i < 3; i++) {
        Vec3x8 start = corners[i], run = vec3x8_sub(corners[i == 2 ? 0 : i + 1], start);
        Float8 enter = zero, leave = splat8(1.0f);
        clip_edges(start.x, run.x, shaft->low.x, shaft->high.x, &enter, &leave);
        clip_edges(start.y, run.y, shaft->low.y, shaft->high.y, &enter, &leave);
        heights_widen(&heights, ~less8(leave, enter), start.z + enter * run.z,
                      start.z + leave * run.z);
    }
    for (int i = 0; i < 4; i++) {
        float x = i & 1 ? shaft->high.x : shaft->low.x, y = i & 2 ? shaft->high.y : shaft->low.y;
        Float8 ax = corners[0].x - x, bx = corners[1].x - x, cx = corners[2].x - x;
        Float8 ay = corners[0].y - y, by = corners[1].y - y, cy = corners[2].y - y;
        Float8 a = bx * cy - by * cx, b = cx * ay - cy * ax, c = ax * by - ay * bx;
        Float8 z = (a * corners[0].z + b * corners[1].z + c * corners[2].z) / (a + b + c);
        heights_widen(&heights, less8(min8(min8(a, b), c), zero) ^ less8(zero, max8(max8(a, b), c)),
                      z, z);
    }
    return heights;
}

FUNC void raise_floor_to_leaf(Shaft *shaft, GLOBAL const BvhLeaf *leaf, Vec3 origin)
{
    Vec3x8 corners[3];
    for (int i = 0; i < 3; i++) {
        Vec3x8 at = vec3x8_sub(bvh_rows(leaf->corners[i], origin), vec3x8_splat(shaft->origin));
        corners[i] = vec3x8(heights8(at, shaft->x), heights8(at, shaft->y), heights8(at, shaft->z));
    }
    Vec3x8 gap = vec3x8_max(vec3x8_sub(vec3x8_min(vec3x8_min(corners[0], corners[1]), corners[2]),
                                       vec3x8_splat(shaft->high)),
                            vec3x8_sub(vec3x8_splat(shaft->low),
                                       vec3x8_max(vec3x8_max(corners[0], corners[1]), corners[2])));
    Mask8 meets = ~less8(splat8(0.0f), max8(max8(gap.x, gap.y), gap.z));
    if (!mask_bits(meets))
        return;
    Heights heights = heights_within(shaft, corners);
    Float8 top = splat8(shaft->high.z);
    shaft->low.z =
        max_f(shaft->low.z, greatest8(select8(less8(top, heights.lowest) | ~meets, splat8(-BVH_FAR),
                                              min8(heights.highest, top))));
}

/* Raises the shaft's bottom to the highest point of the mesh that is in it. */
FUNC void raise_floor_to_mesh(Bvh bvh, Shaft *shaft)
{
    Vec3 middle = vec3_lerp(shaft->low, shaft->high, 0.5f), size = vec3_sub(shaft->high, middle);
    Vec3 centre = shaft->origin, reach = vec3(0, 0, 0);
    for (int axis = 0; axis < 3; axis++) {
        Vec3 along = axis == 0 ? shaft->x : axis == 1 ? shaft->y : shaft->z;
        centre = vec3_add_scaled(centre, along, vec3_component(middle, axis));
        reach =
            vec3_add_scaled(reach, vec3_max(along, vec3_negate(along)), vec3_component(size, axis));
    }
    BvhStack stack;
    bvh_stack_start(&stack);
    stack.bounds[0] = -BVH_FAR;
    int child;
    while (bvh_stack_pop(&stack, middle.z - shaft->low.z, &child)) {
        if (child < 0) {
            raise_floor_to_leaf(shaft, bvh.leaves + ~child, bvh.origin);
            continue;
        }
        GLOBAL const BvhNode *node = bvh.nodes + child;
        Vec3x8 low = vec3x8_sub(bvh_rows(node->low, bvh.origin), vec3x8_splat(centre));
        Vec3x8 high = vec3x8_sub(bvh_rows(node->high, bvh.origin), vec3x8_splat(centre));
        Boxes boxes = boxes_between(low, high);
        Float8 depths = boxes_lowest(boxes, vec3_negate(shaft->z));
        Float8 outside = max8(boxes_off_plane(boxes, shaft->x) - size.x,
                              boxes_off_plane(boxes, shaft->y) - size.y);
        bvh_stack_push(&stack, node->children,
                       node->lanes & boxes_meet8(low, high, vec3_negate(reach), reach) &
                           ~lanes_less(splat8(0.0f), max8(outside, depths - size.z)),
                       depths);
    }
}
