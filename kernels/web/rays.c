#include "web/rays.h"

#include "lib/bvh_closest.h"
#include "lib/bvh_segment.h"

static float deepest_cut(Bvh bvh, Vec3 from, const Vec3 ends[FAN_RAYS])
{
    Vec3 low = from, high = from;
    float firsts[FAN_RAYS], lasts[FAN_RAYS], deepest = 0;
    for (int ray = 0; ray < FAN_RAYS; ray++) {
        low = vec3_min(low, ends[ray]);
        high = vec3_max(high, ends[ray]);
        firsts[ray] = 1;
        lasts[ray] = 0;
    }
    BvhCursor cursor;
    bvh_overlap(&cursor, bvh, low, high);
    while (bvh_next_leaf(&cursor))
        for (int ray = 0; ray < FAN_RAYS; ray++) {
            BvhSegment segment = bvh_segment(bvh.origin, from, ends[ray]);
            for (LeafHits hits = bvh_segment_leaf(&segment, bvh.leaves + cursor.leaf, 1);
                 hits.lanes;) {
                float fraction = lane8(hits.fraction, take_lane(&hits.lanes));
                firsts[ray] = min_f(firsts[ray], fraction);
                lasts[ray] = max_f(lasts[ray], fraction);
                deepest = max_f(deepest, lasts[ray] - firsts[ray]);
            }
        }
    return deepest;
}

/* A ray to a lane, and the first hit of each so far. */
typedef struct {
    Vec3 from;
    Vec3x8 spans, inverses;
    Float8 fractions;
    Mask8 places; /* 8 * leaf + lane, or -1 */
} Spokes;

/* The children that any ray enters before its hit. */
static int meet_node(const Spokes *spokes, Bvh bvh, const BvhNode *node, float padding)
{
    float lows[24], highs[24];
    Vec3 margin = vec3(padding, padding, padding);
    vec3x8_store(lows, vec3x8_sub(bvh_rows(node->low, bvh.origin),
                                  vec3x8_splat(vec3_add(spokes->from, margin))));
    vec3x8_store(highs, vec3x8_sub(bvh_rows(node->high, bvh.origin),
                                   vec3x8_splat(vec3_sub(spokes->from, margin))));
    int met = 0;
    for (int lane = 0; lane < 8; lane++) {
        Float8 entry = splat8(0.0f), exit = spokes->fractions;
        const Float8 inverses[3] = {spokes->inverses.x, spokes->inverses.y, spokes->inverses.z};
        for (int axis = 0; axis < 3; axis++) {
            Float8 low = inverses[axis] * lows[8 * axis + lane],
                   high = inverses[axis] * highs[8 * axis + lane];
            entry = max8(min8(low, high), entry);
            exit = min8(max8(low, high), exit);
        }
        met |= (lanes_less(exit, entry) != 255) << lane;
    }
    return met & node->lanes;
}

/* Two triangles work out a shared edge from the same numbers, so nothing passes between them. */
static void meet_leaf(Spokes *spokes, Bvh bvh, int leaf)
{
    Vec3x8 from = vec3x8_splat(spokes->from);
    Vec3x8 a = vec3x8_sub(bvh_rows(bvh.leaves[leaf].corners[0], bvh.origin), from),
           b = vec3x8_sub(bvh_rows(bvh.leaves[leaf].corners[1], bvh.origin), from),
           c = vec3x8_sub(bvh_rows(bvh.leaves[leaf].corners[2], bvh.origin), from);
    Vec3x8 area = vec3x8_cross(vec3x8_sub(b, a), vec3x8_sub(c, a));
    float rows[4][24], heights[8];
    store8(heights, vec3x8_dot(a, area));
    vec3x8_store(rows[0], vec3x8_cross(a, b));
    vec3x8_store(rows[1], vec3x8_cross(b, c));
    vec3x8_store(rows[2], vec3x8_cross(c, a));
    vec3x8_store(rows[3], area);
    for (int lane = 0; lane < 8; lane++) {
        Float8 turns[4], zero = splat8(0.0f);
        for (int i = 0; i < 4; i++)
            turns[i] = vec3x8_dot(spokes->spans, vec3x8_splat(vec3_load_lane(rows[i], lane)));
        Float8 fractions = heights[lane] / turns[3];
        Mask8 is_inside = less8(min8(min8(turns[0], turns[1]), turns[2]), zero) ^
                          less8(zero, max8(max8(turns[0], turns[1]), turns[2]));
        Mask8 is_first = is_inside & ~less8(fractions, zero) & less8(fractions, spokes->fractions);
        spokes->fractions = select8(is_first, fractions, spokes->fractions);
        spokes->places = (is_first & (8 * leaf + lane)) | (~is_first & spokes->places);
    }
}

static void cast_eight(Spokes *spokes, Bvh bvh)
{
    Vec3x8 spans = spokes->spans;
    for (int lane = 0; lane < 8; lane++) {
        spokes->inverses.x[lane] = bvh_inverse(spans.x[lane]);
        spokes->inverses.y[lane] = bvh_inverse(spans.y[lane]);
        spokes->inverses.z[lane] = bvh_inverse(spans.z[lane]);
    }
    float padding = 1e-6f * greatest8(abs8(spans.x) + abs8(spans.y) + abs8(spans.z));
    int pending[BVH_STACK_SIZE], count = 1;
    for (pending[0] = 0; count > 0;) {
        int child = pending[--count];
        if (child < 0) {
            meet_leaf(spokes, bvh, ~child);
            continue;
        }
        for (int lanes = meet_node(spokes, bvh, bvh.nodes + child, padding); lanes;)
            pending[count++] = bvh.nodes[child].children[take_lane(&lanes)];
    }
}

static void first_hits(Bvh bvh, Vec3 from, const Vec3 *ends, int count, BvhHit *hits)
{
    for (int first = 0; first < count; first += 8) {
        int rays[8];
        for (int lane = 0; lane < 8; lane++)
            rays[lane] = min_i(first + lane, count - 1);
        Spokes spokes = {
            from, vec3x8_sub(VEC3X8_GATHER((const float *)ends, rays, 0), vec3x8_splat(from)),
            .fractions = splat8(1.0f), .places = ~(Mask8){0}};
        cast_eight(&spokes, bvh);
        for (int lane = 0; lane < min_i(count - first, 8); lane++) {
            BvhHit *hit = hits + first + lane;
            hit->found = spokes.places[lane] >= 0;
            hit->distance = spokes.fractions[lane];
            if (hit->found)
                hit->triangle = bvh_triangle(bvh, spokes.places[lane] / 8, spokes.places[lane] % 8);
        }
    }
}

const Rays JOIN(rays_, INSTRUCTIONS) = {bvh_first_hit, first_hits, bvh_any_hit, bvh_closest,
                                        deepest_cut};
