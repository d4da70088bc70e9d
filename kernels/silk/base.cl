/* The base curves of a web that has been disturbed. They take many small position-based steps
 * within each step of the knitted threads, whose pulls they bear. An edge tears in the small step
 * that overloads it, so little energy is ever stored and nothing whips. */
#include "silk/touch.h"
/* After that, which may redefine FUNC. */
#include "silk/base.h"

#define EXCESS_RATE 6.0f
/* Of the tolerance. */
#define JOLT_SHARE 0.6f
/* Base curves are heavier than knitted threads, for the surface that they stick by. */
#define GRIP_SHARE 0.5f
/* Tension is the same all along a thread. It is weaker within so many clearances of a moving
 * surface, so that it parts there and not at a far pin. */
#define RUBBING_RANGE 3.0f
#define RUBBED_STRENGTH 0.35f
#define END_SHARE 0.02f
/* Of a distance, which leaves the rest for rounding. */
#define ROOM_SHARE 0.9f

/* While the strand solver has them. */
KERNEL silk_follow_base(int point, float seconds, GLOBAL const float *given,
                        GLOBAL const int32_t *given_torn, GLOBAL const float *before,
                        GLOBAL float *points, GLOBAL float *velocities, GLOBAL int32_t *torn)
{
    Vec3 position = vec3_load(given, point), move = vec3_sub(position, vec3_load(before, point));
    vec3_store(points, point, position);
    vec3_store(velocities, point, seconds > 0 ? vec3_scale(move, 1 / seconds) : vec3(0, 0, 0));
    torn[point] = given_torn[point];
}

FUNC Vec3 given_at(GLOBAL const float *from, GLOBAL const float *to, int point, float share)
{
    return share == 1 ? vec3_load(to, point)
                      : vec3_lerp(vec3_load(from, point), vec3_load(to, point), share);
}

FUNC bool is_pinned(BaseNode node, const SilkStep *step)
{
    return node.pin >= 0 && step->frame < node.release;
}

FUNC float base_reach(const SilkStep *step, Sweep sweep, float travel)
{
    return 2 * travel + sweep.travel * (step->to - step->from) + 4 * step->clearance;
}

KERNEL silk_begin_nodes(int point, SilkStep step, BaseStep base, GLOBAL const BaseNode *nodes,
                        GLOBAL const float *given_from, GLOBAL const float *given_to,
                        GLOBAL const int32_t *child_offsets, GLOBAL const int32_t *child_ends,
                        GLOBAL const Pull *pulls, GLOBAL const Gusts *gusts,
                        GLOBAL const Sweep *sweep, GLOBAL const BvhNode *nodes_before,
                        GLOBAL const BvhLeaf *leaves_before, GLOBAL const BvhNode *nodes_after,
                        GLOBAL const BvhLeaf *leaves_after, GLOBAL const float *was,
                        GLOBAL const float *is, GLOBAL const float *surfaces,
                        GLOBAL const float *before, GLOBAL const float *velocities,
                        GLOBAL NodeWork *works)
{
    BaseNode node = nodes[point];
    Vec3 start = vec3_load(before, point), move;
    Point4 zero = point4(0, 0, 0);
    float steps = (float)base.small_steps, small = step.seconds / steps;
    NodeWork work = {zero, zero, zero, zero, 0, 1, no_touch(start)};
    bool is_held = is_pinned(node, &step);
    if (is_held || base.sets_off) {
        int leader = is_held ? node.pin : point;
        move = vec3_scale(vec3_sub(given_at(given_from, given_to, leader, step.to),
                                   given_at(given_from, given_to, leader, step.from)),
                          1 / steps);
    } else {
        move = vec3_scale(vec3_load(velocities, point), small);
    }
    work.move = point4_from_vec3(move);
    if (!is_held && node.node == point) {
        float ratio = small / step.full_seconds;
        Vec3 force = vec3_add(step.gravity, air_push(&step, gusts, start));
        work.gain = point4_from_vec3(vec3_add_scaled(
            vec3_scale(force, node.weight_share * small * small),
            pull_on(point, child_offsets, child_ends, pulls), node.inverse_mass * ratio * ratio));
        work.weight = node.inverse_mass;
        work.keeps = fading(base.damping * step.drag, small);
        Obstacle obstacle = obstacle_of(OBSTACLE_PARAMETERS);
        if (step.has_collider)
            work.touch = touch_at(&obstacle, &step, start,
                                  base_reach(&step, *sweep, steps * vec3_length(move)),
                                  GRIP_SHARE * step.grip * small * small);
    }
    works[point] = work;
}

