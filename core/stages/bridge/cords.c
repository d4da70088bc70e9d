/* Supports and loose ends, simulated by the strand solver.
 *
 * The rails are posed, not solved, so they may pull a cord past its length or move at any speed.
 * The solver therefore gets a copy of each cord whose ends keep within reach and below a speed
 * limit. Its shape is then laid on the true ends, and any excess stretches it evenly. */
#include "bridge_secondary_kernels.h"
#include "lib/maths_double.h"
#include "stages/bridge/cord_network.h"
#include "stages/strand_state.h"

#define TIPPING_SECONDS 0.15

struct Cords {
    CordNetwork copies;
    Strands *strands;
    Feed ropes;
    Jolts jolts;
    Buffer *cords, *ends, *pins, *pushes, *solved;
};

static Cords *cords_of(const StageContext *context)
{
    return ((const Secondary *)context->model)->cords;
}

/* With no `from`, it begins the simulation. */
static StrandLeg aim(const StageContext *context, double from, double to)
{
    Cords *all = cords_of(context);
    float farthest = isnan(from) ? -1 : secondary_speed_limit(context) * (float)fabs(to - from);
    launch_bridge_aim_cords(context->device, all->copies.count, farthest, all->cords,
                            feed_frame(&all->ropes, to), all->ends, all->pins);
    return (StrandLeg){to, all->pins};
}

/* For the frame that ends at `frame`. NULL if nothing is pushed, so that the cords can rest. */
static Buffer *push_loose_cords(const StageContext *context, double frame)
{
    Cords *all = cords_of(context);
    const Shot *shot = context->shot;
    Pushing pushing = {instant_of(frame), (float)ceil(TIPPING_SECONDS * shot->fps),
                       (float)(STANDARD_GRAVITY / shot->meters_per_unit), all->jolts.rows};
    float longest_push =
        wave_set_is_live(all->jolts.set, frame) ? INFINITY : pushing.tipping_frames;
    bool any = false;
    for (int i = 0; i < all->copies.count; i++) {
        float loose_for = frames_since(all->copies.cords[i].rope.break_frame, pushing.now);
        any |= loose_for > 0 && loose_for <= longest_push;
    }
    if (!any)
        return NULL;
    launch_bridge_push_cords(context->device, all->copies.count,
                             ((const Secondary *)context->model)->given.deck, pushing, all->cords,
                             feed_frame(&all->ropes, frame), jolts_sum(&all->jolts, frame),
                             all->pushes);
    return all->pushes;
}

/* From the whole frame before. Sets how much of the last leg is left. */
static bool simulate_until(const StageContext *context, double frame, double *left, Error *error)
{
    Buffer *pushes = push_loose_cords(context, ceil(frame));
    for (double now = ceil(frame) - 1; now < frame;) {
        StrandLeg leg = aim(context, now, stage_leg_end(context, now));
        leg.pushes = pushes;
        *left = (leg.frame - frame) / (leg.frame - now);
        now = min_d(leg.frame, frame);
        if (!strands_look_ahead(cords_of(context)->strands, &leg, now, error))
            return false;
    }
    return true;
}

bool cords_start(const StageContext *context, Error *error)
{
    Cords *all = cords_of(context);
    int first = ((const Secondary *)context->model)->first_frame;
    if (!strands_start(all->strands, error) || !strands_settle(all->strands, error))
        return false;
    aim(context, NAN, first);
    StrandLeg leg = aim(context, first, stage_leg_end(context, first));
    strands_set_off(all->strands, &leg);
    aim(context, NAN, first);
    secondary_note(context, all->strands, first);
    return true;
}

bool cords_step(const StageContext *context, int frame, Error *error)
{
    double left = 0;
    if (!simulate_until(context, frame, &left, error))
        return false;
    secondary_note(context, cords_of(context)->strands, frame);
    return true;
}

static bool reach_subframe(const StageContext *context, double frame, double *left, Error *error)
{
    int first = ((const Secondary *)context->model)->first_frame;
    if (frame > first)
        return simulate_until(context, frame, left, error);
    StrandLeg back = aim(context, first, frame);
    return strands_look_behind(cords_of(context)->strands, &back, error);
}

bool cords_write(const StageContext *context, double frame, Buffer *points, Error *error)
{
    const Secondary *secondary = context->model;
    Cords *all = secondary->cords;
    Deck deck = secondary->given.deck;
    if (frame != floor(frame) || frame < secondary->first_frame) {
        double left = 0;
        if (!reach_subframe(context, frame, &left, error))
            return false;
        secondary_note(context, all->strands, frame);
        launch_bridge_pin_cords(context->device, all->copies.count, (float)left, all->cords,
                                all->ends, all->pins);
    }
    strands_read(all->strands, all->pins, all->solved);
    Buffer *given = feed_frame(&all->ropes, frame);
    device_copy(context->device, points, 0, given, 0,
                (size_t)RAIL_COUNT * deck.stations * sizeof(Vec3));
    launch_bridge_lay_cords(context->device, all->copies.count, deck, instant_of(frame), all->cords,
                            secondary->given.on_device.rope_indices, given, all->solved, points);
    return true;
}

static bool open_solver(StageContext *context, Cords *all, Error *error)
{
    const SecondarySettings *given = context->params;
    StrandSettings settings = secondary_solver_settings(context);
    settings.drag = given->drag;
    settings.bend = given->bend;
    settings.self_contact = given->self_contact;
    settings.clearance = all->copies.widest / 2;
    return secondary_open_solver(context, &all->copies.network, &settings, &all->strands, error);
}

static void open_buffers(const StageContext *context, const Bridge *bridge, Cords *all)
{
    const CordNetwork *copies = &all->copies;
    Device *device = context->device;
    size_t bytes = copies->network.point_count * sizeof(Vec3);
    float *places = ARENA_ARRAY(context->scratch, float, wave_padded_count(copies->loose_count));
    for (const Cord *cord = copies->cords; places && cord < copies->cords + copies->count; cord++)
        if (cord->rope.break_frame < BREAKS_NEVER)
            places[cord->jolt] = station_u(bridge->deck, cord->root % bridge->deck.stations);
    all->jolts = jolts_new(context, places, copies->loose_count);
    all->ropes = batch_feed(context, &bridge->ropes.points, 1);
    all->cords = device_input(device, copies->cords, copies->count * sizeof(Cord));
    all->ends = device_scratch(device, copies->count * sizeof(CordEnds));
    all->pins =
        device_state(device, arena_copy(context->scratch, copies->network.points, 1, bytes), bytes);
    all->pushes = device_scratch(device, bytes);
    all->solved = device_scratch(device, bytes);
    stage_keep_buffer(context, "cord ends", &all->ends, copies->count * sizeof(CordEnds));
    stage_keep_buffer(context, "cord pins", &all->pins, bytes);
}

bool cords_open(StageContext *context, Error *error)
{
    Secondary *secondary = context->model;
    Cords *all = ARENA_NEW(context->scratch, Cords);
    if (!arena_ok(context->scratch, error) || !cord_network_make(context, &all->copies, error))
        return false;
    report_number(context->report, "simulated_ropes", all->copies.count);
    if (!all->copies.count)
        return true;
    secondary->cords = all;
    open_buffers(context, &secondary->given, all);
    return open_solver(context, all, error);
}

const Strands *cords_solver(const Cords *cords)
{
    return cords ? cords->strands : NULL;
}
