/* Waypoints that wrap cylinders and ride skins. */
#include "chain/measure.h"
#include "geometry/triangles.h"

#include <string.h>

static void set_all(Geometry *waypoints, const char *name, float value)
{
    Array array = geometry_add_attribute(waypoints, lasting_arena(), DOMAIN_POINT, name,
                                         VALUE_FLOAT, 1, PLAIN);
    for (int point = 0; point < array.count; point++)
        array_floats(&array, 0)[point] = value;
}

/* On the unit cylinder round y. */
static Geometry wrapping(double turns, int count, bool with_normals)
{
    Geometry waypoints = helix(1, turns < 0 ? -0.8 : 0.8, turns, count);
    set_all(&waypoints, "radial", 1);
    Array normals = geometry_add_attribute(&waypoints, lasting_arena(), DOMAIN_POINT, "normal",
                                           VALUE_FLOAT, 3, PLAIN);
    for (int point = 0; point < count && with_normals; point++)
        vec3d_store(normals.data, point,
                    vec3d_reject(point_of(&waypoints, 0, point), vec3d(0, 1, 0)));
    return waypoints;
}

static void expect_wraps(Geometry waypoints, double turns, double tolerance)
{
    Run *run = run_ok(scene_of("waypoints", waypoints), "{'stages': [{'kind': 'chain.curve'}]}");
    const Geometry *curve = result_geometry(run, "curves");
    double turned = 0, error = 0;
    for (int point = 1; point < curve->points.count; point++) {
        Vec3d a = point_of(curve, 0, point - 1), b = point_of(curve, 0, point);
        turned += atan2(a.x * b.z - a.z * b.x, a.x * b.x + a.z * b.z) / (2 * M_PI);
        error = fmax(error, fabs(hypot(b.x, b.z) - 1));
    }
    expect_near(turned, turns, 1e-4);
    expect_below(error, tolerance);
}

Test(waypoints, radial_wraps_the_way_they_go_round)
{
    expect_wraps(wrapping(2, 7, true), 2, 1e-3);
    expect_wraps(wrapping(-2, 7, true), -2, 1e-3);
    expect_wraps(wrapping(2, 9, false), 2, 0.03);
}

Test(waypoints, opposite_sides_keep_going_the_same_way)
{
    for (int sense = -1; sense <= 1; sense += 2) {
        Geometry waypoints = wrapping(1.25 * sense, 6, true);
        const int32_t quarter_then_halves[] = {0, 1, 3, 5};
        memcpy(waypoints.curves.indices, quarter_then_halves, sizeof quarter_then_halves);
        waypoints.curves.offsets[1] = 4;
        expect_wraps(waypoints, 1.25 * sense, 1e-3);
    }
}

/* A square that turns a quarter about z and moves along it. */
#define ON_A_SQUARE                                                                       \
    "{'inputs': {'skin': {'points': {'frames': [1, 2], 'values': ["                       \
    "[[0,0,0], [0,0,2], [2,0,2], [2,0,0]], [[0,0,5], [0,0,7], [0,2,7], [0,2,5]]]},"       \
    "'faces': [[0,1,2,3]]}, 'waypoints': {'points': [[1,0.5,0.5], [1.5,0.2,1], [5,5,5]]," \
    "'curves': [[0,1,2]], 'point_data': {'attach': [1, 0.5, 0]}}}, 'rest_frame': %d,"     \
    "'stages': [{'kind': 'chain.curve', 'params': {'samples': 2}}]}"

