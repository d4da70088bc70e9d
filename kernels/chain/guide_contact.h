/* Keeps a guide off the collider. The curve decides which side of it each bead belongs on. */
#pragma once

#include "chain/guide_goals.h"
#include "lib/bvh_capsule.h"

/* In links. A goal that is nearer than this to a face does not know its side. */
#define SKIN 0.05f
/* How far past its girth a bead looks, and how far it moves beside a wall before it looks again. */
#define LOOK_AHEAD 0.6f
#define STALE_MOVE 0.03f

/* A face this near to level is a floor, which has its front on top however it is wound. */
#define FLOOR_COSINE 0.9f

FUNC Vec3 in_scene(const Guide *guide, Vec3 point)
{
    return vec3_scale(point, guide->rules.length);
}

FUNC Vec3 in_links(const Guide *guide, Vec3 point)
{
    return vec3_scale(point, 1 / guide->rules.length);
}

FUNC BvhHit hit_between(const Guide *guide, Vec3 from, Vec3 to)
{
    return bvh_first_hit(guide->collider, in_scene(guide, from), in_scene(guide, to));
}

FUNC BvhHit hit_within(const Guide *guide, Vec3 point, float reach)
{
    return bvh_closest(guide->collider, in_scene(guide, point), reach * guide->rules.length);
}

FUNC bool is_end(const Guide *guide, int bead)
{
    return guide->count > guide->plan.links && (bead == 0 || bead == guide->count - 1);
}

FUNC bool is_fixed(const Guide *guide, int bead)
{
    return is_end(guide, bead) && guide->plan.ends[bead > 0] == END_FIXED;
}

FUNC void fix_ends(Guide *guide, GuideState *state)
{
    for (int end = 0; end < 2; end++) {
        Vec3 goal = guide->work[end * (guide->count - 1)].goal;
        if (!state->beads)
            state->touched[end] = hit_within(guide, goal, guide->rules.girth).found;
        if (guide->plan.ends[end] == END_FIXED_IF_TOUCHING && state->touched[end])
            guide->plan.ends[end] = END_FIXED;
    }
}

/* How far a bead must be from a face. A fixed end may meet one head on. */
FUNC float room_for(const Guide *guide, int bead, Vec3 outward)
{
    const GuideRules *rules = &guide->rules;
    Vec3 normal = guide->beads[bead].normal, tangent = guide->beads[bead].tangent;
    float room = rules->girth;
    if (rules->hinged)
        room = min_f(room, abs_f(vec3_dot(outward, normal)) * rules->half_width +
                               abs_f(vec3_dot(outward, vec3_cross(tangent, normal))) *
                                   rules->half_thickness);
    if (is_fixed(guide, bead))
        room *=
            vec3_length(vec3_cross(outward, vec3_add(way_in(guide, bead), way_out(guide, bead))));
    return room;
}

FUNC Vec3 upper_side(const Guide *guide, BvhHit hit)
{
    Vec3 normal = bvh_triangle_normal(hit.triangle, guide->rules.up);
    return vec3_dot(normal, guide->rules.up) < -FLOOR_COSINE ? vec3_negate(normal) : normal;
}

/* A goal that lies in a face goes to the side of its neighbour, or else to the front. */
FUNC void lift_goals(const Guide *guide)
{
    for (int bead = 0; bead < guide->count; bead++) {
        Vec3 goal = guide->work[bead].goal;
        BvhHit hit = hit_within(guide, goal, guide->rules.girth);
        if (!hit.found)
            continue;
        Vec3 spot = in_links(guide, hit.position), front = upper_side(guide, hit);
        Vec3 outward = vec3_unit_or(vec3_sub(goal, spot), front);
        if (hit.distance < SKIN * guide->rules.length) {
            int other = bead > 0 ? joined_before(guide, bead) : joined_after(guide, bead);
            float side = vec3_dot(vec3_sub(guide->work[other].goal, spot), front);
            bool is_plain = vec3_dot(outward, front) > 0.1f && side > -0.5f;
            bool is_behind = side < -SKIN && (vec3_dot(outward, front) < 0.1f || side < -0.5f);
            outward = is_behind ? vec3_negate(front) : is_plain ? outward : front;
        }
        float room = room_for(guide, bead, outward);
        if (vec3_dot(vec3_sub(goal, spot), outward) < room)
            guide->work[bead].goal = vec3_add_scaled(spot, outward, room);
    }
}

/* Brings out the goals between two beads, all one way: that of the shortest path for the middle. */
FUNC void raise_goals(const Guide *guide, int before, int after)
{
    Vec3 middle = guide->work[(before + after) / 2].goal;
    Vec3 chord = vec3_sub(guide->work[after].goal, guide->work[before].goal);
    float reach = (float)(after - before) * guide->plan.longest;
    BvhHit nearest = hit_within(guide, middle, reach);
    if (!nearest.found)
        return;
    chord = vec3_unit_or(chord, vec3(1, 0, 0));
    Vec3 way = vec3_unit_or(vec3_sub(in_links(guide, nearest.position), middle), chord);
    if (abs_f(vec3_dot(way, chord)) > 0.7f)
        way = vec3_unit_or(vec3_reject(way, chord), frame_upright(chord, guide->rules.up));
    for (int bead = before + 1; bead < after; bead++) {
        Vec3 goal = guide->work[bead].goal;
        BvhHit hit = hit_between(guide, goal, vec3_add_scaled(goal, way, reach));
        if (hit.found)
            guide->work[bead].goal =
                vec3_add_scaled(in_links(guide, hit.position), way, room_for(guide, bead, way));
    }
}

