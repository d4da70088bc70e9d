/* The Newton step along each span. `condense` eliminates its inner nodes, junctions.cl solves for
 * the junctions, and `expand` moves the inner nodes to match. An item takes LANES spans. Where no
 * spans meet, as in a bridge's supports, `solve_alone` does it all.
 *
 * What is eliminated is each node's move relative to the next, and what is left is measured from
 * the span's first node. A stiff edge then never cancels against itself, so floats are enough.
 *
 * In a large web `expand` repeats the elimination rather than read it back: that is bound by
 * memory, and the pivots would double what each iteration moves. */
#include "strands/groups.h"
#include "strands/predict.h"
#include "strands/quads.h"
#include "strands/tidy.h"

/* A node's equation once the nodes before it are eliminated. */
typedef struct {
    Symmetric stiffness;
    Lanes3 force;
} Front;

/* An eliminated node moves past the next by the factors' solve of `force`, less coupling' times the
 * next one's move. */
typedef struct {
    Factors factors;
    Block coupling;
    Lanes3 force;
} Pivot;

/* Moves the front over an edge. Rounding must not leave anything across one that is broken. */
FUNC void eliminate(Front *front, const Link *link, const SpanStep *step, Pivot *pivot)
{
    Factors factors = factors_of(symmetric_add(front->stiffness, link->spring));
    Block reduced = factors_forward_rows(factors, symmetric_block(front->stiffness));
    Block coupling = factors_divide_rows(factors, reduced);
    Lanes3 force = factors_forward(factors, lanes3_add(front->force, link->pull));
    pivot->factors = factors;
    pivot->coupling = coupling;
    pivot->force = force;
    front->stiffness = symmetric_less_product(front->stiffness, reduced, coupling);
    front->force = lanes3_sub(front->force, block_apply(coupling, force));
    if (step->has_breaks) {
        front->stiffness = symmetric_keep(link->along, front->stiffness);
        front->force = lanes3_keep(link->along, front->force);
    }
}

FUNC void add_node(Front *front, Symmetric ground, Lanes3 force)
{
    front->stiffness = symmetric_add(front->stiffness, ground);
    front->force = lanes3_add(front->force, force);
}

FUNC void add_free_node(Front *front, Lanes inertia, Lanes3 force)
{
    front->stiffness = symmetric_add_diagonal(front->stiffness, inertia);
    front->force = lanes3_add(front->force, force);
}

/* The front at the second node, while the first stays put. */
FUNC Front first_edge(const Link *links)
{
    Front front = {links->spring, lanes3_scale(links->pull, lanes_of(-1))};
    return front;
}

FUNC void store_end_block(GLOBAL float *to, Block block, Lanes3 last)
{
    Lanes4 x = {block.x.x, block.x.y, block.x.z, last.x};
    Lanes4 y = {block.y.x, block.y.y, block.y.z, last.y};
    Lanes4 z = {block.z.x, block.z.y, block.z.z, last.z};
    store_quads(to, SPAN_END_FLOATS, x);
    store_quads(to + 4, SPAN_END_FLOATS, y);
    store_quads(to + 8, SPAN_END_FLOATS, z);
}

/* A held end tells its junction nothing, and is part of the ground for the other end. */
FUNC void store_end(GLOBAL float *end, Block ground, Lanes3 force, Block spring, SpanEnd own,
                    SpanEnd other)
{
    if (any_lane_less(lanes_of(0), own.is_held + other.is_held)) {
        ground = block_keep(own.is_free, block_add(ground, block_keep(other.is_held, spring)));
        ground = block_add_diagonal(ground, own.is_held);
        force = lanes3_keep(own.is_free, lanes3_add(force, block_apply(spring, other.move)));
        spring = block_keep(own.is_free * other.is_free, spring);
    }
    store_end_block(end + END_GROUND, ground, force);
    store_end_block(end + END_SPRING, spring, lanes3_of(vec3(0, 0, 0)));
}

