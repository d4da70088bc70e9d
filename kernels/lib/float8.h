/* Eight floats at once, with the same bits on every back end. +, -, * and / work on them directly,
 * with a float on either side if need be, and & and | work on masks. */
#pragma once

#include "lib/maths.h"

#ifdef __OPENCL_VERSION__

typedef float8 Float8;
typedef int8 Mask8;

#define splat8(value) ((float8)(value))
#define make8(a, b, c, d, e, f, g, h) ((float8)(a, b, c, d, e, f, g, h))
#define make_mask8(a, b, c, d, e, f, g, h) ((int8)(a, b, c, d, e, f, g, h))
#define load8(from) vload8(0, from)
#define store8(to, value) vstore8(value, 0, to)
#define less8(a, b) ((a) < (b))
#define select8(mask, yes, no) ((mask) ? (yes) : (no))
#define sqrt8 sqrt
#define lane_count popcount
#define equal_indices8(from, index) (vload8(0, from) == (index))
#define abs8(a) as_float8(as_int8(a) & 0x7fffffff)
#define swap_halves8(a) (a).s45670123
#define swap_pairs8(a) (a).s23016745
#define swap_neighbours8(a) (a).s10325476

FUNC int mask_bits(Mask8 mask)
{
    mask &= (int8)(1, 2, 4, 8, 16, 32, 64, 128);
    int4 four = mask.lo | mask.hi;
    int2 two = four.lo | four.hi;
    return two.x | two.y;
}

#else
#include "lib/float8_native.h"
#endif

#ifndef FLOAT8_HAS_MIN_MAX
/* Both give `b` if either is NaN, as x86 does. */
FUNC Float8 min8(Float8 a, Float8 b)
{
    return select8(less8(a, b), a, b);
}

FUNC Float8 max8(Float8 a, Float8 b)
{
    return select8(less8(b, a), a, b);
}
#endif

/* Bit i is set where a < b in lane i. */
FUNC int lanes_less(Float8 a, Float8 b)
{
    return mask_bits(less8(a, b));
}

/* The opposite of mask_bits(). */
FUNC Mask8 mask_of_lanes(int lanes)
{
    return -(make_mask8(1, 2, 4, 8, 16, 32, 64, 128) & lanes) >> 31;
}

/* Returns the lowest lane in a set of bits that is not empty, and removes it. */
FUNC int take_lane(int *lanes)
{
    int lane = lowest_set_bit(*lanes);
    *lanes &= *lanes - 1;
    return lane;
}

FUNC float lane8(Float8 a, int lane)
{
    float lanes[8];
    store8(lanes, a);
    return lanes[lane];
}

FUNC float least8(Float8 a)
{
    a = min8(a, swap_halves8(a));
    a = min8(a, swap_pairs8(a));
    return lane8(min8(a, swap_neighbours8(a)), 0);
}

FUNC float greatest8(Float8 a)
{
    a = max8(a, swap_halves8(a));
    a = max8(a, swap_pairs8(a));
    return lane8(max8(a, swap_neighbours8(a)), 0);
}

FUNC float sum8(Float8 a)
{
    a = a + swap_halves8(a);
    a = a + swap_pairs8(a);
    return lane8(a + swap_neighbours8(a), 0);
}

/* NaN becomes `low`. */
FUNC Float8 clamp8(Float8 a, float low, float high)
{
    return min8(max8(a, splat8(low)), splat8(high));
}

/* Eight three-vectors. */
typedef struct {
    Float8 x, y, z;
} Vec3x8;

FUNC Vec3x8 vec3x8(Float8 x, Float8 y, Float8 z)
{
    Vec3x8 result = {x, y, z};
    return result;
}

FUNC Vec3x8 vec3x8_splat(Vec3 a)
{
    return vec3x8(splat8(a.x), splat8(a.y), splat8(a.z));
}

