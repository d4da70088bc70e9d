/* Knitted threads that are only hung, a tile at a time. Fetching all their ends first overlaps the
 * waits, and leaves sums that run across the tile in a CPU's lanes. None needs its own points. */
#pragma once

#include "silk/touch.h"
/* After that, which may redefine FUNC. */
#include "silk/eights.h"
#include "silk/threads.h"
#include "strands/lanes.h"

#define TILE (VECTOR_ITEMS ? LARGEST_TILE : 1)

/* Silk's own give: the stretch that goes into a thread before its sag is halved, besides slack. */
#define SAG_GIVE 0.15f

/* A thread sags less as its ends part, and more as they close. */
FUNC float sag_at(float sag, float span, float first_span)
{
    float strain = first_span > 0 ? span / first_span - 1 : 0;
    return sag * max_f(1 - strain / (16.0f / 3 * sag * sag + 2 * SAG_GIVE), 0);
}

/* The same numbers as thread_droop() gives. */
FUNC Shape shape_of(Vec3 chord, Vec3 down, float sag, float first_span)
{
    Vec3 level = vec3(chord.x * (1 - down.x * down.x), chord.y * (1 - down.y * down.y),
                      chord.z * (1 - down.z * down.z));
    Shape shape = {vec3_length_squared(level), vec3_dot(chord, down), 0};
    shape.droop = 4 * sag_at(sag, vec3_length(chord), first_span) * sqrt_f(shape.level_square);
    return shape;
}

/* The square of a segment's length times their number. `tilt` is from segment_tilt(). */
FUNC float shape_square(Shape shape, float tilt)
{
    float fall = shape.fall + shape.droop * tilt;
    return shape.level_square + fall * fall;
}

FUNC float segment_tilt(float segment, float each)
{
    return 1 - (2 * segment + 1) * each;
}

FUNC Parabola parabola_of(Point4 from, Point4 to, Vec3 down, float droop)
{
    Parabola parabola = {from, to, point4_from_vec3(down) * droop};
    return parabola;
}

FUNC bool is_fibre(GLOBAL const Thread *thread)
{
    return thread->ends[0].points[0] == thread->ends[1].points[0] &&
           thread->ends[0].points[1] == thread->ends[1].points[1] &&
           thread->ends[0].along == thread->ends[1].along;
}

/* What places a hung thread, besides its parents' points. */
typedef struct {
    Vec3 down;
    bool has_tips, is_usual;
    GLOBAL const Thread *threads;
    GLOBAL const float *tips;
    GLOBAL const float *sizes;
    size_t count;
} Knit;

FUNC Knit knit_of(Hanging hanging, Tiling tiling, GLOBAL const Thread *threads,
                  GLOBAL const float *tips, GLOBAL const float *sizes)
{
    Knit knit = {hanging.down, hanging.has_tips != 0, tiling.is_usual != 0, threads, tips,
                 sizes,        (size_t)tiling.threads};
    return knit;
}

FUNC Shape rest_shape(const Knit *knit, size_t index)
{
    GLOBAL const float *own = knit->sizes + index;
    Shape shape = {own[SIZE_LEVEL_SQUARE * knit->count], own[SIZE_FALL * knit->count],
                   own[SIZE_DROOP * knit->count]};
    return shape;
}

FUNC int segments_of(GLOBAL const Thread *thread)
{
    return thread[1].first_point - thread->first_point - 1;
}

FUNC bool has_tip(const Knit *knit, int index)
{
    return knit->has_tips && is_fibre(knit->threads + index);
}

FUNC Parabola hang_one(const Knit *knit, GLOBAL const float *points, int index)
{
    GLOBAL const Hitch *ends = knit->threads[index].ends;
    Point4 from = hitch_point(points, ends[0]);
    Point4 to =
        has_tip(knit, index) ? from + point4_load(knit->tips, index) : hitch_point(points, ends[1]);
    Shape shape = shape_of(point4_to_vec3(to - from), knit->down, knit->threads[index].sag,
                           knit->sizes[index]);
    return parabola_of(from, to, knit->down, shape.droop);
}

typedef struct {
    int first, count;
    Point4 ends[TILE][2];
    Point4 squares; /* the sum of those of the first ends */
    float level_squares[TILE], falls[TILE], droops[TILE];
} Tile;

/* A line of a row serves sixteen, so the rows take turns. */
FUNC void fetch_eight(const Knit *knit, size_t first)
{
    fetch_early(knit->threads + first, 8 * sizeof(Thread));
    for (size_t row = first / 8 % 2; row < SIZE_ROWS; row += 2)
        fetch_early(knit->sizes + row * knit->count + first, 1);
}

