/* A long fight on a long bridge: 200 planks, 100 impulses and 240 frames. */
#include "bench/bench.h"
#include "bench/release/race.h"
#include "lib/random.h"

#define FIGHT "Bridge fight, 200 planks"

enum { PLANKS = 200, IMPULSES = 100, FRAMES = 240, FPS = 24 };

static const char *impulses(int count)
{
    static const char *const channels[] = {"heave", "heave",     "sway",  "roll",
                                           "heave", "left_deck", "hands", "hand_roll"};
    const char *text = "";
    for (int i = 0; i < count; i++)
        text = arena_printf(lasting_arena(), "%s%s{'at':%.3f,'frame':%.1f,'channel':'%s'}", text,
                            i ? "," : "", random_unit(1, i), (double)FRAMES * i / count,
                            channels[i % COUNT_OF(channels)]);
    return text;
}

/* `more` is further stages, each after a comma. */
static const char *fight(int planks, const char *more)
{
    return arena_printf(
        lasting_arena(),
        "{'frames':{'start':1,'end':%d},'stages':[{'kind':'bridge.rig','params':{"
        "'end':[%g,2,0],'planks':%d,'levels':[{'controls':["
        "{'swing':{'frames':[1,60,130,240],'values':[0,12,-10,4],'interpolation':'smooth'}},"
        "{'swing':{'frames':[1,66,136,240],'values':[0,18,-15,6],'interpolation':'smooth'}},"
        "{'twist':{'frames':[1,72,142,240],'values':[0,12,-10,4],'interpolation':'smooth'}}]},"
        "{'controls':[{'at':{'frames':[1,240],'values':[0.2,0.8]},'reach':4,'offset':[0,-0.3,0]}]},"
        "{'controls':[{'at':0.4,'part':'right_hand','offset':{'frames':[40,50,70,80],"
        "'values':[[0,0,0],[0,-0.3,0.4],[0,-0.3,0.4],[0,0,0]]}}]}],'damage':["
        "{'kind':'broken_plank','at':0.5,'to':0.54,'frame':100},"
        "{'kind':'dangling_plank','at':0.7,'to':0.72,'frame':140},"
        "{'kind':'missing_plank','at':0.2,'to':0.21},"
        "{'kind':'cut_support','at':0.5,'to':0.53,'frame':100},"
        "{'kind':'cut_hand_rope','at':0.75,'frame':160}]}},"
        "{'kind':'bridge.waves','params':{'noise':0.02,'impulses':[%s]}}%s]}",
        FRAMES, 0.3 * planks, planks, impulses(IMPULSES), more);
}

static const char *whole_fight(int planks)
{
    return fight(planks, ",{'kind':'bridge.secondary','params':{'impulses':["
                         "{'at':0.5,'frame':104,'channel':'spin'},{'at':0.7,'frame':150}]}}");
}

static void race_the_clock(void)
{
    Run *run = bench_best(&(RunOptions){.device = "cpu"}, whole_fight(PLANKS), NULL, 3);
    bench_ratio(FIGHT ", 100 impulses, 240 frames, one thread", "playing time over ours",
                (double)FRAMES / FPS / bench_seconds(run, NULL), AT_LEAST, 20,
                "rig %.1f, waves %.1f and secondary %.1f ms",
                1e3 * bench_seconds(run, "bridge.rig"), 1e3 * bench_seconds(run, "bridge.waves"),
                1e3 * bench_seconds(run, "bridge.secondary"));
    run_free(run);
}

static double seconds_for(FrameRange frames)
{
    Run *run = bench_best(&(RunOptions){.device = "cpu", .output_frames = frames},
                          fight(PLANKS, ""), NULL, 20);
    double seconds = bench_seconds(run, NULL);
    run_free(run);
    return seconds;
}

static void time_one_frame(void)
{
    double alone = seconds_for((FrameRange){FRAMES - 0.5, FRAMES - 0.5, 1});
    double each = seconds_for((FrameRange){1, FRAMES, 1}) / FRAMES;
    bench_note(
        FIGHT ", rig and waves",
        "the last subframe alone, with set-up and the rest pose, costs %.1f of the shot's 240 "
        "frames (%.2f and %.2f ms)",
        alone / each, 1e3 * alone, 1e3 * each);
}

/* A strip of points along the deck and up both sides, with a foot on every tenth plank. */
static Scene attachments(int columns, int rows)
{
    Arena *arena = lasting_arena();
    Run *rest = bench_best(&(RunOptions){.device = "cpu", .output_frames = {1, 1, 1}},
                           fight(PLANKS, ""), NULL, 1);
    const Array *planks = geometry_attribute(scene_find(&rest->result.geometry, "planks"),
                                             DOMAIN_POINT, "rest_position");
    Geometry model = {.points = array_new(arena, VALUE_FLOAT, columns * rows, 3, PLAIN)};
    Geometry joints = {.points = array_new(arena, VALUE_FLOAT, PLANKS / 10, 3, PLAIN)};
    for (int i = 0; i < columns * rows; i++) {
        int row = i / columns;
        float along = (float)row / (float)rows * (PLANKS - 1);
        float around = 3.6f * (float)(i % columns) / (float)(columns - 1) - 1.8f;
        Vec3 center = vec3_lerp(vec3_load(planks->data, (int)along),
                                vec3_load(planks->data, (int)along + 1), along - floorf(along));
        Vec3 offset = vec3(0, max_f(fabsf(around) - 0.75f, 0), clamp_f(around, -0.75f, 0.75f));
        vec3_store(model.points.data, i, vec3_add(center, offset));
    }
    for (int i = 0; i < joints.points.count; i++)
        vec3_store(joints.points.data, i, vec3_load(planks->data, 10 * i));
    Scene scene = {0};
    scene_set(&scene, arena, "model", &model, &(Error){0});
    scene_set(&scene, arena, "joints", &joints, &(Error){0});
    run_free(rest);
    return scene;
}

