/* How a local job ended, in a service's words. */
#pragma once

#include "client/cli/local/attempt.h"

/* With --json, prints the job. */
void record_success(const LocalJob *local, size_t result_bytes);

/* The same, and says why. */
Status record_failure(const LocalJob *local, const Error *error);

/* For a fault that a service would not make a job of. */
Status fail_with_error(const Error *error);
