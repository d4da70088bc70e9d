/* The second pass of dynamics: dangling planks follow through, impulses shake the broken parts
 * alone, and the supports and loose ends are simulated. The paper gives those to a cloth solver;
 * here the strand solver has them. The spine and the long ropes stay as they are. */
#include "stages/bridge/secondary.h"

#include "lib/maths_double.h"

static const char *const channel_names[] = {"swing", "rock", "spin", NULL};

static const Param impulse_params[] = {
    IMPULSE_PLACE_PARAMS,
    {PARAM(Impulse, channel, PARAM_CHOICE), .choices = channel_names,
     .help = "How broken parts move: to the right, along the bridge, or about their own length."},
    {PARAM(Impulse, amplitude, PARAM_NUMBER), .initial = {20}, .unit = UNIT_DEGREES,
     .help = "How far they turn."},
    IMPULSE_WAVE_PARAMS,
    {0},
};

static const Param params[] = {
    {PARAM(SecondarySettings, impulses, PARAM_RECORDS), .fields = impulse_params,
     .record_size = sizeof(Impulse),
     .help = "Waves that only dangling planks and loose ropes feel. The ends absorb them."},
    {PARAM(SecondarySettings, damping, PARAM_NUMBER), .initial = {0.1}, .min = 0.001, .max = 0.999,
     .help = "Of a dangling plank's swing, as a share of critical damping."},
    {PARAM(SecondarySettings, simulate_ropes, PARAM_FLAG), .initial = {1},
     .help = "Whether to simulate the supports and loose ends, or leave them straight."},
    {PARAM(SecondarySettings, slack, PARAM_NUMBER), .initial = {0.01}, .min = 0.005, .max = 1,
     .help = "Extra length in those ropes; 0.2 is 20% longer."},
    {PARAM(SecondarySettings, drag, PARAM_NUMBER), .initial = {2}, .max = 1000,
     .unit = UNIT_PER_SECOND, .help = "How quickly the air stills them."},
    {PARAM(SecondarySettings, bend, PARAM_NUMBER), .max = 1000,
     .help = "Their stiffness. At 1 a support can hold out a twentieth of its length."},
    {PARAM(SecondarySettings, stretch, PARAM_NUMBER), .initial = {0.01}, .min = 1e-4, .max = 0.1,
     .help = "The solver's tolerance on a segment's length; 0.01 is 1%."},
    {PARAM(SecondarySettings, substeps, PARAM_INTEGER),
     .automatic = "96 to 192 a second, more for shorter segments", .min = 1, .max = 1000,
     .help = "The solver's steps in each frame."},
    {0},
};

static void sum_batch(Batch *batch, const void *data)
{
    const Jolts *jolts = data;
    wave_set_sum(jolts->set, batch, batch_instants(batch, NULL), jolts->places,
                 jolts->sums.count / DANGLE_ANGLES, batch_write(batch, &jolts->sums));
}

bool jolts_sum(const Secondary *secondary, const float *places, int count, Frames frames,
               Jolts *jolts, Error *error)
{
    StageContext *context = secondary->context;
    *jolts = (Jolts){&secondary->impulses, places};
    if (!count || !jolts->set->count)
        return arena_ok(context->scratch, error);
    jolts->sums = array_new(context->scratch, VALUE_FLOAT, DANGLE_ANGLES * wave_padded_count(count),
                            1, frames);
    return batch_run(context, frames, wave_set_items(jolts->set, count), sum_batch, jolts, error);
}

float jolt_at(const Jolts *jolts, int key, int channel, int place)
{
    if (!jolts->sums.data || jolts->set->starts[channel] == jolts->set->starts[channel + 1])
        return 0;
    return array_floats(&jolts->sums, key)[channel * (jolts->sums.count / DANGLE_ANGLES) + place];
}

static bool gather_impulses(Secondary *secondary, Error *error)
{
    StageContext *context = secondary->context;
    const RecordList *impulses = &((const SecondarySettings *)context->params)->impulses;
    secondary->impulses = (WaveSet){context, secondary->given, DANGLE_ANGLES};
    for (int i = 0; i < impulses->count; i++) {
        Impulse impulse = ((const Impulse *)impulses->items)[i];
        impulse.amplitude = radians_d(impulse.amplitude);
        if (!wave_set_add(&secondary->impulses, impulse, 0, error))
            return false;
    }
    return wave_set_sort(&secondary->impulses, error);
}

typedef struct {
    const Bridge *bridge;
    Array angles;
    float damping;
} Dangling;

static void dangle_batch(Batch *batch, const void *data)
{
    const Dangling *dangling = data;
    const Bridge *bridge = dangling->bridge;
    BridgeBuffers buffers = {batch_instants(batch, NULL),
                             batch_read(batch, point_attribute(&bridge->spine, "orient")),
                             batch_read(batch, &bridge->ropes.points)};
    bridge_lay_planks(batch, bridge, buffers, dangling->damping,
                      batch_read(batch, &dangling->angles));
}

static bool dangle(const Secondary *secondary, Bridge *bridge, Error *error)
{
    StageContext *context = secondary->context;
    int hinged = 0;
    for (int i = 0; i < bridge->deck.plank_count; i++)
        hinged += bridge->plank_table[i].hinge != 0;
    report_number(context->report, "dangling_pieces", hinged);
    if (!hinged)
        return true;
    bridge_rekey_planks(context, bridge, context->frames);
    Dangling dangling = {bridge,
                         array_new(context->scratch, VALUE_FLOAT, bridge->deck.plank_count,
                                   DANGLE_ANGLES, context->frames),
                         (float)((const SecondarySettings *)context->params)->damping};
    return follow_through(secondary, &dangling.angles, error) &&
           batch_run(context, context->frames, bridge->deck.rope_points + bridge->deck.plank_count,
                     dangle_batch, &dangling, error);
}

static bool run(StageContext *context, Error *error)
{
    const SecondarySettings *settings = context->params;
    Bridge given;
    Secondary secondary = {context, &given};
    double last = ceil(context->frames.at[context->frames.count - 1]);
    if (!bridge_read(context, &given, error) || !gather_impulses(&secondary, error) ||
        !frames_range(context->shot->start, last, 1, context->scratch, &secondary.steps, error))
        return false;
    Bridge bridge = given;
    if (!dangle(&secondary, &bridge, error) ||
        (settings->simulate_ropes && !simulate_cords(&secondary, &bridge.ropes.points, error)))
        return false;
    context->outputs[BRIDGE_SPINE] = bridge.spine;
    context->outputs[BRIDGE_ROPES] = bridge.ropes;
    context->outputs[BRIDGE_PLANKS] = bridge.planks;
    return true;
}

/* A hinge's curvature within a frame is judged from the frames on both sides. */
static FrameNeeds needs(const void *given, const Shot *shot)
{
    (void)given, (void)shot;
    return (FrameNeeds){.asked = true, .history = true, .window = 1};
}

const Stage bridge_secondary_stage = {
    .kind = "bridge.secondary",
    .summary = "Swings a bridge's dangling planks, and simulates its supports and loose ends.",
    .inputs = {BRIDGE_PORT_ROWS(false)},
    .outputs = {BRIDGE_PORT_ROWS(false)},
    .params = params,
    .params_size = sizeof(SecondarySettings),
    .needs = needs,
    .run = run,
};
