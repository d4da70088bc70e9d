/* An edge, linearised for one Newton step. Each end carries half of its mass. */
#pragma once

#include "strands/rows.h"
#include "strands/spans.h"

/* A share of the spring force that stiffens an edge across itself even in compression. Without the
 * negative stiffness of a true Hessian, slack threads buckle instead of exploding. */
#define FORCE_STIFFENING 0.003

/* When its ends move by a and b: at_a a - coupling b = force_a, and likewise for b. */
typedef struct {
    Symmetric at_a, at_b, coupling;
    Lanes3 force_a, force_b;
    Lanes3 direction;
} Link;

/* One item's spans, from their first rows. */
typedef struct {
    GLOBAL Lanes *nodes;
    GLOBAL const Lanes *edges, *bends, *loads;
    GLOBAL const int32_t *loaded;
    int edge_count;
} SpanRows;

FUNC Lanes3 node_lag(GLOBAL const Lanes *node)
{
    return lanes3_sub(row_load3(node, NODE_TARGET), row_load3(node, NODE_POSITION));
}

FUNC bool any_loaded(GLOBAL const int32_t *loaded)
{
    int32_t any = 0;
    for (int lane = 0; lane < LANES; lane++)
        any |= loaded[lane];
    return any != 0;
}

FUNC Link link_add_load(Link link, GLOBAL const Lanes *load)
{
    link.at_a = symmetric_add(link.at_a, row_load_symmetric(load, LOAD_AT_A));
    link.at_b = symmetric_add(link.at_b, row_load_symmetric(load, LOAD_AT_B));
    link.coupling = symmetric_add(link.coupling, row_load_symmetric(load, LOAD_COUPLING));
    link.force_a = lanes3_add(link.force_a, row_load3(load, LOAD_FORCE_A));
    link.force_b = lanes3_add(link.force_b, row_load3(load, LOAD_FORCE_B));
    return link;
}

/* The stiffness across the edge comes from the tension of the last solve, not from its present
 * stretch, which is mostly the error of that solve. */
FUNC Link link_of(SpanRows span, int index, SpanStep step, bool with_contact)
{
    GLOBAL const Lanes *a = span.nodes + index * ROW_SIZE(NODE_COLUMNS);
    GLOBAL const Lanes *b = a + ROW_SIZE(NODE_COLUMNS);
    GLOBAL const Lanes *edge = span.edges + index * ROW_SIZE(EDGE_COLUMNS);
    Lanes rest = row_load(edge, EDGE_REST), inverse_rest = row_load(edge, EDGE_INVERSE_REST);
    Lanes3 vector = lanes3_sub(row_load3(b, NODE_POSITION), row_load3(a, NODE_POSITION));
    Lanes length = lanes_sqrt(lanes3_dot(vector, vector));
    Lanes inverse_length = 1.0 / lanes_max(length, rest * 1e-6);
    Lanes3 direction = lanes3_scale(vector, inverse_length);

    Lanes along = inverse_rest * step.axial, force = along * (length - rest);
    Lanes tension = lanes_max(row_load(a, NODE_TENSION), lanes_abs(force) * FORCE_STIFFENING);
    Lanes across = tension * inverse_length + inverse_rest * step.steadiness;
    Lanes3 pull = lanes3_scale(direction, force);
    if (step.has_bend) {
        GLOBAL const Lanes *bend = span.bends + index * ROW_SIZE(BEND_COLUMNS);
        pull = lanes3_sub(pull, row_load3(bend, BEND_FORCE));
        across += row_load(bend, BEND_STIFFNESS);
    }

    Lanes inertia = rest * step.half_inertia;
    Symmetric spring = symmetric_axial(direction, along, across);
    Symmetric at_end = symmetric_add_diagonal(spring, inertia);
    Link link = {at_end,
                 at_end,
                 spring,
                 lanes3_add(lanes3_scale(node_lag(a), inertia), pull),
                 lanes3_sub(lanes3_scale(node_lag(b), inertia), pull),
                 direction};
    if (with_contact && any_loaded(span.loaded + (size_t)index * BATCH_WIDTH))
        return link_add_load(link, span.loads + index * ROW_SIZE(LOAD_COLUMNS));
    return link;
}
