/* One float for each span that an item solves: eight on a CPU, one on a GPU. Lanes never mix, so
 * both give the same bits. The larger or smaller of a pair with a NaN in it is the second. */
#pragma once

#include "lib/float8.h"

#if VECTOR_ITEMS

#define LANES 8
typedef Float8 Lanes;
#define lanes_of splat8
#define lanes_sqrt sqrt8
#define lanes_abs abs8
#define lanes_min min8
#define lanes_max max8
#define lanes_if_less(a, b, yes, no) select8(less8(a, b), yes, no)
#define any_lane_less lanes_less /* gives a bit for each lane, as does the next, of ints */
#ifdef __OPENCL_VERSION__
#define lanes_counted_above(a, count) mask_bits(as_int8(a) > (count))
#else
#define lanes_counted_above(a, count) mask_bits((Mask8)(a) > (count))
#endif

FUNC Lanes lanes_gather(GLOBAL const float *values, GLOBAL const int32_t *at)
{
    return make8(values[at[0]], values[at[1]], values[at[2]], values[at[3]], values[at[4]],
                 values[at[5]], values[at[6]], values[at[7]]);
}

/* 1 where a lane's bit is set, and elsewhere 0. */
FUNC Lanes lanes_from_bits(int bits)
{
    if (bits == 255)
        return splat8(1);
    return make8((float)(bits & 1), (float)(bits >> 1 & 1), (float)(bits >> 2 & 1),
                 (float)(bits >> 3 & 1), (float)(bits >> 4 & 1), (float)(bits >> 5 & 1),
                 (float)(bits >> 6 & 1), (float)(bits >> 7 & 1));
}

#else

#define LANES 1
typedef float Lanes;
#define lanes_of(value) ((float)(value))
#define lanes_sqrt sqrt_f
#define lanes_abs abs_f
#define lanes_min min_f
#define lanes_max max_f
#define lanes_if_less(a, b, yes, no) ((a) < (b) ? (yes) : (no))
#define any_lane_less(a, b) ((a) < (b))
#define lanes_counted_above(a, count) ((int32_t)bits_from_f(a) > (count))
#define lanes_gather(values, at) ((values)[*(at)])
#define lanes_from_bits(bits) ((float)(bits))

#endif

#define ALL_LANES ((1 << LANES) - 1)

/* For a short loop of a known length. gcc needs no telling. */
#ifdef __OPENCL_VERSION__
#define UNROLLED _Pragma("unroll")
#else
#define UNROLLED
#endif

/* Starts memory on its way into a CPU's cache. */
#ifdef __OPENCL_VERSION__
#define fetch_early(from, bytes) ((void)0)
#else
FUNC void fetch_early(const void *from, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += 64)
        __builtin_prefetch((const char *)from + at);
}
#endif

/* `value` where `flag` is above 0, and elsewhere 0 even if it is NaN. */
FUNC Lanes lanes_keep(Lanes flag, Lanes value)
{
    return lanes_if_less(lanes_of(0), flag, value, lanes_of(0));
}

FUNC Lanes lanes_choose(Lanes flag, Lanes yes, Lanes no)
{
    return lanes_if_less(lanes_of(0), flag, yes, no);
}

typedef struct {
    Lanes x, y, z;
} Lanes3;

FUNC Lanes3 lanes3(Lanes x, Lanes y, Lanes z)
{
    Lanes3 result = {x, y, z};
    return result;
}

FUNC Lanes3 lanes3_of(Vec3 a)
{
    return lanes3(lanes_of(a.x), lanes_of(a.y), lanes_of(a.z));
}

FUNC Lanes3 lanes3_add(Lanes3 a, Lanes3 b)
{
    return lanes3(a.x + b.x, a.y + b.y, a.z + b.z);
}

FUNC Lanes3 lanes3_sub(Lanes3 a, Lanes3 b)
{
    return lanes3(a.x - b.x, a.y - b.y, a.z - b.z);
}

FUNC Lanes3 lanes3_scale(Lanes3 a, Lanes factor)
{
    return lanes3(a.x * factor, a.y * factor, a.z * factor);
}

/* a + b * factor */
FUNC Lanes3 lanes3_add_scaled(Lanes3 a, Lanes3 b, Lanes factor)
{
    return lanes3_add(a, lanes3_scale(b, factor));
}

FUNC Lanes lanes3_dot(Lanes3 a, Lanes3 b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

FUNC Lanes3 lanes3_keep(Lanes flag, Lanes3 a)
{
    return lanes3(lanes_keep(flag, a.x), lanes_keep(flag, a.y), lanes_keep(flag, a.z));
}
