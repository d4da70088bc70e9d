/* Guides for chains whose curves do what metal cannot: fold, tear, or come too near a collider.
 *
 * Each bead starts a frame as far from its goal as it ended the last, so a fold keeps opening the
 * same way. Sweeps then draw the beads back to their goals, and put right each length, bend and
 * contact in turn. They need not end exactly, since the links are solved on the result. */

#include "chain/guide.h"

#include "chain/guide_spin.h"

/* The share of the way back to its goal that a bead is drawn in each sweep. Goals that move less
 * than briskly pull less, down to the least, or beads would tremble. */
#define PULL 0.1f
#define BRISK_MOVE 0.5f
#define LEAST_PULL 0.015f

/* Radians round a whole loop, with some to spare. */
#define LOOP_BEND 9.0f

#define FIRST_FRAME_ROUNDS 8
#define SETTLING_FRAMES 8

/* In a frame, a link turns by at most this chord, or a little more than the run of this many links
 * to either side of it does. */
#define SWING 0.5f
#define SWING_RUN 4

KERNEL measure_tapes(int curve, int starts, int may_tear, GLOBAL const int *offsets,
                     GLOBAL const int *indices, GLOBAL const float *points,
                     GLOBAL const int32_t *torn, GLOBAL float *along, GLOBAL float *lengths)
{
    Tape tape = tape_view(curve, offsets, indices, points, torn, may_tear, along);
    tape_measure(&tape, starts);
    lengths[curve] = tape_length(&tape);
}

/* Looks afresh at every bead. */
ROUTINE GuideState survey(const Guide *guide, GuideState state)
{
    state.depth = 0;
    state.crossings = 0;
    for (int bead = 0; bead < guide->count && guide->rules.has_collider; bead++) {
        GLOBAL const BeadWork *work = guide->work + bead;
        look_around(guide, bead);
        Vec3 within =
            vec3_lerp(work->at, guide->work[joined_after(guide, bead)].at, work->link_share);
        state.depth = max_f(state.depth, max_f(wall_depth(work->own, work->at, vec3(0, 0, 0)),
                                               wall_depth(work->link, within, vec3(0, 0, 0))));
        state.crossings += work->crosses;
    }
    return state;
}

/* Before the beads forget where they were. */
FUNC void limit_swings(const Guide *guide, int known)
{
    GLOBAL const Bead *beads = guide->beads;
    for (int bead = 0; bead < guide->count; bead++) {
        GLOBAL BeadWork *work = guide->work + bead;
        int next = bead_after(guide, bead), from = bead, to = bead, links = 0;
        work->was = vec3(0, 0, 0);
        work->swing = NO_LIMIT;
        if (bead >= known || next >= known)
            continue;
        for (int step = 0; step < SWING_RUN; step++) {
            int before = joined_before(guide, from), after = joined_after(guide, to);
            before = before < known ? before : from;
            after = after < known ? after : to;
            links += (before != from) + (after != to);
            from = before;
            to = after;
        }
        Vec3 run = vec3_sub(guide->work[to].goal, guide->work[from].goal);
        float turned = vec3_distance(run, vec3_sub(beads[to].goal, beads[from].goal));
        work->was = vec3_sub(vec3_add(beads[next].goal, beads[next].away),
                             vec3_add(beads[bead].goal, beads[bead].away));
        work->swing = max_f(SWING, 1.1f * turned / (float)max_i(links, 1));
    }
}

/* Returns the furthest that a goal has moved; a new one counts as a link. */
FUNC float set_out(const Guide *guide, int known)
{
    float moved = known < guide->count;
    for (int bead = 0; bead < guide->count; bead++) {
        GLOBAL BeadWork *work = guide->work + bead;
        GLOBAL Bead *own = guide->beads + bead;
        moved = bead < known ? max_f(moved, vec3_distance(work->goal, own->goal)) : moved;
        own->goal = work->goal;
        if (bead >= known || work->freedom == 0)
            own->away = vec3(0, 0, 0);
        work->at = vec3_add(own->goal, own->away);
        if (guide->rules.has_collider)
            rejoin_goal(guide, bead);
    }
    return moved;
}

/* Once there are goals on the curve. */
ROUTINE void prepare_beads(Guide *guide, GuideState *state, int known)
{
    carry_beads(guide, known, known);
    if (!guide->rules.has_collider)
        return;
    fix_ends(guide, state);
    lift_goals(guide);
    raise_sunken_goals(guide);
}

