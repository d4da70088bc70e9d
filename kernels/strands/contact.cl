/* The passes of contact, which contact.h describes. An item takes one span, and sets of its
 * segments are bits in a word. */

#include "lib/uninlined.h"

#include "lib/bvh_segment.h"
#include "strands/carry.h"
#include "strands/groups.h"
#include "strands/knots.h"
#include "strands/near.h"
#include "strands/springs.h"

/* A segment that the stiffest spring has not pushed out in this many steps is let through: its pins
 * are dragging it, and the alternative is to stretch without limit. */
#define MOST_STEPS_STUCK 24
#define THROUGH 0.9f /* of the gap */

/* In strain. An iteration that leaves more is diverging. */
#define WILD_ERROR 10

typedef struct {
    float depth, crossings;
} SpanContact;

/* From where the node began the step, to its SHIFT or its TARGET. */
FUNC Vec3 way_to(const ContactTables *tables, int slot, int column)
{
    return vec3_sub(slot_load3(tables->nodes, NODE_COLUMNS, slot, column),
                    slot_load3(tables->history, HISTORY_COLUMNS, slot, HISTORY_SHIFT));
}

FUNC void unload(const ContactTables *tables, int slot, GLOBAL Touch *touch)
{
    if (!is_loaded(tables, slot))
        return;
    tables->loaded[slot] = 0;
    touch->loads[0] = touch->loads[1] = 0;
    touch->acting = touch->is_stuck = touch->steps_stuck = 0;
    touch->stiffness /= 4;
}

/* A point attribute of the collider, where a plane meets it. */
FUNC float plane_value(Bvh bvh, GLOBAL const Plane *plane, GLOBAL const float *values)
{
    GLOBAL const BvhLeaf *leaf = bvh.leaves + plane->triangle / 8;
    int lane = plane->triangle % 8;
    float first = values[leaf->points[0][lane]];
    return first + (values[leaf->points[1][lane]] - first) * plane->u +
           (values[leaf->points[2][lane]] - first) * plane->v;
}

/* Of the planes that press on the segment, the roughest decides. */
FUNC float friction_scale(const Shadow *shadow, int segment, int acting,
                          GLOBAL const float *frictions)
{
    GLOBAL const Plane *planes = shadow_touch(shadow, segment)->planes;
    float scale = 0;
    for (int i = 0; i < shadow_anchor(shadow, segment)->plane_count; i++)
        if (acting ? acting & 7 * press_bit(i, 0) : i == 0)
            scale = max_f(scale, plane_value(shadow->bvh, planes + i, frictions));
    return scale;
}

/* Returns whether friction is giving way. */
FUNC bool apply_springs(const ContactTables *tables, int slot, GLOBAL Touch *touch, int plane_count,
                        ContactStep step, const Springs *springs)
{
    GLOBAL const float *edges = tables->threads.edges;
    float mass = step.has_weights ? slot_mass(edges, slot)
                                  : edges[slot_index(EDGE_COLUMNS, slot, EDGE_REST)];
    touch->stiffness = max_f(touch->stiffness, least_stiffness(springs->depth, mass, step));
    touch->acting = springs->acting;
    Load load = springs_load(springs, touch, plane_count);
    bool gives_way = false;
    for (int end = 0; end < 2 && !step.looks; end++)
        gives_way |= add_friction(&load, touch, end,
                                  way_to(tables, slot + end * BATCH_WIDTH, NODE_SHIFT), step);
    store_load(tables->loads, slot, &load);
    tables->loaded[slot] = 1;
    return gives_way;
}

/* BDF2 takes a sudden stop for the start of a bounce, and silk does not bounce. So where a segment
 * bore a load, its momentum may not carry it off the surface. */
