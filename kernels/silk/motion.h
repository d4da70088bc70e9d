/* How a knitted thread moves as a chain of points. While that is whole it is drawn back to its hung
 * shape in place of falling, so it wakes and goes back to sleep with no jump. A shred falls, drifts
 * and curls. */
#pragma once

#include "silk/chain.h"
/* After that, which may redefine FUNC. */
#include "lib/random.h"

/* Rates, for each second. */
#define RETURN_RATE 32.0f
#define CALMING_RATE 36.0f
#define RECOIL_RATE 14.0f
#define CURL_RATE 45.0f
/* Fine silk has far more surface for its weight than base curves have. */
#define SHRED_DRAG 7.0f
/* How far a curled point stands off its neighbours' middle, as a share of a segment. */
#define CURL 0.5f
/* Past this silk flows, and pulls no harder. */
#define MOST_PULLING_STRETCH 1.0f
/* Of its `give`. */
#define SLIPPING_SHARE 0.4f
/* In steps. */
#define PULL_DAMPING 5.0f
#define HAVEN_PERIOD 8
/* In clearances. */
#define STILLNESS 0.02f
#define LOOKOUT 12.0f
/* Stretch that passes no pull on. */
#define IDLE_STRETCH 0.03f
/* Of its `give`: past this a thread shares its stretch evenly among its segments. */
#define UNEVEN_SHARE 0.5f

FUNC bool has_lost_parent(Thread thread, GLOBAL const int32_t *torn)
{
    return is_gone(torn, thread.ends[0].points[0], thread.ends[0].points[1]) ||
           is_gone(torn, thread.ends[1].points[0], thread.ends[1].points[1]);
}

/* An end whose segment has gone is drawn in to the nearer stump, or is free if that is out of its
 * reach. Either way it is loose for good. */
FUNC Vec3 place_end(Chain *chain, Hitch hitch, int side, float reach, float seconds, Fate *fate,
                    GLOBAL const int32_t *torn, GLOBAL const float *before,
                    GLOBAL const float *points)
{
    chain->is_tied[side] = true;
    if (!is_gone(torn, hitch.points[0], hitch.points[1]))
        return hitch_position(points, hitch);
    int stump = hitch.along > 0.5f ? hitch.points[1] : hitch.points[0];
    Vec3 offset =
        vec3_sub(vec3_load(chain->before, side * chain->segments), vec3_load(before, stump));
    if (!(fate->flags & LOOSE_FIRST << side) && vec3_length(offset) > reach)
        fate->flags |= FREE_FIRST << side;
    fate->flags |= LOOSE_FIRST << side;
    chain->is_tied[side] = !(fate->flags & FREE_FIRST << side);
    return vec3_add_scaled(vec3_load(points, stump), offset, fading(RECOIL_RATE / 2, seconds));
}

/* Each segment keeps the length that it is hung at, except that great stretch is shared evenly. */
FUNC void take_hung_lengths(const Chain *chain, float give)
{
    float length = 0, rest = 0;
    for (int i = 0; i < chain->segments; i++) {
        chain->joints[i].length = segment_length(chain->points, i) * 1.00001f;
        length += chain->joints[i].length;
        rest += chain->rests[i];
    }
    float most = max_f(length / rest, 1 + UNEVEN_SHARE * give);
    for (int i = 0; i < chain->segments; i++)
        chain->joints[i].length =
            clamp_f(chain->joints[i].length, chain->rests[i], most * chain->rests[i]);
}

