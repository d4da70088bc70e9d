/* Solves for the junctions, once every span is condensed onto its ends. The host plans the sparse
 * factorisation once, and kernels/strands/junctions.cl carries it out. */
#pragma once

#include "strands/junction_runs.h"

typedef struct {
    bool spans_meet; /* at any junction that can ever move freely; otherwise nothing is planned */
    JunctionRuns shares;
    int level_columns[MOST_LEVELS + 1]; /* where each level's start in `columns` */
    Buffer *runs, *fronts, *columns, *rows, *feed_starts, *feeds, *targets, *end_starts, *ends;
    Buffer *factor;
    Buffer *moves; /* by junction; meaningless where one is held */
} Junctions;

/* Junctions are numbered by their places in the ordering, and those that are always held follow. */
typedef struct {
    const IndexLists *ends;   /* by junction: 2 * span + side */
    const int32_t *junctions; /* by end */
} JunctionSpans;

/* The device decides how work is shared out, but no result depends on that. */
bool junctions_plan(const Ordering *ordering, const JunctionSpans *spans, Device *device,
                    Arena *arena, Junctions *junctions, Error *error);

/* Queues the solve, from the table of ends. */
void junctions_solve(const Junctions *junctions, Device *device, Buffer *table);
