/* Tries cuts through the tree, and keeps the one that should be solved soonest. Time is counted in
 * block products. */
#include "strands/junction_runs.h"

#include "compute/devices.h"
#include "lib/maths_double.h"
#include "strands/graph.h"

#include <string.h>

#define PIVOT_OVERHEAD 60
#define HANDING_ON 2

#define NATIVE_LAUNCH 500
#define DRIVER_LAUNCH 12000
#define GPU_LAUNCH 100
#define GPU_TEAMS 1024

/* Workers that share a front also pass its memory to and fro. */
#define SHARING_COST 1.3

/* Native threads would not be handed less. */
#define LAUNCHES_WORTH_SHARING 40

#define NEXT_CUT 0.75
#define RUNS_PER_WORKER 4 /* at the finest cut */

typedef struct {
    const Fronts *fronts;
    int workers;
    double launch;
    double *pivots, *rests, *subtrees; /* by front: their work */
    int32_t *levels, *runs;            /* by front, at the last cut */
    int subtree_runs, level_count;
} Sharing;

static void describe_device(const Device *device, Sharing *sharing)
{
    bool is_native = strcmp(device_id(device), "cpu") == 0;
    sharing->workers =
        device_options(device)->plans_for_farm ? FARM_CORES : device_thread_count(device);
    sharing->launch = is_native ? NATIVE_LAUNCH : DRIVER_LAUNCH;
    if (!device_has_vector_items(device)) {
        sharing->workers = GPU_TEAMS;
        sharing->launch = GPU_LAUNCH;
    }
}

/* Returns all the work. */
static double weigh(Sharing *sharing)
{
    const Fronts *fronts = sharing->fronts;
    double total = 0;
    for (int i = 0; i < fronts->count; i++) {
        double width = fronts->items[i].width, rows = fronts->items[i].rows;
        sharing->pivots[i] =
            width * (PIVOT_OVERHEAD + (rows + width / 2) * (2 * HANDING_ON + width / 2));
        sharing->rests[i] = (width + HANDING_ON) * rows * rows / 2;
        sharing->subtrees[i] += sharing->pivots[i] + sharing->rests[i];
        *(fronts->parents[i] >= 0 ? sharing->subtrees + fronts->parents[i] : &total) +=
            sharing->subtrees[i];
    }
    return total;
}

/* Fronts with more than `most_work` under them are the top. Returns its work. */
static double find_levels(Sharing *sharing, double most_work)
{
    const Fronts *fronts = sharing->fronts;
    double top = 0;
    sharing->level_count = 1;
    for (int i = 0; i < fronts->count; i++)
        sharing->levels[i] = sharing->subtrees[i] > most_work;
    for (int i = 0; i < fronts->count; i++) {
        int level = sharing->levels[i], parent = fronts->parents[i];
        if (!level)
            continue;
        top += sharing->pivots[i] + sharing->rests[i];
        sharing->level_count = max_i(sharing->level_count, level + 1);
        if (parent >= 0)
            sharing->levels[parent] = max_i(sharing->levels[parent], level + 1);
    }
    return top;
}

/* In order, as spans are, so that a thread tends to keep its part of the network from one kernel to
 * the next. Returns the most work in a run. */
static double share_subtrees(Sharing *sharing, double share)
{
    const Fronts *fronts = sharing->fronts;
    double before = 0, in_run = 0, most = 0;
    int last_worker = -1;
    sharing->subtree_runs = 0;
    for (int i = 0, first = 0; i < fronts->count; i++) {
        int parent = fronts->parents[i];
        if (sharing->levels[i])
            first = i + 1;
        if (sharing->levels[i] || (parent >= 0 && !sharing->levels[parent]))
            continue;
        int worker = (int)((before + sharing->subtrees[i] / 2) / share);
        sharing->subtree_runs += worker != last_worker;
        in_run = (worker == last_worker ? in_run : 0) + sharing->subtrees[i];
        most = max_d(most, in_run);
        before += sharing->subtrees[i];
        last_worker = worker;
        for (; first <= i; first++)
            sharing->runs[first] = sharing->subtree_runs - 1;
    }
    return most;
}

static double time_by_levels(const Sharing *sharing)
{
    if (sharing->level_count > MOST_LEVELS)
        return INFINITY;
    double longest[MOST_LEVELS] = {0}, all[MOST_LEVELS] = {0}, time = 0;
    for (int i = 0; i < sharing->fronts->count; i++) {
        int level = sharing->levels[i];
        longest[level] = max_d(longest[level], sharing->pivots[i]);
        all[level] += sharing->pivots[i];
        time += level ? SHARING_COST * sharing->rests[i] / sharing->workers : 0;
    }
    for (int level = 1; level < sharing->level_count; level++)
        time += 3 * sharing->launch + max_d(longest[level], all[level] / sharing->workers);
    return time;
}

/* Sets the levels, and the subtrees' runs. Returns the time. */
static double cut(Sharing *sharing, double total, double most_work)
{
    double top = find_levels(sharing, most_work);
    double time = share_subtrees(sharing, (total - top) / sharing->workers);
    if (sharing->level_count == 1)
        return time;
    double by_levels = time_by_levels(sharing);
    if (top < by_levels) {
        sharing->level_count = 2;
        for (int i = 0; i < sharing->fronts->count; i++)
            sharing->levels[i] = min_i(sharing->levels[i], 1);
    }
    return time + 2 * sharing->launch + min_d(top, by_levels);
}

static void cut_best(Sharing *sharing)
{
    double total = weigh(sharing), best = total;
    if (sharing->launch == NATIVE_LAUNCH && total < LAUNCHES_WORTH_SHARING * NATIVE_LAUNCH)
        sharing->workers = 1;
    double least = cut(sharing, total, total);
    double finest = max_d(total / (RUNS_PER_WORKER * sharing->workers), 4 * sharing->launch);
    double most = NEXT_CUT * total;
    while (most > finest) {
        double time = cut(sharing, total, most);
        best = time < least ? most : best;
        least = min_d(time, least);
        most *= NEXT_CUT;
    }
    cut(sharing, total, best);
}

bool junction_runs_choose(const Fronts *fronts, const Device *device, Arena *arena,
                          JunctionRuns *runs, Error *error)
{
    Sharing sharing = {fronts,
                       .pivots = ARENA_UNFILLED(arena, double, fronts->count),
                       .rests = ARENA_UNFILLED(arena, double, fronts->count),
                       .subtrees = ARENA_ARRAY(arena, double, fronts->count),
                       .levels = ARENA_UNFILLED(arena, int32_t, fronts->count),
                       .runs = ARENA_UNFILLED(arena, int32_t, fronts->count)};
    if (!arena_ok(arena, error))
        return false;
    describe_device(device, &sharing);
    cut_best(&sharing);
    *runs = (JunctionRuns){.front_runs = sharing.runs, .level_count = sharing.level_count};
    int count = runs->level_runs[1] = sharing.subtree_runs;
    for (int level = 1; level < sharing.level_count; level++) {
        bool is_last = level + 1 == sharing.level_count;
        for (int i = 0; i < fronts->count; i++)
            if (sharing.levels[i] == level)
                sharing.runs[i] = is_last ? count : count++;
        runs->level_runs[level + 1] = count += is_last;
    }
    return group_by_key(sharing.runs, fronts->count, count, arena, &runs->runs, error);
}
