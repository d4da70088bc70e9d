#pragma once

#include "geometry/range.h"
#include "silk/step.h"

/* The threads that one item may take on a CPU. */
#define LARGEST_TILE 64
/* The most that a tile may have, to be put together before it is written. */
#define STAGED_POINTS 1024
/* web.knit's. Threads that all have this many take loops that are unrolled. */
#define USUAL_SEGMENTS 6

typedef struct {
    int32_t threads;  /* in all */
    int32_t size;     /* threads to an item */
    int32_t is_lazy;  /* the points of those that stay hung are not stored */
    int32_t is_usual; /* all have USUAL_SEGMENTS */
} Tiling;

typedef struct {
    RangeCheck check;
    int32_t steps, writes; /* the threads, and then their points */
    int32_t has_torn;      /* and `loose` */
    int32_t is_cleared;    /* those two, whose zeros are then left untouched */
    int32_t streams;       /* the frame is too large for a cache */
} Writing;

/* A hung thread. Its middle falls by a quarter of its droop. */
typedef struct {
    Vec3 from, to;
    float droop;
} Arc;

/* A parabola, wherever it is: its chord's level part and fall, and four times its depth. */
typedef struct {
    float level_square, fall, droop;
} Shape;

/* The rows of `sizes`, each with a number for every thread at the first frame: its span, and its
 * Shape unless it IS_RESHAPED. Until they are measured it is only hung. */
enum { SIZE_SPAN, SIZE_LEVEL_SQUARE, SIZE_FALL, SIZE_DROOP, SIZE_ROWS };

typedef struct {
    float inverse_mass; /* of each point */
    float pull_mass; /* its pull for each length that it gains: as stiff as its parents can bear */
} Build;

/* See haven.h. */
typedef struct {
    Vec3 low;
    float room; /* of a chain: the collider is no nearer to it */
    Vec3 high;
    float wear; /* how far a moving collider may have come in */
} Haven;

#define HAVEN_WALLS 4

/* Unit normals that point into a haven, and how far along each its wall is from `low`. */
typedef struct {
    float x[HAVEN_WALLS], y[HAVEN_WALLS], z[HAVEN_WALLS], offsets[HAVEN_WALLS];
} Walls;

/* The working memory of a point of a thread that is simulated, and of the segment after it. */
typedef struct {
    Touch point, segment;
    float length; /* that the segment is drawn towards */
} Joint;
