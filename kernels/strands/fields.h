#pragma once

#include "strands/tables.h"

#define GUST_WAVES 12

/* Air that moves at right angles to the wave's own direction, so that it has no divergence. */
typedef struct {
    Vec3d frequency; /* turns for each unit of length */
    Vec3d amplitude; /* of the acceleration */
    double phase;    /* in turns */
} GustWave;
