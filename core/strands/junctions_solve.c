/* Left-looking: each column gathers from the panels before it, so no two threads write one block.
 */
#include "strands/junctions.h"
#include "strands/tables.h"

/* Neither version fuses a multiply and an add, so they round alike. */
#ifdef __x86_64__
#define VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define VECTORISED
#endif

FUNC Quad with_last(Quad a, Quad last)
{
    return __builtin_shufflevector(a, last, 0, 1, 2, 7);
}

FUNC Quad block_times(const JunctionBlock *block, double x, double y, double z)
{
    return block->columns[0] * x + block->columns[1] * y + block->columns[2] * z;
}

/* The coupling of an end's junction to the other one, with a row for each of the other's axes. */
FUNC JunctionBlock end_coupling(const double *entry, size_t width, int side)
{
    const double *at = entry + ENDS_COUPLING * width;
    size_t down = side ? 3 * width : width, across = side ? width : 3 * width;
    JunctionBlock block;
    for (size_t c = 0; c < 3; c++)
        block.columns[c] =
            (Quad){at[c * across], at[c * across + down], at[c * across + 2 * down], 0};
    return block;
}

FUNC void add_end(const Junctions *junctions, const JunctionEnd *end, JunctionBlock *diagonal)
{
    size_t width = (size_t)junctions->width;
    const double *entry = junctions->table + end->entry;
    const double *force = entry + (end->side ? ENDS_FORCE_B : ENDS_FORCE_A) * width;
    const double *own = entry + (end->side ? ENDS_AT_B : ENDS_AT_A) * width;
    diagonal->columns[0] += (Quad){own[0], own[width], own[2 * width], force[0]};
    diagonal->columns[1] += (Quad){0, own[3 * width], own[4 * width], force[width]};
    diagonal->columns[2] += (Quad){0, 0, own[5 * width], force[2 * width]};
    if (junctions->held[end->other]) {
        JunctionBlock coupling = end_coupling(entry, width, end->side);
        for (int c = 0; c < 3; c++) {
            Quad pull = coupling.columns[c] * junctions->moves[end->other];
            diagonal->columns[c] += (Quad){0, 0, 0, pull[0] + pull[1] + pull[2]};
        }
    } else if (end->block) {
        JunctionBlock coupling = end_coupling(entry, width, end->side);
        for (int c = 0; c < 3; c++)
            diagonal[end->block].columns[c] -= coupling.columns[c];
    }
}

FUNC void assemble(const Junctions *junctions, int index)
{
    const JunctionColumn *column = &junctions->columns[index];
    JunctionBlock *diagonal = junctions->blocks + column->diagonal;
    size_t rows = (size_t)index_list_length(&junctions->rows, index);
    for (size_t row = 0; row <= rows; row++)
        for (int c = 0; c < 3; c++)
            diagonal[row * (size_t)column->stride].columns[c] = (Quad){0, 0, 0, 0};
    if (junctions->held[index]) {
        diagonal->columns[0][0] = diagonal->columns[1][1] = diagonal->columns[2][2] = 1;
        return;
    }
    for (int at = column->first_end; at < column->end_end; at++)
        add_end(junctions, &junctions->ends[at], diagonal);
}

/* target - row * pivot' */
FUNC JunctionBlock less_product(JunctionBlock target, const JunctionBlock *row,
                                const JunctionBlock *pivot)
{
    const double *numbers = (const double *)pivot;
    for (int c = 0; c < 3; c++)
        target.columns[c] -= block_times(row, numbers[c], numbers[4 + c], numbers[8 + c]);
    return target;
}

FUNC JunctionBlock load_block(const JunctionBlock *block)
{
    return (JunctionBlock){{block->columns[0], block->columns[1], block->columns[2]}};
}

FUNC void store_block(JunctionBlock *to, JunctionBlock block)
{
    for (int c = 0; c < 3; c++)
        to->columns[c] = block.columns[c];
}

/* Takes `depth` columns of a panel from a column, two rows at a time. Without `targets`, it is the
 * column's own panel. */
FUNC void subtract_panel(JunctionBlock *column, const int32_t *targets, const JunctionBlock *pivots,
                         size_t width, int depth, size_t rows)
{
    size_t i = 0;
    for (; i + 1 < rows; i += 2) {
        JunctionBlock *first = column + (targets ? (size_t)targets[i] : i * width);
        JunctionBlock *second = column + (targets ? (size_t)targets[i + 1] : (i + 1) * width);
        JunctionBlock first_sum = load_block(first), second_sum = load_block(second);
        const JunctionBlock *row = pivots + i * width;
        for (int k = 0; k < depth; k++) {
            first_sum = less_product(first_sum, row + k, pivots + k);
            second_sum = less_product(second_sum, row + width + k, pivots + k);
        }
        store_block(first, first_sum);
        store_block(second, second_sum);
    }
    if (i < rows) {
        JunctionBlock *last = column + (targets ? (size_t)targets[i] : i * width);
        JunctionBlock sum = load_block(last);
        for (int k = 0; k < depth; k++)
            sum = less_product(sum, pivots + i * width + k, pivots + k);
        store_block(last, sum);
    }
}

FUNC void apply_updates(const Junctions *junctions, const JunctionColumn *column, int first,
                        int end)
{
    for (int at = first; at < end; at++) {
        JunctionUpdate update = junctions->updates[at];
        const int32_t *targets = junctions->targets + update.targets;
        subtract_panel(junctions->blocks + column->diagonal - targets[0], targets,
                       junctions->blocks + update.source, (size_t)update.width, update.width,
                       (size_t)update.rows);
    }
}

