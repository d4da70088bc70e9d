/* Packed balls as geometry to look at. Check arena_ok() after both. */
#pragma once

#include "stages/stage.h"

Geometry unit_sphere(Arena *arena);

/* An instance of `*prototype` for every `step`th point of a packed garment. */
Geometry spheres_of(const StageContext *context, const Geometry *garment, float clearance, int step,
                    const char *const *prototype);
