#include "lib/maths_double.h"
#include "support/expect.h"

#define SWEEP "{'inputs':{'curves':{%s}},'stages':[{'kind':'curves.%s','params':{%s}}]}"
#define GIVEN "{'stages':[{'kind':'curves.tubes','params':{'sides':4,'width':0.02%s}}]}"
#define ODD_CURVES                                                                           \
    "'points':{'frames':[1,4],'values':[[[0,0,0],[0,0,0],[0,1,0],[1,1,0],[1,1,1],[5,5,5]],"  \
    "[[0,0,0],[0,1,0],[0,1,0],[1,2,0],[0,1,1],[5,5,5]]]},"                                   \
    "'curves':[[0,1,2,3],[2,3,4,2],[5,5],[0,2,0,2],[3,4]],'curve_data':{'tag':[1,2,3,4,5]}," \
    "'point_data':{'dust':{'frames':[1,4],'values':[[0,1,2,3,4,5],[3,4,5,6,7,8]]},'normal':" \
    "[[0,0,1],[0,0,0],[0,0,0],[0,0,0],[0,0,0],[0,0,0]]}"

enum { POINTS = 41, FRAMES = 60 };

static Vec3d point_of(const Geometry *mesh, int key, int point)
{
    return vec3d_load(array_floats(&mesh->points, key), point);
}

static Vec3d face_area(const Geometry *mesh, int face)
{
    const int32_t *corners = index_list(&mesh->faces, face);
    int count = index_list_length(&mesh->faces, face);
    Vec3d sum = {0};
    for (int i = 0; i < count; i++)
        sum = vec3d_add(sum, vec3d_cross(point_of(mesh, 0, corners[i]),
                                         point_of(mesh, 0, corners[(i + 1) % count])));
    return vec3d_scale(sum, 0.5);
}

Test(tubes, a_capped_tube_encloses_the_volume_of_its_prism)
{
    Run *run = run_ok(NULL, SWEEP, "'points':[[1,1,1],[2,3,3],[3,5,5]],'curves':[[0,1,2]]", "tubes",
                      "'sides':6,'width':2,'caps':true");
    const Geometry *tube = result_geometry(run, "tubes");
    cr_assert_eq(tube->points.count, 18);
    cr_assert_eq(tube->faces.count, 14);
    double volume = 0;
    for (int face = 0; face < 14; face++)
        volume +=
            vec3d_dot(face_area(tube, face), point_of(tube, 0, *index_list(&tube->faces, face))) /
            3;
    cr_expect_float_eq(volume, 6 * 1.5 * sqrt(3), 1e-4);
}

Test(ribbons, face_their_normals_with_their_widths_and_uvs_by_length)
{
    Run *run = run_ok(NULL, SWEEP,
                      "'points':[[0,0,0],[1,0,0],[4,0,0]],'curves':[[0,1,2]],'point_data':{'width':"
                      "[1,1,3],'normal':[[1,0,1],[0,0,0],[0,0,2]]}",
                      "ribbons", "");
    const Geometry *ribbon = result_geometry(run, "ribbons");
    cr_expect_lt(vec3d_distance(face_area(ribbon, 0), vec3d(0, 0, 1)), 1e-6);
    cr_expect_lt(vec3d_distance(face_area(ribbon, 1), vec3d(0, 0, 6)), 1e-6);
    const float expected[] = {0, 1, 0, 0, 0.25f, 0, 0.25f, 1, 0.25f, 1, 0.25f, 0, 1, 0, 1, 1};
    cr_expect_arr_eq(result_attribute(run, "ribbons", DOMAIN_CORNER, "uv")->data, expected,
                     sizeof expected);
    cr_expect_not(geometry_attribute(ribbon, DOMAIN_POINT, "normal"));
}