FUNC void subtract_own_panel(const Junctions *junctions, int index, int first, int end)
{
    const JunctionColumn *column = &junctions->columns[index];
    JunctionBlock *diagonal = junctions->blocks + column->diagonal;
    if (first < end)
        subtract_panel(diagonal, NULL, diagonal - column->own_depth + first, (size_t)column->stride,
                       end - first, (size_t)index_list_length(&junctions->rows, index) + 1);
}

/* Leaves the diagonal block's own diagonal inverted, and the forward solve in every last lane. */
FUNC void divide_column(JunctionBlock *diagonal, size_t stride, size_t rows)
{
    Quad *own = diagonal->columns;
    double yx = own[0][1] / own[0][0], zx = own[0][2] / own[0][0];
    Quad x = own[0], y = own[1] - x * yx;
    double zy = y[2] / y[1];
    Quad z = own[2] - x * zx - y * zy;
    double scale_x = 1 / sqrt(x[0]), scale_y = 1 / sqrt(y[1]), scale_z = 1 / sqrt(z[2]);
    x *= scale_x;
    y *= scale_y;
    z *= scale_z;
    for (size_t row = 1; row <= rows; row++) {
        Quad *below = diagonal[row * stride].columns;
        Quad first = below[0], second = below[1] - first * yx;
        below[2] = with_last((below[2] - first * zx - second * zy) * scale_z, z);
        below[1] = with_last(second * scale_y, y);
        below[0] = with_last(first * scale_x, x);
    }
    store_block(diagonal, (JunctionBlock){{x, y, z}});
    own[0][0] = scale_x;
    own[1][1] = scale_y;
    own[2][2] = scale_z;
}

VECTORISED static void gather_column(const Junctions *junctions, int index)
{
    const JunctionColumn *column = &junctions->columns[index];
    assemble(junctions, index);
    apply_updates(junctions, column, column->first_update, column->shared_updates);
    subtract_own_panel(junctions, index, 0, column->shared_depth);
}

VECTORISED static void finish_column(const Junctions *junctions, int index)
{
    const JunctionColumn *column = &junctions->columns[index];
    JunctionBlock *diagonal = junctions->blocks + column->diagonal;
    size_t rows = (size_t)index_list_length(&junctions->rows, index);
    apply_updates(junctions, column, column->shared_updates, column->end_update);
    subtract_own_panel(junctions, index, column->shared_depth, column->own_depth);
    divide_column(diagonal, (size_t)column->stride, rows);
}

VECTORISED static void substitute(const Junctions *junctions, int index)
{
    if (junctions->held[index])
        return;
    const JunctionColumn *column = &junctions->columns[index];
    const JunctionBlock *diagonal = junctions->blocks + column->diagonal;
    const int32_t *rows = index_list(&junctions->rows, index);
    Quad sums[3] = {{0}};
    /* The nearest row was solved last, so it comes last. */
    for (size_t row = (size_t)index_list_length(&junctions->rows, index); row > 0; row--)
        for (int c = 0; c < 3; c++)
            sums[c] +=
                diagonal[row * (size_t)column->stride].columns[c] * junctions->moves[rows[row - 1]];
    const Quad *own = diagonal->columns;
    double left[3];
    for (int c = 0; c < 3; c++)
        left[c] = own[c][3] - (sums[c][0] + sums[c][1] + sums[c][2]);
    double z = left[2] * own[2][2];
    double y = (left[1] - own[1][2] * z) * own[1][1];
    double x = (left[0] - own[0][2] * z - own[0][1] * y) * own[0][0];
    junctions->moves[index] = (Quad){x, y, z, 0};
}

static void factor_shares(void *data, int begin, int end)
{
    const Junctions *junctions = data;
    const IndexLists *shares = &junctions->shares;
    for (int at = shares->offsets[begin]; at < shares->offsets[end]; at++) {
        gather_column(junctions, shares->indices[at]);
        finish_column(junctions, shares->indices[at]);
    }
}

typedef struct {
    const Junctions *junctions;
    const int32_t *columns;
} Round;

static void gather_round(void *data, int begin, int end)
{
    const Round *round = data;
    for (int at = begin; at < end; at++)
        gather_column(round->junctions, round->columns[at]);
}

static void factor_top(const Junctions *junctions, Device *device)
{
    for (int first = 0; first < junctions->top_count; first += TOP_ROUND) {
        Round round = {junctions, junctions->top + first};
        int count = min_i(TOP_ROUND, junctions->top_count - first);
        device_parallel_for(device, count, gather_round, &round);
        for (int at = 0; at < count; at++)
            finish_column(junctions, round.columns[at]);
    }
}

static void substitute_shares(void *data, int begin, int end)
{
    const Junctions *junctions = data;
    const IndexLists *shares = &junctions->shares;
    for (int at = shares->offsets[end] - 1; at >= shares->offsets[begin]; at--)
        substitute(junctions, shares->indices[at]);
}

void junctions_solve(Junctions *junctions, Device *device)
{
    device_parallel_for(device, junctions->shares.count, factor_shares, junctions);
    factor_top(junctions, device);
    for (int at = junctions->top_count - 1; at >= 0; at--)
        substitute(junctions, junctions->top[at]);
    device_parallel_for(device, junctions->shares.count, substitute_shares, junctions);
}
