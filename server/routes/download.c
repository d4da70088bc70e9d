/* Conditional and partial requests, after RFC 9110. */
#include "routes/routes.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static bool is_read(const Request *request)
{
    return g_str_equal(request->method, "GET") || g_str_equal(request->method, "HEAD");
}

static char *quoted_tag(const Download *download)
{
    return g_strconcat("\"", download->tag, "\"", NULL);
}

static void add_validators(Request *request, const Download *download)
{
    reply_header(request, "ETag", "\"%s\"", download->tag);
    reply_header(request, "Cache-Control", "private, no-cache");
}

bool download_is_known(Request *request, const Download *download)
{
    const char *known = request_header(request, "If-None-Match");
    if (!known || !is_read(request))
        return false;
    g_autofree char *tag = quoted_tag(download);
    if (!strstr(known, tag) && !g_str_equal(known, "*"))
        return false;
    add_validators(request, download);
    reply_empty(request, 304);
    return true;
}

typedef struct {
    uint64_t begin, end;
} Span;

/* False for anything but one range of bytes, which means that the whole is sent. A range that
 * cannot be satisfied is empty. */
static bool parse_range(const char *header, uint64_t size, Span *span)
{
    if (g_ascii_strncasecmp(header, "bytes=", 6) != 0)
        return false;
    g_auto(GStrv) ends = g_strsplit(header + 6, "-", 2);
    guint64 first = 0, last = G_MAXUINT64;
    if (!ends[0] || !ends[1] || (!*ends[0] && !*ends[1]) ||
        (*ends[0] && !g_ascii_string_to_unsigned(ends[0], 10, 0, G_MAXUINT64, &first, NULL)) ||
        (*ends[1] && !g_ascii_string_to_unsigned(ends[1], 10, first, G_MAXUINT64, &last, NULL)))
        return false;
    if (*ends[0])
        *span = (Span){MIN(first, size), last < size ? last + 1 : size};
    else
        *span = (Span){size - MIN(last, size), size};
    return true;
}

static bool asks_for_part(const Request *request, const Download *download, uint64_t size,
                          Span *span)
{
    const char *range = request_header(request, "Range");
    if (!range || !g_str_equal(request->method, "GET"))
        return false;
    const char *condition = request_header(request, "If-Range");
    g_autofree char *tag = quoted_tag(download);
    return (!condition || g_str_equal(condition, tag)) && parse_range(range, size, span);
}

static bool attach(Request *request, const Blob *blob, Span span, Problem *problem)
{
    Reply *reply = &request->reply;
    reply->offset = span.begin;
    reply->size = span.end - span.begin;
    if (blob->body) {
        reply->body = g_memdup2(blob->body + span.begin, reply->size);
        return true;
    }
    reply->file = blob_open(store_folder(request->service->store), blob->name);
    if (reply->file >= 0)
        return lseek(reply->file, 0, SEEK_END) == (off_t)blob->size ||
               problem_set(problem, 500, "the stored file %s has changed size", blob->name);
    return errno == ENOENT ? problem_set(problem, 404, "the stored file has been removed")
                           : problem_from_errno(problem, "opening a stored file");
}

void download_send(Request *request, const Download *download, const Blob *blob, bool temporary)
{
    Span span = {0, blob->size};
    bool partial = asks_for_part(request, download, blob->size, &span);
    g_autofree char *size = g_strdup_printf("%" G_GUINT64_FORMAT, blob->size);
    Problem problem;
    bool ok = false;
    if (partial && span.begin == span.end) {
        reply_header(request, "Content-Range", "bytes */%s", size);
        problem_set(&problem, 416, "the range is outside the %s bytes that there are", size);
    } else {
        ok = attach(request, blob, span, &problem);
    }
    if (temporary && !blob->body)
        blob_remove(store_folder(request->service->store), blob->name);
    if (!ok) {
        reply_problem(request, &problem);
        return;
    }
    if (partial)
        reply_header(request, "Content-Range",
                     "bytes %" G_GUINT64_FORMAT "-%" G_GUINT64_FORMAT "/%s", span.begin,
                     span.end - 1, size);
    add_validators(request, download);
    reply_header(request, "Content-Type", "%s", download->media_type);
    reply_header(request, "Content-Disposition", "attachment; filename=\"%s\"",
                 download->file_name);
    reply_header(request, "Accept-Ranges", "bytes");
    request->reply.status = partial ? 206 : 200;
    request_complete(request);
}
