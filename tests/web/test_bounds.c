/* Inputs on which a search could cost far more than it does on a usual web. */
#include "stages/web/segments.h"
#include "web/measure.h"
#include "web/nearest.h"

#include "geometry/plain_distance.h"

/* Lines that start anywhere in a unit cube, and are about `length` long. */
static Geometry tangle(int count, float length)
{
    Geometry lines = {.points = array_new(lasting_arena(), VALUE_FLOAT, 2 * count, 3, PLAIN),
                      .curves = index_lists_uniform(lasting_arena(), count, 2)};
    for (uint32_t i = 0; i < (uint32_t)count; i++) {
        Vec3 from = vec3(random_unit(i, 10), random_unit(i, 11), random_unit(i, 12));
        vec3_store(lines.points.data, 2 * i, from);
        vec3_store(lines.points.data, 2 * i + 1,
                   vec3_add_scaled(from, random_direction(i), length));
    }
    return lines;
}

typedef struct {
    double visits, distance, true_distance; /* means */
} Searches;

static Searches search(int count, float length)
{
    Geometry lines = tangle(count, length);
    Segments segments = {0};
    for (int curve = 0; curve < count; curve++)
        segments_add_curve(&segments, &lines.curves, curve, lasting_arena());
    BvhTree tree;
    Error error;
    cr_assert(
        segments_tree(&segments, &lines.curves, lines.points.data, lasting_arena(), &tree, &error));
    Searches means = {0};
    for (uint32_t i = 0; i < 50; i++) {
        Vec3 point = vec3(random_unit(i, 1), random_unit(i, 2), random_unit(i, 3));
        Nearest found = nearest_segment(bvh_view(tree.nodes, tree.leaves), point, BVH_FAR, 0);
        double least = INFINITY;
        for (int curve = 0; curve < count; curve++)
            least = fmin(least, plain_triangle_distance(curve_point(&lines, 0, curve, 0),
                                                        curve_point(&lines, 0, curve, 1),
                                                        curve_point(&lines, 0, curve, 1),
                                                        vec3d_widen(point)));
        Vec3d at = vec3d_lerp(curve_point(&lines, 0, found.segment, 0),
                              curve_point(&lines, 0, found.segment, 1), found.along);
        cr_assert_float_eq(vec3d_distance(at, vec3d_widen(point)), found.distance, 1e-6);
        means.visits += found.visits / 50.0;
        means.distance += found.distance / 50.0;
        means.true_distance += least / 50;
    }
    return means;
}

Test(bounds, the_nearest_segment_is_exact_in_a_web_and_costs_no_more_in_a_larger_tangle)
{
    Searches web = search(20000, 0.03f), small = search(5000, 1), large = search(40000, 1);
    cr_assert_float_eq(web.distance, web.true_distance, 1e-7);
    cr_assert_leq(large.visits, 1.2 * small.visits);
    cr_assert_lt(large.distance, 0.03);
}

Test(bounds, a_tangle_is_knitted_evenly)
{
    Scene scene = {0};
    Geometry lines = tangle(4000, 1);
    Error error;
    cr_assert(scene_set(&scene, lasting_arena(), "curves", &lines, &error));
    Run *run = run_ok(&scene, "{'stages': [{'kind': 'web.knit', 'params': {'count': 4000}}]}");
    int ties[4000] = {0}, used = 0;
    for (int curve = 4000; curve < 8000; curve++)
        used += !ties[curve_ints(run, "parents")[2 * curve + 1]]++;
    /* Drawn quite evenly, the far ends would use 1 - 1/e of the lines. */
    cr_assert_gt(used, 2000);
    cr_assert_eq(reported(run, 0, "shortfall"), 0);
}

/* A floor and a wall, over and over, each copy with points of its own that stray by `jitter`. */
static Run *grow_on_copies(int copies, float jitter)
{
    const float corners[] = {0, 0, 0, 0, 0, 1, 1, 0, 1, 1, 0, 0,
                             0, 0, 0, 0, 1, 0, 0, 1, 1, 0, 0, 1};
    Geometry prop = {.points = array_new(lasting_arena(), VALUE_FLOAT, 8 * copies, 3, PLAIN),
                     .faces = index_lists_uniform(lasting_arena(), 2 * copies, 4)};
    for (int i = 0; i < 24 * copies; i++)
        array_floats(&prop.points, 0)[i] = corners[i % 24] + jitter * random_signed(1, (uint32_t)i);
    return run_ok(&(Scene){1, &(SceneItem){"collider", prop}},
                  "{'stages': [{'kind': 'web.grow'}]}");
}

Test(bounds, copies_of_a_props_faces_change_nothing)
{
    cr_assert(same_result_bytes(grow_on_copies(1, 0), grow_on_copies(20000, 0)));
}

Test(bounds, the_more_faces_nearly_coincide_the_fewer_sites_are_tried)
{
    Run *few = grow_on_copies(400, 1e-6f), *many = grow_on_copies(3200, 1e-6f);
    cr_assert_leq(3200 * reported(many, 0, "sites_tried"),
                  1.25 * 400 * reported(few, 0, "sites_tried"));
    cr_assert(warned(many, 0, "lie on one another"));
    cr_assert_gt(reported(many, 0, "sheets"), 2);
}
