/* The solver steers itself from a block in device memory. The host gives it an errand and queues
 * rounds of launches, each under one of its flags; the last kernel of a round sets up the next. */
#pragma once

#include "strands/tables.h"

enum {
    FLAG_RUNS,     /* another Newton iteration is needed */
    FLAG_BEGINS,   /* it is its step's first, and so: */
    FLAG_LETS_OUT, /* rest lengths change */
    FLAG_LETS_GO,  /* a pin or an edge has let go */
    FLAG_MOVES,    /* the collider moves, or has just stopped */
    FLAG_WATCHES,  /* motion is measured, to see whether the threads are at rest */
    FLAG_COUPLES,  /* threads touch one another, and the next solve is only a trial */
    FLAG_SOLVES,   /* where they can touch, in place of RUNS: the trials are over */
    FLAG_IS_DONE,
    FLAG_COUNT,
};

/* One time step, in scene units. */
typedef struct {
    Vec3 acceleration;   /* gravity, and the drag of the wind on a thread at rest */
    float lead;          /* the step times BDF2's 2/3, or all of it for backward Euler */
    float inverse_last;  /* 1 over the last step's lead; 0 to start from rest */
    float memory;        /* the share of the last step's change that BDF2 repeats */
    float guess;         /* the share of the last step's motion that the first guess repeats */
    float travel;        /* the lead, shortened by drag */
    float inertia;       /* the stiffness of a unit of mass */
    float axial;         /* force for each unit of strain */
    float steadiness;    /* over an edge's length: its least stiffness across itself */
    float way_left;      /* of the leg, at the step's end */
    float frame, middle; /* pins hold if their sum, kept apart for its digits, is before release */
    float let_out;       /* the share of the way from given lengths to rest lengths */
    float tidy_error;    /* a span with more is tidied */
    float tidy_leeway; /* the share of its length that counts as slack, unless it is pretensioned */
    float taut_weight; /* on the error of a pretensioned span */
    /* A look takes no time. It goes back into the last step, by these weights on its motion and on
     * the velocities at its ends, and then only mends strain past `play`. */
    int32_t looks;
    float weights[3], play;
    int32_t rewinds;    /* takes the last step again, from where it started */
    int32_t primes;     /* and keeps the tensions that it found */
    int32_t only_loads; /* a trial solve leaves out every other force, and the pins' motion */
    int32_t marks;      /* drift is measured from this step's start */
    int32_t has_field, has_bend, has_contact, has_breaks, has_weights, has_pairs;
    int32_t keeps_pivots; /* from condensing a span to expanding it */
} SpanStep;

typedef struct {
    float clearance, friction;
    float far_reach; /* of a search from a segment that is in open air */
    float gravity, stiffest;
    float motion; /* the most that any of the collider moves in this step */
    float inertia;
    float gap_share;
    Vec3 fall;         /* how far the step would move a node that starts it at rest */
    int32_t is_solved; /* rather than predicted; set by each launch */
    int32_t looks, primes, counts_crossings;
    int32_t has_weights, has_frictions;
} ContactStep;

typedef enum {
    TASK_CHECK,   /* counts crossings, and solves nothing */
    TASK_ANIMATE, /* takes a leg's substeps */
    TASK_DOZE,    /* likewise, but gives up once the threads are seen to move */
    TASK_SETTLE,
    TASK_RELAX, /* takes substeps in which everything is damped alike */
    TASK_LOOK,
} Task;

typedef struct {
    Vec3 acceleration;
    float middle; /* since the errand's frame */
    int32_t lets_go;
} Substep;

typedef struct {
    int32_t task, substeps;
    float frame, seconds;
    float stop;    /* ends in a look at this share of the leg, if that is below 1 */
    float lead_in; /* if above 0, the history is that of a step this long */
    float drag;
    int32_t has_field, lets_out;
    int32_t only_lets_out; /* and leaves the rest of settling to another errand */
    int32_t is_steady;     /* no force has changed that the host knows of */
    int32_t ends_frame;
    int32_t
        primings; /* times that the first step is taken, with friction stuck, to find its forces */
    int32_t span_count, collider_points; /* no points, if it is still */
} Errand;

typedef struct {
    float size, tolerance;
    float most_yank; /* the error in strain that a step should leave, for each second of it */
    float breaking_tension;
    float settling_gravity; /* never 0 */
    Vec3 gravity, breeze;
} Tuning;

/* A step is sized by its drop, the share of the network's size that a free point would fall. */
typedef struct {
    int32_t steps_let_out, steps_hung;
    float drop, largest_drop;
    float path; /* the sum of the largest moves since the marked pose */
} Settling;

/* Of the conjugate gradients' last iteration. */
typedef struct {
    float energy, curvature;
    float imbalance; /* the forces that are left, over those that may be */
    int32_t trials;
} Gradients;

/* What the host reads when an errand is done. */
typedef struct {
    int32_t steps, iterations, unsolved_rounds; /* of this errand */
    float stretch;
    float overlap; /* between threads, in widths */
    int32_t crossings, broken_segments;
    int32_t converged, touches, is_finite;
    int32_t is_overloaded; /* when it was last watched */
    int32_t is_asleep;     /* at rest, and not solved until something changes */
} Outcome;

typedef struct {
    int32_t flags[FLAG_COUNT];
    SpanStep step;
    ContactStep contact;
    Tuning tuning;
    Errand errand;
    Outcome outcome;
    Settling settling;
    int32_t substep, tick, halvings; /* where the present step starts, and how short it is */
    int32_t iteration, is_seen;
    float seconds;
    float last_seconds, last_lead; /* 0 at rest */
    float collider_travel, collider_way_left;
    float still_seconds; /* since the marked pose; negative if there is none */
    int32_t is_steady, jolted;
    /* Between threads, at the last search: the worst overlap, and whether it must be mended. */
    float overlap;
    int32_t is_tangled;
    int32_t lets_through, has_let_through; /* in this step, and in this errand */
    Gradients gradients;
    uint64_t busy_groups;   /* a bit for each that this iteration solves */
    uint64_t moving_groups; /* in settling: the others are at rest, and take no more steps */
} Control;
