/* Whole shots: the examples as they are shipped, and tight cords on legs that walk. */
#include "cord/scenes.h"
#include "support/example.h"

static double furthest_move(const Run *run, const char *name, int key)
{
    const Array *points = &result_geometry(run, name)->points;
    double most = 0;
    for (int point = 0; point < points->count; point++)
        most = max_d(most, vec3d_distance(vec3d_load(array_floats(points, key - 1), point),
                                          vec3d_load(array_floats(points, key), point)));
    return most;
}

/* Clear of the collider and of itself, as long as it says, with no pop and no flip. */
static void expect_sound_shot(const Run *run, int stage, const char *collider, double radius)
{
    const Geometry *curves = result_geometry(run, "curves");
    const Array *normals = result_attribute(run, "curves", DOMAIN_POINT, "normal");
    const Array *lengths = result_attribute(run, "curves", DOMAIN_CURVE, "length");
    cr_expect_not(warned(run, stage, ""));
    cr_expect_eq(reported(run, stage, "jump_count"), 0);
    for (int key = 0; key < run->result.frames.count; key++) {
        Soup mesh = soup_of(run, collider, key);
        for (int cord = 0; cord < curves->curves.count; cord++) {
            Line line = nth_cord_line(run, cord, key);
            cr_expect_geq(line_clearance(line, mesh, radius), 0.97 * radius, "key %d", key);
            cr_expect_gt(self_distance(line, 8 * radius), 1.9 * radius, "key %d", key);
            cr_expect_float_eq(line_length(line) / array_floats(lengths, key)[cord], 1, 1e-5);
            if (key > 0)
                cr_expect_lt(line_gap(nth_cord_line(run, cord, key - 1), line),
                             furthest_move(run, collider, key) + 2 * radius, "key %d", key);
        }
        for (int point = 0; key > 0 && point < normals->count; point++)
            cr_assert_gt(vec3d_dot(vec3d_load(array_floats(normals, key - 1), point),
                                   vec3d_load(array_floats(normals, key), point)),
                         0, "key %d flips at %d", key, point);
    }
}

Test(cord_shots, the_lasso_slides_and_never_pops)
{
    expect_sound_shot(run_ok(NULL, "%s", example_request("lasso", "'curves','body'")), 1, "body",
                      0.01);
}

Test(cord_shots, the_laces_keep_their_order_at_every_crossing)
{
    Run *run = run_ok(NULL, "%s", example_request("lacing", "'curves','collider'"));
    expect_sound_shot(run, 0, "collider", 0.002);
    for (int key = 0; key < run->result.frames.count; key++) {
        double heights[5];
        Line first = cord_line(run, key), second = nth_cord_line(run, 1, key);
        cr_assert_eq(crossing_heights(first, second, heights, 5), 4);
        for (int i = 0; i < 4; i++)
            cr_expect_gt(i % 2 ? -heights[i] : heights[i], 0.0038, "key %d, crossing %d", key, i);
        cr_expect_gt(line_distance(first, second), 0.0038);
    }
}

Test(cord_shots, the_examples_are_the_same_in_chunks_on_every_device_and_live)
{
    const char *names[] = {"lasso", "lacing"};
    for (int i = 0; i < COUNT_OF(names); i++) {
        const char *request = example_request(names[i], "'curves'");
        expect_chunk_equals_shot(NULL, 5.5, 7, 0.5, "%s", request);
        expect_same_bytes_everywhere(NULL, "{'output_frames':{'start':2.5,'end':3,'step':0.5},%s",
                                     request + 1);
        LiveRun *scene = live_run_open(&(RunOptions){.device = "cpu"}, request);
        cr_assert(live_run_edit(scene, "{'frame':4}") && live_run_edit(scene, "{'frame':2.5}"));
        expect_reply_is_the_job_s(scene, "scrubbing back");
        live_run_free(scene);
    }
    expect_chunk_resumes(1, 3, "%s", example_request("lasso", "'curves'"));
}

