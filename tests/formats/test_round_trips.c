/* Random animated geometry, written in each format and read again. */
#include "formats/helpers.h"
#include "geometry/triangles.h"

#define SEEDS 25
#define FRAMES 4

static void fill(Array array, uint64_t *state)
{
    for (size_t i = 0; i < array_sample_size(&array) * array_sample_count(&array); i++)
        if (array.type == VALUE_INT)
            array_ints(&array, 0)[i] = (int32_t)draw(state, UINT32_MAX);
        else
            array_floats(&array, 0)[i] =
                ldexpf((float)draw(state, 1 << 24) - 0x1p23f, -22 - (int)draw(state, 9));
}

/* Lists of 3 to 6 points from `first` on, each point used once. */
static IndexLists random_lists(uint64_t *state, int first)
{
    int count = 1 + (int)draw(state, 8);
    IndexLists lists = index_lists_new(lasting_arena(), count, 6 * count);
    for (int list = 0; list < count; list++)
        lists.offsets[list + 1] = lists.offsets[list] + 3 + (int)draw(state, 4);
    for (int i = 0; i < index_lists_total(&lists); i++) {
        int other = (int)draw(state, (uint32_t)i + 1);
        lists.indices[i] = lists.indices[other];
        lists.indices[other] = first + i;
    }
    return lists;
}

static Run *random_result(uint64_t state)
{
    static const double frames[FRAMES] = {3, 4, 5, 6};
    Arena *arena = lasting_arena();
    Geometry geometry = {.faces = random_lists(&state, 0)};
    geometry.curves = random_lists(&state, index_lists_total(&geometry.faces));
    int count = index_lists_total(&geometry.faces) + index_lists_total(&geometry.curves);
    geometry.points = array_new(arena, VALUE_FLOAT, count, 3, (Frames){FRAMES, frames});
    fill(geometry.points, &state);
    fill(geometry_add_attribute(&geometry, arena, DOMAIN_CORNER, "uv", VALUE_FLOAT, 2, PLAIN),
         &state);
    fill(geometry_add_attribute(&geometry, arena, DOMAIN_POINT, "width", VALUE_FLOAT, 1, PLAIN),
         &state);
    fill(geometry_add_attribute(&geometry, arena, DOMAIN_CURVE, "tag", VALUE_INT, 5,
                                geometry.points.keys),
         &state);
    return run_ok(&(Scene){1, &(SceneItem){"a", geometry}}, "{'stages': []}");
}

static const char *written(const Run *run, const char *format, const char *more)
{
    return asset(format, exported(run, arena_printf(lasting_arena(), "format=%s%s", format, more)));
}

static void expect_same_array(const Array *a, const Array *b)
{
    cr_assert(a && b && a->count == b->count && a->width == b->width &&
              a->keys.count == b->keys.count);
    cr_assert_arr_eq(a->data, b->data,
                     sizeof(float) * array_sample_size(a) * array_sample_count(a));
    for (int key = 0; key < a->keys.count; key++)
        cr_assert_eq(a->keys.at[key], b->keys.at[key]);
}

static void expect_same_lists(const IndexLists *a, const IndexLists *b)
{
    cr_assert_eq(a->count, b->count);
    cr_assert_arr_eq(a->offsets, b->offsets, sizeof(int32_t) * (a->count + 1));
    cr_assert_arr_eq(a->indices, b->indices, sizeof(int32_t) * index_lists_total(a));
}

static void expect_same_shape(const Geometry *a, const Geometry *b)
{
    expect_same_array(&a->points, &b->points);
    expect_same_lists(&a->faces, &b->faces);
    expect_same_lists(&a->curves, &b->curves);
    expect_same_array(geometry_attribute(a, DOMAIN_CORNER, "uv"),
                      geometry_attribute(b, DOMAIN_CORNER, "uv"));
}

Test(round_trips, safetensors_keeps_every_byte)
{
    for (int seed = 0; seed < SEEDS; seed++) {
        const Run *run = random_result(seed);
        cr_assert(same_result_bytes(load("%s", written(run, "safetensors", "")), run));
    }
}

Test(round_trips, json_keeps_every_number)
{
    for (int seed = 0; seed < SEEDS; seed++) {
        const Run *run = random_result(seed);
        const char *json = exported_text(run, "format=json"), *start = strstr(json, "{\"points\"");
        Bytes geometry = {(const uint8_t *)start, (size_t)(strstr(json, "},\"report\"") - start)};
        cr_assert_str_eq(exported_text(load("%s", asset("json", geometry)), "format=json"), json);
        expect_same_shape(loaded(load("%s", asset("json", geometry))), loaded(run));
    }
}

Test(round_trips, obj_and_ply_with_pc2_keep_the_shape_exactly)
{
    for (int seed = 0; seed < SEEDS; seed++) {
        const Run *run = random_result(seed);
        const char *cache = written(run, "pc2", "");
        expect_same_shape(loaded(load("%s, 'cache': {%s}", written(run, "obj", ""), cache)),
                          loaded(run));
        const Run *ply = load("%s, 'cache': {%s}", written(run, "ply", ""), cache);
        expect_same_shape(loaded(ply), loaded(run));
        expect_same_array(result_attribute(ply, "a", DOMAIN_POINT, "width"),
                          result_attribute(run, "a", DOMAIN_POINT, "width"));
    }
}

