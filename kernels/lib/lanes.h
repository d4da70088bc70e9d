/* Rows of numbers that are worked on eight at a time, and some maths on them.
 * OpenCL compilers for CPUs do not vectorise plain loops within an item. */
#pragma once

#include "lib/float8.h"

/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares `lane`. */
#define EACH_EIGHT(lane, count) for (int lane = 0; (lane) < (count); (lane) += 8)

/* Macros, so that the three rows `x`, `y` and `z` may have any length. */
#define ROWS_LOAD(rows, lane) \
    vec3x8(load8((rows).x + (lane)), load8((rows).y + (lane)), load8((rows).z + (lane)))
#define ROWS_STORE(rows, lane, value)        \
    do {                                     \
        Vec3x8 stored = (value);             \
        store8((rows).x + (lane), stored.x); \
        store8((rows).y + (lane), stored.y); \
        store8((rows).z + (lane), stored.z); \
    } while (0)
#define ROWS_SET(rows, lane, value) \
    do {                            \
        Vec3 set = (value);         \
        (rows).x[lane] = set.x;     \
        (rows).y[lane] = set.y;     \
        (rows).z[lane] = set.z;     \
    } while (0)
#define ROWS_GET(rows, lane) vec3((rows).x[lane], (rows).y[lane], (rows).z[lane])

#ifdef __OPENCL_VERSION__
#define PICK8(one, two, i, j, k, l, m, n, o, p) ((float16)(one, two)).s##i##j##k##l##m##n##o##p
#define low_singles8(one, two) PICK8(one, two, 0, 8, 1, 9, 4, c, 5, d)
#define high_singles8(one, two) PICK8(one, two, 2, a, 3, b, 6, e, 7, f)
#define low_pairs8(one, two) PICK8(one, two, 0, 1, 8, 9, 4, 5, c, d)
#define high_pairs8(one, two) PICK8(one, two, 2, 3, a, b, 6, 7, e, f)
#define low_halves8(one, two) PICK8(one, two, 0, 1, 2, 3, 8, 9, a, b)
#define high_halves8(one, two) PICK8(one, two, 4, 5, 6, 7, c, d, e, f)
#else
#define low_singles8(a, b) shuffle8(a, b, 0, 8, 1, 9, 4, 12, 5, 13)
#define high_singles8(a, b) shuffle8(a, b, 2, 10, 3, 11, 6, 14, 7, 15)
#define low_pairs8(a, b) shuffle8(a, b, 0, 1, 8, 9, 4, 5, 12, 13)
#define high_pairs8(a, b) shuffle8(a, b, 2, 3, 10, 11, 6, 7, 14, 15)
#define low_halves8(a, b) shuffle8(a, b, 0, 1, 2, 3, 8, 9, 10, 11)
#define high_halves8(a, b) shuffle8(a, b, 4, 5, 6, 7, 12, 13, 14, 15)
#endif

typedef struct {
    Float8 a, b, c, d;
} Float8x4;

/* Transposes the two 4 x 4 halves. */
FUNC Float8x4 transpose_fours(Float8 a, Float8 b, Float8 c, Float8 d)
{
    Float8 ab_low = low_singles8(a, b), ab_high = high_singles8(a, b);
    Float8 cd_low = low_singles8(c, d), cd_high = high_singles8(c, d);
    Float8x4 result = {low_pairs8(ab_low, cd_low), high_pairs8(ab_low, cd_low),
                       low_pairs8(ab_high, cd_high), high_pairs8(ab_high, cd_high)};
    return result;
}

/* The first eight floats of eight records, as two sets of four fields. */
FUNC void gather_fields(GLOBAL const float *records, size_t stride, const int *indices,
                        Float8x4 *first, Float8x4 *second)
{
#define RECORD(lane) load8(records + stride * (size_t)indices[lane])
    Float8x4 low = transpose_fours(RECORD(0), RECORD(1), RECORD(2), RECORD(3));
    Float8x4 high = transpose_fours(RECORD(4), RECORD(5), RECORD(6), RECORD(7));
#undef RECORD
    first->a = low_halves8(low.a, high.a);
    first->b = low_halves8(low.b, high.b);
    first->c = low_halves8(low.c, high.c);
    first->d = low_halves8(low.d, high.d);
    second->a = high_halves8(low.a, high.a);
    second->b = high_halves8(low.b, high.b);
    second->c = high_halves8(low.c, high.c);
    second->d = high_halves8(low.d, high.d);
}

