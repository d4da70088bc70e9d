/* Rigid links along curves. Each round, every link measures how much more track it needs for its
 * pivots to be the right distance apart; then every chain sums that, and sets its slide. */

#include "chain/links.h"

#include "chain/tile.h"

/* A link in a hairpin takes a long stretch of track; these only keep the numbers in range. */
#define LEAST_EXCESS (-TICKS_PER_LINK)
#define GREATEST_EXCESS (64 * TICKS_PER_LINK)

KERNEL lay_tracks(int chain, LinkShapes shapes, int has_normals, GLOBAL const int *offsets,
                  GLOBAL const int *indices, GLOBAL const float *points,
                  GLOBAL const float *normals, GLOBAL TrackPiece *pieces, GLOBAL int64_t *starts,
                  GLOBAL ChainTrack *tracks)
{
    int first = offsets[chain], count = offsets[chain + 1] - first;
    int last_point = indices[first + count - 1];
    ChainTrack track = {0};
    track.first_piece = first;
    track.closed = count > 2 && indices[first] == last_point;
    track.start = vec3_load(points, (size_t)indices[first]);
    track.end = vec3_load(points, (size_t)last_point);
    Polyline line = {indices + first, points, count, track.start, 1 / shapes.length};
    lay_pieces(&track, line, normals, has_normals, shapes.rounding, pieces + first, starts + first);
    tracks[chain] = track;
}

/* The excess has two halves, read and written in turn, since a tile reads its neighbours'. */
FUNC size_t excess_start(int rounds, int tile_count, int tile)
{
    return ((size_t)(rounds & 1) * (size_t)tile_count + (size_t)tile) * TILE;
}

FUNC Chain chain_view(ChainTrack track, ChainPlan plan, ChainState state,
                      GLOBAL const TrackPiece *pieces, GLOBAL const int64_t *starts,
                      GLOBAL const int *excess)
{
    Chain chain = {track, plan, state, pieces + track.first_piece, starts + track.first_piece,
                   excess};
    return chain;
}

KERNEL measure_links(int item, LinkShapes shapes, int tile_count, GLOBAL const int *tile_chains,
                     GLOBAL const ChainSlots *slots, GLOBAL const ChainTrack *tracks,
                     GLOBAL const ChainPlan *plans, GLOBAL const ChainState *states,
                     GLOBAL const TrackPiece *pieces, GLOBAL const int64_t *starts,
                     GLOBAL int *excess, GLOBAL TileState *tiles)
{
    int index = tile_chains[item], first_tile = slots[index].first_tile;
    Tile tile;
    tile.first = (item - first_tile) * TILE;
    if (states[index].converged || tile.first >= plans[index].count)
        return;
    int rounds = states[index].rounds;
    Chain chain = chain_view(tracks[index], plans[index], states[index], pieces, starts,
                             excess + excess_start(rounds, tile_count, first_tile));
    shape_tile(&tile, &chain, &shapes, rounds ? tiles[item].excess_before : 0);

    int missing[LANES];
    for (int own = 0; own < TILE; own++) {
        float gap = tile.span[own + 1] - vec3_length(pivot_to_pivot(&tile, own));
        missing[own] = (int)(clamp_f(gap, -8, 8) * TICKS_PER_LINK);
    }
    GLOBAL int *next = excess + excess_start(rounds + 1, tile_count, item);
    int64_t sum = 0;
    int worst = 0, count = min_i(TILE, chain.plan.count - tile.first);
    for (int own = 0; own < count; own++) {
        int value = (rounds ? chain.excess[tile.first + own] : 0) + missing[own];
        value = clamp_i(value, LEAST_EXCESS, GREATEST_EXCESS);
        next[own] = value;
        sum += value;
        worst = max_i(worst, max_i(missing[own], -missing[own]));
    }
    tiles[item].excess = sum;
    tiles[item].gap = (float)worst * LINKS_PER_TICK;
}

