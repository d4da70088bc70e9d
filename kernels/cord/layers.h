/* Says how ribbons that meet must move: they lie in layers, in the order that sides.h gives. */
#pragma once

#include "cord/bed.h"
#include "cord/sides.h"

/* How steeply one comes down from another that it has been lifted over. */
#define LAYER_SLOPE 0.12f

/* The furthest along `way` that a ribbon comes, within `reach` of a place on it. */
FUNC float ribbon_top(const Cord *cord, const Strand *strand, float along, float reach, Vec3 way)
{
    Path path = strand->path;
    float middle = strand_along(strand, along), top = -BVH_FAR;
    for (int step = -1; step <= 1; step += 2) {
        Vec3 last = strand_point(strand, along);
        float gone = 0;
        for (int i = strand->segment + (step > 0); i >= 0 && i < path.count; i += step) {
            Vec3 point = vec3_add(path.at[i].point, strand->shift);
            float next = abs_f(path.at[i].along - middle);
            point = next > reach ? vec3_lerp(last, point, (reach - gone) / (next - gone)) : point;
            top = max_f(top,
                        vec3_dot(point, way) + abs_f(vec3_dot(strand_side(cord, strand, i), way)));
            if (next >= reach)
                break;
            last = point;
            gone = next;
        }
    }
    return top;
}

/* Whether a strand is off the mesh at this distance from a place on it. */
FUNC bool is_off_mesh(Strand strand, float along, float distance)
{
    return slide_along(&strand, &along, distance) &&
           vec3_length(strand_outward(&strand, along)) < 0.95f;
}

/* Lowering takes a ribbon off the mesh sooner than the tube that it was grown as. */
FUNC bool soon_leaves_from_under(const Cord *cord, const Meeting *meeting, bool is_later_under)
{
    float sense = vec3_dot(grown_span(&meeting->later), grown_span(&meeting->earlier)) < 0 ? -1 : 1;
    for (int way = -1; way <= 1; way += 2) {
        float ahead = 2 * (float)way * cord->clearance;
        if (is_off_mesh(meeting->later, meeting->later_along, ahead) == is_later_under &&
            is_off_mesh(meeting->earlier, meeting->earlier_along, sense * ahead) != is_later_under)
            return true;
    }
    return false;
}

/* A ribbon that leaves the mesh from under another would come up through it. So before they are
 * lowered, while they have room to, the two part sideways there. Sets the later one's touch. */
FUNC bool part_flat_aside(const Cord *cord, const Meeting *meeting, Touch *touch)
{
    const Strand *later = &meeting->later, *earlier = &meeting->earlier;
    Vec3 outward = meeting_outward(meeting), tangent = path_direction(later->path, later->segment);
    if (vec3_length(outward) < 0.5f ||
        abs_f(vec3_dot(tangent, path_direction(earlier->path, earlier->segment))) < 0.5f)
        return false;
    outward = vec3_unit_or(outward, tangent);
    Vec3 up = choose_side(cord, meeting, outward).up;
    Vec3 under = vec3_dot(up, outward) > 0 ? strand_outward(earlier, meeting->earlier_along)
                                           : strand_outward(later, meeting->later_along);
    float height = vec3_dot(vec3_sub(strand_grown(later, meeting->later_along),
                                     strand_grown(earlier, meeting->earlier_along)),
                            up);
    bool has_left = height <= -0.05f * cord->clearance && vec3_length(under) <= 0.995f;
    if (height < -cord->clearance ||
        !(has_left || soon_leaves_from_under(cord, meeting, vec3_dot(up, outward) <= 0)))
        return false;
    Vec3 aside = vec3_unit_or(vec3_cross(tangent, outward), tangent);
    Vec3 offset = vec3_sub(strand_point(later, meeting->later_along),
                           strand_point(earlier, meeting->earlier_along));
    Vec3 lean = vec3_add_scaled(vec3_add(offset, guides_offset(meeting)), later->parting->axis,
                                0.5f * cord->clearance);
    touch->direction = vec3_dot(lean, aside) < 0 ? vec3_negate(aside) : aside;
    /* More than their width, since the push is blurred along them. */
    touch->depth = 3 * cord->clearance - vec3_dot(offset, touch->direction);
    touch->share = 0.5f;
    return true;
}

