/* The solver's state, and what its files call in each other. */
#pragma once

#include "strands/fields.h"
#include "strands/layout.h"
#include "strands/spans.h"

/* The host repeats the kernels' prediction for a pin, to know how far it has still to move. */
typedef struct {
    int32_t junction, point;
    double release;
    Vec3d from, to; /* over this frame */
    Vec3d position, last_position;
} Pin;

typedef struct {
    double *host;
    Buffer *buffer;
} Table;

typedef struct {
    Buffer *batches, *junctions_a, *junctions_b, *moves, *history, *field, *bends, *loads, *loaded;
    Buffer *slot_nodes, *point_slots, *points, *pushes, *waves, *beyond, *least_tensions;
} SolverBuffers;

typedef struct Contact Contact;

struct Strands {
    StrandNetwork given;
    StrandSettings settings;
    Device *device;
    Arena *arena;
    Network network;
    Layout layout;
    Junctions junctions;
    Contact *contact; /* NULL without a collider */

    /* In scene units. */
    Vec3d down;
    double standard_gravity, gravity, axial;

    int pin_count;
    Pin *pins;
    bool *held; /* by junction */
    int follower_count;
    int32_t *followers; /* points that are pinned or on no edge */
    const float *given_points;

    Table nodes, edges, ends, status_table;
    SolverBuffers buffers;
    GustWave waves[GUST_WAVES];
    int32_t *beyond;
    float *least_tensions, *torn_frames;

    double frame;
    double last_seconds, last_lead; /* of the last step; 0 at rest */
    bool jolted;                    /* something has let go since */
    StrandStatus status;
};

/* step.c */
typedef struct {
    double seconds;
    double progress; /* through the frame, at the step's end */
    Vec3d acceleration;
    double drag;
    bool is_seen; /* ends on a whole frame */
    bool has_field;
    bool from_rest; /* forgets all velocity */
    bool rewinds;   /* replaces the last step */
} StepPlan;

typedef struct {
    int iterations;
    bool converged; /* as far as stretch goes */
    bool is_finite;
} StepOutcome;

bool solver_step(Strands *strands, const StepPlan *plan, StepOutcome *outcome, Error *error);
bool solver_diverged(const Strands *strands, Error *error);

/* tables.c */
bool solver_make_tables(Strands *strands, Error *error);
Vec3d solver_given_position(const Strands *strands, int node);
/* Puts a node back there, in the host's table. */
void solver_reset_slot(Strands *strands, int slot);
double solver_given_length(const Strands *strands, int edge);
/* Uploads rest lengths this share of the way from the given points' to the true ones. */
void solver_set_edges(Strands *strands, double share);
bool solver_is_broken(const Strands *strands, int edge);

/* breaks.c: after a frame, and before one. */
bool solver_tear(Strands *strands, Error *error);
void solver_detach(Strands *strands);

/* gusts.c: fills the field for the coming frame, and says whether there is one. */
bool solver_set_field(Strands *strands, const float *pushes);

/* contact.c; only with a collider. */
bool contact_new(Strands *strands, Error *error);
/* Forgets which side of the collider each segment came from. */
bool contact_restart(Strands *strands, Error *error);
/* After a pin or an edge has let go. */
void contact_set_gaps(Strands *strands, bool resets_shadows);
void contact_begin_frame(Strands *strands);
void contact_move(Strands *strands, double progress);
/* Sets the loads for the next iteration, and the depths and crossings in the table of status. */
void contact_touch(Strands *strands, const SpanStep *step, bool is_solved, bool counts_crossings);
int contact_crossings(const Strands *strands);
/* How far down the collider reaches. */
double contact_lowest(const Strands *strands);
