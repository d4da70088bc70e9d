/* The shape of a run of links, given where their joints are on the track.
 *
 * A joint is the midpoint of two pivots, which lie along its axis. That axis is at right angles to
 * the side axes of both links, so a link's side axis is at right angles to the chord between its
 * joints as well. The chord and a roll therefore give the side axis, two side axes give a joint's
 * axis, and those give the pivots: no step needs iterating.
 *
 * Lane k holds joint `first - 1 + k` and the link that follows it. Each step is a plain loop over
 * the lanes, which compilers turn into vector instructions. */
#pragma once

#include "chain/track.h"

#define LANES TILE_LANES(VECTOR_ITEMS)
#define TILE TILE_LINKS(VECTOR_ITEMS)

/* With room to read one lane past the last. */
typedef struct {
    float x[LANES + 8], y[LANES + 8], z[LANES + 8];
} Vec3Lanes;

FUNC Vec3 lane_get(const Vec3Lanes *lanes, int lane)
{
    return vec3(lanes->x[lane], lanes->y[lane], lanes->z[lane]);
}

FUNC void lane_set(Vec3Lanes *lanes, int lane, Vec3 value)
{
    lanes->x[lane] = value.x;
    lanes->y[lane] = value.y;
    lanes->z[lane] = value.z;
}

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
    int link[LANES], piece[LANES];
    float distance[LANES]; /* along the piece */
    float along[LANES];    /* the track */
    float span[LANES], offset[LANES + 8], roll[LANES];
    Vec3Lanes joint, tangent, normal;
    Vec3Lanes chord, side;
    Vec3Lanes reach; /* from a joint to the previous link's pivot; lane k is joint k + 1 */
} Tile;

FUNC int link_excess(const Chain *chain, int link)
{
    bool solved = chain->state.rounds > 0 && link >= 0 && link < chain->plan.count;
    return solved ? chain->excess[link] : 0;
}

FUNC int64_t link_step(const Chain *chain, int link)
{
    return TICKS_PER_LINK - chain->state.slide - (link < chain->state.spare) +
           link_excess(chain, link);
}

FUNC int64_t joint_arc_length(const ChainState *state, int joint, int64_t excess_before)
{
    return (int64_t)joint * (TICKS_PER_LINK - state->slide) - min_i(joint, state->spare) +
           excess_before;
}

/* Past the ends of an open chain there are imagined links, so that ends need no special case. */
FUNC void locate_joints(Tile *tile, const Chain *chain, int64_t excess_before)
{
    int count = chain->plan.count, link = tile->first - 1;
    int64_t length = chain->track.length;
    link = link < 0 && chain->state.joined ? count - 1 : link;
    int64_t at =
        joint_arc_length(&chain->state, tile->first, excess_before) - link_step(chain, link);
    int piece = find_piece(chain->starts, chain->track.piece_count, at);
    for (int lane = 0; lane < LANES; lane++) {
        if (chain->track.closed && (at < 0 || at >= length || link == count)) {
            bool seam = chain->state.joined && link == count;
            link = seam ? 0 : link;
            at = seam ? 0 : (at % length + length) % length;
            piece = find_piece(chain->starts, chain->track.piece_count, at);
        }
        while (at >= chain->starts[piece + 1])
            piece++;
        tile->link[lane] = link;
        tile->piece[lane] = piece;
        tile->distance[lane] = (float)(at - chain->starts[piece]) * LINKS_PER_TICK;
        tile->along[lane] = (float)at * LINKS_PER_TICK;
        at += link_step(chain, link++);
    }
}

FUNC void size_links(Tile *tile, const Chain *chain, const LinkShapes *shapes)
{
    for (int lane = 0; lane < LANES; lane++) {
        tile->span[lane] = shapes->spans[0];
        tile->offset[lane] = shapes->offsets[0];
    }
    for (int lane = 0; lane < LANES && shapes->model_count > 1; lane++) {
        int model = (tile->link[lane] + shapes->model_count) % shapes->model_count;
        tile->span[lane] = shapes->spans[model];
        tile->offset[lane] = shapes->offsets[model];
    }
    float slide = (float)chain->state.slide * LINKS_PER_TICK;
    float per_link = 1 / (float)chain->plan.count;
    for (int lane = 0; lane < LANES; lane++) {
        float crowded = crowding_at(chain->plan.crowded_slide, (float)tile->link[lane] * per_link);
        tile->offset[lane] += clamp_f(slide + crowded, 0, shapes->max_slide);
    }
    tile->offset[LANES] = 0;
}

