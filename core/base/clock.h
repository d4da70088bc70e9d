#pragma once

#include <time.h>

/* Seconds from some fixed moment, for measuring. No result may depend on it. */
static inline double clock_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
