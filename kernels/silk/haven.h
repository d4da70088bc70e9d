/* A haven is a convex place round a thread that the collider is not in: a box, less what lies
 * behind a few walls. A thread that starts and ends a step in it has touched nothing on the way,
 * however far it has slid along the collider. */
#pragma once

#include "silk/touch.h"
/* After that, which may redefine FUNC. */
#include "lib/lanes.h"
#include "silk/run.h"
#include "silk/threads.h"

/* The margin that is worth walling things off for, in steps of the thread and in clearances. */
#define WANTED_STEPS 4
#define WANTED_MARGIN 16
/* In those. */
#define WIDEST_MARGIN 64
/* The share of its room that a wall may give up to take in more triangles. */
#define WALL_PLAY 0.5f
/* After each so many leaves a search wants half the margin, which bounds it on a dense collider. */
#define PATIENCE 16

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

/* A haven in the making. Places are measured from the thread's first point. */
typedef struct {
    Bvh bvh;
    Vec3x8 samples; /* of the thread */
    Vec3 chord, low, high;
    float margin;  /* of the box, round `low` and `high` */
    float wanted;  /* the box gives way to whatever is this far off, and what is nearer is walled */
    float least;   /* a haven with no more room is of no use */
    Float8 berths; /* of the samples */
    int walls;
    Vec3 normals[HAVEN_WALLS];
    float offsets[HAVEN_WALLS], limits[HAVEN_WALLS];
} Clearing;

FUNC float least_of(Float8 values, int lanes)
{
    return least8(select8(mask_of_lanes(lanes), values, splat8(BVH_FAR)));
}

/* Returns the lanes whose boxes are too near for that, and how near. */
FUNC int give_way(Clearing *clearing, Vec3x8 lows, Vec3x8 highs, int lanes, Float8 *gaps)
{
    Vec3x8 gap =
        vec3x8_max(vec3x8_sub(lows, vec3x8_splat(clearing->high)), towards(clearing->low, highs));
    *gaps = max8(max8(gap.x, gap.y), gap.z);
    int near = lanes & lanes_less(*gaps, splat8(clearing->wanted));
    clearing->margin = min_f(clearing->margin, least_of(*gaps, lanes & ~near));
    return near;
}

typedef struct {
    Vec3x8 a, b, c;
} Triangle8;

FUNC Float8 tops_along(const Triangle8 *triangles, Vec3 normal)
{
    return max8(max8(dot_each(triangles->a, normal), dot_each(triangles->b, normal)),
                dot_each(triangles->c, normal));
}

/* Returns the lanes that it cannot take in. */
FUNC int put_behind(Clearing *clearing, int wall, Float8 tops, int lanes)
{
    int behind = lanes & lanes_less(tops, splat8(clearing->limits[wall]));
    clearing->offsets[wall] = max_f(clearing->offsets[wall], -least_of(-tops, behind));
    return lanes & ~behind;
}

/* Between the thread and a lane's triangle, if there is room. Returns the lanes that are left. */
FUNC int add_wall(Clearing *clearing, const Triangle8 *triangles, Vec3 normal, int lane, int lanes)
{
    Float8 tops = tops_along(triangles, normal);
    float top = lane8(tops, lane);
    float spare = least8(dot_each(clearing->samples, normal) - clearing->berths) - top;
    if (!(spare > 0))
        return lanes;
    int wall = clearing->walls++;
    clearing->normals[wall] = normal;
    clearing->offsets[wall] = top;
    clearing->limits[wall] = top + WALL_PLAY * spare;
    return put_behind(clearing, wall, tops, lanes & ~(1 << lane));
}

