/* The distance to a triangle in double precision, for tests to check against. */
#pragma once

#include "lib/maths_double.h"

static inline double plain_triangle_distance(Vec3d a, Vec3d b, Vec3d c, Vec3d point)
{
    Vec3d corners[] = {a, b, c, a}, normal = vec3d_cross(vec3d_sub(b, a), vec3d_sub(c, a));
    double nearest_edge = INFINITY;
    int sides_inside = 0;
    for (int side = 0; side < 3; side++) {
        Vec3d offset = vec3d_sub(point, corners[side]),
              edge = vec3d_sub(corners[side + 1], corners[side]);
        double along = vec3d_dot(offset, edge) / (vec3d_dot(edge, edge) + 1e-300);
        nearest_edge =
            min_d(nearest_edge, vec3d_distance(offset, vec3d_scale(edge, clamp_d(along, 0, 1))));
        sides_inside += vec3d_dot(vec3d_cross(edge, offset), normal) > 0;
    }
    return sides_inside == 3 ? fabs(vec3d_dot(vec3d_sub(point, a), normal)) / vec3d_length(normal)
                             : nearest_edge;
}
