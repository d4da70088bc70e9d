#include "bench/round_trip.h"

#include "bench/bench.h"

#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum { ROUNDS = 20, TRIPS = 1000, POLLS_BEFORE_YIELD = 10000 };

static void await(const atomic_int *ball, int value)
{
    for (int poll = 0; atomic_load(ball) != value; poll++)
        if (poll > POLLS_BEFORE_YIELD)
            sched_yield();
}

static void *send_back(void *ball)
{
    for (int trip = 0; trip < ROUNDS * TRIPS; trip++) {
        await(ball, 2 * trip + 1);
        atomic_store((atomic_int *)ball, 2 * trip + 2);
    }
    return NULL;
}

double round_trip_seconds(void)
{
    _Alignas(64) atomic_int ball = 0;
    pthread_t other;
    double best = INFINITY;
    if (pthread_create(&other, NULL, send_back, &ball) != 0)
        return best;
    for (int trip = 0; trip < ROUNDS * TRIPS;) {
        double start = bench_now();
        for (int end = trip + TRIPS; trip < end; trip++) {
            atomic_store(&ball, 2 * trip + 1);
            await(&ball, 2 * trip + 2);
        }
        best = fmin(best, (bench_now() - start) / TRIPS);
    }
    pthread_join(other, NULL);
    return best;
}
