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

FUNC Parabola parabola_of(Arc arc, Vec3 down)
{
    Parabola parabola = {point4_from_vec3(arc.from), point4_from_vec3(arc.to),
                         point4_from_vec3(down) * arc.droop};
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

FUNC Arc hang_one(const Knit *knit, GLOBAL const float *points, int index)
{
    GLOBAL const Hitch *ends = knit->threads[index].ends;
    Arc arc = {hitch_position(points, ends[0]), hitch_position(points, ends[1]), 0};
    if (has_tip(knit, index))
        arc.to = vec3_add(arc.from, vec3_load(knit->tips, index));
    arc.droop = shape_of(vec3_sub(arc.to, arc.from), knit->down, knit->threads[index].sag,
                         knit->sizes[index])
                    .droop;
    return arc;
}

typedef struct {
    float x[TILE], y[TILE], z[TILE];
} TileRows;

typedef struct {
    TileRows from, to;
    float level_squares[TILE], falls[TILE], droops[TILE];
    int first, count;
} Tile;

FUNC void tile_choose(Tile *tile, int item, int size, Hanging hanging)
{
    tile->first = hanging.first_thread + item * size;
    tile->count = min_i(hanging.end_thread - tile->first, min_i(size, TILE));
}

#if HAS_EIGHTS
/* Returns how many it has placed. */
FUNC int tile_place_eights(Tile *tile, const Knit *knit, const float *points, float *sags)
{
    Hitch8 hitches[TILE / 8][2];
    int count = min_i(tile->count, TILE) / 8 * 8;
    EACH_EIGHT (i, count)
        store8(sags + i, read_eight(knit->threads + tile->first + i, hitches[i / 8]));
    EACH_EIGHT (i, count) {
        ROWS_STORE(tile->from, i, place_eight(points, hitches[i / 8]));
        ROWS_STORE(tile->to, i, place_eight(points, hitches[i / 8] + 1));
    }
    return count;
}
#else
#define tile_place_eights(tile, knit, points, sags) 0
#endif

FUNC Vec3 tile_chord(const Tile *tile, int i)
{
    return vec3_sub(ROWS_GET(tile->to, i), ROWS_GET(tile->from, i));
}

FUNC void tile_hang(Tile *tile, const Knit *knit, GLOBAL const float *points)
{
    int first = tile->first, count = min_i(tile->count, TILE);
    GLOBAL const Thread *threads = knit->threads + first;
    float sags[TILE];
    for (int i = tile_place_eights(tile, knit, points, sags); i < count; i++) {
        ROWS_SET(tile->from, i, hitch_position(points, threads[i].ends[0]));
        ROWS_SET(tile->to, i, hitch_position(points, threads[i].ends[1]));
        sags[i] = threads[i].sag;
    }
    for (int i = 0; i < count && knit->has_tips; i++)
        if (is_fibre(threads + i))
            ROWS_SET(tile->to, i,
                     vec3_add(ROWS_GET(tile->to, i), vec3_load(knit->tips, first + i)));
    Vec3 down = knit->down;
    GLOBAL const float *spans = knit->sizes + first;
    for (int i = 0; i < count; i++) {
        Shape shape = shape_of(tile_chord(tile, i), down, sags[i], spans[i]);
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

FUNC Arc tile_arc(const Tile *tile, int i)
{
    Arc arc = {ROWS_GET(tile->from, i), ROWS_GET(tile->to, i), tile->droops[i]};
    return arc;
}

/* A quick look at whether no number of its parabolas passes `limit`, which may say no for nothing.
 */
FUNC bool tile_is_within(const Tile *tile, float limit)
{
    float most = limit * limit / 16;
    int is_within = 1;
    for (int i = 0; i < tile->count; i++)
        is_within &= vec3_length_squared(ROWS_GET(tile->from, i)) + tile->level_squares[i] +
                         tile->falls[i] * tile->falls[i] + tile->droops[i] * tile->droops[i] <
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
