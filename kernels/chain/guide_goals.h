/* Where a guide's beads would like to be. Beads are a ring in which some links are cut: an open
 * chain's last, and those that have torn. */
#pragma once

#include "chain/guide.h"
#include "lib/bvh.h"
#include "lib/frames.h"
#include "lib/tape.h"

typedef struct {
    GuideRules rules;
    GuidePlan plan;
    int count;
    GLOBAL Bead *beads;
    GLOBAL BeadWork *work;
    GLOBAL int32_t *cuts; /* by bead: the link that follows it is missing */
    Bvh collider;         /* measured from the curve's first point, in scene units */
    bool holds_spin;      /* the sum of `spinning` times each offset is at most `spin_level` */
    float spin_level;
} Guide;

FUNC int bead_before(const Guide *guide, int bead)
{
    return (bead > 0 ? bead : guide->count) - 1;
}

FUNC int bead_after(const Guide *guide, int bead)
{
    return bead + 1 < guide->count ? bead + 1 : 0;
}

/* The bead that is linked to this one, or else itself. */
FUNC int joined_before(const Guide *guide, int bead)
{
    return guide->cuts[bead_before(guide, bead)] ? bead : bead_before(guide, bead);
}

FUNC int joined_after(const Guide *guide, int bead)
{
    return guide->cuts[bead] ? bead : bead_after(guide, bead);
}

/* Cuts each link whose middle is in a gap, and the one that holds the gap's middle. Returns whether
 * it cut any. */
FUNC bool cut_links(const Guide *guide, const Tape *tape)
{
    bool closed = tape_is_closed(tape), any = false;
    int links = guide->plan.links;
    for (int bead = 0; bead < guide->count; bead++)
        guide->cuts[bead] = bead == links;
    for (int segment = 0; tape->may_tear && segment + 1 < tape->line.count; segment++) {
        if (!tape_is_gone(tape, segment) || !(guide->plan.spacing > 0))
            continue;
        float most = 2 * (float)links;
        float from = (tape->along[segment] - guide->plan.start) / guide->plan.spacing;
        float to = (tape->along[segment + 1] - guide->plan.start) / guide->plan.spacing;
        float middle = floor_f(0.5f * (from + to));
        int last = (int)clamp_f(max_f(floor_f(to - 0.5f), middle), -most, most);
        for (int link = (int)clamp_f(min_f(floor_f(from + 0.5f), middle), -most, most);
             link <= last; link++) {
            int own = closed ? (link + 2 * links) % links : link;
            if (own >= 0 && own < links)
                guide->cuts[own] = any = true;
        }
    }
    return any;
}

/* Cuts the corner at one end of a segment by a parabola. */
FUNC Vec3 corner_cut(const Tape *tape, int segment, int step, float place, float rounding)
{
    float own = tape_segment_length(tape, segment);
    int other = tape_neighbour(tape, segment, step);
    if (other < 0 || tape_is_gone(tape, segment))
        return vec3(0, 0, 0);
    float cut = min_f(rounding, 0.5f * min_f(own, tape_segment_length(tape, other)));
    float within = cut - abs_f(place - tape->along[segment + (step > 0)]);
    if (within <= 0)
        return vec3(0, 0, 0);
    return vec3_scale(vec3_sub(tape_direction(tape, other), tape_direction(tape, segment)),
                      (float)step * within * within / (4 * cut));
}

FUNC void find_goals(const Guide *guide, const Tape *tape, GLOBAL const float *normals,
                     bool is_broken)
{
    float length = guide->rules.length, rounding = guide->rules.rounding * length;
    bool is_open = guide->count > guide->plan.links;
    for (int bead = 0; bead < guide->count; bead++) {
        GLOBAL BeadWork *work = guide->work + bead;
        float place = tape_wrap(tape, guide->plan.start + guide->plan.spacing * (float)bead);
        int segment = tape_segment(tape, place);
        Vec3 goal = tape_point(tape, segment, place, guide->collider.origin);
        for (int step = -1; step <= 1; step += 2)
            goal = vec3_add(goal, corner_cut(tape, segment, step, place, rounding));
        work->goal = work->at = vec3_scale(goal, 1 / length);
        work->curl = work->facing = vec3(0, 0, 0);
        if (guide->rules.has_normals)
            work->facing =
                vec3_unit_or(vec3_lerp(vec3_load(normals, (size_t)tape->line.indices[segment]),
                                       vec3_load(normals, (size_t)tape->line.indices[segment + 1]),
                                       tape_share(tape, segment, place)),
                             vec3(0, 0, 0));
        bool holds_far_end = guide->plan.pinned || is_broken;
        work->freedom =
            is_open && (bead == 0 || (bead == guide->count - 1 && holds_far_end)) ? 0 : 1;
    }
}

/* Unit directions of the links on either side of a bead, or zero. */
FUNC Vec3 way_in(const Guide *guide, int bead)
{
    return vec3_unit_or(vec3_sub(guide->work[bead].at, guide->work[joined_before(guide, bead)].at),
                        vec3(0, 0, 0));
}

FUNC Vec3 way_out(const Guide *guide, int bead)
{
    return vec3_unit_or(vec3_sub(guide->work[joined_after(guide, bead)].at, guide->work[bead].at),
                        vec3(0, 0, 0));
}
