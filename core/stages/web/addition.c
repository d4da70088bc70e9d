#include "stages/web/addition.h"

#include "stages/web/resize.h"
#include "stages/web/threads.h"

#include <string.h>

/* As a share of the mean base curve's length. */
#define BASE_WIDTH 0.001
#define MAX_GENERATION 1000000

static const int32_t *given_ints(const Addition *addition, Domain domain, const char *name)
{
    const StageContext *context = addition->context;
    return attribute_values(addition->given, domain, name, VALUE_INT, context->shot->rest_frame,
                            context->scratch);
}

bool addition_begin(StageContext *context, Addition *addition, Error *error)
{
    const Geometry *given = context->inputs[0];
    *addition = (Addition){
        .context = context,
        .given = given,
        .given_points = points_at(given, context->shot->rest_frame, context->scratch),
    };
    const int32_t *generations = given_ints(addition, DOMAIN_CURVE, "generation");
    int base_points;
    if (!threads_count_base(context, &addition->base_curves, &base_points, error) ||
        !set_find(context, given, addition->base_curves, &addition->set, error))
        return false;
    int last = generations ? generations[given->curves.count - 1] : 0;
    if (last > MAX_GENERATION)
        return stage_refuse_input(context, 0, error, "generations may not pass %d", MAX_GENERATION);
    addition->generation = last + 1;
    addition->grain = shot_grain(context->shot, points_size(addition->given_points, base_points));
    return true;
}

bool addition_parents(const Addition *addition, NumberList chosen, const char *name,
                      Segments *segments, Error *error)
{
    const IndexLists *curves = &addition->given->curves;
    Arena *scratch = addition->context->scratch;
    const int32_t *parents = given_ints(addition, DOMAIN_CURVE, "parents");
    const int32_t *torn = given_ints(addition, DOMAIN_POINT, "torn");
    bool *is_chosen = ARENA_ARRAY(scratch, bool, curves->count);
    if (!arena_ok(scratch, error))
        return false;
    for (int i = 0; i < chosen.count; i++) {
        if (chosen.values[i] >= curves->count)
            return stage_refuse_param(name, error, "there is no curve %.0f: the last is %d",
                                      chosen.values[i], curves->count - 1);
        is_chosen[(int)chosen.values[i]] = true;
    }
    for (int curve = 0; curve < curves->count; curve++) {
        bool is_fuzz = curve >= addition->base_curves && parents[2 * curve + 1] < 0;
        if (chosen.count ? is_chosen[curve] : !is_fuzz)
            segments_add_distinct(segments, curve_polyline(curves, curve, addition->given_points),
                                  curve, addition->grain, scratch);
    }
    if (!arena_ok(scratch, error))
        return false;
    segments_drop_torn(segments, curves, torn);
    return segments->count || stage_refuse_input(addition->context, 0, error,
                                                 "the curves have no length to tie threads to");
}

double addition_base_width(const Addition *addition, int web, double width)
{
    return isnan(width) ? BASE_WIDTH * addition->set.webs[web].mean_length : width;
}

void *addition_attribute(Addition *addition, Domain domain, const char *name, ValueType type,
                         int width)
{
    StageContext *context = addition->context;
    const Array *old = geometry_attribute(&addition->web, domain, name);
    size_t given = (size_t)geometry_element_count(addition->given, domain) * (size_t)width;
    if (old && old->type == type && !old->keys.count)
        return array_floats(old, 0) + given;
    const void *values = attribute_values(addition->given, domain, name, type,
                                          context->shot->rest_frame, context->scratch);
    float *data =
        geometry_add_attribute(&addition->web, context->arena, domain, name, type, width, PLAIN)
            .data;
    if (data && values)
        memcpy(data, values, given * sizeof(float));
    return data ? data + given : NULL;
}

