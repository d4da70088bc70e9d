/* A quicker sweep for a string that has no thickness.
 *
 * While its target runs along one segment of the route, it grows in the plane through that segment
 * and its last vertex. So one search finds where the mesh's edges pierce that plane, and all the
 * contacts on the way follow from those points. In the plane, x runs along the segment from the
 * target, and y is the distance from it towards the string. */
#pragma once

#include "cord/path.h"
#include "cord/search.h"

#define SLICE_MOST_EDGES 128
/* An edge that runs this much further along the plane than through it is no point, but a line. */
#define SLICE_MOST_SLANT 1000.0f

typedef struct {
    Vec3 origin, x, y, z; /* the origin is the target */
    float length;         /* of the segment */
    float pivot_x, pivot_y;
    int count;
    /* Where each edge pierces it, and how far that goes along x and y for each unit of z. */
    float xs[SLICE_MOST_EDGES + 8], ys[SLICE_MOST_EDGES + 8];
    float slant_xs[SLICE_MOST_EDGES + 8], slant_ys[SLICE_MOST_EDGES + 8];
    float rims[SLICE_MOST_EDGES];        /* the corner before it, plus the fraction of the edge */
    int32_t triangles[SLICE_MOST_EDGES]; /* 8 * leaf + lane */
} Slice;

/* The same, in blocks of eight with gaps, until there are enough to be worth a loop. */
typedef struct {
    int blocks;
    uint64_t lanes;
    int leaves[8];
    float xs[64], ys[64], slant_xs[64], slant_ys[64], rims[64];
} Piercings;

/* In lanes: those that are within `margin` of the triangle that is swept. */
FUNC int slice_holds(const Slice *slice, Float8 x, Float8 y, float margin)
{
    Float8 left = slice->pivot_y * x - slice->pivot_x * y;
    Float8 right = slice->pivot_y * (slice->length - x) - (slice->length - slice->pivot_x) * y;
    float reach = margin * (slice->pivot_y + abs_f(slice->pivot_x) + slice->length);
    return lanes_less(splat8(-reach), min8(left, right)) & lanes_less(splat8(-margin), y);
}

/* False if there is no room, or a point does not stand for one of the edges well enough. */
FUNC bool slice_take(Slice *slice, Piercings *found)
{
    int at = slice->count;
    float slant = 0;
    for (uint64_t lanes = found->lanes; lanes; lanes &= lanes - 1, at++) {
        int place = lowest_set_bit64(lanes);
        if (at == SLICE_MOST_EDGES)
            return false;
        slice->xs[at] = found->xs[place];
        slice->ys[at] = found->ys[place];
        slice->slant_xs[at] = found->slant_xs[place];
        slice->slant_ys[at] = found->slant_ys[place];
        slice->rims[at] = found->rims[place];
        slice->triangles[at] = 8 * found->leaves[place >> 3] + (place & 7);
        slant = max_f(slant, abs_f(found->slant_xs[place]) + abs_f(found->slant_ys[place]));
    }
    slice->count = at;
    found->lanes = 0;
    found->blocks = 0;
    return slant <= SLICE_MOST_SLANT;
}

FUNC void add_piercings(Piercings *found, int leaf, int lanes, Float8 x, Float8 y, Float8 slant_x,
                        Float8 slant_y, Float8 rim)
{
    int first = 8 * found->blocks;
    store8(found->xs + first, x);
    store8(found->ys + first, y);
    store8(found->slant_xs + first, slant_x);
    store8(found->slant_ys + first, slant_y);
    store8(found->rims + first, rim);
    found->leaves[found->blocks] = leaf;
    found->lanes |= (uint64_t)lanes << first;
    found->blocks += lanes != 0;
}

/* An edge into `corner`, in the slice's axes: from the corner before it, or else the one after. */
FUNC void pierce_edges(const Slice *slice, Piercings *found, int leaf, int lanes, float margin,
                       const Vec3x8 *corners, int corner, Mask8 is_from_before)
{
    Vec3x8 to = corners[corner];
    Vec3x8 run = vec3x8_sub(
        vec3x8_select(is_from_before, corners[corner - 1], corners[corner == 2 ? 0 : 2]), to);
    Float8 inverse = -1.0f / run.z, back = to.z * inverse;
    Float8 x = to.x + back * run.x, y = to.y + back * run.y;
    add_piercings(found, leaf, lanes & slice_holds(slice, x, y, margin), x, y, run.x * inverse,
                  run.y * inverse, (float)corner + select8(is_from_before, -back, back));
}

