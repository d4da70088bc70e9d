/* The shape of a run of links, given where their joints are on the track.
 *
 * A joint is the midpoint of two pivots, which lie along its axis. That axis is at right angles to
 * the side axes of both links, so a link's side axis is at right angles to the chord between its
 * joints as well. The chord and a roll therefore give the side axis, two side axes give a joint's
 * axis, and those give the pivots: no step needs iterating.
 *
 * Lane k holds joint `first - 1 + k` and the link that follows it. */
#pragma once

#include "chain/links.h"
#include "chain/piece8.h"

#define LANES TILE_LANES(VECTOR_ITEMS)
#define TILE TILE_LINKS(VECTOR_ITEMS)

/* With room to read past the last lane. What is found there is never used. */
#define PADDED (LANES + 8)

typedef struct {
    float x[PADDED], y[PADDED], z[PADDED];
} TileRows;

/* One chain, as an item sees it. */
typedef struct {
    ChainTrack track;
    ChainPlan plan;
    ChainState state;
    GLOBAL const TrackPiece *pieces;
    GLOBAL const int64_t *starts;
    GLOBAL const int *excess; /* by link: the ticks of track it takes beyond a straight link's */
} Chain;

typedef struct {
    int first;
    int piece[LANES];
    float distance[LANES]; /* in ticks, along the piece */
    float along[LANES];    /* and along the track */
    float lap[LANES];      /* of a loop, since the chain's first joint; -1, 0 or 1 */
    float link[LANES], roll[LANES];
    float span[PADDED], offset[PADDED];
    TileRows joint, tangent, normal;
    TileRows chord, side;
    TileRows reach; /* from a joint to the previous link's pivot; lane k is joint k + 1 */
} Tile;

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

FUNC int plain_step(const ChainState *state, int link)
{
    return TICKS_PER_LINK - state->slide - (link < state->spare);
}

FUNC int64_t link_step(const Chain *chain, int link)
{
    bool is_real = link >= 0 && link < chain->plan.count;
    return plain_step(&chain->state, link) + (is_real ? chain->excess[link] : 0);
}

FUNC int64_t joint_arc_length(const ChainState *state, int joint, int64_t excess_before)
{
    return (int64_t)joint * (TICKS_PER_LINK - state->slide) - min_i(joint, state->spare) +
           excess_before + state->shift;
}

/* A piece, with where it starts and ends. */
typedef struct {
    int piece;
    int64_t start, end;
} Cursor;

FUNC Cursor cursor_at(const Chain *chain, int64_t at)
{
    int piece = find_piece(chain->starts, chain->track.piece_count, at);
    Cursor cursor = {piece, chain->starts[piece], chain->starts[piece + 1]};
    return cursor;
}

FUNC void put_joint(Tile *tile, int lane, const Chain *chain, Cursor *cursor, int64_t at,
                    bool follows)
{
    while (at >= cursor->end) {
        cursor->start = cursor->end;
        cursor->end = chain->starts[++cursor->piece + 1];
    }
    tile->piece[lane] = cursor->piece;
    tile->distance[lane] = (float)(at - cursor->start);
    if (follows)
        tile->along[lane] = (float)at;
}

/* For a tile that is clear of the chain's ends. `follows` is a constant, so that this loop, which
 * cannot be done eight at a time, is as short as it can be. */
FUNC void put_inner_joints(Tile *tile, const Chain *chain, Cursor cursor, int64_t at, bool follows)
{
    int steps[LANES];
    for (int lane = 0, link = tile->first - 1; lane < LANES; lane++, link++)
        steps[lane] = plain_step(&chain->state, link) + chain->excess[link];
    for (int lane = 0; lane < LANES; at += steps[lane++])
        put_joint(tile, lane, chain, &cursor, at, follows);
}

/* Past the ends of an open chain there are imagined links, so that ends need no special case. */
FUNC void locate_joints(Tile *tile, const Chain *chain, int64_t excess_before)
{
    int count = chain->plan.count, link = tile->first - 1;
    int64_t length = chain->track.length;
    link = link < 0 && chain->state.joined ? count - 1 : link;
    int64_t at =
        joint_arc_length(&chain->state, tile->first, excess_before) - link_step(chain, link);
    at += link >= tile->first ? length : 0;
    Cursor cursor = cursor_at(chain, at);
    if (!chain->track.closed && link >= 0 && link + LANES <= count) {
        if (chain->plan.follow != 0)
            put_inner_joints(tile, chain, cursor, at, true);
        else
            put_inner_joints(tile, chain, cursor, at, false);
        return;
    }
    for (int lane = 0, lap = 0; lane < LANES; lane++) {
        if (chain->track.closed && (at < 0 || at >= length || link == count)) {
            bool seam = chain->state.joined && link == count;
            link = seam ? 0 : link;
            lap = seam ? 0 : clamp_i(lap + (at >= length) - (at < 0), -1, 1);
            at = seam ? chain->state.shift : (at % length + length) % length;
            cursor = cursor_at(chain, at);
        }
        tile->lap[lane] = (float)lap;
        put_joint(tile, lane, chain, &cursor, at, true);
        at += link_step(chain, link++);
    }
}

