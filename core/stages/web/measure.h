/* Small measures that the web's stages share. */
#pragma once

#include "base/shot.h"
#include "geometry/geometry.h"
#include "lib/maths_double.h"

static inline Vec3 shot_down(const Shot *shot)
{
    return shot->up == UP_Z ? vec3(0, 0, -1) : vec3(0, -1, 0);
}

/* Random directions are drawn Y-up and turned, so that both axes give the same web. */
static inline Vec3 shot_from_y(const Shot *shot, Vec3 a)
{
    return shot->up == UP_Z ? vec3(a.x, -a.z, a.y) : a;
}

/* The diagonal of the box around some points. */
static inline float points_size(const float *points, int count)
{
    Vec3 low = count ? vec3_load(points, 0) : vec3(0, 0, 0), high = low;
    for (int point = 1; point < count; point++) {
        low = vec3_min(low, vec3_load(points, point));
        high = vec3_max(high, vec3_load(points, point));
    }
    return vec3_distance(low, high);
}

static inline double curve_length(const IndexLists *curves, int curve, const float *points)
{
    double length = 0;
    for (int at = curves->offsets[curve]; at + 1 < curves->offsets[curve + 1]; at++)
        length += vec3d_distance(vec3d_load(points, curves->indices[at]),
                                 vec3d_load(points, curves->indices[at + 1]));
    return length;
}

/* Of the first `count` curves. */
static inline double mean_curve_length(const IndexLists *curves, int count, const float *points)
{
    double total = 0;
    for (int curve = 0; curve < count; curve++)
        total += curve_length(curves, curve, points);
    return total / max_i(count, 1);
}

/* An automatic parameter takes this value unless it was given. */
static inline double or_default(double *parameter, double value)
{
    return *parameter = isnan(*parameter) ? value : *parameter;
}
