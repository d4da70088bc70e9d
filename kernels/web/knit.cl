/* Knits one generation. Each thread tries places drawn from its own number until one will do. */
#include "lib/noise.h"
#include "web/hang.h"
#include "web/knit.h"
#include "web/nearest.h"
#include "web/segment.h"

#define ATTEMPTS 96
/* A power of two. */
#define MOST_STARTS 4
/* After this many, a thread may hang from one curve by both ends, and need not avoid the holes. */
#define FUSSY_ATTEMPTS 64
/* As shares of the reach. */
#define NEAREST_AIM 0.45f
/* A breeze moves neighbouring threads differently, which would overstretch a shorter one. A rope
 * runs beside its parent, and a hoop is in a taut web. */
#define SHORTEST 0.3f
#define SHORTEST_ROPE_OR_HOOP 0.12f
/* Ties keep this share of a segment from its points. */
#define MARGIN 0.001f
/* How far an aim is turned from the parent's direction, and from the vertical. */
#define CROSSWISE 0.8f
#define LEVELLING 0.3f
/* With full variation, this share of the threads hang in deep loops, up to this many times the sag.
 */
#define LOOP_SHARE 0.03f
#define LOOP_DEPTH 8
/* Threads that may cross from one sheet to another. Many more would pack the gap like wool. */
#define STRAY_SHARE 0.01f
/* Where an old web's threads gather on each curve. */
#define KNOTS 3
/* A hoop's ends and middle are as far from the centre as each other, to within this share. */
#define HOOP_SLANT 0.3f
/* And it leaves its parent at about this sine or more. */
#define LEAST_HOOP_ANGLE 0.15f
/* A tatter is up to this many times the reach long, and leans by up to this slope. */
#define TATTER_LENGTH 1.1f
#define TATTER_LEAN 0.12f
#define TATTER_SAG 0.5f

enum {
    DRAW_LEVEL,
    DRAW_SEGMENT,
    DRAW_KEEP,
    DRAW_ALONG,
    DRAW_PATCH,
    DRAW_AIM,
    DRAW_RANGE,
    DRAW_SAG,
    DRAW_ROPE,
    DRAW_SIDE,
    DRAW_CORNER
};

typedef struct {
    GLOBAL const Level *levels;
    GLOBAL const uint32_t *shares; /* of the first level's segments */
    GLOBAL const Segment *segments;
    GLOBAL const int32_t *offsets;
    GLOBAL const int32_t *indices;
    GLOBAL const float *points;
    GLOBAL const int32_t *sheets; /* by curve */
    Bvh tree;
    Bvh collider, keep_clear;
} Parents;

typedef struct {
    int curve; /* -1 if no place was found */
    float u;
    Vec3 position, segment;
} Tie;

/* The position is worked out from `u`, as it will be at every frame. */
FUNC Tie tie_at(Parents parents, int curve, float u)
{
    Hitch hitch = hitch_at(parents.offsets, parents.indices, curve, u);
    Tie tie = {curve, u, hitch_position(parents.points, hitch),
               vec3_sub(vec3_load(parents.points, hitch.points[1]),
                        vec3_load(parents.points, hitch.points[0]))};
    return tie;
}

FUNC Tie tie_on(Parents parents, int segment, float along)
{
    return tie_at(
        parents, parents.segments[segment].curve,
        segment_u(parents.offsets, parents.segments[segment], clamp_f(along, MARGIN, 1 - MARGIN)));
}

/* Slides a tie towards the nearest knot on its curve. Threads between two knots make a rope. */
FUNC Tie gather(Parents parents, Tie tie, float pull)
{
    float knot = (floor_f(min_f(tie.u, 1 - MARGIN) * KNOTS) + 0.5f) / KNOTS;
    return tie_at(parents, tie.curve, lerp_f(tie.u, knot, pull));
}

FUNC int draw_given_segment(Parents parents, uint32_t key)
{
    return draw_share(parents.shares, parents.levels[0].count, random_key(key, DRAW_SEGMENT));
}

FUNC Tie draw_given(Parents parents, uint32_t key)
{
    return tie_on(parents, draw_given_segment(parents, key), random_unit(key, DRAW_ALONG));
}

