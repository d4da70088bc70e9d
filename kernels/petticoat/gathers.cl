/* The folds of gathered flounces: see stages/petticoat/gathers.h. */
#include "petticoat/gathers.h"

#include "lib/lanes.h"
#include "petticoat/rows.h"

/* How far a flounce stands out, in spaces between layers. */
#define FLARE 0.5f

/* Sheets start to give way to each other at this many gaps. */
#define SOFTNESS 6.0f

/* Places on the chart, and the painted scales there. */
typedef struct {
    Float8 around, down;
    Float8 fullness, frill;
} Spots;

/* From -1 to 1, turning in loops as cloth does. */
FUNC Float8 fold_wave(Float8 turns)
{
    Float8 zigzag = 1.0f - 4.0f * abs8(wrap_turns8(turns));
    return zigzag * (1.5f - 0.5f * zigzag * zigzag);
}

FUNC Float8 lerp8(Float8 a, Float8 b, Float8 t)
{
    return a + (b - a) * t;
}

/* `along` is 0 at their top and 1 at their edge. */
FUNC Float8 folds_at(Folds folds, GLOBAL const float *strays, Float8 around, Float8 along)
{
    Float8 place = around * (float)folds.samples, below = place - 0.5f;
    below = clamp8(below - wrap_turns8(below), 0, (float)(folds.samples - 1));
    float wholes[8];
    store8(wholes, below);
    int samples[8];
    for (int lane = 0; lane < 8; lane++)
        samples[lane] = (int)wholes[lane];
    Float8x4 from, to;
    gather_fields(strays + 4 * folds.first_stray, 4, samples, &from, &to);
    Float8 t = place - below;
    Float8 turns =
        (float)folds.folds * around + lerp8(from.a, to.a, t) + along * lerp8(from.b, to.b, t);
    return fold_wave(turns) * lerp8(lerp8(from.c, to.c, t), lerp8(from.d, to.d, t), along);
}

/* Toward the side on which it hangs free, in spaces between layers. Folds open evenly on the way
 * down, like cones, so that their crests are straight. */
FUNC Float8 stand_of(GLOBAL const Gather *gather, GLOBAL const float *strays, Spots spots)
{
    Float8 along = (spots.down - gather->top) / (gather->bottom - gather->top);
    Float8 wave = along * folds_at(gather->at_edge, strays, spots.around, along) +
                  (0.4f + 0.4f * along) * (1.0f - along) *
                      folds_at(gather->at_seam, strays, spots.around, along);
    Float8 stand =
        FLARE * (along * (2.0f - along) - 0.9f) + 0.5f * gather->height * spots.fullness * wave;
    if (!lanes_less(splat8(gather->frill_top), spots.down))
        return stand;
    Float8 in_frill =
        max8((spots.down - gather->frill_top) / (gather->bottom - gather->frill_top), splat8(0.0f));
    return stand + spots.frill * in_frill * (2.0f - in_frill) * (0.6f * gather->frill_height) *
                       folds_at(gather->in_frill, strays, spots.around, in_frill);
}

FUNC Float8 soft_max(Float8 a, Float8 b, float softness)
{
    Float8 overlap = max8(softness - abs8(a - b), splat8(0.0f));
    return max8(a, b) + overlap * overlap * (0.25f / softness);
}

/* A fold that would leave the room is squeezed, not cut flat. */
FUNC Float8 squeezed(Float8 place)
{
    float half_room = (1 - BACK_MARGIN) / 2;
    Float8 off = place * (1 / half_room) - 1.0f, square = off * off;
    return half_room + half_room * off / sqrt8(sqrt8(1.0f + 0.6f * square * square));
}

/* Moves values apart until each is a gap above the last, and all are from 0 to `most`. */
FUNC void press_apart(Float8 *values, int count, float gap, float most)
{
    Float8 pushed[MAX_SHEETS];
    for (int i = 0; i < count; i++)
        pushed[i] = i ? soft_max(values[i], pushed[i - 1] + gap, SOFTNESS * gap) : values[i];
    for (int i = count - 2; i >= 0; i--)
        values[i] = -soft_max(-values[i], gap - values[i + 1], SOFTNESS * gap);
    for (int i = 0; i < count; i++)
        values[i] = max8((values[i] + pushed[i]) * 0.5f, i ? values[i - 1] + gap : splat8(0.0f));
    for (int i = count - 1; i >= 0; i--)
        values[i] = min8(values[i], i < count - 1 ? values[i + 1] - gap : splat8(most));
}

/* Sets each sheet's share at a run of points. They rise, and are within 0 to 1. `paints` has a
 * fullness and a frill for each point. */
KERNEL gathers_share(int item, GatherRules rules, int is_painted, GLOBAL const PointRun *runs,
                     GLOBAL const LayerSpan *spans, GLOBAL const Gather *gathers,
                     GLOBAL const float *strays, GLOBAL const float *chart,
                     GLOBAL const float *paints, GLOBAL float *shares)
{
    PointRun run = runs[item];
    int points[8], places[MAX_SHEETS], count = 0;
    for (int lane = 0; lane < 8; lane++)
        points[lane] = run.first + min_i(lane, run.count - 1);
    Float8 one = splat8(1.0f), values[MAX_SHEETS];
    Spots spots = {GATHER_NUMBERS(chart, points, 2), GATHER_NUMBERS(chart + 1, points, 2),
                   is_painted ? GATHER_NUMBERS(paints, points, 2) : one,
                   is_painted ? GATHER_NUMBERS(paints + 1, points, 2) : one};
    Float8 first = (rules.outermost - BACK_MARGIN) +
                   rules.billow * min8(spots.down, one) * min8(spots.fullness, one) *
                       folds_at(rules.billows, strays, spots.around, spots.down);
    for (int i = 0; i < rules.sheet_count; i++) {
        if (run.first < spans[i].first || run.first >= spans[i].end)
            continue;
        values[count] = first + rules.spacing * ((float)gathers[i].layer +
                                                 rules.side * stand_of(gathers + i, strays, spots));
        places[count++] = spans[i].offset + run.first - spans[i].first;
    }
    for (int i = 0; i < count; i++)
        values[i] = squeezed(values[i]);
    press_apart(values, count, LEAST_GAP * rules.spacing, 1 - BACK_MARGIN);
    for (int i = 0; i < count; i++) {
        float lanes[8];
        store8(lanes, BACK_MARGIN + values[i]);
        for (int lane = 0; lane < 8; lane++)
            shares[places[i] + min_i(lane, run.count - 1)] = lanes[lane];
    }
}

KERNEL gathers_measure(int item, GLOBAL const EdgeRows *edges, GLOBAL const float *shares,
                       GLOBAL float *lengths)
{
    GLOBAL const EdgeRows *rows = edges + item;
    Vec3x8 span = vec3x8_add(
        vec3x8_load(rows->between),
        combine8(vec3x8_load(rows->offsets[1]), GATHER_NUMBERS(shares, rows->ends[1], 1),
                 vec3x8_load(rows->offsets[0]), -GATHER_NUMBERS(shares, rows->ends[0], 1)));
    lengths[item] = sum8(sqrt8(vec3x8_dot(span, span)));
}
