/* Lays the track that a chain's joints run on: its curve, with each corner rounded by an arc.
 * Links cannot fold into a sharp corner, and on arcs the solve converges in a few rounds.
 *
 * Each vertex starts a piece, and the last one ends the track. Vertices are taken in batches, so
 * that all but the running sums is done eight at a time. */
#pragma once

#include "chain/links.h"
#include "lib/lanes.h"
#include "lib/polyline.h"

#define FAR_AWAY 1e9f
#define RATE_WINDOW 0.25f
#define LONGEST_TRACK ((int64_t)1 << 60)
#define BATCH 32

/* A curve, measured in links from its start. */
typedef struct {
    Polyline curve;
    Vec3 origin;
    float scale, grain;
} Vertices;

/* Moves by `step` to the next vertex that is somewhere else; false if there is none. */
FUNC bool vertices_next(const Vertices *line, int step, int *position, Vec3 *point)
{
    if (*position < line->curve.count)
        *position = polyline_next(line->curve, *position, step, line->grain);
    if (*position < 0 || *position >= line->curve.count)
        return false;
    *point =
        vec3_scale(vec3_sub(polyline_point(line->curve, *position), line->origin), line->scale);
    return true;
}

typedef struct {
    float x[BATCH + 16], y[BATCH + 16], z[BATCH + 16];
} BatchRows;

typedef struct {
    int count;
    BatchRows vertex;  /* from the one before the batch to the one after */
    BatchRows given;   /* the curve's own normals */
    BatchRows heading; /* of the segment before each vertex, and the one after the last */
    float segment[BATCH + 8];
    BatchRows leaving, origin, tangent, inward, normal;
    BatchRows turned; /* `inward` at the end of the previous arc */
    float cut[BATCH], arc[BATCH], curvature[BATCH];
    float half_cosine[BATCH], half_sine[BATCH];
    /* The carried normal's parts along `inward` and across it. */
    float carried_in[BATCH], carried_across[BATCH];
    float roll[BATCH], usable[BATCH]; /* of the given normal; the square of its usable part */
} Batch;

/* What is carried from one batch to the next. */
typedef struct {
    int position;
    Vec3 before, here; /* the vertex before the next to be laid, and that one */
    Vec3 turned;
    float carried_in, carried_across;
    float unfinished; /* the last piece's length, up to the next vertex */
    float roll, rate;
    float overbend;
    float max_bend;
    int laid;
    bool ended;
} Laying;

/* A loop goes on to its second vertex. An open end is followed by itself, and so is not rounded. */
FUNC void read_batch(Batch *batch, Laying *laying, const Vertices *line,
                     GLOBAL const float *normals, int has_normals, bool closed)
{
    Vec3 before = laying->before, here = laying->here;
    int count = 0;
    ROWS_SET(batch->vertex, 0, before);
    for (; count < BATCH && !laying->ended; count++) {
        int position = min_i(laying->position, line->curve.count - 1);
        ROWS_SET(batch->vertex, count + 1, here);
        if (has_normals)
            ROWS_SET(batch->given, count,
                     vec3_load(normals, (size_t)line->curve.indices[position]));
        before = here;
        /* Even a curve that stays in one place gets a piece. */
        laying->ended =
            !vertices_next(line, 1, &laying->position, &here) && laying->laid + count > 0;
    }
    if (laying->ended && closed) {
        laying->position = 0;
        vertices_next(line, 1, &laying->position, &here);
    }
    ROWS_STORE(batch->vertex, count + 1, vec3x8_splat(here));
    ROWS_STORE(batch->vertex, (count + 7) / 8 * 8 + 1, vec3x8_splat(here));
    ROWS_STORE(batch->given, count, vec3x8_splat(here));
    batch->count = count;
    laying->before = before;
    laying->here = here;
}

FUNC Vec3x8 perpendicular8(Vec3x8 unit)
{
    Float8 zero = splat8(0.0f);
    return vec3x8_select(less8(abs8(unit.z), abs8(unit.x)), vec3x8(-unit.y, unit.x, zero),
                         vec3x8(zero, -unit.z, unit.y));
}

