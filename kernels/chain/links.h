/* What the link kernels and their host share.
 *
 * Lengths are in links (the mean inner length) and rolls in turns. Arc lengths are whole numbers of
 * ticks, so that their sums do not depend on how the links are shared out between items. */
#pragma once

#include "chain/piece.h"

#define TICKS_PER_LINK 16777216
#define LINKS_PER_TICK (1.0f / TICKS_PER_LINK)
#define MAX_LINK_MODELS 4
#define MAX_LINK_ROUNDS 256
#define MAX_CHAIN_LINKS 10000000 /* so that floats count them exactly */

/* A curve may be this many links short of a whole number, and still count as that number. */
#define FIT_ALLOWANCE 1e-3f

/* The cosine of the bend between links on a circle of a little under three links' radius. */
#define TIGHT_BEND_COSINE 0.942f

/* An item takes a tile of links, and looks at one joint before them and two after. */
#define TILE_LANES(vector_items) ((vector_items) ? 64 : 8)
#define TILE_LINKS(vector_items) (TILE_LANES(vector_items) - 3)

typedef struct {
    float length;   /* of one link, in scene units */
    float rounding; /* how far from a corner the track starts to turn */
    float grain;    /* in scene units, for points_coincide() */
    float max_slide;
    float max_bend;   /* radians; to lay tracks, 0 if their `overbend` is not wanted */
    float joint_roll; /* from each link to the next */
    int hinged;       /* a joint has one pivot, and not one in either link */
    int model_count;
    float spans[MAX_LINK_MODELS];   /* between a link's two pivots */
    float offsets[MAX_LINK_MODELS]; /* between its first pivot and the previous link's last */
} LinkShapes;

/* The list of points that a track is laid on: a curve, or a piece of its guide. */
typedef struct {
    int first, count; /* among the indices */
    int first_piece;
    int guided;
} TrackSource;

/* A curve with its corners rounded, in pieces whose origins are measured from its start. */
typedef struct {
    int64_t length; /* in ticks */
    int first_piece, piece_count;
    Vec3 start, end; /* in scene units */
    Attitude attitude;
    Vec3 normal;      /* of the first piece */
    float extent;     /* the largest coordinate of any piece */
    float first_roll; /* of the curve's first usable normal */
    float confidence; /* in that: 0 if it has none, or they lie along it */
    float twist;      /* of its normals from end to end, or what a loop needs to close */
    float least_rate, greatest_rate; /* of that twist over any one link */
    float sharpest_twist;            /* between two neighbouring points */
    float lead;                      /* from a loop's start to the middle of its first corner */
    float rounded_off;               /* how much longer the curve is */
    float overbend;                  /* the most radians that it turns beyond what joints can */
    int closed;
} ChainTrack;

/* Where a chain's tiles and links are in the arrays that all chains share. */
typedef struct {
    int first_tile, first_link, capacity;
} ChainSlots;

/* Which of the pieces' links a link is. One that is lost waits on a neighbour. */
typedef struct {
    int link;
    int lost, turned_over;
} LinkSource;

/* Extra slide or twist for each joint, crowded towards either end. It sums to nothing. */
typedef struct {
    float near, far;
} Crowding;

/* What the host decides for one chain at one frame. */
typedef struct {
    int64_t shift; /* of the first joint along the track, in ticks */
    int count;
    int pinned;
    int from_end;    /* a free chain is laid back from its track's end */
    int first_shown; /* links before this are hidden */
    int shown;       /* and from this on; if 0, those that do not fit */
    int first_model;
    float tight_cosine; /* of a bend that is reported */
    float roll;         /* of the first link */
    float twist;        /* at each joint, beyond its quarter turn */
    float follow;       /* how much of the unevenness in the normals' twist the links take up */
    Crowding crowded_slide, crowded_twist;
} ChainPlan;

typedef struct {
    int64_t shift;
    int rounds, converged;
    int joined;    /* a loop whose last link reaches its first */
    int visible;   /* links */
    int slide;     /* ticks at every joint... */
    int spare;     /* ...and one more at this many */
    float overrun; /* of a pinned chain past its end; negative if it falls short */
    /* Measured as the links are placed. */
    float gap, bend_cosine;
    int tight_joints;
} ChainState;

typedef struct {
    int64_t excess;        /* summed over its links */
    int64_t excess_before; /* summed over the chain's earlier tiles */
    float gap, bend_cosine;
    int tight_joints;
    int unused;
} TileState;

/* Takes up the length that a pinned chain has to spare, as far as its joints allow. */
FUNC void set_slide(ChainState *state, int64_t spare, int count, float max_slide)
{
    int64_t most = (int64_t)(max_slide * TICKS_PER_LINK) * count;
    int64_t taken = spare < 0 ? 0 : spare > most ? most : spare;
    state->slide = (int)(taken / count);
    state->spare = (int)(taken % count);
    state->overrun = (float)(spare - taken) * LINKS_PER_TICK;
}

/* Where a joint is `far` of the way along its chain, and `near` is the rest. For one float or
 * eight. */
#define CROWDING_AT(crowding, near_, far_)                         \
    ((crowding).near * (4.0f * (near_) * (near_) * (near_)-1.0f) + \
     (crowding).far * (4.0f * (far_) * (far_) * (far_)-1.0f))

/* Its integral from the start. */
#define CROWDING_UP_TO(crowding, near_, far_)                           \
    ((crowding).near * (near_) * (1.0f - (near_) * (near_) * (near_)) + \
     (crowding).far * (far_) * ((far_) * (far_) * (far_)-1.0f))
