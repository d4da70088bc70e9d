/* Finds the hanging shape by implicit steps that each start from rest. Their drop grows while
 * Newton's method keeps up.
 *
 * Slack is let out no faster than gravity can take it up. Threads then stay in tension and sag
 * smoothly, where all of it at once would crumple them. */
#pragma once

#include "strands/steps.h"

#define MAX_STEPS 600
#define LETTING_OUT_STEPS 40

#define FIRST_DROP 0.002f
#define LETTING_OUT_DROP 0.01f
#define LARGEST_DROP 0.5f
#define LARGEST_DROP_NEAR_COLLIDER 0.1f
#define CALMEST_DROP 0.0005f
#define SMALLEST_DROP 1e-7f

/* At rest, no point moves more than this share of the drop. On a collider, threads would go on
 * creeping for a long time, to no visible effect. */
#define STILLNESS 2e-4f
#define STILLNESS_NEAR_COLLIDER 1e-3f
#define LEAST_JUDGED_DROP 0.01f /* near a collider, shorter ones count as this */

#define SHRINKING 0.6f /* of the drop, after a step that was hard to solve */

#define HOPPING_STEPS 16
#define HOPPING_PROGRESS 0.25f

/* While slack is let out, a share of gravity pulls sideways, so that upright threads can buckle. */
#define BREEZE 0.05f

FUNC void begin_drop(GLOBAL Control *control, bool rewinds)
{
    GLOBAL Settling *settling = &control->settling;
    bool lets_out = settling->steps_let_out < LETTING_OUT_STEPS;
    float share = lets_out ? (float)(settling->steps_let_out + 1) / LETTING_OUT_STEPS : 1;
    if (!lets_out && !settling->steps_hung)
        settling->largest_drop =
            control->step.has_contact ? LARGEST_DROP_NEAR_COLLIDER : LARGEST_DROP;
    control->step.let_out = share * share;
    control->step.acceleration =
        vec3_add_scaled(control->tuning.gravity, control->tuning.breeze, BREEZE * (1 - share));
    control->step.marks = settling->steps_hung % HOPPING_STEPS == 0;
    time_step(control,
              sqrt_f(settling->drop * control->tuning.size / control->tuning.settling_gravity), 0,
              rewinds);
    begin_iterations(control, 0, true);
    control->busy_groups = control->moving_groups;
    control->flags[FLAG_LETS_OUT] = lets_out;
    control->flags[FLAG_WATCHES] = !lets_out;
}

FUNC void begin_settling(GLOBAL Control *control)
{
    Settling settling = {control->errand.lets_out ? 0 : LETTING_OUT_STEPS, 0, FIRST_DROP,
                         LETTING_OUT_DROP, 0};
    control->moving_groups = ALL_GROUPS;
    control->settling = settling;
    control->last_seconds = 0;
    control->outcome.is_asleep = 0;
    begin_drop(control, false);
}

/* In long steps, a thread can hop on and off the collider for ever. If many steps have gone no
 * further than a few of them, they are made shorter. What is left at the shortest is a few points
 * that rock within the clearance, which counts as rest. */
FUNC bool calm_hopping(GLOBAL Control *control, float move, float progress)
{
    GLOBAL Settling *settling = &control->settling;
    settling->path += move;
    if (settling->steps_hung % HOPPING_STEPS || !control->step.has_contact)
        return false;
    bool only_rocks =
        settling->largest_drop == CALMEST_DROP && progress < control->contact.clearance;
    if (progress < HOPPING_PROGRESS * settling->path)
        settling->largest_drop = max_f(settling->largest_drop / 4, CALMEST_DROP);
    settling->path = 0;
    return only_rocks;
}

FUNC float still_move(GLOBAL const Control *control, float drop)
{
    return control->tuning.size * (control->step.has_contact
                                       ? STILLNESS_NEAR_COLLIDER * max_f(drop, LEAST_JUDGED_DROP)
                                       : STILLNESS * drop);
}

/* Squared. A group that moves no more than this in the step would be at rest if it were alone. */
FUNC float resting_move(GLOBAL const Control *control)
{
    float move = still_move(control, SHRINKING * control->settling.drop);
    return move * move;
}

FUNC void end_drop(GLOBAL Control *control, Worst worst)
{
    GLOBAL Settling *settling = &control->settling;
    float drop = settling->drop, move = sqrt_f(worst.move);
    if (!control->outcome.converged && drop >= SMALLEST_DROP) {
        settling->drop /= 8;
        begin_drop(control, true);
        return;
    }
    float growth = control->iteration <= 3 ? 1.6f : control->iteration > 6 ? SHRINKING : 1;
    settling->drop = min_f(drop * growth, settling->largest_drop);
    if (settling->steps_let_out < LETTING_OUT_STEPS) {
        settling->steps_let_out++;
    } else {
        settling->steps_hung++;
        if (drop >= SHRINKING * LEAST_JUDGED_DROP)
            control->moving_groups = worst.moving_groups | worst.unsolved_groups;
        if (calm_hopping(control, move, sqrt_f(worst.drift)) ||
            move <= still_move(control, min_f(drop, settling->drop)))
            fall_asleep(control);
    }
    if (!control->outcome.is_finite || control->outcome.is_asleep ||
        settling->steps_hung == MAX_STEPS ||
        (control->errand.only_lets_out && settling->steps_let_out == LETTING_OUT_STEPS))
        end_errand(control);
    else
        begin_drop(control, false);
}
