/* The tasks that answer a request directly. */
#include "formats/safetensors/safetensors.h"
#include "job/convert.h"
#include "worker/task.h"

#include <math.h>

static cJSON *need_to_json(const Dependency *need)
{
    cJSON *row = cJSON_CreateObject();
    return json_unless_failed(row, cJSON_AddBoolToObject(row, "is_job", need->is_job) &&
                                       cJSON_AddStringToObject(row, "id", need->id) &&
                                       cJSON_AddStringToObject(row, "input", need->input));
}

static bool describe_job(cJSON *head, const Job *job, const char *work_key)
{
    cJSON *needs = cJSON_AddArrayToObject(head, "needs");
    bool ok = needs && cJSON_AddStringToObject(head, "work_key", work_key) &&
              cJSON_AddNumberToObject(head, "priority", job->priority) &&
              (isnan(job->timeout) || cJSON_AddNumberToObject(head, "timeout", job->timeout)) &&
              (!job->label || cJSON_AddStringToObject(head, "label", job->label));
    for (const Dependency *need = job->dependencies; ok && need; need = need->next)
        ok = json_append(needs, need_to_json(need));
    return ok;
}

bool task_inspect(Task *task, Error *error)
{
    g_autoptr(cJSON) request = NULL;
    Job job;
    char work_key[DIGEST_SIZE];
    return task_parse_job(task, &job, &request, error) &&
           work_key_of(request, task->arena, work_key, error) &&
           had_memory(describe_job(task->answer->head, &job, work_key), error) &&
           message_add_json(task->answer, "stages", job_stages_to_json(&job), error);
}

static bool needs_are_ready(const Task *task, const Job *job)
{
    for (const Dependency *need = job->dependencies; need; need = need->next)
        if (!blobs_find(task->given->blobs, need->id))
            return false;
    return true;
}

bool task_estimate(Task *task, Error *error)
{
    Job job;
    if (!task_parse_job(task, &job, NULL, error))
        return false;
    bool ready = needs_are_ready(task, &job);
    if (ready && !job_load_inputs(&job, &task->storage, NULL, error))
        return false;
    cJSON *body = cJSON_CreateObject();
    bool ok = json_put(body, "stages", job_stages_to_json(&job)) &&
              json_put(body, "estimate", ready ? job_estimate_to_json(&job) : cJSON_CreateNull());
    return message_add_json(task->answer, "body", json_unless_failed(body, ok), error);
}

typedef struct {
    Export *plan;
    Result result;
    Origin origin;
} Conversion;

/* The query is a flat list: key, value, key, value. */
bool task_parse_query(Task *task, const char *apart, Export **plan, Error *error)
{
    const cJSON *list = json_get(task->given->head, "query");
    QueryPair *query = ARENA_ARRAY(task->arena, QueryPair, cJSON_GetArraySize(list) / 2);
    if (!arena_ok(task->arena, error))
        return false;
    int count = 0;
    for (const cJSON *key = list->child; key; key = key->next->next)
        if (g_strcmp0(key->valuestring, apart) != 0)
            query[count++] = (QueryPair){key->valuestring, key->next->valuestring};
    return export_parse(query, count, task->arena, plan, error);
}

static bool write_conversion(void *data, Arena *arena, FILE *out, Error *error)
{
    const Conversion *conversion = data;
    return convert_write(conversion->plan, &conversion->result, &conversion->origin, arena, out,
                         error);
}

bool task_convert(Task *task, Error *error)
{
    Conversion conversion = {0};
    Bytes stored, text;
    if (!task_parse_query(task, NULL, &conversion.plan, error) ||
        !task_open_blob(task, field_text(task->given->head, "result", ""), &stored, error) ||
        !safetensors_read(stored, task->arena, &conversion.result, error))
        return false;
    JobHost host = {0};
    if (export_wants_velocities(conversion.plan)) {
        if (!task_open_devices(task, error))
            return false;
        host = (JobHost){task->worker->devices, .reuse = task_reuse_folder(task)};
    }
    g_autoptr(cJSON) request = NULL;
    if (task_open_blob(task, "request", &text, error))
        json_parse(text, task->worker->max_json_depth, &request, error);
    conversion.origin = (Origin){request, &task->storage, &host};
    return task_write_output(task, false, write_conversion, &conversion, error);
}

static cJSON *device_to_json(const DeviceInfo *device)
{
    cJSON *row = cJSON_CreateObject();
    bool ok = cJSON_AddStringToObject(row, "id", device->id) &&
              cJSON_AddStringToObject(row, "name", device->name) &&
              cJSON_AddStringToObject(row, "driver", device->driver) &&
              cJSON_AddBoolToObject(row, "gpu", device->is_gpu) &&
              cJSON_AddBoolToObject(row, "fp64", device->has_fp64) &&
              cJSON_AddNumberToObject(row, "compute_units", device->compute_units) &&
              cJSON_AddBoolToObject(row, "works", device->works) &&
              cJSON_AddBoolToObject(row, "same_bytes", device->same_bytes) &&
              cJSON_AddNumberToObject(row, "speed", device->speed) &&
              cJSON_AddBoolToObject(row, "retired", device->retired) &&
              json_put(row, "problem",
                       *device->problem ? cJSON_CreateString(device->problem) : cJSON_CreateNull());
    return json_unless_failed(row, ok);
}

bool task_devices(Task *task, Error *error)
{
    if (!task_open_devices(task, error))
        return false;
    Devices *devices = task->worker->devices;
    const char *test = field_text(task->given->head, "test", "none");
    int count = g_str_equal(test, "cpu") ? 1 : devices_count(devices);
    cJSON *list = cJSON_AddArrayToObject(task->answer->head, "devices");
    bool ok = list != NULL;
    for (int i = 0; ok && i < count; i++)
        ok = json_append(list,
                         device_to_json(g_str_equal(test, "none") ? devices_info(devices, i)
                                                                  : devices_self_test(devices, i)));
    return had_memory(ok, error);
}
