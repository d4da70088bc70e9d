/* An anchor is eight numbers: a garment point's position, 0, its offset, and its depth. */
#pragma once

#include "lib/float8.h"

/* Short of its full depth, a point turns back toward `inward`, along which a small enough step is
 * clear. */
FUNC Float8 anchor_of(int point, GLOBAL const float *garment, GLOBAL const float *inward,
                      GLOBAL const float *directions, GLOBAL const float *full_depths,
                      GLOBAL const float *depths)
{
    float depth = depths[point];
    Vec3 at = vec3_load(garment, (size_t)point);
    Vec3 direction = vec3_load_lane(directions + 24 * (size_t)(point >> 3), point & 7);
    if (depth < full_depths[point])
        direction =
            vec3_lerp(vec3_load(inward, (size_t)point), direction, depth / full_depths[point]);
    return make8(at.x, at.y, at.z, 0.0f, direction.x * depth, direction.y * depth,
                 direction.z * depth, depth);
}

/* Few points move in a round of repair, and what is not written stays in every core's cache. */
FUNC bool note_move(int point, float earlier_depth, GLOBAL const float *depths,
                    GLOBAL uint8_t *has_moved)
{
    bool moves = earlier_depth != depths[point];
    if (has_moved[point] != moves)
        has_moved[point] = moves;
    return moves;
}