FUNC void stop_rebound(const ContactTables *tables, int slot, GLOBAL const Touch *touch,
                       ContactStep step)
{
    float total = (touch->loads[0] + touch->loads[1]), rebound = 0, squares = 0;
    if (!(total > 0))
        return;
    Vec3 normal = touch->load_normal, targets[2];
    for (int end = 0; end < 2; end++) {
        int node = slot + end * BATCH_WIDTH;
        float share = touch->loads[end] / total;
        targets[end] = slot_load3(tables->nodes, NODE_COLUMNS, node, NODE_TARGET);
        rebound += share * vec3_dot(normal, way_to(tables, node, NODE_TARGET));
        squares += share * share;
    }
    rebound -= vec3_dot(normal, vec3_add(step.fall, touch->drift));
    for (int end = 0; end < 2 && rebound > 0; end++)
        slot_store3(tables->nodes, NODE_COLUMNS, slot + end * BATCH_WIDTH, NODE_TARGET,
                    vec3_add_scaled(targets[end], normal,
                                    -rebound * touch->loads[end] / (total * squares)));
}

FUNC void drop_shadow(const Shadow *shadow, int segment, const ContactTables *tables,
                      float clearance)
{
    Pose pose = slot_probe(&tables->threads, segment_slot(shadow, segment), clearance).pose;
    shadow->points[(size_t)segment * BATCH_WIDTH] = pose.a;
    shadow->points[(size_t)(segment + 1) * BATCH_WIDTH] = pose.b;
    shadow_anchor(shadow, segment)->radius = -1;
    shadow_anchor(shadow, segment)->plane_count = 0;
}

/* Takes stock of the last solve, while the planes are still those that it had. */
FUNC void review_segment(const Shadow *shadow, int segment, const ContactTables *tables,
                         ContactStep step)
{
    GLOBAL Touch *touch = shadow_touch(shadow, segment);
    int slot = segment_slot(shadow, segment),
        plane_count = shadow_anchor(shadow, segment)->plane_count;
    if (!is_loaded(tables, slot))
        return;
    if (step.is_solved) {
        Probe probe = slot_probe(&tables->threads, slot, step.clearance);
        weigh_loads(touch, plane_count, &probe, step);
    } else if (plane_count >= 0 && !step.looks) {
        stop_rebound(tables, slot, touch, step);
    }
}

FUNC void chase(const Shadow *shadow, uint32_t behind, const ContactTables *tables,
                ContactStep step)
{
    bool gained = true;
    for (int round = 0; round < CHASE_ROUNDS && gained; round++) {
        gained = false;
        for (uint32_t left = behind; left;) {
            int segment = take_segment(&left);
            Probe probe =
                slot_probe(&tables->threads, segment_slot(shadow, segment), step.clearance);
            ChaseOutcome outcome = chase_segment(shadow, segment, &probe, step);
            gained |= outcome == CHASE_GAINED;
            behind ^= (uint32_t)(outcome == CHASE_CAUGHT_UP) << segment;
        }
    }
}

/* A segment may have crossed where its shadow could not follow to see. Without reliefs, its planes
 * push it back to where the shadow is. */
FUNC bool check_crossing(const Shadow *shadow, int segment, Pose pose, float clearance)
{
    GLOBAL Touch *touch = shadow_touch(shadow, segment);
    if ((!touch->is_pierced && is_safe(shadow, segment, pose, clearance)) ||
        !bvh_any_hit(shadow->bvh, pose.a, pose.b))
        return false;
    for (int i = 0; i < MAX_PLANES && !touch->is_pierced; i++)
        touch->planes[i].reliefs[0] = touch->planes[i].reliefs[1] = 0;
    return true;
}

