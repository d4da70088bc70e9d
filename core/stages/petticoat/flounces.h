/* Divides layers into flounces, and gathers each to its fullness at the rest frame. */
#pragma once

#include "stages/petticoat/gathers.h"
#include "stages/petticoat/placer.h"

/* The most folds that are chosen for a flounce. */
enum { MOST_FOLDS = 120 };

typedef struct {
    Gathers gathers;
    int most_folds;
    const float *anchors; /* at the rest frame */
    const float *fullness_map, *frill_map;
} Flounces;

/* Given a mesh with a sheet for each layer, replaces those with flounces. Poses the placer. */
bool flounces_plan(const StageContext *context, Placer *placer, const Chart *chart, LayerMesh *mesh,
                   Flounces *flounces, Error *error);

/* Once that mesh is built: sets the sheets' shares, and reports the fullness that they have. */
bool flounces_gather(const StageContext *context, Flounces *flounces, const Sheets *sheets,
                     Error *error);
