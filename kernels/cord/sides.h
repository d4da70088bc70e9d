/* Says which way two strands must part, and how far.
 *
 * At a crossing, the one whose guide is on top goes on top. That is judged on the cords as they
 * grew, so parting cannot change it. Where the guides are level, the one laid later goes outside;
 * and where there is no outside, every crossing has the same hand. Strands that run together part
 * sideways. */
#pragma once

#include "cord/strands.h"

#define CROSSING_STEPS 6

/* Two strands that meet. Whichever of them asks, the answer is worked out in this order. */
typedef struct {
    Strand later, earlier;
    float later_along, earlier_along;
} Meeting;

FUNC Vec3 grown_span(const Strand *strand)
{
    return vec3_sub(strand_coil(strand, 1)->grown, strand_coil(strand, 0)->grown);
}

FUNC Vec3 strand_home(const Strand *strand, float along)
{
    return vec3_add(vec3_lerp(strand_coil(strand, 0)->home, strand_coil(strand, 1)->home, along),
                    strand->shift);
}

FUNC Vec3 strand_grown(const Strand *strand, float along)
{
    return vec3_add(vec3_add_scaled(strand_coil(strand, 0)->grown, grown_span(strand), along),
                    strand->shift);
}

FUNC Vec3 meeting_outward(const Meeting *meeting)
{
    return vec3_lerp(strand_outward(&meeting->later, meeting->later_along),
                     strand_outward(&meeting->earlier, meeting->earlier_along), 0.5f);
}

FUNC Vec3 guides_offset(const Meeting *meeting)
{
    return vec3_sub(strand_home(&meeting->later, meeting->later_along),
                    strand_home(&meeting->earlier, meeting->earlier_along));
}

/* Moves a place on a strand along it. False if that runs off an end. */
FUNC bool slide_along(Strand *strand, float *along, float distance)
{
    int segments = strand->path.count - 1;
    float span = strand_along(strand, 1) - strand_along(strand, 0), gone = *along * span + distance;
    for (int left = segments; left > 0 && (distance < 0 ? gone < 0 : gone > span); left--) {
        int next = strand->segment + (distance < 0 ? -1 : 1);
        if (!strand->path.closed && (next < 0 || next == segments))
            return false;
        gone -= distance < 0 ? 0 : span;
        strand->segment = next < 0 ? segments - 1 : next == segments ? 0 : next;
        span = strand_along(strand, 1) - strand_along(strand, 0);
        gone += distance < 0 ? span : 0;
    }
    *along = clamp_f(gone / span, 0, 1);
    return true;
}

/* Moves a meeting to where its strands crossed as they grew, so that all the segments about one
 * crossing agree. Returns the unit normal of both, or zero if they did not cross. */
ROUTINE Vec3 find_crossing(const Cord *cord, Meeting *meeting)
{
    Vec3 zero = vec3(0, 0, 0);
    for (int step = 1; step <= CROSSING_STEPS; step++) {
        Vec3 later = vec3_unit_or(grown_span(&meeting->later), zero);
        Vec3 earlier = vec3_unit_or(grown_span(&meeting->earlier), zero);
        Vec3 normal = vec3_cross(later, earlier);
        Vec3 offset = vec3_sub(strand_grown(&meeting->earlier, meeting->earlier_along),
                               strand_grown(&meeting->later, meeting->later_along));
        float square = vec3_length_squared(normal), most = 3 * cord->clearance;
        if (square < 0.01f)
            return zero;
        float on_later = vec3_dot(vec3_cross(offset, earlier), normal) / square;
        float on_earlier = vec3_dot(vec3_cross(offset, later), normal) / square;
        float further = max_f(abs_f(on_later), abs_f(on_earlier));
        /* At a corner the two sides may each point to the other. */
        if (further < (step < CROSSING_STEPS ? 0.02f : 0.5f) * cord->clearance +
                          0.1f * (float)step * abs_f(vec3_dot(offset, normal)))
            return vec3_unit_or(normal, zero);
        float scale = min_f(most / further, 1);
        if (!slide_along(&meeting->later, &meeting->later_along, scale * on_later) ||
            !slide_along(&meeting->earlier, &meeting->earlier_along, scale * on_earlier))
            return zero;
    }
    return zero;
}

typedef struct {
    Vec3 up;        /* the side of the earlier strand on which the later belongs */
    bool is_guided; /* and the guides said so */
} Side;

