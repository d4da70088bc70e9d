#include "stages/stage.h"

#include "base/text.h"
#include "stages/frame_store.h"
#include "stages/state.h"

#include <string.h>

Array stage_array(const StageContext *context, ValueType type, int count, int width, bool varies)
{
    return frame_store_add(context->store, type, count, width, varies ? NULL : context->arena);
}

Array stage_attribute(const StageContext *context, Geometry *geometry, Domain domain,
                      const char *name, ValueType type, int width, bool varies)
{
    int count = context->arena->budget->failed ? 0 : geometry_element_count(geometry, domain);
    Array array = stage_array(context, type, count, width, varies);
    geometry_set_attribute(geometry, context->arena, domain, name, array);
    return array;
}

int stage_batch(const StageContext *context, int most)
{
    int wanted = context->store->is_live ? 1 : context->store->frames.count;
    return context->store->batch = most < 1 ? 1 : most < wanted ? most : wanted;
}

Buffer *stage_output(const StageContext *context, const Array *array)
{
    return frame_store_write_on_device(context->store, array);
}

void *stage_output_on_host(const StageContext *context, const Array *array)
{
    return frame_store_write_on_host(context->store, array);
}

void stage_keep_buffer(const StageContext *context, const char *name, Buffer *const *buffer,
                       size_t bytes)
{
    state_add(context->state, (StatePart){name, bytes, .buffer = buffer});
}

void stage_keep_memory(const StageContext *context, const char *name, void *memory, size_t bytes)
{
    state_add(context->state, (StatePart){name, bytes, .memory = memory});
}

bool stage_state_is_stored(const StageContext *context)
{
    return context->state->is_stored;
}

void stage_tally_buffer(const StageContext *context, Buffer *buffer, size_t bytes)
{
    Buffer *const *place = arena_copy(context->tallies->arena, &buffer, 1, sizeof(Buffer *));
    state_add(context->tallies, (StatePart){NULL, bytes, .buffer = place});
}

void stage_tally_memory(const StageContext *context, void *memory, size_t bytes)
{
    state_add(context->tallies, (StatePart){NULL, bytes, .memory = memory});
}

int stage_instants(const Shot *shot, double frame, double at[STAGE_INSTANTS])
{
    /* Short beside a solver's step, yet long enough for floats to tell the positions apart. */
    const double moment = 1.0 / 32;
    int place = shot->start == shot->end ? 1
                : frame == shot->start   ? 0
                : frame == shot->end     ? 2
                                         : 1;
    for (int i = 0; i < STAGE_INSTANTS; i++)
        at[i] = frame + (i - place) * moment;
    return place;
}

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

Role stage_attribute_role(const char *name)
{
    const AttributeInfo *info = stage_attribute_info(name);
    return info ? info->role : ROLE_UNSTATED;
}
