#include "stages/petticoat/surface.h"

#include "lib/maths_double.h"
#include "stages/petticoat/bearings.h"
#include "stages/petticoat/connect.h"
#include "stages/petticoat/weld.h"

#include <float.h>

const float *floats_at_frame(const Array *array, double frame, Arena *arena)
{
    int key = array->keys.count ? array_find_key(array, frame) : 0;
    if (key >= 0 && array->type == VALUE_FLOAT)
        return array_floats(array, key);
    float *spare = ARENA_ARRAY(arena, float, array_sample_size(array));
    return spare ? array_view_floats(array, frame, spare) : NULL;
}

/* By area, so that the way it is split into faces does not matter. */
static Vec3 centre_of(const Surface *surface)
{
    Vec3d sum = vec3d(0, 0, 0);
    double total = 0;
    for (int i = 0; i < 3 * surface->given.count; i += 3) {
        const int32_t *corners = surface->given.points + i;
        Vec3d a = vec3d_load(surface->rest, corners[0]), b = vec3d_load(surface->rest, corners[1]),
              c = vec3d_load(surface->rest, corners[2]);
        double area = vec3d_length(vec3d_cross(vec3d_sub(b, a), vec3d_sub(c, a))) + 1e-100;
        sum = vec3d_add_scaled(sum, vec3d_add(vec3d_add(a, b), c), area);
        total += 3 * area;
    }
    return vec3d_narrow(vec3d_scale(sum, 1 / total));
}

static void measure(Surface *surface)
{
    for (int i = 0; i < 3 * surface->given.count; i++)
        surface->is_in_face[surface->given.points[i]] = true;
    surface->centre = centre_of(surface);
    Vec3 centre = surface->centre, up = surface->up;
    Bearings own = bearings_of(surface, centre, up);
    Vec3 low = vec3(FLT_MAX, FLT_MAX, FLT_MAX), high = vec3_negate(low);
    for (int point = 0; point < surface->point_count; point++) {
        Vec3 offset = vec3_sub(vec3_load(surface->rest, point), centre);
        Vec3 at =
            vec3(vec3_dot(offset, own.side), vec3_dot(offset, up), vec3_dot(offset, own.front));
        low = surface->is_in_face[point] ? vec3_min(low, at) : low;
        high = surface->is_in_face[point] ? vec3_max(high, at) : high;
    }
    Vec3 shift = vec3_lerp(low, high, 0.5f), side = vec3_sub(high, low);
    Vec3 across = vec3_add_scaled(vec3_scale(own.side, shift.x), own.front, shift.z);
    surface->middle = vec3_add(centre, vec3_add_scaled(across, up, shift.y));
    float longest = max_f(max_f(side.x, side.y), max_f(side.z, 1e-15f));
    float middle = max_f(min_f(side.x, side.y), min_f(max_f(side.x, side.y), side.z));
    surface->width = max_f(middle, 1e-3f * longest);
    float farthest = max_f(max_f(abs_f(centre.x), abs_f(centre.y)), abs_f(centre.z));
    surface->rounding = 0x1p-23f * (farthest + longest);
    surface->scale = 1 / bits_to_f(bits_from_f(longest) & 0x7f800000U);
}

static void keep_welded_triangles(Surface *surface)
{
    for (int source = 0; source < surface->given.count; source++) {
        int32_t *corners = surface->triangles + 3 * (size_t)surface->triangle_count;
        for (int k = 0; k < 3; k++)
            corners[k] = surface->weld[surface->given.points[3 * source + k]];
        if (corners[0] != corners[1] && corners[1] != corners[2] && corners[2] != corners[0])
            surface->sources[surface->triangle_count++] = source;
    }
}

/* An earlier stage makes only the frames that a chunk needs, so its garment is judged at rest. */
static bool find_seams(const StageContext *context, Surface *surface, Error *error)
{
    const Array *keys =
        context->is_job_input[PORT_GARMENT] ? &context->inputs[PORT_GARMENT]->points : NULL;
    float grain = max_f(shot_grain(context->shot, surface->width),
                        min_f(surface->rounding, 1e-3f * surface->width));
    return weld_seams(context->device, surface->rest, surface->point_count, keys,
                      max_f(grain, 1e-5f * surface->width), context->scratch, &surface->weld,
                      error);
}

bool surface_build(const StageContext *context, const int32_t *weld, bool flip, Surface *surface,
                   Error *error)
{
    const Geometry *garment = context->inputs[PORT_GARMENT];
    Arena *arena = context->scratch;
    *surface = (Surface){
        .point_count = garment->points.count,
        .rest = floats_at_frame(&garment->points, context->shot->rest_frame, arena),
        .weld = weld,
        .is_in_face = ARENA_ARRAY(arena, bool, garment->points.count),
        .up = shot_up(context->shot),
        .setup = {.budget = arena->budget},
    };
    if (!arena_ok(arena, error) || !triangles_from_faces(&garment->faces, surface->rest,
                                                         &surface->setup, &surface->given, error))
        return false;
    measure(surface);
    if (!weld && !find_seams(context, surface, error))
        return false;
    surface->triangles = ARENA_UNFILLED(arena, int32_t, 3 * (size_t)surface->given.count);
    surface->sources = ARENA_UNFILLED(&surface->setup, int32_t, surface->given.count);
    if (!arena_ok(arena, error))
        return false;
    keep_welded_triangles(surface);
    if (surface->triangle_count == 0)
        return stage_refuse_input(context, PORT_GARMENT, error,
                                  "every face of the garment has collapsed to a line or a point");
    return surface_connect(context, flip, surface, error);
}
