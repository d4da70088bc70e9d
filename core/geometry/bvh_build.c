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

/* A small tree takes a pass more, with fewer values to add up in each. */
enum { DIGIT_BITS = 11, SMALL_DIGIT_BITS = 8, DIGIT_VALUES = 1 << DIGIT_BITS };

/* Fewer triangles than this are not worth another thread's while. */
enum { LEAST_SHARE = 1024 };

typedef struct {
    Device *device;
    const int32_t *triangles;
    const float *points;
    int count, parts; /* a sort divides each axis into parts */
    float *centres[3];
    int32_t *orders[3], *spares[3];
    int (*starts)[DIGIT_VALUES]; /* for each axis and part */
    int shift, digit_values;     /* of the digit being sorted */
    int depth;                   /* of the splits being made */
    bool splits_fully;
    uint8_t *goes_right;
    Span *node_spans;
    int32_t *leaf_slots;
    BvhTree *tree;
} Builder;

static void share_out(Builder *builder, int count, HostTask *task)
{
    if (builder->device)
        device_parallel_for(builder->device, count, task, builder);
    else
        task(builder, 0, count);
}

/* The middle of the box, which the two halves of a quad tend to share. */
static void find_centres(void *data, int begin, int end)
{
    const Builder *builder = data;
    for (int i = begin; i < end; i++) {
        const int32_t *corners = builder->triangles + 3 * (size_t)i;
        Vec3 a = vec3_load(builder->points, corners[0]), b = vec3_load(builder->points, corners[1]),
             c = vec3_load(builder->points, corners[2]);
        Vec3 centre = vec3_add(vec3_scale(vec3_min(vec3_min(a, b), c), 0.5f),
                               vec3_scale(vec3_max(vec3_max(a, b), c), 0.5f));
        for (int axis = 0; axis < 3; axis++) {
            builder->centres[axis][i] = vec3_component(centre, axis);
            builder->orders[axis][i] = i;
        }
    }
}

static uint32_t sort_digit(float value, int shift, int values)
{
    uint32_t bits = bits_from_f(value);
    return (bits ^ (-(bits >> 31) | 0x80000000U)) >> shift & (uint32_t)(values - 1);
}

/* A task is one part of one axis. */
static inline void pass_over_parts(const Builder *builder, int begin, int end, bool moves)
{
    for (int task = begin, shift = builder->shift, digits = builder->digit_values; task < end;
         task++) {
        int axis = task / builder->parts, *starts = builder->starts[task];
        int64_t part = task % builder->parts;
        const float *values = builder->centres[axis];
        const int32_t *from = builder->orders[axis];
        int32_t *to = builder->spares[axis];
        int last = (int)(builder->count * (part + 1) / builder->parts);
        for (int i = (int)(builder->count * part / builder->parts); i < last; i++) {
            int place = starts[sort_digit(values[from[i]], shift, digits)]++;
            if (moves)
                to[place] = from[i];
        }
    }
}

static void count_digits(void *data, int begin, int end)
{
    const Builder *builder = data;
    for (int task = begin; task < end; task++)
        memset(builder->starts[task], 0, (size_t)builder->digit_values * sizeof(int));
    pass_over_parts(builder, begin, end, false);
}

static void move_by_digits(void *data, int begin, int end)
{
    pass_over_parts(data, begin, end, true);
}

static void add_up_digits(void *data, int begin, int end)
{
    const Builder *builder = data;
    for (int axis = begin, parts = builder->parts; axis < end; axis++)
        for (int digit = 0, total = 0; digit < builder->digit_values; digit++)
            for (int task = axis * parts; task < (axis + 1) * parts; task++) {
                int count = builder->starts[task][digit];
                builder->starts[task][digit] = total;
                total += count;
            }
}

