/* Cords against the same growth on Embree, and tubes against memcpy. */
#include "bench/bench.h"
#include "bench/cord/embree_growth.h"
#include "bench/release/race.h"
#include "lib/maths.h"

#include <stdio.h>
#include <stdlib.h>

#define WRAP "cord.wrap"
#define TUBES "curves.tubes"
#define SWAYING ",'sway':{'frames':[1,24],'values':[0,0.8]}"

enum { THREAD_POINTS = 5 };

/* 24 frames on a post of 50,078 triangles. */
static const char *cords(int count, const char *post, const char *params)
{
    return arena_printf(
        lasting_arena(),
        "{'frames':{'start':1,'end':24},'stages':[{'kind':'sample.post','params':{'columns':160,'"
        "rows':156,'guides':%d,'turns':{'frames':[1,24],'values':[2.5,2]}%s}},{'kind':'" WRAP
        "','params':{%s}}]}",
        count, post, params);
}

#ifdef HAVE_EMBREE
static void compare_with_embree(const char *work, Run *run, double target)
{
    const Scene *scene = &run->result.geometry;
    const Array *ours = geometry_attribute(scene_find(scene, "curves"), DOMAIN_CURVE, "length");
    Array theirs = array_new(&run->arena, VALUE_FLOAT, ours->count, 1, ours->keys);
    double seconds = INFINITY, own_seconds = bench_seconds(run, WRAP), apart = 0;
    for (int repeat = 0; repeat < 3; repeat++)
        seconds =
            fmin(seconds, embree_grow(scene_find(scene, "guide"), scene_find(scene, "collider"),
                                      &run->arena, theirs.data));
    for (int i = 0; i < ours->keys.count * ours->count; i++)
        apart = fmax(apart, fabsf(array_floats(&theirs, 0)[i] / array_floats(ours, 0)[i] - 1));
    if (apart > 1e-3) {
        fprintf(stderr, "%s: Embree's lengths differ from ours by %g\n", work, apart);
        exit(1);
    }
    bench_ratio(work, "Embree's time over ours", seconds / own_seconds, AT_LEAST, target,
                "%.1f and %.1f ms; lengths within %.3f%%", 1e3 * seconds, 1e3 * own_seconds,
                100 * apart);
}
#endif

static void race_embree(const char *work, const char *request, double target)
{
    Run *run = bench_best(&(RunOptions){.device = "cpu"}, request, WRAP, 3);
#ifdef HAVE_EMBREE
    compare_with_embree(work, run, target);
#else
    (void)target;
    bench_note(work, "%.1f ms; no Embree to be as fast as", 1e3 * bench_seconds(run, WRAP));
#endif
    run_free(run);
}

static void note_cost(const char *work, const char *params)
{
    Run *run = bench_best(&(RunOptions){.device = "cpu"}, cords(2, "", params), WRAP, 1);
    bench_note(work, "%.2f ms for each cord and frame", 1e3 * bench_seconds(run, WRAP) / 48);
    run_free(run);
}

/* Short sagging threads in all directions, which drift over the frames. */
static Scene *threads(Arena *arena, int count, int frame_count)
{
    Frames frames;
    Error error;
    Scene *scene = ARENA_NEW(arena, Scene);
    if (!frames_range(1, frame_count, 1, arena, &frames, &error))
        abort();
    Geometry curves = {.points = array_new(arena, VALUE_FLOAT, count * THREAD_POINTS, 3, frames),
                       .curves = index_lists_uniform(arena, count, THREAD_POINTS)};
    for (int key = 0; key < frame_count; key++)
        for (int point = 0; point < curves.points.count; point++) {
            int thread = point / THREAD_POINTS;
            float t = (float)(point % THREAD_POINTS) / (THREAD_POINTS - 1);
            SinCos_f turn = sincos_turns_f(0.618f * (float)(thread % 997) + 0.01f * (float)key);
            vec3_store(array_floats(&curves.points, key), point,
                       vec3((float)(thread % 1000) + t * turn.cosine, t * (t - 1),
                            1e-3f * (float)thread + t * turn.sine));
        }
    if (!scene_set(scene, arena, "curves", &curves, &error))
        abort();
    return scene;
}

