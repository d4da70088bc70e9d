/* What the packing kernels share with the host. */
#pragma once

#include "lib/maths.h"

/* Eight boxes, each turned to lie flat on what it holds: a tangent ball grazes many upright boxes
 * but few of these. Those of a leaf hold a triangle each, and the others a group each. They are in
 * local units: see PackSpace. */
typedef struct {
    float centres[24],
        axes[3][24]; /* rows of x, y and z; the first is the normal, by the winding */
    float halves[3][8];
    float corners[3][24];       /* only in a leaf */
    int32_t first_child, count; /* only in the others. The last fills the unused lanes too */
    int32_t padding[6];
} BoxGroup;

typedef struct {
    int32_t points[3][8];
} LeafPoints;

/* The groups of both trees are in one array, level by level: the leaves, the twigs that hold them,
 * and so on. Within a level the garment's are first. */
typedef struct {
    int32_t leaf_count, twig_end;
    int32_t root_count, body_roots; /* of these the body's are first. None is a twig */
    int32_t roots[4];
} BoxRoots;

/* Local positions are measured from a point of the garment, and scaled to about 1. */
typedef struct {
    int32_t origin_point;
    float scale;
} PackSpace;

/* Lengths are local. */
typedef struct {
    BoxRoots tops;
    int32_t packet_count, run; /* an item takes `run` packets of eight points in turn */
    float clearance, max_radius, accuracy;
    float slight; /* a radius too small to matter */
    int32_t clamp;
} PackRules;

/* Eight of the garment's triangles. A corner is named by where its angle is, in numbers. */
typedef struct {
    float normals[24]; /* rows of x, y and z */
    float angles[3][8];
    float sides[2][24]; /* from the first corner, in local units */
    float padding[32];
} FaceRows;

enum { FACE_ROWS_NUMBERS = 128, FIRST_ANGLE = 24 };
