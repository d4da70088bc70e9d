/* petticoat.pack: for each garment point, the largest ball tangent there that touches neither the
 * body nor the garment.
 *
 * After "Procedural Petticoats in Shrek 2" (Matt Baer), which adjusts each radius until it fits.
 * Here each triangle's limit has a closed form, so one traversal is exact. A mesh would cut its own
 * tangent balls, so they are lifted off it by a clearance. Two clamps then make the radii safe to
 * build on: no triangle may turn over, and no radius exceeds a neighbour's by more than their edge.
 */
#include "petticoat_pack_kernels.h"
#include "stages/petticoat/packer.h"
#include "stages/petticoat/spheres.h"
#include "stages/petticoat/tallies.h"

#include <string.h>

enum { OUT_GARMENT, OUT_SPHERES, OUT_SPHERE };

typedef struct {
    PackSettings pack;
    bool flip, spheres;
    int sphere_step;
} Settings;

_Static_assert(offsetof(Settings, pack) == 0, "the table's rows address both structs");

static const Param params[] = {
    {PARAM(PackSettings, accuracy, PARAM_NUMBER), .unit = UNIT_LENGTH, .max = PARAM_LIMIT,
     .help = "How much smaller than the best a ball may be, for speed. It is never larger. 0 is "
             "exact."},
    {PARAM(PackSettings, clearance, PARAM_NUMBER), .unit = UNIT_LENGTH, .max = PARAM_LIMIT,
     .automatic = "1/300 of the garment's width",
     .help = "How far each ball is lifted off the garment. Raise it if noise or coarse facets "
             "keep the balls small."},
    {PARAM(PackSettings, max_radius, PARAM_NUMBER), .unit = UNIT_LENGTH, .max = PARAM_LIMIT,
     .above_min = true, .automatic = "half the garment's width",
     .help = "The largest radius, for points with nothing in front of them."},
    {PARAM(PackSettings, smoothing, PARAM_INTEGER), .max = 256,
     .automatic = "one from 1,000 triangles, and one more for each 20,000, up to 32",
     .help = "Passes of averaging over the inward directions, which steadies them on a fine mesh."},
    {PARAM(PackSettings, clamp, PARAM_FLAG), .initial = {1},
     .help = "Shrinks radii that would turn a triangle over, change faster than the distance "
             "between points, or lie beyond a body that is within the clearance. Off gives the "
             "largest balls as they are."},
    {PARAM(Settings, flip, PARAM_FLAG),
     .help = "Packs the other side of the garment than the one found to be its inside."},
    {PARAM(Settings, spheres, PARAM_FLAG), .help = "Also returns the balls, to look at."},
    {PARAM(Settings, sphere_step, PARAM_INTEGER), .initial = {1}, .min = 1, .max = PARAM_LIMIT,
     .help = "Returns the ball of every so many points."},
    {0},
};

static const AttributeInfo attributes[] = {
    {"radius", "garment", DOMAIN_POINT, VALUE_FLOAT, 1, .written = true,
     .help = "The ball's radius. Its centre is `radius` + `clearance` along `inward`.",
     .role = ROLE_LENGTH},
    {"inward", "garment", DOMAIN_POINT, VALUE_FLOAT, 3, .written = true,
     .help = "The unit direction from the point to its ball's centre.", .role = ROLE_NORMAL},
    {"weld", "garment", DOMAIN_POINT, VALUE_INT, 1, .written = true,
     .help = "The first point that always lies where this one does, as along a seam."},
    {"scale", "spheres", DOMAIN_POINT, VALUE_FLOAT, 0, .written = true,
     .help = "The radius of an instance of the unit sphere.", .role = ROLE_SCALE},
    {0},
};

typedef struct {
    Outfit outfit;
    Slopes slopes;
    Packer packer;
} Hand;

