#include "stages/petticoat/time_filter.h"

#include "petticoat_time_filter_kernels.h"

TimeFilter time_filter_new(const StageContext *context, const Outfit *outfit, int half_width,
                           int whole_frames)
{
    int count = min_i(whole_frames, context->shot->end - context->shot->start + 1) + 1;
    TimeFilter filter = {outfit, context->shot, half_width, count,
                         ARENA_ARRAY(context->scratch, double, count)};
    for (int slot = 0; filter.frames && slot < count; slot++)
        filter.frames[slot] = NAN;
    filter.values = outfit_rows(outfit, count);
    return filter;
}

static int within_shot(const TimeFilter *filter, int frame)
{
    return clamp_i(frame, filter->shot->start, filter->shot->end);
}

static int stride_of(const TimeFilter *filter)
{
    return outfit_groups(filter->outfit) * GROUP_POINTS;
}

int time_filter_slot(const TimeFilter *filter, double frame)
{
    int last = filter->slot_count - 1;
    return frame == within_shot(filter, (int)frame) ? ((int)frame - filter->shot->start) % last
                                                    : last;
}

int64_t time_filter_offset(const TimeFilter *filter, double frame)
{
    return (int64_t)time_filter_slot(filter, frame) * stride_of(filter);
}

bool time_filter_claim(TimeFilter *filter, double frame)
{
    double *held = &filter->frames[time_filter_slot(filter, frame)];
    if (*held == frame)
        return false;
    *held = frame;
    return true;
}

void time_filter_forget(TimeFilter *filter, double frame)
{
    filter->frames[time_filter_slot(filter, frame)] = NAN;
}

int time_filter_first(const TimeFilter *filter, double frame)
{
    return within_shot(filter, (int)floor(frame) - 2 * filter->half_width);
}

int time_filter_last(const TimeFilter *filter, double frame)
{
    return filter->half_width ? within_shot(filter, (int)ceil(frame) + 2 * filter->half_width)
                              : filter->shot->start - 1;
}

void time_filter_apply(const TimeFilter *filter, double frame, float least, float most, Buffer *out)
{
    int reach = 2 * filter->half_width, own = time_filter_slot(filter, frame);
    TimeWindow window = {stride_of(filter), filter->half_width, own, {own}, 0, least, most};
    if (reach > 0) {
        window.past = (float)(frame - floor(frame));
        for (int i = 0; i <= 2 * reach + 1; i++)
            window.slots[i] =
                time_filter_slot(filter, within_shot(filter, (int)floor(frame) - reach + i));
    }
    launch_time_filter_eights(filter->outfit->device, window.stride / 8, window, filter->values,
                              out);
}
