/* The last generation of a calm web, whose hung threads keep no points. */
#include "web/measure.h"

#include <string.h>

#define BREEZE                                                                                 \
    "{'frames': {'start': 1, 'end': %d}, 'inputs': {'curves': {'points': [[0,0,0],[1,-0.1,0]," \
    " [2,0,0],[0,0,0.3],[1,-0.1,0.3],[2,0,0.3]], 'curves': [[0,1,2],[3,4,5]], 'point_data':"   \
    " {'pin': [1,0,1,1,0,1]}}%s}, 'stages': [{'kind': 'web.knit', 'params': {%s}}, {'kind':"   \
    " 'web.animate', 'params': {'wind': [0,0,2], 'turbulence': 2, %s}}]}"
#define WALL                                                                                 \
    ", 'collider': {'points': [[0,-1,0.2],[2,-1,0.2],[2,-0.07,0.2],[0,-0.07,0.2]], 'faces':" \
    " [[0,1,2,3]]}"
#define LAZY "'check_crossings': false"

static bool has_same_values(const Array *a, const Array *b)
{
    return memcmp(a->data, b->data, array_sample_bytes(a) * (size_t)a->keys.count) == 0;
}

/* A recount makes every thread keep its points. The last web is too large for a cache. */
Test(hung, threads_are_the_same_whether_or_not_they_keep_their_points)
{
    static const struct {
        int end;
        const char *prop, *knit;
    } cases[] = {{8, "", "'count': 900"},
                 {8, WALL, "'count': 900, 'tatters': 0.1"},
                 {8, WALL, "'count': 900, 'segments': 9, 'generations': 2"},
                 {3, "", "'count': 150000, 'generations': 2"}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        Run *lazy = run_ok(NULL, BREEZE, cases[i].end, cases[i].prop, cases[i].knit, LAZY);
        Run *kept = run_ok(NULL, BREEZE, cases[i].end, cases[i].prop, cases[i].knit,
                           "'check_crossings': true");
        cr_assert(has_same_values(&web_of(lazy)->points, &web_of(kept)->points), "case %d", i);
        cr_assert(has_same_values(result_attribute(lazy, "curves", DOMAIN_POINT, "torn"),
                                  result_attribute(kept, "curves", DOMAIN_POINT, "torn")));
        cr_assert(has_same_values(result_attribute(lazy, "curves", DOMAIN_CURVE, "loose"),
                                  result_attribute(kept, "curves", DOMAIN_CURVE, "loose")));
        cr_assert(!*cases[i].prop || reported(lazy, 1, "max_simulated_threads") > 0);
    }
}

/* Native threads leave a result's zeros as they find them, and OpenCL writes them all. */
Test(hung, tears_are_written_whether_or_not_the_frame_starts_cleared)
{
    const char *request =
        arena_printf(lasting_arena(), BREEZE, 6, "", "'count': 900", LAZY ", 'give': 0.01");
    Run *run = run_ok(NULL, "%s", request);
    const Array *torn = result_attribute(run, "curves", DOMAIN_POINT, "torn");
    int first = 0, last = 0;
    for (int point = torn->count - 7 * 100; point < torn->count; point++) {
        first += array_ints(torn, 0)[point] != 0;
        last += array_ints(torn, 5)[point] != 0;
    }
    cr_expect(first == 0 && last > 0, "%d, then %d", first, last);
    expect_same_bytes_everywhere(NULL, "%s", request);
}

/* Natively they are hung eight at a time, by code that knows which axis is up. */
Test(hung, threads_are_the_same_everywhere_with_z_up)
{
    const char *request = arena_printf(lasting_arena(), BREEZE, 3, WALL, "'count': 3000", LAZY);
    expect_same_bytes_everywhere(NULL, "{'up': 'z', %s", request + 1);
}

Test(hung, the_reported_stretch_is_that_of_the_worst_segment)
{
    const char *knits[] = {"'count': 900", "'count': 900, 'segments': 11, 'sag': 0.6"};
    for (int i = 0; i < COUNT_OF(knits); i++) {
        Run *run = run_ok(NULL, BREEZE, 6, "", knits[i], "'give': 10");
        const Geometry *web = web_of(run);
        double worst = 0;
        for (int curve = base_count(run); curve < web->curves.count; curve++)
            for (int at = 1; at < index_list_length(&web->curves, curve); at++)
                for (int key = 1; key < web->points.keys.count; key++) {
                    double was = vec3d_distance(curve_point(web, 0, curve, at - 1),
                                                curve_point(web, 0, curve, at));
                    double is = vec3d_distance(curve_point(web, key, curve, at - 1),
                                               curve_point(web, key, curve, at));
                    worst = was > 1e-4 ? max_d(worst, is / was - 1) : worst;
                }
        cr_assert_gt(worst, 0.01);
        cr_assert_float_eq(reported(run, 1, "max_thread_stretch"), worst, 1e-3);
    }
}

Test(hung, chunks_and_subframes_equal_the_shot)
{
    expect_chunk_equals_shot(NULL, 4, 6, 0.5, BREEZE, 8, WALL, "'count': 400", LAZY);
    expect_chunk_resumes(1, 4, BREEZE, 8, WALL, "'count': 400", LAZY);
}

Test(hung, a_thread_that_sags_out_of_range_is_refused)
{
    expect_refused(
        NULL, "/stages/0", "no usable result",
        "{'frames': {'start': 1, 'end': 2}, 'inputs': {'curves': {'points': [[-2e8,0,0],[2e8,0,0],"
        " [-1e8,0,0],[0,0,0],[1e8,0,0]], 'curves': [[0,1],[2,3,4]], 'point_data': {'pin':"
        " [1,1,0,0,0]}, 'curve_data': {'generation': [0,1], 'parents': [[-1,-1],[0,0]], 'parent_u':"
        " [[0,0],[0.25,0.75]], 'sag': [0,10]}}}, 'stages': [{'kind': 'web.animate'}]}");
}

Test(races, a_calm_web_brushes_a_wall)
{
    Run *native = run_ok(NULL, BREEZE, 3, WALL, "'count': 40", "'substeps': 1");
    if (!opencl_is_tested())
        return;
    char *request = arena_printf(lasting_arena(), BREEZE, 3, WALL, "'count': 40", "'substeps': 1");
    Run *other = run_with(&(RunOptions){.device = "opencl", .options.gpu_layout = true}, request);
    cr_assert(other->ok, "%s", other->error.message);
    cr_assert(same_result_bytes(native, other));
}
