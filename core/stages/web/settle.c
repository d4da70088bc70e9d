/* Hangs a web's base curves under gravity. The paper thickens them into strips for a cloth solver;
 * here they stay curves, and strands/settle.c finds their shape at the rest frame. */
#include "lib/maths.h"
#include "stages/web/simulation.h"
#include "stages/web/threads.h"

#include <string.h>

typedef struct {
    Silk silk;
    double slack;
} Settings;

static const Param params[] = {
    SILK_PARAMS,
    {PARAM(Settings, slack, PARAM_NUMBER),
     .automatic = "0.05, or 0 if the curves have a rest_length", .min = -0.5, .max = 10,
     .help = "Length added to every thread: 0.2 is 20% longer."},
    {0},
};

static const AttributeInfo attributes[] = {
    PIN_ATTRIBUTE,
    {"rest_length", "curves", DOMAIN_CURVE, VALUE_FLOAT, 1, true, true,
     "A curve's length, slack included. Where it is 0 or absent, the length as given."},
    THREAD_ATTRIBUTES(false),
    {0},
};

/* Each point keeps whatever motion it had, so pins still ride on their prop. */
static void carry_motion(const StageContext *context, const float *rest, const float *settled,
                         Array *points)
{
    const Array *given = &context->inputs[SIMULATION_CURVES]->points;
    size_t count = array_sample_size(points);
    for (int key = 0; key < array_sample_count(points); key++) {
        float *out = array_floats(points, key);
        array_sample_floats(given, points->keys.count ? points->keys.at[key] : 0, out);
        for (size_t i = 0; i < count; i++)
            out[i] = settled[i] == rest[i] ? out[i] : settled[i] + (out[i] - rest[i]);
    }
}

static bool settle(StageContext *context, Error *error)
{
    Settings *settings = context->params;
    Geometry web = *context->inputs[SIMULATION_CURVES];
    if (isnan(settings->slack))
        settings->slack = geometry_attribute(&web, DOMAIN_CURVE, "rest_length") ? 0 : 0.05;
    web.points = array_new(context->arena, VALUE_FLOAT, web.points.count, 3,
                           web.points.keys.count ? context->frames : PLAIN);
    Array lengths = geometry_add_attribute(&web, context->arena, DOMAIN_CURVE, "rest_length",
                                           VALUE_FLOAT, 1, PLAIN);
    float *settled = ARENA_ARRAY(context->scratch, float, array_sample_size(&web.points));
    double frame = context->shot->rest_frame;
    Simulation simulation;
    if (!simulation_prepare(context, frame, settings->slack, &simulation, error) ||
        !simulation_start(context, &simulation, error) ||
        !simulation_settle(context, &simulation, error) ||
        !strands_read(simulation.strands, settled, error))
        return false;
    simulation_report(context, &simulation, frame);
    report_flag(context->report, "at_rest", strands_status(simulation.strands).at_rest);
    memcpy(lengths.data, simulation.curve_lengths, (size_t)lengths.count * sizeof(float));
    carry_motion(context, simulation.network.points, settled, &web.points);
    web.material = web.material ? web.material : MATERIAL_SILK;
    context->outputs[0] = web;
    return true;
}

static bool run(StageContext *context, Error *error)
{
    return threads_follow(context, false, settle, error);
}

const Stage web_settle_stage = {
    .kind = "web.settle",
    .summary = "Hangs threads from their pins, at rest under gravity.",
    .inputs = SILK_INPUTS,
    .outputs = {{"curves", "The threads at rest.", HOLDS_CURVES}},
    .params = params,
    .params_size = sizeof(Settings),
    .attributes = attributes,
    .run = run,
};
