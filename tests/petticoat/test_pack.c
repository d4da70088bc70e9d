#include "lib/random.h"
#include "petticoat/brute_force.h"

#define PACK "{'stages':[{'kind':'petticoat.pack','params':{%s}}]}"
#define PACK_SAMPLE                                                                            \
    "{'frames':{'start':1,'end':%d},'stages':[{'kind':'sample.skirt','params':{%s}},{'kind':'" \
    "petticoat.pack','params':{%s}}]}"

static const float *radii(const Run *run, int key)
{
    return array_floats(result_attribute(run, "garment", DOMAIN_POINT, "radius"), key);
}

static Vec3d inward(const Run *run, int key, int point)
{
    return vec3d_load(array_floats(result_attribute(run, "garment", DOMAIN_POINT, "inward"), key),
                      point);
}

/* Each ball is empty, and unless it is at the limit, one a little larger is not. */
static void expect_largest_empty_balls(const Run *run, int key, int stride, double clearance,
                                       double max_radius)
{
    const Geometry *garment = result_geometry(run, "garment");
    double frame = run->result.frames.at[key];
    PlainMesh meshes[] = {plain_mesh(garment, frame, lasting_arena()),
                          plain_mesh(result_geometry(run, "body"), frame, lasting_arena())};
    for (int point = key % stride; point < garment->points.count; point += stride)
        for (int larger = 0; larger < 2; larger++) {
            double radius = radii(run, key)[point] * (larger ? 1.002 : 1) + (larger ? 2e-6 : 0);
            Vec3d centre = vec3d_add_scaled(vec3d_load(posed_points(garment, frame), point),
                                            inward(run, key, point), clearance + radius);
            double room =
                fmin(distance_to_mesh(&meshes[0], centre), distance_to_mesh(&meshes[1], centre));
            cr_assert(larger ? room < radius || radius > max_radius : room > radius - 1e-6,
                      "point %d: radius %.9g, room %.9g", point, radius, room);
        }
}

Test(pack, radii_equal_brute_force_before_the_clamps)
{
    Run *run = run_ok(NULL, PACK_SAMPLE, 12, "'columns':61,'rows':15,'noise':0.001,'stride':40",
                      "'clamp':false,'clearance':0.002,'max_radius':0.15");
    for (int key = 0; key < 12; key += 3)
        expect_largest_empty_balls(run, key, 3, 0.002, 0.15);
}

Test(pack, radii_equal_brute_force_on_a_fine_mesh)
{
    Run *run =
        run_ok(NULL, PACK_SAMPLE, 4, "'columns':256,'rows':64,'leg_columns':128,'leg_rows':99",
               "'clamp':false,'clearance':0.001,'max_radius':0.5,'smoothing':0");
    expect_largest_empty_balls(run, 3, 401, 0.001, 0.5);
}

/* A ribbon that darts about at random, and narrows in places to a thread or to nothing. */
static Geometry splinters(int columns)
{
    Geometry body = open_tube(columns, 2, 1, 1, 1);
    float *points = array_floats(&body.points, 0);
    for (int column = 0; column < columns; column++) {
        uint32_t key = random_key((uint32_t)columns, (uint32_t)column);
        Vec3 at =
            vec3(0.3f * random_signed(key, 0), random_unit(key, 1), 0.3f * random_signed(key, 2));
        Vec3 across = vec3(random_signed(key, 3), random_signed(key, 4), random_signed(key, 5));
        float width = (float)pow(10, -1 - column / 3 % 9);
        vec3_store(points, column, at);
        vec3_store(points, columns + column, vec3_add_scaled(at, across, width));
    }
    return body;
}

Test(pack, radii_equal_brute_force_against_slivers_in_trees_of_any_depth)
{
    for (int columns = 3; columns < 1000; columns = 3 * columns + 2) {
        Run *run = run_ok(dressed(open_tube(24, 9, 0.5, 0.6, 1), splinters(columns)),
                          "{'outputs':['garment','body'],'stages':[{'kind':'petticoat.pack','params"
                          "':{'clamp':false,'clearance':0.002,'max_radius':0.4}}]}");
        expect_largest_empty_balls(run, 0, 1, 0.002, 0.4);
    }
}

