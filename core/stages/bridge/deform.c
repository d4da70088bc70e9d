/* Carries the bridge's motion to a model that was built around its rest shape, as the paper does
 * with wrap and wire deformers. The cage is the U that the four long ropes span, or the deck's
 * ribbon alone once a hand rope is cut or lost. */
#include "bridge_follow_kernels.h"
#include "stages/bridge/binding.h"

#include <string.h>

#define USUAL_WIRE_RADIUS 0.05 /* of the deck's width */
#define FAR_FROM_THE_CAGE 2    /* likewise */

enum { MODEL = BRIDGE_PORTS };
enum { MODEL_OUT, CAGE_OUT };
enum { CAGE_U, CAGE_RIBBON };

typedef struct {
    int cage;
    double wire_radius;
    bool cut;
} Settings;

static const char *const cage_names[] = {"u", "ribbon", NULL};

static const Param params[] = {
    {PARAM(Settings, cage, PARAM_CHOICE), .choices = cage_names,
     .automatic = "a ribbon if a hand rope is cut or lost, else a U",
     .help = "The cage's cross-section."},
    {PARAM(Settings, wire_radius, PARAM_NUMBER), .unit = UNIT_LENGTH, .max = PARAM_LIMIT,
     .automatic = "a twentieth of the deck's width",
     .help = "Points this near to a hand rope or support follow it, and points twice as far follow "
             "the cage. At 0 all follow the cage."},
    {PARAM(Settings, cut, PARAM_FLAG), .initial = {1},
     .help = "Whether to cut the model where the rig's ropes are cut and its planks break. That "
             "adds points after the model's own."},
    {0},
};

#define RIGID_HELP                                                                              \
    "Above 0 on parts that must not bend. If all marks are 1, each connected piece is a part; " \
    "otherwise equal marks make one."

static const AttributeInfo attributes[] = {
    {"rigid", "model", DOMAIN_POINT, VALUE_INT, 1, true, false, RIGID_HELP},
    {"rigid", "model", DOMAIN_FACE, VALUE_INT, 1, true, false, "The same, for a face's points."},
    {0},
};

typedef struct {
    Buffer *owners, *rest;
    Array turned; /* with no elements if the model has none */
} Normals;

typedef struct {
    Bridge bridge;
    Binding binding;
    Array points, cage;
    Normals normals[DOMAIN_COUNT];
    Feed spine_orients, ropes, planks, plank_orients, plank_flags;
    Buffer *rest_spine_orients, *rest_ropes, *rest_plank_orients;
    Buffer *neighbours, *bonds, *wholes, *carriers;
} Deforming;

/* The rig keys `visible` only if a rope is lost during the shot. */
static bool has_whole_hand_ropes(const Bridge *bridge)
{
    const Array *visible = geometry_attribute(&bridge->ropes, DOMAIN_CURVE, "visible");
    int stations = bridge->deck.stations;
    bool is_strung[RAIL_COUNT] = {0};
    for (int i = 0; i < bridge->deck.rope_count; i++) {
        int tied_to = bridge->rope_table[i].tied_to;
        int rail = index_list(&bridge->ropes.curves, i)[0] / stations;
        if (visible->keys.count || !array_ints(visible, 0)[i] ||
            (rail >= RAIL_LEFT_HAND && tied_to / stations == rail))
            return false;
        is_strung[rail] |= tied_to < 0;
    }
    return is_strung[RAIL_LEFT_HAND] && is_strung[RAIL_RIGHT_HAND];
}

/* The cage's points are the rails'. Its faces look into the U, and none spans the gap in a bridge
 * that falls. */
