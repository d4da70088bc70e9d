#pragma once

#include "compute/device.h"

typedef struct {
    bool same_bytes; /* as every machine that rounds as IEEE 754 says */
    double seconds;  /* for a warm launch, with its download */
} SelfTest;

/* Fails if the device faults or its answers are plainly wrong. */
bool self_test_run(Device *device, SelfTest *test, Error *error);
