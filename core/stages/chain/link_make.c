#include "stages/chain/link_model.h"

#include "lib/maths_double.h"

/* Even, so that there are points on the long axis and in the link's plane. */
#define END_SEGMENTS 12
#define SIDES 12
#define RINGS (2 * (END_SEGMENTS + 1))

static void write_ring(LinkSize size, int ring, float *points)
{
    int end = ring / (END_SEGMENTS + 1), step = ring % (END_SEGMENTS + 1);
    SinCos_d around = sincos_turns_d(0.5 * end - 0.25 + 0.5 * step / END_SEGMENTS);
    double end_centre = (end ? -0.5 : 0.5) * (size.inner_length - size.inner_width);
    for (int side = 0; side < SIDES; side++) {
        SinCos_d section = sincos_turns_d((double)side / SIDES);
        double radius = 0.5 * (size.inner_width + size.wire * (1 + section.cosine));
        vec3d_store(points, (size_t)ring * SIDES + (size_t)side,
                    vec3d(end_centre + radius * around.cosine, radius * around.sine,
                          0.5 * size.wire * section.sine));
    }
}

static void write_quad(int ring, int side, int32_t *corners)
{
    int next_ring = (ring + 1) % RINGS, next_side = (side + 1) % SIDES;
    corners[0] = ring * SIDES + side;
    corners[1] = next_ring * SIDES + side;
    corners[2] = next_ring * SIDES + next_side;
    corners[3] = ring * SIDES + next_side;
}

bool link_model_make(LinkSize size, Arena *arena, LinkModel *model, Error *error)
{
    *model = (LinkModel){.size = size, .axis = {1, 0, 0}, .side = {0, 1, 0}};
    Geometry *mesh = &model->mesh;
    mesh->points = array_new(arena, VALUE_FLOAT, RINGS * SIDES, 3, PLAIN);
    mesh->faces = index_lists_uniform(arena, RINGS * SIDES, 4);
    mesh->material = MATERIAL_IRON;
    if (!arena_ok(arena, error))
        return false;
    for (int ring = 0; ring < RINGS; ring++) {
        write_ring(size, ring, mesh->points.data);
        for (int side = 0; side < SIDES; side++)
            write_quad(ring, side, mesh->faces.indices + mesh->faces.offsets[ring * SIDES + side]);
    }
    return true;
}
