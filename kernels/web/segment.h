/* Naming a segment of a web, and drawing one at random. */
#pragma once

#include "lib/random.h"

typedef struct {
    int32_t curve, place;
} Segment;

/* As `parent_u` has it. */
FUNC float segment_u(GLOBAL const int32_t *offsets, Segment segment, float along)
{
    int segments = offsets[segment.curve + 1] - offsets[segment.curve] - 1;
    return min_f(((float)segment.place + along) / (float)segments, 1);
}

/* Picks by weight, where `shares` is the running total as a part of 2^32. */
FUNC int draw_share(GLOBAL const uint32_t *shares, int count, uint32_t bits)
{
    int first = 0;
    while (count > 1) {
        int half_count = count / 2;
        first += shares[first + half_count - 1] <= bits ? half_count : 0;
        count -= half_count;
    }
    return first;
}