Test(round_trips, an_obj_sequence_keeps_the_shape_exactly)
{
    for (int seed = 0; seed < SEEDS; seed++) {
        const Run *run = random_result(seed);
        const Run *again = load("%s, 'cache': {'start': 3, 'sequence': [{%s}, {%s}, {%s}, {%s}]}",
                                written(run, "obj", ""), written(run, "obj", "&frames=3"),
                                written(run, "obj", "&frames=4"), written(run, "obj", "&frames=5"),
                                written(run, "obj", "&frames=6"));
        expect_same_shape(loaded(again), loaded(run));
    }
}

static void put_big_endian(FILE *file, const void *words, size_t count)
{
    for (size_t i = 0; i < 4 * count; i++)
        (void)fputc(((const uint8_t *)words)[i ^ 3], file);
}

/* Ropewalk writes neither MDD nor STL, so these two do. */
static void write_mdd(FILE *file, const Geometry *geometry)
{
    put_big_endian(file, (int32_t[]){FRAMES, geometry->points.count}, 2);
    for (int key = 0; key < FRAMES; key++)
        put_big_endian(file, &(float){(float)key / 24}, 1);
    put_big_endian(file, geometry->points.data, FRAMES * array_sample_size(&geometry->points));
}

static void write_stl(FILE *file, const Geometry *geometry)
{
    (void)fputs("solid\n", file);
    for (int face = 0; face < geometry->faces.count; face++) {
        (void)fputs("facet normal 0 0 0\nouter loop\n", file);
        for (int i = 0; i < 3; i++) {
            const float *point =
                array_floats(&geometry->points, 0) + 3 * index_list(&geometry->faces, face)[i];
            (void)fprintf(file, "vertex %.9g %.9g %.9g\n", point[0], point[1], point[2]);
        }
        (void)fputs("endloop\nendfacet\n", file);
    }
    (void)fputs("endsolid\n", file);
}

static const char *written_here(const Run *run, const char *format,
                                void write(FILE *, const Geometry *))
{
    char buffer[1 << 14];
    FILE *file = fmemopen(buffer, sizeof buffer, "wb");
    write(file, loaded(run));
    size_t size = (size_t)ftell(file);
    cr_assert_eq(fclose(file), 0);
    return asset(format, (Bytes){(const uint8_t *)buffer, size});
}

Test(round_trips, mdd_and_stl_keep_the_points_exactly)
{
    for (int seed = 0; seed < SEEDS; seed++) {
        const Run *run = random_result(seed);
        const Geometry *before = loaded(run);
        expect_same_shape(loaded(load("%s, 'cache': {%s, 'start': 3}", written(run, "obj", ""),
                                      written_here(run, "mdd", write_mdd))),
                          before);
        const Geometry *after = loaded(load("%s", written_here(run, "stl", write_stl)));
        cr_assert_eq(after->faces.count, before->faces.count);
        for (int i = 0; i < 3 * after->faces.count; i++)
            cr_assert_arr_eq(array_floats(&after->points, 0) + 3 * after->faces.indices[i],
                             array_floats(&before->points, 0) +
                                 3 * index_list(&before->faces, i / 3)[i % 3],
                             3 * sizeof(float));
    }
}

static void expect_same_places(const Geometry *a, const int32_t *a_points, const Geometry *b,
                               const int32_t *b_points, int count)
{
    for (int key = 0; key < FRAMES; key++)
        for (int i = 0; i < count; i++) {
            const float *point = array_floats(&b->points, key) + 3 * b_points[i];
            expect_point(a, key, a_points[i], point[0], point[1], point[2]);
        }
}

Test(round_trips, glb_keeps_triangles_curves_uvs_and_frames)
{
    for (int seed = 0; seed < SEEDS; seed++) {
        Run *run = random_result(seed);
        const Geometry *before = loaded(run), *after = loaded(load("%s", written(run, "glb", "")));
        Triangles triangles;
        cr_assert(triangles_from_faces(&before->faces, before->points.data, &run->arena, &triangles,
                                       &run->error));
        cr_assert(after->points.count == before->points.count &&
                  after->faces.count == triangles.count);
        cr_assert(after->curves.count == before->curves.count && after->points.keys.at[0] == 3);
        expect_same_places(after, after->faces.indices, before, triangles.points,
                           3 * triangles.count);
        expect_same_places(after, after->curves.indices, before, before->curves.indices,
                           index_lists_total(&before->curves));
        const float *uvs = geometry_attribute(before, DOMAIN_CORNER, "uv")->data;
        const float *read = geometry_attribute(after, DOMAIN_CORNER, "uv")->data;
        for (int i = 0; i < 6 * triangles.count; i++)
            cr_assert_float_eq(read[i], uvs[2 * triangles.corners[i / 2] + i % 2], 1e-6);
    }
}