#define LASSO                                                                                  \
    "{'inputs':{'guide':%s,'collider':%s},'outputs':['curves','collider'],'stages':[{'kind':'" \
    "cord.wrap','params':{'smooth':true,'radius':0.01,'tighten':true,'history':%s}}]}"

Test(cord_shots, a_tight_lasso_on_walking_legs_pops_only_without_history_and_then_says_so)
{
    const char *guide = helix_guide((Helix){
        {-0.05, 0.3, 0.02}, .radius = 0.6, .turns = 3, .rise = 0.3, .phase = 0.25, .steps = 8});
    const char *legs = data_reference("legs.obj", "legs.pc2");
    expect_sound_shot(run_ok(NULL, LASSO, guide, legs, "true"), 0, "collider", 0.01);
    Run *run = run_ok(NULL, LASSO, guide, legs, "false");
    const Report *jump = report_find(run->job.stages[0].report, "jumps")->first;
    cr_expect(jump);
    for (int key = 1; key < run->result.frames.count; key++) {
        bool is_listed = jump && report_find(jump, "frame")->number == run->result.frames.at[key];
        double gap = line_gap(cord_line(run, key - 1), cord_line(run, key));
        cr_expect(is_listed || gap < 2 * furthest_move(run, "collider", key) + 0.02, "key %d: %g",
                  key, gap);
        jump = is_listed ? jump->next : jump;
    }
}

Test(cord_shots, a_tight_cord_that_its_guide_lifts_off_a_post_lets_go_and_says_so)
{
    Helix low = {{0, -3, 0}, .radius = 2, .turns = 0.9, .steps = 32}, high = low;
    high.start.y = 1.5;
    Run *run = wrap(moving_guide(low, high, 10), prism(32, 1, -9, 0.2), "'tighten':true");
    cr_assert_eq(reported(run, 0, "jumps"), 1);
    cr_expect_float_eq(line_length(cord_line(run, 9)), 4 * sin(0.1 * PI_D), 1e-3);
}

Test(races, leashed_cords_give_the_same_bytes_everywhere)
{
    const char *guide = "{'points':[[0,0,3],[3,0,0],[0,0,-3],[-3,0,0]],'curves':[[0,1,2,3,0]]}";
    const char *cone =
        "{'points':{'frames':[1,2],'values':[[[1,-9,0],[-1,-9,1],[-1,-9,-1],[0,30,0]],"
        "[[1,-9,0],[-1,-9,1],[-1,-9,-1],[0,20,0]]]},'faces':[[0,1,3],[1,2,3],[2,0,3]]}";
    expect_same_bytes_everywhere(NULL, WRAP_REQUEST, guide, cone, "'tighten':true,'points':8");
}

Test(cord_shots, the_rest_frame_alone_is_as_it_is_in_the_shot)
{
    const char *params[] = {"", "'width':0.3", "'radius':0.1,'length':9", "'preset':'rope'",
                            "'tighten':true,'history':false,'length':9,'elasticity':1"};
    const char *guide = helix_guide((Helix){.radius = 2, .turns = 2, .rise = 1, .steps = 12});
    for (int i = 0; i < COUNT_OF(params); i++) {
        Run *runs[2];
        for (int end = 1; end <= 2; end++)
            runs[end - 1] = run_ok(NULL, "{'frames':{'start':1,'end':%d},%s", end,
                                   TEXT(WRAP_REQUEST, guide, prism(12, 1, -3, 9), params[i]) + 1);
        const Array *us[2];
        for (int run = 0; run < 2; run++)
            us[run] = result_attribute(runs[run], "curves", DOMAIN_POINT, "u");
        Line alone = cord_line(runs[0], 0), first = cord_line(runs[1], 0);
        cr_assert_eq(alone.count, first.count);
        cr_expect_arr_eq(alone.points, first.points, alone.count * sizeof(Vec3d), "%s", params[i]);
        cr_expect_arr_eq(array_floats(us[0], 0), array_floats(us[1], 0),
                         alone.count * sizeof(float), "%s", params[i]);
    }
}
