/* Finds each vertex's home: the place on the guide that it stands for. */
#pragma once

#include "cord/nearest.h"
#include "cord/path.h"

/* A cord and its guide are compared at about the root of this many places for each point. */
#define MATCHES_PER_POINT 10

FUNC Trail guide_trail(GLOBAL const CordTask *task, GLOBAL const float *guides)
{
    Trail trail = {guides + 3 * (size_t)task->first_guide_point, 3, task->guide_count - 1,
                   task->closed != 0};
    return trail;
}

/* Fills in the least cost of getting to each pair of places, going only forwards along both. A pair
 * costs its distance, and more if they point different ways. `rows` has room for 6 more rows. */
FUNC void cost_matches(Path path, Trail guide, int count, GLOBAL float *rows)
{
    GLOBAL float *points = rows + count * count, *directions = points + 3 * count;
    for (int i = 0; i < count; i++) {
        float place = ((float)i + 0.5f) / (float)count * (float)guide.segments;
        int segment = min_i((int)place, guide.segments - 1);
        Vec3 from = trail_point(guide, segment), to = trail_point(guide, segment + 1);
        vec3_store(points, (size_t)i, vec3_lerp(from, to, place - (float)segment));
        vec3_store(directions, (size_t)i, vec3_unit_or(vec3_sub(to, from), vec3(0, 0, 0)));
    }
    for (int row = 0; row < count; row++) {
        int vertex = (2 * row + 1) * (path.count - 1) / (2 * count);
        Vec3 point = path.at[vertex].point, direction = path_direction(path, vertex);
        GLOBAL float *costs = rows + row * count;
        float left = row ? BVH_FAR : 0;
        for (int i = 0; i < count; i++) {
            float before = row ? min_f(costs[i - count], costs[max_i(i - 1, 0) - count]) : BVH_FAR;
            costs[i] = left = min_f(before, left) +
                              vec3_distance(point, vec3_load(points, (size_t)i)) *
                                  (1.5f - vec3_dot(direction, vec3_load(directions, (size_t)i)));
        }
    }
}

/* Tells the turns of a winding apart, by matching the whole cord to the whole guide in order. */
FUNC void match_to_guide(const Cord *cord, Trail guide, GLOBAL CordCell *cells, GLOBAL float *spare)
{
    Path path = cord->path;
    int count = (int)sqrt_f(MATCHES_PER_POINT * (float)cord->task.point_count) - 2;
    cost_matches(path, guide, count, spare);
    for (int row = count - 1, last = count - 1; row >= 0; row--) {
        GLOBAL const float *costs = spare + row * count;
        int first = last;
        while (first > 0 && (row == 0 || costs[first - 1] <
                                             min_f(costs[first - count], costs[first - 1 - count])))
            first--;
        float place = (float)(first + last + 1) / (float)(2 * count) * (float)guide.segments;
        for (int i = row * path.count / count; i < (row + 1) * path.count / count; i++)
            cells[i].coil.on_guide = place;
        last = first - (row > 0 && first > 0 && costs[first - 1 - count] <= costs[first - count]);
    }
}

/* How far a smooth curve through a guide's points would stand off the middle of a segment, as seen
 * from one of its ends. */
FUNC Vec3 bulge_beside(Trail guide, int segment, int step)
{
    Vec3 zero = vec3(0, 0, 0);
    int other = trail_step(guide, segment, step);
    if (other < 0)
        return zero;
    Vec3 span = vec3_sub(trail_point(guide, segment + 1), trail_point(guide, segment));
    Vec3 next = vec3_sub(trail_point(guide, other + 1), trail_point(guide, other));
    Vec3 turn = vec3_reject(vec3_unit_or(next, zero), vec3_unit_or(span, zero));
    return vec3_scale(turn, (float)-step * min_f(vec3_length(span), vec3_length(next)) / 8);
}

FUNC int sample_beside(Trail guide, int sample, int step)
{
    return guide.closed ? (sample + step + 2 * guide.segments) % guide.segments
                        : clamp_i(sample + step, 0, guide.segments);
}

FUNC TrailPlace place_on_guide(Trail guide, GLOBAL const Coil *coil, Vec3 point, Vec3 outward)
{
    return trail_nearest(guide, min_i((int)coil->on_guide, guide.segments - 1), guide.segments,
                         point, outward);
}

/* On the mesh, a home is straight out from it. The guide's corners are rounded, or two strands at
 * the same distance from a post would take turns to be the outer one. */
FUNC void find_home(const Cord *cord, Trail guide, GLOBAL Coil *coil)
{
    int stride = 2 + min_i(16 * (guide.segments / 2) / cord->task.band_links, guide.segments / 8);
    TrailPlace place = place_on_guide(guide, coil, coil->grown, coil->outward);
    Vec3 bulge = vec3_lerp(bulge_beside(guide, place.segment, -1),
                           bulge_beside(guide, place.segment, 1), place.along);
    coil->home =
        vec3_add_scaled(trail_at(guide, place), bulge, 4 * place.along * (1 - place.along));
    Vec3 behind =
        vec3_sub(coil->home, trail_point(guide, sample_beside(guide, place.segment + 1, -stride)));
    Vec3 ahead =
        vec3_sub(trail_point(guide, sample_beside(guide, place.segment, stride)), coil->home);
    behind = vec3_unit_or(behind, vec3(0, 0, 0));
    ahead = vec3_unit_or(ahead, vec3(0, 0, 0));
    Vec3 turn = vec3_cross(behind, ahead);
    coil->heading = vec3_unit_or(vec3_add(behind, ahead), ahead);
    coil->winding = vec3_scale(turn, 1 / max_f(vec3_length(turn), 0.02f));
    coil->doubt =
        vec3_add_scaled(vec3_scale(bulge, 0.25f), vec3_sub(coil->home, coil->grown), 0.004f);
}