/* By length. Rejection, unlike a running total, keeps a change to one thread from moving all. Each
 * waits for memory several times over, so those of a few attempts are drawn together. */
FUNC void draw_starts(Parents parents, Knitting knitting, uint32_t thread_key, int attempt,
                      int count, Tie *ties)
{
    uint32_t keys[MOST_STARTS];
    int indices[MOST_STARTS], segments[MOST_STARTS];
    for (int i = 0; i < count; i++) {
        uint32_t key = keys[i] = random_key(thread_key, (uint32_t)(attempt + i));
        float weight =
            random_unit(key, DRAW_LEVEL) * parents.levels[knitting.level_count - 1].weight;
        int index = 0;
        for (int level = 0; level < knitting.level_count - 1; level++)
            index += weight >= parents.levels[level].weight;
        indices[i] = index;
        segments[i] = parents.levels[index].first +
                      random_below(key, DRAW_SEGMENT, parents.levels[index].count);
    }
    for (int i = 0; i < count; i++)
        if (indices[i] == 0)
            segments[i] = draw_given_segment(parents, keys[i]);
    for (int i = 0; i < count; i++) {
        Tie tie = tie_on(parents, segments[i], random_unit(keys[i], DRAW_ALONG));
        float least = random_unit(keys[i], DRAW_KEEP) * parents.levels[indices[i]].longest;
        tie.curve |= -((indices[i] > 0) & (vec3_length(tie.segment) <= least));
        ties[i] = tie;
    }
}

/* Old webs are thick in places and worn through in others. */
FUNC bool is_in_hole(Knitting knitting, Vec3 position, uint32_t key)
{
    Vec3 at = vec3_scale(vec3_sub(position, knitting.own.origin), 1 / knitting.own.patch_size);
    float noise = noise_3d(knitting.own.key, knitting.is_z_up ? vec3(at.x, at.z, -at.y) : at);
    float wear = smoothstep_f(clamp_f(0.6f + 1.8f * noise, 0, 1));
    return random_unit(key, DRAW_PATCH) < knitting.own.patchiness * wear;
}

FUNC float shortest(Knitting knitting)
{
    return (knitting.is_hoop ? SHORTEST_ROPE_OR_HOOP : SHORTEST) * knitting.own.reach;
}

/* The place nearest to a random aim. Aims that leave a sheet fall back on it, so it stays thin. One
 * that falls right back shows which way the sheet faces, and the next goes along it. */
FUNC Tie draw_finish(Parents parents, Knitting knitting, Tie start, bool is_fussy, uint32_t key)
{
    bool is_hoop = is_fussy && knitting.is_hoop;
    Vec3 aim = random_direction(random_key(key, DRAW_AIM));
    aim = knitting.is_z_up ? vec3(aim.x, -aim.z, aim.y) : aim;
    Vec3 along = vec3_unit_or(start.segment, knitting.down);
    if (is_hoop) {
        Vec3 outwards = vec3_unit_or(vec3_sub(start.position, knitting.own.centre), along);
        if (abs_f(vec3_dot(outwards, along)) < LEAST_HOOP_ANGLE)
            return start;
        along = outwards;
    }
    aim = vec3_lerp(aim, vec3_reject(aim, knitting.down), LEVELLING);
    aim = vec3_unit_or(vec3_lerp(aim, vec3_reject(aim, along), CROSSWISE), knitting.down);
    float range = knitting.own.reach *
                  lerp_f(is_hoop ? SHORTEST : NEAREST_AIM, 1, random_unit(key, DRAW_RANGE));
    for (int tries = 0; tries < 2; tries++) {
        Vec3 target = vec3_add_scaled(start.position, aim, range);
        Nearest found = nearest_segment(parents.tree, target, range, 0);
        if (found.segment < 0)
            break;
        Tie finish = tie_on(parents, found.segment, found.along);
        /* At a point that segments share, rounding would choose among them. Within a thread, they
         * are at least of one curve. */
        if (found.along <= MARGIN || found.along >= 1 - MARGIN) {
            Segment segment = parents.segments[found.segment];
            if (segment.curve < knitting.given_curves)
                break;
            int last = parents.offsets[segment.curve + 1] - parents.offsets[segment.curve] - 1;
            float shift = random_signed(key, DRAW_CORNER) / 2;
            segment.place += found.along > 0.5f;
            shift = segment.place == 0      ? abs_f(shift)
                    : segment.place == last ? -abs_f(shift)
                                            : shift;
            finish = tie_at(parents, segment.curve, segment_u(parents.offsets, segment, shift));
        }
        if (!is_fussy || vec3_distance(finish.position, start.position) >= shortest(knitting))
            return finish;
        Vec3 side = vec3_cross(vec3_sub(target, finish.position), along);
        aim = vec3_unit_or(vec3_add_scaled(vec3_scale(vec3_unit_or(side, along),
                                                      random_unit(key, DRAW_SIDE) < 0.5f ? -1 : 1),
                                           along, vec3_dot(aim, along)),
                           along);
    }
    return start;
}

