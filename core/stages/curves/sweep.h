/* A profile swept along curves: what curves.tubes and curves.ribbons both are. */
#pragma once

#include "stages/stage.h"

#define SWEEP_MAX_SIDES 256

typedef struct {
    Track width;
    double width_scale;
    bool history, keep_attributes;
    int sides; /* 0 for a ribbon */
    bool caps;
} SweepSettings;

/* A ring of `profile_size` points stands at each point of each curve; a loop's last is its first.
 */
typedef struct {
    const SweepSettings *settings;
    const Geometry *curves;
    int profile_size;
    int strips;            /* faces along each segment */
    int32_t *ring_offsets; /* by curve, and one past the last */
    int32_t *face_offsets;
    int32_t *corner_offsets;
} Sweep;

static inline int sweep_ring_count(const Sweep *sweep)
{
    return sweep->ring_offsets[sweep->curves->curves.count];
}

/* Numbers the rings, faces and corners, or refuses too many. */
bool sweep_lay_out(const StageContext *context, Sweep *sweep, Error *error);

/* The points and their tangents, at every frame asked for unless nothing moves. */
bool sweep_pose(const StageContext *context, const Sweep *sweep, Geometry *mesh, Error *error);

/* The faces, their UVs and the curves' own attributes. */
bool sweep_dress(const StageContext *context, const Sweep *sweep, Geometry *mesh, Error *error);
