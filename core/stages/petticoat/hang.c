#include "stages/petticoat/hang.h"

#include "petticoat_hang_kernels.h"

#include "lib/maths_double.h"
#include "stages/petticoat/room.h"

#include <float.h>

/* The lag is a pendulum's answer to a push, cut off after one swing: sin(2 pi t) (1 - t)^2 for t
 * from 0 to 1. This is its mean delay. */
#define MEAN_DELAY 0.304

/* A swing of fewer frames than this is too short to sample, so a short lag is a weak one. */
#define LEAST_PERIOD 3.0

enum { RELAXING_PASSES = 4 };

static double period_of(double lag)
{
    return max_d(lag / MEAN_DELAY, LEAST_PERIOD);
}

int lag_window(double lag)
{
    return lag > 0 ? (int)ceil(period_of(lag)) : 0;
}

static bool is_on_hem(const Surface *surface, const Chart *chart, int point)
{
    return chart->down[point] == 1 && surface_uses(surface, point);
}

static bool upload_shapings(const StageContext *context, const Chart *chart, HangSettings settings,
                            Hang *hang, Error *error)
{
    int count = context->inputs[PORT_GARMENT]->points.count;
    const float *depths = painted_map(context, "depth_scale"),
                *lags = painted_map(context, "lag_scale"),
                *falls = painted_map(context, "below_hem_scale");
    Shaping *shapings = ARENA_ARRAY(context->scratch, Shaping, count);
    if (!arena_ok(context->scratch, error))
        return false;
    for (int point = 0; point < count; point++) {
        float down = chart->down[point];
        shapings[point] = (Shaping){
            settings.is_level ? smoothstep_f(min_f(down / 0.9f, 1)) : 0, painted_at(depths, point),
            down * down * painted_at(lags, point), painted_at(falls, point),
            settings.deepest > 0 ? settings.deepest * chart->girth[point] + 1e-9f : FLT_MAX};
    }
    hang->shapings = device_input(context->device, shapings, (size_t)count * sizeof *shapings);
    return true;
}

/* The probes are the first hem point in each sector. */
static bool upload_hem(const StageContext *context, const Surface *surface, const Chart *chart,
                       Hang *hang, Error *error)
{
    int32_t *hem = ARENA_ARRAY(context->scratch, int32_t, surface->point_count);
    int32_t *probes = ARENA_ARRAY(context->scratch, int32_t, MOST_PROBES);
    if (!arena_ok(context->scratch, error))
        return false;
    bool is_probed[MOST_PROBES] = {0};
    for (int point = 0; point < surface->point_count; point++) {
        if (!is_on_hem(surface, chart, point))
            continue;
        hem[hang->hem_count++] = point;
        int sector = (int)(chart->around[point] * MOST_PROBES + 0.37f) % MOST_PROBES;
        if (!is_probed[sector])
            probes[hang->rules.probe_count++] = point;
        is_probed[sector] = true;
    }
    hang->rules.probe_count = max_i(hang->rules.probe_count, 1);
    hang->hem = device_input(context->device, hem, (size_t)max_i(hang->hem_count, 1) * sizeof *hem);
    hang->probes = device_input(context->device, probes, MOST_PROBES * sizeof *probes);
    return true;
}

static float usual_floor(const Surface *surface)
{
    for (int point = 0; point < surface->point_count; point++)
        if (surface_uses(surface, point) &&
            vec3_dot(vec3_load(surface->rest, point), surface->up) <= surface->rounding)
            return -FLT_MAX;
    return 0;
}

static void make_scratch(Hang *hang, const Outfit *outfit)
{
    hang->offsets[0] = outfit_rows(outfit, 3);
    hang->offsets[1] = outfit_rows(outfit, 3);
    hang->middle = device_scratch(outfit->device, sizeof(Vec3));
    hang->swings = device_scratch(outfit->device, MOST_PROBES * sizeof(float));
    hang->trails = outfit_rows(outfit, 3);
    hang->falls = outfit_rows(outfit, sizeof(Fall) / sizeof(float));
}