FUNC void keep_pivot(GLOBAL Lanes *row, const Pivot *pivot, Block to_first)
{
    row_store3(row, KEPT_LOWER, lanes3(pivot->factors.yx, pivot->factors.zx, pivot->factors.zy));
    row_store3(row, KEPT_FORCE, factors_divide(pivot->factors, pivot->force));
    row_store_block(row, KEPT_NEXT, pivot->coupling);
    row_store_block(row, KEPT_FIRST, to_first);
}

/* `whole` is the equation for moving all of the span at once, and `coupling` ties it to the front.
 * `history` is given if the next item will read its own. */
FUNC void condense_span(SpanRows span, const SpanStep *step, const Link *links,
                        GLOBAL const Lanes *history, GLOBAL Lanes *kept, GLOBAL float *ends)
{
    Front whole = {link_ground(links), links->force}, front = first_edge(links);
    Block coupling = symmetric_block(symmetric_diagonal(lanes_of(0)));
    for (const Link *link = links + 1;; link++) {
        if (link->is_loaded) {
            add_node(&whole, link->ground, link->force);
            add_node(&front, link->ground, link->force);
            coupling = block_add(coupling, symmetric_block(link->ground));
        } else {
            add_free_node(&whole, link->inertia, link->force);
            add_free_node(&front, link->inertia, link->force);
            coupling = block_add_diagonal(coupling, link->inertia);
        }
        if (link == links + span.edge_count)
            break;
        fetch_next_row(span, (int)(link - links));
        if (history)
            fetch_early(history +
                            (span.edge_count + 1 + (link - links)) * ROW_SIZE(HISTORY_COLUMNS),
                        sizeof(Lanes[HISTORY_COLUMNS]));
        Pivot pivot;
        eliminate(&front, link, step, &pivot);
        Block reduced = factors_forward_rows(pivot.factors, coupling);
        Block scaled = factors_divide_rows(pivot.factors, reduced);
        if (step->keeps_pivots)
            keep_pivot(kept + (link - links) * ROW_SIZE(KEPT_COLUMNS), &pivot, scaled);
        whole.stiffness = symmetric_less_product(whole.stiffness, reduced, scaled);
        whole.force = lanes3_sub(whole.force, block_apply(scaled, pivot.force));
        coupling = block_sub(coupling, block_times_transposed(reduced, pivot.coupling));
        if (step->has_breaks)
            coupling = block_keep(link->along, coupling);
    }
    SpanEnd a = span_end(span, 0, step), b = span_end(span, 1, step);
    Block spring = block_sub(symmetric_block(front.stiffness), coupling);
    Block ground_b = block_transposed(coupling);
    store_end(ends, block_sub(symmetric_block(whole.stiffness), ground_b),
              lanes3_sub(whole.force, front.force), spring, a, b);
    store_end(ends + END_FLOATS, ground_b, front.force, block_transposed(spring), b, a);
}

/* From the second node to the last, with moves measured from `base`. */
FUNC Front sweep(Front front, SpanRows span, const SpanStep *step, const Link *links, Lanes3 base,
                 Pivot *pivots)
{
    for (int i = 1;; i++) {
        const Link *link = links + i;
        if (link->is_loaded)
            add_node(&front, link->ground,
                     lanes3_sub(link->force, symmetric_apply(link->ground, base)));
        else
            add_free_node(&front, link->inertia,
                          lanes3_sub(link->force, lanes3_scale(base, link->inertia)));
        if (i == span.edge_count)
            return front;
        fetch_next_row(span, i);
        eliminate(&front, links + i, step, pivots + i);
    }
}

/* How much the edge after an eliminated node changes. */
FUNC Lanes3 edge_change(const Pivot *pivot, Lanes3 next_move)
{
    return factors_backward(pivot->factors,
                            lanes3_sub(block_apply_transposed(pivot->coupling, next_move),
                                       factors_divide(pivot->factors, pivot->force)));
}

/* Leaves each inner node's move in place of its force, and the change in its edge in place of its
 * pull. Returns the second node's move, from `base`. */
FUNC Lanes3 substitute(const Pivot *pivots, int edge_count, Lanes3 base, Lanes3 move, Link *links)
{
    for (int i = edge_count - 1; i > 0; i--) {
        links[i].pull = edge_change(pivots + i, move);
        move = lanes3_sub(move, links[i].pull);
        links[i].force = lanes3_add(base, move);
    }
    return move;
}

