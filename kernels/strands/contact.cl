/* The passes of contact, which contact.h describes. An item takes one span, and sets of its
 * segments are bits in a word. */

#include "lib/bvh_segment.h"
#include "strands/carry.h"
#include "strands/knots.h"
#include "strands/springs.h"

/* A segment that the stiffest spring has not pushed out in this many steps is let through: its pins
 * are dragging it, and the alternative is to stretch without limit. */
#define MOST_STEPS_STUCK 24
#define THROUGH 0.9 /* of the gap */

typedef struct {
    Threads threads;
    GLOBAL double *nodes;
    GLOBAL const double *history;
    GLOBAL double *loads;
    GLOBAL int32_t *loaded;
} ContactTables;

typedef struct {
    double depth, crossings;
} SpanContact;

FUNC int segment_slot(const Shadow *shadow, int segment)
{
    return shadow->slot + segment * BATCH_WIDTH;
}

FUNC int take_segment(uint32_t *segments)
{
    int segment = lowest_set_bit(*segments);
    *segments &= *segments - 1;
    return segment;
}

FUNC void store_load(const ContactTables *tables, int slot, const Load *load)
{
    GLOBAL double *row = tables->loads + slot_index(LOAD_COLUMNS, slot, 0);
    for (int column = 0; column < LOAD_COLUMNS; column++)
        row[(size_t)column * BATCH_WIDTH] = load->numbers[column];
}

FUNC void unload(const ContactTables *tables, int slot, GLOBAL Touch *touch)
{
    if (!tables->loaded[slot])
        return;
    Load none = {{0}};
    store_load(tables, slot, &none);
    tables->loaded[slot] = 0;
    touch->loads[0] = touch->loads[1] = 0;
    touch->acting = touch->is_stuck = touch->steps_stuck = 0;
    touch->stiffness /= 4;
}

FUNC void apply_springs(const ContactTables *tables, int slot, GLOBAL Touch *touch,
                        ContactStep step, Springs *springs)
{
    double rest = tables->threads.edges[slot_index(EDGE_COLUMNS, slot, EDGE_REST)];
    touch->stiffness = max_f(touch->stiffness, (float)least_stiffness(springs->depth, rest, step));
    touch->acting = springs->acting;
    for (int column = 0; column < LOAD_COLUMNS; column++)
        springs->load.numbers[column] *= (double)touch->stiffness;
    for (int end = 0; end < 2; end++) {
        int node = slot + end * BATCH_WIDTH;
        Vec3d start = slot_load3(tables->history, HISTORY_COLUMNS, node, HISTORY_POSITION);
        add_friction(&springs->load, touch, end,
                     vec3d_sub(slot_position(tables->nodes, node), start), step);
    }
    store_load(tables, slot, &springs->load);
    tables->loaded[slot] = 1;
}

/* BDF2 takes a sudden stop for the start of a bounce, and silk does not bounce. So where a segment
 * bore a load, its momentum may not carry it off the surface. */
FUNC void stop_rebound(const ContactTables *tables, int slot, GLOBAL const Touch *touch,
                       ContactStep step)
{
    double total = (double)(touch->loads[0] + touch->loads[1]), rebound = 0, squares = 0;
    if (!(total > 0))
        return;
    Vec3d normal = vec3d_widen(touch->load_normal), targets[2];
    for (int end = 0; end < 2; end++) {
        int node = slot + end * BATCH_WIDTH;
        double share = (double)touch->loads[end] / total;
        targets[end] = slot_load3(tables->nodes, NODE_COLUMNS, node, NODE_TARGET);
        Vec3d start = slot_load3(tables->history, HISTORY_COLUMNS, node, HISTORY_POSITION);
        rebound += share * vec3d_dot(normal, vec3d_sub(targets[end], start));
        squares += share * share;
    }
    rebound -= vec3d_dot(normal, vec3d_add(step.fall, vec3d_widen(touch->drift)));
    for (int end = 0; end < 2 && rebound > 0; end++)
        slot_store3(tables->nodes, NODE_COLUMNS, slot + end * BATCH_WIDTH, NODE_TARGET,
                    vec3d_add_scaled(targets[end], normal,
                                     -rebound * (double)touch->loads[end] / (total * squares)));
}

FUNC bool is_clear_of_planes(GLOBAL const Touch *touch, int plane_count, Pose pose,
                             double clearance)
{
    for (int i = 0; i < plane_count; i++)
        if (!(plane_distance(touch->planes + i, pose) > clearance))
            return false;
    return true;
}

