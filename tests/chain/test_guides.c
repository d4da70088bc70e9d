/* chain.links on curves that fold, stretch or meet a collider. */
#include "chain/soundness.h"

/* Two ankles that pass each other, with a thread simulated between them. */
#define ANKLES                                                                                  \
    "{'frames': {'start': 1, 'end': %d}, 'inputs': {'collider': " FLOOR(                        \
        0) ", 'waypoints': {"                                                                   \
           "'points': {'frames': [1, 13, 25], 'interpolation': 'smooth', 'values': "            \
           "[[[0.25,0.12,0.03],"                                                                \
           "[-0.25,0.25,%g]], [[-0.25,0.2,0.03], [0.25,0.12,0]], [[0.2,0.12,0], "               \
           "[-0.2,0.2,0.05]]]},"                                                                \
           "'curves': [[0,1]], 'point_data': {'pin': [1,1]}}}, 'stages': [{'kind': "            \
           "'chain.curve', 'in':"                                                               \
           "{'collider': null}, 'params': {'samples': 30}}, {'kind': 'web.settle', 'params': "  \
           "{'slack': %g,"                                                                      \
           "'clearance': 0.01}}, {'kind': 'web.animate', 'params': {'drag': 0.5, 'clearance': " \
           "0.01,"                                                                              \
           "'stretch': 0.002}}, {'kind': 'chain.links', 'params': {'inner_length': 0.03, %s}}]}"

Test(guides, links_on_a_thread_that_crumples_on_a_floor_stay_sound)
{
    for (int seed = 0; seed < 8; seed++) {
        Run *run = run_ok(NULL, ANKLES, 25, 0.05 * random_signed(seed, 0), 0.25 + 0.2 * (seed % 4),
                          (seed + seed / 4) % 2 ? "'pin_end': true" : "'pin_end': false");
        expect_visible_throughout(run, link_count(run));
        /* The longest lies in a whole curl, which spins its neighbours as it is pulled out. */
        expect_sound_links(run, 3, seed < 4 ? 55 : 65);
        expect_near(least_room(run, 3, above_ground), 0.1, 0.2);
        cr_expect_not(warned(run, 3, ""), "%s", run->result.report_json);
    }
}

Test(guides, subframes_lie_between_their_frames)
{
    Run *run = run_ok(NULL, "{'output_frames': {'start': 6, 'end': 9, 'step': 0.0625}, %s",
                      arena_printf(lasting_arena(), ANKLES, 9, 0.0, 0.4, "'pin_end': true") + 1);
    expect_sound_links(run, 3, 10);
    expect_below(-0.1, least_room(run, 3, above_ground));
}

Test(guides, a_late_chunk_resumes)
{
    expect_chunk_resumes(3, 6, ANKLES, 9, 0.0, 0.4, "'count': 24");
}

/* Forty segments of one length, which fold flat at a point that travels along them. */
static Geometry travelling_fold(uint32_t seed, int frames)
{
    Geometry curve = new_curve(41, false, frames);
    for (int key = 0; key < frames; key++) {
        Vec3d at = {0};
        for (int point = 0; point <= 40; point++) {
            set_point(&curve, key, point, at);
            double turn = M_PI * fmin(key / 8.0, 1) * clamp_d(point - 14 - 0.4 * key, 0, 1);
            double aside = seed * 0.02 * random_signed(seed, point);
            at = vec3d_add_scaled(at, vec3d_unit_or(vec3d(cos(turn), sin(turn), aside), at), 1.5);
        }
    }
    return curve;
}

Test(guides, a_curve_of_constant_length_from_elsewhere_keeps_its_links_and_opens_its_fold)
{
    for (uint32_t seed = 0; seed < 4; seed++) {
        Run *run =
            run_ok(scene_of("curves", travelling_fold(seed / 2, 24)),
                   GIVEN_LINKS_JOB(CASE_LINK ", 'pin_end': %s"), seed % 2 ? "true" : "false");
        expect_visible_throughout(run, link_count(run));
        expect_near(link_count(run), 20, seed % 2);
        expect_sound_links(run, 0, 50);
        cr_expect_not(warned(run, 0, ""), "%s", run->result.report_json);
    }
}

