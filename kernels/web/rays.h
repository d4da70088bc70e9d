/* BVH queries for host code that makes very many. They are compiled as kernels are, once for each
 * instruction set, and give the same bits in all. */
#pragma once

#include "lib/bvh.h"

#define FAN_RAYS 3

typedef struct {
    BvhHit (*first_hit)(Bvh bvh, Vec3 from, Vec3 to);
    /* The same for several rays from one place, without `position`, `u` and `v`. */
    void (*first_hits)(Bvh bvh, Vec3 from, const Vec3 *ends, int count, BvhHit *hits);
    bool (*any_hit)(Bvh bvh, Vec3 from, Vec3 to);
    BvhHit (*closest)(Bvh bvh, Vec3 point, float reach);
    /* Of short rays from one place: the most of any, as a fraction, from its first hit to its last.
     */
    float (*deepest_cut)(Bvh bvh, Vec3 from, const Vec3 ends[FAN_RAYS]);
} Rays;

extern const Rays rays_baseline, rays_avx2;
