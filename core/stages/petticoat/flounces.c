#include "stages/petticoat/flounces.h"

#include "petticoat_gathers_kernels.h"
#include "stages/petticoat/flounce_edges.h"

/* The share of a tier by which a flounce laps the next. */
#define OVERLAP 0.25f

/* Of a fold, in spaces between layers. */
#define MOST_HEIGHT 4.0f

/* The usual limit on a fold's depth, as a share of its flounce's length. */
#define STEEPEST_FOLD 0.25f

enum { LEAST_FOLDS = 24, EDGES_DOWN_A_TIER = 4, FITTING_ROUNDS = 6 };

static float fullness_of(const LayerSettings *settings, int layer)
{
    return layer_value(settings, settings->fullness, layer, 2);
}

/* Seams of different layers share a level if they are close, which avoids slivers. */
static float seam_near(float down, Extent within)
{
    float seam = floor_f(down * 128 + 0.5f) / 128;
    return abs_f(seam - down) < 0.05f * (within.bottom - within.top) ? seam : down;
}

/* Every flounce starts above the hem, since that is what a fall hangs from. */
static Sheet flounce_of(Sheet whole, int tier, int tiers, float frill)
{
    float top = whole.extent.top, step = min_f((whole.extent.bottom - top) / (float)tiers,
                                               (1 - top) / ((float)tiers - 0.7f));
    Extent own = {top + (float)tier * step, top + ((float)tier + 1 + OVERLAP) * step};
    own = (Extent){tier ? seam_near(own.top, own) : top,
                   tier < tiers - 1 ? seam_near(own.bottom, own) : whole.extent.bottom};
    frill = min_f(frill, (own.bottom - own.top) / 2);
    float frill_top = seam_near(own.bottom - frill, (Extent){0, 2 * frill});
    return (Sheet){own, frill_top, whole.layer, tier};
}

static void divide_layers(const LayerSettings *settings, const Chart *chart, LayerMesh *mesh)
{
    Sheet wholes[MAX_LAYERS];
    for (int layer = 0; layer < settings->count; layer++)
        wholes[layer] = mesh->sheets[layer];
    mesh->is_gathered = true;
    mesh->sheet_count = 0;
    for (int layer = 0; layer < settings->count; layer++) {
        int tiers = (int)(layer_value(settings, settings->tiers, layer, 1) + 0.5f);
        float frill = layer_value(settings, settings->frill, layer, 0) / chart->length;
        for (int i = 0; i < tiers; i++)
            mesh->sheets[mesh->sheet_count++] =
                flounce_of(wholes[layer], settings->tier_side == TIERS_INSIDE ? tiers - 1 - i : i,
                           tiers, frill);
        float length = max_f(wholes[layer].extent.bottom - wholes[layer].extent.top, 0.5f);
        mesh->edges_down = max_f(mesh->edges_down, (float)(EDGES_DOWN_A_TIER * tiers) / length);
    }
}

/* The layers' mean depth near a level, and the way round the skirt there. */
typedef struct {
    float depth, way_round;
} Band;

static Band band_near(const Flounces *flounces, const Surface *surface, const Chart *chart,
                      float down)
{
    double depth = 0, girth = 0, total = 0;
    for (int point = 0; point < surface->point_count; point++) {
        float away = chart->down[point] - min_f(down, 1);
        float weight = surface_uses(surface, point) ? 1 / (0.003f + away * away) : 0;
        float own = flounces->anchors[8 * (size_t)point + 7];
        total += (double)weight * weight;
        depth += (double)weight * weight * own;
        girth += (double)weight * weight * max_f(chart->girth[point] - own / 2, own / 2);
    }
    return (Band){(float)(depth / total), 2 * PI_F * (float)(girth / total)};
}

/* Layers that are close together nest in each other's folds. Short flounces have shallow ones. */
static float usual_height(const Gathers *gathers, Band band, float length)
{
    return min_f(0.9f + 0.35f * (float)min_i(gathers->layer_count, 5),
                 STEEPEST_FOLD * length / (gathers_mean(gathers).spacing * band.depth));
}