FUNC float draw_sag(Knitting knitting, Vec3 chord, uint32_t key)
{
    float sag = knitting.gravity_factor < 0
                    ? knitting.own.sag
                    : knitting.gravity_factor * vec3_length(vec3_reject(chord, knitting.down)) / 16;
    float draw = random_unit(key, DRAW_SAG);
    float loop = max_f(draw - (1 - LOOP_SHARE), 0) * (LOOP_DEPTH / LOOP_SHARE);
    return min_f(sag * (1 + knitting.own.sag_variation * (2 * draw - 1 + loop)), THREAD_MAX_SAG);
}

typedef struct {
    Tie start, finish; /* a tatter's finish is on no curve */
    float sag;
} Stitch;

FUNC bool is_hoop(Vec3 centre, Vec3 from, Vec3 to)
{
    float first = vec3_distance(from, centre), last = vec3_distance(to, centre);
    float length = vec3_distance(from, to);
    return abs_f(first - last) < HOOP_SLANT * length && length < first;
}

/* Whether it would close the way into a funnel. */
FUNC bool is_in_throat(WebKnitting web, Vec3 from, Vec3 to)
{
    Vec3 middle = vec3_sub(vec3_lerp(from, to, 0.5f), web.centre);
    return vec3_length(vec3_reject(middle, web.axis)) < web.throat;
}

FUNC bool draw_tatter(Knitting knitting, uint32_t key, Stitch *stitch)
{
    Vec3 lean = random_direction(random_key(key, DRAW_AIM));
    lean = knitting.is_z_up ? vec3(lean.x, -lean.z, lean.y) : lean;
    float share = random_unit(key, DRAW_RANGE);
    float length = min_f(TATTER_LENGTH * knitting.own.reach, knitting.own.deepest) *
                   lerp_f(0.2f, 1, share * share);
    stitch->finish = stitch->start;
    stitch->finish.curve = -1;
    stitch->finish.u = 0;
    stitch->finish.position = vec3_scale(vec3_add_scaled(knitting.down, lean, TATTER_LEAN), length);
    stitch->sag = TATTER_SAG;
    return true;
}

/* A tatter's finish holds the step to its tip. */
FUNC Vec3 stitch_end(Stitch stitch)
{
    return stitch.finish.curve < 0 ? vec3_add(stitch.start.position, stitch.finish.position)
                                   : stitch.finish.position;
}

/* Runs beside the thread that it starts on, for most of its length. */
FUNC bool draw_rope(Parents parents, Knitting knitting, uint32_t key, Stitch *stitch)
{
    Tie start = stitch->start;
    float far =
        start.u + (start.u < 0.5f ? 1 : -1) * lerp_f(0.2f, 0.5f, random_unit(key, DRAW_RANGE));
    stitch->finish = tie_at(parents, start.curve, clamp_f(far, MARGIN, 1 - MARGIN));
    Vec3 chord = vec3_sub(stitch->finish.position, start.position);
    Vec3 middle = tie_at(parents, start.curve, (start.u + stitch->finish.u) / 2).position;
    float fall =
        vec3_dot(vec3_sub(middle, vec3_add_scaled(start.position, chord, 0.5f)), knitting.down);
    float span = max_f(vec3_length(vec3_reject(chord, knitting.down)), 1e-18f);
    float stray = random_unit(key, DRAW_SAG);
    stitch->sag = clamp_f(fall / span + 0.12f * stray * stray * stray, 0, 2);
    return vec3_length(chord) > SHORTEST_ROPE_OR_HOOP * knitting.own.reach;
}

