/* The commands that submit, follow and manage jobs. */
#include "client/cli/commands.h"
#include "client/cli/download.h"
#include "client/cli/progress.h"
#include "client/cli/request.h"
#include "client/cli/scenes.h"
#include "client/cli/upload.h"
#include "client/cli/watched.h"

#define PAGE_SIZE 100

Status submit_request(Service *service, const cJSON *request, const char *key, bool dry_run,
                      cJSON **job)
{
    g_autofree char *fresh_key = g_uuid_string_random();
    char *text = print_exactly(request);
    Call call = {.method = "POST",
                 .path = dry_run ? "/v1/jobs?dry_run=1" : "/v1/jobs",
                 .body = {(const uint8_t *)text, strlen(text)},
                 .content_type = "application/json",
                 .idempotency_key = key ? key : fresh_key};
    Status status = service_json(service, call, job);
    cJSON_free(text);
    return status;
}

static Status submit(Service *service, const Options *options, cJSON *space, cJSON **job)
{
    const char *key = options->idempotency_key;
    g_autoptr(cJSON) request = NULL;
    if (key && !is_header_safe(key))
        return fail(STATUS_USAGE, "--idempotency-key takes printable ASCII without spaces");
    Status status = request_prepare(options, upload_sink(service), space, &request);
    return status ? status : submit_request(service, request, key, options->dry_run, job);
}

static Status outcome(const cJSON *job)
{
    const char *state = text_at(job, "state");
    if (strcmp(state, "succeeded") == 0)
        return STATUS_OK;
    if (strcmp(state, "failed") != 0)
        return fail(STATUS_FAILED, "job %s was %s", text_at(job, "id"), state);
    return fail_with_problem(json_get(job, "error"));
}

static Status follow(Service *service, const char *id, const Options *options, Progress *progress)
{
    bool is_brisk = progress_is_shown(progress) || watched_is_on();
    g_autofree char *path = job_path(id, is_brisk ? "?wait=0.25" : "?wait=30");
    while (!watched_has_changed()) {
        g_autoptr(cJSON) job = NULL;
        Status status = service_json(service, (Call){.path = path}, &job);
        const char *state = text_at(job, "state");
        if (status || (strcmp(state, "queued") != 0 && strcmp(state, "running") != 0)) {
            progress_clear(progress);
            if (job && options->json)
                print_json(job);
            return status ? status : outcome(job);
        }
        progress_show(progress, state, number_at(job, "progress"));
    }
    progress_clear(progress);
    return STATUS_OK;
}

static Status cancel(Service *service, const char *id)
{
    g_autofree char *path = job_path(id, "/cancel");
    return service_json(service, (Call){.method = "POST", .path = path}, NULL);
}

Status command_submit(Service *service, const Options *options)
{
    g_autoptr(cJSON) job = NULL;
    g_autoptr(cJSON) space = cJSON_CreateObject();
    Status status = submit(service, options, space, &job);
    if (!status && (options->json || options->dry_run))
        print_json(job);
    else if (!status)
        print_text(stdout, "%s\n", text_at(job, "id"));
    return status;
}

Status run_and_save(Service *service, const Options *options, char **job_id)
{
    g_autoptr(cJSON) job = NULL;
    g_autoptr(cJSON) space = cJSON_CreateObject();
    Progress progress;
    Status status = progress_start(options, &progress);
    status = status ? status : download_check(service, options);
    status = status ? status : submit(service, options, space, &job);
    if (status)
        return status;
    const char *id = *job_id = g_strdup(text_at(job, "id"));
    progress_show(&progress, "queued", 0);
    status = follow(service, id, options, &progress);
    if (status == STATUS_INTERRUPTED) {
        clear_interrupt();
        cancel(service, id);
        return fail(status, "interrupted; job %s is cancelled", id);
    }
    if (watched_has_changed())
        return cancel(service, id);
    return progress_finish(&progress,
                           status ? status : download_outputs(service, id, NULL, space, options));
}

Status command_run(Service *service, const Options *options)
{
    g_autofree char *id = NULL;
    return options->dry_run ? command_submit(service, options)
                            : run_and_save(service, options, &id);
}

Status command_wait(Service *service, const Options *options)
{
    Progress progress;
    Status status = progress_start(options, &progress);
    for (char **id = options->arguments; *id && !status; id++)
        status = follow(service, *id, options, &progress);
    return status == STATUS_USAGE ? status : progress_finish(&progress, status);
}

Status command_get(Service *service, const Options *options)
{
    const char *id = options->arguments[0];
    Progress progress;
    Status status = progress_start(options, &progress);
    status = status ? status : download_check(service, options);
    status = status ? status : follow(service, id, options, &progress);
    return status ? status : download_outputs(service, id, options->frames, NULL, options);
}

Status command_join(Service *service, const Options *options)
{
    (void)service;
    if (!options->outputs || options->outputs[1])
        return fail(STATUS_USAGE, "usage: ropewalk join CHUNK... -o FILE");
    return scene_join(options->outputs[0], options->arguments);
}

static Status remove_job(Service *service, const char *id)
{
    g_autofree char *path = job_path(id, "");
    return service_json(service, (Call){.method = "DELETE", .path = path}, NULL);
}

/* One bad id does not spare the others. */
static Status for_each_job(Service *service, char **ids, Status (*act)(Service *, const char *))
{
    Status first_failure = STATUS_OK;
    for (; *ids && !was_interrupted(); ids++) {
        Status status = act(service, *ids);
        first_failure = first_failure ? first_failure : status;
    }
    return first_failure;
}

Status command_cancel(Service *service, const Options *options)
{
    return for_each_job(service, options->arguments, cancel);
}

Status command_delete(Service *service, const Options *options)
{
    return for_each_job(service, options->arguments, remove_job);
}

static Status list_jobs(Service *service, const Options *options, cJSON *all)
{
    g_autofree char *after = NULL;
    for (int left = options->limit; left > 0;) {
        g_autoptr(GString) path = g_string_new(NULL);
        g_autoptr(cJSON) page = NULL;
        g_string_printf(path, "/v1/jobs?limit=%d", MIN(left, PAGE_SIZE));
        path_add(path, "state", options->state);
        path_add(path, "after", after);
        Status status = service_json(service, (Call){.path = path->str}, &page);
        const cJSON *job = NULL;
        cJSON_ArrayForEach (job, json_get(page, "jobs"))
            left -= json_append(all, cJSON_Duplicate(job, true));
        if (status || !*text_at(page, "next"))
            return status;
        g_free(after);
        after = g_strdup(text_at(page, "next"));
    }
    return STATUS_OK;
}

Status command_jobs(Service *service, const Options *options)
{
    g_autoptr(cJSON) jobs = cJSON_CreateArray();
    Status status = list_jobs(service, options, jobs);
    if (!status && options->json)
        print_json(jobs);
    if (status || options->json)
        return status;
    int id_width = MAX((int)strlen(text_at(jobs->child, "id")), 2);
    printf("%-*s  %-9s  %4s  %8s  %s\n", id_width, "ID", "STATE", "DONE", "PRIORITY", "LABEL");
    for (const cJSON *job = jobs->child; job; job = job->next) {
        g_autofree char *label = g_strdelimit(g_strdup(text_at(job, "label")), "\n", ' ');
        print_text(stdout, "%s  %-9s  %3d%%  %8.0f  %s\n", text_at(job, "id"),
                   text_at(job, "state"), (int)(100 * number_at(job, "progress")),
                   number_at(job, "priority"), label);
    }
    return STATUS_OK;
}
