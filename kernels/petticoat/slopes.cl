/* Lowers values on a surface until none exceeds a neighbour's by more than their edge allows. Each
 * pass settles every tile within itself, and so carries a low value one tile further. */
#include "petticoat/slopes.h"

#include "lib/maths.h"

enum { MOST_PUSHES = 8 * TILE_POINTS };

/* What each edge allows: its length, or with `keeps_steps` the step that it has now if that is
 * more, so that only a later change spreads. */
KERNEL slopes_measure(int point, int keeps_steps, GLOBAL const float *points,
                      GLOBAL const int32_t *offsets, GLOBAL const int32_t *neighbours,
                      GLOBAL const float *values, GLOBAL float *rises)
{
    Vec3 at = vec3_load(points, (size_t)point);
    for (int i = offsets[point], end = offsets[point + 1]; i < end; i++) {
        float step = keeps_steps ? 1.001f * abs_f(values[neighbours[i]] - values[point]) : 0;
        rises[i] = max_f(vec3_distance(at, vec3_load(points, (size_t)neighbours[i])), step);
    }
}

/* A tile is disturbed by a change to a point beside it: each border has a bit for each of those.
 * One that has not changed lately is the same in `before` and `after` already. */
KERNEL slopes_relax(int tile, int is_first, int member_count, GLOBAL const int32_t *members,
                    GLOBAL const int32_t *offsets, GLOBAL const int32_t *neighbours,
                    GLOBAL const uint8_t *places, GLOBAL const float *rises,
                    GLOBAL const int32_t *border_offsets, GLOBAL const int32_t *borders,
                    GLOBAL const uint32_t *border_points, GLOBAL const uint32_t *had_changed,
                    GLOBAL const float *before, GLOBAL uint32_t *has_changed, GLOBAL float *after)
{
    uint32_t is_disturbed = (uint32_t)is_first;
    for (int i = border_offsets[tile]; i < border_offsets[tile + 1]; i++)
        is_disturbed |= had_changed[borders[i]] & border_points[i];
    int count = is_disturbed ? min_i(member_count - tile * TILE_POINTS, TILE_POINTS) : 0;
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
    has_changed[tile] = changed | lowered;
    for (int place = 0; place < count; place++)
        after[members[place]] = values[place];
}
