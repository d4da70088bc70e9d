/* Fits boxes round triangles and round other boxes, and measures distances to them. */
#pragma once

#include "petticoat/pack.h"
#include "petticoat/rows.h"

/* The garment's points or the body's. */
typedef struct {
    GLOBAL const float *points;
    Vec3 origin;
    float scale;
} Scenery;

FUNC Scenery scenery_of(PackSpace space, GLOBAL const float *garment, GLOBAL const float *points)
{
    Scenery scenery = {points, vec3_load(garment, (size_t)space.origin_point), space.scale};
    return scenery;
}

FUNC Vec3x8 scenery_points(Scenery scenery, GLOBAL const int32_t *indices)
{
    Vec3x8 points = VEC3X8_GATHER(scenery.points, indices, 0);
    return vec3x8_scale(vec3x8_sub(points, vec3x8_splat(scenery.origin)), splat8(scenery.scale));
}

FUNC Float8 past_face(Vec3x8 offset, Vec3x8 axis, Float8 half_size)
{
    Float8 past = max8(abs8(vec3x8_dot(offset, axis)) - half_size, splat8(0.0f));
    return past * past;
}

/* From each of a group's boxes to the point in its lane. */
FUNC Float8 boxes_distance_squared(GLOBAL const BoxGroup *group, Vec3x8 points)
{
    Vec3x8 offset = vec3x8_sub(points, vec3x8_load(group->centres));
#define PAST(k) past_face(offset, vec3x8_load(group->axes[k]), load8(group->halves[k]))
    return PAST(0) + PAST(1) + PAST(2);
#undef PAST
}

/* From one of its boxes to all the points. */
FUNC Float8 box_distance_squared(GLOBAL const BoxGroup *group, int lane, Vec3x8 points)
{
    Vec3x8 offset = vec3x8_sub(points, vec3x8_splat(vec3_load_lane(group->centres, lane)));
#define PAST(k)                                                           \
    past_face(offset, vec3x8_splat(vec3_load_lane(group->axes[k], lane)), \
              splat8(group->halves[k][lane]))
    return PAST(0) + PAST(1) + PAST(2);
#undef PAST
}

typedef struct {
    Vec3x8 first, second, third;
} Axes8;

FUNC Mask8 is_in_range(Float8 square, Float8 least)
{
    return less8(least + 1e-30f, square) & less8(square, splat8(1e36f));
}

/* At right angles and of unit length, whatever is given. The third is normal to both of those. */
FUNC Axes8 axes_along(Vec3x8 first, Vec3x8 toward)
{
    Vec3x8 third = vec3x8_cross(first, toward);
    Float8 zero = splat8(0.0f), square = vec3x8_dot(first, first), area = vec3x8_dot(third, third);
    Mask8 has_first = is_in_range(square, zero),
          has_both = has_first & is_in_range(area, 1e-8f * square * vec3x8_dot(toward, toward));
    first = vec3x8_scale(first, 1.0f / sqrt8(square));
    third = vec3x8_scale(third, 1.0f / sqrt8(area));
    if (mask_bits(has_both) != 255) {
        first = vec3x8_select(has_first, first, vec3x8_splat(vec3(1, 0, 0)));
        Vec3x8 any =
            vec3x8_select(less8(splat8(0.6f), abs8(first.x)), vec3x8(-first.y, first.x, zero),
                          vec3x8(zero, -first.z, first.y));
        third =
            vec3x8_select(has_both, third, vec3x8_scale(any, 1.0f / sqrt8(vec3x8_dot(any, any))));
    }
    /* Rounding tilts a sliver's normal. */
    third = vec3x8_sub(third, vec3x8_scale(first, vec3x8_dot(third, first)));
    Axes8 axes = {first, vec3x8_cross(third, first), third};
    return axes;
}

FUNC void boxes_turn(GLOBAL BoxGroup *group, Axes8 axes)
{
    vec3x8_store(group->axes[0], axes.first);
    vec3x8_store(group->axes[1], axes.second);
    vec3x8_store(group->axes[2], axes.third);
}

/* The boxes reach from `low` to `high` along their axes, measured from `origin`. */
FUNC void boxes_size(GLOBAL BoxGroup *group, Vec3x8 origin, Vec3x8 low, Vec3x8 high)
{
    Vec3x8 half_size = vec3x8_scale(vec3x8_sub(high, low), splat8(0.5f)),
           middle = vec3x8_add(low, half_size);
    Vec3x8 centre = vec3x8_add_scaled(origin, vec3x8_load(group->axes[0]), middle.x);
    centre = vec3x8_add_scaled(centre, vec3x8_load(group->axes[1]), middle.y);
    centre = vec3x8_add_scaled(centre, vec3x8_load(group->axes[2]), middle.z);
    /* Covers the rounding in a box of this size at this place. */
    Float8 padding = 1e-6f * ((0.25f + half_size.x + half_size.y + half_size.z) +
                              (abs8(origin.x) + abs8(origin.y) + abs8(origin.z)));
    vec3x8_store(group->centres, centre);
    store8(group->halves[0], half_size.x + padding);
    store8(group->halves[1], half_size.y + padding);
    store8(group->halves[2], half_size.z + padding);
}

