/* Takes one generation of knitted threads through a step, once their parents have been placed.
 *
 * A thread is hung, as in the paper, until something touches it, pulls on it or breaks it. Then it
 * is a chain of points. Nothing hangs from the last generation, which is most of a large web, so
 * its hung threads may keep no points: they are worked out where they are wanted. */
#include "silk/motion.h"
/* After that, which may redefine FUNC. */
#include "silk/hung.h"
#include "silk/stream.h"

/* The solver's arrays, for every thread. */
typedef struct {
    Knit knit;
    int has_catenaries, is_lazy, may_be_torn;
    GLOBAL const int32_t *catenaries, *child_offsets, *child_ends;
    GLOBAL const Build *builds;
    GLOBAL const Gusts *gusts;
    GLOBAL float *rests, *before, *points, *velocities;
    GLOBAL int32_t *torn;
    GLOBAL int32_t *flags;
    GLOBAL float *stretches;
    GLOBAL Haven *havens;
    GLOBAL Pull *pulls;
    GLOBAL Joint *joints; /* for one thread at a time */
} Web;

FUNC Load load_on(const Web *web, const SilkStep *step, int index)
{
    GLOBAL const Thread *thread = web->knit.threads + index;
    Load load = {web->child_offsets + thread->first_point, web->child_ends, web->pulls, 0, false};
    load.exists = step->is_coupled && has_pulls(load, segments_of(thread));
    return load;
}

/* Gives one that was only hung its segments' lengths, and its points before the step. */
FUNC void unfold(const Web *web, int index, size_t first, int segments)
{
    float each = 1 / (float)segments;
    Shape rest = rest_shape(&web->knit, index);
    for (int i = 0; i < segments; i++)
        web->rests[first + i] = each * sqrt_f(shape_square(rest, segment_tilt((float)i, each)));
    if (web->is_lazy)
        parabola_store(web->before + 3 * first, segments, hang_one(&web->knit, web->before, index));
}

FUNC float rest_length(const Chain *chain)
{
    float length = 0;
    for (int i = 0; i < chain->segments; i++)
        length += chain->rests[i];
    return length;
}

FUNC void hang_chain(Chain *chain, const Web *web, const SilkStep *step, float length, int index,
                     Fate *fate)
{
    const Knit *knit = &web->knit;
    Thread thread = knit->threads[index];
    Vec3 from = place_end(chain, thread.ends[0], 0, length, step->seconds, fate, web->torn,
                          web->before, web->points);
    Vec3 to = has_tip(knit, index) ? vec3_add(from, vec3_load(knit->tips, index))
                                   : place_end(chain, thread.ends[1], 1, length, step->seconds,
                                               fate, web->torn, web->before, web->points);
    chain->is_shred = fate->flags & (IS_BROKEN | FREE_FIRST | FREE_LAST);
    thread_store(chain->points, chain->segments, from, to, knit->down,
                 sag_at(thread.sag, vec3_distance(from, to), knit->sizes[index]),
                 web->has_catenaries && web->catenaries[index]);
}

ROUTINE void step_chain(const Web *web, const Obstacle *obstacle, const SilkStep *given,
                        const Sweep *sweep, int index)
{
    SilkStep step = *given;
    GLOBAL const Thread *thread = web->knit.threads + index;
    size_t first = (size_t)thread->first_point;
    Fate was = {web->flags[index], web->stretches[index]};
    Fate fate = {(was.flags & ~IS_CROSSING) | IS_CHAIN, 0};
    Chain chain = {.segments = segments_of(thread),
                   .before = web->before + 3 * first,
                   .rests = web->rests + first,
                   .points = web->points + 3 * first,
                   .velocities = web->velocities + 3 * first,
                   .torn = web->torn + first,
                   .haven = web->havens + (step.has_collider ? index : 0),
                   .joints = web->joints};
    /* In a large web none of these is at hand, and asking for all at once overlaps the waits. */
    fetch_early(chain.before, 1);
    fetch_early(chain.rests, 1);
    fetch_early(chain.points, 1);
    fetch_early(chain.torn, 1);
    chain.room = chain.haven->room;
    if (!(was.flags & IS_CHAIN))
        unfold(web, index, first, chain.segments);
    if (was.stretch > step.parting)
        step.parting = step.calm_parting;
    float length = was.flags & HAS_LENGTH ? rest_length(&chain) : 0;
    hang_chain(&chain, web, &step, length, index, &fate);
    Load load = load_on(web, &step, index);
    float ratio = step.seconds / step.full_seconds;
    load.scale = step.is_coupled ? web->builds[index].inverse_mass * ratio * ratio : 0;
    if (was.flags & HAS_LENGTH)
        simulate(&chain, obstacle, &step, web->gusts, load, *sweep,
                 collider_travel(&chain, &step, *sweep, was, length), index, &fate);
    /* One that may go further is as much softer. */
    if (step.is_coupled)
        pass_pulls(&chain, *thread, fate, load,
                   web->builds[index].pull_mass * (step.give / step.parting),
                   web->pulls + 2 * (size_t)index);
    if (step.has_collider)
        chain.haven->room = chain.room;
    web->flags[index] = fate.flags;
    web->stretches[index] = fate.stretch;
}

