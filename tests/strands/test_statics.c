#include "strands/scenes.h"
#include "support/expect.h"

#define SETTLE "{'stages': [{'kind': 'web.settle', 'params': {%s}}]}"

static double curve_length(const Geometry *web, int curve)
{
    const int32_t *points = index_list(&web->curves, curve);
    double length = 0;
    for (int i = 1; i < index_list_length(&web->curves, curve); i++)
        length += vec3d_distance(point_at(web, 0, points[i - 1]), point_at(web, 0, points[i]));
    return length;
}

Test(statics, a_slack_thread_hangs_as_a_catenary_at_any_scale)
{
    const double scales[] = {1, 0.01, 300};
    for (int i = 0; i < COUNT_OF(scales); i++) {
        Run *run = run_ok(pinned_thread(vec3d(0, 0, 0), vec3d(scales[i], 0, 0), 128, true), SETTLE,
                          "'slack': 0.2, 'stretch': 0.0001");
        Vec3d middle = point_at(result_geometry(run, "curves"), 0, 2 + 63);
        cr_assert_float_eq(-middle.y / scales[i], 0.29234, 0.29234 * 2e-4);
        cr_assert_float_eq(middle.z / scales[i], 0, 1e-4);
        cr_assert_leq(reported(run, 0, "max_stretch"), 1e-4);
        cr_assert(reported(run, 0, "at_rest"));
        const Array *lengths = result_attribute(run, "curves", DOMAIN_CURVE, "rest_length");
        cr_assert_float_eq(array_floats(lengths, 0)[0] / scales[i], 1.2, 1e-6);
    }
}

/* The short ones come to rest first, and share batches with others that go on. */
Test(statics, separate_threads_each_hang_as_a_catenary)
{
    enum { THREADS = 70, SEGMENTS = 64 };
    Draft *draft = draft_new();
    int middles[THREADS];
    for (int i = 0; i < THREADS; i++) {
        int from = draft_point(draft, vec3d(0, 0, 0.01 * i), true);
        int to = draft_point(draft, vec3d(1.0 / (1 + i % 7), 0, 0.01 * i), true);
        middles[i] = draft_thread(draft, from, to, SEGMENTS) + SEGMENTS / 2 - 1;
    }
    const char *params = "'slack': 0.2, 'stretch': 0.0001";
    const Geometry *web = result_geometry(run_ok(draft_scene(draft), SETTLE, params), "curves");
    for (int i = 0; i < THREADS; i++)
        cr_assert_float_eq(-point_at(web, 0, middles[i]).y * (1 + i % 7), 0.29234, 0.29234 * 5e-4);
    expect_same_bytes_everywhere(draft_scene(draft), SETTLE, params);
}

/* Tension has the same level part all along, so a catenary's slope grows evenly with length. */
Test(statics, a_thread_between_unlevel_pins_has_a_steadily_growing_slope)
{
    const Geometry *web = result_geometry(
        run_ok(pinned_thread(vec3d(0, 0, 0), vec3d(0.4, 1, 0), 50, true), SETTLE, "'slack': 1"),
        "curves");
    double slopes[50];
    for (int i = 0; i < 50; i++) {
        const int32_t *ends = web->curves.indices + i;
        Vec3d edge = vec3d_sub(point_at(web, 0, ends[1]), point_at(web, 0, ends[0]));
        slopes[i] = edge.y / edge.x;
    }
    for (int i = 0; i < 50; i++)
        cr_assert_float_eq(slopes[i], lerp_d(slopes[0], slopes[49], i / 49.0), 0.005 * slopes[49]);
}

Test(statics, an_upright_slack_thread_buckles_and_hangs_in_a_loop)
{
    Run *run =
        run_ok(pinned_thread(vec3d(0, 1, 0), vec3d(0, 0, 0), 40, true), SETTLE, "'slack': 0.5");
    const Geometry *web = result_geometry(run, "curves");
    double lowest = 0;
    for (int point = 0; point < web->points.count; point++)
        lowest = min_d(lowest, point_at(web, 0, point).y);
    cr_assert_float_eq(lowest, -0.25, 0.02);
    cr_assert_float_eq(curve_length(web, 0), 1.5, 0.015);
}

