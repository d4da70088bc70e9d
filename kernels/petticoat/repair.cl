/* A round of repair: lower the points under each crossing, then check again what moved. */
#include "petticoat/repair.h"

#include "lib/bvh_refit.h"
#include "petticoat/falls.h"
#include "petticoat/fans.h"
#include "petticoat/slopes.h"

KERNEL repair_close(int point, float closed, GLOBAL const uint8_t *pierced, GLOBAL float *depths)
{
    if (pierced[point])
        depths[point] = min_f(depths[point], closed);
}

/* Where the garment is so twisted that no direction is clear of it, layers are sewn to it. At the
 * least depth, a glancing direction is no clearer than rounding. */
FUNC float lowered_depth(Lowering lowering, const Fan *fan, Vec3 inward, float depth, bool closes)
{
    if (lowering.may_sew && !fan_faces(fan, inward, depth > lowering.least ? 0.02f : 0.2f))
        return 0;
    return min_f(max_f(closes ? 0 : lowering.kept * depth, lowering.least), depth);
}

/* An item is a tile of the slopes. Each point has a list of the leaves that hang from it, and of
 * which of their lanes do. */
KERNEL repair_lower(int tile, Lowering lowering, int member_count, GLOBAL const int32_t *members,
                    GLOBAL const int32_t *offsets, GLOBAL const int32_t *leaves,
                    GLOBAL const uint8_t *lanes, GLOBAL const int32_t *blames,
                    GLOBAL const float *garment, GLOBAL const float *inward,
                    GLOBAL const int32_t *wing_offsets, GLOBAL const int32_t *wings,
                    GLOBAL float *depths, GLOBAL uint32_t *has_changed)
{
    for (int place = 0; place < min_i(member_count - tile * TILE_POINTS, TILE_POINTS); place++) {
        int point = members[tile * TILE_POINTS + place], blame = 0, closes = 0;
        for (int i = offsets[point], end = offsets[point + 1]; i < end; i++) {
            int own = blames[leaves[i]] & lanes[i];
            blame |= own;
            closes |= own & blames[leaves[i]] >> CLOSING_SHIFT;
        }
        if (!blame)
            continue;
        Fan fan = fan_of(point, garment, wing_offsets, wings, lowering.scale);
        depths[point] = lowered_depth(lowering, &fan, vec3_load(inward, (size_t)point),
                                      depths[point], closes != 0);
        has_changed[tile] |= 1U << place;
    }
}

/* Refits every leaf, and chooses those in doubt. Each has a list of the garment points that it
 * hangs from. `doubts` are those points', and then a bit for each of the pattern's triangles. */
KERNEL repair_choose_doubted(int leaf, int point_count, GLOBAL const int32_t *offsets,
                             GLOBAL const int32_t *under, GLOBAL const int32_t *in_pattern,
                             GLOBAL const int32_t *doubts, GLOBAL const float *points,
                             GLOBAL BvhNode *nodes, GLOBAL BvhLeaf *leaves, GLOBAL uint8_t *chosen,
                             GLOBAL LeafCrossings *crossings)
{
    int doubt = 0;
    for (int i = offsets[leaf], end = offsets[leaf + 1]; i < end; i++)
        doubt |= doubts[under[i]];
    for (int lane = 0; lane < 8; lane++) {
        int triangle = in_pattern[8 * (size_t)leaf + lane];
        doubt |= doubts[point_count + (triangle >> 3)] >> (triangle & 7) & 1;
    }
    bvh_refit_leaf(nodes, leaves + leaf, points);
    LeafCrossings none = {0, -1, 0, 0, 0};
    crossings[leaf] = none;
    chosen[leaf] = doubt ? LEAF_IS_SUSPECT : 0;
}

/* Refits and chooses the leaves that moved. Those that crossed are chosen too, so that every pair
 * that may cross is tested again; but not those that were cut short, as they would be again. */
KERNEL repair_choose_moved(int leaf, GLOBAL const int32_t *offsets, GLOBAL const int32_t *under,
                           GLOBAL const uint8_t *has_moved, GLOBAL const int32_t *blames,
                           GLOBAL const float *points, GLOBAL BvhNode *nodes,
                           GLOBAL BvhLeaf *leaves, GLOBAL uint8_t *chosen,
                           GLOBAL LeafCrossings *crossings)
{
    chosen[leaf] = 0;
    int moved = 0;
    for (int i = offsets[leaf], end = offsets[leaf + 1]; i < end; i++)
        moved |= has_moved[under[i]];
    if (moved)
        bvh_refit_leaf(nodes, leaves + leaf, points);
    else if (blames[leaf] & BLAME_CUT_SHORT)
        return;
    LeafCrossings none = {0, -1, 0, 0, 0};
    crossings[leaf] = none;
    chosen[leaf] = moved ? LEAF_IS_LOWERED : blames[leaf] ? LEAF_IS_SUSPECT : 0;
}

