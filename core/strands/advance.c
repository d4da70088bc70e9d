/* One frame, in substeps on a fixed grid. */
#include "strands/solver.h"
#include "strands_fields_kernels.h"

/* A substep that does not converge is taken again as two, down to this many halvings. */
#define MAX_HALVINGS 4

static void hold_pins(Strands *strands, double frame)
{
    strands->status.pins = 0;
    for (const Pin *pin = strands->pins; pin < strands->pins + strands->pin_count; pin++) {
        bool holds = frame < pin->release;
        strands->jolted |= holds != strands->held[pin->junction];
        strands->held[pin->junction] = holds;
        strands->status.pins += holds;
    }
}

static Vec3d acceleration_at(const Strands *strands, double frame)
{
    double wind[3] = {0};
    if (strands->settings.wind.values)
        track_vector(&strands->settings.wind, frame, wind);
    return vec3d_add_scaled(vec3d_scale(strands->down, strands->gravity),
                            vec3d(wind[0], wind[1], wind[2]), strands->settings.drag);
}

/* From and to are shares of the frame. */
static bool advance_between(Strands *strands, StepPlan plan, double from, double to, int halvings,
                            Error *error)
{
    double middle = (from + to) / 2;
    plan.seconds = (to - from) / strands->settings.shot->fps;
    plan.progress = to;
    plan.acceleration = acceleration_at(strands, strands->frame + middle);
    plan.is_seen = to == 1;
    hold_pins(strands, strands->frame + middle);
    StepOutcome outcome;
    if (!solver_step(strands, &plan, &outcome, error))
        return false;
    if (outcome.converged || halvings == MAX_HALVINGS)
        return outcome.is_finite || solver_diverged(strands, error);
    plan.rewinds = true;
    if (!advance_between(strands, plan, from, middle, halvings + 1, error))
        return false;
    plan.rewinds = false;
    return advance_between(strands, plan, middle, to, halvings + 1, error);
}

static bool simulate_frame(Strands *strands, const float *pushes, Error *error)
{
    for (Pin *pin = strands->pins; pin < strands->pins + strands->pin_count; pin++) {
        pin->from = pin->to;
        pin->to = vec3d_load(strands->given_points, pin->point);
    }
    solver_detach(strands);
    if (strands->contact)
        contact_begin_frame(strands);
    StepPlan plan = {.drag = strands->settings.drag,
                     .has_field = solver_set_field(strands, pushes)};
    int substeps = strands->settings.substeps;
    for (int i = 0; i < substeps; i++) {
        if (!advance_between(strands, plan, (double)i / substeps, (double)(i + 1) / substeps, 0,
                             error))
            return false;
        if (strands->least_tensions)
            launch_strand_note_tension(strands->device, strands->layout.slot_count, i == 0,
                                       strands->nodes.buffer, strands->buffers.least_tensions);
    }
    return solver_tear(strands, error);
}

bool strands_advance(Strands *strands, const StrandFrame *frame, Error *error)
{
    if (frame->points)
        strands->given_points = frame->points;
    if (strands->network.edge_count && !simulate_frame(strands, frame->pushes, error))
        return false;
    strands->frame++;
    return true;
}
