#include "http/lane.h"

struct Lane {
    const char *name;
    pthread_mutex_t lock;
    pthread_cond_t arrived;
    Request *first, *last;
    int waiting, idle, count, max_threads;
    bool closing;
    pthread_t *threads;
};

Lane *lane_new(const char *name, int max_threads)
{
    Lane *lane = g_new(Lane, 1);
    *lane = (Lane){name, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
                   .max_threads = max_threads, .threads = g_new(pthread_t, max_threads)};
    return lane;
}

static Request *take(Lane *lane)
{
    LOCKED(&lane->lock);
    lane->idle++;
    while (!lane->first && !lane->closing)
        pthread_cond_wait(&lane->arrived, &lane->lock);
    lane->idle--;
    Request *request = lane->first;
    if (request) {
        lane->first = request->next_in_lane;
        lane->waiting--;
    }
    return request;
}

static void *serve(void *lane)
{
    for (Request *request = NULL; (request = take(lane));)
        request->step(request);
    return NULL;
}

static void enqueue(Lane *lane, Request *request)
{
    LOCKED(&lane->lock);
    request->next_in_lane = NULL;
    *(lane->first ? &lane->last->next_in_lane : &lane->first) = request;
    lane->last = request;
    if (++lane->waiting > lane->idle && lane->count < lane->max_threads)
        lane->threads[lane->count++] = thread_start(lane->name, serve, lane);
}

void lane_pass(Lane *lane, Request *request, Step *step)
{
    if (!request_suspend(request)) {
        Problem problem;
        problem_set(&problem, 503, "the daemon is stopping");
        reply_problem(request, &problem);
        return;
    }
    request->step = step;
    enqueue(lane, request);
    pthread_cond_signal(&lane->arrived);
}

void lane_free(Lane *lane)
{
    pthread_mutex_lock(&lane->lock);
    lane->closing = true;
    pthread_cond_broadcast(&lane->arrived);
    pthread_mutex_unlock(&lane->lock);
    for (int i = 0; i < lane->count; i++)
        pthread_join(lane->threads[i], NULL);
    g_free(lane->threads);
    g_free(lane);
}
