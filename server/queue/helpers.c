#include "queue/helpers.h"

#include <stdatomic.h>

struct Helpers {
    pthread_mutex_t lock;
    pthread_cond_t freed;
    atomic_bool aborted;
    Process *processes;
    /* A stack, so that a quiet daemon starts only one. */
    Process **idle;
    int count, idle_count;
};

Helpers *helpers_new(const Options *options, const BlobFolder *folder, int count)
{
    Helpers *self = g_new(Helpers, 1);
    *self = (Helpers){PTHREAD_MUTEX_INITIALIZER,
                      PTHREAD_COND_INITIALIZER,
                      false,
                      g_new(Process, count),
                      g_new(Process *, count),
                      count,
                      count};
    for (int i = 0; i < count; i++) {
        self->processes[i] = (Process){options, folder, "ropewalk-helper"};
        self->idle[i] = &self->processes[i];
    }
    return self;
}

static Process *borrow(Helpers *self)
{
    LOCKED(&self->lock);
    while (!self->idle_count)
        pthread_cond_wait(&self->freed, &self->lock);
    return self->idle[--self->idle_count];
}

static void give_back(Helpers *self, Process *process)
{
    LOCKED(&self->lock);
    self->idle[self->idle_count++] = process;
    pthread_cond_signal(&self->freed);
}

static bool converse(Helpers *self, Process *process, const Message *task, Message *answer,
                     Problem *problem)
{
    if (!self->aborted && !process_send(process, task, problem))
        return false;
    while (!self->aborted) {
        if (!process_listen(process, 0.1, answer, problem))
            return false;
        if (answer->head)
            return answer_is_good(answer, problem);
        if (!process_check(process, problem))
            return false;
    }
    process_stop(process);
    return problem_set(problem, 503, "the daemon is stopping");
}

bool helpers_ask(Helpers *self, const Message *task, Message *answer, Problem *problem)
{
    Process *process = borrow(self);
    bool ok = converse(self, process, task, answer, problem);
    give_back(self, process);
    return ok;
}

void helpers_abort(Helpers *self)
{
    self->aborted = true;
}

void helpers_free(Helpers *self)
{
    for (int i = 0; i < self->count; i++)
        process_stop(&self->processes[i]);
    g_free(self->processes);
    g_free(self->idle);
    g_free(self);
}
