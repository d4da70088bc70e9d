/* How the solver's model and state lie in memory, for its kernels and the host alike.
 *
 * Spans of equal length are batched side by side, one to a lane. A batch has a row for each node,
 * and edge i shares row i. A table is floats by row, then column, then lane, so a CPU loads a
 * column as one vector and a GPU's reads coalesce. A slot is row * width + lane, and a span is
 * batch * width + lane: tables with one row for each batch take spans as their slots.
 *
 * Positions are measured from an origin near the network. */
#pragma once

#include "lib/maths.h"

#define SPAN_MAX_EDGES 32 /* a set of them fits a word */
#define VECTOR_BATCH_WIDTH 8
#define SCALAR_BATCH_WIDTH 32

/* Frames are counted from the simulation's first. These lie before and after them all. */
#define ALWAYS_PAST (-1e30f)
#define NEVER_PAST 1e30f

typedef struct {
    int32_t first_row, edges;
} SpanBatch;

/* What never changes about a slot's node, and about its edge unless `edge` is -1. What only a
 * feature that is off would read is 0. */
typedef struct {
    int32_t point;
    int32_t leader;        /* the nearest pin's point, or its own */
    float mass;            /* of this copy of the node */
    float density;         /* of its edge; the average thread weighs 1 for each unit of length */
    float gap, gap_until;  /* a narrower clearance, and the frame at which its pin lets go */
    int32_t edge, ends[2]; /* its number in the network, and its segment's points */
    float rest, given;     /* its length, and that between the given points */
    float prestrain;
    float cut_after; /* the last frame at which it is joined */
    /* Where the thread runs on without a fork: 2 * the next edge's slot, plus 1 if that points the
     * other way. Otherwise -1. */
    int32_t beyond[2];
} Slot;

#define GROUP_COUNT 64
#define ALL_GROUPS (~(uint64_t)0)

typedef struct {
    float held_until[2];
    int32_t is_used; /* not a repeat that fills a batch */
    int32_t group;   /* see groups.h */
} Span;

/* These go span by span, so that a thread reads the nodes that it solved. */
typedef struct {
    int32_t point;
    int32_t slot;      /* of its node */
    float given_until; /* the last frame at which it is wherever the input says */
} PointPlace;

/* Points are fetched so many places early, and the list has as many to spare. */
#define PLACES_AHEAD 48

/* A node is at START plus SHIFT. START is rounded and SHIFT is small, so edges and velocities keep
 * their digits in single precision. TARGET, which like all below is measured from START, is where
 * it would go if no thread held it. */
enum { NODE_START = 0, NODE_SHIFT = 3, NODE_TARGET = 6, NODE_TENSION = 9, NODE_COLUMNS = 10 };

/* At the step's start. The shift at its end is BASE plus the new velocity times `lead`. The least
 * tension is over the frame so far. */
enum {
    HISTORY_SHIFT = 0,
    HISTORY_VELOCITY = 3,
    HISTORY_BASE = 6,
    HISTORY_LEAST_TENSION = 9,
    HISTORY_COLUMNS = 10,
};

/* The inverse is 0 for a broken edge. The mass is its first node's. */
enum { EDGE_REST, EDGE_INVERSE_REST, EDGE_PRESTRAIN, EDGE_MASS, EDGE_COLUMNS };

/* Only where weights are uneven. A node's mass, its drag for each unit of that as a share of the
 * average thread's, and 1 over its edge's density. */
enum { WEIGHT_MASS, WEIGHT_AIR, WEIGHT_WEAKNESS, WEIGHT_COLUMNS };

/* By span, for one end and then the other: its pin's way over this leg, and when that lets go. */
enum { HOLD_FROM = 0, HOLD_TO = 3, HOLD_UNTIL = 6, HOLD_SIDE = 7, HOLD_COLUMNS = 14 };

/* The force on an edge's second node, and a bound on the stiffness. */
enum { BEND_FORCE = 0, BEND_STIFFNESS = 3, BEND_COLUMNS = 4 };

/* What contact adds to an edge, if its slot is marked as loaded: forces on its nodes, springs from
 * each to the ground, and one between them. */
enum {
    LOAD_FORCE_A = 0,
    LOAD_FORCE_B = 3,
    LOAD_GROUND_A = 6,
    LOAD_GROUND_B = 12,
    LOAD_SPRING = 18,
    LOAD_COLUMNS = 24,
};

/* How the edge after an eliminated node changes: the pivot's L, and over its D the force and the
 * ties to the moves of the next node and of the span's first. */
enum { KEPT_LOWER = 0, KEPT_FORCE = 3, KEPT_NEXT = 6, KEPT_FIRST = 15, KEPT_COLUMNS = 24 };

/* A span as its ends feel it, when they move by a and b:
 *     GROUND a + SPRING (a - b) = FORCE,  GROUND b + SPRING' (b - a) = FORCE.
 * These are not in lanes, as junctions take them one by one. Side b follows a. A block's row is
 * four floats, and the ground's fourth is the force. */
enum { END_GROUND = 0, END_SPRING = 12, END_FLOATS = 24, SPAN_END_FLOATS = 48 };

/* By span. Sizes are the worst in it. */
enum {
    STATUS_IS_USED,
    STATUS_STRETCH,
    STATUS_ERROR, /* the part of the stretch that another iteration could remove */
    STATUS_DEPTH, /* in the collider's clearance, where 1 is on the surface */
    STATUS_MOVE,  /* in this step, squared */
    STATUS_DRIFT, /* from the marked pose, squared */
    STATUS_TENSION,
    STATUS_PIN_TRAVEL, /* over this leg, squared */
    STATUS_CROSSINGS,
    STATUS_BROKEN,
    STATUS_HIGHEST,  /* the least way that any node lies along gravity */
    STATUS_IS_LOOSE, /* its piece has no pin, and has fallen past the collider */
    STATUS_GROUP,
    STATUS_COLUMNS,
};

/* Each junction's move fills four floats. */
#define MOVE_STRIDE 4

/* Widths are powers of two. */
FUNC size_t table_index(int width, int columns, int slot)
{
    size_t lane = (size_t)slot & (size_t)(width - 1);
    return ((size_t)slot - lane) * (size_t)columns + lane;
}
