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
} Station;

/* `task` holds the claim's blobs. Clear the outcome with outcome_clear(). */
Outcome attempt_run(const Station *station, const Attempt *attempt, Message *task);
void outcome_clear(Outcome *outcome);
