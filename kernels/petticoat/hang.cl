/* Offsets are made level toward the hem, and past it the layers fall with gravity. Every layer at a
 * hem point takes the same fall, so they stay in order and end at even heights. */
#include "petticoat/hang.h"

#include "lib/bvh_closest.h"
#include "lib/bvh_segment.h"
#include "petticoat/falls.h"

/* A fall's angle outward from plumb, in turns. Up to an eighth it keeps its height. */
#define LEAST_SWING 0.025f
#define MOST_SWING 0.21f
enum { SWING_STEPS = 7 };

/* Under a shallow slope, a level offset would lie in the garment. This much of it stays clear. */
#define LEAST_STANDOFF 0.25f

FUNC Vec3 softly_within(Vec3 vector, float limit)
{
    float size = sqrt_f(vec3_length_squared(vector) + limit * limit);
    return vec3_scale(vector, size > 0 ? limit / size : 0);
}

FUNC Vec3 outward_at(HangRules rules, Vec3 at, GLOBAL const float *middle)
{
    return vec3_unit_or(vec3_reject(vec3_sub(at, vec3_load(middle, 0)), rules.up), vec3(0, 0, 0));
}

KERNEL hang_trail(int point, int is_first, float weight, GLOBAL const float *past,
                  GLOBAL const float *garment, GLOBAL float *trails)
{
    Vec3 back = vec3_sub(vec3_load(past, (size_t)point), vec3_load(garment, (size_t)point));
    Vec3 sum = is_first ? vec3(0, 0, 0) : vec3_load(trails, (size_t)point);
    vec3_store(trails, (size_t)point, vec3_add_scaled(sum, back, weight));
}

/* One item, since the probes are few. */
KERNEL hang_middle(int item, int probe_count, GLOBAL const int32_t *probes,
                   GLOBAL const float *garment, GLOBAL float *middle)
{
    Vec3 first = vec3_load(garment, (size_t)probes[0]), sum = vec3(0, 0, 0);
    for (int i = 1; i < probe_count; i++)
        sum = vec3_add(sum, vec3_sub(vec3_load(garment, (size_t)probes[i]), first));
    vec3_store(middle, (size_t)item, vec3_add_scaled(first, sum, 1 / (float)probe_count));
}

/* Also toward the hem's middle where the garment faces it, so that an edge is under its own part of
 * the hem however deep it lies. */
FUNC Vec3 levelled(HangRules rules, Vec3 offset, Vec3 inward, Vec3 outward)
{
    Vec3 level = vec3_reject(offset, rules.up);
    float facing = smoothstep_f(clamp_f(-3 * vec3_dot(outward, inward) - 0.3f, 0, 1));
    level = vec3_lerp(level, vec3_scale(outward, -vec3_length(level)), facing);
    float standoff = vec3_dot(offset, inward), lost = standoff - vec3_dot(level, inward);
    float most = (1 - LEAST_STANDOFF) * standoff;
    return lost > most && most > 0 ? vec3_lerp(offset, level, most / lost) : level;
}

/* The drape's offsets, capped, trailed and levelled. */
KERNEL hang_shape(int point, HangRules rules, GLOBAL const Shaping *shapings,
                  GLOBAL const float *garment, GLOBAL const float *middle,
                  GLOBAL const float *trails, GLOBAL const float *inwards,
                  GLOBAL const float *radii, GLOBAL const float *depths,
                  GLOBAL const float *directions, GLOBAL float *offsets)
{
    Shaping shaping = shapings[point];
    Vec3 direction = vec3_load_lane(directions + 24 * (size_t)(point >> 3), point & 7);
    float excess = depths[point] / shaping.deepest;
    excess *= excess;
    Vec3 offset =
        vec3_scale(direction, shaping.depth * depths[point] / sqrt_f(sqrt_f(1 + excess * excess)));
    Vec3 centre = vec3_scale(vec3_load(inwards, (size_t)point), radii[point]);
    float slack = min_f(radii[point] - vec3_distance(offset, centre), vec3_length(offset));
    Vec3 trail = vec3_scale(vec3_load(trails, (size_t)point), rules.lag * shaping.lag);
    Vec3 outward = outward_at(rules, vec3_load(garment, (size_t)point), middle);
    offset = vec3_lerp(offset, levelled(rules, offset, direction, outward), shaping.level);
    vec3_store(offsets, (size_t)point,
               vec3_add(offset,
                        softly_within(vec3_lerp(trail, vec3_reject(trail, rules.up), shaping.level),
                                      0.6f * max_f(slack, 0))));
}

