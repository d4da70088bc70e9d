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
    pthread_cond_t changed, drained;
    uint64_t wakings;
    bool draining;
    atomic_bool interrupted, is_stuck;
    int count;
    Runner regular[MAX_RUNNERS], spare;
};

static bool saturated(const Runners *runners)
{
    double recently = clock_now() - SATURATED_AFTER_SECONDS;
    for (int i = 0; i < runners->count; i++)
        if (runners->regular[i].busy_since == 0 || runners->regular[i].busy_since > recently)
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
    Runners *runners = runner->all;
    LOCKED(&runners->lock);
    double deadline = polls ? clock_now() + POLL_SECONDS : INFINITY;
    while (!runners->draining && runners->wakings == *seen &&
           wait_until(&runners->changed, &runners->lock, deadline))
        continue;
    *seen = runners->wakings;
    return !runners->draining;
}

/* The spare sleeps apart from the wakings, which on a busy queue come by the thousand. */
static bool await_saturation(Runners *runners)
{
    LOCKED(&runners->lock);
    while (!runners->draining && !saturated(runners))
        wait_until(&runners->drained, &runners->lock, clock_now() + 0.05);
    return !runners->draining;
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
    Runners *runners = runner->all;
    ClaimOrder order = is_spare(runner) ? CLAIM_QUICK : CLAIM_NEXT;
    Problem problem;
    for (int tries = 0; !store_exchange(runners->store, runner->hand, order, wanted, &problem);
         tries++) {
        /* Other statuses pass, and /readyz finds their causes for itself. */
        if (problem.status == 500 && !atomic_exchange(&runners->is_stuck, true))
            LOG(LOG_ERROR, "queue_stuck", {"detail", problem.error.message});
        if (!runner->hand->len || runners->interrupted)
            return false;
        if (tries == 0)
            LOG(LOG_ERROR, "outcome_delayed", {"job", ((Attempt *)runner->hand->pdata[0])->job},
                {"detail", problem.error.message});
        clock_sleep(POLL_SECONDS);
    }
    runners->is_stuck = false;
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
    Runners *runners = runner->all;
    Station station = {runners->store,
                       runners->faults,
                       &runner->process,
                       &runners->interrupted,
                       is_spare(runner) ? runners->options->quick_seconds : 0,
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
    Runners *runners = runner->all;
    runner->hand = attempts_new();
    uint64_t seen = 0;
    bool ok = true;
    while (await_work(runner, &seen, !ok || store_is_shared(runners->store)) &&
           (!is_spare(runner) || await_saturation(runners)))
        ok = work_through_queue(runner);
    process_stop(&runner->process);
    g_ptr_array_unref(runner->hand);
    return NULL;
}

static void start_runner(Runners *runners, Runner *runner)
{
    runner->all = runners;
    runner->process = (Process){runners->options, store_folder(runners->store), "ropewalk-solver"};
    runner->thread = thread_start("runner", run, runner);
}

static void grow(Runners *runners, int count)
{
    for (; runners->count < MIN(count, MAX_RUNNERS); metrics_add(METRIC_WORKERS, 1))
        start_runner(runners, &runners->regular[runners->count++]);
}

Runners *runners_new(const Options *options, DeviceFaults *faults)
{
    Runners *runners = g_new0(Runners, 1);
    runners->options = options;
    runners->faults = faults;
    runners->wakings = 1;
    pthread_mutex_init(&runners->lock, NULL);
    pthread_cond_init(&runners->changed, NULL);
    pthread_cond_init(&runners->drained, NULL);
    return runners;
}

void runners_start(Runners *runners, Store *store)
{
    LOCKED(&runners->lock);
    runners->store = store;
    grow(runners, MAX((int)runners->options->workers, 1));
    if (runners->options->quick_seconds > 0)
        start_runner(runners, &runners->spare);
}

void runners_wake(Runners *runners)
{
    LOCKED(&runners->lock);
    runners->wakings++;
    pthread_cond_broadcast(&runners->changed);
}

bool runners_are_stuck(const Runners *runners)
{
    return runners->is_stuck;
}

bool runners_are_saturated(Runners *runners)
{
    LOCKED(&runners->lock);
    return saturated(runners);
}

void runners_spread(Runners *runners, const char *const *gpus, int count)
{
    LOCKED(&runners->lock);
    if (count < 2 || runners->draining)
        return;
    if (runners->options->workers == 0)
        grow(runners, count);
    for (int i = 0; i < runners->count; i++)
        COPY_TEXT(runners->regular[i].gpu, gpus[i % count]);
}

void runners_drain(Runners *runners)
{
    LOCKED(&runners->lock);
    runners->draining = true;
    pthread_cond_broadcast(&runners->changed);
    pthread_cond_broadcast(&runners->drained);
}

bool runners_are_idle(Runners *runners)
{
    LOCKED(&runners->lock);
    bool idle = runners->spare.busy_since == 0;
    for (int i = 0; i < runners->count; i++)
        idle = idle && runners->regular[i].busy_since == 0;
    return idle;
}

void runners_stop(Runners *runners)
{
    runners_drain(runners);
    runners->interrupted = true;
    for (int i = 0; i < runners->count; i++)
        pthread_join(runners->regular[i].thread, NULL);
    if (runners->spare.all)
        pthread_join(runners->spare.thread, NULL);
}

void runners_free(Runners *runners)
{
    g_free(runners);
}
