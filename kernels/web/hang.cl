/* Hangs one generation of knitted threads from points that are already in place. */
#include "web/hang.h"

#define TILE (VECTOR_ITEMS ? THREAD_TILE : 1)

/* A thread lets go when its ends are this many times as far apart as at rest, plus the give. */
#define GREATEST_STRETCH 1.5f
/* A loose thread still leans a little towards its old place, which keeps it moving. */
#define LOOSE_FALL 0.85f

FUNC void store_thread(int index, Hanging hanging, Vec3 from, Vec3 to, GLOBAL const Thread *threads,
                       GLOBAL const int32_t *catenaries, GLOBAL float *points)
{
    int first = threads[index].first_point;
    thread_store(points + 3 * (size_t)first, threads[index + 1].first_point - first - 1, from, to,
                 hanging.down, threads[index].sag, hanging.has_catenaries && catenaries[index]);
}

FUNC Vec3 last_end(int index, Hanging hanging, GLOBAL const Thread *threads,
                   GLOBAL const float *tips, GLOBAL const float *points)
{
    Vec3 hitch = hitch_position(points, threads[index].ends[1]);
    return hanging.has_tips ? vec3_add(hitch, vec3_load(tips, index)) : hitch;
}

/* The usual case, with neither catenaries nor fuzz. */
KERNEL hang_parabolas(int item, Hanging hanging, GLOBAL const Thread *threads, GLOBAL float *points)
{
    int first = hanging.first_thread + item * TILE, count = min_i(hanging.end_thread - first, TILE);
    GLOBAL const Thread *own = threads + first;
    Parabola parabolas[TILE];
    for (int i = 0; i < count; i++) {
        parabolas[i].from = hitch_point(points, own[i].ends[0]);
        parabolas[i].to = hitch_point(points, own[i].ends[1]);
    }
    for (int i = 0; i < count; i++)
        parabolas[i] =
            thread_parabola(parabolas[i].from, parabolas[i].to, hanging.down, own[i].sag);
    for (int i = 0; i < count; i++)
        parabola_store(points + 3 * (size_t)own[i].first_point,
                       own[i + 1].first_point - own[i].first_point - 1, parabolas[i]);
}

KERNEL hang_threads(int item, Hanging hanging, GLOBAL const Thread *threads,
                    GLOBAL const int32_t *catenaries, GLOBAL const float *tips,
                    GLOBAL float *points)
{
    int index = hanging.first_thread + item;
    store_thread(index, hanging, hitch_position(points, threads[index].ends[0]),
                 last_end(index, hanging, threads, tips, points), threads, catenaries, points);
}

FUNC bool is_gone(Hitch hitch, Hanging hanging, GLOBAL const int32_t *torn)
{
    return max_i(hitch.points[0], hitch.points[1]) < hanging.torn_points && torn[hitch.points[0]] &&
           torn[hitch.points[1]];
}

/* An end lets go when its segment has torn away, and the lower end when it is pulled too far. */
FUNC Grip test_grip(Grip grip, Thread thread, Vec3 chord, float most_span, Hanging hanging,
                    GLOBAL const int32_t *torn)
{
    int loose = grip.loose | (is_gone(thread.ends[0], hanging, torn) ? LOOSE_FIRST : 0) |
                (is_gone(thread.ends[1], hanging, torn) ? LOOSE_LAST : 0);
    if (!loose && vec3_length(chord) > most_span)
        loose = vec3_dot(chord, hanging.down) > 0 ? LOOSE_LAST : LOOSE_FIRST;
    grip.since = grip.loose ? grip.since : hanging.frame;
    grip.loose = loose;
    return grip;
}

/* From the end that holds to the one that does not. */
FUNC Vec3 dangle(Vec3 chord, float span, Grip grip, Hanging hanging)
{
    float frames = max_f((float)(hanging.frame - grip.since) - hanging.frames_short, 0);
    float fallen = smoothstep_f(min_f(frames / hanging.swing_frames, 1));
    Vec3 towards = vec3_unit_or(chord, hanging.down);
    return vec3_scale(vec3_lerp(towards, hanging.down, LOOSE_FALL * fallen), span);
}

KERNEL hang_broken_threads(int item, Hanging hanging, GLOBAL const Thread *threads,
                           GLOBAL const int32_t *catenaries, GLOBAL const float *tips,
                           GLOBAL const float *spans, GLOBAL const int32_t *torn,
                           GLOBAL const int32_t *tears, GLOBAL Grip *grips, GLOBAL int32_t *loose,
                           GLOBAL float *points)
{
    int index = hanging.first_thread + item;
    Thread thread = threads[index];
    Vec3 from = hitch_position(points, thread.ends[0]);
    Vec3 to = last_end(index, hanging, threads, tips, points), chord = vec3_sub(to, from);
    Grip grip = grips[index];
    float most_span =
        hanging.is_released || tears[0] ? GREATEST_STRETCH * spans[index] + hanging.give : INFINITY;
    grip = test_grip(grip, thread, chord, most_span, hanging, torn);
    if (hanging.grip_use == GRIPS_STEPPED)
        grips[index] = grip;
    /* With nothing left to hold, it clings to the stump. */
    if (grip.loose == (LOOSE_FIRST | LOOSE_LAST))
        from = vec3_load(points, thread.ends[0].points[thread.ends[0].along > 0.5f]);
    if (grip.loose & LOOSE_LAST)
        to = vec3_add(from, dangle(chord, spans[index], grip, hanging));
    else if (grip.loose)
        from = vec3_add(to, dangle(vec3_negate(chord), spans[index], grip, hanging));
    loose[hanging.first_curve + index] = grip.loose;
    store_thread(index, hanging, from, to, threads, catenaries, points);
}

/* `tears` has a flag for the whole web, which stays set, and then one for each strip. */
KERNEL find_tears(int strip, int point_count, GLOBAL const int32_t *torn, GLOBAL int32_t *tears)
{
    int any_torn = 0;
    int share = VECTOR_ITEMS ? point_count / TEAR_STRIPS + 1 : 1;
    int end = VECTOR_ITEMS ? min_i((strip + 1) * share, point_count) : point_count;
    for (int point = strip * share; point < end; point += VECTOR_ITEMS ? 1 : TEAR_STRIPS)
        any_torn |= torn[point];
    tears[1 + strip] = any_torn;
}

/* One item, since it only reads a flag for each strip. */
KERNEL gather_tears(int item, GLOBAL int32_t *tears)
{
    int any_torn = 0;
    for (int i = 0; i <= TEAR_STRIPS; i++)
        any_torn |= tears[i];
    tears[item] = any_torn;
}

KERNEL clear_elements(int item, int first, int width, GLOBAL int32_t *words)
{
    for (int i = 0; i < width; i++)
        words[(size_t)(first + item) * (size_t)width + (size_t)i] = 0;
}
