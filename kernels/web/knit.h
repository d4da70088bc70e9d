#pragma once

#include "lib/bvh_segment.h"

#define MAX_GENERATIONS 16
/* The usual number of rounds, which fills seven generations. */
#define KNIT_ROUNDS 125

/* A run of the segments that threads may start on: those given, or one new generation's. */
typedef struct {
    int32_t first, count;
    float longest; /* about the most that one of a new generation can measure */
    float weight;  /* of this level and all before it */
} Level;

/* One web of the set. Threads are dealt out in rounds, in which it has `turns` in a row. */
typedef struct {
    Vec3 origin, centre;
    Vec3 axis;    /* of a funnel, through the centre */
    float throat; /* the radius to leave open round it */
    uint32_t key;
    int32_t is_grown;
    int32_t first_turn, turns;
    int32_t first_share, first_segment, first_node, first_leaf;
    float reach;
    float deepest; /* that a thread may hang below its ends */
    float sag, sag_variation;
    float patchiness, patch_size;
    float clumping;
    float ropes, tatters, hoops; /* shares of the threads */
} WebKnitting;

typedef struct {
    Vec3 down;
    int32_t is_z_up, is_catenary, has_collider, has_tips;
    int32_t may_stray; /* from one sheet to another */
    int32_t given_curves;
    int32_t round_size;
    int32_t level_count;
    int32_t first_point;  /* of this generation */
    int32_t first_thread; /* among those being added */
    int32_t size, rounds; /* that it has, of which the last may be short */
    int32_t first_item;   /* of this launch */
    int32_t segments;
    int32_t choices; /* stitches to compare for each thread */
    float gravity_factor;
    /* Each item sets these for its own thread. */
    WebKnitting own;
    int32_t is_tatter, is_rope, is_hoop;
} Knitting;

FUNC bool thread_is_blocked(Bvh collider, GLOBAL const float *points, int segments)
{
    if (!collider.nodes->lanes)
        return false;
    Vec3 low = vec3_load(points, 0), high = low;
    for (int i = 1; i <= segments; i++) {
        low = vec3_min(low, vec3_load(points, i));
        high = vec3_max(high, vec3_load(points, i));
    }
    BvhCursor cursor;
    bvh_overlap(&cursor, collider, low, high);
    if (!bvh_next_leaf(&cursor))
        return false;
    /* Segments overlap a little, or both could miss a face that their shared point is exactly in.
     */
    for (int i = 0; i < segments; i++) {
        Vec3 from = vec3_load(points, i), to = vec3_load(points, i + 1);
        if (bvh_any_hit(collider, i > 0 ? vec3_lerp(from, to, -1e-3f) : from,
                        i + 1 < segments ? vec3_lerp(from, to, 1.001f) : to))
            return true;
    }
    return false;
}
