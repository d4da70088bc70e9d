/* `ropewalk open`: the web page's editor, on a job file or an example. */
#include "client/cli/commands.h"
#include "client/cli/request.h"
#include "client/cli/upload.h"

#include <unistd.h>

#define WATCH_MICROSECONDS 200000

/* The page gets the job both ways, so that what it saves names the same files. */
static Status store_job(Service *service, const char *path, GString *address)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autoptr(cJSON) both = cJSON_CreateObject(), space = cJSON_CreateObject(), asset = NULL;
    cJSON *request = NULL;
    Status status = read_json_file(path, &request);
    if (status)
        return status;
    json_put(both, "written", cJSON_Duplicate(request, true));
    json_put(both, "uploaded", request);
    status = replace_files(upload_sink(service), request, folder, space);
    status = status ? status : submit_request(service, request, NULL, true, NULL);
    if (status)
        return status;
    char *text = print_exactly(both);
    Call call = {.method = "POST",
                 .path = "/v1/assets",
                 .body = {(const uint8_t *)text, strlen(text)},
                 .content_type = "application/json"};
    status = service_json(service, call, &asset);
    cJSON_free(text);
    g_string_append(address, "asset=");
    g_string_append_uri_escaped(address, text_at(asset, "id"), NULL, false);
    return status;
}

static Status choose_example(Service *service, const char *name, GString *address)
{
    g_autoptr(cJSON) list = NULL;
    const cJSON *example = NULL;
    Status status = service_json(service, (Call){.path = "/v1/examples"}, &list);
    cJSON_ArrayForEach (example, json_get(list, "examples")) {
        if (strcmp(text_at(example, "name"), name) == 0) {
            g_string_append(address, "example=");
            g_string_append_uri_escaped(address, name, NULL, false);
            return STATUS_OK;
        }
    }
    return status ? status
                  : fail(STATUS_FILE, "%s is neither a file nor one of `ropewalk example`", name);
}

static Status choose_job(Service *service, const char *word, GString *address)
{
    if (!word)
        return service_json(service, (Call){.path = "/v1/examples"}, NULL);
    bool is_file = strcmp(word, "-") == 0 || (g_file_test(word, G_FILE_TEST_EXISTS) &&
                                              !g_file_test(word, G_FILE_TEST_IS_DIR));
    return (is_file ? store_job : choose_example)(service, word, address);
}

/* Ctrl-C must not close the user's other tabs. */
static void leave_session(void *data)
{
    (void)data;
    setsid();
}

static void start_browser(const char *address)
{
    const char *chosen = g_getenv("BROWSER");
    const char *words[] = {chosen && *chosen ? chosen : "xdg-open", address, NULL};
    GSpawnFlags flags =
        G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL;
    if (!g_spawn_async(NULL, (char **)words, NULL, flags, leave_session, NULL, NULL, NULL))
        print_text(stderr, "Could not start %s; open that address in a browser.\n", words[0]);
}

/* Other users can read a browser's command line, so the token goes through a file of our own. */
static Status forward_browser(const PrivateDaemon *daemon, const char *address)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *path = g_build_filename(daemon->folder, "open.html", NULL);
    g_autofree char *uri = g_filename_to_uri(path, NULL, &error);
    g_autofree char *page = g_markup_printf_escaped(
        "<!doctype html><meta http-equiv=\"refresh\" content=\"0; url=%s\">\n", address);
    if (!uri || !g_file_set_contents_full(path, page, -1, G_FILE_SET_CONTENTS_NONE, 0600, &error))
        return fail(STATUS_FILE, "%s", error->message);
    start_browser(uri);
    return STATUS_OK;
}

Status command_open(Service *service, const Options *options)
{
    const PrivateDaemon *daemon = options->private_daemon;
    const char *url = service_url(service);
    g_autoptr(GString) address = g_string_new(strstr(url, "://") ? "" : "http://");
    g_string_append_printf(address, "%s/#", url);
    Status status = choose_job(service, options->arguments[0], address);
    if (status)
        return status;
    if (daemon) {
        g_string_append(address, options->arguments[0] ? "&token=" : "token=");
        g_string_append_uri_escaped(address, daemon->token, NULL, false);
    }
    print_text(stdout, "%s\n", address->str);
    fflush(stdout);
    if (!daemon) {
        start_browser(address->str);
        return STATUS_OK;
    }
    status = forward_browser(daemon, address->str);
    if (!status)
        fputs("Ctrl-C stops the service, and discards whatever you have not saved.\n", stderr);
    while (!status && !was_interrupted())
        usleep(WATCH_MICROSECONDS);
    return status;
}
