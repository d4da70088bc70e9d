/* Builds a rope bridge and poses it with levels of controls, after "Rope Bridge Animation System in
 * Kung Fu Panda".
 *
 * Frames sit on an even grid along a catenary. Each layer of controls moves them within their own
 * axes, and they are then turned onto the new tangent, so a finer layer rides on every broader one.
 * Angles are interpolated along the bridge, since interpolating positions would shorten a swing.
 * Nothing has state. The paper swaps in damaged models; here damage is a list of events. */
#include "stages/bridge/rig.h"

#include "bridge_pose_kernels.h"
#include "lib/maths_double.h"

#define USUAL_WIDTH 1.5      /* metres */
#define USUAL_SAG (1.0 / 16) /* of the span */
#define PLANK_COVER 0.8      /* of the deck; the rest is gaps */
#define LARGEST_SAG 100      /* in spans */

/* Earlier than any damage. */
#define BEFORE_ALL_DAMAGE (-2e9)

typedef struct {
    const RigSettings *settings;
    const Bridge *bridge;
    Layers layers;
    bool is_rest;
} Posing;

static Vec3 anchor_at(const Track *track, double frame)
{
    double point[3];
    track_vector(track, frame, point);
    return vec3d_narrow(vec3d(point[0], point[1], point[2]));
}

/* The slack for a level span is a first guess for a sloping one; sag goes with its square root. */
static Catenary hang_span(Vec3 from, Vec3 to, Vec3 up, float sag)
{
    Vec3 chord = vec3_sub(to, from), across = vec3_reject(chord, up), origin = vec3(0, 0, 0);
    float slack = catenary_slack_for_sag(sag / vec3_length(chord));
    Catenary curve = catenary_hang(origin, chord, vec3_negate(up), slack);
    for (int step = 0; step < 4 && vec3_dot(chord, up) != 0; step++) {
        Vec3 middle = catenary_point(curve, 0.5f);
        float along = vec3_dot(middle, across) / max_f(vec3_length_squared(across), 1e-30f);
        float depth = vec3_dot(vec3_sub(vec3_scale(chord, along), middle), up);
        float ratio = clamp_f(sag / max_f(depth, 1e-30f), 0.25f, 4);
        curve = catenary_hang(origin, chord, vec3_negate(up), slack *= ratio * ratio);
    }
    curve.from = from;
    return curve;
}

static BridgeSpan span_at(const RigSettings *settings, Vec3 up, double frame)
{
    BridgeSpan span = {.from = anchor_at(&settings->start, frame),
                       .to = anchor_at(&settings->end, frame)};
    Vec3 chord = vec3_sub(span.to, span.from);
    span.level = vec3_unit_or(vec3_reject(chord, up), bridge_forward());
    span.sag = min_f((float)track_number(&settings->sag, frame), LARGEST_SAG * vec3_length(chord));
    span.curve.length = vec3_length(chord);
    if (span.sag > 0)
        span.curve = hang_span(span.from, span.to, up, span.sag);
    return span;
}

static bool span_moves(const RigSettings *settings)
{
    return settings->start.keys.count || settings->end.keys.count || settings->sag.keys.count;
}

static Buffer *upload_spans(Batch *batch, const Posing *posing)
{
    const RigSettings *settings = posing->settings;

    BridgeSpan *spans = batch_table(batch, 1, sizeof *spans);
    for (int i = 0; spans && i < batch->frames.count; i++)
        spans[i] = i && !span_moves(settings)
                       ? spans[0]
                       : span_at(settings, posing->bridge->deck.up, batch->frames.at[i]);
    return batch_upload(batch, spans, 1, sizeof *spans);
}

/* Every layer's knots at every frame of a batch, by layer. */
typedef struct {
    const Layers *layers;
    Frames frames;
    KnotRange *ranges;
    BridgeKnot *knots;
    int knots_per_frame;
} Knotting;

static int knots_per_frame(const Layers *layers)
{
    int total = 0;
    for (int i = 0; i < layers->count; i++)
        total += layers->items[i].most_knots;
    return total;
}