/* Shortens an offset to end within its ball. */
FUNC Vec3 within_ball(Vec3 offset, Vec3 inward, float radius)
{
    float most = 1.9f * radius * vec3_dot(offset, inward), square = vec3_length_squared(offset);
    return square > most ? vec3_scale(offset, most > 0 ? most / square : 0) : offset;
}

/* Evens out the offsets' ends, so that folds run straight past the garment's wrinkles. */
KERNEL hang_relax(int point, GLOBAL const int32_t *starts, GLOBAL const int32_t *neighbours,
                  GLOBAL const float *garment, GLOBAL const float *inwards,
                  GLOBAL const float *radii, GLOBAL const float *offsets, GLOBAL float *relaxed)
{
    Vec3 at = vec3_load(garment, (size_t)point), inward = vec3_load(inwards, (size_t)point);
    Vec3 own = vec3_load(offsets, (size_t)point), sum = own;
    float rise = 0;
    for (int i = starts[point]; i < starts[point + 1]; i++) {
        sum = vec3_add(sum, vec3_load(offsets, (size_t)neighbours[i]));
        rise += vec3_dot(vec3_sub(vec3_load(garment, (size_t)neighbours[i]), at), inward);
    }
    float count = (float)(starts[point + 1] - starts[point] + 1), depth = vec3_length(own);
    Vec3 mean = vec3_add_scaled(vec3_scale(sum, 1 / count), vec3_unit_or(own, inward),
                                clamp_f(rise / count, -0.2f * depth, 0.2f * depth));
    vec3_store(relaxed, (size_t)point, within_ball(mean, inward, radii[point]));
}

/* Puts the offsets back in the drape. */
KERNEL hang_settle(int point, float closed, GLOBAL const float *inwards, GLOBAL const float *radii,
                   GLOBAL const float *offsets, GLOBAL float *depths, GLOBAL float *directions)
{
    Vec3 inward = vec3_load(inwards, (size_t)point);
    Vec3 offset = within_ball(vec3_load(offsets, (size_t)point), inward, radii[point]);
    Vec3 direction = vec3_unit_or(offset, inward);
    depths[point] = max_f(vec3_length(offset), closed);
    for (int axis = 0; axis < 3; axis++)
        directions[24 * (size_t)(point >> 3) + 8 * axis + (point & 7)] =
            vec3_component(direction, axis);
}

typedef struct {
    Vec3 at, outward, trail;
    float length;
    float headroom; /* over the floor */
} HemPoint;

FUNC HemPoint hem_point(HangRules rules, int point, GLOBAL const Shaping *shapings,
                        GLOBAL const float *garment, GLOBAL const float *middle,
                        GLOBAL const float *trails)
{
    Vec3 at = vec3_load(garment, (size_t)point);
    float length = rules.length * shapings[point].fall;
    Vec3 trail = vec3_scale(vec3_reject(vec3_load(trails, (size_t)point), rules.up),
                            rules.lag * shapings[point].lag);
    /* A hem that has gone well under the floor has left it, as down a stair. */
    float height = vec3_dot(at, rules.up) - rules.floor;
    HemPoint hem = {at, outward_at(rules, at, middle), softly_within(trail, 0.7f * length), length,
                    max_f(max_f(height - rules.margin / 8, -height - 4 * rules.margin), 0)};
    return hem;
}

/* What the floor stops spreads outward. */
FUNC Vec3 fall_at(HangRules rules, HemPoint hem, float swing)
{
    SinCos_f turn = sincos_turns_f(swing);
    float length = hem.length / max_f(turn.cosine, 0.7071f);
    float drop = min_f(length * turn.cosine, hem.headroom);
    float spread = min_f(length * turn.sine + (length * turn.cosine - drop), 4 * drop);
    float freedom = (1 - swing / MOST_SWING) * (drop > 0 ? drop / hem.length : 0);
    return vec3_add_scaled(vec3_add_scaled(vec3_scale(hem.outward, spread), rules.up, -drop),
                           hem.trail, freedom);
}

FUNC float distance_within(Bvh body, Vec3 point, float reach)
{
    BvhHit hit = bvh_closest(body, point, reach);
    return hit.found ? hit.distance : reach;
}

