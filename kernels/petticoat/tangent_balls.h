/* Balls that are tangent at eight neighbouring points, and the ways of shrinking them.
 *
 * Balls tangent at one point are nested, so shrinking a ball at each triangle that it meets is
 * exact in any order. Sizes are kept as 1 / diameter: a point q, measured from the tangent point,
 * demands at least n.q / q.q. */
#pragma once

#include "petticoat/boxes.h"
#include "petticoat/demands.h"

/* Vectors are rows of x, y and z. */
typedef struct {
    float feet[24], normals[24];
    float inverse_diameters[8];
    float centres[24]; /* of the balls that are searched, which are smaller by the accuracy */
    float radii_squared[8];
    float contacts[24]; /* a point of the scene near where each last touched it */
    float accuracy;
    float slight; /* a radius that is not worth a long search */
} Balls;

/* The inverse diameter of a ball whose radius squares to 0, and so reaches nothing. */
#define NO_ROOM 1e30f

/* A sample point is only near its triangle, so it leaves the last word to the exact test. */
#define SAMPLE_SHARE 0.9999f

#define SPLAT_LANE(rows, lane) vec3x8_splat(LANE_OF(rows, lane))

FUNC Float8 balls_radii(const Balls *balls)
{
    return max8(0.5f / load8(balls->inverse_diameters) - balls->accuracy, splat8(0.0f));
}

FUNC void balls_place(Balls *balls)
{
    Float8 radii = balls_radii(balls);
    set_rows(balls->centres, vec3x8_add_scaled(ROWS(balls->feet), ROWS(balls->normals), radii));
    store8(balls->radii_squared, radii * radii * 1.000002f);
}

/* Shrinks every ball to keep out some points of the scene, given as rows. */
FUNC void balls_keep_out(Balls *balls, const float *points)
{
    Vec3x8 feet = ROWS(balls->feet), normals = ROWS(balls->normals);
    Float8 most = splat8(0.0f);
    for (int lane = 0; lane < 8; lane++)
        most = max8(point_demand(vec3x8_sub(SPLAT_LANE(points, lane), feet), normals), most);
    store8(balls->inverse_diameters, max8(most * SAMPLE_SHARE, load8(balls->inverse_diameters)));
    balls_place(balls);
}

FUNC void balls_give_up(Balls *balls, float below_radius)
{
    Mask8 is_given_up = less8(balls_radii(balls), splat8(below_radius));
    store8(balls->inverse_diameters,
           select8(is_given_up, splat8(NO_ROOM), load8(balls->inverse_diameters)));
    balls_place(balls);
}

/* A pair is 8 * a group + a ball. */
FUNC Float8 pair_distances(const Balls *balls, GLOBAL const BoxGroup *groups, int pair)
{
    return boxes_distance_squared(groups + (pair >> 3), SPLAT_LANE(balls->centres, pair & 7));
}

FUNC int lanes_reached(const Balls *balls, GLOBAL const BoxGroup *groups, int pair)
{
    return lanes_less(pair_distances(balls, groups, pair), splat8(balls->radii_squared[pair & 7]));
}

ROUTINE void balls_fit_triangles(Balls *balls, GLOBAL const BoxGroup *groups, const int *pairs,
                                 int count)
{
    for (int i = 0; i < count; i++) {
        int ball = pairs[i] & 7;
        float demand =
            greatest8(triangle_demands(groups + (pairs[i] >> 3), SPLAT_LANE(balls->feet, ball),
                                       SPLAT_LANE(balls->normals, ball)));
        balls->inverse_diameters[ball] = max_f(demand, balls->inverse_diameters[ball]);
    }
    balls_place(balls);
}

/* A place among these must fit in a byte. */
enum { MEETINGS_AT_ONCE = 192 };

/* Pairs in which the ball may reach into a leaf. */
typedef struct {
    int count;
    int pairs[MEETINGS_AT_ONCE + 8];
} Meetings;

/* Keeps the pairs in which the ball reaches a triangle's box, but moves each ball's deepest to
 * `chosen`. Returns how many those are. */
FUNC int choose_deepest(Meetings *meetings, const Balls *balls, GLOBAL const BoxGroup *groups,
                        int chosen[8])
{
    float distances[MEETINGS_AT_ONCE + 8];
    int *pairs = meetings->pairs, kept = 0, found = 0;
    for (int i = 0; i < meetings->count; i++)
        distances[i] = least8(pair_distances(balls, groups, pairs[i]));
    /* Squares are in the order of their bits, the lowest of which are traded for the place. */
    uint32_t deepest[8] = {~0U, ~0U, ~0U, ~0U, ~0U, ~0U, ~0U, ~0U};
    for (int i = 0; i < meetings->count; i++) {
        int pair = pairs[kept] = pairs[i], reaches = distances[i] < balls->radii_squared[pair & 7];
        uint32_t key = (bits_from_f(distances[i]) & ~255U) | (uint32_t)(kept | (reaches - 1));
        deepest[pair & 7] = key < deepest[pair & 7] ? key : deepest[pair & 7];
        kept += reaches;
    }
    pairs[kept] = -1;
    for (int ball = 0; ball < 8; ball++) {
        int place = min_i((int)(deepest[ball] & 255), kept);
        chosen[found] = pairs[place];
        found += place < kept;
        pairs[place] = -1;
    }
    int count = 0;
    for (int i = 0; i < kept; i++) {
        int pair = pairs[count] = pairs[i];
        count += pair >= 0;
    }
    meetings->count = count;
    return found;
}

/* A ball that fits the leaf that it reached deepest into seldom reaches another. */
ROUTINE void meetings_settle(Meetings *meetings, Balls *balls, GLOBAL const BoxGroup *groups)
{
    enum { FEW = 4 };
    for (int round = 0; round < 3 && meetings->count > FEW; round++) {
        int chosen[8], count = choose_deepest(meetings, balls, groups, chosen);
        balls_fit_triangles(balls, groups, chosen, count);
    }
    if (meetings->count)
        balls_fit_triangles(balls, groups, meetings->pairs, meetings->count);
    meetings->count = 0;
}