static void make_cage(StageContext *context, const Binding *binding, Geometry *cage)
{
    static const int panels[][2] = {{RAIL_LEFT_DECK, RAIL_RIGHT_DECK},
                                    {RAIL_LEFT_HAND, RAIL_LEFT_DECK},
                                    {RAIL_RIGHT_DECK, RAIL_RIGHT_HAND}};
    int stations = binding->bridge->deck.stations, panel_count = binding->has_walls ? 3 : 1;
    *cage = (Geometry){
        .points = stage_array(context, VALUE_FLOAT, (panel_count + 1) * stations, 3, true),
        .faces = index_lists_uniform(context->arena, panel_count * (stations - 1), 4)};
    const bool *is_cut = bridge_find_cuts(context, binding->bridge);
    bool falls = bridge_failure(binding->bridge).unsupported < BREAKS_NEVER;
    int kept = 0;
    for (int face = 0; is_cut && face < cage->faces.count; face++) {
        const int *rails = panels[face / (stations - 1)];
        int left = rails[0] * stations + face % (stations - 1);
        int right = rails[1] * stations + face % (stations - 1);
        if (!falls || !(is_cut[left] || is_cut[right]) || (!kept && face + 1 == cage->faces.count))
            memcpy(cage->faces.indices + 4 * kept++, (int32_t[]){left, right, right + 1, left + 1},
                   4 * sizeof(int32_t));
    }
    cage->faces.count = kept;
}

static int owner_of(const Geometry *model, Domain domain, int element)
{
    return domain == DOMAIN_POINT    ? element
           : domain == DOMAIN_CORNER ? model->faces.indices[element]
           : domain == DOMAIN_FACE   ? index_list(&model->faces, element)[0]
                                     : index_list(&model->curves, element)[0];
}

static Buffer *upload_rest(const StageContext *context, const Array *array)
{
    return device_input(context->device, bridge_floats(context, array, context->shot->rest_frame),
                        array_sample_bytes(array));
}

static Normals prepare_normals(StageContext *context, Geometry *model, Domain domain)
{
    const Array *given = geometry_attribute(model, domain, "normal");
    if (!given || given->width != 3 || !given->count)
        return (Normals){0};
    int32_t *owners = ARENA_ARRAY(context->scratch, int32_t, given->count);
    for (int i = 0; owners && i < given->count; i++)
        owners[i] = owner_of(model, domain, i);
    return (Normals){device_input(context->device, owners, given->count * sizeof *owners),
                     upload_rest(context, given),
                     stage_attribute(context, model, domain, "normal", VALUE_FLOAT, 3, true)};
}

static void open_buffers(StageContext *context, Deforming *deforming, Geometry *model)
{
    const Bridge *bridge = &deforming->bridge;
    Device *device = context->device;
    int count = model->points.count, carriers = bridge->deck.rope_points + bridge->deck.plank_count;
    double items = (double)count + carriers;
    for (Domain domain = 0; domain < DOMAIN_COUNT; domain++) {
        deforming->normals[domain] = prepare_normals(context, model, domain);
        items += deforming->normals[domain].turned.count;
    }
    int capacity = batch_capacity(context, items);
    deforming->spine_orients =
        batch_feed(context, point_attribute(&bridge->spine, "orient"), capacity);
    deforming->ropes = batch_feed(context, &bridge->ropes.points, capacity);
    deforming->planks = batch_feed(context, &bridge->planks.points, capacity);
    deforming->plank_orients =
        batch_feed(context, point_attribute(&bridge->planks, "orient"), capacity);
    deforming->plank_flags =
        batch_feed(context, point_attribute(&bridge->planks, "visible"), capacity);
    deforming->rest_spine_orients =
        upload_rest(context, point_attribute(&bridge->spine, "rest_orient"));
    deforming->rest_ropes = upload_rest(context, point_attribute(&bridge->ropes, "rest_position"));
    deforming->rest_plank_orients =
        upload_rest(context, point_attribute(&bridge->planks, "rest_orient"));
    deforming->neighbours = device_input(device, deforming->binding.neighbours,
                                         bridge->deck.rope_points * sizeof(Neighbours));
    deforming->bonds = device_input(device, deforming->binding.bonds, count * sizeof(Bond));
    deforming->wholes =
        device_input(device, deforming->binding.wholes, bridge->deck.plank_count * sizeof(int32_t));
    deforming->carriers = device_scratch(device, sizeof(Carrier) * capacity * carriers);
}

