#include "strands/fronts.h"

#include "strands/graph.h"

/* One item eliminates a front's pivots, so more would leave threads idle. */
#define WIDEST_FRONT 16

/* In block products: handing one block to a parent, and starting a front. */
#define HANDING_ON 1
#define FRONT_OVERHEAD 15

/* A parent joins its last child if the zeros that this adds cost less than handing on. */
static bool joins(const JunctionFront *front, const IndexLists *columns, int column)
{
    if (front->rows == 1 || front->width == WIDEST_FRONT ||
        index_list(columns, column - 1)[0] != column)
        return false;
    double rows = front->rows, zeros = index_list_length(columns, column) + 2 - rows;
    return zeros * front->width * (rows + (zeros + front->width) / 2) <=
           HANDING_ON * rows * rows / 2 + FRONT_OVERHEAD;
}

static void list_rows(const IndexLists *columns, const int32_t *owners, Fronts *fronts)
{
    for (int i = 0; i < fronts->count; i++) {
        const JunctionFront *front = fronts->items + i;
        int last = front->first + front->width - 1;
        const int32_t *later = index_list(columns, last);
        int32_t *rows = fronts->rows + front->first_row;
        rows[0] = -1;
        for (int row = 1; row < front->rows + front->width; row++)
            rows[row] = row < front->rows ? later[front->rows - 1 - row] : last + front->rows - row;
        fronts->parents[i] = front->rows > 1 ? owners[later[0]] : -1;
    }
}

bool fronts_find(const Ordering *ordering, Arena *arena, Fronts *fronts, Error *error)
{
    const IndexLists *columns = &ordering->columns;
    *fronts = (Fronts){.items = ARENA_ARRAY(arena, JunctionFront, columns->count),
                       .parents = ARENA_UNFILLED(arena, int32_t, columns->count)};
    int32_t *owners = ARENA_UNFILLED(arena, int32_t, columns->count);
    if (!arena_ok(arena, error))
        return false;
    for (int column = 0; column < columns->count; column++) {
        if (!column || !joins(fronts->items + fronts->count - 1, columns, column))
            fronts->items[fronts->count++].first = column;
        owners[column] = fronts->count - 1;
        fronts->items[owners[column]].width++;
        fronts->items[owners[column]].rows = index_list_length(columns, column) + 1;
    }
    for (JunctionFront *front = fronts->items; front < fronts->items + fronts->count; front++) {
        front->first_row = fronts->row_count;
        fronts->row_count += front->rows + front->width;
    }
    fronts->rows = ARENA_UNFILLED(arena, int32_t, fronts->row_count);
    if (!arena_ok(arena, error))
        return false;
    list_rows(columns, owners, fronts);
    return group_by_key(fronts->parents, fronts->count, fronts->count, arena, &fronts->children,
                        error);
}