KERNEL repair_sum_leaves(int block, Blocks blocks, GLOBAL const uint8_t *chosen,
                         GLOBAL const LeafCrossings *crossings, GLOBAL BlockCrossings *sums,
                         GLOBAL int32_t *blames)
{
    BlockCrossings sum = {{0, 0, 0, 0}, 8 * blocks.leaf_count, -1, 0, 0};
    int end = min_i((block + 1) * blocks.block_leaves, blocks.leaf_count);
    for (int leaf = block * blocks.block_leaves; leaf < end; leaf++) {
        sum.is_lowered |= chosen[leaf] == LEAF_IS_LOWERED;
        blames[leaf] = crossings[leaf].blame;
        if (!blames[leaf])
            continue;
        LeafCrossings found = crossings[leaf];
        sum.counts.with_garment += found.with_garment;
        sum.counts.with_body += found.with_body;
        sum.counts.with_layers += found.with_layers;
        sum.counts.unchecked += found.blame & BLAME_CUT_SHORT ? 8 : 0;
        if (found.partner >= 0)
            sum.first_partner = min_i(sum.first_partner, found.partner);
        sum.last_partner = max_i(sum.last_partner, found.partner);
    }
    sums[block] = sum;
}

/* One item, since it has only the blocks to add up. */
KERNEL repair_sum_blocks(int item, int is_first, int block_count, GLOBAL const BlockCrossings *sums,
                         GLOBAL RepairStatus *status)
{
    CrossingCounts counts = {0, 0, 0, 0};
    int may_help = is_first;
    for (int block = 0; block < block_count; block++) {
        counts.with_garment += sums[block].counts.with_garment;
        counts.with_body += sums[block].counts.with_body;
        counts.with_layers += sums[block].counts.with_layers;
        counts.unchecked += sums[block].counts.unchecked;
        may_help |= sums[block].is_lowered;
    }
    RepairStatus summed = {crossings_total(counts) > 0 && may_help, 0, counts};
    status[item] = summed;
}

/* Only one leaf of a pair finds its crossing. Each block collects the blame for its own. */
KERNEL repair_blame_partners(int block, Blocks blocks, GLOBAL const RepairStatus *status,
                             GLOBAL const BlockCrossings *sums,
                             GLOBAL const LeafCrossings *crossings, GLOBAL int32_t *blames)
{
    int first = 8 * block * blocks.block_leaves, end = first + 8 * blocks.block_leaves;
    for (int other = 0; other < blocks.block_count && status->counts.with_layers; other++) {
        if (sums[other].last_partner < first || sums[other].first_partner >= end)
            continue;
        int end_leaf = min_i((other + 1) * blocks.block_leaves, blocks.leaf_count);
        for (int leaf = other * blocks.block_leaves; leaf < end_leaf; leaf++) {
            int partner = crossings[leaf].partner;
            if (partner >= first && partner < end)
                blames[partner / 8] |= 1 << partner % 8;
        }
    }
}

KERNEL repair_note_kept(int point, int64_t first, GLOBAL const float *full_depths,
                        GLOBAL const float *depths, GLOBAL float *kept)
{
    kept[first + point] = depths[point] / full_depths[point];
}

/* Applies the repairs of nearby frames, on top of the frame's own. `depths` starts as the shares
 * that those kept. */
KERNEL repair_fade(int point, float closed, GLOBAL const float *full_depths,
                   GLOBAL const float *tried_depths, GLOBAL float *depths)
{
    float full = full_depths[point], tried = tried_depths[point], kept = depths[point];
    depths[point] = kept < tried / full ? min_f(max_f(kept * full, closed), tried) : tried;
}

/* A subframe's depths, from those of the whole frames beside it. A fall shortens only over the last
 * of the depth, so that part is given more of the time. */
KERNEL repair_blend(int point, float past, int has_falls, GLOBAL const Fall *falls,
                    GLOBAL const float *full_depths, GLOBAL const float *before,
                    GLOBAL const float *after, GLOBAL float *depths)
{
    float knee = SHORTENING_DEPTH * full_depths[point],
          weight = has_falls ? max_f(falls[point].openness, 0) * (1 / SHORTENING_DEPTH - 1) : 0;
    float blend = lerp_f(before[point] + weight * min_f(before[point], knee),
                         after[point] + weight * min_f(after[point], knee), past);
    depths[point] = min_f(max_f(blend / (1 + weight), blend - weight * knee), full_depths[point]);
}
