/* Finds a link's pivots. The principal axes of its surface give its long axis and its plane; lines
 * cast along and across it then give its inner length, wire and inner width. */
#include "stages/chain/link_model.h"

#include "geometry/triangles.h"
#include "lib/maths_double.h"

#define MAX_CROSSINGS 64

typedef struct {
    const float *points;
    Triangles triangles;
    Vec3d centre, axes[3]; /* longest first */
    double radius;         /* its spread along the first */
} Surface;

/* In order along a line, and only those that are apart. */
typedef struct {
    int count;
    double at[MAX_CROSSINGS];
} Crossings;

static void triangle_corners(const Surface *surface, int triangle, Vec3d origin, Vec3d corners[3])
{
    const int32_t *indices = surface->triangles.points + 3 * (size_t)triangle;
    for (int i = 0; i < 3; i++)
        corners[i] = vec3d_sub(vec3d_load(surface->points, (size_t)indices[i]), origin);
}

static double triangle_area(const Vec3d corners[3])
{
    return 0.5 * vec3d_length(vec3d_cross(vec3d_sub(corners[1], corners[0]),
                                          vec3d_sub(corners[2], corners[0])));
}

static double find_centre(Surface *surface)
{
    Vec3d sum = {0}, corners[3];
    double area = 0;
    for (int triangle = 0; triangle < surface->triangles.count; triangle++) {
        triangle_corners(surface, triangle, vec3d(0, 0, 0), corners);
        double weight = triangle_area(corners);
        for (int i = 0; i < 3; i++)
            sum = vec3d_add_scaled(sum, corners[i], weight / 3);
        area += weight;
    }
    surface->centre = vec3d_scale(sum, area > 0 ? 1 / area : 0);
    return area;
}

static void add_outer_product(Vec3d rows[3], Vec3d a, double weight)
{
    for (int row = 0; row < 3; row++)
        rows[row] = vec3d_add_scaled(rows[row], a, weight * vec3d_component(a, row));
}

/* Exact over each triangle, so that the axes do not depend on how the mesh is divided. */
static void second_moments(const Surface *surface, Vec3d rows[3])
{
    Vec3d corners[3];
    for (int triangle = 0; triangle < surface->triangles.count; triangle++) {
        triangle_corners(surface, triangle, surface->centre, corners);
        double weight = triangle_area(corners) / 12;
        add_outer_product(rows, vec3d_add(corners[0], vec3d_add(corners[1], corners[2])), weight);
        for (int i = 0; i < 3; i++)
            add_outer_product(rows, corners[i], weight);
    }
}

static double moment(const Vec3d rows[3], Vec3d a, Vec3d b)
{
    return vec3d_dot(a, vec3d(vec3d_dot(rows[0], b), vec3d_dot(rows[1], b), vec3d_dot(rows[2], b)));
}

/* A Jacobi rotation, which leaves the wider spread along `a`. */
static void align_pair(const Vec3d rows[3], Vec3d *a, Vec3d *b)
{
    double first = moment(rows, *a, *a), second = moment(rows, *b, *b);
    double mixed = 2 * moment(rows, *a, *b);
    /* A round ring has no longest axis, and rounding should not pick one. */
    if (abs_d(first - second) + abs_d(mixed) < 1e-6 * (first + second))
        return;
    SinCos_d turn = sincos_d(0.5 * atan2_d(mixed, first - second));
    Vec3d turned = vec3d_add_scaled(vec3d_scale(*a, turn.cosine), *b, turn.sine);
    *b = vec3d_add_scaled(vec3d_scale(*b, turn.cosine), *a, -turn.sine);
    *a = turned;
}

static void find_axes(Surface *surface, const double given[3])
{
    double area = find_centre(surface);
    Vec3d rows[3] = {{0}}, *axes = surface->axes;
    second_moments(surface, rows);
    bool fixed = !isnan(given[0]);
    axes[0] = vec3d(1, 0, 0);
    axes[1] = vec3d(0, 1, 0);
    if (fixed) {
        axes[0] = vec3d_unit_or(vec3d(given[0], given[1], given[2]), axes[0]);
        axes[1] = vec3d_perpendicular(axes[0]);
    }
    axes[2] = vec3d_cross(axes[0], axes[1]);
    for (int sweep = 0; sweep < 12; sweep++) {
        for (int other = 1; other < 3 && !fixed; other++)
            align_pair(rows, &axes[0], &axes[other]);
        align_pair(rows, &axes[1], &axes[2]);
    }
    surface->radius = area > 0 ? sqrt_d(max_d(moment(rows, axes[0], axes[0]) / area, 0)) : 0;
}

static void add_crossing(Crossings *crossings, double at, double tolerance)
{
    int place = 0;
    while (place < crossings->count && crossings->at[place] < at - tolerance)
        place++;
    if (crossings->count == MAX_CROSSINGS ||
        (place < crossings->count && crossings->at[place] <= at + tolerance))
        return;
    for (int i = crossings->count++; i > place; i--)
        crossings->at[i] = crossings->at[i - 1];
    crossings->at[place] = at;
}