FUNC bool is_crowded(Crowding crowding)
{
    return crowding.near != 0 || crowding.far != 0;
}

/* What most chains do not need has loops of its own, which they skip. */
FUNC void size_links(Tile *tile, const Chain *chain, const LinkShapes *shapes)
{
    float count = (float)chain->plan.count;
    float slide = (float)chain->state.slide * LINKS_PER_TICK;
    bool alike = shapes->model_count == 1;
    float offset = alike ? shapes->offsets[0] : 0;
    EACH_EIGHT (lane, LANES) {
        store8(tile->link + lane, count_from8(tile->first - 1 + lane));
        store8(tile->span + lane, splat8(shapes->spans[0]));
        store8(tile->offset + lane, splat8(min_f(slide, shapes->max_slide) + offset));
    }
    EACH_EIGHT (lane, chain->state.joined ? LANES : 0) {
        Float8 link = load8(tile->link + lane);
        store8(tile->link + lane, select8(less8(link, splat8(0.0f)), link + count,
                                          select8(less8(link, splat8(count)), link, link - count)));
    }
    EACH_EIGHT (lane, is_crowded(chain->plan.crowded_slide) ? LANES : 0) {
        Float8 far = load8(tile->link + lane) * (1 / count), near = 1.0f - far;
        Float8 slid = slide + CROWDING_AT(chain->plan.crowded_slide, near, far);
        store8(tile->offset + lane, clamp8(slid, 0, shapes->max_slide) + offset);
    }
    for (int lane = 0; lane < LANES && !alike; lane++) {
        int model = ((int)tile->link[lane] + chain->plan.first_model + shapes->model_count) %
                    shapes->model_count;
        tile->span[lane] = shapes->spans[model];
        tile->offset[lane] += shapes->offsets[model];
    }
    EACH_EIGHT (lane, shapes->hinged ? LANES : 0) {
        store8(tile->span + lane, load8(tile->span + lane) - load8(tile->offset + lane));
        store8(tile->offset + lane, splat8(0.0f));
    }
}

FUNC void sample_track(Tile *tile, int lane, const Chain *chain, float mean_rate)
{
    Float8 distance = load8(tile->distance + lane) * LINKS_PER_TICK;
    TrackPoint8 at =
        piece_points8((GLOBAL const float *)chain->pieces, 16, tile->piece + lane, distance);
    ROWS_STORE(tile->joint, lane, at.point);
    ROWS_STORE(tile->tangent, lane, at.tangent);
    ROWS_STORE(tile->normal, lane, at.normal);
    store8(tile->roll + lane, chain->plan.follow == 0
                                  ? splat8(0.0f)
                                  : at.roll - mean_rate * load8(tile->along + lane));
}

/* A loop's carried normal starts afresh where its track does, which may be under any link. */
FUNC void join_laps(Tile *tile, float twist)
{
    SinCos_f turn = sincos_turns_f(-twist);
    EACH_EIGHT (lane, LANES) {
        Float8 lap = load8(tile->lap + lane);
        Vec3x8 normal = ROWS_LOAD(tile->normal, lane);
        ROWS_STORE(tile->normal, lane,
                   combine8(normal, 1.0f + abs8(lap) * (turn.cosine - 1),
                            vec3x8_cross(ROWS_LOAD(tile->tangent, lane), normal), lap * turn.sine));
    }
}

/* The track's normal at a joint, after the smallest turn from its tangent to a chord. */
FUNC Vec3x8 normal_on_chord(const Tile *tile, int lane, Vec3x8 chord)
{
    Vec3x8 normal = ROWS_LOAD(tile->normal, lane);
    Vec3x8 sum = vec3x8_add(ROWS_LOAD(tile->tangent, lane), chord);
    Float8 square = max8(vec3x8_dot(sum, sum), splat8(1e-12f));
    return vec3x8_add_scaled(normal, sum, -2.0f * vec3x8_dot(normal, sum) / square);
}

FUNC Vec3x8 joint_to_joint(const Tile *tile, int lane)
{
    return vec3x8_sub(ROWS_LOAD(tile->joint, lane + 1), ROWS_LOAD(tile->joint, lane));
}

FUNC void find_chords(Tile *tile, int lane)
{
    ROWS_STORE(tile->chord, lane,
               unit_or8(joint_to_joint(tile, lane), ROWS_LOAD(tile->tangent, lane)));
}

/* Leaves the track's normal on each chord in `side`, at any length. Where the track coils within a
 * link its two ends disagree, and each joint takes half. */
FUNC void find_sides(Tile *tile, int lane, const Chain *chain)
{
    Vec3x8 chord = ROWS_LOAD(tile->chord, lane);
    /* But a loop's carried normal does not come back to where it started. */
    float before_seam = chain->track.closed ? (float)chain->plan.count - 1 : -2;
    Float8 share = min8(abs8(load8(tile->link + lane) - before_seam), splat8(0.999f));
    ROWS_STORE(tile->side, lane,
               vec3x8_add_scaled(normal_on_chord(tile, lane, chord),
                                 normal_on_chord(tile, lane + 1, chord), share));
}

