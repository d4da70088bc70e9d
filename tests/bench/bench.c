#include "bench/bench.h"

#include "base/clock.h"
#include "bench/round_trip.h"
#include "compute/thread_pool.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REPEATS 3
#define TURN_SECONDS 2.5 /* for each, however many rounds that takes */
#define TWO_THREAD_TARGET 1.7
#define OPENCL_TARGET 1.5
#define SERIAL_TARGET 5
#define MEBIBYTE 1048576.0

double bench_now(void)
{
    return clock_seconds();
}

/* One timing of each case, for a machine that is to be had only for minutes. */
static bool is_quick(void)
{
    return getenv("ROPEWALK_BENCH_QUICK") != NULL;
}

static bool wants_round(int round, double end)
{
    return is_quick() ? round == 0 : round <= REPEATS || bench_now() < end;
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

static void take_times(BenchTurn *turn, const Run *run, const char *kind)
{
    turn->seconds = bench_seconds(run, kind);
    turn->kernel_seconds = turn->shared_seconds = 0;
    for (const JobStage *step = run->job.stages; step < run->job.stages + run->job.stage_count;
         step++)
        if (is_of_kind(step, kind)) {
            turn->kernel_seconds += step->traffic.kernel_seconds;
            turn->shared_seconds += step->traffic.shared_seconds;
        }
}

Run *bench_best(const RunOptions *options, const char *request, const char *kind, int repeats)
{
    Run *best = NULL;
    RunOptions timed = *options;
    timed.is_timed = true;
    for (int i = 0; i == 0 || (i < repeats && !is_quick()); i++) {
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

void bench_take_turns(BenchTurn *turns, int count, const char *kind)
{
    double end = bench_now() + count * TURN_SECONDS;
    for (int round = 0; wants_round(round, end); round++)
        for (BenchTurn *turn = turns; turn < turns + count; turn++) {
            Run *run = bench_best(&turn->options, turn->request, kind, 1);
            if (round == 0 || bench_seconds(run, kind) < turn->seconds)
                take_times(turn, run, kind);
            turn->peak_mebibytes = (double)run->budget.peak / MEBIBYTE;
            run_free(run);
        }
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
    double end = bench_now() + TURN_SECONDS;
    for (int i = 0; i == 0 || wants_round(i - 1, end); i++) {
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

static void note_widths(const char *work, const Run *run, const char *kind)
{
    const DeviceTraffic *narrowest = NULL;
    double launches = 0, narrow = 0;
    for (int i = 0; i < run->job.stage_count; i++) {
        const DeviceTraffic *traffic = &run->job.stages[i].traffic;
        if (!is_of_kind(&run->job.stages[i], kind) || !traffic->launches)
            continue;
        launches += (double)traffic->launches;
        narrow += (double)traffic->narrow_launches;
        if (!narrowest || traffic->narrowest_items < narrowest->narrowest_items)
            narrowest = traffic;
    }
    if (narrowest)
        bench_note(work, "narrowest launch: %s, %d items; %.0f%% of launches are under %d",
                   narrowest->narrowest_kernel, narrowest->narrowest_items, 100 * narrow / launches,
                   WIDE_LAUNCH);
}

/* NULL if there is no OpenCL. */
static Run *run_checked(const char *work, RunOptions options, const char *request,
                        const Run *expected)
{
    Run *run = run_with(&options, request);
    if (run->ok && same_result_bytes(expected, run))
        return run;
    if (!run->ok && strcmp(run->error.pointer, "/device") == 0) {
        bench_note(work, "no OpenCL: %s", run->error.message);
        run_free(run);
        return NULL;
    }
    fprintf(stderr, "%s: %s\n", work,
            run->ok ? "the back ends gave different bytes" : run->error.message);
    exit(1);
}

enum { ONE_THREAD, TWO_THREADS, OPENCL, EVERY_CORE, BACK_ENDS };

/* Also builds the programs. Returns whether there is OpenCL. */
static bool check_back_ends(const char *work, const BenchTurn *turns, const char *kind)
{
    Run *expected = bench_best(&turns[ONE_THREAD].options, turns->request, kind, 1);
    run_free(run_checked(work, turns[TWO_THREADS].options, turns->request, expected));
    /* Launches and transfers are counted as a GPU would have them. */
    RunOptions as_gpu = turns[OPENCL].options;
    as_gpu.options.gpu_layout = true;
    Run *run = run_checked(work, as_gpu, turns->request, expected);
    bool has_opencl = run != NULL;
    if (has_opencl) {
        note_traffic(work, run, kind);
        note_widths(work, run, kind);
        run_free(run);
        run_free(run_checked(work, turns[OPENCL].options, turns->request, expected));
    }
    run_free(expected);
    return has_opencl;
}

static void rate_serial_share(const char *work, BenchTurn turn, const char *kind, BackEndCare care)
{
    turn.options.options.plans_for_farm = care.plans_by_threads;
    if (care.plans_by_threads)
        bench_take_turns(&turn, 1, kind);
    double serial = turn.seconds - turn.shared_seconds;
    bench_ratio(work, "serial share, in percent", 100 * serial / turn.seconds, AT_MOST,
                SERIAL_TARGET, "%.1f of %.1f ms", 1e3 * serial, 1e3 * turn.seconds);
}

void bench_back_ends(const char *work, const Scene *given, const char *request, const char *kind)
{
    bench_back_ends_with(work, given, request, kind, (BackEndCare){0});
}

void bench_back_ends_with(const char *work, const Scene *given, const char *request,
                          const char *kind, BackEndCare care)
{
    int cores = thread_pool_usable_cores();
    BenchTurn turns[BACK_ENDS] = {
        {{.given = given, .device = "cpu"}, request},
        {{.given = given, .device = "cpu", .options.threads = 2}, request},
        {{.given = given, .device = "opencl", .options.threads = 2}, request},
        {{.given = given, .device = "cpu", .options.threads = cores}, request},
    };
    int count = !check_back_ends(work, turns, kind) ? OPENCL : cores > 2 ? BACK_ENDS : EVERY_CORE;
    turns[OPENCL].options.options.times_stages_apart = care.follows_others;
    double trip_before = round_trip_seconds();
    bench_take_turns(turns, count, kind);
    double trip = fmin(trip_before, round_trip_seconds());
    double one = 1e3 * turns[ONE_THREAD].seconds, two = 1e3 * turns[TWO_THREADS].seconds;
    double opencl = 1e3 * turns[OPENCL].seconds, all = 1e3 * turns[EVERY_CORE].seconds;
    double outside = one - 1e3 * turns[ONE_THREAD].kernel_seconds;
    bench_note(work, "outside kernels: %.1f%% of one thread's time (%.1f of %.1f ms)",
               100 * outside / one, outside, one);
    rate_serial_share(work, turns[ONE_THREAD], kind, care);
    bench_ratio(work, "one thread's time over two's", one / two, AT_LEAST, TWO_THREAD_TARGET,
                "%.1f and %.1f ms; %.0f ns between the cores and back", one, two, 1e9 * trip);
    if (count > OPENCL)
        bench_ratio(work, "OpenCL's time over native's", opencl / two, AT_MOST, OPENCL_TARGET,
                    "%.1f and %.1f ms", opencl, two);
    if (count > EVERY_CORE)
        bench_note(work, "OpenCL's time over %d threads': %.3g (%.1f and %.1f ms)", cores,
                   opencl / all, opencl, all);
}

void bench_ten_times(const char *work, const char *usual, const char *tenfold, const char *kind)
{
    if (is_quick())
        return;
    BenchTurn turns[] = {{{.device = "cpu"}, usual}, {{.device = "cpu"}, tenfold}};
    bench_take_turns(turns, 2, kind);
    bench_note(work,
               "ten times the size: %.1f times the time (%.1f and %.1f ms); peak %.1f and %.1f MiB",
               turns[1].seconds / turns[0].seconds, 1e3 * turns[0].seconds, 1e3 * turns[1].seconds,
               turns[0].peak_mebibytes, turns[1].peak_mebibytes);
}
