/* A request, checked and ready to run. */
#pragma once

#include "compute/devices.h"
#include "geometry/result.h"
#include "job/reference.h"
#include "job/reuse/file.h"
#include "stages/stage.h"

#define JOB_MAX_STAGES 256
#define JOB_MAX_INPUTS 1024

typedef struct {
    const char *name;
    Reference *reference; /* NULL for a geometry given in the request */
    Geometry geometry;
} JobInput;

typedef struct {
    const Stage *stage;
    void *params;
    const char *input_names[STAGE_MAX_PORTS]; /* NULL for an optional input that is absent */
    const char *output_names[STAGE_MAX_PORTS];
    /* A hidden stage joins a list of meshes or adds velocities, and is not in the request. `listed`
     * is the place there of the stage itself, or of one that it serves. */
    int listed;
    bool is_hidden;
    /* Settled with the job's frames. */
    Shot shot; /* as the stage sees it */
    FrameNeeds needs;
    Frames frames; /* all that it may have to make */
    Frames subframe_keys;
    int reach;    /* how many frames back from their own later stages read it */
    Frames reads; /* at which it may read its inputs */
    /* Filled in as the job runs. */
    bool ran;
    double seconds;
    char device[16];
    const char *fallback_reason;
    DeviceTraffic traffic;
    Report *report;
    const char *reused_report, *reused_params; /* JSON, in place of its own, if it was reused */
    double resumed_at;                         /* or NaN */
} JobStage;

/* The frames that a request names; NaN where it does not. */
typedef struct {
    double start, end, step;
} FrameRange;

typedef struct {
    Arena *arena;
    Shot shot; /* its frames are settled once the inputs are loaded */
    FrameRange asked_frames, asked_output_frames;
    Frames output_frames;
    int input_count;
    JobInput *inputs;
    Dependency *dependencies; /* may repeat an id */
    int stage_count;
    JobStage *stages;
    int output_count; /* -1 unless the request lists them */
    const char **outputs;
    const char *device;
    int priority;
    const char *label; /* or NULL */
    double timeout;    /* seconds, or NaN */
    Report *warnings;
} Job;

/* Checks everything that needs no stored data. Nothing is borrowed from `request`. `given` holds
 * further inputs that are already in memory, and may be NULL. Touches no device. */
bool job_parse(const cJSON *request, const Scene *given, Arena *arena, Job *job, Error *error);

/* The request's stage at this place, or NULL. */
const JobStage *job_listed_stage(const Job *job, int listed);

/* Reads the references and settles the frames. `inputs` may be NULL. Call it once.
 * With no storage, they must have been read already. */
bool job_load_inputs(Job *job, const Storage *storage, Scene *inputs, Error *error);

/* Only reads one input, if it is a reference. */
bool job_load_input(Job *job, JobInput *input, const Storage *storage, Error *error);

typedef struct {
    Devices *devices;
    /* Optional. Called often, with 0 to 1 over the whole job. */
    void (*on_progress)(void *data, double fraction);
    /* Optional. Called before a stage runs, so that a crash can be laid at the right device. */
    void (*on_stage)(void *data, int stage, const char *device);
    void *data;
    /* If set, `auto` means the CPU, for this reason: an earlier attempt died on OpenCL. */
    const char *cpu_only_reason;
    ReuseFolder reuse;
    /* Optional. Asked between stages, and between a simulation's steps. */
    bool (*may_go_on)(void *data, Error *error);
    /* Optional. The result lacks only its reports and the output frames after the first `frames`.
     * Its arrays stay where they are. Not called if a stage is on OpenCL, whose frames come late.
     * The first call is for no frames.
     */
    void (*on_frames)(void *data, const Result *result, int frames);
} JobHost;

/* Runs a job whose inputs are loaded. The result lives in the job's arena, and holds no NaN. */
bool job_run(Job *job, const JobHost *host, Result *result, Error *error);

/* The job resource's `stages`, as far as they have run. NULL when out of memory. */
cJSON *job_stages_to_json(const Job *job);

/* For a dry run of a job whose inputs are loaded: {"frames", "output_frames", "input_points",
 * "points", "result_bytes"}. NULL when out of memory. */
cJSON *job_estimate_to_json(const Job *job);
