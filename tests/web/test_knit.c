#include "web/measure.h"

#define KNIT_RAILS "{'inputs': {" RAILS "}, 'stages': [{'kind': 'web.knit', 'params': {%s}}]}"
#define KNIT_POINTS                                                                              \
    "{'inputs': {'curves': {'points': %s, 'curves': [[0,1]]}}, 'stages': [{'kind': 'web.knit', " \
    "'params': {'count': 60, 'shape': '%s'}}]}"

static double level_span(const Geometry *web, int curve)
{
    Vec3d chord = vec3d_sub(curve_point(web, 0, curve, -1), curve_point(web, 0, curve, 0));
    return hypot(chord.x, chord.z);
}

static double fall_at(const Geometry *web, int curve, int place, double t)
{
    return lerp_d(curve_point(web, 0, curve, 0).y, curve_point(web, 0, curve, -1).y, t) -
           curve_point(web, 0, curve, place).y;
}

Test(knit, adds_the_count_after_the_given_curves_each_tied_to_earlier_generations)
{
    Run *run = run_ok(NULL, KNIT_RAILS, "'count': 700, 'reach': 1.5");
    const Geometry *web = web_of(run);
    const int32_t *generations = curve_ints(run, "generation"),
                  *parents = curve_ints(run, "parents");
    const float *widths = result_attribute(run, "curves", DOMAIN_POINT, "width")->data;
    cr_assert_eq(web->curves.count, 702);
    cr_assert_eq(base_count(run), 2);
    cr_assert_eq(position_of(web, 0, 3).x, 2);
    cr_assert_gt(generations[701], 3);
    for (int end = 4; end < 2 * 702; end++) {
        cr_assert_lt(generations[parents[end]], generations[end / 2]);
        cr_assert_lt(widths[point_of(web, end / 2, 0)], widths[point_of(web, parents[end], 0)]);
        int generation = generations[end / 2];
        cr_assert_leq(span_of(web, 0, end / 2), 1.5 * pow(0.83, generation - 1) + 1e-6);
        cr_assert_gt(span_of(web, 0, end / 2), 0);
    }
    cr_assert_lt(worst_tie(run), 1e-6);
    cr_assert_eq(reported(run, 0, "shortfall"), 0);
}

Test(knit, threads_are_the_papers_parabola)
{
    const Geometry *by_sag =
        web_of(run_ok(NULL, KNIT_RAILS, "'count': 99, 'sag': 0.2, 'segments': 4"));
    const Geometry *by_factor =
        web_of(run_ok(NULL, KNIT_RAILS, "'count': 99, 'gravity_factor': 1, 'segments': 4"));
    for (int curve = 2; curve < 101; curve++)
        for (int place = 1; place < 4; place++) {
            double t = place / 4.0, u = level_span(by_factor, curve);
            cr_assert_float_eq(fall_at(by_sag, curve, place, t),
                               0.8 * t * (1 - t) * level_span(by_sag, curve), 1e-6);
            cr_assert_float_eq(fall_at(by_factor, curve, place, t), u * u * t * (1 - t) / 4, 1e-6);
        }
}

/* cosh(z) - 1 = z at this z, so a level catenary with it sags by half its span. */
Test(knit, a_level_catenary_is_a_cosh_with_the_same_sag)
{
    const double z = 1.616137513774314;
    const Geometry *web =
        web_of(run_ok(NULL, KNIT_RAILS,
                      "'count': 30, 'sag': 0.5, 'segments': 8, 'shape': 'catenary', 'reach': 2"));
    for (int curve = 2; curve < 32; curve++)
        for (int place = 0; place <= 8; place++) {
            double span = level_span(web, curve), radius = span / (2 * z);
            Vec3d offset =
                vec3d_sub(curve_point(web, 0, curve, place), curve_point(web, 0, curve, 0));
            double x = hypot(offset.x, offset.z) - span / 2;
            cr_assert_float_eq(offset.y, radius * (cosh(x / radius) - cosh(z)), 2e-5);
        }
}

static void expect_starts_with(const Run *whole, const Run *part)
{
    const Geometry *web = web_of(part);
    cr_assert_gt(web_of(whole)->points.count, web->points.count);
    cr_assert_arr_eq(web_of(whole)->points.data, web->points.data, 12 * (size_t)web->points.count);
    for (const Attribute *at = web->attributes; at < web->attributes + web->attribute_count; at++)
        cr_assert_arr_eq(result_attribute(whole, "curves", at->domain, at->name)->data,
                         at->array.data, 4 * array_sample_size(&at->array), "%s", at->name);
}

