/* Rigid links along curves. Each round, every link measures how much more track it needs for its
 * pivots to be the right distance apart; then every chain sums that, and sets its slide. */

#include "chain/links.h"

#include "chain/tile.h"
#include "chain/track.h"

/* A link in a hairpin takes a long stretch of track; these only keep the numbers in range. */
#define LEAST_EXCESS (-TICKS_PER_LINK)
#define GREATEST_EXCESS (64 * TICKS_PER_LINK)

FUNC void find_landmarks(ChainTrack *track, GLOBAL const TrackPiece *pieces,
                         GLOBAL const int64_t *starts)
{
    for (int i = 0; i < LANDMARKS; i++) {
        int64_t at = track->length / (2 * LANDMARKS) * (2 * i + 1);
        int piece = find_piece(starts, track->piece_count, at);
        track->attitude.landmarks[i] =
            piece_point(pieces + piece, (float)(at - starts[piece]) * LINKS_PER_TICK).point;
    }
}

KERNEL lay_tracks(int chain, LinkShapes shapes, int guided, int has_normals,
                  GLOBAL const TrackSource *sources, GLOBAL const int *indices,
                  GLOBAL const float *points, GLOBAL const float *normals,
                  GLOBAL TrackPiece *pieces, GLOBAL int64_t *starts, GLOBAL ChainTrack *tracks)
{
    if (sources[chain].guided != guided)
        return;
    int first = sources[chain].first, count = sources[chain].count;
    int last_point = indices[first + count - 1];
    ChainTrack track = {0};
    track.first_piece = sources[chain].first_piece;
    pieces += track.first_piece;
    starts += track.first_piece;
    track.closed = count > 2 && indices[first] == last_point;
    track.start = vec3_load(points, (size_t)indices[first]);
    track.end = vec3_load(points, (size_t)last_point);
    Vertices line = {
        {points, indices + first, count}, track.start, 1 / shapes.length, shapes.grain};
    lay_pieces(&track, &line, normals, has_normals, &shapes, pieces, starts);
    find_landmarks(&track, pieces, starts);
    tracks[chain] = track;
}

/* The excess has three parts. One stays zero, for the first round; the others are read and written
 * in turn, since a tile reads its neighbours'. */
FUNC size_t excess_start(int rounds, int tile_count, int tile)
{
    return rounds ? ((size_t)(1 + (rounds & 1)) * (size_t)tile_count + (size_t)tile) * TILE : 0;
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

    float missing[LANES];
    Float8 worst = splat8(0.0f);
    int count = min_i(TILE, chain.plan.count - tile.first);
    EACH_EIGHT (own, LANES) {
        Float8 length = first_lanes(missing_length(&tile, own), count - own);
        worst = max8(worst, abs8(length));
        store8(missing + own, length * (float)TICKS_PER_LINK);
    }
    GLOBAL int *next = excess + excess_start(rounds + 1, tile_count, item);
    int64_t sum = 0;
    for (int own = 0; own < count; own++) {
        next[own] = clamp_i(chain.excess[tile.first + own] + (int)missing[own], LEAST_EXCESS,
                            GREATEST_EXCESS);
        sum += next[own];
    }
    tiles[item].excess = sum;
    tiles[item].gap = greatest8(worst);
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
    } else if (plans[chain].shown) {
        state.visible = plans[chain].shown;
        if (plans[chain].from_end)
            state.shift = length - (int64_t)count * TICKS_PER_LINK - sum;
        worst = max_f(worst, abs_f((float)(state.shift - before.shift)) * LINKS_PER_TICK);
    } else {
        state.visible = count_fitting(&state, count, length, tiles,
                                      excess + excess_start(state.rounds, tile_count, first_tile));
    }
    worst = max_f(worst, abs_f((float)(state.slide - before.slide)) * LINKS_PER_TICK);
    state.converged = worst <= tolerance && state.joined == before.joined;
    states[chain] = state;
}

