/* Hangs knitted threads for each frame, with one launch a generation. The records stay on the
 * device: a frame sends up the carrier's points and brings back the threads', without waiting. */
#include "lib/maths_double.h"
#include "stages/web/measure.h"
#include "stages/web/resize.h"
#include "stages/web/threads.h"
#include "web_hang_kernels.h"

#define SWING_SECONDS 0.3
/* As a share of the carrier's mean base curve. */
#define GIVE 0.15

typedef struct {
    StageContext *context;
    const Geometry *carrier;
    Geometry *web;
    int count;
    const int32_t *generations; /* by thread */
    Hanging hanging;
    Thread *records;
    Buffer *threads, *catenaries, *tips, *points;
    /* Only if something breaks. */
    double first_break;
    Array loose;
    int32_t *torn_flags, *spare_loose;
    float *spare_points;
    Buffer *torn, *grips, *loose_ends;
} Hanger;

typedef struct {
    Hanger *hanger;
    const int32_t *parents;
    const float *parent_u, *sags;
} Recorder;

static void record_threads(void *data, int begin, int end)
{
    const Recorder *recorder = data;
    const IndexLists *curves = &recorder->hanger->web->curves;
    const Geometry *carrier = recorder->hanger->carrier;
    int first = carrier->curves.count;
    for (int curve = first + begin; curve < first + end; curve++) {
        Thread *thread = &recorder->hanger->records[curve - first];
        for (int side = 0; side < 2; side++) {
            int at = 2 * curve + (side && recorder->parents[2 * curve + 1] >= 0);
            thread->ends[side] = hitch_at(curves->offsets, curves->indices, recorder->parents[at],
                                          recorder->parent_u[at]);
        }
        thread->sag = recorder->sags ? clamp_f(recorder->sags[curve], 0, THREAD_MAX_SAG) : 0;
        thread->first_point =
            carrier->points.count + curves->offsets[curve] - curves->offsets[first];
    }
}

static const void *curve_values(const Hanger *hanger, const char *name, ValueType type)
{
    return attribute_values(hanger->web, DOMAIN_CURVE, name, type,
                            hanger->context->shot->rest_frame, hanger->context->scratch);
}

/* The threads' part of an attribute that may be absent. */
static Buffer *optional_input(const Hanger *hanger, const void *values, int width)
{
    Device *device = hanger->context->device;
    size_t size = (size_t)width * sizeof(float);
    if (!values)
        return device_scratch(device, size);
    return device_input(device, (const char *)values + size * (size_t)hanger->carrier->curves.count,
                        size * (size_t)hanger->count);
}

static bool upload_threads(Hanger *hanger, Error *error)
{
    StageContext *context = hanger->context;
    Recorder recorder = {hanger, curve_values(hanger, "parents", VALUE_INT),
                         curve_values(hanger, "parent_u", VALUE_FLOAT),
                         curve_values(hanger, "sag", VALUE_FLOAT)};
    const int32_t *generations = curve_values(hanger, "generation", VALUE_INT);
    const void *catenaries = curve_values(hanger, "catenary", VALUE_INT);
    const void *tips = curve_values(hanger, "tip", VALUE_FLOAT);
    size_t records = (size_t)hanger->count + 1;
    hanger->records = ARENA_ARRAY(context->scratch, Thread, records);
    if (!arena_ok(context->scratch, error))
        return false;
    device_parallel_for(context->device, hanger->count, record_threads, &recorder);
    const Array *points = &hanger->web->points;
    hanger->records[hanger->count].first_point = points->count;
    hanger->generations = generations + hanger->carrier->curves.count;
    hanger->hanging.has_catenaries = catenaries != NULL;
    hanger->hanging.has_tips = tips != NULL;
    hanger->threads = device_input(context->device, hanger->records, records * sizeof(Thread));
    hanger->catenaries = optional_input(hanger, catenaries, 1);
    hanger->tips = optional_input(hanger, tips, 3);
    hanger->points =
        device_output(context->device, points->data, array_sample_size(points) * sizeof(float));
    return true;
}

static double mean_base_length(const Hanger *hanger, const float *points)
{
    const IndexLists *curves = &hanger->carrier->curves;
    const int32_t *generations = hanger->generations - curves->count;
    int count = 0;
    while (count < curves->count && !generations[count])
        count++;
    return mean_curve_length(curves, count, points);
}

static bool upload_grips(Hanger *hanger, const float *rest_points, Error *error)
{
    StageContext *context = hanger->context;
    Geometry *web = hanger->web;
    const Array *earlier = geometry_attribute(web, DOMAIN_CURVE, "loose");
    bool adds_to_earlier = earlier && earlier->keys.count && earlier->type == VALUE_INT;
    hanger->loose =
        adds_to_earlier
            ? array_resized(earlier, web->curves.count, context->frames, context->arena)
            : array_new(context->arena, VALUE_INT, web->curves.count, 1, context->frames);
    geometry_set_attribute(web, context->arena, DOMAIN_CURVE, "loose", hanger->loose);
    size_t count = (size_t)hanger->count, carried = (size_t)hanger->carrier->points.count;
    Grip *grips = ARENA_ARRAY(context->scratch, Grip, count);
    hanger->torn_flags = ARENA_ARRAY(context->scratch, int32_t, carried);
    hanger->spare_loose = ARENA_ARRAY(context->scratch, int32_t, count);
    hanger->spare_points = ARENA_ARRAY(context->scratch, float, array_sample_size(&web->points));
    if (!arena_ok(context->scratch, error))
        return false;
    for (size_t i = 0; i < count; i++)
        grips[i].span =
            vec3_distance(vec3_load(rest_points, hanger->records[i].first_point),
                          vec3_load(rest_points, hanger->records[i + 1].first_point - 1));
    hanger->hanging.give = (float)(GIVE * mean_base_length(hanger, rest_points));
    hanger->hanging.swing_frames = (float)(SWING_SECONDS * context->shot->fps);
    hanger->grips = device_state(context->device, grips, count * sizeof(Grip));
    hanger->torn = device_input(context->device, hanger->torn_flags, carried * sizeof(int32_t));
    hanger->loose_ends =
        device_output(context->device, hanger->spare_loose, count * sizeof(int32_t));
    return true;
}

