/* A stage reads geometries and parameters, and writes geometries and a report. */
#pragma once

#include "base/param.h"
#include "base/report.h"
#include "base/shot.h"
#include "compute/device.h"
#include "geometry/geometry.h"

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
} AttributeInfo;

/* The frames at which a stage samples its inputs. Earlier stages compute just those, so sampling
 * at any other frame would make a chunk differ from the shot. Whole frames stay within the shot. */
typedef struct {
    bool asked;      /* the frames it is asked for, subframes included */
    bool rest;       /* the rest frame */
    bool history;    /* whole frames from the shot's start through the last one asked, rounded up */
    bool whole_shot; /* every whole frame */
    int window;      /* if above 0, whole frames from floor(f) - window to ceil(f) + window */
} FrameNeeds;

typedef struct StageContext StageContext;

typedef struct {
    const char *kind;
    const char *summary;
    Port inputs[STAGE_MAX_PORTS];
    Port outputs[STAGE_MAX_PORTS];
    const Param *params;
    size_t params_size;
    const AttributeInfo *attributes; /* ends with an empty row; may be NULL */
    bool host_only;                  /* launches no kernel, so always counts as "cpu" */

    /* Optional. Refuses combinations of parameters at submission; point at the parameter with
     * error_within(). */
    bool (*check)(const void *params, Error *error);
    /* Optional; without it, the asked frames and the rest frame. */
    FrameNeeds (*needs)(const void *params, const Shot *shot);
    /* Optional: roughly how many points it writes, for dry runs and choosing a device. Without it,
     * as many as it reads. */
    double (*estimate_points)(const void *params, double input_points);
    /* May be called again on the CPU after a device fault, so it changes nothing that it is given
     * but its outputs, its report and automatic parameters. */
    bool (*run)(StageContext *context, Error *error);
} Stage;

struct StageContext {
    const Stage *stage;
    void *params; /* write the value chosen for an automatic parameter back, for the job to show */
    const Shot *shot;
    Frames frames; /* key every array that is computed per frame at exactly these */
    const Geometry *inputs[STAGE_MAX_PORTS]; /* by port, validated; NULL if absent */
    Geometry outputs[STAGE_MAX_PORTS];       /* by port; written if its points have data */
    const char *input_names[STAGE_MAX_PORTS];
    const char *output_names[STAGE_MAX_PORTS]; /* the job's names, for `prototypes` */
    Report *report;
    Arena *arena;   /* lasts for the job: outputs go here. Allocate them first, to fail early */
    Arena *scratch; /* freed when the stage ends; shares the arena's budget */
    Device *device;
    void (*on_progress)(void *data, double fraction);
    void *progress_data;
};

/* From 0 to 1 over this stage. Cheap. */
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
