/* Sets the solver's state from its inputs, watches it for rest, and reads it. */
#include "strands/control.h"
#include "strands/rows.h"

FUNC void set_rest(GLOBAL float *edges, int slot, float rest)
{
    edges[slot_index(EDGE_COLUMNS, slot, EDGE_REST)] = rest;
    edges[slot_index(EDGE_COLUMNS, slot, EDGE_INVERSE_REST)] = 1 / rest;
}

FUNC void clear_row(GLOBAL float *table, int columns, int slot)
{
    for (int column = 0; column < columns; column++)
        table[slot_index(columns, slot, column)] = 0;
}

FUNC void place_nodes(SpanExtent span, Vec3 origin, GLOBAL const Slot *slots,
                      GLOBAL const float *points, GLOBAL float *nodes, GLOBAL float *history)
{
    for (int i = 0, slot = span.slot; i <= span.edges; i++, slot += BATCH_WIDTH) {
        clear_row(nodes, NODE_COLUMNS, slot);
        clear_row(history, HISTORY_COLUMNS, slot);
        slot_store3(nodes, NODE_COLUMNS, slot, NODE_START,
                    vec3_sub(vec3_load(points, slots[slot].point), origin));
    }
}

KERNEL strand_reset(int span, Vec3 origin, GLOBAL const SpanBatch *batches,
                    GLOBAL const Span *spans, GLOBAL const Slot *slots, GLOBAL const float *points,
                    GLOBAL float *nodes, GLOBAL float *history, GLOBAL float *edges,
                    GLOBAL float *holds, GLOBAL float *status)
{
    SpanExtent extent = span_extent(batches, span);
    place_nodes(extent, origin, slots, points, nodes, history);
    for (int i = 0, slot = extent.slot; i <= extent.edges; i++, slot += BATCH_WIDTH) {
        set_rest(edges, slot, i < extent.edges ? slots[slot].rest : 1);
        edges[slot_index(EDGE_COLUMNS, slot, EDGE_PRESTRAIN)] = slots[slot].prestrain;
        edges[slot_index(EDGE_COLUMNS, slot, EDGE_MASS)] = slots[slot].mass;
    }
    for (int side = 0; side < 2; side++) {
        Vec3 at = slot_position(nodes, extent.slot + side * extent.edges * BATCH_WIDTH);
        slot_store3(holds, HOLD_COLUMNS, span, side * HOLD_SIDE + HOLD_FROM, at);
        slot_store3(holds, HOLD_COLUMNS, span, side * HOLD_SIDE + HOLD_TO, at);
        holds[slot_index(HOLD_COLUMNS, span, side * HOLD_SIDE + HOLD_UNTIL)] =
            spans[span].held_until[side];
    }
    clear_row(status, STATUS_COLUMNS, span);
    status[slot_index(STATUS_COLUMNS, span, STATUS_IS_USED)] = (float)spans[span].is_used;
    status[slot_index(STATUS_COLUMNS, span, STATUS_GROUP)] = (float)spans[span].group;
}

KERNEL strand_mend(int point, GLOBAL int32_t *torn)
{
    torn[point] = 0;
}

KERNEL strand_put_back(int span, int all, Vec3 origin, GLOBAL const SpanBatch *batches,
                       GLOBAL const Slot *slots, GLOBAL const float *points,
                       GLOBAL const float *status, GLOBAL float *nodes, GLOBAL float *history)
{
    if (all || status[slot_index(STATUS_COLUMNS, span, STATUS_IS_LOOSE)] > 0)
        place_nodes(span_extent(batches, span), origin, slots, points, nodes, history);
}

KERNEL strand_let_out(int slot, GLOBAL const Control *control, GLOBAL const Slot *slots,
                      GLOBAL float *edges)
{
    float rest = slots[slot].rest, given = max_f(slots[slot].given, 1e-3f * rest);
    if (slots[slot].edge >= 0)
        set_rest(edges, slot, lerp_f(rest, given, 1 - control->step.let_out));
}

/* Starts the pins on their way to `points`. */
KERNEL strand_aim(int span, Vec3 origin, float frame, GLOBAL const SpanBatch *batches,
                  GLOBAL const Slot *slots, GLOBAL const float *points, GLOBAL float *holds,
                  GLOBAL float *status)
{
    SpanExtent extent = span_extent(batches, span);
    float travel = 0;
    for (int side = 0, first = 0; side < 2; side++, first += HOLD_SIDE) {
        if (holds[slot_index(HOLD_COLUMNS, span, first + HOLD_UNTIL)] < frame)
            continue;
        int point = slots[extent.slot + side * extent.edges * BATCH_WIDTH].point;
        Vec3 from = slot_load3(holds, HOLD_COLUMNS, span, first + HOLD_TO);
        Vec3 to = vec3_sub(vec3_load(points, point), origin);
        slot_store3(holds, HOLD_COLUMNS, span, first + HOLD_FROM, from);
        slot_store3(holds, HOLD_COLUMNS, span, first + HOLD_TO, to);
        travel = max_f(travel, vec3_length_squared(vec3_sub(to, from)));
    }
    status[slot_index(STATUS_COLUMNS, span, STATUS_PIN_TRAVEL)] = travel;
}

