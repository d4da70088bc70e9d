/* Packing against Embree, layers against memcpy and Blender's cloth, mostly on a skirt that walks
 * for 24 frames. */
#include "bench/bench.h"
#include "bench/petticoat/cloth.h"
#include "bench/petticoat/embree_packing.h"
#include "bench/release/race.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define PACK "petticoat.pack"
#define LAYERS "petticoat.layers"

#define FINE_SKIRT "'columns':256,'rows':64,'leg_columns':128,'leg_rows':99"

enum { FRAMES = 24 };

/* A skirt of `columns` squared / 4 points over legs of 50,176 triangles. */
static const char *request(int columns, int frames, const char *stages)
{
    return arena_printf(lasting_arena(),
                        "{'frames':{'start':1,'end':%d},'stages':[{'kind':'sample.skirt','params':"
                        "{'columns':%d,'rows':%d,'leg_columns':128,'leg_rows':99}},%s]}",
                        frames, columns, columns / 4, stages);
}

static const char *packing(int columns, int frames)
{
    return request(columns, frames, "{'kind':'" PACK "'}");
}

#ifdef HAVE_EMBREE
static double resolved(const Run *run, int stage, const char *name)
{
    cJSON *stages = job_stages_to_json(&run->job);
    double value = cJSON_GetNumberValue(cJSON_GetObjectItemCaseSensitive(
        cJSON_GetObjectItemCaseSensitive(cJSON_GetArrayItem(stages, stage), "params"), name));
    cJSON_Delete(stages);
    return value;
}

/* Embree is handed the directions and does no clamping, and must find the radii that we do without
 * the clamps. */
static double embree_seconds_per_frame(int columns)
{
    Run *run = bench_best(&(RunOptions){.device = "cpu"},
                          request(columns, FRAMES, "{'kind':'" PACK "','params':{'clamp':false}}"),
                          PACK, 1);
    const Geometry *garment = scene_find(&run->result.geometry, "garment");
    const Array *ours = geometry_attribute(garment, DOMAIN_POINT, "radius");
    Array theirs = array_new(&run->arena, VALUE_FLOAT, ours->count, 1, ours->keys);
    double seconds = embree_pack(garment, scene_find(&run->result.geometry, "body"),
                                 (float)resolved(run, 1, "clearance"),
                                 (float)resolved(run, 1, "max_radius"), &theirs);
    for (int i = 0; i < FRAMES * ours->count; i++)
        if (fabsf(array_floats(ours, 0)[i] - array_floats(&theirs, 0)[i]) > 1e-4f) {
            fprintf(stderr, "Embree found another radius for point %d\n", i % ours->count);
            exit(1);
        }
    run_free(run);
    return seconds / FRAMES;
}
#endif

/* They take turns, so that a slow spell of the machine falls on both alike. */
static void race_embree(const char *work, int columns, int rounds, double target)
{
    double ours = INFINITY, theirs = INFINITY;
    for (int round = 0; round < rounds; round++) {
        Run *run = bench_best(&(RunOptions){.device = "cpu"}, packing(columns, FRAMES), PACK, 1);
        ours = fmin(ours, bench_seconds(run, PACK) / FRAMES);
        run_free(run);
#ifdef HAVE_EMBREE
        theirs = fmin(theirs, embree_seconds_per_frame(columns));
#endif
    }
#ifdef HAVE_EMBREE
    bench_ratio(work, "Embree's time over ours", theirs / ours, AT_LEAST, target,
                "%.1f and %.1f ms a frame", 1e3 * theirs, 1e3 * ours);
#else
    (void)theirs;
    bench_note(work, "%.1f ms a frame; no Embree to be %g times as fast as", 1e3 * ours, target);
#endif
}

static const char *lining(const char *skirt, int frames, bool repair)
{
    return arena_printf(lasting_arena(),
                        "{'frames':{'start':1,'end':%d},'outputs':['layers'],'stages':[{'kind':'"
                        "sample.skirt','params':{%s}},"
                        "{'kind':'" PACK "'},{'kind':'" LAYERS "','params':{'repair':%s}}]}",
                        frames, skirt, repair ? "true" : "false");
}

static size_t bytes_of(const Geometry *geometry)
{
    size_t numbers =
        array_sample_size(&geometry->points) * (size_t)array_sample_count(&geometry->points) +
        (size_t)geometry->faces.count + (size_t)index_lists_total(&geometry->faces);
    for (int i = 0; i < geometry->attribute_count; i++)
        numbers += array_sample_size(&geometry->attributes[i].array);
    return 4 * numbers;
}

static void race_memcpy(const char *work, const char *skirt, int frames)
{
    BenchTurn turn = {{.device = "cpu"}, lining(skirt, frames, false)};
    bench_take_turns(&turn, 1, LAYERS);
    Run *run = bench_best(&turn.options, turn.request, LAYERS, 1);
    const Geometry *layers = scene_find(&run->result.geometry, "layers");
    double ours = turn.seconds, copy = bench_memcpy_seconds(bytes_of(layers));
    bench_ratio(work, "time over memcpy's", ours / copy, AT_MOST, 5,
                "%.1f and %.1f ms; %d points, %d frames", 1e3 * ours, 1e3 * copy,
                layers->points.count, frames);
    run_free(run);
}

/* OpenCL queues a stage's work and goes on, so a packing in the same job would be timed with the
 * layers that first wait for it. */
