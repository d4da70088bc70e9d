/* Finds a haven in one walk of the collider's tree. The box gives way to whatever is far enough
 * from the thread's own, and what is nearer is put behind walls, the nearest first. */
#pragma once

#include "silk/haven.h"

/* Far enough, in steps of the thread and in clearances. */
#define WANTED_STEPS 4
#define WANTED_MARGIN 16
/* In those. */
#define WIDEST_MARGIN 64
/* The share of its room that a wall may give up to take in more of the collider. */
#define WALL_PLAY 0.5f
/* After each so many leaves, half as far is enough. */
#define PATIENCE 16

typedef struct {
    Vec3 low, high; /* the thread's box */
    Float8 margins; /* round it: the least counts */
    float wanted;
    bool is_hopeless;
    Berth berth;
    /* These are measured from the thread's first point. */
    Vec3 origin;
    Vec3x8 samples;
    int walls;
    Vec3 normals[HAVEN_WALLS];
    float offsets[HAVEN_WALLS], limits[HAVEN_WALLS];
} Clearing;

FUNC Float8 far_unless(int lanes, Float8 values)
{
    return select8(mask_of_lanes(lanes), values, splat8(BVH_FAR));
}

/* Returns the lanes whose boxes are too near for that, and how near. */
FUNC int give_way(Clearing *clearing, Vec3x8 lows, Vec3x8 highs, int lanes, Float8 *gaps)
{
    Vec3x8 gap =
        vec3x8_max(vec3x8_sub(lows, vec3x8_splat(clearing->high)), towards(clearing->low, highs));
    *gaps = far_unless(lanes, max8(max8(gap.x, gap.y), gap.z));
    Mask8 is_near = less8(*gaps, splat8(clearing->wanted));
    clearing->margins = min8(clearing->margins, select8(is_near, splat8(BVH_FAR), *gaps));
    return lanes & mask_bits(is_near);
}

/* `tops` are how far they reach along its normal. Returns the lanes that it cannot take in. */
FUNC int put_behind(Clearing *clearing, int wall, Float8 tops, int lanes)
{
    int behind = lanes & lanes_less(tops, splat8(clearing->limits[wall]));
    clearing->offsets[wall] = max_f(clearing->offsets[wall], -least8(far_unless(behind, -tops)));
    return lanes & ~behind;
}

FUNC Float8 triangle_tops(const Vec3x8 *corners, Vec3 normal)
{
    return max8(max8(dot_each(corners[0], normal), dot_each(corners[1], normal)),
                dot_each(corners[2], normal));
}

FUNC Float8 box_tops(Vec3x8 lows, Vec3x8 highs, Vec3 normal)
{
    return max8(lows.x * normal.x, highs.x * normal.x) +
           max8(lows.y * normal.y, highs.y * normal.y) +
           max8(lows.z * normal.z, highs.z * normal.z);
}

/* Between the thread and the nearest triangle, if there is room. Returns the lanes that are left.
 */
FUNC int add_wall(Clearing *clearing, const Vec3x8 *corners, const Approach8 *near, int lanes)
{
    float square = least8(far_unless(lanes, near->square));
    int nearest = lanes & ~lanes_less(splat8(square), near->square);
    if (!nearest)
        return lanes;
    int lane = lowest_set_bit(nearest);
    Vec3 normal = vec3_scale(vec3x8_lane(near->offset, lane), -1 / sqrt_f(square));
    Float8 tops = triangle_tops(corners, normal);
    Float8 berths =
        select8(mask_of_lanes(0x81), splat8(clearing->berth.ends), splat8(clearing->berth.inner));
    float top = lane8(tops, lane);
    float spare = least8(dot_each(clearing->samples, normal) - berths) - top;
    if (!(spare > 0))
        return lanes;
    int wall = clearing->walls++;
    clearing->normals[wall] = normal;
    clearing->offsets[wall] = top;
    clearing->limits[wall] = top + WALL_PLAY * spare;
    return put_behind(clearing, wall, tops, lanes & ~(1 << lane));
}

