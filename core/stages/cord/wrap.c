/* cord.wrap: grows a cord along each guide curve, round whatever is in the way.
 *
 * After "Cords: Keyframe Control of Curves with Physical Properties" (Patrick Coleman and Karan
 * Singh), which gives no equations. Here the proportional step is the exact solution of
 * head' = stiffness (guide - head), and grazing points come from sweeping the sight line against
 * the inflated mesh, so neither depends on a step size. The steps are in kernels/cord. */
#include "lib/frames.h"
#include "stages/cord/cords.h"

enum { POINTS_PER_TURN = 120, MOST_AUTOMATIC_POINTS = 8192, SPARE_POINTS = 16 };

typedef enum {
    PRESET_NONE,
    PRESET_STRING,
    PRESET_ROPE,
    PRESET_WIRE,
    PRESET_RUBBER_BAND
} PresetName;
static const char *const preset_names[] = {"none", "string", "rope", "wire", "rubber_band", NULL};

/* Stiffness is over the length of guide in which it turns by a radian. */
static const struct {
    float stiffness, elasticity;
} presets[] = {
    [PRESET_STRING] = {0, 0},
    [PRESET_ROPE] = {0.35f, 0.1f},
    [PRESET_WIRE] = {3, 0},
    [PRESET_RUBBER_BAND] = {0, 1},
};

typedef struct {
    int preset;
    Track stiffness, length, elasticity;
    double radius, width;
    bool tighten, history, smooth, separate;
    int points;
} Settings;

static const Param params[] = {
    {PARAM(Settings, preset, PARAM_CHOICE), .choices = preset_names,
     .help = "A material, which sets `stiffness` and `elasticity` unless they are given."},
    {PARAM(Settings, stiffness, PARAM_NUMBER), .keyable = true, .unit = UNIT_PER_LENGTH,
     .max = PARAM_LIMIT, .automatic = "the preset's, in proportion to each guide; or else 0",
     .help = "How closely the cord keeps to its guide: it rounds bends over about 1 / stiffness. "
             "0 is a string, which is straight between contacts."},
    {PARAM(Settings, length, PARAM_NUMBER), .keyable = true, .unit = UNIT_LENGTH,
     .max = PARAM_LIMIT, .above_min = true,
     .automatic = "what reaches the guide's end at the rest frame",
     .help = "The cord's own length. It stops short of the guide's end, or runs straight on."},
    {PARAM(Settings, elasticity, PARAM_NUMBER), .keyable = true, .max = 1,
     .automatic = "the preset's; or else 0 if `length` is given, and 1 if not",
     .help = "0 keeps the cord's length, and 1 stretches or shrinks it to end with the guide."},
    {PARAM(Settings, radius, PARAM_NUMBER), .unit = UNIT_LENGTH, .max = PARAM_LIMIT,
     .help = "Makes a thick cord, which keeps this far from every surface."},
    {PARAM(Settings, width, PARAM_NUMBER), .unit = UNIT_LENGTH, .max = PARAM_LIMIT,
     .help = "Makes a ribbon of this full width, which lies flat where it touches."},
    {PARAM(Settings, tighten, PARAM_FLAG),
     .help = "Lets contacts slide and let go until the cord is the shortest path of its wrap. "
             "Stiffness then has no effect."},
    {PARAM(Settings, history, PARAM_FLAG), .initial = {1},
     .help =
         "With `tighten`, follows the cord from the shot's start, so that it slides to a shorter "
         "wrap and does not pop there. Off makes each frame alone, which spares a late chunk "
         "the earlier frames."},
    {PARAM(Settings, smooth, PARAM_FLAG),
     .help = "Takes the guide to be a smooth curve through its points, not straight segments."},
    {PARAM(Settings, separate, PARAM_FLAG), .initial = {1},
     .help = "Keeps thick cords and ribbons out of themselves and one another. Coils lie side by "
             "side, ribbons in layers, and at a crossing the guides say which is on top."},
    {PARAM(Settings, points, PARAM_INTEGER), .min = CORD_MIN_POINTS, .max = CORD_MAX_POINTS,
     .automatic =
         "256, doubled until there are enough for the turns and contacts at the rest frame",
     .help = "Points in each cord, at every frame."},
    {0},
};