Test(waypoints, ride_a_skin_with_their_offset)
{
    const Geometry *curve = result_geometry(run_ok(NULL, ON_A_SQUARE, 1), "curves");
    expect_below(vec3d_distance(point_of(curve, 0, 0), vec3d(1, 0.5, 0.5)), 1e-6);
    expect_below(vec3d_distance(point_of(curve, 1, 0), vec3d(-0.5, 1, 5.5)), 1e-6);
    expect_below(vec3d_distance(point_of(curve, 1, 2), vec3d(0.65, 0.85, 3.5)), 1e-6);
    expect_below(vec3d_distance(point_of(curve, 1, 4), vec3d(5, 5, 5)), 1e-6);

    curve = result_geometry(run_ok(NULL, ON_A_SQUARE, 2), "curves");
    expect_below(vec3d_distance(point_of(curve, 0, 0), vec3d(0.5, -1, -4.5)), 1e-5);
    expect_chunk_equals_shot(NULL, 1.5, 2, 0.25, ON_A_SQUARE, 2);
    expect_survives_failed_allocations(NULL, ON_A_SQUARE, 1);
}

/* How many times the mesh surrounds a point, counted along +z, which misses the open waist. */
static int winding_number(const Geometry *mesh, const Triangles *triangles, int key, Vec3d point)
{
    int winding = 0;
    for (int triangle = 0; triangle < triangles->count; triangle++) {
        Vec3d corners[3];
        for (int i = 0; i < 3; i++)
            corners[i] = vec3d_sub(
                vec3d_load(array_floats(&mesh->points, key), triangles->points[3 * triangle + i]),
                point);
        double a = vec3d_cross(corners[1], corners[2]).z, b = vec3d_cross(corners[2], corners[0]).z;
        double c = vec3d_cross(corners[0], corners[1]).z;
        if (a * b > 0 && a * c > 0 &&
            (a * corners[0].z + b * corners[1].z + c * corners[2].z) * a > 0)
            winding += a > 0 ? 1 : -1;
    }
    return winding;
}

/* Of the links' mesh points, over the walk. */
static int points_inside_legs(double radial, double phase)
{
    Run *rest = run_ok(NULL, "{'inputs': {'skin': %s}, 'stages': []}",
                       data_reference("legs.obj", "legs.pc2"));
    const Geometry *legs = result_geometry(rest, "skin");
    Triangles triangles;
    cr_assert(triangles_from_faces(&legs->faces, legs->points.data, lasting_arena(), &triangles,
                                   &rest->error));

    /* Three waypoints to a turn, each about 12 mm off the forward thigh, which is far from round.
     */
    Vec3d along = vec3d_unit_or(vec3d(-0.48, 0.88, 0), vec3d(0, 1, 0));
    Geometry waypoints = new_curve(6, false, 0);
    for (int point = 0; point < 6; point++) {
        Vec3d outward =
            quatd_rotate(quatd_about(along, phase + point * 2 * M_PI / 3), vec3d(0, 0, 1));
        Vec3d at = vec3d_add_scaled(vec3d(0.127, 0.415, 0.103), along, 0.014 * point);
        while (winding_number(legs, &triangles, 0, at))
            at = vec3d_add_scaled(at, outward, 0.001);
        set_point(&waypoints, 0, point, vec3d_add_scaled(at, outward, 0.012));
    }
    set_all(&waypoints, "radial", (float)radial);
    Run *run = run_ok(
        scene_of("waypoints", waypoints),
        "{'inputs': {'skin': %s}, 'stages': [{'kind': 'chain.curve', 'params': {'roundness': 0.1}},"
        "{'kind': 'chain.links', 'params': {'inner_length': 0.01, 'pin_end': true, 'bake': "
        "true}}]}",
        data_reference("legs.obj", "legs.pc2"));
    const Geometry *links = result_geometry(run, "links");
    cr_assert_eq(run->result.frames.count, 48);
    int inside = 0;
    for (int key = 0; key < 48; key++)
        for (int point = key; point < links->points.count; point += 61)
            inside += winding_number(legs, &triangles, key, point_of(links, key, point)) != 0;
    return inside;
}

Test(waypoints, wrap_a_thigh_through_a_walk)
{
    for (int phase = 0; phase < 4; phase++)
        cr_expect_eq(points_inside_legs(0.06, 0.5 * phase), 0, "phase %d", phase);
    cr_expect_gt(points_inside_legs(0, 0), 1000);
}
