/* Chooses a BVH's shape by splitting near the median, along the longest side.
 *
 * The triangles are sorted once along each axis, and each split keeps all three orders, so the cost
 * is n log n whatever the input. Splits fall on multiples of what a child can hold, which fills the
 * leaves and bounds the depth. */
#include "geometry/bvh.h"

#include <float.h>
#include <string.h>

typedef struct {
    int start, count;
} Span;

typedef struct {
    const int32_t *triangles;
    float *centres[3];
    int32_t *orders[3];
    int32_t *spare;
    uint8_t *goes_right;
    Span *node_spans;
    BvhTree *tree;
} Builder;

enum { DIGIT_BITS = 11, DIGIT_VALUES = 1 << DIGIT_BITS };

static uint32_t sort_digit(float value, int shift)
{
    uint32_t bits = bits_from_f(value);
    return (bits >> 31 ? ~bits : bits | 0x80000000U) >> shift & (DIGIT_VALUES - 1);
}

/* A radix sort, so equal values keep the order of their indices. */
static void sort_by_value(const float *values, int count, int32_t *order, int32_t *spare)
{
    int32_t *from = spare, *to = order;
    for (int i = 0; i < count; i++)
        from[i] = i;
    for (int shift = 0; shift < 32; shift += DIGIT_BITS) {
        int starts[DIGIT_VALUES + 1] = {0};
        for (int i = 0; i < count; i++)
            starts[sort_digit(values[i], shift) + 1]++;
        for (int digit = 0; digit < DIGIT_VALUES; digit++)
            starts[digit + 1] += starts[digit];
        for (int i = 0; i < count; i++)
            to[starts[sort_digit(values[from[i]], shift)]++] = from[i];
        int32_t *sorted = to;
        to = from;
        from = sorted;
    }
}

static void sort_centres(Builder *builder, const float *points, int count)
{
    for (int axis = 0; axis < 3; axis++) {
        for (int i = 0; i < count; i++) {
            const int32_t *corners = builder->triangles + 3 * (size_t)i;
            float a = points[3 * (size_t)corners[0] + axis],
                  b = points[3 * (size_t)corners[1] + axis],
                  c = points[3 * (size_t)corners[2] + axis];
            /* The middle of the box, which the two halves of a quad tend to share. */
            builder->centres[axis][i] = min_f(min_f(a, b), c) / 2 + max_f(max_f(a, b), c) / 2;
        }
        sort_by_value(builder->centres[axis], count, builder->orders[axis], builder->spare);
    }
}

static int longest_axis(const Builder *builder, Span span)
{
    int longest = 0;
    float most = -1;
    for (int axis = 0; axis < 3; axis++) {
        const int32_t *order = builder->orders[axis] + span.start;
        float extent =
            builder->centres[axis][order[span.count - 1]] - builder->centres[axis][order[0]];
        if (extent > most) {
            most = extent;
            longest = axis;
        }
    }
    return longest;
}

static void keep_order_on_each_side(const Builder *builder, int32_t *order, int count)
{
    int32_t *spare = builder->spare;
    const uint8_t *goes_right = builder->goes_right;
    int left = 0, right = 0;
    for (int i = 0; i < count; i++) {
        int32_t triangle = order[i];
        int side = goes_right[triangle];
        order[left] = spare[right] = triangle;
        left += 1 - side;
        right += side;
    }
    memcpy(order + left, spare, (size_t)right * sizeof *order);
}

/* Reorders a span so that each run of `capacity` triangles is compact. */
static void split(Builder *builder, Span span, int capacity)
{
    if (span.count <= capacity)
        return;
    int left = ((span.count - 1) / capacity + 1) / 2 * capacity, axis = longest_axis(builder, span);
    const int32_t *order = builder->orders[axis] + span.start;
    for (int i = 0; i < span.count; i++)
        builder->goes_right[order[i]] = i >= left;
    for (int other = 1; other < 3; other++)
        keep_order_on_each_side(builder, builder->orders[(axis + other) % 3] + span.start,
                                span.count);
    split(builder, (Span){span.start, left}, capacity);
    split(builder, (Span){span.start + left, span.count - left}, capacity);
}

static int add_leaf(Builder *builder, Span span, int slot)
{
    BvhLeaf *leaf = &builder->tree->leaves[span.start / 8];
    leaf->slot = slot;
    leaf->lanes = (1 << span.count) - 1;
    for (int lane = 0; lane < 8; lane++) {
        int32_t triangle = builder->orders[0][span.start + (lane < span.count ? lane : 0)];
        leaf->triangles[lane] = triangle;
        for (int corner = 0; corner < 3; corner++)
            leaf->points[corner][lane] = builder->triangles[3 * (size_t)triangle + corner];
    }
    return ~(span.start / 8);
}

static int add_node(Builder *builder, Span span, int slot)
{
    int index = builder->tree->node_count++;
    BvhNode *node = &builder->tree->nodes[index];
    builder->node_spans[index] = span;
    node->slot = slot;
    for (int i = 0; i < 24; i++) {
        node->low[i] = FLT_MAX;
        node->high[i] = -FLT_MAX;
    }
    return index;
}

static void add_children(Builder *builder, int index)
{
    Span span = builder->node_spans[index];
    int capacity = 8;
    while (capacity < (span.count + 7) / 8)
        capacity *= 8;
    split(builder, span, capacity);
    BvhNode *node = &builder->tree->nodes[index];
    for (int lane = 0, done = 0; done < span.count; lane++) {
        Span part = {span.start + done, min_i(capacity, span.count - done)};
        node->children[lane] =
            (part.count > 8 ? add_node : add_leaf)(builder, part, 8 * index + lane);
        node->lanes |= 1 << lane;
        done += part.count;
    }
}

static void add_levels(Builder *builder, int count)
{
    BvhTree *tree = builder->tree;
    add_node(builder, (Span){0, count}, 0);
    for (int node = 0; node < tree->node_count;) {
        int end = tree->level_starts[++tree->level_count] = tree->node_count;
        for (; node < end; node++)
            add_children(builder, node);
    }
}

bool bvh_build(const int32_t *triangles, int count, const float *points, Arena *arena,
               BvhTree *tree, Error *error)
{
    *tree = (BvhTree){.leaf_count = (count + 7) / 8};
    size_t most_nodes = (size_t)tree->leaf_count / 7 + BVH_MAX_DEPTH;
    tree->nodes = ARENA_ARRAY(arena, BvhNode, most_nodes);
    tree->leaves = ARENA_ARRAY(arena, BvhLeaf, max_i(tree->leaf_count, 1));

    ArenaMark mark = arena_mark(arena);
    Builder builder = {.triangles = triangles, .tree = tree};
    for (int axis = 0; axis < 3; axis++) {
        builder.centres[axis] = ARENA_ARRAY(arena, float, count);
        builder.orders[axis] = ARENA_ARRAY(arena, int32_t, count);
    }
    builder.spare = ARENA_ARRAY(arena, int32_t, count);
    builder.goes_right = ARENA_ARRAY(arena, uint8_t, count);
    builder.node_spans = ARENA_ARRAY(arena, Span, most_nodes);
    if (!arena_ok(arena, error))
        return false;
    sort_centres(&builder, points, count);
    add_levels(&builder, count);
    arena_release(arena, mark);
    return true;
}