/* From the hung shape, which is in `points`. Returns how far from that it now is, squared. */
FUNC float swing(const Chain *chain, const SilkStep *step, bool was_awake)
{
    int last = chain->segments;
    take_hung_lengths(chain, step->give);
    if (!was_awake)
        return 0;
    Vec3 first_move = vec3_sub(vec3_load(chain->points, 0), vec3_load(chain->before, 0));
    Vec3 last_move = chain->is_tied[1]
                         ? vec3_sub(vec3_load(chain->points, last), vec3_load(chain->before, last))
                         : first_move;
    float keeps_speed = fading(CALMING_RATE, step->seconds), furthest = 0;
    float keeps_offset = fading(RETURN_RATE * RETURN_RATE * step->seconds, step->seconds);
    for (int i = 1; i <= last - chain->is_tied[1]; i++) {
        Vec3 move =
            vec3_lerp(vec3_lerp(first_move, last_move, (float)i / (float)last),
                      vec3_scale(vec3_load(chain->velocities, i), step->seconds), keeps_speed);
        Vec3 offset =
            vec3_add(vec3_sub(vec3_load(chain->before, i), vec3_load(chain->points, i)), move);
        nudge(chain, i, offset, keeps_offset);
        furthest = max_f(furthest, vec3_length_squared(offset));
    }
    return furthest;
}

/* What was stretched draws in slowly, so nothing whips. */
FUNC void recoil(const Chain *chain, const SilkStep *step)
{
    float keeps = fading(RECOIL_RATE, step->seconds);
    for (int i = 0; i < chain->segments; i++)
        chain->joints[i].length =
            chain->rests[i] + keeps * max_f(segment_length(chain->before, i) - chain->rests[i], 0);
}

/* Each thread winds about an axis of its own, some more tightly than others. */
FUNC void curl(const Chain *chain, const SilkStep *step, int index)
{
    Vec3 axis =
        vec3_scale(vec3(random_signed((uint32_t)index, 0), random_signed((uint32_t)index, 1),
                        random_signed((uint32_t)index, 2)),
                   CURL / 2);
    float share = 1 - fading(CURL_RATE * CURL_RATE * step->seconds, step->seconds);
    for (int i = 1; i < chain->segments; i++) {
        if (!is_whole(chain, i - 1) || !is_whole(chain, i))
            continue;
        Vec3 previous = vec3_load(chain->points, i - 1);
        Vec3 across = vec3_sub(vec3_load(chain->points, i + 1), previous);
        Vec3 error = vec3_add_scaled(
            vec3_add(vec3_sub(previous, vec3_load(chain->points, i)), vec3_cross(axis, across)),
            across, 0.5f);
        nudge(chain, i - 1, error, -share / 3 * mobility(chain, i - 1));
        nudge(chain, i, error, 2 * share / 3);
        nudge(chain, i + 1, error, -share / 3 * mobility(chain, i + 1));
    }
}

FUNC void drift(const Chain *chain, const SilkStep *step, GLOBAL const Gusts *gusts, bool was_awake,
                int index)
{
    Vec3 push = air_push(step, gusts, vec3_load(chain->before, chain->segments / 2));
    Vec3 gain = vec3_scale(vec3_add_scaled(step->gravity, push, SHRED_DRAG), step->seconds);
    float reach = step->seconds * fading(SHRED_DRAG * step->drag, step->seconds);
    /* No faster than the air or the collider could have made it, so nothing cracks like a whip. */
    float most = vec3_length(gain) / max_f(SHRED_DRAG * step->drag * step->seconds, 1e-6f) +
                 step->collider_speed;
    for (int i = chain->is_tied[0]; i <= chain->segments - chain->is_tied[1]; i++) {
        Vec3 velocity = was_awake
                            ? vec3_add(no_longer_than(vec3_load(chain->velocities, i), most), gain)
                            : gain;
        vec3_store(chain->points, i, vec3_add_scaled(vec3_load(chain->before, i), velocity, reach));
    }
    recoil(chain, step);
    curl(chain, step, index);
    chain_tether(chain, 0);
    chain_tether(chain, 1);
}

/* Its children's pulls, from the step before. */
typedef struct {
    GLOBAL const int32_t *offsets, *ends; /* the offsets start at its first point */
    GLOBAL const Pull *pulls;
    float scale; /* from an impulse to a distance */
    bool exists;
} Load;

