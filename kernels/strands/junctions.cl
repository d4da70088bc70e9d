/* Solves for the junctions. A front takes what its children left in a fixed order, so no two items
 * write one block, and any sharing out gives the same bits. A team shares a column's rows.
 *
 * Blocks are the springs between junctions, and to the ground. A pivot is their sum, and never what
 * is left of a diagonal after subtractions (as in Grassmann, Taksar and Heyman's elimination), so
 * a light piece with stiff threads keeps its mass in single precision. */
#include "strands/junctions.h"
#include "strands/quads.h"

/* Of a block's trace: less is only rounding. */
#define LEAST_PIVOT 0x1p-23f

/* A large network's spans have pushed the last solve out of cache. It is fetched this far ahead. */
#define FLOATS_AHEAD 512

typedef struct {
    GLOBAL const int32_t *feed_starts;
    GLOBAL const JunctionFeed *feeds;
    GLOBAL const int32_t *targets;
    GLOBAL float *factor;
} Factoring;

/* By junction, and the table that they index. */
typedef struct {
    GLOBAL const int32_t *starts;
    GLOBAL const JunctionEnd *ends;
    GLOBAL const float *table;
} Ends;

/* Two rows of a block column. */
typedef struct {
    Float8 x, y, z;
} RowPair;

FUNC GLOBAL RowPair *pivot_column(JunctionFront front, int pivot, GLOBAL float *factor)
{
    return (GLOBAL RowPair *)(factor + (front.pivots + pivot * pivot_stride(front) + ROOT_FLOATS));
}

FUNC int pivot_rows(JunctionFront front, int pivot)
{
    return front.rows + front.width - 1 - pivot;
}

FUNC RowPair pair_add(RowPair a, RowPair b)
{
    RowPair sum = {a.x + b.x, a.y + b.y, a.z + b.z};
    return sum;
}

FUNC void add_row(GLOBAL float *at, Quad x, Quad y, Quad z)
{
    QUAD_AT(at) += x;
    QUAD_AT(at + 8) += y;
    QUAD_AT(at + 16) += z;
}

FUNC void add_ends(Ends ends, int junction, GLOBAL float *column)
{
    Quad x = quad_of(0.0f, 0.0f, 0.0f, 0.0f), y = x, z = x;
    for (int at = ends.starts[junction], stop = ends.starts[junction + 1]; at < stop; at++) {
        JunctionEnd end = ends.ends[at];
        fetch_early(ends.table + (size_t)ends.ends[at + ENDS_AHEAD].end * END_FLOATS,
                    sizeof(float[END_FLOATS]));
        GLOBAL const float *ground = ends.table + (size_t)end.end * END_FLOATS + END_GROUND;
        GLOBAL const float *spring = ground + (END_SPRING - END_GROUND);
        x += QUAD_AT(ground);
        y += QUAD_AT(ground + 4);
        z += QUAD_AT(ground + 8);
        if (end.row)
            add_row(column + end.row, QUAD_AT(spring), QUAD_AT(spring + 4), QUAD_AT(spring + 8));
    }
    add_row(column, x, y, z);
}

FUNC void add_feeds(Factoring all, int index, GLOBAL float *column)
{
    for (int at = all.feed_starts[index], stop = all.feed_starts[index + 1]; at < stop; at++) {
        JunctionFeed feed = all.feeds[at];
        GLOBAL const int32_t *targets = all.targets + feed.targets;
        GLOBAL float *source = all.factor + feed.source;
        team_sync();
        TEAM_FOR (pair, feed.rows >> 1) {
            GLOBAL float *from = source + (size_t)pair * PAIR_FLOATS;
            GLOBAL float *low = column + targets[2 * pair], *high = column + targets[2 * pair + 1];
            add_row(low, QUAD_AT(from), QUAD_AT(from + 8), QUAD_AT(from + 16));
            add_row(high, QUAD_AT(from + 4), QUAD_AT(from + 12), QUAD_AT(from + 20));
        }
        if (team_rank() == 0 && feed.rows & 1) {
            GLOBAL float *from = source + row_place(feed.rows - 1);
            add_row(column + targets[feed.rows - 1], QUAD_AT(from), QUAD_AT(from + 8),
                    QUAD_AT(from + 16));
        }
    }
}

FUNC Float8 pair_dot(GLOBAL const float *pair, GLOBAL const float *row)
{
    return load8(pair) * row[0] + load8(pair + 8) * row[8] + load8(pair + 16) * row[16];
}

/* Over `width` pivots, adds up one or two pairs of their rows times the transpose of one row. Two
 * share the loading of that, and taken axis by axis they just fit a CPU's registers. */
