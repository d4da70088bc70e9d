/* Lowers values on a surface until none exceeds a neighbour's by more than their edge allows. Each
 * pass settles every tile within itself, and so carries a low value one tile further. */
#include "petticoat/slopes.h"

#include "lib/maths.h"

enum { MOST_PUSHES = 8 * TILE_POINTS };

/* What each edge allows: its length, or with `keeps_steps` the step that it has now if that is
 * more, so that only a later change spreads. The `spare` side is then made ready for that. */
KERNEL slopes_measure(int point, int keeps_steps, int tile_count, GLOBAL const float *points,
                      GLOBAL const int32_t *offsets, GLOBAL const int32_t *neighbours,
                      GLOBAL const float *values, GLOBAL float *rises, GLOBAL float *spare,
                      GLOBAL uint32_t *has_changed)
{
    Vec3 at = vec3_load(points, (size_t)point);
    for (int i = offsets[point], end = offsets[point + 1]; i < end; i++) {
        float step = keeps_steps ? 1.001f * abs_f(values[neighbours[i]] - values[point]) : 0;
        rises[i] = max_f(vec3_distance(at, vec3_load(points, (size_t)neighbours[i])), step);
    }
    if (keeps_steps)
        spare[point] = values[point];
    if (point < tile_count)
        has_changed[point] = 0;
}

/* Each border of a tile has a bit for each of the points beside it. */
typedef struct {
    int member_count;
    GLOBAL const int32_t *members, *offsets, *neighbours;
    GLOBAL const uint8_t *places;
    GLOBAL const float *rises;
    GLOBAL const int32_t *border_offsets, *borders;
    GLOBAL const uint32_t *border_points;
} Tiles;

/* A tile is disturbed by a change to a point beside it. A point that has not changed lately is the
 * same in `before` and `after` already. Returns those that change now. */
FUNC uint32_t relax_tile(const Tiles *tiles, int tile, uint32_t is_disturbed,
                         GLOBAL const uint32_t *had_changed, GLOBAL const float *before,
                         GLOBAL float *after)
{
    GLOBAL const int32_t *members = tiles->members, *offsets = tiles->offsets,
                         *neighbours = tiles->neighbours;
    GLOBAL const uint8_t *places = tiles->places;
    GLOBAL const float *rises = tiles->rises;
    for (int i = tiles->border_offsets[tile]; i < tiles->border_offsets[tile + 1]; i++)
        is_disturbed |= had_changed[tiles->borders[i]] & tiles->border_points[i];
    int count = is_disturbed ? min_i(tiles->member_count - tile * TILE_POINTS, TILE_POINTS) : 0;
    members += (size_t)tile * TILE_POINTS;
    for (uint32_t stale = is_disturbed ? 0 : had_changed[tile]; stale; stale &= stale - 1)
        after[members[lowest_set_bit(stale)]] = before[members[lowest_set_bit(stale)]];

    float values[TILE_POINTS + 1];
    values[IN_ANOTHER_TILE] = -INFINITY;
    uint32_t lowered = 0;
    for (int place = 0; place < count; place++) {
        int point = members[place];
        float value = before[point];
        for (int i = offsets[point], end = offsets[point + 1]; i < end; i++)
            value = min_f(before[neighbours[i]] + rises[i], value);
        values[place] = value;
        lowered |= (uint32_t)(value < before[point]) << place;
    }

    uint32_t changed = 0;
    for (int push = 0; lowered && push < MOST_PUSHES; push++) {
        int place = lowest_set_bit(lowered), point = members[place];
        changed |= lowered;
        lowered &= lowered - 1;
        float own = values[place];
        for (int i = offsets[point], end = offsets[point + 1]; i < end; i++) {
            float most = own + rises[i], was = values[places[i]];
            lowered |= (uint32_t)(most < was) << places[i] % TILE_POINTS;
            values[places[i]] = min_f(most, was);
        }
    }
    for (int place = 0; place < count; place++)
        after[members[place]] = values[place];
    return changed | lowered;
}

KERNEL slopes_relax(int tile, int is_first, int member_count, GLOBAL const int32_t *members,
                    GLOBAL const int32_t *offsets, GLOBAL const int32_t *neighbours,
                    GLOBAL const uint8_t *places, GLOBAL const float *rises,
                    GLOBAL const int32_t *border_offsets, GLOBAL const int32_t *borders,
                    GLOBAL const uint32_t *border_points, GLOBAL const uint32_t *had_changed,
                    GLOBAL const float *before, GLOBAL uint32_t *has_changed, GLOBAL float *after)
{
    Tiles tiles = {member_count, members,        offsets, neighbours,   places,
                   rises,        border_offsets, borders, border_points};
    has_changed[tile] = relax_tile(&tiles, tile, (uint32_t)is_first, had_changed, before, after);
}

/* One item takes an even number of passes, until nothing changes: each has too little to do to be
 * worth a launch. `changes` may be from outside, so they first disturb their own tiles too. */
TEAM_KERNEL slopes_finish(int item, int passes, int member_count, GLOBAL const int32_t *members,
                          GLOBAL const int32_t *offsets, GLOBAL const int32_t *neighbours,
                          GLOBAL const uint8_t *places, GLOBAL const float *rises,
                          GLOBAL const int32_t *border_offsets, GLOBAL const int32_t *borders,
                          GLOBAL const uint32_t *border_points, GLOBAL uint32_t *changes,
                          GLOBAL float *values, GLOBAL uint32_t *spare_changes, GLOBAL float *spare)
{
    Tiles tiles = {member_count, members,        offsets, neighbours,   places,
                   rises,        border_offsets, borders, border_points};
    int tile_count = (member_count + TILE_POINTS - 1) / TILE_POINTS;
    uint32_t goes_on = 1;
    for (int pass = item; pass < passes && goes_on; pass++) {
        GLOBAL uint32_t *had_changed = pass % 2 ? spare_changes : changes,
                        *has_changed = pass % 2 ? changes : spare_changes;
        TEAM_FOR (tile, tile_count)
            has_changed[tile] = relax_tile(&tiles, tile, pass ? 0 : had_changed[tile], had_changed,
                                           pass % 2 ? spare : values, pass % 2 ? values : spare);
        team_sync();
        goes_on = pass % 2 == 0;
        for (int tile = 0; tile < tile_count; tile++)
            goes_on |= has_changed[tile];
    }
}
