/* The Newton step along each span. `condense` eliminates its inner nodes, the host solves for the
 * junctions, and `expand` moves the inner nodes to match. An item takes LANES spans.
 *
 * `expand` repeats the elimination rather than read it back: a large web is bound by memory, and
 * the factors would double what each iteration moves. */
#include "strands/link.h"

FUNC void predict_node(GLOBAL Lanes *node, GLOBAL Lanes *history, Lanes3 acceleration,
                       SpanStep step)
{
    Lanes3 last_position = row_load3(history, HISTORY_POSITION), position = last_position;
    Lanes3 last_velocity = row_load3(history, HISTORY_VELOCITY), velocity = last_velocity;
    if (step.rewinds) {
        row_store(node, NODE_TENSION, lanes_of(0.0));
    } else {
        position = row_load3(node, NODE_POSITION);
        velocity = lanes3_scale(lanes3_sub(position, row_load3(history, HISTORY_BASE)),
                                lanes_of(step.inverse_last));
    }
    Lanes memory = lanes_of(step.memory);
    Lanes3 motion = lanes3_sub(position, last_position);
    Lanes3 base = lanes3_add_scaled(position, motion, memory);
    Lanes3 coasting = lanes3_add_scaled(velocity, lanes3_sub(velocity, last_velocity), memory);
    Lanes3 falling = lanes3_add_scaled(coasting, acceleration, lanes_of(step.lead));
    row_store3(history, HISTORY_POSITION, position);
    row_store3(history, HISTORY_VELOCITY, velocity);
    row_store3(history, HISTORY_BASE, base);
    row_store3(node, NODE_POSITION, lanes3_add_scaled(position, motion, lanes_of(step.guess)));
    row_store3(node, NODE_TARGET, lanes3_add_scaled(base, falling, lanes_of(step.travel)));
}

FUNC void predict_span(SpanExtent span, SpanStep step, GLOBAL Lanes *nodes, GLOBAL Lanes *history,
                       GLOBAL const Lanes *field)
{
    nodes = ROW(nodes, NODE_COLUMNS, span.slot);
    history = ROW(history, HISTORY_COLUMNS, span.slot);
    for (int i = 0; i <= span.edges; i++) {
        Lanes3 acceleration = lanes3_of(step.acceleration);
        if (step.has_field)
            acceleration = lanes3_add(acceleration, row_load3(ROW(field, 3, span.slot), 3 * i));
        predict_node(nodes + i * ROW_SIZE(NODE_COLUMNS), history + i * ROW_SIZE(HISTORY_COLUMNS),
                     acceleration, step);
    }
}

FUNC SpanRows span_rows(SpanExtent span, SpanStep step, GLOBAL Lanes *nodes,
                        GLOBAL const Lanes *edges, GLOBAL const Lanes *bends,
                        GLOBAL const Lanes *loads, GLOBAL const int32_t *loaded)
{
    int bend_slot = step.has_bend ? span.slot : 0, load_slot = step.has_contact ? span.slot : 0;
    SpanRows rows = {ROW(nodes, NODE_COLUMNS, span.slot),
                     ROW(edges, EDGE_COLUMNS, span.slot),
                     ROW(bends, BEND_COLUMNS, bend_slot),
                     ROW(loads, LOAD_COLUMNS, load_slot),
                     loaded + load_slot,
                     span.edges};
    return rows;
}

/* What is left of a span once the nodes before this one are eliminated. */
typedef struct {
    Symmetric stiffness;
    Lanes3 force;
} Front;

/* An eliminated node moves by the factors' solve of `force` plus coupling' times the next move. */
typedef struct {
    Factors factors;
    Block coupling;
    Lanes3 force;
} Pivot;

FUNC Pivot eliminate(Front *front, Link link)
{
    Factors factors = factors_of(symmetric_add(front->stiffness, link.at_a));
    Block reduced = factors_forward_rows(factors, symmetric_block(link.coupling));
    Pivot pivot = {factors, factors_divide_rows(factors, reduced),
                   factors_forward(factors, lanes3_add(front->force, link.force_a))};
    front->stiffness = symmetric_less_product(link.at_b, reduced, pivot.coupling);
    front->force = lanes3_add(link.force_b, block_apply(pivot.coupling, pivot.force));
    return pivot;
}

FUNC void condense_span(SpanRows span, SpanStep step, bool with_contact, GLOBAL Lanes *ends)
{
    Link first = link_of(span, 0, step, with_contact);
    Front start = {first.at_a, first.force_a}, front = {first.at_b, first.force_b};
    Block coupling = symmetric_block(first.coupling);
    for (int i = 1; i < span.edge_count; i++) {
        Pivot pivot = eliminate(&front, link_of(span, i, step, with_contact));
        Block reduced = factors_forward_rows(pivot.factors, coupling);
        Block scaled = factors_divide_rows(pivot.factors, reduced);
        start.stiffness = symmetric_less_product(start.stiffness, reduced, scaled);
        start.force = lanes3_add(start.force, block_apply(scaled, pivot.force));
        coupling = block_times_transposed(reduced, pivot.coupling);
    }
    row_store3(ends, ENDS_FORCE_A, start.force);
    row_store3(ends, ENDS_FORCE_B, front.force);
    row_store_symmetric(ends, ENDS_AT_A, start.stiffness);
    row_store_symmetric(ends, ENDS_AT_B, front.stiffness);
    row_store3(ends, ENDS_COUPLING, coupling.x);
    row_store3(ends, ENDS_COUPLING + 3, coupling.y);
    row_store3(ends, ENDS_COUPLING + 6, coupling.z);
}

