/* Starts a step: moves the history on, and guesses where each node will end. */
#pragma once

#include "strands/control.h"
#include "strands/rows.h"

FUNC Lanes3 end_velocity(GLOBAL const Lanes *node, GLOBAL const Lanes *history,
                         const SpanStep *step)
{
    return lanes3_scale(lanes3_sub(row_load3(node, NODE_SHIFT), row_load3(history, HISTORY_BASE)),
                        lanes_of(step->inverse_last));
}

/* Moves as much of the shift into the start as that can hold, and returns the rest. */
FUNC Lanes3 restart_node(GLOBAL Lanes *node)
{
    Lanes3 start = row_load3(node, NODE_START), position = row_position(node);
    row_store3(node, NODE_START, position);
    return lanes3_sub(row_load3(node, NODE_SHIFT), lanes3_sub(position, start));
}

FUNC void predict_node(GLOBAL Lanes *node, GLOBAL Lanes *history, Lanes3 acceleration,
                       const SpanStep *step, Lanes is_busy)
{
    Lanes3 shift = row_load3(history, HISTORY_SHIFT), motion = lanes3_of(vec3(0, 0, 0));
    Lanes3 last_velocity = row_load3(history, HISTORY_VELOCITY), velocity = last_velocity;
    if (step->rewinds) {
        if (!step->primes)
            row_store(node, NODE_TENSION, lanes_keep(1.0f - is_busy, row_load(node, NODE_TENSION)));
    } else {
        motion = lanes3_sub(row_load3(node, NODE_SHIFT), shift);
        velocity = end_velocity(node, history, step);
        shift = restart_node(node);
        row_store(
            history, HISTORY_LEAST_TENSION,
            lanes_min(row_load(node, NODE_TENSION), row_load(history, HISTORY_LEAST_TENSION)));
    }
    Lanes memory = lanes_of(step->memory);
    Lanes3 base = lanes3_add_scaled(shift, motion, memory);
    Lanes3 coasting = lanes3_add_scaled(velocity, lanes3_sub(velocity, last_velocity), memory);
    Lanes3 falling = lanes3_add_scaled(coasting, acceleration, lanes_of(step->lead));
    row_store3(history, HISTORY_SHIFT, shift);
    row_store3(history, HISTORY_VELOCITY, velocity);
    row_store3(history, HISTORY_BASE, base);
    row_store3(node, NODE_SHIFT, lanes3_add_scaled(shift, motion, lanes_of(step->guess)));
    row_store3(node, NODE_TARGET, lanes3_add_scaled(base, falling, lanes_of(step->travel)));
}

FUNC void look_back(GLOBAL Lanes *node, GLOBAL const Lanes *history, const SpanStep *step)
{
    Lanes3 shift = row_load3(history, HISTORY_SHIFT);
    shift = lanes3_add_scaled(shift, lanes3_sub(row_load3(node, NODE_SHIFT), shift),
                              lanes_of(step->weights[0]));
    shift =
        lanes3_add_scaled(shift, row_load3(history, HISTORY_VELOCITY), lanes_of(step->weights[1]));
    shift = lanes3_add_scaled(shift, end_velocity(node, history, step), lanes_of(step->weights[2]));
    row_store3(node, NODE_SHIFT, shift);
    row_store3(node, NODE_TARGET, shift);
    row_store(node, NODE_TENSION, lanes_of(0));
}

FUNC void predict_span(SpanExtent span, const SpanStep *step, int busy, GLOBAL Lanes *nodes,
                       GLOBAL Lanes *history, GLOBAL const Lanes *field)
{
    Lanes is_busy = lanes_from_bits(busy);
    nodes = ROW(nodes, NODE_COLUMNS, span.slot);
    history = ROW(history, HISTORY_COLUMNS, span.slot);
    for (int i = 0; i <= span.edges; i++) {
        Lanes3 acceleration = lanes3_of(step->acceleration);
        if (step->has_field)
            acceleration = lanes3_add(acceleration, row_load3(ROW(field, 3, span.slot), 3 * i));
        if (step->looks)
            look_back(nodes, history, step);
        else
            predict_node(nodes, history, acceleration, step, is_busy);
        nodes += ROW_SIZE(NODE_COLUMNS);
        history += ROW_SIZE(HISTORY_COLUMNS);
    }
}
