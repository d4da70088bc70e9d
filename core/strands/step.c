/* One implicit time step: BDF2, solved by Newton's method until the stretch is within tolerance. */
#include "strands/solver.h"
#include "strands_fields_kernels.h"
#include "strands_spans_kernels.h"

#define MAX_ITERATIONS 30

/* A segment that is still too deep is pushed out in later steps, so depth gets fewer. */
#define MAX_CONTACT_ITERATIONS 16

/* As a share of the clearance. */
#define DEPTH_AT_FRAME 0.7
#define DEPTH_WITHIN_FRAME 2

/* Leaves room for rounding the result to single precision. */
#define TOLERANCE_MARGIN 0.95

/* Between whole frames nobody sees the stretch, and the next step removes it. */
#define UNSEEN_LOOSENESS 10
#define LOOSEST 0.2

/* As shares of the network's size. In one iteration, a kink shorter than the first moves as if it
 * were that long, which keeps short edges from spinning. The second is what `bend` 1 holds out. */
#define STEADY_LENGTH 0.005
#define BEND_LENGTH 0.05

/* The first iteration finds the motion, and later ones mostly mend lengths. The first few of those
 * are steadier each time, so that they do it without new kinks. */
#define STEADYING 4
#define STEADYING_ITERATIONS 2

/* Steps may differ in length. The first from rest, or after a rewind or a jolt, is backward
 * Euler: BDF2 would take the change in acceleration half a step late. */
static SpanStep describe_step(const Strands *strands, const StepPlan *plan)
{
    bool moving = strands->last_seconds > 0 && !plan->from_rest;
    double ratio =
        moving && !plan->rewinds && !strands->jolted ? plan->seconds / strands->last_seconds : 0;
    ratio = ratio > 2.5 ? 0 : ratio; /* BDF2 is unstable across a larger jump */
    double lead = plan->seconds * (1 + ratio) / (1 + 2 * ratio);
    double travel = lead / (1 + plan->drag * lead), inertia = 1 / (lead * travel);
    double steady_length = STEADY_LENGTH * strands->network.size;
    return (SpanStep){
        .acceleration = plan->acceleration,
        .lead = lead,
        .inverse_last = moving ? 1 / strands->last_lead : 0,
        .memory = ratio * ratio / (1 + 2 * ratio),
        .guess = ratio,
        .travel = travel,
        .half_inertia = inertia / 2,
        .axial = strands->axial,
        .steadiness = inertia * steady_length * steady_length,
        .rewinds = plan->rewinds,
        .has_field = plan->has_field,
        .has_bend = strands->beyond != NULL,
        .has_contact = strands->contact != NULL,
    };
}

static void move_pins(Strands *strands, const StepPlan *plan, const SpanStep *step)
{
    for (Pin *pin = strands->pins; pin < strands->pins + strands->pin_count; pin++) {
        Vec3d start = plan->rewinds ? pin->last_position : pin->position;
        Vec3d guess = vec3d_add_scaled(start, vec3d_sub(start, pin->last_position), step->guess);
        Vec3d move = vec3d_sub(vec3d_lerp(pin->from, pin->to, plan->progress), guess);
        strands->junctions.moves[pin->junction] = (Quad){move.x, move.y, move.z, 0};
        pin->last_position = start;
        pin->position = vec3d_add(guess, move);
    }
}

static void stop_pins(Strands *strands)
{
    for (int i = 0; i < strands->pin_count; i++)
        strands->junctions.moves[strands->pins[i].junction] = (Quad){0, 0, 0, 0};
}

static void bend(Strands *strands)
{
    double length = BEND_LENGTH * strands->network.size;
    double rigidity = strands->settings.bend * strands->standard_gravity * length * length * length;
    launch_strand_bend(strands->device, strands->layout.slot_count, rigidity,
                       strands->buffers.beyond, strands->nodes.buffer, strands->edges.buffer,
                       strands->buffers.bends);
}

static int span_items(const Strands *strands)
{
    return strands->layout.span_count / strands->layout.lanes;
}

static void solve_alone(Strands *strands, const SpanStep *step, bool predicts)
{
    const SolverBuffers *buffers = &strands->buffers;
    for (int junction = 0; junction < strands->junctions.count; junction++)
        if (!strands->held[junction])
            strands->junctions.moves[junction] = (Quad){0, 0, 0, 1};
    device_upload(strands->device, buffers->moves);
    launch_strand_solve_alone(strands->device, span_items(strands), *step, predicts,
                              buffers->batches, strands->nodes.buffer, buffers->history,
                              buffers->field, strands->edges.buffer, buffers->bends, buffers->loads,
                              buffers->loaded, buffers->junctions_a, buffers->junctions_b,
                              buffers->moves, strands->status_table.buffer);
}

