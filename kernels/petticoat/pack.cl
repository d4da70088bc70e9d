#include "petticoat/ball_search.h"
#include "petticoat/fans.h"
#include "petticoat/tally.h"

KERNEL pack_fit_twigs(int twig, int leaf_count, int garment_leaves, PackSpace space,
                      GLOBAL const float *garment, GLOBAL const float *body,
                      GLOBAL const LeafPoints *points, GLOBAL BoxGroup *groups)
{
    int first = groups[leaf_count + twig].first_child;
    boxes_fit_triangles(groups + first, groups[leaf_count + twig].count, points + first,
                        scenery_of(space, garment, first < garment_leaves ? garment : body));
    boxes_fit_groups(groups, leaf_count + twig);
}

KERNEL pack_fit_groups(int item, int first, int run, GLOBAL BoxGroup *groups)
{
    for (int i = 0; i < run; i++)
        boxes_fit_groups(groups, first + item * run + i);
}

FUNC void load_triangles(int eight, int triangle_count, GLOBAL const int32_t *triangles,
                         int corners[3][8])
{
    for (int lane = 0; lane < 8; lane++)
        for (int k = 0; k < 3; k++)
            corners[k][lane] = triangles[3 * min_i(8 * eight + lane, triangle_count - 1) + k];
}

KERNEL pack_faces(int eight, int triangle_count, float scale, GLOBAL const int32_t *triangles,
                  GLOBAL const float *garment, GLOBAL FaceRows *faces)
{
    int corners[3][8];
    load_triangles(eight, triangle_count, triangles, corners);
    Vec3x8 a = VEC3X8_GATHER(garment, corners[0], 0);
    Vec3x8 ab = vec3x8_scale(vec3x8_sub(VEC3X8_GATHER(garment, corners[1], 0), a), splat8(scale));
    Vec3x8 ac = vec3x8_scale(vec3x8_sub(VEC3X8_GATHER(garment, corners[2], 0), a), splat8(scale));
    vec3x8_store(faces[eight].sides[0], ab);
    vec3x8_store(faces[eight].sides[1], ac);
    Vec3x8 bc = vec3x8_sub(ac, ab), area = vec3x8_cross(ab, ac);
    Float8 sine = sqrt8(vec3x8_dot(area, area));
    vec3x8_store(faces[eight].normals, vec3x8_scale(area, 1.0f / max8(sine, splat8(1e-18f))));
    store8(faces[eight].angles[0], corner_angles8(sine, vec3x8_dot(ab, ac)));
    store8(faces[eight].angles[1], corner_angles8(sine, -vec3x8_dot(ab, bc)));
    store8(faces[eight].angles[2], corner_angles8(sine, vec3x8_dot(ac, bc)));
}

FUNC Vec3 corner_share(GLOBAL const float *faces, int corner, float *angle)
{
    *angle = faces[corner];
    return vec3_scale(vec3_load_lane(faces + (corner & -FACE_ROWS_NUMBERS), corner & 7), *angle);
}

KERNEL pack_normals(int point, GLOBAL const int32_t *wing_offsets, GLOBAL const int32_t *corners,
                    GLOBAL const float *faces, GLOBAL float *normals)
{
    Vec3 sum = vec3(0, 0, 0);
    float angle;
    for (int i = wing_offsets[point] / 2, end = wing_offsets[point + 1] / 2; i < end; i++)
        sum = vec3_add(sum, corner_share(faces, corners[i], &angle));
    vec3_store(normals, (size_t)point, vec3_unit_or(sum, vec3(0, 0, 0)));
}

/* It adds eight numbers at once, and keeps three: so `normals` has room past its end. */
KERNEL pack_smooth(int point, GLOBAL const int32_t *offsets, GLOBAL const int32_t *neighbours,
                   GLOBAL const float *normals, GLOBAL float *smoothed)
{
    Float8 sum = load8(normals + 3 * (size_t)point);
    for (int i = offsets[point], end = offsets[point + 1]; i < end; i++)
        sum += load8(normals + 3 * (size_t)neighbours[i]);
    sum *= 1 / (float)(offsets[point + 1] - offsets[point] + 1);
    vec3_store(smoothed, (size_t)point, vec3(lane8(sum, 0), lane8(sum, 1), lane8(sum, 2)));
}

