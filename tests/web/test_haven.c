/* Havens, against points that are scattered over every triangle and along every thread. */
#include "geometry/bvh.h"
#include "lib/random.h"
#include "silk/clearing.h"
#include "web/measure.h"

enum { SIDE = 41, POINTS = SIDE * SIDE, TRIANGLES = 2 * (SIDE - 1) * (SIDE - 1), SEGMENTS = 6 };

static const SilkStep step = {.clearance = 1e-3f};
static const Vec3 down = {0, -1, 0};

typedef struct {
    float points[3 * POINTS];
    int32_t corners[3 * TRIANGLES];
    Bvh bvh;
} Ground;

/* It slopes, so that no box can lie close to it. */
static float height_at(float x, float z, float bumps)
{
    return 0.5f * x + 0.3f * z + bumps * sinf(40 * x) * sinf(31 * z);
}

static const Ground *ground_new(float bumps, Vec3 centre)
{
    Ground *ground = ARENA_NEW(lasting_arena(), Ground);
    int32_t *corner = ground->corners;
    for (int point = 0; point < POINTS; point++) {
        int row = point / SIDE, column = point % SIDE;
        float x = 0.01f * (float)row - 0.2f, z = 0.01f * (float)column - 0.2f;
        vec3_store(ground->points, point, vec3_add(centre, vec3(x, height_at(x, z, bumps), z)));
        const int steps[] = {0, 1, SIDE, 1, SIDE + 1, SIDE};
        for (int i = 0; i < 6 && row < SIDE - 1 && column < SIDE - 1; i++)
            *corner++ = point + steps[i];
    }
    BvhTree tree;
    cr_assert(
        bvh_build(ground->corners, TRIANGLES, ground->points, lasting_arena(), &tree, &(Error){0}));
    bvh_refit(&tree, ground->points);
    ground->bvh = bvh_view(tree.nodes, tree.leaves);
    return ground;
}

static Arc arc_above(uint32_t seed, float bumps, Vec3 centre)
{
    float x = 0.2f * random_signed(seed, 0), z = 0.2f * random_signed(seed, 1);
    Vec3 ends[2];
    for (uint32_t side = 0; side < 2; side++) {
        x += 0.05f * random_signed(seed, 2 + side);
        z += 0.05f * random_signed(seed, 4 + side);
        float lift = 0.04f * random_unit(seed, 6 + side);
        ends[side] = vec3_add(centre, vec3(x, height_at(x, z, bumps) + lift, z));
    }
    return (Arc){ends[0], ends[1], 0.06f * random_unit(seed, 8)};
}

static Vec3 arc_point(Arc arc, double t)
{
    return vec3_add_scaled(vec3_lerp(arc.from, arc.to, (float)t), down,
                           (float)(arc.droop * t * (1 - t)));
}

typedef struct {
    Haven haven;
    Walls walls;
    bool has_walls;
} Place;

static Place place_round(const Ground *ground, Arc arc)
{
    Place place = {0};
    Vec3x8 samples = arc_samples(arc, down, 1.0f / SEGMENTS);
    place.has_walls =
        haven_find(&place.haven, &place.walls, ground->bvh, &step, &samples, 0, 0) & HAS_WALLS;
    return place;
}

static double depth_in(const Place *place, Vec3 point)
{
    double depth = INFINITY, above[3];
    for (int axis = 0; axis < 3; axis++) {
        double own = vec3_component(point, axis);
        above[axis] = own - vec3_component(place->haven.low, axis);
        depth = min_d(depth, min_d(above[axis], vec3_component(place->haven.high, axis) - own));
    }
    const Walls *walls = &place->walls;
    for (int i = 0; i < HAVEN_WALLS && place->has_walls; i++)
        depth = min_d(depth, above[0] * walls->x[i] + above[1] * walls->y[i] +
                                 above[2] * walls->z[i] - walls->offsets[i]);
    return depth;
}

static bool is_sheltered(const Place *place, Arc arc)
{
    Berth berth = usual_berth(&step);
    return is_in_box(&place->haven, arc, down, berth.inner) &&
           (!place->has_walls ||
            is_within_walls(&place->haven, &place->walls, arc, down, 1.0f / SEGMENTS, berth));
}

static double deepest_ground(const Ground *ground, const Place *place, uint32_t seed)
{
    double deepest = -INFINITY;
    for (uint32_t i = 0; i < 3 * TRIANGLES; i++) {
        const int32_t *corners = ground->corners + i / 3 * 3;
        Vec3 corner = vec3_load(ground->points, ground->corners[i]);
        Vec3 inside = vec3_lerp(vec3_lerp(corner, vec3_load(ground->points, corners[1]), 0.5f),
                                vec3_load(ground->points, corners[2]), random_unit(seed, i));
        deepest = max_d(deepest, max_d(depth_in(place, corner), depth_in(place, inside)));
    }
    return deepest;
}

Test(haven, none_of_the_collider_is_in_one)
{
    static const struct {
        float bumps, away, rounding;
    } cases[] = {{0, 0, 1e-6f}, {0.01f, 0, 1e-6f}, {0.03f, 0, 1e-6f}, {0.01f, 100, 2e-5f}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        Vec3 centre = vec3(cases[i].away, 0, -cases[i].away);
        const Ground *ground = ground_new(cases[i].bumps, centre);
        int walled = 0;
        for (uint32_t seed = 0; seed < 150; seed++) {
            Place place = place_round(ground, arc_above(seed, cases[i].bumps, centre));
            cr_assert_leq(deepest_ground(ground, &place, seed), cases[i].rounding,
                          "case %d, seed %u", i, seed);
            walled += place.has_walls;
        }
        cr_expect_gt(walled, 20, "case %d", i);
    }
}

Test(haven, a_sheltered_thread_keeps_its_berth)
{
    const Ground *ground = ground_new(0.01f, vec3(0, 0, 0));
    Berth berth = usual_berth(&step);
    int counts[2] = {0};
    for (uint32_t seed = 0; seed < 4000; seed++) {
        Arc arc = arc_above(seed / 10, 0.01f, vec3(0, 0, 0));
        Place place = place_round(ground, arc);
        arc.from = vec3_add_scaled(arc.from, random_direction(2 * seed), 0.006f);
        arc.to = vec3_add_scaled(arc.to, random_direction(2 * seed + 1), 0.006f);
        bool is_in = is_sheltered(&place, arc);
        counts[is_in]++;
        for (int i = 0; i <= 10 * SEGMENTS && is_in; i++)
            cr_assert_gt(depth_in(&place, arc_point(arc, i / (10.0 * SEGMENTS))) + 1e-6,
                         i < 10 || i > 10 * (SEGMENTS - 1) ? berth.ends : berth.inner, "seed %u",
                         seed);
    }
    cr_expect(counts[0] > 400 && counts[1] > 400, "%d and %d", counts[0], counts[1]);
}

Test(haven, a_thread_may_slide_further_than_it_is_from_a_slope)
{
    const Ground *ground = ground_new(0, vec3(0, 0, 0));
    Arc arc = {{0, 0.0005f, 0}, {0.04f, 0.04f, 0}, 0.002f};
    Place place = place_round(ground, arc);
    Vec3 along = {0.006f, height_at(0.006f, 0.006f, 0), 0.006f};
    Arc slid = {vec3_add(arc.from, along), vec3_add(arc.to, along), arc.droop};
    cr_expect(is_sheltered(&place, slid));
    slid.from.y -= 0.0006f;
    cr_expect_not(is_sheltered(&place, slid));
}
