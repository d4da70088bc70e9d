/* The Newton step along each span. `condense` eliminates its inner nodes, the host solves for the
 * junctions, and `expand` moves the inner nodes to match. An item takes LANES spans.
 *
 * Where no spans meet, as in a bridge's supports, `solve_alone` does it all without the host.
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

/* A node's equation once the nodes before it are eliminated. */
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

/* Moves the front on from one equation to the next. */
FUNC Pivot eliminate(Front *front, const Equation *equation)
{
    Factors factors = factors_of(front->stiffness);
    Block reduced = factors_forward_rows(factors, symmetric_block(equation->coupling));
    Pivot pivot = {factors, factors_divide_rows(factors, reduced),
                   factors_forward(factors, front->force)};
    front->stiffness = symmetric_less_product(equation[1].stiffness, reduced, pivot.coupling);
    front->force = lanes3_add(equation[1].force, block_apply(pivot.coupling, pivot.force));
    return pivot;
}

FUNC void condense_span(const Equation *equations, int edge_count, GLOBAL Lanes *ends)
{
    Front start = {equations[0].stiffness, equations[0].force};
    Front front = {equations[1].stiffness, equations[1].force};
    Block coupling = symmetric_block(equations[0].coupling);
    for (int i = 1; i < edge_count; i++) {
        Pivot pivot = eliminate(&front, equations + i);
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

/* From the last node's move, back to node `first`. Leaves each node's move in place of its force.
 */
FUNC void substitute(const Pivot *pivots, Equation *equations, int first, int edge_count,
                     Lanes3 move)
{
    equations[edge_count].force = move;
    for (int i = edge_count - 1; i >= first; i--) {
        Lanes3 own = factors_divide(pivots[i].factors, pivots[i].force);
        Lanes3 passed_on = block_apply_transposed(pivots[i].coupling, move);
        move = factors_backward(pivots[i].factors, lanes3_add(own, passed_on));
        equations[i].force = move;
    }
}

/* With its first node's move known, a span is an ordinary block tridiagonal system. */
FUNC void solve_span(Equation *equations, int edge_count, Lanes3 first_move, Lanes3 move)
{
    Pivot pivots[SPAN_MAX_EDGES];
    Lanes3 push = block_apply(symmetric_block(equations[0].coupling), first_move);
    Front front = {equations[1].stiffness, lanes3_add(equations[1].force, push)};
    for (int i = 1; i < edge_count; i++)
        pivots[i] = eliminate(&front, equations + i);
    substitute(pivots, equations, 1, edge_count, move);
    equations[0].force = first_move;
}

typedef struct {
    Lanes3 move;   /* 0 where it is free */
    Lanes is_free; /* 1, or 0 where it is held */
} LoneEnd;

FUNC LoneEnd lone_end(GLOBAL const double *moves, GLOBAL const int32_t *junctions)
{
    LoneEnd end = {junction_move(moves, junctions),
                   lanes_gather(moves + MOVE_IS_FREE, junctions, MOVE_STRIDE)};
    return end;
}

/* Where the end is held, its equation becomes "the move is as given". */
FUNC void hold_end(LoneEnd end, Equation *own, Symmetric *coupling)
{
    own->stiffness =
        symmetric_add_diagonal(symmetric_scale(own->stiffness, end.is_free), 1.0 - end.is_free);
    own->force = lanes3_add_scaled(end.move, own->force, end.is_free);
    *coupling = symmetric_scale(*coupling, end.is_free);
}

FUNC void solve_lone_span(Equation *equations, int edge_count, LoneEnd a, LoneEnd b)
{
    Equation *last_edge = equations + edge_count - 1;
    equations[1].force =
        lanes3_add(equations[1].force, block_apply(symmetric_block(equations->coupling), a.move));
    last_edge->force =
        lanes3_add(last_edge->force, block_apply(symmetric_block(last_edge->coupling), b.move));
    hold_end(a, equations, &equations->coupling);
    hold_end(b, last_edge + 1, &last_edge->coupling);

    Pivot pivots[SPAN_MAX_EDGES];
    Front front = {equations->stiffness, equations->force};
    for (int i = 0; i < edge_count; i++)
        pivots[i] = eliminate(&front, equations + i);
    Factors factors = factors_of(front.stiffness);
    Lanes3 scaled = factors_divide(factors, factors_forward(factors, front.force));
    substitute(pivots, equations, 0, edge_count, factors_backward(factors, scaled));
}

FUNC void move_node(GLOBAL Lanes *node, Lanes3 move)
{
    row_store3(node, NODE_POSITION, lanes3_add(row_load3(node, NODE_POSITION), move));
}

/* Stores the tension that the linear solve gave each edge, and notes how far its true strain is
 * from that. Stretch that they agree on is real, as between pins that are too far apart. Strains
 * are measured in squared lengths, where they come out doubled. */
FUNC void move_span(SpanRows span, SpanStep step, const Equation *equations, GLOBAL Lanes *status)
{
    Lanes most = lanes_of(0.0), least = most, error = most, total = most;
    for (int i = 0; i < span.edge_count; i++) {
        Lanes3 before = edge_vector(span, i);
        Lanes3 after = lanes3_add(before, lanes3_sub(equations[i + 1].force, equations[i].force));
        Lanes inverse_rest = edge_value(span, i, EDGE_INVERSE_REST);
        Lanes whole = edge_value(span, i, EDGE_REST) * inverse_rest;
        Lanes expected = lanes3_dot(before, after) * (equations[i].inverse_length * inverse_rest);
        Lanes square = lanes3_dot(after, after) * (inverse_rest * inverse_rest),
              strain = square - whole;
        move_node(node_row(span, i), equations[i].force);
        row_store(node_row(span, i), NODE_TENSION, (expected - whole) * step.axial);
        most = lanes_max(strain, most);
        least = lanes_min(strain, least);
        error =
            lanes_max(lanes_min(lanes_abs(strain), (square - expected * expected) * 8.0), error);
        total += strain;
    }
    move_node(node_row(span, span.edge_count), equations[span.edge_count].force);
    row_store(status, STATUS_STRETCH,
              lanes_max(lanes_sqrt(1.0 + most) - 1.0, 1.0 - lanes_sqrt(lanes_abs(1.0 + least))));
    /* A maximum drops NaN, and the host must see it. */
    row_store(status, STATUS_ERROR, error * 0.5 + total * 0.0);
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
    Equation equations[SPAN_MAX_EDGES + 1];
    linearise(rows, step, equations);
    condense_span(equations, span.edges, ROW(ends, ENDS_COLUMNS, item * LANES));
}

KERNEL strand_expand(int item, SpanStep step, GLOBAL const SpanBatch *batches, GLOBAL Lanes *nodes,
                     GLOBAL const Lanes *edges, GLOBAL const Lanes *bends,
                     GLOBAL const Lanes *loads, GLOBAL const int32_t *loaded,
                     GLOBAL const int32_t *junctions_a, GLOBAL const int32_t *junctions_b,
                     GLOBAL const double *moves, GLOBAL Lanes *status)
{
    int span = item * LANES;
    SpanRows rows = span_rows(span_extent(batches, span), step, nodes, edges, bends, loads, loaded);
    Equation equations[SPAN_MAX_EDGES + 1];
    linearise(rows, step, equations);
    solve_span(equations, rows.edge_count, junction_move(moves, junctions_a + span),
               junction_move(moves, junctions_b + span));
    move_span(rows, step, equations, ROW(status, STATUS_COLUMNS, span));
}

KERNEL strand_solve_alone(int item, SpanStep step, int predicts, GLOBAL const SpanBatch *batches,
                          GLOBAL Lanes *nodes, GLOBAL Lanes *history, GLOBAL const Lanes *field,
                          GLOBAL const Lanes *edges, GLOBAL const Lanes *bends,
                          GLOBAL const Lanes *loads, GLOBAL const int32_t *loaded,
                          GLOBAL const int32_t *junctions_a, GLOBAL const int32_t *junctions_b,
                          GLOBAL const double *moves, GLOBAL Lanes *status)
{
    int first = item * LANES;
    SpanExtent span = span_extent(batches, first);
    if (predicts)
        predict_span(span, step, nodes, history, field);
    SpanRows rows = span_rows(span, step, nodes, edges, bends, loads, loaded);
    Equation equations[SPAN_MAX_EDGES + 1];
    linearise(rows, step, equations);
    solve_lone_span(equations, span.edges, lone_end(moves, junctions_a + first),
                    lone_end(moves, junctions_b + first));
    move_span(rows, step, equations, ROW(status, STATUS_COLUMNS, first));
}
