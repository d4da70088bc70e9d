/* The solver's model and state, and what its files call in each other. */
#pragma once

#include "strands/control.h"
#include "strands/fields.h"
#include "strands/layout.h"

#define MOST_STATE_PARTS 16

/* Substeps in which threads are watched, to see whether they are at rest. */
#define DOZE_SUBSTEPS 48

/* Of the network's size: rounding would blur contact at any less. */
#define THINNEST 1e-4

/* The pivots of more edges would take longer to fetch than to find again. It decides the rounding.
 */
#define MOST_EDGES_KEPT 32768

typedef struct {
    Buffer *offsets, *indices;
    int count;
} DeviceLists;

/* Sorted. */
typedef struct {
    int count;
    double *frames;
} Events;

typedef struct {
    Buffer *batches, *spans, *slots, *places, *points, *moves_a, *moves_b;     /* the model */
    Buffer *control, *nodes, *history, *edges, *holds, *marks, *status, *torn; /* the state */
    Buffer *substeps, *shares, *groups, *kept, *field, *bends, *loads, *loaded, *ends, *travels;
    Buffer *overloads, *snapped, *loose, *weights;
    Buffer *all_loads, *all_loaded, *trial_moves; /* the collider's loads, and the threads' own */
    DeviceLists junction_ends;                    /* 2 * span + side */
    DeviceLists point_edges;                      /* their slots */
    DeviceLists unpinned;                         /* each such piece's spans */
} SolverBuffers;

/* The host's part of the state. */
typedef struct {
    double frame;
    double phases[GUST_WAVES];
    int released, detached; /* how many of those events are past */
    Vec3 acceleration;      /* in the last substep */
    float lead_in;
    bool has_field;
    StrandStatus status;
} Progress;

/* The average thread weighs 1, and catches 1 of the air, for each unit of length. */
typedef struct {
    float *densities, *girths; /* by edge */
    float *loads, *sails;      /* by node, besides its threads' */
    double heaviest_load, heaviest_piece;
    double mean_width;
    bool are_uneven;
} Weights;

typedef struct Contact Contact;
typedef struct Pairs Pairs;

struct Strands {
    StrandNetwork given;
    StrandSettings settings;
    Device *device;
    Arena *arena;
    Network network;
    Weights weights;
    Layout layout;
    Junctions junctions;
    Contact *contact; /* NULL without a collider */
    Pairs *pairs;     /* NULL without self-contact */

    /* In scene units. */
    Vec3 origin, down;
    double standard_gravity, gravity, axial;
    Events releases, detachments;

    SolverBuffers buffers;
    int part_count;
    StrandStatePart parts[MOST_STATE_PARTS + 1];
    Progress progress;

    /* The host's sides of buffers. */
    Control control;
    Substep *substeps;
    int32_t *loose;

    double usual_rounds; /* only decides how much is queued at once */
};

static inline bool solver_resists_turning(const Strands *strands)
{
    return strands->settings.bend > 0 || strands->settings.eddy > 0;
}

static inline int solver_span_items(const Strands *strands)
{
    return strands->layout.span_count / strands->layout.lanes;
}

static inline bool solver_keeps_pivots(const Strands *strands)
{
    return strands->junctions.spans_meet && strands->network.edge_count <= MOST_EDGES_KEPT;
}

static inline bool solver_can_break(const Strands *strands)
{
    return strands->settings.tear > 0 || strands->given.detach;
}

/* Frames as the kernels count them. */
static inline float solver_frame(const Strands *strands, double frame)
{
    return (float)clamp_d(frame - strands->settings.frame, ALWAYS_PAST / 4, NEVER_PAST);
}

/* model.c */
bool solver_describe_slots(const Strands *strands, Slot *slots, Error *error);

/* weights.c */
bool weights_find(Strands *strands, Error *error);
bool weights_to_device(Strands *strands, const Slot *slots, Error *error);
void weights_correct_prediction(Strands *strands);

/* tables.c */
bool solver_make_tables(Strands *strands, Error *error);
DeviceLists solver_lists(Device *device, const IndexLists *lists);
/* Makes a buffer that is part of the state. */
void solver_keep(Strands *strands, const char *name, Buffer **buffer, size_t bytes);

/* advance.c: gravity, and the drag of the wind on a thread at rest. */
Vec3 solver_acceleration(const Strands *strands, double frame);

/* errand.c: runs one to its end, and updates the status. */
bool solver_run(Strands *strands, Errand errand, Error *error);

/* breaks.c: the first queues what follows a frame, and the second what comes before one. */
void solver_tear(Strands *strands);
void solver_detach(Strands *strands);

/* gusts.c: fills the field for the coming frame, and says whether there is one. */
bool solver_set_field(Strands *strands, Buffer *pushes);

/* pairs.c */
bool pairs_new(Strands *strands, Error *error);
/* The next three do nothing without self-contact. */
void pairs_start(Strands *strands);
/* Adds the threads' loads on one another to the collider's. */
void pairs_touch(Strands *strands, bool is_solved);
/* How far along gravity the threads may hang. */
float pairs_lowest(const Strands *strands);
/* The first follows each trial solve, and the second all those of a round. */
void pairs_couple(Strands *strands);
void pairs_end_trials(Strands *strands);

/* contact.c. All but the first do nothing without a collider. */
bool contact_new(Strands *strands, Error *error);
void contact_start(Strands *strands);
/* Starts the collider on its way to a frame, and returns how many of its points may move. */
int contact_aim(Strands *strands, double frame);
/* The tree was left in the pose of this frame; NaN for none. */
void contact_note_pose(Strands *strands, double frame);
/* Sets each segment's clearance; `resets` also forgets which side of the collider it came from. */
void contact_set_gaps(Strands *strands, bool resets);
void contact_move(Strands *strands);
/* Sets the loads for the next iteration, and the depths and crossings in the table of status. */
void contact_touch(Strands *strands, bool is_solved);
/* How far along gravity the collider reaches at the first frame. */
float contact_lowest(const Strands *strands);
