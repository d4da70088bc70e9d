/* Spans that go round the cylinder that their waypoints imply. */
#pragma once

#include "stages/chain/curve_path.h"

/* A place on a curve, and which way it is going. */
typedef struct {
    Vec3 point, tangent;
} Heading;

/* Fills in each knot's `outward` and `wrap`. */
void path_find_wraps(const Path *path);

/* The helix from a knot to the next, after `run` of its WRAP_RUNS runs. */
Heading wrap_heading(const Knot *from, int run);
