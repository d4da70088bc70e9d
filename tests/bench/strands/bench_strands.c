/* web.animate at its default settings. Motion errors are against its own run with many times the
 * substeps and a hundredth of the stretch. */
#include "bench/bench.h"
#include "bench/release/race.h"
#include "strands/scenes.h"

#include <stdio.h>
#include <stdlib.h>

#ifdef HAS_JOLT
#include "jolt_web.h"
#endif

#define KIND "web.animate"
#define DRAG 2
#define RUNS 5

static const RunOptions one_thread = {.device = "cpu"};
static const RunOptions two_threads = {.device = "cpu", .options.threads = 2};
static const BackEndCare farm = {.plans_by_threads = true};

static const Geometry *web_of(const Run *run)
{
    return scene_find(&run->result.geometry, "curves");
}

static const char *describe(const Geometry *web, const Geometry *reference, double seconds)
{
    return arena_printf(lasting_arena(), "%.3g ms a frame, %.2f%% stretch, %.1f mm error",
                        1e3 * seconds / ORB_FRAMES, 100 * measured_stretch(web),
                        1e3 * motion_error(&web->points, &reference->points));
}

typedef struct {
    const char *work;
    OrbSize size;
    int jolt_substeps; /* about the fewest that hold 1% stretch */
    int jolt_frames;   /* of each run after its first: every frame is the same work for it */
    double largest_error, target;
} Race;

static void race_jolt(const Race *race, const Run *ours, const Geometry *reference)
{
    double seconds = bench_seconds(ours, KIND);
    const char *our_figures = describe(web_of(ours), reference, seconds);
#ifdef HAS_JOLT
    Geometry web = *web_of(ours);
    float accelerations[3 * ORB_FRAMES];
    for (int frame = 0; frame < ORB_FRAMES; frame++)
        vec3d_store(accelerations, frame,
                    vec3d_add_scaled(vec3d(0, -9.81, 0), orb_wind(frame), DRAG));
    web.points.data = arena_copy(lasting_arena(), web.points.data,
                                 array_sample_size(&web.points) * (ORB_FRAMES + 1), sizeof(float));
    JoltWeb peer = {
        .point_count = web.points.count,
        .curve_count = web.curves.count,
        .curve_length = race->size.segments + 1,
        .points = web.points.data,
        .indices = web.curves.indices,
        .pins = geometry_attribute(&web, DOMAIN_POINT, "pin")->data,
        .release = geometry_attribute(&web, DOMAIN_POINT, "release")->data,
        .frames = ORB_FRAMES,
        .substeps = race->jolt_substeps,
        .accelerations = accelerations,
        .drag = DRAG,
        .fps = 24,
    };
    float *moved = array_floats(&web.points, 1);
    double theirs = jolt_simulate(&peer, ORB_FRAMES, moved);
    for (int run = 1; run < RUNS; run++)
        theirs = min_d(theirs, jolt_simulate(&peer, race->jolt_frames, moved) * ORB_FRAMES /
                                   race->jolt_frames);
    bench_ratio(race->work, "Jolt's time over ours", theirs / seconds, AT_LEAST, race->target,
                "ours %s; Jolt %s", our_figures, describe(&web, reference, theirs));
#else
    bench_note(race->work, "%s; Jolt is not installed", our_figures);
#endif
}

/* Returns how many points the web has. */
static int run_race(const Race *race)
{
    Run *fine = bench_best(&two_threads,
                           orb_request(race->size, "'substeps': 128, 'stretch': 0.0001,"), KIND, 1);
    Run *ours = bench_best(&one_thread, orb_request(race->size, ""), KIND, RUNS);
    if (measured_stretch(web_of(ours)) > 0.01 ||
        motion_error(&web_of(ours)->points, &web_of(fine)->points) > race->largest_error) {
        fprintf(stderr, "%s: not accurate enough to compare: %s\n", race->work,
                describe(web_of(ours), web_of(fine), bench_seconds(ours, KIND)));
        exit(1);
    }
    race_jolt(race, ours, web_of(fine));
    int points = web_of(ours)->points.count;
    run_free(fine);
    run_free(ours);
    return points;
}

