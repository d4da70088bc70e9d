/* What the guide kernels and their host share. A guide is a row of beads, one for each joint of a
 * chain, that keeps as near to its curve as metal can. Lengths are in links unless stated. */
#pragma once

#include "lib/uninlined.h"

#include "lib/maths.h"

/* The same for all chains. */
typedef struct {
    float length;   /* of a link, in scene units */
    float rounding; /* how far from a corner the beads start to turn */
    float bend;     /* radians, at a bead */
    float twist;    /* turns, between two beads in a straight line */
    float lean;     /* a link takes this much more guide, times its bend squared */
    float girth;    /* how far a link reaches from its axis */
    float half_width, half_thickness;
    int hinged; /* all links lie one way, so the way that a link faces decides its girth */
    int has_normals, may_tear, has_collider;
    Vec3 up;
} GuideRules;

/* Whether an end is attached to something, so that it may meet the collider head on. */
enum { END_LOOSE, END_FIXED, END_FIXED_IF_TOUCHING };

/* For one curve at one frame. */
typedef struct {
    int first_bead;
    int links;               /* 0 if it has no guide */
    float start, spacing;    /* of the beads' goals along the curve, in scene units */
    float shortest, longest; /* between beads */
    int pinned;
    int ends[2];
} GuidePlan;

/* What a launch does. Nothing, but write the guides out, if all are 0. */
typedef struct {
    int starts, steps;
    /* Or else it is for a subframe, which is `share` of the way from the earlier beads to these.
     * What that leaves wrong is mended in part, and not at all at a whole frame. */
    float share, mending;
} GuideTime;

/* What is kept from frame to frame. Positions are measured from the curve's first point. */
typedef struct {
    Vec3 goal; /* on the curve, or lifted clear of the collider */
    Vec3 away; /* from there */
    Vec3 tangent, normal;
} Bead;

typedef struct {
    int beads, earlier_beads; /* now, and a frame ago */
    int touched[2];           /* its ends began the shot on the collider */
    int still_frames;         /* since its goals last moved */
    float depth;              /* of the bead that is furthest into the collider */
    int crossings;            /* links that pass through it */
} GuideState;

/* A point is clear where its product with the normal is at least the level. Zero is no wall. */
typedef struct {
    Vec3 normal;
    float level;
} Wall;

/* A bead within one solve. */
typedef struct {
    Vec3 goal, at;
    Vec3 before;   /* where the last sweep but one left it */
    Vec3 facing;   /* the normal that it should have, or zero */
    Vec3 curl;     /* the change of direction there */
    Vec3 was;      /* the link that follows it, at the frame before */
    float swing;   /* how far from that it may be */
    float freedom; /* 0 if it is held, else 1 */
    float twist, roll;
    float
        locked; /* 1 or -1 if its joint is one of those whose twist sets how fast the chain spins */
    float least_roll, most_roll;  /* that its joints allow, if no other bead rolls the other way */
    Vec3 spinning;                /* how a move of it adds to the twist that makes the chain spin */
    Vec3 gentlest, gentlest_curl; /* as it was in the try that turned the links least */
    Vec3 old_tangent, old_normal;
    /* What was near it, and near the link that follows it, when it was at `asked`. */
    Vec3 asked;
    Wall own, link;
    float link_share;
    int crosses;
} BeadWork;
