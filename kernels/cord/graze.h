/* Where a sight line first grazes a mesh, as its far end moves along a segment.
 *
 * Inflated by the clearance, a mesh is cylinders round its edges, balls round its corners and slabs
 * over its faces. While both ends of the line stay outside it, the line cannot meet a slab first.
 * Seen along its axis a cylinder is a circle, and so is a ball in the plane of the sweep, so each
 * has a tangent in closed form. The whole swept triangle is searched, and nothing is too thin. */
#pragma once

#include "cord/path.h"
#include "cord/search.h"

typedef struct {
    bool found;
    float time;      /* the fraction of the far end's move; 1 if nothing was found */
    float distance;  /* from the pivot, as a fraction of the sight line at that time */
    float alongside; /* how far the line runs beside the edge while it leaves by one unit */
    float edge_left; /* and how much of that edge is ahead */
    CordContact contact;
} Graze;

/* Vectors are measured from the pivot. */
typedef struct {
    Vec3 origin, pivot, sight, move;
    float clearance;
    Vec3 world_pivot;           /* rounded, so only for passing over what is far off, */
    float rough_clearance;      /* by this much */
    Vec3 axis;                  /* that the line turns about */
    Vec3 behind, ahead, beyond; /* the outward normals of what is left of the triangle */
    float depth;                /* of its far side, along `beyond` */
    Vec3 low, high;
} Wedge;

FUNC void wedge_close(Wedge *wedge, float time)
{
    Vec3 last = vec3_add_scaled(wedge->sight, wedge->move, time), zero = vec3(0, 0, 0);
    Vec3 margin = vec3(wedge->rough_clearance, wedge->rough_clearance, wedge->rough_clearance);
    wedge->ahead = vec3_unit_or(vec3_cross(wedge->axis, last), zero);
    wedge->low = vec3_sub(vec3_min(vec3_min(wedge->sight, last), zero), margin);
    wedge->high = vec3_add(vec3_max(vec3_max(wedge->sight, last), zero), margin);
}

/* False if the line only runs along itself, and so sweeps nothing. */
FUNC bool wedge_open(Wedge *wedge, const Cord *cord, Vec3 pivot, Vec3 from, Vec3 to)
{
    float skin = cord->task.skin;
    wedge->origin = cord->bvh.origin;
    wedge->pivot = pivot;
    wedge->sight = vec3_sub(from, pivot);
    wedge->move = vec3_sub(to, from);
    wedge->clearance = cord->clearance;
    wedge->world_pivot = vec3_add(wedge->origin, pivot);
    wedge->rough_clearance = cord->clearance + 7e-8f * vec3_length(wedge->world_pivot);
    Vec3 zero = vec3(0, 0, 0), forward = vec3_unit_or(wedge->sight, zero);
    Vec3 sideways = vec3_reject(vec3_reject(wedge->move, forward), forward);
    if (vec3_length(wedge->sight) < 0.1f * skin || vec3_length(sideways) < 1e-3f * skin)
        return false;
    wedge->behind = vec3_negate(vec3_unit_or(sideways, zero));
    wedge->axis = vec3_cross(wedge->behind, forward);
    wedge->beyond = vec3_unit_or(vec3_cross(wedge->move, wedge->axis), zero);
    wedge->depth = vec3_dot(wedge->beyond, wedge->sight);
    wedge_close(wedge, 1);
    return true;
}

/* Whether a place is within the clearance, given how far it is off the wedge's plane and outside
 * one of its sides. */
FUNC int wedge_is_near(const Wedge *wedge, Float8 off, Float8 outside)
{
    outside = max8(outside, splat8(0.0f));
    return lanes_less(off * off + outside * outside,
                      splat8(wedge->rough_clearance * wedge->rough_clearance));
}

/* `low` and `high` are measured from the pivot. */
FUNC int wedge_meets_boxes(const Wedge *wedge, GLOBAL const BvhNode *node, Vec3x8 low, Vec3x8 high)
{
    Boxes boxes = boxes_between(low, high);
    Float8 outside = max8(boxes_lowest(boxes, wedge->behind), boxes_lowest(boxes, wedge->ahead));
    return node->lanes & boxes_meet8(low, high, wedge->low, wedge->high) &
           wedge_is_near(wedge, max8(boxes_off_plane(boxes, wedge->axis), splat8(0.0f)),
                         max8(outside, boxes_lowest(boxes, wedge->beyond) - wedge->depth));
}