FUNC Lanes3 end_move(SpanEnd end, Lanes3 solved)
{
    return lanes3_add(end.move, lanes3_keep(end.is_free, solved));
}

FUNC Lanes3 junction_move(GLOBAL const float *moves, GLOBAL const int32_t *places)
{
    return lanes3(lanes_gather(moves, places), lanes_gather(moves + 1, places),
                  lanes_gather(moves + 2, places));
}

FUNC void solve_span(SpanRows span, const SpanStep *step, Lanes3 first, Lanes3 last, Link *links)
{
    Pivot pivots[SPAN_MAX_EDGES];
    sweep(first_edge(links), span, step, links, first, pivots);
    links->pull = substitute(pivots, span.edge_count, first, lanes3_sub(last, first), links);
    links->force = first;
    links[span.edge_count].force = last;
}

FUNC void solve_kept_span(SpanRows span, GLOBAL const Lanes *kept, Lanes3 first, Lanes3 last,
                          Link *links)
{
    Lanes3 move = lanes3_sub(last, first);
    for (int i = span.edge_count - 1; i > 0; i--) {
        GLOBAL const Lanes *row = kept + i * ROW_SIZE(KEPT_COLUMNS);
        Lanes3 lower = row_load3(row, KEPT_LOWER);
        Factors factors = {lower.x, lower.y, lower.z, lower};
        Lanes3 force = lanes3_sub(row_load3(row, KEPT_FORCE),
                                  block_apply_transposed(row_load_block(row, KEPT_FIRST), first));
        links[i].pull = factors_backward(
            factors,
            lanes3_sub(block_apply_transposed(row_load_block(row, KEPT_NEXT), move), force));
        move = lanes3_sub(move, links[i].pull);
        links[i].force = lanes3_add(first, move);
    }
    links->pull = move;
    links->force = first;
    links[span.edge_count].force = last;
}

FUNC void solve_lone_span(SpanRows span, const SpanStep *step, Link *links)
{
    SpanEnd a = span_end(span, 0, step), b = span_end(span, 1, step);
    Pivot pivots[SPAN_MAX_EDGES];
    Front held = first_edge(links), loose = {link_ground(links), links->force};
    eliminate(&loose, links, step, pivots);
    Front front = {symmetric_keep(a.is_held, held.stiffness), lanes3_keep(a.is_held, held.force)};
    add_node(&front, symmetric_keep(a.is_free, loose.stiffness),
             lanes3_keep(a.is_free, loose.force));
    front = sweep(front, span, step, links, a.move, pivots);
    Factors factors = factors_of(front.stiffness);
    Lanes3 solved =
        factors_backward(factors, factors_divide(factors, factors_forward(factors, front.force)));
    Lanes3 last = end_move(b, lanes3_add(a.move, solved));
    Lanes3 second = substitute(pivots, span.edge_count, a.move, lanes3_sub(last, a.move), links);
    Lanes3 change = edge_change(pivots, second);
    links->pull = lanes3_add(lanes3_keep(a.is_held, second), lanes3_keep(a.is_free, change));
    links->force = end_move(a, lanes3_sub(second, change));
    links[span.edge_count].force = last;
}

FUNC void hold_still(SpanRows span, Lanes is_busy, Link *links)
{
    for (int i = 0; i <= span.edge_count; i++)
        links[i].force = lanes3_keep(is_busy, links[i].force);
    for (int i = 0; i < span.edge_count; i++) {
        links[i].pull = lanes3_keep(is_busy, links[i].pull);
        links[i].tension =
            lanes_choose(is_busy, links[i].tension, row_load(node_row(span, i), NODE_TENSION));
    }
}

FUNC void store_status(GLOBAL Lanes *status, int column, Lanes is_busy, Lanes value)
{
    row_store(status, column, lanes_choose(is_busy, value, row_load(status, column)));
}

/* Stores the tension that the linear solve gave each edge, and notes how far its true strain is
 * from that. Stretch that they agree on is real, as between pins that are too far apart. */
