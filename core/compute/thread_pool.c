/* A solver launches thousands of times a second, and waking a sleeping thread costs as much as a
 * small launch. So idle threads poll for a moment before they sleep, yielding the core as they do.
 * The caller waits only for parts that were taken, never for a thread to wake. */
#include "compute/thread_pool.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

#define MAX_THREADS 256
#define PARTS_PER_THREAD 16
#define PART_PLACES (2 * PARTS_PER_THREAD)
#define POLLS_BEFORE_SLEEP 2000
#define POLLS_BEFORE_YIELD 100

/* Each thread starts on its own share of the parts, so that its data stays in its cache from one
 * launch to the next. It then helps with the others' from their far ends, and so tends to take the
 * same parts of those each time. */
typedef struct {
    _Alignas(64) atomic_int parts_left; /* PART_PLACES * the first, plus how many */
    ThreadPool *pool;
    pthread_t thread;
} Share;

struct ThreadPool {
    Share shares[MAX_THREADS];
    int size;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    atomic_int sleepers;
    atomic_uint round;
    atomic_bool closing;
    atomic_uint finished_round;
    atomic_int unfinished;
    /* Read only by a thread that holds a part, so they cannot change under it. */
    HostTask *task;
    void *data;
    int count, parts_per_share;
};

static void wake_sleepers(ThreadPool *pool)
{
    if (atomic_load(&pool->sleepers) == 0)
        return;
    pthread_mutex_lock(&pool->lock);
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
}

static void wait_for_change(ThreadPool *pool, atomic_uint *value, unsigned seen)
{
    for (int poll = 0; poll < POLLS_BEFORE_SLEEP; poll++) {
        if (atomic_load(value) != seen)
            return;
        if (poll > POLLS_BEFORE_YIELD)
            sched_yield();
    }
    pthread_mutex_lock(&pool->lock);
    atomic_fetch_add(&pool->sleepers, 1);
    while (atomic_load(value) == seen)
        pthread_cond_wait(&pool->changed, &pool->lock);
    atomic_fetch_sub(&pool->sleepers, 1);
    pthread_mutex_unlock(&pool->lock);
}

static void run_part(ThreadPool *pool, int share, int place)
{
    int64_t parts = (int64_t)pool->parts_per_share * pool->size;
    int64_t part = (int64_t)share * pool->parts_per_share + place;
    int begin = (int)(pool->count * part / parts), end = (int)(pool->count * (part + 1) / parts);
    if (begin < end)
        pool->task(pool->data, begin, end);
}

/* Once for each share, as every thread contends for the count. */
static void count_finished(ThreadPool *pool, int parts)
{
    if (parts && atomic_fetch_sub(&pool->unfinished, parts) == parts) {
        atomic_fetch_add(&pool->finished_round, 1);
        wake_sleepers(pool);
    }
}

static void work(ThreadPool *pool, int own_share)
{
    for (int i = 0; i < pool->size; i++) {
        int share = (own_share + i) % pool->size;
        atomic_int *left = &pool->shares[share].parts_left;
        int taken = 0;
        for (int seen = atomic_load(left); seen % PART_PLACES; seen = atomic_load(left))
            if (atomic_compare_exchange_weak(left, &seen, seen - 1 + (i ? 0 : PART_PLACES))) {
                run_part(pool, share, seen / PART_PLACES + (i ? seen % PART_PLACES - 1 : 0));
                taken++;
            }
        count_finished(pool, taken);
    }
}

static void *serve(void *data)
{
    Share *share = data;
    ThreadPool *pool = share->pool;
    for (unsigned seen = 0;;) {
        wait_for_change(pool, &pool->round, seen);
        seen = atomic_load(&pool->round);
        if (atomic_load(&pool->closing))
            return NULL;
        work(pool, (int)(share - pool->shares));
    }
}

int thread_pool_usable_cores(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

ThreadPool *thread_pool_open(int threads)
{
    ThreadPool *pool = aligned_alloc(_Alignof(ThreadPool), sizeof *pool);
    if (!pool)
        return NULL;
    *pool = (ThreadPool){
        .size = 1, .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    int wanted = threads > 0 ? threads : thread_pool_usable_cores();
    /* Fewer threads than wanted give the same results. */
    for (; pool->size < wanted && pool->size < MAX_THREADS; pool->size++) {
        Share *share = &pool->shares[pool->size];
        share->pool = pool;
        if (pthread_create(&share->thread, NULL, serve, share) != 0)
            break;
    }
    return pool;
}

void thread_pool_close(ThreadPool *pool)
{
    atomic_store(&pool->closing, true);
    atomic_fetch_add(&pool->round, 1);
    wake_sleepers(pool);
    for (int i = 1; i < pool->size; i++)
        pthread_join(pool->shares[i].thread, NULL);
    free(pool);
}

int thread_pool_size(const ThreadPool *pool)
{
    return pool->size;
}

void thread_pool_run(ThreadPool *pool, int count, HostTask *task, void *data)
{
    if (pool->size == 1 || count <= 1) {
        if (count > 0)
            task(data, 0, count);
        return;
    }
    int parts = (count - 1) / pool->size + 1;
    pool->parts_per_share = parts < PARTS_PER_THREAD ? parts : PARTS_PER_THREAD;
    pool->task = task;
    pool->data = data;
    pool->count = count;
    unsigned finished = atomic_load(&pool->finished_round);
    atomic_store(&pool->unfinished, pool->parts_per_share * pool->size);
    for (int i = 0; i < pool->size; i++)
        atomic_store(&pool->shares[i].parts_left, pool->parts_per_share);
    atomic_fetch_add(&pool->round, 1);
    wake_sleepers(pool);
    work(pool, 0);
    wait_for_change(pool, &pool->finished_round, finished);
}
