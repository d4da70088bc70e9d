/* What the benchmarks share. Each is a program that prints rows of one table; a figure is a ratio
 * of two measurements taken in the same run. */
#pragma once

#include "support/run.h"

double bench_now(void);

/* Runs a request `repeats` times, exits if it fails, and returns the run in which the stages of
 * `kind` were quickest; NULL means every stage. As in run_with(), ' stands for ". */
Run *bench_best(const RunOptions *options, const char *request, const char *kind, int repeats);

/* The whole time of those stages, set-up included. */
double bench_seconds(const Run *run, const char *kind);

typedef struct {
    RunOptions options;
    const char *request;
    /* Filled in, from the quickest round. */
    double seconds, kernel_seconds, shared_seconds, peak_mebibytes;
} BenchTurn;

/* Runs each in turn, round after round, so that a slow spell of the machine falls on all alike. */
void bench_take_turns(BenchTurn *turns, int count, const char *kind);

typedef enum { AT_LEAST, AT_MOST } Bound;

/* One row: the ratio, whether it meets its target, and the measurements behind it. */
void bench_ratio(const char *work, const char *against, double ratio, Bound bound, double target,
                 const char *details, ...) PRINTF_LIKE(6, 7);

/* A row with no target, such as a peer that is not installed. */
void bench_note(const char *work, const char *details, ...) PRINTF_LIKE(2, 3);

/* The quickest memcpy of this many bytes between pages that are already mapped. */
double bench_memcpy_seconds(size_t bytes);

/* The rows of every large case: two threads against one, OpenCL against native, the share of time
 * outside kernels, the serial share, the narrowest launch, and launches and bytes transferred per
 * frame. Exits if any back end gives other bytes. */
void bench_back_ends(const char *work, const Scene *given, const char *request, const char *kind);

typedef struct {
    /* Its launches depend on the thread count, so the serial share is that of a farm node's. */
    bool plans_by_threads;
    /* Other stages queue work between its frames, which its waits must not be charged for. */
    bool follows_others;
} BackEndCare;

void bench_back_ends_with(const char *work, const Scene *given, const char *request,
                          const char *kind, BackEndCare care);

/* Time and peak memory of a usual request, and of one ten times its size. */
void bench_ten_times(const char *work, const char *usual, const char *tenfold, const char *kind);