/* A pin may lie on the collider, so the first clearance from it is not tested. */
FUNC float untested(float weight, float rest, float clearance)
{
    return weight > 0 ? 0 : min_f(clearance / rest, 0.25f);
}

KERNEL silk_begin_edges(int index, SilkStep step, BaseStep base, GLOBAL const BaseEdge *edges,
                        GLOBAL const Sweep *sweep, GLOBAL const BvhNode *nodes_before,
                        GLOBAL const BvhLeaf *leaves_before, GLOBAL const BvhNode *nodes_after,
                        GLOBAL const BvhLeaf *leaves_after, GLOBAL const float *was,
                        GLOBAL const float *is, GLOBAL const float *surfaces,
                        GLOBAL const float *before, GLOBAL const int32_t *torn,
                        GLOBAL const NodeWork *node_works, GLOBAL EdgeFate *fates,
                        GLOBAL EdgeWork *works)
{
    BaseEdge edge = edges[index];
    EdgeFate fate = fates[index];
    GLOBAL const NodeWork *first = node_works + edge.nodes[0], *last = node_works + edge.nodes[1];
    Vec3 from = vec3_load(before, edge.nodes[0]), to = vec3_load(before, edge.nodes[1]);
    float steps = (float)base.small_steps, small = step.seconds / steps;
    fate.is_cut =
        is_gone(torn, edge.points[0], edge.points[1]) || edge.cut_after < floor_f(step.frame) + 1;
    fate.excess = base.has_just_begun ? vec3_distance(from, to) - edge.rest
                                      : fate.excess * fading(EXCESS_RATE, step.seconds);
    /* By the full step: a short one must not take the stretch that it finds for a sudden load. */
    float full = step.full_seconds / steps;
    EdgeWork work = {
        point4_from_vec3(vec3_sub(to, from)),
        edge.rest + fate.excess,
        step.tears ? edge.strength * full * full * 2 * max_f(first->weight, last->weight) : BVH_FAR,
        0,
        {0, 0, 0},
        no_touch(from)};
    /* Neither the jolt of being taken over nor the knit's tugs in a wind are loads to tear by. */
    if (base.has_just_begun || step.parting > step.give)
        work.most_excess = max_f(work.most_excess, JOLT_SHARE * base.tolerance * edge.rest);
    if (step.has_collider && !fate.is_cut) {
        Obstacle obstacle = obstacle_of(OBSTACLE_PARAMETERS);
        float low = untested(first->weight, edge.rest, step.clearance);
        float high = 1 - untested(last->weight, edge.rest, step.clearance);
        float reach = base_reach(
            &step, *sweep, steps * max_f(point4_length(first->move), point4_length(last->move)));
        BvhApproach approach = bvh_approach(obstacle.before, vec3_lerp(from, to, low),
                                            vec3_lerp(from, to, high), reach);
        work.room = ROOM_SHARE * approach.distance - sweep->travel * abs_f(step.to - step.from);
        /* Where an end is nearest, its own plane serves, so this one guards the middle. */
        float along = lerp_f(low, high, approach.along);
        along = along < END_SHARE || along > 1 - END_SHARE ? 0.5f : along;
        if (approach.found)
            work.touch = touch_at(&obstacle, &step, vec3_lerp(from, to, along), reach,
                                  GRIP_SHARE * step.grip * small * small);
        work.touch.along = along;
        work.lever = lever_at(along, first->weight, last->weight);
        bool is_rubbed = work.touch.distance < RUBBING_RANGE * step.clearance &&
                         vec3_length_squared(work.touch.carry) > 0;
        work.most_excess *= is_rubbed ? RUBBED_STRENGTH : 1;
    }
    fates[index] = fate;
    works[index] = work;
}

FUNC void move_node(GLOBAL NodeWork *node, Point4 by)
{
    node->shift += by;
    node->move += by;
}

FUNC Point4 small_hold(GLOBAL const Touch *touch, Point4 shift, Point4 move, float share,
                       float each)
{
    return point4_from_vec3(touch_hold(touch, point4_to_vec3(shift),
                                       vec3_add_scaled(point4_to_vec3(move), touch->carry, -each),
                                       share));
}

FUNC Point4 span_of(GLOBAL const BaseEdge *edge, GLOBAL const EdgeWork *work,
                    GLOBAL const NodeWork *nodes)
{
    return work->span + (nodes[edge->nodes[1]].shift - nodes[edge->nodes[0]].shift);
}

