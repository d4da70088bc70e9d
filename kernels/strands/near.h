/* Finds the segments that are near enough to the collider to need attention. */
#pragma once

#include "strands/chase.h"
#include "strands/quads.h"

#define ROWS_AHEAD 8

typedef struct {
    Threads threads;
    GLOBAL float *nodes;
    GLOBAL const float *history;
    GLOBAL float *loads;
    GLOBAL float *loaded;
    GLOBAL const float *frictions; /* only to load segments */
} ContactTables;

FUNC int segment_slot(const Shadow *shadow, int segment)
{
    return shadow->slot + segment * BATCH_WIDTH;
}

FUNC bool is_loaded(const ContactTables *tables, int slot)
{
    return tables->loaded[slot] > 0;
}

FUNC int take_segment(uint32_t *segments)
{
    int segment = lowest_set_bit(*segments);
    *segments &= *segments - 1;
    return segment;
}

FUNC bool is_clear_of_planes(GLOBAL const Touch *touch, int plane_count, Pose pose, float clearance)
{
    for (int i = 0; i < plane_count; i++)
        if (!(plane_distance(touch->planes + i, pose) > clearance))
            return false;
    return true;
}

/* Most segments, most of the time, are still within their balls and have no planes. Finds the
 * others in LANES spans, and which of those have left their balls. */
FUNC void find_suspects(SpanExtent span, const ContactTables *tables, GLOBAL const Anchor *anchors,
                        float clearance, int busy, uint32_t *suspects, uint32_t *strays)
{
    GLOBAL const Lanes *node = ROW((GLOBAL const Lanes *)tables->nodes, NODE_COLUMNS, span.slot);
    Lanes3 b = row_position(node);
    for (int i = 0, slot = span.slot; i < span.edges; i++, slot += BATCH_WIDTH) {
        GLOBAL const float *anchor = (GLOBAL const float *)(anchors + slot);
        fetch_early(anchor + ROWS_AHEAD * BATCH_WIDTH * ANCHOR_WORDS, sizeof(Anchor[LANES]));
        fetch_early(node + ROWS_AHEAD * ROW_SIZE(NODE_COLUMNS), sizeof(Lanes[NODE_TARGET + 1]));
        Lanes4 first = load_quads(anchor, ANCHOR_WORDS),
               last = load_quads(anchor + 4, ANCHOR_WORDS);
        Lanes3 from_a = lanes3_sub(b, lanes3(first.x, first.y, first.z));
        node += ROW_SIZE(NODE_COLUMNS);
        b = row_position(node);
        Lanes3 from_b = lanes3_sub(b, lanes3(first.w, last.x, last.y));
        Lanes radius = lanes_max(last.z - 2 * clearance, lanes_of(0));
        int outside = ~any_lane_less(
            lanes_max(lanes3_dot(from_a, from_a), lanes3_dot(from_b, from_b)), radius * radius);
        int collides = lanes_counted_above(last.w, -1);
        int lanes = (outside & collides) | lanes_counted_above(last.w, 0) |
                    any_lane_less(lanes_of(0), *(GLOBAL const Lanes *)(tables->loaded + slot));
        for (lanes &= busy; lanes;) {
            int lane = take_lane(&lanes);
            suspects[lane] |= 1U << i;
            strays[lane] |= (uint32_t)(outside >> lane & 1) << i;
        }
    }
}

FUNC uint32_t find_near_segments(const Shadow *shadow, const ContactTables *tables, float clearance,
                                 uint32_t suspects, uint32_t strays)
{
    uint32_t near = 0;
    while (suspects) {
        int segment = take_segment(&suspects), slot = segment_slot(shadow, segment);
        int plane_count = shadow_anchor(shadow, segment)->plane_count;
        bool is_near = is_loaded(tables, slot) || strays >> segment & 1;
        if (!is_near) {
            Pose pose = {slot_position(tables->nodes, slot),
                         slot_position(tables->nodes, slot + BATCH_WIDTH)};
            is_near =
                !is_clear_of_planes(shadow_touch(shadow, segment), plane_count, pose, clearance);
        }
        near |= (uint32_t)is_near << segment;
    }
    return near;
}