/* From and to three rows of eight. */
FUNC Vec3x8 vec3x8_load(GLOBAL const float *rows)
{
    return vec3x8(load8(rows), load8(rows + 8), load8(rows + 16));
}

FUNC void vec3x8_store(GLOBAL float *rows, Vec3x8 a)
{
    store8(rows, a.x);
    store8(rows + 8, a.y);
    store8(rows + 16, a.z);
}

/* The triples at eight indices, less `first`. A macro, so that the indices may be in any memory. */
#define VEC3X8_GATHER(triples, indices, first)                                       \
    vec3x8(GATHER8(triples, indices, first, 0), GATHER8(triples, indices, first, 1), \
           GATHER8(triples, indices, first, 2))
#define GATHER8(t, i, first, axis)                                                \
    make8(GATHER1(t, (i)[0] - (first), axis), GATHER1(t, (i)[1] - (first), axis), \
          GATHER1(t, (i)[2] - (first), axis), GATHER1(t, (i)[3] - (first), axis), \
          GATHER1(t, (i)[4] - (first), axis), GATHER1(t, (i)[5] - (first), axis), \
          GATHER1(t, (i)[6] - (first), axis), GATHER1(t, (i)[7] - (first), axis))
#define GATHER1(triples, index, axis) (triples)[3 * (size_t)(index) + (axis)]

FUNC Vec3 vec3_load_lane(GLOBAL const float *rows, int lane)
{
    return vec3(rows[lane], rows[8 + lane], rows[16 + lane]);
}

FUNC void vec3_store_lane(GLOBAL float *rows, int lane, Vec3 a)
{
    rows[lane] = a.x;
    rows[8 + lane] = a.y;
    rows[16 + lane] = a.z;
}

FUNC Vec3 vec3x8_lane(Vec3x8 a, int lane)
{
    return vec3(lane8(a.x, lane), lane8(a.y, lane), lane8(a.z, lane));
}

FUNC Vec3x8 vec3x8_add(Vec3x8 a, Vec3x8 b)
{
    return vec3x8(a.x + b.x, a.y + b.y, a.z + b.z);
}

FUNC Vec3x8 vec3x8_sub(Vec3x8 a, Vec3x8 b)
{
    return vec3x8(a.x - b.x, a.y - b.y, a.z - b.z);
}

FUNC Vec3x8 vec3x8_scale(Vec3x8 a, Float8 factor)
{
    return vec3x8(a.x * factor, a.y * factor, a.z * factor);
}

FUNC Vec3x8 vec3x8_add_scaled(Vec3x8 a, Vec3x8 b, Float8 factor)
{
    return vec3x8_add(a, vec3x8_scale(b, factor));
}

FUNC Vec3x8 vec3x8_min(Vec3x8 a, Vec3x8 b)
{
    return vec3x8(min8(a.x, b.x), min8(a.y, b.y), min8(a.z, b.z));
}

FUNC Vec3x8 vec3x8_max(Vec3x8 a, Vec3x8 b)
{
    return vec3x8(max8(a.x, b.x), max8(a.y, b.y), max8(a.z, b.z));
}

FUNC Vec3x8 vec3x8_select(Mask8 mask, Vec3x8 yes, Vec3x8 no)
{
    return vec3x8(select8(mask, yes.x, no.x), select8(mask, yes.y, no.y),
                  select8(mask, yes.z, no.z));
}

FUNC Float8 vec3x8_dot(Vec3x8 a, Vec3x8 b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

FUNC Vec3x8 vec3x8_cross(Vec3x8 a, Vec3x8 b)
{
    return vec3x8(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

/* The least and greatest of each component over the lanes. */
FUNC Vec3 vec3x8_least(Vec3x8 a)
{
    return vec3(least8(a.x), least8(a.y), least8(a.z));
}

FUNC Vec3 vec3x8_greatest(Vec3x8 a)
{
    return vec3(greatest8(a.x), greatest8(a.y), greatest8(a.z));
}
