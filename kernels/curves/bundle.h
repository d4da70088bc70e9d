/* orient_curve() for eight curves at once, one in each lane, with the same bits. Along one curve
 * each ring must wait for the last, which leaves a CPU mostly idle.
 *
 * It is for open curves with no normals of their own, no repeated point and no reversal. */
#pragma once

#include "curves/rings.h"
#include "lib/lanes.h"

/* So that floats count them exactly. */
#define MOST_BUNDLED_RINGS 1000000

typedef struct {
    int firsts[8], lasts[8]; /* where its rings start, and the last, counted from there */
    Float8 last;
    int longest;
} Bundle;

typedef struct {
    Vec3x8 tangent, normal;
} Rings8;

/* A curve that has ended gives its last ring. */
FUNC Rings8 load_rings(const Bundle *bundle, int ring, GLOBAL const Ring *rings)
{
    int places[8];
    for (int lane = 0; lane < 8; lane++)
        places[lane] = bundle->firsts[lane] + min_i(ring, bundle->lasts[lane]);
    Float8x4 one, two;
    gather_fields((GLOBAL const float *)rings, 8, places, &one, &two);
    Rings8 loaded = {vec3x8(one.a, one.b, one.c), vec3x8(one.d, two.a, two.b)};
    return loaded;
}

FUNC void store_rings(const Bundle *bundle, int ring, Rings8 stored, GLOBAL Ring *rings)
{
    Float8x4 one = {stored.tangent.x, stored.tangent.y, stored.tangent.z, stored.normal.x};
    Float8x4 two = {stored.normal.y, stored.normal.z, splat8(0.0f), splat8(0.0f)};
    Float8 records[8];
    records_from_fields(one, two, records);
    for (int lane = 0; lane < 8; lane++)
        if (ring <= bundle->lasts[lane])
            store8((GLOBAL float *)(rings + bundle->firsts[lane] + ring), records[lane]);
}

FUNC Vec3x8 load_points(const Bundle *bundle, int ring, GLOBAL const int32_t *offsets,
                        GLOBAL const int32_t *indices, GLOBAL const float *points)
{
    int places[8];
    for (int lane = 0; lane < 8; lane++)
        places[lane] = indices[offsets[lane] + min_i(ring, bundle->lasts[lane])];
    return VEC3X8_GATHER(points, places, 0);
}

FUNC Vec3x8 unit_above8(Vec3x8 a, float least_square, Vec3x8 fallback)
{
    Float8 square = vec3x8_dot(a, a);
    return vec3x8_select(less8(splat8(least_square), square), vec3x8_scale(a, 1.0f / sqrt8(square)),
                         fallback);
}

FUNC Vec3x8 frame_upright8(Vec3x8 tangent, Vec3 up)
{
    Vec3x8 across = reject8(vec3x8_splat(up), tangent);
    across = vec3x8_select(less8(vec3x8_dot(across, across), splat8(1e-4f)),
                           reject8(vec3x8_splat(vec3(1, 0, 0)), tangent), across);
    return unit_above8(across, 1e-36f, vec3x8_splat(up));
}

/* Adds the lanes that reverse to `odd`. */
FUNC Vec3x8 frame_carry8(Rings8 from, Vec3x8 to, int *odd)
{
    Float8 closeness = 1.0f + vec3x8_dot(from.tangent, to);
    *odd |= lanes_less(closeness, splat8(1e-3f));
    Vec3x8 turned = vec3x8_add_scaled(from.normal, vec3x8_add(from.tangent, to),
                                      -vec3x8_dot(from.normal, to) / closeness);
    turned = vec3x8_select(less8(closeness, splat8(1.0f)), reject8(turned, to), turned);
    return vec3x8_scale(turned, 1.5f - 0.5f * vec3x8_dot(turned, turned));
}

/* roll_back(), with its cosine in x and its sine in y. */
FUNC Vec3x8 roll_back8(Rings8 now, Rings8 earlier)
{
    Vec3x8 side = vec3x8_cross(now.tangent, now.normal);
    Vec3x8 earlier_side = vec3x8_cross(earlier.tangent, earlier.normal);
    return vec3x8(vec3x8_dot(now.normal, earlier.normal) + vec3x8_dot(side, earlier_side),
                  vec3x8_dot(side, earlier.normal) - vec3x8_dot(now.normal, earlier_side),
                  splat8(0.0f));
}

