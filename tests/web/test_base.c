#include "web/measure.h"

#define BASE                                                                              \
    "{'frames': {'start': 1, 'end': 3}, 'inputs': {%s}, 'stages': [{'kind': 'web.base', " \
    "'params': {%s}}]}"
#define BRACE "'curves': {'points': [[0.02,0.6,0.5],[0.6,-0.01,0.5]], 'curves': [[0,1]]}"

static const int32_t *pins_of(const Run *run)
{
    return result_attribute(run, "curves", DOMAIN_POINT, "pin")->data;
}

static void expect_at(Vec3d found, double x, double y, double z, double tolerance)
{
    cr_assert_leq(vec3d_distance(found, vec3d(x, y, z)), tolerance, "at %g %g %g", found.x, found.y,
                  found.z);
}

Test(base, ends_snap_to_ends_and_onto_the_middles_of_curves)
{
    Run *run =
        run_ok(NULL, BASE,
               "'curves': {'points': "
               "[[0,0,0],[1,0,0],[1.01,0,0],[2,1,0],[0.3,0.01,0],[0.3,1,0],[0.7,0.2,0],[0.7,1,0]],"
               " 'curves': [[0,1],[2,3],[4,5],[6,7]]}",
               "'snap': 0.05, 'segment_length': 10");
    const Geometry *web = web_of(run);
    cr_assert_eq(point_of(web, 0, -1), point_of(web, 1, 0));
    cr_assert_eq(index_list_length(&web->curves, 0), 3);
    cr_assert_eq(point_of(web, 0, 1), point_of(web, 2, 0));
    expect_at(curve_point(web, 0, 2, 0), 0.3, 0, 0, 1e-6);
    expect_at(curve_point(web, 0, 3, 0), 0.7, 0.2, 0, 1e-6);
    cr_assert_eq(web->points.count, 7);
    cr_assert_eq(reported(run, 0, "snapped"), 2);
    cr_assert(warned(run, 0, "No point is pinned"));
}

Test(base, a_loop_closes_but_fine_curves_side_by_side_stay_apart)
{
    const Geometry *loop = web_of(run_ok(
        NULL, BASE,
        "'curves': {'points': [[0,0,0],[1,0,0],[0,1,0],[0,0.01,0]], 'curves': [[0,1,2,3]]}", ""));
    cr_assert(index_list_is_closed(&loop->curves, 0));
    Run *fine =
        run_ok(NULL, BASE, RAILS,
               "'snap': 0}}, {'kind': 'web.base', 'params': {'snap': 1.2, 'segment_length': 9");
    cr_assert_eq(reported(fine, 1, "snapped"), 2);
    cr_assert_eq(web_of(fine)->points.count, 40);
}

Test(base, subdivides_evenly_and_carries_attributes)
{
    Run *run = run_ok(
        NULL, BASE,
        "'curves': {'points': [[0,0,0],[1,0,0]], 'curves': [[0,1]], 'curve_data': {'name': [7]},"
        " 'point_data': {'width': [1, 3], 'pin': [1, 0], 'detach': [5, 99]}}",
        "'segment_length': 0.3");
    const Geometry *web = web_of(run);
    const float *widths = result_attribute(run, "curves", DOMAIN_POINT, "width")->data;
    const float *detach = result_attribute(run, "curves", DOMAIN_POINT, "detach")->data;
    cr_assert_eq(web->points.count, 5);
    for (int place = 0; place < 5; place++) {
        int point = point_of(web, 0, place);
        expect_at(position_of(web, 0, point), place / 4.0, 0, 0, 1e-7);
        cr_assert_float_eq(widths[point], 1 + place / 2.0, 1e-6);
        cr_assert_eq(pins_of(run)[point], place == 0);
        cr_assert(place ? detach[point] >= 99 : detach[point] == 5);
    }
    result_attribute(run, "curves", DOMAIN_CURVE, "name");
}

Test(base, short_and_overshooting_ends_stick_just_outside_the_prop)
{
    Run *run = run_ok(NULL, BASE, BRACE ", " CORNER, "");
    const Geometry *web = web_of(run);
    expect_at(position_of(web, 0, 0), 0, 0.6, 0.5, 1e-4);
    expect_at(position_of(web, 0, 1), 0.59, 0, 0.5, 1e-3);
    cr_assert(position_of(web, 0, 0).x > 0 && position_of(web, 0, 1).y > 0);
    cr_assert_eq(reported(run, 0, "pins"), 2);
    cr_assert_eq(web->points.keys.count, 0);
    cr_assert_eq(reported(run_ok(NULL, BASE, BRACE ", " CORNER, "'adhere': 0.001"), 0, "pins"), 0);
}

/* (x, y, z) goes to (5 - y, x, z). */
Test(base, the_whole_web_rides_on_a_prop_that_turns)
{
    const char *inputs =
        BRACE ", 'collider': {'points': {'frames': [1, 3], 'values': [" CORNER_POINTS
              ", [[5,0,0],[5,0,1],[5,1,1],[5,1,0],[4,0,0],[4,0,1]]]}, " CORNER_FACES "}";
    const Geometry *web = web_of(run_ok(NULL, BASE, inputs, ""));
    for (int point = 0; point < web->points.count; point++) {
        Vec3d rest = position_of(web, 0, point);
        expect_at(position_of(web, 2, point), 5 - rest.y, rest.x, rest.z, 2e-6);
    }
    expect_chunk_equals_shot(NULL, 2, 3, 0.5, BASE, inputs, "");
}

Test(base, locators_pin_ends_and_middles_and_may_be_keyed)
{
    Run *run = run_ok(
        NULL, BASE,
        RAILS
        ", 'locators': {'points': {'frames': [1, 3], 'values': [[[0,0.1,0],[0.7,0.1,1],[9,9,9]],"
        " [[0,1,0],[0.7,0.1,1],[9,9,9]]]}, 'point_data': {'release': [2, 50, 1]}}",
        "'segment_length': 10");
    const Geometry *web = web_of(run);
    const float *release = result_attribute(run, "curves", DOMAIN_POINT, "release")->data;
    int middle = point_of(web, 1, 1);
    cr_assert_eq(web->points.count, 5);
    expect_at(position_of(web, 0, 0), 0, 0.1, 0, 1e-7);
    expect_at(position_of(web, 2, 0), 0, 1, 0, 1e-7);
    expect_at(position_of(web, 2, middle), 0.7, 0.1, 1, 1e-7);
    cr_assert(pins_of(run)[0] && pins_of(run)[middle] && !pins_of(run)[1]);
    cr_assert(release[0] == 2 && release[middle] == 50 && release[1] > 1e6);
    cr_assert(warned(run, 0, "pin nothing: 1"));
}

Test(base, a_curve_of_no_length_stays_finite_and_huge_requests_are_refused)
{
    Run *run = run_ok(NULL, BASE,
                      "'curves': {'points': [[0,1,0],[0,1,0]], 'curves': [[0,1]]}, " CORNER, "");
    expect_at(position_of(web_of(run), 0, 1), 0, 1, 0, 0);
    expect_refused(NULL, "/stages/0", "limit", BASE, RAILS, "'segment_length': 1e-30");
    expect_refused(
        NULL, "/stages/2/in/curves", "knitted already", BASE, RAILS,
        "}}, {'kind': 'web.knit', 'params': {'count': 1}}, {'kind': 'web.base', 'params': {");
}
