/* Whatever is taken from earlier jobs, a job's bytes are those that it has alone. */
#include "support/expect.h"

#include <glob.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static char folder[] = "/tmp/ropewalk-reuse-XXXXXX";

static glob_t kept_files(void)
{
    glob_t files = {0};
    glob(arena_printf(lasting_arena(), "%s/*", folder), 0, NULL, &files);
    return files;
}

static void make_folder(void)
{
    cr_assert(mkdtemp(folder));
}

static void remove_folder(void)
{
    glob_t files = kept_files();
    for (size_t i = 0; i < files.gl_pathc; i++)
        unlink(files.gl_pathv[i]);
    globfree(&files);
    rmdir(folder);
}

TestSuite(reuse, .init = make_folder, .fini = remove_folder);

/* Runs it with the folder and without, and returns the first. */
static Run *run_both(const char *device, const char *request)
{
    RunOptions options = {.device = device, .reuse = {folder, .keeps_all = true}};
    Run *run = run_with(&options, request);
    Run *alone = run_with(&(RunOptions){.device = "cpu"}, request);
    cr_assert(run->ok && alone->ok, "%s %s", run->error.message, alone->error.message);
    cr_assert(same_result_bytes(run, alone), "%s\n%s\n%s", request, run->result.report_json,
              alone->result.report_json);
    run_free(alone);
    return run;
}

static const char *reused_stages(const Run *run)
{
    char *marks = ARENA_ARRAY(lasting_arena(), char, run->job.stage_count + 1);
    for (int i = 0; i < run->job.stage_count; i++)
        marks[i] = run->job.stages[i].reused_report ? 'r' : '-';
    return marks;
}

static const char *web_job(const char *keys, const char *settle, const char *last)
{
    return arena_printf(
        lasting_arena(),
        "{%s, 'stages': [{'kind': 'sample.orb', 'params': {'radials': 6, 'rings': 3}},"
        "{'kind': 'web.settle', 'params': {%s}}, {'kind': 'web.knit', 'params': {'count': 30}},"
        "{'kind': 'web.animate', 'params': {'wind': [0, 0, 3], 'turbulence': 2}}, %s]}",
        keys, settle, last);
}

static const char *frames(int end, double from, double to, double step)
{
    return arena_printf(lasting_arena(),
                        "'frames': {'start': 1, 'end': %d},"
                        "'output_frames': {'start': %g, 'end': %g, 'step': %g}",
                        end, from, to, step);
}

#define DUST "{'kind': 'web.dust'}"
#define TUBES "{'kind': 'curves.tubes', 'params': {'sides': 3}}"

Test(reuse, a_change_redoes_only_its_stage_and_those_after)
{
    const char *shot = frames(6, 1, 6, 1);
    const char *dustier = "{'kind': 'web.dust', 'params': {'amount': 0.9}}";
    cr_expect_str_eq(reused_stages(run_both("cpu", web_job(shot, "", DUST))), "-----");
    cr_expect_str_eq(reused_stages(run_both("cpu", web_job(shot, "", DUST))), "rrrrr");
    cr_expect_str_eq(reused_stages(run_both("cpu", web_job(shot, "", dustier))), "rrrr-");
    cr_expect_str_eq(reused_stages(run_both("cpu", web_job(shot, "'slack': 0.1", DUST))), "r----");
    const char *settings[] = {"'seed': 2", "'fps': 30", "'up': 'z'", "'meters_per_unit': 0.1",
                              "'rest_frame': 2"};
    for (int i = 0; i < COUNT_OF(settings); i++) {
        const char *keys = arena_printf(lasting_arena(), "%s, %s", shot, settings[i]);
        cr_expect_str_eq(reused_stages(run_both("cpu", web_job(keys, "", DUST))), "-----");
    }
}

Test(reuse, any_change_to_an_input_is_noticed)
{
    const char *curves[] = {
        "'points': [[0, 0, 0], [1, 0, 0], [2, 1, 0]], 'curves': [[0, 1, 2]]",
        "'points': [[0, 0, 0], [1, 0, 0], [2, 1, 1e-6]], 'curves': [[0, 1, 2]]",
        "'points': [[0, 0, 0], [1, 0, 0], [2, 1, 0]], 'curves': [[2, 1, 0]]",
        "'points': [[0, 0, 0], [1, 0, 0], [2, 1, 0]], 'curves': [[0, 1, 2]], 'material': 'rope'",
        "'points': [[0, 0, 0], [1, 0, 0], [2, 1, 0]], 'curves': [[0, 1, 2]],"
        "'curve_data': {'a': [1]}",
        "'points': [[0, 0, 0], [1, 0, 0], [2, 1, 0]], 'curves': [[0, 1, 2]],"
        "'curve_data': {'b': [1]}",
    };
    for (int i = 0; i < 2 * COUNT_OF(curves); i++) {
        const char *request =
            arena_printf(lasting_arena(), "{'inputs': {'curves': {%s}}, 'stages': [" TUBES "]}",
                         curves[i % COUNT_OF(curves)]);
        cr_expect_str_eq(reused_stages(run_both("cpu", request)), i < COUNT_OF(curves) ? "-" : "r");
    }
}

static void expect_resumed(const Run *run, double animate, double tubes)
{
    cr_expect(run->job.stages[3].resumed_at == animate && run->job.stages[4].resumed_at == tubes,
              "resumed at %g and %g", run->job.stages[3].resumed_at, run->job.stages[4].resumed_at);
}

static void check_resuming(const char *device)
{
    cr_expect(isnan(
        run_both(device, web_job(frames(60, 1, 40, 1), "", TUBES))->job.stages[3].resumed_at));
    expect_resumed(run_both(device, web_job(frames(60, 41, 60, 1), "", TUBES)), 40, 40);
    expect_resumed(run_both(device, web_job(frames(60, 34.5, 36, 0.5), "", TUBES)), 32, 32);
    expect_resumed(run_both(device, web_job(frames(70, 66, 70, 1), "", TUBES)), 60, 60);
}