FUNC void add_up_pairs(GLOBAL const float *rows, GLOBAL const float *row, size_t stride, int width,
                       int count, bool adds, GLOBAL RowPair *to)
{
    RowPair sums[2];
    UNROLLED for (int i = 0; i < count; i++) sums[i].x = pair_dot(rows + PAIR_FLOATS * i, row);
    UNROLLED for (int i = 0; i < count; i++) sums[i].y = pair_dot(rows + PAIR_FLOATS * i, row + 1);
    UNROLLED for (int i = 0; i < count; i++) sums[i].z = pair_dot(rows + PAIR_FLOATS * i, row + 2);
    for (int pivot = 1; pivot < width; pivot++) {
        rows += stride;
        row += stride;
        UNROLLED for (int i = 0; i < count; i++) sums[i].x += pair_dot(rows + PAIR_FLOATS * i, row);
        UNROLLED for (int i = 0; i < count; i++) sums[i].y +=
            pair_dot(rows + PAIR_FLOATS * i, row + 1);
        UNROLLED for (int i = 0; i < count; i++) sums[i].z +=
            pair_dot(rows + PAIR_FLOATS * i, row + 2);
    }
    UNROLLED for (int i = 0; i < count; i++)
    {
        to[i].x = adds ? to[i].x + sums[i].x : sums[i].x;
        to[i].y = adds ? to[i].y + sums[i].y : sums[i].y;
        to[i].z = adds ? to[i].z + sums[i].z : sums[i].z;
    }
}

/* What eliminating the first `width` pivots adds to a column. If that has an odd number of rows,
 * its last pair's second is never read. */
FUNC void add_up_column(JunctionFront front, int width, int index, bool adds, GLOBAL float *factor,
                        GLOBAL RowPair *column)
{
    GLOBAL const float *first = (GLOBAL const float *)pivot_column(front, 0, factor);
    GLOBAL const float *row = first + row_place(index);
    size_t stride = (size_t)pivot_stride(front);
    int pairs = (index + 1) >> 1;
    TEAM_FOR (tile, pairs >> 1)
        add_up_pairs(first + (size_t)tile * 2 * PAIR_FLOATS, row, stride, width, 2, adds,
                     column + 2 * tile);
    if (team_rank() == 0 && pairs & 1)
        add_up_pairs(first + (size_t)(pairs - 1) * PAIR_FLOATS, row, stride, width, 1, adds,
                     column + pairs - 1);
}

/* L of a pivot, with ones on its diagonal, and the inverse roots of D. */
typedef struct {
    float yx, zx, zy;
    Vec3 scales;
} PivotRoot;

FUNC PivotRoot pivot_root(GLOBAL RowPair *column, int rows)
{
    RowPair sum = {splat8(0), splat8(0), splat8(0)};
    for (int pair = 0; pair < rows >> 1; pair++)
        sum = pair_add(sum, column[pair]);
    Quad x = low_quad(sum.x) + high_quad(sum.x), y = low_quad(sum.y) + high_quad(sum.y),
         z = low_quad(sum.z) + high_quad(sum.z);
    if (rows & 1) {
        GLOBAL float *last = (GLOBAL float *)(column + (rows >> 1));
        x += QUAD_AT(last);
        y += QUAD_AT(last + 8);
        z += QUAD_AT(last + 16);
    }
    float xy = (quad_lane(x, 1) + quad_lane(y, 0)) / 2,
          xz = (quad_lane(x, 2) + quad_lane(z, 0)) / 2;
    float least = LEAST_PIVOT * (quad_lane(x, 0) + quad_lane(y, 1) + quad_lane(z, 2));
    float first = max_f(quad_lane(x, 0), least), yx = xy / first, zx = xz / first;
    float second = max_f(quad_lane(y, 1) - yx * xy, least);
    float yz = (quad_lane(y, 2) + quad_lane(z, 1)) / 2 - yx * xz, zy = yz / second;
    float third = max_f(quad_lane(z, 2) - zx * xz - zy * yz, least);
    PivotRoot root = {yx, zx, zy, {1 / sqrt_f(first), 1 / sqrt_f(second), 1 / sqrt_f(third)}};
    return root;
}

FUNC void finish_pivot(GLOBAL RowPair *column, int rows, PivotRoot root)
{
    team_sync();
    TEAM_FOR (pair, (rows + 1) >> 1) {
        RowPair own = column[pair];
        Float8 second = own.y - own.x * root.yx, third = own.z - own.x * root.zx - second * root.zy;
        column[pair].x = own.x * root.scales.x;
        column[pair].y = second * root.scales.y;
        column[pair].z = third * root.scales.z;
    }
    if (team_rank() == 0) {
        vec3_store((GLOBAL float *)column - ROOT_FLOATS, 0, vec3(root.yx, root.zx, root.zy));
        vec3_store((GLOBAL float *)column - ROOT_FLOATS, 1, root.scales);
    }
    team_sync();
}