typedef struct {
    Crew crew;
    Hand *hands;
    Array radius, inward;
    Tallies tallies;
    double radius_sum;
    int reported_frames, most_tight;
} Model;

static bool open_hands(const StageContext *context, Model *model, Error *error)
{
    Settings *settings = context->params;
    Arena *arena = context->scratch;
    if (!settings->spheres && batch_for_crew(context, 0) > 1)
        model->crew = crew_new(context->device, arena);
    Hand *own = model->hands = ARENA_ARRAY(arena, Hand, max_i(model->crew.size, 1));
    if (!arena_ok(arena, error))
        return false;
    bool is_open = outfit_open(context, NULL, settings->flip, &own->outfit, error);
    arena_free(&own->outfit.surface.setup);
    if (!is_open)
        return false;
    pack_settings_complete(&settings->pack, &own->outfit.surface);
    if (!slopes_open(&own->outfit, arena, &own->slopes, error) ||
        !packer_open(context, &own->outfit, &own->slopes, &settings->pack, &own->packer, error))
        return false;
    for (int hand = 1; hand < model->crew.size; hand++) {
        Hand *twin = &model->hands[hand];
        twin->outfit = outfit_twin(&own->outfit, model->crew.hands[hand], arena);
        twin->slopes = slopes_twin(&own->slopes, &twin->outfit);
        twin->packer = packer_twin(&own->packer, &twin->outfit, &twin->slopes, arena);
    }
    return arena_ok(arena, error);
}

static bool prepare(StageContext *context, Error *error)
{
    Settings *settings = context->params;
    Model *model = context->model = ARENA_NEW(context->scratch, Model);
    if (!arena_ok(context->scratch, error))
        return false;
    Geometry *garment = &context->outputs[OUT_GARMENT];
    *garment = *context->inputs[PORT_GARMENT];
    model->radius = stage_attribute(context, garment, DOMAIN_POINT, "radius", VALUE_FLOAT, 1, true);
    model->inward = stage_attribute(context, garment, DOMAIN_POINT, "inward", VALUE_FLOAT, 3, true);
    Array weld =
        geometry_add_attribute(garment, context->arena, DOMAIN_POINT, "weld", VALUE_INT, 1, PLAIN);
    if (settings->spheres) {
        context->outputs[OUT_SPHERE] = unit_sphere(context->arena);
        context->outputs[OUT_SPHERES] =
            spheres_new(context, (weld.count - 1) / settings->sphere_step + 1,
                        &context->output_names[OUT_SPHERE]);
    }
    if (!arena_ok(context->arena, error) || !open_hands(context, model, error))
        return false;
    const Outfit *outfit = &model->hands->outfit;
    memcpy(weld.data, outfit->surface.weld, (size_t)weld.count * sizeof(int32_t));
    model->tallies = tallies_new(outfit, context->scratch);
    stage_tally_memory(context, &model->radius_sum, sizeof model->radius_sum);
    stage_tally_memory(context, &model->reported_frames, sizeof model->reported_frames);
    stage_tally_memory(context, &model->most_tight, sizeof model->most_tight);
    return arena_ok(context->scratch, error);
}

static bool collect_tallies(Model *model, Report *report, Error *error)
{
    Tallies *tallies = &model->tallies;
    if (!tallies_download(tallies, error))
        return false;
    for (int index = 0; index < tallies->count; index++) {
        int tight = 0;
        for (int group = 0; group < tallies->groups; group++) {
            model->radius_sum += tallies_of(tallies, index)[group].room;
            tight += __builtin_popcount(tallies_of(tallies, index)[group].is_tight);
        }
        report_worst(report, "max_tight_points", tight, tallies->frames[index]);
        model->most_tight = max_i(model->most_tight, tight);
    }
    model->reported_frames += tallies->count;
    tallies->count = 0;
    return true;
}