/* How far each probe's fall must swing out to clear the body. Nearness counts in part, so the swing
 * starts before a leg arrives. */
KERNEL hang_feel(int probe, HangRules rules, GLOBAL const int32_t *probes,
                 GLOBAL const Shaping *shapings, GLOBAL const float *garment,
                 GLOBAL const float *middle, GLOBAL const float *trails,
                 GLOBAL const BvhNode *nodes, GLOBAL const BvhLeaf *leaves, GLOBAL float *swings)
{
    HemPoint hem = hem_point(rules, probes[probe], shapings, garment, middle, trails);
    Bvh body = bvh_view(nodes, leaves);
    body.origin = hem.at;
    float swing = 0, step = (MOST_SWING - LEAST_SWING) / SWING_STEPS;
    for (int i = 0; i < SWING_STEPS; i++) {
        Vec3 fall = fall_at(rules, hem, LEAST_SWING + (float)i * step);
        float gap = min_f(distance_within(body, fall, rules.margin),
                          2 * distance_within(body, vec3_scale(fall, 0.5f), rules.margin / 2));
        float nearness = bvh_any_hit(body, vec3(0, 0, 0), fall) ? 1 : 1 - gap / rules.margin;
        swing = max_f(swing, (float)(i + 1) * step * nearness);
    }
    swings[probe] = swing;
}

/* Cloth that is pushed out takes its neighbours along. */
KERNEL hang_falls(int index, HangRules rules, GLOBAL const int32_t *hem_points,
                  GLOBAL const int32_t *probes, GLOBAL const float *swings,
                  GLOBAL const Shaping *shapings, GLOBAL const float *garment,
                  GLOBAL const float *middle, GLOBAL const float *trails,
                  GLOBAL const float *depths, GLOBAL const BvhNode *nodes,
                  GLOBAL const BvhLeaf *leaves, GLOBAL Fall *falls)
{
    int point = hem_points[index];
    HemPoint hem = hem_point(rules, point, shapings, garment, middle, trails);
    float swing = 0, reach = 3 * rules.margin + 2 * rules.length;
    for (int i = 0; i < rules.probe_count; i++) {
        float away = vec3_distance(vec3_load(garment, (size_t)probes[i]), hem.at) / reach;
        swing = max_f(swing, swings[i] * (1 - smoothstep_f(min_f(away, 1))));
    }
    Bvh body = bvh_view(nodes, leaves);
    body.origin = hem.at;
    Vec3 span = fall_at(rules, hem, LEAST_SWING + swing);
    BvhHit hit = bvh_first_hit(body, vec3(0, 0, 0), vec3_scale(span, 1.1f));
    span = vec3_scale(span, hit.found ? hit.distance : 1);
    float room = 0.85f * distance_within(body, span, depths[point] / 0.85f);
    Fall fall = {span, max_f(room, rules.closed),
                 min_f(-2 * vec3_dot(span, rules.up) / rules.length, 1)};
    falls[point] = fall;
}

/* Places the points past the hem. A fall of no length lies exactly on the edge above it, where it
 * can cross nothing new. */
KERNEL hang_drop(int index, int first, int places_all, int sheet_count, Vec3 up, float least,
                 GLOBAL const LayerSpan *spans, GLOBAL const Binding *bindings,
                 GLOBAL const Drop *drops, GLOBAL const float *anchors,
                 GLOBAL const uint8_t *has_moved, GLOBAL const float *full_depths,
                 GLOBAL const Fall *falls, GLOBAL const float *shares, int64_t points_before,
                 GLOBAL float *frames)
{
    GLOBAL float *points = frames + 3 * points_before;
    int point = first + index;
    Binding binding = bindings[point];
    if (!places_all && !binding_has_moved(binding, has_moved))
        return;
    Drop drop = drops[index];
    Fallen fallen = fallen_under(binding, drop.share, up, least, anchors, full_depths, falls);
    for (int sheet = 0; sheet < sheet_count; sheet++) {
        if (point < spans[sheet].first || point >= spans[sheet].end)
            continue;
        int shift = spans[sheet].offset - spans[sheet].first, own = shift + point,
            top = shift + drop.top;
        Vec3 way = vec3_add_scaled(vec3_add_scaled(fallen.span, fallen.offset, shares[own]),
                                   fallen.top_offset, -shares[top]);
        vec3_store(points, (size_t)own, vec3_add(vec3_load(points, (size_t)top), way));
    }
}
