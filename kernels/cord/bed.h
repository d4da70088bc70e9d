/* What lies under one segment of a ribbon, and how far each of its edges must rise to rest on that.
 *
 * Only what is under it counts, and it may lean. A ribbon that rose level over the whole of the one
 * before would add to that one's height at every turn of a bandage. */
#pragma once

#include "cord/ribbon.h"
#include "cord/sides.h"

#define BED_LEANS 8 /* that are tried, to either side */
#define STEEPEST_LEAN 0.4f
#define LEAN_COST 2.5f
/* What is beside a ribbon counts as this much lower for its distance, so that a lift fades in. */
#define BED_FADE 4.0f

/* For each lean, the least lift of the middle that clears everything. Both are in half widths. */
typedef struct {
    float lifts[2 * BED_LEANS + 1];
} Bed;

FUNC float bed_lean(int index)
{
    float share = (float)(index - BED_LEANS) / BED_LEANS;
    return STEEPEST_LEAN * share * abs_f(share);
}

FUNC void bed_start(Bed *bed)
{
    for (int i = 0; i <= 2 * BED_LEANS; i++)
        bed->lifts[i] = -BVH_FAR;
}

FUNC Vec3 strand_side(const Cord *cord, const Strand *strand, int vertex)
{
    Vec3 side = vec3_cross(path_tangent(strand->path, vertex, cord->task.rest_tangent),
                           strand->path.at[vertex].normal);
    return vec3_scale(vec3_unit_or(side, vec3(0, 0, 0)), cord->task.width / 2);
}

/* A segment as it lay before it was lifted, so that what it needs does not depend on what it has.
 * In its own terms, x runs from -1 to 1 along it and y across it, and z is up, in half widths. */
typedef struct {
    Vec3 middle, x, y, z;
    float twist;      /* the height of its corner at (1, 1) */
    float lift, lean; /* that it has */
    float gap, most;  /* to leave under it, and that it may be lifted */
    float depth;      /* the furthest that anything has been found to reach into that gap */
} Plank;

FUNC Plank plank_of(const Cord *cord, const Strand *strand, float most)
{
    GLOBAL const Coil *from = strand_coil(strand, 0), *to = strand_coil(strand, 1);
    float half_width = cord->task.width / 2;
    Vec3 middle = strand_grown(strand, 0.5f), x = vec3_scale(grown_span(strand), 0.5f);
    Vec3 y = vec3_scale(vec3_lerp(from->level_side, to->level_side, 0.5f), half_width);
    Vec3 up = vec3_lerp(from->facing, to->facing, 0.5f);
    Vec3 z = vec3_scale(up, half_width), normal = vec3_cross(x, y);
    float volume = vec3_dot(normal, z), scale = abs_f(volume) > 1e-30f ? 1 / volume : 0;
    Plank plank = {middle,
                   vec3_scale(vec3_cross(y, z), scale),
                   vec3_scale(vec3_cross(z, x), scale),
                   vec3_scale(normal, scale),
                   scale * half_width * vec3_dot(normal, to->level_side),
                   vec3_dot(vec3_sub(strand_point(strand, 0.5f), middle), up) / half_width,
                   (from->lean + to->lean) / 2,
                   (cord->task.radius + resting_height(cord)) / half_width,
                   most / half_width,
                   -BVH_FAR};
    return plank;
}

FUNC Vec3 plank_local(const Plank *plank, Vec3 point)
{
    point = vec3_sub(point, plank->middle);
    return vec3(vec3_dot(point, plank->x), vec3_dot(point, plank->y), vec3_dot(point, plank->z));
}

FUNC void bed_add_point(Bed *bed, Plank *plank, Vec3 point)
{
    float across = clamp_f(point.y, -1, 1);
    float lift = min_f(point.z + plank->gap - plank->twist * point.x * across -
                           BED_FADE * abs_f(point.y - across),
                       plank->most);
    plank->depth = max_f(plank->depth, lift - plank->lift - plank->lean * across);
    for (int i = 0; i <= 2 * BED_LEANS; i++)
        bed->lifts[i] = max_f(bed->lifts[i], lift - bed_lean(i) * across);
}

