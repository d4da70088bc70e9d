/* How the solver's state lies in memory, for its kernels and the host alike.
 *
 * Spans of equal length are batched side by side, one to a lane. A batch has a row for each node,
 * and edge i shares row i. A table is doubles by row, then column, then lane, so a CPU loads a
 * column as one vector and a GPU's reads coalesce. A slot is row * width + lane, and a span is
 * batch * width + lane: tables with one row for each batch take spans as their slots. */
#pragma once

#include "lib/maths_double.h"

#define SPAN_MAX_EDGES 32 /* a set of them fits a word */
#define VECTOR_BATCH_WIDTH 4
#define SCALAR_BATCH_WIDTH 32

typedef struct {
    int32_t first_row, edges;
} SpanBatch;

/* Where a node is, where it would go if no thread held it, and its edge's tension. */
enum { NODE_POSITION = 0, NODE_TARGET = 3, NODE_TENSION = 6, NODE_COLUMNS = 7 };

/* At the step's start. The position at its end is BASE plus the new velocity times `lead`. */
enum { HISTORY_POSITION = 0, HISTORY_VELOCITY = 3, HISTORY_BASE = 6, HISTORY_COLUMNS = 9 };

/* The inverse is 0 for a broken edge. */
enum { EDGE_REST = 0, EDGE_INVERSE_REST = 1, EDGE_COLUMNS = 2 };

/* The force on an edge's second node, and a bound on the stiffness. */
enum { BEND_FORCE = 0, BEND_STIFFNESS = 3, BEND_COLUMNS = 4 };

/* What contact adds to an edge's link; all zero unless the slot is marked as loaded. */
enum {
    LOAD_FORCE_A = 0,
    LOAD_FORCE_B = 3,
    LOAD_AT_A = 6,
    LOAD_AT_B = 12,
    LOAD_COUPLING = 18,
    LOAD_COLUMNS = 24,
};

/* A span as its ends feel it, when they move by a and b:
 *     AT_A a - COUPLING b = FORCE_A,  AT_B b - COUPLING' a = FORCE_B. */
enum {
    ENDS_FORCE_A = 0,
    ENDS_FORCE_B = 3,
    ENDS_AT_A = 6,
    ENDS_AT_B = 12,
    ENDS_COUPLING = 18,
    ENDS_COLUMNS = 27,
};

/* The worst of a span after an iteration: its stretch, the part of that which another iteration
 * could remove, how deep it lies in the collider's clearance, where 1 is on the surface, and how
 * many of its segments pass through the collider. */
enum { STATUS_STRETCH, STATUS_ERROR, STATUS_DEPTH, STATUS_CROSSINGS, STATUS_COLUMNS };

/* Junctions' moves fill one of the host's vectors. For spans that are solved alone, the last number
 * is 1 at an end that nothing holds. */
enum { MOVE_IS_FREE = 3, MOVE_STRIDE = 4 };

/* Widths are powers of two. */
FUNC size_t table_index(int width, int columns, int slot)
{
    size_t lane = (size_t)slot & (size_t)(width - 1);
    return ((size_t)slot - lane) * (size_t)columns + lane;
}
