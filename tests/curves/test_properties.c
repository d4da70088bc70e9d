/* What must hold for any tube or ribbon, and for the rules that all curves share. */
#include "lib/maths_double.h"
#include "lib/random.h"
#include "support/expect.h"

#define JOB(settings) "{" settings "'stages': [{'kind': 'curves.%s', 'params': {'width': 0.1}}]}"

enum { SEEDS = 24, POINTS = 7, FRAMES = 4 };

typedef struct {
    double hand, turn; /* -1 mirrors z; radians about y */
    Vec3d move;
    int twice; /* the point that comes again, or -1 */
    Vec3d apart;
} Change;

static const Change none = {1, .twice = -1};

static Vec3d changed(Change change, Vec3d a)
{
    return vec3d_add(
        quatd_rotate(quatd_about(vec3d(0, 1, 0), change.turn), vec3d(a.x, a.y, change.hand * a.z)),
        change.move);
}

static Vec3d random_unit_vector(uint32_t seed, int index)
{
    return vec3d_widen(random_direction(random_key(seed, index)));
}

static Scene *wavering_ring(uint32_t seed, Change change)
{
    static const double frames[FRAMES] = {1, 2, 3, 4};
    Arena *arena = lasting_arena();
    int count = POINTS + (change.twice >= 0), closed = (int)seed & 1;
    Geometry curve = {.points = array_new(arena, VALUE_FLOAT, count, 3, (Frames){FRAMES, frames}),
                      .curves = index_lists_uniform(arena, 1, count + closed)};
    curve.curves.indices[closed * count] = 0;
    for (int i = 0; i < FRAMES * count; i++) {
        int key = i / count, own = i % count,
            point = own - (change.twice >= 0 && own > change.twice);
        double angle = 2 * M_PI * point / POINTS;
        Vec3d at = vec3d_add_scaled(vec3d(cos(angle), 0, sin(angle)),
                                    random_unit_vector(seed, point), 0.2);
        at = vec3d_add_scaled(at, random_unit_vector(seed, 10 * (key + 1) + point), 0.05);
        at = vec3d_add_scaled(at, change.apart, own == change.twice + 1);
        vec3d_store(curve.points.data, i, changed(change, at));
    }
    Scene *scene = ARENA_NEW(arena, Scene);
    cr_assert(scene_set(scene, arena, "curves", &curve, &(Error){0}));
    return scene;
}

static const char *kind_of(uint32_t seed)
{
    return seed & 2 ? "ribbons" : "tubes";
}

static const Array *sweep_of(uint32_t seed, Change change)
{
    return &result_geometry(run_ok(wavering_ring(seed, change), JOB(""), kind_of(seed)),
                            kind_of(seed))
                ->points;
}

/* A mirror sends each ring's points round the other way. */
static double difference(uint32_t seed, Change change)
{
    const Array *plain = sweep_of(seed, none), *other = sweep_of(seed, change);
    int size = plain->count / POINTS;
    double farthest = 0;
    for (int i = 0; i < FRAMES * other->count; i++) {
        int key = i / other->count, ring = i % other->count / size, side = i % size;
        ring -= change.twice >= 0 && ring > change.twice;
        side = change.hand > 0 ? side : size == 2 ? 1 - side : (size - side) % size;
        Vec3d wanted = changed(change, vec3d_load(array_floats(plain, key), ring * size + side));
        farthest = fmax(farthest, vec3d_distance(wanted, vec3d_load(other->data, i)));
    }
    return farthest;
}

Test(sweep_properties, mirroring_moving_and_turning_do_the_same_to_the_surface)
{
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        Change change = {seed % 3 ? -1 : 1, 3 * random_signed(seed, 0),
                         vec3d_scale(random_unit_vector(seed, 99), 1000), -1};
        cr_expect_lt(difference(seed, change), 2e-4, "seed %u", seed);
    }
}

Test(sweep_properties, repeating_a_point_exactly_or_within_micrometres_changes_nothing)
{
    for (uint32_t seed = 0; seed < 4 * POINTS; seed++) {
        for (int micrometres = 0; micrometres <= 14; micrometres += 1 + 12 * micrometres) {
            Change change = {1, .twice = (int)seed / 4,
                             .apart =
                                 vec3d_scale(random_unit_vector(seed, 98), 1e-6 * micrometres)};
            cr_expect_lt(difference(seed, change), 1e-6 * (1.1 * micrometres + 1), "seed %u", seed);
        }
    }
}

