/* Seeded jobs that mix every option, at very different scales. */
#include "bridge/scenes.h"
#include "lib/random.h"

typedef struct {
    uint32_t key, draws;
} Dice;

static double between(Dice *dice, double low, double high)
{
    return low + (high - low) * random_unit(dice->key, dice->draws++);
}

static int below(Dice *dice, int count)
{
    return random_below(dice->key, dice->draws++, count);
}

/* Often exactly an end or the middle, where things coincide. */
static double place(Dice *dice)
{
    return below(dice, 2) ? below(dice, 3) / 2.0 : between(dice, 0, 1);
}

static const char *control(Dice *dice, double size)
{
    static const char *const parts[] = {"deck", "deck", "left_hand", "right_hand"};
    const char *part = parts[below(dice, COUNT_OF(parts))];
    double at = place(dice), to = place(dice), swing = between(dice, -200, 200);
    double offset = between(dice, -size, size), reach = size * between(dice, 1e-4, 2);
    return arena_printf(lasting_arena(),
                        "{'part': '%s', 'at': %g, 'swing': {'frames': [0, 6], 'values': [0, %g]},"
                        "'offset': [%g, %g, 0], 'reach': %g, 'slides': [{'frame': 3, 'to': %g}]}",
                        part, at, swing, offset, offset / 2, reach, to);
}

static const char *damage(Dice *dice, double size)
{
    static const char *const kinds[] = {"missing_plank", "broken_plank",  "dangling_plank",
                                        "cut_support",   "cut_hand_rope", "cut_deck_rope",
                                        "lost_hand_rope"};
    const char *kind = kinds[below(dice, COUNT_OF(kinds))],
               *side = below(dice, 2) ? "left" : "right";
    double at = place(dice), frame = below(dice, 14) / 2.0 - 1;
    return arena_printf(lasting_arena(),
                        "{'kind': '%s', 'side': '%s', 'at': %g, 'frame': %g, 'reach': %g}", kind,
                        side, at, frame, size / 3);
}

static const char *several(Dice *dice, const char *one(Dice *, double), double size)
{
    const char *list = "";
    for (int left = below(dice, 5); left > 0; left--)
        list = arena_printf(lasting_arena(), "%s%s%s", list, one(dice, size), left > 1 ? "," : "");
    return list;
}

static const char *random_rig(Dice *dice, double size)
{
    double rise = size * between(dice, -1, 1), sag = below(dice, 2) * size / 4;
    int planks = 1 + below(dice, 9), supports = below(dice, 6), segments = 2 + below(dice, 30);
    int support_segments = 2 + below(dice, 5);
    const char *broad = several(dice, control, size), *fine = several(dice, control, size / 9);
    double hidden = place(dice);
    return arena_printf(
        lasting_arena(),
        RIG("'end': [%g, %g, %g], 'sag': %g, 'planks': %d, 'supports': %d, 'segments': %d,"
            "'support_segments': %d, 'levels': [{'controls': [%s]}, {'controls': [%s]}],"
            "'hidden': [{'from': %g}], 'damage': [%s]"),
        size, rise, size / 2, sag, planks, supports, segments, support_segments, broad, fine,
        hidden, several(dice, damage, size));
}

/* The runner refuses any output that is not finite. */
Test(random_jobs, run_and_give_the_same_frames_in_chunks)
{
    for (uint32_t seed = 0; seed < 60; seed++) {
        Dice dice = {seed};
        double size = pow(10, between(&dice, -1, 4)), fps = 12 << below(&dice, 3);
        const char *up = below(&dice, 2) ? "y" : "z";
        expect_chunk_equals_shot(NULL, 2.5, 3.5, 1,
                                 JOB_WITH("'up': '%s', 'fps': %g, " BUSY_INPUTS, 6,
                                          "%s" BUSY_WAVES BUSY_SECONDARY BUSY_ATTACHMENTS),
                                 up, fps, random_rig(&dice, size));
    }
}
