/* Carries the bridge's motion to what is attached to it: a model's points, and joints. */

#include "bridge/follow.h"
#include "lib/lanes.h"

/* A joint is on a deck rope only if that is nearer than any plank by this share of the width. */
#define PLANK_PREFERENCE 0.1f

#define BOUNDING_STRIDE 4

FUNC Quat turn_since(Quat then, Quat now)
{
    return quat_unit(quat_multiply(now, quat_inverse(then)));
}

FUNC Vec3 rope_direction(GLOBAL const float *points, Neighbours neighbours, Vec3 fallback)
{
    return vec3_unit_or(
        vec3_sub(vec3_load(points, neighbours.after), vec3_load(points, neighbours.before)),
        fallback);
}

KERNEL bridge_rope_carriers(int item, Deck deck, GLOBAL const Neighbours *all_neighbours,
                            GLOBAL const float *rest_spine_orients, GLOBAL const float *rest_points,
                            GLOBAL const float *spine_orients, GLOBAL const float *points,
                            GLOBAL Carrier *carriers)
{
    size_t frame = item / deck.rope_points;
    int point = item % deck.rope_points;
    Neighbours neighbours = all_neighbours[point];
    points += 3 * frame * deck.rope_points;
    Quat turn = turn_since(quat_load(rest_spine_orients, neighbours.station),
                           quat_load(spine_orients, frame * deck.stations + neighbours.station));
    Vec3 unbent = quat_rotate(turn, rope_direction(rest_points, neighbours, bridge_forward()));
    Quat bend = quat_between(unbent, rope_direction(points, neighbours, unbent));
    Carrier carrier = {vec3_load(points, point), quat_multiply(bend, turn), 1};
    carriers[frame * (deck.rope_points + deck.plank_count) + point] = carrier;
}

KERNEL bridge_plank_carriers(int item, Deck deck, GLOBAL const float *rest_orients,
                             GLOBAL const float *points, GLOBAL const float *orients,
                             GLOBAL const float *visible, GLOBAL const int *wholes,
                             GLOBAL Carrier *carriers)
{
    size_t frame = item / deck.plank_count;
    int plank = item % deck.plank_count;
    Carrier carrier = {vec3_load(points, item),
                       turn_since(quat_load(rest_orients, plank), quat_load(orients, item)),
                       visible[item] != 0 || visible[item - plank + wholes[plank]] != 0 ? 1.0f
                                                                                        : 0.0f};
    carriers[frame * (deck.rope_points + deck.plank_count) + deck.rope_points + plank] = carrier;
}

/* Eight carriers. */
typedef struct {
    Vec3x8 position, axis;
    Float8 w, is_there;
} Carriers;

FUNC Carriers gather_carriers(GLOBAL const Carrier *carriers, GLOBAL const Bond *bonds,
                              const int *points, int which)
{
    int indices[8];
    for (int lane = 0; lane < 8; lane++)
        indices[lane] = bonds[points[lane]].carriers[which];
    Float8x4 low, high;
    gather_fields((GLOBAL const float *)carriers, 8, indices, &low, &high);
    Carriers eight = {{low.a, low.b, low.c}, {low.d, high.a, high.b}, high.c, high.d};
    return eight;
}

/* Those of eight points. The turns are left at any length. */
FUNC Carriers blended(GLOBAL const Carrier *carriers, GLOBAL const Bond *bonds, const int *points,
                      Vec3x8 *offsets)
{
    Float8x4 low, high;
    gather_fields(bonds->weights + 1, sizeof(Bond) / sizeof(float), points, &low, &high);
    Float8 weights[BOND_CARRIERS - 1] = {low.a, low.b, low.c, low.d, high.a}, zero = splat8(0);
    *offsets = vec3x8(high.b, high.c, high.d);
    Carriers first = gather_carriers(carriers, bonds, points, 0);
    Carriers shift = {{zero, zero, zero}, {zero, zero, zero}, zero, zero};
    Mask8 goes_on = less8(zero, weights[0]);
    for (int i = 1; mask_bits(goes_on); i++) {
        Carriers next = gather_carriers(carriers, bonds, points, i);
        Float8 weight = select8(goes_on, weights[i - 1], zero);
        Float8 sign = sign8(vec3x8_dot(next.axis, first.axis) + next.w * first.w);
        shift.position =
            vec3x8_add_scaled(shift.position, vec3x8_sub(next.position, first.position), weight);
        shift.axis = vec3x8_add_scaled(
            shift.axis, vec3x8_sub(vec3x8_scale(next.axis, sign), first.axis), weight);
        shift.w += (next.w * sign - first.w) * weight;
        shift.is_there += (next.is_there - first.is_there) * weight;
        goes_on &= less8(zero, i < BOND_CARRIERS - 1 ? weights[i] : zero);
    }
    Carriers blend = {vec3x8_add(first.position, shift.position),
                      vec3x8_add(first.axis, shift.axis), first.w + shift.w,
                      first.is_there + shift.is_there};
    return blend;
}

