#include "stages/petticoat/pattern.h"

bool pattern_open(const Surface *surface, const Chart *chart, const float *mask, Arena *arena,
                  Pattern *pattern, Error *error)
{
    *pattern = (Pattern){surface, arena, surface->point_count, surface->triangle_count};
    /* The spare room takes a few cuts. */
    pattern->point_capacity = (size_t)surface->point_count * 9 / 8;
    pattern->triangle_capacity = (size_t)surface->triangle_count;
    pattern->points = ARENA_UNFILLED(arena, PatternPoint, pattern->point_capacity);
    pattern->triangles = ARENA_UNFILLED(arena, PatternTriangle, pattern->triangle_capacity);
    if (!arena_ok(arena, error))
        return false;
    for (int i = 0; i < surface->point_count; i++)
        pattern->points[i] =
            (PatternPoint){{i, i, i},
                           {1, 0, 0},
                           {chart->around[i], chart->down[i], mask ? clamp_f(mask[i], 0, 1) : 1}};
    for (int i = 0; i < surface->triangle_count; i++) {
        const int32_t *corners = surface->triangles + 3 * (size_t)i;
        bool is_reversed = corners[1] > corners[2];
        pattern->triangles[i] = (PatternTriangle){
            {corners[0], corners[1 + is_reversed], corners[2 - is_reversed]}, is_reversed, i};
    }
    return true;
}

bool pattern_reserve(Pattern *pattern, double count, Error *error)
{
    int most;
    if (!stage_count(3 * (max_i(pattern->triangle_count, pattern->point_count) + count),
                     "face corners", &most, error))
        return false;
    pattern->points = arena_reserve(pattern->arena, pattern->points, &pattern->point_capacity,
                                    (size_t)(pattern->point_count + count), sizeof(PatternPoint));
    pattern->triangles =
        arena_reserve(pattern->arena, pattern->triangles, &pattern->triangle_capacity,
                      (size_t)(pattern->triangle_count + count), sizeof(PatternTriangle));
    return arena_ok(pattern->arena, error);
}

static bool is_along_hem(const Pattern *pattern, const PatternTriangle *triangle, int side)
{
    const PatternPoint *a = &pattern->points[triangle->points[side]],
                       *b = &pattern->points[triangle->points[(side + 1) % 3]];
    if (a->fields[FIELD_DOWN] != 1 || b->fields[FIELD_DOWN] != 1)
        return false;
    const Surface *surface = pattern->surface;
    for (int k = 0; k < 3; k++) {
        int opposite = surface->triangles[3 * triangle->source + (k + 2) % 3];
        if (surface->across[3 * triangle->source + k] < 0 && pattern_weight(a, opposite) == 0 &&
            pattern_weight(b, opposite) == 0)
            return true;
    }
    return false;
}

/* The first of the points under one on the hem. */
static int column_under(Pattern *pattern, int point, const float *levels, int count,
                        int32_t *columns)
{
    if (columns[point])
        return columns[point];
    columns[point] = pattern->point_count;
    for (int row = 0; row < count; row++) {
        pattern->hung_from[pattern->point_count - pattern->first_hung] = point;
        PatternPoint *added = &pattern->points[pattern->point_count++];
        *added = pattern->points[point];
        added->fields[FIELD_DOWN] = levels[row];
    }
    return columns[point];
}

static void add_triangle(Pattern *pattern, PatternTriangle like, int a, int b, int c)
{
    pattern->triangles[pattern->triangle_count++] =
        (PatternTriangle){{a, b, c}, like.is_reversed, like.source};
}

bool pattern_extend(Pattern *pattern, const float *levels, int count, Error *error)
{
    int32_t *hem = NULL; /* as 3 * triangle + side */
    size_t capacity = 0;
    int edges = 0;
    for (int triangle = 0; triangle < pattern->triangle_count; triangle++) {
        const int32_t *across =
            pattern->surface->across + 3 * (size_t)pattern->triangles[triangle].source;
        bool has_open_side = (across[0] | across[1] | across[2]) < 0;
        for (int side = 0; side < 3 && has_open_side; side++) {
            if (!is_along_hem(pattern, &pattern->triangles[triangle], side))
                continue;
            hem = arena_reserve(pattern->arena, hem, &capacity, (size_t)edges + 1, sizeof *hem);
            if (!arena_ok(pattern->arena, error))
                return false;
            hem[edges++] = 3 * triangle + side;
        }
    }
    int32_t *columns = ARENA_ARRAY(pattern->arena, int32_t, pattern->point_count);
    if (!pattern_reserve(pattern, 2.0 * edges * count, error))
        return false;
    pattern->first_hung = pattern->point_count;
    pattern->hung_from = ARENA_ARRAY(pattern->arena, int32_t, 2 * (size_t)edges * (size_t)count);
    if (!arena_ok(pattern->arena, error))
        return false;
    for (int i = 0; i < edges; i++) {
        PatternTriangle above = pattern->triangles[hem[i] / 3];
        int a = above.points[hem[i] % 3], b = above.points[(hem[i] + 1) % 3];
        int under_a = column_under(pattern, a, levels, count, columns);
        int under_b = column_under(pattern, b, levels, count, columns);
        for (int row = 0; row < count; row++, a = under_a++, b = under_b++) {
            add_triangle(pattern, above, b, a, under_a);
            add_triangle(pattern, above, b, under_a, under_b);
        }
    }
    return true;
}