FUNC bool has_pulls(Load load, int segments)
{
    float square = 0;
    for (int at = load.offsets[0]; at < load.offsets[segments + 1]; at++)
        square += vec3_length_squared(load.pulls[load.ends[at] >> 1].impulse);
    return square > 0;
}

FUNC bool is_loaded(const Chain *chain, Load load, float least)
{
    for (int i = chain->is_tied[0]; i <= chain->segments - chain->is_tied[1] && load.exists; i++)
        if (vec3_length_squared(vec3_scale(pull_on(i, load.offsets, load.ends, load.pulls),
                                           load.scale)) > least * least)
            return true;
    return false;
}

FUNC void bear(const Chain *chain, Load load)
{
    for (int i = chain->is_tied[0]; i <= chain->segments - chain->is_tied[1]; i++)
        nudge(chain, i, pull_on(i, load.offsets, load.ends, load.pulls), load.scale);
}

/* The whole segments from an end on. */
FUNC int piece_segments(const Chain *chain, int side)
{
    int count = 0;
    while (count < chain->segments &&
           (!chain->is_shred || is_whole(chain, side ? chain->segments - 1 - count : count)))
        count++;
    return count;
}

/* By what these segments have gained in length, and how fast: pulls arrive late, and need damping.
 */
FUNC float tension_of(const Chain *chain, int first, int count, float pull_mass)
{
    float length = 0, was = 0, rest = 0;
    for (int i = first; i < first + count; i++) {
        length += segment_length(chain->points, i);
        was += segment_length(chain->before, i);
        rest += chain->rests[i];
    }
    float gained = clamp_f(length - (1 + IDLE_STRETCH) * rest, 0, MOST_PULLING_STRETCH * rest);
    return pull_mass * (gained + clamp_f(PULL_DAMPING * (length - was), -gained, gained));
}

/* The share of its children's pulls that an end bears, as a beam's support would. */
FUNC Vec3 load_at_end(const Chain *chain, Load load, int side, int count, bool is_spanning)
{
    Vec3 sum = vec3(0, 0, 0);
    for (int i = 0; i <= count; i++)
        sum = vec3_add_scaled(
            sum, pull_on(side ? chain->segments - i : i, load.offsets, load.ends, load.pulls),
            is_spanning ? 1 - (float)i / (float)count : 1);
    return sum;
}

/* In open air a thread's pulls add up to what its children put on it, so nothing drives itself.
 * One that the collider holds pulls the way it lies. */
FUNC void pass_pulls(const Chain *chain, Thread thread, Fate fate, Load load, float pull_mass,
                     GLOBAL Pull *pulls)
{
    bool is_spanning = !chain->is_shred && chain->is_tied[1];
    bool is_taut = fate.stretch > IDLE_STRETCH;
    float tension = is_spanning && is_taut ? tension_of(chain, 0, chain->segments, pull_mass) : 0;
    for (int side = 0; side < 2; side++) {
        float along = thread.ends[side].along;
        Pull pull = {vec3(0, 0, 0), fate.flags & LOOSE_FIRST << side ? along > 0.5f : along};
        if (is_taut && chain->is_tied[side]) {
            int count = piece_segments(chain, side), end = side * chain->segments;
            int toward = chain->is_touched ? end + 1 - 2 * side : chain->segments - end;
            if (!is_spanning && chain->is_touched)
                tension = tension_of(chain, side ? end - count : 0, count, pull_mass);
            Vec3 way = vec3_sub(vec3_load(chain->points, toward), vec3_load(chain->points, end));
            pull.impulse = vec3_scale(vec3_unit_or(way, pull.impulse), tension);
        }
        if (chain->is_pulled && chain->is_tied[side] && !chain->is_touched)
            pull.impulse =
                vec3_add(pull.impulse,
                         load_at_end(chain, load, side, piece_segments(chain, side), is_spanning));
        pulls[side] = pull;
    }
}

