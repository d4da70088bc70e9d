#include "stages/web/simulation.h"

#include "lib/maths_double.h"
#include "stages/web/measure.h"
#include "stages/web/resize.h"
#include "stages/web/set.h"
#include "strands/tables.h"

#include <xxhash.h>

/* Every format holds such a number exactly. */
#define REST_KEYS 0xffffff
/* In metres. Webs of usual sizes share it, so that it is the same alone and in the whole set. */
#define SET_CLEARANCE 5e-4

static const float *attribute_floats(const StageContext *context, Domain domain, const char *name)
{
    return attribute_values(context->inputs[SIMULATION_CURVES], domain, name, VALUE_FLOAT,
                            context->shot->rest_frame, context->scratch);
}

const float *simulation_point_floats(const StageContext *context, const char *name)
{
    return attribute_floats(context, DOMAIN_POINT, name);
}

double simulation_width(const StageContext *context, int frames)
{
    (void)frames;
    const Geometry *web = context->inputs[SIMULATION_CURVES];
    return max_i(web->curves.count, web->points.count / SPAN_MAX_EDGES);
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
        if (is_between_pins(pins, indices + i))
            fixed += lengths[i];
        else
            loose += lengths[i];
    }
    double wanted = (stated > fixed ? stated - fixed : loose) * (1 + slack);
    for (int i = 0; i < segments; i++) {
        if (!is_between_pins(pins, indices + i))
            lengths[i] = loose > 0 ? lengths[i] * (wanted / loose) : wanted / segments;
        total += lengths[i];
    }
    return total;
}

static bool is_gap(const Simulation *simulation, int at)
{
    const int32_t *ends = simulation->network.curves.indices + at;
    return simulation->torn && simulation->torn[ends[0]] && simulation->torn[ends[1]];
}

static bool has_gap(const Simulation *simulation, int curve)
{
    const int32_t *offsets = simulation->network.curves.offsets;
    for (int at = offsets[curve]; simulation->torn && at + 1 < offsets[curve + 1]; at++)
        if (is_gap(simulation, at))
            return true;
    return false;
}

typedef struct {
    Simulation *simulation;
    const float *points, *stated;
    double slack, *lengths;
} LengthSharing;

static void share_lengths(void *data, int begin, int end)
{
    const LengthSharing *sharing = data;
    Simulation *simulation = sharing->simulation;
    const IndexLists *curves = &simulation->network.curves;
    for (int curve = begin; curve < end; curve++) {
        double stated = sharing->stated && !has_gap(simulation, curve) ? sharing->stated[curve] : 0;
        simulation->curve_lengths[curve] =
            (float)share_length(sharing->points, simulation->network.pins,
                                index_list(curves, curve), index_list_length(curves, curve) - 1,
                                stated, sharing->slack, sharing->lengths + curves->offsets[curve]);
    }
}

static bool find_rest_lengths(StageContext *context, double slack, Simulation *simulation,
                              Error *error)
{
    const Geometry *web = context->inputs[SIMULATION_CURVES];
    const IndexLists *curves = &simulation->network.curves;
    const float *points = points_at(web, context->shot->rest_frame, context->scratch);
    const float *stated = attribute_floats(context, DOMAIN_CURVE, "rest_length");
    double *lengths = ARENA_ARRAY(context->scratch, double, index_lists_total(curves));
    simulation->curve_lengths = ARENA_ARRAY(context->arena, float, web->curves.count);
    simulation->network.rest_lengths = lengths;
    if (!arena_ok(context->scratch, error))
        return false;
    for (int curve = 0; stated && curve < curves->count; curve++)
        if (stated[curve] < 0)
            return stage_refuse_input(context, SIMULATION_CURVES, error,
                                      "curve %d has a negative rest_length", curve);
    device_parallel_for(context->device, curves->count, share_lengths,
                        &(LengthSharing){simulation, points, stated, slack, lengths});
    return true;
}

/* The solver would take it from the size of the whole set, and throw small webs off the prop. */
static bool choose_clearance(const StageContext *context, int base_curves, double *clearance,
                             Error *error)
{
    WebSet set;
    if (!geometry_attribute(context->inputs[SIMULATION_CURVES], DOMAIN_CURVE, "web"))
        return true;
    Geometry base = *context->inputs[SIMULATION_CURVES];
    base.curves.count = base_curves;
    if (!set_find(context, &base, base_curves, &set, error))
        return false;
    const float *points =
        points_at(context->inputs[SIMULATION_CURVES], context->shot->rest_frame, context->scratch);
    for (int web = 0; points && web < set.count && (set.count > 1 || set.webs[0].id); web++) {
        double length = set.webs[web].mean_length;
        double own = max_d(
            clamp_d(SET_CLEARANCE / context->shot->meters_per_unit, 3e-4 * length, 1e-2 * length),
            rounding_at(vec3_length(vec3_load(points, set.webs[web].first_point))));
        *clearance = web ? min_d(*clearance, own) : own;
    }
    return true;
}

