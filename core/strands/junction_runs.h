/* Shares the fronts out among a device's workers. No result depends on how. */
#pragma once

#include "compute/device.h"
#include "strands/fronts.h"

#define MOST_LEVELS 32

/* An item takes a run of fronts in turn, and a level's runs are launched together. The first level
 * has whole subtrees. The rest of the tree is either one run, or one for each front. */
typedef struct {
    IndexLists runs; /* of fronts */
    int32_t *front_runs;
    int level_count;
    int level_runs[MOST_LEVELS + 1]; /* where each starts */
} JunctionRuns;

bool junction_runs_choose(const Fronts *fronts, const Device *device, Arena *arena,
                          JunctionRuns *runs, Error *error);
