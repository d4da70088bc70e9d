/* sample.post: a turned post and guides that wind round it, to try cords on. */
#include "lib/maths_double.h"
#include "stages/stage.h"

enum { OUT_COLLIDER, OUT_GUIDE, GUIDE_POINTS_PER_TURN = 32 };

typedef struct {
    int columns, rows, guides;
    double relief;
    Track turns, sway;
} Settings;

static const Param params[] = {
    {PARAM(Settings, columns, PARAM_INTEGER), .initial = {48}, .min = 3, .max = 4096,
     .help = "Faces round the post."},
    {PARAM(Settings, rows, PARAM_INTEGER), .initial = {48}, .min = 1, .max = 4096,
     .help = "Faces up the post."},
    {PARAM(Settings, relief, PARAM_NUMBER), .initial = {0.25}, .max = 0.5,
     .help = "The depth of its waists and flutes, as a part of its radius. 0 is a cylinder."},
    {PARAM(Settings, guides, PARAM_INTEGER), .initial = {1}, .min = 1, .max = 100000,
     .help = "How many guides start at even angles round it."},
    {PARAM(Settings, turns, PARAM_NUMBER), .keyable = true, .initial = {3}, .max = 100,
     .help = "How often each guide winds round it."},
    {PARAM(Settings, sway, PARAM_NUMBER), .keyable = true, .min = -1, .max = 1,
     .help = "How far its top bends over, in radii."},
    {0},
};

/* In metres, Y-up. */
#define HEIGHT 1.0
#define RADIUS 0.12
#define GUIDE_RADIUS 0.32

typedef void Placer(const StageContext *context, int count, double frame, float *points);

static void store_point(const StageContext *context, float *points, int point, Vec3d at)
{
    at = vec3d_scale(at, 1 / context->shot->meters_per_unit);
    vec3_store(points, point, shot_from_y(context->shot, vec3d_narrow(at)));
}

/* The same in every row. */
typedef struct {
    SinCos_d turn;
    double flute;
} Column;

static void place_post(const StageContext *context, int count, double frame, float *points)
{
    const Settings *settings = context->params;
    const Column *columns = context->model;
    double sway = RADIUS * track_number(&settings->sway, frame);
    for (int row = 0, point = 0; point < count; row++) {
        double up = (double)row / settings->rows, waist = 0.8 * sincos_turns_d(2 * up).cosine;
        for (const Column *column = columns; column < columns + settings->columns; column++) {
            double radius = RADIUS * (1 + settings->relief * (waist + column->flute));
            store_point(context, points, point++,
                        vec3d(radius * column->turn.sine + sway * up * up, HEIGHT * up,
                              radius * column->turn.cosine));
        }
    }
}

static void place_guides(const StageContext *context, int count, double frame, float *points)
{
    const Settings *settings = context->params;
    int each = count / settings->guides;
    double turns = track_number(&settings->turns, frame);
    for (int point = 0; point < count; point++) {
        int guide = point / each;
        double along = (double)(point % each) / (each - 1);
        SinCos_d turn = sincos_turns_d(along * turns + (double)guide / settings->guides - 0.25);
        store_point(context, points, point,
                    vec3d(GUIDE_RADIUS * turn.sine, HEIGHT * (0.1 + 0.8 * along),
                          GUIDE_RADIUS * turn.cosine));
    }
}

/* What does not move is placed once, here. */
static Array new_points(const StageContext *context, Placer *placer, int count, const Track *motion)
{
    if (motion->keys.count)
        return stage_array(context, VALUE_FLOAT, count, 3, true);
    Array points = array_unfilled(context->arena, VALUE_FLOAT, count, 3, PLAIN);
    if (points.data)
        placer(context, count, context->shot->rest_frame, points.data);
    return points;
}

/* Quads, and one face on top. */
static void join_post(const Settings *settings, IndexLists *faces)
{
    int columns = settings->columns, quads = columns * settings->rows;
    for (int quad = 0; quad < quads; quad++) {
        int next = quad - quad % columns + (quad + 1) % columns;
        const int32_t corners[] = {quad, next, next + columns, quad + columns};
        for (int corner = 0; corner < 4; corner++)
            faces->indices[4 * quad + corner] = corners[corner];
        faces->offsets[quad + 1] = 4 * quad + 4;
    }
    for (int column = 0; column < columns; column++)
        faces->indices[4 * quads + column] = quads + column;
    faces->offsets[quads + 1] = 4 * quads + columns;
}

static double most_turns(const Track *turns)
{
    double most = 1;
    for (int key = 0; key < max_i(turns->keys.count, 1); key++)
        most = max_d(most, turns->values[key]);
    return most;
}

static bool prepare(StageContext *context, Error *error)
{
    const Settings *settings = context->params;
    Geometry *post = &context->outputs[OUT_COLLIDER], *guide = &context->outputs[OUT_GUIDE];
    int quads = settings->columns * settings->rows;
    int each = (int)(GUIDE_POINTS_PER_TURN * most_turns(&settings->turns)) + 1;
    Column *columns = context->model = ARENA_ARRAY(context->scratch, Column, settings->columns);
    if (!columns)
        return arena_ok(context->scratch, error);
    for (int column = 0; column < settings->columns; column++) {
        double round = (double)column / settings->columns;
        columns[column] = (Column){sincos_turns_d(round), 0.2 * sincos_turns_d(6 * round).cosine};
    }
    post->material = MATERIAL_WOOD;
    post->faces = index_lists_new(context->arena, quads + 1, 4 * quads + settings->columns);
    guide->curves = index_lists_uniform(context->arena, settings->guides, each);
    post->points = new_points(context, place_post, quads + settings->columns, &settings->sway);
    guide->points = new_points(context, place_guides, settings->guides * each, &settings->turns);
    if (!arena_ok(context->arena, error))
        return false;
    join_post(settings, &post->faces);
    return true;
}

static bool advance(StageContext *context, Frames frames, Error *error)
{
    (void)error;
    Placer *const placers[] = {[OUT_COLLIDER] = place_post, [OUT_GUIDE] = place_guides};
    for (int port = 0; port < COUNT_OF(placers); port++) {
        const Array *points = &context->outputs[port].points;
        if (points->keys.count)
            placers[port](context, points->count, frames.at[0],
                          stage_output_on_host(context, points));
    }
    return true;
}

const Stage sample_post_stage = {
    .kind = "sample.post",
    .summary = "Makes a turned post a metre high, and guides that wind round it, to try cords on.",
    .outputs = {{"collider", "The post, which is open underneath.", HOLDS_FACES},
                {"guide", "Helices that rise round it.", HOLDS_CURVES}},
    .params = params,
    .params_size = sizeof(Settings),
    .host_only = true,
    .needs = stage_needs_asked_frames,
    .ignores_shot_end = true,
    .prepare = prepare,
    .advance = advance,
};
