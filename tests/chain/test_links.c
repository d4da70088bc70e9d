/* chain.links on curves that hold still. */
#include "chain/measure.h"

#define STRAIGHT "'points': [[0, 0, 0], [%g, 0, 0]], 'curves': [[0, 1]]"
#define TEN_PINNED CASE_LINK ", 'count': 10, 'pin_end': true"

static Joint case_joint(const Run *run, int link)
{
    return joint_between(link_of(run, 0, link), link_of(run, 0, (link + 1) % link_count(run)), 3,
                         1);
}

static double least_clearance(const Run *run)
{
    double least = INFINITY;
    for (int link = 1; link < link_count(run); link++)
        least = fmin(least,
                     wire_clearance(link_of(run, 0, link - 1), link_of(run, 0, link), 3, 1.5, 1));
    return least;
}

Test(links, a_taut_chain_has_quarter_turns_at_the_inner_length)
{
    Run *run = run_ok(NULL, LINKS_JOB(STRAIGHT, CASE_LINK), 30.0);
    cr_assert_eq(link_count(run), 10);
    for (int link = 0; link < 10; link++) {
        Link pose = link_of(run, 0, link);
        expect_below(vec3d_distance(pose.centre, vec3d(1.5 + 3 * link, 0, 0)), 1e-5);
        expect_below(degrees_between(pose.y, vec3d(0, cos(link * M_PI_2), sin(link * M_PI_2))),
                     1e-3);
    }
    cr_expect_str_eq(result_geometry(run, "links")->prototypes[0], "link");
}

Test(links, pitch_turns_about_the_end_wire)
{
    /* The joints of a flat link, and of one pitched 30 degrees from it and followed straight on. */
    Vec3d pitched = vec3d(sqrt(0.75), 0, -0.5), pivot = vec3d(2, 0, 0);
    Geometry curve = new_curve(4, false, 0);
    set_point(&curve, 0, 0, vec3d(-4.5, 0, 0));
    set_point(&curve, 0, 1, vec3d(-1.5, 0, 0));
    set_point(&curve, 0, 2, vec3d_add_scaled(pivot, pitched, -0.5));
    set_point(&curve, 0, 3, vec3d_add_scaled(pivot, pitched, 9));
    Array normals = geometry_add_attribute(&curve, lasting_arena(), DOMAIN_POINT, "normal",
                                           VALUE_FLOAT, 3, PLAIN);
    array_floats(&normals, 0)[2] = 1;

    Run *run = run_ok(scene_of("curves", curve), GIVEN_LINKS_JOB(CASE_LINK ", 'rounding': 0"));
    Link flat = link_of(run, 0, 1), next = link_of(run, 0, 2);
    Vec3d step = vec3d_sub(next.centre, flat.centre);
    expect_near(vec3d_dot(step, flat.x), 2.866025, 1e-4);
    expect_near(vec3d_dot(step, flat.y), 0, 1e-4);
    expect_near(fabs(vec3d_dot(step, flat.z)), 0.5, 1e-4);
    expect_near(wire_clearance(flat, next, 3, 1.5, 1), 1, 1e-4);
    expect_near(reported(run, 0, "twist_limit"), 11.537, 1e-3);
}

Test(links, a_pinned_chain_spreads_its_slide)
{
    Run *run = run_ok(NULL, LINKS_JOB(STRAIGHT, TEN_PINNED), 28.0);
    for (int link = 0; link < 9; link++)
        expect_near(case_joint(run, link).slide, 0.2, 1e-5);
    expect_near(link_of(run, 0, 9).centre.x, 28 - 1.4, 1e-5);
    expect_near(reported(run, 0, "max_slide"), 0.2, 1e-5);
    cr_expect_not(warned(run, 0, ""));
}

Test(links, a_chain_that_cannot_fit_says_so_and_is_not_scaled)
{
    Run *run = run_ok(NULL, LINKS_JOB(STRAIGHT, TEN_PINNED), 31.0);
    expect_near(reported(run, 0, "shortfall"), 1, 1e-5);
    expect_below(worst_joint(run, 0, 0), 1e-5);
    cr_expect(warned(run, 0, "falls short"));

    run = run_ok(NULL, LINKS_JOB(STRAIGHT, TEN_PINNED), 24.0);
    expect_near(reported(run, 0, "surplus"), 1, 1e-5);
    expect_near(case_joint(run, 4).slide, 0.5, 1e-5);
    cr_expect(warned(run, 0, "too long"));

    run = run_ok(NULL, LINKS_JOB(STRAIGHT, CASE_LINK ", 'count': 10"), 13.0);
    cr_expect(link_count(run) == 10 && visible_count(run, 0) == 4);
    cr_expect(warned(run, 0, "never long enough"));
}

