/* What the layer kernels share with the host. */
#pragma once

#include "lib/float8.h"

enum { MAX_LAYERS = 32, MAX_TIERS = 8, MAX_SHEETS = MAX_LAYERS * MAX_TIERS };

/* A point of the pattern, within a triangle of garment points. A corner of no weight repeats the
 * first. */
typedef struct {
    int32_t corners[3];
    float second_weight, third_weight;
} Binding;

FUNC bool binding_has_moved(Binding binding, GLOBAL const uint8_t *has_moved)
{
    return has_moved[binding.corners[0]] | has_moved[binding.corners[1]] |
           has_moved[binding.corners[2]];
}

/* From the anchor of its first corner to its own. */
FUNC Float8 binding_across(Binding binding, Float8 first, GLOBAL const float *anchors)
{
    Float8 second = load8(anchors + 8 * (size_t)binding.corners[1]) - first;
    Float8 third = load8(anchors + 8 * (size_t)binding.corners[2]) - first;
    return second * binding.second_weight + third * binding.third_weight;
}

/* Eight of the pattern's triangles, facing outward. The last is repeated to fill them. */
typedef struct {
    int32_t points[3][8];
    int32_t lowest, highest;            /* of those */
    int32_t last_lowest, first_highest; /* the greatest and least of each triangle's own */
} PatternRows;

/* A sheet has the pattern's points from `first` up to `end`; they start at `offset` in the result.
 */
typedef struct {
    int32_t first, end, offset;
} LayerSpan;

/* A ruffle's greatest slope, over that of a sine. */
#define RUFFLE_STEEPNESS 1.3f

/* Cloth turns in loops rather than peaks. */
FUNC float ruffle_rounded(float sine)
{
    return sine * (RUFFLE_STEEPNESS - (RUFFLE_STEEPNESS - 1) * sine * sine);
}

/* Shares of the depth, and phases in turns. */
typedef struct {
    int32_t layer_count, ruffles;
    float outermost, spacing;  /* where the layers lie on average */
    float swing;               /* from a ruffle's crest to its trough, at most */
    float phase, phase_jitter; /* from one layer to the next */
    float irregularity, growth;
    uint32_t seed;
} Ruffling;

/* A point between the garment's that is less deep than `least` is placed a `step` off its faces. */
typedef struct {
    float least, step;
    float mitre; /* how far that may take it along a crease's bisector */
} Shallows;
