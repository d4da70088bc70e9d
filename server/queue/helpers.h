/* Workers that serve requests directly: they inspect, estimate, convert and test devices. */
#pragma once

#include "queue/process.h"

typedef struct Helpers Helpers;

/* The spare is one more worker, for when the others are all busy. It takes the newest task, and
 * soon hands it back to wait its turn, so that slow tasks never hold up quick ones. */
Helpers *helpers_new(const Options *options, const BlobFolder *folder, int count, bool with_spare);

#define SPARE_HELPER_SECONDS 1.0

/* Each holds a thread. More are refused with 429. */
#define MAX_SLOW_TASKS_WAITING 96

/* Waits for a free worker, then for its answer. A failed task or a fault is a problem. */
bool helpers_ask(Helpers *helpers, const Message *task, Message *answer, Problem *problem);

typedef struct {
    double seconds; /* of work; 0 for no limit */
    bool (*is_abandoned)(const void *asker);
    const void *asker;
} Patience;

/* The same, but it stops waiting, and kills the worker, once patience has run out. */
bool helpers_ask_within(Helpers *helpers, Patience patience, const Message *task, Message *answer,
                        Problem *problem);

/* From now on every task, under way or not, is soon refused with 503. */
void helpers_abort(Helpers *helpers);
void helpers_free(Helpers *helpers);
