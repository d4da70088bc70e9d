/* Takes a knitted web from leg to leg, calm or disturbed. */
#include "silk_base_kernels.h"
#include "silk_threads_kernels.h"
#include "silk_watch_kernels.h"
#include "stages/frame_store.h"
#include "stages/web/silk/solver.h"
#include "strands/handover.h"
#include "web_hang_kernels.h"

/* Steps of a disturbed web, for each of the strand solver's. */
#define STEPS_IN_SUBSTEP 2
/* What an `adhesion` of 1 holds a point of silk against, in standard gravities. */
#define GRIP 25
/* In clearances. */
#define WATCH_MARGIN 12
/* In a calm web little holds two base curves together, so a thread between them is allowed this
 * many times its `give`. It is disturbed when so many are past their `give` at once: simulating it
 * all for the odd one would cost ten times as much. */
#define CALM_GIVE 2
#define STRAINED_SHARE 0.01
#define FEWEST_STRAINED 8
/* Taut threads hold a calm web's base curves back, a frame late, with up to this angular frequency
 * and this many standard gravities. */
#define HOLDING_RATE 24
#define MOST_HOLD 3
/* In which threads are carried to where their weight takes the base curves. */
#define CARRYING_STEPS 3

static SilkStep usual_step(const SilkSolver *silk)
{
    const Shot *shot = silk->context->shot;
    const StrandSettings *settings = &silk->simulation->settings;
    StrandModel model = strands_model(silk->simulation->strands);
    return (SilkStep){
        .gravity = vec3_scale(shot_down(shot), (float)(settings->gravity / shot->meters_per_unit)),
        .gust_origin = model.origin,
        .full_seconds = (float)(1 / (shot->fps * silk->substeps)),
        .drag = (float)settings->drag,
        .clearance = (float)settings->clearance,
        .friction = (float)settings->friction,
        .adhesion = (float)silk->settings.adhesion,
        .grip = (float)(GRIP * STANDARD_GRAVITY / shot->meters_per_unit),
        .give = (float)silk->settings.give,
        .parting = (float)(CALM_GIVE * silk->settings.give),
        .calm_parting = (float)(CALM_GIVE * silk->settings.give),
        .grain = max_f(shot_grain(shot, points_size(silk->simulation->network.points,
                                                    silk->simulation->network.point_count)),
                       1e-12f),
        .has_collider = silk->collider.exists,
        .tears = settings->tear > 0,
    };
}

static void allocate(SilkSolver *silk)
{
    StageContext *context = silk->context;
    Device *device = context->device;
    Geometry *web = &context->outputs[0];
    size_t points = (size_t)web->points.count;
    silk_keep_unfilled(silk, "silk_points", &silk->points, points, sizeof(Vec3));
    silk_keep_unfilled(silk, "silk_velocities", &silk->velocities, points, sizeof(Vec3));
    silk_keep(silk, "silk_torn", &silk->torn, points, sizeof(int32_t));
    stage_keep_memory(context, "silk_progress", &silk->progress, sizeof silk->progress);
    /* A step that is owed starts from these. */
    silk_keep_unfilled(silk, "silk_points_before", &silk->spare_points, points, sizeof(Vec3));
    bool moves = silk->simulation->moves;
    silk->given_from =
        device_scratch(device, (moves ? points : (size_t)silk->base.step.nodes) * sizeof(Vec3));
    silk->given_to = moves ? device_scratch(device, points * sizeof(Vec3)) : silk->given_from;
    silk->gust_buffer = device_state(device, &silk->gusts, sizeof silk->gusts);
    silk->alarm_buffer = device_output(device, silk->alarms, sizeof silk->alarms);
    silk->holds = device_scratch(device, (size_t)silk->base.step.nodes * sizeof(Hold));
    silk->pushes = device_scratch(device, (size_t)silk->base.step.nodes * sizeof(Vec3));
    silk->offsets = device_input(device, web->curves.offsets,
                                 ((size_t)web->curves.count + 1) * sizeof(int32_t));
    silk->indices = device_input(device, web->curves.indices,
                                 (size_t)index_lists_total(&web->curves) * sizeof(int32_t));
    if (!moves)
        device_copy(device, silk->given_from, 0, silk->simulation->given, 0,
                    (size_t)silk->base.step.nodes * sizeof(Vec3));
    if (silk->simulation->following.tears && silk->table->count)
        silk->loose = stage_attribute(context, web, DOMAIN_CURVE, "loose", VALUE_INT, 1, true);
    Series *torn = series_of(&silk->simulation->following.torn), *loose = series_of(&silk->loose);
    if (torn && loose)
        torn->is_mostly_zero = loose->is_mostly_zero = true;
}

