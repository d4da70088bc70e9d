/* `ropewalk run` with no service. Starting a daemon, storing the result and downloading it would
 * take longer than most shots do, so the job is solved here, with the bytes that a daemon gives. */
#pragma once

#include "client/cli/options.h"
#include "client/cli/status.h"

Status local_run(const Options *options);
