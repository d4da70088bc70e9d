#include "formats/helpers.h"

#define SAMPLES 3

/* Two points. In the caches, they rise by 1 at each sample. */
static const char *mesh(void)
{
    return asset("obj", RAW("v 0 1 0\nv 4 1 2\ng first\nl 1 1\ng both\nl 1 2\n"));
}

static const float rising[SAMPLES][6] = {
    {0, 1, 0, 4, 1, 2}, {0, 2, 0, 4, 2, 2}, {0, 3, 0, 4, 3, 2}};

static const char *pc2(float start, float step, int points, int missing_bytes)
{
    struct {
        char signature[12];
        int32_t version, points;
        float start, step;
        int32_t samples;
        float numbers[SAMPLES][6];
    } file = {"POINTCACHE2", 1, points, start, step, 2 * SAMPLES / points};
    memcpy(file.numbers, rising, sizeof rising);
    return asset("pc2", (Bytes){(const uint8_t *)&file, sizeof file - missing_bytes});
}

/* With z up, as Blender writes it. */
static const char *mdd(float fps)
{
    union {
        float number;
        uint32_t bits;
    } words[2 + 7 * SAMPLES] = {{.bits = SAMPLES}, {.bits = 2}}, *next = words + 2 + SAMPLES;
    for (int sample = 0; sample < SAMPLES; sample++) {
        words[2 + sample].number = (float)sample / fps;
        for (const float *point = rising[sample]; point < rising[sample] + 6; point += 3) {
            next++->number = point[0];
            next++->number = -point[2];
            next++->number = point[1];
        }
    }
    for (int i = 0; i < COUNT_OF(words); i++)
        words[i].bits = __builtin_bswap32(words[i].bits);
    return asset("mdd", (Bytes){(const uint8_t *)words, sizeof words});
}

static void expect_keys(const Run *run, double first, double second, double third)
{
    Frames keys = scene_find(&run->inputs, "a")->points.keys;
    cr_assert_eq(keys.count, SAMPLES);
    cr_expect(keys.at[0] == first && keys.at[1] == second && keys.at[2] == third, "%.9g %.9g %.9g",
              keys.at[0], keys.at[1], keys.at[2]);
}

Test(caches, pc2_starts_at_its_header_unless_told)
{
    const Run *run = load("%s, 'cache': {%s}", mesh(), pc2(10, 2, 2, 0));
    expect_keys(run, 10, 12, 14);
    expect_point(loaded(run), 1, 1, 4, 1.5, 2);
    cr_expect_str_eq(run->result.warnings_json, "[]");
    expect_keys(load("%s, 'cache': {%s, 'start': 101.0}", mesh(), pc2(10, 2, 2, 0)), 101, 103, 105);
    expect_keys(load("%s, 'cache': {%s, 'step': 1}", mesh(), pc2(10, 2, 2, 0)), 10, 11, 12);
    expect_keys(load("%s, 'cache': {%s}", mesh(), pc2(1000.1f, 0.1f, 2, 0)), 1000.1, 1000.2,
                1000.3);
}

Test(caches, mdd_follows_its_times_and_axis)
{
    const Run *run = load("%s, 'cache': {%s, 'up': 'z'}", mesh(), mdd(24));
    cr_expect(same_result_bytes(run, load("%s, 'cache': {%s}", mesh(), pc2(1, 1, 2, 0))));
    expect_keys(load("%s, 'cache': {%s, 'start': 5}", mesh(), mdd(48)), 5, 5.5, 6);
    cr_expect(input_warned(load("%s, 'cache': {%s}", mesh(), mdd(24)), "\\\"up\\\": \\\"z\\\""));
    cr_expect(input_warned(load("%s, 'cache': {%s}", mesh(), mdd(25)), "25 samples a second"));
    expect_keys(load("%s, 'cache': {%s, 'step': 1}", mesh(), mdd(25)), 1, 2, 3);
}

Test(caches, a_group_takes_its_points_from_the_whole_files_cache)
{
    const char *two = asset("obj", RAW("o a\nv 0 1 0\no b\nv 4 1 2\n"));
    const Geometry *second = loaded(load("%s, 'group': 'b', 'cache': {%s}", two, pc2(1, 1, 2, 0)));
    cr_expect_eq(second->points.count, 1);
    expect_point(second, 2, 0, 4, 3, 2);
}

Test(caches, a_sequence_of_meshes_is_a_cache)
{
    const char *later = asset_from_text("v 0 2 0\nv 4 2 2\n"), *other = asset_from_text("v 0 0 0");
    const Run *run = load("%s, 'cache': {'sequence': [{%s}, {'asset': '%s'}], 'start': 7}", mesh(),
                          mesh(), later);
    expect_json(run, "{'frames':[7,8],'values':[[[0,1,0],[4,1,2]],[[0,2,0],[4,2,2]]]");
    expect_load_refused("/cache/sequence/1", "has 1 points and the mesh has 2",
                        "%s, 'cache': {'sequence': [{%s}, {'asset': '%s'}]}", mesh(), mesh(),
                        other);
}

Test(caches, faults_are_named)
{
    expect_load_refused("/cache/asset", "truncated: 3 samples of 2 points need 104 bytes",
                        "%s, 'cache': {%s}", mesh(), pc2(1, 1, 2, 1));
    expect_load_refused("/cache", "the cache has 3 points and the mesh has 2", "%s, 'cache': {%s}",
                        mesh(), pc2(1, 1, 3, 0));
    expect_load_refused("/cache/asset", "no later than", "%s, 'cache': {%s}", mesh(),
                        pc2(1, 0, 2, 0));
    expect_load_refused("/cache/asset", "past the limit", "%s, 'cache': {%s}", mesh(),
                        pc2(NAN, 1, 2, 0));
    expect_load_refused("/format", "as its \"cache\"", "%s", pc2(1, 1, 2, 0));
    cr_expect(
        input_warned(load("%s, 'cache': {%s, 'meters_per_unit': 10}", mesh(), pc2(1, 1, 2, 0)),
                     "no frame of the cache resembles"));
}
