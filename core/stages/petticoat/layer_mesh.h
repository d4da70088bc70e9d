/* All that stays the same about the layers over a shot. */
#pragma once

#include "petticoat/hang.h"
#include "stages/petticoat/pattern.h"

typedef struct {
    float top, bottom; /* from 0 at the waist to 1 at the hem */
} Extent;

/* A piece of cloth: a whole layer, or one of its flounces. */
typedef struct {
    Extent extent;
    float frill_top; /* the bottom, if it has no frill */
    int layer, tier;
} Sheet;

typedef struct {
    bool is_gathered, is_checked;
    int edges_around;
    float edges_down; /* at least */
    int sheet_count;
    Sheet sheets[MAX_SHEETS];

    LayerSpan spans[MAX_SHEETS];
    int point_count; /* in all the layers */

    /* The pattern's points, ordered from waist to hem so that each layer has a run of them. */
    int pattern_points;
    int first_past_hem;
    Drop *drops; /* for the points from there on */
    Binding *bindings;
    float *chart;      /* around and down */
    uint8_t *is_lined; /* by garment point: whether any layer hangs from it */

    /* The pattern's triangles, only if it is checked. */
    int pattern_triangles;
    PatternRows *pattern;
    int32_t *sources;        /* among the surface's triangles */
    uint8_t *lines_triangle; /* for each of the surface's, whether any layer lies under it */
} LayerMesh;

/* Given the members up to the sheets, cuts those out, and writes their faces and attributes. */
bool layer_mesh_build(const StageContext *context, Pattern *pattern, LayerMesh *mesh,
                      Geometry *layers, Error *error);

/* The lowest of the sheets' bottoms. */
float layer_mesh_bottom(const LayerMesh *mesh);

static inline int layer_mesh_eights(const LayerMesh *mesh)
{
    return (mesh->pattern_triangles + 7) / 8;
}
