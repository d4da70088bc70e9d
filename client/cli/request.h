/* A job file, made ready to submit. */
#pragma once

#include "client/cli/files.h"
#include "client/cli/options.h"

/* Strict JSON from a file, or from stdin for "-". */
Status read_json_file(const char *path, cJSON **document);

/* Reads the command's job file, and applies --frames, --device, --priority and --label. `sink` and
 * `space` are for replace_files(). The caller frees the request, whatever the outcome. */
Status request_prepare(const Options *options, AssetSink sink, cJSON *space, cJSON **request);

/* Compact text in which every number reads back exactly. Free it with cJSON_free(). */
char *print_exactly(const cJSON *document);

Status map_file(const char *path, GBytes **content);
