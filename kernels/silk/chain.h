/* One knitted thread as a chain of points, relaxed between ends that its parents have placed. */
#pragma once

#include "silk/clearing.h"

#define SWEEPS 4
/* Of the stretch that parts a segment: so with the usual adhesion, short threads peel first. */
#define PEELING_SHARE 0.6f
/* A place this near an end of its segment is that end's concern. */
#define END_SHARE 0.02f

/* The arrays start at the thread's first point. */
typedef struct {
    int segments;
    bool is_tied[2];
    bool is_shred;              /* so it has no hung shape to go back to */
    bool is_near;               /* so its joints have touches */
    bool is_touched, is_pulled; /* in this step, by the collider and by its children */
    bool has_slid;              /* along itself, which gives it no speed */
    float room;                 /* the collider is no nearer */
    GLOBAL const float *before, *rests;
    GLOBAL float *points, *velocities;
    GLOBAL int32_t *torn;
    GLOBAL Joint *joints;
    GLOBAL Haven *haven; /* if there is a collider */
    GLOBAL Walls *walls;
} Chain;

FUNC float mobility(const Chain *chain, int point)
{
    return (point == 0 && chain->is_tied[0]) || (point == chain->segments && chain->is_tied[1]) ? 0
                                                                                                : 1;
}

FUNC bool is_whole(const Chain *chain, int segment)
{
    return !is_gone(chain->torn, segment, segment + 1);
}

FUNC float segment_length(GLOBAL const float *points, int segment)
{
    return vec3_distance(vec3_load(points, segment), vec3_load(points, segment + 1));
}

FUNC void nudge(const Chain *chain, int point, Vec3 by, float factor)
{
    vec3_store(chain->points, point, vec3_add_scaled(vec3_load(chain->points, point), by, factor));
}

FUNC float chain_travel(const Chain *chain)
{
    float square = 0;
    for (int i = 0; i <= chain->segments; i++)
        square = max_f(square, vec3_length_squared(vec3_sub(vec3_load(chain->points, i),
                                                            vec3_load(chain->before, i))));
    return sqrt_f(square);
}

/* The square of a segment's length over its rest length, or 0 if it is gone. */
FUNC float square_stretch(const Chain *chain, int segment, float grain)
{
    float rest = max_f(chain->rests[segment], grain);
    float square = vec3_length_squared(
        vec3_sub(vec3_load(chain->points, segment + 1), vec3_load(chain->points, segment)));
    return !chain->is_shred || is_whole(chain, segment) ? square / (rest * rest) : 0;
}

FUNC float chain_stretch(const Chain *chain, float grain)
{
    float worst = 1;
    for (int i = 0; i < chain->segments; i++)
        worst = max_f(worst, square_stretch(chain, i, grain));
    return sqrt_f(worst) - 1;
}

FUNC int most_stretched(const Chain *chain, float grain)
{
    int worst = 0;
    for (int i = 1; i < chain->segments; i++)
        worst = square_stretch(chain, i, grain) > square_stretch(chain, worst, grain) ? i : worst;
    return worst;
}

FUNC float spare_in_haven(const Chain *chain, GLOBAL const float *points, int flags, Berth berth)
{
    return haven_room(chain->haven, flags & HAS_WALLS ? chain->walls : 0, points, chain->segments,
                      berth);
}

FUNC float room_in_haven(const Chain *chain, GLOBAL const float *points, int flags)
{
    return spare_in_haven(chain, points, flags, no_berth());
}

FUNC Vec3x8 chain_samples(const Chain *chain, GLOBAL const float *points)
{
    int indices[8];
    for (int lane = 0; lane < 8; lane++)
        indices[lane] = (lane * chain->segments + 3) / 7;
    return VEC3X8_GATHER(points, indices, 0);
}

/* The last point of the run of whole segments from `first` on, which may be that point. */
FUNC int run_end(const Chain *chain, int first)
{
    int last = first, most = min_i(first + RUN_SEGMENTS, chain->segments);
    while (last < most && (!chain->is_shred || is_whole(chain, last)))
        last++;
    return last;
}