static size_t array_bytes(const Array *array)
{
    return sizeof(float) * array_sample_size(array) * (size_t)array_sample_count(array);
}

static size_t mesh_bytes(const Geometry *mesh)
{
    size_t bytes = array_bytes(&mesh->points) +
                   sizeof(int32_t) * ((size_t)mesh->faces.count + index_lists_total(&mesh->faces));
    for (int i = 0; i < mesh->attribute_count; i++)
        bytes += array_bytes(&mesh->attributes[i].array);
    return bytes;
}

static const char tubes[] = "{'stages':[{'kind':'" TUBES "'}]}";

static void race_memcpy(const char *work, int count, int frames, bool on_every_back_end)
{
    Arena arena = {.budget = &(Budget){.limit = SIZE_MAX}};
    const Scene *given = threads(&arena, count, frames);
    Run *run = bench_best(&(RunOptions){.given = given, .device = "cpu"}, tubes, TUBES, 3);
    size_t bytes = mesh_bytes(scene_find(&run->result.geometry, "tubes"));
    double ours = bench_seconds(run, TUBES), peak = (double)run->budget.peak / (1 << 20);
    run_free(run);
    double copy = bench_memcpy_seconds(bytes);
    bench_ratio(work, "our time over memcpy's", ours / copy, AT_MOST, 5,
                "%.1f and %.1f ms for %zu MiB; peak %.0f MiB", 1e3 * ours, 1e3 * copy, bytes >> 20,
                peak);
    if (on_every_back_end)
        bench_back_ends(work, given, tubes, TUBES);
    arena_free(&arena);
}

static void race_the_release(void)
{
    Arena arena = {.budget = &(Budget){.limit = SIZE_MAX}};
    const ReleaseRace races[] = {
        {"1 cord on 50,000 triangles", cords(1, "", ""), WRAP},
        {"1 cord on 50,000 moving triangles", cords(1, SWAYING, ""), WRAP},
        {"32 cords on 50,000 triangles", cords(32, "", ""), WRAP},
        {"32 cords on 50,000 moving triangles", cords(32, SWAYING, ""), WRAP},
        {"320 cords on 50,000 moving triangles", cords(320, SWAYING, ""), WRAP},
        {"Two stiff, thick cords", cords(2, "", "'preset':'rope','radius':0.015"), WRAP},
        {"Two ribbons", cords(2, "", "'width':0.04"), WRAP},
        {"Two tightened cords", cords(2, "", "'tighten':true"), WRAP, .target = 0.1},
        {"Tubes, 100,000 threads, 4 frames", tubes, TUBES, threads(&arena, 100000, 4)},
        {"Tubes, 100,000 threads, 1 frame", tubes, TUBES, threads(&arena, 100000, 1)},
        {"Tubes, 1,000,000 threads, 1 frame", tubes, TUBES, threads(&arena, 1000000, 1)},
    };
    race_release(races, COUNT_OF(races));
    arena_free(&arena);
}

int main(void)
{
    race_the_release();
    race_embree("1 cord on 50,000 triangles", cords(1, "", ""), 1);
    race_embree("1 cord on 50,000 moving triangles", cords(1, SWAYING, ""), 1);
    race_embree("32 cords on 50,000 triangles", cords(32, "", ""), 3);
    race_embree("32 cords on 50,000 moving triangles", cords(32, SWAYING, ""), 1);
    bench_back_ends("32 cords on 50,000 moving triangles", NULL, cords(32, SWAYING, ""), WRAP);
    bench_ten_times("32 cords on 50,000 moving triangles", cords(32, SWAYING, ""),
                    cords(320, SWAYING, ""), WRAP);
    note_cost("A stiff, thick cord", "'preset':'rope','radius':0.015");
    note_cost("A ribbon", "'width':0.04");
    note_cost("A tightened cord", "'tighten':true");
    race_memcpy("Tubes, 100,000 threads, 4 frames", 100000, 4, true);
    race_memcpy("Tubes, 100,000 threads, 1 frame", 100000, 1, false);
    race_memcpy("Tubes, 1,000,000 threads, 1 frame", 1000000, 1, false);
    return 0;
}
