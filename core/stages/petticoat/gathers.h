/* The folds of gathered flounces, as shares of the layers' depth over the chart.
 *
 * A flounce has many small gathers at its seam, which merge into fewer and deeper folds toward its
 * edge. A fold keeps its bearing round the skirt, so it hangs in an upright plane. Every flounce
 * has folds of its own, and where they meet a neighbour's both give way. */
#pragma once

#include "petticoat/gathers.h"
#include "stages/petticoat/layer_mesh.h"

typedef struct {
    const LayerMesh *mesh; /* its sheets are in order from the garment */
    int layer_count;
    bool hangs_inside;
    float irregularity;
    float billow; /* from 0 to 1: the strength of the broad folds that all layers share */
    uint32_t seed;
    Gather *each;
    GatherRules rules;
    Buffer *table, *strays; /* the first mirrors `each` */
} Gathers;

static inline int frill_folds(int folds)
{
    return 5 * folds / 2 + 1;
}

/* Draws the folds, once their numbers are set. Check arena_ok(). */
void gathers_draw(Gathers *gathers, Device *device, Arena *arena);

/* Where the layers would lie with no folds. */
Ruffling gathers_mean(const Gathers *gathers);

/* Between two sheets, or the first and the garment. Plain ruffles keep more. */
float least_share(Ruffling mean);
