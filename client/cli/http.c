#include "client/cli/http.h"

#include "base/version.h"
#include "client/cli/libraries.h"
#include "client/cli/outputs.h"

#include <errno.h>
#include <unistd.h>

#define USUAL_RETRY_SECONDS 60
#define CONNECT_SECONDS 10L
/* Longer than any conversion should keep the daemon silent. */
#define SILENCE_SECONDS 900L

struct Service {
    CURL *curl;
    char *url, *token, *ca_file;
    int retry_seconds;
    bool has_answered;
    Call *call;
    size_t saved;
    char curl_message[CURL_ERROR_SIZE];
};

Service *service_open(const char *url, const char *token, const Options *options)
{
    Service *service = g_new0(Service, 1);
    service->curl = network.curl_easy_init();
    service->url = g_strdup(url);
    if (g_str_has_suffix(service->url, "/"))
        service->url[strlen(url) - 1] = '\0';
    service->token = g_strdup(token);
    service->ca_file = options->ca_file;
    service->retry_seconds = options->retry_seconds;
    return service;
}

void service_close(Service *service)
{
    network.curl_easy_cleanup(service->curl);
    g_free(service->url);
    g_free(service->token);
    g_free(service);
}

const char *service_url(const Service *service)
{
    return service->url;
}

static size_t receive(char *data, size_t size, size_t count, void *user)
{
    Service *service = user;
    Call *call = service->call;
    network.curl_easy_getinfo(service->curl, CURLINFO_RESPONSE_CODE, &call->status);
    if (call->save_to && call->status < 300) {
        service->saved += size * count;
        return outputs_write_behind(call->save_to, service->saved - count, data, count);
    }
    g_string_append_len(call->reply, data, (gssize)count);
    return count;
}

static int check_interrupt(void *user, curl_off_t to_get, curl_off_t got, curl_off_t to_send,
                           curl_off_t sent)
{
    (void)user, (void)to_get, (void)got, (void)to_send, (void)sent;
    return was_interrupted();
}

static struct curl_slist *add_header(struct curl_slist *headers, const char *name,
                                     const char *value)
{
    g_autofree char *line = value ? g_strconcat(name, value, NULL) : NULL;
    return line ? network.curl_slist_append(headers, line) : headers;
}

static CURLcode perform(Service *service, Call *call)
{
    CURL *curl = service->curl;
    g_autofree char *url = g_strconcat(service->url, call->path, NULL);
    struct curl_slist *headers = add_header(NULL, "Authorization: Bearer ", service->token);
    headers = add_header(headers, "Content-Type: ", call->content_type);
    headers = add_header(headers, "Idempotency-Key: ", call->idempotency_key);
    network.curl_easy_reset(curl);
    network.curl_easy_setopt(curl, CURLOPT_URL, url);
    network.curl_easy_setopt(curl, CURLOPT_DEFAULT_PROTOCOL, "http");
    network.curl_easy_setopt(curl, CURLOPT_USERAGENT, "ropewalk/" ROPEWALK_VERSION);
    network.curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    network.curl_easy_setopt(curl, CURLOPT_RANGE, call->range);
    network.curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, CONNECT_SECONDS);
    network.curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    network.curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, SILENCE_SECONDS);
    network.curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, (long)CURL_MAX_READ_SIZE);
    network.curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, service->curl_message);
    network.curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
    network.curl_easy_setopt(curl, CURLOPT_WRITEDATA, service);
    network.curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, check_interrupt);
    network.curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    /* A studio's proxy cannot reach this machine's loopback. */
    if (g_str_has_prefix(service->url, "http://127.0.0.1:"))
        network.curl_easy_setopt(curl, CURLOPT_NOPROXY, "*");
    if (service->ca_file)
        network.curl_easy_setopt(curl, CURLOPT_CAINFO, service->ca_file);
    if (g_strcmp0(call->method, "POST") == 0) {
        network.curl_easy_setopt(curl, CURLOPT_POSTFIELDS,
                                 call->body.data ? (const char *)call->body.data : "");
        network.curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)call->body.size);
    }
    network.curl_easy_setopt(curl, CURLOPT_NOBODY, (long)(g_strcmp0(call->method, "HEAD") == 0));
    network.curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, call->method);
    service->call = call;
    service->saved = 0;
    g_string_truncate(call->reply, 0);
    CURLcode code = network.curl_easy_perform(curl);
    int cause = errno;
    network.curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &call->status);
    network.curl_slist_free_all(headers);
    errno = cause;
    return code;
}

