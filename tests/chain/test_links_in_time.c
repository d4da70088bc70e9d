/* chain.links on curves and twists that move. */
#include "chain/measure.h"

#define MOVING_END(frames, first, last)                                                 \
    "'points': {'frames': " frames ", 'values': [[[0,0,0], " first "], [[0,0,0], " last \
    "]]}, 'curves': [[0, 1]]"

/* Open and closed chains that pay out, twist and remember, from waypoints of every kind. */
#define BUSY_JOB                                                                                  \
    "{'frames': {'start': 1, 'end': %d}, 'rest_frame': 2, 'inputs': {'waypoints': {"              \
    "'points': {'frames': [1, 9], 'values': [[[0,0,0], [1,1,0], [2,0,1], [3,1,1], [4,0,0]],"      \
    "[[0,1,0], [1,2,1], [3,0,1], [4,-2,1], [8,0,-3]]]}, 'curves': [[0,1,2,3,4], [0,2,3,0]],"      \
    "'point_data': {'slack': [0,0,0,0.2,0], 'radial': [0,0.4,0.4,0,0], 'twist': [0,0,30,0,0]}}}," \
    "'stages': [{'kind': 'chain.curve', 'params': {'samples': 6}}, {'kind': 'chain.links',"       \
    "'params': {'inner_length': %g, 'pin_end': %s, 'memory': %g,"                                 \
    "'end_twist': {'frames': [1, 9], 'values': [0, 200]}}}]}"

static Joint joint_at(const Run *run, int key, int link)
{
    return joint_between(link_of(run, key, link), link_of(run, key, link + 1), 3, 1);
}

Test(links_in_time, two_turns_of_end_twist_never_jump)
{
    Run *run =
        run_ok(NULL, "{'frames': {'start': 1, 'end': 73}, 'inputs': {'curves': {"
                     "'points': [[0,0,0], [600,0,0]], 'curves': [[0,1]]}}, 'stages': [{'kind': "
                     "'chain.links', 'params': {" CASE_LINK ", 'pin_end': true,"
                     "'end_twist': {'frames': [1, 73], 'values': [0, 720]}}}]}");
    cr_assert_eq(link_count(run), 200);
    expect_near(largest_turn_between_frames(run), 10, 1e-2);
    expect_near(joint_at(run, 72, 100).twist, 720.0 / 199, 1e-3);
    cr_expect_not(warned(run, 0, ""));
}

Test(links_in_time, twist_past_the_limit_stops_and_is_reported)
{
    Run *run =
        run_ok(NULL, "{'frames': {'start': 1, 'end': 37}, 'inputs': {'curves': {"
                     "'points': [[0,0,0], [30,0,0]], 'curves': [[0,1]]}}, 'stages': [{'kind': "
                     "'chain.links', 'params': {" CASE_LINK ","
                     "'end_twist': {'frames': [1, 37], 'values': [0, 360]}}}]}");
    expect_near(joint_at(run, 36, 4).twist, 11.537, 1e-3);
    expect_near(reported(run, 0, "twist_shortfall"), 360 - 9 * 11.537, 1e-2);
    expect_below(largest_turn_between_frames(run), 10.01);
}

/* Six degrees a frame, right round, `aside` out of the vertical plane. */
static Geometry swinging(double aside, bool with_normals)
{
    Geometry curve = new_curve(3, false, 61);
    for (int key = 0; key < 61; key++) {
        Vec3d along = vec3d(cos(key * M_PI / 30), -sin(key * M_PI / 30), aside);
        for (int point = 0; point < 3; point++)
            set_point(&curve, key, point, vec3d_scale(along, 20 * point));
    }
    if (with_normals) {
        Array normals = geometry_add_attribute(&curve, lasting_arena(), DOMAIN_POINT, "normal",
                                               VALUE_FLOAT, 3, PLAIN);
        for (int point = 0; point < 3; point++)
            vec3_store(normals.data, point, vec3(0, 1, 0));
    }
    return curve;
}

Test(links_in_time, a_swing_through_vertical_never_flips)
{
    for (int variant = 0; variant < 4; variant++) {
        bool with_normals = variant & 1;
        Geometry curve = swinging(variant & 2 ? 0.01 : 0, with_normals);
        double limit = variant == 3 ? 10 : 6.01;
        Run *run = run_ok(scene_of("curves", curve), GIVEN_LINKS_JOB(CASE_LINK));
        expect_below(largest_turn_between_frames(run), limit);
        run = run_ok(
            scene_of("waypoints", curve),
            "{'stages': [{'kind': 'chain.curve'}, {'kind': 'chain.links', 'params': {" CASE_LINK
            ", 'pin_end': true}}]}");
        expect_below(largest_turn_between_frames(run), limit);
    }
}

