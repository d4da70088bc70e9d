/* A thread weighs by its `density`, or else by the square of its `width`, as base curves do. Dust
 * of 1 doubles that. Each thread rests on its two ends as a beam does, the last generation first.
 */
#include "stages/web/weight.h"

#include "lib/maths_double.h"
#include "stages/strand_inputs.h"
#include "stages/web/resize.h"

/* Of the average base curve. A thread of no weight could not be stepped. */
#define LEAST_DENSITY 1e-4

typedef struct {
    const IndexLists *curves;
    const float *points, *point_widths, *curve_widths, *densities, *dust, *masses;
    double base_length, mean_square_width, mean_density;
} Scales;

static double segment_length(const Scales *scales, int at)
{
    const int32_t *ends = scales->curves->indices + at;
    return vec3_distance(vec3_load(scales->points, ends[0]), vec3_load(scales->points, ends[1]));
}

static double on_segment(const Scales *scales, const float *values, int at)
{
    const int32_t *ends = scales->curves->indices + at;
    return values ? (values[ends[0]] + values[ends[1]]) / 2 : 0;
}

static double square_width(const Scales *scales, int curve, int at)
{
    double width = scales->point_widths   ? on_segment(scales, scales->point_widths, at)
                   : scales->curve_widths ? scales->curve_widths[curve]
                                          : 0;
    return width * width;
}

static void find_means(Scales *scales, int base_curves)
{
    const int32_t *offsets = scales->curves->offsets;
    for (int curve = 0; curve < base_curves; curve++)
        for (int at = offsets[curve]; at + 1 < offsets[curve + 1]; at++) {
            double length = segment_length(scales, at);
            scales->base_length += length;
            scales->mean_square_width += length * square_width(scales, curve, at);
            scales->mean_density += scales->densities ? length * scales->densities[curve] : 0;
        }
    scales->base_length = max_d(scales->base_length, 1e-30);
    scales->mean_square_width /= scales->base_length;
    scales->mean_density /= scales->base_length;
}

/* A thread that was knitted after `density` was given has 0 there, and goes by its width. */
static double density_at(const Scales *scales, int curve, int at)
{
    if (scales->mean_density > 0 && scales->densities[curve] > 0)
        return scales->densities[curve] / scales->mean_density;
    return scales->mean_square_width > 0
               ? square_width(scales, curve, at) / scales->mean_square_width
               : 1;
}

static double clean_mass(const Scales *scales, int curve, int at)
{
    return segment_length(scales, at) * max_d(density_at(scales, curve, at), LEAST_DENSITY);
}

static void add_base_dust(const Scales *scales, int base_curves, float *loads)
{
    const IndexLists *curves = scales->curves;
    for (int curve = 0; curve < base_curves; curve++)
        for (int at = curves->offsets[curve]; at + 1 < curves->offsets[curve + 1]; at++)
            for (int side = 0; side < 2; side++)
                loads[curves->indices[at + side]] +=
                    (float)(clean_mass(scales, curve, at) * on_segment(scales, scales->dust, at) /
                            2);
}

static double point_mass(const Scales *scales, int point)
{
    double unit = scales->mean_density > 0 ? scales->mean_density : 1;
    return scales->masses ? scales->masses[point] / unit : 0;
}

typedef struct {
    const Scales *scales;
    const ThreadTable *table;
    float *threads;
} Weighing;

/* The sum of clean_mass() and its dust, sooner: a thread's points are in order. `each` scales
 * the sum of two points' widths, or is 0 if they have none. */
static float weigh_thread(const Scales *scales, float each, int curve, int first, int last)
{
    const float *widths = scales->point_widths, *dust = scales->dust;
    bool tapers = each > 0 && !(scales->mean_density > 0 && scales->densities[curve] > 0);
    float mass = 0;
    float density = tapers ? 0 : (float)density_at(scales, curve, scales->curves->offsets[curve]);
    for (int point = first; point < last; point++) {
        float width = tapers ? (widths[point] + widths[point + 1]) * each : 0;
        float own =
            vec3_distance(vec3_load(scales->points, point), vec3_load(scales->points, point + 1)) *
            max_f(density + width * width, (float)LEAST_DENSITY);
        mass += dust ? own * (1 + (dust[point] + dust[point + 1]) / 2) : own;
    }
    return mass;
}

static void weigh_threads(void *data, int begin, int end)
{
    const Weighing *weighing = data;
    const Thread *records = weighing->table->records;
    double square = weighing->scales->point_widths ? weighing->scales->mean_square_width : 0;
    float each = square > 0 ? (float)(0.5 / sqrt(square)) : 0;
    for (int index = begin; index < end; index++)
        weighing->threads[index] =
            weigh_thread(weighing->scales, each, weighing->table->hanging.first_curve + index,
                         records[index].first_point, records[index + 1].first_point - 1);
}

static void rest_on_parents(const Scales *scales, const ThreadTable *table, int index,
                            WebWeights *weights)
{
    Thread thread = table->records[index];
    int segments = table->records[index + 1].first_point - thread.first_point - 1;
    double own = weights->threads[index];
    double total = own, on_last = own / 2;
    bool is_loaded = scales->masses || index < table->first_leaf;
    for (int i = 0; i <= segments && is_loaded; i++) {
        double load =
            weights->loads[thread.first_point + i] + point_mass(scales, thread.first_point + i);
        total += load;
        on_last += load * i / segments;
    }
    for (int side = 0; side < 2; side++) {
        Hitch hitch = thread.ends[side];
        float load = (float)(side ? on_last : total - on_last);
        weights->loads[hitch.points[0]] += load * (1 - hitch.along);
        weights->loads[hitch.points[1]] += load * hitch.along;
    }
}

bool web_weigh(const StageContext *context, const ThreadTable *table, WebWeights *weights,
               Error *error)
{
    const Geometry *web = context->inputs[0];
    Scales scales = {&web->curves, points_at(web, context->shot->rest_frame, context->scratch)};
    *weights = (WebWeights){.ratio = 1};
    if (!strand_read_amounts(context, 0, DOMAIN_POINT, "width", &scales.point_widths, error) ||
        !strand_read_amounts(context, 0, DOMAIN_CURVE, "width", &scales.curve_widths, error) ||
        !strand_read_amounts(context, 0, DOMAIN_CURVE, "density", &scales.densities, error) ||
        !strand_read_amounts(context, 0, DOMAIN_POINT, "mass", &scales.masses, error) ||
        !strand_read_amounts(context, 0, DOMAIN_POINT, "dust", &scales.dust, error))
        return false;
    if (table->count || scales.dust) {
        weights->threads = ARENA_UNFILLED(context->scratch, float, table->count);
        int loaded = table->count && !scales.masses ? table->records[table->first_leaf].first_point
                                                    : web->points.count;
        weights->loads = ARENA_ARRAY(context->scratch, float, loaded);
    }
    if (!arena_ok(context->scratch, error) || !weights->loads)
        return arena_ok(context->scratch, error);
    int base_curves = table->hanging.first_curve;
    find_means(&scales, base_curves);
    add_base_dust(&scales, base_curves, weights->loads);
    device_parallel_for(context->device, table->count, weigh_threads,
                        &(Weighing){&scales, table, weights->threads});
    for (int index = table->count - 1; index >= 0; index--)
        rest_on_parents(&scales, table, index, weights);
    int base_points = table->count ? table->records[0].first_point : web->points.count;
    for (int point = 0; point < base_points; point++)
        weights->ratio += (weights->loads[point] + point_mass(&scales, point)) / scales.base_length;
    return true;
}
