/* A job's result: as it is stored, or converted by a worker. */
#include "base/version.h"
#include "queue/metrics.h"
#include "routes/routes.h"

#define QUERY_MEMORY (1 << 20)

/* What the query asks for. */
typedef struct {
    char media_type[80], extension[16];
    bool is_stored_form, wants_inputs;
} Form;

static bool read_form(const Request *request, Form *form, Problem *problem)
{
    Budget budget = {.limit = QUERY_MEMORY};
    Arena arena = {.budget = &budget};
    Export *plan = NULL;
    Error error;
    bool ok = export_parse((const QueryPair *)request->query->data, (int)request->query->len,
                           &arena, &plan, &error);
    if (ok) {
        *form = (Form){"", "", export_is_stored_form(plan), export_wants_inputs(plan)};
        COPY_TEXT(form->media_type, export_media_type(plan));
        COPY_TEXT(form->extension, export_extension(plan));
    }
    arena_free(&arena);
    return ok || problem_from_error(problem, &error);
}

Lane *result_lane(const Request *request, Problem *problem)
{
    Form form;
    if (!read_form(request, &form, problem))
        return NULL;
    const Service *service = request->service;
    return form.is_stored_form ? service->lanes.queries : service->lanes.conversions;
}

typedef struct {
    Form form;
    JobRecord record;
    Message task; /* holds the blobs */
    Blob *result;
    char tag[DIGEST_SIZE], file_name[64];
    Download download;
} Found;

static void found_clear(Found *found)
{
    job_record_clear(&found->record);
    message_clear(&found->task);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Found, found_clear)

static bool explain_absence(const JobRecord *record, Problem *problem)
{
    if (record->state == JOB_FAILED)
        return problem_from_text(problem, record->error);
    return problem_set(problem, 409, "job %s is %s, so it has no result%s", record->id,
                       job_state_names[record->state],
                       record->state == JOB_CANCELLED ? "" : " yet");
}

/* A conversion's bytes depend on the result, the query, the release and which inputs remain. */
static void describe_download(const Request *request, Found *found)
{
    cJSON *query = cJSON_AddArrayToObject(found->task.head, "query");
    for (guint i = 0; i < request->query->len; i++) {
        const QueryPair *pair = &g_array_index(request->query, QueryPair, i);
        json_append(query, cJSON_CreateString(pair->key));
        json_append(query, cJSON_CreateString(pair->value));
    }
    g_autofree char *asked = cJSON_PrintUnformatted(query);
    g_autofree char *all = g_strdup_printf("%s %s %u %s", found->result->name, ROPEWALK_VERSION,
                                           found->task.blobs->len, asked);
    digest_of(all, strlen(all), found->tag);
    g_snprintf(found->file_name, sizeof found->file_name, "%s.%s", found->record.id,
               found->form.extension);
    found->download =
        (Download){found->form.media_type,
                   found->form.is_stored_form ? found->result->name : found->tag, found->file_name};
}

/* Leaves `result` NULL if the job has none. */
static bool find(Request *request, Found *found, Problem *problem)
{
    found->task = message_new("convert");
    if (!read_form(request, &found->form, problem) ||
        !store_get_result(request->service->store, &request->caller, request->id,
                          found->form.wants_inputs, &found->record, found->task.blobs, problem))
        return false;
    found->result = blobs_find(found->task.blobs, "result");
    if (found->result)
        describe_download(request, found);
    return true;
}

static bool convert(const Request *request, const Found *found, Content *content, Problem *problem)
{
    Service *service = request->service;
    g_auto(Message) answer = {0};
    char name[ID_SIZE];
    id_new(name);
    cJSON_AddStringToObject(found->task.head, "name", name);
    metrics_add(METRIC_CONVERSIONS, 1);
    bool ok = helpers_ask(service->converters, &found->task, &answer, problem) &&
              download_open(request, blobs_find(answer.blobs, "output"), content, problem);
    if (!content->blob.body)
        blob_remove(store_folder(service->store), name);
    if (!ok && problem->status == 507)
        conversions_expire(service->conversions, 0);
    conversions_put(service->conversions, found->tag, ok ? content : NULL);
    return ok;
}

static void send_converted(Request *request, const Found *found)
{
    g_auto(Content) content = NO_CONTENT;
    Problem problem;
    if (conversions_get(request->service->conversions, found->tag, &content) ||
        convert(request, found, &content, &problem))
        download_send(request, &found->download, &content);
    else
        reply_problem(request, &problem);
}

static void deliver(Request *request, const Found *found)
{
    Problem problem;
    if (!found->result) {
        explain_absence(&found->record, &problem);
        reply_problem(request, &problem);
    } else if (download_is_known(request, &found->download)) {
        return;
    } else if (found->form.is_stored_form) {
        download_send_stored(request, &found->download, found->result);
    } else {
        send_converted(request, found);
    }
}

static void get_result(Request *request)
{
    g_auto(Found) found = {0};
    Problem problem;
    if (find(request, &found, &problem))
        deliver(request, &found);
    else
        reply_problem(request, &problem);
}

void route_get_result(Request *request)
{
    Problem problem;
    Lane *lane = result_lane(request, &problem);
    if (lane)
        lane_pass(lane, request, get_result);
    else
        reply_problem(request, &problem);
}

void result_await(Request *request)
{
    Waiters *waiters = request->service->waiters;
    uint64_t stamp = waiters_stamp(waiters, request->id);
    g_auto(Found) found = {0};
    Problem problem;
    if (!find(request, &found, &problem)) {
        reply_problem(request, &problem);
    } else if (job_state_has_ended(found.record.state)) {
        deliver(request, &found);
    } else if (request->deadline > 0) {
        waiters_park(waiters, request, stamp, result_await);
    } else {
        problem_set(&problem, 503, "the wait was cut short, but job %s goes on", request->id);
        reply_problem(request, &problem);
    }
}
