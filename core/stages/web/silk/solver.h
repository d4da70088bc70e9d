/* The silk solver's model and state, and what its files call in each other. */
#pragma once

#include "geometry/bvh_collider.h"
#include "silk/measure.h"
#include "silk/watch.h"
#include "stages/web/silk/silk.h"

typedef struct {
    DeviceCollider tree;
    Buffer *points;
} ColliderPose;

typedef struct {
    bool exists, moves;
    int point_count;
    ColliderPose before, after; /* one step apart; the same if it is still */
    Buffer *from, *to;          /* its points at the leg's ends */
    Buffer *surfaces, *sweep, *sweep_strips;
} SilkCollider;

typedef struct {
    BaseStep step;
    double first_event;                /* the last frame before anything lets go */
    const BaseNode *host_nodes;        /* for the threads' model */
    Buffer *nodes, *edges, *colours;   /* the model */
    Buffer *edge_offsets, *node_edges; /* and each node's edges */
    Buffer *team_offsets, *team_nodes; /* and each team's nodes */
    Buffer *fates, *node_works, *edge_works, *blended;
} SilkBase;

typedef struct {
    struct Coupling *coupling;
    Buffer *builds, *child_offsets, *child_ends; /* the model, once silk_threads_couple() ran */
    Buffer *flags, *stretches, *havens, *walls, *pulls, *sizes, *rests; /* the state */
    Buffer *joints;
    Buffer *taut;   /* lists of the threads that hold base curves back, from the watch */
    int first_lazy; /* from this thread on, only chains have anything in `points` */
    bool is_usual;  /* all threads have USUAL_SEGMENTS */
    Buffer *tears;  /* first, whether any of their parents may be torn */
} SilkThreads;

enum { ALARM_STRAINED = 1, ALARM_STRUCK = 2 };

/* The host's part of the state. */
typedef struct {
    int32_t alarms; /* all so far; any disturbs the web */
    int32_t has_simulated, has_followed, has_woken, has_pulls;
    int32_t is_used; /* the buffers are no longer as they were made */
    /* A calm web's last generation waits for its step until the frame is written or the next one
     * begins, which saves a pass over it. So must the census. */
    int32_t owes_step, owes_note, is_note_kept;
    float note_frame;
    SilkStep owed_step;
} SilkProgress;

struct SilkSolver {
    StageContext *context;
    Simulation *simulation;
    const ThreadTable *table;
    SilkSettings settings;
    SilkStep step; /* all that is the same for every step */
    int substeps;

    SilkCollider collider;
    SilkBase base;
    SilkThreads threads;
    Buffer *points, *spare_points, *velocities, *torn;
    SilkProgress progress;

    double from, to; /* the leg */
    Buffer *given_from, *given_to;
    Gusts gusts;
    bool has_gusts;
    Buffer *gust_buffer, *offsets, *indices;
    Alarm alarms[STRIPS];
    Buffer *alarm_buffer, *holds, *pushes;
    bool is_taut; /* in this leg */

    Census censuses[2]; /* the kept one and the tallied one, once downloaded */
    Buffer *census_strips, *kept_buffer, *tallied_buffer, *census_buffer;
    Array loose;
};

/* For the kernels' OBSTACLE_PARAMETERS. */
#define OBSTACLE_ARGUMENTS(collider)                                                             \
    (collider)->before.tree.nodes, (collider)->before.tree.leaves, (collider)->after.tree.nodes, \
        (collider)->after.tree.leaves, (collider)->before.points, (collider)->after.points,      \
        (collider)->surfaces

static inline void silk_keep(const SilkSolver *silk, const char *name, Buffer **buffer,
                             size_t count, size_t size)
{
    size_t bytes = (count ? count : 1) * size;
    *buffer = device_scratch(silk->context->device, bytes);
    stage_keep_buffer(silk->context, name, buffer, bytes);
}

static inline Buffer *silk_unfilled(const SilkSolver *silk, size_t count, size_t size)
{
    count = count ? count : 1;
    return device_output(silk->context->device, arena_unfilled(silk->context->scratch, count, size),
                         count * size);
}

/* For state that is written before it is read, and mostly never. */
static inline void silk_keep_unfilled(const SilkSolver *silk, const char *name, Buffer **buffer,
                                      size_t count, size_t size)
{
    if (stage_state_is_stored(silk->context)) {
        silk_keep(silk, name, buffer, count, size);
        return;
    }
    *buffer = silk_unfilled(silk, count, size);
    stage_keep_buffer(silk->context, name, buffer, count * size);
}

/* No buffer is empty. */
static inline Buffer *silk_upload(Device *device, const void *items, int count, size_t size)
{
    return count ? device_input(device, items, (size_t)count * size) : device_scratch(device, size);
}

/* silk.c. Between two shares of the leg. It leaves the points as they were in `spare_points`. */
SilkStep silk_begin_step(SilkSolver *silk, double from, double to);
void silk_clear(const SilkSolver *silk, Buffer *buffer, int count, size_t size);

/* collider.c */
bool silk_collider_new(SilkSolver *silk, Error *error);
/* Poses `after` at the start of the leg, and finds its sweep. */
void silk_collider_aim(SilkSolver *silk);
/* `after` becomes `before`, and is posed at a share of the leg. */
void silk_collider_move(SilkSolver *silk, float share);

/* base.c and threads.c. A step goes from `spare_points` to `points`. */
bool silk_base_new(SilkSolver *silk, Error *error);
void silk_base_step(SilkSolver *silk, SilkStep step);
bool silk_threads_new(SilkSolver *silk, Error *error);
/* Before a step that is coupled. Most webs never take one. */
void silk_threads_couple(SilkSolver *silk);
void silk_threads_step(SilkSolver *silk, SilkStep step);
/* Leaves the step of those from `first_lazy` on to the next call, or to silk_threads_write(). */
void silk_threads_step_parents(SilkSolver *silk, SilkStep step);
void silk_threads_catch_up(SilkSolver *silk);
void silk_threads_measure(SilkSolver *silk, Measuring measuring);
/* All the points, of which the first `kept` are in `silk->points`, and the tears of the rest.
 * `torn` and `loose` are NULL if nothing can tear. */
void silk_threads_write(SilkSolver *silk, int kept, Buffer *points, Buffer *torn, Buffer *loose,
                        bool is_cleared);

/* census.c */
void silk_census_new(SilkSolver *silk);
/* Takes any step that is owed, and then any census. */
void silk_catch_up(SilkSolver *silk);
