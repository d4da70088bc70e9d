/* Knitting, and rehanging what was knitted, on the webs that grow on the sample table. Rehanging is
 * timed as the whole of web.animate, so the simulation of the base curves counts against it. It is
 * in open air; two of the races add contact between every thread and the table. */
#include "bench/bench.h"
#include "bench/release/race.h"
#include "lib/random.h"

#define KNIT "web.knit"
#define ANIMATE "web.animate"

enum { FRAMES = 24, USUAL = 100000, MILLION = 1000000 };

/* A turn that must fault in gigabytes again takes several times as long, so two may both be slow.
 */
#define COLD_ROUNDS 6

static const char *knitting(int threads)
{
    return arena_printf(
        lasting_arena(),
        "{'stages':[{'kind':'sample.table'},{'kind':'web.grow'},{'kind':'web.base'},"
        "{'kind':'web.settle'},{'kind':'" KNIT "','params':{'count':%d}}]}",
        threads);
}

static const char *animating(int frames)
{
    return arena_printf(lasting_arena(),
                        "{'frames':{'start':1,'end':%d},'stages':[{'kind':'" ANIMATE
                        "','params':{'wind':[0.3,0,0.8],'turbulence':1}}]}",
                        frames);
}

typedef struct {
    double knit_seconds, hang_seconds, hang_bytes;
} Cost;

static Cost measure(const char *work, int threads)
{
    RunOptions options = {.device = "cpu"};
    Run *knitted = bench_best(&options, knitting(threads), KNIT, 1);
    Scene web = {1, &(SceneItem){"curves", *scene_find(&knitted->result.geometry, "curves")}};
    options.given = &web;
    Run *moved = bench_best(&options, animating(FRAMES), ANIMATE, 3);
    Cost cost = {bench_seconds(knitted, KNIT), bench_seconds(moved, ANIMATE),
                 (double)moved->budget.peak};
    size_t bytes =
        array_sample_size(&scene_find(&moved->result.geometry, "curves")->points) * sizeof(float);
    run_free(moved);
    if (threads == MILLION) {
        double copy = bench_memcpy_seconds(bytes), frame = cost.hang_seconds / FRAMES;
        bench_ratio(work, "our time over memcpy's", frame / copy, AT_MOST, 5,
                    "%.1f and %.1f ms a frame", 1e3 * frame, 1e3 * copy);
        bench_back_ends(work, options.given, animating(FRAMES / 2), ANIMATE);
    }
    run_free(knitted);
    return cost;
}

static void expect_linear(const char *work, const char *unit, double usual, double tenfold)
{
    bench_ratio(work, "cost of a thread at 1,000,000 over that at 100,000", tenfold / (10 * usual),
                AT_MOST, 1.25, "%.0f and %.0f %s in all", tenfold, usual, unit);
}

/* Lines between random places in a cube, so that most of their boxes overlap. */
static double knit_tangle(int count)
{
    Geometry lines = {.points = array_new(lasting_arena(), VALUE_FLOAT, 2 * count, 3, PLAIN),
                      .curves = index_lists_uniform(lasting_arena(), count, 2)};
    for (int i = 0; i < 6 * count; i++)
        array_floats(&lines.points, 0)[i] = random_unit(1, (uint32_t)i);
    Scene scene = {1, &(SceneItem){"curves", lines}};
    const char *request = arena_printf(
        lasting_arena(), "{'stages':[{'kind':'" KNIT "','params':{'count':%d}}]}", count);
    return bench_seconds(bench_best(&(RunOptions){&scene, "cpu"}, request, KNIT, 2), KNIT);
}

static void race_the_release(void)
{
    const ReleaseRace races[] = {
        {"Knitting 10,000 threads", knitting(USUAL / 10), KNIT},
        {"Knitting 100,000 threads", knitting(USUAL), KNIT},
        {"Knitting a million threads", knitting(MILLION), KNIT, .target = 0.25},
        {"Rehanging 100,000 threads", animating(FRAMES), ANIMATE, NULL, knitting(USUAL), "curves"},
        {"Rehanging a million threads", animating(FRAMES), ANIMATE, NULL, knitting(MILLION),
         "curves", .rounds = COLD_ROUNDS},
        /* Our stage checks its frames as it writes them, which 1.0.0 did afterwards. */
        {"Rehanging 100,000 threads, and checking them", animating(FRAMES), "job", NULL,
         knitting(USUAL), "curves"},
        {"Rehanging a million threads, and checking them", animating(FRAMES), "job", NULL,
         knitting(MILLION), "curves", .rounds = COLD_ROUNDS},
        {"Rehanging 100,000 threads by a table, which 1.0.0's threads pass through",
         animating(FRAMES), ANIMATE, NULL, knitting(USUAL)},
        {"Rehanging a million threads by that table", animating(FRAMES), ANIMATE, NULL,
         knitting(MILLION), .rounds = COLD_ROUNDS},
    };
    race_release(races, COUNT_OF(races));
}

int main(void)
{
    race_the_release();
    Cost usual = measure("Rehanging 100,000 threads", USUAL);
    Cost large = measure("Rehanging a million threads", MILLION);
    expect_linear("Rehanging, time", "ms", 1e3 * usual.hang_seconds, 1e3 * large.hang_seconds);
    expect_linear("Rehanging, peak memory", "MiB", usual.hang_bytes / (1 << 20),
                  large.hang_bytes / (1 << 20));
    expect_linear("Knitting, time", "ms", 1e3 * usual.knit_seconds, 1e3 * large.knit_seconds);
    bench_back_ends("Knitting 100,000 threads", NULL, knitting(USUAL), KNIT);
    bench_ten_times("Knitting 10,000 threads", knitting(USUAL / 10), knitting(USUAL), KNIT);
    double few = knit_tangle(5000), many = knit_tangle(40000);
    bench_ratio("Knitting as many threads as there are tangled lines",
                "cost of a thread at 40,000 over that at 5,000", many / (8 * few), AT_MOST, 1.25,
                "%.0f and %.0f ms in all", 1e3 * many, 1e3 * few);
    return 0;
}
