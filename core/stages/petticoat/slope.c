#include "stages/petticoat/slope.h"

SlopeQueue slope_queue_new(const Surface *surface, Arena *arena)
{
    return (SlopeQueue){ARENA_ARRAY(arena, int32_t, surface->point_count),
                        ARENA_ARRAY(arena, uint8_t, surface->point_count), surface->point_count};
}

void slope_queue_add(SlopeQueue *queue, int point)
{
    if (queue->is_waiting[point])
        return;
    int last = queue->first + queue->count++;
    queue->points[last < queue->capacity ? last : last - queue->capacity] = point;
    queue->is_waiting[point] = true;
}

static int take(SlopeQueue *queue)
{
    int point = queue->points[queue->first++];
    queue->first = queue->first < queue->capacity ? queue->first : 0;
    queue->count--;
    queue->is_waiting[point] = false;
    return point;
}

void slope_limit(const Surface *surface, const float *points, float slope, SlopeQueue *queue,
                 float *values)
{
    const IndexLists *neighbours = &surface->neighbours;
    while (queue->count > 0) {
        int point = take(queue);
        Vec3 at = vec3_load(points, point);
        float value = values[point];
        for (int i = neighbours->offsets[point]; i < neighbours->offsets[point + 1]; i++) {
            int other = neighbours->indices[i];
            float most = value + slope * vec3_distance(at, vec3_load(points, other));
            if (most < values[other]) {
                values[other] = most;
                slope_queue_add(queue, other);
            }
        }
    }
}