bool silk_new(StageContext *context, Simulation *simulation, const ThreadTable *table,
              SilkSettings settings, SilkSolver **made, Error *error)
{
    SilkSolver *silk = *made = ARENA_NEW(context->scratch, SilkSolver);
    if (!arena_ok(context->scratch, error))
        return false;
    *silk = (SilkSolver){context, simulation, table, settings,
                         .substeps = STEPS_IN_SUBSTEP * simulation->settings.substeps};
    if (!silk_collider_new(silk, error))
        return false;
    silk->step = usual_step(silk);
    if (!silk_base_new(silk, error) || !silk_threads_new(silk, error))
        return false;
    allocate(silk);
    silk_census_new(silk);
    return arena_ok(context->scratch, error);
}

static void set_leg(SilkSolver *silk, double from, double to)
{
    Simulation *simulation = silk->simulation;
    Device *device = silk->context->device;
    size_t bytes = array_sample_bytes(&silk->context->outputs[0].points);
    silk->from = from;
    silk->to = to;
    silk_collider_aim(silk);
    if (!simulation->moves)
        return;
    device_copy(device, silk->given_from, 0, simulation_given(simulation, from), 0, bytes);
    device_copy(device, silk->given_to, 0, simulation_given(simulation, to), 0, bytes);
}

SilkStep silk_begin_step(SilkSolver *silk, double from, double to)
{
    const StrandSettings *settings = &silk->simulation->settings;
    double frames = silk->to - silk->from, wind[3] = {0};
    if (settings->wind.values)
        track_vector(&settings->wind, silk->from + frames * (from + to) / 2, wind);
    SilkStep step = silk->step;
    step.wind = vec3d_narrow(vec3d(wind[0], wind[1], wind[2]));
    step.seconds = (float)max_d(fabs(frames * (to - from)) / silk->context->shot->fps, 1e-9);
    step.from = (float)from;
    step.to = (float)to;
    step.frame = (float)(silk->from + frames * from - settings->frame);
    Buffer *spare = silk->spare_points;
    silk->spare_points = silk->points;
    silk->points = spare;
    silk_collider_move(silk, step.to);
    return step;
}

static void follow_base(SilkSolver *silk, Buffer *base, float seconds)
{
    launch_silk_follow_base(silk->context->device, silk->base.step.nodes, seconds, base,
                            strands_torn(silk->simulation->strands), silk->spare_points,
                            silk->points, silk->velocities, silk->torn);
}

/* No time passes, but the step is long enough for threads to come to rest. */
static void rest_on(SilkSolver *silk, Buffer *base, bool may_tear)
{
    SilkStep step = silk_begin_step(silk, 0, 0);
    step.seconds = 1;
    step.adhesion = step.friction = 0;
    step.tears &= may_tear;
    follow_base(silk, base, 0);
    silk_threads_step_parents(silk, step);
    /* With nothing to touch, a thread that has no length yet is only hung. */
    silk->progress.owes_step &= silk->collider.exists || silk->table->hanging.has_catenaries;
    silk_threads_catch_up(silk);
}

void silk_clear(const SilkSolver *silk, Buffer *buffer, int count, size_t size)
{
    launch_clear_elements(silk->context->device, count, 0, (int)(size / sizeof(int32_t)), buffer);
}

static void clear_state(SilkSolver *silk)
{
    int threads = silk->table->count, points = silk->context->outputs[0].points.count;
    silk_clear(silk, silk->threads.flags, threads, sizeof(int32_t));
    silk_clear(silk, silk->threads.stretches, threads, sizeof(float));
    silk_clear(silk, silk->threads.havens, silk->collider.exists ? threads : 0, sizeof(Haven));
    silk_clear(silk, silk->threads.sizes, SIZE_ROWS * threads, sizeof(float));
    silk_clear(silk, silk->base.fates, silk->base.step.edges, sizeof(EdgeFate));
    silk_clear(silk, silk->torn, points, sizeof(int32_t));
    silk_clear(silk, silk->kept_buffer, 1, sizeof(Census));
}

