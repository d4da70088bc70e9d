/* The strongest packing that we know how to build on Embree, on one thread. */
#pragma once

#include "geometry/geometry.h"

/* Packs along the garment's `inward` at each of its keys, without clamps, into `radius`. Returns
 * the seconds spent in building, refitting and querying. */
double embree_pack(const Geometry *garment, const Geometry *body, float clearance, float max_radius,
                   const Array *radius);