FUNC void move_span(SpanRows span, const SpanStep *step, int busy, Link *links,
                    GLOBAL Lanes *status)
{
    Lanes is_busy = lanes_from_bits(busy);
    if (busy != ALL_LANES)
        hold_still(span, is_busy, links);
    Reach reaches[SPAN_MAX_EDGES];
    Strains strains = no_strains();
    Lanes total = lanes_of(0);
    for (int i = 0; i < span.edge_count; i++) {
        const Link *link = links + i;
        Lanes inverse_rest = edge_value(span, i, EDGE_INVERSE_REST);
        Lanes tension = link->tension +
                        link->along * link->inverse_length * lanes3_dot(link->vector, link->pull);
        Lanes expected = link->easy_strain + tension * (1 / step->axial);
        Reach reach = {lanes3_scale(lanes3_add(link->vector, link->pull), inverse_rest),
                       expected * (expected + 2.0f)};
        reaches[i] = reach;
        if (step->keeps_pivots) /* reading those kept the memory busy until now */
            fetch_next_row(span, i);
        total += note_strain(&strains, reach, inverse_rest);
        move_node(node_row(span, i), link->force);
        row_store(node_row(span, i), NODE_TENSION, tension);
    }
    move_node(node_row(span, span.edge_count), links[span.edge_count].force);
    strains = tidy_span(span, step, is_busy, strains, reaches);
    store_status(status, STATUS_STRETCH, is_busy,
                 lanes_max(lanes_sqrt(1.0f + strains.most) - 1.0f,
                           1.0f - lanes_sqrt(lanes_abs(1.0f + strains.least))));
    Lanes weight = lanes_if_less(lanes_of(0), edge_value(span, 0, EDGE_PRESTRAIN),
                                 lanes_of(step->taut_weight), lanes_of(1));
    /* A maximum drops NaN, and the judge must see it. */
    store_status(status, STATUS_ERROR, is_busy,
                 lanes_min(strains.error * weight * 0.5f + total * 0.0f, lanes_of(NEVER_PAST)));
}

FUNC void store_moves(SpanExtent span, const Link *links, GLOBAL Lanes *moves)
{
    for (int i = 0; i <= span.edges; i++)
        row_store3(ROW(moves, 3, span.slot), 3 * i, links[i].force);
}

FUNC SpanRows span_rows(int first, SpanExtent span, const SpanStep *step, GLOBAL Lanes *nodes,
                        GLOBAL const Lanes *edges, GLOBAL const Lanes *holds,
                        GLOBAL const Lanes *bends, GLOBAL const Lanes *loads,
                        GLOBAL const Lanes *loaded)
{
    int bend_slot = step->has_bend ? span.slot : 0, load_slot = step->has_contact ? span.slot : 0;
    SpanRows rows = {ROW(nodes, NODE_COLUMNS, span.slot),
                     ROW(edges, EDGE_COLUMNS, span.slot),
                     ROW(bends, BEND_COLUMNS, bend_slot),
                     ROW(loads, LOAD_COLUMNS, load_slot),
                     ROW(loaded, 1, load_slot),
                     ROW(holds, HOLD_COLUMNS, first),
                     span.edges};
    return rows;
}

/* Bend, contact and weights have to see the prediction. Without them, making it in the first
 * iteration saves a pass over memory. */
FUNC bool predicts_late(GLOBAL const Control *control)
{
    return !control->iteration && !control->step.has_bend && !control->step.has_contact &&
           !control->step.has_weights;
}

KERNEL strand_predict(int item, GLOBAL const Control *control, GLOBAL const SpanBatch *batches,
                      GLOBAL Lanes *nodes, GLOBAL Lanes *history, GLOBAL const Lanes *field,
                      GLOBAL const float *status)
{
    SpanStep step = control->step;
    predict_span(span_extent(batches, item * LANES), &step,
                 busy_lanes(control, status, item * LANES), nodes, history, field);
}

