/* Works out once which blocks each step of the factorisation touches.
 *
 * A column takes its updates in the order of the work under the panels that give them. Any split of
 * the tree into light subtrees and a heavy top then keeps that order, and so the same rounding. */
#include "strands/graph.h"
#include "strands/junctions.h"
#include "strands/tables.h"

#include <stdlib.h>

/* In block products. */
#define COLUMN_OVERHEAD 40
#define WORTH_SHARING 8000

/* Work at the top reads what other cores wrote. */
#define TOP_PENALTY 1.3

typedef struct {
    int32_t first, width;
    int32_t parent;        /* a panel, or -1 */
    int32_t share;         /* -1 at the top */
    double own_work, work; /* done in its columns: without and with its subtree */
    double serial_work;    /* of its own, if it is at the top */
} Panel;

typedef struct {
    double work;
    int32_t panel;
} Ranked;

typedef struct {
    Junctions *junctions;
    int count;
    Panel *panels;
    int32_t *column_panels;
    Ranked *ranking; /* lightest first */
} Plan;

static int last_column(const Panel *panel)
{
    return panel->first + panel->width - 1;
}

static bool continues_panel(const IndexLists *rows, int column)
{
    return column > 0 &&
           index_list_length(rows, column - 1) == index_list_length(rows, column) + 1 &&
           index_list(rows, column - 1)[0] == column;
}

static void find_panels(Plan *plan)
{
    const IndexLists *rows = &plan->junctions->rows;
    for (int column = 0; column < rows->count; column++) {
        if (!continues_panel(rows, column))
            plan->panels[plan->count++].first = column;
        plan->panels[plan->count - 1].width++;
        plan->column_panels[column] = plan->count - 1;
    }
}

static int compare_ranks(const void *first, const void *second)
{
    const Ranked *a = first, *b = second;
    return a->work != b->work ? (a->work > b->work) - (a->work < b->work) : a->panel - b->panel;
}

static void rank_panels(Plan *plan)
{
    const IndexLists *rows = &plan->junctions->rows;
    for (int column = 0; column < rows->count; column++) {
        int count = index_list_length(rows, column);
        Panel *panel = &plan->panels[plan->column_panels[column]];
        panel->own_work += COLUMN_OVERHEAD + 3 * count;
        panel->serial_work += COLUMN_OVERHEAD + (3 + TOP_ROUND / 2.0) * count;
        for (int i = 0; i < count; i++)
            plan->panels[plan->column_panels[index_list(rows, column)[i]]].own_work += count - i;
    }
    for (int i = 0; i < plan->count; i++) {
        Panel *panel = &plan->panels[i];
        int last = last_column(panel);
        panel->work += panel->own_work;
        panel->parent =
            index_list_length(rows, last) ? plan->column_panels[index_list(rows, last)[0]] : -1;
        if (panel->parent >= 0)
            plan->panels[panel->parent].work += panel->work;
        plan->ranking[i] = (Ranked){panel->work, i};
    }
    qsort(plan->ranking, (size_t)plan->count, sizeof(Ranked), compare_ranks);
}

/* With the `top` heaviest panels left out, gives each subtree to the least loaded share. Returns
 * the time that would take. */
static double deal_subtrees(Plan *plan, int top, int share_count, double *loads)
{
    double serial = 0, gathered = 0, longest = 0;
    for (int i = 0; i < share_count; i++)
        loads[i] = 0;
    for (int rank = plan->count - 1; rank >= 0; rank--) {
        Panel *panel = &plan->panels[plan->ranking[rank].panel];
        panel->share = panel->parent >= 0 ? plan->panels[panel->parent].share : -1;
        if (rank >= plan->count - top) {
            serial += panel->serial_work;
            gathered += max_d(panel->own_work - panel->serial_work, 0);
        } else if (panel->share < 0) {
            panel->share = 0;
            for (int i = 1; i < share_count; i++)
                panel->share = loads[i] < loads[panel->share] ? i : panel->share;
            loads[panel->share] += panel->work;
            longest = max_d(longest, loads[panel->share]);
        }
    }
    return serial + TOP_PENALTY * gathered / share_count + longest;
}

static void list_top(Plan *plan, int top)
{
    Junctions *junctions = plan->junctions;
    for (int rank = plan->count - top; rank < plan->count; rank++) {
        const Panel *panel = &plan->panels[plan->ranking[rank].panel];
        for (int k = 0; k < panel->width; k++) {
            JunctionColumn *column = &junctions->columns[panel->first + k];
            column->round = 1 + junctions->top_count / TOP_ROUND;
            column->shared_depth = max_i(k - junctions->top_count % TOP_ROUND, 0);
            junctions->top[junctions->top_count++] = panel->first + k;
        }
    }
}

static bool share_out(Plan *plan, int threads, Arena *arena, Error *error)
{
    Junctions *junctions = plan->junctions;
    double *loads = ARENA_ARRAY(arena, double, threads);
    int32_t *shares = ARENA_ARRAY(arena, int32_t, junctions->count);
    junctions->top = ARENA_ARRAY(arena, int32_t, junctions->count);
    if (!arena_ok(arena, error))
        return false;
    if (deal_subtrees(plan, 0, 1, loads) < WORTH_SHARING)
        threads = 1;
    int best_top = 0;
    double best_time = INFINITY;
    for (int top = 0; top <= min_i(plan->count, 32 * (threads - 1)); top += 1 + top / 8) {
        double time = deal_subtrees(plan, top, threads, loads);
        best_top = time < best_time ? top : best_top;
        best_time = min_d(time, best_time);
    }
    deal_subtrees(plan, best_top, threads, loads);
    for (int column = 0; column < junctions->count; column++)
        shares[column] = plan->panels[plan->column_panels[column]].share;
    list_top(plan, best_top);
    return group_by_key(shares, junctions->count, threads, arena, &junctions->shares, error);
}

