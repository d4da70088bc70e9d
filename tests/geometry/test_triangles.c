#include "geometry/triangles.h"
#include "lib/maths_double.h"
#include "lib/random.h"
#include "support/expect.h"

static Triangles split(const float *positions, int corners)
{
    IndexLists face = index_lists_uniform(lasting_arena(), 1, corners);
    Triangles triangles;
    Error error;
    cr_assert(triangles_from_faces(&face, positions, lasting_arena(), &triangles, &error));
    cr_assert_eq(triangles.count, corners - 2);
    return triangles;
}

Test(triangles, a_convex_polygon_is_a_fan_from_its_first_corner)
{
    const float house[] = {0, 0, 0, 1, 0, 0, 2, 0, 0, 2, 1, 0, 1, 2, 0, 0, 1, 0};
    const int32_t fan[] = {0, 1, 2, 0, 2, 3, 0, 3, 4, 0, 4, 5};
    cr_expect_arr_eq(split(house, 6).points, fan, sizeof fan);
}

Test(triangles, a_concave_polygon_is_covered_once)
{
    for (uint32_t seed = 0; seed < 300; seed++) {
        int corners = 4 + random_below(seed, 0, 28);
        Quatd tilt = quatd_between(vec3d(0, 0, 1), vec3d_widen(random_direction(seed)));
        double radii[32], area = 0, covered = 0;
        float positions[3 * 32];
        for (int i = 0; i < corners; i++) {
            double angle = 2 * M_PI * i / corners;
            radii[i] = 0.1 + random_unit(seed, (uint32_t)i + 1);
            vec3d_store(positions, (size_t)i,
                        quatd_rotate(tilt, vec3d(radii[i] * cos(angle), radii[i] * sin(angle), 0)));
        }
        for (int i = 0; i < corners; i++)
            area += radii[i] * radii[(i + 1) % corners] * sin(2 * M_PI / corners) / 2;
        Triangles triangles = split(positions, corners);
        for (const int32_t *at = triangles.points; at < triangles.points + 3 * triangles.count;
             at += 3) {
            Vec3d a = vec3d_load(positions, (size_t)at[0]);
            covered +=
                vec3d_length(vec3d_cross(vec3d_sub(vec3d_load(positions, (size_t)at[1]), a),
                                         vec3d_sub(vec3d_load(positions, (size_t)at[2]), a))) /
                2;
        }
        cr_assert_float_eq(covered, area, 1e-5, "seed %u", seed);
    }
}

Test(triangles, tangled_and_collapsed_polygons_still_split)
{
    float positions[3 * 40] = {0};
    split(positions, 40);
    for (uint32_t i = 0; i < 3 * 40; i++)
        positions[i] = random_signed(5, i);
    Triangles triangles = split(positions, 40);
    for (int i = 0; i < 3 * triangles.count; i++)
        cr_assert(triangles.points[i] >= 0 && triangles.points[i] < 40);
}