static void knot_frames(void *data, int begin, int end)
{
    const Knotting *knotting = data;
    const Layers *layers = knotting->layers;
    for (int frame = begin; frame < end; frame++) {
        int first = frame * knotting->knots_per_frame;
        for (int i = 0; i < layers->count; first += layers->items[i++].most_knots) {
            KnotRange *range = &knotting->ranges[i * knotting->frames.count + frame];
            *range = layer_knots(layers, &layers->items[i], knotting->frames.at[frame],
                                 knotting->knots + first);
            range->first = first;
        }
    }
}

static bool any_has_knots(const KnotRange *ranges, int count)
{
    for (int i = 0; i < count; i++)
        if (ranges[i].count)
            return true;
    return false;
}

typedef struct {
    Buffer *spans, *points, *orients, *arms, *rolls;
} Sections;

static void apply_layers(Batch *batch, const Posing *posing, Sections sections)
{
    const Layers *layers = &posing->layers;
    Knotting knotting = {layers, batch->frames, .knots_per_frame = knots_per_frame(layers)};
    knotting.ranges = batch_table(batch, layers->count, sizeof(KnotRange));
    knotting.knots = batch_table(batch, knotting.knots_per_frame, sizeof(BridgeKnot));
    if (!knotting.knots)
        return;
    Device *device = batch->device;
    device_parallel_for(device, batch->frames.count, knot_frames, &knotting);
    Buffer *knots =
        batch_upload(batch, knotting.knots, knotting.knots_per_frame, sizeof(BridgeKnot));
    Deck deck = posing->bridge->deck;
    int items = batch->frames.count * deck.stations;
    for (int i = 0; i < layers->count; i++) {
        const KnotRange *table = knotting.ranges + i * batch->frames.count;
        if (!any_has_knots(table, batch->frames.count))
            continue;
        Buffer *ranges = batch_upload(batch, table, 1, sizeof *table);
        Grip grip = layers->items[i].grip;
        if (grip == GRIP_DECK) {
            launch_bridge_move_deck(device, items, deck, (float)posing->settings->height,
                                    sections.spans, ranges, knots, sections.points,
                                    sections.orients, sections.rolls);
            launch_bridge_align(device, items, deck, true, ranges, sections.points,
                                sections.orients);
        } else {
            launch_bridge_move_hand(device, items, deck, grip == GRIP_RIGHT_HAND, ranges, knots,
                                    sections.arms);
        }
    }
}

static Sections lay_sections(Batch *batch, const Posing *posing)
{
    const Bridge *bridge = posing->bridge;
    Device *device = batch->device;
    Deck deck = bridge->deck;
    int items = batch->frames.count * deck.stations;
    int laid = span_moves(posing->settings) ? items : deck.stations;
    Sections sections = {upload_spans(batch, posing), batch_write(batch, &bridge->spine.points),
                         batch_write(batch, point_attribute(&bridge->spine, "orient")),
                         device_scratch(device, 2 * sizeof(Vec3) * items),
                         device_scratch(device, sizeof(float) * items)};
    Buffer *points = device_scratch(device, sizeof(Vec3) * laid);
    Buffer *orients = device_scratch(device, sizeof(Quat) * laid);
    launch_bridge_lay(device, laid, deck, sections.spans, points, orients);
    launch_bridge_align(device, laid, deck, false, sections.spans, points, orients);
    launch_bridge_start_pose(device, items, laid,
                             vec3_scale(deck.up, (float)posing->settings->height), points, orients,
                             sections.points, sections.orients, sections.arms);
    return sections;
}