/* The nearest on top. */
FUNC void push_boxes_met(BvhStack *stack, const Wedge *wedge, GLOBAL const BvhNode *node)
{
    Vec3x8 low = bvh_rows(node->low, wedge->world_pivot),
           high = bvh_rows(node->high, wedge->world_pivot);
    int lanes = wedge_meets_boxes(wedge, node, low, high);
    if (!lanes)
        return;
    int first = lowest_set_bit(lanes);
    if (lanes >> first > 1) {
        Vec3x8 zero = vec3x8_splat(vec3(0, 0, 0));
        Vec3x8 gap = vec3x8_max(vec3x8_max(low, vec3x8_sub(zero, high)), zero);
        bvh_stack_push(stack, node->children, lanes, vec3x8_dot(gap, gap));
    } else {
        stack->bounds[stack->count] = 0;
        stack->children[stack->count++] = node->children[first];
    }
}

typedef struct {
    int lanes;
    Float8 time, distance;
    Vec3x8 sight, outward;
} Tangents;

/* To circles about unit axes, given their centres and squared radii. `turning` is each axis, or its
 * opposite, whichever the line turns about. A line that is in a circle already, and turning further
 * in, grazes it at once. */
FUNC Tangents find_tangents(const Wedge *wedge, Vec3x8 turning, Vec3x8 centre, Float8 square,
                            float before)
{
    Vec3x8 sight = vec3x8_splat(wedge->sight), behind = vec3x8_cross(centre, turning);
    Float8 centre_square = vec3x8_dot(centre, centre), zero = splat8(0.0f);
    /* A pivot on the circle, or in it, sees a slightly smaller one. */
    square = min8(square, centre_square * 0.996f);
    Tangents tangents;
    tangents.outward = vec3x8_add_scaled(vec3x8_scale(behind, sqrt8(centre_square - square)),
                                         centre, -sqrt8(square));
    Float8 height = heights8(tangents.outward, wedge->sight);
    Float8 descent = -heights8(tangents.outward, wedge->move);
    Mask8 inside = less8(height, zero);
    tangents.time = select8(inside, zero, height / descent);
    tangents.lanes = mask_bits((inside & less8(zero, heights8(behind, wedge->sight))) |
                               (~inside & less8(height, descent * before)));
    tangents.sight = vec3x8_add_scaled(sight, vec3x8_splat(wedge->move), tangents.time);
    Vec3x8 seen = vec3x8_add_scaled(tangents.sight, turning, -vec3x8_dot(tangents.sight, turning));
    tangents.distance = vec3x8_dot(centre, seen) / vec3x8_dot(seen, seen);
    tangents.lanes &=
        lanes_less(zero, tangents.distance) & lanes_less(tangents.distance, splat8(1.0f));
    return tangents;
}

/* Keeps the earliest of some tangents, and returns its lane, or -1 if none is earlier. */
FUNC int keep_earliest(Graze *graze, const Tangents *tangents, int lanes)
{
    int best = -1;
    while (lanes) {
        int lane = take_lane(&lanes);
        if (lane8(tangents->time, lane) < graze->time) {
            graze->time = lane8(tangents->time, lane);
            best = lane;
        }
    }
    if (best >= 0) {
        graze->found = true;
        graze->distance = lane8(tangents->distance, best);
        graze->contact.outward = vec3x8_lane(tangents->outward, best);
    }
    return best;
}

FUNC void graze_edges(const Wedge *wedge, GLOBAL const BvhLeaf *leaf, int corner, int lanes,
                      Graze *graze)
{
    int next = corner == 2 ? 0 : corner + 1;
    Vec3x8 start = bvh_rows(leaf->corners[corner], wedge->origin);
    Vec3x8 edge = vec3x8_sub(bvh_rows(leaf->corners[next], wedge->origin), start);
    start = vec3x8_sub(start, vec3x8_splat(wedge->pivot));
    Float8 length = sqrt8(vec3x8_dot(edge, edge)), zero = splat8(0.0f);
    Float8 sense = select8(less8(heights8(edge, wedge->axis), zero), splat8(-1.0f), splat8(1.0f));
    Vec3x8 turning = vec3x8_scale(edge, sense / length);
    Float8 start_height = vec3x8_dot(start, turning);
    Tangents tangents =
        find_tangents(wedge, turning, vec3x8_add_scaled(start, turning, -start_height),
                      splat8(wedge->clearance * wedge->clearance), graze->time);
    Float8 climb = vec3x8_dot(tangents.sight, turning) * sense;
    Float8 on_edge = climb * tangents.distance - start_height * sense;
    lanes &= tangents.lanes & lanes_less(zero, on_edge) & lanes_less(on_edge, length);
    int lane = keep_earliest(graze, &tangents, lanes);
    if (lane < 0)
        return;
    float cosine = lane8(climb, lane) / vec3_length(vec3x8_lane(tangents.sight, lane));
    graze->alongside = 1 / sqrt_f(max_f(1 - cosine * cosine, 1e-8f));
    graze->edge_left = lane8(cosine > 0 ? length - on_edge : on_edge, lane);
    graze->contact.from = leaf->points[corner][lane];
    graze->contact.to = leaf->points[next][lane];
    graze->contact.along = lane8(on_edge, lane) / lane8(length, lane);
}

