/* petticoat.layers: ruffled layers inside a garment, each at a share of the packed radius.
 *
 * After "Procedural Petticoats in Shrek 2" (Matt Baer). The paper keeps points apart; this also
 * refines the layers for their ruffles, filters their depth in time, checks that whole triangles
 * do not cross, and makes the layers shallower where they would. */
#include "stages/petticoat/flounces.h"
#include "stages/petticoat/layer_crew.h"
#include "stages/petticoat/layer_report.h"
#include "stages/petticoat/slicing.h"

/* Enough for ruffles to grow and wander smoothly under a garment of a single row. */
enum { EDGES_DOWN = 8 };

/* Sewn folds are much the same size all round. So for each unit of `depth`, gathered layers go no
 * deeper than this share of their distance from the axis. */
#define GATHERED_DEPTH 0.16f

static const AttributeInfo attributes[] = {
    {"radius", "garment", DOMAIN_POINT, VALUE_FLOAT, 1, .read = true,
     .help = "From petticoat.pack. Without it and `inward`, the garment is packed here, with the "
             "default settings.",
     .role = ROLE_LENGTH},
    {"inward", "garment", DOMAIN_POINT, VALUE_FLOAT, 3, .read = true,
     .help = "From petticoat.pack.", .role = ROLE_NORMAL},
    {"weld", "garment", DOMAIN_POINT, VALUE_INT, 1, .read = true,
     .help = "From petticoat.pack; otherwise the seams are found here."},
    {"mask", "garment", DOMAIN_POINT, VALUE_FLOAT, 1, .read = true,
     .help = "Layers go only where this is at least 0.5 at the rest frame.", .role = ROLE_NUMBER},
    {"depth_scale", "garment", DOMAIN_POINT, VALUE_FLOAT, 1, .read = true,
     .help = "Multiplies the layers' depth, within the balls. Like the other scales it is read at "
             "the rest frame, from 0 to 4.",
     .role = ROLE_NUMBER},
    {"below_hem_scale", "garment", DOMAIN_POINT, VALUE_FLOAT, 1, .read = true,
     .help = "On the hem, multiplies how far the layers hang past it.", .role = ROLE_NUMBER},
    {"fullness_scale", "garment", DOMAIN_POINT, VALUE_FLOAT, 1, .read = true,
     .help = "Multiplies the depth of gathered layers' folds.", .role = ROLE_NUMBER},
    {"frill_scale", "garment", DOMAIN_POINT, VALUE_FLOAT, 1, .read = true,
     .help = "Multiplies the depth of the frills' folds.", .role = ROLE_NUMBER},
    {"lag_scale", "garment", DOMAIN_POINT, VALUE_FLOAT, 1, .read = true,
     .help = "Multiplies how far the layers trail.", .role = ROLE_NUMBER},
    {"uv", "layers", DOMAIN_CORNER, VALUE_FLOAT, 2, .written = true,
     .help = "The garment's own; if it has none, round the skirt and from hem to waist.",
     .role = ROLE_NUMBER},
    {"layer", "layers", DOMAIN_FACE, VALUE_INT, 1, .written = true,
     .help = "0 is the layer nearest the garment."},
    {"tier", "layers", DOMAIN_FACE, VALUE_INT, 1, .written = true,
     .help = "In gathered layers, 0 is the top flounce."},
    {"in_frill", "layers", DOMAIN_FACE, VALUE_INT, 1, .written = true,
     .help = "In gathered layers, 1 in a frill and 0 elsewhere."},
    {0},
};

static FrameNeeds needs(const void *given, const Shot *shot)
{
    (void)shot;
    LayerSettings settings = layer_settings_chosen(given);
    return (FrameNeeds){.asked = true,
                        .rest = true,
                        .window = layer_window(settings.steadiness, settings.repair) +
                                  lag_window(settings.lag)};
}