static const AttributeInfo attributes[] = {
    {"normal", "guide", DOMAIN_POINT, VALUE_FLOAT, 3, .read = true,
     .help = "At the guide's first and last points, which way the cord's ends face. Zero for any.",
     .role = ROLE_NORMAL},
    {"attach", "guide", DOMAIN_POINT, VALUE_FLOAT, 1, .read = true,
     .help = "1 rides the skin from where it is at the rest frame, and 0 stays in the world. "
             "Without it, every point rides.",
     .role = ROLE_NUMBER},
    {"torn", "guide", DOMAIN_POINT, VALUE_INT, 1, .read = true,
     .help =
         "A segment is gone if both its points are torn. Each piece gets its part of the cord."},
    {"torn", "curves", DOMAIN_POINT, VALUE_INT, 1, .written = true,
     .help = "If the guide has it: 1 at the points on either side of a break."},
    {"normal", "curves", DOMAIN_POINT, VALUE_FLOAT, 3, .written = true,
     .help = "At right angles to the cord. A ribbon's is the surface's where it touches.",
     .role = ROLE_NORMAL},
    {"width", "curves", DOMAIN_POINT, VALUE_FLOAT, 1, .written = true,
     .help = "A ribbon's width, or else twice the radius.", .role = ROLE_LENGTH},
    {"u", "curves", DOMAIN_POINT, VALUE_FLOAT, 1, .written = true,
     .help = "The material before the point, from 0 to 1 at the rest frame. It stays put on a cord "
             "that grows or pays out, and stretches with one that is elastic.",
     .role = ROLE_NUMBER},
    {"length", "curves", DOMAIN_CURVE, VALUE_FLOAT, 1, .written = true,
     .help = "The cord's length in each frame.", .role = ROLE_LENGTH},
    {0},
};

typedef struct {
    const StageContext *context;
    const Settings *settings;
    Guides guides;
    CordTask *at_rest;
    Batch batch;
    History history;
    Summary summary;
    const CordFrame *reported; /* the last frame that the report covers, or the one before it */
    bool holds_rest;           /* the batch still has the cords that were measured */
    Array points, normals, us, lengths, torn;
} Wrap;

static int points_for(GuideShape shape)
{
    /* Doubling, so that a small edit to a guide seldom changes the count. */
    int points = CORD_USUAL_POINTS;
    while (points < MOST_AUTOMATIC_POINTS && (float)points < POINTS_PER_TURN * shape.turns)
        points *= 2;
    return points;
}

static float usual_elasticity(const Settings *settings)
{
    if (settings->preset != PRESET_NONE)
        return presets[settings->preset].elasticity;
    return settings->length.values ? 0 : 1;
}

static void set_point_count(const Settings *settings, CordTask *task, int points)
{
    bool may_extend = settings->elasticity.values || usual_elasticity(settings) < 1;
    task->point_count = points;
    task->spare_points = may_extend ? min_i(SPARE_POINTS, points / 4) : 0;
}

static void describe_cord(const Wrap *wrap, GuideShape shape, CordTask *task)
{
    const Settings *settings = wrap->settings;
    Vec3 up = shot_up(wrap->context->shot);
    float radians = 2 * PI_F * max_f(shape.turns, 1);
    set_point_count(settings, task,
                    settings->points == PARAM_UNSET ? points_for(shape) : settings->points);
    task->band_links = min_i(task->point_count, points_for(shape));
    task->radius = (float)settings->radius;
    task->width = (float)settings->width;
    task->stiffness =
        presets[settings->preset].stiffness * radians / max_f(shape.length, task->skin);
    task->elasticity = usual_elasticity(settings);
    task->hand = shape.hand;
    task->rest_tangent = shape.first_direction;
    task->rest_normal = frame_upright(shape.first_direction, up);
}

static bool describe_cords(Wrap *wrap, Error *error)
{
    Arena *scratch = wrap->context->scratch;
    Vec3 *samples = ARENA_ARRAY(scratch, Vec3, wrap->guides.most_samples);
    wrap->batch.at_rest = wrap->at_rest = ARENA_ARRAY(scratch, CordTask, wrap->guides.count);
    if (!arena_ok(scratch, error))
        return false;
    for (int cord = 0; cord < wrap->guides.count; cord++) {
        CordTask *task = &wrap->at_rest[cord];
        cord_guide_sample(&wrap->guides, cord_whole_guide(&wrap->guides, cord), samples, task);
        describe_cord(
            wrap, cord_guide_shape(samples, task->guide_count, shot_up(wrap->context->shot)), task);
    }
    return true;
}

