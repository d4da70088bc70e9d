/* Measures knitted threads at the first frame. */
#include "silk/hung.h"
/* After that, which may redefine FUNC. */
#include "silk/measure.h"

FUNC bool has_torn_point(GLOBAL const int32_t *torn, int first, int last)
{
    int any = 0;
    for (int point = first; point <= last; point++)
        any |= torn[point];
    return any != 0;
}

FUNC bool lies_on(const Parabola *parabola, int segments, GLOBAL const float *points)
{
    float stray = point4_length(point4_load(points, segments) - parabola->to), t = 0;
    for (int i = 0; i < segments; i++) {
        stray += point4_length(point4_load(points, i) - parabola_point(*parabola, point4(t, t, t)));
        t += 1 / (float)segments;
    }
    return stray == 0;
}

/* From its points, which it leaves as they are. Returns its flags. */
ROUTINE int measure_points(const Parabola *hung, int segments, float grain,
                           GLOBAL const float *points, GLOBAL const int32_t *torn,
                           GLOBAL float *rests)
{
    float length = 0;
    int flags = has_torn_point(torn, 0, segments) ? IS_RESHAPED : 0;
    for (int i = 0; i < segments; i++) {
        rests[i] = vec3_distance(vec3_load(points, i), vec3_load(points, i + 1));
        length += rests[i];
        flags |= is_gone(torn, i, i + 1) ? IS_BROKEN : 0;
    }
    return flags | (lies_on(hung, segments, points) ? 0 : IS_RESHAPED) |
           (length > grain ? HAS_LENGTH : 0);
}

/* Takes each thread to be at its length as it is. */
KERNEL silk_measure_threads(int item, Hanging hanging, Tiling tiling, Measuring measuring,
                            GLOBAL const Thread *threads, GLOBAL const float *tips,
                            GLOBAL const int32_t *torn, GLOBAL float *points, GLOBAL float *sizes,
                            GLOBAL float *rests, GLOBAL int32_t *flags, GLOBAL float *stretches)
{
    Knit knit = knit_of(hanging, tiling, threads, tips, sizes);
    Tile tile;
    tile_choose(&tile, item, tiling.size, hanging);
    tile_hang(&tile, &knit, points);
    for (int i = 0; i < tile.count && measuring.takes_spans; i++)
        sizes[tile.first + i] = vec3_length(tile_chord(&tile, i));
    if (!measuring.takes_lengths)
        return;
    size_t first = (size_t)tile.first;
    for (int i = 0; i < tile.count; i++) {
        sizes[SIZE_LEVEL_SQUARE * knit.count + first + i] = tile.level_squares[i];
        sizes[SIZE_FALL * knit.count + first + i] = tile.falls[i];
        sizes[SIZE_DROOP * knit.count + first + i] = tile.droops[i];
        stretches[first + i] = 0;
    }
    int all = 0;
    for (int i = 0; i < tile.count; i++) {
        float square = tile.level_squares[i] + tile.falls[i] * tile.falls[i] +
                       tile.droops[i] * tile.droops[i] / 4;
        int own = flags[first + i] & ~(HAS_LENGTH | IS_RESHAPED);
        all |= flags[first + i] =
            own | (square > measuring.grain * measuring.grain ? HAS_LENGTH : 0);
    }
    for (int i = 0; i < tile.count && (all & IS_CHAIN || measuring.is_given_torn); i++) {
        int own = flags[first + i] & ~HAS_LENGTH;
        size_t start = (size_t)threads[first + i].first_point;
        int segments = segments_of(threads + first + i);
        if (!(own & IS_CHAIN) &&
            !(measuring.is_given_torn && has_torn_point(torn + start, 0, segments)))
            continue;
        Parabola hung = parabola_of(tile_arc(&tile, i), hanging.down);
        if (!(own & IS_CHAIN))
            parabola_store(points + 3 * start, segments, hung);
        flags[first + i] = own | IS_CHAIN |
                           measure_points(&hung, segments, measuring.grain, points + 3 * start,
                                          torn + start, rests + start);
    }
}
