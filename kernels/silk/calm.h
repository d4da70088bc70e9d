/* The whole step of most threads: those that were hung and stay so, in a haven and pulling on
 * nothing. */
#pragma once

#include "silk/web.h"

/* The share of a thread that lies before its first inner point. */
FUNC float inset_of(const Knit *knit, int index)
{
    return knit->is_usual ? 1.0f / USUAL_SEGMENTS
                          : 1 / (float)max_i(segments_of(knit->threads + index), 2);
}

FUNC bool is_sheltered(const Web *web, int index, Arc arc, Berth berth)
{
    return is_in_box(web->havens + index, arc, web->knit.down, berth.inner) &&
           (!(web->flags[index] & HAS_WALLS) ||
            is_within_walls(web->havens + index, web->walls + index, arc, web->knit.down,
                            inset_of(&web->knit, index), berth));
}

/* For a thread that has left its haven. Returns whether a new one holds its whole step. */
ROUTINE bool move_haven(const Web *web, const Bvh *bvh, const SilkStep *step, const Sweep *sweep,
                        const Tile *tile, int index)
{
    Arc was = hang_one(&web->knit, web->before, index), is = tile_arc(tile, index - tile->first);
    Vec3x8 samples = arc_samples(is, web->knit.down, inset_of(&web->knit, index));
    float travel = max_f(vec3_distance(is.from, was.from), vec3_distance(is.to, was.to)) +
                   sweep->travel * abs_f(step->to - step->from);
    web->flags[index] = haven_find(web->havens + index, web->walls + index, *bvh, step, &samples,
                                   travel, web->flags[index] & ~IS_SHELTERED);
    haven_wear(web->havens + index, step, *sweep);
    bool holds = is_sheltered(web, index, is, usual_berth(step)) &&
                 is_sheltered(web, index, was, no_berth());
    web->flags[index] |= holds ? IS_SHELTERED : 0;
    return holds;
}

/* Marks those that may meet the collider. */
FUNC void keep_in_havens(const Web *web, Bvh bvh, const SilkStep *step, Sweep sweep,
                         const Tile *tile, const Picks *walled, int *are_chains)
{
    GLOBAL const Haven *havens = web->havens + tile->first;
    Berth berth = usual_berth(step);
    int are_out[TILE], any = 0;
    for (int i = 0; i < tile->count; i++)
        are_out[i] = !is_in_box(havens + i, tile_arc(tile, i), web->knit.down, berth.inner);
    for (int at = 0; at < walled->count; at++) {
        int index = walled->threads[at], i = index - tile->first;
        are_out[i] |= !is_within_walls(havens + i, web->walls + index, tile_arc(tile, i),
                                       web->knit.down, inset_of(&web->knit, index), berth);
    }
    for (int i = 0; i < tile->count; i++)
        any |= are_out[i] &= !are_chains[i] & ((web->flags[tile->first + i] & HAS_LENGTH) != 0);
    if (!any)
        return;
    Picks out;
    pick_marked(&out, tile, are_out);
    for (int end = 0; end < 2 * out.count; end++) {
        Hitch hitch = web->knit.threads[out.threads[end / 2]].ends[end % 2];
        fetch_early(web->before + 3 * (size_t)hitch.points[0], 1);
    }
    /* Copies leave the caller's own in registers. */
    Web own_web = *web;
    SilkStep own_step = *step;
    for (int i = 0; i < out.count; i++)
        are_chains[out.threads[i] - tile->first] =
            !move_haven(&own_web, &bvh, &own_step, &sweep, tile, out.threads[i]);
}

FUNC bool hangs_from_torn_point(const Web *web, const Tile *tile)
{
    GLOBAL const Thread *threads = web->knit.threads + tile->first;
    int any = 0;
    for (int i = 0; i < tile->count; i++)
        any |= web->torn[threads[i].ends[0].points[0]] | web->torn[threads[i].ends[1].points[0]];
    return any != 0;
}

/* Marks those that more than their own shapes keep from being only hung. */
FUNC void find_troubles(const Web *web, const SilkStep *step, const Tile *tile, bool may_be_torn,
                        int *are_chains)
{
    may_be_torn = may_be_torn && hangs_from_torn_point(web, tile);
    for (int i = 0; i < tile->count && (web->has_catenaries || may_be_torn || step->is_coupled);
         i++) {
        int index = tile->first + i;
        are_chains[i] = are_chains[i] || (web->has_catenaries && web->catenaries[index]) ||
                        (may_be_torn && has_lost_parent(web->knit.threads[index], web->torn)) ||
                        load_on(web, step, index).exists;
    }
}

/* Picks the others. `walled` are those whose havens have walls. */
FUNC void stay_hung(const Web *web, Bvh bvh, const SilkStep *step, Sweep sweep, const Tile *tile,
                    bool may_be_torn, const Picks *walled, Picks *chains)
{
    GLOBAL int32_t *flags = web->flags + tile->first;
    GLOBAL float *kept = web->stretches + tile->first;
    float stretches[TILE];
    float most = min_f(UNEVEN_SHARE * step->give, step->is_coupled ? IDLE_STRETCH : BVH_FAR);
    int are_chains[TILE], count = tile->count, all = 0, any = 0;
    int exposed = step->has_collider ? IS_CHAIN : -1;
    tile_stretches(tile, &web->knit, step->grain, stretches);
    for (int i = 0; i < count; i++) {
        int own = flags[i] & ~(IS_CHAIN | IS_SHELTERED | HAS_WALLS);
        int is_exposed = (flags[i] & (IS_CHAIN | IS_SHELTERED)) == exposed;
        all |= flags[i];
        stretches[i] = own ? stretches[i] : 0;
        are_chains[i] = ((own != 0) & ((own != HAS_LENGTH) | is_exposed)) | (stretches[i] > most);
    }
    find_troubles(web, step, tile, may_be_torn, are_chains);
    if (step->has_collider)
        keep_in_havens(web, bvh, step, sweep, tile, walled, are_chains);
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
    chains->count = 0;
    if (any)
        pick_marked(chains, tile, are_chains);
}
