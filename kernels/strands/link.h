/* A span, linearised for one Newton step.
 *
 * Square roots, stiffnesses and elimination each get a loop of their own. In one loop, every edge
 * would be a single long chain of dependent instructions, and run at half the speed. */
#pragma once

#include "strands/control.h"
#include "strands/rows.h"

/* A share of the spring force that stiffens an edge across itself even in compression. Without the
 * negative stiffness of a true Hessian, slack threads buckle instead of exploding. */
#define FORCE_STIFFENING 0.003f

/* In the solve, an edge is at most this much stiffer along itself than across, which rounding then
 * spoils by about 1%. Its tension carries the rest of the force from one iteration to the next, as
 * an augmented Lagrangian's multiplier does, so the answer is that of the true stiffness. */
#define MOST_ANISOTROPY 0x1p18f

/* One item's spans, from their first rows. */
typedef struct {
    GLOBAL Lanes *nodes;
    GLOBAL const Lanes *edges, *bends, *loads, *loaded, *holds;
    int edge_count;
} SpanRows;

/* A node, and the edge from it to the next. Springs to the ground and between nodes are never
 * summed into a diagonal, where a node's inertia would be lost in rounding. */
typedef struct {
    Symmetric ground; /* only where it is loaded: elsewhere it is the inertia */
    Lanes inertia;
    Lanes3 force;
    Symmetric spring;
    Lanes3 pull; /* of the edge, on this node */
    Lanes3 vector;
    Lanes length, inverse_length;
    Lanes tension, along; /* the edge's force, and its stiffness along itself */
    Lanes easy_strain;    /* at which it has no force */
    int32_t is_loaded;    /* in any lane */
} Link;

FUNC Symmetric link_ground(const Link *link)
{
    return link->is_loaded ? link->ground : symmetric_diagonal(link->inertia);
}

FUNC GLOBAL Lanes *node_row(SpanRows span, int index)
{
    return span.nodes + index * ROW_SIZE(NODE_COLUMNS);
}

/* A CPU's next item has the next rows. They come from memory while this one does arithmetic. */
FUNC void fetch_next_row(SpanRows span, int index)
{
    int row = span.edge_count + 1 + index;
    fetch_early(span.nodes + row * ROW_SIZE(NODE_COLUMNS), sizeof(Lanes[NODE_COLUMNS]));
    fetch_early(span.edges + row * ROW_SIZE(EDGE_COLUMNS), sizeof(Lanes[EDGE_COLUMNS]));
}

FUNC Lanes edge_value(SpanRows span, int index, int column)
{
    return row_load(span.edges + index * ROW_SIZE(EDGE_COLUMNS), column);
}

FUNC Lanes3 column_change(SpanRows span, int index, int column)
{
    return lanes3_sub(row_load3(node_row(span, index + 1), column),
                      row_load3(node_row(span, index), column));
}

/* Square roots leave a CPU's memory idle, so it then fetches the later half of any `kept` pivots,
 * which are wanted from the last. */
FUNC void measure_lengths(SpanRows span, GLOBAL const Lanes *kept, Link *links)
{
    for (int i = 0; i < span.edge_count; i++) {
        Lanes3 vector =
            lanes3_add(column_change(span, i, NODE_START), column_change(span, i, NODE_SHIFT));
        links[i].vector = vector;
        links[i].length = lanes_sqrt(lanes3_dot(vector, vector));
        if (kept)
            fetch_early(kept + (2 * span.edge_count - 1 - i) * ROW_SIZE(KEPT_COLUMNS / 2),
                        sizeof(Lanes[KEPT_COLUMNS / 2]));
    }
    for (int i = 0; i < span.edge_count; i++)
        links[i].inverse_length =
            1.0f / lanes_max(links[i].length, edge_value(span, i, EDGE_REST) * 1e-6f);
}

/* Returns the tension that stiffens it across itself. That is the last solve's, not that of its
 * present stretch, which is mostly the error of that solve. */
FUNC Lanes set_tension(SpanRows span, int index, const SpanStep *step, Link *link)
{
    Lanes inverse_rest = edge_value(span, index, EDGE_INVERSE_REST);
    Lanes strain = (link->length - edge_value(span, index, EDGE_REST)) * inverse_rest;
    Lanes easy = step->looks
                     ? lanes_min(lanes_max(strain, lanes_of(-step->play)), lanes_of(step->play))
                     : -edge_value(span, index, EDGE_PRESTRAIN);
    Lanes last = row_load(node_row(span, index), NODE_TENSION);
    Lanes taut = lanes_max(last, last * -FORCE_STIFFENING);
    Lanes axial = lanes_min((taut + step->steadiness) * MOST_ANISOTROPY, lanes_of(step->axial));
    Lanes force = last + axial * (strain - easy - last * (1 / step->axial));
    link->tension = force;
    link->easy_strain = easy;
    link->along = axial * inverse_rest;
    return lanes_max(taut, lanes_abs(force) * FORCE_STIFFENING);
}

