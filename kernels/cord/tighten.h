/* Shrinks a route like an elastic band, until it hovers just over the shortest path of its wrap.
 * The cord that is then grown along it lies on that path.
 *
 * The band is beads, which hover as high as they are far apart. In each round a bead looks at the
 * mesh once, and then stays so near that place that its segments cannot touch anything. */
#pragma once

#include "cord/route.h"

#define BAND_SWEEPS 12
#define BAND_WITNESSES 3

typedef struct {
    GLOBAL CordCell *cells;
    int count;
    float floor;   /* the clearance that it never gives up */
    float spacing; /* and so its height over that */
} Band;

FUNC void band_add(Band *band, Vec3 point)
{
    GLOBAL Bead *bead = &band->cells[band->count++].bead;
    bead->point = point;
    for (int i = 0; i < BAND_WITNESSES; i++) {
        bead->witnesses[i] = vec3(BVH_FAR, 0, 0);
        bead->walls[i] = vec3(0, 0, 0);
    }
}

FUNC float free_radius(const Cord *cord, const Band *band, Vec3 point)
{
    BvhHit hit = bvh_closest(cord->bvh, point, band->floor + band->spacing);
    return hit.found ? hit.distance - band->floor : band->spacing;
}

/* Skips points of the route only within a ball that is known to be empty. False if it overflows. */
FUNC bool band_from_route(const Cord *cord, Band *band, Route route, int capacity)
{
    band->count = 0;
    band_add(band, route_point(route, 0));
    for (int next = 1; next < route.count; next++) {
        Vec3 from = band->cells[band->count - 1].bead.point;
        float room = free_radius(cord, band, from);
        float along = vec3_distance(from, route_point(route, next));
        for (; next + 1 < route.count; next++) {
            along += vec3_distance(route_point(route, next), route_point(route, next + 1));
            if (along > room)
                break;
        }
        Vec3 to = route_point(route, next);
        int parts = max_i((int)(vec3_distance(from, to) / band->spacing + 0.5f), 1);
        if (band->count + parts > capacity)
            return false;
        for (int part = 1; part < parts; part++)
            band_add(band, vec3_lerp(from, to, (float)part / (float)parts));
        band_add(band, to);
    }
    return true;
}

/* The closest point replaces a witness that faces the same way, or else the oldest. */
FUNC void bead_look(const Cord *cord, GLOBAL Bead *bead, float reach)
{
    BvhHit hit = bvh_closest(cord->bvh, bead->point, reach);
    bead->anchor = bead->point;
    bead->clearance = hit.found ? hit.distance : reach;
    if (!hit.found)
        return;
    Vec3 wall = vec3_unit_or(vec3_sub(bead->point, hit.position), vec3(0, 0, 0));
    int replaced = 0;
    while (replaced < BAND_WITNESSES - 1 && vec3_dot(bead->walls[replaced], wall) < 0.9998f)
        replaced++;
    for (; replaced > 0; replaced--) {
        bead->witnesses[replaced] = bead->witnesses[replaced - 1];
        bead->walls[replaced] = bead->walls[replaced - 1];
    }
    bead->witnesses[0] = hit.position;
    bead->walls[0] = wall;
}

/* At least how far the segment between two beads is from the mesh. */
FUNC float link_clearance(const Cord *cord, const Band *band, int link)
{
    GLOBAL const Bead *from = &band->cells[link].bead, *to = &band->cells[link + 1].bead;
    float nearer = min_f(from->clearance, to->clearance);
    float square = nearer * nearer - vec3_length_squared(vec3_sub(from->anchor, to->anchor)) / 4;
    float bound = sqrt_f(max_f(square, 0));
    if (bound - band->floor > 0.25f * band->spacing)
        return bound;
    return bvh_approach(cord->bvh, from->point, to->point, band->floor + band->spacing).distance;
}

FUNC void band_look(const Cord *cord, Band *band)
{
    float length = 0;
    for (int i = 1; i < band->count; i++)
        length += vec3_distance(band->cells[i - 1].bead.point, band->cells[i].bead.point);
    /* It never grows, or a band of few beads would lift itself for ever. */
    band->spacing = clamp_f(length / (float)(band->count - 1), cord->task.skin, band->spacing);
    for (int i = 0; i < band->count; i++)
        bead_look(cord, &band->cells[i].bead, band->floor + 3 * band->spacing);
    float before = 0;
    for (int i = 0; i < band->count - 1; i++) {
        float after = max_f(link_clearance(cord, band, i) - band->floor, 0);
        band->cells[i].bead.freedom = 0.9f * min_f(before, after);
        before = after;
    }
}

