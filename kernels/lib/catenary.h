/* A uniform thread or chain hanging between two points, by arc length. Taut, vertical and
 * zero-length spans need no special care from the caller. */
#pragma once

#include "lib/maths.h"

typedef struct {
    Vec3 from;
    Vec3 across; /* the level part of the chord */
    Vec3 up;
    float length;
    /* The rest are fractions of the length. */
    float width;  /* of `across`, but never quite 0 */
    float radius; /* of curvature at the lowest point */
    float start; /* the arc from the lowest point to `from`; negative where it sets off downwards */
} Catenary;

/* The z > 0 for which sinh(z) / z = 1 + excess. */
FUNC float catenary_half_angle(float excess)
{
    /* The series is exact in single precision here, where Newton's method would cancel. */
    float z = sqrt_f(6 * excess) * (1 - excess * (0.15f - excess * (321.0f / 5600)));
    if (excess < 0.02f)
        return z;
    float ratio = 1 + excess;
    z = min_f(sqrt_f(6 * excess), 2 * log_f(2 * ratio));
    for (int step = 0; step < 5; step++) {
        float reach = ratio * z;
        z -= (z - asinh_f(reach)) / (1 - ratio / sqrt_f(1 + reach * reach));
    }
    return z;
}

/* `down` is a unit vector. A `slack` of 0.2 is 20% longer than the chord. */
FUNC Catenary catenary_hang(Vec3 from, Vec3 to, Vec3 down, float slack)
{
    Vec3 chord = vec3_sub(to, from);
    Catenary catenary;
    slack = max_f(slack, 1e-14f);
    catenary.from = from;
    catenary.up = vec3_negate(down);
    catenary.across = vec3_reject(chord, down);
    catenary.length = vec3_length(chord) * (1 + slack);

    float per_length = 1 / max_f(catenary.length, 1e-18f);
    float rise = vec3_dot(chord, catenary.up) * per_length;
    float width = max_f(vec3_length(catenary.across) * per_length, 1e-6f);
    float spare = slack / (1 + slack) * (2 + slack) / (1 + slack); /* 1 - width² - rise² */
    float z = catenary_half_angle(spare / (width * (sqrt_f(spare + width * width) + width)));
    catenary.width = width;
    catenary.radius = width / (2 * z);
    catenary.start = 0.5f * (rise * cosh_f(z) / sinh_f(z) - 1);
    return catenary;
}

/* The slack with which a level span sags by `sag` times its width. */
FUNC float catenary_slack_for_sag(float sag)
{
    /* sag = (cosh z - 1) / 2z, so z = 2 asinh(sqrt(sag z)). */
    sag = max_f(sag, 1e-7f);
    float z = min_f(4 * sag, 2 * log_f(2 + 4 * sag));
    for (int step = 0; step < 5; step++) {
        float root = sqrt_f(sag * z);
        z -= (z - 2 * asinh_f(root)) / (1 - sag / (root * sqrt_f(1 + sag * z)));
    }
    float square = z * z;
    return z < 0.5f ? square / 6 * (1 + square / 20 * (1 + square / 42)) : sinh_f(z) / z - 1;
}

/* `t` runs from 0 to 1 along the arc. */
FUNC Vec3 catenary_point(Catenary catenary, float t)
{
    float radius = catenary.radius, start = catenary.start, here = start + t;
    float start_tension = sqrt_f(radius * radius + start * start);
    float tension = sqrt_f(radius * radius + here * here);
    /* Both are sinh(asinh(here / radius) - asinh(start / radius)); each cancels on the other side.
     */
    float turn = start * here > 0 ? t * (here + start) / (here * start_tension + start * tension)
                                  : (here * start_tension - start * tension) / (radius * radius);
    float rise = t * (here + start) / (tension + start_tension);
    Vec3 level = vec3_scale(catenary.across, radius * asinh_f(turn) / catenary.width);
    return vec3_add(catenary.from, vec3_add_scaled(level, catenary.up, rise * catenary.length));
}

/* A unit vector. */
FUNC Vec3 catenary_tangent(Catenary catenary, float t)
{
    Vec3 level = vec3_scale(catenary.across, catenary.radius / catenary.width);
    Vec3 along = vec3_add_scaled(level, catenary.up, (catenary.start + t) * catenary.length);
    return vec3_unit_or(along, catenary.up);
}
