/* Streaming a result as JSON, against building the same document with cJSON and printing it. */
#include "bench/bench.h"
#include "job/export.h"
#include "lib/maths.h"

#include <stdlib.h>

#define THREAD_POINTS 8
#define FRAME_COUNT 4
#define REPEATS 3

/* Threads with widths, whose points need all of a float's digits. */
static Result make_result(int threads)
{
    static const double frames[FRAME_COUNT] = {1, 2, 3, 4};
    Arena *arena = lasting_arena();
    Result result = {{FRAME_COUNT, frames}, 24, UP_Y, 1};
    Geometry web = {
        .points = array_new(arena, VALUE_FLOAT, threads * THREAD_POINTS, 3, result.frames),
        .curves = index_lists_uniform(arena, threads, THREAD_POINTS),
    };
    Array widths =
        geometry_add_attribute(&web, arena, DOMAIN_POINT, "width", VALUE_FLOAT, 1, PLAIN);
    Error error;
    if (!scene_set(&result.geometry, arena, "curves", &web, &error))
        exit(1);
    for (size_t i = 0; i < FRAME_COUNT * array_sample_size(&web.points); i++)
        array_floats(&web.points, 0)[i] = 2 * sincos_turns_f(0.0001237f * (float)i).sine;
    for (int i = 0; i < widths.count; i++)
        array_floats(&widths, 0)[i] = 1e-4f * (2 + sincos_turns_f(0.01237f * (float)i).sine);
    return result;
}

typedef struct {
    double seconds;
    size_t peak_bytes;
} Cost;

static Cost stream_json(const Result *result, FILE *out)
{
    Budget budget = {.limit = SIZE_MAX};
    Arena arena = {.budget = &budget};
    Export *plan;
    Error error;
    double start = bench_now();
    if (!export_parse(NULL, 0, &arena, &plan, &error) ||
        !export_write(plan, result, NULL, &arena, out, &error))
        exit(1);
    arena_free(&arena);
    return (Cost){bench_now() - start, budget.peak};
}

static void add_geometry(cJSON *object, const Geometry *web)
{
    cJSON *points = cJSON_AddObjectToObject(object, "points");
    cJSON_AddItemToObject(points, "frames",
                          cJSON_CreateDoubleArray(web->points.keys.at, FRAME_COUNT));
    cJSON *values = cJSON_AddArrayToObject(points, "values");
    for (int key = 0; key < FRAME_COUNT; key++) {
        cJSON *sample = cJSON_CreateArray();
        for (size_t i = 0; i < array_sample_size(&web->points); i += 3)
            cJSON_AddItemToArray(sample,
                                 cJSON_CreateFloatArray(array_floats(&web->points, key) + i, 3));
        cJSON_AddItemToArray(values, sample);
    }
    cJSON *curves = cJSON_AddArrayToObject(object, "curves");
    for (int curve = 0; curve < web->curves.count; curve++)
        cJSON_AddItemToArray(curves,
                             cJSON_CreateIntArray(index_list(&web->curves, curve), THREAD_POINTS));
    const Array *widths = geometry_attribute(web, DOMAIN_POINT, "width");
    cJSON_AddItemToObject(cJSON_AddObjectToObject(object, "point_data"), "width",
                          cJSON_CreateFloatArray(widths->data, widths->count));
}

/* Freeing the tree is not timed. */
static double build_and_print(const Result *result, FILE *out)
{
    double start = bench_now();
    cJSON *document = cJSON_CreateObject();
    add_geometry(cJSON_AddObjectToObject(cJSON_AddObjectToObject(document, "geometry"), "curves"),
                 &result->geometry.items[0].geometry);
    char *text = cJSON_PrintUnformatted(document);
    if (!text || fputs(text, out) < 0 || fflush(out) != 0)
        exit(1);
    double seconds = bench_now() - start;
    cJSON_free(text);
    cJSON_Delete(document);
    return seconds;
}

int main(void)
{
    FILE *out = fopen("/dev/null", "wb");
    if (!out)
        return 1;
    Result usual = make_result(25000), tenfold = make_result(250000);
    double ours = INFINITY, theirs = INFINITY;
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        ours = fmin(ours, stream_json(&usual, out).seconds);
        theirs = fmin(theirs, build_and_print(&usual, out));
    }
    bench_ratio("JSON results, 200,000 points at 4 frames", "cJSON building and printing the same",
                theirs / ours, AT_LEAST, 4, "%.3f s against %.3f s", ours, theirs);
    Cost small = stream_json(&usual, out), large = stream_json(&tenfold, out);
    bench_ratio("JSON results, memory at ten times the size", "our own at the usual size",
                (double)large.peak_bytes / (double)small.peak_bytes, AT_MOST, 1,
                "%zu KiB and %.3f s against %zu KiB and %.3f s", large.peak_bytes >> 10,
                large.seconds, small.peak_bytes >> 10, small.seconds);
    return fclose(out);
}
