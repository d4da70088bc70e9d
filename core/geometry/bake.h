/* Instances turned into one mesh, for tools that cannot instance. */
#pragma once

#include "geometry/geometry.h"

/* Copies the faces of `shapes[prototype]` to each point of `instances`, which has `orient` and may
 * have `prototype`, `scale` and `visible`. A hidden instance shrinks to a point, so that counts
 * never change. The mesh is keyed at `frames`, and shapes are taken at their first key.
 *
 * Plain attributes that all shapes share are repeated, with `normal` turned. The face attribute
 * `instance` says which point each face came from. */
bool geometry_bake(const Geometry *instances, const Geometry *shapes, int shape_count,
                   Frames frames, Arena *arena, Geometry *mesh, Error *error);
