#include "lib/random.h"
#include "support/expect.h"

static const double frames[] = {1, 3, 4, 8};
static const double values[] = {0, 4, 5, 1};

static double track_at(Interpolation interpolation, double frame)
{
    return track_number(&(Track){1, {4, frames}, interpolation, values}, frame);
}

Test(keyed, values_hold_beyond_the_ends_and_meet_their_keys)
{
    for (Interpolation kind = 0; interpolation_names[kind]; kind++) {
        cr_expect_eq(track_at(kind, -5), 0);
        cr_expect_eq(track_at(kind, 50), 1);
        for (int key = 0; key < 4; key++)
            cr_expect_eq(track_at(kind, frames[key]), values[key]);
    }
    cr_expect_eq(track_at(INTERPOLATION_LINEAR, 5), 4);
    cr_expect_eq(track_at(INTERPOLATION_STEP, 2.999), 0);
}

Test(keyed, smooth_is_the_hermite_cubic_with_harmonic_slopes)
{
    /* The slope at frame 3 is 9 / (4/2 + 5/1); a cubic's midpoint is the mean plus h(m0 - m1)/8. */
    cr_expect_float_eq(track_at(INTERPOLATION_SMOOTH, 2), 2 - 2 * (9.0 / 7) / 8, 1e-14);
    cr_expect_float_eq(track_at(INTERPOLATION_SMOOTH, 3.5), 4.5 + (9.0 / 7) / 8, 1e-14);
}

Test(keyed, smooth_never_overshoots_or_kinks)
{
    for (uint32_t seed = 0; seed < 300; seed++) {
        double at[6] = {0}, heights[6];
        for (uint32_t i = 0; i < 6; i++) {
            at[i] = (i ? at[i - 1] : 0) + 0.1 + 5 * random_unit(seed, i);
            heights[i] = random_signed(seed, 10 + i);
        }
        Track track = {1, {6, at}, INTERPOLATION_SMOOTH, heights};
        for (int key = 0; key < 5; key++) {
            double previous = heights[key], rise = heights[key + 1] - heights[key], step = 1e-7;
            for (int i = 1; i <= 20; i++) {
                double value = track_number(&track, at[key] + (at[key + 1] - at[key]) * i / 20);
                cr_assert_geq((value - previous) * rise, -1e-14);
                previous = value;
            }
            double bend = track_number(&track, at[key] + step) - 2 * heights[key] +
                          track_number(&track, at[key] - step);
            cr_assert_lt(fabs(bend / step), 1e-3);
        }
    }
}

Test(keyed, integers_step_and_rotations_take_the_short_way)
{
    int32_t counts[] = {0, 10};
    float sample[4], turns[] = {0, 0, 0, 1, 0, 0, -sinf(1), -cosf(1)};
    Array integers = {VALUE_INT, 1, 1, {2, frames}, INTERPOLATION_LINEAR, false, counts};
    Array rotations = {VALUE_FLOAT, 1, 4, {2, frames}, INTERPOLATION_LINEAR, true, turns};
    array_sample_floats(&integers, 2.9, sample);
    cr_expect_eq(sample[0], 0);
    array_sample_floats(&rotations, 1.5, sample);
    cr_expect_float_eq(sample[2], sin(0.25), 1e-6);
    cr_expect_float_eq(sample[3], cos(0.25), 1e-6);
}

Test(keyed, a_subframe_is_the_same_number_in_every_chunk)
{
    Frames shot, chunk;
    Error error;
    cr_assert(frames_range(1001, 1100, 0.1, lasting_arena(), &shot, &error));
    cr_assert(frames_range(1050.3, 1051.7, 0.1, lasting_arena(), &chunk, &error));
    cr_assert(shot.count == 991 && chunk.count == 15);
    for (int i = 0; i < chunk.count; i++)
        cr_expect_eq(frames_find(shot, chunk.at[i]), 493 + i);
    cr_expect_eq(chunk.at[0], 1050.3);
}
