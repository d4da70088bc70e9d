#include "petticoat/layers.h"

#include "lib/noise.h"
#include "petticoat/anchors.h"
#include "petticoat/tally.h"

/* Each layer point's share of the depth. All layers follow one wave, a little out of step. */
KERNEL layers_ruffle(int point, Ruffling ruffling, GLOBAL const LayerSpan *spans,
                     GLOBAL const float *chart, GLOBAL float *shares)
{
    float around = chart[2 * point], down = chart[2 * point + 1];
    int cells = ruffling.ruffles / 2 + 1;
    float wander = lerp_f(noise_ring(ruffling.seed, around, cells),
                          noise_ring(ruffling.seed + 1, around, cells), down);
    float turns = (float)ruffling.ruffles * around + 0.4f * ruffling.irregularity * wander;
    float weakness = 0.5f + 0.5f * noise_ring(ruffling.seed + 2, around, ruffling.ruffles + 1);
    float height = 0.5f * ruffling.swing * (1 - ruffling.growth * (1 - down)) *
                   (1 - 0.5f * ruffling.irregularity * weakness);
    float lag =
        ruffling.phase + ruffling.phase_jitter * noise_ring(ruffling.seed + 3, around, cells);
    SinCos_f wave = sincos_turns_f(turns), step = sincos_turns_f(lag);
    for (int layer = 0; layer < ruffling.layer_count; layer++) {
        LayerSpan span = spans[layer];
        if (point >= span.first && point < span.end)
            shares[span.offset + point - span.first] = ruffling.outermost +
                                                       (float)layer * ruffling.spacing +
                                                       height * ruffle_rounded(wave.sine);
        float sine = wave.sine * step.cosine + wave.cosine * step.sine;
        wave.cosine = wave.cosine * step.cosine - wave.sine * step.sine;
        wave.sine = sine;
    }
}

/* Unless it takes all, the anchors are of this pose already. */
KERNEL layers_anchor(int point, int takes_all, GLOBAL const float *garment,
                     GLOBAL const float *inward, GLOBAL const float *directions,
                     GLOBAL const float *full_depths, GLOBAL const float *depths,
                     GLOBAL float *anchors, GLOBAL uint8_t *has_moved)
{
    if (takes_all || note_move(point, anchors[8 * (size_t)point + 7], depths, has_moved))
        store8(anchors + 8 * (size_t)point,
               anchor_of(point, garment, inward, directions, full_depths, depths));
}

FUNC Vec3 anchor_position(GLOBAL const float *anchors, int point)
{
    return vec3_load(anchors + 8 * (size_t)point, 0);
}

/* Beside a garment point that has no depth, rounding would leave the layers on either side of the
 * garment. This is a step of 1 in front of the triangles there: on a sharp crease, a long mitre. */
ROUTINE Vec3 way_off_garment(GLOBAL const Binding *binding, float longest,
                             GLOBAL const float *anchors, GLOBAL const int32_t *wing_offsets,
                             GLOBAL const int32_t *wings)
{
    int hub = binding->corners[0];
    Vec3 none = vec3(0, 0, 0), sum = none, at = anchor_position(anchors, hub);
    float faces = 0;
    for (int wing = wing_offsets[hub]; wing < wing_offsets[hub + 1]; wing += 2) {
        int next = wings[wing], previous = wings[wing + 1];
        bool holds_point = true;
        for (int k = 1; k < 3; k++)
            holds_point &= binding->corners[k] == hub || binding->corners[k] == next ||
                           binding->corners[k] == previous;
        Vec3 face =
            vec3_cross(vec3_unit_or(vec3_sub(anchor_position(anchors, next), at), none),
                       vec3_unit_or(vec3_sub(anchor_position(anchors, previous), at), none));
        sum = vec3_add(sum, holds_point ? vec3_unit_or(face, none) : none);
        faces += holds_point;
    }
    return vec3_scale(vec3_unit_or(sum, none),
                      min_f(faces / max_f(vec3_length(sum), 1e-6f), longest));
}

FUNC float shallowest_corner(Binding binding, GLOBAL const float *anchors)
{
    return min_f(min_f(anchors[8 * (size_t)binding.corners[0] + 7],
                       anchors[8 * (size_t)binding.corners[1] + 7]),
                 anchors[8 * (size_t)binding.corners[2] + 7]);
}

/* The garment's position is added last, so that far from the origin a point is rounded once. */
KERNEL layers_place(int point, int places_all, int sheet_count, Shallows shallows,
                    GLOBAL const LayerSpan *spans, GLOBAL const Binding *bindings,
                    GLOBAL const float *anchors, GLOBAL const uint8_t *has_moved,
                    GLOBAL const int32_t *wing_offsets, GLOBAL const int32_t *wings,
                    GLOBAL const float *shares, int64_t points_before, GLOBAL float *frames)
{
    GLOBAL float *points = frames + 3 * points_before;
    if (!places_all && !binding_has_moved(bindings[point], has_moved))
        return;
    Binding binding = bindings[point];
    Float8 first = load8(anchors + 8 * (size_t)binding.corners[0]);
    bool is_between =
        binding.corners[1] != binding.corners[0] || binding.corners[2] != binding.corners[0];
    Float8 across = is_between ? binding_across(binding, first, anchors) : splat8(0.0f);
    Float8 depth = swap_halves8(first + across);
    /* The corners rule out nearly every point, sooner than the blend is ready. */
    if (is_between && shallowest_corner(binding, anchors) < 2 * shallows.least &&
        lane8(depth, 3) < 0.999f * shallows.least) {
        Vec3 way = way_off_garment(bindings + point, shallows.mitre / shallows.step, anchors,
                                   wing_offsets, wings);
        depth = make8(way.x, way.y, way.z, 0.0f, 0.0f, 0.0f, 0.0f, 0.0f) * shallows.step;
    }
    for (int sheet = 0; sheet < sheet_count; sheet++) {
        LayerSpan span = spans[sheet];
        uint32_t rank = (uint32_t)(point - span.first);
        if (rank >= (uint32_t)(span.end - span.first))
            continue;
        size_t index = (uint32_t)span.offset + rank;
        Float8 at = first + (across + depth * shares[index]);
        vec3_store(points, index, vec3(lane8(at, 0), lane8(at, 1), lane8(at, 2)));
    }
}

/* `reaches` are the areas times the share of the depth at which the innermost layer lies. */
KERNEL layers_tally(int group, int64_t first_radius, int first_tally, float closed, float most,
                    GLOBAL const float *areas, GLOBAL const float *reaches,
                    GLOBAL const float *radii, GLOBAL const float *depths, GLOBAL Tally *tallies)
{
    Float8 room = splat8(0.0f), filled = room;
    uint32_t is_open = 0;
    for (int lane = 0; lane < GROUP_POINTS; lane += 8) {
        size_t first = (size_t)group * GROUP_POINTS + (size_t)lane;
        Float8 depth = load8(depths + first);
        Float8 radius = clamp8(load8(radii + first_radius + first), 0, most);
        room += load8(areas + first) * max8(radius + radius, depth);
        filled += load8(reaches + first) * depth;
        is_open |= (uint32_t)lanes_less(splat8(closed), depth) << lane;
    }
    Tally tally = {sum8(room), sum8(filled), ~is_open};
    tallies[first_tally + group] = tally;
}
