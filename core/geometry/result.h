/* What a job returns, and what every writer is given. */
#pragma once

#include "base/shot.h"
#include "geometry/geometry.h"

typedef struct {
    Frames frames; /* every keyed array is keyed at exactly these */
    double fps;
    UpAxis up;
    double meters_per_unit;
    int solver_version;
    Scene geometry;
    const char *report_json;   /* a JSON array: one object for each stage */
    const char *warnings_json; /* a JSON array of sentences about the inputs */
} Result;