FUNC void clear_leaf(Clearing *clearing, GLOBAL const BvhLeaf *leaf)
{
    Vec3x8 corners[3] = {vec3x8_load(leaf->corners[0]), vec3x8_load(leaf->corners[1]),
                         vec3x8_load(leaf->corners[2])};
    Float8 gaps;
    int lanes =
        give_way(clearing, vec3x8_min(vec3x8_min(corners[0], corners[1]), corners[2]),
                 vec3x8_max(vec3x8_max(corners[0], corners[1]), corners[2]), leaf->lanes, &gaps);
    if (!lanes)
        return;
    for (int i = 0; i < 3; i++)
        corners[i] = vec3x8_sub(corners[i], vec3x8_splat(clearing->origin));
    for (int wall = 0; wall < clearing->walls && lanes; wall++)
        lanes = put_behind(clearing, wall, triangle_tops(corners, clearing->normals[wall]), lanes);
    if (lanes && clearing->walls < HAVEN_WALLS) {
        Approach8 near = approach8_leaf(leaf, clearing->origin, vec3(0, 0, 0),
                                        vec3x8_lane(clearing->samples, 7));
        for (int before = 0; lanes && lanes != before && clearing->walls < HAVEN_WALLS;)
            lanes = add_wall(clearing, corners, &near, before = lanes);
    }
    if (!lanes)
        return;
    gaps = far_unless(lanes, gaps);
    clearing->margins = min8(clearing->margins, gaps);
    clearing->wanted = min_f(clearing->wanted, least8(gaps));
    clearing->is_hopeless = clearing->wanted <= clearing->berth.inner;
}

FUNC void clear_node(Clearing *clearing, GLOBAL const BvhNode *node, BvhStack *stack)
{
    Float8 gaps;
    int lanes =
        give_way(clearing, vec3x8_load(node->low), vec3x8_load(node->high), node->lanes, &gaps);
    for (int wall = 0; wall < clearing->walls && lanes; wall++)
        lanes =
            put_behind(clearing, wall,
                       box_tops(bvh_rows(node->low, clearing->origin),
                                bvh_rows(node->high, clearing->origin), clearing->normals[wall]),
                       lanes);
    bvh_stack_push(stack, node->children, lanes, gaps);
}

FUNC void clear_tree(Clearing *clearing, Bvh bvh)
{
    BvhStack stack;
    bvh_stack_start(&stack);
    for (int child, leaves = 0; !clearing->is_hopeless && bvh_stack_pop(&stack, BVH_FAR, &child);) {
        if (child >= 0) {
            clear_node(clearing, bvh.nodes + child, &stack);
            continue;
        }
        clear_leaf(clearing, bvh.leaves + ~child);
        if (++leaves % PATIENCE == 0)
            clearing->wanted = max_f(clearing->wanted / 2, 2 * clearing->berth.inner);
    }
}

/* `inset` is the share of it that lies before its first inner point. */
FUNC Vec3x8 arc_samples(Arc arc, Vec3 down, float inset)
{
    Float8 t = make8(0.0f, inset, 0.3f, 0.43f, 0.57f, 0.7f, 1 - inset, 1.0f);
    return vec3x8_add(vec3x8_splat(arc.from),
                      combine8(vec3x8_splat(vec3_sub(arc.to, arc.from)), t, vec3x8_splat(down),
                               (t - t * t) * arc.droop));
}

/* Looks for a new one round a thread that lies along `samples`, from the first lane to the last,
 * and moves by `travel` in a step. Returns its `flags`, with HAS_WALLS as it should now be. */
ROUTINE int haven_find(GLOBAL Haven *haven, GLOBAL Walls *walls, Bvh bvh, const SilkStep *step,
                       const Vec3x8 *samples, float travel, int flags)
{
    Clearing clearing;
    clearing.low = vec3x8_least(*samples);
    clearing.high = vec3x8_greatest(*samples);
    clearing.wanted = WANTED_STEPS * travel + WANTED_MARGIN * step->clearance;
    clearing.margins = splat8(WIDEST_MARGIN * clearing.wanted);
    clearing.is_hopeless = false;
    clearing.berth = usual_berth(step);
    clearing.origin = vec3x8_lane(*samples, 0);
    clearing.samples = vec3x8_sub(*samples, vec3x8_splat(clearing.origin));
    clearing.walls = 0;
    clear_tree(&clearing, bvh);
    if (clearing.is_hopeless)
        return flags;
    float margin = least8(clearing.margins);
    haven->low = vec3_sub(clearing.low, vec3(margin, margin, margin));
    haven->high = vec3_add(clearing.high, vec3(margin, margin, margin));
    haven->wear = 0;
    Vec3 corner = vec3_sub(haven->low, clearing.origin);
    for (int i = 0; i < HAVEN_WALLS && clearing.walls; i++) {
        int wall = min_i(i, clearing.walls - 1);
        Vec3 normal = clearing.normals[wall];
        walls->x[i] = normal.x;
        walls->y[i] = normal.y;
        walls->z[i] = normal.z;
        walls->offsets[i] = clearing.offsets[wall] - vec3_dot(normal, corner);
    }
    return clearing.walls ? flags | HAS_WALLS : flags & ~HAS_WALLS;
}
