/* Cords that meet themselves and one another. */
#include "cord/scenes.h"

#define FREE "{'inputs':{'guide':%s},'stages':[{'kind':'cord.wrap','params':{%s}}]}"

/* A lace goes round two rails that close, and crosses itself between them. Its guide's first and
 * last segments bow out of its plane, the last by `bow`. */
static Run *run_lace(double bow, const char *params)
{
    const char *rails[2], *guides[2];
    for (int key = 0; key < 2; key++) {
        double x = 0.04 - 0.02 * key;
        rails[key] = "";
        for (int point = 0; point < 16; point++)
            rails[key] = TEXT("%s%c[%g,%g,%g]", rails[key], point ? ',' : '[',
                              (point < 8 ? x : -x) + 0.005 * cos(point * PI_D / 2),
                              0.005 * sin(point * PI_D / 2), point % 8 < 4 ? -0.03 : 0.03);
        guides[key] = TEXT(
            "[[%g,0.05,0],[0.0125,0.031,%g],[%g,0.012,0],[%g,-0.02,0],[%g,-0.02,0],[%g,0.012,0],"
            "[-0.0125,0.031,%g],[%g,0.05,0]]",
            -x, -bow, x + 0.025, x + 0.025, -x - 0.025, -x - 0.025, bow, x);
    }
    return wrap(TEXT("{'points':{'frames':[1,24],'values':[%s,%s]},'curves':[[0,1,2,3,4,5,6,7]]}",
                     guides[0], guides[1]),
                TEXT("{'points':{'frames':[1,24],'values':[%s],%s]]},'faces':[[0,1,5,4],[1,2,6,5],["
                     "2,3,7,6],[3,0,4,7],"
                     "[8,9,13,12],[9,10,14,13],[10,11,15,14],[11,8,12,15]]}",
                     rails[0], rails[1]),
                params);
}

Test(cord_strands, a_lace_crosses_on_the_side_of_its_guide_and_never_swaps)
{
    const double bows[] = {0, 0.0002, -0.0002, 0.01, -0.01};
    for (int i = 0; i < COUNT_OF(bows); i++) {
        Run *run = run_lace(bows[i],
                            i < 3 ? "'radius':0.002" : "'radius':0.002,'tighten':true,'points':96");
        double side = bows[i], heights[2];
        for (int key = 0; key < 24; key++) {
            Line lace = cord_line(run, key);
            cr_assert_eq(crossing_heights(lace, lace, heights, 2), 1);
            side = side != 0 ? side : heights[0];
            cr_assert_float_eq(side > 0 ? heights[0] : -heights[0], 0.0042, 0.0004,
                               "bow %g, key %d: %g", bows[i], key, heights[0]);
        }
    }
}

Test(cord_strands, a_string_is_drawn_through_another_if_its_guide_went_behind)
{
    for (int i = 0; i < 6; i++) {
        double side = i % 2 ? -1 : 1, ends = side * 0.02 * (2 - (i - i % 2));
        Run *run = run_ok(NULL, FREE,
                          TEXT("{'points':[[-1,0,0],[1,0,0],[-0.3,-1,%g],[0,0,%g],[0.3,1,%g]],'"
                               "curves':[[0,1],[2,3,4]]}",
                               -ends, 0.3 * side, -ends),
                          "'radius':0.01");
        double heights[2];
        cr_assert_eq(crossing_heights(nth_cord_line(run, 1, 0), cord_line(run, 0), heights, 2), 1);
        cr_expect_float_eq(side * heights[0], i < 4 ? 0.02 : 0.04, 0.002, "%d: %g", i, heights[0]);
    }
}