Test(links, end_twist_is_spread_within_the_limit)
{
    Run *run = run_ok(NULL, LINKS_JOB(STRAIGHT, TEN_PINNED ", 'end_twist': 45"), 30.0);
    for (int link = 0; link < 9; link++)
        expect_near(case_joint(run, link).twist, 5, 1e-3);
    expect_near(degrees_between(link_of(run, 0, 9).y, link_of(run, 0, 0).y), 135, 1e-3);
    expect_near(least_clearance(run), 1, 1e-4);

    /* Nine joints cannot take 135 degrees, but half a turn less leaves the end looking the same. */
    run = run_ok(NULL, LINKS_JOB(STRAIGHT, TEN_PINNED ", 'end_twist': 135"), 30.0);
    expect_near(case_joint(run, 3).twist, -5, 1e-3);
    expect_near(reported(run, 0, "twist_shortfall"), 180, 1e-3);
}

Test(links, a_circle_has_the_known_bends_and_chords)
{
    Run *run = run_ok(scene_of("curves", helix(10, 0, 0.9, 1500)), GIVEN_LINKS_JOB(CASE_LINK));
    cr_assert_eq(link_count(run), 18);
    for (int link = 2; link < 16; link++) {
        Link before = link_of(run, 0, link - 1), own = link_of(run, 0, link);
        Link after = link_of(run, 0, link + 1);
        expect_near(case_joint(run, link).bend, 17.3863, 1e-3);
        /* A joint is midway between its pivots. */
        Vec3d first = vec3d_add_scaled(before.centre, vec3d_sub(before.x, own.x), 2);
        Vec3d second = vec3d_add_scaled(after.centre, vec3d_sub(own.x, after.x), 2);
        expect_near(0.5 * vec3d_distance(first, second), link % 2 ? 3 : 3.045688, 1e-4);
    }
}

Test(links, wires_do_not_cut_each_other_on_a_radius_of_three_links)
{
    const double twists[] = {0, 60, 330};
    for (int i = 0; i < COUNT_OF(twists); i++) {
        Run *run = run_ok(scene_of("curves", helix(9, 2, 2, 500)),
                          GIVEN_LINKS_JOB(CASE_LINK ", 'end_twist': %g"), twists[i]);
        expect_near(least_clearance(run), 1, 1e-3);
        cr_expect_eq(reported(run, 0, "tight_joints"), 0);
    }
    Run *run = run_ok(scene_of("curves", helix(8, 2, 2, 500)), GIVEN_LINKS_JOB(CASE_LINK));
    cr_expect(warned(run, 0, "tighter than a radius of 3 links"));
}

Test(links, joints_touch_on_random_paths)
{
    for (uint32_t seed = 0; seed < 40; seed++) {
        Geometry path = random_path(seed, 30, 2, 30, seed % 4 < 2 ? 0.3 : 1.0);
        bool pinned = seed % 2;
        Run *run = run_ok(scene_of("curves", path),
                          GIVEN_LINKS_JOB(CASE_LINK ", 'pin_end': %s, 'end_twist': 100"),
                          pinned ? "true" : "false");
        expect_below(worst_joint(run, 0, reported(run, 0, "max_slide")), 5e-4);
        expect_below(reported(run, 0, "max_joint_gap"), 5e-4);
        double furthest = 0;
        for (int link = 0; link < link_count(run); link++)
            furthest = fmax(furthest, distance_to_polyline(&path, link_of(run, 0, link).centre));
        expect_below(furthest, 2);
        Link last = link_of(run, 0, link_count(run) - 1);
        expect_below(
            vec3d_distance(vec3d_add_scaled(last.centre, last.x, 1.5), point_of(&path, 0, 29)),
            pinned ? 0.5 : 4);
        run_free(run);
    }
}

Test(links, joints_touch_round_many_sharp_corners)
{
    for (uint32_t seed = 0; seed < 6; seed++) {
        Run *run = run_ok(scene_of("curves", random_path(seed, 150, 6, 20, 1)),
                          GIVEN_LINKS_JOB(CASE_LINK ", 'rounding': 0, 'pin_end': %s"),
                          seed % 2 ? "true" : "false");
        expect_below(worst_joint(run, 0, reported(run, 0, "max_slide")), 1e-3);
        cr_expect_eq(reported(run, 0, "unsolved_chains"), 0);
    }
}

Test(links, loops_join_up)
{
    for (uint32_t seed = 0; seed < 12; seed++) {
        Geometry loop = new_curve(7, true, 0);
        for (int point = 0; point < 7; point++)
            set_point(&loop, 0, point,
                      vec3d(40 * cos(point * 0.9), 25 * random_signed(seed, point),
                            40 * sin(point * 0.9)));
        Run *run = run_ok(scene_of("curves", loop), GIVEN_LINKS_JOB(CASE_LINK));
        cr_expect_eq(link_count(run) % 2, 0);
        Link last = link_of(run, 0, link_count(run) - 1), first = link_of(run, 0, 0);
        if (vec3d_dot(vec3d_cross(last.y, first.y), first.x) < 0)
            first.y = vec3d_negate(first.y);
        Joint seam = joint_between(last, first, 3, 1);
        expect_below(seam.offset, 5e-4);
        expect_near(seam.slide, reported(run, 0, "max_slide"), 5e-4);
        expect_below(fabs(seam.twist), 8);
        expect_below(worst_joint(run, 0, reported(run, 0, "max_slide")), 5e-4);
    }
}

