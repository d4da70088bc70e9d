/* Writes a large result to a file while its later frames are being made, since a disk takes about
 * as long over a shot as the stages do. Until it is placed the file has no name, so nothing is left
 * of it however the process ends.
 *
 * It is only a head start. Where it gives up, the caller uses safetensors_write(), which meets any
 * real fault for itself. */
#pragma once

#include "formats/safetensors/safetensors.h"

typedef struct EarlyWriter EarlyWriter;

/* The result is as JobHost.on_frames gives it. NULL if it is small, if it would leave the folder's
 * disk less than `min_free` bytes, or if that has no nameless files. The calls below take NULL. */
EarlyWriter *early_writer_start(const Result *result, const char *folder, uint64_t min_free,
                                Arena *arena);

/* So many of the result's frames are now made. */
void early_writer_offer(EarlyWriter *writer, int frames);

/* Completes the file from the finished result's `layout`, and syncs it under a new name in that
 * folder. Either this or early_writer_abandon() must come before the result is freed. */
bool early_writer_place(EarlyWriter *writer, const SafetensorsLayout *layout, const char *path);

/* Harmless after placing. */
void early_writer_abandon(EarlyWriter *writer);
