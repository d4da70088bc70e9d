/* Writes a tile of threads into a frame. */
#pragma once

#include "silk/web.h"
/* After that, which may redefine FUNC. */
#include "silk/stream.h"

#if HAS_EIGHTS
/* Asks for what a later tile will read. Storing points reads nothing, so that is when to wait. A
 * line of a row serves sixteen threads, so the rows take turns. */
FUNC void fetch_eight(const Web *web, size_t index)
{
    size_t count = web->knit.count, turn = index / 8 % 2;
    if (index + 8 > count)
        return;
    fetch_early(web->knit.threads + index, 8 * sizeof(Thread));
    fetch_early(web->knit.sizes + turn * count + index, 1);
    fetch_early(web->knit.sizes + (turn + 2) * count + index, 1);
    fetch_early(turn ? (const void *)(web->stretches + index) : web->flags + index, 1);
    if (web->has_collider)
        fetch_early(web->havens + index, 8 * sizeof(Haven));
}
#endif

/* The hung shapes of all its threads. `points` starts at its first. */
FUNC void store_tile(const Web *web, const Tile *tile, GLOBAL float *points)
{
    GLOBAL const Thread *threads = web->knit.threads + tile->first;
    Vec3 down = web->knit.down;
    int done = 0;
#if HAS_EIGHTS && USUAL_SEGMENTS == 6
    for (; done + 8 <= tile->count && web->knit.is_usual; done += 8) {
        float *own = points + 3 * (USUAL_SEGMENTS + 1) * done;
        Vec3x8 from = ROWS_LOAD(tile->from, done), to = ROWS_LOAD(tile->to, done);
        fetch_eight(web, (size_t)(tile->first + done) + 2 * LARGEST_TILE);
        if (down.z != 0)
            store_eight_sixes(own, from, to, load8(tile->droops + done) * down.z, true);
        else
            store_eight_sixes(own, from, to, load8(tile->droops + done) * down.y, false);
    }
#endif
    for (int i = done; i < tile->count && web->knit.is_usual; i++)
        parabola_store(points + 3 * (USUAL_SEGMENTS + 1) * i, USUAL_SEGMENTS,
                       parabola_of(tile_arc(tile, i), down));
    for (int i = 0; i < tile->count && !web->knit.is_usual; i++)
        parabola_store(points + 3 * (size_t)(threads[i].first_point - threads->first_point),
                       segments_of(threads + i), parabola_of(tile_arc(tile, i), down));
}

/* `points` starts at the tile's first point. Returns whether any was out of range. */
FUNC bool write_tile(const Web *web, const Tile *tile, Writing writing, const Picks *chains,
                     GLOBAL float *points)
{
    GLOBAL const Thread *threads = web->knit.threads + tile->first;
    int start = threads->first_point, count = threads[tile->count].first_point - start;
    bool is_within = tile_is_within(tile, writing.check.limit);
    store_tile(web, tile, points);
    for (int i = 0; i < chains->count; i++) {
        GLOBAL const Thread *chain = web->knit.threads + chains->threads[i];
        for (size_t at = 3 * (size_t)chain->first_point; at < 3 * (size_t)chain[1].first_point;
             at++) {
            float value = points[at - 3 * (size_t)start] = web->points[at];
            is_within &= abs_f(value) <= writing.check.limit;
        }
    }
    return !is_within && range_clear(points, 0, 3 * (int64_t)count, 1, writing.check.limit);
}

FUNC bool stream_tile(const Web *web, const Tile *tile, Writing writing, const Picks *chains,
                      GLOBAL float *points)
{
    GLOBAL const Thread *threads = web->knit.threads + tile->first;
    size_t start = (size_t)threads->first_point;
    points += 3 * start;
#if CAN_STREAM
    size_t count = (size_t)threads[tile->count].first_point - start;
    if (writing.streams && count <= STAGED_POINTS) {
        float staged_points[3 * STAGED_POINTS];
        bool is_out = write_tile(web, tile, writing, chains, staged_points);
        stream_words(points, staged_points, 3 * count);
        return is_out;
    }
#endif
    return write_tile(web, tile, writing, chains, points);
}

/* Only chains have any. `loose` starts at the first thread of all. */
FUNC void write_tears(const Web *web, const Tile *tile, bool is_cleared, const Picks *chains,
                      GLOBAL int32_t *torn, GLOBAL int32_t *loose)
{
    GLOBAL const Thread *threads = web->knit.threads;
    int end = tile->first + (is_cleared ? 0 : tile->count);
    for (int point = threads[tile->first].first_point; point < threads[end].first_point; point++)
        torn[point] = 0;
    for (int index = tile->first; index < end; index++)
        loose[index] = 0;
    for (int i = 0; i < chains->count; i++) {
        int index = chains->threads[i], flags = web->flags[index];
        if (flags & (LOOSE_FIRST | LOOSE_LAST))
            loose[index] = flags & (LOOSE_FIRST | LOOSE_LAST);
        for (int point = threads[index].first_point; point < threads[index + 1].first_point;
             point++)
            if (web->torn[point])
                torn[point] = web->torn[point];
    }
}

/* Returns whether any was out of range. */
FUNC bool copy_checked(GLOBAL float *to, GLOBAL const float *from, int count, Writing writing)
{
    int any = 0;
    for (int i = 0; i < count; i++)
        any |= !(abs_f(from[i]) <= writing.check.limit);
#if CAN_STREAM
    if (writing.streams && !any) {
        stream_words(to, from, (size_t)count);
        return false;
    }
#endif
    for (int i = 0; i < count; i++)
        to[i] = from[i];
    return any && range_clear(to, 0, count, 1, writing.check.limit);
}
