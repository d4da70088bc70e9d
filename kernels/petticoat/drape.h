/* What the drape's kernels share with the host. */
#pragma once

#include "lib/portable.h"

/* A cell is eight numbers: its balls' centres as measured from their points, their radii, and how
 * many there are. Lengths are in the surface's scaled units. */
enum { DRAPE_COLUMNS = 48, DRAPE_ROWS = 12, DRAPE_CELLS = DRAPE_COLUMNS * DRAPE_ROWS };

/* Where eight garment points are on the grid. */
typedef struct {
    int32_t left[8], right[8]; /* the cells above each */
    float across[8], down[8];
    float deepest[8]; /* beyond this the layers would near the axis, and meet those opposite */
} DrapeSpots;

/* The most eights of points that one item takes. */
enum { DRAPE_RUN = 8 };

typedef struct {
    int32_t point_count, run;
    float scale;
    float depth;  /* as a share of the radius */
    float amount; /* from 0 for none to 1 */
} DrapeRules;