/* How many links end on the track, and at least one. */
FUNC int count_fitting(const ChainState *state, int count, int64_t length,
                       GLOBAL const TileState *tiles, GLOBAL const int *excess)
{
    length += (int64_t)(FIT_ALLOWANCE * TICKS_PER_LINK);
    int tile = (count - 1) / TILE;
    while (tile > 0 && joint_arc_length(state, tile * TILE, tiles[tile].excess_before) > length)
        tile--;
    int link = tile * TILE;
    for (int64_t sum = tiles[tile].excess_before; link < count; link++) {
        sum += excess[link];
        if (joint_arc_length(state, link + 1, sum) > length)
            break;
    }
    return max_i(link, 1);
}

KERNEL balance_chains(int chain, LinkShapes shapes, int tile_count, GLOBAL const ChainSlots *slots,
                      GLOBAL const ChainTrack *tracks, GLOBAL const ChainPlan *plans,
                      GLOBAL const int *excess, GLOBAL TileState *tiles, GLOBAL ChainState *states)
{
    ChainState before = states[chain], state = before;
    if (state.converged)
        return;
    int count = plans[chain].count, first_tile = slots[chain].first_tile;
    int64_t sum = 0, length = tracks[chain].length;
    float worst = 0;
    tiles += first_tile;
    for (int tile = 0; tile * TILE < count; tile++) {
        tiles[tile].excess_before = sum;
        sum += tiles[tile].excess;
        worst = max_f(worst, tiles[tile].gap);
    }

    /* No gap can be measured more finely than single precision places the joints. */
    float tolerance = 2e-5f + 4e-7f * tracks[chain].extent;
    state.rounds++;
    if (plans[chain].pinned) {
        set_slide(&state, (int64_t)count * TICKS_PER_LINK + sum - length, count, shapes.max_slide);
        state.joined = tracks[chain].closed && abs_f(state.overrun) < 0.5f * tolerance;
        state.visible = count;
    } else {
        state.visible = count_fitting(&state, count, length, tiles,
                                      excess + excess_start(state.rounds, tile_count, first_tile));
    }
    worst = max_f(worst, abs_f((float)(state.slide - before.slide)) * LINKS_PER_TICK);
    state.converged = worst <= tolerance && state.joined == before.joined;
    states[chain] = state;
}

/* Branch-free quat_from_axes(). */
FUNC Quat link_orient(Vec3 x, Vec3 y)
{
    Vec3 z = vec3_cross(x, y);
    float flip_z = z.z < 0 ? -1 : 1;
    float flip_x = x.x + flip_z * y.y < 0 ? -1 : 1;
    /* Four times the quaternion's product with one of its components that is not small. */
    float own = 1 + flip_z * z.z + flip_x * (x.x + flip_z * y.y);
    float a = x.y - flip_z * y.x, b = y.z - flip_x * z.y, c = z.x - flip_z * flip_x * x.z;
    float scale = 1 / sqrt_f(own * own + a * a + b * b + c * c);
    own *= scale;
    a *= scale;
    b *= scale;
    c *= scale;
    bool up = flip_z > 0, ahead = flip_x > 0;
    return quat(up ? (ahead ? b : c) : (ahead ? own : a), up ? (ahead ? c : b) : (ahead ? a : own),
                up ? (ahead ? a : own) : (ahead ? c : b), up ? (ahead ? own : a) : (ahead ? b : c));
}

/* Links that are not paid out wait at the end of the track. */
FUNC void park_links(const Chain *chain, float scale, int from, int to, GLOBAL float *points,
                     GLOBAL float *orients)
{
    int last = chain->track.piece_count - 1;
    float distance = (float)(chain->track.length - chain->starts[last]) * LINKS_PER_TICK;
    TrackPoint end = piece_point(chain->pieces + last, distance);
    Vec3 centre = vec3_add_scaled(end.point, end.tangent, 0.5f);
    float roll = chain->plan.roll + chain->plan.twist * (float)chain->plan.count;
    for (int link = from; link < to; link++) {
        vec3_store(points, (size_t)link, vec3_add_scaled(chain->track.start, centre, scale));
        quat_store(orients, (size_t)link,
                   link_orient(end.tangent, rolled_side(end.tangent, end.normal, link, roll)));
    }
}

