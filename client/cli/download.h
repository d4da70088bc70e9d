/* A result that a service holds. */
#pragma once

#include "client/cli/http.h"

/* As outputs_check(). */
Status download_check(Service *service, const Options *options);

/* As outputs_save(), whose Saving explains `frames` and `space`. */
Status download_outputs(Service *service, const char *id, const char *frames, const cJSON *space,
                        const Options *options);