/* Keeps the part of a polygon that is not past one `end` of a plank, and returns its count. */
FUNC int clip_to_end(const Vec3 *corners, int count, float end, Vec3 *kept)
{
    int total = 0;
    for (int i = 0; i < count; i++) {
        Vec3 from = corners[i], to = corners[i + 1 < count ? i + 1 : 0];
        if (end * from.x <= 1)
            kept[total++] = from;
        if ((end * from.x <= 1) != (end * to.x <= 1))
            kept[total++] = vec3_lerp(from, to, (end - from.x) / (to.x - from.x));
    }
    return total;
}

/* A twisted quad may gain two corners from each end. */
ROUTINE void bed_add_quad(Bed *bed, Plank *plank, const Vec3 *quad)
{
    Vec3 cut[6], corners[9];
    int count = clip_to_end(cut, clip_to_end(quad, 4, 1, cut), -1, corners);
    for (int i = 0; i < count; i++) {
        Vec3 from = corners[i], to = corners[i + 1 < count ? i + 1 : 0];
        bed_add_point(bed, plank, from);
        for (int side = -1; side <= 1; side += 2) {
            float edge = (float)side;
            if ((from.y < edge) != (to.y < edge))
                bed_add_point(bed, plank, vec3_lerp(from, to, (edge - from.y) / (to.y - from.y)));
        }
    }
}

/* Adds a ribbon, within `reach` of a place on it. */
FUNC void bed_add_strand(const Cord *cord, Bed *bed, Plank *plank, const Strand *strand,
                         float along, float reach)
{
    Path path = strand->path;
    float middle = strand_along(strand, along);
    int first = strand->segment, last = first + 1;
    while (first > 0 && middle - path.at[first].along < reach)
        first--;
    while (last < path.count - 1 && path.at[last].along - middle < reach)
        last++;
    Vec3 quad[4] = {{0, 0, 0}, {0, 0, 0}, {0, 0, 0}, {0, 0, 0}};
    for (int i = first; i <= last; i++) {
        Vec3 point = vec3_add(path.at[i].point, strand->shift), side = strand_side(cord, strand, i);
        quad[0] = quad[3];
        quad[1] = quad[2];
        quad[2] = plank_local(plank, vec3_add(point, side));
        quad[3] = plank_local(plank, vec3_sub(point, side));
        if (i > first)
            bed_add_quad(bed, plank, quad);
    }
}

/* Sets how far a segment's two edges must rise. Neither ever sinks, so that the spells come to
 * rest, and the one with less under it stays low. A cost on the square of the lean keeps that from
 * flaring, or popping over. */
FUNC void rest_on_bed(const Cord *cord, const Bed *bed, GLOBAL Coil *coil)
{
    if (bed->lifts[BED_LEANS] <= 0)
        return;
    float free_side =
        clamp_f(1.5f * (bed->lifts[2 * BED_LEANS] - bed->lifts[0]) / STEEPEST_LEAN, -0.7f, 0.7f);
    float place = BED_LEANS, step = BED_LEANS, lift = 0, lean = 0;
    for (int halving = 0; halving < 12; halving++) {
        int i = (int)place;
        float rise = bed->lifts[i + 1] - bed->lifts[i], run = bed_lean(i + 1) - bed_lean(i);
        lean = bed_lean(i) + run * (place - (float)i);
        lift = max_f(bed->lifts[i] + rise * (place - (float)i), abs_f(lean));
        float slope = lift > abs_f(lean) ? rise / run : lean < 0 ? -1 : 1;
        step /= 2;
        place += slope + free_side + 2 * LEAN_COST * lean < 0 ? step : -step;
    }
    coil->edge_lifts[0] = max_f(coil->edge_lifts[0], (lift - lean) * cord->task.width / 2);
    coil->edge_lifts[1] = max_f(coil->edge_lifts[1], (lift + lean) * cord->task.width / 2);
}