bool simulation_prepare(StageContext *context, double frame, double slack, Simulation *simulation,
                        Error *error)
{
    const Geometry *web = context->inputs[SIMULATION_CURVES];
    const Silk *silk = context->params;
    Carrier base = simulation->following.base;
    simulation->network = (StrandNetwork){
        .point_count = base.points,
        .points = points_at(web, frame, context->scratch),
        .curves = {base.curves, web->curves.offsets, web->curves.indices},
        .pins = attribute_values(web, DOMAIN_POINT, "pin", VALUE_INT, context->shot->rest_frame,
                                 context->scratch),
        .collider = context->inputs[SIMULATION_COLLIDER],
    };
    simulation->torn =
        attribute_values(web, DOMAIN_POINT, "torn", VALUE_INT, frame, context->scratch);
    simulation->silk = *silk;
    simulation->settings = strand_settings(context->shot);
    StrandSettings *settings = &simulation->settings;
    settings->frame = frame;
    settings->never_sets_off = !web->points.keys.count;
    settings->gravity = silk->gravity;
    settings->bend = silk->bend;
    settings->stretch = silk->stretch;
    settings->clearance = isnan(silk->clearance) ? 0 : silk->clearance;
    settings->friction = silk->friction;
    settings->self_contact = silk->self_contact;
    if (simulation->following.hanger &&
        !web_weigh(context, hanger_table(simulation->following.hanger), &simulation->weights,
                   error))
        return false;
    simulation->network.loads = simulation->weights.loads;
    return (!isnan(silk->clearance) || silk->self_contact ||
            choose_clearance(context, base.curves, &settings->clearance, error)) &&
           strand_read_weights(context, SIMULATION_CURVES, &simulation->network, error) &&
           strand_read_amounts(context, SIMULATION_COLLIDER, DOMAIN_POINT, "friction",
                               &simulation->network.frictions, error) &&
           find_rest_lengths(context, slack, simulation, error);
}

/* Segments keep their numbers. Check arena_ok(). */
static IndexLists part_at_gaps(const Simulation *simulation, Arena *arena)
{
    const IndexLists *given = &simulation->network.curves;
    IndexLists parts = {0, ARENA_ARRAY(arena, int32_t, index_lists_total(given) + 1),
                        given->indices};
    for (int curve = 0; parts.offsets && curve < given->count; curve++)
        for (int at = given->offsets[curve]; at < given->offsets[curve + 1]; at++)
            if (at + 1 == given->offsets[curve + 1] || is_gap(simulation, at))
                parts.offsets[++parts.count] = at + 1;
    return parts;
}

static bool build_strands(const StageContext *context, Simulation *simulation, Error *error)
{
    StrandNetwork network = simulation->network;
    if (simulation->torn)
        network.curves = part_at_gaps(simulation, context->scratch);
    if (!arena_ok(context->scratch, error))
        return false;
    Error refusal;
    if (strands_new(&network, &simulation->settings, context->device, context->scratch,
                    &simulation->strands, &refusal))
        return true;
    if (refusal.code != ERROR_TOO_LARGE || simulation->settings.self_contact) {
        *error = refusal;
        return false;
    }
    simulation->settings.is_model_only = true;
    return strands_new(&network, &simulation->settings, context->device, context->scratch,
                       &simulation->strands, error);
}

bool simulation_build(StageContext *context, Simulation *simulation, Error *error)
{
    if (!build_strands(context, simulation, error))
        return false;
    simulation->settings = *strands_settings(simulation->strands);
    if (simulation->settings.clearance > 0)
        ((Silk *)context->params)->clearance = simulation->settings.clearance;
    const Array *given = &context->inputs[SIMULATION_CURVES]->points;
    size_t bytes = (size_t)simulation->network.point_count * sizeof(Vec3);
    simulation->moves = given->keys.count > 0;
    if (simulation->moves)
        simulation->feed = feed_new(context->device, context->scratch, given, VALUE_FLOAT, 1);
    simulation->given = device_input(context->device, simulation->network.points, bytes);
    simulation->solved =
        ARENA_UNFILLED(context->scratch, float, 3 * (size_t)simulation->network.point_count);
    simulation->points = device_output(context->device, simulation->solved, bytes);
    return arena_ok(context->scratch, error);
}

Buffer *simulation_given(Simulation *simulation, double frame)
{
    return simulation->moves ? feed_frame(&simulation->feed, frame) : simulation->given;
}

Buffer *simulation_read(Simulation *simulation, double frame)
{
    strands_read(simulation->strands, simulation_given(simulation, frame), simulation->points);
    return simulation->points;
}

static uint64_t hash_numbers(uint64_t hash, const void *numbers, int count)
{
    return numbers ? XXH3_64bits_withSeed(numbers, (size_t)count * sizeof(float), hash) : hash;
}