KERNEL strand_condense(int item, GLOBAL const Control *control, GLOBAL const SpanBatch *batches,
                       GLOBAL Lanes *nodes, GLOBAL Lanes *history, GLOBAL const Lanes *field,
                       GLOBAL const Lanes *edges, GLOBAL const Lanes *holds,
                       GLOBAL const Lanes *bends, GLOBAL const Lanes *loads,
                       GLOBAL const Lanes *loaded, GLOBAL const float *status, GLOBAL Lanes *kept,
                       GLOBAL float *ends)
{
    int first = item * LANES, busy = busy_lanes(control, status, first);
    SpanStep step = control->step;
    SpanExtent span = span_extent(batches, first);
    if (predicts_late(control))
        predict_span(span, &step, busy, nodes, history, field);
    if (!busy)
        return;
    SpanRows rows = span_rows(first, span, &step, nodes, edges, holds, bends, loads, loaded);
    Link links[SPAN_MAX_EDGES + 1];
    linearise(rows, &step, links);
    condense_span(rows, &step, links,
                  predicts_late(control) ? ROW(history, HISTORY_COLUMNS, span.slot) : 0,
                  ROW(kept, KEPT_COLUMNS, step.keeps_pivots ? span.slot : 0),
                  ends + (size_t)first * SPAN_END_FLOATS);
}

/* `moves_a` and `moves_b` have the places in `moves` of each span's junctions. */
KERNEL strand_expand(int item, GLOBAL const Control *control, GLOBAL const SpanBatch *batches,
                     GLOBAL Lanes *nodes, GLOBAL const Lanes *edges, GLOBAL const Lanes *holds,
                     GLOBAL const Lanes *bends, GLOBAL const Lanes *loads,
                     GLOBAL const Lanes *loaded, GLOBAL const int32_t *moves_a,
                     GLOBAL const int32_t *moves_b, GLOBAL const float *moves,
                     GLOBAL const Lanes *kept, GLOBAL Lanes *trial_moves, GLOBAL Lanes *status)
{
    int first = item * LANES, busy = busy_lanes(control, (GLOBAL float *)status, first);
    if (!busy)
        return;
    SpanStep step = control->step;
    SpanExtent span = span_extent(batches, first);
    SpanRows rows = span_rows(first, span, &step, nodes, edges, holds, bends, loads, loaded);
    Link links[SPAN_MAX_EDGES + 1];
    Lanes3 a = end_move(span_end(rows, 0, &step), junction_move(moves, moves_a + first));
    Lanes3 b = end_move(span_end(rows, 1, &step), junction_move(moves, moves_b + first));
    if (step.keeps_pivots) {
        linearise_edges(rows, &step, ROW(kept, KEPT_COLUMNS, span.slot), links);
        solve_kept_span(rows, ROW(kept, KEPT_COLUMNS, span.slot), a, b, links);
    } else {
        linearise(rows, &step, links);
        solve_span(rows, &step, a, b, links);
    }
    if (control->flags[FLAG_COUPLES])
        store_moves(span, links, trial_moves);
    else
        move_span(rows, &step, busy, links, ROW(status, STATUS_COLUMNS, first));
}

KERNEL strand_solve_alone(int item, GLOBAL const Control *control, GLOBAL const SpanBatch *batches,
                          GLOBAL Lanes *nodes, GLOBAL Lanes *history, GLOBAL const Lanes *field,
                          GLOBAL const Lanes *edges, GLOBAL const Lanes *holds,
                          GLOBAL const Lanes *bends, GLOBAL const Lanes *loads,
                          GLOBAL const Lanes *loaded, GLOBAL Lanes *trial_moves,
                          GLOBAL Lanes *status)
{
    int first = item * LANES, busy = busy_lanes(control, (GLOBAL float *)status, first);
    SpanStep step = control->step;
    SpanExtent span = span_extent(batches, first);
    if (predicts_late(control))
        predict_span(span, &step, busy, nodes, history, field);
    if (!busy)
        return;
    SpanRows rows = span_rows(first, span, &step, nodes, edges, holds, bends, loads, loaded);
    Link links[SPAN_MAX_EDGES + 1];
    linearise(rows, &step, links);
    solve_lone_span(rows, &step, links);
    if (control->flags[FLAG_COUPLES])
        store_moves(span, links, trial_moves);
    else
        move_span(rows, &step, busy, links, ROW(status, STATUS_COLUMNS, first));
}
