/* One attempt at a job, watched from its start to its outcome. */
#pragma once

#include "queue/device_faults.h"
#include "queue/process.h"
#include "store/store.h"

#include <stdatomic.h>

typedef struct {
    Store *store;
    DeviceFaults *faults;
    Process *process;
    const atomic_bool *interrupted;
    double time_slice; /* after which the job is too long for this runner; 0 for none */
    /* Called once, if the attempt outlasts BRIEF_SECONDS. */
    void (*on_slow)(void *data, Attempt *attempt);
    void *data;
} Station;

#define BRIEF_SECONDS 0.02

/* Sets the attempt's outcome. */
void attempt_run(const Station *station, Attempt *attempt);
