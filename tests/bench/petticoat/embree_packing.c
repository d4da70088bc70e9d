/* Point queries whose callback shrinks the ball in closed form. Each ball starts from its own last
 * contact and its neighbour's, and a query starts again when its ball has shrunk enough to pay.
 * Bisecting on the radius, as the paper does, takes five times as long. */
#include "bench/petticoat/embree_packing.h"

#include "bench/bench.h"
#include "geometry/triangles.h"
#include "lib/maths.h"

#include <embree3/rtcore.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const Vec3 *points;
    const int32_t *triangles;
    Vec3 foot, normal, centre;
    float radius;
    int contact;
    bool start_again;
} Ball;

/* From the origin, by the triangle's Voronoi regions. */
static Vec3 closest_point(Vec3 a, Vec3 b, Vec3 c)
{
    Vec3 ab = vec3_sub(b, a), ac = vec3_sub(c, a);
    float ab_a = -vec3_dot(ab, a), ac_a = -vec3_dot(ac, a);
    if (ab_a <= 0 && ac_a <= 0)
        return a;
    float ab_b = -vec3_dot(ab, b), ac_b = -vec3_dot(ac, b);
    if (ab_b >= 0 && ac_b <= ab_b)
        return b;
    float ab_c = -vec3_dot(ab, c), ac_c = -vec3_dot(ac, c);
    if (ac_c >= 0 && ab_c <= ac_c)
        return c;
    float at_c = ab_a * ac_b - ab_b * ac_a;
    if (at_c <= 0 && ab_a >= 0 && ab_b <= 0)
        return vec3_add_scaled(a, ab, ab_a / (ab_a - ab_b));
    float at_b = ab_c * ac_a - ab_a * ac_c;
    if (at_b <= 0 && ac_a >= 0 && ac_c <= 0)
        return vec3_add_scaled(a, ac, ac_a / (ac_a - ac_c));
    float at_a = ab_b * ac_c - ab_c * ac_b, past_b = ac_b - ab_b, past_c = ab_c - ac_c;
    if (at_a <= 0 && past_b >= 0 && past_c >= 0)
        return vec3_lerp(b, c, past_b / (past_b + past_c));
    float share = 1 / (at_a + at_b + at_c);
    return vec3_add_scaled(vec3_add_scaled(a, ab, at_b * share), ac, at_c * share);
}

static float edge_inverse_diameter(Vec3 from, Vec3 to, Vec3 normal)
{
    Vec3 edge = vec3_sub(to, from);
    float height = vec3_dot(from, normal), climb = vec3_dot(edge, normal);
    float fixed = climb * vec3_dot(from, from) - 2 * vec3_dot(edge, from) * height;
    float linear = vec3_dot(edge, edge) * height, quadratic = vec3_dot(edge, edge) * climb;
    float root = sqrt_f(max_f(linear * linear + quadratic * fixed, 0));
    float along = height > 0 ? fixed / (linear + root) : (root - linear) / quadratic;
    Vec3 point = vec3_add_scaled(from, edge, along > 0 ? min_f(along, 1) : 0);
    return vec3_dot(point, normal) / vec3_dot(point, point);
}

static Vec3 corner_from(const Ball *ball, int triangle, int corner, Vec3 origin)
{
    return vec3_sub(ball->points[ball->triangles[3 * triangle + corner]], origin);
}

static float inverse_diameter(const Ball *ball, int triangle)
{
    Vec3 a = corner_from(ball, triangle, 0, ball->foot),
         b = corner_from(ball, triangle, 1, ball->foot),
         c = corner_from(ball, triangle, 2, ball->foot);
    Vec3 ab = vec3_sub(b, a), bc = vec3_sub(c, b), area = vec3_cross(ab, bc);
    float height = vec3_dot(area, a);
    Vec3 toward = vec3_add_scaled(area, ball->normal, copysignf(vec3_length(area), height));
    if (vec3_dot(toward, vec3_cross(a, ab)) > 0 && vec3_dot(toward, vec3_cross(b, bc)) > 0 &&
        vec3_dot(toward, vec3_cross(c, vec3_sub(a, c))) > 0)
        return vec3_dot(toward, ball->normal) / (2 * height);
    return max_f(
        max_f(edge_inverse_diameter(a, b, ball->normal), edge_inverse_diameter(b, c, ball->normal)),
        edge_inverse_diameter(c, a, ball->normal));
}

static void shrink(Ball *ball, int triangle)
{
    float inverse = triangle < 0 ? 0 : inverse_diameter(ball, triangle);
    if (2 * inverse * ball->radius <= 1)
        return;
    ball->radius = 0.5f / inverse;
    ball->contact = triangle;
    ball->centre = vec3_add_scaled(ball->foot, ball->normal, ball->radius);
}

