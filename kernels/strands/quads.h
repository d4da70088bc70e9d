/* Four floats at once, and the way between records made of them and lanes. */
#pragma once

#include "strands/lanes.h"

#ifdef __OPENCL_VERSION__
typedef float4 Quad;
#define quad_of(a, b, c, d) ((float4)(a, b, c, d))
#define low_quad(a) (a).lo
#define high_quad(a) (a).hi
#define quad_lane(a, lane) (a).s##lane
#define join_quads(low, high) ((float8)(low, high))
#define weave_low(a, b) ((float8)((a).s0, (b).s0, (a).s1, (b).s1, (a).s4, (b).s4, (a).s5, (b).s5))
#define weave_high(a, b) ((float8)((a).s2, (b).s2, (a).s3, (b).s3, (a).s6, (b).s6, (a).s7, (b).s7))
#else
typedef float Quad __attribute__((vector_size(16), may_alias));
#define quad_of(a, b, c, d) ((Quad){a, b, c, d})
#define low_quad(a) quad_of((a)[0], (a)[1], (a)[2], (a)[3])
#ifdef __AVX2__
/* gcc 12 would take more steps, or go float by float. */
#define high_quad(a) __builtin_ia32_vextractf128_ps256(a, 1)
#define join_quads(a, b) __builtin_ia32_vinsertf128_ps256(widen_quad(a), b, 1)
#ifdef __clang__
#define widen_quad(a) __builtin_shufflevector(a, a, 0, 1, 2, 3, -1, -1, -1, -1)
#else
#define widen_quad __builtin_ia32_ps256_ps
#endif
#else
#define join_quads(a, b) make8((a)[0], (a)[1], (a)[2], (a)[3], (b)[0], (b)[1], (b)[2], (b)[3])
#define high_quad(a) quad_of((a)[4], (a)[5], (a)[6], (a)[7])
#endif
#define quad_lane(a, lane) (a)[lane]
#define weave_low(a, b) shuffle8(a, b, 0, 8, 1, 9, 4, 12, 5, 13)
#define weave_high(a, b) shuffle8(a, b, 2, 10, 3, 11, 6, 14, 7, 15)
#endif
#define QUAD_AT(floats) (*(GLOBAL Quad *)(floats))

typedef struct {
    Lanes x, y, z, w;
} Lanes4;

#if VECTOR_ITEMS

/* Of each half apart. */
FUNC Lanes4 transpose_halves(Lanes4 a)
{
    Lanes p = weave_low(a.x, a.z), q = weave_low(a.y, a.w);
    Lanes r = weave_high(a.x, a.z), s = weave_high(a.y, a.w);
    Lanes4 turned = {weave_low(p, q), weave_high(p, q), weave_low(r, s), weave_high(r, s)};
    return turned;
}

FUNC void store_halves(GLOBAL float *to, size_t stride, Lanes halves)
{
    QUAD_AT(to) = low_quad(halves);
    QUAD_AT(to + 4 * stride) = high_quad(halves);
}

/* Each lane's quad lies `stride` floats after the last one's. */
FUNC void store_quads(GLOBAL float *to, size_t stride, Lanes4 quads)
{
    Lanes4 turned = transpose_halves(quads);
    store_halves(to, stride, turned.x);
    store_halves(to + stride, stride, turned.y);
    store_halves(to + 2 * stride, stride, turned.z);
    store_halves(to + 3 * stride, stride, turned.w);
}

FUNC Lanes load_halves(GLOBAL const float *from, size_t stride)
{
    Quad low = *(GLOBAL const Quad *)from, high = *(GLOBAL const Quad *)(from + 4 * stride);
    return join_quads(low, high);
}

FUNC Lanes4 load_quads(GLOBAL const float *from, size_t stride)
{
    Lanes4 halves = {load_halves(from, stride), load_halves(from + stride, stride),
                     load_halves(from + 2 * stride, stride),
                     load_halves(from + 3 * stride, stride)};
    return transpose_halves(halves);
}

#else

FUNC Lanes4 load_quads(GLOBAL const float *from, size_t stride)
{
    Lanes4 quads = {from[0], from[1], from[2], from[3]};
    return quads;
}

FUNC void store_quads(GLOBAL float *to, size_t stride, Lanes4 quads)
{
    QUAD_AT(to) = quad_of(quads.x, quads.y, quads.z, quads.w);
}

#endif
