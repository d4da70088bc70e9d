/* A curl that tumbles, or is pulled out, spins the links on either side of it. Where that is too
 * fast, the curl is held back. */
#pragma once

#include "chain/guide_roll.h"
#include "chain/guide_sweeps.h"

/* Turns in a frame. */
#define FASTEST_SPIN 0.09f
#define SPIN_TRIES 6

/* Has the sweeps take `turns` of twist from the joints that are locked. Moving the beads to either
 * side of a bend along its axis twists it. */
FUNC void hold_spin(Guide *guide, float turns)
{
    for (int bead = 0; bead < guide->count; bead++)
        guide->work[bead].spinning = vec3(0, 0, 0);
    for (int bead = 0; bead < guide->count; bead++) {
        GLOBAL BeadWork *before = guide->work + bead_before(guide, bead),
                        *after = guide->work + bead_after(guide, bead);
        Vec3 axis = vec3_scale(vec3_cross(way_in(guide, bead), way_out(guide, bead)),
                               0.25f * (before->locked + guide->work[bead].locked));
        before->spinning = vec3_add_scaled(before->spinning, axis, -before->freedom);
        after->spinning = vec3_add_scaled(after->spinning, axis, after->freedom);
    }
    guide->holds_spin = true;
    guide->spin_level = -2 * PI_F * turns;
    for (GLOBAL const BeadWork *work = guide->work; work < guide->work + guide->count; work++)
        guide->spin_level += vec3_dot(work->spinning, vec3_sub(work->at, work->goal));
}

/* Takes the beads' rolls back. Returns the chord of the most that any had turned. */
FUNC float unroll(const Guide *guide)
{
    float turn = 0;
    for (int bead = 0; bead < guide->count; bead++) {
        GLOBAL const BeadWork *work = guide->work + bead;
        GLOBAL Bead *own = guide->beads + bead;
        Vec3 link = vec3_unit_or(way_out(guide, bead), work->was);
        if (work->swing < NO_LIMIT && !guide->cuts[bead])
            turn = max_f(turn, max_f(vec3_distance(own->normal, work->old_normal),
                                     vec3_distance(link, vec3_unit_or(work->was, link))));
        own->tangent = work->old_tangent;
        own->normal = work->old_normal;
    }
    return turn;
}

/* Has the beads go less of the way to their new shape. */
FUNC void shorten_swings(const Guide *guide, float share)
{
    for (int bead = 0; bead < guide->count; bead++) {
        GLOBAL BeadWork *work = guide->work + bead;
        Vec3 link = vec3_sub(guide->work[bead_after(guide, bead)].at, work->at);
        if (work->swing < NO_LIMIT)
            work->swing =
                share * clamp_f(vec3_distance(link, work->was), 0.5f * work->swing, work->swing);
    }
}

/* Pinned ends or a collider may not let a curl be held, so the gentlest try is kept, unless it
 * leaves lengths or bends wrong. `error` is how far out the sweeps left those. */
FUNC void roll_gently(Guide *guide, int known, float error)
{
    for (int bead = 0; bead < guide->count; bead++) {
        guide->work[bead].old_tangent = guide->beads[bead].tangent;
        guide->work[bead].old_normal = guide->beads[bead].normal;
    }
    float spin = roll_beads(guide, known, false), least = NO_LIMIT;
    if (spin <= FASTEST_SPIN || !known)
        return;
    for (int tries = 1;; tries++) {
        float cost = unroll(guide) + 20 * max_f(error - 0.03f, 0);
        for (int bead = 0; (tries == 1 || cost < least) && bead < guide->count; bead++) {
            guide->work[bead].gentlest = guide->work[bead].at;
            guide->work[bead].gentlest_curl = guide->work[bead].curl;
        }
        least = min_f(least, cost);
        if (spin <= FASTEST_SPIN || tries == SPIN_TRIES)
            break;
        shorten_swings(guide, sqrt_f(0.9f * FASTEST_SPIN / spin));
        hold_spin(guide, 2 * (spin - 0.8f * FASTEST_SPIN));
        error = relax(guide, 0, MOST_SWEEPS);
        spin = roll_beads(guide, known, false);
    }
    for (int bead = 0; bead < guide->count; bead++) {
        guide->work[bead].at = guide->work[bead].gentlest;
        guide->work[bead].curl = guide->work[bead].gentlest_curl;
    }
    if (roll_beads(guide, known, false) > FASTEST_SPIN) {
        unroll(guide);
        roll_beads(guide, known, true);
    }
}
