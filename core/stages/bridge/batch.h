/* Frames that depend on no other run together, as many in one launch as is safe. */
#pragma once

#include "bridge/parts.h"
#include "stages/stage.h"

#define BATCH_MAX_RESULTS 12

typedef struct {
    StageContext *context;
    Device *device;
    Frames frames;
    int first; /* the key of frames.at[0] in the arrays being written */
    Buffer *results[BATCH_MAX_RESULTS];
    int result_count;
} Batch;

/* Queues a batch's launches. Failures are sticky, so it only has to avoid NULL memory. What it
 * takes from the scratch arena or the device is released after the batch. */
typedef void BatchStep(Batch *batch, const void *data);

/* `items` is a frame's work, in points or the like. */
bool batch_run(StageContext *context, Frames frames, double items, BatchStep *step,
               const void *data, Error *error);

/* An array's floats at each of the batch's frames; NULL gives an empty buffer. */
Buffer *batch_read(Batch *batch, const Array *array);

/* The batch's keys of an array, downloaded when the batch ends; NULL gives an empty buffer. */
Buffer *batch_write(Batch *batch, const Array *array);

/* `count` items for each frame, or NULL: fill them, then pass them to batch_upload(). */
void *batch_table(Batch *batch, size_t count, size_t item_size);
Buffer *batch_upload(Batch *batch, const void *table, size_t count, size_t item_size);

/* The batch's frames, or where `retime` maps them if it has values. */
Buffer *batch_instants(Batch *batch, const Track *retime);

Instant instant_of(double frame);
