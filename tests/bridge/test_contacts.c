#include "bridge/scenes.h"

#define POSED                                                                                 \
    RIG("'planks': 40, 'levels': [{'controls': [{'swing': {'frames': [0, 48], 'values': [0, " \
        "25]}}]}]")
#define ROUGH_WAVES                                                                         \
    WAVES("'noise': 0.05, 'impulses': [{'at': 0.2, 'amplitude': 0.5}, {'channel': 'roll'}," \
          "{'channel': 'sway'}, {'channel': 'left_deck', 'frame': 9}, {'channel': 'hand_roll'}]")
#define HEAVING RIG(STRAIGHT ", 'planks': 5") WAVES("'impulses': [{'at': 0.2, 'decay': 0}]")

static Vec3d on_plank(const Run *run, int key, int plank, Vec3d local)
{
    return vec3d_add(point_of(run, "planks", key, plank),
                     quatd_rotate(rotation_of(run, "planks", "orient", key, plank), local));
}

static Vec3d foot_place(int foot)
{
    return vec3d(foot % 2 ? 0.19 : -0.19, 0.05, 0.7 - 0.035 * foot);
}

Test(contacts, a_planted_foot_stays_on_its_plank_and_a_hand_on_its_rope)
{
    enum { FEET = 40 };
    Run *posed = run_ok(NULL, JOB(48, POSED));
    Geometry joints = {
        .points = array_new(lasting_arena(), VALUE_FLOAT, FEET + 1, 3, posed->result.frames)};
    Array orients = geometry_add_attribute(&joints, lasting_arena(), DOMAIN_POINT, "orient",
                                           VALUE_FLOAT, 4, posed->result.frames);
    for (int key = 0; key <= 48; key++) {
        for (int foot = 0; foot < FEET; foot++) {
            vec3d_store(array_floats(&joints.points, key), foot,
                        on_plank(posed, key, foot, foot_place(foot)));
            quatd_store(array_floats(&orients, key), foot,
                        rotation_of(posed, "planks", "orient", key, foot));
        }
        vec3d_store(array_floats(&joints.points, key), FEET, rail_at(posed, key, LEFT_HAND, 0.433));
        quatd_store(array_floats(&orients, key), FEET, quatd_identity());
    }
    Scene given = {0};
    cr_assert(scene_set(&given, lasting_arena(), "joints", &joints, &(Error){0}));
    /* A second pass starts again from the animation, and so changes nothing. */
    Run *run = run_ok(&given, JOB(48, POSED ROUGH_WAVES CONTACTS("") CONTACTS("")));
    double slip = 0, turn = 0;
    for (int key = 0; key <= 48; key++) {
        for (int foot = 0; foot < FEET; foot++) {
            slip = max_d(slip, vec3d_distance(point_of(run, "joints", key, foot),
                                              on_plank(run, key, foot, foot_place(foot))));
            turn =
                max_d(turn, 1 - fabs(quatd_dot(rotation_of(run, "joints", "orient", key, foot),
                                               rotation_of(run, "planks", "orient", key, foot))));
        }
        slip = max_d(slip, vec3d_distance(point_of(run, "joints", key, FEET),
                                          rail_at(run, key, LEFT_HAND, 0.433)));
    }
    cr_expect_gt(reported(run, 1, "max_displacement"), 0.3);
    cr_expect_lt(slip, 2e-5);
    cr_expect_lt(turn, 1e-6);
    cr_expect_not(warned(run, 2, ""));
}

Test(contacts, a_joint_moves_by_its_weight_and_a_body_by_the_weighted_mean)
{
    Run *run = run_ok(
        NULL, JOB_WITH("'inputs': {'joints': {'points': [[6,0,0], [6,0,0], [6,0,0], [10,0,0],"
                       "[8,1,0]], 'point_data': {'weight': [0, 0.5, 1, 0.5, 0],"
                       "'character': [-1, -1, 3, 3, 3]}}}",
                       18, HEAVING CONTACTS("")));
    double near = spine_at(run, 18, 0.3).y, far = spine_at(run, 18, 0.5).y;
    cr_expect_gt(fabs(near - far), 0.1);
    expect_at(point_of(run, "joints", 18, 0), 6, 0, 0, 0);
    expect_at(point_of(run, "joints", 18, 1), 6, near / 2, 0, 1e-5);
    expect_at(point_of(run, "joints", 18, 2), 6, near, 0, 1e-5);
    expect_at(point_of(run, "joints", 18, 4), 8, 1 + (2 * near + far) / 3, 0, 1e-5);
}

Test(contacts, a_leap_blends_from_take_off_to_landing)
{
#define LEAP(flight)                                                                              \
    JOB_WITH(                                                                                     \
        "'inputs': {'joints': {'points': [[6,0,0], [6,1,0]], 'point_data': {'character': [0, 0]," \
        "'weight': {'frames': [0, 9, 26], 'values': [[1,0], [0,0], [1,0]], 'interpolation': "     \
        "'step'}}}}",                                                                             \
        30, HEAVING CONTACTS("'flight': " flight))
    Run *run = run_ok(NULL, LEAP("2"));
    double leaving = spine_at(run, 8, 0.3).y, landing = spine_at(run, 26, 0.3).y;
    expect_near(point_of(run, "joints", 8, 1).y, 1 + leaving, 1e-5);
    expect_near(point_of(run, "joints", 17, 1).y, 1 + (leaving + landing) / 2, 1e-5);
    expect_near(point_of(run, "joints", 25, 1).y, 1 + landing, 1e-3);
    Run *long_leap = run_ok(NULL, LEAP("0.5"));
    expect_near(point_of(long_leap, "joints", 11, 1).y, 1 + leaving / 2, 1e-5);
    expect_near(point_of(long_leap, "joints", 17, 1).y, 1, 1e-5);
}

Test(contacts, constraint_points_are_transforms_on_the_posed_and_the_moving_bridge)
{
    Run *run = run_ok(
        NULL, JOB(18, HEAVING CONTACTS("'constraints': [{'offset': [0, 0.1, 0.4], 'rotation':"
                                       "[90, 90, 0]}, {'part': 'right_hand', 'at': {'frames':"
                                       "[0, 18], 'values': [0, 0.4]}}]")));
    expect_point(point_of(run, "constraints", 18, 0), on_plank(run, 18, 2, vec3d(0, 0.1, 0.4)),
                 1e-5, __LINE__);
    expect_at(vector_of(run, "constraints", "posed_position", 18, 0), 10, 0.1, 0.4, 1e-5);
    expect_at(quatd_rotate(rotation_of(run, "constraints", "posed_orient", 18, 0), vec3d(0, 1, 0)),
              1, 0, 0, 1e-5);
    expect_point(point_of(run, "constraints", 9, 1), rail_at(run, 9, RIGHT_HAND, 0.2), 1e-5,
                 __LINE__);
}

Test(contacts, says_what_is_wrong_with_the_joints)
{
#define JOINT(data)                                                                      \
    JOB_WITH("'inputs': {'joints': {'points': [[5,4,0]], 'point_data': {" data "}}}", 0, \
             RIG("") CONTACTS(""))
    cr_expect(warned(run_ok(NULL, JOINT("")), 1, "from the posed bridge"));
    expect_refused(NULL, "/stages/1/in/joints", "outside 0 to 1", JOINT("'weight': [2]"));
    expect_refused(NULL, "/stages/1/in/joints", "limit", JOINT("'character': [10000]"));
    expect_refused(NULL, "/stages/1/in/joints", "nothing to do", JOB(0, RIG("") CONTACTS("")));
}