static double estimate_points(const void *given, double input_points)
{
    LayerSettings settings = layer_settings_chosen(given);
    double rows = sqrt(input_points / 4),
           ruffles = settings.ruffles == PARAM_UNSET ? MOST_FOLDS : settings.ruffles;
    return settings.count * (input_points / 2 + rows * ruffles * settings.ruffle_detail);
}

/* The search for doubts has about an item for each eight triangles. */
static double parallel_width(const StageContext *context, int frames)
{
    (void)frames;
    return estimate_points(context->params, context->inputs[PORT_GARMENT]->points.count) / 4;
}

static bool check_indices(const char *name, NumberList list, int count, Error *error)
{
    for (int i = 0; i < list.count; i++)
        if (list.values[i] >= count)
            return stage_refuse_param(name, error, "there is no point %.0f: the garment has %d",
                                      list.values[i], count);
    return true;
}

/* The garment's `weld`, or NULL if it has none. */
static bool read_weld(const StageContext *context, const int32_t **weld, Error *error)
{
    const Array *array = geometry_attribute(context->inputs[PORT_GARMENT], DOMAIN_POINT, "weld");
    int32_t *values = array ? ARENA_ARRAY(context->scratch, int32_t, array->count) : NULL;
    *weld = values;
    if (!values)
        return arena_ok(context->scratch, error);
    array_sample_ints(array, context->shot->rest_frame, values);
    for (int point = 0; point < array->count; point++)
        if (values[point] < 0 || values[point] > point || values[values[point]] != values[point])
            return stage_refuse_input(context, PORT_GARMENT, error,
                                      "`weld` of point %d is %d, which is not the point itself or "
                                      "an earlier one that stands for itself",
                                      point, values[point]);
    return true;
}

/* A garment that is crumpled at rest has triangles that reach far round the axis, and would be cut
 * into millions. */
static int choose_edges_around(const StageContext *context, const Surface *surface,
                               const Chart *chart, int ruffles)
{
    const LayerSettings *settings = context->params;
    if (!ruffles || !chart_is_crumpled(surface, chart))
        return ruffles * settings->ruffle_detail;
    report_warn(context->report, "the garment is too crumpled at the rest frame for ruffles to be "
                                 "drawn in full: choose a `rest_frame` in which it hangs open");
    return 0;
}

/* A sheet for each layer, not yet refined for any ruffles. */
static void plan_whole_layers(const LayerSettings *settings, const Chart *chart, LayerMesh *mesh)
{
    *mesh = (LayerMesh){.edges_down = EDGES_DOWN, .sheet_count = settings->count};
    for (int layer = 0; layer < settings->count; layer++) {
        Extent extent = layer_extent(settings, layer, chart->length);
        mesh->sheets[layer] = (Sheet){extent, extent.bottom, layer};
    }
}

static bool cut_layers(const StageContext *context, const Surface *surface, const Chart *chart,
                       LayerMesh *mesh, Geometry *layers, Error *error)
{
    Arena passing = {.budget = context->scratch->budget};
    const float *mask = painted_map(context, "mask");
    Pattern pattern;
    Slicing masking = {FIELD_MASK, (const float[]){0.5f, 1}, 2};
    bool ok = pattern_open(surface, chart, mask, &passing, &pattern, error) &&
              (!mask || pattern_slice(&pattern, &masking, error)) &&
              layer_mesh_build(context, &pattern, mesh, layers, error);
    arena_free(&passing);
    return ok;
}

typedef struct {
    Outfit outfit;
    Slopes slopes;
    LayerMesh mesh;
    Placer placer;
    LayerFrames frames;
    LayerCrew crew;
    LayerReport report;
} Model;

static bool chart_garment(const StageContext *context, Outfit *outfit, Chart *chart, Error *error)
{
    const LayerSettings *settings = context->params;
    int count = context->inputs[PORT_GARMENT]->points.count;
    const int32_t *weld;
    return check_indices("waist", settings->waist, count, error) &&
           check_indices("hem", settings->hem, count, error) && read_weld(context, &weld, error) &&
           outfit_open(context, weld, false, outfit, error) &&
           chart_build(context->device, &outfit->surface, settings->waist, settings->hem,
                       &outfit->surface.setup, chart, error);
}

