/* Shrinks eight neighbouring balls until they are empty, in one traversal.
 *
 * They start from their neighbours' contacts, which leaves little to shrink. One ball round them
 * all finds the twigs that they may reach. Sample points there shrink each nearly to its final
 * size, and only the leaves that it still reaches are looked into. Each step takes a whole list, so
 * that its tests do not wait for each other. */
#pragma once

#include "lib/bvh.h"
#include "petticoat/tangent_balls.h"

typedef struct {
    GLOBAL const BoxGroup *groups;
    BoxRoots tops;
} BoxTrees;

FUNC int child_of_greatest(GLOBAL const BoxGroup *group, Float8 values)
{
    int lane = lowest_set_bit(~lanes_less(values, splat8(greatest8(values))));
    return group->first_child + min_i(lane, group->count - 1);
}

/* Shrinks the balls against the leaf that one of them seems to reach deepest into. Returns whether
 * any shrank much. */
ROUTINE bool balls_dive(Balls *balls, const BoxTrees *trees, int at, int ball)
{
    while (at >= trees->tops.leaf_count) {
        Float8 distances = pair_distances(balls, trees->groups, 8 * at + ball);
        if (!lanes_less(distances, splat8(balls->radii_squared[ball])))
            return false;
        at = child_of_greatest(trees->groups + at, -distances);
    }
    Float8 before = load8(balls->inverse_diameters);
    float samples[24];
    set_rows(samples, vec3x8_load(trees->groups[at].centres));
    balls_keep_out(balls, samples);
    return lanes_less(before * 1.05f, load8(balls->inverse_diameters)) != 0;
}

/* A search among balls that are much too large would be long. Far-apart ones take turns to lead. */
FUNC void balls_dive_until_settled(Balls *balls, const BoxTrees *trees)
{
    enum { MOST_DIVES = 8 };
    set_rows(balls->contacts, vec3x8_load(trees->groups[0].centres));
    int has_shrunk = 1;
    for (int dive = 0; has_shrunk && dive < MOST_DIVES; dive++) {
        has_shrunk = 0;
        for (int root = 0; root < trees->tops.root_count; root++)
            has_shrunk |=
                balls_dive(balls, trees, trees->tops.roots[root], (5 * dive + 7 * root) & 7);
    }
}

/* The lanes in each set of four. */
CONSTANT int32_t listed_lanes[16][4] = {
    {0}, {0},    {1},    {0, 1},    {2},    {0, 2},    {1, 2},    {0, 1, 2},
    {3}, {0, 3}, {1, 3}, {0, 1, 3}, {2, 3}, {0, 2, 3}, {1, 2, 3}, {0, 1, 2, 3}};

/* Lists `first` plus `step` times each of these lanes, and returns how many. It may write eight. */
FUNC int list_lanes(int *list, int first, int step, int lanes)
{
    int *later = list + lane_count(lanes & 15);
    for (int i = 0; i < 4; i++)
        list[i] = first + step * listed_lanes[lanes & 15][i];
    for (int i = 0; i < 4; i++)
        later[i] = first + step * (4 + listed_lanes[lanes >> 4][i]);
    return lane_count(lanes);
}

/* In a collapsed mesh every box reaches every ball. So a long search gives up on the slight balls,
 * and a very long one on all: they get no room, which is never too much. */
enum { LONG_SEARCH = 1024, LONGEST_SEARCH = 131072 };

enum { GROUPS_AT_ONCE = 8, TWIGS_AT_ONCE = 64, MOST_TWIGS = TWIGS_AT_ONCE + 8 * GROUPS_AT_ONCE };

/* What the balls may reach. Each list has room for stray writes at its end. */
typedef struct {
    int group_count, twig_count;
    int groups[GROUPS_AT_ONCE * BVH_STACK_SIZE + 8];
    int twigs[MOST_TWIGS]; /* as 8 * their parent + lane */
} Reached;

/* One ball round all eight. */
typedef struct {
    Vec3 centre;
    float radius_squared;
    bool is_close; /* enough to stand for them */
} Cover;

