#include "bridge/scenes.h"
#include "lib/random.h"

#define LIVELY                                                                               \
    RIG("'planks': 20, 'levels': [{'controls': [{'swing': {'frames': [0, 9], 'values': [0, " \
        "25]}}]}]")                                                                          \
    WAVES("'impulses': [{'amplitude': 0.4}, {'channel': 'roll'}, {'channel': 'hand_roll'}]")

static Scene scene_with_model(const Geometry *model)
{
    Scene scene = {0};
    cr_assert(scene_set(&scene, lasting_arena(), "model", model, &(Error){0}));
    return scene;
}

/* A tetrahedron around each centre. */
static Geometry tetrahedra(const Vec3d *centers, int count, double size)
{
    Geometry model = {.points = array_new(lasting_arena(), VALUE_FLOAT, 4 * count, 3, PLAIN),
                      .faces = index_lists_uniform(lasting_arena(), count, 4)};
    for (int i = 0; i < 4 * count; i++) {
        Vec3d corner = vec3d(i & 1 ? 1 : -1, i & 2 ? 0.1 : -0.1, (i ^ i >> 1) & 1 ? 1 : -1);
        vec3d_store(model.points.data, i, vec3d_add_scaled(centers[i / 4], corner, size));
    }
    return model;
}

static void mark_rigid(Geometry *model, Domain domain, bool numbered)
{
    Array marks =
        geometry_add_attribute(model, lasting_arena(), domain, "rigid", VALUE_INT, 1, PLAIN);
    for (int i = 0; i < marks.count; i++)
        array_ints(&marks, 0)[i] = numbered ? 1 + 1000 * (i / 4) : 1;
}

Test(deform, a_model_of_the_ropes_moves_as_they_do)
{
    Run *rest = run_ok(NULL, JOB(0, RIG("'planks': 20")));
    Scene given = scene_with_model(result_geometry(rest, "ropes"));
    Run *run = run_ok(&given, JOB(9, LIVELY SECONDARY("") DEFORM("")));
    double worst = 0;
    for (int i = 0; i < result_geometry(run, "ropes")->points.count; i++)
        worst = max_d(worst,
                      vec3d_distance(point_of(run, "model", 9, i), point_of(run, "ropes", 9, i)));
    cr_expect_lt(worst, 1e-4);
    cr_expect_eq(result_geometry(run, "cage")->faces.count, 3 * (station_count(run) - 1));
    expect_point(point_of(run, "cage", 9, 250), point_of(run, "ropes", 9, 250), 0, __LINE__);
}

Test(deform, any_model_is_unchanged_at_rest_and_follows_a_rigid_move)
{
    Vec3d centers[50];
    for (uint32_t i = 0; i < COUNT_OF(centers); i++)
        centers[i] = vec3d(10 + 11 * random_signed(i, 0), random_signed(i, 1), random_signed(i, 2));
    Geometry model = tetrahedra(centers, COUNT_OF(centers), 0.2);
    Array normals = geometry_add_attribute(&model, lasting_arena(), DOMAIN_POINT, "normal",
                                           VALUE_FLOAT, 3, PLAIN);
    vec3d_store(normals.data, 0, vec3d(1, 0, 0));
    Scene given = scene_with_model(&model);
    Run *run =
        run_ok(&given,
               JOB(1, RIG("'end': {'frames': [0, 1], 'values': [[20,0,0], [0,0,20]]}") DEFORM("")));
    for (int i = 0; i < model.points.count; i++) {
        Vec3d point = vec3d_load(model.points.data, i);
        expect_at(point_of(run, "model", 0, i), point.x, point.y, point.z, 1e-5);
        expect_at(point_of(run, "model", 1, i), -point.z, point.y, point.x, 1e-4);
    }
    expect_at(vector_of(run, "model", "normal", 1, 0), 0, 0, 1, 1e-4);
}

static double worst_distortion(const Run *run, int key)
{
    double worst = 0;
    for (int i = 0; i < result_geometry(run, "model")->points.count; i++) {
        int next = i / 4 * 4 + (i + 1) % 4;
        worst = max_d(
            worst,
            fabs(vec3d_distance(point_of(run, "model", key, i), point_of(run, "model", key, next)) -
                 vec3d_distance(point_of(run, "model", 0, i), point_of(run, "model", 0, next))));
    }
    return worst;
}

Test(deform, parts_marked_rigid_stay_rigid_and_ride_their_planks)
{
    Run *rest = run_ok(NULL, JOB(0, RIG("'planks': 20")));
    Vec3d centers[] = {point_of(rest, "planks", 0, 8), point_of(rest, "planks", 0, 11),
                       rail_at(rest, 0, LEFT_HAND, 0.45)};
    for (int way = 0; way < 4; way++) {
        Geometry model = tetrahedra(centers, COUNT_OF(centers), 0.4);
        if (way)
            mark_rigid(&model, way == 1 ? DOMAIN_FACE : DOMAIN_POINT, way == 3);
        Scene given = scene_with_model(&model);
        Run *run = run_ok(&given, JOB(9, LIVELY DEFORM("")));
        cr_expect_eq(reported(run, 2, "rigid_parts"), way ? 3 : 0);
        cr_expect(way ? worst_distortion(run, 9) < 1e-5 : worst_distortion(run, 9) > 0.01);
        if (!way)
            continue;
        Vec3d sum = vec3d(0, 0, 0);
        for (int i = 4; i < 8; i++)
            sum = vec3d_add_scaled(sum, point_of(run, "model", 9, i), 0.25);
        expect_point(sum, point_of(run, "planks", 9, 11), 1e-5, __LINE__);
    }
}

Test(deform, a_damaged_bridge_has_a_ribbon_and_its_planks_dangle)
{
    Geometry model = tetrahedra((Vec3d[]){{10, 0, 0}, {10, 30, 0}}, 2, 0.3);
    mark_rigid(&model, DOMAIN_FACE, false);
    Scene given = scene_with_model(&model);
    const char *const kinds[] = {"lost_hand_rope", "cut_hand_rope", "cut_deck_rope"};
    for (int i = 0; i < COUNT_OF(kinds); i++) {
        Run *run =
            run_ok(&given,
                   JOB(0, RIG(STRAIGHT ", 'planks': 5, 'damage': [{'kind': 'dangling_plank'},"
                                       "{'kind': '%s', 'at': 0.1}]") DEFORM("")),
                   kinds[i]);
        cr_expect_eq(result_geometry(run, "cage")->faces.count, i < 2 ? 100 : 300);
        expect_at(point_of(run, "model", 0, 0), 9.7, -0.7, -1.03, 1e-5);
        cr_expect(warned(run, 1, "from the bridge"));
    }
}
