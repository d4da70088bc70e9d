/* Arcs and straight runs, of which both a chain's curve and its track are made. */
#pragma once

#include "lib/frames.h"
#include "lib/precision.h"

/* An arc, then a straight run. */
typedef struct {
    Vec3 origin; /* the order is the one that piece_points8() gathers in */
    Vec3 tangent, inward;
    Vec3 normal; /* carried along without twisting */
    float arc, curvature;
    float roll, roll_rate; /* of the curve's own normals from that, in turns */
} TrackPiece;

/* Turns a normal with its tangent, from `from` to `to` in their plane with `inward`. */
FUNC Vec3 carry_round(Vec3 normal, Vec3 from, Vec3 inward, Vec3 to)
{
    Vec3 turned =
        vec3_add_scaled(vec3_scale(inward, vec3_dot(to, from)), from, -vec3_dot(to, inward));
    return vec3_add_scaled(normal, vec3_sub(turned, inward), vec3_dot(normal, inward));
}

typedef struct {
    Vec3 point, tangent, normal;
} TrackPoint;

/* sin(x) / x and cos(x) from x², up to a right angle, for one float or eight. The last terms
 * are trimmed to stand in for the rest. */
#define SINC_SERIES(s)                 \
    (1.0f - (s) * (1.0f / 6 -          \
                   (s) * (1.0f / 120 - \
                          (s) * (1.0f / 5040 - (s) * (1.0f / 362880 - (s) * (1.0f / 40600000))))))
#define COSINE_SERIES(s)              \
    (1.0f -                           \
     (s) * (0.5f - (s) * (1.0f / 24 - \
                          (s) * (1.0f / 720 - (s) * (1.0f / 40320 - (s) * (1.0f / 3690000))))))

FUNC TrackPoint piece_point(GLOBAL const TrackPiece *piece, float distance)
{
    Vec3 tangent = vec3(piece->tangent.x, piece->tangent.y, piece->tangent.z);
    Vec3 inward = vec3(piece->inward.x, piece->inward.y, piece->inward.z);
    Vec3 normal = vec3(piece->normal.x, piece->normal.y, piece->normal.z);
    Vec3 origin = vec3(piece->origin.x, piece->origin.y, piece->origin.z);
    float arc = clamp_f(distance, 0, piece->arc), straight = distance - arc;

    float half_angle = 0.5f * arc * piece->curvature, square = half_angle * half_angle;
    float sinc = SINC_SERIES(square), half_cosine = COSINE_SERIES(square);
    float half_sine = half_angle * sinc;
    float sine = 2 * half_sine * half_cosine, versine = 2 * half_sine * half_sine;

    float ahead = arc * sinc * half_cosine + straight * (1 - versine);
    float aside = arc * sinc * half_sine + straight * sine;
    float share = vec3_dot(normal, inward);
    TrackPoint at = {
        vec3_add(origin, vec3_add_scaled(vec3_scale(tangent, ahead), inward, aside)),
        vec3_add_scaled(vec3_scale(tangent, 1 - versine), inward, sine),
        vec3_add_scaled(vec3_add_scaled(normal, inward, -share * versine), tangent, -share * sine)};
    return at;
}

/* The nearest to zero that differs from `turns` by a multiple of `period`. */
FUNC float wrap_turns(float turns, float period)
{
    return turns - period * floor_f(turns / period + 0.5f);
}

FUNC float turns_about(Vec3 from, Vec3 to, Vec3 axis)
{
    return vec3_angle_about(from, to, axis) * (0.5f / PI_F);
}

FUNC Vec3 roll_about(Vec3 axis, Vec3 normal, float turns)
{
    SinCos_f turn = sincos_turns_f(turns);
    return frame_roll(normal, axis, turn.cosine, turn.sine);
}

/* Below this part of a normal at right angles to its curve, it says nothing about the roll. */
#define LEAST_USABLE_NORMAL 0.02f

/* How far to trust a normal, given that part: near the tangent it swings round too quickly. */
FUNC float normal_confidence(float across)
{
    return smoothstep_f(across / 0.3f);
}

/* The share of the way to a normal to go in this many frames, if one frame goes `confidence`. */
FUNC float confidence_over(float confidence, float frames)
{
    return confidence < 1 ? confidence * frames / (confidence * frames + (1 - confidence)) : 1;
}

#define LANDMARKS 8

/* Enough of a curve to tell how it has turned as a whole. */
typedef struct {
    Vec3 tangent;              /* at its start */
    Vec3 landmarks[LANDMARKS]; /* spread along it, from any origin and in any unit */
} Attitude;