/* For one that is whole: a quick look along its step, which may say no for nothing. */
FUNC bool chain_is_clear(const Chain *chain, const Obstacle *obstacle, float reach)
{
    for (int first = 0; first < chain->segments; first += RUN_SEGMENTS) {
        int last = run_end(chain, first);
        Run8 was = run_of(chain->before, first, last), is = run_of(chain->points, first, last);
        if (!run_is_clear(obstacle->before, &was, &is, reach))
            return false;
    }
    return true;
}

/* Only the planes that are within `reach`. */
FUNC void touch_run(Chain *chain, const Obstacle *obstacle, const SilkStep *step, int first,
                    int last, const RunGaps *gaps, float reach, float grip)
{
    GLOBAL Joint *joints = chain->joints + first;
    Float8 most = splat8(reach * reach);
    int points = lanes_less(gaps->points.square, most) & ((2 << (last - first)) - 1);
    int segments =
        (lanes_less(gaps->segments.square, most) | points | points >> 1 | gaps->pierced) &
        ((1 << (last - first)) - 1);
    chain->is_near |= segments != 0;
    while (points) {
        int i = take_lane(&points);
        joints[i].point = touch_from(obstacle, step, joints[i].point.start,
                                     nearest8_hit(obstacle->before, &gaps->points, i), grip);
    }
    while (segments) {
        int i = take_lane(&segments);
        int end = lane8(gaps->points.square, i + 1) < lane8(gaps->points.square, i);
        Vec3 from = joints[i].point.start, to = joints[i + 1].point.start;
        float along = lane8(gaps->along, i);
        if (gaps->pierced >> i & 1) {
            along = bvh_first_hit(obstacle->before, from, to).distance;
            joints[i].segment = touch_at(obstacle, step, vec3_lerp(from, to, along), reach, grip);
        } else if (lane8(gaps->segments.square, i) < lane8(gaps->points.square, i + end)) {
            joints[i].segment =
                touch_from(obstacle, step, vec3_lerp(from, to, along),
                           nearest8_hit(obstacle->before, &gaps->segments, i), grip);
        } else {
            along = (float)end;
            joints[i].segment = joints[i + end].point;
        }
        joints[i].segment.along = along;
    }
}

/* Finds the planes that are within `reach`, and returns the room, up to `far`. */
ROUTINE float chain_find_touches(Chain *chain, const Obstacle *obstacle, const SilkStep *step,
                                 float reach, float far)
{
    float square = far * far;
    float grip = min_f(step->grip * step->seconds * step->seconds,
                       PEELING_SHARE * step->give * chain->rests[chain->segments / 2]);
    /* Neither is copied from the other: gcc 12 moves such a copy ahead of what it copies. */
    for (int i = 0; i <= chain->segments; i++) {
        Touch none = no_touch(vec3_load(chain->before, i));
        chain->joints[i].segment = none;
        chain->joints[i].point = none;
    }
    for (int first = 0, last; first < chain->segments; first = max_i(last, first + 1)) {
        last = run_end(chain, first);
        if (last == first)
            continue;
        Run8 run = run_of(chain->before, first, last);
        RunGaps gaps;
        run_measure(obstacle->before, &run, far, &gaps);
        square = gaps.pierced
                     ? 0
                     : min_f(square, least8(min8(gaps.points.square, gaps.segments.square)));
        touch_run(chain, obstacle, step, first, last, &gaps, reach, grip);
    }
    for (int end = 0; end <= chain->segments; end += chain->segments)
        if (mobility(chain, end) == 0)
            chain->joints[end].point = no_touch(vec3_load(chain->before, end));
    return sqrt_f(square);
}

/* Returns how far the place must now move. */
FUNC Vec3 renew_hold(GLOBAL Touch *touch, Vec3 place, float effect)
{
    Vec3 moved = vec3_sub(vec3_sub(place, touch->start), touch->hold);
    Vec3 change = vec3_sub(touch_hold(touch, moved, vec3_sub(moved, touch->carry), 1), touch->hold);
    touch->hold = vec3_add_scaled(touch->hold, change, effect);
    return change;
}

