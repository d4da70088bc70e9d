/* Orients a ring at each point of one curve. */
#pragma once

#include "curves/sweep.h"
#include "lib/frames.h"
#include "lib/polyline.h"

typedef struct {
    Polyline line;
    GLOBAL Ring *rings;
    int segment_count, ring_count;
} Curve;

FUNC bool is_closed(Curve curve)
{
    return curve.ring_count == curve.segment_count;
}

/* From a position to the next point, going by `step`, that is somewhere else; or else `fallback`.
 * It points the way that the curve runs. */
FUNC Vec3 seek_direction(Polyline line, int *position, int step, float grain, Vec3 fallback)
{
    Vec3 from = polyline_point(line, *position);
    *position = polyline_next(line, *position, step, grain);
    if (*position < 0 || *position >= line.count)
        return fallback;
    Vec3 to = polyline_point(line, *position);
    return vec3_unit_or(step > 0 ? vec3_sub(to, from) : vec3_sub(from, to), fallback);
}

/* Points that count as one share a tangent. */
FUNC void find_tangents(Curve curve, float grain, Vec3 fallback)
{
    int ahead = 0, last = curve.segment_count;
    Vec3 first = seek_direction(curve.line, &ahead, 1, grain, fallback), after = first;
    Vec3 before = is_closed(curve) ? seek_direction(curve.line, &last, -1, grain, first) : first;
    for (int ring = 0; ring < curve.ring_count; ring++) {
        if (ring == ahead) {
            before = after;
            after = seek_direction(curve.line, &ahead, 1, grain, is_closed(curve) ? first : before);
        }
        curve.rings[ring].tangent = frame_tangent(before, after, before);
    }
}

/* The same for most open curves, whose points are all distinct; false for any other. Either way,
 * each ring's radius holds the length of the segment after it until the ring is sized. */
FUNC bool find_plain_tangents(Curve curve, float grain)
{
    Vec3 from = polyline_point(curve.line, 0), before = from;
    bool is_plain = !is_closed(curve);
    for (int ring = 0; ring < curve.segment_count; ring++) {
        Vec3 to = polyline_point(curve.line, ring + 1), span = vec3_sub(to, from);
        float square = vec3_length_squared(span), length = sqrt_f(square);
        Vec3 after = vec3_scale(span, 1 / length);
        is_plain &= square > 1e-36f && !points_coincide(from, to, grain);
        before = ring ? before : after;
        curve.rings[ring].radius = length;
        curve.rings[ring].tangent = frame_tangent(before, after, before);
        before = after;
        from = to;
    }
    if (!is_closed(curve)) {
        curve.rings[curve.segment_count].radius = 0;
        curve.rings[curve.segment_count].tangent = frame_tangent(before, before, before);
    }
    return is_plain;
}

FUNC void carry_normals(Curve curve, int first, int step, int end)
{
    Vec3 normal = curve.rings[first].normal, tangent = curve.rings[first].tangent;
    for (int ring = first + step; ring != end; ring += step) {
        Vec3 next = curve.rings[ring].tangent;
        normal = frame_carry(normal, tangent, next);
        tangent = next;
        curve.rings[ring].normal = normal;
    }
}

/* The roll from one ring's normal, carried to another ring, to that one's own. */
FUNC float roll_between(Ring from, Ring to)
{
    return vec3_angle_about(frame_carry(from.normal, from.tangent, to.tangent), to.normal,
                            to.tangent);
}

/* Rolls the rings after `first` and before `end` by their share of `angle`, by length. */
ROUTINE void spread_roll(Curve curve, int first, int end, float angle)
{
    float length = polyline_length_between(curve.line, first, end);
    ArcLength arc = {0, 0};
    for (int ring = first + 1; ring < end && length > 0; ring++) {
        float along = arc_extend(&arc, polyline_point(curve.line, ring - 1),
                                 polyline_point(curve.line, ring));
        Ring at = curve.rings[ring];
        curve.rings[ring].normal = frame_roll_by(at.normal, at.tangent, angle * along / length);
    }
}

/* Uses the normals that point away from the curve, and fills in between them. */
ROUTINE bool adopt_normals(Curve curve, GLOBAL const float *normals)
{
    int known = -1;
    for (int ring = 0; ring < curve.ring_count; ring++) {
        Vec3 given =
            vec3_unit_or(vec3_load(normals, (size_t)curve.line.indices[ring]), vec3(0, 0, 0));
        Vec3 across = vec3_reject(given, curve.rings[ring].tangent);
        float square = vec3_length_squared(across);
        if (square < 1e-4f)
            continue;
        curve.rings[ring].normal = vec3_scale(across, 1 / sqrt_f(square));
        if (known < 0) {
            carry_normals(curve, ring, -1, -1);
        } else if (known < ring - 1) {
            carry_normals(curve, known, 1, ring);
            spread_roll(curve, known, ring, roll_between(curve.rings[ring - 1], curve.rings[ring]));
        }
        known = ring;
    }
    if (known < 0)
        return false;
    carry_normals(curve, known, 1, curve.ring_count);
    if (is_closed(curve))
        spread_roll(curve, known, curve.ring_count,
                    roll_between(curve.rings[curve.ring_count - 1], curve.rings[0]));
    return true;
}