/* How many rows below its diagonal a column has this one. */
static int row_position(const IndexLists *rows, int column, int row)
{
    const int32_t *list = index_list(rows, column);
    int low = 0, high = index_list_length(rows, column);
    while (low < high) {
        int middle = (low + high) / 2;
        if (list[middle] <= row)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool starts_run(const Plan *plan, const int32_t *below, int i)
{
    return i == 0 || plan->column_panels[below[i]] != plan->column_panels[below[i - 1]];
}

static bool lay_out_blocks(Plan *plan, Arena *arena, Error *error)
{
    Junctions *junctions = plan->junctions;
    size_t blocks = 0, targets = 0;
    for (const Panel *panel = plan->panels; panel < plan->panels + plan->count; panel++) {
        const int32_t *below = index_list(&junctions->rows, last_column(panel));
        int below_count = index_list_length(&junctions->rows, last_column(panel));
        for (int k = 0; k < panel->width; k++) {
            JunctionColumn *column = &junctions->columns[panel->first + k];
            column->diagonal = blocks + (size_t)k * ((size_t)panel->width + 1);
            column->stride = panel->width;
            column->own_depth = k;
        }
        blocks += (size_t)panel->width * (size_t)(panel->width + below_count);
        for (int i = 0; i < below_count; i++) {
            junctions->columns[below[i]].end_update++;
            targets += starts_run(plan, below, i) ? (size_t)(below_count - i) : 0;
        }
    }
    int updates = 0;
    for (int i = 0; i < junctions->count; i++) {
        JunctionColumn *column = &junctions->columns[i];
        int count = column->end_update;
        column->first_update = column->shared_updates = column->end_update = updates;
        updates += count;
    }
    junctions->blocks = ARENA_ARRAY(arena, JunctionBlock, blocks);
    junctions->updates = ARENA_ARRAY(arena, JunctionUpdate, updates);
    junctions->targets = ARENA_ARRAY(arena, int32_t, targets);
    return arena_ok(arena, error);
}

/* Columns of one panel share their targets, which are counted from an arbitrary block: the first of
 * any update is its diagonal. */
static void list_updates(Plan *plan, const Panel *panel, size_t *target_count)
{
    Junctions *junctions = plan->junctions;
    const int32_t *below = index_list(&junctions->rows, last_column(panel));
    int count = index_list_length(&junctions->rows, last_column(panel));
    for (int i = 0; i < count; i++) {
        JunctionColumn *column = &junctions->columns[below[i]];
        for (int j = i; j < count && starts_run(plan, below, i); j++)
            junctions->targets[(*target_count)++] =
                row_position(&junctions->rows, below[i], below[j]) * column->stride;
        size_t source = junctions->columns[panel->first].diagonal +
                        (size_t)panel->width * (size_t)(panel->width + i);
        junctions->updates[column->end_update++] =
            (JunctionUpdate){source, *target_count - (size_t)(count - i), panel->width, count - i};
        if (panel->share >= 0 || junctions->columns[last_column(panel)].round < column->round)
            column->shared_updates = column->end_update;
    }
}

static bool list_ends(Junctions *junctions, const JunctionSpans *spans, Arena *arena, Error *error)
{
    int count = 2 * spans->span_count;
    int32_t *owners = ARENA_ARRAY(arena, int32_t, count);
    junctions->ends = ARENA_ARRAY(arena, JunctionEnd, count);
    if (!arena_ok(arena, error))
        return false;
    for (int i = 0; i < count; i++) {
        int owner = (i % 2 ? spans->b : spans->a)[i / 2];
        owners[i] = spans->used[i / 2] && owner < junctions->count ? owner : -1;
    }
    IndexLists groups;
    if (!group_by_key(owners, count, junctions->count, arena, &groups, error))
        return false;
    for (int own = 0; own < junctions->count; own++) {
        JunctionColumn *column = &junctions->columns[own];
        column->first_end = groups.offsets[own];
        column->end_end = groups.offsets[own + 1];
        junctions->spans_meet |= index_list_length(&groups, own) > 1;
        for (int at = column->first_end; at < column->end_end; at++) {
            int span = groups.indices[at] / 2, side = groups.indices[at] % 2;
            int other = (side ? spans->a : spans->b)[span];
            int row = other < junctions->count ? row_position(&junctions->rows, own, other) : 0;
            junctions->ends[at] = (JunctionEnd){table_index(spans->width, ENDS_COLUMNS, span), side,
                                                other, row * column->stride};
        }
    }
    return true;
}

bool junctions_plan(const Ordering *ordering, const JunctionSpans *spans, Arena *arena,
                    Junctions *junctions, Error *error)
{
    int count = ordering->columns.count;
    *junctions = (Junctions){.count = count,
                             .width = spans->width,
                             .rows = ordering->columns,
                             .columns = ARENA_ARRAY(arena, JunctionColumn, count)};
    Plan plan = {.junctions = junctions,
                 .panels = ARENA_ARRAY(arena, Panel, count),
                 .column_panels = ARENA_ARRAY(arena, int32_t, count),
                 .ranking = ARENA_ARRAY(arena, Ranked, count)};
    if (!arena_ok(arena, error))
        return false;
    find_panels(&plan);
    rank_panels(&plan);
    if (!share_out(&plan, spans->threads, arena, error) || !lay_out_blocks(&plan, arena, error))
        return false;
    size_t target_count = 0;
    for (int rank = 0; rank < plan.count; rank++)
        list_updates(&plan, &plan.panels[plan.ranking[rank].panel], &target_count);
    return list_ends(junctions, spans, arena, error);
}