FUNC Cover balls_cover(const Balls *balls)
{
    Vec3x8 centres = ROWS(balls->centres);
    Float8 radii = balls_radii(balls);
    Vec3x8 spread = vec3x8(radii, radii, radii);
    Vec3 centre = vec3_scale(vec3_add(vec3x8_least(vec3x8_sub(centres, spread)),
                                      vec3x8_greatest(vec3x8_add(centres, spread))),
                             0.5f);
    Vec3x8 offsets = vec3x8_sub(centres, vec3x8_splat(centre));
    float radius = 1.00001f * greatest8(sqrt8(vec3x8_dot(offsets, offsets)) + radii);
    Cover cover = {centre, radius * radius, radius < 1.6f * greatest8(radii)};
    return cover;
}

FUNC int children_reached(const Balls *balls, Cover cover, GLOBAL const BoxGroup *groups, int group)
{
    if (cover.is_close)
        return lanes_less(boxes_distance_squared(groups + group, vec3x8_splat(cover.centre)),
                          splat8(cover.radius_squared));
    int lanes = 0;
    for (int ball = 0; ball < 8; ball++)
        lanes |= lanes_reached(balls, groups, 8 * group + ball);
    return lanes;
}

FUNC int lanes_in_use(GLOBAL const BoxGroup *group)
{
    return (1 << group->count) - 1;
}

/* Takes a batch of groups from the end of the list, and returns how many. */
FUNC int open_groups(const Balls *balls, Cover cover, const BoxTrees *trees, Reached *reached)
{
    int count = min_i(reached->group_count, GROUPS_AT_ONCE), batch[GROUPS_AT_ONCE];
    int group_count = reached->group_count - count, twig_count = reached->twig_count;
    for (int i = 0; i < GROUPS_AT_ONCE; i++)
        batch[i] = reached->groups[group_count + i];
    for (int i = 0; i < count; i++) {
        GLOBAL const BoxGroup *group = trees->groups + batch[i];
        int lanes = children_reached(balls, cover, trees->groups, batch[i]) & lanes_in_use(group),
            first = group->first_child, of_twigs = -(first < trees->tops.twig_end);
        int added =
            list_lanes(of_twigs ? reached->twigs + twig_count : reached->groups + group_count,
                       of_twigs ? 8 * batch[i] : first, 1, lanes);
        twig_count += added & of_twigs;
        group_count += added & ~of_twigs;
    }
    reached->group_count = group_count;
    reached->twig_count = twig_count;
    return count;
}

FUNC int child_in(GLOBAL const BoxGroup *groups, int slot)
{
    return groups[slot >> 3].first_child + (slot & 7);
}

FUNC int balls_reaching(const Balls *balls, GLOBAL const BoxGroup *groups, int slot)
{
    return lanes_less(box_distance_squared(groups + (slot >> 3), slot & 7, ROWS(balls->centres)),
                      load8(balls->radii_squared));
}

FUNC Float8 centres_demands(const Balls *balls, int ball, GLOBAL const BoxGroup *group)
{
    return max8(point_demand(vec3x8_sub(vec3x8_load(group->centres), SPLAT_LANE(balls->feet, ball)),
                             SPLAT_LANE(balls->normals, ball)),
                splat8(0.0f));
}

/* Each ball follows the middles that press hardest on it, to a twig and then to a leaf, and keeps
 * out one point of each triangle there. That is nearly all that the twigs demand. */
