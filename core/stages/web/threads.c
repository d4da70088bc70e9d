/* Parts a web's base curves from its knitted threads, and puts them together again. */
#include "stages/web/threads.h"

#include "lib/maths_double.h"
#include "stages/web/resize.h"

typedef struct {
    const IndexLists *curves;
    const int32_t *generations, *parents;
    const float *parent_u;
} Lineage;

static bool is_tied(const Lineage *lineage, int curve, int end)
{
    int parent = lineage->parents[2 * curve + end];
    float u = lineage->parent_u[2 * curve + end];
    return parent >= 0 && parent < curve && u >= 0 && u <= 1 &&
           lineage->generations[parent] < lineage->generations[curve];
}

/* What is wrong with a thread whose points should start at `first_point`, or NULL. */
static const char *find_fault(const Lineage *lineage, int curve, int first_point)
{
    if (!lineage->parents || !lineage->parent_u)
        return "lacks the attributes `parents` and `parent_u`";
    if (curve > 0 && lineage->generations[curve] < lineage->generations[curve - 1])
        return "follows one of a higher generation";
    if (!is_tied(lineage, curve, 0) ||
        (lineage->parents[2 * curve + 1] != -1 && !is_tied(lineage, curve, 1)))
        return "is not tied to a curve of a lower generation, at a `parent_u` from 0 to 1";
    const int32_t *points = index_list(lineage->curves, curve);
    for (int i = 0; i < index_list_length(lineage->curves, curve); i++)
        if (points[i] != first_point + i)
            return "does not have points of its own, in order after the base curves' points";
    return NULL;
}

bool threads_count_base(const StageContext *context, int *curves, int *points, Error *error)
{
    const Geometry *web = context->inputs[0];
    Arena *scratch = context->scratch;
    double rest = context->shot->rest_frame;
    Lineage lineage = {
        &web->curves,
        attribute_values(web, DOMAIN_CURVE, "generation", VALUE_INT, rest, scratch),
        attribute_values(web, DOMAIN_CURVE, "parents", VALUE_INT, rest, scratch),
        attribute_values(web, DOMAIN_CURVE, "parent_u", VALUE_FLOAT, rest, scratch),
    };
    if (!arena_ok(scratch, error))
        return false;
    int base = 0;
    while (base < web->curves.count && (!lineage.generations || !lineage.generations[base]))
        base++;
    const int32_t *offsets = web->curves.offsets;
    *curves = base;
    *points = web->points.count - (offsets[web->curves.count] - offsets[base]);
    for (int curve = base; curve < web->curves.count; curve++) {
        const char *fault = find_fault(&lineage, curve, *points + offsets[curve] - offsets[base]);
        if (fault)
            return stage_refuse_input(context, 0, error,
                                      "curve %d comes after the base curves, but %s", curve, fault);
    }
    for (int at = 0; at < offsets[base]; at++)
        if (web->curves.indices[at] >= *points)
            return stage_refuse_input(context, 0, error,
                                      "point %d is on both a base curve and a knitted thread",
                                      web->curves.indices[at]);
    return true;
}

static double first_release(const Geometry *web, const Shot *shot)
{
    const Array *release = geometry_attribute(web, DOMAIN_POINT, "release");
    const Array *pins = geometry_attribute(web, DOMAIN_POINT, "pin");
    double first = INFINITY;
    for (int point = 0; release && pins && point < release->count; point++) {
        double last = release->type == VALUE_FLOAT ? (double)array_floats(release, 0)[point]
                                                   : array_ints(release, 0)[point];
        if (array_ints(pins, 0)[point] && last < shot->end)
            first = min_d(first, floor(last) + 1);
    }
    return first;
}

double threads_first_break(const Geometry *web, const Shot *shot)
{
    const Array *torn = geometry_attribute(web, DOMAIN_POINT, "torn");
    double first = first_release(web, shot);
    for (int key = 0; torn && key < array_sample_count(torn); key++)
        for (int point = 0; point < torn->count; point++)
            if (array_ints(torn, key)[point])
                return min_d(first, key ? ceil(torn->keys.at[key]) : shot->start);
    return first;
}

static Geometry base_of(const Geometry *web, int curves, int points, Arena *arena)
{
    Geometry base = {.points = array_resized(&web->points, points, PLAIN, arena),
                     .curves = {curves, web->curves.offsets, web->curves.indices},
                     .material = web->material};
    attributes_resize(web, PLAIN, arena, &base);
    return base;
}

static bool add_history(StageContext *inner, Error *error)
{
    Frames history, asked = inner->frames;
    double last = max_d(floor(asked.at[asked.count - 1]), inner->shot->start);
    return frames_range(inner->shot->start, last, 1, inner->scratch, &history, error) &&
           frames_union(asked, history, inner->scratch, &inner->frames, error);
}

/* Attributes that the simulation wrote are 0 on the threads. */
static void take_attributes(const StageContext *context, const Geometry *base,
                            const Geometry *moved, Geometry *web)
{
    for (int i = 0; i < moved->attribute_count; i++) {
        const Attribute *written = &moved->attributes[i];
        const Array *given = geometry_attribute(base, written->domain, written->name);
        if (!given || given->data != written->array.data)
            attributes_resize(&(Geometry){.attribute_count = 1, .attributes = written},
                              context->frames, context->arena, web);
    }
}

bool threads_follow(StageContext *context, bool may_tear,
                    bool (*simulate)(StageContext *context, Error *error), Error *error)
{
    Geometry web = *context->inputs[0];
    int curves, points;
    if (!threads_count_base(context, &curves, &points, error))
        return false;
    if (curves == web.curves.count)
        return simulate(context, error);
    Geometry base = base_of(&web, curves, points, context->scratch);
    const float *rest_points = points_at(&web, context->shot->rest_frame, context->scratch);
    StageContext inner = *context;
    inner.inputs[0] = &base;
    inner.arena = context->scratch;
    const Shot *shot = context->shot;
    bool has_history = context->stage->needs && context->stage->needs(inner.params, shot).history;
    if (!arena_ok(context->scratch, error))
        return false;
    bool may_break = has_history && (may_tear || threads_first_break(&base, shot) <= shot->end);
    if ((may_break && !add_history(&inner, error)) || !simulate(&inner, error))
        return false;
    const Geometry *moved = &inner.outputs[0];
    take_attributes(context, &base, moved, &web);
    geometry_remove_attribute(&web, context->arena, DOMAIN_CURVE, "loose");
    web.material = moved->material;
    if (!threads_hang(context, moved, rest_points, may_break ? shot->start : shot->end + 1, &web,
                      error))
        return false;
    context->outputs[0] = web;
    return true;
}
