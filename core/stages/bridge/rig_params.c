#include "stages/bridge/rig.h"

#define FRAME_RANGE .unit = UNIT_FRAME, .min = -SHOT_MAX_FRAME_NUMBER, .max = SHOT_MAX_FRAME_NUMBER
#define DISTANCE_RANGE .unit = UNIT_LENGTH, .min = -1e7, .max = 1e7
#define SIZE_RANGE .unit = UNIT_LENGTH, .min = 1e-6, .max = 1e7
#define ANGLE_RANGE .unit = UNIT_DEGREES, .min = -36000, .max = 36000

const char *const grip_names[] = {"deck", "left_hand", "right_hand", NULL};
static const char *const side_names[] = {"left", "right", NULL};
static const char *const damage_names[] = {
    "missing_plank", "broken_plank",  "dangling_plank", "cut_support",
    "cut_hand_rope", "cut_deck_rope", "lost_hand_rope", NULL};

static const Param slide_params[] = {
    {PARAM(Slide, frame, PARAM_NUMBER), FRAME_RANGE, .automatic = "the shot's first",
     .help = "When the control moves."},
    {PARAM(Slide, to, PARAM_NUMBER), .max = 1, .automatic = "where it was",
     .help = "Its new place along the bridge."},
    {PARAM(Slide, pivot, PARAM_VECTOR), DISTANCE_RANGE, .automatic = "as it was",
     .help = "Its new pivot."},
    {0},
};

static const Param control_params[] = {
    {PARAM(Control, at, PARAM_NUMBER), .keyable = true, .max = 1,
     .automatic = "a level's controls are spread evenly",
     .help = "Its place, from 0 at the start to 1 at the end. Keying it carries the pose along."},
    {PARAM(Control, part, PARAM_CHOICE), .choices = grip_names,
     .help = "What it moves: the deck and all that rides on it, or one hand rope."},
    {PARAM(Control, offset, PARAM_VECTOR), .keyable = true, DISTANCE_RANGE,
     .help = "A move in the frame that the levels above left, where x runs along the bridge."},
    {PARAM(Control, swing, PARAM_NUMBER), .keyable = true, ANGLE_RANGE,
     .help = "Roll about the pivot; above 0 the deck swings left. A hand rope rolls about its deck "
             "rope, to the right."},
    {PARAM(Control, pivot, PARAM_VECTOR), .keyable = true, DISTANCE_RANGE,
     .automatic = "the nearest that the level gives, else level with the hand ropes' anchors",
     .help = "What the deck swings about, from its centre, in the same frame as `offset`."},
    {PARAM(Control, twist, PARAM_NUMBER), .keyable = true, ANGLE_RANGE,
     .help = "Roll about the spine; above 0 the left side rises."},
    {PARAM(Control, reach, PARAM_NUMBER), SIZE_RANGE,
     .automatic = "to the next control or anchor; on a hand rope, at most twice `height`",
     .help = "How far its effect spreads each way."},
    {PARAM(Control, slides, PARAM_RECORDS), .fields = slide_params, .record_size = sizeof(Slide),
     .max_count = 100,
     .help = "Moves the control or its pivot and leaves the shape as it is. Whatever its keys "
             "change after that frame acts from the new place."},
    {0},
};

static const Param level_params[] = {
    {PARAM(Level, controls, PARAM_RECORDS), .fields = control_params,
     .record_size = sizeof(Control), .max_count = 1000,
     .help = "Their poses are interpolated along the bridge, and fall to nothing at the anchors."},
    {0},
};

static const Param damage_params[] = {
    {PARAM(Damage, kind, PARAM_CHOICE), .choices = damage_names, .required = true,
     .help = "A broken plank hangs in two pieces, and a dangling one whole."},
    {PARAM(Damage, at, PARAM_NUMBER), .initial = {0.5}, .max = 1,
     .help = "Where, from 0 at the start to 1 at the end; the nearest plank or support is taken."},
    {PARAM(Damage, to, PARAM_NUMBER), .max = 1, .automatic = "only the one",
     .help = "Takes every plank or support from `at` up to here."},
    {PARAM(Damage, side, PARAM_CHOICE), .choices = side_names,
     .help = "Which rope, facing the end. For a dangling plank, the one that still holds it."},
    {PARAM(Damage, frame, PARAM_NUMBER), FRAME_RANGE, .automatic = "before the shot",
     .help = "When it happens."},
    {PARAM(Damage, split, PARAM_NUMBER), .min = 0.05, .max = 0.95,
     .automatic = "at random, from 0.3 to 0.7",
     .help = "The share of a broken plank that stays on the left."},
    {PARAM(Damage, reach, PARAM_NUMBER), SIZE_RANGE, .automatic = "four times `height`",
     .help = "How far each way a cut hand or deck rope droops."},
    {0},
};