FUNC bool draw_stitch(Parents parents, Knitting knitting, Tie start, uint32_t key, bool is_fussy,
                      Stitch *stitch)
{
    if (start.curve < 0 || (is_fussy && is_in_hole(knitting, start.position, key)))
        return false;
    float stray = random_unit(key, DRAW_ROPE);
    float pull = knitting.own.clumping * (1 - stray * stray * stray);
    stitch->start = start = pull > 0 && is_fussy ? gather(parents, start, pull) : start;
    if (knitting.is_tatter && is_fussy)
        return draw_tatter(knitting, key, stitch);
    if (knitting.is_rope && is_fussy)
        return draw_rope(parents, knitting, key, stitch);
    Tie finish = draw_finish(parents, knitting, start, is_fussy, key);
    finish = pull > 0 && is_fussy ? gather(parents, finish, pull) : finish;
    Vec3 chord = vec3_sub(finish.position, start.position);
    float length = vec3_length(chord);
    stitch->finish = finish;
    stitch->sag = draw_sag(knitting, chord, key);
    int sheets[2] = {parents.sheets[start.curve], parents.sheets[finish.curve]};
    if (is_fussy && !knitting.may_stray && sheets[0] != sheets[1] &&
        min_i(sheets[0], sheets[1]) >= 0)
        return false;
    if (is_fussy && (finish.curve == start.curve || length < shortest(knitting)))
        return false;
    if (is_fussy && knitting.is_hoop &&
        !is_hoop(knitting.own.centre, start.position, finish.position))
        return false;
    if (is_fussy && is_in_throat(knitting.own, start.position, finish.position))
        return false;
    return length > 1e-3f * vec3_length(start.segment) && length <= knitting.own.reach;
}

/* How far a stitch's middle is from every earlier thread, if that is more than `least`. */
FUNC float room_around(Parents parents, Stitch stitch, float least)
{
    Vec3 middle = vec3_lerp(stitch.start.position, stitch_end(stitch), 0.5f);
    return nearest_segment(parents.tree, middle, BVH_FAR, 0.999f * max_f(least, 0)).distance;
}

FUNC void store_stitch(GLOBAL float *points, Knitting knitting, Stitch stitch)
{
    thread_store(points, knitting.segments, stitch.start.position, stitch_end(stitch),
                 knitting.down, stitch.sag, knitting.is_catenary);
}

/* On a grown web, one that would sag into the prop lies taut on it instead. */
FUNC bool make_clear(Parents parents, Knitting knitting, Stitch *stitch, GLOBAL float *own)
{
    for (int tries = knitting.own.is_grown ? 2 : 1; tries > 0; tries--) {
        store_stitch(own, knitting, *stitch);
        if (!thread_is_blocked(parents.collider, own, knitting.segments) &&
            !thread_is_blocked(parents.keep_clear, own, knitting.segments))
            return true;
        stitch->sag = 0;
    }
    return false;
}

/* Of a few stitches that would do, the one with most room, or thick places would only thicken. One
 * with nowhere to go has no length. */
FUNC Stitch choose_stitch(Parents parents, Knitting knitting, uint32_t key, GLOBAL float *own)
{
    Stitch best = {0}, stitch = best;
    float most_room = -1;
    Tie starts[MOST_STARTS];
    int together = knitting.choices > 1 ? MOST_STARTS : 2;
    for (int attempt = 0, seen = 0; attempt < ATTEMPTS && seen < knitting.choices; attempt++) {
        bool is_fussy = attempt < FUSSY_ATTEMPTS || seen;
        /* Only a short thread clears a surface that bulges. */
        knitting.own.reach *= !is_fussy && knitting.own.is_grown ? 0.9f : 1;
        if ((attempt & (together - 1)) == 0)
            draw_starts(parents, knitting, key, attempt, together, starts);
        if (!draw_stitch(parents, knitting, starts[attempt & (together - 1)],
                         random_key(key, (uint32_t)attempt), is_fussy, &stitch))
            continue;
        float span = vec3_distance(stitch.start.position, stitch_end(stitch));
        stitch.sag =
            min_f(stitch.sag, knitting.own.deepest / max_f(span, 1e-6f * knitting.own.reach));
        float room = knitting.choices > 1 ? room_around(parents, stitch, most_room) : 0;
        if (room > most_room && knitting.has_collider &&
            !make_clear(parents, knitting, &stitch, own))
            continue;
        if (room > most_room)
            best = stitch;
        most_room = max_f(most_room, room);
        seen += is_fussy ? 1 : knitting.choices;
    }
    if (most_room < 0)
        best.start = best.finish = draw_given(parents, key);
    return best;
}

