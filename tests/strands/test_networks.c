#include "lib/random.h"
#include "strands/scenes.h"
#include "support/expect.h"

#include <string.h>

#define STORM                                                                          \
    "{'frames': {'start': 1, 'end': %d}, 'stages': [{'kind': 'web.animate', 'params':" \
    " {'wind': [3, 0, 1], 'turbulence': 3, 'bend': %g, 'substeps': %d}}]}"

Test(networks, any_tangle_holds_its_lengths)
{
    for (uint32_t seed = 0; seed < 12; seed++) {
        Run *run = run_ok(tangle(seed, 40, seed % 2 ? 80 : 6), STORM, 12, seed % 3 ? 0.0 : 0.1, 4);
        cr_assert_leq(measured_stretch(result_geometry(run, "curves")), 0.01, "seed %u", seed);
    }
}

Test(networks, any_tangle_settles)
{
    for (uint32_t seed = 0; seed < 6; seed++) {
        Run *run = run_ok(tangle(seed, 40, seed % 2 ? 50 : 6),
                          "{'stages': [{'kind': 'web.settle', 'params': {'slack': 0.2}}]}");
        cr_assert_leq(reported(run, 0, "max_stretch"), 0.01, "seed %u", seed);
        cr_assert(reported(run, 0, "at_rest"), "seed %u", seed);
    }
}

/* Threads that touch no other, pinned at either end, both or neither. With `has_fork`, two more
 * hang from a point that only a third holds. */
static Scene *lone_threads(bool has_fork)
{
    Draft *draft = draft_new();
    for (int i = 0; i < 16; i++) {
        int from = draft_point(draft, vec3d(0, 0.1 * i, 0.1 * i), i & 1);
        draft_thread(draft, from, draft_point(draft, vec3d(1, 0.5, 0.1 * i), i & 2),
                     (i & 3) == 3 ? 2 + i : 1 + i / 4 * 10);
    }
    int fork = draft_point(draft, vec3d(0.5, 0.6, 0.5), false);
    for (int i = 0; has_fork && i < 3; i++)
        draft_thread(draft, fork, draft_point(draft, vec3d(0.5, i ? 0.5 : 0.7, 0.5), !i), 1);
    return draft_scene(draft);
}

/* The fork sends every span through the junctions' factorisation, which shares no code with the
 * kernel that solves spans alone. Floats round the two differently. */
Test(networks, spans_move_alike_whether_solved_alone_or_together)
{
    const Geometry *alone =
        result_geometry(run_ok(lone_threads(false), STORM, 6, 0.1, 4), "curves");
    const Geometry *joint = result_geometry(run_ok(lone_threads(true), STORM, 6, 0.1, 4), "curves");
    for (int point = 0; point < alone->points.count - 1; point++)
        cr_expect_lt(vec3d_distance(point_at(alone, 5, point), point_at(joint, 5, point)), 2e-5,
                     "point %d: %g", point,
                     vec3d_distance(point_at(alone, 5, point), point_at(joint, 5, point)));
    cr_expect_gt(vec3d_distance(point_at(alone, 5, 0), point_at(alone, 0, 0)), 0.1);
    expect_same_bytes_everywhere(lone_threads(false), STORM, 3, 0.1, 4);
}

Test(networks, curves_of_no_length_are_left_alone)
{
    Run *run = run_ok(NULL, "{'frames': {'start': 1, 'end': 3}, 'inputs': {'curves': {"
                            " 'points': [[1,2,3], [1,2,3]], 'curves': [[0,1], [1,1]]}},"
                            " 'stages': [{'kind': 'web.settle'}, {'kind': 'web.animate'}]}");
    cr_assert_eq(point_at(result_geometry(run, "curves"), 2, 1).y, 2);
}

/* Each must end soon, in a finite result or a refusal. */
Test(networks, absurd_settings_are_survived)
{
    const char *cases[][3] = {
        {"", "1", "'wind': [1e9, 0, 0], 'drag': 1000"},
        {"", "1", "'turbulence': 1e9, 'gust_size': 1e-30"},
        {"", "1", "'gravity': 0, 'drag': 0, 'bend': 10, 'tear': 1e-30, 'stretch': 1e-5"},
        {"", "1", "'clearance': 1e9, 'friction': 10"},
        {"", "1", "'clearance': 1e-30"},
        {"", "1e-20", ""},
        {"", "1e8", ""},
        {"'fps': 0.01,", "1e-3", "'substeps': 1"},
        {"'meters_per_unit': 1e-6,", "1", ""},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        Run *run = run_with(
            &(RunOptions){.device = "cpu"},
            arena_printf(
                lasting_arena(),
                "{%s 'frames': {'start': 1, 'end': 3}, 'inputs': {'collider': {"
                " 'points': [[-1,-0.5,-1], [1,-0.5,-1], [0,-0.5,1]], 'faces': [[0,1,2], [0,1,1]]}},"
                " 'stages': [{'kind': 'sample.orb', 'params': {'radials': 4, 'rings': 2,"
                "  'segments': 3, 'radius': %s}}, {'kind': 'web.settle'},"
                " {'kind': 'web.animate', 'params': {%s}}]}",
                cases[i][0], cases[i][1], cases[i][2]));
        cr_expect(run->ok || strstr(run->error.message, "cannot be solved"), "%d: %s", i,
                  run->error.message);
    }
}