/* An arc a little over 20 links long, which curls up. */
Test(guides, a_curve_of_constant_length_that_only_bends_keeps_its_links)
{
    Geometry curve = new_curve(61, false, 12);
    for (int key = 0; key < 12; key++) {
        Vec3d at = {0};
        for (int point = 0; point <= 60; point++) {
            set_point(&curve, key, point, at);
            at = vec3d_add_scaled(at, vec3d(cos(0.007 * key * point), sin(0.007 * key * point), 0),
                                  1.001);
        }
    }
    const char *counts[] = {"", ", 'count': 20", ", 'count': 30"};
    for (int i = 0; i < COUNT_OF(counts); i++)
        expect_visible_throughout(
            run_ok(scene_of("curves", curve), GIVEN_LINKS_JOB(CASE_LINK "%s"), counts[i]), 20);
}

Test(guides, wires_of_any_proportions_clear_each_other_in_a_fold)
{
    const double widths[] = {1, 1.1, 1.25, 3};
    for (int i = 0; i < COUNT_OF(widths); i++)
        expect_sound_links(
            run_ok(scene_of("curves", travelling_fold(1 + i, 12)),
                   GIVEN_LINKS_JOB("'inner_length': 3, 'wire': 0.75, 'inner_width': %g"),
                   0.75 * widths[i]),
            0, 70);
}

Test(guides, a_given_bend_limit_opens_a_hairpin_that_was_drawn)
{
    Run *run = run_ok(NULL, LINKS_JOB("'points': [[0,0,0], [60,0,0], [0,1,0]], 'curves': [[0,1,2]]",
                                      CASE_LINK ", 'bend_limit': 30, 'pin_end': true"));
    expect_sound_links(run, 0, 1);
    expect_near(reported(run, 0, "max_bend"), 27, 3);
}

#define WITH_COLLIDER(curves, collider, params)                                           \
    "{'inputs': {'curves': {" curves "}, 'collider': " collider "}, 'stages': [{'kind': " \
    "'chain.links', 'params': {" params "}}]}"

Test(guides, a_curve_drawn_on_or_through_a_floor_gives_links_that_lie_on_it)
{
    const char *floors[] = {
        FLOOR(0), "{'points': [[-9,0,-9], [-9,0,9], [9,0,9], [9,0,-9]], 'faces': [[3,2,1,0]]}"};
    const char *curves[] = {"[[0,0,0], [0.4,0,0.1], [0.7,0,0], [1,0,0]]",
                            "[[0,0.2,0], [0.3,-0.1,0], [0.7,-0.1,0], [1,0.2,0]]"};
    for (int i = 0; i < 4; i++) {
        Run *run = run_ok(
            NULL, WITH_COLLIDER("'points': %s, 'curves': [[0,1,2,3]]", "%s", "'pin_end': true"),
            curves[i / 2], floors[i % 2]);
        expect_near(least_room(run, 0, above_ground), 0, 0.1);
        expect_sound_links(run, 0, 1);
        cr_expect_not(warned(run, 0, ""), "%s", run->result.report_json);
    }
}

static double outside_block(const Run *run, int key, Vec3d point)
{
    (void)run, (void)key;
    return outside_box(vec3d(-0.2, -1, -1), vec3d(0.2, 0, 1), point);
}

Test(guides, a_taut_chain_over_a_block_gets_the_links_that_it_needs)
{
    const double heights[] = {0, -0.04};
    for (int i = 0; i < COUNT_OF(heights); i++) {
        Run *run =
            run_ok(NULL,
                   WITH_COLLIDER("'points': [[-0.5,-0.4,0], [-0.2,%g,0], [0.2,%g,0], [0.5,-0.4,0]],"
                                 "'curves': [[0,1,2,3]]",
                                 BOX(-0.2, -1, -1, 0.2, 0, 1), "'pin_end': true"),
                   heights[i], heights[i]);
        expect_near(least_room(run, 0, outside_block), 0.1, 0.2);
        expect_sound_links(run, 0, 1);
        cr_expect_not(warned(run, 0, ""), "%s", run->result.report_json);
    }
}