/* The sum of the directions of a joint's two edges, which `pair` lists as 2 * edge + side. */
FUNC Point4 turn_at(GLOBAL const int32_t *pair, GLOBAL const BaseEdge *edges,
                    GLOBAL const EdgeWork *works, GLOBAL const EdgeFate *fates,
                    GLOBAL const NodeWork *nodes)
{
    Point4 turn = point4(0, 0, 0);
    for (int i = 0; i < 2 && !fates[pair[0] / 2].is_cut && !fates[pair[1] / 2].is_cut; i++) {
        int edge = pair[i] / 2;
        turn += span_of(edges + edge, works + edge, nodes) *
                ((pair[i] % 2 ? -1 : 1) / edges[edge].rest);
    }
    return turn;
}

FUNC void solve_edge(GLOBAL const BaseEdge *edge, GLOBAL const EdgeWork *work,
                     GLOBAL EdgeFate *fate, GLOBAL NodeWork *nodes, float share, float each,
                     bool has_bend)
{
    GLOBAL NodeWork *first = nodes + edge->nodes[0], *last = nodes + edge->nodes[1];
    float first_weight = first->weight, last_weight = last->weight,
          weights = first_weight + last_weight;
    if (fate->is_cut || weights == 0)
        return;
    if (has_bend) {
        Point4 shear = (first->turn - last->turn) / edge->rest;
        move_node(first, shear * first_weight);
        move_node(last, shear * -last_weight);
    }
    if (work->touch.distance >= 0) {
        float along = work->touch.along;
        Point4 hold = small_hold(&work->touch, first->shift + (last->shift - first->shift) * along,
                                 first->move + (last->move - first->move) * along, share, each);
        move_node(first, hold * work->lever.first);
        move_node(last, hold * work->lever.last);
    }
    Point4 span = span_of(edge, work, nodes);
    float length = point4_length(span), excess = length - work->length;
    if (excess > work->most_excess) {
        fate->is_cut = 1;
        return;
    }
    Point4 pull = span * (excess / max_f(length * weights, 1e-30f));
    move_node(first, pull * first_weight);
    move_node(last, pull * -last_weight);
}

/* A team takes whole pieces of the network, since each small step waits for the last. */
TEAM_KERNEL silk_solve_base(int team, BaseStep base, float small_seconds,
                            GLOBAL const BaseNode *model, GLOBAL const BaseEdge *edges,
                            GLOBAL const int32_t *team_offsets, GLOBAL const int32_t *team_nodes,
                            GLOBAL const int32_t *colours, GLOBAL const int32_t *edge_offsets,
                            GLOBAL const int32_t *node_edges, GLOBAL const EdgeWork *edge_works,
                            GLOBAL EdgeFate *fates, GLOBAL NodeWork *nodes)
{
    float each = 1 / (float)base.small_steps;
    GLOBAL const int32_t *own = team_nodes + team_offsets[team];
    int count = team_offsets[team + 1] - team_offsets[team];
    colours += team * base.colours;
    for (int small = 0; small < base.small_steps; small++) {
        float share = (float)(small + 1) * each;
        TEAM_FOR (at, count) {
            GLOBAL NodeWork *node = nodes + own[at];
            node->move = (node->move + node->gain) * node->keeps;
            node->shift += node->move;
            if (node->touch.distance >= 0)
                move_node(node, small_hold(&node->touch, node->shift, node->move, share, each));
        }
        team_sync();
        TEAM_FOR (at, base.has_bend ? count : 0)
            if (model[own[at]].rigidity > 0)
                nodes[own[at]].turn =
                    turn_at(node_edges + edge_offsets[own[at]], edges, edge_works, fates, nodes) *
                    (model[own[at]].rigidity * small_seconds * small_seconds);
        team_sync();
        for (int colour = 0; colour < base.colours; colour++) {
            int first = colours[colour];
            TEAM_FOR (at, colours[colour + 1] - first)
                solve_edge(edges + first + at, edge_works + first + at, fates + first + at, nodes,
                           share, each, base.has_bend);
            team_sync();
        }
    }
}

