/* A point in one vector register, with the arithmetic operators. The fourth number is spare. */
#pragma once

#include "lib/maths.h"

#ifdef __OPENCL_VERSION__

typedef float4 Point4;
#define point4(x, y, z) ((float4)((x), (y), (z), 0.0f))
#define point4_to_vec3_(a) vec3((a).x, (a).y, (a).z)
#define store_four(to, a) vstore4(a, 0, to)

#else

typedef float Point4 __attribute__((vector_size(16)));
typedef float UnalignedPoint4 __attribute__((vector_size(16), aligned(4), may_alias));
#define point4(x, y, z) ((Point4){x, y, z, 0})
#define point4_to_vec3_(a) vec3((a)[0], (a)[1], (a)[2])
#define store_four(to, a) (*(UnalignedPoint4 *)(to) = (a))

#endif

FUNC Point4 point4_from_vec3(Vec3 a)
{
    return point4(a.x, a.y, a.z);
}

FUNC Vec3 point4_to_vec3(Point4 a)
{
    return point4_to_vec3_(a);
}

FUNC float point4_length(Point4 a)
{
    Vec3 squares = point4_to_vec3(a * a);
    return sqrt_f(squares.x + squares.y + squares.z);
}

FUNC Point4 point4_load(GLOBAL const float *triples, size_t index)
{
    return point4_from_vec3(vec3_load(triples, index));
}

FUNC void point4_store(GLOBAL float *triples, size_t index, Point4 a)
{
    vec3_store(triples, index, point4_to_vec3(a));
}

/* One instruction, which also spoils the next point: the same item must write that afterwards. */
FUNC void point4_store_wide(GLOBAL float *triples, size_t index, Point4 a)
{
    store_four(triples + 3 * index, a);
}
