/* A span, linearised for one Newton step. Each end of an edge carries half of its mass.
 *
 * Square roots, stiffnesses and elimination each get a loop of their own. In one loop, every edge
 * would be a single long chain of dependent instructions, and run at half the speed. */
#pragma once

#include "strands/rows.h"
#include "strands/spans.h"

/* A share of the spring force that stiffens an edge across itself even in compression. Without the
 * negative stiffness of a true Hessian, slack threads buckle instead of exploding. */
#define FORCE_STIFFENING 0.003

/* One item's spans, from their first rows. */
typedef struct {
    GLOBAL Lanes *nodes;
    GLOBAL const Lanes *edges, *bends, *loads;
    GLOBAL const int32_t *loaded;
    int edge_count;
} SpanRows;

/* A node's equation: stiffness times its move, less each coupling times the neighbour's, is force.
 * The coupling and the lengths are those of the edge to the next node. */
typedef struct {
    Symmetric stiffness, coupling;
    Lanes3 force;
    Lanes length, inverse_length;
} Equation;

FUNC GLOBAL Lanes *node_row(SpanRows span, int index)
{
    return span.nodes + index * ROW_SIZE(NODE_COLUMNS);
}

FUNC Lanes edge_value(SpanRows span, int index, int column)
{
    return row_load(span.edges + index * ROW_SIZE(EDGE_COLUMNS), column);
}

FUNC Lanes3 edge_vector(SpanRows span, int index)
{
    return lanes3_sub(row_load3(node_row(span, index + 1), NODE_POSITION),
                      row_load3(node_row(span, index), NODE_POSITION));
}

FUNC void measure_lengths(SpanRows span, Equation *equations)
{
    for (int i = 0; i < span.edge_count; i++) {
        Lanes3 vector = edge_vector(span, i);
        equations[i].length = lanes_sqrt(lanes3_dot(vector, vector));
    }
    for (int i = 0; i < span.edge_count; i++)
        equations[i].inverse_length =
            1.0 / lanes_max(equations[i].length, edge_value(span, i, EDGE_REST) * 1e-6);
}

typedef struct {
    Symmetric stiffness;
    Lanes3 pull; /* on its first node */
} Spring;

/* The stiffness across the edge comes from the tension of the last solve, not from its present
 * stretch, which is mostly the error of that solve. */
FUNC Spring spring_of(SpanRows span, int index, SpanStep step, const Equation *equation)
{
    Lanes inverse_rest = edge_value(span, index, EDGE_INVERSE_REST);
    Lanes3 direction = lanes3_scale(edge_vector(span, index), equation->inverse_length);
    Lanes along = inverse_rest * step.axial;
    Lanes force = along * (equation->length - edge_value(span, index, EDGE_REST));
    Lanes tension = lanes_max(row_load(node_row(span, index), NODE_TENSION),
                              lanes_abs(force) * FORCE_STIFFENING);
    Lanes across = tension * equation->inverse_length + inverse_rest * step.steadiness;
    Lanes3 pull = lanes3_scale(direction, force);
    if (step.has_bend) {
        GLOBAL const Lanes *bend = span.bends + index * ROW_SIZE(BEND_COLUMNS);
        pull = lanes3_sub(pull, row_load3(bend, BEND_FORCE));
        across += row_load(bend, BEND_STIFFNESS);
    }
    Spring spring = {symmetric_axial(direction, along, across), pull};
    return spring;
}

FUNC void start_equation(SpanRows span, int index, Lanes inertia, Lanes3 pull, Symmetric springs,
                         Equation *equation)
{
    GLOBAL const Lanes *node = node_row(span, index);
    Lanes3 lag = lanes3_sub(row_load3(node, NODE_TARGET), row_load3(node, NODE_POSITION));
    equation->force = lanes3_add_scaled(pull, lag, inertia);
    equation->stiffness = symmetric_add_diagonal(springs, inertia);
}

FUNC bool any_loaded(GLOBAL const int32_t *loaded)
{
    int32_t any = 0;
    for (int lane = 0; lane < LANES; lane++)
        any |= loaded[lane];
    return any != 0;
}

FUNC void add_loads(SpanRows span, Equation *equations)
{
    for (int i = 0; i < span.edge_count; i++) {
        if (!any_loaded(span.loaded + (size_t)i * BATCH_WIDTH))
            continue;
        GLOBAL const Lanes *load = span.loads + i * ROW_SIZE(LOAD_COLUMNS);
        Equation *a = equations + i, *b = a + 1;
        a->stiffness = symmetric_add(a->stiffness, row_load_symmetric(load, LOAD_AT_A));
        b->stiffness = symmetric_add(b->stiffness, row_load_symmetric(load, LOAD_AT_B));
        a->coupling = symmetric_add(a->coupling, row_load_symmetric(load, LOAD_COUPLING));
        a->force = lanes3_add(a->force, row_load3(load, LOAD_FORCE_A));
        b->force = lanes3_add(b->force, row_load3(load, LOAD_FORCE_B));
    }
}

FUNC void linearise(SpanRows span, SpanStep step, Equation *equations)
{
    measure_lengths(span, equations);
    Lanes zero = lanes_of(0.0), last_rest = zero;
    Spring last = {{zero, zero, zero, zero, zero, zero}, {zero, zero, zero}};
    for (int i = 0; i < span.edge_count; i++) {
        Spring spring = spring_of(span, i, step, equations + i);
        Lanes rest = edge_value(span, i, EDGE_REST);
        equations[i].coupling = spring.stiffness;
        start_equation(span, i, (last_rest + rest) * step.half_inertia,
                       lanes3_sub(spring.pull, last.pull),
                       symmetric_add(last.stiffness, spring.stiffness), equations + i);
        last = spring;
        last_rest = rest;
    }
    start_equation(span, span.edge_count, last_rest * step.half_inertia,
                   lanes3_scale(last.pull, lanes_of(-1.0)), last.stiffness,
                   equations + span.edge_count);
    if (step.has_contact)
        add_loads(span, equations);
}