FUNC bool edge_crosses(Bvh bvh, Vec3 from, Vec3 to, BaseEdge edge, float clearance, float room,
                       GLOBAL const NodeWork *nodes)
{
    if (max_f(vec3_distance(from, nodes[edge.nodes[0]].touch.start),
              vec3_distance(to, nodes[edge.nodes[1]].touch.start)) < room)
        return false;
    return bvh_any_hit(
        bvh, vec3_lerp(from, to, untested(nodes[edge.nodes[0]].weight, edge.rest, clearance)),
        vec3_lerp(to, from, untested(nodes[edge.nodes[1]].weight, edge.rest, clearance)));
}

FUNC Vec3 node_position(GLOBAL const NodeWork *node)
{
    return vec3_add(node->touch.start, point4_to_vec3(node->shift));
}

/* Finds what the planes missed. */
KERNEL silk_find_crossings(int index, float clearance, GLOBAL const BaseEdge *edges,
                           GLOBAL const BvhNode *nodes_after, GLOBAL const BvhLeaf *leaves_after,
                           GLOBAL const NodeWork *nodes, GLOBAL const EdgeWork *works,
                           GLOBAL EdgeFate *fates)
{
    BaseEdge edge = edges[index];
    fates[index].crosses =
        !fates[index].is_cut &&
        edge_crosses(bvh_view(nodes_after, leaves_after), node_position(nodes + edge.nodes[0]),
                     node_position(nodes + edge.nodes[1]), edge, clearance, works[index].room,
                     nodes);
}

/* The nodes of such an edge go with the surface. `node_edges` lists 2 * edge + side for each. */
KERNEL silk_undo_crossings(int node, BaseStep base, GLOBAL const int32_t *offsets,
                           GLOBAL const int32_t *node_edges, GLOBAL const EdgeFate *fates,
                           GLOBAL const EdgeWork *edge_works, GLOBAL NodeWork *nodes)
{
    for (int at = offsets[node]; at < offsets[node + 1] && nodes[node].weight > 0; at++)
        if (fates[node_edges[at] / 2].crosses) {
            nodes[node].shift = point4_from_vec3(edge_works[node_edges[at] / 2].touch.carry);
            nodes[node].move = nodes[node].shift / (float)base.small_steps;
        }
}

KERNEL silk_place_base(int point, SilkStep step, BaseStep base, GLOBAL const BaseNode *nodes,
                       GLOBAL const float *given_from, GLOBAL const float *given_to,
                       GLOBAL const NodeWork *works, GLOBAL float *points, GLOBAL float *velocities)
{
    int own = nodes[point].node;
    GLOBAL const NodeWork *work = works + own;
    vec3_store(points, point,
               is_pinned(nodes[own], &step) ? given_at(given_from, given_to, point, step.to)
                                            : node_position(work));
    vec3_store(velocities, point,
               vec3_scale(point4_to_vec3(work->move), (float)base.small_steps / step.seconds));
}

/* The guarantee: what is still through the collider, or stretched too far, is cut. */
KERNEL silk_check_edges(int index, SilkStep step, BaseStep base, GLOBAL const BaseEdge *edges,
                        GLOBAL const BvhNode *nodes_after, GLOBAL const BvhLeaf *leaves_after,
                        GLOBAL const float *points, GLOBAL const NodeWork *nodes,
                        GLOBAL const EdgeWork *works, GLOBAL EdgeFate *fates)
{
    BaseEdge edge = edges[index];
    EdgeFate fate = fates[index];
    Vec3 from = vec3_load(points, edge.nodes[0]), to = vec3_load(points, edge.nodes[1]);
    float length = point4_length(span_of(edges + index, works + index, nodes));
    fate.stretch = abs_f(length / edge.rest - 1);
    fate.crosses = step.has_collider && !fate.is_cut &&
                   edge_crosses(bvh_view(nodes_after, leaves_after), from, to, edge, step.clearance,
                                works[index].room, nodes);
    float most = max_f(base.tolerance, works[index].most_excess / edge.rest);
    fate.is_cut |= step.tears && (fate.crosses || fate.stretch > most);
    fates[index] = fate;
}

KERNEL silk_mark_torn(int point, GLOBAL const BaseNode *nodes, GLOBAL const BaseEdge *edges,
                      GLOBAL const int32_t *offsets, GLOBAL const int32_t *node_edges,
                      GLOBAL const EdgeFate *fates, GLOBAL int32_t *torn)
{
    int is_torn = torn[point], node = nodes[point].node;
    for (int at = offsets[node]; at < offsets[node + 1]; at++) {
        int edge = node_edges[at] / 2;
        is_torn |= fates[edge].is_cut && edges[edge].points[node_edges[at] % 2] == point;
    }
    torn[point] = is_torn;
}
