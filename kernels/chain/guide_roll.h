/* Each bead has a normal of its own, which turns as little as it can from frame to frame. One
 * normal carried along the whole chain would spin its far end whenever a bend tumbled. */
#pragma once

#include "chain/guide_goals.h"
#include "chain/piece.h"

/* In a frame: the turns that a bead may roll to face its normal, and the share of a twist that a
 * chain without normals lets out. */
#define FASTEST_ROLL 0.05f
#define UNTWISTING 0.12f

/* The turns that a bead may roll to let twist out, unless its joints force it further. */
#define EASY_SPIN 0.06f

FUNC Vec3 bead_tangent(const Guide *guide, int bead, Vec3 fallback)
{
    return frame_tangent(way_in(guide, bead), way_out(guide, bead), fallback);
}

/* A bead's normal, brought along its link to the next without twisting. */
FUNC Vec3 passed_on(const Guide *guide, int bead, Vec3 next_tangent)
{
    Vec3 tangent = guide->beads[bead].tangent;
    Vec3 link = vec3_unit_or(way_out(guide, bead), tangent);
    return frame_carry(frame_carry(guide->beads[bead].normal, tangent, link), link, next_tangent);
}

/* Its length is how far to trust it. Without a normal, a hinge lies across its bend. */
FUNC Vec3 facing_of(const Guide *guide, int bead, Vec3 tangent)
{
    Vec3 facing = guide->work[bead].facing;
    if (guide->rules.hinged && !guide->rules.has_normals)
        facing = vec3_scale(vec3_cross(way_in(guide, bead), way_out(guide, bead)), 2);
    return vec3_reject(facing, tangent);
}

FUNC Vec3 first_normal(const Guide *guide, Vec3 tangent)
{
    for (int bead = 0; bead < guide->count; bead++) {
        Vec3 facing =
            vec3_reject(facing_of(guide, bead, bead_tangent(guide, bead, tangent)), tangent);
        if (vec3_length(facing) > LEAST_USABLE_NORMAL)
            return vec3_unit_or(facing, facing);
    }
    Vec3 upright = frame_upright(tangent, guide->rules.up);
    return guide->rules.hinged ? vec3_cross(tangent, upright) : upright;
}

/* Links look the same after half a turn. The first `known` beads have a past. */
ROUTINE void carry_beads(const Guide *guide, int first, int known)
{
    for (int bead = first; bead < guide->count; bead++) {
        GLOBAL Bead *own = guide->beads + bead;
        bool is_new = bead >= known;
        Vec3 was = !is_new ? own->tangent : bead > 0 ? own[-1].tangent : vec3(1, 0, 0);
        Vec3 tangent = bead_tangent(guide, bead, was);
        Vec3 normal = !is_new    ? frame_carry(own->normal, was, tangent)
                      : bead > 0 ? passed_on(guide, bead - 1, tangent)
                                 : first_normal(guide, tangent);
        normal = vec3_unit_or(vec3_reject(normal, tangent), vec3_perpendicular(tangent));
        Vec3 facing = facing_of(guide, bead, tangent);
        float trust = vec3_length(facing);
        if (trust > LEAST_USABLE_NORMAL) {
            float turns = wrap_turns(turns_about(normal, facing, tangent), 0.5f);
            float most = FASTEST_ROLL * normal_confidence(trust);
            normal = roll_about(tangent, normal, is_new ? turns : clamp_f(turns, -most, most));
        }
        own->tangent = tangent;
        own->normal = normal;
    }
}

FUNC float twist_after(const Guide *guide, int bead)
{
    GLOBAL const Bead *next = guide->beads + bead_after(guide, bead);
    return turns_about(passed_on(guide, bead, next->tangent), next->normal, next->tangent);
}

/* A joint that is bent holds some of its twist back, unless it is `pressed`. */
FUNC float twist_room(const Guide *guide, int bead, bool pressed)
{
    float curl = max_f(vec3_length(guide->work[bead].curl),
                       vec3_length(guide->work[bead_after(guide, bead)].curl));
    float used = min_f(curl / guide->rules.bend, 1);
    return guide->rules.twist * (pressed ? 1.15f : 1 - 0.6f * used * used);
}

/* Beads that are joined, from the first. A whole loop cannot lose its twist, only spread it. */
typedef struct {
    int first, count;
    bool is_loop;
    float even; /* the twist that stays at each joint */
} BeadRun;

FUNC BeadRun measure_twists(const Guide *guide, int first, bool is_loop)
{
    BeadRun run = {first, 0, is_loop, 0};
    for (int bead = first;; bead = bead_after(guide, bead)) {
        guide->work[bead].twist = guide->cuts[bead] ? 0 : twist_after(guide, bead);
        run.even += guide->work[bead].twist;
        if (++run.count == guide->count || guide->cuts[bead])
            break;
    }
    run.even = is_loop ? run.even / (float)run.count : 0;
    return run;
}

FUNC float spare_twist(const Guide *guide, BeadRun run, int bead, bool pressed)
{
    return max_f(twist_room(guide, bead, pressed) - abs_f(run.even), 0);
}

/* Finds the rolls, as far one way as the other, that bring every twist within its joint's room.
 * Returns the largest. */
