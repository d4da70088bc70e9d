#include "stages/bridge/batch.h"

#include "bridge_pose_kernels.h"
#include "lib/maths_double.h"

#include <string.h>

/* Enough to fill a GPU, and far inside its watchdog. A CPU's batch stays in its cache. */
#define GPU_BATCH_ITEMS 2e6
#define CPU_BATCH_ITEMS 4e5

int batch_capacity(const StageContext *context, double items)
{
    double most = device_has_vector_items(context->device) ? CPU_BATCH_ITEMS : GPU_BATCH_ITEMS;
    return stage_batch(context, (int)clamp_d(most / items, 1, SHOT_MAX_FRAMES));
}

Feed batch_feed(const StageContext *context, const Array *array, int capacity)
{
    return feed_new(context->device, context->scratch, array, VALUE_FLOAT, capacity);
}

Table table_new(const StageContext *context, int capacity, size_t frame_bytes)
{
    void *rows = arena_allocate(context->scratch, (size_t)capacity, frame_bytes);
    return (Table){rows, frame_bytes, context->device,
                   device_output(context->device, rows, (size_t)capacity * frame_bytes)};
}

Buffer *table_upload(const Table *table, Frames frames)
{
    device_upload_part(table->device, table->buffer, 0, (size_t)frames.count * table->frame_bytes);
    return table->buffer;
}

Instant instant_of(double frame)
{
    return (Instant){(float)floor(frame), (float)(frame - floor(frame))};
}

Buffer *table_instants(const Table *table, Frames frames, const Track *retime)
{
    Instant *instants = table->rows;
    for (int i = 0; i < frames.count; i++)
        instants[i] = instant_of(retime && retime->values ? track_number(retime, frames.at[i])
                                                          : frames.at[i]);
    return table_upload(table, frames);
}

Largest largest_new(const StageContext *context, int capacity, int count)
{
    Peak *peaks = ARENA_ARRAY(context->scratch, Peak, count);
    for (int i = 0; peaks && i < count; i++)
        peaks[i].value = -1;
    Buffer *buffer = device_state(context->device, peaks, count * sizeof *peaks);
    stage_tally_buffer(context, buffer, count * sizeof *peaks);
    return (Largest){count, peaks, buffer, table_new(context, capacity, sizeof(double))};
}

void largest_offer(const StageContext *context, const Largest *largest, Frames frames,
                   Buffer *values)
{
    if (!context->report)
        return;
    memcpy(largest->frames.rows, frames.at, frames.count * sizeof *frames.at);
    launch_bridge_keep_peaks(context->device, largest->count, largest->count, frames.count,
                             table_upload(&largest->frames, frames), values, largest->buffer);
}

bool largest_report(const StageContext *context, const Largest *largest, const char *key,
                    double *value, Error *error)
{
    if (!device_download(context->device, largest->buffer, error))
        return false;
    double frame = INFINITY;
    *value = 0;
    for (const Peak *peak = largest->peaks; peak < largest->peaks + largest->count; peak++) {
        if (peak->value > *value || (peak->value == *value && bits_to_d(peak->frame) < frame)) {
            *value = peak->value;
            frame = bits_to_d(peak->frame);
        }
    }
    if (frame < INFINITY)
        report_worst(context->report, key, *value, frame);
    return true;
}