FUNC void sample_track(Tile *tile, const Chain *chain)
{
    float mean_rate = chain->track.twist / ((float)chain->track.length * LINKS_PER_TICK);
    for (int lane = 0; lane < LANES; lane++) {
        GLOBAL const TrackPiece *piece = chain->pieces + tile->piece[lane];
        TrackPoint at = piece_point(piece, tile->distance[lane]);
        lane_set(&tile->joint, lane, at.point);
        lane_set(&tile->tangent, lane, at.tangent);
        lane_set(&tile->normal, lane, at.normal);
        tile->roll[lane] =
            piece->roll + piece->roll_rate * tile->distance[lane] - mean_rate * tile->along[lane];
    }
    lane_set(&tile->joint, LANES, vec3(0, 0, 0));
    lane_set(&tile->tangent, LANES, vec3(0, 0, 0));
    lane_set(&tile->normal, LANES, vec3(0, 0, 0));
}

/* Branch-free vec3_unit_or(). */
FUNC Vec3 direction_or(Vec3 a, Vec3 fallback)
{
    float square = vec3_length_squared(a);
    bool usable = square > 1e-12f;
    float scale = 1 / sqrt_f(usable ? square : 1);
    return vec3(usable ? a.x * scale : fallback.x, usable ? a.y * scale : fallback.y,
                usable ? a.z * scale : fallback.z);
}

FUNC Vec3 rolled_side(Vec3 axis, Vec3 normal, int link, float roll)
{
    return roll_about(axis, normal, 0.25f * (float)(link & 3) + roll);
}

/* The track's normal at a joint, after the smallest turn from its tangent to a chord. */
FUNC Vec3 normal_on_chord(const Tile *tile, int lane, Vec3 chord)
{
    Vec3 normal = lane_get(&tile->normal, lane);
    Vec3 sum = vec3_add(lane_get(&tile->tangent, lane), chord);
    float share = 2 * vec3_dot(normal, sum) / max_f(vec3_length_squared(sum), 1e-12f);
    return vec3_add_scaled(normal, sum, -share);
}

FUNC void find_sides(Tile *tile, const Chain *chain)
{
    ChainPlan plan = chain->plan;
    float joints = (float)max_i(plan.count - 1, 1), per_joint = 1 / joints;
    /* A loop's carried normal does not come back to where it started. */
    int before_seam = chain->track.closed ? plan.count - 1 : -2;
    for (int lane = 0; lane < LANES; lane++) {
        Vec3 chord = vec3_sub(lane_get(&tile->joint, lane + 1), lane_get(&tile->joint, lane));
        chord = direction_or(chord, lane_get(&tile->tangent, lane));
        /* Where the track coils within a link its ends disagree, and each joint takes half. */
        Vec3 first = normal_on_chord(tile, lane, chord);
        Vec3 both = vec3_add_scaled(first, normal_on_chord(tile, lane + 1, chord),
                                    tile->link[lane] == before_seam ? 0.0f : 1.0f);
        Vec3 normal = direction_or(both, first);

        float link = (float)tile->link[lane];
        float roll = plan.roll + plan.twist * link + plan.follow * tile->roll[lane] +
                     joints * crowding_up_to(plan.crowded_twist, link * per_joint);
        lane_set(&tile->chord, lane, chord);
        lane_set(&tile->side, lane, rolled_side(chord, normal, tile->link[lane], roll));
    }
    lane_set(&tile->chord, LANES, vec3(0, 0, 0));
    lane_set(&tile->side, LANES, vec3(0, 0, 0));
}

FUNC void find_pivots(Tile *tile)
{
    for (int lane = 0; lane < LANES; lane++) {
        Vec3 chord = lane_get(&tile->chord, lane);
        Vec3 axis = vec3_cross(lane_get(&tile->side, lane), lane_get(&tile->side, lane + 1));
        axis = direction_or(axis, chord);
        float forwards = vec3_dot(axis, vec3_add(chord, lane_get(&tile->chord, lane + 1)));
        float reach = (forwards < 0 ? -0.5f : 0.5f) * tile->offset[lane + 1];
        lane_set(&tile->reach, lane, vec3_scale(axis, reach));
    }
}

FUNC void shape_tile(Tile *tile, const Chain *chain, const LinkShapes *shapes,
                     int64_t excess_before)
{
    locate_joints(tile, chain, excess_before);
    size_links(tile, chain, shapes);
    sample_track(tile, chain);
    find_sides(tile, chain);
    find_pivots(tile);
}

/* From the first pivot of the tile's link number `own`, counted from 0, to its last. */
FUNC Vec3 pivot_to_pivot(const Tile *tile, int own)
{
    Vec3 chord = vec3_sub(lane_get(&tile->joint, own + 2), lane_get(&tile->joint, own + 1));
    return vec3_add(chord, vec3_add(lane_get(&tile->reach, own), lane_get(&tile->reach, own + 1)));
}

FUNC Vec3 link_centre(const Tile *tile, int own)
{
    Vec3 joints = vec3_add(lane_get(&tile->joint, own + 1), lane_get(&tile->joint, own + 2));
    Vec3 lean = vec3_sub(lane_get(&tile->reach, own + 1), lane_get(&tile->reach, own));
    return vec3_scale(vec3_add(joints, lean), 0.5f);
}
