/* What every task has: its memory, its inputs and its answer. */
#pragma once

#include "job/export.h"
#include "job/job.h"
#include "worker/worker.h"

#include <stdio.h>

typedef struct {
    Worker *worker;
    const Message *given;
    Message *answer;
    Arena *arena;
    GPtrArray *mapped; /* files that stay open until the task ends */
    Storage storage;
} Task;

bool task_inspect(Task *task, Error *error);
bool task_estimate(Task *task, Error *error);
bool task_run(Task *task, Error *error);
bool task_convert(Task *task, Error *error);
bool task_devices(Task *task, Error *error);
bool task_open_scene(Task *task, Error *error);
bool task_edit_scene(Task *task, Error *error);
bool task_save_scene(Task *task, Error *error);

/* `document` may be NULL; otherwise the caller frees it. */
bool task_parse_job(Task *task, Job *job, cJSON **document, Error *error);
bool task_open_blob(Task *task, const char *id, Bytes *bytes, Error *error);
bool task_open_devices(Task *task, Error *error);

/* The task's `query`, less any pairs with the key `apart`, which may be NULL. */
bool task_parse_query(Task *task, const char *apart, Export **plan, Error *error);

/* The daemon remembers faults and retirements across workers' deaths, and shares them. */
void task_retire_as_told(Task *task);
bool task_tell_faults(Task *task);

/* Any file that it maps is added to `mapped`, which must unmap it. */
bool worker_map_blob(const Worker *worker, const Blob *blob, GPtrArray *mapped, Bytes *bytes,
                     Error *error);
GPtrArray *mapped_files_new(void);

/* That of the task's `owner`, if it has one. */
ReuseFolder task_reuse_folder(const Task *task);

/* Writes the answer's "output" under the task's `name`. */
typedef bool OutputWriter(void *data, Arena *arena, FILE *out, Error *error);
bool task_write_output(Task *task, bool durable, OutputWriter *write, void *data, Error *error);

/* Its second half: the writer's blob becomes that output, if all is `ok` so far. */
bool task_finish_output(Task *task, BlobWriter *writer, bool ok, bool durable, Error *error);

/* Adds a document as a blob, and frees it. It may be NULL after a failure. */
bool message_add_json(Message *message, const char *id, cJSON *document, Error *error);

/* Returns `ok`, as an out-of-memory error if false. */
bool had_memory(bool ok, Error *error);

/* A digest of all in a request that can change its result. */
bool work_key_of(const cJSON *request, Arena *arena, char key[DIGEST_SIZE], Error *error);