/* A corner that is close to the plane is in the way too. False if a whole edge is. */
FUNC bool add_near_corners(const Slice *slice, Piercings *found, int leaf, float margin,
                           const Vec3x8 *corners)
{
    Float8 zero = splat8(0.0f);
    for (int i = 0, seen = 0; i < 3; i++) {
        int near = lanes_less(abs8(corners[i].z), splat8(margin));
        if (near & seen)
            return false;
        seen |= near;
        add_piercings(found, leaf, near & slice_holds(slice, corners[i].x, corners[i].y, margin),
                      corners[i].x, corners[i].y, zero, zero, splat8((float)i));
    }
    return true;
}

/* A triangle that crosses the plane does so with two edges, one into each of its last corners. */
FUNC bool slice_leaf(const Cord *cord, Slice *slice, Piercings *found, int index)
{
    GLOBAL const BvhLeaf *leaf = cord->bvh.leaves + index;
    Vec3x8 corners[3];
    Mask8 below[3];
    Float8 nearest = splat8(BVH_FAR);
    for (int i = 0; i < 3; i++) {
        Vec3x8 at =
            vec3x8_sub(bvh_rows(leaf->corners[i], cord->bvh.origin), vec3x8_splat(slice->origin));
        corners[i] = vec3x8(heights8(at, slice->x), heights8(at, slice->y), heights8(at, slice->z));
        below[i] = less8(corners[i].z, splat8(0.0f));
        nearest = min8(nearest, abs8(corners[i].z));
    }
    Mask8 first = below[0] ^ below[1], last = below[0] ^ below[2];
    int lanes = leaf->lanes & mask_bits(first | last);
    pierce_edges(slice, found, index, lanes, cord->clearance, corners, 1, first);
    pierce_edges(slice, found, index, lanes, cord->clearance, corners, 2, ~last);
    if (lanes_less(nearest, splat8(cord->clearance)) &&
        !(slice_take(slice, found) &&
          add_near_corners(slice, found, index, cord->clearance, corners)))
        return false;
    return found->blocks <= 6 || slice_take(slice, found);
}

/* The swept triangle, roughly, for passing over boxes. It is measured from the pivot. */
typedef struct {
    Vec3 pivot; /* in the world */
    Vec3 low, high;
    Vec3 behind, ahead; /* the outward normals of two sides, which are no longer than 1 */
    float margin;
} Sweep;

FUNC int sweep_meets_boxes(const Sweep *sweep, Vec3 normal, GLOBAL const BvhNode *node)
{
    Vec3x8 low = bvh_rows(node->low, sweep->pivot), high = bvh_rows(node->high, sweep->pivot);
    Boxes boxes = boxes_between(low, high);
    Float8 gap = max8(boxes_off_plane(boxes, normal),
                      max8(boxes_lowest(boxes, sweep->behind), boxes_lowest(boxes, sweep->ahead)));
    return node->lanes & boxes_meet8(low, high, sweep->low, sweep->high) &
           lanes_less(gap, splat8(sweep->margin));
}

FUNC Sweep sweep_of(const Cord *cord, const Slice *slice, Vec3 pivot, Vec3 to)
{
    Vec3 first = vec3_sub(slice->origin, pivot), last = vec3_sub(to, pivot), zero = vec3(0, 0, 0);
    float before = slice->pivot_x, after = slice->length - before, depth = slice->pivot_y;
    Sweep sweep;
    sweep.pivot = vec3_add(cord->bvh.origin, pivot);
    sweep.margin = cord->clearance + 7e-8f * vec3_length(sweep.pivot);
    Vec3 margin = vec3(sweep.margin, sweep.margin, sweep.margin);
    sweep.low = vec3_sub(vec3_min(vec3_min(first, last), zero), margin);
    sweep.high = vec3_add(vec3_max(vec3_max(first, last), zero), margin);
    sweep.behind = vec3_scale(vec3_add_scaled(vec3_scale(slice->x, -depth), slice->y, before),
                              1 / (depth + abs_f(before)));
    sweep.ahead = vec3_scale(vec3_add_scaled(vec3_scale(slice->x, depth), slice->y, after),
                             1 / (depth + abs_f(after)));
    return sweep;
}