FUNC float find_rolls(const Guide *guide, BeadRun run, float kept, bool pressed)
{
    float roll = 0, least = 0, greatest = 0;
    for (int done = 0, bead = run.first; done < run.count; done++, bead = bead_after(guide, bead)) {
        float twist = guide->work[bead].twist - run.even;
        float room = spare_twist(guide, run, bead, pressed);
        guide->work[bead].roll = roll;
        guide->work[bead].locked = 0;
        least = min_f(least, roll);
        greatest = max_f(greatest, roll);
        roll += clamp_f(kept * twist, -room, room) - twist;
    }
    float unclosed = run.is_loop ? roll / (float)run.count : 0;
    for (int done = 0, bead = run.first; done < run.count; done++, bead = bead_after(guide, bead))
        guide->work[bead].roll -=
            0.5f * (least + greatest) + unclosed * ((float)done - 0.5f * (float)(run.count - 1));
    return 0.5f * (greatest - least);
}

/* Passes the bounds on each bead's roll through its joint to the next, or with a `step` of -1 to
 * the one before. */
FUNC void pass_on_bounds(const Guide *guide, BeadRun run, bool pressed, int step)
{
    int joints = run.is_loop ? 2 * run.count : run.count - 1;
    for (int done = 0; done < joints; done++) {
        int bead = (run.first + (step > 0 ? done : joints - 1 - done)) % guide->count;
        GLOBAL BeadWork *own = guide->work + bead, *next = guide->work + bead_after(guide, bead);
        GLOBAL BeadWork *from = step > 0 ? own : next, *to = step > 0 ? next : own;
        float twist = (float)step * (own->twist - run.even);
        float room = spare_twist(guide, run, bead, pressed);
        to->least_roll = max_f(to->least_roll, from->least_roll - twist - room);
        to->most_roll = min_f(to->most_roll, from->most_roll - twist + room);
    }
}

/* Leaves twist in any joints that have room for it, to be let out in later frames, so that no bead
 * rolls further than is easy or than it must. Returns that limit, and marks the joints that set it.
 */
FUNC float slow_rolls(const Guide *guide, BeadRun run, bool pressed)
{
    for (int done = 0, bead = run.first; done < run.count; done++, bead = bead_after(guide, bead))
        guide->work[bead].least_roll = guide->work[bead].most_roll = 0;
    pass_on_bounds(guide, run, pressed, 1);
    pass_on_bounds(guide, run, pressed, -1);
    float limit = EASY_SPIN;
    for (int done = 0, bead = run.first; done < run.count; done++, bead = bead_after(guide, bead))
        limit = max_f(limit, 0.5f * guide->work[bead].least_roll);
    for (int done = 0, bead = run.first; done < run.count; done++, bead = bead_after(guide, bead)) {
        GLOBAL BeadWork *work = guide->work + bead;
        work->roll = max_f(work->least_roll - limit, min_f(work->roll, work->most_roll + limit));
        GLOBAL const BeadWork *next = guide->work + bead_after(guide, bead);
        bool is_locked =
            !guide->cuts[bead] && min_f(work->least_roll - work->most_roll,
                                        next->least_roll - next->most_roll) > 1.99f * limit;
        work->locked = !is_locked                                                         ? 0
                       : work->twist - run.even + next->least_roll - work->least_roll < 0 ? -1
                                                                                          : 1;
    }
    return limit;
}

/* Beads with no past may roll as far as they like. */
ROUTINE float untwist(const Guide *guide, float kept, bool pressed, bool has_past)
{
    float furthest = 0;
    int last_cut = guide->count - 1;
    while (last_cut >= 0 && !guide->cuts[last_cut])
        last_cut--;
    for (int done = 0; done < guide->count;) {
        BeadRun run = measure_twists(guide, (last_cut + 1 + done) % guide->count, last_cut < 0);
        float spin = find_rolls(guide, run, kept, pressed);
        if (has_past && spin > EASY_SPIN)
            spin = slow_rolls(guide, run, pressed);
        furthest = max_f(furthest, spin);
        done += run.count;
    }
    for (int bead = 0; bead < guide->count; bead++) {
        GLOBAL Bead *own = guide->beads + bead;
        own->normal = roll_about(own->tangent, own->normal, guide->work[bead].roll);
    }
    return furthest;
}

/* Returns the most turns that a bead was rolled to keep its joints' twist in bounds. */
FUNC float roll_beads(const Guide *guide, int known, bool pressed)
{
    carry_beads(guide, 0, known);
    return untwist(guide,
                   guide->rules.has_normals ? 1
                   : known                  ? 1 - UNTWISTING
                                            : 0,
                   pressed, known > 0);
}

/* Rolls the first `known` beads back, to `share` of the way from how they were. */
FUNC void roll_between(const Guide *guide, GLOBAL const Bead *earlier, int known, float share)
{
    for (int bead = 0; bead < guide->count; bead++) {
        GLOBAL Bead *own = guide->beads + bead;
        Vec3 tangent = bead_tangent(guide, bead, own->tangent);
        Vec3 to = frame_carry(own->normal, own->tangent, tangent);
        Vec3 from =
            bead < known ? frame_carry(earlier[bead].normal, earlier[bead].tangent, tangent) : to;
        own->tangent = tangent;
        own->normal = roll_about(tangent, from, share * turns_about(from, to, tangent));
    }
    untwist(guide, 1, true, known > 0);
}
