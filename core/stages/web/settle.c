/* Hangs a web's base curves under gravity. The paper thickens them into strips for a cloth solver;
 * here they stay curves, and strands/settle.c finds their shape at the rest frame. */
#include "lib/maths.h"
#include "stages/web/simulation.h"
#include "stages/web/threads.h"

#include <string.h>

#define USUAL_SLACK 0.05

typedef struct {
    Silk silk;
    double slack;
} Settings;

static const Param params[] = {
    SILK_PARAMS,
    {PARAM(Settings, slack, PARAM_NUMBER),
     .automatic = "0.05, or 0 if the curves have a rest_length or are all drawn slacker than that",
     .min = -0.5, .max = 10, .help = "Length added to every thread: 0.2 is 20% longer."},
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

static bool is_drawn_slack(const IndexLists *curves, int curve, const float *points)
{
    const int32_t *indices = index_list(curves, curve);
    int last = index_list_length(curves, curve) - 1;
    double length = 0;
    for (int i = 0; i < last; i++)
        length += vec3_distance(vec3_load(points, indices[i]), vec3_load(points, indices[i + 1]));
    return length >= (1 + USUAL_SLACK) * vec3_distance(vec3_load(points, indices[0]),
                                                       vec3_load(points, indices[last]));
}

/* Straight lines need slack to sag at all. `spare` has room for the points. */
static double choose_slack(const StageContext *context, float *spare)
{
    const Geometry *web = context->inputs[SIMULATION_CURVES];
    if (geometry_attribute(web, DOMAIN_CURVE, "rest_length"))
        return 0;
    const float *points = array_view_floats(&web->points, context->shot->rest_frame, spare);
    for (int curve = 0; curve < web->curves.count; curve++)
        if (!is_drawn_slack(&web->curves, curve, points))
            return USUAL_SLACK;
    return 0;
}

static bool settle(StageContext *context, Error *error)
{
    Settings *settings = context->params;
    Geometry web = *context->inputs[SIMULATION_CURVES];

    web.points = array_new(context->arena, VALUE_FLOAT, web.points.count, 3,
                           web.points.keys.count ? context->frames : PLAIN);
    Array lengths = geometry_add_attribute(&web, context->arena, DOMAIN_CURVE, "rest_length",
                                           VALUE_FLOAT, 1, PLAIN);
    float *settled = ARENA_ARRAY(context->scratch, float, array_sample_size(&web.points));
    if (!arena_ok(context->scratch, error))
        return false;
    if (isnan(settings->slack))
        settings->slack = choose_slack(context, settled);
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
