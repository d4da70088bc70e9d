/* piece_point(), for eight places at once. */
#pragma once

#include "chain/piece.h"
#include "lib/lanes.h"

typedef struct {
    Vec3x8 point, tangent, normal;
    Float8 roll;
} TrackPoint8;

/* The pieces start records of `stride` floats. */
FUNC TrackPoint8 piece_points8(GLOBAL const float *records, size_t stride, const int *pieces,
                               Float8 distance)
{
    Float8x4 one, two, three, four;
    gather_fields(records, stride, pieces, &one, &two);
    gather_fields(records + 8, stride, pieces, &three, &four);
    Vec3x8 origin = vec3x8(one.a, one.b, one.c), tangent = vec3x8(one.d, two.a, two.b);
    Vec3x8 inward = vec3x8(two.c, two.d, three.a), normal = vec3x8(three.b, three.c, three.d);
    Float8 whole_arc = four.a, curvature = four.b, roll = four.c, roll_rate = four.d;

    Float8 arc = min8(max8(distance, splat8(0.0f)), whole_arc), straight = distance - arc;
    Float8 half_angle = 0.5f * arc * curvature, square = half_angle * half_angle;
    Float8 sinc = SINC_SERIES(square), half_cosine = COSINE_SERIES(square);
    Float8 half_sine = half_angle * sinc, chord = arc * sinc;
    Float8 sine = 2.0f * half_sine * half_cosine, versine = 2.0f * half_sine * half_sine;
    Float8 share = -vec3x8_dot(normal, inward);
    TrackPoint8 at = {
        vec3x8_add(origin, combine8(tangent, chord * half_cosine + straight * (1.0f - versine),
                                    inward, chord * half_sine + straight * sine)),
        combine8(tangent, 1.0f - versine, inward, sine),
        vec3x8_add(normal, combine8(inward, share * versine, tangent, share * sine)),
        roll + roll_rate * distance};
    return at;
}