Test(statics, a_ring_on_one_pin_and_a_free_end_hang_straight_down)
{
    Draft *draft = draft_new();
    int ring[41];
    for (int i = 0; i < 40; i++)
        ring[i] = draft_point(draft, vec3d(cos(i * PI_D / 20) - 1, 0, sin(i * PI_D / 20)), !i);
    ring[40] = ring[0];
    draft_curve(draft, ring, 41);
    int tip = draft_point(draft, vec3d(-2.5, 0, 0), false);
    draft_thread(draft, ring[20], tip, 7);
    const Geometry *web =
        result_geometry(run_ok(draft_scene(draft), SETTLE, "'slack': 0"), "curves");
    double depth = 40 * sin(PI_D / 40) + 0.5;
    cr_assert_lt(vec3d_distance(point_at(web, 0, tip), vec3d(0, -depth, 0)), 2e-3);
}

/* A light beam that is clamped at one end drops by w L^4 / (8 EI). */
Test(statics, bend_holds_out_a_cantilever_as_beam_theory_says)
{
    Draft *draft = draft_new();
    int back = draft_point(draft, vec3d(-0.005, 0, 0), true);
    int root = draft_point(draft, vec3d(0, 0, 0), true);
    int tip = draft_point(draft, vec3d(0.05, 0, 0), false);
    draft_thread(draft, back, root, 1);
    draft_thread(draft, root, tip, 10);
    int far = draft_point(draft, vec3d(0, 1, 0), true); /* makes the web's size 1 */
    draft_thread(draft, far, draft_point(draft, vec3d(0, 1, 1), true), 1);
    Run *run = run_ok(draft_scene(draft),
                      "{'frames': {'start': 1, 'end': 60}, 'stages': [{'kind': 'web.animate',"
                      " 'params': {'bend': 4, 'drag': 40, 'substeps': 16}}]}");
    /* Ten links from a hinge that bends as much as the others: (1 + 1 / 10)^2 times as far. */
    double expected = 0.05 / (8 * 4) * 1.21;
    cr_assert_float_eq(-point_at(result_geometry(run, "curves"), 59, tip).y, expected,
                       0.02 * expected);
}

Test(statics, slack_is_added_unasked_only_when_some_curve_is_drawn_taut)
{
    Draft *draft = draft_new();
    int vee[] = {draft_point(draft, vec3d(0, 0, 0), true),
                 draft_point(draft, vec3d(3, -4, 0), false),
                 draft_point(draft, vec3d(6, 0, 0), true)};
    draft_curve(draft, vee, 3);
    cr_assert_float_eq(
        curve_length(result_geometry(run_ok(draft_scene(draft), SETTLE, ""), "curves"), 0), 10,
        1e-3);
    draft_thread(draft, vee[0], vee[2], 4);
    cr_assert_float_eq(
        curve_length(result_geometry(run_ok(draft_scene(draft), SETTLE, ""), "curves"), 1), 6.3,
        1e-3);
}

Test(statics, keyed_pins_keep_their_motion_through_settling)
{
    Run *run = run_ok(
        NULL, "{'rest_frame': 3, 'inputs': {'curves': {'points': {'frames': [1, 3], 'values':"
              " [[[0,1,0], [3,0,0], [6,0,0]], [[0,0,0], [3,0,0], [6,0,0]]]},"
              " 'curves': [[0,1,2]], 'point_data': {'pin': [1,0,1]}}}, 'stages':"
              " [{'kind': 'web.settle', 'params': {'slack': 0.5}}, {'kind': 'web.animate'}]}");
    const Geometry *web = result_geometry(run, "curves");
    for (int key = 0; key < 3; key++) {
        cr_assert_eq(point_at(web, key, 0).y, 1 - key / 2.0);
        cr_assert_float_eq(vec3d_distance(point_at(web, key, 0), point_at(web, key, 1)), 4.5,
                           0.045);
    }
}

Test(statics, pins_too_far_apart_are_reported)
{
    Run *run =
        run_ok(pinned_thread(vec3d(0, 0, 0), vec3d(1, 0, 0), 20, true), SETTLE, "'slack': -0.2");
    cr_assert_float_eq(reported(run, 0, "max_stretch"), 0.25, 1e-3);
    cr_assert(warned(run, 0, "further apart"));
}

Test(statics, a_piece_with_no_pin_stays_where_it_is)
{
    Draft *draft = draft_new();
    int first = draft_point(draft, vec3d(0, 0, 0), false);
    int inner = draft_thread(draft, first, draft_point(draft, vec3d(1, 2, 0), false), 4);
    Run *run = run_ok(draft_scene(draft), SETTLE, "");
    cr_assert_eq(point_at(result_geometry(run, "curves"), 0, inner).y, 0.5);
    cr_assert(warned(run, 0, "no pin"));
}

