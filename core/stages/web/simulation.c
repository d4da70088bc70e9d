#include "stages/web/simulation.h"

#include "lib/maths_double.h"

static const float *sample(const StageContext *context, const Array *array, double frame)
{
    float *values = array ? ARENA_ARRAY(context->scratch, float, array_sample_size(array)) : NULL;
    if (values)
        array_sample_floats(array, frame, values);
    return values;
}

static const float *attribute_floats(const StageContext *context, Domain domain, const char *name)
{
    return sample(context, geometry_attribute(context->inputs[SIMULATION_CURVES], domain, name),
                  context->shot->rest_frame);
}

const float *simulation_point_floats(const StageContext *context, const char *name)
{
    return attribute_floats(context, DOMAIN_POINT, name);
}

static const int32_t *read_pins(const StageContext *context)
{
    const float *values = simulation_point_floats(context, "pin");
    int count = context->inputs[SIMULATION_CURVES]->points.count;
    int32_t *pins = values ? ARENA_ARRAY(context->scratch, int32_t, count) : NULL;
    for (int point = 0; pins && point < count; point++)
        pins[point] = values[point] != 0;
    return pins;
}

static bool is_between_pins(const int32_t *pins, const int32_t *ends)
{
    return pins && pins[ends[0]] && pins[ends[1]];
}

/* Shares a curve's length among its segments as they are at rest, or evenly if they have none. One
 * between two pins has nowhere to put slack, and keeps its length. */
static double share_length(const float *points, const int32_t *pins, const int32_t *indices,
                           int segments, double stated, double slack, double *lengths)
{
    double fixed = 0, loose = 0, total = 0;
    for (int i = 0; i < segments; i++) {
        lengths[i] =
            vec3d_distance(vec3d_load(points, indices[i]), vec3d_load(points, indices[i + 1]));
        *(is_between_pins(pins, indices + i) ? &fixed : &loose) += lengths[i];
    }
    double wanted = (stated > fixed ? stated - fixed : loose) * (1 + slack);
    for (int i = 0; i < segments; i++) {
        if (!is_between_pins(pins, indices + i))
            lengths[i] = loose > 0 ? lengths[i] * (wanted / loose) : wanted / segments;
        total += lengths[i];
    }
    return total;
}

static bool find_rest_lengths(StageContext *context, double slack, Simulation *simulation,
                              Error *error)
{
    const Geometry *web = context->inputs[SIMULATION_CURVES];
    const IndexLists *curves = &simulation->network.curves;
    const float *points = sample(context, &web->points, context->shot->rest_frame);
    const float *stated = attribute_floats(context, DOMAIN_CURVE, "rest_length");
    double *lengths = ARENA_ARRAY(context->scratch, double, index_lists_total(curves));
    simulation->curve_lengths = ARENA_ARRAY(context->scratch, float, web->curves.count);
    simulation->network.rest_lengths = lengths;
    if (!arena_ok(context->scratch, error))
        return false;
    for (int curve = 0; curve < curves->count; curve++) {
        if (stated && stated[curve] < 0)
            return stage_refuse_input(context, SIMULATION_CURVES, error,
                                      "curve %d has a negative rest_length", curve);
        simulation->curve_lengths[curve] =
            (float)share_length(points, simulation->network.pins, index_list(curves, curve),
                                index_list_length(curves, curve) - 1, stated ? stated[curve] : 0,
                                slack, lengths + curves->offsets[curve]);
    }
    return true;
}

bool simulation_prepare(StageContext *context, double frame, double slack, Simulation *simulation,
                        Error *error)
{
    const Geometry *web = context->inputs[SIMULATION_CURVES];
    const Silk *silk = context->params;
    *simulation = (Simulation){
        .network = {.point_count = web->points.count,
                    .points = sample(context, &web->points, frame),
                    .curves = web->curves,
                    .pins = read_pins(context),
                    .collider = context->inputs[SIMULATION_COLLIDER]},
        .settings = strand_settings(context->shot),
    };
    StrandSettings *settings = &simulation->settings;
    settings->frame = frame;
    settings->gravity = silk->gravity;
    settings->bend = silk->bend;
    settings->stretch = silk->stretch;
    settings->clearance = isnan(silk->clearance) ? 0 : silk->clearance;
    settings->friction = silk->friction;
    return find_rest_lengths(context, slack, simulation, error);
}

bool simulation_start(StageContext *context, Simulation *simulation, Error *error)
{
    if (!strands_new(&simulation->network, &simulation->settings, context->device, context->scratch,
                     &simulation->strands, error))
        return false;
    simulation->settings = *strands_settings(simulation->strands);
    if (simulation->settings.clearance > 0)
        ((Silk *)context->params)->clearance = simulation->settings.clearance;
    return true;
}

bool simulation_settle(StageContext *context, Simulation *simulation, Error *error)
{
    if (!strands_settle(simulation->strands, error))
        return false;
    StrandStatus status = strands_status(simulation->strands);
    if (!status.at_rest)
        report_warn(context->report, "The threads were still moving when settling stopped.");
    if (status.loose_pieces)
        report_warn(context->report,
                    "Pieces with no pin and nothing to land on were left as they are: %d. Set the "
                    "point attribute `pin`, or run web.base.",
                    status.loose_pieces);
    return true;
}

void simulation_report(StageContext *context, Simulation *simulation, double frame)
{
    Report *report = context->report;
    StrandStatus status = strands_status(simulation->strands);
    report_worst(report, "max_stretch", status.stretch, frame);
    if (simulation->network.collider)
        report_worst(report, "crossings", status.crossings, frame);
    report_number(report, "steps", (double)status.steps);
    report_number(report, "iterations", (double)status.iterations);
    if (status.stretch > simulation->settings.stretch && !simulation->missed_stretch) {
        simulation->missed_stretch = true;
        report_warn(report,
                    "At frame %g a segment's stretch is %.3g, past the tolerance of %g. Its pins "
                    "may be further apart than the thread is long.",
                    frame, status.stretch, simulation->settings.stretch);
    }
    if (status.crossings && !simulation->crossed) {
        simulation->crossed = true;
        report_warn(report,
                    "At frame %g some segments pass through the collider: %d. They started that "
                    "way, or their pins pulled them through.",
                    frame, status.crossings);
    }
}
