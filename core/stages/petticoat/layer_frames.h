/* Makes the layers' points at each frame that a stage is asked for. */
#pragma once

#include "stages/petticoat/drape.h"
#include "stages/petticoat/layer_report.h"

typedef struct {
    const Surface *surface;
    const LayerMesh *mesh;
    Ruffling ruffling;
    Drape drape;
    const Array *radius, *inward;
    int steadiness; /* the time filter's half width */
    bool repair;
    double first_progress;
} LayerPlan;

/* How many whole frames each side of a frame its layers depend on. */
static inline int layer_window(int steadiness, bool repair)
{
    return (repair ? 4 : 2) * steadiness;
}

/* Fills `points`, which is keyed at the stage's frames. */
bool layer_frames(const StageContext *context, const LayerPlan *plan, const Geometry *layers,
                  LayerReport *report, Error *error);
