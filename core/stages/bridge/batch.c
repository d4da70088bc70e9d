#include "stages/bridge/batch.h"

#include "lib/maths_double.h"

/* Enough to fill a GPU, and far inside its watchdog. */
#define BATCH_ITEMS 2e6

bool batch_run(StageContext *context, Frames frames, double items, BatchStep *step,
               const void *data, Error *error)
{
    int most = (int)clamp_d(BATCH_ITEMS / items, 1, SHOT_MAX_FRAMES);
    if (!arena_ok(context->scratch, error))
        return false;
    for (int first = 0; first < frames.count; first += most) {
        ArenaMark memory = arena_mark(context->scratch);
        Buffer *buffers = device_mark(context->device);
        Batch batch = {.context = context,
                       .device = context->device,
                       .frames = {min_i(most, frames.count - first), frames.at + first},
                       .first = first};
        step(&batch, data);
        for (int i = 0; i < batch.result_count; i++)
            device_download_later(batch.device, batch.results[i]);
        if (!device_finish(batch.device, error))
            return false;
        device_release(batch.device, buffers);
        arena_release(context->scratch, memory);
        stage_progress(context, (double)first / frames.count);
    }
    return true;
}

void *batch_table(Batch *batch, size_t count, size_t item_size)
{
    return arena_allocate(batch->context->scratch, (size_t)batch->frames.count * count, item_size);
}

Buffer *batch_upload(Batch *batch, const void *table, size_t count, size_t item_size)
{
    return device_input(batch->device, table, (size_t)batch->frames.count * count * item_size);
}

static const float *sample_frames(Batch *batch, const Array *array)
{
    Array keyed;
    Error sticky;
    if (array->type == VALUE_FLOAT && array->keys.count)
        return array_resample(array, batch->frames, batch->context->scratch, &keyed, &sticky)
                   ? keyed.data
                   : NULL;
    float *values = batch_table(batch, array_sample_size(array), sizeof(float));
    for (int i = 0; values && i < batch->frames.count; i++)
        array_sample_floats(array, batch->frames.at[i], values + i * array_sample_size(array));
    return values;
}

Buffer *batch_read(Batch *batch, const Array *array)
{
    if (!array)
        return device_scratch(batch->device, 0);
    return batch_upload(batch, sample_frames(batch, array), array_sample_size(array),
                        sizeof(float));
}

Buffer *batch_write(Batch *batch, const Array *array)
{
    if (!array)
        return device_scratch(batch->device, 0);
    size_t bytes = (size_t)batch->frames.count * array_sample_size(array) * sizeof(float);
    return batch->results[batch->result_count++] =
               device_output(batch->device, array_floats(array, batch->first), bytes);
}

Instant instant_of(double frame)
{
    return (Instant){(float)floor(frame), (float)(frame - floor(frame))};
}

Buffer *batch_instants(Batch *batch, const Track *retime)
{
    Instant *instants = batch_table(batch, 1, sizeof *instants);
    for (int i = 0; instants && i < batch->frames.count; i++) {
        double frame = batch->frames.at[i];
        instants[i] = instant_of(retime && retime->values ? track_number(retime, frame) : frame);
    }
    return batch_upload(batch, instants, 1, sizeof *instants);
}
