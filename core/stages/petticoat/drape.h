/* Evens out how the layers stand off the garment.
 *
 * Offsets along the normals magnify every wrinkle, and pinch in every fold. So each offset is
 * replaced by the mean of those around it, and then drawn back into its own packed ball. The ball
 * is empty and convex, so the way from the garment to the new place is still clear. The mean is
 * taken on a coarse grid over the chart, which reaches equally far on any mesh at the same cost. */
#pragma once

#include "petticoat/drape.h"
#include "stages/petticoat/chart.h"
#include "stages/petticoat/outfit.h"

typedef struct {
    Device *device;
    DrapeRules rules;
    DeviceLists members; /* of each cell */
    Buffer *spots, *cells, *means;
    Buffer *depths, *directions; /* the results: see drape_points() */
} Drape;

/* Check arena_ok(). */
Drape drape_new(const Outfit *outfit, const Chart *chart, float depth, float amount, Arena *arena);
Drape drape_twin(const Drape *drape, const Outfit *outfit);

void drape_offsets(const Drape *drape, Buffer *inward, Buffer *radii);
