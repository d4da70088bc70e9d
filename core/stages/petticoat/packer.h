/* Packs a ball against each point of a garment, at any frames. */
#pragma once

#include "stages/petticoat/surface.h"

typedef struct {
    double accuracy, clearance, max_radius;
    int smoothing;
    bool clamp;
} PackSettings;

/* Chooses those that are NaN or PARAM_UNSET. */
void pack_settings_complete(PackSettings *settings, const Surface *surface);

/* Fills `radius` and `inward` at each of their keys. Progress runs from 0 to `progress_share`. */
bool pack_frames(const StageContext *context, const Surface *surface, const PackSettings *settings,
                 double progress_share, const Array *radius, const Array *inward, Error *error);
