/* Files that other programs wrote.  */
#include "formats/helpers.h"

static const char *file(const char *name)
{
    return arena_printf(lasting_arena(), "'asset': '%s', 'format': '%s'",
                        asset_from_file(data_path(name)), strrchr(name, '.') + 1);
}

Test(real_files, every_mesh_has_its_counts)
{
    const struct {
        const char *name;
        int points, faces, curves;
    } files[] = {
        {"formats/Spider_binary.stl", 722, 1368},
        {"formats/box_without_lineending.obj", 8, 6},
        {"formats/concave_polygon.obj", 64, 1},
        {"formats/cube_binary.ply", 8, 12},
        {"formats/cube_quads.obj", 8, 6},
        {"formats/cube_quads.ply", 8, 6},
        {"formats/extra_vertex.obj", 10, 3},
        {"formats/multiple_spaces.obj", 4, 1},
        {"formats/testline.obj", 8, 0, 6},
        {"formats/testmixed.obj", 8, 6, 6},
        {"formats/triangle_with_two_solids.stl", 6, 2},
        {"blender/curves.obj", 8, 0, 2},
        {"blender/skirt.obj", 80, 64},
        {"blender/skirt.ply", 85, 64},
        {"blender/skirt.stl", 80, 128},
        {"blender/skirt.glb", 80, 128},
    };
    for (int i = 0; i < COUNT_OF(files); i++) {
        const Run *run = load("%s", file(files[i].name));
        const Geometry *geometry = loaded(run);
        cr_expect(geometry->points.count == files[i].points &&
                      geometry->faces.count == files[i].faces &&
                      geometry->curves.count == files[i].curves,
                  "%s", files[i].name);
        cr_expect_str_eq(run->result.warnings_json, "[]");
    }
    expect_json(load("%s", file("blender/curves.obj")), "'curves':[[0,1,2,3],[4,5,6,7,4]]");
    expect_load_refused("/asset", "NURBS", "%s", file("blender/nurbs.obj"));
}

Test(real_files, blenders_ply_and_stl_match_its_obj_once_z_is_up)
{
    const Geometry *obj = loaded(load("%s", file("blender/skirt.obj")));
    const char *const others[] = {"blender/skirt.ply", "blender/skirt.stl"};
    for (int i = 0; i < COUNT_OF(others); i++) {
        const Geometry *other = loaded(load("%s, 'up': 'z', 'weld': true", file(others[i])));
        int matches = 0;
        for (int pair = 0; pair < other->points.count * obj->points.count; pair++) {
            const float *a = array_floats(&other->points, 0) + 3 * (pair / obj->points.count);
            const float *b = array_floats(&obj->points, 0) + 3 * (pair % obj->points.count);
            matches += fabsf(a[0] - b[0]) + fabsf(a[1] - b[1]) + fabsf(a[2] - b[2]) < 1e-5f;
        }
        cr_expect_eq(matches, obj->points.count, "%s", others[i]);
    }
}

Test(real_files, blenders_caches_agree_with_its_sequence)
{
    const char *mesh = file("blender/skirt.obj");
    const Geometry *sequence = loaded(load(
        "%s, 'cache': {'sequence': [{%s}, {%s}, {%s}, {%s}, {%s}]}", mesh,
        file("blender/skirtseq1.obj"), file("blender/skirtseq2.obj"), file("blender/skirtseq3.obj"),
        file("blender/skirtseq4.obj"), file("blender/skirtseq5.obj")));
    const Run *runs[] = {
        load("%s, 'cache': {%s}", mesh, file("blender/skirt_world.pc2")),
        load("%s, 'cache': {%s, 'up': 'z'}", mesh, file("blender/skirt.mdd")),
        load("%s, 'cache': {%s}, 'transform': {'translate': [1, 0, 0]}", mesh,
             file("blender/skirt.pc2")),
    };
    for (int i = 0; i < COUNT_OF(runs); i++) {
        for (int key = 0; key < 5; key++)
            for (int point = 0; point < sequence->points.count; point++) {
                const float *expected = array_floats(&sequence->points, key) + 3 * point;
                expect_point(loaded(runs[i]), key, point, expected[0], expected[1], expected[2]);
            }
        cr_expect_eq(input_warned(runs[i], "no frame of the cache resembles"), i == 2);
    }
}
