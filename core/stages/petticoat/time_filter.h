/* Smooths values over time without raising any: the mean, over nearby frames, of each one's least
 * value nearby. A value that is high for a moment is flattened, and a fall starts early. The window
 * is fixed, so a frame is the same whichever others are computed. */
#pragma once

#include "petticoat/time_filter.h"
#include "stages/petticoat/outfit.h"

/* A ring of slots, each with a frame's value for every garment point. */
typedef struct {
    const Outfit *outfit;
    const Shot *shot;
    int half_width; /* the filter reaches twice this many frames each way */
    int slot_count; /* the last is for a frame that is not a whole one of the shot */
    double *frames; /* in each slot */
    Buffer *values;
} TimeFilter;

/* It holds `whole_frames` in a row, or all of a shorter shot. Check arena_ok(). */
TimeFilter time_filter_new(const StageContext *context, const Outfit *outfit, int half_width,
                           int whole_frames);

int time_filter_slot(const TimeFilter *filter, double frame);

/* Where a frame's values start, in numbers. */
int64_t time_filter_offset(const TimeFilter *filter, double frame);

/* Gives the frame its slot. Returns false if it had it already, and otherwise the caller fills it.
 */
bool time_filter_claim(TimeFilter *filter, double frame);
void time_filter_forget(TimeFilter *filter, double frame);

/* The whole frames that the filter reads for `frame`, besides that one. There may be none. */
int time_filter_first(const TimeFilter *filter, double frame);
int time_filter_last(const TimeFilter *filter, double frame);

/* A subframe blends the two frames beside it. No result is above the frame's own value, unless that
 * is below `least`. */
void time_filter_apply(const TimeFilter *filter, double frame, float least, float most,
                       Buffer *out);