/* The side of the earlier ribbon on which the later lies. Those that are well apart stay as they
 * are, unless they cross and their guides say otherwise. Zero if there is no need to keep either
 * side. */
FUNC Vec3 layer_order(const Cord *cord, const Meeting *meeting)
{
    const Strand *later = &meeting->later, *earlier = &meeting->earlier;
    Vec3 normal = strand_coil(later, 0)->facing, other = strand_coil(earlier, 0)->facing;
    normal =
        vec3_unit_or(vec3_add_scaled(normal, other, vec3_dot(normal, other) < 0 ? -1 : 1), normal);
    Meeting crossing = *meeting;
    Vec3 across = find_crossing(cord, &crossing);
    /* Two that lie flat and bend apart meet edge on, and that is no crossing. */
    bool crosses =
        abs_f(vec3_dot(across, normal)) > 0.5f ||
        (vec3_length_squared(across) > 0 && vec3_length(meeting_outward(meeting)) < 0.1f &&
         abs_f(vec3_dot(path_direction(later->path, later->segment),
                        path_direction(earlier->path, earlier->segment))) < 0.9f);
    Vec3 outward = meeting_outward(meeting);
    Vec3 offset = vec3_sub(strand_grown(later, meeting->later_along),
                           strand_grown(earlier, meeting->earlier_along));
    if (crosses)
        meeting = &crossing;
    /* The crossing may be some way round the mesh, so it only says which is the outer. */
    Vec3 there = meeting_outward(meeting);
    bool is_on_mesh = abs_f(vec3_dot(outward, normal)) > 0.5f && vec3_length(there) > 0.5f;
    Side side = choose_side(cord, meeting,
                            !crosses     ? normal
                            : is_on_mesh ? vec3_unit_or(there, across)
                                         : across);
    float apart = vec3_dot(vec3_sub(strand_grown(&meeting->later, meeting->later_along),
                                    strand_grown(&meeting->earlier, meeting->earlier_along)),
                           side.up);
    /* These were parted sideways. */
    if (!crosses && apart < -0.3f * cord->clearance)
        return vec3(0, 0, 0);
    if (crosses && is_on_mesh) {
        side.up =
            vec3_scale(normal, vec3_dot(side.up, there) * vec3_dot(normal, outward) < 0 ? -1 : 1);
        apart = max_f(apart, 2 * vec3_dot(offset, side.up));
    }
    return !side.is_guided && apart < -0.5f * cord->clearance ? vec3_negate(side.up) : side.up;
}

/* Of two lowered ribbons, only one moves: the outer on the mesh, and elsewhere the later. False
 * unless that is the one that asks. If it lies flat on the other, that joins its bed, and the touch
 * has no share of the move. */