static bool is_transient(CURLcode code, long status)
{
    switch (code) {
    case CURLE_OK:
        return status == 429 || status == 502 || status == 503;
    case CURLE_COULDNT_CONNECT:
    case CURLE_OPERATION_TIMEDOUT:
    case CURLE_GOT_NOTHING:
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
    case CURLE_PARTIAL_FILE:
        return true;
    default:
        return false;
    }
}

/* What went down a pipe cannot be taken back. */
static bool start_over(const Service *service, FILE *saved)
{
    return service->saved == 0 ||
           (saved != stdout && fseek(saved, 0, SEEK_SET) == 0 && ftruncate(fileno(saved), 0) == 0);
}

/* A mistyped address should fail at once, so patience starts with the first answer. */
static double patience(const Service *service)
{
    if (service->retry_seconds >= 0)
        return service->retry_seconds;
    return service->has_answered ? USUAL_RETRY_SECONDS : 0;
}

static CURLcode perform_patiently(Service *service, Call *call)
{
    double waited = 0, pause = 0.1;
    for (;;) {
        CURLcode code = perform(service, call);
        service->has_answered |= call->status != 0;
        if (!is_transient(code, call->status) || waited >= patience(service) || was_interrupted() ||
            !start_over(service, call->save_to))
            return code;
        curl_off_t asked = 0;
        network.curl_easy_getinfo(service->curl, CURLINFO_RETRY_AFTER, &asked);
        /* Jitter keeps a farm's nodes from coming back together. */
        double seconds = MAX(pause, (double)asked) * g_random_double_range(1, 1.5);
        seconds = MIN(seconds, patience(service) - waited + 0.01);
        g_usleep((gulong)(seconds * G_USEC_PER_SEC));
        waited += seconds;
        pause = MIN(2 * pause, 5);
    }
}

static Status fail_with_reply(const Service *service, const Call *call)
{
    g_autoptr(cJSON) problem = cJSON_ParseWithLength(call->reply->str, call->reply->len);
    if (call->status == 401)
        return fail(STATUS_REFUSED,
                    "%s wants a valid token: set ROPEWALK_TOKEN or give --token-file",
                    service->url);
    if (json_get(problem, "detail"))
        return fail_with_problem(problem);
    return fail(call->status < 500 ? STATUS_REFUSED : STATUS_UNAVAILABLE, "%s%s answered %ld",
                service->url, call->path, call->status);
}

Status service_call(Service *service, Call *call)
{
    call->reply = g_string_new(NULL);
    CURLcode code = perform_patiently(service, call);
    if (was_interrupted())
        return STATUS_INTERRUPTED;
    if (code == CURLE_WRITE_ERROR)
        return fail(STATUS_FILE, "cannot write the result: %s", g_strerror(errno));
    if (code != CURLE_OK)
        return fail(STATUS_UNAVAILABLE, "cannot reach %s: %s", service->url,
                    *service->curl_message ? service->curl_message
                                           : network.curl_easy_strerror(code));
    if (call->status < 300 || (call->status == 404 && call->may_be_missing))
        return STATUS_OK;
    return fail_with_reply(service, call);
}

Status service_json(Service *service, Call call, cJSON **document)
{
    Status status = service_call(service, &call);
    g_autoptr(GString) reply = call.reply;
    if (status || !document)
        return status;
    *document = cJSON_ParseWithLength(reply->str, reply->len);
    return *document ? STATUS_OK
                     : fail(STATUS_UNAVAILABLE, "%s did not answer as Ropewalk does", service->url);
}

char *job_path(const char *id, const char *rest)
{
    g_autofree char *escaped = g_uri_escape_string(id, NULL, false);
    return g_strconcat("/v1/jobs/", escaped, rest, NULL);
}

void path_add(GString *path, const char *key, const char *value)
{
    if (!value)
        return;
    g_string_append_c(path, strchr(path->str, '?') ? '&' : '?');
    g_string_append_uri_escaped(path, key, NULL, false);
    g_string_append_c(path, '=');
    g_string_append_uri_escaped(path, value, NULL, false);
}

bool is_header_safe(const char *text)
{
    for (; *text; text++)
        if (!g_ascii_isgraph(*text))
            return false;
    return true;
}
