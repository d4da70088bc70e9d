/* Works out once where each front lies in memory, and which blocks it takes from its children. */
#include "strands/junction_plan.h"
#include "lib/maths_double.h"
#include "strands/graph.h"
#include "strands_junctions_kernels.h"

typedef struct {
    Fronts fronts;
    Device *device;
    Arena *arena;
    Junctions *junctions;
} Plan;

/* No buffer is empty. */
static Buffer *list_input(Device *device, const void *items, int count, size_t size)
{
    return count ? device_input(device, items, (size_t)count * size) : device_scratch(device, size);
}

/* Of floats, however the fronts are shared out: no device may refuse what another takes. */
static double most_memory(const Fronts *fronts)
{
    double floats = 0;
    for (const JunctionFront *front = fronts->items; front < fronts->items + fronts->count; front++)
        floats += (double)front->width * pivot_stride(*front) +
                  PAIR_FLOATS / 4.0 * front->rows * front->rows;
    return floats;
}

static bool stays_in_run(const Plan *plan, int front)
{
    const int32_t *runs = plan->junctions->shares.front_runs;
    int parent = plan->fronts.parents[front];
    return parent >= 0 && runs[parent] == runs[front];
}

/* What a front leaves is dead once its parent has it. A run keeps that on two stacks, back to back,
 * and so in cache: a front is on one, and its children on the other. Returns the floats used. */
static int lay_out_run(Plan *plan, const int32_t *run, int count, const uint8_t *sides, int floats)
{
    const Fronts *fronts = &plan->fronts;
    int tops[2] = {0}, highest[2] = {0};
    for (const int32_t *at = run; at < run + count; at++) {
        JunctionFront *front = fronts->items + *at;
        int side = sides[*at], size = column_place(front->rows);
        front->pivots = floats;
        floats += front->width * pivot_stride(*front);
        if (stays_in_run(plan, *at)) {
            front->rest = side ? -tops[1] - size : tops[0];
            highest[side] = max_i(highest[side], tops[side] += size);
        } else {
            front->rest = floats;
            floats += size;
        }
        for (int i = 0; i < index_list_length(&fronts->children, *at); i++) {
            int child = index_list(&fronts->children, *at)[i];
            tops[!side] -= stays_in_run(plan, child) ? column_place(fronts->items[child].rows) : 0;
        }
    }
    for (const int32_t *at = run; at < run + count; at++)
        fronts->items[*at].rest += stays_in_run(plan, *at) ? floats + highest[1] : 0;
    return floats + highest[0] + highest[1];
}

static bool lay_out(Plan *plan, Error *error)
{
    const Fronts *fronts = &plan->fronts;
    Junctions *junctions = plan->junctions;
    const IndexLists *runs = &junctions->shares.runs;
    uint8_t *sides = ARENA_UNFILLED(plan->arena, uint8_t, fronts->count);
    JunctionFront *in_runs = ARENA_UNFILLED(plan->arena, JunctionFront, fronts->count);
    if (!arena_ok(plan->arena, error))
        return false;
    for (int i = fronts->count - 1; i >= 0; i--)
        sides[i] = fronts->parents[i] >= 0 && !sides[fronts->parents[i]];
    int floats = 0;
    for (int run = 0; run < runs->count; run++)
        floats =
            lay_out_run(plan, index_list(runs, run), index_list_length(runs, run), sides, floats);
    for (int at = 0; at < fronts->count; at++)
        in_runs[at] = fronts->items[runs->indices[at]];
    size_t bytes = (size_t)floats * sizeof(float);
    junctions->factor = device_output(plan->device, arena_unfilled(plan->arena, bytes, 1), bytes);
    junctions->fronts = list_input(plan->device, in_runs, fronts->count, sizeof *in_runs);
    junctions->runs = list_input(plan->device, runs->offsets, runs->count + 1, sizeof(int32_t));
    junctions->rows = list_input(plan->device, fronts->rows, fronts->row_count, sizeof(int32_t));
    return arena_ok(plan->arena, error);
}

/* Of the levels between the first and the last. */
static bool list_columns(Plan *plan, Error *error)
{
    Junctions *junctions = plan->junctions;
    const JunctionRuns *shares = &junctions->shares;
    JunctionColumn *columns = ARENA_UNFILLED(plan->arena, JunctionColumn, plan->fronts.row_count);
    if (!arena_ok(plan->arena, error))
        return false;
    int count = 0;
    for (int level = 1; level + 1 < shares->level_count; level++) {
        for (int run = shares->level_runs[level]; run < shares->level_runs[level + 1]; run++) {
            /* Long and short columns take turns, so that any range of them is a fair share. */
            int rows = plan->fronts.items[index_list(&shares->runs, run)[0]].rows;
            for (int i = 1; i < rows; i++)
                columns[count++] =
                    (JunctionColumn){shares->runs.offsets[run], i % 2 ? rows - 1 - i / 2 : i / 2};
        }
        junctions->level_columns[level + 1] = count;
    }
    junctions->columns = list_input(plan->device, columns, count, sizeof *columns);
    return true;
}

typedef struct {
    int32_t *places; /* by junction: its row in the front in hand */
    /* By row. */
    int32_t *targets, *fed;
    JunctionFeed *feeds;
    JunctionEnd *ends;
} Wiring;