/* Returns whether the collider did anything. */
FUNC bool meet_collider(const Chain *chain)
{
    float done = 0;
    for (int i = 0; i < chain->segments; i++) {
        GLOBAL Touch *touch = &chain->joints[i].segment;
        if (touch->distance < 0 || touch->along < END_SHARE || touch->along > 1 - END_SHARE)
            continue;
        Lever lever = lever_at(touch->along, mobility(chain, i), mobility(chain, i + 1));
        Vec3 change = renew_hold(
            touch,
            vec3_lerp(vec3_load(chain->points, i), vec3_load(chain->points, i + 1), touch->along),
            lever.effect);
        nudge(chain, i, change, lever.first);
        nudge(chain, i + 1, change, lever.last);
        done += vec3_length_squared(touch->hold);
    }
    for (int i = 0; i <= chain->segments; i++) {
        GLOBAL Touch *touch = &chain->joints[i].point;
        if (touch->distance < 0)
            continue;
        nudge(chain, i, renew_hold(touch, vec3_load(chain->points, i), 1), 1);
        done += vec3_length_squared(touch->hold);
    }
    return done > 0;
}

/* A thread that still hangs may be shorter than its length, as its hung shape is. */
FUNC void keep_length(const Chain *chain, int segment)
{
    float first = mobility(chain, segment), last = mobility(chain, segment + 1);
    Vec3 span = vec3_sub(vec3_load(chain->points, segment + 1), vec3_load(chain->points, segment));
    float square = vec3_length_squared(span), wanted = chain->joints[segment].length;
    if (square <= (chain->is_shred ? 1e-30f : wanted * wanted) || first + last == 0 ||
        !is_whole(chain, segment))
        return;
    float excess = (1 - wanted / sqrt_f(square)) / (first + last);
    nudge(chain, segment, span, excess * first);
    nudge(chain, segment + 1, span, -excess * last);
}

/* Alternate segments do not wait for each other. Returns whether the collider acted. */
ROUTINE bool chain_relax(const Chain *chain)
{
    bool is_touched = false;
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        for (int parity = 0; parity < 2; parity++)
            for (int i = parity; i < chain->segments; i += 2)
                keep_length(chain, i);
        if (chain->is_near)
            is_touched |= meet_collider(chain);
    }
    return is_touched;
}

/* A thread slips over a still prop sooner than part on it. Returns whether it was on one. */
FUNC bool chain_slip(const Chain *chain)
{
    bool slips = false;
    for (int i = 0; i <= 2 * chain->segments; i++) {
        GLOBAL Touch *touch = i % 2 ? &chain->joints[i / 2].segment : &chain->joints[i / 2].point;
        if (touch->distance >= 0 && vec3_length_squared(touch->carry) == 0) {
            touch->grip = touch->friction = 0;
            slips = true;
        }
    }
    for (int i = 0; i < 2 && slips; i++)
        chain_relax(chain);
    return slips;
}

/* No point of a shred is further from its tied end than the thread between them is long. This
 * carries its weight, however long the step. */
FUNC void chain_tether(const Chain *chain, int side)
{
    int end = side * chain->segments, way = 1 - 2 * side;
    Vec3 root = vec3_load(chain->points, end);
    float length = 0;
    for (int i = 1; i <= chain->segments && chain->is_tied[side]; i++) {
        int point = end + way * i, segment = point - 1 + side;
        if (!is_whole(chain, segment) || mobility(chain, point) == 0)
            return;
        length += chain->joints[segment].length;
        vec3_store(chain->points, point,
                   vec3_add(root, no_longer_than(vec3_sub(vec3_load(chain->points, point), root),
                                                 length)));
    }
}

FUNC void chain_cut(Chain *chain, int segment)
{
    chain->torn[segment] = chain->torn[segment + 1] = 1;
    chain->is_shred = true;
}

FUNC bool crosses(const Chain *chain, const Obstacle *obstacle, int segment)
{
    return is_whole(chain, segment) &&
           bvh_any_hit(obstacle->after, vec3_load(chain->points, segment),
                       vec3_load(chain->points, segment + 1));
}

FUNC void go_with_surface(const Chain *chain, int point)
{
    GLOBAL const Touch *touch = &chain->joints[point].point;
    vec3_store(chain->points, point, vec3_add(touch->start, touch->carry));
}

