/* Groups the junctions into the tree of fronts that kernels/strands/junctions.h describes. It
 * decides the rounding, so it depends on nothing but the ordering. */
#pragma once

#include "strands/junctions.h"
#include "strands/ordering.h"

/* Each front follows its subtree. */
typedef struct {
    int count, row_count;
    JunctionFront *items; /* with no places in the factor */
    int32_t *parents;     /* or -1 */
    IndexLists children;
    int32_t *rows; /* each one's junction, or -1 for the ground */
} Fronts;

bool fronts_find(const Ordering *ordering, Arena *arena, Fronts *fronts, Error *error);
