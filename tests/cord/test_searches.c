/* The cords' own searches of a mesh, against brute force. */
#include "cord/shaft.h"
#include "geometry/bvh.h"
#include "lib/random.h"
#include "support/expect.h"

enum { TRIANGLES = 100, GRID = 48 };
#define SIZE 0.25f /* from a triangle's middle to its corners */

typedef struct {
    Vec3 corners[3 * TRIANGLES];
    BvhTree tree;
} Heap;

static Heap *heap_of(uint32_t seed)
{
    Heap *heap = ARENA_NEW(lasting_arena(), Heap);
    int32_t indices[3 * TRIANGLES];
    for (int i = 0; i < 3 * TRIANGLES; i++) {
        indices[i] = i;
        heap->corners[i] = vec3_add_scaled(random_direction(random_key(seed, 1000 + i / 3)),
                                           random_direction(random_key(seed, i)), SIZE);
    }
    cr_assert(bvh_build(indices, TRIANGLES, (float *)heap->corners, lasting_arena(), &heap->tree,
                        &(Error){0}));
    bvh_refit(&heap->tree, (float *)heap->corners);
    return heap;
}

/* Of points spread over the triangles, in a shaft that is larger by `margin`. */
static float highest_sample(const Heap *heap, const Shaft *shaft, float margin)
{
    float highest = shaft->low.z;
    for (const Vec3 *at = heap->corners; at < heap->corners + 3 * TRIANGLES; at += 3)
        for (int u = 0; u <= GRID; u++)
            for (int v = 0; u + v <= GRID; v++) {
                Vec3 point =
                    shaft_local(shaft, vec3_add_scaled(vec3_lerp(at[0], at[1], (float)u / GRID),
                                                       vec3_sub(at[2], at[0]), (float)v / GRID));
                Vec3 outside = vec3_max(vec3_sub(shaft->low, point), vec3_sub(point, shaft->high));
                if (max_f(max_f(outside.x, outside.y), outside.z) <= margin)
                    highest = max_f(highest, point.z);
            }
    return highest;
}

Test(cord_searches, a_shaft_s_floor_rises_to_the_highest_point_in_it)
{
    int raised = 0;
    for (uint32_t seed = 0; seed < 100; seed++) {
        const Heap *heap = heap_of(seed);
        Vec3 z = random_direction(random_key(seed, 2000)), x = vec3_perpendicular(z);
        Shaft given = {random_direction(random_key(seed, 2001)),
                       x,
                       vec3_cross(z, x),
                       z,
                       {-0.03f, -0.2f * random_unit(seed, 2002), -0.5f},
                       {0.03f, 0.03f, 0.2f * random_unit(seed, 2003)}},
              shaft = given;
        raise_floor_to_mesh(bvh_view(heap->tree.nodes, heap->tree.leaves), &shaft);
        float step = 2 * SIZE / GRID;
        cr_expect_geq(shaft.low.z, highest_sample(heap, &given, 0) - 1e-5f, "seed %u", seed);
        cr_expect_leq(shaft.low.z, min_f(highest_sample(heap, &given, step) + step, given.high.z),
                      "seed %u", seed);
        raised += shaft.low.z > given.low.z;
    }
    cr_expect_gt(raised, 40);
}