FUNC Vec3 point_motion(GLOBAL const float *from, GLOBAL const float *to, int point)
{
    return vec3_sub(vec3_load(to, point), vec3_load(from, point));
}

/* Writes the history of a steady step with the inputs' motion, which `shifts` also takes. A point
 * that the input leaves still goes with the nearest pin. */
KERNEL strand_lead_in(int slot, float seconds, int shifts, GLOBAL const Slot *slots,
                      GLOBAL const float *from, GLOBAL const float *to, GLOBAL float *nodes,
                      GLOBAL float *history)
{
    Vec3 motion = point_motion(from, to, slots[slot].point);
    if (vec3_length_squared(motion) == 0)
        motion = point_motion(from, to, slots[slot].leader);
    Vec3 shift =
        vec3_add_scaled(slot_load3(nodes, NODE_COLUMNS, slot, NODE_SHIFT), motion, (float)shifts);
    slot_store3(nodes, NODE_COLUMNS, slot, NODE_SHIFT, shift);
    slot_store3(history, HISTORY_COLUMNS, slot, HISTORY_SHIFT, vec3_sub(shift, motion));
    slot_store3(history, HISTORY_COLUMNS, slot, HISTORY_BASE, vec3_sub(shift, motion));
    slot_store3(history, HISTORY_COLUMNS, slot, HISTORY_VELOCITY, vec3_scale(motion, 1 / seconds));
}

/* An item takes LANES spans. */
KERNEL strand_watch(int item, Vec3 down, GLOBAL const Control *control,
                    GLOBAL const SpanBatch *batches, GLOBAL const Lanes *nodes,
                    GLOBAL const Lanes *history, GLOBAL const Lanes *weights, GLOBAL Lanes *marks,
                    GLOBAL Lanes *status)
{
    SpanExtent span = span_extent(batches, item * LANES);
    Lanes move = lanes_of(0), drift = move, tension = move, highest = lanes_of(NEVER_PAST);
    for (int i = 0, slot = span.slot; i <= span.edges; i++, slot += BATCH_WIDTH) {
        GLOBAL const Lanes *node = ROW(nodes, NODE_COLUMNS, slot);
        Lanes3 before = row_load3(ROW(history, HISTORY_COLUMNS, slot), HISTORY_SHIFT);
        if (control->step.marks)
            row_store3(ROW(marks, 3, slot), 0, lanes3_add(row_load3(node, NODE_START), before));
        Lanes3 moved = lanes3_sub(row_load3(node, NODE_SHIFT), before);
        Lanes3 drifted = lanes3_sub(row_position(node), row_load3(ROW(marks, 3, slot), 0));
        move = lanes_max(lanes3_dot(moved, moved), move);
        drift = lanes_max(lanes3_dot(drifted, drifted), drift);
        Lanes own = row_load(node, NODE_TENSION);
        if (control->step.has_weights)
            own *= row_load(ROW(weights, WEIGHT_COLUMNS, slot), WEIGHT_WEAKNESS);
        tension = lanes_max(own, tension);
        highest = lanes_min(lanes3_dot(row_position(node), lanes3_of(down)), highest);
    }
    status = ROW(status, STATUS_COLUMNS, item * LANES);
    row_store(status, STATUS_MOVE, move);
    row_store(status, STATUS_DRIFT, drift);
    row_store(status, STATUS_TENSION, tension);
    row_store(status, STATUS_HIGHEST, highest);
}

/* A piece with no pin may yet be caught until all of it has fallen past the collider. From then on,
 * its motion is ignored. */
KERNEL strand_find_loose(int piece, float lowest, GLOBAL const int32_t *offsets,
                         GLOBAL const int32_t *spans, GLOBAL float *status, GLOBAL int32_t *loose)
{
    bool is_loose = true;
    for (int at = offsets[piece]; at < offsets[piece + 1]; at++)
        is_loose &= status[slot_index(STATUS_COLUMNS, spans[at], STATUS_HIGHEST)] >= lowest;
    loose[piece] = is_loose;
    for (int at = offsets[piece]; at < offsets[piece + 1]; at++) {
        status[slot_index(STATUS_COLUMNS, spans[at], STATUS_IS_LOOSE)] = is_loose;
        for (int column = STATUS_MOVE; column <= STATUS_DRIFT && is_loose; column++)
            status[slot_index(STATUS_COLUMNS, spans[at], column)] = 0;
    }
}

/* Adding the origin also makes every zero positive: its sign can depend on what else is in the
 * batch. */
KERNEL strand_read(int item, Vec3 origin, float frame, GLOBAL const PointPlace *places,
                   GLOBAL const float *given, GLOBAL const float *nodes, GLOBAL float *points)
{
    PointPlace place = places[item];
    fetch_early(points + 3 * (size_t)places[item + PLACES_AHEAD].point, sizeof(Vec3));
    vec3_store(points, place.point,
               frame <= place.given_until ? vec3_load(given, place.point)
                                          : vec3_add(slot_position(nodes, place.slot), origin));
}

/* Each settled point keeps whatever motion it had, so pins still ride on their prop. */
KERNEL strand_keep_motion(int number, GLOBAL const float *rest, GLOBAL const float *settled,
                          GLOBAL const float *given, GLOBAL float *points)
{
    points[number] = settled[number] == rest[number]
                         ? given[number]
                         : settled[number] + (given[number] - rest[number]);
}
