/* The waist and hem are the open edges that face toward and away from a point above the skirt, and
 * that have little cloth beyond them. That leaves out the sides of slits and the rims of holes. */
#include "stages/petticoat/chart.h"

#include "lib/maths_double.h"
#include "stages/petticoat/bearings.h"
#include "stages/petticoat/distances.h"

#include <float.h>

enum { WAIST, HEM };
enum { SECTORS = 32 };

typedef struct {
    const Surface *surface;
    Chart *chart;
    const NumberList *given; /* the points of each end */
    Vec3 middle, axis, apex;
    Bearings bearings;
    float nearest[SECTORS], farthest[SECTORS]; /* of the points, from the apex */
    float least, most;
    Distances distances[2]; /* from the waist and from the hem */
} Survey;

static Vec3 rest_point(const Survey *survey, int point)
{
    return vec3_load(survey->surface->rest, point);
}

static Vec3 middle_of_list(const Survey *survey, NumberList list)
{
    Vec3d sum = vec3d(0, 0, 0);
    for (int i = 0; i < list.count; i++)
        sum = vec3d_add(sum, vec3d_load(survey->surface->rest, (size_t)list.values[i]));
    return vec3((float)(sum.x / list.count), (float)(sum.y / list.count),
                (float)(sum.z / list.count));
}

/* Up, unless a given waist and hem say otherwise. */
static Vec3 choose_axis(const Survey *survey, const NumberList given[2])
{
    if (given[WAIST].count < 3 || given[HEM].count < 3)
        return survey->surface->up;
    Vec3 span = vec3_sub(middle_of_list(survey, given[WAIST]), middle_of_list(survey, given[HEM]));
    return vec3_length(span) > 0.2f * survey->surface->width
               ? vec3_unit_or(span, survey->surface->up)
               : survey->surface->up;
}

static void place_apex(Survey *survey)
{
    const Surface *surface = survey->surface;
    float top = 0;
    for (int point = 0; point < surface->point_count; point++)
        if (surface_uses(surface, point))
            top = max_f(
                top, vec3_dot(vec3_sub(rest_point(survey, point), survey->middle), survey->axis));
    survey->apex = vec3_add_scaled(survey->middle, survey->axis, top + 0.25f * surface->width);
}

static int sector_of(const Survey *survey, int point)
{
    return (int)(survey->chart->around[point] * SECTORS) % SECTORS;
}

static float from_apex(const Survey *survey, int point)
{
    return vec3_distance(rest_point(survey, point), survey->apex);
}

static void measure_around(void *data, int begin, int end)
{
    const Survey *survey = data;
    Bearings own = survey->bearings;
    for (int point = begin; point < end; point++) {
        if (!surface_uses(survey->surface, point))
            continue;
        Vec3 offset = vec3_sub(rest_point(survey, point), survey->middle);
        float turn = atan2_f(vec3_dot(offset, own.front), vec3_dot(offset, own.side)) / (2 * PI_F);
        survey->chart->around[point] = turn < 0 ? turn + 1 : turn;
        survey->chart->girth[point] = vec3_length(vec3_reject(offset, survey->axis));
    }
}

static void measure_sectors(Survey *survey)
{
    survey->least = FLT_MAX;
    for (int sector = 0; sector < SECTORS; sector++)
        survey->nearest[sector] = FLT_MAX;
    for (int point = 0; point < survey->surface->point_count; point++) {
        if (!surface_uses(survey->surface, point))
            continue;
        int sector = sector_of(survey, point);
        float distance = from_apex(survey, point);
        survey->nearest[sector] = min_f(survey->nearest[sector], distance);
        survey->farthest[sector] = max_f(survey->farthest[sector], distance);
        survey->least = min_f(survey->least, distance);
        survey->most = max_f(survey->most, distance);
    }
}

static bool has_cloth_beyond(const Survey *survey, int end, int point)
{
    float distance = from_apex(survey, point), beyond = 0;
    for (int step = SECTORS - 1; step <= SECTORS + 1; step++) {
        int sector = (sector_of(survey, point) + step) % SECTORS;
        beyond = max_f(beyond, end == HEM ? survey->farthest[sector] - distance
                                          : distance - survey->nearest[sector]);
    }
    return beyond > 0.2f * (survey->most - survey->least);
}

