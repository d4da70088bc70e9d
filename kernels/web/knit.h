#pragma once

#include "lib/maths.h"

/* A run of the segments that threads may start on: those given, or one new generation's. */
typedef struct {
    int32_t first, count;
    float longest; /* about the most that one of a new generation can measure */
    float weight;  /* of this level and all before it */
} Level;

typedef struct {
    Vec3 down, origin;
    uint32_t key;
    int32_t is_z_up, is_catenary, has_collider;
    int32_t may_stray; /* from one sheet to another */
    int32_t given_curves;
    int32_t level_count;
    int32_t first_point;  /* of this generation */
    int32_t first_thread; /* among those being added */
    int32_t segments;
    int32_t choices; /* stitches to compare for each thread */
    float reach;
    float sag, sag_variation, gravity_factor;
    float patchiness, patch_size;
} Knitting;
