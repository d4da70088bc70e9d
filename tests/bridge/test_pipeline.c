/* The five stages together. */
#include "bridge/scenes.h"

#define BUSY_JOB JOB_WITH(BUSY_INPUTS, 12, BUSY_STAGES)

Test(pipeline, gives_the_same_bytes_everywhere)
{
    expect_same_bytes_everywhere(NULL, BUSY_JOB);
}

Test(races, every_bridge_kernel)
{
    expect_same_bytes_everywhere(
        NULL, JOB_WITH(BUSY_INPUTS, 1,
                       BUSY_RIG BUSY_WAVES SECONDARY("'simulate_ropes': false, 'impulses': [{}]")
                           BUSY_ATTACHMENTS));
    expect_same_bytes_everywhere(
        NULL, JOB_WITH("'output_frames': {'start': 0.5, 'step': 0.5}", 1,
                       RIG("'start': [1,2,3], 'planks': 2, 'segments': 4, 'support_segments': 2,"
                           "'damage': [{'kind': 'cut_support', 'frame': 0.5}]")
                           SECONDARY("'substeps': 1")));
}

Test(pipeline, a_late_chunk_resumes)
{
    expect_chunk_resumes(2, 7, JOB_WITH(BUSY_INPUTS, 12, BUSY_RIG BUSY_WAVES BUSY_SECONDARY));
}

Test(pipeline, a_frame_or_subframe_alone_equals_the_shot)
{
    for (int frame = 0; frame <= 12; frame += 3)
        expect_chunk_equals_shot(NULL, frame, frame, 1, BUSY_JOB);
    expect_chunk_equals_shot(NULL, 1.75, 1.75, 0.25, BUSY_JOB);
    expect_chunk_equals_shot(NULL, 5.25, 7.25, 0.5, BUSY_JOB);
    expect_chunk_equals_shot(NULL, 4, 5, 1,
                             JOB_WITH(BUSY_INPUTS, 12, BUSY_RIG BUSY_WAVES BUSY_SECONDARY));
}

Test(pipeline, a_long_shot_in_several_batches_equals_its_frames)
{
#define LONG_JOB                                                                           \
    JOB(3000, RIG("'planks': 4, 'levels': [{'controls': [{'swing': {'frames': [0, 3000], " \
                  "'values': [0, 90]}}]}]") WAVES("'impulses': [{'decay': 0}]"))
    Run *whole = run_ok(NULL, LONG_JOB);
    Run *last = run_with(&(RunOptions){.output_frames = {2999, 2999, 1}}, LONG_JOB);
    cr_expect_gt(whole->job.stages[1].traffic.waits, 2);
    expect_frames_within(last, whole);
    cr_expect(last->job.stages[0].frames.count == 1 && last->job.stages[1].frames.count == 1);
}

static const char *references(const Run *run)
{
    const char *id = store_result(run), *text = "";
    const char *const names[] = {"spine", "ropes", "planks"};
    for (int i = 0; i < COUNT_OF(names); i++)
        text = arena_printf(lasting_arena(), "%s, '%s': {'job': '%s', 'geometry': '%s'}", text,
                            names[i], id, names[i]);
    return text;
}

Test(pipeline, splitting_a_job_changes_nothing)
{
    const char *const stages[] = {BUSY_WAVES, BUSY_SECONDARY, BUSY_ATTACHMENTS};
    Run *whole = run_ok(NULL, BUSY_JOB), *bridge = run_ok(NULL, JOB(12, BUSY_RIG)), *run = NULL;
    for (int i = 0; i < COUNT_OF(stages); i++) {
        run = run_ok(NULL, JOB_WITH("'inputs': {" BUSY_MODEL ", " BUSY_JOINTS "%s}", 12, "%s"),
                     references(bridge), stages[i] + 1);
        bridge = i < 2 ? run : bridge;
    }
    for (int i = 0; i < 2; i++) {
        Run part = *(i ? run : bridge), same = *whole;
        same.result.geometry = (Scene){0};
        for (int k = 0; k < part.result.geometry.count; k++) {
            const char *name = part.result.geometry.items[k].name;
            cr_assert(scene_set(&same.result.geometry, lasting_arena(), name,
                                result_geometry(whole, name), &(Error){0}));
        }
        cr_expect_geq(part.result.geometry.count, 3);
        expect_frames_within(&part, &same);
    }
}