/* Only depth that another iteration could lessen is noted. */
FUNC void load_segment(const Shadow *shadow, int segment, const ContactTables *tables,
                       ContactStep step, SpanContact *span)
{
    GLOBAL Touch *touch = shadow_touch(shadow, segment);
    int slot = segment_slot(shadow, segment);
    Probe probe = slot_probe(&tables->threads, slot, step.clearance);
    float depth = 0;
    if (step.counts_crossings && check_crossing(shadow, segment, probe.pose, step.clearance)) {
        span->crossings += 1;

        depth = touch->is_pierced ? 0 : 1;
    }
    bool cushions = step.is_solved ? is_loaded(tables, slot) : touch->acting != 0;
    int plane_count = shadow_anchor(shadow, segment)->plane_count;
    Springs springs;
    if (find_springs(touch, plane_count, &probe, step.clearance, cushions ? CUSHION_REACH : 0,
                     &springs)) {
        touch->is_stuck &= springs.acting == touch->acting;
        touch->steps_stuck =
            touch->is_stuck ? touch->steps_stuck + (!step.is_solved && springs.depth > THROUGH) : 0;
        if (step.has_frictions)
            step.friction *= friction_scale(shadow, segment, springs.acting, tables->frictions);
        bool gives_way = apply_springs(tables, slot, touch, plane_count, step, &springs);
        span->depth = max_f(span->depth, gives_way ? DEPTH_UNSOLVED : DEPTH_TOUCHING);
        depth = max_f(depth, springs.depth);
    } else {
        unload(tables, slot, touch);
    }
    span->depth = max_f(span->depth, touch->is_stuck ? 0 : depth);
}

/* Returns the segments that are left without a region. */
FUNC uint32_t let_through(const Shadow *shadow, int segment, const ContactTables *tables,
                          float clearance)
{
    uint32_t changed = 0;
    shadow_touch(shadow, segment)->steps_stuck = 0;
    drop_shadow(shadow, segment, tables, clearance);
    for (int i = segment - 1; i <= segment + 1; i++)
        if (shadow_collides(shadow, i)) {
            shadow_anchor(shadow, i)->radius = -1;
            changed |= 1U << i;
        }
    return changed;
}

FUNC uint32_t review_span(const Shadow *shadow, uint32_t near, const ContactTables *tables,
                          ContactStep step)
{
    for (uint32_t left = near; left;) {
        int segment = take_segment(&left), slot = segment_slot(shadow, segment);
        review_segment(shadow, segment, tables, step);
        if (!shadow_collides(shadow, segment)) {
            unload(tables, slot, shadow_touch(shadow, segment));
            near ^= 1U << segment;
        } else if (is_loaded(tables, slot) &&
                   shadow_touch(shadow, segment)->steps_stuck > MOST_STEPS_STUCK) {
            near |= let_through(shadow, segment, tables, step.clearance);
        }
    }
    for (uint32_t left = near; left;) {
        int segment = take_segment(&left);
        if (shadow_anchor(shadow, segment)->radius < 0)
            resurvey(shadow, segment, step);
    }
    return near;
}

FUNC void fetch_touches(GLOBAL const Touch *touches, uint32_t segments)
{
    while (segments) {
        GLOBAL const Touch *touch = touches + (size_t)take_segment(&segments) * BATCH_WIDTH;
        fetch_early(touch->planes, sizeof(Plane));
        fetch_early(&touch->load_normal, 1);
        fetch_early(&touch->steps_stuck, 1);
    }
}

FUNC ContactStep contact_step(GLOBAL const Control *control, int is_solved)
{
    ContactStep step = control->contact;
    step.is_solved = is_solved;
    step.counts_crossings &= is_solved || control->errand.task == TASK_CHECK;
    return step;
}

/* A shadow that followed a diverging iteration could not find its way back for the next try. */
FUNC bool is_wild(GLOBAL const float *status, int span, int is_solved)
{
    return is_solved && status[slot_index(STATUS_COLUMNS, span, STATUS_ERROR)] > WILD_ERROR;
}

/* The three passes of an iteration. The first finds the segments that need the other two, and
 * its items take LANES spans. */
