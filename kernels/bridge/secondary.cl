/* Drives the solver's copies of the cords and lays them on the rails, and swings dangling planks.
 */

#include "bridge/secondary.h"

#define TIPPING_TILT 0.6f

/* Angles pass unchanged up to the first, and never reach the second. */
#define FREE_ANGLE (PI_F / 3)
#define LARGEST_ANGLE (PI_F * 2 / 3)

FUNC float jolt_at(JoltRows rows, GLOBAL const float *jolts, int channel, int place)
{
    return rows.channels >> channel & 1 ? jolts[channel * rows.row_length + place] : 0;
}

FUNC void pin_cord(Cord cord, CordEnds ends, float left, GLOBAL float *pins)
{
    Vec3 root = vec3_lerp(ends.roots[1], ends.roots[0], left);
    vec3_store(pins, cord.first, root);
    if (cord.is_pinned)
        vec3_store(pins, cord.first + cord.rope.count - 1,
                   vec3_add(root, vec3_lerp(ends.reaches[1], ends.reaches[0], left)));
}

/* Begins a leg that ends at `points`, or with a negative `farthest` the simulation. */
KERNEL bridge_aim_cords(int item, float farthest, GLOBAL const Cord *cords,
                        GLOBAL const float *points, GLOBAL CordEnds *all_ends, GLOBAL float *pins)
{
    Cord cord = cords[item];
    Vec3 root = vec3_load(points, cord.root),
         reach = at_most(cord_reach(cord, points), FULLEST_REACH * cord.length);
    Vec3 first = cord.is_in_place ? root : vec3(0, 0, 0);
    CordEnds ends = {{first, first}, {reach, reach}, root};
    if (farthest >= 0) {
        ends.roots[0] = all_ends[item].roots[1];
        ends.reaches[0] = all_ends[item].reaches[1];
        Vec3 way = vec3_sub(root, cord.is_in_place ? ends.roots[0] : all_ends[item].true_root);
        ends.roots[1] = vec3_add(ends.roots[0], at_most(way, farthest));
    }
    all_ends[item] = ends;
    pin_cord(cord, ends, 0, pins);
}

/* Moves the pins back to where they are with `left` of the leg to go. */
KERNEL bridge_pin_cords(int item, float left, GLOBAL const Cord *cords,
                        GLOBAL const CordEnds *all_ends, GLOBAL float *pins)
{
    pin_cord(cords[item], all_ends[item], left, pins);
}

/* An impulse tilts gravity by its angle, for loose cords only. One that has just come free is also
 * tipped outwards, or it could balance on its root. */
KERNEL bridge_push_cords(int item, Deck deck, Pushing pushing, GLOBAL const Cord *cords,
                         GLOBAL const float *points, GLOBAL const float *jolts,
                         GLOBAL float *pushes)
{
    Cord cord = cords[item];
    float loose_for = frames_since(cord.rope.break_frame, pushing.now);
    Vec3 tilt = vec3(0, 0, 0);
    if (loose_for > 0) {
        Vec3 forward = bridge_level(deck, points), right = vec3_cross(forward, deck.up);
        tilt = vec3_add_scaled(
            vec3_scale(right, jolt_at(pushing.jolts, jolts, DANGLE_SWING, cord.jolt)), forward,
            jolt_at(pushing.jolts, jolts, DANGLE_ROCK, cord.jolt));
        if (loose_for <= pushing.tipping_frames)
            tilt = vec3_add_scaled(tilt, cord_outward(cord, deck, right), TIPPING_TILT);
    }
    for (int i = 0; i < cord.rope.count; i++)
        vec3_store(pushes, cord.first + i, vec3_scale(at_most(tilt, 2), pushing.gravity));
}

/* Ends ride the rails exactly. What the copy's reach lacks is spread evenly along it. */
KERNEL bridge_lay_cords(int item, Deck deck, Instant now, GLOBAL const Cord *cords,
                        GLOBAL const int *indices, GLOBAL const float *given,
                        GLOBAL const float *solved, GLOBAL float *points)
{
    Cord cord = cords[item];
    int segments = cord.rope.count - 1;
    Vec3 root = vec3_load(given, cord.root), own_root = vec3_load(solved, cord.first),
         lack = vec3(0, 0, 0);
    if (frames_since(cord.rope.break_frame, now) <= 0)
        lack = vec3_sub(cord_reach(cord, given),
                        vec3_sub(vec3_load(solved, cord.first + segments), own_root));
    lack = vec3_scale(lack, 1 / (float)segments);
    indices += cord.rope.first;
    for (int i = 1; i <= segments && indices[i] >= RAIL_COUNT * deck.stations; i++) {
        Vec3 own = vec3_sub(vec3_load(solved, cord.first + i), own_root);
        vec3_store(points, indices[i], vec3_add(root, vec3_add_scaled(own, lack, (float)i)));
    }
}

typedef struct {
    float rate, damping, length;
} Pendulum;

FUNC Pendulum pendulum_of(Deck deck, Plank plank, float damping)
{
    Pendulum pendulum = {max_f(swing_rate(deck.gravity, plank.length), 1e-6f), damping,
                         max_f(plank.length, 1e-12f) * 2 / 3};
    return pendulum;
}