static void wire_child(const Fronts *fronts, const JunctionFront *parent,
                       const JunctionFront *child, const Wiring *wiring)
{
    for (int row = 1, at = child->first_row + 1; row < child->rows; row++, at++) {
        int place = wiring->places[fronts->rows[at]];
        wiring->targets[at] = row_place(place);
        wiring->fed[at] = parent->first_row + place;
        wiring->feeds[at] = (JunctionFeed){child->rest + column_place(row), row, child->first_row};
    }
}

static void wire_front(const Fronts *fronts, int index, const JunctionSpans *spans, int movable,
                       const Wiring *wiring)
{
    const JunctionFront *front = fronts->items + index;
    for (int row = 1; row < front->rows + front->width; row++)
        wiring->places[fronts->rows[front->first_row + row]] = row;
    for (int i = 0; i < index_list_length(&fronts->children, index); i++)
        wire_child(fronts, front, fronts->items + index_list(&fronts->children, index)[i], wiring);
    for (int own = front->first; own < front->first + front->width; own++)
        for (int at = spans->ends->offsets[own]; at < spans->ends->offsets[own + 1]; at++) {
            int end = spans->ends->indices[at], other = spans->junctions[end ^ 1];
            bool is_later = other > own && other < movable;
            wiring->ends[at] = (JunctionEnd){end, is_later ? row_place(wiring->places[other]) : 0};
        }
}

static bool wire(Plan *plan, const JunctionSpans *spans, int movable, Error *error)
{
    const Fronts *fronts = &plan->fronts;
    Arena *arena = plan->arena;
    int rows = fronts->row_count, end_count = spans->ends->offsets[movable] + ENDS_AHEAD;
    Wiring wiring = {ARENA_UNFILLED(arena, int32_t, movable), ARENA_ARRAY(arena, int32_t, rows),
                     ARENA_UNFILLED(arena, int32_t, rows),
                     ARENA_UNFILLED(arena, JunctionFeed, rows),
                     ARENA_ARRAY(arena, JunctionEnd, end_count)};
    JunctionFeed *feeds = ARENA_UNFILLED(arena, JunctionFeed, rows);
    if (!arena_ok(arena, error))
        return false;
    for (int row = 0; row < rows; row++)
        wiring.fed[row] = -1;
    for (int i = 0; i < fronts->count; i++)
        wire_front(fronts, i, spans, movable, &wiring);
    IndexLists fed;
    if (!group_by_key(wiring.fed, rows, rows, arena, &fed, error))
        return false;
    for (int at = 0; at < index_lists_total(&fed); at++)
        feeds[at] = wiring.feeds[fed.indices[at]];
    Device *device = plan->device;
    Junctions *junctions = plan->junctions;
    junctions->feed_starts = list_input(device, fed.offsets, rows + 1, sizeof(int32_t));
    junctions->feeds = list_input(device, feeds, index_lists_total(&fed), sizeof *feeds);
    junctions->targets = list_input(device, wiring.targets, rows, sizeof(int32_t));
    junctions->end_starts = list_input(device, spans->ends->offsets, movable + 1, sizeof(int32_t));
    junctions->ends = list_input(device, wiring.ends, end_count, sizeof(JunctionEnd));
    return true;
}

bool junctions_plan(const Ordering *ordering, const JunctionSpans *spans, Device *device,
                    Arena *arena, Junctions *junctions, Error *error)
{
    int movable = ordering->columns.count;
    *junctions = (Junctions){.spans_meet = spans->ends->offsets[movable] > movable};
    if (!junctions->spans_meet)
        return true;
    Plan plan = {.device = device, .arena = arena, .junctions = junctions};
    if (!fronts_find(ordering, arena, &plan.fronts, error))
        return false;
    if (most_memory(&plan.fronts) > INT32_MAX)
        return error_set(error, ERROR_TOO_LARGE,
                         "the curves' %d junctions are too many to simulate", movable);
    junctions->moves =
        device_scratch(device, (size_t)spans->ends->count * MOVE_STRIDE * sizeof(float));
    return junction_runs_choose(&plan.fronts, device, arena, &junctions->shares, error) &&
           lay_out(&plan, error) && list_columns(&plan, error) &&
           wire(&plan, spans, movable, error);
}

void junctions_solve(const Junctions *junctions, Device *device, Buffer *table)
{
    const int *runs = junctions->shares.level_runs, *columns = junctions->level_columns;
    int last = junctions->shares.level_count - 1;
    for (int level = 0; level <= last; level++) {
        int reach = level == last ? REACH_MOVES : level ? REACH_PIVOTS : REACH_REST;
        launch_junction_factor(device, runs[level + 1] - runs[level], runs[level], reach,
                               junctions->runs, junctions->fronts, junctions->feed_starts,
                               junctions->feeds, junctions->targets, junctions->end_starts,
                               junctions->ends, table, junctions->rows, junctions->factor,
                               junctions->moves);
        if (reach == REACH_PIVOTS)
            launch_junction_leave(device, columns[level + 1] - columns[level], columns[level],
                                  junctions->columns, junctions->fronts, junctions->feed_starts,
                                  junctions->feeds, junctions->targets, junctions->factor);
    }
    for (int level = last - 1; level >= 0; level--)
        launch_junction_substitute(device, runs[level + 1] - runs[level], runs[level],
                                   junctions->runs, junctions->fronts, junctions->rows,
                                   junctions->factor, junctions->moves);
}