static bool solve_together(Strands *strands, const SpanStep *step, bool predicts, Error *error)
{
    Device *device = strands->device;
    const SolverBuffers *buffers = &strands->buffers;
    launch_strand_condense(device, span_items(strands), *step, predicts, buffers->batches,
                           strands->nodes.buffer, buffers->history, buffers->field,
                           strands->edges.buffer, buffers->bends, buffers->loads, buffers->loaded,
                           strands->ends.buffer);
    if (!device_download(device, strands->ends.buffer, error))
        return false;
    junctions_solve(&strands->junctions, device);
    device_upload(device, buffers->moves);
    launch_strand_expand(device, span_items(strands), *step, buffers->batches,
                         strands->nodes.buffer, strands->edges.buffer, buffers->bends,
                         buffers->loads, buffers->loaded, buffers->junctions_a,
                         buffers->junctions_b, buffers->moves, strands->status_table.buffer);
    return true;
}

static bool newton_iteration(Strands *strands, const SpanStep *step, bool predicts, Error *error)
{
    strands->status.iterations++;
    if (step->has_bend)
        bend(strands);
    if (strands->junctions.spans_meet)
        return solve_together(strands, step, predicts, error);
    solve_alone(strands, step, predicts);
    return true;
}

/* The largest of each column, over the spans that are not padding; NaN counts as infinite. */
static void worst_status(const Strands *strands, double worst[STATUS_COLUMNS])
{
    const Layout *layout = &strands->layout;
    double stretch = 0, error = 0, depth = 0, total = 0;
    for (int first = 0, width = layout->width; first < layout->span_count; first += width) {
        const double *row = strands->status_table.host + (size_t)first * STATUS_COLUMNS;
        for (int lane = 0; lane < width && layout->used[first + lane]; lane++) {
            stretch = max_d(stretch, row[STATUS_STRETCH * width + lane]);
            error = max_d(error, row[STATUS_ERROR * width + lane]);
            depth = max_d(depth, row[STATUS_DEPTH * width + lane]);
            total += row[STATUS_ERROR * width + lane];
        }
    }
    worst[STATUS_STRETCH] = stretch;
    worst[STATUS_ERROR] = isfinite(total) ? error : (double)INFINITY;
    worst[STATUS_DEPTH] = depth;
}

/* Bend and contact have to see the prediction; without them, the first iteration makes it. */
static bool predicts_apart(const SpanStep *step)
{
    return step->has_bend || step->has_contact;
}

static void begin_step(Strands *strands, const StepPlan *plan, const SpanStep *step)
{
    const SolverBuffers *buffers = &strands->buffers;
    move_pins(strands, plan, step);
    if (step->has_contact && strands->jolted)
        contact_set_gaps(strands, false);
    if (predicts_apart(step))
        launch_strand_predict(strands->device, span_items(strands), *step, buffers->batches,
                              strands->nodes.buffer, buffers->history, buffers->field);
    if (step->has_contact) {
        contact_move(strands, plan->progress);
        contact_touch(strands, step, false, false);
    }
}

/* Says whether that iteration can be the last. */
static bool judge(Strands *strands, const StepPlan *plan, StepOutcome *outcome)
{
    double worst[STATUS_COLUMNS];
    worst_status(strands, worst);
    double limit = TOLERANCE_MARGIN * strands->settings.stretch;
    strands->status.stretch = worst[STATUS_STRETCH];
    outcome->iterations++;

    outcome->is_finite = isfinite(worst[STATUS_ERROR]);
    outcome->converged =
        worst[STATUS_ERROR] <= (plan->is_seen ? limit : min_d(UNSEEN_LOOSENESS * limit, LOOSEST));
    bool is_clear = worst[STATUS_DEPTH] <= (plan->is_seen ? DEPTH_AT_FRAME : DEPTH_WITHIN_FRAME) ||
                    outcome->iterations >= MAX_CONTACT_ITERATIONS;
    return (outcome->converged && is_clear) || !outcome->is_finite ||
           outcome->iterations == MAX_ITERATIONS;
}

bool solver_step(Strands *strands, const StepPlan *plan, StepOutcome *outcome, Error *error)
{
    SpanStep step = describe_step(strands, plan);
    begin_step(strands, plan, &step);
    *outcome = (StepOutcome){0};
    do {
        if (!newton_iteration(strands, &step, !predicts_apart(&step) && !outcome->iterations,
                              error))
            return false;
        stop_pins(strands);
        step.steadiness *= outcome->iterations < STEADYING_ITERATIONS ? STEADYING : 1;

        if (step.has_contact)
            contact_touch(strands, &step, true, plan->is_seen);
        if (!device_download(strands->device, strands->status_table.buffer, error))
            return false;
    } while (!judge(strands, plan, outcome));
    if (step.has_contact && plan->is_seen)
        strands->status.crossings = contact_crossings(strands);
    strands->last_seconds = plan->from_rest ? 0 : plan->seconds;
    strands->last_lead = step.lead;
    strands->jolted = false;
    strands->status.steps++;
    return true;
}

bool solver_diverged(const Strands *strands, Error *error)
{
    return error_set(error, ERROR_INVALID,
                     "the threads cannot be solved after frame %g: the forces on them, or the "
                     "differences between their lengths, are too great for their size",
                     strands->frame);
}
