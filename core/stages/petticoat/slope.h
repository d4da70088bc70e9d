/* Lowers values on a surface until none exceeds a neighbour's by more than slope x edge length.
 * Starting from zeros among large values, that measures distance along the edges. */
#pragma once

#include "stages/petticoat/surface.h"

/* The points whose neighbours may be too high. */
typedef struct {
    int32_t *points;
    uint8_t *is_waiting;
    int capacity, first, count;
} SlopeQueue;

/* Empty. Check arena_ok(). */
SlopeQueue slope_queue_new(const Surface *surface, Arena *arena);
void slope_queue_add(SlopeQueue *queue, int point);

/* Empties the queue. */
void slope_limit(const Surface *surface, const float *points, float slope, SlopeQueue *queue,
                 float *values);
