#include "geometry/triangles.h"

#include "lib/maths_double.h"

/* Clipping ears takes time that grows with the cube of this, at worst. */
#define MAX_CONCAVE_CORNERS 4096

/* The corners of one polygon that are still to be cut off, as a ring. */
typedef struct {
    const int32_t *indices;
    const float *positions;
    Vec3d normal;
    int *next, *previous;
} Ring;

static Vec3d corner_position(const Ring *ring, int corner)
{
    return vec3d_load(ring->positions, (size_t)ring->indices[corner]);
}

/* Positive if a, b, c turn the way the polygon does. */
static double turn(const Ring *ring, Vec3d a, Vec3d b, Vec3d c)
{
    return vec3d_dot(vec3d_cross(vec3d_sub(b, a), vec3d_sub(c, b)), ring->normal);
}

static Vec3d area_normal(const Ring *ring, int length)
{
    Vec3d origin = corner_position(ring, 0), sum = {0};
    for (int i = 1; i + 1 < length; i++)
        sum = vec3d_add(sum, vec3d_cross(vec3d_sub(corner_position(ring, i), origin),
                                         vec3d_sub(corner_position(ring, i + 1), origin)));
    return sum;
}

/* True of every convex polygon, and of concave ones that their first corner sees whole. */
static bool fan_covers(const Ring *ring, int length)
{
    Vec3d origin = corner_position(ring, 0);
    /* Corners along a straight side wander a little in single precision. */
    double tolerance = -1e-6 * vec3d_length_squared(ring->normal);
    for (int i = 1; i + 1 < length; i++)
        if (turn(ring, origin, corner_position(ring, i), corner_position(ring, i + 1)) < tolerance)
            return false;
    return true;
}

/* The usual case of that, for less: a quad whose halves face the same way. */
static bool is_plain_quad(const Ring *ring)
{
    Vec3d origin = corner_position(ring, 0), diagonal = vec3d_sub(corner_position(ring, 2), origin);
    return vec3d_dot(vec3d_cross(vec3d_sub(corner_position(ring, 1), origin), diagonal),
                     vec3d_cross(diagonal, vec3d_sub(corner_position(ring, 3), origin))) > 0;
}

static bool same_place(Vec3d a, Vec3d b)
{
    return a.x == b.x && a.y == b.y && a.z == b.z;
}

static bool is_ear(const Ring *ring, int tip)
{
    int before = ring->previous[tip], after = ring->next[tip];
    Vec3d a = corner_position(ring, before), b = corner_position(ring, tip);
    Vec3d c = corner_position(ring, after);
    if (turn(ring, a, b, c) <= 0)
        return same_place(a, b) || same_place(b, c);
    for (int other = ring->next[after]; other != before; other = ring->next[other]) {
        Vec3d p = corner_position(ring, other);
        /* A polygon with a hole visits the ends of its cut twice. */
        if (!same_place(p, a) && !same_place(p, b) && !same_place(p, c) &&
            turn(ring, a, b, p) >= 0 && turn(ring, b, c, p) >= 0 && turn(ring, c, a, p) >= 0)
            return false;
    }
    return true;
}

static void emit(Triangles *triangles, const IndexLists *faces, int face, int a, int b, int c)
{
    size_t at = (size_t)triangles->count++;
    const int corners[3] = {a, b, c};
    triangles->faces[at] = face;
    for (int i = 0; i < 3; i++) {
        triangles->corners[3 * at + i] = faces->offsets[face] + corners[i];
        triangles->points[3 * at + i] = index_list(faces, face)[corners[i]];
    }
}

static void clip_ears(Ring *ring, const IndexLists *faces, int face, Triangles *triangles)
{
    int length = index_list_length(faces, face);
    for (int i = 0; i < length; i++) {
        ring->next[i] = (i + 1) % length;
        ring->previous[i] = (i + length - 1) % length;
    }
    bool has_ears = true; /* one that crosses itself may run out, and the rest is cut blindly */
    for (int tip = 1, left = length; left > 2; left--) {
        for (int tried = 0; has_ears && !is_ear(ring, tip); tip = ring->next[tip])
            has_ears = ++tried < left;
        int before = ring->previous[tip], after = ring->next[tip];
        emit(triangles, faces, face, before, tip, after);
        ring->next[before] = after;
        ring->previous[after] = before;
        tip = after;
    }
}

static bool split_face(Ring *ring, const IndexLists *faces, int face, Triangles *triangles,
                       Error *error)
{
    int length = index_list_length(faces, face);
    ring->indices = index_list(faces, face);
    if (length == 4 && is_plain_quad(ring)) {
        emit(triangles, faces, face, 0, 1, 2);
        emit(triangles, faces, face, 0, 2, 3);
        return true;
    }
    if (length > 3)
        ring->normal = area_normal(ring, length);
    if (length == 3 || fan_covers(ring, length)) {
        for (int i = 1; i + 1 < length; i++)
            emit(triangles, faces, face, 0, i, i + 1);
        return true;
    }
    if (length > MAX_CONCAVE_CORNERS)
        return error_set(error, ERROR_TOO_LARGE,
                         "face %d is concave with %d corners, and the limit is %d; triangulate it",
                         face, length, MAX_CONCAVE_CORNERS);
    clip_ears(ring, faces, face, triangles);
    return true;
}

bool triangles_from_faces(const IndexLists *faces, const float *positions, Arena *arena,
                          Triangles *triangles, Error *error)
{
    size_t count = (size_t)(index_lists_total(faces) - 2 * faces->count);
    *triangles = (Triangles){0};
    triangles->points = ARENA_UNFILLED(arena, int32_t, 3 * count);
    triangles->corners = ARENA_UNFILLED(arena, int32_t, 3 * count);
    triangles->faces = ARENA_UNFILLED(arena, int32_t, count);
    if (!arena_ok(arena, error))
        return false;
    int next[MAX_CONCAVE_CORNERS], previous[MAX_CONCAVE_CORNERS];
    Ring ring = {.positions = positions, .next = next, .previous = previous};
    for (int face = 0; face < faces->count; face++)
        if (!split_face(&ring, faces, face, triangles, error))
            return false;
    return true;
}
