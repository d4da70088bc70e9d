/* Writes a result as safetensors while its later frames are being made, since a disk takes about as
 * long over a shot as the stages do. */
#pragma once

#include "formats/safetensors/safetensors.h"

typedef struct EarlyWriter EarlyWriter;

/* The result is as JobHost.on_frames gives it. The file must be empty. */
EarlyWriter *early_writer_start(const Result *result, int file, Arena *arena);

/* So many of the result's frames are now made. */
void early_writer_offer(EarlyWriter *writer, int frames);

/* Writes all that is left of the finished result's `layout`, and frees the writer. The caller
 * syncs the file. */
bool early_writer_finish(EarlyWriter *writer, const SafetensorsLayout *layout, Error *error);