FUNC void start_pivots(JunctionFront front, Ends ends, GLOBAL float *factor)
{
    Float8 zero = splat8(-0.0f); /* with +0, gcc would call memset for a few bytes */
    for (int pivot = 0; pivot < front.width; pivot++) {
        GLOBAL RowPair *column = pivot_column(front, pivot, factor);
        int rows = pivot_rows(front, pivot);
        TEAM_FOR (pair, (rows + 1) >> 1) {
            fetch_early((GLOBAL float *)(column + pair) + FLOATS_AHEAD, sizeof(RowPair));
            column[pair].x = column[pair].y = column[pair].z = zero;
        }
    }
    team_sync();
    TEAM_FOR (pivot, front.width)
        add_ends(ends, front.first + pivot, (GLOBAL float *)pivot_column(front, pivot, factor));
}

FUNC void feed_pivot(JunctionFront front, int pivot, Factoring all)
{
    add_feeds(all, front.first_row + pivot_rows(front, pivot),
              (GLOBAL float *)pivot_column(front, pivot, all.factor));
}

/* A root is a long chain of divisions. A CPU spends the wait on the next pivot's feeds, or on
 * starting the `next` front if there is one. */
FUNC void eliminate_pivots(JunctionFront front, GLOBAL const JunctionFront *next, Factoring all,
                           Ends ends)
{
    feed_pivot(front, 0, all);
    for (int pivot = 0; pivot < front.width; pivot++) {
        GLOBAL RowPair *column = pivot_column(front, pivot, all.factor);
        if (pivot)
            add_up_column(front, pivot, pivot_rows(front, pivot), true, all.factor, column);
        team_sync();
        PivotRoot root = pivot_root(column, pivot_rows(front, pivot));
        if (pivot + 1 < front.width)
            feed_pivot(front, pivot + 1, all);
        else if (next)
            start_pivots(*next, ends, all.factor);
        finish_pivot(column, pivot_rows(front, pivot), root);
    }
}

FUNC GLOBAL float *rest_column(JunctionFront front, int index, GLOBAL float *factor)
{
    return factor + (front.rest + column_place(index));
}

/* Most fronts have one pivot, whose nine multipliers stay in registers. */
FUNC void leave_narrow_column(JunctionFront front, int index, GLOBAL float *factor)
{
    GLOBAL RowPair *pivot = pivot_column(front, 0, factor);
    GLOBAL RowPair *column = (GLOBAL RowPair *)rest_column(front, index, factor);
    GLOBAL const float *row = (GLOBAL const float *)pivot + row_place(index);
    Vec3x8 x = vec3x8_splat(vec3_load(row, 0)), y = vec3x8_splat(vec3_load(row + 8, 0));
    Vec3x8 z = vec3x8_splat(vec3_load(row + 16, 0));
    TEAM_FOR (pair, (index + 1) >> 1) {
        RowPair own = pivot[pair];
        column[pair].x = own.x * x.x + own.y * y.x + own.z * z.x;
        column[pair].y = own.x * x.y + own.y * y.y + own.z * z.y;
        column[pair].z = own.x * x.z + own.y * y.z + own.z * z.z;
    }
}

FUNC void leave_columns(JunctionFront front, int first, int end, Factoring all)
{
    for (int index = first; index < end; index++) {
        GLOBAL float *column = rest_column(front, index, all.factor);
        if (front.width == 1)
            leave_narrow_column(front, index, all.factor);
        else
            add_up_column(front, front.width, index, false, all.factor, (GLOBAL RowPair *)column);
        add_feeds(all, front.first_row + index, column);
    }
    team_sync();
}

FUNC float quad_sum(Quad a)
{
    return quad_lane(a, 0) + quad_lane(a, 1) + quad_lane(a, 2);
}

FUNC void add_moved(Quad *sums, GLOBAL float *row, GLOBAL float *moves, int junction)
{
    Quad move = QUAD_AT(moves + (size_t)junction * MOVE_STRIDE);
    sums[0] += QUAD_AT(row) * move;
    sums[1] += QUAD_AT(row + 8) * move;
    sums[2] += QUAD_AT(row + 16) * move;
}