/* Only the worst segment parts, which relieves the others. */
FUNC void tear_worst(Chain *chain, const SilkStep *step, int index)
{
    /* An untouched thread is stretched evenly, and parts at a flaw. */
    bool is_even = !chain->is_shred && !chain->is_near;
    chain_cut(chain, is_even ? random_below((uint32_t)index, 3, chain->segments)
                             : most_stretched(chain, step->grain));
    recoil(chain, step);
    chain_relax(chain);
}

/* The guarantee: what is still through the collider, or stretched too far, is cut. */
FUNC void enforce(Chain *chain, const Obstacle *obstacle, const SilkStep *step, bool may_cross,
                  Fate *fate)
{
    for (int i = 0; i < chain->segments && may_cross; i++) {
        if (!crosses(chain, obstacle, i))
            continue;
        if (step->tears)
            chain_cut(chain, i);
        else
            fate->flags |= IS_CROSSING;
    }
    fate->stretch = chain_stretch(chain, step->grain);
    for (int i = 0; i < chain->segments && step->tears && fate->stretch > step->parting; i++) {
        chain_cut(chain, most_stretched(chain, step->grain));
        fate->stretch = chain_stretch(chain, step->grain);
    }
}

/* One that is beside the collider seldom finds a haven, so it tries only now and then. */
FUNC bool seeks_haven(const Chain *chain, const SilkStep *step, Fate fate, int index)
{
    return !chain->is_shred &&
           (fate.flags & IS_SHELTERED ||
            random_below((uint32_t)index, bits_from_f(step->frame), HAVEN_PERIOD) == 0);
}

FUNC bool stays_in_haven(const Chain *chain, const SilkStep *step, int flags)
{
    return spare_in_haven(chain, chain->points, flags, usual_berth(step)) > 0 &&
           room_in_haven(chain, chain->before, flags) > 0;
}

/* Looks for the collider only once the thread may have used up its room. */
FUNC void look_out(Chain *chain, const Obstacle *obstacle, const SilkStep *step, Sweep sweep,
                   float coming, float travel, bool is_moved, int index, Fate *fate)
{
    float range = STICKING_RANGE * step->clearance;
    float reach = coming + (is_moved ? 1.5f : 1) * travel + range;
    bool is_hung = !is_moved && fate->stretch <= UNEVEN_SHARE * step->give;
    if (chain->room >= reach || (is_hung && stays_in_haven(chain, step, fate->flags)))
        return;
    if ((!is_moved || chain->room > 0) && seeks_haven(chain, step, *fate, index)) {
        Vec3x8 samples = chain_samples(chain, is_hung ? chain->points : chain->before);
        fate->flags = haven_find(chain->haven, chain->walls, obstacle->before, step, &samples,
                                 travel + coming, fate->flags);
        chain->room = max_f(chain->room, room_in_haven(chain, chain->before, fate->flags));
        haven_wear(chain->haven, step, sweep);
        if (chain->room >= reach || (is_hung && stays_in_haven(chain, step, fate->flags)))
            return;
    }
    /* As much as will leave it that range after the step. */
    if (is_hung && chain_is_clear(chain, obstacle, coming + range))
        chain->room = reach;
    else
        chain->room =
            chain_find_touches(chain, obstacle, step, reach,
                               !is_moved || chain->room < step->clearance ? reach : 2 * reach);
}

/* How far the collider may come towards it in the step. */
FUNC float collider_travel(const Chain *chain, const SilkStep *step, Sweep sweep, Fate fate,
                           float length)
{
    float radius = (chain->is_shred ? BVH_FAR : length * (1 + fate.stretch)) +
                   max_f(chain->room, 0) + LOOKOUT * step->clearance;
    return sweep_is_near(sweep, vec3_load(chain->before, 0), radius + sweep.travel)
               ? sweep.travel * abs_f(step->to - step->from)
               : 0;
}

/* Where its hung shape, its own motion and its children take it. Returns whether that is other than
 * the hung shape, and sets whether it must stay awake. */
