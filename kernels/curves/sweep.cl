/* Orients a ring at each point of each curve, then places a profile in each ring. */

#include "curves/bundle.h"
#include "curves/dress.h"
#include "curves/sweep.h"

/* An item takes `settings.bundle` curves: one, or eight. */
KERNEL orient_rings(int item, RingSettings settings, GLOBAL const int32_t *offsets,
                    GLOBAL const int32_t *indices, GLOBAL const int32_t *ring_offsets,
                    GLOBAL const float *points, GLOBAL const float *normals,
                    GLOBAL const float *widths, GLOBAL const float *torn,
                    GLOBAL const Ring *earlier, GLOBAL Ring *rings)
{
    int start = item * settings.bundle,
        count = min_i(settings.curve_count - start, settings.bundle);
    int done = 0;
#if VECTOR_ITEMS
    if (count == 8)
        done = orient_bundle(settings, offsets + start, indices, ring_offsets + start, points,
                             earlier, rings);
#endif
    for (int index = start; index < start + count; index++, done >>= 1) {
        int first = ring_offsets[index], length = offsets[index + 1] - offsets[index];
        Curve curve = {{points, indices + offsets[index], length},
                       rings + first,
                       length - 1,
                       ring_offsets[index + 1] - first};
        if (!(done & 1))
            orient_curve(curve, settings, normals, earlier + (settings.has_earlier ? first : 0));
        size_rings(curve, index, settings, widths, torn);
    }
}

FUNC Float8 twice_over(Vec3 a)
{
    return make8(a.x, a.y, a.z, a.x, a.y, a.z, a.x, a.y);
}

/* The profile is a row of offsets along the normal and a row along the side, in radii, with each
 * number three times over. */
KERNEL place_profiles(int item, int profile_size, GLOBAL const float *profile,
                      GLOBAL const Ring *rings, GLOBAL const float *points, GLOBAL float *surface,
                      GLOBAL float *tangents)
{
    Ring ring = rings[item];
    Vec3 centre = vec3_load(points, (size_t)ring.point);
    Vec3 out = vec3_scale(ring.normal, ring.radius), side = vec3_cross(ring.tangent, out);
    GLOBAL const float *sideways = profile + 3 * profile_size;
    size_t first = (size_t)item * (size_t)profile_size;
    int i = 0;
    /* Two points at a time, and a part of the next. */
    for (; i + 2 < profile_size; i += 2) {
        Float8 offset =
            twice_over(out) * load8(profile + 3 * i) + twice_over(side) * load8(sideways + 3 * i);
        store8(surface + 3 * (first + (size_t)i), twice_over(centre) + offset);
        store8(tangents + 3 * (first + (size_t)i), twice_over(ring.tangent));
    }
    for (; i < profile_size; i++) {
        Vec3 offset = vec3_add_scaled(vec3_scale(out, profile[3 * i]), side, sideways[3 * i]);
        vec3_store(surface, first + (size_t)i, vec3_add(centre, offset));
        vec3_store(tangents, first + (size_t)i, ring.tangent);
    }
}

KERNEL copy_curve_values(int item, Copying copying, GLOBAL const int32_t *offsets,
                         GLOBAL const int32_t *indices, GLOBAL const int32_t *starts,
                         GLOBAL const int32_t *from, GLOBAL int32_t *to)
{
    dress_values(copying, item, indices + offsets[item], starts, from, to);
}

KERNEL map_curve_uvs(int item, Mapping mapping, GLOBAL const int32_t *offsets,
                     GLOBAL const int32_t *indices, GLOBAL const int32_t *corner_offsets,
                     GLOBAL const float *across, GLOBAL const float *rest_points,
                     GLOBAL const float *given_u, GLOBAL float *uvs)
{
    Polyline rest = {rest_points, indices + offsets[item], offsets[item + 1] - offsets[item]};
    dress_uvs(mapping, rest, across, given_u, uvs + 2 * (size_t)corner_offsets[item]);
}
