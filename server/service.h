/* The running daemon: its parts, and their starting and stopping. */
#pragma once

#include "http/access.h"
#include "http/conversions.h"
#include "http/http.h"
#include "http/status_cache.h"
#include "http/waiters.h"
#include "queue/helpers.h"
#include "queue/runners.h"
#include "upkeep.h"

#include <stdatomic.h>

struct Service {
    const Options *options;
    Access *access;
    Store *store;
    DeviceFaults device_faults;
    Runners *runners;
    Helpers *inspectors, *converters, *testers;
    struct {
        Lane *queries, *submissions, *conversions, *tests;
    } lanes;
    Waiters *waiters;
    Conversions *conversions;
    StatusCache *statuses; /* NULL with a shared store */
    char *stages_text, *openapi_text;
    Http *http;
    Upkeep *upkeep;
    atomic_bool draining;
};

bool service_start(Service *service, const Options *options, const Listener *listener,
                   Error *error);

/* Refuses new jobs, and starts none of those that are queued. */
void service_drain(Service *service);

/* Queues running jobs again, and answers every request. Those replies get until `deadline` to be
 * sent. Also clears up after a failed start. */
void service_stop(Service *service, double deadline);