Test(links_in_time, a_chain_pays_out_with_fixed_ids)
{
    Run *run = run_ok(NULL, LINKS_JOB(MOVING_END("[1, 11]", "[10,0,0]", "[40,0,0]"), CASE_LINK));
    const Array *ids = result_attribute(run, "links", DOMAIN_POINT, "id");
    cr_assert(link_count(run) == 13 && ids->keys.count == 0 && array_ints(ids, 0)[12] == 12);
    for (int key = 0; key < 11; key++) {
        cr_expect_eq(visible_count(run, key), 3 + key);
        expect_near(link_of(run, key, 2).centre.x, 7.5, 1e-5);
    }

    run = run_ok(NULL, LINKS_JOB(MOVING_END("[1, 11]", "[20,0,0]", "[50,0,0]"),
                                 CASE_LINK ", 'pin_end': true"));
    for (int key = 0; key < 11; key++)
        cr_expect_eq(visible_count(run, key), 7 + key);
    cr_expect(reported(run, 0, "shortfall") == 0 && reported(run, 0, "surplus") == 0);
}

Test(links_in_time, a_pinned_chain_keeps_its_count_if_slide_allows)
{
    Run *run = run_ok(NULL, LINKS_JOB(MOVING_END("[1, 11]", "[52,0,0]", "[60,0,0]"),
                                      CASE_LINK ", 'pin_end': true"));
    cr_expect(link_count(run) == 20 && reported(run, 0, "hidden_links") == 0);

    /* With memory it keeps each count for as long as it can. */
    run = run_ok(NULL, LINKS_JOB(MOVING_END("[1, 31]", "[60,0,0]", "[30,0,0]"),
                                 CASE_LINK ", 'pin_end': true, 'memory': 0.2"));
    cr_expect(visible_count(run, 8) == 20 && visible_count(run, 30) == 11);
    expect_below(worst_joint(run, 0, 0.5), 1e-4);
}

Test(links_in_time, memory_spreads_a_sudden_change_over_time)
{
    const char *job = "{'frames': {'start': 1, 'end': 80}, 'inputs': {'curves': {" MOVING_END(
        "[3, 4]", "[114,0,0]",
        "[112,0,0]") "}}, 'stages': [{'kind': 'chain.links', 'params': {" CASE_LINK
                     ", 'count': 40, 'pin_end': true, 'memory': %g, 'end_twist': {'frames': [3, "
                     "4], 'values': [0, 90]}}}]}";
    Run *sudden = run_ok(NULL, job, 0.0), *slow = run_ok(NULL, job, 0.25);
    expect_below(worst_joint(slow, 0, 0.5), 1e-4);

    /* The ends are met at once... */
    expect_below(degrees_between(link_of(slow, 3, 39).y, link_of(sudden, 3, 39).y), 1e-2);
    expect_near(link_of(slow, 3, 39).centre.x, link_of(sudden, 3, 39).centre.x, 0.1);
    cr_expect_gt(joint_at(slow, 3, 38).twist, 5 * joint_at(slow, 3, 5).twist);
    /* ...while the middle follows by 1 - exp(-t / memory). */
    double lags[2], turns[2];
    for (int i = 0; i < 2; i++) {
        Link late = link_of(slow, 3 + 6 * i, 20), settled = link_of(sudden, 3 + 6 * i, 20);
        lags[i] = late.centre.x - settled.centre.x;
        turns[i] = degrees_between(late.y, settled.y);
    }
    cr_expect(lags[0] > 0.6 && turns[0] > 30, "%g, %g", lags[0], turns[0]);
    expect_near(lags[1] / lags[0], exp(-1), 1e-2);
    expect_near(turns[1] / turns[0], exp(-1), 1e-3);
    expect_below(vec3d_distance(link_of(slow, 79, 20).centre, link_of(sudden, 79, 20).centre),
                 1e-4);
}

