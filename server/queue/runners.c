#include "queue/runners.h"

#include "queue/attempt.h"
#include "queue/metrics.h"

#include <math.h>

#define MAX_RUNNERS 256

/* A commit takes longer than a tiny job. So while jobs are brief a runner claims several at once,
 * and at the first that is not, it gives the others back. */
#define MAX_HAND 16

/* How often to look for what no event announces: other daemons' jobs, or a store that is back. */
#define POLL_SECONDS 0.2
#define SATURATED_AFTER_SECONDS 0.5

typedef struct {
    Runners *all;
    pthread_t thread;
    Process process;
    GPtrArray *hand; /* the attempts that it has claimed */
    /* Under the lock. */
    char gpu[16];
    double busy_since; /* 0 while idle */
} Runner;

struct Runners {
    const Options *options;
    DeviceFaults *faults;
    Store *store;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    uint64_t wakings;
    bool draining;
    atomic_bool interrupted;
    int count;
    Runner regular[MAX_RUNNERS], spare;
};

static bool saturated(const Runners *self)
{
    double recently = clock_now() - SATURATED_AFTER_SECONDS;
    for (int i = 0; i < self->count; i++)
        if (self->regular[i].busy_since == 0 || self->regular[i].busy_since > recently)
            return false;
    return true;
}

static bool is_spare(const Runner *runner)
{
    return runner == &runner->all->spare;
}

/* Waits until it is worth asking the store, and returns false when it is time to stop. `seen` is
 * the count of wakings when it last asked. */
static bool await_work(Runner *runner, uint64_t *seen, bool polls)
{
    Runners *self = runner->all;
    LOCKED(&self->lock);
    double deadline = polls ? clock_now() + POLL_SECONDS : INFINITY;
    while (!self->draining && self->wakings == *seen &&
           wait_until(&self->changed, &self->lock, deadline))
        continue;
    *seen = self->wakings;
    return !self->draining;
}

/* The spare sleeps apart from the wakings, which on a busy queue come by the thousand. */
static bool await_saturation(Runners *self)
{
    for (;; clock_sleep(0.05)) {
        LOCKED(&self->lock);
        if (self->draining || saturated(self))
            return !self->draining;
    }
}

static void set_busy(Runner *runner, bool busy)
{
    LOCKED(&runner->all->lock);
    metrics_add(METRIC_WORKERS_BUSY, busy - (runner->busy_since != 0));
    runner->busy_since = busy ? clock_now() : 0;
}

static void take_up_gpu(Runner *runner)
{
    char gpu[sizeof runner->gpu];
    pthread_mutex_lock(&runner->all->lock);
    COPY_TEXT(gpu, runner->gpu);
    pthread_mutex_unlock(&runner->all->lock);
    if (!g_str_equal(gpu, runner->process.auto_device)) {
        process_stop(&runner->process);
        COPY_TEXT(runner->process.auto_device, gpu);
    }
}

/* Outcomes outlast a full disk or an absent database. If the daemon stops first, their leases run
 * out instead. */
static bool exchange(Runner *runner, int wanted)
{
    Runners *self = runner->all;
    ClaimOrder order = is_spare(runner) ? CLAIM_QUICK : CLAIM_NEXT;
    Problem problem;
    for (int tries = 0; !store_exchange(self->store, runner->hand, order, wanted, &problem);
         tries++) {
        if (!runner->hand->len || self->interrupted)
            return false;
        if (tries == 0)
            LOG(LOG_ERROR, "outcome_delayed", {"job", ((Attempt *)runner->hand->pdata[0])->job},
                {"detail", problem.error.message});
        clock_sleep(POLL_SECONDS);
    }
    return true;
}

static void settle_others(void *data, Attempt *slow)
{
    Runner *runner = data;
    guint position = 0;
    Problem problem;
    if (runner->hand->len == 1 || !g_ptr_array_find(runner->hand, slow, &position))
        return;
    g_ptr_array_steal_index(runner->hand, position);
    store_exchange(runner->all->store, runner->hand, CLAIM_NEXT, 0, &problem);
    g_ptr_array_add(runner->hand, slow);
}

