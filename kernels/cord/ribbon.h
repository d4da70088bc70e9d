/* Lays a wide cord flat.
 *
 * It was grown as the tube that holds it, so it starts clear whichever way it faces. It is rolled
 * to face away from any surface that is near, and then its own tension lowers it until some part of
 * its width rests on the mesh. Where that goes wrong, it is raised again. */
#pragma once

#include "cord/path.h"
#include "cord/shaft.h"
#include "cord/springs.h"

#define RIBBON_SENSE 4.0f /* how far it feels a surface, in clearances */
#define RIBBON_ROUNDS 12

/* Adds a wish for a vertex to face `wanted`. The springs before it have been passed on. */
FUNC void wish_for_normal(const Cord *cord, GLOBAL Spring *spring, int vertex, Vec3 wanted,
                          float weight)
{
    Vec3 tangent = path_tangent(cord->path, vertex, cord->task.rest_tangent);
    weight *= vec3_length_squared(vec3_reject(vec3_unit_or(wanted, tangent), tangent));
    float expected = spring->pull.x / spring->weight;
    spring->pull.x +=
        weight * roll_towards(cord, cord->path.at[vertex].normal, wanted, tangent, expected);
    spring->weight += weight;
}

/* The wish fades with distance, so that a ribbon rolls as a contact comes, and not when it does. */
FUNC void wish_for_surface(const Cord *cord, GLOBAL Spring *spring, int vertex, float span)
{
    Vec3 point = cord->path.at[vertex].point;
    BvhHit hit = bvh_closest(cord->bvh, point, (1 + RIBBON_SENSE) * cord->clearance);
    if (!hit.found)
        return;
    float nearness = min_f(1 - (hit.distance / cord->clearance - 1) / RIBBON_SENSE, 1);
    for (int i = 0; i < 3; i++)
        nearness *= nearness;
    wish_for_normal(cord, spring, vertex, vec3_sub(point, hit.position), 2 * nearness * span);
}

/* Lengths are in clearances. */
FUNC void start_rolls(const Cord *cord, GLOBAL CordCell *cells)
{
    Path path = cord->path;
    int last = path.count - 1;
    carry_normals(cord);
    for (int i = 0; i <= last; i++) {
        Spring spring = {
            {0, 0, 0}, {0, 0, 0}, 0, cord->clearance / cord_span(cord, min_i(i, last - 1))};
        cells[i].spring = spring;
    }
    bool is_held = !path.closed && vec3_length_squared(cord->task.start_normal) > 0;
    cells[0].spring.weight =
        is_held ? PINNED : 0.2f * cord->clearance / max_f(path_length(path), cord->clearance);
}

FUNC void add_wish(const Cord *cord, GLOBAL CordCell *cells, int vertex)
{
    if (vertex > 0)
        spring_pass_on(cells + vertex - 1);
    float span = (1 / cells[max_i(vertex - 1, 0)].spring.link + 1 / cells[vertex].spring.link) / 2;
    wish_for_surface(cord, &cells[vertex].spring, vertex, span);
}

FUNC void roll_as_wished(const Cord *cord, GLOBAL CordCell *cells)
{
    Path path = cord->path;
    int last = path.count - 1;
    if (!path.closed && vec3_length_squared(cord->task.end_normal) > 0)
        wish_for_normal(cord, &cells[last].spring, last, cord->task.end_normal, PINNED);
    springs_settle(cells, path.count);
    for (int i = 0; i <= last; i++)
        path.at[i].normal =
            frame_roll_by(path.at[i].normal, path_tangent(path, i, cord->task.rest_tangent),
                          cells[i].spring.value.x);
    if (path.closed)
        twist_to_end(cord, path.at[0].normal);
}

/* From the centre line to one edge, as curves.ribbons will find it. */
FUNC Vec3 ribbon_side(const Cord *cord, int vertex)
{
    Vec3 tangent = path_tangent(cord->path, vertex, cord->task.rest_tangent);
    Vec3 side = vec3_cross(tangent, cord->path.at[vertex].normal);
    return vec3_scale(vec3_unit_or(side, vec3_perpendicular(tangent)), cord->task.width / 2);
}

/* How many of a segment's edges, along it and across its start, cut the mesh. */
ROUTINE int ribbon_crossings(const Cord *cord, int segment)
{
    GLOBAL const CordVertex *at = cord->path.at + segment;
    Vec3 before = ribbon_side(cord, segment), after = ribbon_side(cord, segment + 1);
    Vec3 corners[4] = {vec3_add(at[1].point, after), vec3_add(at[0].point, before),
                       vec3_sub(at[0].point, before), vec3_sub(at[1].point, after)};
    int crossings = 0;
    for (int edge = 0; edge < 3; edge++)
        crossings += bvh_any_hit(cord->bvh, corners[edge], corners[edge + 1]);
    return crossings;
}