/* In a gap with walls on both sides, the middle is as high as a bead can get. */
FUNC float hover_height(GLOBAL const Bead *bead, float wanted)
{
    Vec3 first = vec3_sub(bead->witnesses[0], bead->anchor);
    for (int i = 1; i < BAND_WITNESSES; i++) {
        Vec3 other = vec3_sub(bead->witnesses[i], bead->anchor);
        if (vec3_dot(first, other) < 0)
            wanted = min_f(wanted, vec3_distance(first, other) * 0.7f);
    }
    return wanted;
}

/* Flat walls keep each round convex, and so over-relaxation stable. An older one counts where it
 * makes a crease with the newest, across which the bead would otherwise chatter. */
FUNC void bead_raise_walls(GLOBAL Bead *bead, float wanted)
{
    float height = hover_height(bead, wanted);
    for (int i = 0; i < BAND_WITNESSES; i++) {
        Vec3 offset = vec3_sub(bead->anchor, bead->witnesses[i]);
        Vec3 between = vec3_sub(bead->witnesses[0], bead->witnesses[i]);
        bool counts = min_f(vec3_dot(between, bead->walls[i]),
                            -vec3_dot(between, bead->walls[0])) >= -0.002f * height &&
                      vec3_length(offset) < 3 * wanted;
        bead->depths[i] = counts ? height - vec3_dot(offset, bead->walls[i]) : -BVH_FAR;
    }
}

FUNC Vec3 bead_confine(GLOBAL const Bead *bead, Vec3 point)
{
    Vec3 move = vec3_sub(point, bead->anchor);
    for (int i = BAND_WITNESSES - 1; i >= 0; i--)
        move = vec3_add_scaled(move, bead->walls[i],
                               max_f(bead->depths[i] - vec3_dot(move, bead->walls[i]), 0));
    float square = vec3_length_squared(move);
    return vec3_add_scaled(bead->anchor, move,
                           square > bead->freedom * bead->freedom ? bead->freedom / sqrt_f(square)
                                                                  : 1);
}

/* Over-relaxed sweeps of alternate beads towards their neighbours' midpoint. Returns the furthest
 * that any went. */
FUNC float band_relax(const Band *band, float relaxation)
{
    GLOBAL CordCell *cells = band->cells;
    for (int i = 1; i < band->count - 1; i++)
        bead_raise_walls(&cells[i].bead, band->floor + band->spacing);
    for (int sweep = 0; sweep < 2 * BAND_SWEEPS; sweep++)
        for (int i = 1 + sweep % 2; i < band->count - 1; i += 2) {
            GLOBAL Bead *bead = &cells[i].bead;
            Vec3 middle = vec3_lerp(cells[i - 1].bead.point, cells[i + 1].bead.point, 0.5f);
            bead->point = bead_confine(bead, vec3_lerp(bead->point, middle, relaxation));
        }
    float furthest = 0;
    for (int i = 1; i < band->count - 1; i++)
        furthest = max_f(furthest, vec3_distance(cells[i].bead.point, cells[i].bead.anchor));
    return furthest;
}

FUNC void tighten_with(const Cord *cord, Route *route, GLOBAL CordCell *cells, int beads,
                       int rounds)
{
    Band band = {cells, 0, ROUTE_SEGMENT_ROOM * cord->clearance,
                 max_f(route_length(*route) / (float)beads, cord->task.skin)};
    if (!band_from_route(cord, &band, *route, CELLS_PER_POINT * cord->task.point_count))
        return;
    for (int round = 0; round < rounds; round++) {
        band_look(cord, &band);
        /* The last rounds calm what over-relaxation has stirred up. */
        if (band_relax(&band, round < rounds - 4 ? 1.9f : 1) < 0.003f * band.spacing)
            break;
    }
    route->count = 0;
    for (int i = 0; i < band.count; i++)
        route_add(route, cells[i].bead.point);
}

/* Coarse to fine. */
FUNC void tighten(const Cord *cord, Route *route, GLOBAL CordCell *cells)
{
    for (int level = 0; level < 3; level++)
        tighten_with(cord, route, cells, cord->task.point_count / 2 << level, 300 >> 2 * level);
}