/* A grown web starts settled, so its first frame does not give the rest lengths. */
static const char *quality_of(const Run *run)
{
    const Report *report = run->job.stages[run->job.stage_count - 1].report;
    const Report *crossings = report_find(report, "crossings");
    if (!crossings)
        return arena_printf(lasting_arena(), "%.2f%% stretch", 100 * measured_stretch(web_of(run)));
    return arena_printf(lasting_arena(), "%.2f%% stretch, %g crossings",
                        100 * report_find(report, "max_stretch")->number, crossings->number);
}

static void race_medium_orb(const char *work, const char *request, int orb_points, double target)
{
    BenchTurn turns[] = {{one_thread, request}, {one_thread, orb_request(MEDIUM_ORB, "")}};
    bench_take_turns(turns, 2, KIND);
    Run *run = bench_best(&one_thread, request, KIND, 1);
    int points = web_of(run)->points.count;
    double ours = 1e9 * turns[0].seconds / points / ORB_FRAMES;
    double orb = 1e9 * turns[1].seconds / orb_points / ORB_FRAMES;
    bench_ratio(work, "time per point and frame, over the orb web's at 19,872", ours / orb, AT_MOST,
                target, "%d points, %.0f and %.0f ns, %s; peak %.0f and %.0f MiB", points, ours,
                orb, quality_of(run), turns[0].peak_mebibytes, turns[1].peak_mebibytes);
    run_free(run);
    bench_back_ends_with(work, NULL, request, KIND, farm);
}

static void play_large_orb(void)
{
    Run *run = bench_best(&two_threads, orb_request(LARGE_ORB, ""), KIND, 3);
    double seconds = bench_seconds(run, KIND);
    bench_ratio("Orb web, 201,680 points", "frames a second on two threads", ORB_FRAMES / seconds,
                AT_LEAST, 24, "%.1f ms a frame", 1e3 * seconds / ORB_FRAMES);
    run_free(run);
}

/* In the orb web's wind, which lays much of it against the table. */
static const char *grown_web_request(void)
{
    return arena_printf(
        lasting_arena(),
        "{'frames': {'start': 0, 'end': %d}, 'stages': [{'kind': 'sample.table'}, {'kind': "
        "'web.grow'},"
        " {'kind': 'web.base', 'params': {'segment_length': 0.002}}, {'kind': 'web.settle'},"
        " {'kind': 'web.animate', 'params': {'wind': %s}}]}",
        ORB_FRAMES, orb_wind_keys());
}

static void race_the_release(void)
{
    const ReleaseRace races[] = {
        {"Orb web, 1,936 points", orb_request(SMALL_ORB, ""), KIND},
        {"Orb web, 19,872 points", orb_request(MEDIUM_ORB, ""), KIND},
        {"Orb web, 201,680 points", orb_request(LARGE_ORB, ""), KIND},
        {"Grown web with contact", grown_web_request(), KIND},
    };
    race_release(races, COUNT_OF(races));
}

int main(void)
{
    race_the_release();
    const Race small = {"Orb web, 1,936 points", SMALL_ORB, 700, ORB_FRAMES, 0.025, 80};
    const Race medium = {"Orb web, 19,872 points", MEDIUM_ORB, 2800, 3, 0.015, 300};
    run_race(&small);
    int points = run_race(&medium);
    bench_back_ends_with(medium.work, NULL, orb_request(MEDIUM_ORB, ""), KIND, farm);
    race_medium_orb("Grown web with contact", grown_web_request(), points, 3);
    race_medium_orb("Orb web, 201,680 points", orb_request(LARGE_ORB, ""), points, 1.4);
    play_large_orb();
    return 0;
}