/* Returns how many jobs it is worth claiming next. */
static int play_hand(Runner *runner)
{
    Runners *self = runner->all;
    Station station = {self->store,
                       self->faults,
                       &runner->process,
                       &self->interrupted,
                       is_spare(runner) ? self->options->quick_seconds : 0,
                       settle_others,
                       runner};
    take_up_gpu(runner);
    double began = clock_now();
    int count = (int)runner->hand->len;
    for (int i = 0; i < count; i++) {
        double deadline = clock_now() + BRIEF_SECONDS;
        attempt_run(&station, runner->hand->pdata[i]);
        if (clock_now() >= deadline)
            return 1;
    }
    double pace = (clock_now() - began + 1e-6) / count;
    return (int)CLAMP(BRIEF_SECONDS / pace, 1, MIN(2 * count, MAX_HAND));
}

static bool may_go_on(Runner *runner)
{
    LOCKED(&runner->all->lock);
    return !runner->all->draining && (!is_spare(runner) || saturated(runner->all));
}

/* Runs jobs until none is ready. Returns false if the store failed. */
static bool work_through_queue(Runner *runner)
{
    bool ok = true;
    for (int wanted = 1; (ok = exchange(runner, wanted)) && runner->hand->len;) {
        set_busy(runner, true);
        wanted = play_hand(runner);
        wanted = may_go_on(runner) ? wanted : 0;
    }
    set_busy(runner, false);
    return ok;
}

static void *run(void *data)
{
    Runner *runner = data;
    Runners *self = runner->all;
    runner->hand = attempts_new();
    uint64_t seen = 0;
    bool ok = true;
    while (await_work(runner, &seen, !ok || store_is_shared(self->store)) &&
           (!is_spare(runner) || await_saturation(self)))
        ok = work_through_queue(runner);
    process_stop(&runner->process);
    g_ptr_array_unref(runner->hand);
    return NULL;
}

static void start_runner(Runners *self, Runner *runner)
{
    runner->all = self;
    runner->process = (Process){self->options, store_folder(self->store), "ropewalk-solver"};
    runner->thread = thread_start("runner", run, runner);
}

static void grow(Runners *self, int count)
{
    for (; self->count < MIN(count, MAX_RUNNERS); metrics_add(METRIC_WORKERS, 1))
        start_runner(self, &self->regular[self->count++]);
}

Runners *runners_new(const Options *options, DeviceFaults *faults)
{
    Runners *self = g_new0(Runners, 1);
    self->options = options;
    self->faults = faults;
    self->wakings = 1;
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->changed, NULL);
    return self;
}

void runners_start(Runners *self, Store *store)
{
    LOCKED(&self->lock);
    self->store = store;
    grow(self, MAX((int)self->options->workers, 1));
    if (self->options->quick_seconds > 0)
        start_runner(self, &self->spare);
}

void runners_wake(Runners *self)
{
    LOCKED(&self->lock);
    self->wakings++;
    pthread_cond_broadcast(&self->changed);
}

bool runners_are_saturated(Runners *self)
{
    LOCKED(&self->lock);
    return saturated(self);
}

void runners_spread(Runners *self, const char *const *gpus, int count)
{
    LOCKED(&self->lock);
    if (count < 2 || self->draining)
        return;
    if (self->options->workers == 0)
        grow(self, count);
    for (int i = 0; i < self->count; i++)
        COPY_TEXT(self->regular[i].gpu, gpus[i % count]);
}

void runners_drain(Runners *self)
{
    LOCKED(&self->lock);
    self->draining = true;
    pthread_cond_broadcast(&self->changed);
}

bool runners_are_idle(Runners *self)
{
    LOCKED(&self->lock);
    bool idle = self->spare.busy_since == 0;
    for (int i = 0; i < self->count; i++)
        idle = idle && self->regular[i].busy_since == 0;
    return idle;
}

void runners_stop(Runners *self)
{
    runners_drain(self);
    self->interrupted = true;
    for (int i = 0; i < self->count; i++)
        pthread_join(self->regular[i].thread, NULL);
    if (self->spare.all)
        pthread_join(self->spare.thread, NULL);
}

void runners_free(Runners *self)
{
    g_free(self);
}
