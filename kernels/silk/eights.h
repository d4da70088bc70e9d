/* Eight threads at once under gcc and AVX2, where moving numbers between points and lanes is most
 * of the work of hanging one. The sums are those of web/hang.h, and so are the bits. */
#pragma once

#include "lib/lanes.h"
#include "web/hang.h"

#if defined(__AVX2__) && !defined(__OPENCL_VERSION__) && !defined(__clang__)
#define HAS_EIGHTS 1

FUNC Float8 side_by_side(Point4 low, Point4 high)
{
    return __builtin_ia32_vinsertf128_ps256(__builtin_ia32_ps256_ps(low), high, 1);
}

/* The spare numbers come from the next points: a thread's own points come after its parents'. */
FUNC Float8 two_points(const float *points, uint32_t low, uint32_t high)
{
    return side_by_side(*(const UnalignedPoint4 *)(points + 3 * (size_t)low),
                        *(const UnalignedPoint4 *)(points + 3 * (size_t)high));
}

/* Both its ends, with its sag for the last number. */
FUNC Float8 gather_ends(const Thread *thread, const float *points)
{
    const Hitch *ends = thread->ends;
    Float8 record = load8((const float *)thread);
    Float8 alongs = shuffle8(record, record, 2, 2, 2, 2, 5, 5, 5, 6);
    Float8 first = two_points(points, ends[0].points[0], ends[1].points[0]);
    Float8 both =
        first + (two_points(points, ends[0].points[1], ends[1].points[1]) - first) * alongs;
    return shuffle8(both, alongs, 0, 1, 2, 3, 4, 5, 6, 15);
}

/* Stores their ends, and rows of their chords and sags. Returns the sum of the squares of their
 * first ends. */
FUNC Point4 gather_eight(const Thread *threads, const float *points, Point4 (*ends)[2], float *x,
                         float *y, float *z, float *sags)
{
    Float8 chords[4], squares = splat8(0.0f);
    for (int i = 0; i < 4; i++) {
        Float8 a = gather_ends(threads + i, points), b = gather_ends(threads + i + 4, points);
        store8((float *)(ends + i), a);
        store8((float *)(ends + i + 4), b);
        Float8 to = high_halves8(a, b);
        Float8 from = low_halves8(a, b), chord = to - from;
        squares += from * from;
        chords[i] = shuffle8(chord, to, 0, 1, 2, 11, 4, 5, 6, 15);
    }
    Float8x4 rows = transpose_fours(chords[0], chords[1], chords[2], chords[3]);
    store8(x, rows.a);
    store8(y, rows.b);
    store8(z, rows.c);
    store8(sags, rows.d);
    return __builtin_ia32_ps_ps256(squares + swap_halves8(squares));
}

#define FIRST_RUN(a) shuffle8(a, a, 0, 1, 2, 0, 5, 6, 4, 5)
#define SECOND_RUN(a) shuffle8(a, a, 2, 0, 1, 2, 4, 5, 6, 4)

/* parabola_store() for six segments, whose five inner points are two runs of eight numbers. It
 * spoils the next point, as point4_store_wide() does. */
FUNC void store_six_wide(float *points, const Point4 *ends, Float8 down, float droop)
{
    const float a = 1.0f / 6, b = a + a, c = b + a, d = c + a, e = d + a;
    Float8 from = side_by_side(ends[0], ends[0]), chord = side_by_side(ends[1], ends[1]) - from;
    Float8 t = make8(a, a, a, b, b, b, c, c), fall = FIRST_RUN(down) * droop;
    point4_store_wide(points, 0, ends[0]);
    store8(points + 3, FIRST_RUN(from) + (FIRST_RUN(chord) + fall - fall * t) * t);
    t = make8(c, d, d, d, e, e, e, e);
    fall = SECOND_RUN(down) * droop;
    store8(points + 11, SECOND_RUN(from) + (SECOND_RUN(chord) + fall - fall * t) * t);
    point4_store_wide(points, 6, ends[1]);
}
#else
#define HAS_EIGHTS 0
#endif