Test(statics, animation_continues_from_the_settled_shape)
{
    Run *run = run_ok(NULL, "{'frames': {'start': 1, 'end': 12}, 'stages': [{'kind': 'sample.orb'},"
                            " {'kind': 'web.settle', 'params': {'slack': 0.1}},"
                            " {'kind': 'web.animate'}]}");
    const Geometry *web = result_geometry(run, "curves");
    cr_assert_not(reported(run, 2, "settled_first"));
    double total = 0;
    for (int point = 0; point < web->points.count; point++)
        total += vec3d_distance(point_at(web, 0, point), point_at(web, 11, point));
    cr_assert_lt(total / web->points.count, 2e-4);
}

Test(statics, a_stated_rest_length_is_settled_before_animating)
{
    Run *run =
        run_ok(NULL, "{'frames': {'start': 1, 'end': 2}, 'inputs': {'curves': {"
                     " 'points': [[0,0,0], [3,0,0], [6,0,0]], 'curves': [[0,1,2]],"
                     " 'point_data': {'pin': [1,0,1]}, 'curve_data': {'rest_length': [10]}}},"
                     " 'stages': [{'kind': 'web.animate'}]}");
    cr_assert(reported(run, 0, "settled_first"));
    cr_assert_float_eq(point_at(result_geometry(run, "curves"), 0, 1).y, -4, 1e-3);
}

Test(statics, a_negative_rest_length_is_refused)
{
    expect_refused(NULL, "/stages/0/in/curves", "negative rest_length",
                   "{'inputs': {'curves': {'points': [[0,0,0], [1,0,0]], 'curves': [[0,1]],"
                   " 'curve_data': {'rest_length': [-1]}}}, 'stages': [{'kind': 'web.settle'}]}");
}

/* A parabola with this much slack sags by sqrt(3 slack / 8) of its span. */
Test(statics, a_taut_thread_sags_as_little_as_one_that_cannot_stretch)
{
    const double slacks[] = {0, 1e-4, 1e-3}, spans[] = {100, 0.3};
    for (int i = 0; i < 6; i++) {
        double slack = slacks[i / 2], span = spans[i % 2], expected = sqrt(3 * slack / 8);
        Run *run = run_ok(pinned_thread(vec3d(0, 0, 0), vec3d(0.6 * span, 0, 0.8 * span), 40, true),
                          "{'frames': {'start': 0, 'end': 24}, 'stages': [{'kind': 'web.settle',"
                          " 'params': {'slack': %g}}, {'kind': 'web.animate', 'params':"
                          " {'wind': [0, 1e-3, 0]}}]}",
                          slack);
        for (int frame = 0; frame <= 24; frame++) {
            double sag = -point_at(result_geometry(run, "curves"), frame, 2 + 19).y / span;
            cr_expect_float_eq(sag, expected, slack ? 0.02 * expected : 6e-4, "%d: %g", i, sag);
        }
    }
}

Test(statics, a_taut_thread_comes_back_to_rest_after_a_gust)
{
    const double slack = 1e-3, spans[] = {0.1, 0.3, 1};
    for (int i = 0; i < 9; i++) {
        double span = spans[i % 3];
        Run *run =
            run_ok(pinned_thread(vec3d(0, 0, 0), vec3d(0.6 * span, 0, 0.8 * span),
                                 16 + 42 * (i / 3), true),
                   "{'frames': {'start': 0, 'end': 72}, 'stages': [{'kind': 'web.settle',"
                   " 'params': {'slack': %g}}, {'kind': 'web.animate', 'params': {'wind':"
                   " {'frames': [0, 3, 6], 'values': [[1, 0, 0], [4, 8, -3], [0, 0, 0]]}}}]}",
                   slack);
        const Geometry *thread = result_geometry(run, "curves");
        for (int frame = 64; frame <= 72; frame++)
            cr_expect_lt(largest_gap(thread, 0, thread, frame, vec3d(0, 0, 0)),
                         0.5 * span * sqrt(3 * slack / 8), "%d", i);
    }
}

Test(statics, a_thread_of_very_many_segments_hangs_as_a_catenary)
{
    Run *run =
        run_ok(pinned_thread(vec3d(0, 0, 0), vec3d(1, 0, 0), 8000, true), SETTLE, "'slack': 0.2");
    cr_expect_float_eq(-point_at(result_geometry(run, "curves"), 0, 2 + 3999).y, 0.29234, 2e-4);
    cr_expect(reported(run, 0, "at_rest"));
}