Test(ribbons, take_a_given_u_and_a_width_for_each_curve)
{
    Run *run = run_ok(NULL, SWEEP,
                      "'points':[[0,0,0],[1,0,0]],'curves':[[0,1]],'point_data':{'u':{'frames':[1,"
                      "2],'values':[[2,3],[4,6]]}},'curve_data':{'width':[2]}",
                      "ribbons", "'width_scale':3");
    const float *uvs = array_floats(result_attribute(run, "ribbons", DOMAIN_CORNER, "uv"), 1);
    cr_expect(uvs[0] == 4 && uvs[4] == 6);
    cr_expect_lt(vec3d_distance(face_area(result_geometry(run, "ribbons"), 0), vec3d(0, 6, 0)),
                 1e-6);
}

Test(tubes, odd_curves_get_round_rings_and_keep_their_attributes)
{
    Run *run = run_ok(NULL, SWEEP, ODD_CURVES, "tubes", "'sides':4,'width':0.2");
    const Geometry *tubes = result_geometry(run, "tubes");
    const int sources[] = {0, 1, 2, 3, 2, 3, 4, 5, 5, 0, 2, 0, 2, 3, 4};
    cr_assert_eq(tubes->points.count, 4 * COUNT_OF(sources));
    for (int key = 0; key < 4; key++)
        for (int point = 0; point < tubes->points.count; point++) {
            int ring = point / 4;
            Vec3d across = vec3d_sub(point_of(tubes, key, point), point_of(tubes, key, point ^ 2));
            Vec3d tangent = vec3d_load(
                array_floats(result_attribute(run, "tubes", DOMAIN_POINT, "tangent"), key), point);
            cr_assert_float_eq(vec3d_length(across), 0.2, 1e-5);
            cr_assert_float_eq(vec3d_length(tangent), 1, 1e-5);
            cr_assert_float_eq(vec3d_dot(across, tangent), 0, 1e-5);
            cr_assert_float_eq(
                array_floats(result_attribute(run, "tubes", DOMAIN_POINT, "dust"), key)[point],
                sources[ring] + key, 1e-5);
        }
    float tags[64];
    array_sample_floats(result_attribute(run, "tubes", DOMAIN_FACE, "tag"), 1, tags);
    cr_expect(tags[11] == 1 && tags[12] == 2 && tags[tubes->faces.count - 1] == 5);
}

typedef Vec3d Motion(double along, double time);

static Scene *moving_curve(Motion *motion, bool closed)
{
    Arena *arena = lasting_arena();
    Frames keys;
    Error error;
    cr_assert(frames_range(1, FRAMES, 1, arena, &keys, &error));
    Geometry curve = {.points = array_new(arena, VALUE_FLOAT, POINTS, 3, keys),
                      .curves = index_lists_uniform(arena, 1, POINTS)};
    curve.curves.indices[POINTS - 1] *= !closed;
    for (int key = 0; key < FRAMES; key++)
        for (int point = 0; point < POINTS; point++)
            vec3d_store(array_floats(&curve.points, key), point,
                        motion(point / (POINTS - 1.0), key / (FRAMES - 1.0)));
    Scene *scene = ARENA_NEW(arena, Scene);
    cr_assert(scene_set(scene, arena, "curves", &curve, &error));
    return scene;
}

/* In degrees, after the least turn that takes one ring's tangent to the other's. */
static double roll(const Run *run, int key, int ring, int other_key, int other_ring)
{
    const Geometry *tubes = result_geometry(run, "tubes");
    const Array *tangents = result_attribute(run, "tubes", DOMAIN_POINT, "tangent");
    Vec3d from = vec3d_load(array_floats(tangents, key), 4 * ring);
    Vec3d to = vec3d_load(array_floats(tangents, other_key), 4 * other_ring);
    Vec3d seam = vec3d_sub(point_of(tubes, key, 4 * ring), point_of(tubes, key, 4 * ring + 2));
    Vec3d other = vec3d_sub(point_of(tubes, other_key, 4 * other_ring),
                            point_of(tubes, other_key, 4 * other_ring + 2));
    return fabs(
        degrees_d(vec3d_angle_about(quatd_rotate(quatd_between(from, to), seam), other, to)));
}

