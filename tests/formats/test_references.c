#include "formats/helpers.h"

static const char *point(void)
{
    return asset("obj", RAW("v 1 2 3\n"));
}

Test(references, assets_state_their_units_and_axis)
{
    expect_point(loaded(load("%s, 'up': 'z', 'meters_per_unit': 0.01", point())), 0, 0, 0.01, 0.03,
                 -0.02);
    const Run *run = run_ok(NULL,
                            "{'stages': [], 'up': 'z', 'meters_per_unit': 0.1, 'inputs': "
                            "{'a': {%s}, 'b': {%s, 'up': 'y', 'meters_per_unit': 1}}}",
                            point(), point());
    expect_point(loaded(run), 0, 0, 1, 2, 3);
    expect_point(result_geometry(run, "b"), 0, 0, 10, -30, 20);
}

Test(references, a_transform_scales_then_turns_then_moves)
{
    expect_point(
        loaded(load("%s, 'transform': {'scale': 2, 'rotate': [90, 0, 90], 'translate': [10, 0, 0]}",
                    point())),
        0, 0, 16, 2, 4);
    expect_point(loaded(load("%s, 'transform': {'scale': [1, -1, 2]}", point())), 0, 0, 1, -2, 6);
    expect_point(
        loaded(load("%s, 'transform': [[0, 1, 0, 5], [1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]",
                    point())),
        0, 0, 7, 1, 3);
    expect_load_refused("/transform", "transpose",
                        "%s, 'transform': [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [5, 0, 0, 1]]",
                        point());
    expect_load_refused("/transform", "flattens", "%s, 'transform': {'scale': 0}", point());
}

Test(references, another_jobs_result_is_converted_with_its_attributes)
{
    const char *job = store_result(run_ok(
        NULL,
        "{'stages': [], 'up': 'z', 'meters_per_unit': 0.5, 'inputs': {'other': {'points': []}, "
        "'p': {'points': [[0, 0, 4]], 'point_data': {'width': [3], 'normal': [[0, 0, 1]], "
        "'pin': [1], 'orient': [[0, 0, 0.6, 0.8]]}}}}"));
    const Run *run = load("'job': '%s', 'geometry': 'p'", job);
    expect_point(loaded(run), 0, 0, 0, 2, 0);
    expect_json(run, "'normal':[[0,1,0]]");
    expect_json(run, "'pin':[1],'width':[1.5]");
    const float *orient = result_attribute(run, "a", DOMAIN_POINT, "orient")->data;
    cr_expect(fabs(orient[1] - 0.6) + fabs(orient[3] - 0.8) < 1e-6);
    expect_load_refused("/job", "holds 2 geometries", "'job': '%s'", job);
}

Test(references, welding_is_asked_for)
{
    const char *file = asset("obj", RAW("v 0 0 0\nv 1 0 0\nv 1 0 0\nv 2 0 0\nl 1 2\nl 3 4\n"));
    expect_json(load("%s", file), "'curves':[[0,1],[2,3]]");
    expect_json(load("%s, 'weld': true", file), "[1,0,0],[2,0,0]],'curves':[[0,1],[1,2]]");
}

Test(references, json_geometry_is_an_asset_too)
{
    expect_point(loaded(load("%s", asset("json", RAW("{\"points\": [[1, 2, 3]]}")))), 0, 0, 1, 2,
                 3);
    expect_load_refused("/asset", "points/0", "%s", asset("json", RAW("{\"points\": [[1, 2]]}")));
}

Test(references, unread_formats_say_what_to_export)
{
    const char *const formats[] = {"fbx", "FBX", "abc", "usd", "usda", "usdc", "usdz", "blend"};
    for (int i = 0; i < COUNT_OF(formats); i++)
        expect_load_refused("/format", "export GLB, or OBJ", "%s", asset(formats[i], RAW("x")));
}

Test(references, faults_are_named)
{
    expect_load_refused("/file", "opens no paths", "'file': 'chair.obj'");
    expect_load_refused("/cache/file", "opens no paths", "%s, 'cache': {'file': 'a.pc2'}", point());
    expect_load_refused("/asset", "64 lower-case hex", "'asset': '../x', 'format': 'obj'");
    expect_load_refused("", "needs a \"format\"", "'asset': '%064d'", 0);
    expect_load_refused("/format", "did you mean \"obj\"", "%s", asset("ob", RAW("x")));
    expect_load_refused("/gruop", "did you mean \"group\"", "%s, 'gruop': 'a'", point());
    expect_load_refused("/job", "either", "%s, 'job': 'a'", point());
    expect_load_refused("/group", "no groups", "%s, 'group': 'a'", asset("stl", RAW("x")));
    expect_load_refused("/start", "inside \"cache\"", "%s, 'start': 5", point());
}
