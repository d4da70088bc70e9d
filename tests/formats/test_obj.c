#include "formats/helpers.h"

#define SQUARE "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n"

static const char *obj(const char *text)
{
    return asset("obj", (Bytes){(const uint8_t *)text, strlen(text)});
}

Test(obj, keeps_point_order_polygons_and_uvs)
{
    expect_json(load("%s", obj("v 9 9 9\n" SQUARE "vt 0.5 1\nvt 0.25\nf 5/1 4/2/1 3//1 2\n")),
                "{'points':[[9,9,9],[0,0,0],[1,0,0],[1,1,0],[0,1,0]],'faces':[[4,3,2,1]],"
                "'corner_data':{'uv':[[0.5,1],[0.25,0],[0,0],[0,0]]}}");
}

Test(obj, ordinary_files_equal_a_clean_one)
{
    const char *const files[] = {
        "v 0 0 0\r\nv 1 0 0\r\nv 1 1 0\r\nv 0 1 0\r\nf 1 2 3 4\r\n",
        "v 0 0 0\rv 1 0 0\rv 1 1 0\rv 0 1 0\rf 1 2 3 4\r",
        "\xef\xbb\xbf" SQUARE "f 1 2 3 4",
        "\tv\t0  0\t0 \n\n  v 1 0 0\nv 1 1 0\nv 0 1 0\n f\t1 2 3 4\t\n\n",
        "# caf\xe9 \xff\xfe \\\n" SQUARE "usemtl \xe9\no \x82\xa0\nf 1 2 3 4# the face\n",
        SQUARE "f -4 -3 -2 -1\n",
        SQUARE "f 1.0 2.0 +3 4e0\n",
        SQUARE "f 1 2 \\\r\n 3 4\n",
        ("f 1 2 3 4\n" SQUARE),
        "V 0.0 0. .0 1\nv +1 0 0 0.5 0.5 0.5\nv 1E0 10e-1 0\nv 0 1 0\nF 1 2 3 4\n",
    };
    const Run *clean = load("%s", obj(SQUARE "f 1 2 3 4\n"));
    for (int i = 0; i < COUNT_OF(files); i++)
        cr_expect(same_result_bytes(load("%s", obj(files[i])), clean), "file %d", i);
    cr_expect(same_result_bytes(load("%s", asset("OBJ", RAW(SQUARE "f 1 2 3 4"))), clean));
}

Test(obj, chains_pairs_and_keeps_longer_lines)
{
    expect_json(load("%s", obj(SQUARE "l 2 3\nl 4 3\nl 1 2\n")), "'curves':[[0,1,2,3]]");
    expect_json(load("%s", obj(SQUARE "l 4 3\nl 1 2\nl 2 3\n")), "'curves':[[3,2,1,0]]");
    expect_json(load("%s", obj(SQUARE "l 4 1\nl 1 2\nl 2 3\nl 3 4\n")), "'curves':[[0,1,2,3,0]]");
    expect_json(load("%s", obj(SQUARE "l 1 2\nl 2 3\nl 2 4\n")), "'curves':[[0,1],[1,2],[1,3]]");
    expect_json(load("%s", obj(SQUARE "l 1 2 3\nl 3 4 1\n")), "'curves':[[0,1,2],[2,3,0]]");
}

Test(obj, reads_one_group_or_object)
{
    const char *file =
        obj(SQUARE "o my thing\ng left both\nf 4 1 2\ng both\nl 3 4\no dots\nv 7 7 7\n");
    expect_json(load("%s, 'group': 'left'", file),
                "{'points':[[0,0,0],[1,0,0],[0,1,0]],'faces':[[2,0,1]]}");
    expect_json(load("%s, 'group': 'both'", file), "'curves':[[2,3]],'faces':[[3,0,1]]}");
    expect_json(load("%s, 'group': 'my thing'", file), "'curves':[[2,3]],'faces':[[3,0,1]]}");
    expect_json(load("%s, 'group': 'dots'", file), "{'points':[[7,7,7]]}");
    expect_load_refused("/asset", "did you mean \"dots\"", "%s, 'group': 'dot'", file);
}

Test(obj, faults_name_their_cause_and_line)
{
    const char *const cases[][2] = {
        {"v 0 0 0\r\nv 0,5 1,0 2,0\r\n", "line 2: \"0,5\" has a comma"},
        {"v 0 0 nan\n", "line 1: nan is not a finite"},
        {"v 0 0 1e39\n", "line 1: 1e39 is not a finite"},
        {"v 0 0", "line 1: a number is missing"},
        {SQUARE "f 1 2 5\n", "line 5: there is no vertex 5"},
        {SQUARE "f 0 1 2\n", "OBJ counts from 1"},
        {SQUARE "f 1 2 -5\n", "line 5: there is no vertex -5"},
        {SQUARE "f 1/1 2/1 3/1\n", "there is no texture vertex 1"},
        {SQUARE "f 1 2 2.5\n", "whole number"},
        {SQUARE "f 1 2\n", "a face needs 3"},
        {SQUARE "curv 0 1 1 2 3 4\n", "line 5: NURBS"},
        {"v0 0 0\n", "not an OBJ statement"},
        {"\xff\xfev", "UTF-16"},
        {"# nothing\n", "no points"},
        {"", "empty"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++)
        expect_load_refused("/asset", cases[i][1], "%s", obj(cases[i][0]));
}

Test(obj, warns_of_what_it_skips)
{
    cr_expect(input_warned(load("%s", obj(SQUARE "f 1 2 3\ncurv 0 1 1 2\n")), "line 6: NURBS"));
    cr_expect(input_warned(load("%s", obj(SQUARE "ff 1 2 3\n")), "line 5: an unknown"));
}
