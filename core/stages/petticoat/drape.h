/* Evens out how the layers stand off the garment.
 *
 * Offsets along the normals magnify every wrinkle, and pinch in every fold. So each offset is
 * replaced by the mean of those around it, and then drawn back into its own packed ball. The ball
 * is empty and convex, so the way from the garment to the new place is still clear. The mean is
 * taken on a coarse grid over the chart, which reaches equally far on any mesh at the same cost. */
#pragma once

#include "stages/petticoat/chart.h"

typedef struct {
    const Surface *surface;
    float depth;              /* as a share of the radius */
    float amount;             /* from 0 for none to 1 */
    struct DrapeSpots *spots; /* where each garment point is on the grid */
    struct DrapeCell *cells, *spare;
    float *shares; /* turn each cell's sums into means */
} Drape;

/* Check arena_ok(). */
Drape drape_new(const Surface *surface, const Chart *chart, float depth, float amount,
                Arena *arena);

/* `depths` go in as radii, and come out as lengths along the unit `directions`. Both have room for
 * a whole number of eights, and the directions are rows of x, y and z for each eight. */
void drape_offsets(const Drape *drape, Device *device, const float *inward, float *depths,
                   float *directions);