static void list_threads(void *data, int begin, int end)
{
    const Addition *addition = data;
    const Geometry *given = addition->given;
    int total = index_lists_total(&given->curves), length = addition->segments + 1;
    int first_point = given->points.count;
    int32_t *ends = addition->web.curves.offsets + given->curves.count + 1;
    int32_t *indices = addition->web.curves.indices + total;
    for (int thread = begin; thread < end; thread++)
        ends[thread] = total + (thread + 1) * length;
    for (int point = begin * length; point < end * length; point++)
        indices[point] = first_point + point;
}

static void extend_curves(Addition *addition)
{
    const IndexLists *given = &addition->given->curves;
    IndexLists *curves = &addition->web.curves;
    memcpy(curves->offsets, given->offsets, ((size_t)given->count + 1) * sizeof(int32_t));
    memcpy(curves->indices, given->indices, (size_t)index_lists_total(given) * sizeof(int32_t));
    device_parallel_for(addition->context->device, addition->count, list_threads, addition);
}

static void fill_widths(Addition *addition, double width)
{
    const Geometry *given = addition->given;
    float *widths = addition->widths - given->points.count;
    for (int point = 0; point < given->points.count; point++)
        widths[point] = (float)addition_base_width(addition, 0, width);
    for (int curve = 0; curve < given->curves.count; curve++)
        for (int at = given->curves.offsets[curve]; at < given->curves.offsets[curve + 1]; at++)
            widths[given->curves.indices[at]] =
                (float)addition_base_width(addition, addition->set.of_curve[curve], width);
}

static void fill_defaults(Addition *addition, double width)
{
    const Geometry *given = addition->given;
    if (!geometry_attribute(given, DOMAIN_POINT, "width"))
        fill_widths(addition, width);
    int32_t *parents = addition->parents - 2 * (size_t)given->curves.count;
    for (int i = 0; i < 2 * addition->base_curves; i++)
        parents[i] = -1;
    memcpy(addition->points, addition->given_points,
           array_sample_size(&given->points) * sizeof(float));
}

static void pad_plain_attributes(const Geometry *given, Arena *arena, Geometry *web)
{
    for (int i = 0; i < given->attribute_count; i++) {
        Attribute old = given->attributes[i];
        int count = geometry_element_count(web, old.domain);
        if (!old.array.keys.count && old.array.count < count)
            geometry_set_attribute(web, arena, old.domain, old.name,
                                   array_padded(&old.array, count, arena));
    }
}

bool addition_reserve(Addition *addition, int count, int segments, double width, Error *error)
{
    StageContext *context = addition->context;
    const Geometry *given = addition->given;
    double added = count * (segments + 1.0);
    int points, indices;
    if (!stage_count(given->points.count + added, "points", &points, error) ||
        !stage_count(index_lists_total(&given->curves) + added, "curve points", &indices, error))
        return false;
    Geometry *web = &addition->web;
    *web = *given;
    web->material = given->material ? given->material : MATERIAL_SILK;
    web->points = array_new(given->points.keys.count ? context->scratch : context->arena,
                            VALUE_FLOAT, points, 3, PLAIN);
    web->curves = index_lists_new(context->arena, given->curves.count + count, indices);
    if (!arena_ok(context->arena, error))
        return false;
    addition->count = count;
    addition->segments = segments;
    addition->points = web->points.data;
    extend_curves(addition);
    pad_plain_attributes(given, context->arena, web);
    addition->generations = addition_attribute(addition, DOMAIN_CURVE, "generation", VALUE_INT, 1);
    addition->parents = addition_attribute(addition, DOMAIN_CURVE, "parents", VALUE_INT, 2);
    addition->parent_u = addition_attribute(addition, DOMAIN_CURVE, "parent_u", VALUE_FLOAT, 2);
    addition->sags = addition_attribute(addition, DOMAIN_CURVE, "sag", VALUE_FLOAT, 1);
    addition->widths = addition_attribute(addition, DOMAIN_POINT, "width", VALUE_FLOAT, 1);
    if (!arena_ok(context->arena, error))
        return false;
    fill_defaults(addition, width);
    return true;
}