static const Param section_params[] = {
    {PARAM(Section, from, PARAM_NUMBER), .max = 1, .help = "Where the section starts."},
    {PARAM(Section, to, PARAM_NUMBER), .initial = {1}, .max = 1, .help = "Where it ends."},
    {0},
};

const Param rig_params[] = {
    {PARAM(RigSettings, start, PARAM_VECTOR), .keyable = true, DISTANCE_RANGE,
     .help = "The centre of the deck at one bank."},
    {PARAM(RigSettings, end, PARAM_VECTOR), .keyable = true, .initial = {20}, DISTANCE_RANGE,
     .help = "The centre of the deck at the other."},
    {PARAM(RigSettings, width, PARAM_NUMBER), SIZE_RANGE,
     .automatic = "the given plank's length, else 1.5 m or a quarter of a shorter span",
     .help = "Between the deck ropes."},
    {PARAM(RigSettings, sag, PARAM_NUMBER), .keyable = true, .unit = UNIT_LENGTH, .max = 1e7,
     .automatic = "a sixteenth of the span",
     .help = "How far the middle hangs below the line between the anchors. 0 is straight."},
    {PARAM(RigSettings, height, PARAM_NUMBER), SIZE_RANGE, .automatic = "0.7 of the width",
     .help = "Of the hand ropes above the deck."},
    {PARAM(RigSettings, rope_width, PARAM_NUMBER), SIZE_RANGE, .automatic = "0.04 of the width",
     .help = "Diameter of the deck and hand ropes. Supports are half as thick."},
    {PARAM(RigSettings, planks, PARAM_INTEGER), .min = 1, .max = 100000,
     .automatic = "five for each width of length, or as many of the given plank as fit",
     .help = "How many. Plank i is at (i + 0.5) / planks."},
    {PARAM(RigSettings, supports, PARAM_INTEGER), .max = 100000,
     .automatic = "one for every two planks", .help = "Upright ropes on each side."},
    {PARAM(RigSettings, segments, PARAM_INTEGER), .min = 2, .max = 1000000,
     .automatic = "two a plank and at least 100, as a multiple of 20",
     .help = "Of the spine and each long rope. A wave needs eight in its length."},
    {PARAM(RigSettings, support_segments, PARAM_INTEGER), .initial = {6}, .min = 2, .max = 64,
     .help = "Of each support."},
    {PARAM(RigSettings, levels, PARAM_RECORDS), .fields = level_params,
     .record_size = sizeof(Level), .max_count = 1000,
     .help = "Groups of controls, broadest first. Each works in the frames that those before it "
             "leave."},
    {PARAM(RigSettings, damage, PARAM_RECORDS), .fields = damage_params,
     .record_size = sizeof(Damage), .max_count = 1000,
     .help = "What is broken, and from when. Where two take one part, the earlier frame holds."},
    {PARAM(RigSettings, hidden, PARAM_RECORDS), .fields = section_params,
     .record_size = sizeof(Section), .max_count = 100,
     .help = "Sections to switch off: they get no rope curves, and their planks are not visible."},
    {PARAM(RigSettings, spine_only, PARAM_FLAG), .help = "Writes the spine and nothing else."},
    {0},
};

static bool check_order(const char *list, int index, double from, double to, Error *error)
{
    if (!(to < from))
        return true;
    error_set(error, ERROR_INVALID, "`to` is %g, which is before the start at %g", to, from);
    error_within(error, "to");
    error_within_index(error, (size_t)index);
    return error_within(error, list);
}

bool rig_check(const void *params, Error *error)
{
    const RigSettings *settings = params;
    const Damage *damage = settings->damage.items;
    const Section *hidden = settings->hidden.items;
    for (int i = 0; i < settings->damage.count; i++)
        if (!check_order("damage", i, damage[i].at, damage[i].to, error))
            return false;
    for (int i = 0; i < settings->hidden.count; i++)
        if (!check_order("hidden", i, hidden[i].from, hidden[i].to, error))
            return false;
    return true;
}
