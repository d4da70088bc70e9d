/* Small measures that the web's stages share. */
#pragma once

#include "base/shot.h"
#include "geometry/geometry.h"
#include "lib/maths_double.h"

static inline Vec3 shot_down(const Shot *shot)
{
    return shot->up == UP_Z ? vec3(0, 0, -1) : vec3(0, -1, 0);
}

static inline double curve_length(const IndexLists *curves, int curve, const float *points)
{
    double length = 0;
    for (int at = curves->offsets[curve]; at + 1 < curves->offsets[curve + 1]; at++)
        length += vec3d_distance(vec3d_load(points, curves->indices[at]),
                                 vec3d_load(points, curves->indices[at + 1]));
    return length;
}