KERNEL strand_review(int item, int is_solved, GLOBAL const Control *control,
                     GLOBAL const BvhNode *tree_nodes, GLOBAL const BvhLeaf *leaves,
                     GLOBAL const SpanBatch *batches, GLOBAL float *nodes,
                     GLOBAL const float *history, GLOBAL const float *edges,
                     GLOBAL const Gaps *gaps, GLOBAL Vec3 *shadows, GLOBAL Anchor *anchors,
                     GLOBAL Touch *touches, GLOBAL float *loads, GLOBAL float *loaded,
                     GLOBAL const float *status, GLOBAL uint32_t *near_segments)
{
    int busy = busy_lanes(control, status, item * LANES);
    ContactStep step = contact_step(control, is_solved);
    ContactTables tables = {{nodes, edges, gaps, step.gap_share}, nodes, history, loads, loaded};
    uint32_t suspects[LANES] = {0}, strays[LANES] = {0};
    if (busy)
        find_suspects(span_extent(batches, item * LANES), &tables, anchors, step.clearance, busy,
                      suspects, strays);
    for (int lane = 0, span = item * LANES; lane < LANES; lane++, span++) {
        near_segments[span] = 0;
        if (!suspects[lane])
            continue;
        Shadow shadow = shadow_of(bvh_view(tree_nodes, leaves), span_extent(batches, span), shadows,
                                  anchors, touches);
        uint32_t near =
            find_near_segments(&shadow, &tables, step.clearance, suspects[lane], strays[lane]);
        near_segments[span] = review_span(&shadow, near, &tables, step);
    }
}

KERNEL strand_chase_knots(int knot, int is_solved, GLOBAL const Control *control,
                          GLOBAL const BvhNode *tree_nodes, GLOBAL const BvhLeaf *leaves,
                          GLOBAL const SpanBatch *batches, GLOBAL const float *nodes,
                          GLOBAL const float *edges, GLOBAL const Gaps *gaps,
                          GLOBAL const int32_t *offsets, GLOBAL const int32_t *ends,
                          GLOBAL const uint32_t *near_segments, GLOBAL const float *status,
                          GLOBAL Vec3 *shadows, GLOBAL Anchor *anchors, GLOBAL Touch *touches)
{
    ContactStep step = contact_step(control, is_solved);
    Threads threads = {nodes, edges, gaps, step.gap_share};
    Knot own = {bvh_view(tree_nodes, leaves),
                batches,
                ends + offsets[knot],
                offsets[knot + 1] - offsets[knot],
                gaps,
                shadows,
                anchors,
                touches};
    bool is_near = false;
    for (int i = 0; i < own.end_count; i++) {
        if (is_wild(status, own.ends[i] / 2, is_solved))
            return;
        is_near |= near_segments[own.ends[i] / 2] >> knot_end(&own, i).segment & 1;
    }
    if (is_near && next_end(&own, -1) < own.end_count)
        chase_knot(&own, &threads, step);
}

KERNEL strand_touch(int span, int is_solved, GLOBAL const Control *control,
                    GLOBAL const BvhNode *tree_nodes, GLOBAL const BvhLeaf *leaves,
                    GLOBAL const SpanBatch *batches, GLOBAL float *nodes,
                    GLOBAL const float *history, GLOBAL const float *edges, GLOBAL const Gaps *gaps,
                    GLOBAL Vec3 *shadows, GLOBAL Anchor *anchors, GLOBAL Touch *touches,
                    GLOBAL float *loads, GLOBAL float *loaded, GLOBAL const uint32_t *near_segments,
                    GLOBAL const float *frictions, GLOBAL float *status)
{
    if (!span_is_busy(control, status, span))
        return;
    ContactStep step = contact_step(control, is_solved);
    ContactTables tables = {
        {nodes, edges, gaps, step.gap_share}, nodes, history, loads, loaded, frictions};
    Shadow shadow = shadow_of(bvh_view(tree_nodes, leaves), span_extent(batches, span), shadows,
                              anchors, touches);
    fetch_touches(shadow.touches, near_segments[span]);
    if (!is_wild(status, span, is_solved))
        chase(&shadow, near_segments[span], &tables, step);
    SpanContact contact = {0, 0};
    for (uint32_t left = near_segments[span]; left;)
        load_segment(&shadow, take_segment(&left), &tables, step, &contact);
    status[slot_index(STATUS_COLUMNS, span, STATUS_DEPTH)] = contact.depth;
    status[slot_index(STATUS_COLUMNS, span, STATUS_CROSSINGS)] = contact.crossings;
}

