/* Some of a web's segments, to be searched by place or drawn by length. */
#pragma once

#include "geometry/bvh.h"
#include "geometry/geometry.h"
#include "web/segment.h"

typedef struct {
    int count;
    Segment *items;
    size_t capacity;
} Segments;

/* Check arena_ok(). */
void segments_add(Segments *segments, Segment segment, Arena *arena);
void segments_add_curve(Segments *segments, const IndexLists *curves, int curve, Arena *arena);

/* The same, without those between points that coincide. */
void segments_add_distinct(Segments *segments, Polyline line, int curve, float grain, Arena *arena);

/* Leaves out those whose two points are `torn`, which may be NULL. */
void segments_drop_torn(Segments *segments, const IndexLists *curves, const int32_t *torn);

static inline const int32_t *segment_points(const IndexLists *curves, Segment segment)
{
    return index_list(curves, segment.curve) + segment.place;
}

static inline float segment_length(const IndexLists *curves, Segment segment, const float *points)
{
    const int32_t *ends = segment_points(curves, segment);
    return vec3_distance(vec3_load(points, ends[0]), vec3_load(points, ends[1]));
}

/* As a tree takes it: with its last point repeated. */
static inline void segment_triangle(const IndexLists *curves, Segment segment, int32_t *corners)
{
    const int32_t *ends = segment_points(curves, segment);
    corners[0] = ends[0];
    corners[1] = corners[2] = ends[1];
}

/* Segment i is triangle i. */
bool segments_tree(const Segments *segments, const IndexLists *curves, const float *points,
                   Arena *arena, BvhTree *tree, Error *error);

/* Fills the table that draw_share() takes, and returns their sum. */
double shares_from_weights(const float *weights, int count, uint32_t *shares);

/* That table for drawing segments by length, and their length in all. */
bool segments_shares(const Segments *segments, const IndexLists *curves, const float *points,
                     Arena *arena, uint32_t **shares, double *length, Error *error);