static bool open_hang(const StageContext *context, const Chart *chart, Error *error)
{
    const LayerSettings *settings = context->params;
    Model *model = context->model;
    float past = layer_mesh_bottom(&model->mesh) - 1;
    if (past > 1)
        return stage_refuse_param(
            "below_hem", error, "layers can hang at most the skirt's own length, %g, below its hem",
            chart->length);
    if (past > 0 && !chart->hem_points)
        return stage_refuse_input(
            context, PORT_GARMENT, error,
            "the garment has no open edge at the bottom for layers to hang below");
    HangSettings hang = {past > 0 || settings->below_hem.count,
                         layers_are_gathered(settings) ? GATHERED_DEPTH * (float)settings->depth
                                                       : 0,
                         max_f(past, 0) * chart->length, settings->floor, settings->lag};
    return hang_open(context, &model->outfit, chart, hang, &model->placer.hang, error);
}

static bool open_placer(const StageContext *context, const Chart *chart, Error *error)
{
    const LayerSettings *settings = context->params;
    Model *model = context->model;
    Outfit *outfit = &model->outfit;
    Placer *placer = &model->placer;
    *placer = (Placer){outfit};
    int most_batch = settings->repair ? batch_for_crew(context, 0) : 1;
    if ((!room_is_given(context->inputs[PORT_GARMENT]) &&
         !slopes_open(outfit, context->scratch, &model->slopes, error)) ||
        !room_open(context, outfit, &model->slopes, settings->steadiness,
                   2 * layer_window(settings->steadiness, settings->repair) + 1 + most_batch,
                   &placer->room, error))
        return false;
    placer->drape = drape_new(outfit, chart, (float)settings->depth, (float)settings->smoothness,
                              context->scratch);
    placer_open(placer);
    return arena_ok(context->scratch, error) && open_hang(context, chart, error);
}

static bool cut_sheets(StageContext *context, const Chart *chart, int ruffles, Error *error)
{
    Model *model = context->model;
    const Surface *surface = &model->outfit.surface;
    Geometry *layers = &context->outputs[0];
    model->mesh.is_checked = ((const LayerSettings *)context->params)->repair;
    model->mesh.edges_around = choose_edges_around(context, surface, chart, ruffles);
    if (!cut_layers(context, surface, chart, &model->mesh, layers, error))
        return false;
    layers->material = MATERIAL_CLOTH;
    layers->points = stage_array(context, VALUE_FLOAT, model->mesh.point_count, 3, true);
    model->placer.sheets = sheets_new(context->device, &model->mesh, &layers->faces);
    return arena_ok(context->scratch, error);
}

static bool make_ruffles(StageContext *context, const Chart *chart, Ruffling *ruffling,
                         Error *error)
{
    const LayerSettings *settings = context->params;
    Model *model = context->model;
    *ruffling = ruffling_of(settings, context->shot->seed);
    if (!cut_sheets(context, chart, settings->ruffle_depth > 0 ? settings->ruffles : 0, error))
        return false;
    sheets_ruffle(context->device, &model->placer.sheets, *ruffling);
    return true;
}

/* `ruffling` is set to where the layers lie on average. */
static bool make_flounces(StageContext *context, const Chart *chart, Ruffling *ruffling,
                          Error *error)
{
    Model *model = context->model;
    Flounces flounces;
    if (!flounces_plan(context, &model->placer, chart, &model->mesh, &flounces, error))
        return false;
    *ruffling = gathers_mean(&flounces.gathers);
    return cut_sheets(context, chart, flounces.most_folds, error) &&
           flounces_gather(context, &flounces, &model->placer.sheets, error);
}

