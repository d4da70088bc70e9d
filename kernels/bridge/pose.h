#pragma once

#include "bridge/parts.h"
#include "lib/catenary.h"

/* The unposed bridge at one frame. */
typedef struct {
    Catenary curve;
    Vec3 from, to;
    Vec3 level; /* a unit vector from one bank to the other */
    float sag;
} BridgeSpan;

/* A knot's values; angles are in radians. */
enum { KNOT_OFFSET = 0, KNOT_SWING = 3, KNOT_TWIST, KNOT_PIVOT, KNOT_VALUES = KNOT_PIVOT + 3 };

typedef struct {
    float at;
    float values[KNOT_VALUES], slopes[KNOT_VALUES];
} BridgeKnot;

/* One layer of controls at one frame. It changes only the stations from `low` up to, but not
 * including, `high`. */
typedef struct {
    int first, count;
    int has_pivot;
    int low, high;
} KnotRange;

/* What follow-through adds to a dangling plank, in radians. */
enum { DANGLE_SWING, DANGLE_ROCK, DANGLE_SPIN, DANGLE_ANGLES };
