/* Copies of a web with fewer or more curves and points at its end. Check arena_ok(). */
#pragma once

#include "geometry/geometry.h"

/* Cut short or padded with zeros, and if keyed, keyed at `keys`; PLAIN keeps its own keys. */
Array array_resized(const Array *array, int count, Frames keys, Arena *arena);

/* Sets every point and curve attribute of `from` on `to`, at the sizes that `to` has. */
void attributes_resize(const Geometry *from, Frames keys, Arena *arena, Geometry *to);

/* The same numbers as a plain array of `type`, taken at `frame`; NULL if there is no such
 * attribute. They are copied only if they must be. */
const void *attribute_values(const Geometry *geometry, Domain domain, const char *name,
                             ValueType type, double frame, Arena *arena);

/* Likewise for points. */
const float *points_at(const Geometry *geometry, double frame, Arena *arena);