/* The cord of a closed guide ends on its first point. */
static IndexLists list_cords(const Wrap *wrap)
{
    const IndexLists *guides = &wrap->guides.geometry->curves;
    int total = wrap->batch.frame_points;
    for (int cord = 0; cord < guides->count; cord++)
        total += index_list_is_closed(guides, cord);
    IndexLists cords = index_lists_new(wrap->context->arena, guides->count, total);
    for (int cord = 0, point = 0, end = 0; cords.offsets && cords.indices && cord < guides->count;
         cord++) {
        int first = point;
        while (point < first + wrap->at_rest[cord].point_count)
            cords.indices[end++] = point++;
        if (index_list_is_closed(guides, cord))
            cords.indices[end++] = first;
        cords.offsets[cord + 1] = end;
    }
    return cords;
}

static Material material_for(const Settings *settings, Material of_guide)
{
    if (of_guide != MATERIAL_NONE)
        return of_guide;
    if (settings->width > 0)
        return MATERIAL_CLOTH;
    return settings->preset == PRESET_WIRE ? MATERIAL_IRON : MATERIAL_ROPE;
}

static bool allocate_output(Wrap *wrap, Geometry *curves, Error *error)
{
    Arena *arena = wrap->context->arena;
    const StageContext *context = wrap->context;
    const Geometry *guide = wrap->guides.geometry;
    curves->material = material_for(wrap->settings, guide->material);
    curves->curves = list_cords(wrap);
    for (const Attribute *kept = guide->attributes;
         kept < guide->attributes + guide->attribute_count; kept++)
        if (kept->domain == DOMAIN_CURVE)
            geometry_set_attribute(curves, arena, DOMAIN_CURVE, kept->name, kept->array);
    wrap->points = curves->points =
        stage_array(context, VALUE_FLOAT, wrap->batch.frame_points, 3, true);
    wrap->normals = stage_attribute(context, curves, DOMAIN_POINT, "normal", VALUE_FLOAT, 3, true);
    wrap->us = stage_attribute(context, curves, DOMAIN_POINT, "u", VALUE_FLOAT, 1, true);
    wrap->lengths = stage_attribute(context, curves, DOMAIN_CURVE, "length", VALUE_FLOAT, 1, true);
    if (wrap->guides.torn)
        wrap->torn = stage_attribute(context, curves, DOMAIN_POINT, "torn", VALUE_INT, 1, true);
    Array widths =
        geometry_add_attribute(curves, arena, DOMAIN_POINT, "width", VALUE_FLOAT, 1, PLAIN);
    if (!arena_ok(arena, error))
        return false;
    double width = wrap->settings->width > 0 ? wrap->settings->width : 2 * wrap->settings->radius;
    for (int point = 0; point < widths.count; point++)
        array_floats(&widths, 0)[point] = (float)width;
    return true;
}

/* Measures each cord, and doubles the points of any that needs more. */
static bool try_rest_frame(Wrap *wrap, bool *points_suffice, Error *error)
{
    const Settings *settings = wrap->settings;
    CordFrame *frame = wrap->batch.frames;
    if (!cord_batch_set_frame(&wrap->batch, 0, wrap->context->shot->rest_frame, error))
        return false;
    for (int task = 0; task < frame->task_count; task++)
        frame->tasks[task].elasticity = 1;
    if (!cord_batch_run(&wrap->batch, 1, error))
        return false;
    for (int cord = 0, task = 0; cord < wrap->guides.count; cord++) {
        CordTask *own = &wrap->at_rest[cord];
        bool is_coarse = false;
        for (own->rest_length = 0; task < frame->task_count && frame->tasks[task].cord == cord;
             task++) {
            own->rest_length += frame->outcomes[task].path_length;
            is_coarse |= frame->outcomes[task].coarsened;
            cord_weigh_piece(&wrap->guides, frame->pieces[task], frame->outcomes[task].path_length);
        }
        if (is_coarse && settings->points == PARAM_UNSET &&
            own->point_count < MOST_AUTOMATIC_POINTS) {
            set_point_count(settings, own, 2 * own->point_count);
            *points_suffice = false;
        }
    }
    return true;
}

/* A cord that was given no material has as much as its guide asks for, and does not stretch. */
static void measure_texture(const Wrap *wrap)
{
    const Settings *settings = wrap->settings;
    bool pays_out =
        settings->preset == PRESET_NONE && !settings->length.values && !settings->elasticity.values;
    for (CordTask *task = wrap->at_rest; task < wrap->at_rest + wrap->guides.count; task++) {
        float length = settings->length.values
                           ? (float)track_number(&settings->length, wrap->context->shot->rest_frame)
                           : task->rest_length;
        /* A cord that starts from nothing has one texture to each metre. */
        bool is_empty = !settings->length.values && length <= task->skin;
        task->u_span = is_empty ? (float)wrap->context->shot->meters_per_unit : 1 / length;
        task->u_rate = pays_out ? task->u_span : 0;
    }
}

