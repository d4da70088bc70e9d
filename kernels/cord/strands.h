/* The cords of one frame, as each finds the others and its own far parts. */
#pragma once

#include "cord/path.h"
#include "lib/bvh_refit.h"
#include "lib/segments.h"

/* In clearances. Strands are felt within the first. One that crosses another on the wrong side is
 * drawn through it from as far as the second. */
#define STRAND_REACH 3.5f
#define CROSSING_REACH 12.0f
/* Runs that one run looks at, which bounds the work in a heap of cords. */
#define MOST_RUNS_SEEN 192

typedef struct {
    GLOBAL const CordTask *tasks;
    GLOBAL CordOutcome *outcomes;
    GLOBAL CordVertex *vertices;
    GLOBAL CordCell *cells;
    GLOBAL CordRun *runs; /* the frame's */
    GLOBAL BvhNode *tree;
    int first_run, node_count; /* of the frame */
} Tangle;

/* A segment of any cord, with what measures its points from the origin of the cord at hand. */
typedef struct {
    Path path;
    GLOBAL CordCell *cells;
    GLOBAL const Parting *parting;
    Vec3 shift;
    float hand;
    int task, segment;
} Strand;

FUNC Strand strand_of(const Tangle *tangle, const Cord *cord, int task, int segment)
{
    GLOBAL const CordTask *own = tangle->tasks + task;
    GLOBAL const CordOutcome *outcome = tangle->outcomes + task;
    Strand strand = {
        {tangle->vertices + own->first_vertex, outcome->vertex_count, own->closed != 0},
        tangle->cells + own->first_vertex,
        &outcome->work.of.parting,
        vec3_sub(own->origin, cord->task.origin),
        own->hand,
        task,
        segment};
    return strand;
}

FUNC GLOBAL Coil *strand_coil(const Strand *strand, int end)
{
    return &strand->cells[strand->segment + end].coil;
}

FUNC Vec3 strand_point(const Strand *strand, float along)
{
    GLOBAL const CordVertex *at = strand->path.at + strand->segment;
    return vec3_add(vec3_lerp(at[0].point, at[1].point, along), strand->shift);
}

FUNC float strand_along(const Strand *strand, float along)
{
    GLOBAL const CordVertex *at = strand->path.at + strand->segment;
    return lerp_f(at[0].along, at[1].along, along);
}

FUNC Vec3 strand_outward(const Strand *strand, float along)
{
    return vec3_lerp(strand_coil(strand, 0)->outward, strand_coil(strand, 1)->outward, along);
}

/* Earlier guides are laid first, and each from its start. */
FUNC bool is_laid_later(const Strand *strand, const Strand *other)
{
    return strand->task != other->task ? strand->task > other->task
                                       : strand->segment > other->segment;
}

FUNC int first_run_of(const Tangle *tangle, const Cord *cord)
{
    return cord->task.first_vertex / CORD_RUN - tangle->first_run;
}

/* Shows a cord to the others as it now is. Boxes are in the world's coordinates. */
FUNC void publish_runs(const Tangle *tangle, const Cord *cord, int task)
{
    Path path = cord->path;
    float rounding = 2e-7f * vec3_length(cord->task.origin);
    Vec3 margin = vec3(rounding, rounding, rounding), far = vec3(BVH_FAR, BVH_FAR, BVH_FAR);
    for (int first = 0; first < cord->task.vertex_room; first += CORD_RUN) {
        int index = first_run_of(tangle, cord) + first / CORD_RUN;
        int count = clamp_i(path.count - 1 - first, 0, CORD_RUN);
        GLOBAL CordRun *run = tangle->runs + index;
        Vec3 low = far, high = vec3_negate(far);
        run->task = task;
        run->first = first;
        run->lanes = (1 << count) - 1;
        for (int lane = 0; count && lane < CORD_RUN; lane++) {
            GLOBAL const CordVertex *at = path.at + first + min_i(lane, count - 1);
            vec3_store_lane(run->starts, lane, at[0].point);
            vec3_store_lane(run->spans, lane, vec3_sub(at[1].point, at[0].point));
            run->alongs[lane] = at[0].along;
            run->lengths[lane] = at[1].along - at[0].along;
            low = vec3_min(low, vec3_min(at[0].point, at[1].point));
            high = vec3_max(high, vec3_max(at[0].point, at[1].point));
        }
        bvh_set_box(tangle->tree, tangle->node_count + index - 1,
                    vec3_sub(vec3_add(low, cord->task.origin), margin),
                    vec3_add(vec3_add(high, cord->task.origin), margin));
    }
}

/* Keeps the nearest segment of each of the nearest strands. */
FUNC void offer_touch(GLOBAL Coil *coil, Touch touch, int spread)
{
    int slot = 0;
    for (int i = 0; i < coil->touch_count; i++) {
        GLOBAL Touch *kept = coil->touches + i;
        if (kept->task == touch.task &&
            max_i(kept->other - touch.other, touch.other - kept->other) <= spread) {
            if (touch.distance < kept->distance)
                *kept = touch;
            return;
        }
        slot = kept->distance > coil->touches[slot].distance ? i : slot;
    }
    if (coil->touch_count < COIL_TOUCHES)
        coil->touches[coil->touch_count++] = touch;
    else if (touch.distance < coil->touches[slot].distance)
        coil->touches[slot] = touch;
}

/* Parts of one cord count as strands once they are much further apart along it than straight. */
FUNC Float8 reach_along8(const Cord *cord, Float8 apart, Float8 reach)
{
    apart = abs8(apart);
    if (cord->path.closed)
        apart = min8(apart, path_length(cord->path) - apart);
    return min8(0.5f * (apart - cord->clearance), reach);
}