/* Writes the tile's first `count` links, and measures the first `shown` and their joints. */
FUNC TileState write_links(const Tile *tile, const Chain *chain, float scale, int count, int shown,
                           GLOBAL float *points, GLOBAL float *orients)
{
    Vec3Lanes centres, vectors;
    float scalars[LANES];
    int gap = 0, bend = 0, tight = 0;
    int joints = shown - (tile->first + shown >= chain->state.visible && !chain->state.joined);
    for (int own = 0; own < TILE; own++) {
        Vec3 between = pivot_to_pivot(tile, own), chord = lane_get(&tile->chord, own + 1);
        Quat orient = link_orient(direction_or(between, chord), lane_get(&tile->side, own + 1));
        lane_set(&centres, own, vec3_add_scaled(chain->track.start, link_centre(tile, own), scale));
        lane_set(&vectors, own, vec3(orient.x, orient.y, orient.z));
        scalars[own] = orient.w;

        /* As whole numbers, since compilers will not vectorise the largest of some floats. */
        float missing = min_f(abs_f(tile->span[own + 1] - vec3_length(between)), 8);
        float cosine = vec3_dot(chord, lane_get(&tile->chord, own + 2));
        gap = max_i(gap, (int)(missing * TICKS_PER_LINK) & -(own < shown));
        bend = max_i(bend, (int)((1 - cosine) * TICKS_PER_LINK) & -(own < joints));
        tight += (own < joints) & (cosine < TIGHT_BEND_COSINE);
    }
    for (int own = 0; own < count; own++) {
        Vec3 vector = lane_get(&vectors, own);
        vec3_store(points, (size_t)own, lane_get(&centres, own));
        quat_store(orients, (size_t)own, quat(vector.x, vector.y, vector.z, scalars[own]));
    }
    TileState measured = {0,     0, (float)gap * LINKS_PER_TICK, 1 - (float)bend * LINKS_PER_TICK,
                          tight, 0};
    return measured;
}

KERNEL place_links(int item, LinkShapes shapes, int tile_count, GLOBAL const int *tile_chains,
                   GLOBAL const ChainSlots *slots, GLOBAL const ChainTrack *tracks,
                   GLOBAL const ChainPlan *plans, GLOBAL const ChainState *states,
                   GLOBAL const TrackPiece *pieces, GLOBAL const int64_t *starts,
                   GLOBAL const int *excess, GLOBAL TileState *tiles, GLOBAL float *points,
                   GLOBAL float *orients)
{
    int index = tile_chains[item];
    ChainSlots slot = slots[index];
    Chain chain =
        chain_view(tracks[index], plans[index], states[index], pieces, starts,
                   excess + excess_start(states[index].rounds, tile_count, slot.first_tile));
    chain.state.visible = min_i(chain.state.visible, slot.capacity);
    Tile tile;
    tile.first = (item - slot.first_tile) * TILE;
    int end = min_i(tile.first + TILE, slot.capacity);
    int solved_end = clamp_i(chain.plan.count, tile.first, max_i(end, tile.first));
    points += 3 * (size_t)slot.first_link;
    orients += 4 * (size_t)slot.first_link;

    if (tile.first < solved_end) {
        shape_tile(&tile, &chain, &shapes, tiles[item].excess_before);
        TileState measured =
            write_links(&tile, &chain, shapes.length, solved_end - tile.first,
                        min_i(chain.state.visible - tile.first, TILE),
                        points + 3 * (size_t)tile.first, orients + 4 * (size_t)tile.first);
        tiles[item].gap = measured.gap;
        tiles[item].bend_cosine = measured.bend_cosine;
        tiles[item].tight_joints = measured.tight_joints;
    }
    if (solved_end < end)
        park_links(&chain, shapes.length, solved_end, end, points, orients);
}

KERNEL sum_up_chains(int chain, GLOBAL const ChainSlots *slots, GLOBAL const TileState *tiles,
                     GLOBAL ChainState *states)
{
    float gap = 0, bend_cosine = 1;
    int tight_joints = 0, visible = min_i(states[chain].visible, slots[chain].capacity);
    tiles += slots[chain].first_tile;
    for (int tile = 0; tile * TILE < visible; tile++) {
        gap = max_f(gap, tiles[tile].gap);
        bend_cosine = min_f(bend_cosine, tiles[tile].bend_cosine);
        tight_joints += tiles[tile].tight_joints;
    }
    states[chain].gap = gap;
    states[chain].bend_cosine = bend_cosine;
    states[chain].tight_joints = tight_joints;
}
