/* Distances to the mesh from points that hover over it.
 *
 * From a height, the boxes of many leaves are about as near as the nearest triangle. So at the two
 * lowest levels of the tree they are replaced by tiles: boxes that lie as the mesh does. */
#pragma once

#include "cord/search.h"
#include "cord/tighten.h"
#include "lib/bvh_closest.h"

/* A leaf, or a node's leaves. The count is 0 for a node with other nodes under it. */
FUNC int leaves_under(Bvh bvh, int child, int *leaves)
{
    leaves[0] = ~child;
    if (child < 0)
        return 1;
    int count = 0;
    for (int lanes = bvh.nodes[child].lanes; lanes; count++) {
        leaves[count] = ~bvh.nodes[child].children[take_lane(&lanes)];
        if (leaves[count] < 0)
            return 0;
    }
    return count;
}

/* A tile lies as its triangles do on average. It is turned to the shortest edge of the first, which
 * on a mesh of quads is one of their sides. */
FUNC void aim_tile(Bvh bvh, const int *leaves, int count, Vec3 *axes)
{
    Vec3x8 area = vec3x8_splat(vec3(0, 0, 0));
    for (int i = 0; i < count; i++) {
        GLOBAL const BvhLeaf *leaf = bvh.leaves + leaves[i];
        Vec3x8 a = vec3x8_load(leaf->corners[0]);
        area = vec3x8_add(area, vec3x8_cross(vec3x8_sub(vec3x8_load(leaf->corners[1]), a),
                                             vec3x8_sub(vec3x8_load(leaf->corners[2]), a)));
    }
    BvhTriangle first = bvh_leaf_triangle(bvh.leaves + leaves[0], 0);
    Vec3 edge = vec3_sub(first.b, first.a);
    for (int i = 0; i < 2; i++) {
        Vec3 other = vec3_sub(first.c, i ? first.a : first.b);
        edge = vec3_length_squared(other) < vec3_length_squared(edge) ? other : edge;
    }
    axes[0] = vec3_unit_or(vec3(sum8(area.x), sum8(area.y), sum8(area.z)), vec3(0, 1, 0));
    Vec3 across = vec3_cross(axes[0], vec3_unit_or(edge, axes[0]));
    axes[1] = vec3_length_squared(across) > 0.25f ? vec3_unit_or(across, across)
                                                  : vec3_perpendicular(axes[0]);
    axes[2] = vec3_cross(axes[0], axes[1]);
}

