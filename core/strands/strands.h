/* Simulates a network of threads that barely stretch: cobwebs, and a bridge's ropes.
 *
 *     StrandSettings settings = strand_settings(shot);
 *     strands_new(&network, &settings, device, arena, &strands, error);
 *     strands_settle(strands, error);                        // optional
 *     for each later frame:
 *         strands_advance(strands, &(StrandFrame){.points = pins_at_that_frame}, error);
 *         strands_read(strands, points, error);
 *
 * Everything is in scene units and seconds, and every thread weighs the same for its length. The
 * solver lives in the arena and on the device until the stage ends. */
#pragma once

#include "base/shot.h"
#include "compute/device.h"
#include "geometry/geometry.h"

#define STANDARD_GRAVITY 9.81 /* m/s² */

/* Borrowed for the solver's life. A segment is named by the place of its first point in
 * curves.indices, so arrays by segment have an unused item at the end of each curve. */
typedef struct {
    int point_count;
    const float *points; /* at the first frame, at rest */
    IndexLists curves;   /* joined where they share a point; any number of loops and pieces */
    /* These may be NULL. */
    const double *rest_lengths; /* by segment; else as in `points` */
    const int32_t *pins;        /* by point: not 0 where it follows StrandFrame.points */
    const float *release;       /* by point: the last frame at which its pin holds */
    const float *detach;        /* by point: the last frame at which its threads are joined */
    const Geometry *collider;   /* faces, sampled at whole frames */
} StrandNetwork;

typedef struct {
    const Shot *shot;
    double frame;     /* of StrandNetwork.points */
    double stretch;   /* the tolerance: 0.01 is 1% */
    int substeps;     /* in a frame; 0 lets the solver choose */
    double gravity;   /* in m/s², unlike the rest */
    double drag;      /* acceleration for each unit of the air's speed past a thread */
    double bend;      /* at 1, a thread can hold out about a twentieth of the network's size */
    Track wind;       /* with no values, still air */
    Track turbulence; /* the gusts' root mean square speed; with no values, none */
    double gust_size; /* of the largest gusts; 0 lets the solver choose */
    double clearance; /* from the collider; 0 lets the solver choose */
    double friction;
    double tear; /* a thread breaks under the standard weight of this much of itself; 0 never */
} StrandSettings;

/* The defaults, at the shot's first frame: 1% stretch, standard gravity and little else. */
StrandSettings strand_settings(const Shot *shot);

typedef struct Strands Strands;

bool strands_new(const StrandNetwork *network, const StrandSettings *settings, Device *device,
                 Arena *arena, Strands **strands, Error *error);

/* With the solver's choices filled in. */
const StrandSettings *strands_settings(const Strands *strands);

/* Lets the threads out to their rest lengths and hangs them at rest in still air; no time passes.
 * A piece with no pin stays as it is, unless it lands on the collider. */
bool strands_settle(Strands *strands, Error *error);

typedef struct {
    /* Every point at the frame's end, read only where it is pinned or on no curve. Pins get there
     * in a straight line. Borrowed until the next frame; NULL if nothing has moved. */
    const float *points;
    const float *pushes; /* an acceleration for each point throughout the frame, or NULL */
} StrandFrame;

/* Simulates one frame. Missing the tolerance is not a failure: see strands_status(). */
bool strands_advance(Strands *strands, const StrandFrame *frame, Error *error);

/* Writes every point. Pins are exactly where they were put. */
bool strands_read(Strands *strands, float *points, Error *error);

typedef struct {
    /* Of the present state. */
    double stretch;      /* the largest change in an unbroken segment's length, as a share of it */
    int crossings;       /* segments that pass through the collider */
    int broken_segments; /* detached or torn */
    int pins;            /* that still hold */
    /* Set by strands_settle(). */
    bool at_rest;
    int loose_pieces; /* that it left as they were */
    /* Since the start. */
    int64_t steps, iterations;
} StrandStatus;

StrandStatus strands_status(const Strands *strands);

/* By point: the first whole frame at which it is an end of a broken segment, or infinity. A segment
 * is broken exactly when both of its points are. */
const float *strands_torn_frames(const Strands *strands);