/* Most segments, most of the time, are still within their balls and press on nothing. */
FUNC uint32_t find_near_segments(const Shadow *shadow, const ContactTables *tables,
                                 double clearance)
{
    uint32_t near = 0;
    GLOBAL const double *node =
        tables->nodes + slot_index(NODE_COLUMNS, shadow->slot, NODE_POSITION);
    Pose pose = {{0, 0, 0}, column_load3(node)};
    for (int i = 0; i < shadow->edges; i++) {
        GLOBAL const Anchor *anchor = shadow_anchor(shadow, i);
        node += (size_t)NODE_COLUMNS * BATCH_WIDTH;
        pose.a = pose.b;
        pose.b = column_load3(node);
        double radius = (double)anchor->radius - 2 * clearance;
        bool is_free =
            anchor->plane_count < 0 ||
            (radius > 0 && pose_distance_squared(anchor_pose(anchor), pose) < radius * radius &&
             is_clear_of_planes(shadow_touch(shadow, i), anchor->plane_count, pose, clearance));
        near |= (uint32_t)(!is_free || tables->loaded[segment_slot(shadow, i)]) << i;
    }
    return near;
}

FUNC void drop_shadow(const Shadow *shadow, int segment, const ContactTables *tables,
                      double clearance)
{
    Pose pose = slot_probe(&tables->threads, segment_slot(shadow, segment), clearance).pose;
    shadow->points[(size_t)segment * BATCH_WIDTH] = vec3d_narrow(pose.a);
    shadow->points[(size_t)(segment + 1) * BATCH_WIDTH] = vec3d_narrow(pose.b);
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
    if (!tables->loaded[slot])
        return;
    if (step.is_solved) {
        Probe probe = slot_probe(&tables->threads, slot, step.clearance);
        weigh_loads(touch, plane_count, &probe, step);
    } else if (plane_count >= 0) {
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
FUNC bool check_crossing(const Shadow *shadow, int segment, Pose pose, double clearance)
{
    GLOBAL Touch *touch = shadow_touch(shadow, segment);
    if ((!touch->is_pierced && is_safe(shadow, segment, pose, clearance)) ||
        !bvh_any_hit(shadow->bvh, vec3d_narrow(pose.a), vec3d_narrow(pose.b)))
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
    double depth = 0;
    if (step.counts_crossings && check_crossing(shadow, segment, probe.pose, step.clearance)) {
        span->crossings += 1;

        depth = touch->is_pierced ? 0 : 1;
    }
    bool cushions = step.is_solved ? tables->loaded[slot] != 0 : touch->acting != 0;
    Springs springs;
    if (find_springs(touch, shadow_anchor(shadow, segment)->plane_count, &probe, step.clearance,
                     cushions ? CUSHION_REACH : 0, &springs)) {
        touch->is_stuck &= springs.acting == touch->acting;
        touch->steps_stuck =
            touch->is_stuck ? touch->steps_stuck + (!step.is_solved && springs.depth > THROUGH) : 0;
        apply_springs(tables, slot, touch, step, &springs);
        depth = max_d(depth, springs.depth);
    } else {
        unload(tables, slot, touch);
    }
    span->depth = max_d(span->depth, touch->is_stuck ? 0 : depth);
}

/* Returns the segments that are left without a region. */
FUNC uint32_t let_through(const Shadow *shadow, int segment, const ContactTables *tables,
                          double clearance)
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

FUNC uint32_t review_span(const Shadow *shadow, const ContactTables *tables, ContactStep step)
{
    uint32_t near = find_near_segments(shadow, tables, step.clearance);
    for (uint32_t left = near; left;) {
        int segment = take_segment(&left), slot = segment_slot(shadow, segment);
        review_segment(shadow, segment, tables, step);
        if (!shadow_collides(shadow, segment)) {
            unload(tables, slot, shadow_touch(shadow, segment));
            near ^= 1U << segment;
        } else if (tables->loaded[slot] &&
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

/* The three passes of an iteration. The first finds the segments that need the other two. */
KERNEL strand_review(int span, ContactStep step, GLOBAL const BvhNode *tree_nodes,
                     GLOBAL const BvhLeaf *leaves, GLOBAL const SpanBatch *batches,
                     GLOBAL double *nodes, GLOBAL const double *history, GLOBAL const double *edges,
                     GLOBAL const Gaps *gaps, GLOBAL Vec3 *shadows, GLOBAL Anchor *anchors,
                     GLOBAL Touch *touches, GLOBAL double *loads, GLOBAL int32_t *loaded,
                     GLOBAL uint32_t *near_segments)
{
    ContactTables tables = {{nodes, edges, gaps}, nodes, history, loads, loaded};
    Shadow shadow = shadow_of(bvh_view(tree_nodes, leaves), span_extent(batches, span), shadows,
                              anchors, touches);
    near_segments[span] = review_span(&shadow, &tables, step);
}

KERNEL strand_chase_knots(int knot, ContactStep step, GLOBAL const BvhNode *tree_nodes,
                          GLOBAL const BvhLeaf *leaves, GLOBAL const SpanBatch *batches,
                          GLOBAL const double *nodes, GLOBAL const double *edges,
                          GLOBAL const Gaps *gaps, GLOBAL const int32_t *offsets,
                          GLOBAL const int32_t *ends, GLOBAL const uint32_t *near_segments,
                          GLOBAL Vec3 *shadows, GLOBAL Anchor *anchors, GLOBAL Touch *touches)
{
    Threads threads = {nodes, edges, gaps};
    Knot own = {bvh_view(tree_nodes, leaves),
                batches,
                ends + offsets[knot],
                offsets[knot + 1] - offsets[knot],
                shadows,
                anchors,
                touches};
    bool is_near = false;
    for (int i = 0; i < own.end_count; i++)
        is_near |= near_segments[own.ends[i] / 2] >> knot_end(&own, i).segment & 1;
    if (is_near)
        chase_knot(&own, &threads, step);
}

KERNEL strand_touch(int span, ContactStep step, GLOBAL const BvhNode *tree_nodes,
                    GLOBAL const BvhLeaf *leaves, GLOBAL const SpanBatch *batches,
                    GLOBAL double *nodes, GLOBAL const double *history, GLOBAL const double *edges,
                    GLOBAL const Gaps *gaps, GLOBAL Vec3 *shadows, GLOBAL Anchor *anchors,
                    GLOBAL Touch *touches, GLOBAL double *loads, GLOBAL int32_t *loaded,
                    GLOBAL const uint32_t *near_segments, GLOBAL double *status)
{
    ContactTables tables = {{nodes, edges, gaps}, nodes, history, loads, loaded};
    Shadow shadow = shadow_of(bvh_view(tree_nodes, leaves), span_extent(batches, span), shadows,
                              anchors, touches);
    chase(&shadow, near_segments[span], &tables, step);
    SpanContact contact = {0, 0};
    for (uint32_t left = near_segments[span]; left;)
        load_segment(&shadow, take_segment(&left), &tables, step, &contact);
    status[slot_index(STATUS_COLUMNS, span, STATUS_DEPTH)] = contact.depth;
    status[slot_index(STATUS_COLUMNS, span, STATUS_CROSSINGS)] = contact.crossings;
}

/* Takes segments as they are to be on the right side of everything: those that did not collide
 * until now, or all of them. */
KERNEL strand_cast_shadows(int span, int resets, double clearance, GLOBAL const SpanBatch *batches,
                           GLOBAL double *nodes, GLOBAL const double *edges,
                           GLOBAL const Gaps *gaps, GLOBAL Vec3 *shadows, GLOBAL Anchor *anchors,
                           GLOBAL Touch *touches)
{
    ContactTables tables = {{nodes, edges, gaps}, nodes, 0, 0, 0};
    Shadow shadow =
        shadow_of(bvh_view(0, 0), span_extent(batches, span), shadows, anchors, touches);
    for (int i = 0; i < shadow.edges; i++) {
        Gaps own = gaps[segment_slot(&shadow, i)];
        if (!(own.ends[0] + own.ends[1] > 0))
            shadow_anchor(&shadow, i)->plane_count = -1;
        else if (resets || !shadow_collides(&shadow, i))
            drop_shadow(&shadow, i, &tables, clearance);
    }
}

/* Before the tree is refitted to `points`. */
KERNEL strand_carry(int span, ContactStep step, GLOBAL const BvhNode *tree_nodes,
                    GLOBAL const BvhLeaf *leaves, GLOBAL const float *points,
                    GLOBAL const SpanBatch *batches, GLOBAL Vec3 *shadows, GLOBAL Anchor *anchors,
                    GLOBAL Touch *touches)
{
    Shadow shadow = shadow_of(bvh_view(tree_nodes, leaves), span_extent(batches, span), shadows,
                              anchors, touches);
    carry_shadow(&shadow, points, step);
}

KERNEL strand_join_knots(int knot, GLOBAL const SpanBatch *batches, GLOBAL const int32_t *offsets,
                         GLOBAL const int32_t *ends, GLOBAL Vec3 *shadows, GLOBAL Anchor *anchors,
                         GLOBAL Touch *touches)
{
    Knot own = {
        bvh_view(0, 0), batches, ends + offsets[knot], offsets[knot + 1] - offsets[knot], shadows,
        anchors,        touches};
    if (own.end_count)
        join_knot(&own);
}
