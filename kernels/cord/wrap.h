/* What the cord kernels share with their stage. A task is one cord at one frame, or one piece of a
 * cord whose guide is torn. */
#pragma once

#include "lib/bvh.h"

/* Contacts that a cord remembers, to be compared with the next frame's. */
#define CORD_MARKS 32
/* Room for the detours of a route, for each output point. */
#define ROUTE_PER_POINT 4

/* A task's vertices and cells come in runs of this many. */
#define CORD_RUN 8

typedef struct {
    int32_t cord;
    int32_t closed; /* then its last point repeats its first, and is not returned */
    int32_t first_guide_point, guide_count;
    int32_t first_point, point_count;
    int32_t first_vertex, vertex_room, first_route; /* in the working memory */
    int32_t frame_tasks;                            /* their count, in a frame's first; else 0 */
    int32_t spare_points;                           /* kept back for an extension */
    int32_t band_links; /* at its finest. More would only slide more slowly */
    int32_t pose;       /* which copy of the BVH */
    Vec3 origin;        /* all the work is measured from here */
    float skin;         /* the least clearance that single precision can keep */
    float radius, width;
    float stiffness, rest_length, elasticity;
    Vec3 start_normal, end_normal; /* zero unless the guide gives them */
    Vec3 rest_tangent, rest_normal;
    float hand;            /* of the guide, which a mirror reverses */
    float first_u, u_span; /* over its own length, however that is stretched */
    float u_rate;          /* for each unit of length, if it pays out instead; else 0 */
    /* A tightened band stays within `leash` of where it was in an earlier frame. */
    int32_t earlier_task, earlier_route; /* -1 if it was not there */
    Vec3 earlier_origin;
    float leash;
} CordTask;

/* Where a cord rests on the mesh: on the edge between two of its points. */
typedef struct {
    Vec3 outward;
    int32_t from, to; /* `from` is -1 for no contact */
    float along;
} CordContact;

typedef struct {
    CordContact contact;
    int32_t point;
} CordMark;

typedef enum { GUIDE_CLEAR, GUIDE_CRAMPED, GUIDE_CROSSES } GuideTrouble;

/* The parts of a cord's making, in order. A launch may stop in any: see work.h. */
typedef enum {
    ROUTE_START,
    ROUTE_FOLLOW,
    GROW_START,
    GROW_FOLLOW,
    GROW_CLOSE,
    GROW_END,
    RIBBON_START,
    RIBBON_WISH,
    RIBBON_ROLL,
    RIBBON_MEASURE,
    RIBBON_LOWER,
    RIBBON_END,
    FINISH_START,
    FINISH_EXTEND,
    FINISH_MEASURE,
    FINISH_CHECK,
    FINISH_FILL,
    FINISH_CHECK_EDGES,
    FINISH_END,
} CordPhase;

#define ROUTE_MAX_SPLITS 24

/* The places that a route has yet to reach, the nearest last. */
typedef struct {
    int32_t pending;
    Vec3 goals[ROUTE_MAX_SPLITS];
} Detours;

typedef struct {
    int32_t most_vertices;
    float stiffness;
    float step;      /* of the target, for a stiff cord */
    float overshoot; /* the least between contacts that are close together */
    Vec3 target;
    Vec3 head; /* where stiffness has drawn the cord, ahead of its last vertex */
    int32_t steps_ahead;
    int32_t steps_done; /* along this segment of the route */
    int32_t unsliced;   /* the last segment that a string could not sweep all at once */
    int32_t laps;       /* that a loop has done */
    int32_t join;       /* the vertex at which it closes */
} Growth;

typedef struct {
    float spacing;       /* of its beads */
    int32_t has_settled; /* in this spell */
    int32_t has_strayed; /* beyond its leash */
} Tightening;

typedef struct {
    Vec3 axis;        /* along which the winding advances */
    float shown;      /* the length that will not be cut off */
    int32_t is_busy;  /* it has strands to part, or has not come to rest */
    int32_t has_work; /* that is so of any cord in its frame */
    float sunk;       /* how far off a strand may be that it has yet to pass through */
    float reach;      /* of searches for other strands, in its whole frame */
} Parting;

