/* Makes a run of checked frames side by side, each on one thread. */
#pragma once

#include "compute/crew.h"
#include "stages/petticoat/layer_frames.h"

/* What a hand other than the first writes to. */
typedef struct {
    Outfit outfit;
    Slopes slopes;
    Placer placer;
    Repairer repairer;
} LayerTwin;

typedef struct {
    Crew crew;
    LayerFrames *frames;
    LayerTwin *twins; /* NULL until the first run */
} LayerCrew;

/* How many of these frames, from the first on, are whole frames of the shot in a row. */
int layer_crew_run_length(const LayerCrew *crew, Frames frames);

/* Does layer_frames_make() for such a run, from `target` on. */
bool layer_crew_make(LayerCrew *crew, int first, int count, LayerTarget target, Error *error);