static int generation_end(const Hanger *hanger, int first)
{
    int low = first + 1, high = hanger->count;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (hanger->generations[middle] == hanger->generations[first])
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void launch_generations(Hanger *hanger, bool is_broken)
{
    Device *device = hanger->context->device;
    Hanging hanging = hanger->hanging;
    int tile = device_has_vector_items(device) ? THREAD_TILE : 1;
    for (int first = 0, end; first < hanger->count; first = end) {
        end = generation_end(hanger, first);
        hanging.first_thread = first;
        hanging.end_thread = end;
        if (is_broken)
            launch_hang_broken_threads(device, end - first, hanging, hanger->threads,
                                       hanger->catenaries, hanger->tips, hanger->torn,
                                       hanger->grips, hanger->loose_ends, hanger->points);
        else if (!hanging.has_catenaries && !hanging.has_tips)
            launch_hang_parabolas(device, (end - first + tile - 1) / tile, hanging, hanger->threads,
                                  hanger->points);
        else
            launch_hang_threads(device, end - first, hanging, hanger->threads, hanger->catenaries,
                                hanger->tips, hanger->points);
    }
}

static void hang_frame(Hanger *hanger, double frame, float *points, int32_t *loose)
{
    Device *device = hanger->context->device;
    const Geometry *carrier = hanger->carrier;
    array_sample_floats(&carrier->points, frame, points);
    device_move(device, hanger->points, points);
    device_upload_part(device, hanger->points, 0,
                       array_sample_size(&carrier->points) * sizeof(float));
    const Array *torn = geometry_attribute(carrier, DOMAIN_POINT, "torn");
    if (loose) {
        hanger->hanging.frame = (float)(frame - hanger->first_break);
        hanger->hanging.may_let_go = frame == floor(frame);
        device_move(device, hanger->loose_ends, loose);
    }
    if (loose && torn && hanger->hanging.may_let_go) {
        hanger->hanging.torn_points = torn->count;
        array_sample_ints(torn, frame, hanger->torn_flags);
        device_upload(device, hanger->torn);
    }
    launch_generations(hanger, loose != NULL);
}

static void hang_key(Hanger *hanger, int key, double frame)
{
    int32_t *loose = frame >= hanger->first_break
                         ? array_ints(&hanger->loose, key) + hanger->carrier->curves.count
                         : NULL;
    hang_frame(hanger, frame, array_floats(&hanger->web->points, key), loose);
    device_download_later(hanger->context->device, hanger->points);
    if (loose)
        device_download_later(hanger->context->device, hanger->loose_ends);
}

/* Whole frames after a break are hung even if they were not asked for, to see what lets go. */
static void hang_keys(Hanger *hanger)
{
    const Array *points = &hanger->web->points;
    double undecided = hanger->first_break;
    for (int key = 0; key < array_sample_count(points); key++) {
        double frame = points->keys.count ? points->keys.at[key] : 0;
        while (undecided < frame)
            hang_frame(hanger, undecided++, hanger->spare_points, hanger->spare_loose);
        hang_key(hanger, key, frame);
        undecided += undecided == frame;
    }
}

static void report_loose(const Hanger *hanger)
{
    const int32_t *loose = array_ints(&hanger->loose, hanger->loose.keys.count - 1);
    int count = 0;
    for (int curve = 0; curve < hanger->loose.count; curve++)
        count += loose[curve] != 0;
    report_number(hanger->context->report, "loose_threads", count);
}

bool threads_hang(StageContext *context, const Geometry *carrier, const float *rest_points,
                  int first_frame, Geometry *web, Error *error)
{
    bool moves = carrier->points.keys.count > 0;
    double first_break = max_d(threads_first_break(carrier, context->shot), first_frame);
    bool breaks =
        moves && first_frame <= context->shot->end &&
        (first_break <= context->shot->end || geometry_attribute(carrier, DOMAIN_POINT, "torn"));
    Hanger hanger = {.context = context,
                     .carrier = carrier,
                     .web = web,
                     .count = web->curves.count - carrier->curves.count,
                     .hanging = {.down = shot_down(context->shot)},
                     .first_break = breaks ? first_break : (double)INFINITY};
    web->points = array_unfilled(context->arena, VALUE_FLOAT, web->points.count, 3,
                                 moves ? context->frames : PLAIN);
    if (!arena_ok(context->arena, error) || !upload_threads(&hanger, error) ||
        (breaks && !upload_grips(&hanger, rest_points, error)))
        return false;
    hang_keys(&hanger);
    if (!device_finish(context->device, error))
        return false;
    if (breaks)
        report_loose(&hanger);
    return true;
}