KERNEL pack_directions(int point, float scale, GLOBAL const float *garment,
                       GLOBAL const int32_t *wing_offsets, GLOBAL const int32_t *wings,
                       GLOBAL const int32_t *corners, GLOBAL const float *faces,
                       GLOBAL const float *normals, GLOBAL float *inward)
{
    Fan fan = fan_of(point, garment, wing_offsets, wings, scale);
    Vec3 normal = vec3_unit_or(vec3_load(normals, (size_t)point), vec3(0, 0, 0));
    bool faces_all = true;
    for (int i = fan.first / 2; i < fan.end / 2; i++) {
        float angle, facing = vec3_dot(corner_share(faces, corners[i], &angle), normal);
        faces_all &= facing >= FACING_COSINE * angle;
    }
    vec3_store(inward, (size_t)point, faces_all ? normal : fan_facing_normal(&fan, normal));
}

/* One over the least offset along the normals at which a triangle turns over, as seen along its
 * first corner's; or 0. Its area is then a quadratic in the offset. */
FUNC Float8 inverse_focus(Vec3x8 next, Vec3x8 previous, Vec3x8 normal, Vec3x8 next_normal,
                          Vec3x8 previous_normal)
{
    Vec3x8 across = vec3x8_cross(normal, next), turn = vec3x8_cross(normal, next_normal);
    Float8 zero = splat8(0.0f), area = vec3x8_dot(across, previous),
           quadratic = vec3x8_dot(turn, previous_normal);
    Float8 linear = vec3x8_dot(across, previous_normal) + vec3x8_dot(turn, previous);
    Float8 root = sqrt8(max8(linear * linear - 4.0f * quadratic * area, zero));
    Float8 inverse = select8(less8(zero, area), (root - linear) / (area + area), splat8(1e9f));
    Float8 least = SLIVER * vec3x8_dot(next, next) * vec3x8_dot(previous, previous) + 1e-36f;
    return select8(less8(least, area * area), inverse, zero);
}

/* Its numbers take the place of the corners' angles. */
KERNEL pack_focus(int eight, int triangle_count, GLOBAL const int32_t *triangles,
                  GLOBAL const float *inward, GLOBAL FaceRows *faces)
{
    int corners[3][8];
    load_triangles(eight, triangle_count, triangles, corners);
    Vec3x8 a = VEC3X8_GATHER(inward, corners[0], 0), b = VEC3X8_GATHER(inward, corners[1], 0),
           c = VEC3X8_GATHER(inward, corners[2], 0);
    Vec3x8 ab = vec3x8_load(faces[eight].sides[0]), ac = vec3x8_load(faces[eight].sides[1]),
           bc = vec3x8_sub(ac, ab);
    Float8 back = splat8(-1.0f);
    GLOBAL FaceRows *rows = faces + eight;
    store8(rows->angles[0], inverse_focus(ab, ac, a, b, c));
    store8(rows->angles[1], inverse_focus(bc, vec3x8_scale(ab, back), b, c, a));
    store8(rows->angles[2], inverse_focus(vec3x8_scale(ac, back), vec3x8_scale(bc, back), c, a, b));
}

/* Inverted, like those. */
KERNEL pack_least_focus(int point, GLOBAL const int32_t *wing_offsets,
                        GLOBAL const int32_t *corners, GLOBAL const float *faces,
                        GLOBAL float *radii)
{
    float most = 0;
    for (int i = wing_offsets[point] / 2, end = wing_offsets[point + 1] / 2; i < end; i++)
        most = max_f(faces[corners[i]], most);
    radii[point] = most;
}

FUNC void balls_stand(Balls *balls, Vec3x8 points, float lift, Float8 inverse_diameters)
{
    set_rows(balls->feet, vec3x8_add_scaled(points, ROWS(balls->normals), splat8(lift)));
    store8(balls->inverse_diameters, inverse_diameters);
    balls_place(balls);
}

/* Whether the body may be within the clearance of some of these points. */
FUNC bool body_is_near(Scenery scenery, GLOBAL const int32_t *members, int count, float clearance,
                       const BoxTrees *trees)
{
    Vec3x8 low = scenery_points(scenery, members), high = low;
    for (int i = 8; i < count; i += 8) {
        Vec3x8 points = scenery_points(scenery, members + i);
        low = vec3x8_min(low, points);
        high = vec3x8_max(high, points);
    }
    Vec3 least = vec3x8_least(low), middle = vec3_lerp(least, vec3x8_greatest(high), 0.5f);
    return ball_nears_body(middle, 1.01f * (vec3_distance(middle, least) + clearance), trees);
}