FUNC void fit_tile(Bvh bvh, GLOBAL const BvhNode *node, int lane, GLOBAL Tiles *tiles)
{
    bool is_used = node->lanes >> lane & 1;
    int leaves[8], count = is_used ? leaves_under(bvh, node->children[lane], leaves) : 0;
    Vec3 low = vec3_load_lane(node->low, lane), high = vec3_load_lane(node->high, lane);
    Vec3 axes[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    Vec3 centre = is_used ? vec3_lerp(low, high, 0.5f) : vec3(0, 0, 0);
    low = vec3_sub(low, centre);
    high = vec3_sub(high, centre);
    if (count) {
        aim_tile(bvh, leaves, count, axes);
        Vec3x8 lows = vec3x8_splat(vec3(BVH_FAR, BVH_FAR, BVH_FAR));
        Vec3x8 highs = vec3x8_splat(vec3(-BVH_FAR, -BVH_FAR, -BVH_FAR));
        for (int i = 0; i < 3 * count; i++) {
            Vec3x8 at = bvh_rows(bvh.leaves[leaves[i / 3]].corners[i % 3], centre);
            at = vec3x8(heights8(at, axes[0]), heights8(at, axes[1]), heights8(at, axes[2]));
            lows = vec3x8_min(lows, at);
            highs = vec3x8_max(highs, at);
        }
        float rounding = 1e-5f * vec3_length(high);
        low = vec3_sub(vec3x8_least(lows), vec3(rounding, rounding, rounding));
        high = vec3_add(vec3x8_greatest(highs), vec3(rounding, rounding, rounding));
    }
    /* A lane that is not in use is out of any reach. */
    vec3_store_lane(tiles->lows, lane, is_used ? low : vec3(2 * BVH_FAR, 0, 0));
    vec3_store_lane(tiles->highs, lane, is_used ? high : vec3(2 * BVH_FAR, 0, 0));
    vec3_store_lane(tiles->centres, lane, centre);
    for (int axis = 0; axis < 3; axis++)
        vec3_store_lane(tiles->axes[axis], lane, axes[axis]);
}

/* The square of a distance that nothing under each child is within. */
FUNC Float8 child_squares(GLOBAL const Tiles *tiles, Vec3 origin, Vec3 point)
{
    Vec3x8 at = vec3x8_sub(vec3x8_splat(point), bvh_rows(tiles->centres, origin));
    at = vec3x8(vec3x8_dot(at, vec3x8_load(tiles->axes[0])),
                vec3x8_dot(at, vec3x8_load(tiles->axes[1])),
                vec3x8_dot(at, vec3x8_load(tiles->axes[2])));
    Vec3x8 gap = vec3x8_max(vec3x8_sub(vec3x8_load(tiles->lows), at),
                            vec3x8_sub(at, vec3x8_load(tiles->highs)));
    gap = vec3x8_max(gap, vec3x8_splat(vec3(0, 0, 0)));
    return vec3x8_dot(gap, gap);
}

typedef struct {
    float square;
    int place; /* 8 * leaf + lane, or -1 */
    float u, v;
} Nearest;

/* The nearest place within `reach`. Each level of the descent keeps its children's bounds, and
 * gives up the least of them for as long as that is near enough. */
ROUTINE Nearest mesh_nearest(Bvh bvh, GLOBAL const Tiles *tiles, Vec3 point, float reach)
{
    Nearest nearest = {reach * reach, -1, 0, 0};
    Float8 levels[BVH_MAX_DEPTH], far = splat8(4 * BVH_FAR * BVH_FAR),
                                  lanes = make8(0, 1, 2, 3, 4, 5, 6, 7);
    Float8 bounds = child_squares(tiles, bvh.origin, point);
    int nodes[BVH_MAX_DEPTH], node = 0, depth = 0;
    for (;;) {
        float least = least8(bounds);
        if (!(least < nearest.square)) {
            if (depth-- == 0)
                return nearest;
            bounds = levels[depth];
            node = nodes[depth];
            continue;
        }
        int lane = lowest_set_bit(~lanes_less(splat8(least), bounds)),
            child = bvh.nodes[node].children[lane];
        bounds = select8(less8(abs8(lanes - (float)lane), splat8(0.5f)), far, bounds);
        if (child >= 0) {
            levels[depth] = bounds;
            nodes[depth++] = node;
            node = child;
            bounds = child_squares(tiles + node, bvh.origin, point);
            continue;
        }
        Closest8 closest = bvh_closest_in_leaf(bvh.leaves + ~child, bvh.origin, point);
        least = least8(closest.square);
        if (least < nearest.square) {
            lane = lowest_set_bit(~lanes_less(splat8(least), closest.square));
            Nearest nearer = {least, 8 * ~child + lane, lane8(closest.u, lane),
                              lane8(closest.v, lane)};
            nearest = nearer;
        }
    }
}

/* The nodes of leaves that are within reach. */
typedef struct {
    int count;
    GLOBAL const int32_t *leaves[8];
    Float8 squares[8], least;
} Twigs;

/* False if there are too many. */
FUNC bool find_twigs(Bvh bvh, GLOBAL const Tiles *tiles, Vec3 point, float square, Twigs *twigs)
{
    Queue queue;
    twigs->count = 0;
    twigs->least = splat8(square);
    for (queue_start(&queue); queue.next < queue.count;) {
        int node = queue.children[queue.next++];
        if (node < 0 || twigs->count == 8)
            return false;
        Float8 squares = child_squares(tiles + node, bvh.origin, point);
        if (bvh.nodes[node].children[0] < 0) {
            twigs->least = min8(twigs->least, squares);
            twigs->squares[twigs->count] = squares;
            twigs->leaves[twigs->count++] = bvh.nodes[node].children;
        } else if (!queue_add(&queue, bvh.nodes + node, lanes_less(squares, splat8(square)))) {
            return false;
        }
    }
    return true;
}

/* A byte of lanes for each twig. */
FUNC uint64_t leaves_within(const Twigs *twigs, float square)
{
    uint64_t lanes = 0;
    for (int twig = 0; twig < twigs->count; twig++)
        lanes |= (uint64_t)(255 & ~lanes_less(splat8(square), twigs->squares[twig])) << 8 * twig;
    return lanes;
}

FUNC Float8 leaf_squares(Bvh bvh, const Twigs *twigs, int place, Vec3 point)
{
    return bvh_closest_in_leaf(bvh.leaves + ~twigs->leaves[place / 8][place % 8], bvh.origin, point)
        .square;
}

/* The distance alone, up to `reach`. This is quicker if the mesh is not far inside that. */
ROUTINE float mesh_distance(Bvh bvh, GLOBAL const Tiles *tiles, Vec3 point, float reach)
{
    Twigs twigs;
    if (!find_twigs(bvh, tiles, point, reach * reach, &twigs))
        return sqrt_f(mesh_nearest(bvh, tiles, point, reach).square);
    float least = least8(twigs.least);
    if (!(least < reach * reach))
        return reach;
    int first = lowest_set_bit64(leaves_within(&twigs, least));
    Float8 best = min8(leaf_squares(bvh, &twigs, first, point), splat8(reach * reach));
    uint64_t rest = leaves_within(&twigs, least8(best)) & ~((uint64_t)1 << first);
    for (; rest; rest &= rest - 1)
        best = min8(leaf_squares(bvh, &twigs, lowest_set_bit64(rest), point), best);
    return sqrt_f(least8(best));
}