/* By value, which leaves the caller's own in registers. */
FUNC void step_chains(Web web, Obstacle obstacle, SilkStep step, Sweep sweep, const Tile *tile,
                      const int *are_chains)
{
    step.collider_speed = sweep.travel * abs_f(step.to - step.from) / step.seconds;
    for (int i = 0; i < tile->count; i++)
        if (are_chains[i])
            step_chain(&web, &obstacle, &step, &sweep, tile->first + i);
}

/* Whether more than its own shape keeps it from being only hung. */
FUNC bool is_troubled(const Web *web, const SilkStep *step, int index)
{
    return (web->has_catenaries && web->catenaries[index]) ||
           (web->may_be_torn && has_lost_parent(web->knit.threads[index], web->torn)) ||
           load_on(web, step, index).exists;
}

/* The whole step, for most threads: those that were hung and stay so, in their haven and pulling on
 * nothing. Marks the others, and returns whether there are any. */
FUNC bool stay_hung(const Web *web, const SilkStep *step, const Tile *tile, int *are_chains)
{
    GLOBAL int32_t *flags = web->flags + tile->first;
    GLOBAL float *kept = web->stretches + tile->first;
    GLOBAL Haven *havens = web->havens + (step->has_collider ? tile->first : 0);
    float stretches[TILE], rooms[TILE];
    float most = min_f(UNEVEN_SHARE * step->give, step->is_coupled ? IDLE_STRETCH : BVH_FAR);
    int count = tile->count, calm = HAS_LENGTH | (step->has_collider ? IS_SHELTERED : 0);
    int all = 0, any = 0;
    tile_stretches(tile, &web->knit, step->grain, stretches);
    for (int i = 0; i < count; i++) {
        int own = flags[i] & ~IS_CHAIN;
        all |= flags[i];
        stretches[i] = own ? stretches[i] : 0;
        are_chains[i] = ((own != 0) & (own != calm)) | (stretches[i] > most);
    }
    for (int i = 0; i < count && step->has_collider; i++) {
        rooms[i] = tile_room(tile, i, havens + i);
        are_chains[i] |= (flags[i] & IS_SHELTERED) && rooms[i] <= STICKING_RANGE * step->clearance;
    }
    for (int i = 0; i < count && (web->has_catenaries || web->may_be_torn || step->is_coupled); i++)
        are_chains[i] = are_chains[i] || is_troubled(web, step, tile->first + i);
    for (int i = 0; i < count && step->has_collider; i++)
        havens[i].room = are_chains[i] || !(flags[i] & IS_SHELTERED) ? havens[i].room : rooms[i];
    for (int end = 0; end < 2 * count && step->is_coupled && all & IS_CHAIN; end++)
        if (flags[end / 2] & IS_CHAIN)
            web->pulls[2 * (size_t)tile->first + end].impulse = vec3(0, 0, 0);
    for (int i = 0; i < count && all & IS_CHAIN; i++)
        flags[i] &= are_chains[i] ? ~0 : ~IS_CHAIN;
    for (int i = 0; i < count; i++) {
        float was = kept[i], is = stretches[i];
        kept[i] = are_chains[i] ? was : is;
        any |= are_chains[i];
    }
    return any != 0;
}

FUNC GLOBAL Joint *tile_joints(GLOBAL Joint *joints, GLOBAL const Thread *threads, Hanging hanging,
                               const Tile *tile)
{
    return joints + (threads[tile->first].first_point - threads[hanging.first_thread].first_point);
}