/* Settles the cords' counts and rest lengths, and leaves a batch that is ready for them. */
static bool start_at_rest(Wrap *wrap, Error *error)
{
    const StageContext *context = wrap->context;
    if (!describe_cords(wrap, error) ||
        !collider_build_on(context->device, context->inputs[PORT_COLLIDER],
                           context->shot->rest_frame, context->scratch, &wrap->batch.collider,
                           error))
        return false;
    ArenaMark memory = arena_mark(context->scratch);
    Buffer *buffers = device_mark(context->device);
    for (bool points_suffice = false; !points_suffice;) {
        device_release(context->device, buffers);
        arena_release(context->scratch, memory);
        points_suffice = true;
        if (!cord_batch_start(&wrap->batch, error) || !try_rest_frame(wrap, &points_suffice, error))
            return false;
    }
    measure_texture(wrap);
    wrap->holds_rest = !wrap->batch.has_history && !wrap->guides.torn;
    if (wrap->batch.has_history)
        cord_history_start(&wrap->batch, &wrap->history);
    return true;
}

/* Jumps are found by comparing with a frame that is at most one earlier. Returns NaN if the one
 * after `last` needs no other. */
static double frame_to_compare(const Wrap *wrap, double frame, double last)
{
    double earlier = ceil(frame) - 1;
    bool is_needed =
        wrap->context->report && earlier >= wrap->context->shot->start && last < earlier;
    return is_needed ? earlier : (double)NAN;
}

static void copy_sample(const Wrap *wrap, const Array *array, int index, Buffer *from, int slot)
{
    size_t bytes = array_sample_bytes(array);
    device_copy(wrap->context->device, stage_output(wrap->context, array), index * bytes, from,
                slot * bytes, bytes);
}

/* A cord with no piece left is torn at every point. */
static void mark_breaks(const Wrap *wrap, const CordFrame *frame, int32_t *torn)
{
    const IndexLists *guides = &wrap->guides.geometry->curves;
    for (int index = 0; index < frame->task_count; index++) {
        const CordTask *task = &frame->tasks[index];
        int32_t *own = torn + task->first_point % wrap->batch.frame_points;
        int count = task->point_count - task->closed;
        bool is_cut_loop = !task->closed && index_list_is_closed(guides, task->cord);
        for (int point = 0; point < count; point++)
            own[point] = frame->pieces[index].segments == 0;
        own[0] |= is_cut_loop || (index > 0 && task[-1].cord == task->cord);
        own[count - 1] |=
            is_cut_loop || (index + 1 < frame->task_count && task[1].cord == task->cord);
    }
}

static void write_frame(Wrap *wrap, int slot, int index)
{
    const Batch *batch = &wrap->batch;
    CordFrame *frame = &batch->frames[slot];
    copy_sample(wrap, &wrap->points, index, batch->points, slot);
    copy_sample(wrap, &wrap->normals, index, batch->normals, slot);
    copy_sample(wrap, &wrap->us, index, batch->us, slot);
    float *lengths = stage_output_on_host(wrap->context, &wrap->lengths);
    lengths += (size_t)index * wrap->guides.count;
    for (int cord = 0; cord < wrap->guides.count; cord++)
        lengths[cord] = 0;
    for (int task = 0; task < frame->task_count; task++)
        lengths[frame->tasks[task].cord] += frame->outcomes[task].length;
    if (wrap->torn.count)
        mark_breaks(wrap, frame,
                    (int32_t *)stage_output_on_host(wrap->context, &wrap->torn) +
                        (size_t)index * wrap->torn.count);
    if (!wrap->context->report)
        return;
    cord_summary_add(&wrap->summary, batch, frame, lengths);
    const CordFrame *before = slot ? frame - 1 : wrap->reported;
    if (before)
        cord_report_jumps(batch, before, frame);
}

/* Fills the batch with the frames from `next` on, and any that they are compared with. */
static bool fill_batch(Wrap *wrap, Frames frames, int next, int *count, Error *error)
{
    double last = wrap->reported ? wrap->reported->frame : -(double)INFINITY;
    for (*count = 0; *count < wrap->batch.frame_count && next < frames.count; ++*count) {
        double earlier = frame_to_compare(wrap, frames.at[next], last);
        last = isnan(earlier) ? frames.at[next++] : earlier;
        if (!cord_batch_set_frame(&wrap->batch, *count, last, error))
            return false;
    }
    return true;
}

