/* Simulates a web's base curves through the shot, under wind and gusts.
 *
 * The topology never changes, so a segment that tears or lets go is still in its curve, and spans
 * the gap. The keyed point attribute `torn` says which: a segment is gone exactly when both of its
 * points are torn. A released pin breaks nothing. */
#include "lib/maths.h"
#include "stages/web/crossings.h"
#include "stages/web/simulation.h"
#include "stages/web/threads.h"

#include <string.h>

typedef struct {
    Silk silk;
    Track wind, turbulence;
    double gust_size, drag, tear;
    int substeps;
    bool check_crossings;
} Settings;

static const Param params[] = {
    SILK_PARAMS,
    {PARAM(Settings, wind, PARAM_VECTOR), .keyable = true, .unit = UNIT_SPEED,
     .help = "Velocity of the air."},
    {PARAM(Settings, turbulence, PARAM_NUMBER), .keyable = true, .max = PARAM_LIMIT,
     .unit = UNIT_SPEED, .help = "Typical speed of the gusts that are added to the wind."},
    {PARAM(Settings, gust_size, PARAM_NUMBER), .automatic = "half the web's size",
     .max = PARAM_LIMIT, .above_min = true, .unit = UNIT_LENGTH,
     .help = "Width of the largest gusts. The smallest are about a seventh of it."},
    {PARAM(Settings, drag, PARAM_NUMBER), .initial = {2}, .max = 1000, .unit = UNIT_PER_SECOND,
     .help = "How quickly threads take on the air's velocity. Fine dusty silk may want 10."},
    {PARAM(Settings, tear, PARAM_NUMBER), .max = PARAM_LIMIT, .unit = UNIT_LENGTH,
     .help = "The tension that tears a thread, as the length of itself that it could hang from "
             "its end in standard gravity. At 0, nothing tears."},
    {PARAM(Settings, substeps, PARAM_INTEGER), .automatic = "at least 96 a second", .min = 1,
     .max = 1000,
     .help = "Steps in each frame. More follow quick motion better; stretch is held regardless."},
    CROSSINGS_PARAM(Settings),
    {0},
};

static const AttributeInfo attributes[] = {
    PIN_ATTRIBUTE,
    {"release", "curves", DOMAIN_POINT, VALUE_FLOAT, 1, true, false,
     "The last frame at which a pin holds. One past the shot means never."},
    {"detach", "curves", DOMAIN_POINT, VALUE_FLOAT, 1, true, false,
     "The last frame at which the threads that meet at a point are joined. One past the shot "
     "means never."},
    {"rest_length", "curves", DOMAIN_CURVE, VALUE_FLOAT, 1, true, false,
     "A curve's length. Where it is 0 or absent, the length as given."},
    {"torn", "curves", DOMAIN_POINT, VALUE_INT, 1, false, true,
     "With `tear` or `detach`: 1 at the ends of broken segments. A segment is gone when both of "
     "its points are torn."},
    THREAD_ATTRIBUTES(false),
    {0},
};

typedef struct {
    StageContext *context;
    Simulation simulation;
    Array points, torn;
    float *spares[2];
    const float *before, *after; /* the last two whole frames, where they are needed */
    float *given;
    int next_key;
} Animation;

static bool start(Animation *animation, Error *error)
{
    StageContext *context = animation->context;
    Settings *settings = context->params;
    Simulation *simulation = &animation->simulation;
    if (!simulation_prepare(context, context->shot->start, 0, simulation, error))
        return false;
    simulation->network.release = simulation_point_floats(context, "release");
    simulation->network.detach = simulation_point_floats(context, "detach");
    simulation->settings.wind = settings->wind;
    simulation->settings.turbulence = settings->turbulence;
    simulation->settings.gust_size = isnan(settings->gust_size) ? 0 : settings->gust_size;
    simulation->settings.drag = settings->drag;
    simulation->settings.tear = settings->tear;
    simulation->settings.substeps = settings->substeps == PARAM_UNSET ? 0 : settings->substeps;
    if (!simulation_start(context, simulation, error))
        return false;
    settings->substeps = simulation->settings.substeps;
    if (simulation->settings.gust_size > 0)
        settings->gust_size = simulation->settings.gust_size;
    if (!strands_status(simulation->strands).pins)
        report_warn(context->report, "No point is pinned, so the threads fall freely.");
    /* Threads that do not start at their lengths would otherwise snap to them. */
    bool settles = strands_status(simulation->strands).stretch > settings->silk.stretch;
    report_flag(context->report, "settled_first", settles);
    return !settles || simulation_settle(context, simulation, error);
}

