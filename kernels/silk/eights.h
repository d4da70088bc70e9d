/* Eight threads at once under gcc and AVX2, where moving numbers between points and lanes is most
 * of the work of hanging one. The sums are those of web/hang.h, and so are the bits. */
#pragma once

#include "lib/lanes.h"
#include "web/hang.h"

#if defined(__AVX2__) && !defined(__OPENCL_VERSION__) && !defined(__clang__)
#define HAS_EIGHTS 1

typedef uint32_t Offsets8 __attribute__((vector_size(32)));

/* Where the two points of each one's segment start among the numbers of all points. */
typedef struct {
    Offsets8 offsets[2];
    Float8 along;
} Hitch8;

/* Returns their sags. */
FUNC Float8 read_eight(const Thread *threads, Hitch8 ends[2])
{
    Float8x4 first, second;
    gather_fields((const float *)threads, sizeof(Thread) / sizeof(float),
                  (const int[]){0, 1, 2, 3, 4, 5, 6, 7}, &first, &second);
    ends[0] = (Hitch8){{3 * (Offsets8)first.a, 3 * (Offsets8)first.b}, first.c};
    ends[1] = (Hitch8){{3 * (Offsets8)first.d, 3 * (Offsets8)second.a}, second.b};
    return second.c;
}

/* The spare numbers come from the next points: a thread's own points come after its parents'. */
FUNC Float8 two_points(const float *points, const Offsets8 *offsets, int lane)
{
    return __builtin_ia32_vinsertf128_ps256(
        __builtin_ia32_ps256_ps(*(const UnalignedPoint4 *)(points + (*offsets)[lane])),
        *(const UnalignedPoint4 *)(points + (*offsets)[lane + 4]), 1);
}

FUNC Vec3x8 eight_points(const float *points, const Offsets8 *offsets)
{
    Float8x4 rows = transpose_fours(two_points(points, offsets, 0), two_points(points, offsets, 1),
                                    two_points(points, offsets, 2), two_points(points, offsets, 3));
    return vec3x8(rows.a, rows.b, rows.c);
}

FUNC Vec3x8 place_eight(const float *points, const Hitch8 *hitch)
{
    Vec3x8 first = eight_points(points, hitch->offsets);
    return vec3x8_add_scaled(first, vec3x8_sub(eight_points(points, hitch->offsets + 1), first),
                             hitch->along);
}

FUNC Vec3x8 point_of_eight(Vec3x8 from, Vec3x8 chord, Float8 fall, bool is_z_up, float t)
{
    if (is_z_up)
        chord.z = chord.z + fall - fall * t;
    else
        chord.y = chord.y + fall - fall * t;
    return vec3x8_add_scaled(from, chord, splat8(t));
}

/* parabola_store() for six segments. `fall` is the droop, along the axis that is up. */
FUNC void store_eight_sixes(float *points, Vec3x8 from, Vec3x8 to, Float8 fall, bool is_z_up)
{
    Vec3x8 chord = vec3x8_sub(to, from), inner[5];
    float t = 0;
    for (int i = 0; i < 5; i++)
        inner[i] = point_of_eight(from, chord, fall, is_z_up, t += 1.0f / 6);
    Vec3x8 a = inner[0], b = inner[1], c = inner[2], d = inner[3], e = inner[4];
    scatter_fields(points, 21, 8, (Float8x4){from.x, from.y, from.z, a.x},
                   (Float8x4){a.y, a.z, b.x, b.y});
    scatter_fields(points + 8, 21, 8, (Float8x4){b.z, c.x, c.y, c.z},
                   (Float8x4){d.x, d.y, d.z, e.x});
    scatter_fields(points + 13, 21, 8, (Float8x4){d.y, d.z, e.x, e.y},
                   (Float8x4){e.z, to.x, to.y, to.z});
}
#else
#define HAS_EIGHTS 0
#endif