/* How far a segment's four corners are over the mesh, up to `depth`; negative if they are in it.
 * Whatever is more than `lid` over them is a ceiling, and is left out. */
ROUTINE float height_over_mesh(const Cord *cord, int segment, float depth, float lid)
{
    GLOBAL const CordVertex *at = cord->path.at + segment;
    Shaft shaft;
    shaft.origin = at[0].point;
    shaft.x = vec3_unit_or(path_direction(cord->path, segment), cord->task.rest_tangent);
    shaft.z = vec3_unit_or(vec3_reject(vec3_add(at[0].normal, at[1].normal), shaft.x),
                           vec3_perpendicular(shaft.x));
    shaft.y = vec3_cross(shaft.z, shaft.x);
    shaft.low = shaft.high = vec3(0, 0, 0);
    for (int end = 0; end < 2; end++) {
        Vec3 side = ribbon_side(cord, segment + end);
        Vec3 left = shaft_local(&shaft, vec3_add(at[end].point, side));
        Vec3 right = shaft_local(&shaft, vec3_sub(at[end].point, side));
        shaft.low = vec3_min(shaft.low, vec3_min(left, right));
        shaft.high = vec3_max(shaft.high, vec3_max(left, right));
    }
    float lowest = shaft.low.z, margin = cord->task.radius + cord->task.skin / 2;
    shaft.low = vec3_sub(shaft.low, vec3(margin, margin, depth));
    shaft.high = vec3_add(shaft.high, vec3(margin, margin, lid));
    raise_floor_to_mesh(cord->bvh, &shaft);
    return lowest - shaft.low.z;
}

FUNC float resting_height(const Cord *cord)
{
    return cord->clearance - cord->task.width / 2;
}

/* For blurring values over half a clearance to either side. */
FUNC Spring smoothing_spring(const Cord *cord, int vertex, Vec3 value)
{
    float span = cord_span(cord, min_i(vertex, cord->path.count - 2)) / cord->clearance;
    float weight = 2 * (span + cord_span(cord, max_i(vertex - 1, 0)) / cord->clearance);
    Spring spring = {vec3_scale(value, weight), {0, 0, 0}, weight, 1 / span};
    return spring;
}

/* Its normals turn all at once at each corner, so lowering along them would fold it there. */
FUNC void smooth_normals(const Cord *cord, GLOBAL CordCell *cells)
{
    Path path = cord->path;
    for (int i = 0; i < path.count; i++)
        cells[i].spring = smoothing_spring(cord, i, path.at[i].normal);
    if (path.closed)
        springs_solve_loop(cells, path.count);
    else
        springs_solve(cells, path.count);
}

/* `sag` is how a loose string would hang under the pull of the contacts. */
FUNC void start_rungs(const Cord *cord, GLOBAL CordCell *cells)
{
    Path path = cord->path;
    float sag = 0, slope = 0;
    smooth_normals(cord, cells);
    for (int i = 0; i < path.count; i++) {
        GLOBAL Rung *rung = &cells[i].rung;
        rung->raised = path.at[i].point;
        rung->down = vec3_negate(vec3_unit_or(rung->spring.value, path.at[i].normal));
        rung->side = vec3_unit_or(ribbon_side(cord, i), vec3(0, 0, 0));
        rung->room = !path.closed && (i == 0 || i == path.count - 1) ? 0 : cord->task.width / 2;
        rung->drop = 0;
        rung->sag = sag += i ? slope * cord_span(cord, i - 1) : 0;
        if (path.at[i].contact.from >= 0)
            slope += vec3_dot(vec3_sub(path_direction(path, i), path_direction(path, i - 1)),
                              rung->down);
    }
}

/* Takes room from both ends of a segment that is less than `least` over the mesh. */
FUNC void limit_room(const Cord *cord, GLOBAL CordCell *cells, int segment)
{
    GLOBAL Lowering *lowering = &cord->work->of.lowering;
    GLOBAL Rung *from = &cells[segment].rung, *to = &cells[segment + 1].rung;
    if (max_f(from->room, to->room) == 0)
        return;
    float height = height_over_mesh(cord, segment, lowering->least, max_f(from->drop, to->drop));
    if (height > 0.99f * lowering->least)
        return;
    float further = lowering->caution * (height - resting_height(cord));
    from->room = clamp_f(from->drop + further, 0, from->room);
    to->room = clamp_f(to->drop + further, 0, to->room);
    lowering->is_limited = true;
}

FUNC float hull_slope(const Cord *cord, GLOBAL const CordCell *cells, int from, int to)
{
    float rise =
        (cells[to].rung.sag - cells[from].rung.sag) + (cells[to].rung.room - cells[from].rung.room);
    return rise / max_f(cord->path.at[to].along - cord->path.at[from].along, cord->task.skin);
}