static void carry(SilkSolver *silk, Buffer *solved)
{
    for (int i = 1; i <= CARRYING_STEPS; i++) {
        launch_silk_blend(silk->context->device, silk->base.step.nodes, (float)i / CARRYING_STEPS,
                          silk->simulation->given, solved, silk->base.blended);
        rest_on(silk, silk->base.blended, false);
    }
    silk_threads_measure(silk, (Measuring){.takes_lengths = true});
}

void silk_start(SilkSolver *silk, bool is_carried, Buffer *torn)
{
    Simulation *simulation = silk->simulation;
    double frame = simulation->settings.frame;
    if (silk->progress.is_used)
        clear_state(silk);
    silk->progress = (SilkProgress){
        .alarms = simulation->settings.is_model_only ? ALARM_STRAINED : 0, .is_used = true};
    set_leg(silk, frame, frame);
    Buffer *solved = silk_has_base(silk) ? simulation->given : simulation_read(simulation, frame);
    rest_on(silk, is_carried ? simulation->given : solved, false);
    silk_threads_measure(silk,
                         (Measuring){.takes_spans = true, .takes_lengths = silk->collider.exists});
    if (is_carried && silk->collider.exists)
        carry(silk, solved);
    rest_on(silk, solved, true);
    if (torn)
        launch_silk_add_tears(silk->context->device, silk->context->outputs[0].points.count, torn,
                              silk->torn);
    silk_threads_measure(silk, (Measuring){.takes_lengths = true, .is_given_torn = torn != NULL});
}

static bool watch(SilkSolver *silk, Error *error)
{
    Device *device = silk->context->device;
    const SilkCollider *collider = &silk->collider;
    Watch watch = {silk->base.step.nodes,
                   silk->table->hanging.first_curve,
                   silk->context->outputs[0].curves.count,
                   WATCH_MARGIN * silk->step.clearance,
                   silk->step.give,
                   !silk->simulation->moves};
    launch_silk_watch_strips(device, STRIPS, watch, silk->offsets, silk->indices, silk->points,
                             silk->given_from, silk->given_to, silk->threads.stretches,
                             collider->sweep, collider->after.tree.nodes,
                             collider->after.tree.leaves, collider->from, collider->to,
                             silk->table->threads, silk->threads.taut, silk->alarm_buffer);
    if (!device_download(device, silk->alarm_buffer, error))
        return false;
    int strained = 0;
    for (int strip = 0; strip < STRIPS; strip++) {
        silk->progress.alarms |= silk->alarms[strip].is_struck ? ALARM_STRUCK : 0;
        strained += silk->alarms[strip].strained;
        silk->is_taut |= silk->alarms[strip].taut > 0;
    }
    silk->progress.alarms |= strained >= max_d(STRAINED_SHARE * silk->table->count, FEWEST_STRAINED)
                                 ? ALARM_STRAINED
                                 : 0;
    return true;
}

bool silk_aim(SilkSolver *silk, double from, double to, Error *error)
{
    silk_catch_up(silk);
    set_leg(silk, from, to);
    silk->is_taut = false;
    if (to < from)
        return true;
    const Simulation *simulation = silk->simulation;
    if (silk->table->count && (strands_status(simulation->strands).broken_segments > 0 ||
                               from - simulation->settings.frame >= silk->base.first_event))
        silk->progress.alarms |= ALARM_STRUCK;
    return silk->progress.alarms & ALARM_STRUCK || watch(silk, error);
}

bool silk_has_base(const SilkSolver *silk)
{
    return silk->progress.alarms && !silk->simulation->settings.self_contact;
}

Buffer *silk_pushes(SilkSolver *silk)
{
    if (!silk->is_taut)
        return NULL;
    const Shot *shot = silk->context->shot;
    const SilkThreads *threads = &silk->threads;
    double rate = min_d(shot->fps, HOLDING_RATE);
    Device *device = silk->context->device;
    int nodes = silk->base.step.nodes;
    /* Each item reads every taut thread, so a CPU takes just one. */
    Holding holding = {silk->table->count, nodes,
                       device_has_vector_items(device) ? nodes : max_i(nodes / WIDE_LAUNCH, 1),
                       (float)(rate * rate),
                       (float)(MOST_HOLD * STANDARD_GRAVITY / shot->meters_per_unit)};
    launch_silk_hold_back(device, (nodes - 1) / holding.share + 1, holding, silk->alarm_buffer,
                          threads->taut, silk->table->threads, silk->base.nodes, threads->flags,
                          threads->stretches, silk->points, silk->holds, silk->pushes);
    return silk->pushes;
}