static void pose_batch(Batch *batch, const void *data)
{
    const Posing *posing = data;
    const Bridge *bridge = posing->bridge;
    Sections sections = lay_sections(batch, posing);
    if (!posing->is_rest)
        apply_layers(batch, posing, sections);
    if (!bridge_has_parts(bridge))
        return;
    Track undamaged = {.width = 1, .values = (const double[]){BEFORE_ALL_DAMAGE}};
    BridgeBuffers buffers = {batch_instants(batch, posing->is_rest ? &undamaged : NULL),
                             sections.orients, batch_write(batch, &bridge->ropes.points)};
    launch_bridge_string_rails(batch->device, batch->frames.count * bridge->deck.stations,
                               bridge->deck, sections.spans, sections.points, sections.orients,
                               sections.arms, sections.rolls, buffers.rope_points);
    bridge_dress(batch, bridge, buffers);
}

static void remember(Geometry *geometry, Arena *arena, bool is_rest)
{
    const Array *orient = point_attribute(geometry, "orient");
    geometry_set_attribute(geometry, arena, DOMAIN_POINT,
                           is_rest ? "rest_position" : "posed_position", geometry->points);
    if (orient)
        geometry_set_attribute(geometry, arena, DOMAIN_POINT,
                               is_rest ? "rest_orient" : "posed_orient", *orient);
}

static bool pose(StageContext *context, Bridge *bridge, Posing *posing, Error *error)
{
    if (!bridge_tabulate(context, bridge, error))
        return false;
    bridge_rekey(context, bridge, posing->is_rest ? PLAIN : context->frames);
    Frames frames = posing->is_rest ? (Frames){1, &context->shot->rest_frame} : context->frames;
    double items = bridge->deck.stations + bridge->deck.rope_points + bridge->deck.plank_count +
                   knots_per_frame(&posing->layers);
    if (!batch_run(context, frames, items, pose_batch, posing, error))
        return false;
    remember(&bridge->spine, context->arena, posing->is_rest);
    remember(&bridge->ropes, context->arena, posing->is_rest);
    remember(&bridge->planks, context->arena, posing->is_rest);
    return arena_ok(context->arena, error);
}

/* Ropes start with a rest length of 1, so their stretch at rest is their length. */
static bool pose_at_rest(StageContext *context, Bridge *bridge, Error *error)
{
    if (!pose(context, bridge, &(Posing){context->params, bridge, .is_rest = true}, error))
        return false;
    const Array *lengths = geometry_attribute(&bridge->ropes, DOMAIN_CURVE, "stretch");
    if (lengths)
        geometry_set_attribute(&bridge->ropes, context->arena, DOMAIN_CURVE, "rest_length",
                               *lengths);
    return arena_ok(context->arena, error);
}

static bool measure_span(StageContext *context, Bridge *bridge, Error *error)
{
    RigSettings *settings = context->params;
    double frame = context->shot->rest_frame;
    Vec3 from = anchor_at(&settings->start, frame);
    Vec3 chord = vec3_sub(anchor_at(&settings->end, frame), from);
    float span = vec3_length(chord);
    if (vec3_length(vec3_reject(chord, bridge->deck.up)) <=
        1e-3f * span + 1e-5f * vec3_length(from) + 1e-6f)
        return stage_refuse_param("end", error,
                                  "the anchors must be apart, and not one above the other");
    if (!settings->sag.values)
        settings->sag.values = arena_copy(context->arena, &(double){USUAL_SAG * span}, 1, 8);
    if (!arena_ok(context->arena, error))
        return false;
    if (track_number(&settings->sag, frame) > LARGEST_SAG * span)
        return stage_refuse_param("sag", error, "it is more than %d times the span of %g",
                                  LARGEST_SAG, span);
    bridge->length = span_at(settings, bridge->deck.up, frame).curve.length;
    return true;
}

static double given_or(double given, double otherwise)
{
    return isnan(given) ? otherwise : given;
}

