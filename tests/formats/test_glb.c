#include "formats/helpers.h"

/* The skinned strip, with some of its document replaced. */
static const char *strip(const char *before, const char *after)
{
    const char *document = (const char *)skinned_glb_document().data;
    const char *found = strstr(document, (const char *)with_double_quotes(before).data);
    cr_assert(found, "%s", before);
    Bytes changed =
        with_double_quotes(arena_printf(lasting_arena(), "%.*s%s%s", (int)(found - document),
                                        document, after, found + strlen(before)));
    return asset("glb", pack_glb(changed, skinned_glb_numbers(), lasting_arena()));
}

Test(glb, bakes_morph_targets_then_skin_then_nodes)
{
    const Run *run = load("%s", strip("", ""));
    const Geometry *geometry = loaded(run);
    expect_json(run, "'faces':[[0,1,2],[1,3,2]]");
    cr_assert(run->result.frames.count == 25 && run->result.frames.at[0] == 0);
    for (int frame = 0; frame <= 24; frame++) {
        double t = frame / 24.0, sine = sin(t * M_PI / 2), cosine = cos(t * M_PI / 2);
        expect_point(geometry, frame, 1, 11, 0, 0);
        expect_point(geometry, frame, 2, 10 - 0.8 * sine, 0.2 * 2 + 0.8 * (1 + cosine), 0);
        expect_point(geometry, frame, 3, 10 + cosine - sine, 1 + sine + cosine,
                     t * t * (3 - 2 * t));
    }
}

Test(glb, an_animation_can_be_chosen_moved_or_left_out)
{
    const Run *moved = load("%s, 'animation': 'bend', 'start': 1001", strip("", ""));
    cr_expect_eq(moved->result.frames.at[24], 1025);
    expect_point(loaded(moved), 24, 3, 9, 2, 1);
    const Geometry *still = loaded(load("%s, 'animation': 'none'", strip("", "")));
    cr_expect_eq(still->points.keys.count, 0);
    expect_point(still, 0, 3, 11, 2, 0);
    expect_load_refused("/asset", "did you mean \"bend\"", "%s, 'animation': 'bnd'", strip("", ""));
    const Run *stepped = load("%s", strip("'output':5", "'output':5,'interpolation':'STEP'"));
    expect_point(loaded(stepped), 23, 2, 10, 2, 0);
}

Test(glb, a_second_clip_for_the_same_nodes_is_left_out_with_a_warning)
{
    const Run *run = load(
        "%s",
        strip("'animations':[",
              "'animations':[{'samplers':[{'input':4,"
              "'output':5}],'channels':[{'sampler':0,'target':{'node':2,'path':'rotation'}}]},"));
    cr_expect(input_warned(run, "bend"));
    expect_point(loaded(run), 24, 3, 9, 2, 0);
}

Test(glb, an_unskinned_mesh_follows_its_node_and_a_mirror_keeps_its_facing)
{
    const Run *run = load("%s, 'animation': 'none'", strip("'skin':0", "'scale':[-2,1,1]"));
    expect_json(run, "{'points':[[99,0,0],[97,0,0],[99,2,0],[97,2,0]],'faces':[[0,2,1],[1,2,3]]}");
}

Test(glb, is_converted_from_metres_and_y_up)
{
    const Run *run =
        run_ok(NULL, "{'stages': [], 'up': 'z', 'meters_per_unit': 0.01, 'inputs': {'a': {%s}}}",
               strip("", ""));
    expect_point(loaded(run), 24, 3, 900, -100, 200);
}

Test(glb, faults_are_named)
{
    const char *const cases[][3] = {
        {"'byteLength':288", "'uri':'beside.bin'", "the server opens no paths"},
        {"KHR_materials_unlit", "KHR_draco_mesh_compression", "without compression"},
        {"'count':4", "'count':400", "do not fit in its buffer"},
        {"'joints':[1,2]", "'joints':[1]", "there is no joint 1"},
        {"'translation':[0,1,0]", "'children':[0]", "its own ancestor"},
        {"'mesh':0", "'mesh':1", "none of the 1 meshes"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++)
        expect_load_refused("/asset", cases[i][2], "%s", strip(cases[i][0], cases[i][1]));
    expect_load_refused("/asset", "export it as .glb", "%s", asset("gltf", skinned_glb_document()));
}
