/* A stage reads geometries and parameters, and writes geometries and a report. */
#pragma once

#include "base/param.h"
#include "base/report.h"
#include "base/shot.h"
#include "compute/device.h"
#include "geometry/geometry.h"
#include "geometry/role.h"

#define STAGE_MAX_PORTS 8

/* What a port's geometry must hold; checked before the stage runs. */
typedef enum { HOLDS_ANYTHING, HOLDS_POINTS, HOLDS_CURVES, HOLDS_FACES } PortContent;

typedef struct {
    const char *name;
    const char *help;
    PortContent holds;
    bool optional; /* an input that may be absent, or an output that may be left unwritten */
} Port;

/* A documented attribute. Its type also decides how JSON numbers under that name are stored, so a
 * name has one type in every stage. One that is read reaches the stage in this type and width. */
typedef struct {
    const char *name;
    const char *port;
    Domain domain;
    ValueType type;
    int width; /* 0 for any */
    bool read, written;
    const char *help;
    Role role; /* what a transform does to it; every float states one, the same in every stage */
} AttributeInfo;

/* The frames at which a stage reads its inputs. Earlier stages make just those, and keep each only
 * while it is needed. */
typedef struct {
    bool asked;      /* `advance` reads the frames that it makes */
    bool instants;   /* `advance` reads their stage_instants() */
    bool rest;       /* any call may read the rest frame */
    bool whole_shot; /* any call may read any whole frame, so all are kept: avoid it */
    int window;      /* calls also read this many whole frames to either side, within the shot */
    /* For a simulation. Any call may read its first frame. Both `step` and `advance` read the whole
     * frames on either side of them, and the context's `subframe_keys` between those. */
    bool history;
    int preroll;  /* its first frame is this many before the shot's */
    bool lead_in; /* any call may also read from a frame before its first to a frame after */
} FrameNeeds;

typedef struct StageContext StageContext;

/* The engine owns the frame loop. It calls `prepare`, then `advance` for each frame that is wanted,
 * then `finish`. What `advance` writes must depend only on the model, the frame's inputs and the
 * registered state: frames may be skipped, and may lie up to one outside the shot.
 *
 * After a device fault the whole job starts again on the CPU, so a stage changes nothing that it is
 * given but its outputs, its report and automatic parameters. */
typedef struct {
    const char *kind;
    const char *summary;
    Port inputs[STAGE_MAX_PORTS];
    Port outputs[STAGE_MAX_PORTS];
    const Param *params;
    size_t params_size;
    const AttributeInfo *attributes; /* ends with an empty row; may be NULL */
    bool host_only;                  /* launches no kernel, so always counts as "cpu" */
    /* It is given a shot that never ends, so a longer shot can reuse its work, and resume any
     * simulation whose inputs are all from such stages. */
    bool ignores_shot_end;

    /* Optional. Refuses combinations of parameters at submission; point at the parameter with
     * error_within(). */
    bool (*check)(const void *params, Error *error);
    /* Optional; without it, the asked frames and the rest frame. */
    FrameNeeds (*needs)(const void *params, const Shot *shot);
    /* Optional: roughly how many points it writes, for dry runs and choosing a device. Without it,
     * as many as it reads. */
    double (*estimate_points)(const void *params, double input_points);
    /* Optional: the work-items in its heaviest launch, given `frames` to make. It is called before
     * `prepare`, with no device. Without it, as many as it has points. */
    double (*parallel_width)(const StageContext *context, int frames);

    /* Builds the model, and sets the outputs: topology, constant arrays, and stage_array() for what
     * `advance` writes. Allocates all that the other calls need. */
    bool (*prepare)(StageContext *context, Error *error);
    /* Only for a stage that registered state: sets it to the simulation's first frame, and carries
     * it from `frame` - 1 to `frame`. A resumed run skips these, so they have no report: keep
     * figures in the state, and report them in `finish`. */
    bool (*start)(StageContext *context, int frame, Error *error);
    bool (*step)(StageContext *context, int frame, Error *error);
    /* Writes every stage_array() for these frames: one, unless it called stage_batch(). It should
     * only enqueue. It has a report just for the frames that the job returns, which come once each
     * and in order. At a subframe it has the state of the whole frame before, and may change it:
     * the engine puts that back. */
    bool (*advance)(StageContext *context, Frames frames, Error *error);
    /* Optional. Completes the report, straight after the last returned frame is made. Later
     * stages may still ask for frames. */
    bool (*finish)(StageContext *context, Error *error);
} Stage;

