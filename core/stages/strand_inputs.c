#include "stages/strand_inputs.h"

#include "stages/web/resize.h"

#include <stdatomic.h>

#define PROMISED_OVERLAP 0.1

typedef struct {
    const float *values;
    atomic_bool has_negative;
} Amounts;

static void find_negatives(void *data, int begin, int end)
{
    Amounts *amounts = data;
    int any = 0;
    for (int i = begin; i < end; i++)
        any |= amounts->values[i] < 0;
    if (any)
        amounts->has_negative = true;
}

bool strand_read_amounts(const StageContext *context, int port, Domain domain, const char *name,
                         const float **values, Error *error)
{
    const Geometry *input = context->inputs[port];
    const Array *array = input ? geometry_attribute(input, domain, name) : NULL;
    *values = NULL;
    if (!array)
        return true;
    if (array->width != 1)
        return stage_refuse_input(context, port, error, "`%s` must be one number for each %s", name,
                                  domain == DOMAIN_POINT ? "point" : "curve");
    *values = attribute_values(input, domain, name, VALUE_FLOAT, context->shot->rest_frame,
                               context->scratch);
    Amounts amounts = {*values};
    device_parallel_for(context->device, *values ? array->count : 0, find_negatives, &amounts);
    for (int i = 0; amounts.has_negative && i < array->count; i++)
        if ((*values)[i] < 0)
            return stage_refuse_input(context, port, error, "%s %d has a negative %s",
                                      domain == DOMAIN_POINT ? "point" : "curve", i, name);
    return arena_ok(context->scratch, error);
}

/* The mean of a segment's points, or else its curve's value. */
static const float *by_segment(const IndexLists *curves, const float *on_points,
                               const float *on_curves, Arena *arena)
{
    if (!on_points && !on_curves)
        return NULL;
    float *values = ARENA_ARRAY(arena, float, index_lists_total(curves));
    for (int curve = 0; values && curve < curves->count; curve++)
        for (int at = curves->offsets[curve]; at + 1 < curves->offsets[curve + 1]; at++)
            values[at] =
                on_points
                    ? (on_points[curves->indices[at]] + on_points[curves->indices[at + 1]]) / 2
                    : on_curves[curve];
    return values;
}

bool strand_read_weights(const StageContext *context, int port, StrandNetwork *network,
                         Error *error)
{
    const float *point_widths = NULL, *curve_widths = NULL, *densities = NULL;
    if (!strand_read_amounts(context, port, DOMAIN_POINT, "width", &point_widths, error) ||
        !strand_read_amounts(context, port, DOMAIN_CURVE, "width", &curve_widths, error) ||
        !strand_read_amounts(context, port, DOMAIN_CURVE, "density", &densities, error) ||
        !strand_read_amounts(context, port, DOMAIN_POINT, "mass", &network->masses, error))
        return false;
    network->widths = by_segment(&network->curves, point_widths, curve_widths, context->scratch);
    network->densities = by_segment(&network->curves, NULL, densities, context->scratch);
    return arena_ok(context->scratch, error);
}

Overlaps overlaps_merge(Overlaps a, Overlaps b)
{
    return b.worst > a.worst || (b.worst == a.worst && b.frame < a.frame) ? b : a;
}

void overlaps_report(Report *report, Overlaps overlaps)
{
    report_worst(report, "max_overlap", overlaps.worst, overlaps.frame);
    if (overlaps.worst > PROMISED_OVERLAP)
        report_warn(report,
                    "At frame %g threads overlap by %.0f%% of their width. They started that way, "
                    "or pins force them together.",
                    overlaps.frame, 100 * overlaps.worst);
}
