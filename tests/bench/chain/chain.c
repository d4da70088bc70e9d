/* A thousand chains of a thousand links, against Blender's geometry nodes if it is installed. */
#include "bench/bench.h"
#include "bench/blender.h"
#include "bench/release/race.h"
#include "lib/noise.h"

#include <stdlib.h>

#define CHAINS 1000
#define LINKS_EACH 1000
#define DEFAULT_LINK 0.05f
#define PINNED_JOB \
    "{'stages': [{'kind': 'chain.curve'}, {'kind': 'chain.links', 'params': {'pin_end': true}}]}"
#define LINKS_JOB "{'stages': [{'kind': 'chain.links'}]}"

/* Paths that wander in space with radii down to a few links, a little over LINKS_EACH long. */
static Geometry wandering_curves(int chains, int segments)
{
    Arena *arena = lasting_arena();
    Geometry curves = {.points = array_new(arena, VALUE_FLOAT, chains * (segments + 1), 3, PLAIN),
                       .curves = index_lists_uniform(arena, chains, segments + 1)};
    float step = 1.002f * LINKS_EACH / (float)segments;
    for (int chain = 0; chain < chains; chain++) {
        Vec3 at = vec3((float)(chain % 100), 0, 0.01f * (float)chain);
        for (int point = 0; point <= segments; point++) {
            vec3_store(curves.points.data, chain * (segments + 1) + point, at);
            float along = step * (float)point / 40;
            SinCos_f yaw = sincos_f(2 * noise_2d(2 * chain, along, 0));
            SinCos_f pitch = sincos_f(noise_2d(2 * chain + 1, along, 0));
            at = vec3_add_scaled(
                at, vec3(yaw.cosine * pitch.cosine, pitch.sine, yaw.sine * pitch.cosine),
                step * DEFAULT_LINK);
        }
    }
    return curves;
}

static Scene scene_of(const char *name, Geometry geometry)
{
    Scene scene = {0};
    Error error;
    if (!scene_set(&scene, lasting_arena(), name, &geometry, &error))
        abort();
    return scene;
}

/* Blender's best time, or 0 if it did not make every instance. */
static double blender_seconds(const Geometry *curves)
{
    FILE *points = tmpfile();
    if (!points)
        return 0;
    fwrite(curves->points.data, sizeof(float), array_sample_size(&curves->points), points);
    double results[2];
    bool ran = blender_run(BLENDER_SCRIPT, points, (int[]){CHAINS, LINKS_EACH}, 2, results, 2);
    fclose(points);
    return ran && results[1] == CHAINS * LINKS_EACH ? results[0] : 0;
}

static void race_blender(const char *work, const Scene *given)
{
    Run *run = bench_best(&(RunOptions){.given = given, .device = "cpu"}, LINKS_JOB, NULL, 5);
    const Report *report = run->job.stages[0].report;
    double ours = bench_seconds(run, NULL), theirs = blender_seconds(scene_find(given, "curves"));
    const char *details =
        arena_printf(lasting_arena(), "%.1f ms for %.0f links, with joints within %.1g of a link",
                     1e3 * ours, report_find(report, "links")->number,
                     report_find(report, "max_joint_gap")->number / DEFAULT_LINK);
    if (theirs > 0)
        bench_ratio(work, "Blender's geometry nodes, one thread each", theirs / ours, AT_LEAST, 1,
                    "%s; Blender %.1f ms", details, 1e3 * theirs);
    else
        bench_note(work, "%s; Blender did not run", details);
    run_free(run);
}

/* A request that needs no given inputs. */
static const char *stored_links_job(int chains)
{
    Scene given = scene_of("curves", wandering_curves(chains, 250));
    Run *run = bench_best(&(RunOptions){.given = &given}, "{'stages': []}", NULL, 1);
    const char *id = store_result(run);
    run_free(run);
    return arena_printf(lasting_arena(),
                        "{'inputs': {'curves': {'job': '%s', 'geometry': 'curves'}},"
                        "'stages': [{'kind': 'chain.links'}]}",
                        id);
}

static void from_waypoints(void)
{
    Scene given = scene_of("waypoints", wandering_curves(CHAINS, 15));
    bench_back_ends("Curves and pinned links from 1,000 x 16 waypoints", &given, PINNED_JOB, NULL);
}

static void race_the_release(void)
{
    Scene usual = scene_of("curves", wandering_curves(CHAINS, 250));
    Scene dense = scene_of("curves", wandering_curves(CHAINS, LINKS_EACH));
    Scene many = scene_of("curves", wandering_curves(10 * CHAINS, 250));
    Scene waypoints = scene_of("waypoints", wandering_curves(CHAINS, 15));
    const ReleaseRace races[] = {
        {"Links, 1,000 chains of 1,000", LINKS_JOB, NULL, &usual},
        {"Links, on curves with a point for each", LINKS_JOB, NULL, &dense},
        {"Links, 10,000 chains of 1,000", LINKS_JOB, NULL, &many},
        {"Curves and pinned links from 1,000 x 16 waypoints", PINNED_JOB, NULL, &waypoints},
    };
    race_release(races, COUNT_OF(races));
}

int main(void)
{
    race_the_release();
    const char *work = "Links, 1,000 chains of 1,000";
    Scene usual = scene_of("curves", wandering_curves(CHAINS, 250));
    Scene dense = scene_of("curves", wandering_curves(CHAINS, LINKS_EACH));
    race_blender(work, &usual);
    race_blender("The same, on curves with a point for each link", &dense);
    bench_back_ends(work, &usual, LINKS_JOB, NULL);
    bench_ten_times(work, stored_links_job(CHAINS), stored_links_job(10 * CHAINS), NULL);
    from_waypoints();
    return 0;
}
