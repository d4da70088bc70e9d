#include "base/problem_document.h"

static const struct {
    int status;
    const char *title;
} titles[] = {
    {400, "Bad Request"},
    {401, "Unauthorized"},
    {403, "Forbidden"},
    {404, "Not Found"},
    {405, "Method Not Allowed"},
    {409, "Conflict"},
    {410, "Gone"},
    {412, "Precondition Failed"},
    {413, "Content Too Large"},
    {415, "Unsupported Media Type"},
    {416, "Range Not Satisfiable"},
    {422, "Unprocessable Content"},
    {424, "Failed Dependency"},
    {429, "Too Many Requests"},
    {503, "Service Unavailable"},
    {507, "Insufficient Storage"},
};

static const int status_of_code[] = {
    [ERROR_NONE] = 500,      [ERROR_MALFORMED] = 400, [ERROR_INVALID] = 422,
    [ERROR_NOT_FOUND] = 404, [ERROR_TOO_LARGE] = 413, [ERROR_DEVICE] = 503,
    [ERROR_NO_SPACE] = 507,  [ERROR_IO] = 500,        [ERROR_INTERNAL] = 500,
};

static const char *title_of(int status)
{
    for (int i = 0; i < COUNT_OF(titles); i++)
        if (titles[i].status == status)
            return titles[i].title;
    return "Internal Server Error";
}

int error_http_status(const Error *error)
{
    return status_of_code[error->code];
}

cJSON *problem_document(int status, const Error *error)
{
    cJSON *document = cJSON_CreateObject();
    bool ok = cJSON_AddNumberToObject(document, "status", status) &&
              cJSON_AddStringToObject(document, "title", title_of(status)) &&
              cJSON_AddStringToObject(document, "detail", error->message) &&
              cJSON_AddStringToObject(document, "pointer", error->pointer);
    return json_unless_failed(document, ok);
}