/* Once a segment has all the touches that it can keep, only a nearer strand matters. */
FUNC float reach_left(GLOBAL const Coil *coil, float reach)
{
    if (coil->touch_count < COIL_TOUCHES)
        return reach;
    float furthest = 0;
    for (int i = 0; i < COIL_TOUCHES; i++)
        furthest = max_f(furthest, coil->touches[i].distance);
    return furthest;
}

/* Offers each of a run's segments the nearest of another's. `within` has their reach_left(). */
FUNC void touch_run(const Tangle *tangle, const Cord *cord, GLOBAL const CordRun *own,
                    GLOBAL const CordRun *other, float reach, float *within)
{
    bool is_same = own->task == other->task;
    Vec3 shift = vec3_sub(tangle->tasks[other->task].origin, cord->task.origin);
    Vec3x8 starts = vec3x8_sub(vec3x8_load(own->starts), vec3x8_splat(shift));
    Vec3x8 spans = vec3x8_load(own->spans),
           middles = vec3x8_add_scaled(starts, spans, splat8(0.5f));
    Float8 alongs = load8(own->alongs), lengths = load8(own->lengths), reaches = load8(within);
    Float8 zero = splat8(0.0f), nearest = reaches * reaches, segments = splat8(-1.0f);
    Float8 on_own = zero, on_other = zero;
    int close = 0;
    for (int lane = 0; lane < CORD_RUN; lane++) {
        Vec3 middle = vec3_add_scaled(vec3_load_lane(other->starts, lane),
                                      vec3_load_lane(other->spans, lane), 0.5f);
        Vec3x8 between = vec3x8_sub(middles, vec3x8_splat(middle));
        float length = other->lengths[lane];
        Float8 limit = reaches;
        if (is_same)
            limit = reach_along8(
                cord, alongs + 0.5f * lengths - (other->alongs[lane] + 0.5f * length), reaches);
        limit = max8(limit + 0.75f * (lengths + length), zero);
        close |= ((own->lanes & lanes_less(vec3x8_dot(between, between), limit * limit)) != 0)
                 << lane;
    }
    for (close &= other->lanes; close;) {
        int lane = take_lane(&close);
        SegmentGap8 gap = segment_gap8(
            vec3_load_lane(other->spans, lane),
            vec3x8_sub(starts, vec3x8_splat(vec3_load_lane(other->starts, lane))), spans);
        Float8 square = vec3x8_dot(gap.offset, gap.offset);
        Mask8 is_nearer = less8(square, nearest);
        if (is_same) {
            Float8 apart = alongs + gap.on_edge * lengths - gap.along * other->lengths[lane] -
                           other->alongs[lane];
            is_nearer &= less8(sqrt8(square), reach_along8(cord, apart, reaches));
        }
        nearest = select8(is_nearer, square, nearest);
        segments = select8(is_nearer, splat8((float)lane), segments);
        on_own = select8(is_nearer, gap.on_edge, on_own);
        on_other = select8(is_nearer, gap.along, on_other);
    }
    Float8 distances = sqrt8(nearest);
    for (int lanes = own->lanes & ~lanes_less(segments, zero); lanes;) {
        int lane = take_lane(&lanes), segment = (int)lane8(segments, lane);
        GLOBAL Coil *coil = &tangle->cells[cord->task.first_vertex + own->first + lane].coil;
        Touch touch = {other->task,
                       other->first + segment,
                       lane8(on_own, lane),
                       lane8(on_other, lane),
                       lane8(distances, lane),
                       0,
                       0,
                       {0, 0, 0}};
        float spread = min_f(reach / max_f(other->lengths[segment], cord->task.skin), 4 * CORD_RUN);
        offer_touch(coil, touch, CORD_RUN + (int)spread);
        within[lane] = reach_left(coil, reach);
    }
}

/* Lists the strands near each segment of a run, searching the nearest first. Of two parts of a
 * round cord, the later does. */
FUNC void find_strands(const Tangle *tangle, const Cord *cord, GLOBAL const CordRun *run,
                       float reach)
{
    float within[CORD_RUN];
    for (int lane = 0; lane < CORD_RUN; lane++) {
        tangle->cells[cord->task.first_vertex + run->first + lane].coil.touch_count = 0;
        within[lane] = run->lanes >> lane & 1 ? reach : 0;
    }
    Vec3x8 starts = vec3x8_load(run->starts), ends = vec3x8_add(starts, vec3x8_load(run->spans));
    Vec3x8 low = vec3x8_splat(vec3x8_least(vec3x8_min(starts, ends)));
    Vec3x8 high = vec3x8_splat(vec3x8_greatest(vec3x8_max(starts, ends)));
    BvhStack stack;
    bvh_stack_start(&stack);
    float limit = reach * reach;
    for (int seen = 0, child; seen < MOST_RUNS_SEEN && bvh_stack_pop(&stack, limit, &child);) {
        if (child >= 0) {
            GLOBAL const BvhNode *node = tangle->tree + child;
            Vec3x8 gap = vec3x8_max(vec3x8_sub(bvh_rows(node->low, cord->task.origin), high),
                                    vec3x8_sub(low, bvh_rows(node->high, cord->task.origin)));
            gap = vec3x8_max(gap, vec3x8_splat(vec3(0, 0, 0)));
            Float8 squares = vec3x8_dot(gap, gap);
            bvh_stack_push(&stack, node->children, node->lanes & lanes_less(squares, splat8(limit)),
                           squares);
            continue;
        }
        GLOBAL const CordRun *other = tangle->runs + ~child;
        seen++;
        if (!cord->is_lowered && other->task == run->task && other->first > run->first)
            continue;
        touch_run(tangle, cord, run, other, reach, within);
        limit = greatest8(load8(within) * load8(within));
    }
}