FUNC void balls_fit_samples(Balls *balls, GLOBAL const BoxGroup *groups, const Reached *reached)
{
    Vec3x8 feet = ROWS(balls->feet), normals = ROWS(balls->normals);
    Float8 most = splat8(0.0f), best = most;
    for (int i = 0; i < reached->twig_count; i++) {
        int slot = reached->twigs[i];
        Float8 demand = point_demand(
            vec3x8_sub(vec3x8_splat(vec3_load_lane(groups[slot >> 3].centres, slot & 7)), feet),
            normals);
        best = select8(less8(most, demand), splat8((float)i), best);
        most = max8(demand, most);
    }
    float picks[8];
    store8(picks, best);
    int leaves[8];
    for (int ball = 0; ball < 8; ball++) {
        GLOBAL const BoxGroup *twig = groups + child_in(groups, reached->twigs[(int)picks[ball]]);
        leaves[ball] = child_of_greatest(twig, centres_demands(balls, ball, twig));
    }
    for (int ball = 0; ball < 8; ball++) {
        float demand =
            SAMPLE_SHARE * greatest8(centres_demands(balls, ball, groups + leaves[ball]));
        balls->inverse_diameters[ball] = max_f(demand, balls->inverse_diameters[ball]);
        set_lane(balls->contacts, ball, vec3_load_lane(groups[leaves[ball]].centres, 0));
    }
    balls_place(balls);
}

/* Empties the list of twigs, and returns the steps that they took. */
FUNC int meet_twigs(Balls *balls, GLOBAL const BoxGroup *groups, Reached *reached,
                    Meetings *meetings)
{
    int steps = reached->twig_count;
    if (reached->twig_count)
        balls_fit_samples(balls, groups, reached);
    int pairs[8 * MOST_TWIGS], count = 0, listed = meetings->count;
    for (int i = 0; i < reached->twig_count; i++)
        count += list_lanes(pairs + count, 8 * child_in(groups, reached->twigs[i]), 1,
                            balls_reaching(balls, groups, reached->twigs[i]));
    for (int i = 0; i < count; i++) {
        GLOBAL const BoxGroup *twig = groups + (pairs[i] >> 3);
        listed += list_lanes(meetings->pairs + listed, 8 * twig->first_child + (pairs[i] & 7), 8,
                             lanes_reached(balls, groups, pairs[i]) & lanes_in_use(twig));
        if (listed >= MEETINGS_AT_ONCE) {
            steps += meetings->count = listed;
            meetings_settle(meetings, balls, groups);
            listed = 0;
        }
    }
    meetings->count = listed;
    reached->twig_count = 0;
    return steps + count;
}

/* Under the first few roots. */
ROUTINE void balls_search(Balls *balls, const BoxTrees *trees, int root_count)
{
    Meetings meetings;
    meetings.count = 0;
    Reached reached;
    for (int i = 0; i < 4; i++)
        reached.groups[i] = trees->tops.roots[i];
    reached.group_count = root_count;
    reached.twig_count = 0;
    for (int steps = 0, checked = 0; reached.group_count > 0;) {
        Cover cover = balls_cover(balls);
        while (reached.group_count && reached.twig_count < TWIGS_AT_ONCE)
            steps += open_groups(balls, cover, trees, &reached);
        steps += meet_twigs(balls, trees->groups, &reached, &meetings);
        if (steps >= checked + LONG_SEARCH) {
            checked = steps;
            balls_give_up(balls, steps < LONGEST_SEARCH ? balls->slight : INFINITY);
        }
    }
    if (meetings.count)
        meetings_settle(&meetings, balls, trees->groups);
}

/* Whether a ball may reach any leaf of the body. It gives up, saying so, rather than search for
 * long. */
FUNC bool ball_nears_body(Vec3 centre, float radius, const BoxTrees *trees)
{
    enum { MOST_GROUPS = 24 };
    int queue[MOST_GROUPS + 8], count = trees->tops.body_roots;
    for (int i = 0; i < count; i++)
        queue[i] = trees->tops.roots[i];
    for (int done = 0; done < count; done++) {
        GLOBAL const BoxGroup *group = trees->groups + queue[done];
        int lanes =
            lanes_in_use(group) & lanes_less(boxes_distance_squared(group, vec3x8_splat(centre)),
                                             splat8(radius * radius));
        if (lanes && (group->first_child < trees->tops.leaf_count || count > MOST_GROUPS))
            return true;
        while (lanes)
            queue[count++] = group->first_child + take_lane(&lanes);
    }
    return false;
}
