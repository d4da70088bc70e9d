/* Frames that are made side by side, against the same frames made one at a time. */
#include "petticoat/scenes.h"

#define PACK "{'kind':'petticoat.pack'},"

/* The legs come through the skirt after a few frames, so there is a checker to open on the way. */
static const char *walk(int frames, const char *pack, const char *layers)
{
    return arena_printf(lasting_arena(),
                        "{'frames':{'start':1,'end':%d},'stages':[{'kind':'sample.skirt','params':{"
                        "'stride':50,'columns':16,'rows':5,'leg_columns':6,'leg_rows':3}},%s{'kind'"
                        ":'petticoat.layers','params':{'count':2,'ruffles':3,%s}}]}",
                        frames, pack, layers);
}

static Run *run_on(int threads, RunOptions options, const char *request)
{
    options.device = "cpu";
    options.options.threads = threads;
    Run *run = run_with(&options, request);
    cr_assert(run->ok, "%s", run->error.message);
    return run;
}

/* Only a crew makes the allocations depend on the threads. */
static void expect_same_from_crews(RunOptions options, const char *request)
{
    Run *alone = run_on(1, options, request);
    for (int threads = 2; threads <= 3; threads++) {
        Run *run = run_on(threads, options, request);
        cr_assert_gt(run->budget.peak, alone->budget.peak, "there was no crew");
        cr_assert(same_result_bytes(alone, run), "%d threads: %s", threads, request);
        for (const char *const *key =
                 (const char *[]){"crossings", "problem_frames", "gap_filled", NULL};
             *key; key++)
            cr_assert_eq(reported(run, run->job.stage_count - 1, *key),
                         reported(alone, run->job.stage_count - 1, *key), "%s", *key);
        run_free(run);
    }
    cr_assert_gt(reported(alone, alone->job.stage_count - 1, "problem_frames"), 0);
    run_free(alone);
}

Test(crew, gives_the_bytes_of_one_thread)
{
    expect_same_from_crews((RunOptions){0}, walk(35, PACK, "'steadiness':1"));
    expect_same_from_crews((RunOptions){0}, walk(17, "", "'steadiness':2"));
    expect_same_from_crews((RunOptions){0}, walk(19, PACK, "'steadiness':0,'preset':'cancan'"));
}

Test(crew, takes_chunks_steps_and_subframes)
{
    const FrameRange ranges[] = {{9, 27, 1}, {1, 29, 2}, {4.5, 11, 0.5}};
    for (int i = 0; i < COUNT_OF(ranges); i++)
        expect_same_from_crews((RunOptions){.output_frames = ranges[i]}, walk(30, PACK, "'lag':1"));
}

Test(crew, is_done_without_where_memory_is_short)
{
    const char *request = walk(16, PACK, "'steadiness':1");
    Run *alone = run_on(1, (RunOptions){0}, request);
    Run *capped = run_on(2, (RunOptions){.memory_limit = alone->budget.peak + 4096}, request);
    cr_assert(same_result_bytes(alone, capped));
}

Test(crew, survives_failed_allocations)
{
    const char *request = walk(8, PACK, "'below_hem':0.05,'lag':1");
    RunOptions options = {.device = "cpu", .options.threads = 2};
    size_t count = run_on(2, options, request)->budget.allocations;
    for (options.fail_at = 1; options.fail_at <= count; options.fail_at++) {
        Run *run = run_with(&options, request);
        cr_assert(!run->ok && run->error.code == ERROR_TOO_LARGE, "allocation %zu: %s",
                  options.fail_at, run->ok ? "its failure went unnoticed" : run->error.message);
        run_free(run);
    }
}