/* Corners are rounded in short passes, since a CPU cannot overlap the waits of long ones. */
FUNC void measure_segments(Batch *batch, int lane)
{
    Vec3x8 span = vec3x8_sub(ROWS_LOAD(batch->vertex, lane + 1), ROWS_LOAD(batch->vertex, lane));
    Float8 length = sqrt8(vec3x8_dot(span, span));
    ROWS_STORE(batch->heading, lane, vec3x8_scale(span, 1.0f / length));
    store8(batch->segment + lane, length);
}

FUNC void find_corners(Batch *batch, int lane, float rounding)
{
    Float8 in_length = load8(batch->segment + lane), out_length = load8(batch->segment + lane + 1);
    Float8 zero = splat8(0.0f);
    Vec3x8 out_or_x = vec3x8_select(less8(zero, out_length), ROWS_LOAD(batch->heading, lane + 1),
                                    vec3x8_splat(vec3(1, 0, 0)));
    Vec3x8 in = vec3x8_select(less8(zero, in_length), ROWS_LOAD(batch->heading, lane), out_or_x);
    Vec3x8 out = vec3x8_select(less8(zero, out_length), out_or_x, in);
    Vec3x8 sum = vec3x8_add(in, out), change = vec3x8_sub(out, in);
    Float8 cut = min8(splat8(rounding), 0.5f * min8(in_length, out_length));
    ROWS_STORE(batch->origin, lane,
               vec3x8_add_scaled(ROWS_LOAD(batch->vertex, lane + 1), in, -cut));
    ROWS_STORE(batch->tangent, lane, in);
    ROWS_STORE(batch->leaving, lane, out);
    store8(batch->cut + lane, cut);
    store8(batch->half_cosine + lane, 0.5f * sqrt8(vec3x8_dot(sum, sum)));
    store8(batch->half_sine + lane, 0.5f * sqrt8(vec3x8_dot(change, change)));
}

FUNC void size_arcs(Batch *batch, int lane)
{
    Float8 cosine = load8(batch->half_cosine + lane), sine = load8(batch->half_sine + lane);
    /* Small angles come from the arcsine's series, which keeps all their digits. */
    Float8 square = sine * sine, over_sine = 1.0f + square * (1.0f / 6 + square * 0.075f);
    Mask8 is_small = less8(sine, splat8(0.1f));
    if (mask_bits(is_small) != 255)
        over_sine = select8(is_small, over_sine, quadrant_angle8(sine, cosine) / sine);
    Float8 arc = max8(2.0f * load8(batch->cut + lane) * cosine * over_sine, splat8(1e-9f));
    store8(batch->arc + lane, arc);
    store8(batch->curvature + lane, 2.0f * sine * over_sine / arc);
}

FUNC void aim_arcs(Batch *batch, int lane)
{
    Vec3x8 in = ROWS_LOAD(batch->tangent, lane), out = ROWS_LOAD(batch->leaving, lane);
    Float8 cosine = load8(batch->half_cosine + lane), sine = load8(batch->half_sine + lane);
    Vec3x8 sum = vec3x8_add(in, out), change = vec3x8_sub(out, in);
    /* Whichever of the two is further from the incoming direction keeps more digits. */
    Vec3x8 inward = reject8(reject8(vec3x8_select(less8(sine, cosine), change, sum), in), in);
    inward = vec3x8_select(less8(splat8(1e-14f), vec3x8_dot(inward, inward)), inward,
                           perpendicular8(in));
    inward = unit_or8(inward, inward);
    ROWS_STORE(batch->inward, lane, inward);
    ROWS_STORE(batch->turned, lane + 1,
               combine8(inward, vec3x8_dot(out, in), in, -vec3x8_dot(out, inward)));
}

FUNC void round_corners(Batch *batch, float rounding)
{
    EACH_EIGHT (lane, batch->count + 8)
        measure_segments(batch, lane);
    EACH_EIGHT (lane, batch->count)
        find_corners(batch, lane, rounding);
    EACH_EIGHT (lane, batch->count)
        size_arcs(batch, lane);
    EACH_EIGHT (lane, batch->count)
        aim_arcs(batch, lane);
}

/* Through an arc the normal keeps its angle to `inward`; between arcs that angle changes by their
 * planes' angle, which is a product of unit complex numbers. */
