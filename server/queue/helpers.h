/* Workers that serve requests directly: they inspect, estimate, convert and test devices. */
#pragma once

#include "queue/process.h"

typedef struct Helpers Helpers;

Helpers *helpers_new(const Options *options, const BlobFolder *folder, int count);

/* Waits for a free worker, then for its answer. A failed task or a fault is a problem. */
bool helpers_ask(Helpers *helpers, const Message *task, Message *answer, Problem *problem);

/* From now on every task, under way or not, is soon refused with 503. */
void helpers_abort(Helpers *helpers);
void helpers_free(Helpers *helpers);
