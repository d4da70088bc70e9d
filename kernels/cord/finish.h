/* Gives a cord its length, its points and its normals, and checks it against the mesh. */
#pragma once

#include "cord/ribbon.h"

#define MOST_GLANCES 256
#define RUN_HALVINGS 24
#define LONGEST_CHECKED_RUN 16

FUNC void trim(Path *path, float length)
{
    while (path->count > 2 && path->at[path->count - 2].along >= length)
        path->count--;
    GLOBAL CordVertex *at = path->at + path->count - 2;
    at[1] = vertex_between(at[0], at[1],
                           clamp_f((length - at[0].along) / (at[1].along - at[0].along), 0, 1));
}

/* How far the cord's end can go straight on, and in `blocked` what stops it, if anything does. */
FUNC float free_run(const Cord *cord, Vec3 heading, float wanted, float room, BvhApproach *blocked)
{
    Vec3 from = path_end(cord->path);
    float clear = 0, too_far = wanted, tried = wanted;
    for (int halving = 0; halving < RUN_HALVINGS && clear < too_far; halving++) {
        BvhApproach near =
            bvh_approach(cord->bvh, from, vec3_add_scaled(from, heading, tried), room);
        if (near.found)
            *blocked = near;
        *(near.found ? &too_far : &clear) = tried;
        tried = (clear + too_far) / 2;
    }
    return clear;
}

/* Straight on, until it glances off something. False once it has its length. */
FUNC bool extend(Cord *cord, int turn)
{
    Path *path = &cord->path;
    GLOBAL Finishing *finishing = &cord->work->of.finishing;
    Vec3 heading = finishing->heading;
    BvhApproach blocked = {false, 0, 0, heading};
    float run = free_run(cord, heading, finishing->length - path_length(*path),
                         0.995f * cord->clearance, &blocked);
    Vec3 end = vec3_add_scaled(path_end(*path), heading, run);
    if (!blocked.found || run > 0.1f * cord->clearance) {
        Vec3 normal = path->at[path->count - 1].normal;
        Vec3 before = path_tangent(*path, path->count - 1, heading);
        /* Stopping short leaves room to turn in. */
        end = vec3_add_scaled(end, heading, blocked.found ? -0.05f * cord->clearance : 0);
        path_add(path, end, no_contact());
        path->at[path->count - 1].normal = frame_carry(normal, before, heading);
    }
    Vec3 outward = vec3_unit_or(vec3_sub(end, blocked.position), vec3_negate(heading));
    Vec3 glance = vec3_unit_or(vec3_reject(heading, outward), vec3_perpendicular(outward));
    /* Leaving ever more steeply gets it out of hollows before its points run out. */
    finishing->heading =
        vec3_unit_or(vec3_add_scaled(glance, outward, 0.02f * (float)(1 + turn * turn)), outward);
    return blocked.found;
}

/* It may be extended before it is parted from others, and so be fitted twice. */
FUNC void fit_length(Cord *cord, bool may_trim)
{
    GLOBAL CordWork *work = cord->work;
    if (work_once(work, FINISH_START)) {
        if (cord->task.radius > 0 || cord->task.width > 0)
            path_measure(cord->path);
        float grown = path_length(cord->path);
        cord->outcome->path_length = grown - cord->outcome->extension;
        float length = length_for(cord->task, cord->outcome->path_length);
        Finishing finishing = {
            path_tangent(cord->path, cord->path.count - 1, cord->task.rest_tangent), length,
            cord->task.radius};
        work->of.finishing = finishing;
        if (may_trim && length < grown - cord->task.skin)
            trim(&cord->path, length);
        if (length <= grown + cord->task.skin)
            work_go_to(work, FINISH_MEASURE);
    }
    while (work_more(work, FINISH_EXTEND, MOST_GLANCES)) {
        work->fuel = max_i(work->fuel - RUN_HALVINGS, 0);
        if (cord->path.count >= cord->task.point_count || !extend(cord, work->next++))
            work_go_to(work, FINISH_MEASURE);
    }
    if (work_once(work, FINISH_MEASURE)) {
        cord->outcome->length = path_length(cord->path);
        cord->outcome->extension = max_f(cord->outcome->length - cord->outcome->path_length, 0);
        cord->outcome->shortfall = max_f(work->of.finishing.length - path_length(cord->path), 0);
    }
}