/* What kind of thread this one tries to be. */
FUNC Knitting choose_kind(Knitting knitting, uint32_t key)
{
    float kind = random_unit(key, ATTEMPTS + 1);
    /* Early tatters are few, but long, and later threads make rags of them. */
    float tatters = knitting.level_count > 1 ? knitting.own.tatters : 0;
    knitting.may_stray |= random_unit(key, ATTEMPTS) < STRAY_SHARE;
    knitting.is_tatter = kind < tatters;
    knitting.is_rope = !knitting.is_tatter && 1 - kind < knitting.own.ropes;
    knitting.is_hoop = random_unit(key, ATTEMPTS + 2) < knitting.own.hoops;
    knitting.choices = knitting.is_tatter || knitting.is_rope ? 1 : knitting.choices;
    return knitting;
}

KERNEL knit_threads(int item, Knitting knitting, GLOBAL const WebKnitting *webs,
                    GLOBAL const int32_t *turns, GLOBAL const Level *levels,
                    GLOBAL const uint32_t *shares, GLOBAL const Segment *segments,
                    GLOBAL const int32_t *offsets, GLOBAL const int32_t *indices,
                    GLOBAL const BvhNode *nodes, GLOBAL const BvhLeaf *leaves,
                    GLOBAL const BvhNode *collider_nodes, GLOBAL const BvhLeaf *collider_leaves,
                    GLOBAL const BvhNode *clear_nodes, GLOBAL const BvhLeaf *clear_leaves,
                    GLOBAL float *points, GLOBAL int32_t *sheets, GLOBAL int32_t *parent_curves,
                    GLOBAL float *parent_u, GLOBAL float *sags, GLOBAL float *tips)
{
    /* Items go web by web, so that its tree stays in the cache. */
    item += knitting.first_item;
    int number = turns[item / knitting.rounds];
    WebKnitting web = knitting.own = webs[number];
    int in_web = item - web.first_turn * knitting.rounds;
    int place = in_web / web.turns * knitting.round_size + web.first_turn + in_web % web.turns;
    if (place >= knitting.size)
        return;
    int thread = knitting.first_thread + place;
    Parents parents = {levels + MAX_GENERATIONS * number,
                       shares + web.first_share,
                       segments + web.first_segment,
                       offsets,
                       indices,
                       points,
                       sheets,
                       bvh_view(nodes + web.first_node, leaves + web.first_leaf),
                       bvh_view(collider_nodes, collider_leaves),
                       bvh_view(clear_nodes, clear_leaves)};
    GLOBAL float *own =
        points + 3 * (size_t)(knitting.first_point + place * (knitting.segments + 1));
    uint32_t key = random_key(
        web.key, (uint32_t)(knitting.first_thread / knitting.round_size * web.turns + in_web));
    /* Past the usual number, the gaps are filled already. */
    knitting.choices = thread / knitting.round_size < KNIT_ROUNDS ? knitting.choices : 1;
    knitting = choose_kind(knitting, key);
    Stitch stitch = choose_stitch(parents, knitting, key, own);
    store_stitch(own, knitting, stitch);
    bool is_tatter = stitch.finish.curve < 0;
    sheets[knitting.given_curves + thread] =
        max_i(sheets[stitch.start.curve], is_tatter ? -1 : sheets[stitch.finish.curve]);
    parent_curves[2 * thread] = stitch.start.curve;
    parent_curves[2 * thread + 1] = stitch.finish.curve;
    parent_u[2 * thread] = stitch.start.u;
    parent_u[2 * thread + 1] = stitch.finish.u;
    sags[thread] = stitch.sag;
    if (knitting.has_tips)
        vec3_store(tips, thread, is_tatter ? stitch.finish.position : vec3(0, 0, 0));
}
