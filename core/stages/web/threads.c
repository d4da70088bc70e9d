/* Parts a web's base curves from its knitted threads, and puts them together again. */
#include "stages/web/threads.h"

#include "stages/web/resize.h"

#include <stdatomic.h>

typedef struct {
    const IndexLists *curves;
    const int32_t *generations, *parents;
    const float *parent_u;
    int base_curves, base_points;
    atomic_bool has_fault;
} Lineage;

static bool is_tied(const Lineage *lineage, int curve, int end)
{
    int parent = lineage->parents[2 * curve + end];
    float u = lineage->parent_u[2 * curve + end];
    return parent >= 0 && parent < curve && u >= 0 && u <= 1 &&
           lineage->generations[parent] < lineage->generations[curve];
}

/* What is wrong with a thread, or NULL. Its points may be known to be in order. */
static const char *find_fault(const Lineage *lineage, int curve, bool are_in_order)
{
    const int32_t *offsets = lineage->curves->offsets;
    int first_point = lineage->base_points + offsets[curve] - offsets[lineage->base_curves];
    if (!lineage->parents || !lineage->parent_u)
        return "lacks the attributes `parents` and `parent_u`";
    if (curve > 0 && lineage->generations[curve] < lineage->generations[curve - 1])
        return "follows one of a higher generation";
    if (!is_tied(lineage, curve, 0) ||
        (lineage->parents[2 * curve + 1] != -1 && !is_tied(lineage, curve, 1)))
        return "is not tied to a curve of a lower generation, at a `parent_u` from 0 to 1";
    const int32_t *points = index_list(lineage->curves, curve);
    for (int i = 0; !are_in_order && i < index_list_length(lineage->curves, curve); i++)
        if (points[i] != first_point + i)
            return "does not have points of its own, in order after the base curves' points";
    return NULL;
}

static void check_threads(void *data, int begin, int end)
{
    Lineage *lineage = data;
    const int32_t *offsets = lineage->curves->offsets + lineage->base_curves;
    const int32_t *indices = lineage->curves->indices;
    int shift = lineage->base_points - offsets[0], strays = 0;
    for (int at = offsets[begin], stop = offsets[end]; at < stop; at++)
        strays |= indices[at] ^ (at + shift);
    for (int thread = begin; thread < end && !strays; thread++)
        strays = find_fault(lineage, lineage->base_curves + thread, true) != NULL;
    if (strays)
        lineage->has_fault = true;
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
    *curves = lineage.base_curves = base;
    *points = lineage.base_points =
        web->points.count - (offsets[web->curves.count] - offsets[base]);
    device_parallel_for(context->device, web->curves.count - base, check_threads, &lineage);
    for (int curve = base; lineage.has_fault && curve < web->curves.count; curve++) {
        const char *fault = find_fault(&lineage, curve, false);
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

bool threads_follow(StageContext *context, bool moves, Following *following, Error *error)
{
    const Shot *shot = context->shot;
    Carrier base = {.moves = moves, .first_to_let_go = INFINITY};
    if (!threads_count_base(context, &base.curves, &base.points, error))
        return false;
    *following = (Following){context, base};
    Geometry *web = &context->outputs[0];
    *web = *context->inputs[0];
    web->material = web->material ? web->material : MATERIAL_SILK;
    const float *rest_points = points_at(web, shot->rest_frame, context->scratch);
    geometry_remove_attribute(web, context->arena, DOMAIN_CURVE, "loose");
    return hanger_prepare(context, base, rest_points, web, &following->hanger, error);
}

void threads_allow_tears(Following *following)
{
    StageContext *context = following->context;
    following->tears = true;
    following->torn =
        stage_attribute(context, &context->outputs[0], DOMAIN_POINT, "torn", VALUE_INT, 1, true);
}

Buffer *threads_advance(Following *following, double frame, Buffer *points, Buffer *torn)
{
    if (following->tears)
        array_write_padded(following->context, &following->torn, torn, following->base.points);
    return hanger_advance(following->hanger, frame, points);
}
