#include "common/problem.h"

#include "base/problem_document.h"
#include "common/plumbing.h"

#include <stdarg.h>

bool problem_set(Problem *problem, int status, const char *format, ...)
{
    char detail[sizeof problem->error.message];
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);
    problem->status = status;
    return error_set(&problem->error, ERROR_INTERNAL, "%s", detail);
}

bool problem_from_error(Problem *problem, const Error *error)
{
    *problem = (Problem){error_http_status(error), *error};
    return false;
}

bool problem_from_errno(Problem *problem, const char *action)
{
    Error error;
    error_from_errno(&error, action);
    return problem_from_error(problem, &error);
}

bool problem_from_json(Problem *problem, const cJSON *document)
{
    problem_set(problem, (int)field_number(document, "status", 500), "%s",
                field_text(document, "detail", "out of memory"));
    COPY_TEXT(problem->error.pointer, field_text(document, "pointer", ""));
    return false;
}

bool problem_from_text(Problem *problem, const char *document)
{
    g_autoptr(cJSON) parsed = parse_own_json(document);
    return problem_from_json(problem, parsed);
}

cJSON *problem_to_json(const Problem *problem)
{
    return problem_document(problem->status, &problem->error);
}