FUNC void carry_normals(Batch *batch, Laying *laying)
{
    ROWS_SET(batch->turned, 0, laying->laid ? laying->turned : ROWS_GET(batch->inward, 0));
    EACH_EIGHT (lane, batch->count) {
        Vec3x8 turned = ROWS_LOAD(batch->turned, lane), inward = ROWS_LOAD(batch->inward, lane);
        store8(batch->carried_in + lane, vec3x8_dot(turned, inward));
        store8(batch->carried_across + lane,
               vec3x8_dot(turned, vec3x8_cross(ROWS_LOAD(batch->tangent, lane), inward)));
    }
    float in = laying->carried_in, across = laying->carried_across;
    for (int lane = 0; lane < batch->count; lane++) {
        float next = in * batch->carried_in[lane] - across * batch->carried_across[lane];
        across = in * batch->carried_across[lane] + across * batch->carried_in[lane];
        in = next;
        batch->carried_in[lane] = in;
        batch->carried_across[lane] = across;
    }
    float scale = 1 / sqrt_f(in * in + across * across);
    laying->carried_in = in * scale;
    laying->carried_across = across * scale;
    laying->turned = ROWS_GET(batch->turned, batch->count);
}

/* A given normal belongs to the middle of its vertex's arc. */
FUNC void compare_normals(Batch *batch, int lane, int has_normals)
{
    Vec3x8 tangent = ROWS_LOAD(batch->tangent, lane), inward = ROWS_LOAD(batch->inward, lane);
    Vec3x8 sideways = vec3x8_cross(tangent, inward);
    Float8 in = load8(batch->carried_in + lane), across = load8(batch->carried_across + lane);
    ROWS_STORE(batch->normal, lane, unit_or8(combine8(inward, in, sideways, across), inward));
    if (!has_normals)
        return;
    Vec3x8 given = ROWS_LOAD(batch->given, lane);
    Float8 given_in = load8(batch->half_cosine + lane) * vec3x8_dot(given, inward) -
                      load8(batch->half_sine + lane) * vec3x8_dot(given, tangent);
    Float8 given_across = vec3x8_dot(given, sideways);
    store8(batch->roll + lane,
           turns_to8(in * given_across - across * given_in, in * given_in + across * given_across));
    store8(batch->usable + lane, (given_in * given_in + given_across * given_across) /
                                     max8(vec3x8_dot(given, given), splat8(1e-30f)));
}

/* Moves on `length` links, to where the normal is `turns` from the carried one. */
FUNC void roll_to(Laying *laying, ChainTrack *track, float turns, float length)
{
    float change = wrap_turns(turns - track->first_roll - laying->roll, 1);
    laying->roll += change;
    /* Averaged over part of a link, so that a tiny segment's noise is not a fast twist. */
    laying->rate = length < RATE_WINDOW
                       ? laying->rate + (change - laying->rate * length) * (1 / RATE_WINDOW)
                       : change / length;
    track->least_rate = min_f(track->least_rate, laying->rate);
    track->greatest_rate = max_f(track->greatest_rate, laying->rate);
    track->sharpest_twist = max_f(track->sharpest_twist, abs_f(change));
}

/* A normal that lies along the curve says nothing, and is passed over. A loop ends by meeting its
 * own start, with or without normals. */
FUNC void follow_roll(const Batch *batch, int lane, Laying *laying, ChainTrack *track,
                      int has_normals, float length)
{
    if (track->closed && laying->ended && lane == batch->count - 1) {
        float turns =
            turns_about(ROWS_GET(batch->normal, lane), track->normal, track->attitude.tangent);
        roll_to(laying, track, turns + track->first_roll, length);
    } else if (has_normals && batch->usable[lane] > LEAST_USABLE_NORMAL * LEAST_USABLE_NORMAL) {
        if (track->confidence == 0) {
            track->first_roll = batch->roll[lane];
            track->confidence = normal_confidence(sqrt_f(batch->usable[lane]));
        }
        roll_to(laying, track, batch->roll[lane], length);
    }
}

/* Turning piles up on each arc, and joints work it off along the way. `length` is that of the piece
 * before. */