/* A radix sort, so equal values keep the order of their indices, however many parts there are. */
static void sort_centres(Builder *builder)
{
    share_out(builder, builder->count, find_centres);
    int bits = builder->count < DIGIT_VALUES ? SMALL_DIGIT_BITS : DIGIT_BITS;
    builder->digit_values = 1 << bits;
    for (builder->shift = 0; builder->shift < 32; builder->shift += bits) {
        share_out(builder, 3 * builder->parts, count_digits);
        share_out(builder, 3, add_up_digits);
        share_out(builder, 3 * builder->parts, move_by_digits);
        for (int axis = 0; axis < 3; axis++) {
            int32_t *sorted = builder->spares[axis];
            builder->spares[axis] = builder->orders[axis];
            builder->orders[axis] = sorted;
        }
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

static void keep_order_on_each_side(const Builder *builder, int axis, Span span)
{
    int32_t *order = builder->orders[axis] + span.start,
            *spare = builder->spares[axis] + span.start;
    const uint8_t *goes_right = builder->goes_right;
    int left = 0, right = 0;
    for (int i = 0; i < span.count; i++) {
        int32_t triangle = order[i];
        int side = goes_right[triangle];
        order[left] = spare[right] = triangle;
        left += 1 - side;
        right += side;
    }
    memcpy(order + left, spare, (size_t)right * sizeof *order);
}

/* What each child holds, in a node of this many triangles. */
static int child_capacity(int count)
{
    int capacity = 8;
    while (capacity < (count + 7) / 8)
        capacity *= 8;
    return capacity;
}

/* A span that is to be split into children of a capacity. */
typedef struct {
    Span span;
    int capacity;
} Piece;

/* A leaf is all on the left. */
static Piece half_of(Piece piece, bool is_right)
{
    Span span = piece.span;
    int left =
        span.count <= 8 ? span.count : ((span.count - 1) / piece.capacity + 1) / 2 * piece.capacity;
    span = is_right ? (Span){span.start + left, span.count - left} : (Span){span.start, left};
    return (Piece){span,
                   span.count <= piece.capacity ? child_capacity(span.count) : piece.capacity};
}

/* Reorders a piece so that each of its halves is compact. */
static void split(const Builder *builder, Piece piece)
{
    Span span = piece.span;
    if (span.count <= 8)
        return;
    int left = half_of(piece, false).span.count, axis = longest_axis(builder, span);
    const int32_t *order = builder->orders[axis] + span.start;
    for (int i = 0; i < span.count; i++)
        builder->goes_right[order[i]] = i >= left;
    for (int other = 1; other < 3; other++)
        keep_order_on_each_side(builder, (axis + other) % 3, span);
    for (int side = 0; side < 2 && builder->splits_fully; side++)
        split(builder, half_of(piece, side));
}

/* A piece's number spells the way down to it. */
static void split_pieces(void *data, int begin, int end)
{
    const Builder *builder = data;
    for (int number = begin; number < end; number++) {
        Piece piece = {{0, builder->count}, child_capacity(builder->count)};
        for (int level = builder->depth - 1; level >= 0; level--)
            piece = half_of(piece, number >> level & 1);
        split(builder, piece);
    }
}

static void split_all(Builder *builder)
{
    for (; !builder->splits_fully; builder->depth++) {
        builder->splits_fully = !builder->device || 1 << builder->depth >= 16 * builder->parts;
        if (builder->depth)
            share_out(builder, 1 << builder->depth, split_pieces);
        else
            split_pieces(builder, 0, 1);
    }
}

static void fill_leaves(void *data, int begin, int end)
{
    const Builder *builder = data;
    for (int index = begin; index < end; index++) {
        int count = min_i(builder->count - 8 * index, 8);
        BvhLeaf *leaf = &builder->tree->leaves[index];
        *leaf = (BvhLeaf){.lanes = (1 << count) - 1, .slot = builder->leaf_slots[index]};
        for (int lane = 0; lane < 8; lane++) {
            int32_t triangle = builder->orders[0][8 * index + (lane < count ? lane : 0)];
            leaf->triangles[lane] = triangle;
            for (int corner = 0; corner < 3; corner++)
                leaf->points[corner][lane] = builder->triangles[3 * (size_t)triangle + corner];
        }
    }
}

static int add_leaf(Builder *builder, Span span, int slot)
{
    builder->leaf_slots[span.start / 8] = slot;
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
    int capacity = child_capacity(span.count);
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
    return bvh_build_on(NULL, triangles, count, points, arena, tree, error);
}

static size_t most_nodes(int count)
{
    return (size_t)(count + 7) / 8 / 7 + BVH_MAX_DEPTH;
}

/* Check arena_ok(). */
static Builder builder_new(Device *device, const int32_t *triangles, int count, const float *points,
                           Arena *arena, BvhTree *tree)
{
    Builder builder = {
        count >= 2 * LEAST_SHARE ? device : NULL, triangles, points, count, 1, .tree = tree};
    if (builder.device)
        builder.parts = min_i(device_thread_count(device), count / LEAST_SHARE);
    for (int axis = 0; axis < 3; axis++) {
        builder.centres[axis] = ARENA_UNFILLED(arena, float, count);
        builder.orders[axis] = ARENA_UNFILLED(arena, int32_t, count);
        builder.spares[axis] = ARENA_UNFILLED(arena, int32_t, count);
    }
    builder.starts = arena_unfilled(arena, 3 * (size_t)builder.parts, sizeof *builder.starts);
    builder.goes_right = ARENA_UNFILLED(arena, uint8_t, count);
    builder.node_spans = ARENA_UNFILLED(arena, Span, most_nodes(count));
    builder.leaf_slots = ARENA_UNFILLED(arena, int32_t, tree->leaf_count);
    return builder;
}

static void build(Builder *builder)
{
    sort_centres(builder);
    split_all(builder);
    add_levels(builder, builder->count);
    share_out(builder, builder->tree->leaf_count, fill_leaves);
}

bool bvh_build_on(Device *device, const int32_t *triangles, int count, const float *points,
                  Arena *arena, BvhTree *tree, Error *error)
{
    *tree = (BvhTree){.leaf_count = (count + 7) / 8};
    tree->nodes = ARENA_ARRAY(arena, BvhNode, most_nodes(count));
    tree->leaves =
        count ? ARENA_UNFILLED(arena, BvhLeaf, tree->leaf_count) : ARENA_NEW(arena, BvhLeaf);
    ArenaMark mark = arena_mark(arena);
    Builder builder = builder_new(device, triangles, count, points, arena, tree);
    if (!arena_ok(arena, error))
        return false;
    build(&builder);
    arena_release(arena, mark);
    return true;
}

static void grow(Builder *builder)
{
    build(builder);
    bvh_refit_on_threads(builder->device, builder->tree, builder->points);
}

static void grow_small_trees(void *builders, int begin, int end)
{
    for (Builder *at = (Builder *)builders + begin; at < (Builder *)builders + end; at++)
        if (!at->device)
            grow(at);
}

bool bvh_build_forest(Device *device, const int32_t *triangles, const int32_t *offsets, int count,
                      const float *points, Arena *arena, BvhForest *forest, Error *error)
{
    *forest = (BvhForest){ARENA_ARRAY(arena, BvhTree, count)};
    for (int i = 0; i < count; i++) {
        forest->node_count += (int)most_nodes(offsets[i + 1] - offsets[i]);
        forest->leaf_count += (offsets[i + 1] - offsets[i] + 7) / 8;
    }
    BvhNode *nodes = forest->nodes = ARENA_ARRAY(arena, BvhNode, forest->node_count);
    BvhLeaf *leaves = forest->leaves = ARENA_UNFILLED(arena, BvhLeaf, forest->leaf_count);
    ArenaMark mark = arena_mark(arena);
    Builder *builders = ARENA_ARRAY(arena, Builder, count);
    for (int i = 0; builders && i < count; i++) {
        int size = offsets[i + 1] - offsets[i];
        forest->trees[i] =
            (BvhTree){.leaf_count = (size + 7) / 8, .nodes = nodes, .leaves = leaves};
        nodes += most_nodes(size);
        leaves += forest->trees[i].leaf_count;
        bool is_large = size >= offsets[count] / device_thread_count(device);
        builders[i] = builder_new(is_large ? device : NULL, triangles + 3 * (size_t)offsets[i],
                                  size, points, arena, &forest->trees[i]);
    }
    if (!arena_ok(arena, error))
        return false;
    device_parallel_for(device, count, grow_small_trees, builders);
    for (Builder *at = builders; at < builders + count; at++)
        if (at->device)
            grow(at);
    arena_release(arena, mark);
    return true;
}