FUNC bool part_flat(const Cord *cord, const Meeting *meeting, bool later_asks, Bed *bed,
                    Touch *touch)
{
    const Strand *later = &meeting->later, *earlier = &meeting->earlier;
    if (vec3_dot(strand_outward(later, 0), strand_outward(earlier, 0)) < -0.01f)
        return false;
    Vec3 up = layer_order(cord, meeting);
    if (vec3_length_squared(up) == 0 ||
        later_asks != (vec3_dot(up, meeting_outward(meeting)) > -0.1f))
        return false;
    const Strand *upper = later_asks ? later : earlier, *lower = later_asks ? earlier : later;
    float lower_along = later_asks ? meeting->earlier_along : meeting->later_along;
    up = later_asks ? up : vec3_negate(up);
    Vec3 own = strand_coil(upper, 0)->facing;
    if (abs_f(vec3_dot(own, up)) > 0.8f)
        up = vec3_dot(own, up) < 0 ? vec3_negate(own) : own;
    Vec3 edge = strand_side(cord, upper, upper->segment), middle = strand_point(upper, 0.5f);
    Vec3 half_span = vec3_sub(strand_point(upper, 1), middle);
    Vec3 lower_tangent = path_direction(lower->path, lower->segment);
    Vec3 aside = vec3_reject(vec3_sub(middle, strand_point(lower, lower_along)), up);
    Vec3 way = vec3_unit_or(aside, vec3(0, 0, 0));
    float beyond = vec3_length(aside) - abs_f(vec3_dot(edge, way)) -
                   abs_f(vec3_dot(half_span, way)) -
                   abs_f(vec3_dot(strand_side(cord, lower, lower->segment), way));
    if (beyond >= cord->clearance || unseen(cord, lower, lower_along) >= 1)
        return false;
    float footprint =
        abs_f(vec3_dot(edge, lower_tangent)) + abs_f(vec3_dot(half_span, lower_tangent));
    /* Its ends cannot rise. */
    float most = upper->path.closed
                     ? BVH_FAR
                     : 0.5f * min_f(strand_along(upper, 0),
                                    path_length(upper->path) - strand_along(upper, 1));
    touch->direction = up;
    touch->along = 0.5f;
    if (vec3_dot(own, up) > 0.8f) {
        Plank plank = plank_of(cord, upper, most);
        bed_add_strand(cord, bed, &plank, lower, lower_along,
                       footprint + vec3_length(half_span) + 0.5f * cord->clearance);
        touch->depth = max_f(plank.depth, -1) * cord->task.width / 2;
        touch->share = 0;
        return true;
    }
    /* On the mesh it can only rise, and has no need to for one that is further round. */
    if (vec3_length(strand_outward(upper, 0.5f)) > 0.9f &&
        vec3_length(strand_outward(lower, lower_along)) > 0.9f &&
        (vec3_dot(own, up) < 0.3f ||
         vec3_dot(own, vec3_sub(middle, strand_point(lower, lower_along))) > cord->clearance))
        return false;
    touch->depth =
        min_f(ribbon_top(cord, lower, lower_along, footprint, up) +
                  ribbon_top(cord, upper, 0.5f, vec3_length(half_span), vec3_negate(up)) +
                  cord->task.radius + resting_height(cord) - BED_FADE * max_f(beyond, 0),
              most - vec3_dot(vec3_sub(middle, strand_grown(upper, 0.5f)), up));
    touch->share = 1;
    return true;
}

/* What a segment's touches ask of one of its edges in all: along its normal, and to its side. */
FUNC Vec3 lift_needed(const Cord *cord, GLOBAL const Coil *coil, int segment, int edge)
{
    Vec3 most = vec3(coil->edge_lifts[edge], 0, 0),
         offset = vec3_sub(cord->path.at[segment].point, coil->grown);
    Vec3 side = vec3_unit_or(ribbon_side(cord, segment), vec3(0, 0, 0));
    for (GLOBAL const Touch *touch = coil->touches; touch < coil->touches + coil->touch_count;
         touch++) {
        Vec3 way =
            vec3(vec3_dot(touch->direction, coil->facing), vec3_dot(touch->direction, side), 0);
        float need = touch->share * max_f(vec3_dot(offset, touch->direction) + touch->depth, 0);
        Vec3 lift = vec3_scale(way, need / max_f(vec3_length_squared(way), 0.5f));
        most = vec3_length_squared(lift) > vec3_length_squared(most) ? lift : most;
    }
    return most;
}

/* Carries each lift on, level for a little and then down a slope. */
FUNC void ramp_lifts(const Cord *cord, GLOBAL CordCell *cells, int step)
{
    int count = cord->path.count;
    Vec3 peak = vec3(0, 0, 0);
    float height = 0, gone = 0;
    for (int i = 0; i < (1 + cord->path.closed) * count; i++) {
        int vertex = step > 0 ? i % count : count - 1 - i % count;
        GLOBAL Spring *spring = &cells[vertex].spring;
        gone += i % count ? cord_span(cord, vertex - (step > 0)) : 0;
        float down = max_f(gone - 0.6f * cord->clearance, 0);
        float left = height - down * (LAYER_SLOPE + 0.05f * down / cord->clearance);
        if (vec3_length(spring->value) >= left) {
            peak = spring->value;
            height = vec3_length(peak);
            gone = 0;
        }
        Vec3 lift = gone > 0 ? vec3_scale(peak, left / height) : peak;
        if (vec3_length_squared(lift) > vec3_length_squared(spring->pull))
            spring->pull = lift;
    }
}