/* Along one of the axes, through a point `x` along the first. Symmetry puts such lines exactly
 * through edges, so triangles are widened a little and the repeats merged. */
static Crossings cast_line(const Surface *surface, int axis, double x)
{
    Crossings crossings = {0};
    Vec3d origin = vec3d_add_scaled(surface->centre, surface->axes[0], x), corners[3];
    Vec3d direction = surface->axes[axis];
    for (int triangle = 0; triangle < surface->triangles.count; triangle++) {
        triangle_corners(surface, triangle, origin, corners);
        double weights[3], total = 0, at = 0, least = 1;
        for (int i = 0; i < 3; i++) {
            weights[i] =
                vec3d_dot(direction, vec3d_cross(corners[(i + 1) % 3], corners[(i + 2) % 3]));
            total += weights[i];
        }
        if (!(abs_d(total) > 1e-4 * triangle_area(corners)))
            continue;
        for (int i = 0; i < 3; i++) {
            at += weights[i] / total * vec3d_dot(corners[i], direction);
            least = min_d(least, weights[i] / total);
        }
        if (least > -1e-6)
            add_crossing(&crossings, at, 1e-3 * surface->radius);
    }
    return crossings;
}

/* A stud adds crossings in the middle, so only the outer pairs count. */
static double inner_size(const Crossings *crossings)
{
    return crossings->at[crossings->count - 2] - crossings->at[1];
}

/* Moves the centre to midway between the pivots. */
static LinkSize measure(Surface *surface)
{
    LinkSize none = {NAN, NAN, NAN};
    Crossings along = cast_line(surface, 0, 0);
    if (along.count < 4)
        return none;
    const double *low = along.at, *high = along.at + along.count - 2;
    LinkSize size = {inner_size(&along), 0, 0.5 * (low[1] - low[0] + high[1] - high[0])};
    double middle = 0.25 * (low[0] + low[1] + high[0] + high[1]);
    /* Where a stud fills the middle, the hole is on either side of it. */
    for (int quarter = 0; quarter < 2 && size.inner_width == 0; quarter++) {
        double x = middle + 0.25 * quarter * size.inner_length;
        Crossings across = cast_line(surface, 1, x);
        if (across.count >= 4 && cast_line(surface, 2, x).count == 0)
            size.inner_width = inner_size(&across);
    }
    if (size.inner_width == 0)
        return none;
    surface->centre = vec3d_add_scaled(surface->centre, surface->axes[0], middle);
    return size;
}

/* The array at one frame, relative to `origin` and along the surface's axes. */
static Array to_own_axes(const Surface *surface, const Array *array, double frame, Vec3d origin,
                         Arena *arena)
{
    Array turned = array_new(arena, VALUE_FLOAT, array->count, 3, PLAIN);
    if (!turned.data)
        return turned;
    array_sample_floats(array, frame, turned.data);
    for (size_t i = 0; i < (size_t)array->count; i++) {
        Vec3d a = vec3d_sub(vec3d_load(turned.data, i), origin);
        vec3d_store(turned.data, i,
                    vec3d(vec3d_dot(a, surface->axes[0]), vec3d_dot(a, surface->axes[1]),
                          vec3d_dot(a, surface->axes[2])));
    }
    return turned;
}

static void copy_vector(Vec3d from, double to[3])
{
    for (int axis = 0; axis < 3; axis++)
        to[axis] = vec3d_component(from, axis);
}

bool link_model_scan(const Geometry *mesh, double frame, const double axis[3], Arena *arena,
                     LinkModel *model, Error *error)
{
    float *spare = ARENA_ARRAY(arena, float, array_sample_size(&mesh->points));
    if (!arena_ok(arena, error))
        return false;
    Surface surface = {.points = array_view_floats(&mesh->points, frame, spare)};
    if (!triangles_from_faces(&mesh->faces, surface.points, arena, &surface.triangles, error))
        return false;
    find_axes(&surface, axis);
    model->size = measure(&surface);
    copy_vector(surface.centre, model->centre);
    copy_vector(surface.axes[0], model->axis);
    copy_vector(surface.axes[1], model->side);

    model->mesh = *mesh;
    model->mesh.points = to_own_axes(&surface, &mesh->points, frame, surface.centre, arena);
    if (mesh->material == MATERIAL_NONE)
        model->mesh.material = MATERIAL_IRON;
    for (Domain domain = 0; domain < DOMAIN_COUNT; domain++) {
        const Array *normals = geometry_attribute(mesh, domain, "normal");
        if (normals && normals->width == 3)
            geometry_set_attribute(&model->mesh, arena, domain, "normal",
                                   to_own_axes(&surface, normals, frame, vec3d(0, 0, 0), arena));
    }
    return arena_ok(arena, error);
}
