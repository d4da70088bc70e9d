#include "stages/petticoat/spheres.h"

#include "lib/maths.h"

enum { SIDES = 16, RINGS = 7, RING_POINTS = SIDES * RINGS };

static void add_corner(IndexLists *faces, int face, int point)
{
    faces->indices[faces->offsets[face + 1]++] = point;
}

/* The faces of each band are quads, but for the triangles at the poles. */
static void add_band_face(IndexLists *faces, int band, int side)
{
    int face = band * SIDES + side, next = (side + 1) % SIDES;
    faces->offsets[face + 1] = faces->offsets[face];
    add_corner(faces, face, band > 0 ? (band - 1) * SIDES + side : RING_POINTS);
    if (band > 0)
        add_corner(faces, face, (band - 1) * SIDES + next);
    add_corner(faces, face, band < RINGS ? band * SIDES + next : RING_POINTS + 1);
    if (band < RINGS)
        add_corner(faces, face, band * SIDES + side);
}

Geometry unit_sphere(Arena *arena)
{
    Geometry sphere = {
        .points = array_new(arena, VALUE_FLOAT, RING_POINTS + 2, 3, PLAIN),
        .faces = index_lists_new(arena, SIDES * (RINGS + 1), 4 * SIDES * (RINGS + 1)),
    };
    if (arena->budget->failed)
        return sphere;
    for (int point = 0; point < RING_POINTS; point++) {
        int ring = point / SIDES + 1;
        SinCos_f down = sincos_turns_f((float)ring / (2 * (RINGS + 1)));
        SinCos_f around = sincos_turns_f((float)(point % SIDES) / SIDES);
        vec3_store(sphere.points.data, point,
                   vec3(down.sine * around.cosine, down.cosine, down.sine * around.sine));
    }
    vec3_store(sphere.points.data, RING_POINTS, vec3(0, 1, 0));
    vec3_store(sphere.points.data, RING_POINTS + 1, vec3(0, -1, 0));
    for (int face = 0; face < sphere.faces.count; face++)
        add_band_face(&sphere.faces, face / SIDES, face % SIDES);
    return sphere;
}

Geometry spheres_of(const StageContext *context, const Geometry *garment, float clearance, int step,
                    const char *const *prototype)
{
    Arena *arena = context->arena;
    Frames frames = context->frames;
    int count = (garment->points.count - 1) / step + 1;
    Geometry spheres = {
        .points = array_new(arena, VALUE_FLOAT, count, 3, frames),
        .prototype_count = 1,
        .prototypes = arena_copy(arena, prototype, 1, sizeof *prototype),
    };
    Array orient =
        geometry_add_attribute(&spheres, arena, DOMAIN_POINT, "orient", VALUE_FLOAT, 4, PLAIN);
    Array scale =
        geometry_add_attribute(&spheres, arena, DOMAIN_POINT, "scale", VALUE_FLOAT, 1, frames);
    float *spare = ARENA_ARRAY(context->scratch, float, array_sample_size(&garment->points));
    if (arena->budget->failed)
        return spheres;
    for (int i = 0; i < count; i++)
        array_floats(&orient, 0)[4 * (size_t)i + 3] = 1;
    for (int key = 0; key < frames.count; key++) {
        const float *points = array_view_floats(&garment->points, frames.at[key], spare);
        const float *radius =
            array_floats(geometry_attribute(garment, DOMAIN_POINT, "radius"), key);
        const float *inward =
            array_floats(geometry_attribute(garment, DOMAIN_POINT, "inward"), key);
        for (size_t i = 0, point = 0; i < (size_t)count; i++, point += (size_t)step) {
            array_floats(&scale, key)[i] = radius[point];
            vec3_store(array_floats(&spheres.points, key), i,
                       vec3_add_scaled(vec3_load(points, point), vec3_load(inward, point),
                                       clearance + radius[point]));
        }
    }
    return spheres;
}
