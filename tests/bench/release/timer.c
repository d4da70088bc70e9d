/* Usage: timer KIND REQUEST [FIRST_REQUEST GEOMETRY]. It is built in this tree and in the last
 * release's, so it uses only what both have.
 *
 * Standard input is a count of bytes and that much safetensors, which are the request's inputs.
 * Or they are one geometry of the first request's result, or all of them for "". Each line after
 * that is a count of threads, and is answered with the seconds that the stages of KIND then take:
 * every stage for "", and for "job" also the checks of the inputs and the result. */
#include "base/clock.h"
#include "support/run.h"

#if __has_include("formats/safetensors.h")
#include "formats/safetensors.h"
#else
#include "formats/safetensors/safetensors.h"
#endif

#include <stdlib.h>
#include <string.h>

static Run *must_run(const Scene *given, int threads, const char *request)
{
    Run *run = run_with(
        &(RunOptions){
            .given = given, .device = "cpu", .options.threads = threads, .is_timed = true},
        request);
    if (run->ok)
        return run;
    fprintf(stderr, "%s (at %s)\n", run->error.message, run->error.pointer);
    exit(1);
}

static long read_count(void)
{
    char line[32];
    return fgets(line, sizeof line, stdin) ? strtol(line, NULL, 10) : 0;
}

static Scene read_inputs(void)
{
    size_t size = (size_t)read_count();
    uint8_t *bytes = arena_allocate(lasting_arena(), size, 1);
    Result inputs = {0};
    if (size && (fread(bytes, 1, size, stdin) != size ||
                 !safetensors_read((Bytes){bytes, size}, lasting_arena(), &inputs, &(Error){0})))
        exit(1);
    return inputs.geometry;
}

int main(int count, char **words)
{
    Scene given = read_inputs();
    if (count > 4)
        given = must_run(NULL, 2, words[3])->result.geometry;
    while (count > 4 && *words[4] && strcmp(given.items->name, words[4]) != 0)
        given.items++;
    given.count = count > 4 && *words[4] ? 1 : given.count;
    for (int threads; (threads = (int)read_count()) > 0;) {
        double start = clock_seconds();
        Run *run = must_run(&given, threads, words[2]);
        double seconds = strcmp(words[1], "job") == 0 ? clock_seconds() - start : 0;
        for (const JobStage *step = run->job.stages; step < run->job.stages + run->job.stage_count;
             step++)
            seconds += !*words[1] || strcmp(step->stage->kind, words[1]) == 0 ? step->seconds : 0;
        run_free(run);
        printf("%.9f\n", seconds);
        fflush(stdout);
    }
    return 0;
}