/* The way out from two guides that wind round the mesh, where `outward` is the way out from that.
 * Along the normal of a slope, the guide that is further down it would seem to be the outer. */
FUNC Vec3 out_from_guides(const Meeting *meeting, Vec3 outward)
{
    GLOBAL const Coil *later = strand_coil(&meeting->later, 0),
                      *earlier = strand_coil(&meeting->earlier, 0);
    Vec3 out = vec3_lerp(vec3_cross(later->heading, later->winding),
                         vec3_cross(earlier->heading, earlier->winding), 0.5f);
    float agreement = vec3_dot(out, outward);
    out = vec3_scale(out, agreement < 0 ? -1 : 1);
    return vec3_unit_or(vec3_lerp(outward, out, smoothstep_f(4 * abs_f(agreement) - 1)), outward);
}

/* Chooses between `across`, a unit vector, and its opposite. */
ROUTINE Side choose_side(const Cord *cord, const Meeting *meeting, Vec3 across)
{
    Vec3 outward = meeting_outward(meeting), axis = across;
    float facing = vec3_dot(outward, across);
    if (abs_f(facing) > 0.7f)
        axis = vec3_unit_or(vec3_scale(outward, facing), across);
    Vec3 later = strand_grown(&meeting->later, meeting->later_along);
    Vec3 earlier = strand_grown(&meeting->earlier, meeting->earlier_along);
    float doubt = abs_f(vec3_dot(strand_coil(&meeting->later, 0)->doubt, axis)) +
                  abs_f(vec3_dot(strand_coil(&meeting->earlier, 0)->doubt, axis)) +
                  0.25f * vec3_length(vec3_reject(vec3_sub(later, earlier), axis)) +
                  0.01f * cord->clearance;
    float height = vec3_dot(guides_offset(meeting), axis);
    /* Ribbons overlap for a long way, and must keep one order all along it. */
    if (cord->task.width > 0 && abs_f(facing) > 0.3f) {
        Vec3 out = out_from_guides(meeting, axis);
        height = vec3_dot(guides_offset(meeting), out);
        doubt += 0.25f * vec3_length(vec3_reject(guides_offset(meeting), out));
    }
    Side side = {across, abs_f(height) > doubt};
    if (!side.is_guided) {
        Vec3 lift = vec3_sub(strand_home(&meeting->later, meeting->later_along), later);
        float stacking = vec3_dot(meeting->later.parting->axis, axis) * vec3_length(outward);
        height = vec3_dot(lift, axis) +
                 cord->clearance * (16 * facing + 4 * stacking + meeting->later.hand);
    }
    side.up = height < 0 ? vec3_negate(across) : across;
    return side;
}

/* From 0 where a strand will be shown, to 1 well past where its cord is cut off. */
FUNC float unseen(const Cord *cord, const Strand *strand, float along)
{
    return clamp_f((strand_along(strand, along) - strand->parting->shown) / (4 * cord->clearance),
                   0, 1);
}

/* For strands that did not cross as they grew: coils keep the order in which they were wound, and
 * separate cords that of their guides. */
FUNC Vec3 way_beside(const Cord *cord, const Meeting *meeting, Vec3 tangent, Vec3 across)
{
    Vec3 axis = meeting->later.parting->axis, outward = meeting_outward(meeting);
    if (meeting->later.task != meeting->earlier.task)
        axis = vec3_add_scaled(guides_offset(meeting), axis, 0.1f * cord->clearance);
    Vec3 aside =
        vec3_unit_or(vec3_reject(vec3_reject(axis, tangent), outward), vec3_perpendicular(tangent));
    float upwards = vec3_dot(across, outward);
    Vec3 over = vec3_unit_or(across, aside);
    over = vec3_scale(over, (abs_f(upwards) > 0.1f ? upwards : vec3_dot(over, axis)) < 0 ? -1 : 1);
    return vec3_lerp(aside, over, smoothstep_f(3 * vec3_length(across) - 0.5f));
}

/* Guides that run side by side over the mesh, and so would not cross for half a turn, keep their
 * cords in that order, however those have slid. Returns the later one's side, or else zero. */