/* The cosine between the way out of the cloth across an open edge, and the way down the skirt. */
static float edge_facing(const Survey *survey, Vec3 from, Vec3 to, Vec3 opposite)
{
    Vec3 none = vec3(0, 0, 0), along = vec3_unit_or(vec3_sub(to, from), none);
    Vec3 out = vec3_unit_or(vec3_reject(vec3_sub(from, opposite), along), none);
    Vec3 down = vec3_sub(vec3_lerp(from, to, 0.5f), survey->apex);
    return vec3_dot(vec3_unit_or(vec3_reject(down, vec3_cross(along, out)), none), out);
}

static void find_end(const Survey *survey, int end, Distances *distances)
{
    const Surface *surface = survey->surface;
    for (int corner = 0; corner < 3 * surface->triangle_count; corner++) {
        if (surface->across[corner] >= 0)
            continue;
        const int32_t *triangle = surface->triangles + (corner - corner % 3);
        int from = triangle[corner % 3], to = triangle[(corner + 1) % 3];
        float facing = edge_facing(survey, rest_point(survey, from), rest_point(survey, to),
                                   rest_point(survey, triangle[(corner + 2) % 3]));
        if ((end == HEM ? facing : -facing) > 0.5f && !has_cloth_beyond(survey, end, from) &&
            !has_cloth_beyond(survey, end, to)) {
            distances_start_at(distances, from);
            distances_start_at(distances, to);
        }
    }
}

static void measure_from_ends(void *data, int first, int last)
{
    Survey *survey = data;
    for (int end = first; end < last; end++) {
        Distances distances = survey->distances[end];
        NumberList given = survey->given[end];
        for (int i = 0; i < given.count; i++)
            distances_start_at(&distances, survey->surface->weld[(int)given.values[i]]);
        if (given.count == 0)
            find_end(survey, end, &distances);
        *(end == WAIST ? &survey->chart->waist_points : &survey->chart->hem_points) =
            distances.count;
        distances_spread(&distances);
    }
}

/* A piece that lacks a waist or a hem goes by its distance from the apex. */
static float share_of_the_way_down(const Survey *survey, int point)
{
    float above = survey->distances[WAIST].values[point],
          below = survey->distances[HEM].values[point];
    if (above == FLT_MAX || below == FLT_MAX) {
        above = max_f(from_apex(survey, point) - survey->least, 0);
        below = max_f(survey->most - from_apex(survey, point), 0);
    }
    return above > 0 ? above / (above + below) : 0;
}

static float mean_length(const Survey *survey)
{
    double sum = 0;
    int count = 0;
    for (int point = 0; point < survey->surface->point_count; point++) {
        float above = survey->distances[WAIST].values[point];
        bool counts = survey->distances[HEM].values[point] == 0 && above < FLT_MAX;
        sum += counts ? above : 0;
        count += counts;
    }
    return max_f(count ? (float)(sum / count) : survey->most - survey->least,
                 1e-3f * survey->surface->width);
}

bool chart_build(Device *device, const Surface *surface, NumberList waist, NumberList hem,
                 Arena *arena, Chart *chart, Error *error)
{
    int count = surface->point_count;
    *chart = (Chart){ARENA_ARRAY(arena, float, count), ARENA_ARRAY(arena, float, count),
                     ARENA_ARRAY(arena, float, count)};
    ArenaMark mark = arena_mark(arena);
    Survey survey = {
        .surface = surface,
        .chart = chart,
        .given = (NumberList[]){waist, hem},
        .middle = surface->middle,
        .distances = {distances_new(surface, arena), distances_new(surface, arena)},
    };
    if (!arena_ok(arena, error))
        return false;
    survey.axis = choose_axis(&survey, survey.given);
    survey.bearings = bearings_of(surface, survey.middle, survey.axis);
    place_apex(&survey);
    device_parallel_for(device, count, measure_around, &survey);
    measure_sectors(&survey);
    device_parallel_for(device, 2, measure_from_ends, &survey);
    for (int point = 0; point < count; point++)
        chart->down[point] = share_of_the_way_down(&survey, point);
    chart->length = mean_length(&survey);
    arena_release(arena, mark);
    return true;
}

bool chart_is_crumpled(const Surface *surface, const Chart *chart)
{
    double sum = 0;
    for (int i = 0; i < 3 * surface->triangle_count; i += 3) {
        const int32_t *points = surface->triangles + i;
        float around = 0, down = 0;
        for (int k = 0; k < 3; k++)
            around = max_f(around, abs_f(turn_between(chart->around[points[k]],
                                                      chart->around[points[(k + 1) % 3]])));
        for (int k = 0; k < 3 && around > 0.2f; k++)
            down = max_f(down, abs_f(chart->down[points[k]] - chart->down[points[(k + 1) % 3]]));
        sum += around * down / 2;
    }
    return sum > 4;
}