Test(pack, the_gown_is_packed_against_the_legs)
{
    Run *run =
        run_ok(NULL,
               "{'inputs':{'garment':%s,'body':%s},'outputs':['garment','body'],'stages':[{'kind':'"
               "petticoat.pack',"
               "'params':{'clamp':false,'clearance':0.002,'max_radius':0.5}}]}",
               data_reference("gown.obj", "gown.pc2"), data_reference("legs.obj", "legs.pc2"));
    cr_assert_eq(run->result.frames.count, 48);
    cr_assert_gt(reported(run, 0, "mean_radius"), 0.05);
    for (int key = 0; key < 48; key++)
        expect_largest_empty_balls(run, key, 97, 0.002, 0.5);
}

static void expect_cylinder_radii(Geometry garment, double scale, Vec3d offset)
{
    Geometry body = open_tube(120, 3, 0.2, 0.2, 1);
    Run *run =
        run_ok(dressed(moved(&garment, scale, offset), moved(&body, scale, offset)), PACK, "");
    for (int point = 0; point < garment.points.count; point++) {
        Vec3d at = vec3d_load(garment.points.data, point);
        cr_assert_float_eq(radii(run, 0)[point] / scale, 0.15, 0.002);
        cr_assert_lt(vec3d_distance(inward(run, 0, point), vec3d(-2 * at.x, 0, -2 * at.z)), 0.03);
    }
}

Test(pack, cylinders_leave_half_their_gap_whatever_the_faces)
{
    Geometry tube = open_tube(64, 9, 0.5, 0.5, 1);
    expect_cylinder_radii(tube, 1, vec3d(0, 0, 0));
    expect_cylinder_radii(reversed(&tube), 1, vec3d(0, 0, 0));
    expect_cylinder_radii(as_soup(&tube), 1, vec3d(0, 0, 0));
}

Test(pack, cylinders_leave_half_their_gap_at_any_scale_and_place)
{
    Geometry tube = open_tube(64, 9, 0.5, 0.5, 1);
    expect_cylinder_radii(tube, 1e-7, vec3d(0, 0, 0));
    expect_cylinder_radii(tube, 1e8, vec3d(0, 0, 0));
    expect_cylinder_radii(tube, 1, vec3d(1000, 0, -1000));
}

Test(pack, accuracy_only_ever_shrinks)
{
    Run *exact = run_ok(NULL, PACK_SAMPLE, 1, "", "'clamp':false");
    Run *rough = run_ok(NULL, PACK_SAMPLE, 1, "", "'clamp':false,'accuracy':0.005");
    for (int point = 0; point < 96 * 24; point++) {
        double loss = radii(exact, 0)[point] - radii(rough, 0)[point];
        cr_assert(loss > -1e-6 && loss < 0.005 + 1e-6, "%g", loss);
    }
}

Test(pack, clamped_radii_change_slowly_and_turn_no_triangle_over)
{
    const char *skirt = "'fold_depth':0.08";
    Run *loose = run_ok(NULL, PACK_SAMPLE, 1, skirt, "'clamp':false"),
        *run = run_ok(NULL, PACK_SAMPLE, 1, skirt, "");
    PlainMesh mesh = plain_mesh(result_geometry(run, "garment"), 1, lasting_arena());
    const float *radius = radii(run, 0);
    for (const PlainTriangle *at = mesh.triangles; at < mesh.triangles + mesh.count; at++)
        for (int k = 0; k < 3; k++) {
            int point = at->points[k];
            cr_assert_leq(radius[point], radii(loose, 0)[point] + 1e-6);
            cr_assert_leq(fabsf(radius[point] - radius[at->points[(k + 1) % 3]]),
                          vec3d_distance(at->corners[k], at->corners[(k + 1) % 3]) + 1e-6);
            Vec3d offset[3];
            for (int j = 0; j < 3; j++)
                offset[j] = vec3d_add_scaled(at->corners[j], inward(run, 0, at->points[j]),
                                             0.99 * radius[point]);
            Vec3d outward =
                vec3d_cross(vec3d_sub(offset[1], offset[0]), vec3d_sub(offset[2], offset[0]));
            cr_assert_lt(vec3d_dot(outward, inward(run, 0, point)), 0);
        }
    cr_assert_gt(reported(run, 1, "mean_radius"), 0.5 * reported(loose, 1, "mean_radius"));
}