/* A round cord twists only to meet the guide's last normal, or its own first. */
FUNC void orient_round_cord(const Cord *cord)
{
    carry_normals(cord);
    twist_to_end(cord, cord->path.closed ? cord->path.at[0].normal : cord->task.end_normal);
}

FUNC void square_normals(const Cord *cord)
{
    for (int i = 0; i < cord->path.count; i++) {
        Vec3 tangent = path_tangent(cord->path, i, cord->task.rest_tangent);
        cord->path.at[i].normal = vec3_unit_or(vec3_reject(cord->path.at[i].normal, tangent),
                                               vec3_perpendicular(tangent));
    }
}

/* The end of the straight run that starts at a vertex. Most points only fill one out, to within
 * their rounding. */
FUNC int straight_run_end(const Cord *cord, int first)
{
    GLOBAL const CordVertex *at = cord->path.at;
    float stray = cord->task.skin / 256;
    int end = first + 1;
    for (; end < min_i(first + LONGEST_CHECKED_RUN, cord->path.count - 1); end++) {
        Vec3 start = vec3_sub(at[first].point, at[end].point);
        Vec3 span = vec3_sub(at[end + 1].point, at[first].point);
        if (vec3_length_squared(vec3_add_scaled(start, span, segment_nearest(start, span))) >
            stray * stray)
            break;
    }
    return end;
}

/* Returns the vertex that it has got to. */
FUNC int check_centre_line(const Cord *cord, int first)
{
    GLOBAL const CordVertex *at = cord->path.at;
    int end = straight_run_end(cord, first);
    float nearest = cord->work->of.finishing.nearest;
    if (nearest > 0)
        nearest = bvh_approach(cord->bvh, at[first].point, at[end].point, nearest).distance;
    cord->work->of.finishing.nearest = nearest;
    for (int segment = first; nearest == 0 && segment < end; segment++)
        cord->outcome->crossings +=
            bvh_any_hit(cord->bvh, at[segment].point, at[segment + 1].point);
    cord->outcome->penetration = cord->task.radius - nearest;
    return end;
}

/* Counts the contacts, and marks the first in each of CORD_MARKS stretches. */
FUNC void mark_contacts(const Cord *cord)
{
    int contacts = 0, marks = 0, marked_stretch = -1;
    for (int i = 0; i < cord->path.count - cord->task.closed; i++) {
        if (cord->path.at[i].contact.from < 0)
            continue;
        contacts++;
        int stretch = i * CORD_MARKS / cord->path.count;
        CordMark mark = {cord->path.at[i].contact, i};
        if (stretch > marked_stretch)
            cord->outcome->marks[marks++] = mark;
        marked_stretch = stretch;
    }
    cord->outcome->contacts = contacts;
    cord->outcome->mark_count = marks;
}

/* A plain string lies only on sight lines, and sweeping those has searched them already. */
FUNC bool is_known_clear(const Cord *cord)
{
    return cord->clearance == cord->task.skin && cord->task.stiffness == 0 && !cord->path.closed &&
           cord->outcome->trouble == GUIDE_CLEAR && cord->outcome->extension == 0 &&
           !cord->outcome->coarsened;
}

/* True in the launch that completes it. */
FUNC bool finish(Cord *cord, GLOBAL float *spare)
{
    GLOBAL CordWork *work = cord->work;
    bool is_ribbon = cord->task.width > 0;
    fit_length(cord, true);
    while (work_more(work, FINISH_CHECK, is_known_clear(cord) ? 0 : cord->path.count - 1))
        work->next = check_centre_line(cord, work->next);
    if (work_once(work, FINISH_FILL)) {
        path_fill(&cord->path, cord->task.point_count, spare);
        if (is_ribbon)
            square_normals(cord);
        else
            orient_round_cord(cord);
        mark_contacts(cord);
    }
    for (; work_more(work, FINISH_CHECK_EDGES, is_ribbon ? cord->path.count - 1 : 0); work->next++)
        cord->outcome->crossings += ribbon_crossings(cord, work->next);
    return work_once(work, FINISH_END);
}
