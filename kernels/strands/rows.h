/* Reads and writes the tables of tables.h from a kernel: by lanes, or one slot at a time. */
#pragma once

#include "strands/blocks.h"
#include "strands/tables.h"

#if VECTOR_ITEMS
#define BATCH_WIDTH VECTOR_BATCH_WIDTH
#else
#define BATCH_WIDTH SCALAR_BATCH_WIDTH
#endif
#define ITEMS_PER_BATCH (BATCH_WIDTH / LANES)

/* The row that holds a slot, from that slot's lane on. */
#define ROW(table, columns, slot) ((table) + table_index(BATCH_WIDTH, columns, slot) / LANES)
#define ROW_SIZE(columns) ((size_t)(columns)*ITEMS_PER_BATCH)

typedef struct {
    int slot, edges;
} SpanExtent;

FUNC SpanExtent span_extent(GLOBAL const SpanBatch *batches, int span)
{
    SpanBatch batch = batches[span / BATCH_WIDTH];
    SpanExtent extent = {batch.first_row * BATCH_WIDTH + span % BATCH_WIDTH, batch.edges};
    return extent;
}

FUNC Lanes row_load(GLOBAL const Lanes *row, int column)
{
    return row[ROW_SIZE(column)];
}

FUNC void row_store(GLOBAL Lanes *row, int column, Lanes value)
{
    row[ROW_SIZE(column)] = value;
}

FUNC Lanes3 row_load3(GLOBAL const Lanes *row, int column)
{
    return lanes3(row_load(row, column), row_load(row, column + 1), row_load(row, column + 2));
}

FUNC void row_store3(GLOBAL Lanes *row, int column, Lanes3 value)
{
    row_store(row, column, value.x);
    row_store(row, column + 1, value.y);
    row_store(row, column + 2, value.z);
}

FUNC Symmetric row_load_symmetric(GLOBAL const Lanes *row, int column)
{
    Lanes3 first = row_load3(row, column), rest = row_load3(row, column + 3);
    Symmetric value = {first.x, first.y, first.z, rest.x, rest.y, rest.z};
    return value;
}

FUNC void row_store_symmetric(GLOBAL Lanes *row, int column, Symmetric value)
{
    row_store3(row, column, lanes3(value.xx, value.xy, value.xz));
    row_store3(row, column + 3, lanes3(value.yy, value.yz, value.zz));
}

FUNC Block row_load_block(GLOBAL const Lanes *row, int column)
{
    Block value = {row_load3(row, column), row_load3(row, column + 3), row_load3(row, column + 6)};
    return value;
}

FUNC void row_store_block(GLOBAL Lanes *row, int column, Block value)
{
    row_store3(row, column, value.x);
    row_store3(row, column + 3, value.y);
    row_store3(row, column + 6, value.z);
}

FUNC Lanes3 row_position(GLOBAL const Lanes *node)
{
    return lanes3_add(row_load3(node, NODE_START), row_load3(node, NODE_SHIFT));
}

FUNC size_t slot_index(int columns, int slot, int column)
{
    return table_index(BATCH_WIDTH, columns, slot) + (size_t)column * BATCH_WIDTH;
}

FUNC Vec3 column_load3(GLOBAL const float *at)
{
    return vec3(at[0], at[BATCH_WIDTH], at[BATCH_WIDTH + BATCH_WIDTH]);
}

FUNC Vec3 slot_load3(GLOBAL const float *table, int columns, int slot, int column)
{
    return column_load3(table + slot_index(columns, slot, column));
}

FUNC void slot_store3(GLOBAL float *table, int columns, int slot, int column, Vec3 value)
{
    GLOBAL float *at = table + slot_index(columns, slot, column);
    at[0] = value.x;
    at[BATCH_WIDTH] = value.y;
    at[BATCH_WIDTH + BATCH_WIDTH] = value.z;
}

FUNC Vec3 column_position(GLOBAL const float *node)
{
    return vec3_add(column_load3(node + (size_t)NODE_START * BATCH_WIDTH),
                    column_load3(node + (size_t)NODE_SHIFT * BATCH_WIDTH));
}

FUNC Vec3 slot_position(GLOBAL const float *nodes, int slot)
{
    return column_position(nodes + slot_index(NODE_COLUMNS, slot, 0));
}

/* Of the heavier of an edge's nodes. */
FUNC float slot_mass(GLOBAL const float *edges, int slot)
{
    return max_f(edges[slot_index(EDGE_COLUMNS, slot, EDGE_MASS)],
                 edges[slot_index(EDGE_COLUMNS, slot + BATCH_WIDTH, EDGE_MASS)]);
}

FUNC bool slot_is_whole(GLOBAL const float *edges, int slot)
{
    return edges[slot_index(EDGE_COLUMNS, slot, EDGE_INVERSE_REST)] > 0;
}