bool hang_open(const StageContext *context, const Outfit *outfit, const Chart *chart,
               HangSettings settings, Hang *hang, Error *error)
{
    const Surface *surface = &outfit->surface;
    const Geometry *garment = context->inputs[PORT_GARMENT];
    *hang = (Hang){settings.is_level || settings.deepest > 0 || settings.lag > 0 ||
                   geometry_attribute(garment, DOMAIN_POINT, "depth_scale")};
    if (!hang->is_open)
        return true;
    hang->rules = (HangRules){surface->up, settings.length, 0.03f * surface->width,
                              isnan(settings.floor) ? usual_floor(surface) : (float)settings.floor,
                              closed_depth(surface)};
    hang->lag = settings.lag;
    hang->relaxing_passes = settings.deepest > 0 ? RELAXING_PASSES : 0;
    hang->neighbours = outfit->neighbours;
    hang->shot = context->shot;
    if (settings.lag > 0)
        hang->past = feed_new(context->device, context->scratch, &garment->points, VALUE_FLOAT, 1);
    make_scratch(hang, outfit);
    return upload_shapings(context, chart, settings, hang, error) &&
           upload_hem(context, surface, chart, hang, error) &&
           (settings.length == 0 || port_collider_open(context, PORT_BODY, &hang->body, error));
}

Hang hang_twin(const Hang *hang, const Outfit *outfit, Arena *arena)
{
    Hang twin = *hang;
    twin.past = feed_twin(&hang->past, outfit->device, arena);
    twin.body = collider_twin(&hang->body, outfit->device, arena);
    if (hang->is_open)
        make_scratch(&twin, outfit);
    return twin;
}

/* From where each point is to where it has lately been. The garment is still before the shot. */
static void find_trails(Hang *hang, const Drape *drape, double frame, Buffer *garment)
{
    double period = period_of(hang->lag), strength = hang->lag / (MEAN_DELAY * period);
    for (int back = 0; back < lag_window(hang->lag); back++) {
        int past = (int)floor(frame) - back;
        float age = (float)min_d((frame - past) / period, 1);
        float weight = sincos_turns_f(age).sine * (1 - age) * (1 - age) * 2 * PI_F;
        launch_hang_trail(
            drape->device, drape->rules.point_count, back == 0, weight * (float)(strength / period),
            feed_frame(&hang->past, clamp_i(past, hang->shot->start, hang->shot->end)), garment,
            hang->trails);
    }
}

void hang_pose(Hang *hang, const Drape *drape, double frame, bool is_at_rest, Buffer *garment,
               Buffer *inward, Buffer *radii)
{
    if (!hang->is_open)
        return;
    Device *device = drape->device;
    HangRules rules = hang->rules;
    rules.lag = hang->lag > 0 && !is_at_rest;
    if (rules.lag > 0)
        find_trails(hang, drape, frame, garment);
    launch_hang_middle(device, 1, rules.probe_count, hang->probes, garment, hang->middle);
    launch_hang_shape(device, drape->rules.point_count, rules, hang->shapings, garment,
                      hang->middle, hang->trails, inward, radii, drape->depths, drape->directions,
                      hang->offsets[0]);
    for (int pass = 0; pass < hang->relaxing_passes; pass++)
        launch_hang_relax(device, drape->rules.point_count, hang->neighbours.offsets,
                          hang->neighbours.indices, garment, inward, radii, hang->offsets[pass % 2],
                          hang->offsets[(pass + 1) % 2]);
    launch_hang_settle(device, drape->rules.point_count, rules.closed, inward, radii,
                       hang->offsets[hang->relaxing_passes % 2], drape->depths, drape->directions);
    if (rules.length == 0)
        return;
    device_collider_pose(&hang->body, frame);
    launch_hang_feel(device, rules.probe_count, rules, hang->probes, hang->shapings, garment,
                     hang->middle, hang->trails, hang->body.nodes, hang->body.leaves, hang->swings);
    launch_hang_falls(device, hang->hem_count, rules, hang->hem, hang->probes, hang->swings,
                      hang->shapings, garment, hang->middle, hang->trails, drape->depths,
                      hang->body.nodes, hang->body.leaves, hang->falls);
}
