/* Smooths values over time without raising any: the mean, over nearby frames, of each one's least
 * value nearby. A value that is high for a moment is flattened, and a fall starts early. The window
 * is fixed, so a frame is the same whichever others are computed. */
#pragma once

#include "base/shot.h"

/* The values at a whole frame of the shot, which need last only until the next call. */
typedef const float *FrameSource(void *data, int frame);

typedef struct {
    const Shot *shot;
    int half_width; /* the filter reaches twice this many frames each way */
    int count;
    float *spare; /* room for `count` values */
} TimeFilter;

/* The whole frames that the filter reads for `frame`. */
int time_filter_first(const TimeFilter *filter, double frame);
int time_filter_last(const TimeFilter *filter, double frame);

/* A subframe blends the two frames beside it. */
void time_filter(const TimeFilter *filter, FrameSource *source, void *data, double frame,
                 float *out);
