#include "job/keyed_json.h"

#include "base/text.h"

static bool read_keys(const cJSON *list, Arena *arena, Frames *keys, Error *error)
{
    if (!cJSON_IsArray(list) || !list->child) {
        error_set(error, ERROR_INVALID,
                  "a keyed value needs `frames`, a list of one or more numbers");
        return error_within(error, "frames");
    }
    double *at = ARENA_ARRAY(arena, double, (size_t)cJSON_GetArraySize(list));
    if (!at)
        return arena_ok(arena, error);
    *keys = (Frames){0, at};
    for (const cJSON *frame = list->child; frame; frame = frame->next) {
        if (!cJSON_IsNumber(frame)) {
            json_refuse_type(frame, "a frame number", error);
            error_within_index(error, (size_t)keys->count);
            return error_within(error, "frames");
        }
        at[keys->count++] = frame->valuedouble;
    }
    return frames_validate(*keys, error);
}

static bool read_interpolation(const cJSON *name, Interpolation *interpolation, Error *error)
{
    int position = INTERPOLATION_LINEAR;
    bool ok = !name || (cJSON_IsString(name) ? text_choose(name->valuestring, interpolation_names,
                                                           "interpolation", &position, error)
                                             : json_refuse_type(name, "text", error));
    *interpolation = (Interpolation)position;
    return ok || error_within(error, "interpolation");
}

bool keyed_json_open(const cJSON *value, Arena *arena, KeyedJson *keyed, Error *error)
{
    static const char *const known[] = {"frames", "values", "interpolation", NULL};
    *keyed = (KeyedJson){.first = value};
    if (!cJSON_IsObject(value))
        return true;
    if (!json_check_keys(value, known, error) ||
        !read_keys(json_get(value, "frames"), arena, &keyed->keys, error) ||
        !read_interpolation(json_get(value, "interpolation"), &keyed->interpolation, error))
        return false;
    const cJSON *values = json_get(value, "values");
    int count = cJSON_IsArray(values) ? cJSON_GetArraySize(values) : 0;
    if (!values || count != keyed->keys.count) {
        error_set(error, ERROR_INVALID,
                  "`values` must list one value for each of the %d frames, not %d",
                  keyed->keys.count, count);
        return error_within(error, "values");
    }
    keyed->first = values->child;
    return true;
}

bool keyed_json_within(const KeyedJson *keyed, int key, Error *error)
{
    if (keyed->keys.count) {
        error_within_index(error, (size_t)key);
        error_within(error, "values");
    }
    return false;
}