/* Eight records, from eight rows that hold one field each. */
FUNC void records_from_fields(Float8x4 first, Float8x4 second, Float8 *records)
{
    Float8x4 low = transpose_fours(first.a, first.b, first.c, first.d);
    Float8x4 high = transpose_fours(second.a, second.b, second.c, second.d);
    records[0] = low_halves8(low.a, high.a);
    records[1] = low_halves8(low.b, high.b);
    records[2] = low_halves8(low.c, high.c);
    records[3] = low_halves8(low.d, high.d);
    records[4] = high_halves8(low.a, high.a);
    records[5] = high_halves8(low.b, high.b);
    records[6] = high_halves8(low.c, high.c);
    records[7] = high_halves8(low.d, high.d);
}

/* Stores the first `count` of those. */
FUNC void scatter_fields(GLOBAL float *records, size_t stride, int count, Float8x4 first,
                         Float8x4 second)
{
    Float8 each[8];
    records_from_fields(first, second, each);
    for (int record = 0; record < 8; record++)
        if (record < count)
            store8(records + stride * (size_t)record, each[record]);
}

/* first, first + 1, ... */
FUNC Float8 count_from8(int first)
{
    return (float)first + make8(0.0f, 1.0f, 2.0f, 3.0f, 4.0f, 5.0f, 6.0f, 7.0f);
}

/* Zero from lane `count` on. */
FUNC Float8 first_lanes(Float8 a, int count)
{
    return select8(less8(count_from8(0), splat8((float)count)), a, splat8(0.0f));
}

/* 1, or -1 where `a` is negative. */
FUNC Float8 sign8(Float8 a)
{
    return select8(less8(a, splat8(0.0f)), splat8(-1.0f), splat8(1.0f));
}

/* Less the nearest whole number, which adding this much rounds to. Exact below four million. */
FUNC Float8 wrap_turns8(Float8 turns)
{
    return clamp8(turns - ((turns + 12582912.0f) - 12582912.0f), -0.5f, 0.5f);
}

/* For a point that is not the origin, and has x >= 0 and y >= 0. */
FUNC Float8 quadrant_angle8(Float8 y, Float8 x)
{
    /* The angle from the diagonal, halved, is within pi/8. */
    Float8 across = y - x, along = y + x;
    Float8 slope = across / (along + sqrt8(across * across + along * along));
    Float8 square = slope * slope;
    Float8 sum = 1.0f / 11 - square * (1.0f / 13 - square * (1.0f / 15 - square * (1.0f / 19)));
    sum = 1.0f / 3 - square * (1.0f / 5 - square * (1.0f / 7 - square * (1.0f / 9 - square * sum)));
    return 0.25f * PI_F + 2.0f * (slope - slope * square * sum);
}

/* Of the point (x, y), from -0.5 to 0.5. */
FUNC Float8 turns_to8(Float8 y, Float8 x)
{
    Float8 turns = quadrant_angle8(abs8(y), abs8(x) + 1e-18f) * (0.5f / PI_F);
    return sign8(y) * select8(less8(x, splat8(0.0f)), 0.5f - turns, turns);
}

FUNC Vec3x8 reject8(Vec3x8 a, Vec3x8 unit)
{
    return vec3x8_add_scaled(a, unit, -vec3x8_dot(a, unit));
}

FUNC Vec3x8 unit_or8(Vec3x8 a, Vec3x8 fallback)
{
    Float8 square = vec3x8_dot(a, a);
    return vec3x8_select(less8(splat8(1e-15f), square), vec3x8_scale(a, 1.0f / sqrt8(square)),
                         fallback);
}

/* a * one + b * two */
FUNC Vec3x8 combine8(Vec3x8 one, Float8 a, Vec3x8 two, Float8 b)
{
    return vec3x8_add_scaled(vec3x8_scale(one, a), two, b);
}
