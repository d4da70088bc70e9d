/* The job resource. */
#include "base/text.h"
#include "base/timestamp.h"
#include "routes/routes.h"

#include <math.h>

#define DEFAULT_PAGE_SIZE 100

static cJSON *text_or_null(const char *text)
{
    return text ? cJSON_CreateString(text) : cJSON_CreateNull();
}

/* cJSON prints a number by trial and error, and large ones inexactly. */
static cJSON *whole_number(int64_t number)
{
    char text[24];
    g_snprintf(text, sizeof text, "%" G_GINT64_FORMAT, number);
    return cJSON_CreateRaw(text);
}

cJSON *job_record_to_json(const JobRecord *record)
{
    bool succeeded = record->state == JOB_SUCCEEDED;
    cJSON *job = cJSON_CreateObject();
    cJSON_AddStringToObject(job, "id", record->id);
    cJSON_AddStringToObject(job, "state", job_state_names[record->state]);
    cJSON_AddNumberToObject(job, "progress", record->progress);
    json_put(job, "label", text_or_null(record->label));
    cJSON_AddStringToObject(job, "owner", record->owner);
    json_put(job, "priority", whole_number(record->priority));
    json_put(job, "created_at", timestamp_to_json(record->created));
    json_put(job, "started_at", timestamp_to_json(record->started));
    json_put(job, "finished_at", timestamp_to_json(record->finished));
    json_put(job, "attempts", whole_number(record->attempts));
    json_put(job, "solver_version", whole_number(record->solver_version));
    json_put(job, "reused_from", text_or_null(record->reused_from));
    json_put(job, "result_bytes",
             succeeded ? whole_number(record->result_size) : cJSON_CreateNull());
    cJSON_AddRawToObject(job, "error", record->error ? record->error : "null");
    cJSON_AddRawToObject(job, "stages", record->stages ? record->stages : "[]");
    return job;
}

static void reply_job(Request *request, bool ok, const JobRecord *record, const Problem *problem)
{
    if (ok)
        reply_json(request, 200, job_record_to_json(record));
    else
        reply_problem(request, problem);
}

static void get_job(Request *request)
{
    Service *service = request->service;
    uint64_t ending = waiters_stamp(service->waiters, request->id);
    uint64_t change = service->statuses ? status_cache_stamp(service->statuses, request->id) : 0;
    g_auto(JobRecord) record = {0};
    Problem problem;
    bool ok = store_get(service->store, &request->caller, request->id, &record, &problem);
    bool waits = ok && !job_state_has_ended(record.state) && clock_now() < request->deadline;
    if (!ok || (waits && !waiters_have_room(service->waiters, &problem))) {
        reply_problem(request, &problem);
    } else if (waits) {
        waiters_park(service->waiters, request, request->id, ending, get_job);
    } else {
        char *text = print_and_delete(job_record_to_json(&record));
        if (service->statuses)
            status_cache_put(service->statuses, change, &record, text);
        reply_text(request, 200, "application/json", text);
    }
}

void route_get_job(Request *request)
{
    Service *service = request->service;
    double wait = 0;
    Problem problem;
    if (!request_query_number(request, "wait", 0, MAX_WAIT_SECONDS, false, &wait, &problem)) {
        reply_problem(request, &problem);
        return;
    }
    char *known = service->statuses
                      ? status_cache_get(service->statuses, request->id, &request->caller, wait > 0)
                      : NULL;
    if (known) {
        reply_text(request, 200, "application/json", known);
        return;
    }
    request->deadline = clock_now() + wait;
    request->wakes_in = service->lanes.queries;
    lane_pass(service->lanes.queries, request, get_job);
}

static void get_request(Request *request)
{
    g_auto(Blob) text = {0};
    Problem problem;
    if (store_get_request(request->service->store, &request->caller, request->id, &text, &problem))
        reply_bytes(request, "application/json", g_steal_pointer(&text.body), text.size);
    else
        reply_problem(request, &problem);
}

void route_get_request(Request *request)
{
    lane_pass(request->service->lanes.queries, request, get_request);
}

static bool read_page(const Request *request, Page *page, Problem *problem)
{
    double limit = DEFAULT_PAGE_SIZE;
    const char *after = request_query(request, "after"), *state = request_query(request, "state");
    int position = 0;
    Error error;
    if (!request_query_number(request, "limit", 1, MAX_PAGE_SIZE, true, &limit, problem))
        return false;
    if (state && !text_choose(state, job_state_names, "state", &position, &error))
        return problem_set(problem, 400, "%s", error.message);
    *page = (Page){state, INT64_MAX, (int)limit};
    return !after || g_ascii_string_to_signed(after, 10, 0, INT64_MAX, &page->before, NULL) ||
           problem_set(problem, 400, "after must be an earlier page's next, not \"%s\"", after);
}

static void list_jobs(Request *request)
{
    g_autoptr(GArray) records = job_records_new();
    Page page;
    int64_t next = 0;
    Problem problem;
    if (!read_page(request, &page, &problem) ||
        !store_list(request->service->store, &request->caller, page, records, &next, &problem)) {
        reply_problem(request, &problem);
        return;
    }
    cJSON *body = cJSON_CreateObject(), *jobs = cJSON_AddArrayToObject(body, "jobs");
    for (guint i = 0; i < records->len; i++)
        json_append(jobs, job_record_to_json(&g_array_index(records, JobRecord, i)));
    g_autofree char *cursor = next ? g_strdup_printf("%" G_GINT64_FORMAT, next) : NULL;
    json_put(body, "next", text_or_null(cursor));
    reply_json(request, 200, body);
}

void route_list_jobs(Request *request)
{
    lane_pass(request->service->lanes.queries, request, list_jobs);
}

static bool read_priority(const GString *text, int *priority, Error *error)
{
    g_autoptr(cJSON) body = NULL;
    if (!parse_users_json((Bytes){(const uint8_t *)text->str, text->len}, &body, error) ||
        !json_check_keys(body, (const char *const[]){"priority", NULL}, error))
        return false;
    double value = field_number(body, "priority", NAN);
    if (!(value >= 0 && value <= 100 && value == floor(value))) {
        error_set(error, ERROR_INVALID, "expected a whole number from 0 to 100");
        return error_within(error, "priority");
    }
    *priority = (int)value;
    return true;
}

static void patch_job(Request *request)
{
    g_auto(JobRecord) record = {0};
    int priority = 0;
    Error error;
    Problem problem;
    bool ok = read_priority(request->body.text, &priority, &error)
                  ? store_set_priority(request->service->store, &request->caller, request->id,
                                       priority, &record, &problem)
                  : problem_from_error(&problem, &error);
    reply_job(request, ok, &record, &problem);
}

void route_patch_job(Request *request)
{
    lane_pass(request->service->lanes.queries, request, patch_job);
}

static void cancel_job(Request *request)
{
    g_auto(JobRecord) record = {0};
    Problem problem;
    bool ok =
        store_cancel(request->service->store, &request->caller, request->id, &record, &problem);
    reply_job(request, ok, &record, &problem);
}

void route_cancel_job(Request *request)
{
    lane_pass(request->service->lanes.queries, request, cancel_job);
}

static void delete_job(Request *request)
{
    Problem problem;
    if (store_delete(request->service->store, &request->caller, request->id, &problem))
        reply_empty(request, 204);
    else
        reply_problem(request, &problem);
}

void route_delete_job(Request *request)
{
    lane_pass(request->service->lanes.queries, request, delete_job);
}