FUNC Vec3 guided_order(const Cord *cord, const Meeting *meeting, Vec3 tangent)
{
    GLOBAL const Coil *later = strand_coil(&meeting->later, 0),
                      *earlier = strand_coil(&meeting->earlier, 0);
    Vec3 zero = vec3(0, 0, 0), outward = meeting_outward(meeting);
    Vec3 lift =
        vec3_add(vec3_sub(later->home, later->grown), vec3_sub(earlier->home, earlier->grown));
    float sense = vec3_dot(later->heading, earlier->heading) < 0 ? -1 : 1;
    float agreement = vec3_dot(later->winding, earlier->winding);
    Vec3 aside = vec3_unit_or(vec3_add_scaled(later->winding, earlier->winding, agreement), zero);
    float apart = vec3_dot(guides_offset(meeting), aside);
    float closing = vec3_dot(vec3_add_scaled(later->heading, earlier->heading, -sense), aside);
    if (abs_f(apart) < 1.5f * abs_f(closing) * vec3_length(lift) + 0.5f * cord->clearance ||
        abs_f(agreement) < 0.7f || abs_f(vec3_dot(aside, tangent)) > 0.9f ||
        abs_f(vec3_dot(aside, outward)) > 0.8f)
        return zero;
    return vec3_unit_or(vec3_reject(vec3_reject(vec3_scale(aside, apart), outward), tangent), zero);
}

/* Sets the direction, depth and share for the later strand. False if they have no need to part.
 * If they `may_pass`, one that is on the wrong side goes through the other. */
FUNC bool part_round(const Cord *cord, const Meeting *meeting, bool may_pass, Touch *touch)
{
    const Strand *later = &meeting->later, *earlier = &meeting->earlier;
    Vec3 from = strand_point(earlier, meeting->earlier_along);
    Vec3 offset = vec3_sub(strand_point(later, meeting->later_along), from);
    Vec3 tangent = path_direction(later->path, later->segment);
    Vec3 across = vec3_cross(tangent, path_direction(earlier->path, earlier->segment));
    float radius = cord->clearance, wanted = 2 * radius;
    if (later->task == earlier->task) {
        float apart = strand_along(later, meeting->later_along) -
                      strand_along(earlier, meeting->earlier_along);
        apart = later->path.closed ? min_f(apart, path_length(later->path) - apart) : apart;
        wanted = min_f(wanted, 0.5f * apart - radius);
    }
    touch->depth = wanted - touch->distance;
    bool is_far = touch->distance > STRAND_REACH * radius;
    Meeting crossing = *meeting;
    Side side = {{0, 0, 0}, true};
    may_pass &= wanted == 2 * radius;
    if (may_pass)
        side.up = guided_order(cord, meeting, tangent);
    /* Coils on the mesh can only change places by sliding, however far round it they are. */
    bool are_coils = vec3_length_squared(side.up) > 0 &&
                     vec3_dot(strand_outward(later, meeting->later_along),
                              strand_outward(earlier, meeting->earlier_along)) > 0.1f;
    if (may_pass && vec3_length_squared(across) > 0.01f && vec3_length_squared(side.up) == 0) {
        Vec3 normal = find_crossing(cord, &crossing);
        side = vec3_length_squared(normal) > 0 ? choose_side(cord, &crossing, normal) : side;
    }
    Vec3 hint = side.up;
    if (vec3_length_squared(hint) > 0) {
        float height = vec3_dot(offset, side.up);
        float rise = wanted * wanted - vec3_length_squared(vec3_reject(offset, side.up));
        if (height < 0 && (are_coils || rise > 0) &&
            (are_coils || touch->depth > 0 ||
             (side.is_guided && !bvh_any_hit(cord->bvh, from, vec3_add(from, offset))))) {
            touch->depth = (are_coils ? wanted : sqrt_f(rise)) - height;
            offset = hint;
            is_far = false;
        }
    } else {
        hint = way_beside(cord, meeting, tangent, across);
        hint = vec3_scale(hint, may_pass ? 1 : 0.1f);
    }
    /* The deeper two strands are in each other, the less their own offset says about the way out.
     */
    touch->direction = vec3_unit_or(vec3_add_scaled(offset, hint, 0.6f * max_f(touch->depth, 0)),
                                    vec3_perpendicular(tangent));
    if (touch->depth > 0 && touch->depth <= wanted - touch->distance)
        touch->depth = wanted - vec3_dot(offset, touch->direction);
    /* A strand that lies on the mesh cannot give way into it, so the other does. */
    float upwards = vec3_dot(touch->direction, meeting_outward(meeting));
    float ghost =
        unseen(cord, later, meeting->later_along) - unseen(cord, earlier, meeting->earlier_along);
    touch->share = lerp_f(0.5f + 0.5f * upwards * abs_f(upwards), ghost > 0 ? 1 : 0, abs_f(ghost));
    return !is_far;
}