FUNC void graze_corners(const Wedge *wedge, GLOBAL const BvhLeaf *leaf, int corner, int lanes,
                        Graze *graze)
{
    Vec3x8 point =
        vec3x8_sub(bvh_rows(leaf->corners[corner], wedge->origin), vec3x8_splat(wedge->pivot));
    Vec3x8 axis = vec3x8_splat(wedge->axis);
    Float8 height = heights8(point, wedge->axis);
    Tangents tangents =
        find_tangents(wedge, axis, vec3x8_add_scaled(point, axis, -height),
                      wedge->clearance * wedge->clearance - height * height, graze->time);
    int lane = keep_earliest(graze, &tangents, lanes & tangents.lanes);
    if (lane < 0)
        return;
    graze->alongside = 1;
    graze->edge_left = 0;
    graze->contact.outward = vec3_sub(
        vec3_scale(vec3x8_lane(tangents.sight, lane), graze->distance), vec3x8_lane(point, lane));
    graze->contact.from = graze->contact.to = leaf->points[corner][lane];
    graze->contact.along = 0;
}

/* Corners as they are seen along the first and last sight lines. */
typedef struct {
    Float8 off, behind, ahead;
} Bearings;

FUNC Bearings bearings_of(const Wedge *wedge, GLOBAL const float *corners)
{
    Vec3x8 point = bvh_rows(corners, wedge->world_pivot);
    Bearings bearings = {heights8(point, wedge->axis), heights8(point, wedge->behind),
                         heights8(point, wedge->ahead)};
    return bearings;
}

/* An edge is clear if both its ends are, along the way from the wedge to its middle. */
FUNC int edges_near(const Wedge *wedge, Bearings from, Bearings to)
{
    Mask8 is_behind = less8(from.ahead + to.ahead, from.behind + to.behind);
    Float8 first = select8(is_behind, from.behind, from.ahead),
           second = select8(is_behind, to.behind, to.ahead);
    Float8 off = from.off + to.off, outside = max8(first + second, splat8(0.0f));
    Float8 least = min8(from.off * off + first * outside, to.off * off + second * outside);
    return ~lanes_less(wedge->rough_clearance * sqrt8(off * off + outside * outside), least);
}

FUNC void graze_leaf(const Wedge *wedge, GLOBAL const BvhLeaf *leaf, Graze *graze)
{
    Bearings seen[3];
    for (int corner = 0; corner < 3; corner++)
        seen[corner] = bearings_of(wedge, leaf->corners[corner]);
    int edges = 0, corners = 0;
    for (int corner = 0; corner < 3; corner++) {
        Bearings at = seen[corner];
        edges |= (leaf->lanes & edges_near(wedge, at, seen[corner == 2 ? 0 : corner + 1]))
                 << 8 * corner;
        corners |= (leaf->lanes & wedge_is_near(wedge, at.off, max8(at.behind, at.ahead)))
                   << 8 * corner;
    }
    for (int corner = 0; edges | corners; corner++, edges >>= 8, corners >>= 8) {
        if (edges & 255)
            graze_edges(wedge, leaf, corner, edges & 255, graze);
        if (corners & 255)
            graze_corners(wedge, leaf, corner, corners & 255, graze);
    }
}

/* The sight line runs from `pivot` to a point that moves from `from` to `to`. */
ROUTINE Graze first_graze(const Cord *cord, Vec3 pivot, Vec3 from, Vec3 to)
{
    Graze graze = {false, 1, 0, 1, 0, no_contact()};
    Wedge wedge;
    if (!wedge_open(&wedge, cord, pivot, from, to))
        return graze;
    BvhStack stack;
    bvh_stack_start(&stack);
    int child;
    while (graze.time > 0 && bvh_stack_pop(&stack, BVH_FAR * BVH_FAR, &child)) {
        if (child >= 0) {
            push_boxes_met(&stack, &wedge, cord->bvh.nodes + child);
            continue;
        }
        float before = graze.time;
        graze_leaf(&wedge, cord->bvh.leaves + ~child, &graze);
        if (graze.time < before)
            wedge_close(&wedge, graze.time);
    }
    graze.contact.outward =
        vec3_unit_or(vec3_scale(graze.contact.outward, 1 / cord->clearance), wedge.behind);
    return graze;
}
