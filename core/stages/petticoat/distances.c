#include "stages/petticoat/distances.h"

#include <float.h>

Distances distances_new(const Surface *surface, Arena *arena)
{
    int count = surface->point_count;
    Distances distances = {surface, ARENA_ARRAY(arena, float, count),
                           ARENA_ARRAY(arena, int32_t, count), ARENA_ARRAY(arena, uint8_t, count)};
    for (int point = 0; distances.values && point < count; point++)
        distances.values[point] = FLT_MAX;
    return distances;
}

static void set(Distances *distances, int point, float value)
{
    distances->values[point] = value;
    if (distances->is_waiting[point])
        return;
    int last = distances->first + distances->count++, room = distances->surface->point_count;
    distances->queue[last < room ? last : last - room] = point;
    distances->is_waiting[point] = true;
}

static int take(Distances *distances)
{
    int point = distances->queue[distances->first++];
    distances->first = distances->first < distances->surface->point_count ? distances->first : 0;
    distances->count--;
    distances->is_waiting[point] = false;
    return point;
}

void distances_start_at(Distances *distances, int point)
{
    set(distances, point, 0);
}

void distances_spread(Distances *distances)
{
    IndexLists neighbours = distances->surface->neighbours;
    const float *points = distances->surface->rest;
    Distances own = *distances; /* which no write to its arrays can alias */
    while (own.count > 0) {
        int point = take(&own);
        Vec3 at = vec3_load(points, point);
        float value = own.values[point];
        for (int i = neighbours.offsets[point], end = neighbours.offsets[point + 1]; i < end; i++) {
            int other = neighbours.indices[i];
            if (own.values[other] <= value)
                continue;
            float through = value + vec3_distance(at, vec3_load(points, other));
            if (through < own.values[other])
                set(&own, other, through);
        }
    }
    *distances = own;
}
