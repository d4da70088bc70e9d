/* What the kernels that sweep a profile along curves share with their stages. */
#pragma once

#include "lib/maths.h"

/* The cross-section at one point of one curve. */
typedef struct {
    Vec3 tangent, normal;
    float radius;
    int32_t point;
} Ring;

typedef enum { WIDTH_CONSTANT, WIDTH_BY_POINT, WIDTH_BY_CURVE } WidthSource;

typedef struct {
    int32_t curve_count, bundle; /* how many an item takes */
    Vec3 up;
    float grain; /* for points_coincide() */
    int32_t width_source;
    float radius_scale; /* times the stored width; the radius itself if that is constant */
    int32_t has_normals, has_torn;
    int32_t has_earlier; /* whether there are rings to continue from */
    float most_spin;     /* the cosine of how far a ring may roll from its earlier self */
} RingSettings;

typedef struct {
    int32_t by_curve; /* to faces; otherwise by point, to rings */
    int32_t width, profile_size;
} Copying;

typedef struct {
    int32_t strips, profile_size, caps, has_u;
} Mapping;