/* The stiffness across the edge has to outweigh the rounding of the edge before, whose stiffness
 * along itself is `last_along`. */
FUNC void set_spring(SpanRows span, int index, const SpanStep *step, Lanes last_along, Link *link)
{
    Lanes inverse_rest = edge_value(span, index, EDGE_INVERSE_REST);
    Lanes across = set_tension(span, index, step, link) * link->inverse_length +
                   inverse_rest * step->steadiness;
    across = lanes_max(across, lanes_keep(inverse_rest, last_along * (0.5f / MOST_ANISOTROPY)));
    Lanes3 direction = lanes3_scale(link->vector, link->inverse_length);
    link->pull = lanes3_scale(direction, link->tension);
    if (step->has_bend && !step->looks) {
        GLOBAL const Lanes *bend = span.bends + index * ROW_SIZE(BEND_COLUMNS);
        link->pull = lanes3_sub(link->pull, row_load3(bend, BEND_FORCE));
        across += row_load(bend, BEND_STIFFNESS);
    }
    link->spring = symmetric_axial(direction, link->along, across);
}

FUNC void set_inertia(SpanRows span, int index, const SpanStep *step, Link *link)
{
    GLOBAL const Lanes *node = node_row(span, index);
    Lanes inertia = edge_value(span, index, EDGE_MASS) * step->inertia;
    link->inertia = inertia;
    link->is_loaded = 0;
    link->force = lanes3_scale(
        lanes3_sub(row_load3(node, NODE_TARGET), row_load3(node, NODE_SHIFT)), inertia);
}

FUNC Symmetric add_load(Symmetric to, Lanes loaded, GLOBAL const Lanes *load, int column)
{
    return symmetric_add(to, symmetric_keep(loaded, row_load_symmetric(load, column)));
}

FUNC void add_loads(SpanRows span, Link *links)
{
    for (int i = 0; i < span.edge_count; i++) {
        Lanes loaded = row_load(span.loaded, i);
        if (!any_lane_less(lanes_of(0), loaded))
            continue;
        GLOBAL const Lanes *load = span.loads + i * ROW_SIZE(LOAD_COLUMNS);
        Link *a = links + i, *b = a + 1;
        a->ground = add_load(link_ground(a), loaded, load, LOAD_GROUND_A);
        b->ground = add_load(link_ground(b), loaded, load, LOAD_GROUND_B);
        a->is_loaded = b->is_loaded = 1;
        a->spring = add_load(a->spring, loaded, load, LOAD_SPRING);
        a->force = lanes3_add(a->force, lanes3_keep(loaded, row_load3(load, LOAD_FORCE_A)));
        b->force = lanes3_add(b->force, lanes3_keep(loaded, row_load3(load, LOAD_FORCE_B)));
    }
}

FUNC void linearise(SpanRows span, const SpanStep *step, Link *links)
{
    measure_lengths(span, 0, links);
    Lanes last_along = lanes_of(0);
    for (int i = 0; i < span.edge_count; i++) {
        set_spring(span, i, step, last_along, links + i);
        set_inertia(span, i, step, links + i);
        last_along = links[i].along;
    }
    set_inertia(span, span.edge_count, step, links + span.edge_count);
    for (int i = 0; step->only_loads && i <= span.edge_count; i++) {
        links[i].force = lanes3_of(vec3(0, 0, 0));
        links[i].pull = lanes3_of(vec3(0, 0, 0));
    }
    if (step->has_contact)
        add_loads(span, links);
}

/* Only what is needed to move the span. */
FUNC void linearise_edges(SpanRows span, const SpanStep *step, GLOBAL const Lanes *kept,
                          Link *links)
{
    measure_lengths(span, kept, links);
    for (int i = 0; i < span.edge_count; i++)
        set_tension(span, i, step, links + i);
}

typedef struct {
    Lanes3 move;            /* to its pin; 0 where it is free */
    Lanes is_held, is_free; /* 1 or 0 */
} SpanEnd;

FUNC SpanEnd span_end(SpanRows span, int side, const SpanStep *step)
{
    GLOBAL const Lanes *hold = span.holds + side * ROW_SIZE(HOLD_SIDE);
    GLOBAL const Lanes *node = node_row(span, side * span.edge_count);
    Lanes3 to = row_load3(hold, HOLD_TO);
    Lanes3 shift =
        lanes3_add_scaled(lanes3_sub(to, row_load3(node, NODE_START)),
                          lanes3_sub(row_load3(hold, HOLD_FROM), to), lanes_of(step->way_left));
    Lanes is_held = lanes_if_less(lanes_of(step->middle), row_load(hold, HOLD_UNTIL) - step->frame,
                                  lanes_of(1), lanes_of(0));
    SpanEnd end = {lanes3_keep(is_held, lanes3_sub(shift, row_load3(node, NODE_SHIFT))), is_held,
                   1.0f - is_held};
    if (step->only_loads)
        end.move = lanes3_of(vec3(0, 0, 0));
    return end;
}
