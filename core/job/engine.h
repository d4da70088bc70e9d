/* Owns a job's frame loop. Each frame is pulled through the stages: a stage's inputs are made at
 * the frames that it needs, a simulation is stepped up to it, and what nothing needs is let go. */
#pragma once

#include "job/node.h"

typedef struct {
    Job *job;
    const JobHost *host;
    const char *cpu_only_reason; /* if set, `auto` means the CPU */
    bool is_live;
    Arena arena;
    Node *nodes;
    int prepared_count;
    Scene scene;        /* every geometry, as it stands */
    Scene written;      /* those that a stage wrote */
    int returned;       /* the place of the output frame that is being made */
    Device *devices[2]; /* the CPU and the other, once a stage uses each */
} Engine;

/* Start it with its first three fields. Prepares every stage that is not prepared, which settles
 * the scene's shape. */
bool engine_open(Engine *engine, Error *error);

/* Makes every output frame of the geometry that the job returns, and the reports. */
bool engine_make_result(Engine *engine, Result *result, Error *error);

/* Whether this failure is one to try again on the CPU. */
bool engine_may_fall_back(const Engine *engine, const Error *error);

/* For each input and listed stage, the last whole frame through which an edit left it as it was. */
#define UNCHANGED INT32_MAX
#define CHANGED_THROUGHOUT INT32_MIN
typedef struct {
    int *inputs, *stages;
} Changes;

/* Opens a live engine on a job of one frame. It keeps what the changes leave of its last job, which
 * had the same stages and must still exist. */
bool engine_take_over(Engine *engine, Job *job, const Changes *changes, Error *error);

/* After engine_take_over() or the making of its result failed through the job's own fault: goes
 * back to the job before. It keeps the saved states, and the first stages that stand still. */
void engine_give_back(Engine *engine, Job *before);

/* Whether a stage still has anything in this earlier job's arena. */
bool engine_uses(const Engine *engine, const Arena *arena);

/* Also after a failure. Homes, constant arrays and reports are in the job's arena, and stay. */
void engine_close(Engine *engine);

/* For the engine's own files. Pins, or with a `change` of -1 lets go, what a call of the node
 * reads, making it first if need be. */
bool engine_pin_inputs(Engine *engine, Node *node, Call call, double frame, int change,
                       Error *error);
void engine_reset_node(Engine *engine, Node *node);
bool engine_keep(Engine *engine, const Geometry *geometry, Error *error); /* gives it homes */
bool engine_run(Engine *engine, const Result *result, Error *error);
bool engine_make(Engine *engine, Node *node, int key, Error *error);
int engine_returned_key(const Engine *engine, const Node *node, int returned);
bool engine_may_go_on(const Engine *engine, Error *error);
void engine_tell_progress(const Engine *engine);