Test(guides, a_chain_that_is_dropped_end_first_heaps_up_on_the_floor)
{
    Run *run = run_ok(
        NULL,
        "{'frames': {'start': 1, 'end': 16}, 'inputs': {'collider': " FLOOR(
            0) ", 'waypoints':"
               "{'points': [[0,0.1,0], [0.03,1.1,0.01]], 'curves': [[0,1]]}}, 'stages': [{'kind': "
               "'chain.curve',"
               "'params': {'samples': 40}}, {'kind': 'web.animate'}, {'kind': 'chain.links'}]}");
    expect_visible_throughout(run, 20);
    expect_sound_links(run, 2, 70);
    expect_near(least_room(run, 2, above_ground), 0.1, 0.2);
}

/* The post is a cylinder, whose flat faces lie a little within this. */
static double outside_post(const Run *run, int key, Vec3d point)
{
    (void)run, (void)key;
    return hypot(point.x, point.z) - 0.12;
}

Test(guides, a_chain_on_a_cord_is_lifted_off_its_post_and_still_reaches_its_end)
{
    Run *run = run_ok(
        NULL, "{'stages': [{'kind': 'sample.post', 'params': {'relief': 0, 'rows': 2}}, {'kind':"
              "'cord.wrap'}, {'kind': 'chain.links', 'params': {'inner_length': 0.03, 'pin_end': "
              "true}}]}");
    expect_sound_links(run, 2, 1);
    expect_near(least_room(run, 2, outside_post), 0.1, 0.2);
    cr_expect_not(warned(run, 2, ""), "%s", run->result.report_json);
}

/* Sixty degrees a frame is more than a link may turn by itself. */
Test(guides, a_chain_that_is_whirled_keeps_up_with_its_curve)
{
    Geometry curve = new_curve(2, false, 8);
    for (int key = 0; key < 8; key++)
        set_point(&curve, key, 1, vec3d(30 * cos(key * M_PI / 3), 30 * sin(key * M_PI / 3), 0));
    Run *run = run_ok(scene_of("curves", curve), GIVEN_LINKS_JOB(CASE_LINK ", 'bend_limit': 45"));
    for (int key = 0; key < 8; key++)
        expect_below(vec3d_distance(link_end(run, 0, key, 9, 1), point_of(&curve, key, 1)), 1e-3);
}

Test(guides, a_chain_meets_the_ceiling_that_it_hangs_from)
{
    Run *run = run_ok(
        NULL, WITH_COLLIDER("'points': [[0,0,0], [0,-1,0]], 'curves': [[0,1]]", FLOOR(0), ""));
    expect_below(vec3d_length(link_end(run, 0, 0, 0, -1)), 1e-5);
    expect_below(vec3d_distance(link_end(run, 0, 0, 19, 1), vec3d(0, -1, 0)), 1e-4);
    cr_expect_not(warned(run, 0, ""));
}

Test(guides, a_curve_that_is_threaded_through_the_collider_is_reported)
{
    Run *run = run_ok(
        NULL, WITH_COLLIDER("'points': [[0,0.52,0], [0,-1,0]], 'curves': [[0,1]]", FLOOR(0), ""));
    cr_expect(reported(run, 0, "crossings") == 1 && warned(run, 0, "pass through"));
}

Test(guides, a_chain_pays_out_along_a_floor)
{
    for (int pinned = 0; pinned < 2; pinned++) {
        Run *run =
            run_ok(NULL,
                   WITH_COLLIDER("'points': {'frames': [1, 11], 'values': [[[0,0,0], [0.31,0,0]],"
                                 "[[0,0,0], [0.81,0,0]]]}, 'curves': [[0,1]]",
                                 FLOOR(0), "'pin_end': %s"),
                   pinned ? "true" : "false");
        for (int key = 0; key < 11; key++)
            cr_expect_eq(visible_count(run, key), 6 + key + pinned);
        expect_near(least_room(run, 0, above_ground), 0, 0.01);
        expect_sound_links(run, 0, 1);
    }
}