Test(reuse, later_chunks_and_longer_shots_resume)
{
    check_resuming("cpu");
}

Test(reuse, state_is_saved_from_opencl_too)
{
    if (!opencl_is_tested())
        cr_skip_test("OpenCL is left out");
    check_resuming("opencl");
}

static void damage(const char *path, int way)
{
    struct stat about;
    cr_assert_eq(stat(path, &about), 0);
    FILE *file = fopen(path, "r+b");
    long place = way == 0 ? 0 : about.st_size * way / 4 - 1;
    fseek(file, place, SEEK_SET);
    int byte = fgetc(file);
    fseek(file, place, SEEK_SET);
    fputc(byte ^ 0x10, file);
    fclose(file);
    if (way == 1 || way == 3)
        cr_assert_eq(truncate(path, way == 1 ? 0 : place), 0);
}

/* Memory that is not filled may hold another owner's work. */
Test(reuse, no_file_has_what_was_left_in_memory)
{
    /* The first run's junk would look like a row of -1. */
    run_free(run_ok(NULL, "%s", web_job(frames(1, 1, 1, 1), "", TUBES)));
    Run *run = run_both("cpu", web_job(frames(9, 1, 6, 1), "", TUBES));
    glob_t files = kept_files();
    cr_assert_geq(files.gl_pathc, 7);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        FILE *file = fopen(files.gl_pathv[i], "rb");
        for (int byte, in_a_row = 0; (byte = fgetc(file)) != EOF;) {
            in_a_row = byte == run->budget.junk ? in_a_row + 1 : 0;
            cr_assert_lt(in_a_row, 64, "%s", files.gl_pathv[i]);
        }
        fclose(file);
    }
    globfree(&files);
}

Test(reuse, damaged_files_are_computed_again_and_replaced)
{
    const char *first = web_job(frames(9, 1, 6, 1), "", TUBES);
    run_both("cpu", first);
    for (int way = 0; way <= 4; way++) {
        glob_t files = kept_files();
        cr_assert_geq(files.gl_pathc, 7);
        for (size_t i = 0; i < files.gl_pathc; i++)
            damage(files.gl_pathv[i], way);
        globfree(&files);
        Run *later = run_both("cpu", web_job(frames(9, 7, 9, 1), "", TUBES));
        cr_expect_str_eq(reused_stages(later), "-----");
        cr_expect(isnan(later->job.stages[3].resumed_at));
        cr_expect_str_eq(reused_stages(run_both("cpu", first)), "rrr--");
        cr_expect_str_eq(reused_stages(run_both("cpu", first)), "rrrrr");
    }
}

Test(reuse, a_folder_that_cannot_be_made_or_is_full_fails_nothing)
{
    const ReuseFolder folders[] = {{"/dev/null/reuse", 0, true}, {folder, UINT64_MAX / 2, true}};
    for (int i = 0; i < COUNT_OF(folders); i++)
        cr_expect(run_with(&(RunOptions){.device = "cpu", .reuse = folders[i]},
                           web_job(frames(3, 1, 3, 1), "", TUBES))
                      ->ok);
    cr_expect_eq(kept_files().gl_pathc, 0);
}

/* Each technique, as chunks in a seeded order, while files come and go. */
Test(reuse, chunks_in_any_order_have_their_own_bytes)
{
    static const char *const stages[] = {
        "{'kind': 'sample.orb', 'params': {'radials': 6, 'rings': 3}},"
        "{'kind': 'web.knit', 'params': {'count': 30}},"
        "{'kind': 'web.animate', 'params': {'wind': [0, 0, 9], 'turbulence': 5, 'tear': 2}}," DUST
        "," TUBES,
        "{'kind': 'bridge.rig', 'params': {'start': [0, 0, 0], 'end': [3, 0, 0], 'damage': ["
        "{'kind': 'dangling_plank', 'at': 0.5, 'frame': 9}, {'kind': 'cut_support', 'at': 0.3}]}},"
        "{'kind': 'bridge.waves', 'params': {'impulses': [{'at': 0.4, 'frame': 20}]}},"
        "{'kind': 'bridge.secondary'}",
        "{'kind': 'sample.post', 'params': {'sway': {'frames': [1, 70], 'values': [0, 1]}}},"
        "{'kind': 'cord.wrap', 'params': {'points': 64}},"
        "{'kind': 'chain.links', 'params': {'inner_length': 0.1, 'memory': 0.3}}",
        "{'kind': 'sample.skirt', 'params': {'columns': 12, 'rows': 4, 'leg_columns': 5,"
        "'leg_rows': 3}}, {'kind': 'petticoat.pack'},"
        "{'kind': 'petticoat.layers', 'params': {'count': 1, 'ruffles': 4}}",
    };
    unsigned seed = 7;
    for (int round = 0; round < 10 * COUNT_OF(stages); round++) {
        int end = 50 + 20 * (rand_r(&seed) % 2), from = 1 + rand_r(&seed) % 8 * 6;
        double step = (double[]){1, 0.5, 3}[rand_r(&seed) % 3];
        run_free(
            run_both("cpu", arena_printf(lasting_arena(), "{%s, 'rest_frame': %d, 'stages': [%s]}",
                                         frames(end, from, from + 6, step),
                                         round / COUNT_OF(stages) < 7 ? 1 : 40,
                                         stages[round % COUNT_OF(stages)])));
        glob_t files = kept_files();
        unlink(files.gl_pathv[(size_t)rand_r(&seed) % files.gl_pathc]);
        globfree(&files);
    }
}
