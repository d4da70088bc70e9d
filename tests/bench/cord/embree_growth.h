/* The peer for cord.wrap: a string grown on Embree's ray queries. */
#pragma once

#include "geometry/geometry.h"

/* Grows every guide's string at every key of the guides, on one thread, and returns the seconds,
 * with the tree's build and refits. Writes one length for each key and guide. */
double embree_grow(const Geometry *guides, const Geometry *collider, Arena *arena, float *lengths);
