/* Turns each {"file": PATH} in a job's inputs into an asset. */
#pragma once

#include "client/cli/status.h"

#define ASSET_ID_SIZE 65

/* Takes a file's content, and gives it an id. */
typedef struct {
    Status (*add)(void *data, GBytes *content, char id[ASSET_ID_SIZE]);
    void *data;
} AssetSink;

/* Paths are relative to `folder`. In a cache, '#' in a file's name stands for a frame number, and
 * names a sequence. The empty object `space` gets the options with which a USD result lines up with
 * the first USD input. */
Status replace_files(AssetSink sink, cJSON *request, const char *folder, cJSON *space);

/* The lower-case extension without its dot; "" if there is none. */
char *file_extension(const char *path);

/* The run of '#' in a path's last part that stands for a frame number, or NULL. */
const char *frame_placeholder(const char *path);
