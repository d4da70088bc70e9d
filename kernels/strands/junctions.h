/* The plan of a multifrontal Cholesky factorisation in 3x3 blocks.
 *
 * A front eliminates a few neighbouring junctions, its pivots, and leaves springs among the later
 * ones that they touch. Only its parent reads those, so threads that take different subtrees share
 * almost no memory.
 *
 * Rows are numbered from the ground, which is 0, through the later junctions to the first pivot.
 * Column j has the j rows before it, so every column starts alike. A block's row takes four floats,
 * of which the ground's last carries the force, and rows are stored in pairs. */
#pragma once

#include "strands/tables.h"

#define PAIR_FLOATS 24
#define ROOT_FLOATS 8 /* before a pivot's column */

typedef struct {
    int32_t first, width; /* its pivots, as junctions */
    int32_t rows;         /* that are left, with the ground */
    int32_t first_row;    /* in `rows`, `targets` and `feed_starts`, which have all its rows */
    int32_t pivots, rest; /* where its pivots' columns and the others lie in the factor */
} JunctionFront;

/* A column that a child leaves. */
typedef struct {
    int32_t source, rows;
    int32_t targets; /* in `targets`: the row_place() of each of its rows in the parent */
} JunctionFeed;

/* The end of a span at a junction. */
typedef struct {
    int32_t end; /* 2 * span + side */
    int32_t row; /* the row_place() of its other junction; 0 if that is not later */
} JunctionEnd;

/* Ends are fetched so many early, and their list has as many to spare. */
#define ENDS_AHEAD 12

/* A column that is not a pivot's. */
typedef struct {
    int32_t front, index;
} JunctionColumn;

/* How far a launch takes its fronts. */
enum { REACH_PIVOTS, REACH_REST, REACH_MOVES };

FUNC int row_place(int row)
{
    return PAIR_FLOATS * (row >> 1) + 4 * (row & 1);
}

FUNC int pivot_stride(JunctionFront front)
{
    return ROOT_FLOATS + PAIR_FLOATS * ((front.rows + front.width) >> 1);
}

/* From the front's `rest`. */
FUNC int column_place(int column)
{
    return PAIR_FLOATS * (column * column >> 2);
}