/* A rotation by a quaternion of any length, which needs no square root. */
FUNC Vec3x8 turned_by(Carriers turn, Vec3x8 vector)
{
    Vec3x8 across = vec3x8_cross(turn.axis, vector);
    Float8 square = vec3x8_dot(turn.axis, turn.axis) + turn.w * turn.w;
    return vec3x8_add_scaled(vector,
                             vec3x8_add_scaled(vec3x8_cross(turn.axis, across), across, turn.w),
                             2.0f / max8(square, splat8(1e-12f)));
}

FUNC void store_vectors(GLOBAL float *to, size_t first, int count, Vec3x8 vectors)
{
    float rows[24];
    store8(rows, vectors.x);
    store8(rows + 8, vectors.y);
    store8(rows + 16, vectors.z);
    for (int lane = 0; lane < min_i(count, 8); lane++)
        vec3_store(to, first + lane, vec3(rows[lane], rows[lane + 8], rows[lane + 16]));
}

/* An item takes eight points at a frame. What rides on a plank that is gone shrinks to a point. */
KERNEL bridge_carry_points(int item, int count, int carrier_count, GLOBAL const Bond *bonds,
                           GLOBAL const Carrier *carriers, GLOBAL float *points)
{
    size_t frame = item / eights_in(count);
    int first = item % eights_in(count) * 8, own[8];
    for (int lane = 0; lane < 8; lane++)
        own[lane] = min_i(first + lane, count - 1);
    Vec3x8 offsets;
    Carriers blend = blended(carriers + frame * carrier_count, bonds, own, &offsets);
    store_vectors(points, frame * count + first, count - first,
                  vec3x8_add_scaled(blend.position, turned_by(blend, offsets), blend.is_there));
}

/* Likewise. Normal i turns with the point owners[i]. */
KERNEL bridge_carry_normals(int item, int count, int carrier_count, GLOBAL const int *owners,
                            GLOBAL const Bond *bonds, GLOBAL const Carrier *carriers,
                            GLOBAL const float *rest_normals, GLOBAL float *normals)
{
    size_t frame = item / eights_in(count);
    int first = item % eights_in(count) * 8, own[8], points[8];
    for (int lane = 0; lane < 8; lane++) {
        own[lane] = min_i(first + lane, count - 1);
        points[lane] = owners[own[lane]];
    }
    Vec3x8 offsets;
    Carriers blend = blended(carriers + frame * carrier_count, bonds, points, &offsets);
    store_vectors(normals, frame * count + first, count - first,
                  turned_by(blend, VEC3X8_GATHER(rest_normals, own, 0)));
}

FUNC float plank_distance(Deck deck, Plank plank, Vec3 within)
{
    float along = max_f(abs_f(within.x) - 0.5f * plank.breadth, 0);
    float across = max_f(abs_f(vec3_dot(within, deck.right)) - 0.5f * plank.length, 0);
    return vec3_length(vec3(along, across, vec3_dot(within, deck.up)));
}

FUNC bool plank_is_gone(Plank plank, Instant now)
{
    return !plank.hinge && frames_since(plank.break_frame, now) >= 0;
}

/* Planks fan apart where the deck bends, so a share of the distance to the centre settles which
 * of two overlapping ones a joint is on. The nearest of a few centres bounds the search. */
FUNC int nearest_plank(Deck deck, Vec3 joint, Instant now, GLOBAL const Plank *planks,
                       GLOBAL const float *points, GLOBAL const float *orients, float *distance)
{
    int nearest = -1;
    float least = 1e30f;
    for (int i = 0; i < deck.plank_count; i += BOUNDING_STRIDE)
        if (!plank_is_gone(planks[i], now))
            least = min_f(least, vec3_length_squared(vec3_sub(joint, vec3_load(points, i))));
    least = 1.6f * sqrt_f(least) + 1e-6f * deck.width;
    for (int i = 0; i < deck.plank_count; i++) {
        Vec3 offset = vec3_sub(joint, vec3_load(points, i));
        float reach = least + 0.5f * (planks[i].breadth + planks[i].length);
        if (vec3_length_squared(offset) > reach * reach || plank_is_gone(planks[i], now))
            continue;
        Vec3 within = quat_rotate(quat_inverse(quat_load(orients, i)), offset);
        float gap = plank_distance(deck, planks[i], within), score = gap + 0.5f * abs_f(within.x);
        if (score < least) {
            least = score;
            nearest = i;
            *distance = gap;
        }
    }
    return nearest;
}

typedef struct {
    int from, to;
    float share, distance;
} RopeHold;

/* If none is nearer than `farthest`, that is its distance. */
FUNC RopeHold nearest_rope(Deck deck, Vec3 joint, float farthest, GLOBAL const Rope *ropes,
                           GLOBAL const int *indices, GLOBAL const float *visible,
                           GLOBAL const float *points)
{
    RopeHold hold = {0, 0, 0, farthest};
    for (int rope = 0; rope < deck.rope_count; rope++) {
        GLOBAL const int *ends = indices + ropes[rope].first;
        for (int i = 1; i < ropes[rope].count && visible[rope] != 0; i++) {
            Vec3 from = vec3_load(points, ends[i - 1]), to = vec3_load(points, ends[i]);
            float reach = hold.distance * hold.distance + vec3_length_squared(vec3_sub(to, from));
            if (vec3_length_squared(vec3_sub(joint, from)) > 2 * reach)
                continue;
            float share = segment_nearest(vec3_sub(from, joint), vec3_sub(to, from));
            RopeHold next = {ends[i - 1], ends[i], share,
                             vec3_distance(vec3_lerp(from, to, share), joint)};
            hold = next.distance < hold.distance ? next : hold;
        }
    }
    return hold;
}

