/* The task that runs a job. */
#include "common/reuse_files.h"
#include "formats/safetensors/early_writer.h"
#include "worker/task.h"

#define REPORT_INTERVAL 0.1

typedef struct {
    Task *task;
    Job job;
    double progress, last_report;
    char device[16];
    bool stages_changed;
    EarlyWriter *early_writer;
} Solve;

/* A report that is lost for want of memory does no harm. */
static void report(Solve *solve)
{
    g_auto(Message) message = message_new("progress");
    Error ignored;
    solve->last_report = clock_now();
    if (solve->stages_changed)
        message_add_json(&message, "stages", job_stages_to_json(&solve->job), &ignored);
    solve->stages_changed = false;
    if (cJSON_AddNumberToObject(message.head, "progress", solve->progress) &&
        cJSON_AddStringToObject(message.head, "device", solve->device))
        channel_post(&solve->task->worker->channel, &message);
}

static void on_progress(void *data, double fraction)
{
    Solve *solve = data;
    solve->progress = fraction;
    if (clock_now() >= solve->last_report + REPORT_INTERVAL)
        report(solve);
}

/* A change of device is reported at once, since the daemon must know which to blame for a crash. */
static void on_stage(void *data, int stage, const char *device)
{
    Solve *solve = data;
    solve->stages_changed = stage > 0;
    if (g_str_equal(device, solve->device))
        return;
    COPY_TEXT(solve->device, device);
    report(solve);
}

static void on_frames(void *data, const Result *result, int frames)
{
    Solve *solve = data;
    const BlobFolder *folder = &solve->task->worker->folder;
    if (frames == 0 && !folder->is_disposable)
        solve->early_writer =
            early_writer_start(result, folder->path, folder->min_free, solve->task->arena);
    early_writer_offer(solve->early_writer, frames);
}

void task_retire_as_told(Task *task)
{
    const cJSON *id = NULL;
    cJSON_ArrayForEach (id, json_get(task->given->head, "retired"))
        devices_retire(task->worker->devices, id->valuestring);
}

bool task_tell_faults(Task *task)
{
    Devices *devices = task->worker->devices;
    cJSON *faulted = cJSON_AddArrayToObject(task->answer->head, "faulted");
    bool ok = faulted != NULL;
    for (int i = 1; ok && i < devices_found(devices); i++)
        if (devices_info(devices, i)->faults)
            ok = json_append(faulted, cJSON_CreateString(devices_info(devices, i)->id));
    return ok;
}

static bool write_result(void *result, Arena *arena, FILE *out, Error *error)
{
    return safetensors_write(result, arena, out, error);
}

static bool store_result(const Solve *solve, Result *result, Error *error)
{
    Task *task = solve->task;
    const char *name = field_text(task->given->head, "name", "");
    g_autofree char *path = g_build_filename(task->worker->folder.path, name, NULL);
    SafetensorsLayout layout;
    if (solve->early_writer && !safetensors_lay_out(result, task->arena, &layout, error))
        return false;
    if (!early_writer_place(solve->early_writer, &layout, path))
        return task_write_output(task, true, write_result, result, error);
    g_autofree Bytes *parts = g_new(Bytes, 1 + layout.count);
    parts[0] = layout.header;
    for (int i = 0; i < layout.count; i++)
        parts[1 + i] = layout.tensors[i].bytes;
    BlobWriter writer;
    blob_writer_start(&writer, &task->worker->folder, name);
    blob_writer_adopt(&writer, parts, 1 + layout.count);
    return task_finish_output(task, &writer, true, true, error);
}

ReuseFolder task_reuse_folder(const Task *task)
{
    const BlobFolder *folder = &task->worker->folder;
    const char *owner = field_text(task->given->head, "owner", NULL);
    g_autofree char *path =
        owner && folder->reuse ? reuse_files_folder(folder->reuse, owner) : NULL;
    return (ReuseFolder){path ? arena_printf(task->arena, "%s", path) : NULL,
                         folder->min_free + REUSE_MARGIN_BYTES};
}

bool task_run(Task *task, Error *error)
{
    Solve solve = {.task = task, .last_report = clock_now(), .device = "cpu"};
    if (!task_parse_job(task, &solve.job, NULL, error) ||
        !job_load_inputs(&solve.job, &task->storage, NULL, error) ||
        !task_open_devices(task, error))
        return false;
    JobHost host = {task->worker->devices, on_progress, on_stage, &solve,
                    field_text(task->given->head, "cpu_only_reason", NULL)};
    host.reuse = task_reuse_folder(task);
    host.on_frames = on_frames;
    if (!g_str_equal(solve.job.device, "cpu") &&
        !(host.cpu_only_reason && g_str_equal(solve.job.device, "auto")))
        task_retire_as_told(task);
    Result result;
    bool ok = job_run(&solve.job, &host, &result, error);
    ok = had_memory(task_tell_faults(task), error) && ok;
    on_stage(&solve, 0, "cpu");
    Error lesser;
    ok = message_add_json(task->answer, "stages", job_stages_to_json(&solve.job),
                          ok ? error : &lesser) &&
         ok && store_result(&solve, &result, error);
    early_writer_abandon(solve.early_writer);
    return ok;
}