FUNC Vec3x8 along_axes(GLOBAL const BoxGroup *group, Vec3x8 offset)
{
    return vec3x8(vec3x8_dot(offset, vec3x8_load(group->axes[0])),
                  vec3x8_dot(offset, vec3x8_load(group->axes[1])),
                  vec3x8_dot(offset, vec3x8_load(group->axes[2])));
}

/* A box lies along its triangle's first side, so its centre is on the triangle. The steps are
 * apart so that the processor can overlap several leaves. */
FUNC void boxes_fit_triangles(GLOBAL BoxGroup *leaves, int count, GLOBAL const LeafPoints *indices,
                              Scenery scenery)
{
    for (int i = 0; i < count; i++)
        for (int k = 0; k < 3; k++)
            vec3x8_store(leaves[i].corners[k], scenery_points(scenery, indices[i].points[k]));
#define SIDE(k) vec3x8_sub(vec3x8_load(leaves[i].corners[k]), vec3x8_load(leaves[i].corners[0]))
    for (int i = 0; i < count; i++) {
        Axes8 found = axes_along(SIDE(1), SIDE(2)), axes = {found.third, found.first, found.second};
        boxes_turn(leaves + i, axes);
    }
    for (int i = 0; i < count; i++) {
        Vec3x8 b = along_axes(leaves + i, SIDE(1)), c = along_axes(leaves + i, SIDE(2)),
               none = vec3x8_splat(vec3(0, 0, 0));
        boxes_size(leaves + i, vec3x8_load(leaves[i].corners[0]),
                   vec3x8_min(vec3x8_min(b, c), none), vec3x8_max(vec3x8_max(b, c), none));
    }
#undef SIDE
}

/* By area, whichever way each one faces. */
FUNC Vec3 boxes_mean_normal(GLOBAL const BoxGroup *group)
{
    Vec3x8 normals = vec3x8_load(group->axes[0]);
    Float8 areas = load8(group->halves[1]) * load8(group->halves[2]),
           agreement = vec3x8_dot(normals, vec3x8_splat(vec3_load_lane(group->axes[0], 0)));
    normals = vec3x8_scale(normals, select8(less8(agreement, splat8(0.0f)), -areas, areas));
    return vec3(sum8(normals.x), sum8(normals.y), sum8(normals.z));
}

/* How far all of a group reaches along an axis, each way from its first box's centre. */
FUNC void boxes_span(GLOBAL const BoxGroup *group, Vec3 direction, float *low, float *high)
{
    Vec3x8 axis = vec3x8_splat(direction);
    Float8 middle = vec3x8_dot(axis, vec3x8_sub(vec3x8_load(group->centres),
                                                vec3x8_splat(vec3_load_lane(group->centres, 0))));
#define REACH(k) abs8(vec3x8_dot(axis, vec3x8_load(group->axes[k]))) * load8(group->halves[k])
    Float8 reach = REACH(0) + REACH(1) + REACH(2);
#undef REACH
    *low = least8(middle - reach);
    *high = greatest8(middle + reach);
}

/* Each box is turned like its first child's, and so follows the rows and columns of a mesh. */
FUNC void boxes_fit_groups(GLOBAL BoxGroup *groups, int index)
{
    GLOBAL const BoxGroup *children = groups + groups[index].first_child;
    int last = groups[index].count - 1;
    float origins[24], rows[3][24], lows[24], highs[24];
    for (int lane = 0; lane < 8; lane++) {
        GLOBAL const BoxGroup *child = children + min_i(lane, last);
        set_lane(origins, lane, vec3_load_lane(child->centres, 0));
        set_lane(rows[0], lane, boxes_mean_normal(child));
        set_lane(rows[1], lane, vec3_load_lane(child->axes[1], 0));
        set_lane(rows[2], lane, vec3_load_lane(child->axes[2], 0));
    }
    Vec3x8 normal = ROWS(rows[0]), one = ROWS(rows[1]), other = ROWS(rows[2]);
    Mask8 is_flatter = less8(abs8(vec3x8_dot(one, normal)), abs8(vec3x8_dot(other, normal)));
    GLOBAL BoxGroup *group = groups + index;
    boxes_turn(group, axes_along(normal, vec3x8_select(is_flatter, one, other)));
    for (int lane = 0; lane < 8; lane++)
        for (int k = 0; k < 3; k++)
            boxes_span(children + min_i(lane, last), vec3_load_lane(group->axes[k], lane),
                       &lows[8 * k + lane], &highs[8 * k + lane]);
    boxes_size(group, ROWS(origins), ROWS(lows), ROWS(highs));
}
