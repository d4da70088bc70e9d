#include "strands/scenes.h"
#include "support/expect.h"

#define ANIMATE \
    "{'frames': {'start': 0, 'end': 24}, 'stages': [{'kind': 'web.animate', 'params': {%s}}]}"

static bool is_torn(const Run *run, int frame, int point)
{
    return array_ints(result_attribute(run, "curves", DOMAIN_POINT, "torn"), frame)[point];
}

static Scene *hanging_thread(void)
{
    Draft *draft = draft_new();
    int top = draft_point(draft, vec3d(0, 0, 0), true);
    draft_thread(draft, top, draft_point(draft, vec3d(0, -1, 0), false), 20);
    return draft_scene(draft);
}

Test(breaks, a_junction_lets_go_of_the_thread_that_ends_there)
{
    Draft *draft = draft_new();
    int tip = draft_point(draft, vec3d(0, -1, 0), false);
    int left = draft_point(draft, vec3d(-1, 0, 0), true);
    int middle = draft_thread(draft, left, draft_point(draft, vec3d(1, 0, 0), true), 10) + 4;
    int loose_end = draft_thread(draft, middle, tip, 10);
    Scene *scene = draft_scene(draft);
    scene_point_attribute(scene, "detach", 99)[middle] = 12;
    Run *run =
        run_ok(scene, "{'frames': {'start': 0, 'end': 24}, 'stages': [{'kind': 'web.settle'},"
                      " {'kind': 'web.animate', 'params': {'drag': 0}}]}");
    const Geometry *web = result_geometry(run, "curves");
    cr_assert_float_eq(point_at(web, 12, tip).y, point_at(web, 0, tip).y, 1e-3);
    cr_assert_float_eq(point_at(web, 24, tip).y, point_at(web, 0, tip).y - 9.81 / 8, 5e-3);
    cr_assert_gt(point_at(web, 24, middle).y, -0.33);
    for (int point = 0; point < web->points.count; point++) {
        cr_assert_not(is_torn(run, 12, point));
        cr_assert_eq(is_torn(run, 13, point), point == middle || point == loose_end);
    }
    cr_assert_eq(reported(run, 1, "broken_segments"), 1);
    cr_assert_leq(reported(run, 1, "max_stretch"), 0.01);
    expect_chunk_equals_shot(scene, 11, 14, 0.5, ANIMATE, "");
}

/* The top segment carries all but half of its own length: 0.975. */
Test(breaks, a_thread_tears_once_where_it_carries_more_than_its_strength)
{
    cr_assert_eq(reported(run_ok(hanging_thread(), ANIMATE, "'tear': 0.99"), 0, "broken_segments"),
                 0);
    Run *run = run_ok(hanging_thread(), ANIMATE, "'tear': 0.6");
    cr_assert_eq(reported(run, 0, "broken_segments"), 1);
    cr_assert(is_torn(run, 24, 0) && is_torn(run, 24, 2));
    cr_assert_lt(point_at(result_geometry(run, "curves"), 24, 1).y, -3);
}

Test(breaks, a_gale_shreds_an_orb_web_and_what_is_left_holds_its_lengths)
{
    Run *run = run_ok(NULL, "%s", orb_request(SMALL_ORB, "'tear': 8, 'drag': 6,"));
    cr_assert_gt(reported(run, 1, "broken_segments"), 3);
    cr_assert_leq(reported(run, 1, "max_stretch"), 0.01);
}

Test(breaks, a_tube_has_no_width_across_a_tear)
{
    Run *run = run_ok(hanging_thread(),
                      "{'frames': {'start': 0, 'end': 4}, 'stages': ["
                      " {'kind': 'web.animate', 'params': {'tear': 0.6}},"
                      " {'kind': 'curves.tubes', 'params': {'sides': 4, 'width': 0.01}}]}");
    const Geometry *tubes = result_geometry(run, "tubes");
    for (int frame = 0; frame <= 4; frame += 4)
        for (int ring = 0; ring < 4; ring++)
            cr_assert_float_eq(vec3d_distance(point_at(tubes, frame, 4 * ring),
                                              point_at(tubes, frame, 4 * ring + 2)),
                               frame && ring < 2 ? 0 : 0.01, 1e-6);
}
