#include "bench/bench.h"

#include "base/clock.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REPEATS 3
#define BACK_END_ROUNDS 5
#define TWO_THREAD_TARGET 1.7
#define OPENCL_TARGET 1.5
#define MEBIBYTE 1048576.0

double bench_now(void)
{
    return clock_seconds();
}

static bool is_of_kind(const JobStage *step, const char *kind)
{
    return !kind || strcmp(step->stage->kind, kind) == 0;
}

double bench_seconds(const Run *run, const char *kind)
{
    double seconds = 0;
    for (int i = 0; i < run->job.stage_count; i++)
        seconds += is_of_kind(&run->job.stages[i], kind) ? run->job.stages[i].seconds : 0;
    return seconds;
}

Run *bench_best(const RunOptions *options, const char *request, const char *kind, int repeats)
{
    Run *best = NULL;
    RunOptions timed = *options;
    timed.is_timed = true;
    for (int i = 0; i == 0 || i < repeats; i++) {
        Run *run = run_with(&timed, request);
        if (!run->ok) {
            fprintf(stderr, "%s (at %s)\n", run->error.message, run->error.pointer);
            exit(1);
        }
        bool is_best = !best || bench_seconds(run, kind) < bench_seconds(best, kind);
        if (best)
            run_free(is_best ? best : run);
        best = is_best ? run : best;
    }
    return best;
}

static void end_row(const char *details, va_list arguments)
{
    vprintf(details, arguments);
    printf(" |\n");
    fflush(stdout);
}

void bench_ratio(const char *work, const char *against, double ratio, Bound bound, double target,
                 const char *details, ...)
{
    bool met = bound == AT_LEAST ? ratio >= target : ratio <= target;
    printf("| %s | %s | %.3g | %s %g | %s | ", work, against, ratio, bound == AT_LEAST ? "≥" : "≤",
           target, met ? "yes" : "**no**");
    va_list arguments;
    va_start(arguments, details);
    end_row(details, arguments);
    va_end(arguments);
}

void bench_note(const char *work, const char *details, ...)
{
    printf("| %s | | | | | ", work);
    va_list arguments;
    va_start(arguments, details);
    end_row(details, arguments);
    va_end(arguments);
}

double bench_memcpy_seconds(size_t bytes)
{
    char *from = malloc(bytes), *to = malloc(bytes);
    double best = INFINITY;
    if (!from || !to)
        abort();
    memset(from, 1, bytes);
    for (int i = 0; i <= REPEATS; i++) {
        double start = bench_now();
        memcpy(to, from, bytes);
        __asm__ volatile("" : : "r"(to) : "memory"); /* the copy must not be optimised away */
        best = fmin(best, bench_now() - start);
    }
    free(from);
    free(to);
    return best;
}

static void note_traffic(const char *work, const Run *run, const char *kind)
{
    double launches = 0, waits = 0, up = 0, down = 0;
    for (const JobStage *step = run->job.stages; step < run->job.stages + run->job.stage_count;
         step++) {
        double share = is_of_kind(step, kind) ? 1.0 / step->frames.count : 0;
        launches += share * (double)step->traffic.launches;
        waits += share * (double)step->traffic.waits;
        up += share * (double)step->traffic.bytes_uploaded;
        down += share * (double)step->traffic.bytes_downloaded;
    }
    bench_note(work, "per frame: %.1f launches, %.1f waits, %.2f MiB up, %.2f MiB down", launches,
               waits, up / MEBIBYTE, down / MEBIBYTE);
}

enum { ONE_THREAD, TWO_THREADS, OPENCL, BACK_ENDS };

/* Also builds the programs. Returns how many of the back ends there are. */
static int check_back_ends(const char *work, const RunOptions *options, const char *request,
                           const char *kind)
{
    Run *expected = bench_best(&options[ONE_THREAD], request, kind, 1);
    int count = BACK_ENDS;
    for (int i = TWO_THREADS; i < BACK_ENDS; i++) {
        Run *run = run_with(&options[i], request);
        if (i == OPENCL && !run->ok) {
            bench_note(work, "no OpenCL: %s", run->error.message);
            count = OPENCL;
        } else if (!run->ok || !same_result_bytes(expected, run)) {
            fprintf(stderr, "%s: the back ends gave different bytes\n", work);
            exit(1);
        } else if (i == OPENCL) {
            note_traffic(work, run, kind);
        }
        run_free(run);
    }
    run_free(expected);
    return count;
}

/* They take turns, so that a slow spell of the machine falls on all alike. */
void bench_back_ends(const char *work, const Scene *given, const char *request, const char *kind)
{
    const RunOptions options[BACK_ENDS] = {
        {.given = given, .device = "cpu"},
        {.given = given, .device = "cpu", .options.threads = 2},
        {.given = given, .device = "opencl", .options.threads = 2},
    };
    double best[BACK_ENDS] = {INFINITY, INFINITY, INFINITY};
    int count = check_back_ends(work, options, request, kind);
    for (int turn = 0; turn < BACK_END_ROUNDS * count; turn++) {
        Run *run = bench_best(&options[turn % count], request, kind, 1);
        best[turn % count] = fmin(best[turn % count], 1e3 * bench_seconds(run, kind));
        run_free(run);
    }
    bench_ratio(work, "one thread's time over two's", best[ONE_THREAD] / best[TWO_THREADS],
                AT_LEAST, TWO_THREAD_TARGET, "%.1f and %.1f ms", best[ONE_THREAD],
                best[TWO_THREADS]);
    if (count > OPENCL)
        bench_ratio(work, "OpenCL's time over native's", best[OPENCL] / best[TWO_THREADS], AT_MOST,
                    OPENCL_TARGET, "%.1f and %.1f ms", best[OPENCL], best[TWO_THREADS]);
}

void bench_ten_times(const char *work, const char *usual, const char *tenfold, const char *kind)
{
    Run *small = bench_best(&(RunOptions){.device = "cpu"}, usual, kind, REPEATS);
    Run *large = bench_best(&(RunOptions){.device = "cpu"}, tenfold, kind, 2);
    double small_seconds = bench_seconds(small, kind), large_seconds = bench_seconds(large, kind);
    bench_note(work,
               "ten times the size: %.1f times the time (%.1f and %.1f ms); peak %.1f and %.1f MiB",
               large_seconds / small_seconds, 1e3 * small_seconds, 1e3 * large_seconds,
               (double)small->budget.peak / MEBIBYTE, (double)large->budget.peak / MEBIBYTE);
    run_free(small);
    run_free(large);
}
