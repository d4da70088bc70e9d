#include "petticoat/normals.h"
#include "petticoat/tangent_balls.h"

KERNEL pack_fit_leaves(int item, PackSpace space, GLOBAL const float *garment,
                       GLOBAL const float *body, GLOBAL DiscNode *nodes, GLOBAL DiscLeaf *leaves)
{
    Scenery scenery = scenery_of(space, garment, body);
    discs_fit_leaf(nodes, leaves + item, &scenery);
}

KERNEL pack_fit_nodes(int item, DiscPass pass, GLOBAL DiscNode *nodes)
{
    int tree = item >= pass.garment_items;
    int first = pass.first[tree] + (item - tree * pass.garment_items) * pass.run[tree];
    for (int i = pass.run[tree] - 1; i >= 0; i--)
        discs_fit_node(nodes, nodes + first + i);
}

KERNEL pack_normals(int point, float scale, GLOBAL const float *garment,
                    GLOBAL const int32_t *wing_offsets, GLOBAL const int32_t *wings,
                    GLOBAL float *normals)
{
    Fan fan = fan_of(point, garment, wing_offsets, wings, scale);
    vec3_store(normals, (size_t)point, fan_normal(&fan));
}

KERNEL pack_smooth(int point, GLOBAL const int32_t *offsets, GLOBAL const int32_t *neighbours,
                   GLOBAL const float *normals, GLOBAL float *smoothed)
{
    Vec3 sum = vec3_load(normals, (size_t)point);
    for (int i = offsets[point]; i < offsets[point + 1]; i++)
        sum = vec3_add(sum, vec3_load(normals, (size_t)neighbours[i]));
    float share = 1 / (float)(offsets[point + 1] - offsets[point] + 1);
    vec3_store(smoothed, (size_t)point, vec3_scale(sum, share));
}

KERNEL pack_directions(int point, float scale, GLOBAL const float *garment,
                       GLOBAL const int32_t *wing_offsets, GLOBAL const int32_t *wings,
                       GLOBAL const float *normals, GLOBAL float *inward)
{
    Fan fan = fan_of(point, garment, wing_offsets, wings, scale);
    Vec3 normal = vec3_unit_or(vec3_load(normals, (size_t)point), vec3(0, 0, 0));
    vec3_store(inward, (size_t)point, fan_facing_normal(&fan, normal));
}

KERNEL pack_balls(int item, PackSpace space, PackRules rules, GLOBAL const float *garment,
                  GLOBAL const float *body, GLOBAL const DiscNode *nodes,
                  GLOBAL const DiscLeaf *leaves, GLOBAL const int32_t *packets,
                  GLOBAL const int32_t *wing_offsets, GLOBAL const int32_t *wings,
                  GLOBAL const float *inward, GLOBAL float *radii)
{
    Scenery scenery = scenery_of(space, garment, body);
    Balls balls;
    balls.accuracy = rules.accuracy;
    store8(balls.contacts, splat8(-1.0f));
    int end = min_i((item + 1) * rules.run, rules.packet_count);
    for (int packet = item * rules.run; packet < end; packet++) {
        GLOBAL const int32_t *points = packets + 8 * packet;
        Float8 inverse_radii = splat8(1 / rules.max_radius);
        if (rules.avoid_inversion)
            inverse_radii =
                max8(inverse_focus(points, garment, inward, wing_offsets, wings, space.scale),
                     inverse_radii);
        Vec3x8 normals = VEC3X8_GATHER(inward, points, 0);
        Mask8 has_direction = less8(splat8(0.0f), vec3x8_dot(normals, normals));
        store8(
            balls.inverse_diameters,
            select8(has_direction, 0.5f / (1.0f / inverse_radii + rules.accuracy), splat8(1e30f)));
        set_rows(balls.normals, normals);
        set_rows(balls.feet, vec3x8_add_scaled(scenery_points(&scenery, points), normals,
                                               splat8(rules.clearance)));
        balls_start(&balls, leaves, rules.last_leaf);
        for (int tree = 0; tree < 2; tree++)
            balls_search(&balls, nodes, leaves, rules.roots[tree]);
        float sizes[8];
        store8(sizes, balls_radii(&balls) / space.scale);
        for (int lane = 0; lane < 8; lane++)
            radii[points[lane]] = sizes[lane];
    }
}
