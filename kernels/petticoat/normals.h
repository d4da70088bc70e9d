/* A garment point's inward direction, and how far its triangles can follow it. */
#pragma once

#include "lib/float8.h"

/* Below this squared sine a triangle is a line, and the way that it faces means nothing. */
#define SLIVER 1e-7f

/* A point's triangles, as pairs of their other corners. */
typedef struct {
    GLOBAL const float *points;
    GLOBAL const int32_t *wings;
    int first, end;
    Vec3 hub;
    float scale;
} Fan;

FUNC Fan fan_of(int point, GLOBAL const float *points, GLOBAL const int32_t *offsets,
                GLOBAL const int32_t *wings, float scale)
{
    Fan fan = {points, wings, offsets[point], offsets[point + 1], vec3_load(points, (size_t)point),
               scale};
    return fan;
}

FUNC Vec3 fan_spoke(const Fan *fan, int wing)
{
    return vec3_scale(vec3_sub(vec3_load(fan->points, (size_t)fan->wings[wing]), fan->hub),
                      fan->scale);
}

FUNC Vec3 fan_normal(const Fan *fan)
{
    Vec3 sum = vec3(0, 0, 0);
    for (int wing = fan->first; wing < fan->end; wing += 2)
        sum = vec3_add(sum, vec3_cross(fan_spoke(fan, wing), fan_spoke(fan, wing + 1)));
    return vec3_unit_or(sum, vec3(0, 0, 0));
}

/* In a sharp fold an averaged normal can lie behind one of the point's own triangles, and then a
 * step of any size along it crosses the garment. This tilts it until all of them face it. */
FUNC Vec3 fan_facing_normal(const Fan *fan, Vec3 normal)
{
    const float least_cosine = 0.25f;
    for (int pass = 0, tilted = true; pass < 16 && tilted; pass++) {
        tilted = false;
        for (int wing = fan->first; wing < fan->end; wing += 2) {
            Vec3 next = fan_spoke(fan, wing), previous = fan_spoke(fan, wing + 1);
            Vec3 area = vec3_cross(next, previous);
            float facing = vec3_dot(area, normal), square = vec3_dot(area, area);
            if (facing * abs_f(facing) >= least_cosine * least_cosine * square ||
                square <= SLIVER * vec3_dot(next, next) * vec3_dot(previous, previous) + 1e-36f)
                continue;
            normal =
                vec3_add_scaled(normal, area, (least_cosine * sqrt_f(square) - facing) / square);
            tilted = true;
        }
        if (tilted)
            normal = vec3_unit_or(normal, vec3(0, 0, 0));
    }
    return normal;
}

/* For eight points, one over the least offset along the normals at which one of a point's triangles
 * turns over, or 0. Seen along the point's normal, a triangle's area is a quadratic in the offset.
 */
FUNC Float8 inverse_focus(GLOBAL const int32_t *hubs, GLOBAL const float *points,
                          GLOBAL const float *normals, GLOBAL const int32_t *offsets,
                          GLOBAL const int32_t *wings, float scale)
{
    int longest = 0;
    for (int lane = 0; lane < 8; lane++)
        longest = max_i(longest, offsets[hubs[lane] + 1] - offsets[hubs[lane]]);
    Vec3x8 hub = VEC3X8_GATHER(points, hubs, 0), normal = VEC3X8_GATHER(normals, hubs, 0);
    Float8 zero = splat8(0.0f), most = zero;
    for (int step = 0; step < longest; step += 2) {
        int nexts[8], previouses[8];
        for (int lane = 0; lane < 8; lane++) {
            int wing = min_i(offsets[hubs[lane]] + step, offsets[hubs[lane] + 1] - 2);
            nexts[lane] = wings[wing];
            previouses[lane] = wings[wing + 1];
        }
        Vec3x8 next = vec3x8_scale(vec3x8_sub(VEC3X8_GATHER(points, nexts, 0), hub), splat8(scale));
        Vec3x8 previous =
            vec3x8_scale(vec3x8_sub(VEC3X8_GATHER(points, previouses, 0), hub), splat8(scale));
        Vec3x8 across = vec3x8_cross(normal, next);
        Vec3x8 turn = vec3x8_cross(normal, VEC3X8_GATHER(normals, nexts, 0));
        Vec3x8 previous_normal = VEC3X8_GATHER(normals, previouses, 0);
        Float8 area = vec3x8_dot(across, previous), quadratic = vec3x8_dot(turn, previous_normal);
        Float8 linear = vec3x8_dot(across, previous_normal) + vec3x8_dot(turn, previous);
        Float8 root = sqrt8(max8(linear * linear - 4.0f * quadratic * area, zero));
        Float8 inverse = select8(less8(zero, area), (root - linear) / (area + area), splat8(1e9f));
        Float8 least = SLIVER * vec3x8_dot(next, next) * vec3x8_dot(previous, previous) + 1e-36f;
        most = max8(select8(less8(least, area * area), inverse, zero), most);
    }
    return most;
}