FUNC void clear_leaf(Clearing *clearing, GLOBAL const BvhLeaf *leaf)
{
    Vec3 origin = clearing->bvh.origin;
    Triangle8 triangles = {bvh_rows(leaf->corners[0], origin), bvh_rows(leaf->corners[1], origin),
                           bvh_rows(leaf->corners[2], origin)};
    Float8 gaps;
    int lanes =
        give_way(clearing, vec3x8_min(vec3x8_min(triangles.a, triangles.b), triangles.c),
                 vec3x8_max(vec3x8_max(triangles.a, triangles.b), triangles.c), leaf->lanes, &gaps);
    for (int wall = 0; wall < clearing->walls && lanes; wall++)
        lanes = put_behind(clearing, wall, tops_along(&triangles, clearing->normals[wall]), lanes);
    if (!lanes)
        return;
    if (clearing->walls < HAVEN_WALLS) {
        Approach8 near = approach8_leaf(leaf, origin, vec3(0, 0, 0), clearing->chord);
        for (int before = 0; lanes && lanes != before && clearing->walls < HAVEN_WALLS;) {
            float square = least_of(near.square, before = lanes);
            int lane = lowest_set_bit((lanes & ~lanes_less(splat8(square), near.square)) | 0x80);
            Vec3 normal = vec3_scale(vec3x8_lane(near.offset, lane), -1 / sqrt_f(square));
            lanes = add_wall(clearing, &triangles, normal, lane, lanes);
        }
    }
    clearing->margin = min_f(clearing->margin, least_of(gaps, lanes));
    clearing->wanted = min_f(clearing->wanted, clearing->margin);
}

FUNC void clear_tree(Clearing *clearing)
{
    BvhStack stack;
    bvh_stack_start(&stack);
    int child, leaves = 0;
    while (clearing->margin > clearing->least && bvh_stack_pop(&stack, BVH_FAR, &child)) {
        if (child < 0) {
            clear_leaf(clearing, clearing->bvh.leaves + ~child);
            if (++leaves % PATIENCE == 0)
                clearing->wanted = max_f(clearing->wanted / 2, 2 * clearing->least);
            continue;
        }
        GLOBAL const BvhNode *node = clearing->bvh.nodes + child;
        Float8 gaps;
        int lanes = give_way(clearing, bvh_rows(node->low, clearing->bvh.origin),
                             bvh_rows(node->high, clearing->bvh.origin), node->lanes, &gaps);
        bvh_stack_push(&stack, node->children, lanes, gaps);
    }
}

/* Looks for a new one round a thread that lies along `samples`, from the first lane to the last and
 * on the move by `travel`. Returns its `flags`, with HAS_WALLS as it should now be. */
ROUTINE int haven_find(GLOBAL Haven *haven, GLOBAL Walls *walls, Bvh bvh, const SilkStep *step,
                       const Vec3x8 *samples, float travel, int flags)
{
    Clearing clearing;
    Vec3 origin = bvh.origin = vec3x8_lane(*samples, 0);
    clearing.bvh = bvh;
    clearing.samples = vec3x8_sub(*samples, vec3x8_splat(origin));
    clearing.chord = vec3x8_lane(clearing.samples, 7);
    clearing.low = vec3x8_least(clearing.samples);
    clearing.high = vec3x8_greatest(clearing.samples);
    clearing.wanted = WANTED_STEPS * travel + WANTED_MARGIN * step->clearance;
    clearing.margin = WIDEST_MARGIN * clearing.wanted;
    Berth berth = usual_berth(step);
    clearing.least = berth.inner;
    clearing.berths = select8(mask_of_lanes(0x81), splat8(berth.ends), splat8(berth.inner));
    clearing.walls = 0;
    clear_tree(&clearing);
    if (clearing.margin <= clearing.least)
        return flags;
    Vec3 margin = vec3(clearing.margin, clearing.margin, clearing.margin);
    haven->low = vec3_add(origin, vec3_sub(clearing.low, margin));
    haven->high = vec3_add(origin, vec3_add(clearing.high, margin));
    haven->wear = 0;
    Vec3 corner = vec3_sub(haven->low, origin);
    for (int i = 0; i < HAVEN_WALLS && clearing.walls; i++) {
        int wall = min_i(i, clearing.walls - 1);
        Vec3 normal = clearing.normals[wall];
        walls->x[i] = normal.x;
        walls->y[i] = normal.y;
        walls->z[i] = normal.z;
        walls->offsets[i] = clearing.offsets[wall] - vec3_dot(normal, corner);
    }
    return clearing.walls ? flags | HAS_WALLS : flags & ~HAS_WALLS;
}
