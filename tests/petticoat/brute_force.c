#include "petticoat/brute_force.h"

#include "geometry/plain_distance.h"
#include "geometry/triangles.h"

#include <stdlib.h>

PlainMesh plain_mesh(const Geometry *geometry, double frame, Arena *arena)
{
    Triangles split;
    Error error;
    cr_assert(triangles_from_faces(&geometry->faces, geometry->points.data, arena, &split, &error));
    const float *points = points_at(geometry, frame);
    PlainMesh mesh = {split.count, ARENA_ARRAY(arena, PlainTriangle, split.count)};
    for (int i = 0; i < 3 * split.count; i++) {
        mesh.triangles[i / 3].points[i % 3] = split.points[i];
        mesh.triangles[i / 3].corners[i % 3] = vec3d_load(points, split.points[i]);
        mesh.triangles[i / 3].face = split.faces[i / 3];
    }
    return mesh;
}

double distance_to_mesh(const PlainMesh *mesh, Vec3d point)
{
    double least = INFINITY;
    for (int i = 0; i < mesh->count; i++) {
        const Vec3d *at = mesh->triangles[i].corners;
        least = min_d(least, plain_triangle_distance(at[0], at[1], at[2], point));
    }
    return least;
}

static double volume(Vec3d a, Vec3d b, Vec3d c, Vec3d d)
{
    return vec3d_dot(vec3d_cross(vec3d_sub(b, a), vec3d_sub(c, a)), vec3d_sub(d, a));
}

static bool is_corner(const PlainTriangle *triangle, Vec3d point)
{
    for (int k = 0; k < 3; k++)
        if (vec3d_length_squared(vec3d_sub(triangle->corners[k], point)) == 0)
            return true;
    return false;
}

static bool an_edge_pierces(const PlainTriangle *edges, const PlainTriangle *face)
{
    Vec3d a = face->corners[0], b = face->corners[1], c = face->corners[2];
    for (int k = 0; k < 3; k++) {
        Vec3d p = edges->corners[k], q = edges->corners[(k + 1) % 3];
        if (is_corner(face, p) || is_corner(face, q) ||
            volume(a, b, c, p) * volume(a, b, c, q) >= 0)
            continue;
        double first = volume(p, q, a, b);
        if (first * volume(p, q, b, c) > 0 && first * volume(p, q, c, a) > 0)
            return true;
    }
    return false;
}

typedef struct {
    Vec3d low, high;
    const PlainTriangle *triangle;
    int mesh;
} Box;

static int by_low_x(const void *a, const void *b)
{
    double first = ((const Box *)a)->low.x, second = ((const Box *)b)->low.x;
    return (first > second) - (first < second);
}

/* Every pair is tried, but for those that sorting shows to be apart along x. */
Crossings find_crossings(const PlainMesh *first, const PlainMesh *second, Arena *arena)
{
    int count = first->count + (first == second ? 0 : second->count);
    Box *boxes = ARENA_ARRAY(arena, Box, count);
    for (int i = 0; i < count; i++) {
        bool is_second = i >= first->count;
        const PlainTriangle *triangle =
            is_second ? &second->triangles[i - first->count] : &first->triangles[i];
        const Vec3d *at = triangle->corners;
        boxes[i] = (Box){vec3d_min(at[0], vec3d_min(at[1], at[2])),
                         vec3d_max(at[0], vec3d_max(at[1], at[2])), triangle, is_second};
    }
    qsort(boxes, (size_t)count, sizeof *boxes, by_low_x);
    Crossings found = {0};
    size_t capacity = 0;
    for (const Box *a = boxes; a < boxes + count; a++)
        for (const Box *b = a + 1; b < boxes + count && b->low.x <= a->high.x; b++) {
            if ((b->low.y > a->high.y) | (a->low.y > b->high.y) | (b->low.z > a->high.z) |
                (a->low.z > b->high.z))
                continue;
            if ((first != second && a->mesh == b->mesh) ||
                !(an_edge_pierces(a->triangle, b->triangle) ||
                  an_edge_pierces(b->triangle, a->triangle)))
                continue;
            found.places = arena_reserve(arena, found.places, &capacity, (size_t)found.count + 1,
                                         sizeof(Vec3d));
            found.places[found.count++] =
                vec3d_lerp(vec3d_max(a->low, b->low), vec3d_min(a->high, b->high), 0.5);
        }
    return found;
}