bool simulation_rest_key(const StageContext *context, const Simulation *simulation,
                         const float *points, const float *curve_lengths, int32_t *key,
                         Error *error)
{
    const StrandNetwork *network = &simulation->network;
    const Geometry *collider = network->collider;
    Silk silk = simulation->silk;
    silk.clearance = isnan(silk.clearance) ? 0 : silk.clearance;
    silk.gravity /= context->shot->meters_per_unit;
    uint64_t hash = XXH3_64bits_withSeed(&silk, offsetof(Silk, self_contact), context->shot->up);
    if (silk.self_contact)
        hash = hash_numbers(hash + 1, network->widths, index_lists_total(&network->curves));
    hash = hash_numbers(hash, points, 3 * network->point_count);
    hash = hash_numbers(hash, network->pins, network->point_count);
    hash = hash_numbers(hash, network->curves.indices, index_lists_total(&network->curves));
    hash = hash_numbers(hash, curve_lengths, network->curves.count);
    hash = strands_hash_weights(simulation->strands, hash);
    if (collider) {
        hash = hash_numbers(hash, network->frictions, collider->points.count);
        hash = hash_numbers(hash, points_at(collider, simulation->settings.frame, context->scratch),
                            3 * collider->points.count);
        hash = hash_numbers(hash, collider->faces.indices, index_lists_total(&collider->faces));
    }
    *key = 1 + (int32_t)(hash % REST_KEYS);
    return arena_ok(context->scratch, error);
}

static Sighting larger(Sighting a, Sighting b)
{
    return b.value > a.value || (b.value == a.value && b.frame < a.frame) ? b : a;
}

static Sighting earlier(Sighting a, Sighting b)
{
    return a.value == 0 || (b.value > 0 && b.frame < a.frame) ? b : a;
}

SimulationRecord simulation_merge(SimulationRecord a, SimulationRecord b)
{
    bool has_both = a.has_frames && b.has_frames;
    SimulationRecord both = a.has_frames ? a : b;
    both.starts_crossed = a.starts_crossed || b.starts_crossed;
    if (has_both) {
        both.broken_segments = max_i(a.broken_segments, b.broken_segments);
        both.overlaps = overlaps_merge(a.overlaps, b.overlaps);
        both.worst_stretch = larger(a.worst_stretch, b.worst_stretch);
        both.worst_crossings = larger(a.worst_crossings, b.worst_crossings);
        both.first_stretch = earlier(a.first_stretch, b.first_stretch);
        both.first_crossings = earlier(a.first_crossings, b.first_crossings);
    }
    return both;
}

void simulation_note(const Simulation *simulation, double frame, SimulationRecord *record)
{
    StrandStatus status = strands_status(simulation->strands);
    Sighting stretch = {status.stretch, frame, status.is_solved, status.touches,
                        status.stretch > simulation->settings.stretch};
    Sighting crossings = stretch;
    crossings.value = status.crossings;
    *record = simulation_merge(
        *record, (SimulationRecord){true, false, status.broken_segments, stretch, crossings,
                                    stretch.is_stretched ? stretch : (Sighting){0}, crossings,
                                    overlaps_at(status, frame)});
}

void simulation_warn_unsettled(StageContext *context, StrandStatus status)
{
    if (!status.at_rest)
        report_warn(context->report, "The threads were still moving when settling stopped.");
    if (status.loose_pieces)
        report_warn(context->report,
                    "Pieces with no pin and nothing to land on were left as they are: %d. Set the "
                    "point attribute `pin`, or run web.base.",
                    status.loose_pieces);
}

static const char *cause_of_stretch(const Simulation *simulation, Sighting seen)
{
    if (simulation->settings.self_contact)
        return "Its pins are further apart than it can reach, round whatever it touches.";
    if (!seen.is_solved)
        return "The motion there was too sudden to solve: more `substeps` may help.";
    return seen.touches ? "The collider pushes or holds its thread further than it can reach, or "
                          "its pins are further apart than it is long."
                        : "Its pins are further apart than the thread is long.";
}

static const char *cause_of_crossings(const SimulationRecord *record)
{
    if (record->starts_crossed)
        return "They started that way.";
    return record->first_crossings.is_stretched
               ? "Their threads were too short to get round it."
               : "It pinched them, or met them too fast: more `substeps` may help.";
}

void simulation_report(StageContext *context, const Simulation *simulation,
                       const SimulationRecord *record)
{
    Report *report = context->report;
    StrandStatus status = strands_status(simulation->strands);
    report_worst(report, "max_stretch", record->worst_stretch.value, record->worst_stretch.frame);
    if (simulation->network.collider)
        report_worst(report, "crossings", record->worst_crossings.value,
                     record->worst_crossings.frame);
    if (simulation->settings.self_contact)
        overlaps_report(report, record->overlaps);
    report_number(report, "steps", (double)status.steps);
    report_number(report, "iterations", (double)status.iterations);
    if (record->first_stretch.value > 0)
        report_warn(report, "At frame %g a segment's stretch is %.3g, past the tolerance of %g. %s",
                    record->first_stretch.frame, record->first_stretch.value,
                    simulation->settings.stretch,
                    cause_of_stretch(simulation, record->first_stretch));
    if (record->first_crossings.value > 0)
        report_warn(report, "At frame %g some segments pass through the collider: %.0f. %s",
                    record->first_crossings.frame, record->first_crossings.value,
                    cause_of_crossings(record));
}
