/* Polygons split into triangles. */
#pragma once

#include "geometry/geometry.h"

typedef struct {
    int count;        /* a polygon of n corners always gives n - 2 */
    int32_t *points;  /* three point indices each */
    int32_t *corners; /* three positions in faces.indices each, for corner data */
    int32_t *faces;   /* the polygon each came from */
} Triangles;

/* Convex polygons become a fan from their first corner. Concave ones have their ears clipped, as
 * they lie in `positions` (one sample of the points). Winding is kept. */
bool triangles_from_faces(const IndexLists *faces, const float *positions, Arena *arena,
                          Triangles *triangles, Error *error);