/* Every round of one chain, which then stays in a CPU's cache. */
KERNEL solve_chains(int chain, LinkShapes shapes, int tile_count, GLOBAL const int *tile_chains,
                    GLOBAL const ChainSlots *slots, GLOBAL const ChainTrack *tracks,
                    GLOBAL const ChainPlan *plans, GLOBAL ChainState *states,
                    GLOBAL const TrackPiece *pieces, GLOBAL const int64_t *starts,
                    GLOBAL int *excess, GLOBAL TileState *tiles)
{
    while (!states[chain].converged && states[chain].rounds < MAX_LINK_ROUNDS) {
        for (int tile = 0; tile * TILE < plans[chain].count; tile++)
            measure_links(slots[chain].first_tile + tile, shapes, tile_count, tile_chains, slots,
                          tracks, plans, states, pieces, starts, excess, tiles);
        balance_chains(chain, shapes, tile_count, slots, tracks, plans, excess, tiles, states);
    }
}

/* quat_from_axes(), for eight links. */
FUNC Float8x4 link_orients(const Tile *tile, int own)
{
    Vec3x8 x = unit_or8(pivot_to_pivot(tile, own), ROWS_LOAD(tile->chord, own + 1));
    Vec3x8 y = unit_or8(ROWS_LOAD(tile->side, own + 1), x), z = vec3x8_cross(x, y);
    Float8 flip_z = sign8(z.z), flip_x = sign8(x.x + flip_z * y.y);
    /* Four times the quaternion's product with one of its components that is not small. */
    Float8 own_square = 1.0f + flip_z * z.z + flip_x * (x.x + flip_z * y.y);
    Float8 a = x.y - flip_z * y.x, b = y.z - flip_x * z.y, c = z.x - flip_z * flip_x * x.z;
    Float8 scale = 1.0f / sqrt8(own_square * own_square + a * a + b * b + c * c);
    Mask8 up = less8(splat8(0.0f), flip_z), ahead = less8(splat8(0.0f), flip_x);
    Float8 first = select8(ahead, own_square, a) * scale,
           second = select8(ahead, a, own_square) * scale;
    Float8 third = select8(ahead, c, b) * scale, fourth = select8(ahead, b, c) * scale;
    Float8x4 orients = {select8(up, fourth, first), select8(up, third, second),
                        select8(up, second, third), select8(up, first, fourth)};
    return orients;
}

/* Links that are not paid out wait at the end of the track. */
FUNC void park_links(const Chain *chain, const LinkShapes *shapes, int from, int to,
                     GLOBAL float *points, GLOBAL float *orients)
{
    int last = chain->track.piece_count - 1;
    float distance = (float)(chain->track.length - chain->starts[last]) * LINKS_PER_TICK;
    TrackPoint end = piece_point(chain->pieces + last, distance);
    Vec3 centre = vec3_add_scaled(end.point, end.tangent, 0.5f);
    float roll = chain->plan.roll + chain->plan.twist * (float)chain->plan.count;
    for (int link = from; link < to; link++) {
        vec3_store(points, (size_t)link,
                   vec3_add_scaled(chain->track.start, centre, shapes->length));
        float turns = shapes->joint_roll * (float)link;
        Vec3 side = roll_about(end.tangent, end.normal, turns - floor_f(turns) + roll);
        quat_store(orients, (size_t)link,
                   quat_from_axes(end.tangent, side, vec3_cross(end.tangent, side)));
    }
}

FUNC void write_links(const Tile *tile, Vec3 origin, float scale, int count, GLOBAL float *points,
                      GLOBAL float *orients)
{
    TileRows centres;
    float quaternions[4 * LANES];
    EACH_EIGHT (own, LANES) {
        ROWS_STORE(centres, own,
                   vec3x8_add_scaled(vec3x8_splat(origin), link_centres(tile, own), splat8(scale)));
        Float8x4 fields = link_orients(tile, own);
        Float8x4 pairs = transpose_fours(fields.a, fields.b, fields.c, fields.d);
        store8(quaternions + 4 * own, low_halves8(pairs.a, pairs.b));
        store8(quaternions + 4 * own + 8, low_halves8(pairs.c, pairs.d));
        store8(quaternions + 4 * own + 16, high_halves8(pairs.a, pairs.b));
        store8(quaternions + 4 * own + 24, high_halves8(pairs.c, pairs.d));
    }
    int written = 0;
    for (; written + 8 <= 4 * count; written += 8)
        store8(orients + written, load8(quaternions + written));
    for (; written < 4 * count; written++)
        orients[written] = quaternions[written];
    for (int own = 0; own < count; own++)
        vec3_store(points, (size_t)own, ROWS_GET(centres, own));
}