FUNC void note_bend(Laying *laying, ChainTrack *track, float length, float arc, float curvature)
{
    laying->overbend = max_f(laying->overbend - laying->max_bend * length, 0) + arc * curvature;
    track->overbend = max_f(track->overbend, laying->overbend - laying->max_bend * arc);
}

/* All of eight pieces but their rolls. */
FUNC void write_shapes(const Batch *batch, int lane, ChainTrack *track, GLOBAL TrackPiece *pieces)
{
    Vec3x8 origin = ROWS_LOAD(batch->origin, lane), tangent = ROWS_LOAD(batch->tangent, lane);
    Vec3x8 inward = ROWS_LOAD(batch->inward, lane), normal = ROWS_LOAD(batch->normal, lane);
    Float8 zero = splat8(0.0f);
    Float8x4 one = {origin.x, origin.y, origin.z, tangent.x},
             two = {tangent.y, tangent.z, inward.x, inward.y};
    Float8x4 three = {inward.z, normal.x, normal.y, normal.z};
    Float8x4 four = {load8(batch->arc + lane), load8(batch->curvature + lane), zero, zero};
    int count = batch->count - lane;
    scatter_fields((GLOBAL float *)(pieces + lane), 16, count, one, two);
    scatter_fields((GLOBAL float *)(pieces + lane) + 8, 16, count, three, four);
    Float8 extent = max8(abs8(origin.x), max8(abs8(origin.y), abs8(origin.z)));
    track->extent = max_f(track->extent, greatest8(first_lanes(extent, count)));
}

FUNC void write_pieces(const Batch *batch, Laying *laying, ChainTrack *track, int has_normals,
                       GLOBAL TrackPiece *pieces, GLOBAL int64_t *starts)
{
    EACH_EIGHT (lane, batch->count)
        write_shapes(batch, lane, track, pieces + laying->laid);
    for (int lane = 0; lane < batch->count; lane++) {
        int index = laying->laid++;
        float length = clamp_f(laying->unfinished - batch->cut[lane], 1e-7f, FAR_AWAY);
        float roll = laying->roll;
        follow_roll(batch, lane, laying, track, has_normals, length);
        if (index > 0 && track->length < LONGEST_TRACK) {
            track->length += (int64_t)(length * TICKS_PER_LINK + 0.5f);
            pieces[index - 1].roll_rate = (laying->roll - roll) / max_f(length, 1e-3f);
        }
        if (index > 0)
            track->rounded_off += 2 * batch->cut[lane] - batch->arc[lane];
        if (laying->max_bend > 0)
            note_bend(laying, track, length, batch->arc[lane], batch->curvature[lane]);
        pieces[index].roll = laying->roll;
        starts[index] = track->length;
        laying->unfinished = batch->arc[lane] + (batch->segment[lane + 1] - batch->cut[lane]);
    }
}

/* Writes the pieces and where each starts, then a start that nothing reaches. `normals` is read
 * only if `has_normals`. */
FUNC void lay_pieces(ChainTrack *track, const Vertices *line, GLOBAL const float *normals,
                     int has_normals, const LinkShapes *shapes, GLOBAL TrackPiece *pieces,
                     GLOBAL int64_t *starts)
{
    Laying laying = {0};
    laying.carried_in = 1;
    laying.max_bend = shapes->max_bend;
    int last = line->curve.count - 1;
    if (track->closed)
        vertices_next(line, -1, &last, &laying.before);
    while (!laying.ended) {
        Batch batch;
        read_batch(&batch, &laying, line, normals, has_normals, track->closed);
        round_corners(&batch, shapes->rounding);
        carry_normals(&batch, &laying);
        EACH_EIGHT (lane, batch.count)
            compare_normals(&batch, lane, has_normals);
        if (laying.laid == 0) {
            track->attitude.tangent = ROWS_GET(batch.tangent, 0);
            track->normal = ROWS_GET(batch.normal, 0);
            track->lead = 0.5f * batch.arc[0];
        }
        write_pieces(&batch, &laying, track, has_normals, pieces, starts);
    }
    track->piece_count = laying.laid - 1;
    track->twist = laying.roll;
    starts[track->piece_count] = 2 * LONGEST_TRACK;
}
