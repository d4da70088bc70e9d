/* One double for each span that an item solves: four on a CPU, one on a GPU. Lanes never mix, so
 * both give the same bits. */
#pragma once

#include "lib/maths_double.h"

#if !VECTOR_ITEMS

#define LANES 1
typedef double Lanes;
#define LANES_OF(a, b, c, d) (a)

FUNC Lanes lanes_gather(GLOBAL const double *values, GLOBAL const int32_t *indices, int stride)
{
    return values[(size_t)indices[0] * stride];
}

#else

#define LANES 4
#ifdef __OPENCL_VERSION__
typedef double4 Lanes;
#define LANES_OF(a, b, c, d) (double4)(a, b, c, d)
#else
typedef double Lanes __attribute__((vector_size(32)));
#define LANES_OF(a, b, c, d) ((Lanes){a, b, c, d})
#endif

FUNC Lanes lanes_gather(GLOBAL const double *values, GLOBAL const int32_t *indices, int stride)
{
    return LANES_OF(values[(size_t)indices[0] * stride], values[(size_t)indices[1] * stride],
                    values[(size_t)indices[2] * stride], values[(size_t)indices[3] * stride]);
}

#endif

/* On every path, the larger or smaller of a pair with a NaN in it is `b`. */
#if defined(__OPENCL_VERSION__)
#define lanes_sqrt sqrt
FUNC Lanes lanes_max(Lanes a, Lanes b)
{
    return a > b ? a : b;
}

FUNC Lanes lanes_min(Lanes a, Lanes b)
{
    return a < b ? a : b;
}
#elif defined(__AVX__)
#define lanes_sqrt __builtin_ia32_sqrtpd256
#define lanes_max __builtin_ia32_maxpd256
#define lanes_min __builtin_ia32_minpd256
#else
FUNC Lanes lanes_sqrt(Lanes a)
{
    return LANES_OF(sqrt(a[0]), sqrt(a[1]), sqrt(a[2]), sqrt(a[3]));
}

FUNC Lanes lanes_max(Lanes a, Lanes b)
{
    return LANES_OF(a[0] > b[0] ? a[0] : b[0], a[1] > b[1] ? a[1] : b[1], a[2] > b[2] ? a[2] : b[2],
                    a[3] > b[3] ? a[3] : b[3]);
}

FUNC Lanes lanes_min(Lanes a, Lanes b)
{
    return -lanes_max(-a, -b);
}
#endif

FUNC Lanes lanes_of(double value)
{
    return LANES_OF(value, value, value, value);
}

FUNC Lanes lanes_abs(Lanes a)
{
    return lanes_max(a, -a);
}

typedef struct {
    Lanes x, y, z;
} Lanes3;

FUNC Lanes3 lanes3(Lanes x, Lanes y, Lanes z)
{
    Lanes3 result = {x, y, z};
    return result;
}

FUNC Lanes3 lanes3_of(Vec3d a)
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