FUNC Lanes3 junction_move(GLOBAL const double *moves, GLOBAL const int32_t *junctions)
{
    return lanes3(lanes_gather(moves, junctions, MOVE_STRIDE),
                  lanes_gather(moves + 1, junctions, MOVE_STRIDE),
                  lanes_gather(moves + 2, junctions, MOVE_STRIDE));
}

FUNC Lanes3 move_node(GLOBAL Lanes *node, Lanes3 move)
{
    Lanes3 position = lanes3_add(row_load3(node, NODE_POSITION), move);
    row_store3(node, NODE_POSITION, position);
    return position;
}

typedef struct {
    Lanes stretch, error, total;
} Worst;

/* Stores the tension that the linear solve gave the edge, and notes how far its true strain is from
 * that. Stretch that they agree on is real, as between pins that are too far apart. */
FUNC void measure_edge(SpanRows span, int index, SpanStep step, Lanes3 direction, Lanes3 vector,
                       Worst *worst)
{
    GLOBAL const Lanes *edge = span.edges + index * ROW_SIZE(EDGE_COLUMNS);
    Lanes rest = row_load(edge, EDGE_REST), inverse_rest = row_load(edge, EDGE_INVERSE_REST);
    Lanes expected = (lanes3_dot(direction, vector) - rest) * inverse_rest;
    Lanes strain = (lanes_sqrt(lanes3_dot(vector, vector)) - rest) * inverse_rest;
    row_store(span.nodes + index * ROW_SIZE(NODE_COLUMNS), NODE_TENSION, expected * step.axial);
    Lanes stretch = lanes_abs(strain);
    worst->stretch = lanes_max(stretch, worst->stretch);
    worst->error = lanes_max(lanes_min(stretch, (strain - expected) * 8.0), worst->error);
    worst->total += strain;
}

FUNC void expand_span(SpanRows span, SpanStep step, bool with_contact, Lanes3 first_move,
                      Lanes3 move, GLOBAL Lanes *status)
{
    Pivot pivots[SPAN_MAX_EDGES];
    Lanes3 directions[SPAN_MAX_EDGES];
    Link first = link_of(span, 0, step, with_contact);
    Lanes3 push = block_apply(symmetric_block(first.coupling), first_move);
    Front front = {first.at_b, lanes3_add(first.force_b, push)};
    for (int i = 1; i < span.edge_count; i++) {
        Link link = link_of(span, i, step, with_contact);
        directions[i] = link.direction;
        pivots[i] = eliminate(&front, link);
    }

    Worst worst = {lanes_of(0.0), lanes_of(0.0), lanes_of(0.0)};
    Lanes3 after = move_node(span.nodes + span.edge_count * ROW_SIZE(NODE_COLUMNS), move);
    for (int i = span.edge_count - 1; i > 0; i--) {
        Lanes3 own = factors_divide(pivots[i].factors, pivots[i].force);
        Lanes3 passed_on = block_apply_transposed(pivots[i].coupling, move);
        move = factors_backward(pivots[i].factors, lanes3_add(own, passed_on));
        Lanes3 position = move_node(span.nodes + i * ROW_SIZE(NODE_COLUMNS), move);
        measure_edge(span, i, step, directions[i], lanes3_sub(after, position), &worst);
        after = position;
    }
    Lanes3 start = move_node(span.nodes, first_move);
    measure_edge(span, 0, step, first.direction, lanes3_sub(after, start), &worst);
    row_store(status, STATUS_STRETCH, worst.stretch);
    /* A maximum drops NaN, and the host must see it. */
    row_store(status, STATUS_ERROR, worst.error + worst.total * 0.0);
}

KERNEL strand_predict(int item, SpanStep step, GLOBAL const SpanBatch *batches, GLOBAL Lanes *nodes,
                      GLOBAL Lanes *history, GLOBAL const Lanes *field)
{
    predict_span(span_extent(batches, item * LANES), step, nodes, history, field);
}

/* Predicting here saves a pass over memory, when no other kernel has to see the prediction. */
KERNEL strand_condense(int item, SpanStep step, int predicts, GLOBAL const SpanBatch *batches,
                       GLOBAL Lanes *nodes, GLOBAL Lanes *history, GLOBAL const Lanes *field,
                       GLOBAL const Lanes *edges, GLOBAL const Lanes *bends,
                       GLOBAL const Lanes *loads, GLOBAL const int32_t *loaded, GLOBAL Lanes *ends)
{
    SpanExtent span = span_extent(batches, item * LANES);
    if (predicts)
        predict_span(span, step, nodes, history, field);
    SpanRows rows = span_rows(span, step, nodes, edges, bends, loads, loaded);
    ends = ROW(ends, ENDS_COLUMNS, item * LANES);
    if (step.has_contact)
        condense_span(rows, step, true, ends);
    else
        condense_span(rows, step, false, ends);
}

KERNEL strand_expand(int item, SpanStep step, GLOBAL const SpanBatch *batches, GLOBAL Lanes *nodes,
                     GLOBAL const Lanes *edges, GLOBAL const Lanes *bends,
                     GLOBAL const Lanes *loads, GLOBAL const int32_t *loaded,
                     GLOBAL const int32_t *junctions_a, GLOBAL const int32_t *junctions_b,
                     GLOBAL const double *moves, GLOBAL Lanes *status)
{
    int span = item * LANES;
    SpanRows rows = span_rows(span_extent(batches, span), step, nodes, edges, bends, loads, loaded);
    Lanes3 move_a = junction_move(moves, junctions_a + span);
    Lanes3 move_b = junction_move(moves, junctions_b + span);
    status = ROW(status, STATUS_COLUMNS, span);
    if (step.has_contact)
        expand_span(rows, step, true, move_a, move_b, status);
    else
        expand_span(rows, step, false, move_a, move_b, status);
}