static bool open_checks(const StageContext *context, const Chart *chart, Ruffling ruffling,
                        Error *error)
{
    const LayerSettings *settings = context->params;
    Model *model = context->model;
    int batch = batch_for_crew(context, model->mesh.point_count);
    model->crew.frames = &model->frames;
    if (!layer_frames_open(context, &model->placer, chart, &model->slopes, least_share(ruffling),
                           settings->steadiness, batch, &model->frames, error))
        return false;
    if (batch == 1)
        return true;
    model->crew.crew = crew_new(context->device, context->scratch);
    return arena_ok(context->scratch, error) &&
           repairer_need_slopes(&model->frames.repairer, error);
}

static bool open_model(StageContext *context, Error *error)
{
    LayerSettings *settings = context->params;
    Model *model = context->model;
    Chart chart;
    if (!chart_garment(context, &model->outfit, &chart, error))
        return false;
    layer_settings_complete(settings, chart.length, context->arena);
    plan_whole_layers(settings, &chart, &model->mesh);
    Ruffling ruffling;
    return open_placer(context, &chart, error) &&
           (layers_are_gathered(settings) ? make_flounces : make_ruffles)(context, &chart,
                                                                          &ruffling, error) &&
           layer_report_open(context, &model->placer, &chart, ruffling, settings->repair,
                             &model->report, error) &&
           (!settings->repair || open_checks(context, &chart, ruffling, error));
}

static bool prepare(StageContext *context, Error *error)
{
    Model *model = context->model = ARENA_NEW(context->scratch, Model);
    if (!arena_ok(context->scratch, error))
        return false;
    bool ok = open_model(context, error);
    arena_free(&model->outfit.surface.setup);
    return ok;
}

static bool advance_unchecked(StageContext *context, double frame, Buffer *points, Error *error)
{
    Model *model = context->model;
    const Repair none = {model->placer.drape.depths};
    placer_pose(&model->placer, frame);
    placer_place(&model->placer, none.depths, true, points, 0);
    return !context->report ||
           layer_report_frame(&model->report, frame, &none, context->report, error);
}

static bool advance(StageContext *context, Frames frames, Error *error)
{
    Model *model = context->model;
    LayerFrames *made = &model->frames;
    LayerTarget target = {stage_output(context, &context->outputs[0].points), 0,
                          context->report != NULL};
    if (!((const LayerSettings *)context->params)->repair)
        return advance_unchecked(context, frames.at[0], target.points, error);
    while (target.place < frames.count) {
        const double *at = frames.at + target.place;
        int run = layer_crew_run_length(&model->crew, (Frames){frames.count - target.place, at});
        bool has_crew = run > 1 && run >= model->crew.crew.size;
        int count = has_crew ? run : 1;
        if (has_crew ? !layer_crew_make(&model->crew, (int)at[0], run, target, error)
                     : !layer_frames_make(made, &made->repairer, at[0], target, error))
            return false;
        for (int i = 0; context->report && i < count; i++)
            if (!layer_report_frame(&model->report, at[i], layer_frames_repair(made, at[i]),
                                    context->report, error))
                return false;
        target.place += count;
    }
    return true;
}

static bool finish(StageContext *context, Error *error)
{
    Model *model = context->model;
    return layer_report_close(&model->report, context->report, error);
}

const Stage petticoat_layers_stage = {
    .kind = "petticoat.layers",
    .summary = "Lines a skirt with ruffled layers that follow it and cross nothing.",
    .inputs = {{"garment", "The skirt, usually from petticoat.pack.", HOLDS_FACES},
               {"body", "What the skirt is worn over.", HOLDS_FACES}},
    .outputs = {{"layers", "Triangles, one layer after another from the outermost.", HOLDS_FACES}},
    .params = layer_params,
    .params_size = sizeof(LayerSettings),
    .attributes = attributes,
    .check = layer_settings_check,
    .needs = needs,
    .estimate_points = estimate_points,
    .parallel_width = parallel_width,
    .prepare = prepare,
    .advance = advance,
    .finish = finish,
};
