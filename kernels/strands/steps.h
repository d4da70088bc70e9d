/* Sets up one implicit time step, and says when Newton's method has solved it. */
#pragma once

#include "strands/control.h"

#define MAX_ITERATIONS 30

/* A segment that is still too deep is pushed out in later steps, so depth gets fewer. */
#define MAX_POLISHING_ITERATIONS 16
#define MAX_HALVINGS 4

/* An error in strain that rounding may leave. */
#define FINEST_ERROR 1e-5f

/* Of the conjugate gradients. With more, a knot is as if tied to the air. */
#define MOST_IMBALANCE 10

/* As a share of the clearance. */
#define DEPTH_AT_FRAME 0.7f
#define DEPTH_WITHIN_FRAME 2

/* Leaves room for rounding the result. */
#define TOLERANCE_MARGIN 0.95f

/* Between whole frames only a look sees the stretch, and the next step removes it. */
#define UNSEEN_LOOSENESS 10
#define LOOSEST 0.2f

/* Removing as much from a thread that is taut from pin to pin would pluck it, again and again. */
#define TAUT_LOOSENESS 1.6f

/* In one iteration, a kink shorter than this share of the network's size moves as if it were that
 * long, which keeps short edges from spinning. */
#define STEADY_LENGTH 0.005f

/* The first iteration finds the motion, and later ones mostly mend lengths. The first few of those
 * are steadier each time, so that they do it without new kinks. */
#define STEADYING 4
#define STEADYING_ITERATIONS 2

/* Of the tolerance, where only the air acts on the threads. More would cost accuracy. */
#define TIDY_LEEWAY 0.2f

/* BDF2 is unstable if a step is more than this many times the last. */
#define LARGEST_RATIO 2.5f

/* Over all spans. */
typedef struct {
    float stretch, error, depth, move, drift, tension, pin_travel, crossings;
    uint64_t unsolved_groups, moving_groups;
} Worst;

FUNC float allowed_error(GLOBAL const Control *control, bool strictly)
{
    float limit = TOLERANCE_MARGIN * control->tuning.tolerance;
    return strictly ? limit : min_f(UNSEEN_LOOSENESS * limit, LOOSEST);
}

/* Tidying moves nodes with no force behind it, which loads and knots would feel. */
FUNC bool is_tidied(GLOBAL const Control *control)
{
    return control->errand.task == TASK_ANIMATE && control->tuning.most_yank == NEVER_PAST;
}

FUNC void begin_iterations(GLOBAL Control *control, float way_left, bool is_seen)
{
    GLOBAL SpanStep *step = &control->step;
    GLOBAL ContactStep *contact = &control->contact;
    float steady_length = STEADY_LENGTH * control->tuning.size;
    bool has_drift = contact->motion > 0;
    step->way_left = way_left;
    step->tidy_error = is_tidied(control) ? allowed_error(control, is_seen) : NEVER_PAST;
    step->tidy_leeway =
        step->has_contact || step->has_bend ? 0 : TIDY_LEEWAY * control->tuning.tolerance;
    step->taut_weight =
        is_tidied(control)
            ? max_f(step->tidy_error / (TAUT_LOOSENESS * allowed_error(control, true)), 1)
            : 1;
    step->steadiness = step->inertia * steady_length * steady_length;
    contact->motion = control->collider_travel * abs_f(way_left - control->collider_way_left);
    contact->inertia = step->inertia;
    contact->fall = vec3_scale(step->acceleration, step->lead * step->travel);
    contact->counts_crossings = control->is_seen = is_seen;
    control->collider_way_left = way_left;
    control->iteration = 0;
    control->busy_groups = ALL_GROUPS;
    control->flags[FLAG_RUNS] = control->flags[FLAG_BEGINS] = 1;
    control->flags[FLAG_MOVES] = contact->motion > 0 || has_drift;
    control->flags[FLAG_LETS_GO] = control->jolted;
}

/* Steps may differ in length. The first from rest, or after a rewind or a jolt, is backward
 * Euler: BDF2 would take the change in acceleration half a step late. So are all where
 * threads collide with one another, or they would bounce. */
FUNC void time_step(GLOBAL Control *control, float seconds, float drag, bool rewinds)
{
    GLOBAL SpanStep *step = &control->step;
    bool moving = control->last_seconds > 0;
    float growth = moving && !rewinds ? seconds / control->last_seconds : 0;
    step->guess = growth > LARGEST_RATIO ? 0 : growth;
    float ratio = control->jolted || control->step.has_pairs ? 0 : step->guess;
    step->lead = seconds * (1 + ratio) / (1 + 2 * ratio);
    step->inverse_last = moving ? 1 / control->last_lead : 0;
    step->memory = ratio * ratio / (1 + 2 * ratio);
    step->travel = step->lead / (1 + drag * step->lead);
    step->inertia = 1 / (step->lead * step->travel);
    step->rewinds = rewinds;
    control->seconds = seconds;
}

FUNC bool is_strict(GLOBAL const Control *control)
{
    return control->is_seen || control->overlap > 0;
}

/* A span with more than either of these is the better for another iteration, though a step can do
 * without that if it is within the allowed error. */
FUNC float polished_error(GLOBAL const Control *control)
{
    float calm = max_f(control->tuning.most_yank * control->seconds, FINEST_ERROR);
    return min_f(allowed_error(control, is_strict(control)),
                 control->step.looks ? NEVER_PAST : calm);
}

FUNC float polished_depth(GLOBAL const Control *control)
{
    return is_strict(control) ? DEPTH_AT_FRAME : DEPTH_WITHIN_FRAME;
}

/* A shorter step is then quicker than more iterations. */
FUNC bool has_diverged(GLOBAL const Control *control, Worst worst)
{
    return control->is_tangled && worst.error > 1 && control->iteration > 2 &&
           control->halvings < MAX_HALVINGS && !control->step.looks;
}

/* Says whether that iteration can be the step's last. */
FUNC bool judge_iteration(GLOBAL Control *control, Worst worst)
{
    GLOBAL Outcome *outcome = &control->outcome;
    if (control->iteration++ < STEADYING_ITERATIONS)
        control->step.steadiness *= STEADYING;
    outcome->iterations++;
    outcome->stretch = worst.stretch;
    outcome->crossings = (int)worst.crossings;
    outcome->touches = worst.depth > 0;
    outcome->is_finite = worst.error < NEVER_PAST;
    outcome->overlap = control->has_let_through ? 1 : control->overlap;
    outcome->converged =
        !control->is_tangled && worst.error <= allowed_error(control, is_strict(control));
    control->busy_groups = control->step.has_pairs ? ALL_GROUPS : worst.unsolved_groups;
    bool is_polished = !worst.unsolved_groups && control->gradients.imbalance <= MOST_IMBALANCE;
    return (outcome->converged &&
            (is_polished || control->iteration >= MAX_POLISHING_ITERATIONS)) ||
           has_diverged(control, worst) || !outcome->is_finite ||
           control->iteration == MAX_ITERATIONS;
}

FUNC void end_errand(GLOBAL Control *control)
{
    for (int flag = 0; flag < FLAG_COUNT; flag++)
        control->flags[flag] = flag == FLAG_IS_DONE;
}

FUNC void fall_asleep(GLOBAL Control *control)
{
    control->outcome.is_asleep = 1;
    control->last_seconds = 0;
}
