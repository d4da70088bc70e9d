/* Sweeps along a guide that put right each length, bend and contact in turn. */
#pragma once

#include "chain/guide_contact.h"
#include "lib/random.h"

#define PULLING_SWEEPS 16
#define MOST_SWEEPS 256
#define MOST_BEAD_SWEEPS 500000 /* bounds the time that a very long chain takes */
#define TOLERANCE 1e-3f
#define NO_LIMIT 1e12f

/* The most that one sweep moves the beads to hold a curl back. */
#define SPIN_STEP 0.3f

/* After this many, curls are nudged and no longer held back, and each sweep lets links swing this
 * much further. */
#define STUCK_SWEEPS 48
#define SWING_GROWTH 0.004f

/* Momentum overshoots, so it fades below this error, and the first and last sweeps have none. */
#define MOMENTUM 0.9f
#define COASTING_ERROR 0.006f
#define CALM_SWEEPS 8

/* These return how far out they found things. */
FUNC float keep_length(const Guide *guide, int bead)
{
    GLOBAL BeadWork *own = guide->work + bead, *next = guide->work + bead_after(guide, bead);
    Vec3 link = vec3_sub(next->at, own->at);
    float length = vec3_length(link), freedom = own->freedom + next->freedom;
    float curls = 0.5f * (vec3_length_squared(own->curl) + vec3_length_squared(next->curl));
    /* A pinned chain can slide to take up a guide that is short, but not one that is long. */
    float scale = 1 + (guide->plan.pinned ? 0.3f : 1) * guide->rules.lean * curls;
    float error =
        length - clamp_f(length, scale * guide->plan.shortest, scale * guide->plan.longest);
    if (error == 0 || freedom == 0)
        return 0;
    link = length > 1e-6f ? vec3_scale(link, 1 / length) : guide->beads[bead].tangent;
    own->at = vec3_add_scaled(own->at, link, error * own->freedom / freedom);
    next->at = vec3_add_scaled(next->at, link, -error * next->freedom / freedom);
    return abs_f(error);
}

FUNC float keep_bend(const Guide *guide, int bead, bool is_stuck)
{
    GLOBAL BeadWork *own = guide->work + bead, *before = guide->work + bead_before(guide, bead),
                    *after = guide->work + bead_after(guide, bead);
    Vec3 in = vec3_sub(own->at, before->at), out = vec3_sub(after->at, own->at);
    Vec3 curl = own->curl = vec3_sub(out, in);
    float shortest = guide->plan.shortest;
    float square = clamp_f(0.5f * (vec3_length_squared(in) + vec3_length_squared(out)),
                           shortest * shortest, max_f(shortest * shortest, 1));
    float limit = guide->rules.bend * square, size = vec3_length_squared(curl);
    if (size <= limit * limit)
        return 0;
    size = sqrt_f(size);
    own->curl = vec3_scale(curl, limit / size);
    /* An exact fold has no side to open to. */
    if (vec3_length_squared(vec3_cross(in, out)) < 1e-6f)
        curl = vec3_add_scaled(curl, guide->beads[bead].normal, 0.1f * size);
    /* Nor has a curl in a plane, until it is nudged out of it. */
    if (is_stuck)
        curl = vec3_add_scaled(curl, vec3_cross(in, out), 0.2f * random_signed(0, (uint32_t)bead));
    Vec3 push = vec3_scale(curl, (1 - limit / size) / (before->freedom + 4 + after->freedom));
    before->at = vec3_add_scaled(before->at, push, -before->freedom);
    own->at = vec3_add_scaled(own->at, push, 2);
    after->at = vec3_add_scaled(after->at, push, -after->freedom);
    return size - limit;
}

FUNC float keep_swing(const Guide *guide, int bead)
{
    GLOBAL BeadWork *own = guide->work + bead, *next = guide->work + bead_after(guide, bead);
    Vec3 change = vec3_sub(vec3_sub(next->at, own->at), own->was);
    float size = vec3_length_squared(change), freedom = own->freedom + next->freedom;
    if (size <= own->swing * own->swing || freedom == 0)
        return 0;
    size = sqrt_f(size);
    change = vec3_scale(change, (1 - own->swing / size) / freedom);
    own->at = vec3_add_scaled(own->at, change, own->freedom);
    next->at = vec3_add_scaled(next->at, change, -next->freedom);
    return size - own->swing;
}

