#include "queue/helpers.h"

#include "queue/metrics.h"

#include <stdatomic.h>

#define TICK_SECONDS 0.1

struct Helpers {
    pthread_mutex_t lock;
    atomic_bool aborted;
    Process *processes; /* the last is the spare */
    /* A stack, so that a quiet daemon starts only one. */
    Process **idle;
    int count, idle_count;
    bool has_spare, spare_is_idle;
    GQueue line;
    int slow_count; /* in the line */
};

typedef struct {
    GList link;
    Patience patience;
    double asked;
    pthread_cond_t turn;
    bool is_slow; /* the spare has given it up */
} Errand;

Helpers *helpers_new(const Options *options, const BlobFolder *folder, int count, bool with_spare)
{
    Helpers *helpers = g_new(Helpers, 1);
    *helpers = (Helpers){PTHREAD_MUTEX_INITIALIZER,
                         false,
                         g_new(Process, count + 1),
                         g_new(Process *, count),
                         count,
                         count,
                         with_spare,
                         with_spare};
    for (int i = 0; i <= count; i++)
        helpers->processes[i] = (Process){options, folder, "ropewalk-helper"};
    for (int i = 0; i < count; i++)
        helpers->idle[i] = &helpers->processes[i];
    return helpers;
}

static Process *spare_of(const Helpers *helpers)
{
    return &helpers->processes[helpers->count];
}

/* A client that only closed its sending side looks gone, so a quick task is always finished. */
static bool is_wanted(const Helpers *helpers, const Errand *errand, Problem *problem)
{
    const Patience *patience = &errand->patience;
    if (helpers->aborted)
        return problem_set(problem, 503, "the daemon is stopping");
    if (!patience->is_abandoned || clock_now() < errand->asked + 5 * TICK_SECONDS ||
        !patience->is_abandoned(patience->asker))
        return true;
    metrics_add(METRIC_CONVERSIONS_ABANDONED, 1);
    return problem_set(problem, 400, "the client left, so the work was stopped");
}

static Errand *newest_untried(const Helpers *helpers)
{
    GList *link = helpers->line.tail;
    while (link && ((const Errand *)link)->is_slow)
        link = link->prev;
    return (Errand *)link;
}

/* A burst of quick tasks clears within a tick, and needs no spare. */
static Process *take_turn(Helpers *helpers, const Errand *errand)
{
    /* Without a spare every task is quick, and whoever is awake may go first. */
    if (helpers->idle_count && (!helpers->has_spare || helpers->line.head == &errand->link))
        return helpers->idle[--helpers->idle_count];
    if (helpers->idle_count || !helpers->spare_is_idle || newest_untried(helpers) != errand ||
        clock_now() < errand->asked + TICK_SECONDS)
        return NULL;
    helpers->spare_is_idle = false;
    return spare_of(helpers);
}

/* Only the one whose turn it is, since a busy daemon has many in line. */
static void wake(Helpers *helpers)
{
    Errand *next = helpers->idle_count      ? (Errand *)helpers->line.head
                   : helpers->spare_is_idle ? newest_untried(helpers)
                                            : NULL;
    if (next)
        pthread_cond_signal(&next->turn);
}

static Process *borrow(Helpers *helpers, Errand *errand, Problem *problem)
{
    LOCKED(&helpers->lock);
    if (errand->is_slow && helpers->slow_count >= MAX_SLOW_TASKS_WAITING) {
        problem_set(problem, 429, "%d slow conversions are already waiting", helpers->slow_count);
        return NULL;
    }
    g_queue_push_tail_link(&helpers->line, &errand->link);
    helpers->slow_count += errand->is_slow;
    metrics_add(METRIC_SLOW_CONVERSIONS_WAITING, errand->is_slow);
    Process *process = NULL;
    while (is_wanted(helpers, errand, problem) && !(process = take_turn(helpers, errand)))
        wait_until(&errand->turn, &helpers->lock, clock_now() + TICK_SECONDS);
    metrics_add(METRIC_SLOW_CONVERSIONS_WAITING, -errand->is_slow);
    helpers->slow_count -= errand->is_slow;
    g_queue_unlink(&helpers->line, &errand->link);
    if (helpers->idle_count)
        wake(helpers);
    return process;
}

static void give_back(Helpers *helpers, Process *process)
{
    LOCKED(&helpers->lock);
    if (process == spare_of(helpers))
        helpers->spare_is_idle = true;
    else
        helpers->idle[helpers->idle_count++] = process;
    wake(helpers);
}

static bool is_in_time(const Errand *errand, double seconds, Problem *problem)
{
    double limit = errand->patience.seconds;
    return limit == 0 || seconds <= limit ||
           problem_set(problem, 422,
                       "the conversion ran past this daemon's limit of %g s; ask for fewer frames "
                       "or geometries, or for safetensors",
                       limit);
}

/* Returns with neither an answer nor a problem if the task is too slow for the spare. */
static void converse(Helpers *helpers, const Errand *errand, Process *process, const Message *task,
                     Message *answer, Problem *problem)
{
    double started = clock_now();
    if (!process_send(process, task, problem))
        return;
    while (process_listen(process, TICK_SECONDS, answer, problem) && !message_is(answer, "done")) {
        double seconds = clock_now() - started;
        if (!is_wanted(helpers, errand, problem) || !is_in_time(errand, seconds, problem) ||
            !process_check(process, problem) ||
            (process == spare_of(helpers) && seconds > SPARE_HELPER_SECONDS)) {
            process_stop(process);
            /* So that the next try can take the same name. */
            if (json_get(task->head, "name"))
                blob_remove(process->folder, field_text(task->head, "name", ""));
            return;
        }
    }
}

bool helpers_ask_within(Helpers *helpers, Patience patience, const Message *task, Message *answer,
                        Problem *problem)
{
    Errand errand = {.patience = patience, .asked = clock_now(), PTHREAD_COND_INITIALIZER};
    problem->status = 0;
    for (Process *process = NULL; (process = borrow(helpers, &errand, problem));) {
        converse(helpers, &errand, process, task, answer, problem);
        give_back(helpers, process);
        if (problem->status || message_is(answer, "done"))
            return !problem->status && answer_is_good(answer, problem);
        errand.is_slow = true;
    }
    return false;
}

bool helpers_ask(Helpers *helpers, const Message *task, Message *answer, Problem *problem)
{
    return helpers_ask_within(helpers, (Patience){0}, task, answer, problem);
}

void helpers_abort(Helpers *helpers)
{
    helpers->aborted = true;
}

void helpers_free(Helpers *helpers)
{
    for (int i = 0; i <= helpers->count; i++)
        process_stop(&helpers->processes[i]);
    g_free(helpers->processes);
    g_free(helpers->idle);
    g_free(helpers);
}