/* Of the rolls of eight links, from the track's normal. */
FUNC void roll_angles(const Tile *tile, int lane, const ChainPlan *plan, float joint_roll,
                      Float8 *cosine, Float8 *sine)
{
    Float8 link = load8(tile->link + lane);
    Float8 turns = wrap_turns8(joint_roll * link) + plan->roll + plan->twist * link +
                   plan->follow * load8(tile->roll + lane);
    if (is_crowded(plan->crowded_twist)) {
        float joints = (float)max_i(plan->count - 1, 1);
        Float8 far = link * (1 / joints), near = 1.0f - far;
        turns = turns + joints * CROWDING_UP_TO(plan->crowded_twist, near, far);
    }
    Float8 half_angle = PI_F * wrap_turns8(turns), square = half_angle * half_angle;
    Float8 half_sine = half_angle * SINC_SERIES(square);
    *cosine = 1.0f - 2.0f * half_sine * half_sine;
    *sine = 2.0f * half_sine * COSINE_SERIES(square);
}

/* Quarter turns and nothing else come round again after eight links. */
FUNC void roll_sides(Tile *tile, const Chain *chain, float joint_roll)
{
    const ChainPlan *plan = &chain->plan;
    bool repeats = joint_roll == 0.25f && plan->twist == 0 && plan->follow == 0 &&
                   !is_crowded(plan->crowded_twist) && !chain->state.joined;
    Float8 cosine = splat8(1.0f), sine = splat8(0.0f);
    EACH_EIGHT (lane, LANES) {
        if (lane == 0 || !repeats)
            roll_angles(tile, lane, plan, joint_roll, &cosine, &sine);
        Vec3x8 normal = ROWS_LOAD(tile->side, lane);
        ROWS_STORE(
            tile->side, lane,
            combine8(normal, cosine, vec3x8_cross(ROWS_LOAD(tile->chord, lane), normal), sine));
    }
}

FUNC void find_pivots(Tile *tile, int lane)
{
    Vec3x8 chord = ROWS_LOAD(tile->chord, lane);
    Vec3x8 axis =
        unit_or8(vec3x8_cross(ROWS_LOAD(tile->side, lane), ROWS_LOAD(tile->side, lane + 1)), chord);
    Float8 forwards = sign8(vec3x8_dot(axis, vec3x8_add(chord, ROWS_LOAD(tile->chord, lane + 1))));
    ROWS_STORE(tile->reach, lane,
               vec3x8_scale(axis, 0.5f * forwards * load8(tile->offset + lane + 1)));
}

FUNC void clear_padding(Tile *tile)
{
    Vec3x8 zero = vec3x8_splat(vec3(0, 0, 0));
    ROWS_STORE(tile->joint, LANES, zero);
    ROWS_STORE(tile->tangent, LANES, zero);
    ROWS_STORE(tile->normal, LANES, zero);
    ROWS_STORE(tile->chord, LANES, zero);
    ROWS_STORE(tile->side, LANES, zero);
    ROWS_STORE(tile->reach, LANES, zero);
    store8(tile->span + LANES, zero.x);
    store8(tile->offset + LANES, zero.x);
}

ROUTINE void shape_tile(Tile *tile, const Chain *chain, const LinkShapes *shapes,
                        int64_t excess_before)
{
    float mean_rate = chain->track.twist / (float)chain->track.length;
    clear_padding(tile);
    locate_joints(tile, chain, excess_before);
    size_links(tile, chain, shapes);
    EACH_EIGHT (lane, LANES)
        sample_track(tile, lane, chain, mean_rate);
    if (chain->track.closed && chain->state.shift)
        join_laps(tile, chain->track.twist);
    EACH_EIGHT (lane, LANES)
        find_chords(tile, lane);
    EACH_EIGHT (lane, LANES)
        find_sides(tile, lane, chain);
    roll_sides(tile, chain, shapes->joint_roll);
    EACH_EIGHT (lane, LANES)
        find_pivots(tile, lane);
}

/* From first pivot to last, for eight of the tile's own links, which are counted from 0. */
FUNC Vec3x8 pivot_to_pivot(const Tile *tile, int own)
{
    return vec3x8_add(joint_to_joint(tile, own + 1),
                      vec3x8_add(ROWS_LOAD(tile->reach, own), ROWS_LOAD(tile->reach, own + 1)));
}

/* How much further apart their pivots should be. */
FUNC Float8 missing_length(const Tile *tile, int own)
{
    Vec3x8 between = pivot_to_pivot(tile, own);
    return clamp8(load8(tile->span + own + 1) - sqrt8(vec3x8_dot(between, between)), -8, 8);
}

FUNC Vec3x8 link_centres(const Tile *tile, int own)
{
    Vec3x8 joints = vec3x8_add(ROWS_LOAD(tile->joint, own + 1), ROWS_LOAD(tile->joint, own + 2));
    Vec3x8 lean = vec3x8_sub(ROWS_LOAD(tile->reach, own + 1), ROWS_LOAD(tile->reach, own));
    return vec3x8_scale(vec3x8_add(joints, lean), splat8(0.5f));
}
