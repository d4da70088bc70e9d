#include "stages/web/thread_table.h"

#include "stages/web/resize.h"

typedef struct {
    Thread *records;
    int first_curve, first_point;
    const IndexLists *curves;
    const int32_t *parents;
    const float *parent_u, *sags;
} Recorder;

static void record_threads(void *data, int begin, int end)
{
    const Recorder *recorder = data;
    const IndexLists *curves = recorder->curves;
    int first = recorder->first_curve;
    for (int curve = first + begin; curve < first + end; curve++) {
        Thread *thread = &recorder->records[curve - first];
        for (int side = 0; side < 2; side++) {
            int at = 2 * curve + (side && recorder->parents[2 * curve + 1] >= 0);
            thread->ends[side] = hitch_at(curves->offsets, curves->indices, recorder->parents[at],
                                          recorder->parent_u[at]);
        }
        thread->sag = recorder->sags ? clamp_f(recorder->sags[curve], 0, THREAD_MAX_SAG) : 0;
        thread->first_point =
            recorder->first_point + curves->offsets[curve] - curves->offsets[first];
    }
}

static const void *rest_values(const StageContext *context, const Geometry *web, const char *name,
                               ValueType type)
{
    return attribute_values(web, DOMAIN_CURVE, name, type, context->shot->rest_frame,
                            context->scratch);
}

/* The threads' part of an attribute that may be absent. */
static Buffer *optional_input(Device *device, const ThreadTable *table, const void *values,
                              int width)
{
    size_t size = (size_t)width * sizeof(float);
    if (!values)
        return device_scratch(device, size);
    return device_input(device, (const char *)values + size * (size_t)table->hanging.first_curve,
                        size * (size_t)table->count);
}

bool thread_table_new(const StageContext *context, const Geometry *web, int curves, int points,
                      ThreadTable *table, Error *error)
{
    *table = (ThreadTable){.count = web->curves.count - curves,
                           .hanging = {.down = shot_down(context->shot), .first_curve = curves}};
    if (!table->count) {
        table->threads = device_scratch(context->device, sizeof(Thread));
        return true;
    }
    size_t records = (size_t)table->count + 1;
    table->records = ARENA_UNFILLED(context->scratch, Thread, records);
    Recorder recorder = {table->records,
                         curves,
                         points,
                         &web->curves,
                         rest_values(context, web, "parents", VALUE_INT),
                         rest_values(context, web, "parent_u", VALUE_FLOAT),
                         rest_values(context, web, "sag", VALUE_FLOAT)};
    const int32_t *generations = rest_values(context, web, "generation", VALUE_INT);
    const void *catenaries = rest_values(context, web, "catenary", VALUE_INT);
    const void *tips = rest_values(context, web, "tip", VALUE_FLOAT);
    if (!arena_ok(context->scratch, error))
        return false;
    device_parallel_for(context->device, table->count, record_threads, &recorder);
    table->records[table->count] = (Thread){.first_point = web->points.count};
    table->generations = generations + curves;
    for (Hanging each = table->hanging; thread_table_next(table, &each);)
        table->first_leaf = each.first_thread;
    table->hanging.has_catenaries = catenaries != NULL;
    table->hanging.has_tips = tips != NULL;
    table->threads = device_input(context->device, table->records, records * sizeof(Thread));
    table->catenaries = optional_input(context->device, table, catenaries, 1);
    table->tips = optional_input(context->device, table, tips, 3);
    return true;
}

int thread_table_next(const ThreadTable *table, Hanging *hanging)
{
    int first = hanging->first_thread = hanging->end_thread;
    int low = min_i(first + 1, table->count), high = table->count;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (table->generations[middle] == table->generations[first])
            low = middle + 1;
        else
            high = middle;
    }
    hanging->end_thread = low;
    return low - first;
}