/* The mesh comes first: a segment that has been lifted into it must come half way back. */
FUNC void look_for_ceiling(const Cord *cord, GLOBAL Coil *coil, int segment)
{
    GLOBAL const CordVertex *at = cord->path.at + segment;
    float lift = vec3_distance(at[0].point, coil->grown);
    if (lift > 0.01f * cord->clearance && ribbon_crossings(cord, segment) > 0)
        coil->headroom = min_f(coil->headroom, lift / 2);
}

FUNC void keep_under_ceilings(const Cord *cord, GLOBAL CordCell *cells, int step)
{
    float room = BVH_FAR;
    for (int i = 0; i < cord->path.count; i++) {
        int vertex = step > 0 ? i : cord->path.count - 1 - i;
        GLOBAL Coil *coil = &cells[vertex].coil;
        room = min_f(room + (i ? 4 * LAYER_SLOPE * cord_span(cord, vertex - (step > 0)) : 0),
                     coil->headroom);
        float lift = vec3_length(coil->spring.value);
        if (lift > room)
            coil->spring.value = vec3_scale(coil->spring.value, room / lift);
    }
}

/* Leaves the smooth lifts of one edge as the springs' values. */
ROUTINE void find_edge_lifts(const Cord *cord, GLOBAL CordCell *cells, int edge)
{
    Path path = cord->path;
    Vec3 before = vec3(0, 0, 0);
    for (int i = 0; i < path.count; i++) {
        int segment = min_i(i, path.count - 2);
        Vec3 after = lift_needed(cord, &cells[segment].coil, segment, edge);
        cells[i].spring.value =
            vec3_length_squared(before) > vec3_length_squared(after) ? before : after;
        cells[i].spring.pull = vec3(0, 0, 0);
        before = after;
    }
    ramp_lifts(cord, cells, 1);
    ramp_lifts(cord, cells, -1);
    for (int i = 0; i < path.count; i++)
        cells[i].spring = smoothing_spring(cord, i, cells[i].spring.pull);
    springs_solve_moves(cells, path.count, path.closed);
    keep_under_ceilings(cord, cells, 1);
    keep_under_ceilings(cord, cells, -1);
}

/* Raises a lowered ribbon over those under it, smoothly. Returns how far that moved it. */
FUNC float lift_ribbon(const Cord *cord, GLOBAL CordCell *cells)
{
    Path path = cord->path;
    find_edge_lifts(cord, cells, 0);
    for (int i = 0; i < path.count; i++)
        cells[i].coil.anchor = cells[i].spring.value;
    find_edge_lifts(cord, cells, 1);
    float moved = 0;
    for (int i = 0; i < path.count; i++) {
        GLOBAL Coil *coil = &cells[i].coil;
        /* Near the mesh it has room only the way that it faces. */
        float freedom = 1 - vec3_length(coil->outward);
        Vec3 lift = vec3_lerp(coil->anchor, coil->spring.value, 0.5f),
             tangent = path_tangent(path, i, coil->facing),
             side = vec3_cross(tangent, coil->facing);
        float lean = clamp_f((coil->spring.value.x - coil->anchor.x) / cord->task.width,
                             -STEEPEST_LEAN, STEEPEST_LEAN);
        coil->anchor = vec3_add_scaled(vec3_add_scaled(coil->grown, side, freedom * lift.y),
                                       coil->facing, lift.x < 0 ? freedom * lift.x : lift.x);
        moved = max_f(moved, vec3_distance(coil->anchor, path.at[i].point) +
                                 abs_f(lean - coil->lean) * cord->task.width / 2);
        coil->lean = lean;
    }
    for (int i = 0; i < path.count; i++)
        path.at[i].point = cells[path.closed && i == path.count - 1 ? 0 : i].coil.anchor;
    for (int i = 0; i < path.count; i++) {
        GLOBAL const Coil *coil = &cells[i].coil;
        Vec3 tangent = path_tangent(path, i, cord->task.rest_tangent);
        Vec3 level = vec3_unit_or(vec3_cross(coil->level_side, tangent), coil->facing);
        path.at[i].normal =
            vec3_unit_or(vec3_add_scaled(level, vec3_cross(tangent, level), -coil->lean), level);
    }
    return moved;
}