/* False if the triangle that is swept is too thin to have a plane. */
FUNC bool slice_open(const Cord *cord, Slice *slice, Vec3 pivot, Vec3 from, Vec3 to)
{
    Vec3 back = vec3_sub(pivot, from);
    slice->origin = from;
    slice->length = vec3_distance(from, to);
    if (slice->length < cord->task.skin)
        return false;
    slice->x = vec3_scale(vec3_sub(to, from), 1 / slice->length);
    Vec3 across = vec3_reject(vec3_reject(back, slice->x), slice->x);
    slice->pivot_x = vec3_dot(back, slice->x);
    slice->pivot_y = vec3_length(across);
    if (slice->pivot_y < 0.01f * vec3_length(back) + 16 * cord->clearance)
        return false;
    slice->y = vec3_scale(across, 1 / slice->pivot_y);
    slice->z = vec3_cross(slice->x, slice->y);
    return true;
}

/* False if it cannot be done this way. */
FUNC bool slice_mesh(const Cord *cord, Slice *slice, Vec3 pivot, Vec3 from, Vec3 to)
{
    if (!slice_open(cord, slice, pivot, from, to))
        return false;
    Sweep sweep = sweep_of(cord, slice, pivot, to);
    slice->count = 0;
    Piercings found;
    found.lanes = 0;
    found.blocks = 0;
    Queue queue;
    for (queue_start(&queue); queue.next < queue.count;) {
        int child = queue.children[queue.next++];
        if (child < 0) {
            if (!slice_leaf(cord, slice, &found, ~child))
                return false;
            continue;
        }
        GLOBAL const BvhNode *node = cord->bvh.nodes + child;
        if (!queue_add(&queue, node, sweep_meets_boxes(&sweep, slice->z, node)))
            return false;
    }
    if (!slice_take(slice, &found))
        return false;
    store8(slice->xs + slice->count, splat8(0.0f));
    store8(slice->ys + slice->count, splat8(0.0f));
    store8(slice->slant_xs + slice->count, splat8(0.0f));
    store8(slice->slant_ys + slice->count, splat8(0.0f));
    return true;
}

/* The edge that the line from the pivot comes within `clearance` of first, as its far end moves on
 * from `*x`, which is moved to there. -1 if there is none. */
FUNC int slice_next_edge(const Slice *slice, float clearance, float *x)
{
    float earliest = slice->length - slice->pivot_x, start = *x - slice->pivot_x;
    Float8 soonest = splat8(earliest), firsts = splat8(0.0f);
    for (int first = 0; first < slice->count; first += 8) {
        Float8 ys = load8(slice->ys + first), zero = splat8(0.0f);
        Float8 across = load8(slice->xs + first) - slice->pivot_x, down = slice->pivot_y - ys;
        Float8 slant =
            load8(slice->slant_xs + first) * down + load8(slice->slant_ys + first) * across;
        Float8 room = clearance * sqrt8(across * across + down * down + slant * slant),
               inverse = 1.0f / down;
        Float8 reached = (across - room * inverse) * (slice->pivot_y * inverse);
        Mask8 is_sooner = less8(zero, min8(ys, down)) &
                          less8(start * down, across * slice->pivot_y) & less8(reached, soonest);
        soonest = select8(is_sooner, reached, soonest);
        firsts = select8(is_sooner, splat8((float)first), firsts);
    }
    float least = least8(soonest);
    int lane = lowest_set_bit(~lanes_less(splat8(least), soonest));
    *x = max_f(least, start) + slice->pivot_x;
    return least < earliest ? (int)lane8(firsts, lane) + lane : -1;
}

FUNC CordContact slice_contact(const Cord *cord, const Slice *slice, int edge, Vec3 sight)
{
    GLOBAL const BvhLeaf *leaf = cord->bvh.leaves + slice->triangles[edge] / 8;
    int corner = min_i((int)slice->rims[edge], 2), lane = slice->triangles[edge] % 8;
    Vec3 run = vec3_add_scaled(vec3_scale(slice->x, slice->slant_xs[edge]), slice->y,
                               slice->slant_ys[edge]);
    CordContact contact = {vec3_unit_or(vec3_cross(sight, vec3_sub(slice->z, run)), slice->y),
                           leaf->points[corner][lane],
                           leaf->points[corner == 2 ? 0 : corner + 1][lane],
                           slice->rims[edge] - (float)corner};
    return contact;
}
