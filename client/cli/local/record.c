#include "client/cli/local/record.h"

#include "base/problem_document.h"
#include "base/timestamp.h"
#include "base/version.h"

static cJSON *describe(const LocalJob *local, size_t result_bytes, const Error *error)
{
    const Job *job = &local->job;
    g_autofree char *id =
        g_strdup_printf("%012" G_GINT64_MODIFIER "x%020x", local->created, g_random_int());
    cJSON *record = cJSON_CreateObject();
    cJSON_AddStringToObject(record, "id", id);
    cJSON_AddStringToObject(record, "state", error ? "failed" : "succeeded");
    cJSON_AddNumberToObject(record, "progress", !error);
    json_put(record, "label", job->label ? cJSON_CreateString(job->label) : cJSON_CreateNull());
    cJSON_AddStringToObject(record, "owner", "local");
    cJSON_AddNumberToObject(record, "priority", job->priority);
    json_put(record, "created_at", timestamp_to_json(local->created));
    json_put(record, "started_at", timestamp_to_json(local->started));
    json_put(record, "finished_at", timestamp_to_json(g_get_real_time() / 1000));
    cJSON_AddNumberToObject(record, "attempts", local->attempts);
    cJSON_AddNumberToObject(record, "solver_version", SOLVER_VERSION);
    cJSON_AddNullToObject(record, "reused_from");
    json_put(record, "result_bytes",
             error ? cJSON_CreateNull() : cJSON_CreateNumber((double)result_bytes));
    json_put(record, "error",
             error ? problem_document(error_http_status(error), error) : cJSON_CreateNull());
    json_put(record, "stages", job_stages_to_json(job));
    return record;
}

static void show(const LocalJob *local, size_t result_bytes, const Error *error)
{
    progress_clear(&local->progress);
    g_autoptr(cJSON) record = local->options->json ? describe(local, result_bytes, error) : NULL;
    if (record)
        print_json(record);
}

void record_success(const LocalJob *local, size_t result_bytes)
{
    show(local, result_bytes, NULL);
}

Status record_failure(const LocalJob *local, const Error *error)
{
    show(local, 0, error);
    return fail_with_error(error);
}

Status fail_with_error(const Error *error)
{
    g_autoptr(cJSON) problem = problem_document(error_http_status(error), error);
    return fail_with_problem(problem);
}