/* The row that was solved last comes last. */
FUNC void substitute(JunctionFront front, GLOBAL const int32_t *rows, GLOBAL float *factor,
                     GLOBAL float *moves)
{
    GLOBAL const int32_t *junctions = rows + front.first_row;
    for (int pivot = front.width - 1; pivot >= 0; pivot--) {
        GLOBAL float *column = (GLOBAL float *)pivot_column(front, pivot, factor);
        GLOBAL float *at = column + PAIR_FLOATS;
        Quad zero = quad_of(0.0f, 0.0f, 0.0f, 0.0f), sums[3] = {zero, zero, zero};
        int count = pivot_rows(front, pivot), row = 2;
        if (count > 1)
            add_moved(sums, column + 4, moves, junctions[1]);
        for (; row + 1 < count; row += 2, at += PAIR_FLOATS) {
            fetch_early(at - 2 * FLOATS_AHEAD, sizeof(RowPair));
            add_moved(sums, at, moves, junctions[row]);
            add_moved(sums, at + 4, moves, junctions[row + 1]);
        }
        if (row < count)
            add_moved(sums, at, moves, junctions[row]);
        Vec3 lower = vec3_load(column - ROOT_FLOATS, 0);
        Vec3 scales = vec3_load(column - ROOT_FLOATS, 1);
        float third = (column[19] + quad_sum(sums[2])) * scales.z;
        float second = (column[11] + quad_sum(sums[1])) * scales.y - lower.z * third;
        float first =
            (column[3] + quad_sum(sums[0])) * scales.x - lower.y * third - lower.x * second;
        QUAD_AT(moves + (size_t)(front.first + pivot) * MOVE_STRIDE) =
            quad_of(first, second, third, 0.0f);
    }
}

FUNC void fetch_column(GLOBAL const float *column, int rows)
{
    fetch_early(column, (size_t)rows * sizeof(RowPair) / 2);
}

/* Near the root, feeds come from other threads or have left the cache. */
FUNC void fetch_feeds(Factoring all, int first, int count)
{
    for (int at = all.feed_starts[first]; at < all.feed_starts[first + count]; at++)
        fetch_column(all.factor + all.feeds[at].source, all.feeds[at].rows);
}

/* An item takes a run of fronts. */
TEAM_KERNEL junction_factor(int item, int first, int reach, GLOBAL const int32_t *runs,
                            GLOBAL const JunctionFront *fronts, GLOBAL const int32_t *feed_starts,
                            GLOBAL const JunctionFeed *feeds, GLOBAL const int32_t *targets,
                            GLOBAL const int32_t *end_starts, GLOBAL const JunctionEnd *own_ends,
                            GLOBAL const float *table, GLOBAL const int32_t *rows,
                            GLOBAL float *factor, GLOBAL float *moves)
{
    Factoring all = {feed_starts, feeds, targets, factor};
    Ends ends = {end_starts, own_ends, table};
    int begin = runs[first + item], end = runs[first + item + 1];
    start_pivots(fronts[begin], ends, factor);
    for (int at = begin; at < end; at++) {
        JunctionFront front = fronts[at];
        if (first)
            fetch_feeds(all, front.first_row + front.rows, front.width);
        eliminate_pivots(front, at + 1 < end ? fronts + at + 1 : 0, all, ends);
        if (reach != REACH_PIVOTS)
            leave_columns(front, 1, front.rows, all);
    }
    for (int at = end - 1; team_rank() == 0 && reach == REACH_MOVES && at >= begin; at--)
        substitute(fronts[at], rows, factor, moves);
}

/* Near the root there are few fronts, so each of their columns is an item. */
TEAM_KERNEL junction_leave(int item, int first, GLOBAL const JunctionColumn *columns,
                           GLOBAL const JunctionFront *fronts, GLOBAL const int32_t *feed_starts,
                           GLOBAL const JunctionFeed *feeds, GLOBAL const int32_t *targets,
                           GLOBAL float *factor)
{
    Factoring all = {feed_starts, feeds, targets, factor};
    JunctionColumn column = columns[first + item];
    JunctionFront front = fronts[column.front];
    fetch_column(rest_column(front, column.index, factor), column.index);
    fetch_feeds(all, front.first_row + column.index, 1);
    leave_columns(front, column.index, column.index + 1, all);
}

KERNEL junction_substitute(int item, int first, GLOBAL const int32_t *runs,
                           GLOBAL const JunctionFront *fronts, GLOBAL const int32_t *rows,
                           GLOBAL float *factor, GLOBAL float *moves)
{
    for (int at = runs[first + item + 1] - 1; at >= runs[first + item]; at--)
        substitute(fronts[at], rows, factor, moves);
}