/* Keeps this share of how the sweeps have moved the beads. */
FUNC void keep_moves(const Guide *guide, float share)
{
    for (int bead = 0; bead < guide->count; bead++) {
        GLOBAL Bead *own = guide->beads + bead;
        own->away = vec3_lerp(own->away, vec3_sub(guide->work[bead].at, own->goal), share);
        guide->work[bead].at = vec3_add(own->goal, own->away);
    }
}

FUNC GuideState move_on(Guide *guide, GuideState before)
{
    int known = min_i(before.beads, guide->count);
    before.earlier_beads = before.beads;
    prepare_beads(guide, &before, known);
    limit_swings(guide, known);
    float move = set_out(guide, known);
    GuideState state = survey(guide, before);
    bool moved = move > 0 || before.beads != guide->count ||
                 state.depth > before.depth + TOLERANCE || state.crossings != before.crossings;
    if (!moved && before.still_frames >= SETTLING_FRAMES)
        return before;

    for (int round = 0; !known && round < FIRST_FRAME_ROUNDS; round++)
        relax(guide, 2 * round < FIRST_FRAME_ROUNDS ? PULL : LEAST_PULL, MOST_SWEEPS / 4);
    float error =
        relax(guide, clamp_f(known ? PULL * move / BRISK_MOVE : 0, LEAST_PULL, PULL), MOST_SWEEPS);
    roll_gently(guide, known, error);
    keep_moves(guide, 1);
    state = survey(guide, state);
    state.beads = guide->count;
    state.still_frames = !known ? SETTLING_FRAMES : moved ? 0 : before.still_frames + 1;
    return state;
}

/* A subframe is not solved afresh, as it might then open a fold another way than its frames. */
FUNC GuideState move_between(Guide *guide, GuideState state, GLOBAL const Bead *earlier,
                             GuideTime time)
{
    int known = min_i(max_i(state.beads, state.earlier_beads), guide->count);
    int was_known = time.share < 1 ? min_i(state.earlier_beads, known) : 0;
    prepare_beads(guide, &state, known);
    for (int bead = 0; bead < was_known; bead++)
        guide->beads[bead].away =
            vec3_lerp(earlier[bead].away, guide->beads[bead].away, time.share);
    limit_swings(guide, 0);
    set_out(guide, known);
    survey(guide, state);
    relax(guide, 0, MOST_SWEEPS);
    keep_moves(guide, time.mending);
    roll_between(guide, earlier, was_known, time.share);
    return survey(guide, state);
}

KERNEL ease_guides(int curve, GuideRules rules, GuideTime time, GLOBAL const GuidePlan *plans,
                   GLOBAL const int *offsets, GLOBAL const int *indices, GLOBAL const float *points,
                   GLOBAL const float *normals, GLOBAL const int32_t *torn, GLOBAL float *along,
                   GLOBAL const BvhNode *nodes, GLOBAL const BvhLeaf *leaves,
                   GLOBAL GuideState *states, GLOBAL const Bead *earlier, GLOBAL Bead *beads,
                   GLOBAL BeadWork *work, GLOBAL int32_t *cuts, GLOBAL float *bead_points,
                   GLOBAL float *bead_normals)
{
    GuidePlan plan = plans[curve];
    if (!plan.links)
        return;
    Tape tape = tape_view(curve, offsets, indices, points, torn, rules.may_tear, along);
    int first = plan.first_bead;
    Guide guide = {
        rules,        plan,         plan.links + !tape_is_closed(&tape),          beads + first,
        work + first, cuts + first, {nodes, leaves, polyline_point(tape.line, 0)}};
    bool is_broken = cut_links(&guide, &tape);
    /* A loop of a few links has no choice but to bend more. */
    if (guide.count == plan.links && !is_broken)
        guide.rules.bend = max_f(rules.bend, LOOP_BEND / (float)plan.links);
    if (time.steps || time.share > 0) {
        GuideState fresh = {0};
        find_goals(&guide, &tape, normals, is_broken);
        states[curve] = time.steps ? move_on(&guide, time.starts ? fresh : states[curve])
                                   : move_between(&guide, states[curve], earlier + first, time);
    }
    for (int bead = first; bead < first + guide.count; bead++) {
        vec3_store(bead_points, (size_t)bead,
                   vec3_add_scaled(guide.collider.origin,
                                   vec3_add(beads[bead].goal, beads[bead].away), rules.length));
        vec3_store(bead_normals, (size_t)bead, beads[bead].normal);
    }
}
