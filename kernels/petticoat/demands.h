/* What a point or a triangle demands of a tangent ball: see tangent_balls.h. */
#pragma once

#include "lib/float8.h"
#include "petticoat/pack.h"

/* Where along an edge the demand is greatest is the root of a quadratic. The steps are apart so
 * that three edges can take each together, which keeps the processor busy. */
typedef struct {
    Float8 fixed, linear, quadratic;
} EdgeTerms;

FUNC EdgeTerms edge_terms(Vec3x8 start, Vec3x8 edge, Float8 height, Float8 end_height)
{
    Float8 square = vec3x8_dot(edge, edge), climb = end_height - height;
    EdgeTerms terms = {climb * vec3x8_dot(start, start) -
                           vec3x8_dot(edge, start) * (height + height),
                       square * height, square * climb};
    return terms;
}

FUNC Float8 edge_root(EdgeTerms terms)
{
    return sqrt8(max8(terms.linear * terms.linear + terms.quadratic * terms.fixed, splat8(0.0f)));
}

/* Each side of the choice is the form that does not cancel. */
FUNC Float8 edge_along(EdgeTerms terms, Float8 root)
{
    Mask8 is_above = less8(splat8(0.0f), terms.linear);
    return select8(is_above, terms.fixed, root - terms.linear) /
           select8(is_above, terms.linear + root, terms.quadratic);
}

FUNC Float8 edge_demand(Vec3x8 start, Vec3x8 edge, Float8 height, Float8 end_height, Float8 along)
{
    along = clamp8(along, 0, 1);
    Vec3x8 point = vec3x8_add_scaled(start, edge, along);
    return (height + along * (end_height - height)) / vec3x8_dot(point, point);
}

/* NaN for the tangent point itself. */
FUNC Float8 point_demand(Vec3x8 point, Vec3x8 normal)
{
    return vec3x8_dot(point, normal) / vec3x8_dot(point, point);
}

FUNC Float8 triangle_demands(GLOBAL const BoxGroup *leaf, Vec3x8 foot, Vec3x8 normal)
{
    Vec3x8 a = vec3x8_sub(vec3x8_load(leaf->corners[0]), foot),
           b = vec3x8_sub(vec3x8_load(leaf->corners[1]), foot),
           c = vec3x8_sub(vec3x8_load(leaf->corners[2]), foot);
    Vec3x8 ab = vec3x8_sub(b, a), bc = vec3x8_sub(c, b), ca = vec3x8_sub(a, c);
    Float8 up_a = vec3x8_dot(a, normal), up_b = vec3x8_dot(b, normal), up_c = vec3x8_dot(c, normal);
    EdgeTerms first = edge_terms(a, ab, up_a, up_b), second = edge_terms(b, bc, up_b, up_c),
              third = edge_terms(c, ca, up_c, up_a);
    Float8 root_ab = edge_root(first), root_bc = edge_root(second), root_ca = edge_root(third);
    Vec3x8 facing = vec3x8_load(leaf->axes[0]);
    Float8 zero = splat8(0.0f), height = vec3x8_dot(facing, a);
    Float8 along_ab = edge_along(first, root_ab), along_bc = edge_along(second, root_bc),
           along_ca = edge_along(third, root_ca);

    /* A ball touches the plane in the direction halfway between its normal and the plane's. */
    Vec3x8 toward = vec3x8_add_scaled(facing, normal,
                                      select8(less8(height, zero), splat8(-1.0f), splat8(1.0f)));
    Vec3x8 across_a = vec3x8_cross(toward, a);
    Float8 inside = min8(min8(vec3x8_dot(across_a, ab), vec3x8_dot(across_a, ca)),
                         vec3x8_dot(vec3x8_cross(toward, b), bc));
    Float8 most = max8(vec3x8_dot(toward, normal) / (height + height), zero);
    most = select8(less8(zero, inside), most, zero);

    most = max8(edge_demand(a, ab, up_a, up_b, along_ab), most);
    most = max8(edge_demand(b, bc, up_b, up_c, along_bc), most);
    return max8(edge_demand(c, ca, up_c, up_a, along_ca), most);
}
