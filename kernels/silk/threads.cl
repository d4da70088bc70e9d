/* Takes one generation of knitted threads through a step, once their parents have been placed.
 *
 * A thread is hung, as in the paper, until something touches it, pulls on it or breaks it. Then it
 * is a chain of points. Nothing hangs from the last generation, which is most of a large web, so
 * its hung threads may keep no points: they are worked out where they are wanted. */
#include "silk/calm.h"
#include "silk/frame.h"

/* The last generation of a calm web is written into a frame straight after its step, if that is
 * still to be taken. */
KERNEL silk_step_threads(int item, SilkStep step, Hanging hanging, Tiling tiling, Writing writing,
                         GLOBAL const Thread *threads, GLOBAL const int32_t *catenaries,
                         GLOBAL const float *tips, GLOBAL const Build *builds,
                         GLOBAL const float *sizes, GLOBAL const int32_t *child_offsets,
                         GLOBAL const int32_t *child_ends, GLOBAL const int32_t *tears,
                         GLOBAL const Gusts *gusts, GLOBAL const Sweep *sweeps,
                         GLOBAL const BvhNode *nodes_before, GLOBAL const BvhLeaf *leaves_before,
                         GLOBAL const BvhNode *nodes_after, GLOBAL const BvhLeaf *leaves_after,
                         GLOBAL const float *was, GLOBAL const float *is,
                         GLOBAL const float *surfaces, GLOBAL float *rests, GLOBAL float *before,
                         GLOBAL float *points, GLOBAL float *velocities, GLOBAL int32_t *torn,
                         GLOBAL int32_t *flags, GLOBAL float *stretches, GLOBAL Haven *havens,
                         GLOBAL Walls *walls, GLOBAL Pull *pulls, GLOBAL Joint *joints,
                         GLOBAL float *frame_points, GLOBAL int32_t *frame_torn,
                         GLOBAL int32_t *frame_loose, GLOBAL int32_t *faults)
{
    Tile tile;
    tile_choose(&tile, item, tiling.size, hanging);
    Web web = {.knit = knit_of(hanging, tiling, threads, tips, sizes),
               .has_catenaries = hanging.has_catenaries,
               .has_collider = step.has_collider,
               .is_lazy = tiling.is_lazy,
               .catenaries = catenaries,
               .child_offsets = child_offsets,
               .child_ends = child_ends,
               .builds = builds,
               .gusts = gusts,
               .rests = rests,
               .before = before,
               .points = points,
               .velocities = velocities,
               .torn = torn,
               .flags = flags,
               .stretches = stretches,
               .havens = havens,
               .walls = walls,
               .pulls = pulls,
               .joints = joints + (threads[tile.first].first_point -
                                   threads[hanging.first_thread].first_point)};
    Picks walled, chains;
    walled.count = 0;
    if (step.has_collider && writing.steps) {
        pick_flagged(&walled, &tile, flags, HAS_WALLS);
        for (int i = 0; i < walled.count; i++)
            fetch_early(walls + walled.threads[i], sizeof(Walls));
    }
    tile_hang(&tile, &web.knit, points);
    /* A write to a line that is not at hand holds up every write after it, and this tile shares one
     * with the next. */
    if (writing.writes)
        fetch_early(frame_points + 3 * (size_t)threads[tile.first + tile.count].first_point, 1);
    Sweep sweep = *sweeps;
    for (int i = 0; i < tile.count && sweep.travel > 0; i++)
        haven_wear(havens + tile.first + i, &step, sweep);
    if (writing.steps)
        stay_hung(&web, bvh_view(nodes_before, leaves_before), &step, sweep, &tile,
                  !writing.writes || tears[0], &walled, &chains);
    else
        pick_flagged(&chains, &tile, flags, IS_CHAIN);
    if (!tiling.is_lazy)
        store_tile(&web, &tile, points + 3 * (size_t)threads[tile.first].first_point);
    if (writing.steps && chains.count)
        step_chains(web, obstacle_of(OBSTACLE_PARAMETERS), step, sweep, &chains);
    if (writing.has_torn)
        write_tears(&web, &tile, writing.is_cleared, &chains, frame_torn,
                    frame_loose + hanging.first_curve);
    if (writing.writes && stream_tile(&web, &tile, writing, &chains, frame_points))
        range_mark(faults, item % writing.check.strips, writing.check);
}

/* Writes the points that are kept into a frame, `run` numbers to an item. */
KERNEL silk_write_points(int item, Writing writing, int run, GLOBAL const float *points,
                         GLOBAL float *frame_points, GLOBAL int32_t *faults)
{
    int64_t first = (int64_t)item * run, left = writing.check.numbers - first;
    int count = left < run ? (int)left : run;
    if (copy_checked(frame_points + first, points + first, count, writing))
        range_mark(faults, item % writing.check.strips, writing.check);
}