Test(networks, every_back_end_gives_the_same_bytes)
{
    expect_same_bytes_everywhere(tangle(1, 200, 40), STORM, 3, 0.1, 4);
    expect_same_bytes_everywhere(NULL, "%s", orb_request((OrbSize){24, 14, 2}, ""));
}

Test(networks, the_thread_count_does_not_change_the_factorisation)
{
    const char *request = orb_request((OrbSize){32, 20, 1}, "'substeps': 1,");
    Run *alone = run_ok(NULL, "%s", request);
    for (int threads = 2; threads < 12; threads += 3)
        cr_assert(same_result_bytes(
            alone, run_with(&(RunOptions){.device = "cpu", .options.threads = threads}, request)));
    cr_assert(same_result_bytes(
        alone, run_with(&(RunOptions){.device = "cpu", .options.plans_for_farm = true}, request)));
}

/* With whole iterations alone, this takes 1.34 for each step. */
Test(networks, kinks_in_slack_threads_cost_few_iterations)
{
    Run *run = run_ok(NULL, "%s", orb_request(MEDIUM_ORB, ""));
    cr_expect_leq(measured_stretch(result_geometry(run, "curves")), 0.01);
    cr_expect_lt(reported(run, 1, "iterations"), 1.27 * reported(run, 1, "steps"));
}

/* Its spans are eliminated twice, where a smaller one's pivots are kept. A wrong solve would take
 * more iterations, or never hold the lengths. */
Test(networks, a_web_too_large_to_keep_its_pivots_is_solved_as_well)
{
    Run *run = run_ok(NULL, "%s", orb_request((OrbSize){28, 20, 32}, ""));
    cr_expect_gt(result_geometry(run, "curves")->points.count, 33000);
    cr_expect_leq(measured_stretch(result_geometry(run, "curves")), 0.01);
    cr_expect_lt(reported(run, 1, "iterations"), 1.4 * reported(run, 1, "steps"));
}

/* The ordering of junctions decides the rounding, so a change to it needs a new SOLVER_VERSION. */
Test(networks, the_bytes_are_pinned)
{
    const Run *runs[] = {run_ok(NULL, "%s", orb_request((OrbSize){24, 14, 2}, "")),
                         run_ok(tangle(3, 60, 9), STORM, 48, 0.0, 4)};
    const uint32_t expected[] = {0x3fd321f2, 0x9e20c71f};
    for (int i = 0; i < COUNT_OF(runs); i++) {
        const Array *points = &result_geometry(runs[i], "curves")->points;
        uint32_t hash = 0;
        for (size_t at = 0; at < array_sample_size(points); at++)
            hash = random_key(hash, bits_from_f(array_floats(points, points->keys.count - 1)[at]));
        cr_expect_eq(hash, expected[i], "0x%08x", hash);
    }
}

Test(networks, running_out_of_memory_is_an_error)
{
    expect_survives_failed_allocations(
        NULL,
        "{'frames': {'start': 1, 'end': 2}, 'stages': ["
        " {'kind': 'sample.orb', 'params': {'radials': 3, 'rings': 1, 'segments': 2}},"
        " {'kind': 'web.settle'}, {'kind': 'web.animate', 'params': {'tear': 0.1, 'bend': 1}}]}");
}

/* Large enough for the top of the junctions' tree to be factored by levels. */
Test(races, junction_levels)
{
    expect_same_bytes_everywhere(
        NULL,
        "{'frames': {'start': 1, 'end': 2}, 'stages': ["
        " {'kind': 'sample.orb', 'params': {'radials': 12, 'rings': 8, 'segments': 1}},"
        " {'kind': 'web.animate', 'params': {'wind': [1, 0, 0], 'substeps': 1, 'stretch': 0.2}}]}");
}

/* A pinned thread that moves and is cut, and a loose one. */
Test(races, strands_settle_and_part)
{
    expect_same_bytes_everywhere(
        NULL,
        "{'frames': {'start': 1, 'end': 2}, 'output_frames': {'start': 0.5, 'step': 0.5},"
        " 'inputs': {'curves': {'points': {'frames': [0, 2], 'values': ["
        "  [[0,0,0], [0,-1,0], [0,-2,0], [1,0,0], [2,0,0]],"
        "  [[0,0,0.1], [0,-1,0.1], [0,-2,0.1], [1,0,0], [2,0,0]]]}, 'curves': [[0,1,2], [3,4]],"
        " 'point_data': {'pin': [1,0,0,0,0], 'detach': [9,1,9,9,9]}}}, 'stages': ["
        " {'kind': 'web.settle', 'params': {'slack': 0, 'stretch': 0.2}},"
        " {'kind': 'web.animate', 'params': {'substeps': 1, 'stretch': 0.2}}]}");
}

Test(races, strands)
{
    expect_same_bytes_everywhere(
        NULL, "{'frames': {'start': 1, 'end': 2}, 'stages': ["
              " {'kind': 'sample.orb', 'params': {'radials': 3, 'rings': 1, 'segments': 2}},"
              " {'kind': 'web.animate', 'params': {'tear': 9, 'bend': 1, 'turbulence': 1,"
              "  'substeps': 1, 'stretch': 0.1}}]}");
}