/* As many as give the fullness at this height, taking each as a zigzag. */
static int folds_for(const Gathers *gathers, Band band, float height, float fullness)
{
    float depth =
        height * (1 - 0.4f * gathers->irregularity) * gathers_mean(gathers).spacing * band.depth;
    float folds = sqrt_f(fullness * fullness - 1) / max_f(2 * depth / band.way_round, 1e-6f);
    return (int)clamp_f(folds, LEAST_FOLDS, MOST_FOLDS);
}

/* A frill's folds are about as deep as they are wide, whatever those of its flounce. */
static float frill_height(const Gathers *gathers, Band band, int folds)
{
    return min_f(band.way_round / (float)frill_folds(folds) /
                     (gathers_mean(gathers).spacing * band.depth),
                 1);
}

static bool download_anchors(const StageContext *context, Placer *placer, Flounces *flounces,
                             Error *error)
{
    size_t bytes = 8 * outfit_row_bytes(placer->outfit);
    float *anchors = arena_allocate(context->scratch, bytes, 1);
    if (!arena_ok(context->scratch, error))
        return false;
    flounces->anchors = anchors;
    Buffer *copy = device_output(context->device, anchors, bytes);
    placer_pose_at_rest(placer);
    placer_anchor(placer, placer->drape.depths, true);
    device_copy(context->device, copy, 0, placer->anchors, 0, bytes);
    return device_download(context->device, copy, error);
}

bool flounces_plan(const StageContext *context, Placer *placer, const Chart *chart, LayerMesh *mesh,
                   Flounces *flounces, Error *error)
{
    const LayerSettings *settings = context->params;
    *flounces = (Flounces){{mesh, settings->count, settings->tier_side == TIERS_INSIDE,
                            (float)settings->ruffle_irregularity, 1, context->shot->seed}};
    flounces->fullness_map = painted_map(context, "fullness_scale");
    flounces->frill_map = painted_map(context, "frill_scale");
    if (!download_anchors(context, placer, flounces, error))
        return false;
    divide_layers(settings, chart, mesh);
    flounces->gathers.each = ARENA_ARRAY(context->scratch, Gather, mesh->sheet_count);
    if (!arena_ok(context->scratch, error))
        return false;
    for (int i = 0; i < mesh->sheet_count; i++) {
        float fullness = fullness_of(settings, mesh->sheets[i].layer);
        Extent extent = mesh->sheets[i].extent;
        Band band = band_near(flounces, &placer->outfit->surface, chart, mesh->sheets[i].frill_top);
        float height =
            usual_height(&flounces->gathers, band, (extent.bottom - extent.top) * chart->length);
        int folds = settings->ruffles == PARAM_UNSET
                        ? folds_for(&flounces->gathers, band, height, fullness)
                        : settings->ruffles;
        flounces->gathers.each[i] = (Gather){extent.top,
                                             extent.bottom,
                                             mesh->sheets[i].frill_top,
                                             mesh->sheets[i].layer,
                                             folds,
                                             fullness > 1 ? height : 0,
                                             frill_height(&flounces->gathers, band, folds)};
        flounces->gathers.billow = min_f(flounces->gathers.billow, (fullness - 1) / 0.6f);
        flounces->most_folds = max_i(flounces->most_folds, folds);
    }
    gathers_draw(&flounces->gathers, context->device, context->scratch);
    return arena_ok(context->scratch, error);
}

static float painted_under(const float *map, const Binding *binding)
{
    float first = painted_at(map, binding->corners[0]);
    return first + binding->second_weight * (painted_at(map, binding->corners[1]) - first) +
           binding->third_weight * (painted_at(map, binding->corners[2]) - first);
}

/* A fullness and a frill for each of the pattern's points, or NULL if neither is painted. */
static Buffer *upload_paints(const StageContext *context, const Flounces *flounces)
{
    const LayerMesh *mesh = flounces->gathers.mesh;
    size_t count = 2 * (size_t)mesh->pattern_points;
    float *paints = flounces->fullness_map || flounces->frill_map
                        ? ARENA_UNFILLED(context->scratch, float, count)
                        : NULL;
    for (size_t i = 0; paints && i < count; i++)
        paints[i] = painted_under(i % 2 ? flounces->frill_map : flounces->fullness_map,
                                  &mesh->bindings[i / 2]);
    return paints ? device_input(context->device, paints, count * sizeof *paints) : NULL;
}

typedef struct {
    int count;
    Buffer *buffer;
} Runs;