static void race_a_shot(const char *work, const Scene *given, const char *request)
{
    Run *run = bench_best(&(RunOptions){.given = given, .device = "cpu", .options.threads = 2},
                          request, NULL, 3);
    bench_ratio(work, "playing time over ours", (double)FRAMES / FPS / bench_seconds(run, NULL),
                AT_LEAST, 4, "%.1f ms", 1e3 * bench_seconds(run, NULL));
    run_free(run);
}

/* An upright tube that hops along a level deck, and lands twice a second. */
static Scene hopper(int sides, int rings)
{
    Arena *arena = lasting_arena();
    Frames keys;
    frames_range(1, FRAMES + 1, FPS / 4.0, arena, &keys, &(Error){0});
    Geometry body = {.points = array_new(arena, VALUE_FLOAT, sides * rings, 3, keys),
                     .faces = index_lists_uniform(arena, sides * (rings - 1), 4)};
    for (int i = 0; i < sides * rings; i++) {
        int ring = i / sides, next = ring * sides + (i + 1) % sides;
        SinCos_f turn = sincos_turns_f((float)(i % sides) / (float)sides);
        for (int key = 0; key < keys.count; key++)
            vec3_store(array_floats(&body.points, key), i,
                       vec3(4 + 0.3f * (float)key + 0.15f * turn.cosine,
                            0.02f + 0.2f * (float)(key % 2) + 1.8f * (float)ring / (float)rings,
                            0.15f * turn.sine));
        for (int corner = 0; corner < 4 && ring + 1 < rings; corner++)
            body.faces.indices[4 * i + corner] = (corner % 3 ? next : i) + corner / 2 * sides;
    }
    Scene scene = {0};
    scene_set(&scene, arena, "body", &body, &(Error){0});
    return scene;
}

static void race_the_walk_and_the_collapse(void)
{
#define SHOT "{'frames':{'start':1,'end':240},"
#define CUT(rope, side) "{'kind':'cut_" rope "_rope','side':'" side "','at':0.7,'frame':10}"
    Scene given = hopper(100, 200);
    race_a_shot("Bridge walk, a body of 20,000 points, two threads", &given,
                SHOT "'stages':[{'kind':'bridge.rig','params':{'sag':0}},"
                     "{'kind':'bridge.waves','params':{'footfalls':[{}]}},"
                     "{'kind':'bridge.secondary'},{'kind':'bridge.contacts'}]}");
    race_a_shot("Bridge collapse onto a floor, 200 planks, two threads", NULL,
                SHOT
                "'inputs':{'collider':{'faces':[[0,1,2,3]],'points':"
                "[[-9,-20,-20],[-9,-20,20],[69,-20,20],[69,-20,-20]]}},"
                "'stages':[{'kind':'bridge.rig','params':{'end':[60,0,0],'planks':200,"
                "'damage':[" CUT("deck", "left") "," CUT("deck", "right") "," CUT(
                    "hand", "left") "," CUT("hand", "right") "]}},{'kind':'bridge.secondary'}]}");
}

static void race_the_release(void)
{
    Scene given = attachments(25, 2000);
    const ReleaseRace races[] = {
        {FIGHT, whole_fight(PLANKS)},
        {"Bridge fight, 2,000 planks", whole_fight(10 * PLANKS)},
        {"Bridge model, 50,000 points", fight(PLANKS, ",{'kind':'bridge.deform'}"), "bridge.deform",
         &given},
        {"Bridge contacts, 20 joints", fight(PLANKS, ",{'kind':'bridge.contacts'}"),
         "bridge.contacts", &given},
    };
    race_release(races, COUNT_OF(races));
}

int main(void)
{
    race_the_release();
    race_the_clock();
    time_one_frame();
    race_the_walk_and_the_collapse();
    bench_back_ends(FIGHT, NULL, whole_fight(PLANKS), NULL);
    bench_back_ends("Bridge fight, 2,000 planks", NULL, whole_fight(10 * PLANKS), NULL);
    Scene given = attachments(25, 2000);
    BackEndCare last = {.follows_others = true};
    bench_back_ends_with("Bridge model, 50,000 points", &given,
                         fight(PLANKS, ",{'kind':'bridge.deform'}"), "bridge.deform", last);
    bench_back_ends_with("Bridge contacts, 20 joints", &given,
                         fight(PLANKS, ",{'kind':'bridge.contacts'}"), "bridge.contacts", last);
    bench_ten_times(FIGHT, whole_fight(PLANKS), whole_fight(10 * PLANKS), NULL);
    return 0;
}