/* `breadth` and `length` are the given plank's, or NaN. */
static void choose_sizes(StageContext *context, Bridge *bridge, double breadth, double length)
{
    RigSettings *settings = context->params;
    double usual = min_d(USUAL_WIDTH / context->shot->meters_per_unit, bridge->length / 4);
    settings->width = given_or(settings->width, given_or(length, usual));
    settings->height = given_or(settings->height, 0.7 * settings->width);
    settings->rope_width = given_or(settings->rope_width, 0.04 * settings->width);
    double pitch = given_or(breadth / PLANK_COVER, settings->width / 5);
    if (settings->planks == PARAM_UNSET)
        settings->planks = (int)clamp_d(bridge->length / pitch + 0.5, 1, 10000);
    if (settings->supports == PARAM_UNSET)
        settings->supports = (settings->planks + 1) / 2;
    if (settings->segments == PARAM_UNSET)
        settings->segments = max_i((2 * settings->planks + 19) / 20 * 20, 100);
    bridge->deck.width = (float)settings->width;
}

static bool build_spine(StageContext *context, Bridge *bridge, Error *error)
{
    Arena *arena = context->arena;
    Geometry *spine = &bridge->spine;
    int stations = ((const RigSettings *)context->params)->segments + 1;
    *spine = (Geometry){.points = {.count = stations},
                        .curves = index_lists_uniform(arena, 1, stations)};
    float *u = geometry_add_attribute(spine, arena, DOMAIN_POINT, "u", VALUE_FLOAT, 1, PLAIN).data;
    float *length =
        geometry_add_attribute(spine, arena, DOMAIN_CURVE, "rest_length", VALUE_FLOAT, 1, PLAIN)
            .data;
    float *width =
        geometry_add_attribute(spine, arena, DOMAIN_CURVE, "deck_width", VALUE_FLOAT, 1, PLAIN)
            .data;
    if (!arena_ok(arena, error))
        return false;
    for (int i = 0; i < stations; i++)
        u[i] = (float)i / (float)(stations - 1);
    *length = (float)bridge->length;
    *width = bridge->deck.width;
    return true;
}

static bool build(StageContext *context, Bridge *bridge, Error *error)
{
    const RigSettings *settings = context->params;
    const Geometry *given = context->inputs[0];
    Geometry plank;
    double breadth = NAN, length = NAN;
    if (!measure_span(context, bridge, error) ||
        (given && !rig_adopt_plank(context, given, &plank, &breadth, &length, error)))
        return false;
    choose_sizes(context, bridge, breadth, length);
    if (!build_spine(context, bridge, error))
        return false;
    if (settings->spine_only)
        return true;
    length = given_or(length, settings->width);
    breadth = min_d(PLANK_COVER * bridge->length / settings->planks, length / 2);
    if (!given && !rig_make_plank(context, breadth, length, &plank, error))
        return false;
    context->outputs[BRIDGE_PORTS] = plank;
    return rig_build_ropes(context, bridge, error) &&
           rig_build_planks(context, bridge, length, error);
}

static bool run(StageContext *context, Error *error)
{
    Bridge bridge = {.deck = bridge_deck(context->shot)};
    Posing posing = {context->params, &bridge};
    if (!build(context, &bridge, error) || !pose_at_rest(context, &bridge, error) ||
        !layers_plan(context, &bridge, &posing.layers, error) ||
        !pose(context, &bridge, &posing, error))
        return false;
    report_number(context->report, "length", bridge.length);
    bridge_finish(context, &bridge);
    return true;
}

static double estimate_points(const void *params, double input_points)
{
    const RigSettings *settings = params;
    (void)input_points;
    return (settings->spine_only ? 2 : 16.0) * max_i(settings->planks, 70);
}

const Stage bridge_rig_stage = {
    .kind = "bridge.rig",
    .summary = "Builds a rope bridge between two anchors, poses it with controls, and damages it.",
    .inputs = {{"plank", "A model to use for every plank.", HOLDS_FACES, .optional = true}},
    .outputs = {BRIDGE_PORT_ROWS(true),
                {"plank", "The plank, centred and lying across a bridge that runs along x.",
                 HOLDS_FACES, .optional = true}},
    .params = rig_params,
    .params_size = sizeof(RigSettings),
    .attributes = bridge_attributes,
    .check = rig_check,
    .estimate_points = estimate_points,
    .run = run,
};
