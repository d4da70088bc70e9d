/* A job's progress, as a bar for people or as lines for farm managers. */
#pragma once

#include "client/cli/options.h"
#include "client/cli/status.h"

typedef struct {
    int style;
    FILE *out;
    int percent; /* the last one shown, or -1 */
} Progress;

Status progress_start(const Options *options, Progress *progress);
bool progress_is_shown(const Progress *progress);
void progress_show(Progress *progress, const char *state, double fraction);

/* Shows 100% unless there is a `status`, which it returns. */
Status progress_finish(Progress *progress, Status status);

/* Wipes the bar, so that a message can take its line. */
void progress_clear(const Progress *progress);