Test(links_in_time, a_writhing_loop_keeps_its_twist_branch)
{
    Geometry loop = new_curve(120, true, 60);
    for (int key = 0; key < 60; key++) {
        for (int point = 0; point < 120; point++) {
            double angle = point * M_PI / 60, coil = 0.15 * key;
            double radius = sqrt(3600 - 25 * coil * coil) + coil * cos(5 * angle);
            set_point(&loop, key, point,
                      vec3d(radius * cos(angle), coil * sin(5 * angle), radius * sin(angle)));
        }
    }
    Run *run = run_ok(scene_of("curves", loop), GIVEN_LINKS_JOB("'inner_length': 3"));
    cr_expect_gt(reported(run, 0, "max_twist") * link_count(run), 360);
    cr_expect_eq(reported(run, 0, "hidden_links"), 0);
    expect_below(largest_turn_between_frames(run), 12);
}

Test(links_in_time, chunks_equal_the_shot)
{
    expect_chunk_equals_shot(NULL, 5, 7, 0.25, BUSY_JOB, 9, 0.1, "true", 0.2);
    expect_chunk_equals_shot(NULL, 6, 8, 1, BUSY_JOB, 9, 0.1, "false", 0.0);
}

Test(links_in_time, a_late_chunk_resumes)
{
    expect_chunk_resumes(1, 5, BUSY_JOB, 9, 0.1, "true", 0.2);
    /* With a count, neither stage reads the frames before. */
    for (int stage = 0; stage < 2; stage++)
        expect_chunk_resumes(
            stage, 5,
            "{'inputs': {'waypoints': {'points': {'frames': [1, 9], 'values': [[[0,0,0], [1,1,0], "
            "[2,0,1]], [[0,1,0], [1,2,1], [2,0,-1]]]},"
            "'curves': [[0,1,2]], 'point_data': {'normal': [[0,0,0], [1,0.1,0], [0,0,1]]}}}, "
            "'stages': [{'kind': 'chain.curve'},"
            "{'kind': 'chain.links', 'params': {'count': 80, 'pin_end': true, 'memory': 0.2}}]}");
}

Test(links_in_time, the_bytes_are_the_same_everywhere)
{
    expect_same_bytes_everywhere(NULL, BUSY_JOB, 9, 0.03, "true", 0.2);
    expect_same_bytes_everywhere(NULL, BUSY_JOB, 9, 0.03, "false", 0.0);
    expect_same_bytes_everywhere(scene_of("curves", random_path(1, 60, 1, 20, 1.5)),
                                 GIVEN_LINKS_JOB(CASE_LINK));
}

Test(links_in_time, failed_allocations_are_errors)
{
    expect_survives_failed_allocations(NULL, BUSY_JOB, 2, 0.5, "true", 0.2);
}

Test(races, chains)
{
    expect_same_bytes_everywhere(NULL, BUSY_JOB, 5, 0.6, "true", 0.2);
    expect_same_bytes_everywhere(
        NULL, LINKS_JOB("'points': [[0,0,0], [200,0,0]], 'curves': [[0,1]]", CASE_LINK));
    expect_same_bytes_everywhere(NULL, LINKS_JOB("'points': [[0,0,0], [7,0,0]], 'curves': [[0,1]]",
                                                 CASE_LINK ", 'bake': true"));
}

/* One thread takes these chains whole, and two threads or a GPU take them round by round. */
Test(races, many_chains)
{
    expect_same_bytes_everywhere(
        NULL,
        LINKS_JOB("'points': [[0,0,0], [6,2,0], [12,0,0], [6,0,2], [6,-2,0]], 'curves': [[0,1,2], "
                  "[0,3,2], [0,4,2], [2,1,0], [2,3,0], [2,4,0], [0,1,2], [0,3,2], [0,2]]",
                  CASE_LINK));
}

Test(links_in_time, follow_a_simulated_strand)
{
    Geometry strand = helix(1, 0, 0.1, 40);
    Array pins =
        geometry_add_attribute(&strand, lasting_arena(), DOMAIN_POINT, "pin", VALUE_INT, 1, PLAIN);
    array_ints(&pins, 0)[0] = 1;
    Run *run = run_ok(scene_of("curves", strand),
                      "{'frames': {'start': 1, 'end': 12}, 'stages': [{'kind': 'web.animate'}, "
                      "{'kind': 'chain.links', 'params': {'inner_length': 0.02}}]}");
    expect_below(link_of(run, 11, 25).centre.y, -0.05);
    expect_below(worst_joint(run, 1, 0), 1e-5);
}
