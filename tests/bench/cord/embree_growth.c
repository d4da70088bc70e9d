/* Embree cannot sweep a line, so where the sight line is blocked this bisects for the graze, and
 * puts the vertex on the last clear line, beside the blocked one's chord through the mesh. It keeps
 * no radius, skips obstacles thinner than a guide's segment, and writes no points or normals. */
#include "bench/cord/embree_growth.h"

#include "bench/bench.h"
#include "geometry/triangles.h"
#include "lib/maths.h"

#include <embree3/rtcore.h>
#include <stdlib.h>
#include <string.h>

/* As close to the surface as cord.wrap's strings lie, as a part of the guide's extent. */
#define TOLERANCE 2e-5f
enum { MOST_CONTACTS = 100000 };

typedef struct {
    RTCScene scene;
    struct RTCIntersectContext context;
    float tolerance;
} Grower;

static struct RTCRay ray_between(Vec3 from, Vec3 to)
{
    return (struct RTCRay){.org_x = from.x,
                           .org_y = from.y,
                           .org_z = from.z,
                           .dir_x = to.x - from.x,
                           .dir_y = to.y - from.y,
                           .dir_z = to.z - from.z,
                           .tfar = 1,
                           .mask = ~0U};
}

static bool is_blocked(Grower *grower, Vec3 from, Vec3 to)
{
    struct RTCRay ray = ray_between(from, to);
    rtcOccluded1(grower->scene, &grower->context, &ray);
    return ray.tfar < 0;
}

static float first_hit(Grower *grower, Vec3 from, Vec3 to)
{
    struct RTCRayHit query = {ray_between(from, to), {.geomID = RTC_INVALID_GEOMETRY_ID}};
    rtcIntersect1(grower->scene, &grower->context, &query);
    return query.ray.tfar;
}

/* Moves `clear` up to the graze, and returns the new vertex. */
static Vec3 graze(Grower *grower, Vec3 pivot, Vec3 *clear, Vec3 blocked)
{
    for (float gap = vec3_distance(*clear, blocked); gap > grower->tolerance;) {
        Vec3 middle = vec3_lerp(*clear, blocked, 0.5f);
        *(is_blocked(grower, pivot, middle) ? &blocked : clear) = middle;
        gap /= 2;
    }
    float leaves = 1 - first_hit(grower, blocked, pivot);
    Vec3 vertex =
        vec3_lerp(pivot, *clear, leaves + grower->tolerance / vec3_distance(pivot, *clear));
    Vec3 sight = vec3_unit_or(vec3_sub(*clear, pivot), vec3(1, 0, 0));
    Vec3 outward = vec3_unit_or(vec3_reject(vec3_sub(*clear, blocked), sight), vec3(0, 0, 0));
    return vec3_add_scaled(vertex, outward, grower->tolerance);
}

static float grow_string(Grower *grower, const float *points, const int32_t *guide, int count)
{
    Vec3 pivot = vec3_load(points, guide[0]), target = pivot, low = pivot, high = pivot;
    for (int i = 1; i < count; i++) {
        low = vec3_min(low, vec3_load(points, guide[i]));
        high = vec3_max(high, vec3_load(points, guide[i]));
    }
    grower->tolerance = TOLERANCE * vec3_distance(low, high);
    float length = 0;
    for (int i = 1, contacts = 0; i < count; i++) {
        Vec3 next = vec3_load(points, guide[i]);
        for (; contacts < MOST_CONTACTS && is_blocked(grower, pivot, next); contacts++) {
            Vec3 vertex = graze(grower, pivot, &target, next);
            length += vec3_distance(pivot, vertex);
            pivot = vertex;
        }
        target = next;
    }
    return length + vec3_distance(pivot, target);
}

double embree_grow(const Geometry *guides, const Geometry *collider, Arena *arena, float *lengths)
{
    Triangles triangles;
    Error error;
    if (!triangles_from_faces(&collider->faces, collider->points.data, arena, &triangles, &error))
        abort();
    RTCDevice device = rtcNewDevice("threads=1");
    double start = bench_now();
    Grower grower = {rtcNewScene(device)};
    rtcInitIntersectContext(&grower.context);
    RTCGeometry mesh = rtcNewGeometry(device, RTC_GEOMETRY_TYPE_TRIANGLE);
    rtcSetSharedGeometryBuffer(mesh, RTC_BUFFER_TYPE_INDEX, 0, RTC_FORMAT_UINT3, triangles.points,
                               0, 3 * sizeof(int32_t), triangles.count);
    void *vertices = rtcSetNewGeometryBuffer(mesh, RTC_BUFFER_TYPE_VERTEX, 0, RTC_FORMAT_FLOAT3,
                                             sizeof(Vec3), collider->points.count);
    if (collider->points.keys.count) {
        rtcSetSceneFlags(grower.scene, RTC_SCENE_FLAG_DYNAMIC);
        rtcSetSceneBuildQuality(grower.scene, RTC_BUILD_QUALITY_LOW);
        rtcSetGeometryBuildQuality(mesh, RTC_BUILD_QUALITY_REFIT);
    }
    rtcAttachGeometry(grower.scene, mesh);
    for (int key = 0; key < array_sample_count(&guides->points); key++) {
        if (key < array_sample_count(&collider->points)) {
            memcpy(vertices, array_floats(&collider->points, key),
                   collider->points.count * sizeof(Vec3));
            rtcUpdateGeometryBuffer(mesh, RTC_BUFFER_TYPE_VERTEX, 0);
            rtcCommitGeometry(mesh);
            rtcCommitScene(grower.scene);
        }
        for (int guide = 0; guide < guides->curves.count; guide++)
            *lengths++ = grow_string(&grower, array_floats(&guides->points, key),
                                     index_list(&guides->curves, guide),
                                     index_list_length(&guides->curves, guide));
    }
    double seconds = bench_now() - start;
    rtcReleaseGeometry(mesh);
    rtcReleaseScene(grower.scene);
    rtcReleaseDevice(device);
    return seconds;
}
