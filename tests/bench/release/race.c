#include "bench/release/race.h"

#include "formats/safetensors/safetensors.h"

#include <glib.h>
#include <math.h>
#include <sys/wait.h>

#define LEAST_ROUNDS 2
#define RACE_SECONDS 3.0

typedef struct {
    GPid process;
    FILE *to, *from;
    double best[2]; /* on one thread and on two */
} Timer;

static void send_inputs(const Scene *given, FILE *to)
{
    char *bytes = NULL;
    size_t size = 0;
    FILE *memory = open_memstream(&bytes, &size);
    Result inputs = {{1, &(double){1}}, 24, .meters_per_unit = 1};
    inputs.geometry = given ? *given : (Scene){0};
    if (given && !safetensors_write(&inputs, lasting_arena(), memory, &(Error){0}))
        g_error("the inputs cannot be written");
    fclose(memory);
    fprintf(to, "%zu\n", size);
    fwrite(bytes, 1, size, to);
    free(bytes);
}

static Timer timer_start(const char *program, const ReleaseRace *race)
{
    const char *words[] = {program,
                           race->kind ? race->kind : "",
                           race->request,
                           race->first_request,
                           race->first_geometry ? race->first_geometry : "",
                           NULL};
    Timer timer = {.best = {INFINITY, INFINITY}};
    int to = -1, from = -1;
    if (!g_spawn_async_with_pipes(NULL, (char **)words, NULL, G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL,
                                  &timer.process, &to, &from, NULL, NULL))
        g_error("cannot start %s", program);
    timer.to = fdopen(to, "w");
    timer.from = fdopen(from, "r");
    send_inputs(race->given, timer.to);
    return timer;
}

static void take_turn(Timer *timer, int threads)
{
    char line[32];
    fprintf(timer->to, "%d\n", threads);
    if (fflush(timer->to) != 0 || !fgets(line, sizeof line, timer->from))
        g_error("a timer has failed");
    timer->best[threads - 1] = fmin(timer->best[threads - 1], g_ascii_strtod(line, NULL));
}

static void timer_stop(const Timer *timer)
{
    fclose(timer->to);
    fclose(timer->from);
    waitpid(timer->process, NULL, 0);
}

static void run_race(const ReleaseRace *race, const char *release_timer)
{
    Timer ours = timer_start(OWN_TIMER, race), theirs = timer_start(release_timer, race);
    double end = bench_now() + RACE_SECONDS;
    for (int round = 0; round < MAX(race->rounds, LEAST_ROUNDS) || bench_now() < end; round++)
        for (int threads = 1; threads <= 2; threads++) {
            take_turn(&ours, threads);
            take_turn(&theirs, threads);
        }
    timer_stop(&ours);
    timer_stop(&theirs);
    for (int i = 0; i < 2; i++)
        bench_ratio(race->work, i ? "time over 1.0.0's, two threads" : "time over 1.0.0's",
                    ours.best[i] / theirs.best[i], AT_MOST, !i && race->target ? race->target : 1,
                    "%.1f and %.1f ms", 1e3 * ours.best[i], 1e3 * theirs.best[i]);
}

void race_release(const ReleaseRace *races, int count)
{
    const char *build = getenv("ROPEWALK_RELEASE"), *only = getenv("ROPEWALK_RACE");
    g_autofree char *timer = build ? g_build_filename(build, "timer", NULL) : NULL;
    for (int i = 0; timer && i < count; i++)
        if (!only || strstr(races[i].work, only))
            run_race(&races[i], timer);
    if (only)
        exit(0);
}
