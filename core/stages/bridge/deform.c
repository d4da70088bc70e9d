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
    int count;
    const int32_t *owners;
    const float *rest;
    Array turned;
} Normals;

typedef struct {
    Binding binding;
    Geometry model, cage;
    Normals normals[DOMAIN_COUNT];
    const float *rest_spine_orients, *rest_ropes, *rest_plank_orients;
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

/* The cage's points are the rails'. Its faces look into the U. */
static void make_cage(StageContext *context, const Binding *binding, Geometry *cage)
{
    static const int panels[][2] = {{RAIL_LEFT_DECK, RAIL_RIGHT_DECK},
                                    {RAIL_LEFT_HAND, RAIL_LEFT_DECK},
                                    {RAIL_RIGHT_DECK, RAIL_RIGHT_HAND}};
    int stations = binding->bridge->deck.stations, panel_count = binding->has_walls ? 3 : 1;
    *cage =
        (Geometry){.points = array_new(context->arena, VALUE_FLOAT, (panel_count + 1) * stations, 3,
                                       context->frames),
                   .faces = index_lists_uniform(context->arena, panel_count * (stations - 1), 4)};
    for (int face = 0; cage->faces.indices && face < cage->faces.count; face++) {
        const int *rails = panels[face / (stations - 1)];
        int left = rails[0] * stations + face % (stations - 1);
        int right = rails[1] * stations + face % (stations - 1);
        memcpy(cage->faces.indices + 4 * face, (int32_t[]){left, right, right + 1, left + 1},
               4 * sizeof(int32_t));
    }
}

static int owner_of(const Geometry *model, Domain domain, int element)
{
    return domain == DOMAIN_POINT    ? element
           : domain == DOMAIN_CORNER ? model->faces.indices[element]
           : domain == DOMAIN_FACE   ? index_list(&model->faces, element)[0]
                                     : index_list(&model->curves, element)[0];
}

static Normals prepare_normals(StageContext *context, Geometry *model, Domain domain)
{
    const Array *given = geometry_attribute(model, domain, "normal");
    if (!given || given->width != 3 || !given->count)
        return (Normals){0};
    int32_t *owners = ARENA_ARRAY(context->scratch, int32_t, given->count);
    for (int i = 0; owners && i < given->count; i++)
        owners[i] = owner_of(model, domain, i);
    return (Normals){given->count, owners, bridge_floats(context, given, context->shot->rest_frame),
                     geometry_add_attribute(model, context->arena, domain, "normal", VALUE_FLOAT, 3,
                                            context->frames)};
}

static Buffer *find_carriers(Batch *batch, const Deforming *deforming)
{
    const Bridge *bridge = deforming->binding.bridge;
    Device *device = batch->device;
    Deck deck = bridge->deck;
    int frames = batch->frames.count;
    Buffer *carriers =
        device_scratch(device, sizeof(Carrier) * frames * (deck.rope_points + deck.plank_count));
    launch_bridge_rope_carriers(
        device, frames * deck.rope_points, deck,
        device_input(device, deforming->binding.neighbours, deck.rope_points * sizeof(Neighbours)),
        device_input(device, deforming->rest_spine_orients, deck.stations * sizeof(Quat)),
        device_input(device, deforming->rest_ropes, deck.rope_points * sizeof(Vec3)),
        batch_read(batch, point_attribute(&bridge->spine, "orient")),
        batch_read(batch, &bridge->ropes.points), carriers);
    launch_bridge_plank_carriers(
        device, frames * deck.plank_count, deck,
        device_input(device, deforming->rest_plank_orients, deck.plank_count * sizeof(Quat)),
        batch_read(batch, &bridge->planks.points),
        batch_read(batch, point_attribute(&bridge->planks, "orient")),
        batch_read(batch, point_attribute(&bridge->planks, "visible")), carriers);
    return carriers;
}

typedef struct {
    const Deforming *deforming;
    Buffer *bonds;
} Carrying;

static void deform_batch(Batch *batch, const void *data)
{
    const Carrying *carrying = data;
    const Deforming *deforming = carrying->deforming;
    Device *device = batch->device;
    Deck deck = deforming->binding.bridge->deck;
    int frames = batch->frames.count, count = deforming->model.points.count;
    int carrier_count = deck.rope_points + deck.plank_count;
    Buffer *carriers = find_carriers(batch, deforming);
    launch_bridge_carry_points(device, frames * count, count, carrier_count, carrying->bonds,
                               carriers, batch_write(batch, &deforming->model.points));
    for (const Normals *normals = deforming->normals; normals < deforming->normals + DOMAIN_COUNT;
         normals++)
        if (normals->count)
            launch_bridge_carry_normals(
                device, frames * normals->count, normals->count, carrier_count,
                device_input(device, normals->owners, normals->count * sizeof(int32_t)),
                carrying->bonds, carriers,
                device_input(device, normals->rest, normals->count * sizeof(Vec3)),
                batch_write(batch, &normals->turned));
}

static bool carry(StageContext *context, Deforming *deforming, Error *error)
{
    const Bridge *bridge = deforming->binding.bridge;
    double rest = context->shot->rest_frame;
    int count = deforming->model.points.count;
    double items = (double)count + bridge->deck.rope_points + bridge->deck.plank_count;
    for (Domain domain = 0; domain < DOMAIN_COUNT; domain++) {
        deforming->normals[domain] = prepare_normals(context, &deforming->model, domain);
        items += deforming->normals[domain].count;
    }
    deforming->rest_spine_orients =
        bridge_floats(context, point_attribute(&bridge->spine, "rest_orient"), rest);
    deforming->rest_ropes =
        bridge_floats(context, point_attribute(&bridge->ropes, "rest_position"), rest);
    deforming->rest_plank_orients =
        bridge_floats(context, point_attribute(&bridge->planks, "rest_orient"), rest);
    float *spare = ARENA_ARRAY(context->scratch, float, 3 * bridge->deck.rope_points);
    const Array *cage = &deforming->cage.points;
    for (int key = 0; spare && key < cage->keys.count; key++)
        memcpy(array_floats(cage, key),
               array_view_floats(&bridge->ropes.points, cage->keys.at[key], spare),
               cage->count * sizeof(Vec3));
    Carrying carrying = {
        deforming, device_input(context->device, deforming->binding.bonds, count * sizeof(Bond))};
    return batch_run(context, context->frames, items, deform_batch, &carrying, error);
}

static void report(StageContext *context, const Binding *binding)
{
    report_number(context->report, "rigid_parts", binding->rigid_parts);
    report_number(context->report, "max_distance", binding->farthest);
    if (binding->farthest > FAR_FROM_THE_CAGE * binding->bridge->deck.width)
        report_warn(context->report,
                    "A point of the model is %.3g from the bridge at rest. Build the model around "
                    "the rig's `rest_position`, in the same units.",
                    binding->farthest);
}

static bool run(StageContext *context, Error *error)
{
    Settings *settings = context->params;
    Bridge bridge;
    if (!bridge_read(context, &bridge, error))
        return false;
    if (settings->cage == PARAM_UNSET)
        settings->cage = has_whole_hand_ropes(&bridge) ? CAGE_U : CAGE_RIBBON;
    if (isnan(settings->wire_radius))
        settings->wire_radius = USUAL_WIRE_RADIUS * bridge.deck.width;
    const Geometry *model = context->inputs[MODEL];
    Deforming deforming = {{&bridge, model, settings->cage == CAGE_U, (float)settings->wire_radius},
                           *model};
    deforming.model.points =
        array_unfilled(context->arena, VALUE_FLOAT, model->points.count, 3, context->frames);
    make_cage(context, &deforming.binding, &deforming.cage);
    if (!binding_make(context, &deforming.binding, error) || !carry(context, &deforming, error))
        return false;
    report(context, &deforming.binding);
    context->outputs[MODEL_OUT] = deforming.model;
    context->outputs[CAGE_OUT] = deforming.cage;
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
    .run = run,
};
