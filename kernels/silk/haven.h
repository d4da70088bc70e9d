/* A haven is a convex place round a thread that the collider is not in: a box, less what lies
 * behind a few walls. A thread that starts and ends a step in it has touched nothing on the way,
 * however far it has slid along the collider. */
#pragma once

#include "silk/touch.h"
/* After that, which may redefine FUNC. */
#include "lib/lanes.h"
#include "silk/run.h"
#include "silk/threads.h"

/* All that moves stays in the sweep's box for the whole leg. */
FUNC void haven_wear(GLOBAL Haven *haven, const SilkStep *step, Sweep sweep)
{
    Vec3 gap = vec3_max(vec3_sub(sweep.low, haven->high), vec3_sub(haven->low, sweep.high));
    float apart = max_f(max_f(gap.x, gap.y), gap.z);
    haven->wear = min_f(haven->wear + sweep.travel * abs_f(step->to - step->from),
                        max_f(haven->wear, -apart));
}

/* The room that leaves a hung thread untouched. Its ends are its parents' concern, and often rest
 * on the collider. */
typedef struct {
    float inner, ends;
} Berth;

FUNC Berth usual_berth(const SilkStep *step)
{
    Berth berth = {STICKING_RANGE * step->clearance, LEAST_GAP * step->clearance};
    return berth;
}

FUNC Berth no_berth(void)
{
    Berth berth = {0, 0};
    return berth;
}

FUNC Vec3 wall_normal(GLOBAL const Walls *walls, int wall)
{
    return vec3(walls->x[wall], walls->y[wall], walls->z[wall]);
}

/* What a thread's points have to spare. With no berth, the collider is at least that far from the
 * thread if it is above 0. `walls` may be 0. */
FUNC float haven_room(GLOBAL const Haven *haven, GLOBAL const Walls *walls,
                      GLOBAL const float *points, int segments, Berth berth)
{
    Float8 least = splat8(BVH_FAR);
    for (int first = 0; first <= segments; first += 8) {
        Vec3x8 run = run_points(points, first, segments);
        Vec3x8 above = vec3x8_sub(run, vec3x8_splat(haven->low));
        Vec3x8 inside = vec3x8_min(above, towards(haven->high, run));
        Float8 room = min8(min8(inside.x, inside.y), inside.z), numbers = count_from8(first);
        for (int wall = 0; wall < HAVEN_WALLS && walls; wall++)
            room = min8(room, dot_each(above, wall_normal(walls, wall)) - walls->offsets[wall]);
        Mask8 is_inner = less8(splat8(0.0f), min8(numbers, (float)segments - numbers));
        least = min8(least, room - select8(is_inner, splat8(berth.inner), splat8(berth.ends)));
    }
    return least8(least) - haven->wear;
}

/* Whether it keeps more than `room` from the box's faces. */
FUNC int is_in_box(GLOBAL const Haven *haven, Arc arc, Vec3 down, float room)
{
    Vec3 fall = vec3_scale(down, arc.droop / 4), zero = vec3(0, 0, 0);
    Vec3 low = vec3_add(vec3_min(arc.from, arc.to), vec3_min(fall, zero));
    Vec3 high = vec3_add(vec3_max(arc.from, arc.to), vec3_max(fall, zero));
    Vec3 gap = vec3_min(vec3_sub(low, haven->low), vec3_sub(haven->high, high));
    return min_f(min_f(gap.x, gap.y), gap.z) > room + haven->wear;
}

/* Each wall's normal times `way`, less `share` of its offset, in both halves. */
FUNC Float8 along_walls(GLOBAL const Walls *walls, Vec3 way, float share)
{
    Float8 parts = load8(walls->x) * low_halves8(splat8(way.x), splat8(way.y)) +
                   load8(walls->z) * low_halves8(splat8(way.z), splat8(-share));
    return parts + swap_halves8(parts);
}

/* One half of the lanes has the whole parabola, and the other its part between the inner points. */
FUNC bool is_within_walls(GLOBAL const Haven *haven, GLOBAL const Walls *walls, Arc arc, Vec3 down,
                          float inset, Berth berth)
{
    Float8 first = along_walls(walls, vec3_sub(arc.from, haven->low), 1);
    Float8 bulge = along_walls(walls, down, 0) * arc.droop;
    Float8 slope = along_walls(walls, vec3_sub(arc.to, arc.from), 0) + bulge;
    Float8 start = low_halves8(splat8(0.0f), splat8(inset)), end = 1.0f - start;
    Float8 turn = min8(max8(0.5f * slope / bulge, start), end);
    Float8 least = min8(min8((slope - bulge * start) * start, (slope - bulge * end) * end),
                        (slope - bulge * turn) * turn);
    return lanes_less(low_halves8(splat8(berth.ends), splat8(berth.inner)) + haven->wear,
                      first + least) == 0xff;
}
