#include "chain/measure.h"
#include "lib/catenary.h"

static const Vec3 down = {0, -1, 0};

Test(catenary, follows_the_hyperbolic_cosine)
{
    Vec3 from = vec3(-1, (float)cosh(1), 0), to = vec3(2, (float)cosh(2), 0);
    float slack = (float)(sinh(1) + sinh(2)) / vec3_distance(from, to) - 1;
    Catenary catenary = catenary_hang(from, to, down, slack);
    for (int step = 0; step <= 10; step++) {
        float t = (float)step / 10;
        Vec3 point = catenary_point(catenary, t), tangent = catenary_tangent(catenary, t);
        expect_near(point.y, cosh((double)point.x), 1e-5);
        expect_near(sinh((double)point.x) + sinh(1), t * (sinh(1) + sinh(2)), 1e-5);
        expect_near(tangent.y / tangent.x, sinh((double)point.x), 1e-4);
    }
}

Test(catenary, reaches_its_end_however_taut_or_steep)
{
    const float slacks[] = {0, 1e-6f, 0.015f, 0.03f, 2, 50};
    const Vec3 ends[] = {{2, 0, 0}, {1, 1, 1}, {0, -1, 0}, {1e-4f, 1, 0}, {0, 0, 0}};
    for (int end = 0; end < COUNT_OF(ends); end++) {
        for (int slack = 0; slack < COUNT_OF(slacks); slack++) {
            Catenary catenary = catenary_hang(vec3(0, 0, 0), ends[end], down, slacks[slack]);
            expect_below(vec3_distance(catenary_point(catenary, 1), ends[end]), 1e-5);
        }
    }
}

Test(catenary, sags_as_asked)
{
    const float sags[] = {0.001f, 0.05f, 0.3f, 1, 10};
    for (int i = 0; i < COUNT_OF(sags); i++) {
        Catenary catenary =
            catenary_hang(vec3(0, 0, 0), vec3(1, 0, 0), down, catenary_slack_for_sag(sags[i]));
        expect_near(-catenary_point(catenary, 0.5f).y / sags[i], 1, 1e-4);
    }
}
