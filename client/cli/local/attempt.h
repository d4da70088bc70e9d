/* One try at a job, from reading its inputs to saving its files. It has a process of its own, which
 * a driver may crash and a signal may end at any point. */
#pragma once

#include "client/cli/progress.h"
#include "job/job.h"

#include <stdatomic.h>

typedef struct {
    const Options *options;
    cJSON *request, *space;
    Storage storage;
    Job job; /* each attempt starts from it as it was parsed */
    Progress progress;
    int64_t created; /* milliseconds since 1970, like `started` */
    int64_t started;
    int attempts;
    const char *cpu_only_reason;
} LocalJob;

/* In memory that the attempt shares with the process that watches it. */
typedef struct {
    _Atomic double last_progress; /* by clock_seconds() */
    atomic_bool is_saving;    /* from then on it cleans up after an interrupt, and has no timeout */
    char device[16];          /* read it once the attempt has ended */
    atomic_bool has_returned; /* a driver may call exit() */
} Pulse;

Status attempt_run(LocalJob *local, Pulse *pulse);