static void expect_on_top(const Run *run, int upper, double least)
{
    Line over = nth_cord_line(run, upper, 0), under = nth_cord_line(run, !upper, 0);
    int crossings = 0;
    for (int i = 0; i < over.count; i++)
        for (int j = 0; j < under.count; j++) {
            Vec3d a = over.points[i], b = under.points[j];
            double turn = atan2(a.x * b.z - a.z * b.x, a.x * b.x + a.z * b.z);
            if (hypot(turn, a.y - b.y) < 0.04 && hypot(b.x, b.z) < 1.2) {
                cr_assert_gt(hypot(a.x, a.z) - hypot(b.x, b.z), least, "cord %d at height %g",
                             upper, a.y);
                crossings++;
            }
        }
    cr_expect_geq(crossings, 2);
}

Test(cord_strands, of_two_that_cross_on_a_post_the_one_with_the_outer_guide_is_on_top)
{
    const double radii[] = {1.9, 2, 2.1};
    for (int i = 0; i < 2 * COUNT_OF(radii); i++) {
        Helix both[] = {
            {.radius = radii[i / 2], .turns = 2, .rise = 6, .steps = 32},
            {{0, 6, 0}, .radius = 2, .turns = 2, .rise = -6, .phase = 0.45, .steps = 24}};
        Run *run = wrap(helix_guides(both, 2, false), prism(24, 1, -3, 9),
                        i % 2 ? "'width':0.4" : "'radius':0.1");
        expect_on_top(run, radii[i / 2] <= 2, i % 2 ? 0.004 : 0.18);
        if (i % 2)
            cr_expect_eq(soup_self_crossings(soup_of(run, "ribbons", 0)), 0, "%d", i);
        else
            cr_expect_gt(line_distance(cord_line(run, 0), nth_cord_line(run, 1, 0)), 0.195);
    }
}

Test(cord_strands, cords_on_one_guide_lie_side_by_side)
{
    enum { CORDS = 4 };
    Helix same[CORDS];
    for (int i = 0; i < CORDS; i++)
        same[i] = (Helix){{0, 0.01 * i, 0}, .radius = 2, .turns = 1.5, .rise = 3, .steps = 16};
    Run *run = wrap(helix_guides(same, CORDS, false), prism(16, 1, -3, 9), "'radius':0.05");
    for (int i = 0; i < CORDS; i++) {
        Line cord = nth_cord_line(run, i, 0),
             middle = {cord.count / 2, cord.points + cord.count / 4};
        cr_expect_gt(line_clearance(cord, soup_of(run, "collider", 0), 0.05), 0.0475);
        for (int other = 0; other < i; other++) {
            Line under = nth_cord_line(run, other, 0);
            cr_expect_gt(line_distance(middle, under), 0.095, "%d and %d", i, other);
            cr_expect_gt(cord.points[cord.count / 2].y, under.points[cord.count / 2].y);
        }
    }
}

Test(cord_strands, a_bandage_lies_in_layers)
{
    const double widths[] = {0.5, 1};
    for (int i = 0; i < COUNT_OF(widths); i++) {
        const char *guide =
            helix_guide((Helix){.radius = 3, .turns = 4, .rise = 2.4 * widths[i], .steps = 24});
        Run *run = wrap(guide, prism(24, 1, -3, 9), TEXT("'width':%g", widths[i]));
        Soup ribbon = soup_of(run, "ribbons", 0);
        cr_expect_eq(soup_self_crossings(ribbon), 0, "%g", widths[i]);
        cr_expect_eq(soup_crossings(ribbon, soup_of(run, "collider", 0)), 0);
        Line cord = cord_line(run, 0);
        for (int point = cord.count / 4; point < 3 * cord.count / 4; point++)
            cr_assert_lt(hypot(cord.points[point].x, cord.points[point].z), 1 + 0.25 * widths[i]);
        Run *merged =
            wrap(guide, prism(24, 1, -3, 9), TEXT("'width':%g,'separate':false", widths[i]));
        cr_expect_gt(soup_self_crossings(soup_of(merged, "ribbons", 0)), 0);
    }
}

/* The furthest that the middle of a cord is from the collider, leaving out its two tails. */
static double greatest_height(const Run *run, int cord, int key)
{
    Line line = nth_cord_line(run, cord, key);
    Soup collider = soup_of(run, "collider", key);
    double most = 0;
    for (int point = line.count / 8; point < 7 * line.count / 8; point += 4)
        most = fmax(most, line_clearance((Line){2, line.points + point}, collider, 0.1));
    return most;
}