FUNC float keep_spin(const Guide *guide)
{
    float excess = -guide->spin_level, square = 0;
    for (GLOBAL const BeadWork *work = guide->work; work < guide->work + guide->count; work++) {
        excess += vec3_dot(work->spinning, vec3_sub(work->at, work->goal));
        square += vec3_length_squared(work->spinning);
    }
    if (excess <= 0)
        return 0;
    float share = min_f(excess / (square + 1e-3f), SPIN_STEP / sqrt_f(square + 1e-3f));
    for (GLOBAL BeadWork *work = guide->work; work < guide->work + guide->count; work++)
        work->at = vec3_add_scaled(work->at, work->spinning, -share);
    return share * sqrt_f(square);
}

/* Sliding along the curve costs a bead little, and rising above it twice as much as sinking. */
FUNC float draw_to_goal(const Guide *guide, int bead, float pull)
{
    GLOBAL BeadWork *own = guide->work + bead;
    Vec3 back = vec3_sub(own->goal, own->at);
    Vec3 along = vec3_sub(guide->work[joined_after(guide, bead)].at,
                          guide->work[joined_before(guide, bead)].at);
    back = vec3_add_scaled(back, guide->rules.up, min_f(vec3_dot(back, guide->rules.up), 0));
    back = vec3_add_scaled(back, along,
                           -0.7f * vec3_dot(back, along) / max_f(vec3_length_squared(along), 1));
    own->at = vec3_add_scaled(own->at, back, pull * own->freedom);
    return vec3_length(back) * own->freedom;
}

ROUTINE float sweep(const Guide *guide, int number, float pull)
{
    bool backwards = number & 1;
    float worst = guide->holds_spin && number < STUCK_SWEEPS ? keep_spin(guide) : 0;
    for (int bead = 0; bead < guide->count && pull > 0; bead++)
        worst = max_f(worst, draw_to_goal(guide, bead, pull));
    for (int done = 0; done < guide->count; done++) {
        int bead = backwards ? guide->count - 1 - done : done;
        if (guide->cuts[bead])
            continue;
        guide->work[bead].swing += number >= STUCK_SWEEPS ? SWING_GROWTH : 0;
        worst = max_f(worst, keep_swing(guide, bead));
        if (!guide->cuts[bead_before(guide, bead)])
            worst = max_f(worst, keep_bend(guide, bead, number >= STUCK_SWEEPS));
        worst = max_f(worst, keep_length(guide, bead));
    }
    for (int bead = 0; bead < guide->count && guide->rules.has_collider; bead++)
        worst = max_f(worst, keep_clear(guide, bead));
    return worst;
}

/* A sweep spreads a bend by only a bead or so. Carrying on as the last one went opens a tight curl
 * many times sooner. */
FUNC void coast(const Guide *guide, float momentum)
{
    for (GLOBAL BeadWork *work = guide->work; work < guide->work + guide->count; work++) {
        Vec3 at = work->at;
        if (momentum > 0)
            work->at = vec3_add_scaled(at, vec3_sub(at, work->before), momentum);
        work->before = at;
    }
}

/* Returns how far out it last found things. */
ROUTINE float relax(const Guide *guide, float pull, int sweeps)
{
    int most = clamp_i(MOST_BEAD_SWEEPS / guide->count, 4, sweeps);
    for (int done = 0; pull > 0 && done < min_i(PULLING_SWEEPS, most); done++)
        if (sweep(guide, done, pull) < TOLERANCE)
            break;
    float worst = 0;
    for (int done = 0; done < most; done++) {
        worst = sweep(guide, done, 0);
        if (worst < TOLERANCE)
            break;
        bool coasts = done >= CALM_SWEEPS && done < most - CALM_SWEEPS;
        if (done & 1)
            coast(guide, coasts ? MOMENTUM * min_f(worst / COASTING_ERROR, 1) : 0);
    }
    return worst;
}