Test(sweep_properties, a_step_back_of_a_micrometre_does_not_pinch_a_tube_in_any_units)
{
    for (int per_metre = 1; per_metre <= 1000; per_metre *= 10) {
        Run *run = run_ok(NULL,
                          "{'meters_per_unit': %g, 'inputs': {'curves': {'points': [[0,0,0], "
                          "[1,0,0], [%.9g,%g,0], [2,0,0], [3,0,0]],"
                          "'curves': [[0,1,2,3,4]]}}, 'stages': [{'kind': 'curves.tubes', "
                          "'params': {'width': 0.1}}]}",
                          1.0 / per_metre, 1 - 1e-6 * per_metre, 1e-6 * per_metre);
        const float *points = result_geometry(run, "tubes")->points.data;
        for (int ring = 0; ring < 5; ring++)
            cr_expect_float_eq(vec3_load(points, 8 * ring).y - vec3_load(points, 8 * ring + 4).y,
                               0.1, 1e-6);
    }
}

Test(sweep_properties, subframes_are_round_and_smooth_even_outside_the_shot)
{
    for (uint32_t seed = 0; seed < 4; seed++) {
        Run *run = run_ok(wavering_ring(seed, none),
                          JOB("'frames': {'start': 2, 'end': 3}, 'output_frames': {'start': 1.25, "
                              "'end': 3.75, 'step': 0.03125},"),
                          "tubes");
        const Array *points = &result_geometry(run, "tubes")->points;
        for (int i = points->count; i < points->keys.count * points->count; i++) {
            Vec3d at = vec3d_load(points->data, i);
            cr_assert_float_eq(vec3d_distance(at, vec3d_load(points->data, i ^ 4)), 0.1, 1e-6);
            cr_assert_lt(vec3d_distance(at, vec3d_load(points->data, i - points->count)),
                         0.12 / 32);
        }
    }
}

/* Random walks of 2 to 9 points. Some are closed, upright, repeat a point or turn right back. */
static Scene *tangle(uint32_t seed, bool has_zero_normals)
{
    enum { CURVES = 43, MOST = 9 };
    static const double frames[FRAMES] = {1, 2, 3, 4};
    Arena *arena = lasting_arena();
    Geometry curves = {
        .points = array_new(arena, VALUE_FLOAT, CURVES * MOST, 3, (Frames){FRAMES, frames}),
        .curves = index_lists_new(arena, CURVES, CURVES * MOST)};
    for (int i = 0; i < FRAMES * CURVES * MOST; i++) {
        int point = i % (CURVES * MOST), curve = point / MOST;
        Vec3d at = vec3d_add_scaled(random_unit_vector(seed, point),
                                    random_unit_vector(seed, 9000 + i), 0.01 * curve);
        vec3d_store(curves.points.data, i, curve % 7 ? at : vec3d(0, at.y, 0));
    }
    for (int curve = 0, end = 0; curve < CURVES; curve++) {
        int count = 2 + (int)(random_unit(seed, 500 + curve) * (MOST - 2));
        for (int point = 0; point < count; point++)
            curves.curves.indices[end++] = curve * MOST + point;
        if (curve % 3 == 0)
            curves.curves.indices[end++] =
                curve * MOST + (curve % 2 ? 0 : count - 1 - curve % 4 / 2);
        curves.curves.offsets[curve + 1] = end;
    }
    if (has_zero_normals)
        geometry_add_attribute(&curves, arena, DOMAIN_POINT, "normal", VALUE_FLOAT, 3, PLAIN);
    Scene *scene = ARENA_NEW(arena, Scene);
    cr_assert(scene_set(scene, arena, "curves", &curves, &(Error){0}));
    return scene;
}

/* Curves that have a `normal` are oriented one at a time, and others eight at a time. */
Test(sweep_properties, normals_that_are_all_zero_change_no_byte)
{
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        Run *runs[2];
        for (int i = 0; i < 2; i++)
            runs[i] =
                run_ok(tangle(seed, i), JOB("'outputs': ['%s'],"), kind_of(seed), kind_of(seed));
        expect_frames_within(runs[0], runs[1]);
    }
}

Test(polylines, a_million_segments_sum_to_their_length)
{
    enum { COUNT = 1000001 };
    IndexLists lists = index_lists_uniform(lasting_arena(), 1, COUNT);
    float *points = ARENA_ARRAY(lasting_arena(), float, 3 * COUNT);
    for (int i = 1; i < COUNT; i += 2)
        points[3 * i] = 0.1f;
    cr_expect_float_eq(polyline_length(curve_polyline(&lists, 0, points)), 1e5, 0.01);
}