/* The hung shapes of all its threads. `points` starts at its first. */
FUNC void store_tile(const Web *web, const Tile *tile, GLOBAL float *points)
{
    GLOBAL const Thread *threads = web->knit.threads + tile->first;
    Vec3 down = web->knit.down;
    int done = 0;
#if HAS_EIGHTS && USUAL_SEGMENTS == 6
    Float8 downs = side_by_side(point4_from_vec3(down), point4_from_vec3(down));
    for (; done < tile->count - 1 && web->knit.is_usual; done++)
        store_six_wide(points + 3 * (USUAL_SEGMENTS + 1) * done, tile->ends[done], downs,
                       tile->droops[done]);
#endif
    for (int i = done; i < tile->count && web->knit.is_usual; i++)
        parabola_store(points + 3 * (USUAL_SEGMENTS + 1) * i, USUAL_SEGMENTS,
                       tile_parabola(tile, i, down));
    for (int i = 0; i < tile->count && !web->knit.is_usual; i++)
        parabola_store(points + 3 * (size_t)(threads[i].first_point - threads->first_point),
                       segments_of(threads + i), tile_parabola(tile, i, down));
}

KERNEL silk_step_threads(int item, SilkStep step, Hanging hanging, Tiling tiling,
                         GLOBAL const Thread *threads, GLOBAL const int32_t *catenaries,
                         GLOBAL const float *tips, GLOBAL const Build *builds,
                         GLOBAL const float *sizes, GLOBAL const int32_t *child_offsets,
                         GLOBAL const int32_t *child_ends, GLOBAL const Gusts *gusts,
                         GLOBAL const Sweep *sweeps, GLOBAL const BvhNode *nodes_before,
                         GLOBAL const BvhLeaf *leaves_before, GLOBAL const BvhNode *nodes_after,
                         GLOBAL const BvhLeaf *leaves_after, GLOBAL const float *was,
                         GLOBAL const float *is, GLOBAL const float *surfaces, GLOBAL float *rests,
                         GLOBAL float *before, GLOBAL float *points, GLOBAL float *velocities,
                         GLOBAL int32_t *torn, GLOBAL int32_t *flags, GLOBAL float *stretches,
                         GLOBAL Haven *havens, GLOBAL Pull *pulls, GLOBAL Joint *joints)
{
    Knit knit = knit_of(hanging, tiling, threads, tips, sizes);
    Tile tile;
    tile_hang(&tile, item, tiling.size, hanging, &knit, points);
    Web web = {knit,
               hanging.has_catenaries,
               tiling.is_lazy,
               true,
               catenaries,
               child_offsets,
               child_ends,
               builds,
               gusts,
               rests,
               before,
               points,
               velocities,
               torn,
               flags,
               stretches,
               havens,
               pulls,
               tile_joints(joints, threads, hanging, &tile)};
    Sweep sweep = *sweeps;
    for (int i = 0; i < tile.count && sweep.travel > 0; i++)
        shrink_haven(havens + tile.first + i, &step, sweep);
    int are_chains[TILE];
    bool has_chains = stay_hung(&web, &step, &tile, are_chains);
    if (!tiling.is_lazy)
        store_tile(&web, &tile, points + 3 * (size_t)threads[tile.first].first_point);
    if (has_chains)
        step_chains(web, obstacle_of(OBSTACLE_PARAMETERS), step, sweep, &tile, are_chains);
}

/* `points` starts at the tile's first point. Returns whether any was out of range. */
FUNC bool write_tile(const Web *web, const Tile *tile, Writing writing, bool has_chains,
                     GLOBAL float *points)
{
    GLOBAL const Thread *threads = web->knit.threads + tile->first;
    int start = threads->first_point, count = threads[tile->count].first_point - start;
    store_tile(web, tile, points);
    for (int i = 0; i < tile->count && has_chains; i++) {
        int end = web->flags[tile->first + i] & IS_CHAIN ? threads[i + 1].first_point : 0;
        for (int point = threads[i].first_point; point < end; point++)
            vec3_store(points, point - start, vec3_load(web->points, point));
    }
    return (has_chains || !tile_is_within(tile, writing.check.limit)) &&
           range_clear(points, 0, 3 * (int64_t)count, 1, writing.check.limit);
}

FUNC bool stream_tile(const Web *web, const Tile *tile, Writing writing, bool has_chains,
                      GLOBAL float *points)
{
    GLOBAL const Thread *threads = web->knit.threads + tile->first;
    size_t start = (size_t)threads->first_point;
    points += 3 * start;
#if CAN_STREAM
    size_t count = (size_t)threads[tile->count].first_point - start;
    if (writing.streams && count <= STAGED_POINTS) {
        float staged_points[3 * STAGED_POINTS];
        bool is_out = write_tile(web, tile, writing, has_chains, staged_points);
        stream_words(points, staged_points, 3 * count);
        return is_out;
    }
#endif
    return write_tile(web, tile, writing, has_chains, points);
}

