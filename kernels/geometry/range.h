#pragma once

#include "lib/portable.h"

typedef struct {
    int64_t numbers;
    int32_t strips;
    float limit;
    int32_t mark; /* not 0 */
    int32_t unused;
} RangeCheck;

FUNC void range_mark(GLOBAL int32_t *faults, int strip, RangeCheck check)
{
    if (!faults[strip])
        faults[strip] = check.mark;
}

/* Sets to 0 whatever is not within ±limit, and returns whether there was any. */
FUNC bool range_clear(GLOBAL float *values, int64_t first, int64_t end, int64_t stride, float limit)
{
    int any = 0; /* no early exit, so that the usual case is vectorised */
    for (int64_t i = first; i < end; i += stride)
        any |= !(abs_f(values[i]) <= limit);
    for (int64_t i = first; any && i < end; i += stride)
        values[i] = abs_f(values[i]) <= limit ? values[i] : 0;
    return any;
}