static void place_spheres(const StageContext *context, Buffer *garment, Buffer *radius,
                          Buffer *inward)
{
    const Settings *settings = context->params;
    const Geometry *spheres = &context->outputs[OUT_SPHERES];
    Buffer *centres = stage_output(context, &spheres->points);
    launch_pack_spheres(context->device, spheres->points.count, settings->sphere_step,
                        (float)settings->pack.clearance, garment, radius, inward, centres,
                        stage_output(context, geometry_attribute(spheres, DOMAIN_POINT, "scale")));
}

typedef struct {
    const Hand *hands;
    Frames frames;
    Buffer *radius, *inward;
} Batch;

static bool pack_frame(void *data, int hand, int place)
{
    const Batch *batch = data;
    packer_pack(&batch->hands[hand].packer, batch->frames.at[place], place, batch->radius,
                batch->inward);
    return true;
}

static bool advance(StageContext *context, Frames frames, Error *error)
{
    const Settings *settings = context->params;
    Model *model = context->model;
    Outfit *outfit = &model->hands->outfit;
    Batch batch = {model->hands, frames, stage_output(context, &model->radius)};
    batch.inward = stage_output(context, &model->inward);
    /* Frames cost much the same, so any that are left over would leave hands idle. */
    int dealt = model->crew.size ? frames.count - frames.count % model->crew.size : 0;
    if (dealt)
        crew_deal(&model->crew, 0, dealt, pack_frame, &batch);
    for (int place = dealt; place < frames.count; place++)
        pack_frame(&batch, 0, place);
    if (settings->spheres)
        place_spheres(context, feed_frame(&outfit->garment, frames.at[0]), batch.radius,
                      batch.inward);
    for (int place = 0; context->report && place < frames.count; place++) {
        launch_pack_tally(context->device, model->tallies.groups, outfit->surface.point_count,
                          place, tallies_add(&model->tallies, frames.at[place]),
                          (float)settings->pack.clearance, outfit->wings.offsets, batch.radius,
                          model->tallies.buffer);
        if (model->tallies.count == model->tallies.capacity &&
            !collect_tallies(model, context->report, error))
            return false;
    }
    return true;
}

static bool finish(StageContext *context, Error *error)
{
    Model *model = context->model;
    if (!collect_tallies(model, context->report, error))
        return false;
    const Surface *surface = &model->hands->outfit.surface;
    int used = model->hands->slopes.member_count, welded = 0;
    for (int point = 0; point < surface->point_count; point++)
        welded += surface->weld[point] != point;
    report_number(context->report, "mean_radius",
                  model->radius_sum / used / max_i(model->reported_frames, 1));
    report_number(context->report, "welded_points", welded);
    if (model->most_tight > used / 2.0)
        report_warn(context->report,
                    "%d of %d points have less room than the clearance: the garment is tight, "
                    "or rougher than the clearance, or needs `flip`",
                    model->most_tight, used);
    return true;
}

static double parallel_width(const StageContext *context, int frames)
{
    (void)frames;
    return context->inputs[PORT_GARMENT]->points.count / (8.0 * PACKETS_PER_RUN);
}

const Stage petticoat_pack_stage = {
    .kind = "petticoat.pack",
    .summary = "Finds the room under a garment: the largest ball that fits at each of its points.",
    .inputs = {{"garment", "The skirt: any faces, wound either way.", HOLDS_FACES},
               {"body", "What the skirt is worn over.", HOLDS_FACES}},
    .outputs = {{"garment", "The garment, with a ball at each point.", HOLDS_FACES},
                {"spheres", "The balls, if `spheres` is on.", HOLDS_POINTS, .optional = true},
                {"sphere", "The unit sphere that they are instances of.", HOLDS_FACES,
                 .optional = true}},
    .params = params,
    .params_size = sizeof(Settings),
    .attributes = attributes,
    .ignores_shot_end = true,
    .parallel_width = parallel_width,
    .prepare = prepare,
    .advance = advance,
    .finish = finish,
};