/* The leg's steps, for a web that is disturbed. */
static int count_steps(const SilkSolver *silk)
{
    return max_i((int)ceil((silk->to - silk->from) * silk->substeps - 1e-6), 1);
}

void silk_follow(SilkSolver *silk, double frame)
{
    /* Threads start at rest, and one on a collider would creep if it were solved again. */
    silk->progress.has_followed = true;
    silk->progress.has_woken |= !strands_status(silk->simulation->strands).has_slept;
    if (!silk->progress.has_woken)
        return;
    double stop = (frame - silk->from) / (silk->to - silk->from);
    int count = silk->progress.alarms ? count_steps(silk) : 1;
    Buffer *solved = simulation_read(silk->simulation, frame);
    if (silk->progress.alarms)
        silk_threads_couple(silk);
    for (int i = 0; i < count; i++) {
        SilkStep step = silk_begin_step(silk, stop * i / count, stop * (i + 1) / count);
        step.is_coupled = silk->progress.alarms != 0;
        step.parting = silk->progress.alarms & ALARM_STRUCK ? step.give : step.parting;
        launch_silk_blend(silk->context->device, silk->base.step.nodes, 1 / (float)(count - i),
                          silk->spare_points, solved, silk->base.blended);
        follow_base(silk, silk->base.blended, step.seconds);
        (step.is_coupled ? silk_threads_step : silk_threads_step_parents)(silk, step);
    }
}

void silk_simulate(SilkSolver *silk, double frame)
{
    double stop = (frame - silk->from) / (silk->to - silk->from);
    int count = count_steps(silk);
    silk_threads_couple(silk);
    if (silk->from == floor(silk->from) || !silk->progress.has_simulated) {
        silk->has_gusts =
            strands_next_gusts(silk->simulation->strands, floor(silk->from), &silk->gusts);
        device_upload(silk->context->device, silk->gust_buffer);
    }
    for (int i = 0; i < count && (double)i / count < stop; i++) {
        SilkStep step = silk_begin_step(silk, (double)i / count, min_d((i + 1.0) / count, stop));
        step.is_coupled = true;
        step.parting = silk->progress.alarms & ALARM_STRUCK ? step.give : step.parting;
        step.has_gusts = silk->has_gusts;
        silk_base_step(silk, step);
        silk_threads_step(silk, step);
        silk->progress.has_simulated = true;
    }
}

void silk_write(SilkSolver *silk)
{
    const StageContext *context = silk->context;
    const Following *following = &silk->simulation->following;
    const ThreadTable *table = silk->table;
    int first = silk->threads.first_lazy;
    size_t kept = (size_t)(table->count ? table->records[first].first_point
                                        : context->outputs[0].points.count);
    Buffer *points = hanger_output(following->hanger);
    Buffer *torn = following->tears ? stage_output(context, &following->torn) : NULL;
    Buffer *loose = torn && table->count ? stage_output(context, &silk->loose) : NULL;
    bool is_cleared = loose && frame_store_is_cleared(context->store, &following->torn) &&
                      frame_store_is_cleared(context->store, &silk->loose);
    if (is_cleared || silk->progress.owes_step) {
        launch_find_tears(context->device, TEAR_STRIPS, (int)kept, silk->torn, silk->threads.tears);
        launch_gather_tears(context->device, 1, silk->threads.tears);
    }
    if (torn && (!is_cleared || device_when(context->device, silk->threads.tears, 0)))
        device_copy(context->device, torn, 0, silk->torn, 0, kept * sizeof(int32_t));
    device_always(context->device);
    if (loose)
        launch_silk_write_loose(context->device, table->hanging.first_curve + first,
                                table->hanging.first_curve, is_cleared, silk->threads.flags, loose);
    silk_threads_write(silk, (int)kept, points, torn, loose, is_cleared);
    silk_catch_up(silk);
}
