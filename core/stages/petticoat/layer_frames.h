/* Finds how deep the layers go at any frame, with the repairs of the frames near it. */
#pragma once

#include "stages/petticoat/repair.h"
#include "stages/petticoat/time_filter.h"

typedef struct {
    Repairer repairer;
    TimeFilter kept; /* the share of its depth that each point kept, in each frame's own repair */
    Repair *trials;  /* for each slot of that */
    int settled_count;
    Repair *settled; /* whole frames' final repairs, for the report and the subframes beside them */
    double *settled_frames;
    Repair subframe;
} LayerFrames;

/* How many whole frames each side of a frame its layers depend on. */
static inline int layer_window(int steadiness, bool repair)
{
    return repair ? max_i(4 * steadiness, 1) : 2 * steadiness;
}

/* See shell_open() for `least_share`. It remembers `batch` frames in a row. It must stay where it
 * is. */
bool layer_frames_open(const StageContext *context, Placer *placer, const Chart *chart,
                       Slopes *slopes, float least_share, int steadiness, int batch,
                       LayerFrames *frames, Error *error);

typedef struct {
    Buffer *points;
    int place; /* among the frames in those */
    bool is_reported;
} LayerTarget;

/* These work with the frames' own repairer, or a twin of it. Trying repairs a whole frame's shell
 * alone. Making tries the frames within reach, unless they have been. */
bool layer_frames_try(LayerFrames *frames, Repairer *repairer, int frame, Error *error);
bool layer_frames_make(LayerFrames *frames, Repairer *repairer, double frame, LayerTarget target,
                       Error *error);

/* Of a frame that has just been made. */
Repair *layer_frames_repair(LayerFrames *frames, double frame);
