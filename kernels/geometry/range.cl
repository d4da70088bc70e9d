/* Checks a stage's output where it lies. Each strip keeps the mark of its first fault. */
#include "geometry/range.h"

KERNEL check_range(int strip, RangeCheck check, GLOBAL float *values, GLOBAL int32_t *faults)
{
#if VECTOR_ITEMS
    int64_t length = (check.numbers / check.strips + 16) / 16 * 16, first = length * strip;
    int64_t end = first + length < check.numbers ? first + length : check.numbers;
    bool any = range_clear(values, first, end, 1, check.limit);
#else
    bool any = range_clear(values, strip, check.numbers, check.strips, check.limit);
#endif
    if (any)
        range_mark(faults, strip, check);
}