/* Of the points that some sheet has within its `wanted` range. */
static Runs list_runs(const StageContext *context, const LayerMesh *mesh, const LayerSpan *wanted)
{
    PointRun *runs = ARENA_UNFILLED(context->scratch, PointRun,
                                    mesh->pattern_points / 8 + 4 * mesh->sheet_count + 1);
    int count = 0;
    for (int first = 0, end; runs && first < mesh->pattern_points; first = end) {
        bool is_wanted = false;
        end = mesh->pattern_points;
        for (int i = 0; i < mesh->sheet_count; i++) {
            int stops[] = {mesh->spans[i].first, mesh->spans[i].end, wanted[i].first,
                           wanted[i].end};
            for (int k = 0; k < COUNT_OF(stops); k++)
                end = stops[k] > first ? min_i(end, stops[k]) : end;
            is_wanted |= wanted[i].first <= first && first < wanted[i].end;
        }
        for (; is_wanted && first < end; first += 8)
            runs[count++] = (PointRun){first, min_i(end - first, 8)};
    }
    return (Runs){count,
                  count ? device_input(context->device, runs, (size_t)count * sizeof *runs) : NULL};
}

static void share_runs(Device *device, const Gathers *gathers, const Sheets *sheets, Runs runs,
                       Buffer *paints)
{
    device_upload(device, gathers->table);
    launch_gathers_share(device, runs.count, gathers->rules, paints != NULL, runs.buffer,
                         sheets->spans, gathers->table, gathers->strays, sheets->chart,
                         paints ? paints : sheets->chart, sheets->shares);
}

/* Sets the fullness that each flounce reaches, and leaves 0 for one that has no edge. */
static bool fit_heights(const StageContext *context, Flounces *flounces, const Sheets *sheets,
                        float fullness[MAX_SHEETS], Error *error)
{
    const LayerMesh *mesh = sheets->mesh;
    FlounceEdges edges;
    if (!flounce_edges_open(context, sheets, flounces->anchors, gathers_mean(&flounces->gathers),
                            &edges, error))
        return false;
    Runs runs = list_runs(context, mesh, edges.points);
    for (int round = 0; round <= FITTING_ROUNDS && edges.count; round++) {
        share_runs(context->device, &flounces->gathers, sheets, runs, NULL);
        if (!flounce_edges_measure(&edges, context->device, sheets, fullness, error))
            return false;
        for (int i = 0; i < mesh->sheet_count && round < FITTING_ROUNDS; i++) {
            float wanted = fullness_of(context->params, mesh->sheets[i].layer),
                  *height = &flounces->gathers.each[i].height;
            float change =
                sqrt_f((wanted * wanted - 1) / max_f(fullness[i] * fullness[i] - 1, 1e-3f));
            *height = min_f(*height * change, MOST_HEIGHT);
        }
    }
    return true;
}

static void report_fullness(const StageContext *context, const LayerMesh *mesh,
                            const float *fullness)
{
    const LayerSettings *settings = context->params;
    double least[MAX_LAYERS] = {0};
    bool falls_short = false;
    for (int i = 0; i < mesh->sheet_count; i++) {
        int layer = mesh->sheets[i].layer;
        if (fullness[i] > 0 && (least[layer] == 0 || fullness[i] < least[layer]))
            least[layer] = fullness[i];
        falls_short |= fullness[i] > 0 && fullness[i] < 0.9f * fullness_of(settings, layer);
    }
    report_numbers(context->report, "fullness", least, settings->count);
    if (falls_short)
        report_warn(context->report, "there is no room for folds as deep as `fullness` needs: give "
                                     "more `ruffles` or `depth`, or a smaller `count`");
}

bool flounces_gather(const StageContext *context, Flounces *flounces, const Sheets *sheets,
                     Error *error)
{
    const LayerMesh *mesh = sheets->mesh;
    float fullness[MAX_SHEETS] = {0};
    if (!fit_heights(context, flounces, sheets, fullness, error))
        return false;
    report_fullness(context, mesh, fullness);
    Runs runs = list_runs(context, mesh, mesh->spans);
    share_runs(context->device, &flounces->gathers, sheets, runs, upload_paints(context, flounces));
    return arena_ok(context->scratch, error);
}