FUNC float node_gap(GLOBAL const Slot *slot, GLOBAL const Control *control)
{
    bool is_near_pin = control->step.middle < slot->gap_until - control->step.frame;
    return is_near_pin ? slot->gap : control->contact.clearance;
}

/* Sets the gaps. It takes segments as they are to be on the right side of everything: those that
 * did not collide until now, or all of them. */
KERNEL strand_cast_shadows(int span, int resets, GLOBAL const Control *control,
                           GLOBAL const SpanBatch *batches, GLOBAL const Span *spans,
                           GLOBAL const Slot *slots, GLOBAL float *nodes, GLOBAL const float *edges,
                           GLOBAL Gaps *gaps, GLOBAL Vec3 *shadows, GLOBAL Anchor *anchors,
                           GLOBAL Touch *touches, GLOBAL float *loaded)
{
    ContactTables tables = {{nodes, edges, gaps, 1}, nodes, 0, 0, 0};
    Shadow shadow =
        shadow_of(bvh_view(0, 0), span_extent(batches, span), shadows, anchors, touches);
    for (int i = 0; i < shadow.edges; i++) {
        int slot = segment_slot(&shadow, i);
        bool is_whole = spans[span].is_used && slot_is_whole(edges, slot);
        for (int end = 0; end < 2; end++)
            gaps[slot].ends[end] =
                is_whole ? node_gap(slots + slot + (size_t)end * BATCH_WIDTH, control) : 0;
        if (resets) {
            Touch none = {{{{0}}}};
            touches[slot] = none;
            loaded[slot] = 0;
        }
        if (!(gaps[slot].ends[0] + gaps[slot].ends[1] > 0))
            shadow_anchor(&shadow, i)->plane_count = -1;
        else if (resets || !shadow_collides(&shadow, i))
            drop_shadow(&shadow, i, &tables, control->contact.clearance);
    }
}

/* Starts the collider on its way to `points`. */
KERNEL strand_aim_collider(int point, Vec3 origin, GLOBAL const float *points, GLOBAL float *from,
                           GLOBAL float *to, GLOBAL float *travels)
{
    Vec3 start = vec3_load(to, point), end = vec3_sub(vec3_load(points, point), origin);
    vec3_store(from, point, start);
    vec3_store(to, point, end);
    travels[point] = vec3_length_squared(vec3_sub(end, start));
}

KERNEL strand_pose_collider(int point, GLOBAL const Control *control, GLOBAL const float *from,
                            GLOBAL const float *to, GLOBAL float *posed)
{
    vec3_store(posed, point,
               vec3_lerp(vec3_load(to, point), vec3_load(from, point), control->step.way_left));
}

/* Before the tree is refitted to `points`. */
KERNEL strand_carry(int span, GLOBAL const Control *control, GLOBAL const BvhNode *tree_nodes,
                    GLOBAL const BvhLeaf *leaves, GLOBAL const float *points,
                    GLOBAL const SpanBatch *batches, GLOBAL Vec3 *shadows, GLOBAL Anchor *anchors,
                    GLOBAL Touch *touches)
{
    Shadow shadow = shadow_of(bvh_view(tree_nodes, leaves), span_extent(batches, span), shadows,
                              anchors, touches);
    carry_shadow(&shadow, points, control->contact);
}

KERNEL strand_join_knots(int knot, GLOBAL const SpanBatch *batches, GLOBAL const int32_t *offsets,
                         GLOBAL const int32_t *ends, GLOBAL const Gaps *gaps, GLOBAL Vec3 *shadows,
                         GLOBAL Anchor *anchors, GLOBAL Touch *touches)
{
    Knot own = {bvh_view(0, 0),
                batches,
                ends + offsets[knot],
                offsets[knot + 1] - offsets[knot],
                gaps,
                shadows,
                anchors,
                touches};
    if (next_end(&own, -1) < own.end_count)
        join_knot(&own);
}
