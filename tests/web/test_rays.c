/* Rays that are cast together, against a solid whose surface is known. */
#include "geometry/bvh.h"
#include "lib/random.h"
#include "web/measure.h"
#include "web/rays.h"

enum { RAYS = 21, CUTS = 6, SIDE = CUTS + 1 };

/* The cube from -1 to 1, with each face a grid. */
static Bvh gridded_cube(void)
{
    static float points[6 * SIDE * SIDE * 3];
    static int32_t corners[6 * CUTS * CUTS * 6];
    int32_t *corner = corners;
    for (int point = 0; point < 6 * SIDE * SIDE; point++) {
        int face = point / (SIDE * SIDE), row = point / SIDE % SIDE, column = point % SIDE;
        points[3 * point + face % 3] = face < 3 ? -1 : 1;
        points[3 * point + (face + 1) % 3] = 2.0f * (float)row / CUTS - 1;
        points[3 * point + (face + 2) % 3] = 2.0f * (float)column / CUTS - 1;
        const int steps[] = {0, 1, SIDE, 1, SIDE + 1, SIDE};
        for (int i = 0; i < 6 && row < CUTS && column < CUTS; i++)
            *corner++ = point + steps[i];
    }
    BvhTree tree;
    Error error;
    cr_assert(bvh_build(corners, COUNT_OF(corners) / 3, points, lasting_arena(), &tree, &error));
    bvh_refit(&tree, points);
    return bvh_view(tree.nodes, tree.leaves);
}

static double fraction_to_leave(Vec3 from, Vec3 to)
{
    double least = INFINITY;
    for (int axis = 0; axis < 3; axis++) {
        double start = vec3_component(from, axis), span = vec3_component(to, axis) - start;
        least = span != 0 ? min_d(least, ((span > 0 ? 1 : -1) - start) / span) : least;
    }
    return least;
}

/* Every other ray is aimed at an edge that triangles share. */
Test(rays, each_of_a_fan_leaves_a_cube_where_it_should)
{
    Bvh cube = gridded_cube();
    int found = 0;
    for (uint32_t fan = 0; fan < 200; fan++) {
        Vec3 from = vec3_scale(random_direction(fan), 0.9f * random_unit(fan, 9)), ends[RAYS];
        for (uint32_t i = 0; i < RAYS; i++) {
            Vec3 on_edge = vec3(1, 0, random_signed(fan, 10 + i));
            ends[i] = i % 2 ? vec3_lerp(from, on_edge, 2)
                            : vec3_add_scaled(from, random_direction(random_key(fan, i)), 1.2f);
        }
        BvhHit hits[RAYS];
        rays_baseline.first_hits(cube, from, ends, RAYS, hits);
        for (int i = 0; i < RAYS; i++) {
            double fraction = fraction_to_leave(from, ends[i]);
            cr_assert(hits[i].found == (fraction < 1) || fabs(fraction - 1) < 1e-5);
            cr_assert(!hits[i].found || fabs(hits[i].distance - fraction) < 1e-5);
            found += hits[i].found;
        }
    }
    cr_assert(found > 200 * RAYS / 2 && found < 200 * RAYS);
}
