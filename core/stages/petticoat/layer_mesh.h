/* All that stays the same about the layers over a shot. */
#pragma once

#include "stages/petticoat/pattern.h"

enum { MAX_LAYERS = 32 };

typedef struct {
    float top, bottom; /* from 0 at the waist to 1 at the hem */
} Extent;

typedef struct {
    int layer_count;
    Extent extents[MAX_LAYERS];
    LayerSpan spans[MAX_LAYERS];
    int point_count; /* in all the layers */

    /* The pattern's points, ordered from waist to hem so that each layer has a run of them. */
    int pattern_points;
    Binding *bindings;
    float *chart;      /* around and down */
    uint8_t *is_lined; /* by garment point: whether any layer hangs from it */
} LayerMesh;

/* Given the layers' number and extents, cuts them out, and writes their faces, `uv` and `layer`. */
bool layer_mesh_build(const StageContext *context, Pattern *pattern, float edges_around,
                      LayerMesh *mesh, Geometry *layers, Error *error);

/* The garment triangle under a point of the layers. */
const Binding *layer_mesh_binding(const LayerMesh *mesh, int point);