/* Alone, a ribbon is up to five thicknesses off this post, where it bridges the flutes. */
Test(cord_strands, ribbons_that_overlap_on_a_turned_post_stay_close_to_it)
{
    const struct {
        int guides, turns;
        double width, sway;
        const char *params;
    } cases[] = {{2, 4, 0.09, 0, ""}, {2, 3, 0.15, 0, ""},   {1, 8, 0.13, 0, ""},
                 {3, 3, 0.09, 0, ""}, {2, 4, 0.11, 0.8, ""}, {2, 4, 0.09, 0, ",'tighten':true"}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        int keys = cases[i].sway > 0 ? 2 : 1;
        Run *run = run_ok(
            NULL,
            "{'frames':{'start':1,'end':%d},'outputs':['curves','collider','ribbons'],"
            "'stages':[{'kind':'sample.post','params':{'columns':24,'rows':24,"
            "'guides':%d,'turns':%d,'sway':{'frames':[1,2],'values':[0,%g]}}},"
            "{'kind':'cord.wrap','params':{'width':%g%s}},{'kind':'curves.ribbons'}]}",
            keys, cases[i].guides, cases[i].turns, cases[i].sway, cases[i].width, cases[i].params);
        Soup ribbons = soup_of(run, "ribbons", keys - 1);
        cr_expect_eq(soup_self_crossings(ribbons), 0, "case %d", i);
        cr_expect_eq(soup_crossings(ribbons, soup_of(run, "collider", keys - 1)), 0, "case %d", i);
        for (int cord = 0; cord < cases[i].guides; cord++) {
            double layers = greatest_height(run, cord, keys - 1) / (0.02 * cases[i].width);
            cr_expect_lt(layers, 10, "case %d, cord %d: %g", i, cord, layers);
        }
    }
}

Test(cord_strands, a_long_bandage_is_no_thicker_at_its_end)
{
    Run *run = wrap(helix_guide((Helix){.radius = 3, .turns = 12, .rise = 3.6, .steps = 24}),
                    prism(48, 1, -3, 9), "'width':0.5");
    cr_expect_eq(soup_self_crossings(soup_of(run, "ribbons", 0)), 0);
    cr_expect_lt(greatest_height(run, 0, 0), 3 * 0.02 * 0.5);
}

Test(cord_strands, a_part_that_is_cut_off_pushes_nothing)
{
    const char *guides =
        "{'points':[[-1,0,0],[0.5,0,0],[0,-2,0.001],[0,1,0.001]],'curves':[[0,1],[2,3]]}";
    Line first = cord_line(run_ok(NULL, FREE, guides, "'radius':0.01,'length':1.5"), 0);
    for (int i = 0; i < first.count; i++)
        cr_assert_float_eq(first.points[i].z, 0, 1e-4);
}

Test(cord_strands, a_cord_that_runs_on_past_its_guide_meets_others)
{
    const char *guides =
        "{'points':[[-1,0,0],[1,0,0],[0,-1,0.001],[0,-0.5,0.001]],'curves':[[0,1],[2,3]]}";
    Run *run = run_ok(NULL, FREE, guides, "'radius':0.01,'length':2");
    cr_expect_gt(line_distance(cord_line(run, 0), nth_cord_line(run, 1, 0)), 0.019);
    cr_expect_float_eq(line_length(nth_cord_line(run, 1, 0)), 2, 1e-3);
}

Test(cord_strands, they_give_the_same_bytes_everywhere)
{
    const char *guides = "{'points':[[-1,0,0],[1,0,0],[0,-1,0],[0,1,0]],'curves':[[0,1],[2,3]]}";
    expect_same_bytes_everywhere(NULL, FREE, guides, "'radius':0.1,'points':8");
    expect_same_bytes_everywhere(NULL, FREE, guides, "'width':0.3,'points':8");
}