FUNC Correction moved_with(Vec3 joint, Vec3 posed, Vec3 now, Quat turn, float distance)
{
    Vec3 offset = vec3_sub(joint, posed);
    Correction correction = {
        vec3_add(vec3_sub(now, posed), vec3_sub(quat_rotate(turn, offset), offset)), turn,
        distance};
    return correction;
}

FUNC Correction moved_with_rope(Vec3 joint, RopeHold hold, GLOBAL const float *posed,
                                GLOBAL const float *points)
{
    Neighbours ends = {0, hold.from, hold.to};
    Vec3 was = rope_direction(posed, ends, bridge_forward());
    return moved_with(
        joint, vec3_lerp(vec3_load(posed, hold.from), vec3_load(posed, hold.to), hold.share),
        vec3_lerp(vec3_load(points, hold.from), vec3_load(points, hold.to), hold.share),
        quat_between(was, rope_direction(points, ends, was)), hold.distance);
}

/* Finds each weighted joint on the posed bridge, and moves it as that plank or rope has moved. */
KERNEL bridge_register_joints(int item, Deck deck, int joint_count, GLOBAL const Instant *instants,
                              GLOBAL const float *joints, GLOBAL const float *weights,
                              GLOBAL const Plank *planks, GLOBAL const float *posed_planks,
                              GLOBAL const float *posed_orients, GLOBAL const float *plank_points,
                              GLOBAL const float *plank_orients, GLOBAL const Rope *ropes,
                              GLOBAL const int *indices, GLOBAL const float *visible,
                              GLOBAL const float *posed_ropes, GLOBAL const float *rope_points,
                              GLOBAL Correction *corrections)
{
    Correction correction = {vec3(0, 0, 0), quat_identity(), 0};
    corrections[item] = correction;
    if (!(weights[item] > 0))
        return;
    size_t frame = item / joint_count, first_plank = frame * deck.plank_count;
    Vec3 joint = vec3_load(joints, item);
    float distance = 1e30f;
    int plank = nearest_plank(deck, joint, instants[frame], planks, posed_planks + 3 * first_plank,
                              posed_orients + 4 * first_plank, &distance);
    posed_ropes += 3 * frame * deck.rope_points;
    float margin = PLANK_PREFERENCE * deck.width;
    RopeHold hold = {0, 0, 0, 1e30f};
    if (distance > margin)
        hold = nearest_rope(deck, joint, min_f(distance, 1e18f), ropes, indices,
                            visible + frame * deck.rope_count, posed_ropes);
    if (hold.distance + margin < distance) {
        corrections[item] =
            moved_with_rope(joint, hold, posed_ropes, rope_points + 3 * frame * deck.rope_points);
    } else if (plank >= 0) {
        size_t index = first_plank + plank;
        corrections[item] = moved_with(
            joint, vec3_load(posed_planks, index), vec3_load(plank_points, index),
            turn_since(quat_load(posed_orients, index), quat_load(plank_orients, index)), distance);
    }
}

FUNC Placement grip_placement(Deck deck, GLOBAL const float *ropes,
                              GLOBAL const float *spine_orients, int rail, Place place)
{
    Placement placement = deck_placement(deck, ropes, spine_orients, place);
    if (rail < 0)
        return placement;
    int before = rail * deck.stations + place.before;
    Vec3 forward = quat_rotate(placement.orient, bridge_forward());
    Vec3 along = vec3_sub(vec3_lerp(vec3_load(ropes, before), vec3_load(ropes, before + 1), 1),
                          vec3_load(ropes, before));
    Placement held = {
        rail_point(deck, ropes, rail, place),
        quat_multiply(quat_between(forward, vec3_unit_or(along, forward)), placement.orient)};
    return held;
}

KERNEL bridge_place_constraints(int item, Deck deck, int count, GLOBAL const ConstraintPose *poses,
                                GLOBAL const float *spine_orients, GLOBAL const float *ropes,
                                GLOBAL float *points, GLOBAL float *orients)
{
    size_t frame = item / count;
    ConstraintPose pose = poses[item];
    Placement grip = grip_placement(deck, ropes + 3 * frame * deck.rope_points,
                                    spine_orients + 4 * frame * deck.stations, pose.rail,
                                    place_at(deck, pose.at));
    vec3_store(points, item, vec3_add(grip.position, quat_rotate(grip.orient, pose.offset)));
    for (int axis = 2; axis >= 0; axis--)
        grip.orient = quat_multiply(grip.orient, pose.turns[axis]);
    quat_store(orients, item, grip.orient);
}
