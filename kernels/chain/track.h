/* Lays the track that a chain's joints run on: its curve, with each corner rounded by an arc.
 * Links cannot fold into a sharp corner, and on arcs the solve converges in a few rounds. */
#pragma once

#include "chain/links.h"

#define FAR_AWAY 1e9f
#define SHORTEST_SEGMENT 1e-6f
#define RATE_WINDOW 0.25f
#define LONGEST_TRACK ((int64_t)1 << 60)

typedef struct {
    GLOBAL const int *indices;
    GLOBAL const float *points;
    int count;
    Vec3 origin;
    float scale;
} Polyline;

typedef struct {
    int from, to; /* positions in the polyline; `to` is its count when no segment is left */
    Vec3 start, direction;
    float length;
} Segment;

FUNC Vec3 polyline_point(Polyline line, int position)
{
    Vec3 point = vec3_sub(vec3_load(line.points, (size_t)line.indices[position]), line.origin);
    point = vec3_scale(point, line.scale);
    return vec3_min(vec3_max(point, vec3(-FAR_AWAY, -FAR_AWAY, -FAR_AWAY)),
                    vec3(FAR_AWAY, FAR_AWAY, FAR_AWAY));
}

/* To the next point in the direction of `step` that is somewhere else. */
FUNC Segment polyline_segment(Polyline line, int from, int step)
{
    Segment segment = {from, from + step, polyline_point(line, from), vec3(1, 0, 0), 0};
    for (; segment.to >= 0 && segment.to < line.count; segment.to += step) {
        Vec3 chord = vec3_sub(polyline_point(line, segment.to), segment.start);
        float length = vec3_length(chord);
        if (length > SHORTEST_SEGMENT) {
            segment.direction = vec3_scale(chord, (float)step / length);
            segment.length = length;
            break;
        }
    }
    return segment;
}

FUNC Corner corner_between(Segment before, Segment after, Vec3 normal, float rounding)
{
    float cut = min_f(rounding, 0.5f * min_f(before.length, after.length));
    return corner_round(before.direction, after.direction, normal, cut);
}

/* Follows the roll of the curve's own normals, as far as the current piece. */
typedef struct {
    float roll, rate;
} Rolling;

/* Moves on `length` links, to where the normal is `turns` from the carried one. */
FUNC void roll_to(Rolling *rolling, ChainTrack *track, float turns, float length)
{
    float change = wrap_turns(turns - track->first_roll - rolling->roll, 1);
    rolling->roll += change;
    /* Averaged over part of a link, so that a tiny segment's noise does not count as a fast twist.
     */
    rolling->rate = length < RATE_WINDOW
                        ? rolling->rate + (change - rolling->rate * length) * (1 / RATE_WINDOW)
                        : change / length;
    track->least_rate = min_f(track->least_rate, rolling->rate);
    track->greatest_rate = max_f(track->greatest_rate, rolling->rate);
    track->sharpest_twist = max_f(track->sharpest_twist, abs_f(change));
}

/* A normal that lies along the curve says nothing, and is passed over. */
FUNC void roll_to_normal(Rolling *rolling, ChainTrack *track, Vec3 given, Vec3 tangent,
                         Vec3 carried, float length)
{
    float along = vec3_dot(given, carried), across = vec3_dot(given, vec3_cross(tangent, carried));
    float square = along * along + across * across, whole = vec3_length_squared(given);
    if (!(square > LEAST_USABLE_NORMAL * LEAST_USABLE_NORMAL * whole))
        return;
    float turns = atan2_f(across, along) * (0.5f / PI_F);
    if (track->confidence == 0) {
        track->first_roll = turns;
        track->confidence = normal_confidence(sqrt_f(square / whole));
    }
    roll_to(rolling, track, turns, length);
}

FUNC float largest_coordinate(Vec3 a)
{
    return max_f(abs_f(a.x), max_f(abs_f(a.y), abs_f(a.z)));
}

/* Writes a piece for each segment and where it starts, then a start that nothing reaches.
 * `normals` is read only if `has_normals`. */
FUNC void lay_pieces(ChainTrack *track, Polyline line, GLOBAL const float *normals, int has_normals,
                     float rounding, GLOBAL TrackPiece *pieces, GLOBAL int64_t *starts)
{
    Segment segment = polyline_segment(line, 0, 1);
    Segment before = track->closed ? polyline_segment(line, line.count - 1, -1) : segment;
    Vec3 normal = vec3_perpendicular(before.direction);
    Corner first = corner_between(before, segment, normal, track->closed ? rounding : 0);
    Corner corner = first;
    Rolling rolling = {0, 0};
    float length = 0;
    track->tangent = before.direction;
    track->normal = normal;

    for (int count = 0; count < line.count - 1; count++) {
        if (has_normals) {
            roll_to_normal(&rolling, track, vec3_load(normals, (size_t)line.indices[segment.from]),
                           corner.bisector,
                           carry_round(normal, before.direction, corner.inward, corner.bisector),
                           length);
            if (count > 0)
                pieces[count - 1].roll_rate = (rolling.roll - pieces[count - 1].roll) / length;
        }
        TrackPiece piece = {vec3_add_scaled(segment.start, before.direction, -corner.cut),
                            before.direction,
                            corner.inward,
                            normal,
                            corner.arc,
                            corner.angle / corner.arc,
                            rolling.roll,
                            0};
        pieces[count] = piece;
        starts[count] = track->length;
        track->piece_count = count + 1;

        normal = carry_round(normal, before.direction, corner.inward, segment.direction);
        /* One Newton step keeps it at unit length, without a square root on this serial path. */
        normal = vec3_reject(normal, segment.direction);
        normal = vec3_scale(normal, 1.5f - 0.5f * vec3_length_squared(normal));
        before = segment;
        segment = polyline_segment(line, min_i(segment.to, line.count - 1), 1);
        track->extent = max_f(track->extent, largest_coordinate(segment.start));
        bool last = segment.to >= line.count;
        length = corner.arc + before.length - corner.cut;
        corner = last ? first : corner_between(before, segment, normal, rounding);
        length = max_f(length - corner.cut, 1e-7f);
        track->length += (int64_t)(length * TICKS_PER_LINK + 0.5f);
        if (last || track->length > LONGEST_TRACK)
            break;
    }

    GLOBAL TrackPiece *last = pieces + track->piece_count - 1;
    if (track->closed)
        roll_to(&rolling, track,
                turns_about(normal, track->normal, track->tangent) + track->first_roll, length);
    else if (has_normals)
        roll_to_normal(&rolling, track, vec3_load(normals, (size_t)line.indices[line.count - 1]),
                       before.direction, normal, length);
    last->roll_rate = (rolling.roll - last->roll) / max_f(length, 1e-3f);
    starts[track->piece_count] = 2 * LONGEST_TRACK;
    track->twist = rolling.roll;
}

/* The piece that holds an arc length; the first and last go on for ever. */
FUNC int find_piece(GLOBAL const int64_t *starts, int count, int64_t at)
{
    int low = 0;
    while (count > 1) {
        int stride = count / 2;
        low = starts[low + stride] <= at ? low + stride : low;
        count -= stride;
    }
    return low;
}