struct StageContext {
    const Stage *stage;
    void *params; /* write the value chosen for an automatic parameter back, for the job to show */
    const Shot *shot;
    Frames subframe_keys; /* where anything that it depends on is keyed between whole frames */
    /* By port, validated; NULL if absent. Read a keyed array through a Feed, or on the host with
     * array_sample_floats() and its like, never through its `data`. */
    const Geometry *inputs[STAGE_MAX_PORTS];
    /* No stage wrote it, so it has the same keys in every chunk, and `prepare` may read them all.
     */
    bool is_job_input[STAGE_MAX_PORTS];
    Geometry outputs[STAGE_MAX_PORTS]; /* by port; written if its points are set */
    const char *input_names[STAGE_MAX_PORTS];
    const char *output_names[STAGE_MAX_PORTS]; /* the job's names, for `prototypes` */
    void *model;                               /* the stage's own, in `scratch` */
    Report *report;                            /* NULL where a call has none */
    Arena *arena;   /* lasts for the job: outputs go here. Allocate them first, to fail early */
    Arena *scratch; /* lasts, like its buffers, until the stage finishes; shares the budget */
    Device *device;
    /* The engine's. */
    struct FrameStore *store;
    struct State *state, *tallies;
    void (*on_progress)(void *data, double fraction);
    void *progress_data;
};

/* In `prepare`: an array that `advance` writes. One that does not vary is plain, and keeps the
 * first value written. If none varies, `advance` is called once, for the rest frame, and reads only
 * what `prepare` may. Check arena_ok(). */
Array stage_array(const StageContext *context, ValueType type, int count, int width, bool varies);
Array stage_attribute(const StageContext *context, Geometry *geometry, Domain domain,
                      const char *name, ValueType type, int width, bool varies);

/* In `prepare`, for a stage with no state whose frames are too small to fill a device: lets
 * `advance` take up to `most` at once. Returns how many it may really get. */
int stage_batch(const StageContext *context, int most);

/* In `advance`: where kernels, or else the host, write the array's frames, one after another. Every
 * byte must be written. The later of these two calls says which side holds the values. */
Buffer *stage_output(const StageContext *context, const Array *array);
void *stage_output_on_host(const StageContext *context, const Array *array);

/* In `prepare`: registers part of a simulation's state, which the engine saves and restores. It
 * holds no pointers. The buffer is named by its address, so that it may swap with another. */
void stage_keep_buffer(const StageContext *context, const char *name, Buffer *const *buffer,
                       size_t bytes);
void stage_keep_memory(const StageContext *context, const char *name, void *memory, size_t bytes);

/* If so the state may be written to disk, and no part of it may be left unfilled: that would hold
 * whatever another owner's job left in memory. */
bool stage_state_is_stored(const StageContext *context);

/* In `prepare`: likewise registers what `advance` adds to for the report, such as a worst value or
 * whether it has warned. A live scene puts it back as `prepare` left it before each frame, and
 * gives a new report: so keep no pointer into one. */
void stage_tally_buffer(const StageContext *context, Buffer *buffer, size_t bytes);
void stage_tally_memory(const StageContext *context, void *memory, size_t bytes);

/* The frame and two moments close by, in order, for rates of change. At the shot's ends both are on
 * the inner side, since inputs often hold still beyond. Returns the frame's place among them. */
#define STAGE_INSTANTS 3
int stage_instants(const Shot *shot, double frame, double at[STAGE_INSTANTS]);

/* From 0 to 1 over a long `prepare`. Cheap. */
void stage_progress(const StageContext *context, double fraction);

/* ERROR_INVALID, pointing at a parameter or at an input geometry. Both return false. */
bool stage_refuse_param(const char *name, Error *error, const char *format, ...) PRINTF_LIKE(3, 4);
bool stage_refuse_input(const StageContext *context, int port, Error *error, const char *format,
                        ...) PRINTF_LIKE(4, 5);

/* Narrows a size worked out in double precision, or refuses it with ERROR_TOO_LARGE when it is
 * past GEOMETRY_MAX_ELEMENTS. `what` is plural: "points". */
bool stage_count(double wanted, const char *what, int *count, Error *error);

FrameNeeds stage_needs_rest_frame(const void *params, const Shot *shot);
FrameNeeds stage_needs_asked_frames(const void *params, const Shot *shot);
FrameNeeds stage_needs_history(const void *params, const Shot *shot);

/* Every stage, in the order of the build's list; ends in NULL. */
extern const Stage *const all_stages[];

bool stage_find(const char *kind, const Stage **stage, Error *error);

/* The first documented attribute of this name, or NULL. */
const AttributeInfo *stage_attribute_info(const char *name);
RoleLookup stage_attribute_role;