/* `all` has the flags of all its threads, and `loose` starts at the first. */
FUNC void write_tears(const Web *web, const Tile *tile, bool is_cleared, int all,
                      GLOBAL int32_t *torn, GLOBAL int32_t *loose)
{
    GLOBAL const Thread *threads = web->knit.threads + tile->first;
    GLOBAL const int32_t *flags = web->flags + tile->first;
    int count = tile->count, stop = is_cleared ? 0 : threads[count].first_point;
    for (int point = threads->first_point; point < stop; point++)
        torn[point] = 0;
    for (int i = 0; i < count && (!is_cleared || all & (LOOSE_FIRST | LOOSE_LAST)); i++)
        loose[i] = flags[i] & (LOOSE_FIRST | LOOSE_LAST);
    for (int i = 0; i < count && all & IS_CHAIN; i++) {
        int end = flags[i] & IS_CHAIN ? threads[i + 1].first_point : 0;
        for (int point = threads[i].first_point; point < end; point++)
            if (web->torn[point])
                torn[point] = web->torn[point];
    }
}

/* A write to a line that is not at hand holds up every write after it. These are the next tile's
 * rows, and the lines that it shares with this one. */
FUNC void fetch_for_writing(const Web *web, const Tile *tile, GLOBAL const float *points)
{
    size_t next = (size_t)tile->first + (size_t)tile->count, row = 4 * (size_t)tile->count;
    if (next + (size_t)tile->count > web->knit.count)
        return;
    fetch_early(web->flags + next, row);
    fetch_early(web->stretches + next, row);
    fetch_early(points + 3 * (size_t)web->knit.threads[next].first_point, 1);
}

/* Writes the last generation into a frame, straight after its step if that is still to be taken. It
 * is then a calm web's, on a collider that is still. */
KERNEL silk_write_threads(int item, SilkStep step, Hanging hanging, Tiling tiling, Writing writing,
                          GLOBAL const Thread *threads, GLOBAL const int32_t *catenaries,
                          GLOBAL const float *tips, GLOBAL const float *sizes,
                          GLOBAL const int32_t *tears, GLOBAL const Gusts *gusts,
                          GLOBAL const BvhNode *nodes, GLOBAL const BvhLeaf *leaves,
                          GLOBAL const float *prop, GLOBAL const float *surfaces,
                          GLOBAL float *rests, GLOBAL float *before, GLOBAL float *points,
                          GLOBAL float *velocities, GLOBAL int32_t *torn, GLOBAL int32_t *flags,
                          GLOBAL float *stretches, GLOBAL Haven *havens, GLOBAL Joint *joints,
                          GLOBAL const int32_t *child_offsets, GLOBAL float *frame_points,
                          GLOBAL int32_t *frame_torn, GLOBAL int32_t *frame_loose,
                          GLOBAL int32_t *faults)
{
    Knit knit = knit_of(hanging, tiling, threads, tips, sizes);
    Tile tile;
    tile_hang(&tile, item, tiling.size, hanging, &knit, points);
    Web web = {knit,
               hanging.has_catenaries,
               true,
               tears[0],
               catenaries,
               child_offsets,
               0,
               0,
               gusts,
               rests,
               before,
               points,
               velocities,
               torn,
               flags,
               stretches,
               havens,
               0,
               tile_joints(joints, threads, hanging, &tile)};
    fetch_for_writing(&web, &tile, frame_points);
    Sweep still = {{0, 0, 0}, {0, 0, 0}, 0};
    int are_chains[TILE], all = 0;
    step.is_coupled = false;
    if (writing.steps && stay_hung(&web, &step, &tile, are_chains))
        step_chains(web, obstacle_of(nodes, leaves, nodes, leaves, prop, prop, surfaces), step,
                    still, &tile, are_chains);
    for (int i = 0; i < tile.count; i++)
        all |= flags[tile.first + i];
    if (writing.has_torn)
        write_tears(&web, &tile, writing.is_cleared, all, frame_torn,
                    frame_loose + hanging.first_curve + tile.first);
    if (stream_tile(&web, &tile, writing, (all & IS_CHAIN) != 0, frame_points))
        range_mark(faults, item % writing.check.strips, writing.check);
}