static void move_cage_and_carriers(const StageContext *context, Deforming *deforming, Frames frames)
{
    Device *device = context->device;
    Deck deck = deforming->bridge.deck;
    Buffer *ropes = feed_frames(&deforming->ropes, frames),
           *cage = stage_output(context, &deforming->cage);
    size_t cage_bytes = array_sample_bytes(&deforming->cage);
    for (size_t i = 0; i < (size_t)frames.count; i++)
        device_copy(device, cage, i * cage_bytes, ropes, i * deck.rope_points * sizeof(Vec3),
                    cage_bytes);
    launch_bridge_rope_carriers(
        device, frames.count * deck.rope_points, deck, deforming->neighbours,
        deforming->rest_spine_orients, deforming->rest_ropes,
        feed_frames(&deforming->spine_orients, frames), ropes, deforming->carriers);
    launch_bridge_plank_carriers(
        device, frames.count * deck.plank_count, deck, deforming->rest_plank_orients,
        feed_frames(&deforming->planks, frames), feed_frames(&deforming->plank_orients, frames),
        feed_frames(&deforming->plank_flags, frames), deforming->wholes, deforming->carriers);
}

static bool advance(StageContext *context, Frames frames, Error *error)
{
    (void)error;
    Deforming *deforming = context->model;
    Deck deck = deforming->bridge.deck;
    int count = deforming->points.count, carrier_count = deck.rope_points + deck.plank_count;
    move_cage_and_carriers(context, deforming, frames);
    launch_bridge_carry_points(context->device, frames.count * eights_in(count), count,
                               carrier_count, deforming->bonds, deforming->carriers,
                               stage_output(context, &deforming->points));
    for (const Normals *normals = deforming->normals; normals < deforming->normals + DOMAIN_COUNT;
         normals++)
        if (normals->turned.count)
            launch_bridge_carry_normals(
                context->device, frames.count * eights_in(normals->turned.count),
                normals->turned.count, carrier_count, normals->owners, deforming->bonds,
                deforming->carriers, normals->rest, stage_output(context, &normals->turned));
    return true;
}

static void report(StageContext *context, const Binding *binding)
{
    report_number(context->report, "rigid_parts", binding->rigid_parts);
    report_number(context->report, "added_points",
                  binding->model.points.count - context->inputs[MODEL]->points.count);
    report_number(context->report, "max_distance", binding->farthest);
    if (binding->farthest > FAR_FROM_THE_CAGE * binding->bridge->deck.width)
        report_warn(context->report,
                    "A point of the model is %.3g from the bridge at rest. Build the model around "
                    "the rig's `rest_position`, in the same units.",
                    binding->farthest);
}

static bool prepare(StageContext *context, Error *error)
{
    Settings *settings = context->params;
    Deforming *deforming = context->model = ARENA_NEW(context->scratch, Deforming);
    if (!arena_ok(context->scratch, error) || !bridge_read(context, &deforming->bridge, error))
        return false;
    const Bridge *bridge = &deforming->bridge;
    if (settings->cage == PARAM_UNSET)
        settings->cage = has_whole_hand_ropes(bridge) ? CAGE_U : CAGE_RIBBON;
    if (isnan(settings->wire_radius))
        settings->wire_radius = USUAL_WIRE_RADIUS * bridge->deck.width;
    deforming->binding = (Binding){bridge, *context->inputs[MODEL], settings->cage == CAGE_U,
                                   settings->cut, (float)settings->wire_radius};
    if (!binding_make(context, &deforming->binding, error))
        return false;
    Geometry *model = &context->outputs[MODEL_OUT];
    *model = deforming->binding.model;
    deforming->points = model->points =
        stage_array(context, VALUE_FLOAT, model->points.count, 3, true);
    make_cage(context, &deforming->binding, &context->outputs[CAGE_OUT]);
    deforming->cage = context->outputs[CAGE_OUT].points;
    open_buffers(context, deforming, model);
    report(context, &deforming->binding);
    return true;
}

const Stage bridge_deform_stage = {
    .kind = "bridge.deform",
    .summary = "Carries a bridge's motion to your own model of it, through a cage.",
    .inputs = {BRIDGE_PORT_ROWS(false),
               {"model", "Built around the bridge at rest.", HOLDS_POINTS}},
    .outputs = {{"model", "The model at each frame.", HOLDS_POINTS},
                {"cage", "The quadrilaterals between the long ropes.", HOLDS_FACES}},
    .params = params,
    .params_size = sizeof(Settings),
    .attributes = attributes,
    .ignores_shot_end = true,
    .prepare = prepare,
    .advance = advance,
};
