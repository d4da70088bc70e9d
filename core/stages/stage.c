#include "stages/stage.h"

#include "base/text.h"

#include <string.h>

void stage_progress(const StageContext *context, double fraction)
{
    if (context->on_progress)
        context->on_progress(context->progress_data, fraction);
}

bool stage_refuse_param(const char *name, Error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    error_set_list(error, ERROR_INVALID, format, arguments);
    va_end(arguments);
    error_within(error, name);
    return error_within(error, "params");
}

bool stage_refuse_input(const StageContext *context, int port, Error *error, const char *format,
                        ...)
{
    va_list arguments;
    va_start(arguments, format);
    error_set_list(error, ERROR_INVALID, format, arguments);
    va_end(arguments);
    if (context->input_names[port])
        error_prefix(error, "\"%s\"", context->input_names[port]);
    error_within(error, context->stage->inputs[port].name);
    return error_within(error, "in");
}

bool stage_count(double wanted, const char *what, int *count, Error *error)
{
    if (!(wanted <= GEOMETRY_MAX_ELEMENTS))
        return error_set(error, ERROR_TOO_LARGE, "this would make %.3g %s, and the limit is %d",
                         wanted, what, GEOMETRY_MAX_ELEMENTS);
    *count = wanted > 0 ? (int)wanted : 0;
    return true;
}

FrameNeeds stage_needs_rest_frame(const void *params, const Shot *shot)
{
    (void)params, (void)shot;
    return (FrameNeeds){.rest = true};
}

FrameNeeds stage_needs_asked_frames(const void *params, const Shot *shot)
{
    (void)params, (void)shot;
    return (FrameNeeds){.asked = true};
}

FrameNeeds stage_needs_history(const void *params, const Shot *shot)
{
    (void)params, (void)shot;
    return (FrameNeeds){.rest = true, .history = true};
}

bool stage_find(const char *kind, const Stage **stage, Error *error)
{
    for (int i = 0; all_stages[i]; i++) {
        if (strcmp(all_stages[i]->kind, kind) == 0) {
            *stage = all_stages[i];
            return true;
        }
    }
    Suggestion suggestion = {.given = kind};
    for (int i = 0; all_stages[i]; i++)
        suggestion_offer(&suggestion, all_stages[i]->kind);
    return suggestion_refuse(&suggestion, "stage", error);
}

const AttributeInfo *stage_attribute_info(const char *name)
{
    for (int i = 0; all_stages[i]; i++)
        for (const AttributeInfo *info = all_stages[i]->attributes; info && info->name; info++)
            if (strcmp(info->name, name) == 0)
                return info;
    return NULL;
}