FUNC void tile_hang(Tile *tile, int item, int size, Hanging hanging, const Knit *knit,
                    GLOBAL const float *points)
{
    int first = tile->first = hanging.first_thread + item * size;
    int count = tile->count = min_i(hanging.end_thread - first, min_i(size, TILE));
    float x[TILE], y[TILE], z[TILE], sags[TILE];
    GLOBAL const Thread *threads = knit->threads + first;
    Point4 squares = point4(0, 0, 0);
    int done = 0;
#if HAS_EIGHTS
    for (; done + 8 <= count; done += 8) {
        size_t ahead = (size_t)(first + done) + 2 * LARGEST_TILE;
        if (ahead + 8 <= knit->count)
            fetch_eight(knit, ahead);
        squares += gather_eight(threads + done, points, tile->ends + done, x + done, y + done,
                                z + done, sags + done);
    }
#endif
    for (int i = done; i < count; i++) {
        for (int side = 0; side < 2; side++)
            tile->ends[i][side] = hitch_point(points, threads[i].ends[side]);
        Vec3 chord = point4_to_vec3(tile->ends[i][1] - tile->ends[i][0]);
        x[i] = chord.x;
        y[i] = chord.y;
        z[i] = chord.z;
        sags[i] = threads[i].sag;
        squares += tile->ends[i][0] * tile->ends[i][0];
    }
    tile->squares = squares;
    for (int i = 0; i < count && knit->has_tips; i++) {
        if (!is_fibre(threads + i))
            continue;
        tile->ends[i][1] += point4_load(knit->tips, first + i);
        Vec3 chord = point4_to_vec3(tile->ends[i][1] - tile->ends[i][0]);
        x[i] = chord.x;
        y[i] = chord.y;
        z[i] = chord.z;
    }
    Vec3 down = knit->down;
    GLOBAL const float *spans = knit->sizes + first;
    for (int i = 0; i < count; i++) {
        Shape shape = shape_of(vec3(x[i], y[i], z[i]), down, sags[i], spans[i]);
        tile->level_squares[i] = shape.level_square;
        tile->falls[i] = shape.fall;
        tile->droops[i] = shape.droop;
    }
}

FUNC Shape tile_shape(const Tile *tile, int i)
{
    Shape shape = {tile->level_squares[i], tile->falls[i], tile->droops[i]};
    return shape;
}

FUNC Parabola tile_parabola(const Tile *tile, int i, Vec3 down)
{
    return parabola_of(tile->ends[i][0], tile->ends[i][1], down, tile->droops[i]);
}

/* A quick look at whether no number of its parabolas passes `limit`, which may say no for nothing.
 */
FUNC bool tile_is_within(const Tile *tile, float limit)
{
    float most = limit * limit / 16;
    Vec3 start = point4_to_vec3(tile->squares);
    int is_within = start.x + start.y + start.z < most;
    for (int i = 0; i < tile->count; i++)
        is_within &= tile->level_squares[i] + tile->falls[i] * tile->falls[i] +
                         tile->droops[i] * tile->droops[i] <
                     most;
    return is_within;
}

FUNC float square_stretch_at(Shape shape, Shape rest, float tilt, float least)
{
    return shape_square(shape, tilt) / max_f(shape_square(rest, tilt), least * least);
}

/* Of each one's worst segment. */
FUNC void tile_stretches(const Tile *tile, const Knit *knit, float grain, float *stretches)
{
    size_t first = (size_t)tile->first;
    int count = tile->count, most = 0;
    if (knit->is_usual) {
        const int segments = USUAL_SEGMENTS;
        for (int i = 0; i < count; i++) {
            float worst = 1;
            for (int segment = 0; segment < segments; segment++)
                worst = max_f(square_stretch_at(tile_shape(tile, i), rest_shape(knit, first + i),
                                                segment_tilt((float)segment, 1 / (float)segments),
                                                grain * (float)segments),
                              worst);
            stretches[i] = sqrt_f(worst) - 1;
        }
        return;
    }
    float counts[TILE], eaches[TILE];
    for (int i = 0; i < count; i++) {
        int own = segments_of(knit->threads + first + i);
        most = max_i(most, own);
        counts[i] = (float)own;
        eaches[i] = 1 / counts[i];
        stretches[i] = 1;
    }
    for (int segment = 0; segment < most; segment++)
        for (int i = 0; i < count; i++)
            stretches[i] = max_f(
                square_stretch_at(tile_shape(tile, i), rest_shape(knit, first + i),
                                  segment_tilt(min_f((float)segment, counts[i] - 1), eaches[i]),
                                  grain * counts[i]),
                stretches[i]);
    for (int i = 0; i < count; i++)
        stretches[i] = sqrt_f(stretches[i]) - 1;
}

/* How far the collider is at least, by its haven. */
FUNC float tile_room(const Tile *tile, int i, GLOBAL const Haven *haven)
{
    float first = vec3_length_squared(vec3_sub(point4_to_vec3(tile->ends[i][0]), haven->from));
    float last = vec3_length_squared(vec3_sub(point4_to_vec3(tile->ends[i][1]), haven->to));
    return haven->radius - tile->droops[i] / 4 - sqrt_f(max_f(first, last));
}
