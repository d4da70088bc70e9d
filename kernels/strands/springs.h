/* Turns a segment's planes into forces for the Newton step: a spring against sinking into the
 * clearance, and Coulomb friction. */
#pragma once

#include "strands/chase.h"

/* As shares of the gap. A spring is tuned until its load sinks it about as far as the first. */
#define WANTED_DEPTH 0.15
#define TOO_DEEP 0.3
#define TOO_SHALLOW 0.04

/* In clearances for each step: a thread that friction holds creeps no faster than this. */
#define CREEP 1e-3

/* In gaps: how far a spring that has just let go still cushions. */
#define CUSHION_REACH 4

typedef struct {
    double numbers[LOAD_COLUMNS];
} Load;

FUNC void add_force(Load *load, int column, Vec3d force, double share)
{
    load->numbers[column] += force.x * share;
    load->numbers[column + 1] += force.y * share;
    load->numbers[column + 2] += force.z * share;
}

FUNC void add_stiffness(Load *load, int column, Vec3d axis, double along, double across)
{
    Vec3d row = vec3d_scale(axis, along - across);
    load->numbers[column] += row.x * axis.x + across;
    load->numbers[column + 1] += row.x * axis.y;
    load->numbers[column + 2] += row.x * axis.z;
    load->numbers[column + 3] += row.y * axis.y + across;
    load->numbers[column + 4] += row.y * axis.z;
    load->numbers[column + 5] += row.z * axis.z + across;
}

FUNC int press_bit(int plane, int place)
{
    return 1 << (3 * plane + place);
}

/* A narrow gap is near a pin, where the segment is a lever against its spring. */
FUNC double press_weight(Press press, double clearance)
{
    return clearance * clearance / (press.gap * press.gap);
}

/* What the springs of the last solve came to bear. It must see the planes that they had. */
FUNC void weigh_loads(GLOBAL Touch *touch, int plane_count, const Probe *probe, ContactStep step)
{
    Vec3d push = vec3d(0, 0, 0);
    double loads[2] = {0, 0}, depth = 0;
    for (int i = 0; i < plane_count; i++)
        for (int place = 0; place < 3; place++) {
            if (!(touch->acting & press_bit(i, place)))
                continue;
            Press press = press_of(touch, touch->planes + i, place, probe, probe->pose);
            double force = (double)touch->stiffness * press_weight(press, step.clearance) *
                           max_d(press.sink, 0);
            double far = lerp_d(probe->from, probe->to, press.along);
            push = vec3d_add_scaled(push, touch->planes[i].normal, force);
            loads[0] += force * (1 - far);
            loads[1] += force * far;
            depth = max_d(depth, press.sink / press.gap);
        }
    touch->load_normal = vec3d_narrow(vec3d_unit_or(push, vec3d(0, 0, 0)));
    touch->loads[0] = (float)loads[0];
    touch->loads[1] = (float)loads[1];
    touch->is_stuck = depth > TOO_DEEP && touch->stiffness >= (float)step.stiffest;
    /* A spring follows its load, so it is never much stiffer than it must be, and cannot chatter.
     */
    double change = depth > TOO_DEEP      ? min_d(depth / WANTED_DEPTH, 30)
                    : depth < TOO_SHALLOW ? 0.6
                                          : 1;
    touch->stiffness = (float)min_d((double)touch->stiffness * change, step.stiffest);
}

/* The presses of all a segment's planes, for a spring of stiffness 1. */
typedef struct {
    Load load;
    double depth;
    int acting;
} Springs;

FUNC void add_press(Load *load, const Probe *probe, Press press, Vec3d normal, double clearance)
{
    double weight = press_weight(press, clearance), give = WANTED_DEPTH * press.gap;
    double force = weight * max_d(press.sink, 0),
           stiffness = weight * give / (give + max_d(-press.sink, 0));
    double far = lerp_d(probe->from, probe->to, press.along), near = 1 - far;
    add_force(load, LOAD_FORCE_A, normal, force * near);
    add_force(load, LOAD_FORCE_B, normal, force * far);
    add_stiffness(load, LOAD_AT_A, normal, stiffness * near * near, 0);
    add_stiffness(load, LOAD_AT_B, normal, stiffness * far * far, 0);
    add_stiffness(load, LOAD_COUPLING, normal, -stiffness * near * far, 0);
}

/* Returns whether any press is within `reach` gaps of acting; only then are the springs set. One
 * that is not yet acting has no force, but enough stiffness to stop the iteration falling through.
 */
FUNC bool find_springs(GLOBAL const Touch *touch, int plane_count, const Probe *probe,
                       double clearance, double reach, Springs *springs)
{
    bool found = false;
    for (int i = 0; i < plane_count; i++)
        for (int place = 0; place < press_count(touch->planes + i); place++) {
            Press press = press_of(touch, touch->planes + i, place, probe, probe->pose);
            if (!(press.sink > -reach * press.gap))
                continue;
            if (!found) {
                Springs none = {{{0}}, 0, 0};
                *springs = none;
            }
            found = true;
            add_press(&springs->load, probe, press, touch->planes[i].normal, clearance);
            springs->depth = max_d(springs->depth, press.sink / press.gap);
            springs->acting |= press.sink > 0 ? press_bit(i, place) : 0;
        }
    return found;
}

/* Stiff enough to carry the segment, and to stop it if it is about to hit. */
FUNC double least_stiffness(double depth, double rest, ContactStep step)
{
    double push = max_d(step.gravity / step.clearance, step.inertia * (depth - TOO_DEEP));
    return min_d(rest * push / WANTED_DEPTH, step.stiffest);
}

/* Friction is a spring to where the step began, which pulls with the whole of Coulomb's force at
 * the slip of the last solve. Repeated, that converges on sticking or on steady sliding. */
FUNC void add_friction(Load *load, GLOBAL Touch *touch, int end, Vec3d motion, ContactStep step)
{
    Vec3d normal = vec3d_widen(touch->load_normal);
    Vec3d slip = vec3d_reject(vec3d_sub(motion, vec3d_widen(touch->drift)), normal);
    if (step.is_solved)
        touch->slips[end] = (float)vec3d_length(slip);
    double stiffness = step.friction * (double)touch->loads[end] /
                       max_d((double)touch->slips[end], CREEP * step.clearance);
    add_force(load, end ? LOAD_FORCE_B : LOAD_FORCE_A, slip, -stiffness);
    add_stiffness(load, end ? LOAD_AT_B : LOAD_AT_A, normal, 0, stiffness);
}