/* Where the body is nearer than the clearance, a lifted ball would start inside it. */
FUNC Mask8 lift_is_blocked(Vec3x8 points, Vec3x8 normals, float clearance, const BoxTrees *trees)
{
    Balls small;
    Float8 inverse_diameter = splat8(1 / clearance);
    small.accuracy = 0;
    small.slight = clearance;
    set_rows(small.normals, normals);
    balls_stand(&small, points, 0, inverse_diameter);
    balls_search(&small, trees, trees->tops.body_roots);
    return less8(inverse_diameter, load8(small.inverse_diameters));
}

/* With the clamps, `radii` starts as pack_least_focus() left it. */
KERNEL pack_balls(int item, PackSpace space, PackRules rules, GLOBAL const float *garment,
                  GLOBAL const BoxGroup *groups, GLOBAL const int32_t *packets,
                  GLOBAL const float *inward, GLOBAL float *radii)
{
    Scenery scenery = scenery_of(space, garment, garment);
    BoxTrees trees = {groups, rules.tops};
    int first = item * rules.run, end = min_i(first + rules.run, rules.packet_count);
    bool may_be_blocked = rules.clamp && body_is_near(scenery, packets + 8 * first,
                                                      8 * (end - first), rules.clearance, &trees);
    Balls balls;
    balls.accuracy = rules.accuracy;
    balls.slight = rules.slight;
    for (int packet = first; packet < end; packet++) {
        GLOBAL const int32_t *indices = packets + 8 * packet;
        Vec3x8 points = scenery_points(scenery, indices),
               normals = VEC3X8_GATHER(inward, indices, 0);
        Float8 none = splat8(NO_ROOM), inverse_radii = splat8(1 / rules.max_radius);
        if (rules.clamp)
            inverse_radii = max8(GATHER_NUMBERS(radii, indices, 1), inverse_radii);
        if (may_be_blocked)
            inverse_radii = select8(lift_is_blocked(points, normals, rules.clearance, &trees), none,
                                    inverse_radii);
        Mask8 has_direction = less8(splat8(0.0f), vec3x8_dot(normals, normals));
        set_rows(balls.normals, normals);
        balls_stand(&balls, points, rules.clearance,
                    select8(has_direction, 0.5f / (1.0f / inverse_radii + rules.accuracy), none));
        if (packet == first)
            balls_dive_until_settled(&balls, &trees);
        else
            balls_keep_out(&balls, balls.contacts);
        balls_search(&balls, &trees, rules.tops.root_count);
        float sizes[8];
        store8(sizes, balls_radii(&balls) / space.scale);
        for (int lane = 0; lane < 8; lane++)
            radii[indices[lane]] = sizes[lane];
    }
}

/* Gives welded points their twins' balls, and points with no direction an empty one. */
KERNEL pack_share_balls(int point, int64_t points_before, Vec3 down, GLOBAL const int32_t *weld,
                        GLOBAL const float *own_radii, GLOBAL const float *own_inward,
                        GLOBAL float *radii, GLOBAL float *inward)
{
    Vec3 direction = vec3_load(own_inward, (size_t)weld[point]);
    bool has_direction = vec3_dot(direction, direction) > 0;
    radii[points_before + point] = has_direction ? own_radii[weld[point]] : 0;
    vec3_store(inward, (size_t)(points_before + point), has_direction ? direction : down);
}

KERNEL pack_tally(int group, int point_count, int place, int first_tally, float clearance,
                  GLOBAL const int32_t *wing_offsets, GLOBAL const float *frames,
                  GLOBAL Tally *tallies)
{
    GLOBAL const float *radii = frames + (size_t)place * (size_t)point_count;
    Tally tally = {0, 0, 0};
    int first = group * GROUP_POINTS;
    for (int point = first; point < min_i(first + GROUP_POINTS, point_count); point++)
        if (wing_offsets[point] < wing_offsets[point + 1]) {
            tally.room += radii[point];
            tally.is_tight |= (uint32_t)(radii[point] < clearance) << (point - first);
        }
    tallies[first_tally + group] = tally;
}

KERNEL pack_spheres(int sphere, int step, float clearance, GLOBAL const float *garment,
                    GLOBAL const float *radii, GLOBAL const float *inward, GLOBAL float *centres,
                    GLOBAL float *scales)
{
    size_t point = (size_t)sphere * (size_t)step;
    scales[sphere] = radii[point];
    vec3_store(centres, (size_t)sphere,
               vec3_add_scaled(vec3_load(garment, point), vec3_load(inward, point),
                               clearance + radii[point]));
}