/* How far, in links, single precision has moved eight links' centres from where they belong. */
FUNC Float8 rounding_of(const Tile *tile, int own, Vec3 origin, float scale)
{
    Vec3x8 start = vec3x8_splat(origin), out = vec3x8_scale(link_centres(tile, own), splat8(scale));
    Vec3x8 lost = vec3x8_sub(vec3x8_sub(vec3x8_add(start, out), start), out);
    return sqrt8(vec3x8_dot(lost, lost)) * (1 / scale);
}

/* Measures the tile's visible links, and the joints between them. Neighbours may be rounded in
 * opposite directions. */
FUNC void inspect_links(const Tile *tile, const Chain *chain, float scale, GLOBAL TileState *found)
{
    const ChainState *state = &chain->state;
    int links = min_i(state->visible - tile->first, TILE), tight = 0;
    int joints = links - (tile->first + links == state->visible && !state->joined);
    Float8 gap = splat8(0.0f), bend = gap;
    EACH_EIGHT (own, LANES) {
        Float8 cosine =
            vec3x8_dot(ROWS_LOAD(tile->chord, own + 1), ROWS_LOAD(tile->chord, own + 2));
        Float8 versine = first_lanes(1.0f - cosine, joints - own);
        Float8 miss = abs8(missing_length(tile, own)) +
                      2.0f * rounding_of(tile, own, chain->track.start, scale);
        gap = max8(gap, first_lanes(miss, links - own));
        bend = max8(bend, versine);
        tight += lane_count(lanes_less(splat8(1 - chain->plan.tight_cosine), versine));
    }
    found->gap = greatest8(gap);
    found->bend_cosine = 1 - greatest8(bend);
    found->tight_joints = tight;
}

KERNEL place_links(int item, LinkShapes shapes, int tile_count, GLOBAL const int *tile_chains,
                   GLOBAL const ChainSlots *slots, GLOBAL const ChainTrack *tracks,
                   GLOBAL const ChainPlan *plans, GLOBAL const ChainState *states,
                   GLOBAL const TrackPiece *pieces, GLOBAL const int64_t *starts,
                   GLOBAL const int *excess, GLOBAL TileState *tiles, GLOBAL float *points,
                   GLOBAL float *orients, GLOBAL int32_t *visible)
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
    visible += slot.first_link;
    for (int link = tile.first; link < end; link++)
        visible[link] = link >= chain.plan.first_shown && link < chain.state.visible;

    if (tile.first < solved_end) {
        shape_tile(&tile, &chain, &shapes, tiles[item].excess_before);
        write_links(&tile, chain.track.start, shapes.length, solved_end - tile.first,
                    points + 3 * (size_t)tile.first, orients + 4 * (size_t)tile.first);
        inspect_links(&tile, &chain, shapes.length, tiles + item);
    }
    if (solved_end < end)
        park_links(&chain, &shapes, solved_end, end, points, orients);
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

/* The pieces of torn chains are solved as chains of their own. This puts their links back in order.
 */
KERNEL gather_links(int link, GLOBAL const LinkSource *sources, GLOBAL const float *piece_points,
                    GLOBAL const float *piece_orients, GLOBAL const int32_t *piece_visible,
                    GLOBAL float *points, GLOBAL float *orients, GLOBAL int32_t *visible)
{
    size_t from = (size_t)sources[link].link;
    Quat orient = quat_load(piece_orients, from);
    vec3_store(points, (size_t)link, vec3_load(piece_points, from));
    quat_store(orients, (size_t)link,
               sources[link].turned_over ? quat_multiply(orient, quat(1, 0, 0, 0)) : orient);
    visible[link] = piece_visible[from] && !sources[link].lost;
}