FUNC Swing swing_on(Pendulum pendulum, SwingArc arc, float frames)
{
    float decay = pendulum.damping * pendulum.rate;
    float ringing = pendulum.rate * sqrt_f(1 - pendulum.damping * pendulum.damping);
    float lean = -arc.acceleration / (pendulum.length * pendulum.rate * pendulum.rate);
    float cosine_part = arc.first.angle - lean;
    float sine_part = (arc.first.rate + decay * cosine_part) / ringing;
    SinCos_f turn = sincos_f(min_f(ringing * frames, 1e4f));
    float left = exp_f(-decay * frames);
    float ringing_angle = left * (cosine_part * turn.cosine + sine_part * turn.sine);
    Swing swing = {lean + ringing_angle,
                   left * ringing * (sine_part * turn.cosine - cosine_part * turn.sine) -
                       decay * ringing_angle};
    return swing;
}

FUNC Vec3 hinge_of(Deck deck, Plank plank, GLOBAL const float *points)
{
    return rail_point(deck, points, plank.hinge > 0, place_at(deck, plank.u));
}

KERNEL bridge_note_hinges(int item, Deck deck, int frame, GLOBAL const int *hinged,
                          GLOBAL const Plank *planks, GLOBAL const float *points,
                          GLOBAL Dangler *danglers)
{
    danglers[item].hinges[frame & 3] = hinge_of(deck, planks[hinged[item]], points);
    danglers[item].levels[frame & 3] = bridge_level(deck, points);
}

/* A plank starts out moving with its hinge. But where waves have yet to move that, they come as a
 * blow, and the plank moves only as the rig does from `posed` to `next_posed`. */
KERNEL bridge_start_danglers(int item, Deck deck, GLOBAL const int *hinged,
                             GLOBAL const Plank *planks, GLOBAL const float *points,
                             GLOBAL const float *posed, GLOBAL const float *next_posed,
                             GLOBAL Dangler *danglers)
{
    Plank plank = planks[hinged[item]];
    Vec3 hinge = hinge_of(deck, plank, posed);
    Dangler dangler = {0};
    dangler.start_velocity = vec3_sub(hinge_of(deck, plank, next_posed), hinge);
    dangler.starts_still = vec3_distance(hinge_of(deck, plank, points), hinge) == 0;
    danglers[item] = dangler;
}

/* Along an axis, in the frame that ends at `frame`. */
FUNC float hinge_move(GLOBAL const Dangler *dangler, int frame, Vec3 axis)
{
    return vec3_dot(vec3_sub(dangler->hinges[frame & 3], dangler->hinges[(frame - 1) & 3]), axis);
}

/* A wave's front is a kink, which must not bend the parabolas on either side of it, so the mean of
 * the two ends' curvatures is held to twice the gentler one. */
FUNC float hinge_acceleration(GLOBAL const Dangler *dangler, SwingStep step, Vec3 axis)
{
    float move = hinge_move(dangler, step.frame, axis);
    float before = step.is_first ? 0 : move - hinge_move(dangler, step.frame - 1, axis);
    float after = step.is_last ? before : hinge_move(dangler, step.frame + 1, axis) - move;
    before = step.is_first ? after : before;
    float gentler = min_f(abs_f(before), abs_f(after));
    return clamp_f((before + after) / 2, -2 * gentler, 2 * gentler);
}

KERNEL bridge_step_danglers(int item, Deck deck, SwingStep step, GLOBAL const int *hinged,
                            GLOBAL const Plank *planks, GLOBAL Dangler *danglers)
{
    GLOBAL Dangler *dangler = danglers + item;
    Plank plank = planks[hinged[item]];
    if ((float)(step.frame - 1) < plank.break_frame)
        return;
    Pendulum pendulum = pendulum_of(deck, plank, step.damping);
    Vec3 level = dangler->levels[(step.frame - 1) & 3];
    for (int i = 0; i < DRIVEN_AXES; i++) {
        Vec3 axis = i == DANGLE_SWING ? vec3_cross(level, deck.up) : level;
        SwingArc arc = {swing_on(pendulum, dangler->arcs[i], 1),
                        hinge_acceleration(dangler, step, axis), 0};
        float leaving = hinge_move(dangler, step.frame, axis) - arc.acceleration / 2;
        float arriving = dangler->swings ? dangler->arcs[i].arriving
                         : step.is_first && dangler->starts_still
                             ? vec3_dot(dangler->start_velocity, axis)
                             : leaving;
        arc.first.rate -= (leaving - arriving) / pendulum.length;
        arc.arriving = leaving + arc.acceleration;
        dangler->arcs[i] = arc;
    }
    dangler->swings = true;
}

FUNC float softly_limited(float angle)
{
    float room = LARGEST_ANGLE - FREE_ANGLE, excess = min_f(abs_f(angle) - FREE_ANGLE, 1e30f);
    float limited = FREE_ANGLE + room * excess / (room + excess);
    return excess <= 0 ? angle : angle < 0 ? -limited : limited;
}

/* `share` of the way through the latest step. Impulses take hold as the plank falls. */
KERNEL bridge_angle_danglers(int item, Deck deck, float damping, float share, Instant now,
                             JoltRows rows, GLOBAL const int *hinged, GLOBAL const Plank *planks,
                             GLOBAL const Dangler *danglers, GLOBAL const float *jolts,
                             GLOBAL float *angles)
{
    Plank plank = planks[hinged[item]];
    Pendulum pendulum = pendulum_of(deck, plank, damping);
    float hold = smoothstep_f(frames_since(plank.break_frame, now) * pendulum.rate);
    for (int axis = 0; axis < DANGLE_ANGLES; axis++) {
        float angle =
            axis < DRIVEN_AXES ? swing_on(pendulum, danglers[item].arcs[axis], share).angle : 0;
        angles[DANGLE_ANGLES * hinged[item] + axis] =
            softly_limited(angle + hold * jolt_at(rows, jolts, axis, item));
    }
}