static Run *expect_steady(Motion *motion, bool closed, double most_spin)
{
    Run *run = run_ok(moving_curve(motion, closed), GIVEN, "");
    for (int key = 1; key < FRAMES; key++)
        for (int ring = 0; ring < POINTS - closed; ring++)
            cr_assert_leq(roll(run, key - 1, ring, key, ring), most_spin);
    return run;
}

static Vec3d tumbling_rod(double along, double time)
{
    return vec3d(along * cos(4 * PI_D * time), along * sin(4 * PI_D * time), 0.02 * along);
}

static Vec3d writhing_loop(double along, double time)
{
    double angle = 2 * PI_D * along, reach = 1 + 0.6 * time * cos(3 * angle);
    return vec3d(reach * cos(angle), reach * sin(angle), 0.6 * time * sin(3 * angle));
}

static Vec3d folding_hairpin(double along, double time)
{
    double past = fmax(along - 0.5, 0), angle = 2.5 + 1.3 * time;
    return vec3d(along - past + past * cos(angle), past * sin(angle), 0.03 * past);
}

Test(tubes, a_tumbling_rod_does_not_spin)
{
    Run *run = expect_steady(tumbling_rod, false, 0.05);
    cr_expect_lt(roll(run, FRAMES - 1, 0, FRAMES - 1, POINTS - 1), 0.05);
}

Test(tubes, a_loop_has_no_seam_and_does_not_jump_as_its_twist_passes_half_a_turn)
{
    Run *run = expect_steady(writhing_loop, true, 5);
    double rate = 0, total = 0;
    for (int ring = 0; ring < POINTS - 1; ring++) {
        double twist = roll(run, FRAMES - 1, ring, FRAMES - 1, (ring + 1) % (POINTS - 1));
        double length = vec3d_distance(writhing_loop(ring / (POINTS - 1.0), 1),
                                       writhing_loop((ring + 1) / (POINTS - 1.0), 1));
        rate = ring ? rate : twist / length;
        cr_expect_float_eq(twist, rate * length, 0.05);
        total += twist;
    }
    cr_expect_gt(total, 180);
}

Test(tubes, a_curve_that_folds_through_itself_does_not_flip)
{
    expect_steady(folding_hairpin, false, 10.1);
}

Test(tubes, chunks_equal_the_shot)
{
    const Scene *loop = moving_curve(writhing_loop, true);
    expect_chunk_equals_shot(loop, 30.5, 33, 0.5, GIVEN, "");
    expect_chunk_equals_shot(loop, 30.5, 33, 0.5, GIVEN, ",'history':false");
    expect_chunk_equals_shot(NULL, 2, 3, 0.5, SWEEP, ODD_CURVES, "ribbons", "");
}

Test(tubes, bad_input_and_failed_allocations_give_errors)
{
    expect_refused(NULL, "/stages/0/params/sides", "3", SWEEP, ODD_CURVES, "tubes", "'sides':2");
    expect_survives_failed_allocations(NULL, SWEEP, ODD_CURVES, "tubes", "'caps':true");
}

Test(races, sweeps_give_the_same_bytes_everywhere)
{
    expect_same_bytes_everywhere(NULL, SWEEP, ODD_CURVES, "tubes", "'sides':3,'caps':true");
    expect_same_bytes_everywhere(
        NULL, SWEEP,
        "'points':[[0,0,0],[1,0,0],[1,1,0]],'curves':[[0,1],[0,1,2,0]],'point_data':{'u':"
        "{'frames':[1,2],'values':[[2,3,4],[4,6,7]]}},'curve_data':{'tag':{'frames':[1,2],'values':"
        "[[1,2],[3,4]]}}",
        "tubes", "'sides':3,'caps':true");
    expect_same_bytes_everywhere(
        NULL, SWEEP,
        "'points':{'frames':[1,2],'values':[[[0,0,0],[1,0,0],[1,1,0]],[[0,0,0],[0,0,1],[1,1,0]]]},"
        "'curves':[[0,1],[0,1,2],[0,1,2,0],[2,1],[0,0],[2,0,1],[0,1,0,2],[1,2],[0,2]]",
        "ribbons", "");
}