typedef struct {
    float cosine, sine;
} Roll;

/* What would bring a ring back to its earlier roll, scaled by 1 + the cosine of its swing. */
FUNC Roll roll_back(Ring ring, Ring earlier)
{
    Vec3 side = vec3_cross(ring.tangent, ring.normal);
    Vec3 earlier_side = vec3_cross(earlier.tangent, earlier.normal);
    Roll roll = {vec3_dot(ring.normal, earlier.normal) + vec3_dot(side, earlier_side),
                 vec3_dot(side, earlier.normal) - vec3_dot(ring.normal, earlier_side)};
    return roll;
}

/* A normal that has turned by half of `most_spin` at most cannot have spun so far. */
FUNC float calm_cosine(float most_spin)
{
    return 0.75f + 0.25f * most_spin + 1e-6f;
}

/* The ring's normal, if it is within `most_spin` of the earlier one, or else the nearest that is.
 */
FUNC Vec3 limit_spin(Ring ring, Ring earlier, float most_spin)
{
    float weight = 1 + vec3_dot(ring.tangent, earlier.tangent);
    if (weight > 1.5f && vec3_dot(ring.normal, earlier.normal) > calm_cosine(most_spin))
        return ring.normal;
    Roll back = roll_back(ring, earlier);
    if (back.cosine >= most_spin * weight || weight < 1e-3f)
        return ring.normal;
    float sine = sqrt_f(1 - most_spin * most_spin);
    return frame_roll(frame_carry(earlier.normal, earlier.tangent, ring.tangent), ring.tangent,
                      most_spin, back.sine > 0 ? -sine : sine);
}

/* Rolls the whole curve to where its rings have spun least. Each counts by the length beside
 * it, so that it does not matter how the points are spaced. */
FUNC void follow_earlier(Curve curve, GLOBAL const Ring *earlier, float most_spin)
{
    Roll sum = {0, 0};
    float before = is_closed(curve) ? curve.rings[curve.ring_count - 1].radius : 0;
    for (int ring = 0; ring < curve.ring_count; ring++) {
        float after = curve.rings[ring].radius;
        float weight = before + after + 1e-15f;
        Roll back = roll_back(curve.rings[ring], earlier[ring]);
        sum.cosine += weight * back.cosine;
        sum.sine += weight * back.sine;
        before = after;
    }
    Vec3 mean = vec3_unit_or(vec3(sum.cosine, sum.sine, 0), vec3(1, 0, 0));
    for (int ring = 0; ring < curve.ring_count; ring++) {
        Ring at = curve.rings[ring];
        at.normal = frame_roll(at.normal, at.tangent, mean.x, mean.y);
        curve.rings[ring].normal = limit_spin(at, earlier[ring], most_spin);
    }
}

/* A loop's normals do not meet by themselves. Its twist stays near what it was, so that it never
 * jumps by a turn. */
ROUTINE void close_loop(Curve curve, GLOBAL const Ring *earlier, bool has_earlier)
{
    int count = curve.ring_count;
    float before = 0;
    for (int ring = 0; has_earlier && ring < count; ring++)
        before += roll_between(earlier[ring], earlier[(ring + 1) % count]);
    spread_roll(curve, 0, count,
                angle_near(roll_between(curve.rings[count - 1], curve.rings[0]), before));
}

/* A segment whose points are both torn is gone, and has no width at either end. */
FUNC bool ends_a_gap(Curve curve, int ring, GLOBAL const float *torn)
{
    int before = ring > 0 ? ring - 1 : is_closed(curve) ? curve.ring_count - 1 : -1;
    return torn[curve.line.indices[ring]] != 0 &&
           ((before >= 0 && torn[curve.line.indices[before]] != 0) ||
            (ring < curve.segment_count && torn[curve.line.indices[ring + 1]] != 0));
}

ROUTINE void orient_curve(Curve curve, RingSettings settings, GLOBAL const float *normals,
                          GLOBAL const Ring *earlier)
{
    if (!find_plain_tangents(curve, settings.grain))
        find_tangents(curve, settings.grain,
                      settings.has_earlier ? earlier->tangent : vec3(1, 0, 0));
    if (settings.has_normals && adopt_normals(curve, normals))
        return;
    curve.rings->normal = frame_upright(curve.rings->tangent, settings.up);
    carry_normals(curve, 0, 1, curve.ring_count);
    if (is_closed(curve))
        close_loop(curve, earlier, settings.has_earlier);
    if (settings.has_earlier)
        follow_earlier(curve, earlier, settings.most_spin);
}

FUNC void size_rings(Curve curve, int index, RingSettings settings, GLOBAL const float *widths,
                     GLOBAL const float *torn)
{
    for (int ring = 0; ring < curve.ring_count; ring++) {
        int point = curve.line.indices[ring];
        float width = settings.width_source == WIDTH_CONSTANT
                          ? 1
                          : widths[settings.width_source == WIDTH_BY_POINT ? point : index];
        curve.rings[ring].point = point;
        curve.rings[ring].radius = settings.has_torn && ends_a_gap(curve, ring, torn)
                                       ? 0
                                       : max_f(width * settings.radius_scale, 0);
    }
}
