/* Solves for the junctions, once every span is condensed onto its ends: a sparse Cholesky
 * factorisation in 3x3 blocks, on the host's threads. */
#pragma once

#include "compute/device.h"
#include "strands/ordering.h"

#define TOP_ROUND 8

/* Three columns. The fourth lane carries the right-hand side through the factorisation. */
typedef double Quad __attribute__((vector_size(32)));
typedef struct {
    Quad columns[3];
} JunctionBlock;

/* Neighbouring columns with the same rows form a panel, which is stored by rows. */
typedef struct {
    size_t diagonal;   /* its first block; the next is a stride on */
    int32_t stride;    /* the panel's width */
    int32_t own_depth; /* columns of the panel before this one */
    int32_t first_update, end_update;
    /* At the top, the updates and own columns that are ready before its round, counted from 1. */
    int32_t round, shared_updates, shared_depth;
    int32_t first_end, end_end;
} JunctionColumn;

/* What an earlier panel takes from a column. */
typedef struct {
    size_t source;       /* the panel's row for this column */
    size_t targets;      /* in `targets`: for each row from there, the block that it changes */
    int32_t width, rows; /* of the panel, from there */
} JunctionUpdate;

/* The end of a span at a junction. */
typedef struct {
    size_t entry;  /* the span's, in the table of ends */
    int32_t side;  /* 0 for a, 1 for b */
    int32_t other; /* the junction at its other end */
    int32_t block; /* from the diagonal, or 0 if that junction is not later */
} JunctionEnd;

typedef struct {
    int count;       /* that can ever move freely; the rest follow them in `moves` and `held` */
    int width;       /* of the table of ends */
    bool spans_meet; /* at any of those */
    IndexLists rows;
    JunctionColumn *columns;
    JunctionUpdate *updates;
    int32_t *targets;
    JunctionEnd *ends;
    JunctionBlock *blocks;
    /* Each thread takes a share of whole subtrees. The top of the tree then goes in rounds of
     * TOP_ROUND columns, which gather in parallel from earlier rounds and are finished by one
     * thread. */
    IndexLists shares;
    int top_count;
    int32_t *top;
    /* Set by the caller before each solve. */
    const double *table;
    const bool *held;
    Quad *moves; /* given where held, and solved elsewhere */
} Junctions;

/* Junctions are numbered by their places in the ordering, and span i joins a[i] to b[i], or is
 * unused if `used` says so. No result depends on `threads`. */
typedef struct {
    int span_count, width, threads;
    const int32_t *a, *b;
    const bool *used;
} JunctionSpans;

bool junctions_plan(const Ordering *ordering, const JunctionSpans *spans, Arena *arena,
                    Junctions *junctions, Error *error);

/* A system that rounding has made indefinite gives NaN. */
void junctions_solve(Junctions *junctions, Device *device);