FUNC bool predict(Chain *chain, const SilkStep *step, GLOBAL const Gusts *gusts, Load load,
                  int index, bool *is_awake)
{
    float still = STILLNESS * step->clearance;
    bool was_awake = *is_awake;
    *is_awake = chain->is_pulled = is_loaded(chain, load, still);
    if (chain->is_shred)
        drift(chain, step, gusts, was_awake, index);
    else if (was_awake || chain->is_pulled)
        *is_awake |= swing(chain, step, was_awake) > still * still;
    if (chain->is_pulled)
        bear(chain, load);
    return was_awake || chain->is_pulled || chain->is_shred;
}

/* Relaxes, tears and checks it, given how far it has gone and the collider may come. Returns
 * whether it must stay awake. */
ROUTINE bool resolve(Chain *chain, const Obstacle *obstacle, const SilkStep *step, float coming,
                     int index, Fate *fate)
{
    chain->is_touched = chain_relax(chain);
    fate->stretch = chain_stretch(chain, step->grain);
    if (chain->is_touched && fate->stretch > SLIPPING_SHARE * step->give && chain_slip(chain))
        fate->stretch = chain_stretch(chain, step->grain);
    bool is_changed = step->tears && fate->stretch > step->parting;
    if (is_changed)
        tear_worst(chain, step, index);
    chain->room -= chain_travel(chain) + coming;
    bool may_cross = step->has_collider && chain->room <= 0;
    if (may_cross && chain->is_near && chain_may_cross(chain, obstacle))
        is_changed |= chain_untangle(chain, obstacle, step->clearance);
    if (is_changed || (may_cross && !chain->is_near))
        enforce(chain, obstacle, step, may_cross, fate);
    return is_changed || chain->is_touched || chain->is_shred;
}

/* Two segments with nothing tied to them or holding them would only fall, like a clipping. */
FUNC void drop_scraps(const Chain *chain, Load load)
{
    for (int i = 2; i <= chain->segments - 2; i++)
        if (!is_whole(chain, i - 2) && !is_whole(chain, i + 1) &&
            load.offsets[i] == load.offsets[i + 1])
            chain->torn[i] = 1;
}

/* From its hung shape. */
FUNC void simulate(Chain *chain, const Obstacle *obstacle, const SilkStep *step,
                   GLOBAL const Gusts *gusts, Load load, Sweep sweep, float coming, int index,
                   Fate *fate)
{
    bool is_awake = fate->flags & IS_AWAKE;
    bool is_moved = predict(chain, step, gusts, load, index, &is_awake);
    if (!is_moved)
        fate->stretch = chain_stretch(chain, step->grain);
    bool is_hung = !is_moved && fate->stretch <= UNEVEN_SHARE * step->give;
    if (is_hung && !step->has_collider)
        return;
    float travel = step->has_collider ? chain_travel(chain) : 0;
    if (step->has_collider)
        look_out(chain, obstacle, step, sweep, coming, travel, is_moved, index, fate);
    fate->flags &= ~IS_SHELTERED;
    if (is_hung && !chain->is_near) {
        float room = room_in_haven(chain, chain->points, fate->flags);
        chain->room = max_f(chain->room - travel - coming, room);
        fate->flags |= room > 0 ? IS_SHELTERED : 0;
        return;
    }
    if (!is_moved)
        swing(chain, step, false);
    is_awake |= resolve(chain, obstacle, step, coming, index, fate);
    if (chain->is_shred && !chain->is_touched && step->is_coupled)
        drop_scraps(chain, load);
    fate->flags =
        (fate->flags & ~IS_AWAKE) | (is_awake ? IS_AWAKE : 0) | (chain->is_shred ? IS_BROKEN : 0);
    for (int i = 0; i <= chain->segments && is_awake; i++)
        vec3_store(chain->velocities, i,
                   vec3_scale(vec3_sub(vec3_load(chain->points, i), vec3_load(chain->before, i)),
                              chain->has_slid ? 0 : 1 / step->seconds));
}