Test(knit, more_threads_or_a_second_knit_move_none)
{
    Run *few = run_ok(NULL, KNIT_RAILS, "'count': 150"),
        *more = run_ok(NULL, KNIT_RAILS, "'count': 2100");
    expect_starts_with(more, few);
    expect_starts_with(run_ok(NULL, KNIT_RAILS, "'count': 2500"), more);
    Run *again =
        run_ok(NULL, KNIT_RAILS, "'count': 150}}, {'kind': 'web.knit', 'params': {'count': 200");
    expect_starts_with(again, few);
    cr_assert_eq(web_of(again)->curves.count, 352);
    cr_assert_gt(curve_ints(again, "generation")[152], curve_ints(again, "generation")[151]);
    cr_assert_lt(worst_tie(again), 1e-6);
    cr_assert_eq(web_of(run_ok(NULL, KNIT_RAILS, "'count': 0"))->curves.count, 2);
}

Test(knit, only_the_chosen_curves_are_knitted)
{
    Run *run = run_ok(NULL, "{'stages': [{'kind': 'sample.orb'}, {'kind': 'web.knit', 'params': "
                            "{'count': 200, 'curves': [0, 1]}}]}");
    const int32_t *parents = curve_ints(run, "parents");
    for (int base = base_count(run), end = 2 * base; end < 2 * (base + 200); end++)
        cr_assert(parents[end] < 2 || parents[end] >= base);
}

Test(knit, starts_are_spread_by_length_however_the_curves_are_divided)
{
    Run *run =
        run_ok(NULL, "{'inputs': {'curves': {'points': "
                     "[[0,0,0],[0.1,0,0],[0.2,0,0],[4,0,0],[0,0,0.1],[4,0,0.1]],"
                     " 'curves': [[0,1,2,3],[4,5]]}}, 'stages': [{'kind': 'web.knit', 'params':"
                     " {'count': 2000, 'generations': 1, 'patchiness': 0, 'reach': 0.3}}]}");
    int on_left = 0;
    for (int curve = 2; curve < 2002; curve++)
        on_left += curve_point(web_of(run), 0, curve, 0).x < 2;
    cr_assert_float_eq(on_left, 1000, 80);
}

Test(knit, no_thread_passes_through_the_collider)
{
    const char *job =
        "{'inputs': {" RAILS
        ", 'wall': {'points': [[0.5,-1,0.5],[1.5,-1,0.5],[1.5,1,0.5],[0.5,1,0.5]],"
        " 'faces': [[0,1,2,3]]}}, 'outputs': ['curves', 'wall'], 'stages': [{'kind': 'web.knit', %s"
        " 'params': {'count': 1000, 'reach': 2}}]}";
    Run *blind = run_ok(NULL, job, ""), *run = run_ok(NULL, job, "'in': {'collider': 'wall'},");
    cr_assert_gt(count_crossings(web_of(blind), 2, 1002, result_geometry(run, "wall"), 0), 100);
    cr_assert_eq(count_crossings(web_of(run), 2, 1002, result_geometry(run, "wall"), 0), 0);
    cr_assert_eq(reported(run, 0, "shortfall"), 0);
}

Test(knit, a_vertical_thread_gives_vertical_threads)
{
    for (int shape = 0; shape < 2; shape++) {
        const Geometry *web =
            web_of(run_ok(NULL, KNIT_POINTS, "[[0,0,0],[0,1,0]]", shape ? "catenary" : "parabola"));
        for (int point = 0; point < web->points.count; point++) {
            Vec3d at = position_of(web, 0, point);
            cr_assert(hypot(at.x, at.z) < 1e-6 && at.y > -1e-4 && at.y < 1 + 1e-4);
        }
    }
}

Test(knit, threads_with_nowhere_to_go_are_reported)
{
    Run *run = run_ok(NULL, KNIT_RAILS, "'count': 40, 'reach': 1e-9");
    cr_assert_eq(reported(run, 0, "shortfall"), 40);
    cr_assert(warned(run, 0, "no free span"));
}

Test(knit, refusals_name_their_cause)
{
    expect_refused(NULL, "/stages/0/in/curves", "no length", KNIT_POINTS, "[[1,1,1],[1,1,1]]",
                   "parabola");
    expect_refused(NULL, "/stages/0/params/curves", "no curve 2", KNIT_RAILS, "'curves': [2]");
    expect_refused(NULL, "/stages/0/params/gravity_factor", "not both", KNIT_RAILS,
                   "'sag': 1, 'gravity_factor': 1");
    expect_refused(NULL, "/stages/0", "limit", KNIT_RAILS, "'count': 100000000, 'segments': 200");
}
