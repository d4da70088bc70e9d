/* A step's later iterations are mostly for a few spans. Pieces of the network do not act on one
 * another, so they are dealt into groups, and only the groups with such a span are solved again.
 * In settling, a group that has come to rest is left out altogether.
 *
 * Spans of several groups share an item, so one that is not busy must come out of a kernel just as
 * if its item had not run. */
#pragma once

#include "strands/control.h"
#include "strands/rows.h"

FUNC int span_group(GLOBAL const float *status, int span)
{
    return (int)status[slot_index(STATUS_COLUMNS, span, STATUS_GROUP)];
}

FUNC bool span_is_busy(GLOBAL const Control *control, GLOBAL const float *status, int span)
{
    return control->busy_groups >> span_group(status, span) & 1;
}

/* A bit for each of LANES spans. */
FUNC int busy_lanes(GLOBAL const Control *control, GLOBAL const float *status, int first)
{
    if (control->busy_groups == ALL_GROUPS)
        return ALL_LANES;
    int lanes = 0;
    for (int lane = 0; lane < LANES; lane++)
        lanes |= span_is_busy(control, status, first + lane) << lane;
    return lanes;
}