Test(links, follow_normals_as_far_as_joints_allow)
{
    const char *job =
        LINKS_JOB("'points': [[0,0,0], [%g,0,0], [60,0,0], [120,0,0]], 'curves': [[0,1,2,3]],"
                  "'point_data': {'normal': [[0,0,1], [0,0,1], [0,-1,0], [0,-1,0]]}",
                  CASE_LINK);
    Run *run = run_ok(NULL, job, 24.0);
    expect_below(degrees_between(link_of(run, 0, 4).y, vec3d(0, 0, 1)), 0.01);
    expect_below(degrees_between(link_of(run, 0, 24).y, vec3d(0, -1, 0)), 0.01);

    run = run_ok(NULL, job, 59.0);
    for (int link = 0; link < 39; link++)
        expect_below(fabs(case_joint(run, link).twist), 11.54);
    expect_near(least_clearance(run), 1, 1e-3);
}

Test(links, degenerate_curves_give_rigid_finite_links)
{
    const char *curves[] = {
        "[[1,1,1], [1,1,1], [1,1,1], [1,1,1]]", "[[0,0,0], [20,0,0], [0,0,0], [20,0,0]]",
        "[[0,0,0], [0,0,0], [0,20,0], [0,20,0]]", "[[0,0,0], [20,0,0], [20,0.1,0], [0,0.1,0]]",
        "[[0,0,0], [1e-30,0,0], [1,1,0], [1,1,1]]"};
    for (int i = 0; i < 2 * COUNT_OF(curves); i++) {
        Run *run = run_ok(NULL,
                          LINKS_JOB("'points': %s, 'curves': [[0,1,2,3], [0,1,2,3,0]]",
                                    CASE_LINK ", 'pin_end': %s"),
                          curves[i / 2], i % 2 ? "true" : "false");
        cr_expect_geq(visible_count(run, 0), 2);
        cr_expect(warned(run, 0, ""));
    }
    expect_refused(NULL, "/stages/0", "links", LINKS_JOB(STRAIGHT, "'wire': 1e-9"), 1e9);
}

Test(links, are_the_same_at_any_scale_and_either_up_axis)
{
    const char *job = "{'inputs': {'curves': {" STRAIGHT "}}, 'up': '%s', 'meters_per_unit': %g,"
                      "'stages': [{'kind': 'chain.links'}]}";
    Run *metres = run_ok(NULL, job, 1.01, "y", 1.0),
        *millimetres = run_ok(NULL, job, 1010.0, "z", 1e-3);
    cr_expect(link_count(metres) == 20 && link_count(millimetres) == 20);
    expect_below(degrees_between(link_of(millimetres, 0, 0).y, vec3d(0, 0, 1)), 1e-3);
}

Test(links, a_long_chain_converges)
{
    Run *run = run_ok(scene_of("curves", helix(60, 5, 160, 9000)),
                      GIVEN_LINKS_JOB(CASE_LINK ", 'pin_end': true"));
    cr_expect_gt(link_count(run), 20000);
    expect_below(worst_joint(run, 0, reported(run, 0, "max_slide")), 1e-3);
}

Test(links, thread_curves_from_blender)
{
    Run *run = run_ok(NULL, "{'inputs': {'curves': %s}, 'stages': [{'kind': 'chain.links'}]}",
                      data_reference("blender/curves.obj", NULL));
    expect_below(worst_joint(run, 0, reported(run, 0, "max_slide")), 1e-5);
    cr_expect_eq(
        array_ints(result_attribute(run, "links", DOMAIN_POINT, "chain"), 0)[link_count(run) - 1],
        1);
}

Test(links, joints_touch_round_a_hairpin)
{
    for (int shift = 0; shift < 20; shift++) {
        Run *run = run_ok(
            NULL,
            LINKS_JOB("'points': [[0,0,0], [%g,0,0], [-10,3,2]], 'curves': [[0,1,2]]", CASE_LINK),
            30 + 0.3 * shift);
        expect_below(reported(run, 0, "max_joint_gap"), 2e-4);
        cr_expect(reported(run, 0, "max_bend") > 80 && warned(run, 0, "tighter"));
    }
}

Test(links, a_tangle_that_cannot_be_solved_is_reported)
{
    Run *run = run_ok(scene_of("curves", random_path(0, 2000, 0.05, 0.2, 0.5)),
                      GIVEN_LINKS_JOB(CASE_LINK));
    cr_expect(warned(run, 0, "did not converge") && reported(run, 0, "max_joint_gap") > 1e-3);
}