Test(pipeline, the_top_level_carries_every_finer_layer_down_to_the_supports)
{
#define LAYERED                                                                                  \
    JOB(12,                                                                                      \
        RIG(STRAIGHT                                                                             \
            ", 'planks': 10, 'damage': [{'kind': 'broken_plank', 'frame': 2}], 'levels': ["      \
            "{'controls': [{'at': 0, 'offset': [0,%d,0]}, {'at': 1, 'offset': [0,%d,0]}]},"      \
            "{'controls': [{'swing': 15}]}, {'controls': [{'part': 'left_hand', 'swing': 9}]}]") \
            WAVES("'impulses': [{}, {'channel': 'sway'}]") SECONDARY(""))
    Run *low = run_ok(NULL, LAYERED, 0, 0), *high = run_ok(NULL, LAYERED, 3, 3);
    const char *const names[] = {"spine", "ropes", "planks"};
    for (int n = 0; n < COUNT_OF(names); n++) {
        double worst = 0;
        for (int i = 0; i < result_geometry(low, names[n])->points.count; i++) {
            Vec3d move = vec3d_sub(point_of(high, names[n], 12, i), point_of(low, names[n], 12, i));
            worst = max_d(worst, vec3d_distance(move, vec3d(0, 3, 0)));
        }
        cr_expect_lt(worst, 1e-3, "%s is off by %g", names[n], worst);
    }
}

Test(pipeline, planks_stay_rigid_and_attached)
{
    Run *run = run_ok(
        NULL,
        JOB(48, RIG("'levels': [{'controls': [{'swing': 30}, {'twist': -40}, {}]}],"
                    "'damage': [{'kind': 'broken_plank', 'frame': 5},"
                    "{'kind': 'dangling_plank', 'at': 0.2, 'side': 'right'}]")
                    WAVES("'impulses': [{'amplitude': 0.4}, {'channel': 'roll'},"
                          "{'channel': 'sway'}, {'channel': 'left_deck', 'amplitude': 0.3}]")
                        SECONDARY("'impulses': [{}, {'channel': 'rock'}, {'channel': 'spin'}]")));
    double gap = 0, distortion = 0;
    for (int key = 0; key <= 48; key++) {
        for (int i = 0; i < result_geometry(run, "planks")->points.count; i++) {
            double u = number_of(run, "planks", DOMAIN_POINT, "u", 0, i);
            double hinge = number_of(run, "planks", DOMAIN_POINT, "hinge", 0, i);
            Quatd orient = rotation_of(run, "planks", "orient", key, i);
            distortion = max_d(distortion, fabs(quatd_dot(orient, orient) - 1));
            for (int end = -1; end <= 1; end += 2)
                if (hinge != -end)
                    gap = max_d(gap, vec3d_distance(plank_end(run, key, i, end),
                                                    rail_at(run, key, end > 0, u)));
        }
    }
    cr_expect_lt(gap, 1e-3);
    cr_expect_lt(distortion, 1e-5);
    expect_near(reported(run, 1, "max_plank_gap"), gap, 1e-5);
    cr_expect_eq(result_attribute(run, "planks", DOMAIN_POINT, "scale")->keys.count, 0);
}

Test(pipeline, refuses_geometries_that_are_not_one_rigs)
{
    expect_refused(NULL, "/stages/0/in/spine", "bridge.rig",
                   "{'inputs': {'spine': {'points': [[0,0,0], [1,0,0]], 'curves': [[0,1]]}},"
                   "'stages': [{'kind': 'bridge.waves'}]}");
    expect_refused(NULL, "/stages/2/in/ropes", "spine of 21 points",
                   JOB(0, RIG("") "," RIG("'segments': 20, 'spine_only': true") WAVES("")));
    expect_refused(NULL, "/stages/1/in/planks", "both",
                   JOB(0, RIG("") ", {'kind': 'bridge.waves', 'in': {'planks': null}}"));
}

Test(pipeline, survives_failed_allocations)
{
    expect_survives_failed_allocations(NULL, JOB_WITH(BUSY_INPUTS, 1, BUSY_STAGES));
}