/* The first remedy for a crossing is its plane, and the second is to undo the step. */
FUNC void free_segment(const Chain *chain, int segment, int attempt)
{
    GLOBAL const Touch *touch = &chain->joints[segment].segment;
    for (int point = segment; point <= segment + 1; point++) {
        if (mobility(chain, point) == 0)
            continue;
        if (attempt == 0 && touch->distance >= 0)
            vec3_store(chain->points, point, in_front_of(touch, vec3_load(chain->points, point)));
        else
            go_with_surface(chain, point);
    }
}

/* A tied end that goes round an edge draws the thread after it, along the way that it lay. The
 * nearest point slides by `share` of a segment, and the rest by as much or, if it `tapers`, less.
 */
FUNC void draw_after_end(const Chain *chain, int side, float share, bool tapers)
{
    int last = chain->segments, end = side * last, way = 1 - 2 * side;
    for (int i = 1; i < last && is_whole(chain, side ? last - i - 1 : i); i++) {
        int point = end + way * i;
        Vec3 place =
            vec3_lerp(vec3_load(chain->before, point), vec3_load(chain->before, point - way),
                      tapers ? share * (float)(last - i) / (float)(last - 1) : share);
        vec3_store(chain->points, point, place);
    }
}

FUNC bool any_crosses(const Chain *chain, const Obstacle *obstacle)
{
    for (int i = 0; i < chain->segments; i++)
        if (crosses(chain, obstacle, i))
            return true;
    return false;
}

/* On a still prop: first until a point is on the edge, and at last until one is where the end was.
 */
FUNC void free_end(Chain *chain, const Obstacle *obstacle, int side, float clearance)
{
    int segment = side * (chain->segments - 1);
    GLOBAL const Touch *touch = &chain->joints[segment].segment;
    if (chain->segments < 2 || !chain->is_tied[side] || vec3_length_squared(touch->carry) > 0 ||
        !crosses(chain, obstacle, segment))
        return;
    chain->has_slid = true;
    draw_after_end(chain, side, side ? touch->along : 1 - touch->along, true);
    nudge(chain, segment + 1 - side, touch->normal, max_f(clearance - touch->distance, 0));
    for (int attempt = 0; attempt < 3 && any_crosses(chain, obstacle); attempt++)
        draw_after_end(chain, side, attempt < 2 ? 1 : 0, attempt == 0);
}

/* A quick look at all that chain_untangle() would test. */
FUNC bool chain_may_cross(const Chain *chain, const Obstacle *obstacle)
{
    for (int first = 0, last; first < chain->segments; first = max_i(last, first + 1)) {
        last = run_end(chain, first);
        if (last == first)
            continue;
        float rows[24];
        for (int lane = 0; lane < 8; lane++) {
            int point = min_i(first + lane, last);
            GLOBAL const Touch *touch = &chain->joints[point].point;
            Vec3 start = touch->distance >= 0 ? vec3_add(touch->start, touch->carry)
                                              : vec3_load(chain->points, point);
            rows[lane] = start.x;
            rows[8 + lane] = start.y;
            rows[16 + lane] = start.z;
        }
        Run8 run = run_of(chain->points, first, last);
        Vec3x8 starts = vec3x8(load8(rows), load8(rows + 8), load8(rows + 16));
        if (run_may_cross(obstacle->after, &run, &starts))
            return true;
    }
    return false;
}

/* Checks what the planes only approximate. Returns whether it had to move anything. */
ROUTINE bool chain_untangle(Chain *chain, const Obstacle *obstacle, float clearance)
{
    bool has_moved = false;
    for (int i = 0; i <= chain->segments; i++)
        if (mobility(chain, i) > 0 && chain->joints[i].point.distance >= 0 &&
            has_tunnelled(obstacle, &chain->joints[i].point, vec3_load(chain->points, i))) {
            go_with_surface(chain, i);
            has_moved = true;
        }
    bool is_crossed = true;
    for (int attempt = 0; attempt < 3 && is_crossed; attempt++) {
        is_crossed = false;
        for (int i = 0; i < chain->segments; i++)
            if (crosses(chain, obstacle, i)) {
                free_segment(chain, i, attempt);
                is_crossed = has_moved = true;
            }
    }
    for (int side = 0; side < 2 && is_crossed; side++)
        free_end(chain, obstacle, side, clearance);
    return has_moved;
}
