#include "stages/petticoat/layer_mesh.h"

#include "stages/petticoat/layer_faces.h"
#include "stages/petticoat/slicing.h"

#include <stdlib.h>

/* Rows past the hem, in a skirt's length. A layer passes it by at most that length. */
enum { ROWS_PAST_HEM = 32 };

enum { MOST_EDGES_DOWN = 64, MOST_LEVELS = 5 * MAX_SHEETS + 1 + MOST_EDGES_DOWN };

/* Where the sheets and their frills start and end, rising and without repeats. */
typedef struct {
    int count;
    float at[MOST_LEVELS];
} Levels;

static int compare_floats(const void *a, const void *b)
{
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

float layer_mesh_bottom(const LayerMesh *mesh)
{
    float bottom = 0;
    for (int i = 0; i < mesh->sheet_count; i++)
        bottom = max_f(bottom, mesh->sheets[i].extent.bottom);
    return bottom;
}

static Levels list_levels(const LayerMesh *mesh)
{
    Levels levels = {1, {min_f(layer_mesh_bottom(mesh), 1)}};
    int count = 1;
    for (const Sheet *sheet = mesh->sheets; sheet < mesh->sheets + mesh->sheet_count; sheet++) {
        levels.at[count++] = sheet->extent.top;
        levels.at[count++] = sheet->extent.bottom;
        levels.at[count++] = sheet->frill_top;
        levels.at[count++] = lerp_f(sheet->frill_top, sheet->extent.bottom, 0.25f);
        levels.at[count++] = lerp_f(sheet->frill_top, sheet->extent.bottom, 0.6f);
    }
    qsort(levels.at, (size_t)count, sizeof(float), compare_floats);
    for (int i = 1; i < count; i++)
        if (levels.at[i] > levels.at[levels.count - 1])
            levels.at[levels.count++] = levels.at[i];
    return levels;
}

static float longest_edge_down(const Pattern *pattern)
{
    float longest = 0;
    for (int i = 0; i < pattern->triangle_count; i++) {
        const int32_t *points = pattern->triangles[i].points;
        float a = pattern->points[points[0]].fields[FIELD_DOWN],
              b = pattern->points[points[1]].fields[FIELD_DOWN],
              c = pattern->points[points[2]].fields[FIELD_DOWN];
        longest = max_f(longest, max_f(max_f(a, b), c) - min_f(min_f(a, b), c));
    }
    return longest;
}

/* Adds levels above the hem where the given ones are too far apart. */
static Levels fill_levels(const Levels *given, float edges_down)
{
    Levels levels = {1, {given->at[0]}};
    for (int i = 1; i < given->count; i++) {
        float top = given->at[i - 1], bottom = given->at[i];
        for (int steps = top < 1 ? 1 + (int)((bottom - top) * edges_down / 1.05f) : 1,
                 left = steps - 1;
             left >= 0; left--)
            levels.at[levels.count++] = bottom - (bottom - top) * (float)left / (float)steps;
    }
    return levels;
}

static bool hang_rows(Pattern *pattern, const Levels *levels, Error *error)
{
    float rows[MOST_LEVELS + ROWS_PAST_HEM];
    int count = 0;
    for (int i = 1; i < levels->count; i++) {
        float top = levels->at[i - 1], bottom = levels->at[i];
        for (int steps = top < 1 ? 0 : 1 + (int)((bottom - top) * ROWS_PAST_HEM), left = steps - 1;
             left >= 0; left--)
            rows[count++] = bottom - (bottom - top) * (float)left / (float)steps;
    }
    return count == 0 || pattern_extend(pattern, rows, count, error);
}

/* A frill's strips are finer. The rows past the hem have as many edges as it does. */
static bool mark_frills(const LayerMesh *mesh, const Levels *levels, bool *is_fine)
{
    bool has_frills = false;
    for (const Sheet *sheet = mesh->sheets; sheet < mesh->sheets + mesh->sheet_count; sheet++)
        for (int i = 1; i < levels->count && sheet->frill_top < sheet->extent.bottom; i++) {
            is_fine[i] |=
                levels->at[i] > min_f(sheet->frill_top, 1) && levels->at[i] <= sheet->extent.bottom;
            has_frills = true;
        }
    return has_frills;
}

static bool cut_out(Pattern *pattern, const Levels *levels, const LayerMesh *mesh, Error *error)
{
    bool is_fine[MOST_LEVELS] = {0};
    Slicing slicing = {FIELD_DOWN, levels->at, levels->count, mesh->edges_around,
                       mark_frills(mesh, levels, is_fine) ? is_fine : NULL};
    return pattern_slice(pattern, &slicing, error) && hang_rows(pattern, levels, error);
}

static int band_of(const Levels *levels, float down)
{
    return slicing_band(&(Slicing){FIELD_DOWN, levels->at, levels->count}, down);
}

static void bind(const PatternPoint *point, int rank, LayerMesh *mesh)
{
    int first = point->weights[0] > 0 ? 0 : point->weights[1] > 0 ? 1 : 2;
    Binding *binding = &mesh->bindings[rank];
    *binding = (Binding){.second_weight = point->weights[(first + 1) % 3],
                         .third_weight = point->weights[(first + 2) % 3]};
    for (int k = 0; k < 3; k++) {
        int own = (first + k) % 3;
        binding->corners[k] = point->corners[point->weights[own] > 0 ? own : first];
        mesh->is_lined[binding->corners[k]] = true;
    }
    mesh->chart[2 * (size_t)rank] = point->fields[FIELD_AROUND];
    mesh->chart[2 * (size_t)rank + 1] = point->fields[FIELD_DOWN];
}

/* Orders the points that are in use by band. `ranks` starts zeroed, and ends as their places. */
static void order_points(const Pattern *pattern, const Levels *levels, int32_t *ranks,
                         LayerMesh *mesh)
{
    for (int i = 0; i < pattern->triangle_count; i++)
        for (int k = 0; k < 3; k++)
            ranks[pattern->triangles[i].points[k]] = 1;
    int starts[2 * MOST_LEVELS + 2] = {0};
    float last_down = NAN; /* which points in a row mostly share */
    for (int i = 0, band = 0; i < pattern->point_count; i++) {
        float down = pattern->points[i].fields[FIELD_DOWN];
        band = down == last_down ? band : band_of(levels, down);
        last_down = down;
        starts[band + 1] += ranks[i];
        ranks[i] = ranks[i] ? band : -1;
    }
    for (int band = 1; band < COUNT_OF(starts); band++)
        starts[band] += starts[band - 1];
    mesh->pattern_points = starts[COUNT_OF(starts) - 1];
    mesh->first_past_hem = starts[band_of(levels, 1) + 1];
    for (int sheet = 0; sheet < mesh->sheet_count; sheet++)
        mesh->spans[sheet] =
            (LayerSpan){starts[band_of(levels, mesh->sheets[sheet].extent.top)],
                        starts[band_of(levels, mesh->sheets[sheet].extent.bottom) + 1]};
    for (int i = 0; i < pattern->point_count; i++)
        if (ranks[i] >= 0) {
            ranks[i] = starts[ranks[i]]++;
            bind(&pattern->points[i], ranks[i], mesh);
        }
}

static bool list_drops(const Pattern *pattern, const int32_t *ranks, Arena *arena, LayerMesh *mesh,
                       Error *error)
{
    if (mesh->first_past_hem == mesh->pattern_points)
        return true;
    mesh->drops = ARENA_ARRAY(arena, Drop, mesh->pattern_points - mesh->first_past_hem);
    float longest = layer_mesh_bottom(mesh) - 1;
    for (int i = pattern->first_hung; mesh->drops && i < pattern->point_count; i++)
        mesh->drops[ranks[i] - mesh->first_past_hem] =
            (Drop){ranks[pattern->hung_from[i - pattern->first_hung]],
                   (pattern->points[i].fields[FIELD_DOWN] - 1) / longest};
    return arena_ok(arena, error);
}

bool layer_mesh_build(const StageContext *context, Pattern *pattern, LayerMesh *mesh,
                      Geometry *layers, Error *error)
{
    Levels levels = list_levels(mesh);
    if (longest_edge_down(pattern) * mesh->edges_down > 1.05f)
        levels = fill_levels(&levels, min_f(mesh->edges_down, MOST_EDGES_DOWN));
    if (!cut_out(pattern, &levels, mesh, error))
        return false;
    int32_t *ranks = ARENA_ARRAY(pattern->arena, int32_t, pattern->point_count);
    mesh->bindings = ARENA_UNFILLED(context->scratch, Binding, pattern->point_count);
    mesh->chart = ARENA_UNFILLED(context->scratch, float, 2 * (size_t)pattern->point_count);
    mesh->is_lined = ARENA_ARRAY(context->scratch, uint8_t, pattern->surface->point_count);
    if (!arena_ok(context->scratch, error))
        return false;
    order_points(pattern, &levels, ranks, mesh);
    return list_drops(pattern, ranks, context->scratch, mesh, error) &&
           layer_faces_write(context, pattern, ranks, mesh, layers, error);
}