static bool visit(struct RTCPointQueryFunctionArguments *arguments)
{
    Ball *ball = arguments->userPtr;
    int triangle = (int)arguments->primID;
    Vec3 nearest = closest_point(corner_from(ball, triangle, 0, ball->centre),
                                 corner_from(ball, triangle, 1, ball->centre),
                                 corner_from(ball, triangle, 2, ball->centre));
    if (vec3_length_squared(nearest) >= ball->radius * ball->radius)
        return false;
    shrink(ball, triangle);
    if (ball->radius >= 0.97f * arguments->query->radius)
        return false;
    arguments->query->radius = 0;
    ball->start_again = true;
    return true;
}

static void search(RTCScene scene, Ball *ball)
{
    do {
        ball->start_again = false;
        struct RTCPointQuery query = {ball->centre.x, ball->centre.y, ball->centre.z, 0,
                                      ball->radius};
        struct RTCPointQueryContext context;
        rtcInitPointQueryContext(&context);
        rtcPointQuery(scene, &query, &context, visit, ball);
    } while (ball->start_again);
}

/* The garment and the body as one mesh. */
typedef struct {
    RTCGeometry geometry;
    Vec3 *points;
    int32_t *triangles;
} Mesh;

static Mesh mesh_of(RTCDevice device, const Geometry *garment, const Geometry *body)
{
    Triangles first, second;
    Error error;
    if (!triangles_from_faces(&garment->faces, garment->points.data, lasting_arena(), &first,
                              &error) ||
        !triangles_from_faces(&body->faces, body->points.data, lasting_arena(), &second, &error))
        abort();
    RTCGeometry geometry = rtcNewGeometry(device, RTC_GEOMETRY_TYPE_TRIANGLE);
    rtcSetGeometryBuildQuality(geometry, RTC_BUILD_QUALITY_REFIT);
    Mesh mesh = {
        geometry,
        rtcSetNewGeometryBuffer(geometry, RTC_BUFFER_TYPE_VERTEX, 0, RTC_FORMAT_FLOAT3,
                                sizeof(Vec3),
                                (size_t)garment->points.count + (size_t)body->points.count),
        rtcSetNewGeometryBuffer(geometry, RTC_BUFFER_TYPE_INDEX, 0, RTC_FORMAT_UINT3,
                                3 * sizeof(int32_t), (size_t)first.count + (size_t)second.count),
    };
    memcpy(mesh.triangles, first.points, 3 * (size_t)first.count * sizeof(int32_t));
    for (int i = 0; i < 3 * second.count; i++)
        mesh.triangles[3 * first.count + i] = garment->points.count + second.points[i];
    return mesh;
}

double embree_pack(const Geometry *garment, const Geometry *body, float clearance, float max_radius,
                   const Array *radius)
{
    RTCDevice device = rtcNewDevice("threads=1");
    RTCScene scene = rtcNewScene(device);
    rtcSetSceneFlags(scene, RTC_SCENE_FLAG_DYNAMIC);
    rtcSetSceneBuildQuality(scene, RTC_BUILD_QUALITY_LOW);
    Mesh mesh = mesh_of(device, garment, body);
    rtcAttachGeometry(scene, mesh.geometry);
    const Array *inward = geometry_attribute(garment, DOMAIN_POINT, "inward");
    int *contacts = ARENA_ARRAY(lasting_arena(), int, radius->count);
    memset(contacts, -1, (size_t)radius->count * sizeof *contacts);
    double seconds = 0;
    for (int key = 0; key < radius->keys.count; key++) {
        array_sample_floats(&garment->points, radius->keys.at[key], &mesh.points[0].x);
        array_sample_floats(&body->points, radius->keys.at[key], &mesh.points[radius->count].x);
        double start = bench_now();
        rtcUpdateGeometryBuffer(mesh.geometry, RTC_BUFFER_TYPE_VERTEX, 0);
        rtcCommitGeometry(mesh.geometry);
        rtcCommitScene(scene);
        for (int point = 0; point < radius->count; point++) {
            Vec3 normal = vec3_load(array_floats(inward, key), point);
            Vec3 foot = vec3_add_scaled(mesh.points[point], normal, clearance);
            Ball ball = {mesh.points,
                         mesh.triangles,
                         foot,
                         normal,
                         vec3_add_scaled(foot, normal, max_radius),
                         max_radius,
                         -1};
            shrink(&ball, contacts[point]);
            shrink(&ball, point ? contacts[point - 1] : -1);
            search(scene, &ball);
            contacts[point] = ball.contact;
            array_floats(radius, key)[point] = ball.radius;
        }
        seconds += bench_now() - start;
    }
    rtcReleaseGeometry(mesh.geometry);
    rtcReleaseScene(scene);
    rtcReleaseDevice(device);
    return seconds;
}
