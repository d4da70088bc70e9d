/* The solver's arrays for every thread, and the step of one that is a chain of points. */
#pragma once

#include "silk/motion.h"
/* After that, which may redefine FUNC. */
#include "silk/hung.h"

typedef struct {
    Knit knit;
    int has_catenaries, has_collider, is_lazy;
    GLOBAL const int32_t *catenaries, *child_offsets, *child_ends;
    GLOBAL const Build *builds;
    GLOBAL const Gusts *gusts;
    GLOBAL float *rests, *before, *points, *velocities;
    GLOBAL int32_t *torn;
    GLOBAL int32_t *flags;
    GLOBAL float *stretches;
    GLOBAL Haven *havens;
    GLOBAL Walls *walls;
    GLOBAL Pull *pulls;
    GLOBAL Joint *joints; /* for one thread at a time */
} Web;

/* Some of a tile's threads. */
typedef struct {
    int count, threads[TILE];
} Picks;

/* Each mark is 0 or 1. */
FUNC void pick_marked(Picks *picks, const Tile *tile, const int *marks)
{
    int count = 0;
    for (int i = 0; i < tile->count; i++) {
        picks->threads[count] = tile->first + i;
        count += marks[i];
    }
    picks->count = count;
}

FUNC void pick_flagged(Picks *picks, const Tile *tile, GLOBAL const int32_t *flags, int flag)
{
    int marks[TILE];
    for (int i = 0; i < tile->count; i++)
        marks[i] = (flags[tile->first + i] & flag) != 0;
    pick_marked(picks, tile, marks);
}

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
        parabola_store(web->before + 3 * first, segments,
                       parabola_of(hang_one(&web->knit, web->before, index), web->knit.down));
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
                   .walls = web->walls + (step.has_collider ? index : 0),
                   .joints = web->joints};
    if (!(was.flags & IS_CHAIN))
        unfold(web, index, first, chain.segments);
    /* Only a chain's own steps keep its room up to date. */
    if (step.has_collider && was.flags & HAS_LENGTH)
        chain.room = (was.flags & (IS_CHAIN | IS_SHELTERED)) == IS_CHAIN
                         ? chain.haven->room
                         : room_in_haven(&chain, chain.before, was.flags);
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

/* In a large web none of a chain's arrays is at hand, and asking for all at once overlaps the
 * waits. */
FUNC void fetch_chain(const Web *web, int index)
{
    size_t first = (size_t)web->knit.threads[index].first_point;
    fetch_early(web->before + 3 * first, 128);
    fetch_early(web->points + 3 * first, 128);
    fetch_early(web->velocities + 3 * first, 128);
    fetch_early(web->rests + first, 1);
    fetch_early(web->torn + first, 1);
}

/* By value, which leaves the caller's own in registers. */
FUNC void step_chains(Web web, Obstacle obstacle, SilkStep step, Sweep sweep, const Picks *chains)
{
    step.collider_speed = sweep.travel * abs_f(step.to - step.from) / step.seconds;
#ifndef __OPENCL_VERSION__
    /* These stay in the cache from tile to tile. */
    Joint joints[USUAL_SEGMENTS + 1];
    web.joints = web.knit.is_usual ? joints : web.joints;
#endif
    fetch_chain(&web, chains->threads[0]);
    for (int i = 0; i < chains->count; i++) {
        fetch_chain(&web, chains->threads[min_i(i + 1, chains->count - 1)]);
        step_chain(&web, &obstacle, &step, &sweep, chains->threads[i]);
    }
}