/* A curve that knows nothing of the collider may go in at its front and come out again. */
FUNC void raise_sunken_goals(const Guide *guide)
{
    int entry = -1;
    bool enters_floor = false;
    for (int bead = 0; bead + 1 < guide->count; bead++) {
        Vec3 from = guide->work[bead].goal, to = guide->work[bead + 1].goal;
        BvhHit hit = hit_between(guide, from, to);
        if (guide->cuts[bead])
            entry = -1;
        if (guide->cuts[bead] || !hit.found)
            continue;
        Vec3 step = vec3_sub(to, from), front = bvh_triangle_normal(hit.triangle, step);
        bool inward = vec3_dot(step, front) < 0,
             downward = vec3_dot(step, upper_side(guide, hit)) < 0;
        if (entry >= 0 && (enters_floor ? inward && !downward : !inward)) {
            raise_goals(guide, entry, bead + 1);
            entry = -1;
        } else if (inward || downward) {
            entry = bead;
            enters_floor = !inward;
        }
    }
}

FUNC Wall wall_at(const Guide *guide, int bead, Vec3 point, Vec3 spot)
{
    Vec3 outward = vec3_unit_or(vec3_sub(point, spot), vec3(0, 0, 0));
    Wall wall = {outward, vec3_dot(spot, outward) + room_for(guide, bead, outward)};
    wall.level = vec3_length_squared(outward) > 0 ? wall.level : 0;
    return wall;
}

ROUTINE void look_around(const Guide *guide, int bead)
{
    GLOBAL BeadWork *work = guide->work + bead;
    Wall none = {{0, 0, 0}, 0};
    float reach = guide->rules.girth + LOOK_AHEAD;
    int next = joined_after(guide, bead);
    Vec3 at = work->asked = work->at, to = guide->work[next].at;
    work->own = work->link = none;
    work->link_share = 0;
    work->crosses = 0;
    BvhApproach near = bvh_approach(guide->collider, in_scene(guide, at), in_scene(guide, to),
                                    reach * guide->rules.length);
    if (!near.found)
        return;
    /* Where the link is nearest at this bead, that is what the bead is nearest to as well. */
    BvhHit hit = {.position = near.position, .found = true};
    if (near.along > 0)
        hit = hit_within(guide, at, reach);
    if (hit.found && work->freedom > 0)
        work->own = wall_at(guide, bead, at, in_links(guide, hit.position));
    if (near.distance == 0) {
        work->crosses = next != bead && !is_end(guide, bead) && !is_end(guide, next);
    } else if (near.along > 0.05f && near.along < 0.95f && next != bead) {
        work->link_share = near.along;
        work->link = wall_at(guide, is_fixed(guide, bead) ? next : bead,
                             vec3_lerp(at, to, near.along), in_links(guide, near.position));
    }
}

/* A bead that has been left on the far side of a face from its goal comes back through. */
FUNC void rejoin_goal(const Guide *guide, int bead)
{
    GLOBAL BeadWork *work = guide->work + bead;
    BvhHit hit = hit_between(guide, work->goal, work->at);
    if (hit.found)
        work->at = vec3_lerp(work->goal, work->at, 0.5f * hit.distance);
}

/* Links are chords of the bend, so they come nearer than the beads to what it goes round. */
FUNC float wall_depth(Wall wall, Vec3 point, Vec3 curl)
{
    return wall.level - vec3_dot(point, wall.normal) - 0.2f * min_f(vec3_dot(curl, wall.normal), 0);
}

/* Returns how deep the bead or its link was. */
FUNC float keep_clear(const Guide *guide, int bead)
{
    GLOBAL BeadWork *work = guide->work + bead, *next = guide->work + joined_after(guide, bead);
    bool is_near = vec3_length_squared(vec3_add(work->own.normal, work->link.normal)) > 0;
    float share = work->link_share;
    float moved = vec3_distance(work->at, work->asked);
    float depth = wall_depth(work->own, work->at, work->curl);
    if (moved > (is_near ? STALE_MOVE : LOOK_AHEAD / 3)) {
        work->at = vec3_add_scaled(work->at, work->own.normal, max_f(depth, 0));
        look_around(guide, bead);
        share = work->link_share;
    }
    float link_depth = wall_depth(work->link, vec3_lerp(work->at, next->at, share), work->curl);
    float near = (1 - share) * work->freedom, far = share * next->freedom;
    if (link_depth > 0 && near + far > 0.25f) {
        float push = link_depth / (near * near + far * far);
        work->at = vec3_add_scaled(work->at, work->link.normal, near * push);
        next->at = vec3_add_scaled(next->at, work->link.normal, far * push);
        depth = max_f(depth, link_depth);
    }
    float own_depth = wall_depth(work->own, work->at, work->curl);
    work->at = vec3_add_scaled(work->at, work->own.normal, max_f(own_depth, 0));
    return max_f(depth, own_depth);
}
