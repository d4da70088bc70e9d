/* The daemon's end of a worker process. One thread uses it at a time. */
#pragma once

#include "common/message.h"
#include "common/options.h"

#include <sys/types.h>

/* Start it as {options, folder, name}; the worker is spawned on first need. */
typedef struct {
    const Options *options;
    const BlobFolder *folder;
    const char *name; /* as `ps` shows it */
    bool is_lean;     /* its memory stays flat, at some cost to small tasks */
    char auto_device[16];
    pid_t pid;
    Channel channel;
    double last_heard;
} Process;

/* Faults are 500, or 413 for memory. After one the worker is dead, and the next send starts
 * another. */
bool process_send(Process *process, const Message *task, Problem *fault);

/* To the worker that is running, whose death is a fault even if it was idle. */
bool process_post(Process *process, const Message *message, Problem *fault);

/* Waits up to `seconds`, and leaves the message empty if none came. */
bool process_listen(Process *process, double seconds, Message *message, Problem *fault);

/* A worker that has been silent too long, or has passed its memory cap, is a fault. */
bool process_check(Process *process, Problem *fault);

void process_stop(Process *process);

/* False if the "done" message holds a problem. */
bool answer_is_good(const Message *answer, Problem *problem);