FUNC void roll_bundle(const Bundle *bundle, Vec3x8 roll, float most_spin,
                      GLOBAL const Ring *earlier, GLOBAL Ring *rings)
{
    for (int ring = 0; ring <= bundle->longest; ring++) {
        Rings8 now = load_rings(bundle, ring, rings), then = load_rings(bundle, ring, earlier);
        now.normal = combine8(now.normal, roll.x, vec3x8_cross(now.tangent, now.normal), roll.y);
        store_rings(bundle, ring, now, rings);
        int calm = lanes_less(splat8(1.5f), 1.0f + vec3x8_dot(now.tangent, then.tangent)) &
                   lanes_less(splat8(calm_cosine(most_spin)), vec3x8_dot(now.normal, then.normal));
        for (int lanes = ~calm & lanes_less(splat8((float)ring - 0.5f), bundle->last); lanes;) {
            int place = bundle->firsts[take_lane(&lanes)] + ring;
            rings[place].normal = limit_spin(rings[place], earlier[place], most_spin);
        }
    }
}

/* Returns the lanes that it has done. The rings of the others hold anything. */
FUNC int orient_bundle(RingSettings settings, GLOBAL const int32_t *offsets,
                       GLOBAL const int32_t *indices, GLOBAL const int32_t *ring_offsets,
                       GLOBAL const float *points, GLOBAL const Ring *earlier, GLOBAL Ring *rings)
{
    Bundle bundle;
    float lasts[8];
    int odd = bundle.longest = 0;
    for (int lane = 0; lane < 8; lane++) {
        int count = ring_offsets[lane + 1] - ring_offsets[lane];
        odd |= (count != offsets[lane + 1] - offsets[lane]) << lane;
        bundle.firsts[lane] = ring_offsets[lane];
        bundle.lasts[lane] = count - 1;
        bundle.longest = max_i(bundle.longest, count - 1);
        lasts[lane] = (float)(count - 1);
    }
    if (odd == 255 || bundle.longest > MOST_BUNDLED_RINGS)
        return 0;
    bundle.last = load8(lasts);
    Vec3x8 from = load_points(&bundle, 0, offsets, indices, points), before = from;
    Vec3x8 roll = vec3x8_splat(vec3(0, 0, 0));
    Float8 length_before = splat8(0.0f);
    Rings8 now = {from, from};
    for (int ring = 0; ring <= bundle.longest; ring++) {
        Vec3x8 to = load_points(&bundle, ring + 1, offsets, indices, points);
        Vec3x8 span = vec3x8_sub(to, from);
        Float8 square = vec3x8_dot(span, span), length = sqrt8(square);
        Float8 grain = settings.grain * settings.grain + 0x1p-44f * vec3x8_dot(from, from);
        Mask8 goes_on = less8(splat8((float)ring), bundle.last);
        odd |= mask_bits(goes_on & ~less8(max8(grain, splat8(1e-36f)), square));
        Vec3x8 after = vec3x8_select(goes_on, vec3x8_scale(span, 1.0f / length), before);
        before = ring ? before : after;
        Vec3x8 tangent = unit_above8(vec3x8_add(before, after), 1e-8f, before);
        now.normal = ring ? frame_carry8(now, tangent, &odd) : frame_upright8(tangent, settings.up);
        now.tangent = tangent;
        store_rings(&bundle, ring, now, rings);
        if (settings.has_earlier)
            roll = vec3x8_select(
                less8(bundle.last, splat8((float)ring)), roll,
                vec3x8_add_scaled(roll, roll_back8(now, load_rings(&bundle, ring, earlier)),
                                  length_before + length + 1e-15f));
        length_before = length;
        before = after;
        from = to;
    }
    if (settings.has_earlier)
        roll_bundle(&bundle, unit_above8(roll, 1e-36f, vec3x8_splat(vec3(1, 0, 0))),
                    settings.most_spin, earlier, rings);
    return ~odd;
}