static void write_key(Animation *animation, int key, double whole_frame)
{
    float *out = array_floats(&animation->points, key);
    float share = (float)(animation->points.keys.at[key] - (whole_frame - 1));
    if (out != animation->after)
        for (size_t i = 0; i < array_sample_size(&animation->points); i++)
            out[i] = lerp_f(animation->before[i], animation->after[i], share);
    const float *torn_frames = strands_torn_frames(animation->simulation.strands);
    for (int point = 0; point < animation->torn.count; point++)
        array_ints(&animation->torn, key)[point] = torn_frames[point] <= whole_frame;
}

/* A whole frame that is asked for is read straight into the result. */
static bool write_keys(Animation *animation, int frame, Error *error)
{
    Frames keys = animation->points.keys;
    if (keys.at[animation->next_key] >= frame + 1)
        return true;
    int key = frames_find(keys, frame);
    float *points = key >= 0 ? array_floats(&animation->points, key) : animation->spares[frame & 1];
    animation->before = animation->after ? animation->after : points;
    animation->after = points;
    if (!strands_read(animation->simulation.strands, points, error))
        return false;
    while (animation->next_key < keys.count && keys.at[animation->next_key] <= frame)
        write_key(animation, animation->next_key++, frame);
    return true;
}

static bool simulate(Animation *animation, Error *error)
{
    StageContext *context = animation->context;
    const Array *given = &context->inputs[SIMULATION_CURVES]->points;
    Frames keys = context->frames;
    int first = context->shot->start;
    for (int frame = first; animation->next_key < keys.count; frame++) {
        StrandFrame next = {array_view_floats(given, frame, animation->given)};
        if (frame > first && !strands_advance(animation->simulation.strands, &next, error))
            return false;
        simulation_report(context, &animation->simulation, frame);
        if (!write_keys(animation, frame, error))
            return false;
        stage_progress(context, (frame - first + 1) / (ceil(keys.at[keys.count - 1]) - first + 1));
    }
    return true;
}

static bool can_break(const Settings *settings, const Geometry *web)
{
    return settings->tear > 0 || geometry_attribute(web, DOMAIN_POINT, "detach");
}

static bool animate(StageContext *context, Error *error)
{
    const Settings *settings = context->params;
    Geometry web = *context->inputs[SIMULATION_CURVES];
    size_t numbers = array_sample_size(&web.points);
    web.points = array_new(context->arena, VALUE_FLOAT, web.points.count, 3, context->frames);
    web.material = web.material ? web.material : MATERIAL_SILK;
    Animation animation = {.context = context,
                           .points = web.points,
                           .spares = {ARENA_ARRAY(context->scratch, float, numbers),
                                      ARENA_ARRAY(context->scratch, float, numbers)},
                           .given = ARENA_ARRAY(context->scratch, float, numbers)};
    if (can_break(settings, &web))
        animation.torn = geometry_add_attribute(&web, context->arena, DOMAIN_POINT, "torn",
                                                VALUE_INT, 1, context->frames);
    if (!start(&animation, error) || !simulate(&animation, error))
        return false;
    if (animation.torn.count)
        report_number(context->report, "broken_segments",
                      strands_status(animation.simulation.strands).broken_segments);
    context->outputs[0] = web;
    return true;
}

static bool run(StageContext *context, Error *error)
{
    const Settings *settings = context->params;
    return threads_follow(context, can_break(settings, context->inputs[SIMULATION_CURVES]), animate,
                          error) &&
           (!settings->check_crossings || crossings_report(context, error));
}

const Stage web_animate_stage = {
    .kind = "web.animate",
    .summary =
        "Blows threads about, lets pins and junctions go, and tears what is pulled too hard.",
    .inputs = SILK_INPUTS,
    .outputs = {{"curves", "The threads at each frame.", HOLDS_CURVES}},
    .params = params,
    .params_size = sizeof(Settings),
    .attributes = attributes,
    .needs = stage_needs_history,
    .run = run,
};
