/* Saving a finished job's result, wherever it was made. */
#pragma once

#include "client/cli/options.h"
#include "client/cli/status.h"

/* The options of a conversion, as a service takes them: key, value, key, value, NULL. */
typedef char **Query;

typedef struct {
    /* Refuses a query that no result could answer. */
    Status (*check)(void *data, Query query);
    Status (*write)(void *data, Query query, FILE *file);
    void *data;
    /* Optional. Gives this name to the outputs_stored_form(), if it has that on disk already. */
    bool (*place)(void *data, const char *path);
} ResultSource;

/* Refuses outputs that could not be written, before any work is spent on them. */
Status outputs_check(const ResultSource *source, const Options *options);

/* Whether every output is USD or made from it, with its velocities left as they are by default. */
bool outputs_are_all_usd(const Options *options);

/* The first file that is the whole result as safetensors, or NULL. */
const char *outputs_stored_form(const Options *options);

typedef struct {
    const ResultSource *source;
    const Options *options;
    const cJSON *summary; /* the result's frames, report and warnings */
    const char *frames;   /* picks from the result, or NULL */
    const cJSON *space;   /* options for USD where the user gave none, or NULL */
} Saving;

/* Writes each -o, or stdout, and shows the result's warnings. A file appears whole or not at all.
 * A frame_placeholder() gives one file for each frame. */
Status outputs_save(const Saving *saving);

/* The disk starts early, so that the last sync is brief. Returns what fwrite() does. */
size_t outputs_write_behind(FILE *file, size_t written_before, const char *data, size_t size);