static void time_back_ends(const char *work, const char *packs)
{
    Run *packed = bench_best(&(RunOptions){.device = "cpu"}, packs, PACK, 1);
    bench_back_ends(work, &packed->result.geometry,
                    arena_printf(lasting_arena(),
                                 "{'frames':{'start':1,'end':%d},'outputs':['layers'],'stages':[{'"
                                 "kind':'" LAYERS "'}]}",
                                 packed->result.frames.count),
                    LAYERS);
    run_free(packed);
}

static const char *data_reference(const char *name)
{
    const char *folder = getenv("ROPEWALK_TEST_DATA");
    Arena *arena = lasting_arena();
    const char *mesh =
                   folder ? asset_from_file(arena_printf(arena, "%s/%s.obj", folder, name)) : NULL,
               *cache =
                   mesh ? asset_from_file(arena_printf(arena, "%s/%s.pc2", folder, name)) : NULL;
    return cache
               ? arena_printf(arena,
                              "{'asset':'%s','format':'obj','cache':{'asset':'%s','format':'pc2'}}",
                              mesh, cache)
               : NULL;
}

/* NULL without the test data. */
static const char *walk(const char *skirt, const char *stages)
{
    const char *garment = data_reference(skirt), *body = data_reference("legs");
    return garment && body ? arena_printf(lasting_arena(), "{'inputs':{'garment':%s,'body':%s},%s}",
                                          garment, body, stages)
                           : NULL;
}

static void time_limp_skirt(void)
{
    const char *work = "Checked layers on the limp skirt",
               *job = walk("limp_skirt", "'stages':[{'kind':'" PACK "'},{'kind':'" LAYERS "'}]");
    if (!job) {
        bench_note(work, "not run: ROPEWALK_TEST_DATA does not name the folder with its meshes");
        return;
    }
    Run *run = bench_best(&(RunOptions){.device = "cpu"}, job, NULL, 5);
    double layers = bench_seconds(run, LAYERS), pack = bench_seconds(run, PACK);
    bench_ratio(work, "time over its packing's", layers / pack, AT_MOST, 10,
                "%.1f and %.1f ms for %d frames", 1e3 * layers, 1e3 * pack,
                run->result.frames.count);
    run_free(run);
    time_back_ends(
        work, walk("limp_skirt", "'outputs':['garment','body'],'stages':[{'kind':'" PACK "'}]"));
}

static void race_the_release(void)
{
    const ReleaseRace races[] = {
        {"Packing, 16,384 points", packing(256, FRAMES), PACK},
        {"Packing, 65,536 points", packing(512, FRAMES), PACK},
        {"Packing, 163,620 points", packing(810, 6), PACK},
        {"Unchecked layers, 16,384-point skirt", lining(FINE_SKIRT, FRAMES, false), LAYERS},
        {"Unchecked layers, 2,304-point skirt", lining("", FRAMES, false), LAYERS},
        {"Unchecked layers, 2,304-point skirt, long shot", lining("", 10 * FRAMES, false), LAYERS},
        {"Checked layers, 16,384-point skirt", lining(FINE_SKIRT, FRAMES, true), LAYERS},
        {"Checked layers, 2,304-point skirt", lining("", 12, true), LAYERS},
        {"Checked layers, 16,384-point skirt, 4 frames", lining(FINE_SKIRT, 4, true), LAYERS},
        {"Checked layers, 163,620-point skirt, 4 frames",
         lining("'columns':810,'rows':202", 4, true), LAYERS},
    };
    race_release(races, COUNT_OF(races));
}

int main(void)
{
    race_the_release();
    race_embree("Packing, 16,384 points", 256, 4, 8);
    race_embree("Packing, 65,536 points", 512, 2, 12);
    bench_back_ends("Packing, 16,384 points", NULL, packing(256, FRAMES), PACK);
    bench_ten_times("Packing, 16,384 points", packing(256, 6), packing(810, 6), PACK);

    race_memcpy("Unchecked layers, 16,384-point skirt", FINE_SKIRT, FRAMES);
    race_memcpy("Unchecked layers, 2,304-point skirt", "", FRAMES);
    race_memcpy("Unchecked layers, 2,304-point skirt, long shot", "", 10 * FRAMES);
    time_back_ends("Checked layers, 16,384-point skirt", packing(256, FRAMES));
    bench_ten_times("Checked layers, by frames", lining("", 12, true), lining("", 120, true),
                    LAYERS);
    bench_ten_times("Checked layers, by points", lining(FINE_SKIRT, 4, true),
                    lining("'columns':810,'rows':202", 4, true), LAYERS);

    time_limp_skirt();
    race_blender_cloth();

    const char *sewn = "{'kind':'" PACK "'},{'kind':'" LAYERS "','params':{'preset':'victorian'}}";
    bench_ten_times("Flounces below the hem, by frames", request(64, 3, sewn),
                    request(64, 30, sewn), LAYERS);

    /* This much noise leaves no skirt, only a tangle. */
    const char *tangle = lining("'columns':128,'rows':32,'noise':0.3", 1, true),
               *larger = lining("'columns':405,'rows':101,'noise':0.3", 1, true);
    bench_ten_times("Packing a tangle", tangle, larger, PACK);
    bench_ten_times("Checked layers in a tangle", tangle, larger, LAYERS);
    return 0;
}
