/* A knitted thread's record, and its shape between two points. */
#pragma once

#include "lib/catenary.h"
#include "web/point4.h"

#define THREAD_MAX_SAG 10
/* The threads that one item takes on a CPU. Fetching all their ends first overlaps the waits. */
#define THREAD_TILE 32

/* A place on a segment. */
typedef struct {
    int32_t points[2];
    float along;
} Hitch;

/* A thread's points run from its `first_point` up to the next thread's. */
typedef struct {
    Hitch ends[2];
    float sag;
    int32_t first_point;
} Thread;

/* The bits of the attribute `loose`. */
#define LOOSE_FIRST 1
#define LOOSE_LAST 2

/* The items that look for torn points. */
#define TEAR_STRIPS 1024

typedef struct {
    int32_t since; /* the frame at which it first let go */
    int32_t loose;
} Grip;

/* Every frame and subframe tests the grips, but only a step keeps what it finds. */
typedef enum { GRIPS_STEPPED, GRIPS_AS_THEY_ARE } GripUse;

typedef struct {
    Vec3 down;
    int32_t first_curve;              /* thread 0's number in the web */
    int32_t first_thread, end_thread; /* of this launch */
    int32_t has_catenaries, has_tips;
    /* Only if threads may let go. */
    int32_t grip_use;
    int32_t is_released; /* a pin has let go */
    int32_t torn_points; /* how many points have a `torn` flag */
    int32_t frame;       /* rounded up */
    float frames_short;  /* of that */
    float swing_frames;  /* for a loose thread to fall */
    float give;          /* a length that any thread may gain and still hold */
} Hanging;

/* `u` runs from 0 to 1 along a curve, with an equal share for each segment. */
FUNC Hitch hitch_at(GLOBAL const int32_t *offsets, GLOBAL const int32_t *indices, int curve,
                    float u)
{
    int first = offsets[curve], segments = offsets[curve + 1] - first - 1;
    float place = u * (float)segments;
    int segment = clamp_i((int)place, 0, segments - 1);
    Hitch hitch = {{indices[first + segment], indices[first + segment + 1]},
                   place - (float)segment};
    return hitch;
}

FUNC Point4 hitch_point(GLOBAL const float *points, Hitch hitch)
{
    Point4 first = point4_load(points, hitch.points[0]);
    return first + (point4_load(points, hitch.points[1]) - first) * hitch.along;
}

FUNC Vec3 hitch_position(GLOBAL const float *points, Hitch hitch)
{
    return point4_to_vec3(hitch_point(points, hitch));
}

/* Four times the fall of a parabola's middle, for `sag` as a share of the level span. `down` is an
 * axis, so the level part of the chord is a mask away. */
FUNC Point4 thread_droop(Point4 chord, Point4 down, float sag)
{
    return down * (4 * sag * point4_length(chord * (1.0f - down * down)));
}

/* As deep as the parabola when level, and like it straight when vertical. */
ROUTINE Catenary thread_catenary(Vec3 from, Vec3 to, Vec3 down, float sag)
{
    Vec3 level = vec3_reject(vec3_unit_or(vec3_sub(to, from), down), down);
    return catenary_hang(from, to, down, catenary_slack_for_sag(sag * vec3_length_squared(level)));
}

ROUTINE void thread_store_catenary(GLOBAL float *points, int segments, Vec3 from, Vec3 to,
                                   Vec3 down, float sag)
{
    Catenary catenary = thread_catenary(from, to, down, sag);
    for (int i = 1; i < segments; i++)
        vec3_store(points, i, catenary_point(catenary, (float)i / (float)segments));
    vec3_store(points, 0, from);
    vec3_store(points, segments, to);
}

typedef struct {
    Point4 from, to, droop;
} Parabola;

FUNC Parabola thread_parabola(Point4 from, Point4 to, Vec3 down, float sag)
{
    Parabola parabola = {from, to, thread_droop(to - from, point4_from_vec3(down), sag)};
    return parabola;
}

/* Parametric, so a vertical thread needs no special case. */
FUNC Point4 parabola_point(Parabola parabola, Point4 t)
{
    return parabola.from + (parabola.to - parabola.from + parabola.droop - parabola.droop * t) * t;
}

/* Writes segments + 1 points. */
FUNC void parabola_store(GLOBAL float *points, int segments, Parabola parabola)
{
    float fraction = 1 / (float)segments;
    Point4 step = point4(fraction, fraction, fraction), t = step;
    point4_store_wide(points, 0, parabola.from);
    for (int i = 1; i < segments; i++, t += step)
        point4_store_wide(points, i, parabola_point(parabola, t));
    point4_store(points, segments, parabola.to);
}

FUNC void thread_store(GLOBAL float *points, int segments, Vec3 from, Vec3 to, Vec3 down, float sag,
                       bool is_catenary)
{
    if (is_catenary)
        thread_store_catenary(points, segments, from, to, down, sag);
    else
        parabola_store(points, segments,
                       thread_parabola(point4_from_vec3(from), point4_from_vec3(to), down, sag));
}
