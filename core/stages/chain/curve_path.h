/* Lays out one curve's spans through its waypoints. */
#pragma once

#include "chain/curve.h"

/* A span round a cylinder is this many runs of arc, line and arc; any other is one. */
#define WRAP_RUNS 4
#define PIECES_PER_RUN 3

/* A turn round a cylinder, from one waypoint to the next. */
typedef struct {
    Vec3 axis;
    float angle;
} Wrap;

/* One waypoint of one curve. */
typedef struct {
    /* Given. The normal is a unit vector or zero. */
    Vec3 point, normal;
    float twist, radial, slack;
    bool hangs;
    /* Found by path_shape(). */
    Vec3 outward; /* from its cylinder */
    Wrap wrap;
    Vec3 tangent;
    float reach;  /* the furthest from it that its arcs' corners may lie */
    Vec3 carried; /* the first normal, brought here without twisting */
    float along;  /* the curve */
    /* Found by path_roll(), in turns from `carried`. */
    float roll;
} Knot;

/* What a waypoint keeps from the whole frame before, so that its roll is continuous in time. */
typedef struct {
    Vec3 normal, across; /* as given, and its last usable part at right angles to the curve */
    float lead;          /* its roll, less that of the previous waypoint with a normal */
    bool flipped;        /* the curve has swung through its normal an odd number of times */
    bool known;
} KnotMemory;

typedef struct {
    int span_count; /* there is one more knot; a closed curve's last repeats its first */
    bool closed;
    float roundness;
    Vec3 up;
    Knot *knots;
    Span *spans;
    SpanPiece *pieces;
    int pieces_per_span;
} Path;

/* Finds the knots' tangents. */
void path_aim(const Path *path);

/* Fills in the spans' shapes, given a normal at right angles to the first knot's tangent. */
void path_shape(const Path *path, Vec3 normal);

/* Fills in the spans' rolls, and changes `memories` only if asked to. */
void path_roll(const Path *path, KnotMemory *memories, bool remember);
