#include "bench/bench.h"

#include "base/clock.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REPEATS 3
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
    for (int i = 0; i == 0 || i < repeats; i++) {
        Run *run = run_with(options, request);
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

static void require_same_bytes(const char *work, const Run *a, const Run *b)
{
    if (!same_result_bytes(a, b)) {
        fprintf(stderr, "%s: the back ends gave different bytes\n", work);
        exit(1);
    }
}

static void compare_opencl(const char *work, const Scene *given, const char *request,
                           const char *kind, const Run *native)
{
    RunOptions options = {.given = given, .device = "opencl", .options.threads = 2};
    Run *first = run_with(&options, request); /* builds the programs */
    if (first->ok) {
        Run *opencl = bench_best(&options, request, kind, REPEATS - 1);
        double ours = bench_seconds(native, kind), theirs = bench_seconds(opencl, kind);
        require_same_bytes(work, native, opencl);
        bench_ratio(work, "OpenCL's time over native's", theirs / ours, AT_MOST, OPENCL_TARGET,
                    "%.1f and %.1f ms", 1e3 * theirs, 1e3 * ours);
        note_traffic(work, opencl, kind);
        run_free(opencl);
    } else {
        bench_note(work, "no OpenCL: %s", first->error.message);
    }
    run_free(first);
}

void bench_back_ends(const char *work, const Scene *given, const char *request, const char *kind)
{
    Run *one = bench_best(&(RunOptions){.given = given, .device = "cpu"}, request, kind, REPEATS);
    Run *two = bench_best(&(RunOptions){.given = given, .device = "cpu", .options.threads = 2},
                          request, kind, REPEATS);
    double alone = bench_seconds(one, kind), shared = bench_seconds(two, kind);
    require_same_bytes(work, one, two);
    run_free(one);
    bench_ratio(work, "one thread's time over two's", alone / shared, AT_LEAST, TWO_THREAD_TARGET,
                "%.1f and %.1f ms", 1e3 * alone, 1e3 * shared);
    compare_opencl(work, given, request, kind, two);
    run_free(two);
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