typedef struct {
    float least, caution;
    int32_t is_limited;
} Lowering;

typedef struct {
    Vec3 heading;
    float length, nearest;
} Finishing;

/* What a step keeps from one launch to the next. */
typedef struct {
    int32_t phase, next, round;
    int32_t fuel; /* below 0 if it stopped for want of it */
    union {
        Detours detours;
        Tightening tightening;
        Growth growth;
        Parting parting;
        Lowering lowering;
        Finishing finishing;
    } of;
} CordWork;

typedef struct {
    CordWork work;
    int32_t route_count, vertex_count;
    int32_t trouble;
    Vec3 trouble_place;
    int32_t coarsened; /* it had too few points for every contact */
    int32_t contacts, crossings;
    float path_length, extension, length, shortfall;
    float penetration, overlap;
    int32_t mark_count;
    CordMark marks[CORD_MARKS];
} CordOutcome;

typedef struct {
    Vec3 point, normal;
    float along; /* the length before it */
    CordContact contact;
} CordVertex;

/* A node of a chain of springs: see springs.h. */
typedef struct {
    Vec3 pull, value;
    float weight, link;
} Spring;

/* The point `along` a segment must move by `depth` along `direction`, against the point
 * `other_along` another. It may come closer if that is negative. */
typedef struct {
    int32_t task, other; /* whose segment, and which; -1 for none */
    float along, other_along;
    float distance, depth;
    float share; /* of the move that falls to this segment */
    Vec3 direction;
} Touch;

/* A plane that the ends of a segment keep in front of. */
typedef struct {
    Vec3 position, normal;
} Wall;

#define COIL_TOUCHES 4

/* A vertex and the segment after it, while strands are parted. */
typedef struct {
    Spring spring;
    Vec3 grown, anchor;    /* the vertex as it was at first, and when it last looked about */
    Vec3 outward;          /* the mesh's normal if it lies on it, fading to zero as it leaves */
    Vec3 home, doubt;      /* its place on the guide, and how far off that may be */
    Vec3 heading, winding; /* the guide's direction about there, and the axis that it turns on */
    float on_guide;        /* roughly where that is, in samples */
    Vec3 facing;           /* a ribbon's normal, smoothed */
    float headroom;        /* and the most that it may be lifted */
    Vec3 level_side;       /* the way across it before it leaned, */
    float lean;            /* and the slope of that lean */
    float edge_lifts[2];   /* that its segment needs, to lie on the ribbons under it */
    float clearance;       /* that the segment had from the mesh when it last looked, */
    float drift;           /* and how far it has moved since */
    int32_t touch_count, wall_count;
    Touch touches[COIL_TOUCHES];
    Wall walls[2];
} Coil;

/* Eight segments, as other strands see them. */
typedef struct {
    float starts[24], spans[24]; /* rows of x, y and z */
    float alongs[8], lengths[8];
    int32_t task, first, lanes;
} CordRun;

/* A cross-section of a ribbon, while it is lowered. */
typedef struct {
    Spring spring;
    Vec3 raised, down, side; /* where it starts, and its axes there */
    float room, drop, sag;
    int32_t hull;
} Rung;

typedef union {
    Spring spring;
    Coil coil;
    Rung rung;
} CordCell;

/* Item i of a launch does task `first_task` + i. */
typedef struct {
    int32_t first_task;
    BvhPoses poses;
    int32_t tighten, are_lowered;
    int32_t fuel;     /* for each item: roughly, searches of the mesh */
    int32_t are_made; /* so finishing only writes them out */
    int32_t resumes;  /* the launch before was of the same step */
    /* Each frame has a tree of boxes over its runs, in which node n's first child is 8 n + 1. The
     * runs follow its `frame_nodes` nodes in that numbering. */
    int32_t frame_runs, frame_nodes;
} CordBatch;
