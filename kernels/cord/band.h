/* Shrinks a route like an elastic band, until it hovers just over the shortest path of its wrap.
 * The cord that is then grown along it lies on that path.
 *
 * The band's beads are the route's points, and hover as high as they are far apart. In each round a
 * bead looks at the mesh, and then stays so near that place that its links cannot touch anything.
 *
 * Many paths can be almost equally short, and then any sudden choice makes the cord jitter. So the
 * counts of beads and rounds are fixed, and a bead feels the mesh's slope across its own width. */
#pragma once

#include "cord/distance.h"
#include "cord/route.h"
#include "cord/tighten.h"
#include "lib/segments.h"

typedef struct {
    Route route;
    GLOBAL Bead *beads;
    float floor;   /* the clearance that it never gives up */
    float spacing; /* and so its height over that */
    float leash; /* how far a bead may be to the side of its `earlier`; BVH_FAR if it is not held */
    bool closed; /* then its last bead is a copy of its first */
    GLOBAL const Tiles *tiles; /* for looking */
} Band;

FUNC int bead_before(const Band *band, int index)
{
    return index > 0 ? index - 1 : band->route.count - 2;
}

/* Slopes come from distances to either side, which do not jump at a crease as normals do. */
FUNC void feel_sideways(const Cord *cord, const Band *band, GLOBAL Bead *bead, Vec3 before,
                        Vec3 after, float nearness)
{
    Vec3 side = vec3_unit_or(vec3_cross(vec3_sub(after, before), bead->wall), vec3(0, 0, 0));
    bead->side = vec3_scale(side, nearness);
    float width = 0.7f * min_f(bead->clearance, band->spacing);
    /* No further than the place that the bead itself found. */
    float reach = sqrt_f(bead->clearance * bead->clearance + width * width);
    float left =
        mesh_distance(cord->bvh, band->tiles, vec3_add_scaled(bead->anchor, side, -width), reach);
    float right =
        mesh_distance(cord->bvh, band->tiles, vec3_add_scaled(bead->anchor, side, width), reach);
    float slope = nearness * clamp_f((right - left) / (2 * width), -1, 1);
    bead->wall = vec3_add_scaled(vec3_scale(bead->wall, sqrt_f(1 - slope * slope)), side, slope);
    /* A wall is flat, so where the mesh is not, the bead must go slowly: it would chatter across a
     * groove, and leap off a ridge. */
    float bend = abs_f(2 * bead->clearance - left - right) / width;
    Vec3 pull = vec3_add(vec3_sub(before, bead->anchor), vec3_sub(after, bead->anchor));
    bead->give = 1 / (1 + nearness * bend * max_f(-vec3_dot(pull, bead->wall), 0) / width);
}

/* In a gap with walls on both sides, it keeps short of the middle. */
FUNC float hover_height(const Cord *cord, const Band *band, GLOBAL const Bead *bead)
{
    float own = bead->clearance - band->floor;
    float probe = min_f(band->spacing / 0.7f, max_f(3 * own, 0));
    Vec3 above = vec3_add_scaled(bead->anchor, bead->wall, min_f(probe - own, bead->clearance));
    probe = min_f(probe, own + bead->clearance);
    float room =
        mesh_distance(cord->bvh, band->tiles, above, band->floor + 0.9f * probe) - band->floor;
    return band->floor + 0.7f * max_f(probe + room, 0) / 1.9f;
}

/* One that has hardly moved since it looked would see nothing new. */
FUNC bool bead_is_still(const Band *band, int index)
{
    return vec3_distance(route_point(band->route, index), band->beads[index].anchor) <=
           0.04f * band->spacing;
}

/* The last look of all has no rounds after it to chatter in, and is not `careful`. */
FUNC void bead_look(const Cord *cord, const Band *band, int index, bool careful)
{
    GLOBAL Bead *bead = band->beads + index;
    float reach = band->floor + 16 * band->spacing;
    Vec3 point = route_point(band->route, index), zero = vec3(0, 0, 0);
    Nearest nearest = mesh_nearest(cord->bvh, band->tiles, point, reach);
    bead->anchor = point;
    bead->clearance = sqrt_f(nearest.square);
    bead->wall =
        nearest.place < 0
            ? zero
            : vec3_unit_or(
                  vec3_sub(point,
                           bvh_hit_at(cord->bvh, nearest.place, 0, nearest.u, nearest.v).position),
                  zero);
    bead->give = 1;
    bead->side = zero;
    bead->depth = band->floor + band->spacing - bead->clearance;
    float nearness = min_f(2 + bead->depth / band->spacing, 1);
    bool is_end = (index == 0 && !band->closed) || index == band->route.count - 1;
    if (nearness <= 0 || bead->clearance <= 0 || is_end)
        return;
    if (careful)
        feel_sideways(cord, band, bead, route_point(band->route, bead_before(band, index)),
                      route_point(band->route, index + 1), nearness);
    bead->depth += nearness * (hover_height(cord, band, bead) - band->floor - band->spacing);
}

/* How far a link is above the floor, up to `most`. */
FUNC float link_margin(const Cord *cord, const Band *band, Vec3 from, Vec3 to, float most)
{
    return max_f(bvh_approach(cord->bvh, from, to, band->floor + most).distance - band->floor, 0);
}

/* At least that, mostly from what its beads have seen. */
FUNC float link_margin_seen(const Cord *cord, const Band *band, int link)
{
    GLOBAL const Bead *from = band->beads + link, *to = from + 1;
    float nearer = min_f(from->clearance, to->clearance), enough = 0.3f * band->spacing;
    float square = nearer * nearer - vec3_length_squared(vec3_sub(from->anchor, to->anchor)) / 4;
    float bound = sqrt_f(max_f(square, 0)) - band->floor;
    return bound > enough ? bound : link_margin(cord, band, from->anchor, to->anchor, enough);
}

/* Whether a chord may stand for the route's links from `first` to `last`, on which its ends lie. */
FUNC bool chord_is_safe(const Band *band, Vec3 from, Vec3 to, int first, int last)
{
    float margin = band->beads[first].margin, stray = 0;
    for (int i = first + 1; i <= last; i++) {
        Vec3 start = vec3_sub(from, route_point(band->route, i)), span = vec3_sub(to, from);
        stray =
            max_f(stray, vec3_length(vec3_add_scaled(start, span, segment_nearest(start, span))));
        margin = min_f(margin, band->beads[i].margin);
    }
    return stray <= 0.9f * margin;
}

/* Spaces `links` + 1 beads evenly, keeping the old points too wherever a chord would not be safe.
 * They go in the anchors. Returns their count, or 0 if they overflow. */
FUNC int band_respace(const Band *band, int links, int capacity)
{
    Route route = band->route;
    float step = route_length(route) / (float)links, behind = 0;
    int count = 1, link = 0;
    band->beads[0].anchor = route_point(route, 0);
    for (int bead = 1; bead <= links; bead++) {
        int first = link;
        float span = route_link_length(route, link);
        for (behind += step; link + 2 < route.count && (behind > span || bead == links);) {
            behind -= span;
            link++;
            span = route_link_length(route, link);
        }
        Vec3 to = route_point(route, link + 1);
        if (bead < links)
            to = vec3_lerp(route_point(route, link), to, clamp_f(behind / span, 0, 1));
        int kept =
            chord_is_safe(band, band->beads[count - 1].anchor, to, first, link) ? 0 : link - first;
        if (count + kept >= capacity)
            return 0;
        for (int i = 1; i <= kept; i++)
            band->beads[count++].anchor = route_point(route, first + i);
        band->beads[count++].anchor = to;
    }
    return count;
}
