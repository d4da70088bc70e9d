/* The web page and the examples. */
#include "routes/embedded.h"
#include "routes/routes.h"

#include <string.h>

/* The page may load only its own files, and pictures that it has fetched. */
#define CONTENT_SECURITY_POLICY                                                             \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob: data:; " \
    "connect-src 'self'; font-src 'self'; base-uri 'none'; form-action 'none'; "            \
    "frame-ancestors 'none'"

static const char *const media_types[][2] = {
    {".html", "text/html; charset=utf-8"},
    {".js", "text/javascript; charset=utf-8"},
    {".css", "text/css; charset=utf-8"},
    {".json", "application/json"},
    {".svg", "image/svg+xml"},
    {".png", "image/png"},
    {"", "application/octet-stream"},
};

static const char *media_type_of(const char *name)
{
    int i = 0;
    while (!g_str_has_suffix(name, media_types[i][0]))
        i++;
    return media_types[i][1];
}

static void send_file(Request *request, const EmbeddedFile *file, const char *name)
{
    while (file->name && !g_str_equal(file->name, name))
        file++;
    if (!file->name) {
        Problem problem;
        problem_set(&problem, 404, "there is nothing at %s", request->path);
        reply_problem(request, &problem);
        return;
    }
    reply_header(request, "Content-Type", "%s", media_type_of(name));
    reply_header(request, "Content-Security-Policy", CONTENT_SECURITY_POLICY);
    reply_header(request, "Referrer-Policy", "no-referrer");
    reply_header(request, "Cache-Control", "no-cache");
    request->reply.body = g_memdup2(file->data, file->size);
    request->reply.size = file->size;
    request->reply.status = 200;
    request_resume(request);
}

void route_page(Request *request)
{
    send_file(request, embedded_page, "index.html");
}

void route_static_file(Request *request)
{
    send_file(request, embedded_page, request->id);
}

void route_get_example(Request *request)
{
    g_autofree char *name = g_strconcat(request->id, ".json", NULL);
    send_file(request, embedded_examples, name);
}

void route_list_examples(Request *request)
{
    cJSON *body = cJSON_CreateObject(), *list = cJSON_AddArrayToObject(body, "examples");
    for (const EmbeddedFile *file = embedded_examples; file->name; file++) {
        g_autoptr(cJSON) job = parse_own_json((const char *)file->data);
        g_autofree char *name = g_strndup(file->name, strlen(file->name) - strlen(".json"));
        cJSON *row = cJSON_CreateObject();
        cJSON_AddStringToObject(row, "name", name);
        cJSON_AddStringToObject(row, "label", field_text(job, "label", name));
        json_append(list, row);
    }
    reply_json(request, 200, body);
}
