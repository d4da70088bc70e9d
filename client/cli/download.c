#include "client/cli/download.h"

#include "client/cli/outputs.h"

typedef struct {
    Service *service;
    const char *id;
} Download;

static Status ask(const Download *download, Query query, Call call)
{
    g_autofree char *base = job_path(download->id, "/result");
    g_autoptr(GString) path = g_string_new(base);
    for (; *query; query += 2)
        path_add(path, query[0], query[1]);
    call.path = path->str;
    return service_json(download->service, call, NULL);
}

static Status check(void *download, Query query)
{
    return ask(download, query, (Call){.may_be_missing = true});
}

static Status fetch(void *download, Query query, FILE *file)
{
    return ask(download, query, (Call){.save_to = file});
}

/* The service judges a query before it looks for the job, so any id will do. */
Status download_check(Service *service, const Options *options)
{
    return outputs_check(&(ResultSource){check, fetch, &(Download){service, "none"}}, options);
}

static Status fetch_range(const Download *download, const char *frames, guint64 first,
                          guint64 count, GString **bytes)
{
    g_autofree char *base = job_path(download->id, "/result?format=safetensors");
    g_autofree char *range =
        g_strdup_printf("%" G_GUINT64_FORMAT "-%" G_GUINT64_FORMAT, first, first + count - 1);
    g_autoptr(GString) path = g_string_new(base);
    path_add(path, "frames", frames);
    Call call = {.path = path->str, .range = range};
    Status status = service_call(download->service, &call);
    *bytes = call.reply;
    if (call.status == 200)
        g_string_erase(*bytes, 0, (gssize)MIN(first, (*bytes)->len));
    if (!status && (*bytes)->len < count)
        return fail(STATUS_UNAVAILABLE, "the result of job %s is cut short", download->id);
    return status;
}

/* The frames, report and warnings, from the header of the binary form. */
static Status fetch_summary(const Download *download, const char *frames, cJSON **summary)
{
    g_autoptr(GString) prefix = NULL;
    g_autoptr(GString) text = NULL;
    guint64 length = 0;
    Status status = fetch_range(download, frames, 0, sizeof length, &prefix);
    if (status)
        return status;
    memcpy(&length, prefix->str, sizeof length);
    length = GUINT64_FROM_LE(length);
    status = fetch_range(download, frames, sizeof length, length, &text);
    g_autoptr(cJSON) header = status ? NULL : cJSON_ParseWithLength(text->str, length);
    *summary = cJSON_Parse(text_at(json_get(header, "__metadata__"), "ropewalk"));
    return status;
}

Status download_outputs(Service *service, const char *id, const char *frames, const cJSON *space,
                        const Options *options)
{
    Download download = {service, id};
    ResultSource source = {check, fetch, &download};
    g_autoptr(cJSON) summary = NULL;
    Status status = fetch_summary(&download, frames, &summary);
    return status ? status : outputs_save(&(Saving){&source, options, summary, frames, space});
}
