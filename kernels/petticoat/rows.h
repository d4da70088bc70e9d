#pragma once

#include "lib/float8.h"

/* vec3x8_store() for private memory. */
FUNC void set_rows(float *rows, Vec3x8 a)
{
    store8(rows, a.x);
    store8(rows + 8, a.y);
    store8(rows + 16, a.z);
}

FUNC void set_lane(float *rows, int lane, Vec3 a)
{
    rows[lane] = a.x;
    rows[8 + lane] = a.y;
    rows[16 + lane] = a.z;
}

/* And the loads. */
#define ROWS(rows) vec3x8(load8(rows), load8((rows) + 8), load8((rows) + 16))
#define LANE_OF(rows, lane) vec3((rows)[lane], (rows)[8 + (lane)], (rows)[16 + (lane)])

/* At eight indices, which may be in any memory. */
#define GATHER_NUMBERS(numbers, i, stride)                                            \
    make8((numbers)[(stride) * (size_t)(i)[0]], (numbers)[(stride) * (size_t)(i)[1]], \
          (numbers)[(stride) * (size_t)(i)[2]], (numbers)[(stride) * (size_t)(i)[3]], \
          (numbers)[(stride) * (size_t)(i)[4]], (numbers)[(stride) * (size_t)(i)[5]], \
          (numbers)[(stride) * (size_t)(i)[6]], (numbers)[(stride) * (size_t)(i)[7]])