Test(guides, a_guided_chain_that_has_stopped_comes_to_rest_to_the_bit)
{
    Geometry moving = travelling_fold(1, 12), curve = new_curve(41, false, 24);
    for (int key = 0; key < 24; key++)
        for (int point = 0; point <= 40; point++)
            set_point(&curve, key, point, point_of(&moving, min_i(key, 11), point));
    Run *run = run_ok(scene_of("curves", curve), GIVEN_LINKS_JOB(CASE_LINK));
    const Array *orient = result_attribute(run, "links", DOMAIN_POINT, "orient");
    cr_expect_arr_eq(array_floats(orient, 20), array_floats(orient, 23), 16 * orient->count);
}

Test(guides, shackles_on_real_legs_keep_their_count_and_rest_on_a_floor)
{
    Run *run = run_ok(
        NULL,
        "{'inputs': {'skin': %s, 'floor': " FLOOR(
            -0.03) ", 'waypoints': {'points': [[0.145,0.106,0.053],"
                   "[-0.298,0.248,0.003]], 'curves': [[0,1]]}}, 'stages': [{'kind': 'chain.curve', "
                   "'in': "
                   "{'collider': 'floor'}, 'params': {'length': 0.69}}, {'kind': 'chain.links', "
                   "'in': "
                   "{'collider': 'floor'}, 'params': {'inner_length': 0.03, 'pin_end': true}}]}",
        data_reference("legs.obj", "legs.pc2"));
    expect_visible_throughout(run, 23);
    expect_sound_links(run, 1, 70);
    expect_near(least_room(run, 1, above_ground), -0.03 / 0.0075, 0.1);
}

Test(races, guided_chains)
{
    expect_same_bytes_everywhere(
        NULL, "{'output_frames': {'start': 1.5, 'end': 1.5}, 'inputs': {'collider': " FLOOR(
                  0) ", 'curves': {'points':"
                     "{'frames': [1, 2], 'values': [[[0,0,0], [1,0,0]], [[0,0,0], [1,0.1,0]]]}, "
                     "'curves': [[0,1]]}},"
                     "'stages': [{'kind': 'chain.links', 'params': {'inner_length': 0.45, 'count': "
                     "2}}]}");
}

Test(guides, degenerate_curves_give_rigid_finite_links)
{
    const char *curves[] = {
        "[[1,1,1], [1,1,1], [1,1,1], [1,1,1]]", "[[0,0,0], [20,0,0], [0,0,0], [20,0,0]]",
        "[[0,0,0], [0,0,0], [0,-20,0], [0,-20,0]]", "[[0,0,0], [1e-30,0,0], [1,1,0], [1,1,1]]"};
    const char *params[] = {"",
                            ", 'pin_end': true",
                            ", 'count': 1",
                            ", 'count': 40, 'pin_end': true",
                            ", 'offset': -50, 'joint_roll': 0",
                            ", 'offset': 1e9, 'memory': 1"};
    for (int i = 0; i < COUNT_OF(curves) * COUNT_OF(params); i++) {
        Run *run = run_ok(
            NULL,
            "{'output_frames': {'start': 0.5, 'end': 3.5, 'step': 1.5}, 'inputs': "
            "{'collider': " FLOOR(0) ", 'curves': {'points': %s, 'curves': [[0,1,2,3], "
                                     "[0,1,2,3,0]], 'point_data': {'torn':"
                                     "{'frames': [1, 2, 3], 'values': [[0,0,0,0], [0,1,1,0], "
                                     "[1,0,0,1]]}}}}, 'stages':"
                                     "[{'kind': 'chain.links', 'params': {" CASE_LINK "%s}}]}",
            curves[i % COUNT_OF(curves)], params[i / COUNT_OF(curves)]);
        for (int key = 0; key < 3; key++)
            cr_expect_leq(visible_count(run, key), link_count(run));
        run_free(run);
    }
}