/* A taut string over obstacles is their convex hull. */
FUNC void find_drops(const Cord *cord, GLOBAL CordCell *cells)
{
    GLOBAL Rung *start = &cells[0].rung, *end = &cells[cord->path.count - 1].rung;
    start->room = end->room = end->drop = min_f(start->room, end->room);
    for (int i = 1; i < cord->path.count; i++) {
        int last = i - 1;
        while (last > 0 && hull_slope(cord, cells, cells[last].rung.hull, last) >=
                               hull_slope(cord, cells, last, i))
            last = cells[last].rung.hull;
        cells[i].rung.hull = last;
    }
    for (int to = cord->path.count - 1; to > 0; to = cells[to].rung.hull) {
        int from = cells[to].rung.hull;
        float slope = hull_slope(cord, cells, from, to);
        for (int i = from; i < to; i++) {
            float taut = slope * (cord->path.at[i].along - cord->path.at[from].along);
            float drop = cells[from].rung.room + taut - (cells[i].rung.sag - cells[from].rung.sag);
            cells[i].rung.drop = clamp_f(drop, 0, cells[i].rung.room);
        }
    }
}

FUNC Vec3 rung_lowered(GLOBAL const Rung *rung)
{
    return vec3_add_scaled(rung->raised, rung->down, rung->drop);
}

/* Round a sharp edge, lowering shrinks the way round but not the way along it. Sliding sideways
 * keeps the ribbon's heading there. */
FUNC void lower_rungs(const Cord *cord, GLOBAL CordCell *cells)
{
    int count = cord->path.count;
    float before = 0;
    for (int i = 0; i < count - 1; i++) {
        GLOBAL Rung *from = &cells[i].rung, *to = &cells[i + 1].rung;
        Vec3 span = vec3_sub(rung_lowered(to), rung_lowered(from));
        Vec3 heading = vec3_unit_or(vec3_sub(to->raised, from->raised), vec3(0, 0, 0));
        Vec3 side = vec3_reject(vec3_lerp(from->side, to->side, 0.5f), heading);
        float length = max_f(vec3_dot(span, heading), 0.01f * cord_span(cord, i)) / cord->clearance;
        float veer = vec3_dot(span, side) / length;
        Spring spring = {{veer - before, 0, 0}, {0, 0, 0}, 0.1f * length, 1 / length};
        from->spring = spring;
        before = veer;
    }
    springs_solve_pinned(cells, count, vec3(0, 0, 0));
    for (int i = 0; i < count; i++) {
        GLOBAL const Rung *rung = &cells[i].rung;
        float slide = clamp_f(rung->spring.value.x, -rung->drop, rung->drop);
        cord->path.at[i].point = vec3_add_scaled(rung_lowered(rung), rung->side, slide);
    }
    if (cord->path.closed)
        cord->path.at[count - 1].point = cord->path.at[0].point;
}

/* Returns whether another round should follow. */
FUNC bool lower_ribbon(const Cord *cord, GLOBAL CordCell *cells)
{
    GLOBAL Lowering *lowering = &cord->work->of.lowering;
    if (!lowering->is_limited)
        return false;
    find_drops(cord, cells);
    lower_rungs(cord, cells);
    lowering->least = lerp_f(cord->task.radius, resting_height(cord), 0.6f);
    lowering->caution *= cord->work->round < 3 ? 1 : 2;
    lowering->is_limited = false;
    return ++cord->work->round < RIBBON_ROUNDS;
}

FUNC void lay_ribbon(Cord *cord, GLOBAL CordCell *cells, GLOBAL float *spare)
{
    GLOBAL CordWork *work = cord->work;
    if (work_once(work, RIBBON_START)) {
        path_measure(cord->path);
        path_fill(&cord->path, cord->task.point_count - cord->task.spare_points, spare);
        start_rolls(cord, cells);
    }
    for (; work_more(work, RIBBON_WISH, cord->path.count); work->next++)
        add_wish(cord, cells, work->next);
    if (work_once(work, RIBBON_ROLL)) {
        roll_as_wished(cord, cells);
        start_rungs(cord, cells);
        Lowering lowering = {cord->clearance / 0.99f, 1, false};
        work->of.lowering = lowering;
    }
    while (work_before(work, RIBBON_END)) {
        for (; work_more(work, RIBBON_MEASURE, cord->path.count - 1); work->next++)
            limit_room(cord, cells, work->next);
        if (work_once(work, RIBBON_LOWER) && lower_ribbon(cord, cells))
            work_go_to(work, RIBBON_MEASURE);
    }
    if (work_once(work, RIBBON_END))
        path_measure(cord->path);
}
