#include "stages/petticoat/time_filter.h"

#include "lib/maths.h"

#include <string.h>

static int within_shot(const TimeFilter *filter, int frame)
{
    return clamp_i(frame, filter->shot->start, filter->shot->end);
}

int time_filter_first(const TimeFilter *filter, double frame)
{
    return within_shot(filter, (int)floor(frame) - 2 * filter->half_width);
}

int time_filter_last(const TimeFilter *filter, double frame)
{
    return within_shot(filter, (int)ceil(frame) + 2 * filter->half_width);
}

static void least_near(const TimeFilter *filter, FrameSource *source, void *data, int centre)
{
    int first = within_shot(filter, centre - filter->half_width), count = filter->count;
    float *restrict least = filter->spare;
    memcpy(least, source(data, first), (size_t)count * sizeof(float));
    for (int frame = first + 1; frame <= within_shot(filter, centre + filter->half_width);
         frame++) {
        const float *values = source(data, frame);
        for (int i = 0; i < count; i++)
            least[i] = min_f(least[i], values[i]);
    }
}

void time_filter(const TimeFilter *filter, FrameSource *source, void *data, double frame,
                 float *out)
{
    int first = (int)floor(frame) - filter->half_width,
        last = (int)ceil(frame) + filter->half_width;
    int count = filter->count;
    float past = (float)(frame - floor(frame));
    memset(out, 0, (size_t)count * sizeof(float));
    for (int centre = first; centre <= last; centre++) {
        float weight = centre == first ? 1 - past : centre == last && past > 0 ? past : 1;
        weight /= (float)(2 * filter->half_width + 1);
        least_near(filter, source, data, centre);
        for (int i = 0; i < count; i++)
            out[i] += weight * filter->spare[i];
    }
}
