/* Group commit. Callers queue their operations; the first in line runs all that are waiting in one
 * transaction, so that one sync of the disk serves them all. */
#include "store/internal.h"

/* Long enough to ride out a restart of the database. */
#define RECONNECT_SECONDS 5.0

typedef struct Call {
    Operation *operation;
    void *data;
    bool writes;
    Problem *problem;
    bool done;
    pthread_cond_t turn;
    struct Call *next;
} Call;

struct Committer {
    Work work;
    const BlobFolder *folder;
    JobListener *listener;
    void *listener_data;
    double offline_since; /* 0 while connected */
    pthread_mutex_t lock;
    Call *first, *last;
};

Committer *committer_new(Sql *sql, const Options *options, const BlobFolder *folder,
                         JobListener *listener, void *data)
{
    Committer *self = g_new(Committer, 1);
    *self = (Committer){.work = {.sql = sql, .options = options},
                        .folder = folder,
                        .listener = listener,
                        .listener_data = data,
                        .lock = PTHREAD_MUTEX_INITIALIZER};
    self->work.events = g_array_new(false, false, sizeof(JobEvent));
    self->work.garbage = g_ptr_array_new_with_free_func(g_free);
    return self;
}

void committer_free(Committer *self)
{
    self->work.sql->engine->close(self->work.sql);
    g_array_unref(self->work.events);
    g_ptr_array_unref(self->work.garbage);
    g_free(self);
}

void work_tell(Work *work, JobEventType type, const char *job, const char *detail)
{
    JobEvent event = {.type = type};
    COPY_TEXT(event.job, job);
    COPY_TEXT(event.detail, detail ? detail : "");
    g_array_append_val(work->events, event);
}

static Call *following(const Call *call, const Call *last)
{
    return call == last ? NULL : call->next;
}

static void announce(Committer *self)
{
    for (guint i = 0; self->listener && i < self->work.events->len; i++)
        self->listener(self->listener_data, &g_array_index(self->work.events, JobEvent, i));
    for (guint i = 0; i < self->work.garbage->len; i++)
        blob_remove(self->folder, self->work.garbage->pdata[i]);
}

static bool try_transaction(Committer *self, Call *first, Call *last)
{
    Work *work = &self->work;
    bool writes = false;
    for (const Call *call = first; call; call = following(call, last))
        writes = writes || call->writes;
    g_array_set_size(work->events, 0);
    g_ptr_array_set_size(work->garbage, 0);
    sql_begin(work->sql, writes);
    for (Call *call = first; call; call = following(call, last)) {
        work->refusal = call->problem;
        work->refusal->status = 0;
        call->operation(work, call->data);
    }
    if (!sql_end(work->sql))
        return false;
    announce(self);
    return true;
}

/* Once the database has been away for a while, calls fail at once rather than pile up. */
static bool should_reconnect(Committer *self)
{
    const Sql *sql = self->work.sql;
    if (!sql->disconnected)
        return false;
    if (self->offline_since == 0) {
        self->offline_since = clock_now();
        LOG(LOG_WARNING, "store_disconnected", {"detail", sql->problem.error.message});
        return true;
    }
    if (clock_now() > self->offline_since + RECONNECT_SECONDS)
        return false;
    clock_sleep(0.1);
    return true;
}

static bool run_transaction(Committer *self, Call *first, Call *last)
{
    bool ok = try_transaction(self, first, last);
    while (!ok && should_reconnect(self))
        ok = try_transaction(self, first, last);
    if (self->offline_since != 0 && !self->work.sql->disconnected) {
        LOG(LOG_INFO, "store_reconnected",
            {"seconds", .number = clock_now() - self->offline_since});
        self->offline_since = 0;
    }
    return ok;
}

/* If the group fails, each call runs alone, so that a write to a full disk does not fail a read. */
static void run_group(Committer *self, Call *first, Call *last)
{
    const Sql *sql = self->work.sql;
    if (run_transaction(self, first, last))
        return;
    for (Call *call = first; call; call = following(call, last))
        if (first == last || sql->disconnected || !run_transaction(self, call, call))
            *call->problem = sql->problem;
}

/* Called and returns with the lock held. */
static void lead(Committer *self)
{
    Call *first = self->first, *last = self->last;
    pthread_mutex_unlock(&self->lock);
    run_group(self, first, last);
    pthread_mutex_lock(&self->lock);
    self->first = last->next;
    if (self->first)
        pthread_cond_signal(&self->first->turn);
    for (Call *call = first; call; call = following(call, last)) {
        call->done = true;
        pthread_cond_signal(&call->turn);
    }
}

bool committer_run(Committer *self, bool writes, Operation *operation, void *data, Problem *problem)
{
    Call call = {operation, data, writes, problem, .turn = PTHREAD_COND_INITIALIZER};
    LOCKED(&self->lock);
    *(self->first ? &self->last->next : &self->first) = &call;
    self->last = &call;
    while (!call.done && self->first != &call)
        pthread_cond_wait(&call.turn, &self->lock);
    if (!call.done)
        lead(self);
    pthread_cond_destroy(&call.turn);
    return !problem->status;
}
