#include "stages/web/segments.h"

static bool make_room(Segments *segments, int more, Arena *arena)
{
    Segment *items = arena_reserve(arena, segments->items, &segments->capacity,
                                   (size_t)segments->count + (size_t)more, sizeof *items);
    segments->items = items ? items : segments->items;
    return items != NULL;
}

void segments_add(Segments *segments, Segment segment, Arena *arena)
{
    if (make_room(segments, 1, arena))
        segments->items[segments->count++] = segment;
}

void segments_add_curve(Segments *segments, const IndexLists *curves, int curve, Arena *arena)
{
    int count = index_list_length(curves, curve) - 1;
    if (!make_room(segments, count, arena))
        return;
    for (int place = 0; place < count; place++)
        segments->items[segments->count++] = (Segment){curve, place};
}

void segments_add_distinct(Segments *segments, Polyline line, int curve, float grain, Arena *arena)
{
    if (!make_room(segments, line.count - 1, arena))
        return;
    for (int at = 0; (at = polyline_next(line, at, 1, grain)) < line.count;)
        segments->items[segments->count++] = (Segment){curve, at - 1};
}

void segments_drop_torn(Segments *segments, const IndexLists *curves, const int32_t *torn)
{
    int kept = 0;
    for (int i = 0; i < segments->count; i++) {
        const int32_t *ends = segment_points(curves, segments->items[i]);
        if (!torn || !torn[ends[0]] || !torn[ends[1]])
            segments->items[kept++] = segments->items[i];
    }
    segments->count = kept;
}

bool segments_tree(const Segments *segments, const IndexLists *curves, const float *points,
                   Arena *arena, BvhTree *tree, Error *error)
{
    int32_t *triangles = ARENA_ARRAY(arena, int32_t, 3 * (size_t)segments->count);
    if (!arena_ok(arena, error))
        return false;
    for (int i = 0; i < segments->count; i++)
        segment_triangle(curves, segments->items[i], triangles + 3 * (size_t)i);
    if (!bvh_build(triangles, segments->count, points, arena, tree, error))
        return false;
    bvh_refit(tree, points);
    return true;
}

double shares_from_weights(const float *weights, int count, uint32_t *shares)
{
    double total = 0, sum = 0;
    for (int i = 0; i < count; i++)
        total += (double)weights[i];
    for (int i = 0; i < count; i++) {
        sum += (double)weights[i];
        shares[i] = (uint32_t)((total > 0 ? sum / total : (i + 1.0) / count) * UINT32_MAX);
    }
    return total;
}

bool segments_shares(const Segments *segments, const IndexLists *curves, const float *points,
                     Arena *arena, uint32_t **shares, double *length, Error *error)
{
    float *lengths = ARENA_ARRAY(arena, float, segments->count);
    *shares = ARENA_ARRAY(arena, uint32_t, segments->count);
    if (!arena_ok(arena, error))
        return false;
    for (int i = 0; i < segments->count; i++)
        lengths[i] = segment_length(curves, segments->items[i], points);
    *length = shares_from_weights(lengths, segments->count, *shares);
    return true;
}
