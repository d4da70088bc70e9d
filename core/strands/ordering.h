/* The order in which junctions are eliminated. It depends on nothing but the graph, and it is part
 * of every result: another order rounds differently. */
#pragma once

#include "geometry/geometry.h"

typedef struct {
    int32_t *places;    /* by node: its place in the order. A subtree's places are consecutive */
    IndexLists columns; /* by place: the later places that its column of the factor fills, sorted */
} Ordering;

/* `graph` lists each node's neighbours, and may repeat them. One so densely joined that a solve
 * would take seconds is refused. */
bool ordering_choose(const IndexLists *graph, Arena *arena, Ordering *ordering, Error *error);