Test(pack, a_seam_is_welded_and_a_slit_that_opens_is_not)
{
    Geometry closed = open_tube(32, 5, 0.5, 0.5, 1), open = open_tube(32, 5, 0.5, 0.5, 0.9);
    Geometry body = open_tube(16, 2, 0.2, 0.2, 1), opening = closed;
    cr_assert_eq(reported(run_ok(dressed(closed, body), PACK, ""), 0, "welded_points"), 5);
    opening.points = array_new(lasting_arena(), VALUE_FLOAT, closed.points.count, 3,
                               (Frames){2, (double[]){1, 2}});
    array_sample_floats(&closed.points, 1, array_floats(&opening.points, 0));
    array_sample_floats(&open.points, 1, array_floats(&opening.points, 1));
    cr_assert_eq(reported(run_ok(dressed(opening, body), PACK, ""), 0, "welded_points"), 0);
}

Test(pack, a_flat_skirt_packs_downward_unless_flipped)
{
    Geometry tutu = open_tube(24, 4, 0.2, 0.6, 1), body = open_tube(16, 2, 0.1, 0.1, 1);
    for (int point = 0; point < tutu.points.count; point++)
        array_floats(&tutu.points, 0)[3 * point + 1] = 0.3f;
    cr_assert_lt(inward(run_ok(dressed(tutu, body), PACK, ""), 0, 30).y, -0.99);
    cr_assert_lt(inward(run_ok(dressed(reversed(&tutu), body), PACK, ""), 0, 30).y, -0.99);
    cr_assert_gt(inward(run_ok(dressed(tutu, body), PACK, "'flip':true"), 0, 30).y, 0.99);
}

Test(pack, spheres_are_the_packed_balls)
{
    Run *run =
        run_ok(NULL, PACK_SAMPLE, 2, "", "'spheres':true,'sphere_step':100,'clearance':0.003");
    const Geometry *spheres = result_geometry(run, "spheres"),
                   *sphere = result_geometry(run, spheres->prototypes[0]);
    cr_assert_eq(spheres->points.count, 24);
    cr_assert_float_eq(vec3_length(vec3_load(sphere->points.data, 20)), 1, 1e-6);
    float radius = array_floats(result_attribute(run, "spheres", DOMAIN_POINT, "scale"), 1)[7];
    cr_assert_eq(radius, radii(run, 1)[700]);
    cr_assert_float_eq(
        vec3_distance(vec3_load(posed_points(spheres, 2), 7),
                      vec3_load(posed_points(result_geometry(run, "garment"), 2), 700)),
        radius + 0.003, 1e-6);
}

Test(pack, a_garment_with_no_area_is_refused)
{
    Geometry tube = open_tube(8, 2, 0.5, 0.5, 1);
    expect_refused(dressed(moved(&tube, 0, vec3d(1, 2, 3)), tube), "/stages/0/in/garment",
                   "collapsed", PACK, "");
}

Test(pack, gives_the_same_bytes_everywhere_and_in_chunks)
{
    expect_same_bytes_everywhere(NULL, PACK_SAMPLE, 3, "'noise':0.001", "'smoothing':3");
    expect_same_bytes_everywhere(NULL, PACK_SAMPLE, 2, "", "'accuracy':0.002");
    expect_chunk_equals_shot(NULL, 3, 4, 0.5, PACK_SAMPLE, 6, "'columns':24,'rows':6", "");
}

Test(pack, survives_failed_allocations)
{
    expect_survives_failed_allocations(NULL, PACK_SAMPLE, 2, "'columns':8,'rows':3",
                                       "'spheres':true");
}

Test(races, pack)
{
    expect_same_bytes_everywhere(NULL, PACK_SAMPLE, 1,
                                 "'columns':18,'rows':4,'leg_columns':4,'leg_rows':2",
                                 "'smoothing':1,'spheres':true");
}
