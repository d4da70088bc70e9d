/* Patches, dust and fuzz. */
#include "web/measure.h"

/* The second runs backwards, has uneven points, and rises. */
#define UNEVEN_RAILS                                                                          \
    "{'inputs': {'curves': {'points': {'frames': [1, 2], 'values': "                          \
    "[[[0,0,0],[2,0,0],[2,0,1],[1.9,0,1],[0,0,1]],"                                           \
    " [[0,0,0],[2,0,0],[2,1,1],[1.9,1,1],[0,1,1]]]}, 'curves': [[0,1],[2,3,4]]}}, 'stages': " \
    "[{'kind': '%s', 'params': {%s}}]}"

Test(patches, a_patch_spans_its_curves_untwisted_with_even_uvs_and_follows_them)
{
    const char *choices[] = {"'pairs': [[0, 1]]", "'count': 1"};
    for (int i = 0; i < COUNT_OF(choices); i++) {
        Run *run = run_ok(NULL, UNEVEN_RAILS, "web.patches", choices[i]);
        const Geometry *patch = result_geometry(run, "patches");
        const float *uvs = result_attribute(run, "patches", DOMAIN_CORNER, "uv")->data;
        cr_assert_eq(patch->faces.count, 24 * 8);
        bool starts_on_first = position_of(patch, 0, 0).z == 0;
        cr_assert(starts_on_first || i == 1);
        for (int corner = 0; corner < 4 * 24 * 8; corner++) {
            double u = uvs[2 * corner], v = uvs[2 * corner + 1];
            Vec3d wanted = starts_on_first ? vec3d(2 * u, v, v) : vec3d(2 - 2 * u, 1 - v, 1 - v);
            cr_assert_lt(
                vec3d_distance(position_of(patch, 1, patch->faces.indices[corner]), wanted), 1e-6);
        }
    }
}

Test(patches, a_count_takes_distinct_gaps_and_says_when_there_are_too_few)
{
    Run *run = run_ok(
        NULL, "{'stages': [{'kind': 'sample.orb'}, {'kind': 'web.knit', 'params': {'count': 9}},"
              " {'kind': 'web.patches', 'params': {'count': 5, 'rows': 1, 'columns': 1}}]}");
    const Geometry *patches = result_geometry(run, "patches");
    cr_assert_eq(patches->faces.count, 5);
    cr_assert_eq(array_ints(result_attribute(run, "patches", DOMAIN_FACE, "patch"), 0)[4], 4);
    cr_assert(warned(run_ok(NULL, UNEVEN_RAILS, "web.patches", "'count': 2"), 0, "only 1"));
    expect_refused(NULL, "/stages/0/params/pairs", "no curve 5", UNEVEN_RAILS, "web.patches",
                   "'pairs': [[0, 5]]");
    expect_refused(NULL, "/stages/0/params/pairs", "twice", UNEVEN_RAILS, "web.patches",
                   "'pairs': [[1, 1]]");
    expect_refused(NULL, "/stages/0/params/count", "not both", UNEVEN_RAILS, "web.patches",
                   "'pairs': [[0, 1]], 'count': 1");
}

Test(dust, gathers_in_clumps_and_most_on_level_threads)
{
    Run *run = run_ok(NULL, "{'inputs': {'curves': {'points': [[0,0,0],[9,0,0],[0,0,1],[0,9,1]], "
                            "'curves': [[0,1],[2,3]]}},"
                            " 'stages': [{'kind': 'web.base', 'params': {'segment_length': 0.01}}, "
                            "{'kind': 'web.dust', 'params': {'clump_size': 0.05}}]}");
    const float *dust = result_attribute(run, "curves", DOMAIN_POINT, "dust")->data;
    double means[2] = {0}, least = 1, most = 0;
    for (int curve = 0; curve < 2; curve++)
        for (int place = 0; place <= 900; place++) {
            double value = dust[point_of(web_of(run), curve, place)];
            means[curve] += value / 901;
            least = fmin(least, value);
            most = fmax(most, value);
        }
    cr_assert_eq(web_of(run)->curves.count, 2);
    cr_assert(least >= 0 && least < 0.05 && most > 0.9 && most <= 1);
    cr_assert_float_eq(means[0], 0.5, 0.06);
    cr_assert_float_eq(means[1], 0.2, 0.03);
}

Test(dust, fuzz_is_rooted_on_the_web_follows_it_and_is_not_knitted_to)
{
    Run *run =
        run_ok(NULL, UNEVEN_RAILS, "web.dust",
               "'fuzz': 200, 'fuzz_length': 0.1}}, {'kind': 'web.knit', 'params': {'count': 32");
    const int32_t *parents = curve_ints(run, "parents");
    cr_assert_eq(web_of(run)->curves.count, 234);
    cr_assert_lt(worst_tie(run), 1e-6);
    for (int curve = 2; curve < 202; curve++) {
        double length = span_of(web_of(run), 0, curve);
        cr_assert(parents[2 * curve + 1] == -1 && length > 0.01 && length < 0.1001);
        cr_assert_float_eq(span_of(web_of(run), 1, curve), length, 1e-6);
    }
    for (int end = 2 * 202; end < 2 * 234; end++)
        cr_assert_lt(parents[end], 2);
}
