/* The C side of float8.h, which is the header to include. */
#pragma once

typedef float Float8 __attribute__((vector_size(32)));
typedef int32_t Mask8 __attribute__((vector_size(32)));
typedef float UnalignedFloat8 __attribute__((vector_size(32), aligned(4), may_alias));

#define make8(...) ((Float8){__VA_ARGS__})
#define make_mask8(...) ((Mask8){__VA_ARGS__})

FUNC Float8 splat8(float value)
{
    return (Float8){value, value, value, value, value, value, value, value};
}

FUNC Float8 load8(const float *from)
{
    return *(const UnalignedFloat8 *)from;
}

FUNC void store8(float *to, Float8 value)
{
    *(UnalignedFloat8 *)to = value;
}

FUNC Mask8 equal_indices8(const int32_t *from, int32_t index)
{
    return (Mask8)load8((const float *)from) == index;
}

FUNC Float8 abs8(Float8 a)
{
    return (Float8)((Mask8)a & 0x7fffffff);
}

/* Lanes 0 to 7 are a's, and 8 to 15 are b's. gcc has clang's spelling only from version 12. */
#ifdef __clang__
#define shuffle8(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define shuffle8(a, b, ...) __builtin_shuffle(a, b, (Mask8){__VA_ARGS__})
#endif

#define lane_count(lanes) __builtin_popcount((unsigned)(lanes))
#define swap_halves8(a) shuffle8(a, a, 4, 5, 6, 7, 0, 1, 2, 3)
#define swap_pairs8(a) shuffle8(a, a, 2, 3, 0, 1, 6, 7, 4, 5)
#define swap_neighbours8(a) shuffle8(a, a, 1, 0, 3, 2, 5, 4, 7, 6)

#ifdef __AVX2__

/* The builtins behind <immintrin.h>, which would take longer to compile than most kernels. */
#define FLOAT8_HAS_MIN_MAX
#define min8 __builtin_ia32_minps256
#define max8 __builtin_ia32_maxps256
#define sqrt8 __builtin_ia32_sqrtps256
#define less8(a, b) ((a) < (b))
#define select8(mask, yes, no) __builtin_ia32_blendvps256(no, yes, (Float8)(mask))
#define mask_bits(mask) __builtin_ia32_movmskps256((Float8)(mask))

#else

/* GCC splits arithmetic over narrower registers by itself, but would compare lane by lane. */
typedef float Float4 __attribute__((vector_size(16)));
typedef union {
    Float8 whole;
    Float4 half[2];
} Halves;

#define HALF(a, which) ((Halves){.whole = (Float8)(a)}.half[which])
#define FROM_HALVES(low, high) ((Halves){.half = {(Float4)(low), (Float4)(high)}}.whole)

FUNC Mask8 less8(Float8 a, Float8 b)
{
    return (Mask8)FROM_HALVES(HALF(a, 0) < HALF(b, 0), HALF(a, 1) < HALF(b, 1));
}

FUNC Float8 select8(Mask8 mask, Float8 yes, Float8 no)
{
    return (Float8)((mask & (Mask8)yes) | (~mask & (Mask8)no));
}

#ifdef __SSE2__

#define FLOAT8_HAS_MIN_MAX

FUNC Float8 min8(Float8 a, Float8 b)
{
    return FROM_HALVES(__builtin_ia32_minps(HALF(a, 0), HALF(b, 0)),
                       __builtin_ia32_minps(HALF(a, 1), HALF(b, 1)));
}

FUNC Float8 max8(Float8 a, Float8 b)
{
    return FROM_HALVES(__builtin_ia32_maxps(HALF(a, 0), HALF(b, 0)),
                       __builtin_ia32_maxps(HALF(a, 1), HALF(b, 1)));
}

FUNC Float8 sqrt8(Float8 a)
{
    return FROM_HALVES(__builtin_ia32_sqrtps(HALF(a, 0)), __builtin_ia32_sqrtps(HALF(a, 1)));
}

FUNC int mask_bits(Mask8 mask)
{
    return __builtin_ia32_movmskps(HALF(mask, 0)) | __builtin_ia32_movmskps(HALF(mask, 1)) << 4;
}

#elif defined(__aarch64__)

/* NEON's own minimum and maximum treat NaN and zeros unlike x86's, so float8.h selects instead. */
#include <arm_neon.h>

FUNC Float8 sqrt8(Float8 a)
{
    return FROM_HALVES(vsqrtq_f32(HALF(a, 0)), vsqrtq_f32(HALF(a, 1)));
}

FUNC int mask_bits(Mask8 mask)
{
    mask &= (Mask8){1, 2, 4, 8, 16, 32, 64, 128};
    return vaddvq_s32((int32x4_t)HALF(mask, 0) | (int32x4_t)HALF(mask, 1));
}

#else

FUNC Float8 sqrt8(Float8 a)
{
    for (int lane = 0; lane < 8; lane++)
        a[lane] = sqrt_f(a[lane]);
    return a;
}

FUNC int mask_bits(Mask8 mask)
{
    int bits = 0;
    for (int lane = 0; lane < 8; lane++)
        bits |= mask[lane] & 1 << lane;
    return bits;
}

#endif
#endif