/* The cords that were measured had no length of their own to keep. */
static bool is_made_already(const Wrap *wrap, int count)
{
    const CordFrame *frame = wrap->batch.frames;
    bool is_same = wrap->holds_rest && count == 1 &&
                   frame->frame == wrap->context->shot->rest_frame &&
                   (!wrap->batch.workspaces || frame->task_count <= wrap->batch.workspaces);
    for (int task = 0; is_same && task < frame->task_count; task++)
        is_same = frame->tasks[task].elasticity == 1;
    return is_same;
}

static bool run_batch(Wrap *wrap, int count, double latest, Error *error)
{
    Batch *batch = &wrap->batch;
    bool is_made = is_made_already(wrap, count);
    wrap->holds_rest = false;
    if (!is_made)
        return batch->has_history ? cord_history_run(batch, &wrap->history, latest, error)
                                  : cord_batch_run(batch, count, error);
    cord_write_again(batch, cord_batch_send(batch, 1));
    return cord_batch_fetch(batch, 1, error);
}

static bool advance(StageContext *context, Frames frames, Error *error)
{
    Wrap *wrap = context->model;
    Batch *batch = &wrap->batch;
    double latest = fmax(floor(frames.at[0]), context->shot->start);
    for (int next = 0, count; next < frames.count;) {
        if (!fill_batch(wrap, frames, next, &count, error) ||
            !run_batch(wrap, count, latest, error))
            return false;
        for (int slot = 0; slot < count; slot++)
            if (batch->frames[slot].frame == frames.at[next])
                write_frame(wrap, slot, next++);
        if (context->report)
            wrap->reported = cord_batch_keep(batch, count - 1);
    }
    return true;
}

static bool step(StageContext *context, int frame, Error *error)
{
    Wrap *wrap = context->model;
    return cord_history_step(&wrap->batch, &wrap->history, frame, error);
}

static bool prepare(StageContext *context, Error *error)
{
    const Settings *settings = context->params;
    Geometry *curves = &context->outputs[0];
    Wrap *wrap = context->model = ARENA_NEW(context->scratch, Wrap);
    if (!wrap)
        return arena_ok(context->scratch, error);
    *wrap = (Wrap){.context = context, .settings = settings, .summary = {.min_length = INFINITY}};
    stage_tally_memory(context, &wrap->summary, sizeof wrap->summary);
    stage_tally_memory(context, &wrap->reported, sizeof(const CordFrame *));
    wrap->batch = (Batch){
        .context = context,
        .guides = &wrap->guides,
        .stiffness = &settings->stiffness,
        .length = &settings->length,
        .elasticity = &settings->elasticity,
        .tighten = settings->tighten,
        .has_history = settings->tighten && settings->history,
        .parts_strands = settings->separate && (settings->radius > 0 || settings->width > 0),
        .lays_ribbons = settings->width > 0,
    };
    report_list(context->report, "jumps");
    report_number(context->report, "jump_count", 0);
    return cord_guides_start(context, settings->smooth, &wrap->guides, error) &&
           start_at_rest(wrap, error) && allocate_output(wrap, curves, error);
}

static FrameNeeds needs(const void *params_given, const Shot *shot)
{
    (void)shot;
    const Settings *settings = params_given;
    return (FrameNeeds){.asked = true,
                        .rest = true,
                        .window = 1,
                        .history = settings->tighten && settings->history};
}

static double parallel_width(const StageContext *context, int frames)
{
    return cord_batch_width(context, needs(context->params, context->shot).history ? 1 : frames);
}

const Stage cord_wrap_stage = {
    .kind = "cord.wrap",
    .summary =
        "Grows a string, rope, hose or ribbon along a guide, wrapped round what is in its way.",
    .inputs = {{"guide", "One curve for each cord, which shows the way round the collider.",
                HOLDS_CURVES},
               {"collider", "Any faces: open, thin, in several parts or moving.", HOLDS_FACES,
                true},
               {"skin", "A deforming mesh for the guides to ride.", HOLDS_FACES, true}},
    .outputs = {{"curves", "One curve for each guide, which is closed if that is.", HOLDS_CURVES}},
    .params = params,
    .params_size = sizeof(Settings),
    .attributes = attributes,
    .needs = needs,
    .parallel_width = parallel_width,
    .ignores_shot_end = true,
    .prepare = prepare,
    .start = step,
    .step = step,
    .advance = advance,
};
