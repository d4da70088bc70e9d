#include "stages/web/resize.h"

#include "lib/portable.h"

#include <string.h>

static const void *array_values(const Array *array, ValueType type, double frame, Arena *arena)
{
    int key = array->keys.count ? frames_find(array->keys, frame) : 0;
    if (array->type == type && key >= 0)
        return array_floats(array, key);
    void *values = ARENA_ARRAY(arena, float, array_sample_size(array));
    if (values && type == VALUE_FLOAT)
        array_sample_floats(array, frame, values);
    else if (values)
        array_sample_ints(array, frame, values);
    return values;
}

const void *attribute_values(const Geometry *geometry, Domain domain, const char *name,
                             ValueType type, double frame, Arena *arena)
{
    const Array *array = geometry_attribute(geometry, domain, name);
    return array ? array_values(array, type, frame, arena) : NULL;
}

const float *points_at(const Geometry *geometry, double frame, Arena *arena)
{
    return array_values(&geometry->points, VALUE_FLOAT, frame, arena);
}

Array array_resized(const Array *array, int count, Frames keys, Arena *arena)
{
    bool keeps_keys = !keys.count || !array->keys.count;
    Array resized =
        array_new(arena, array->type, count, array->width, keeps_keys ? array->keys : keys);
    resized.interpolation = keeps_keys ? array->interpolation : INTERPOLATION_LINEAR;
    size_t bytes = (size_t)min_i(count, array->count) * (size_t)array->width * sizeof(float);
    for (int key = 0; resized.data && key < array_sample_count(&resized); key++) {
        ArenaMark mark = arena_mark(arena);
        const void *values = keeps_keys ? array_floats(array, key)
                                        : array_values(array, array->type, keys.at[key], arena);
        if (values)
            memcpy(array_floats(&resized, key), values, bytes);
        arena_release(arena, mark);
    }
    return resized;
}

void attributes_resize(const Geometry *from, Frames keys, Arena *arena, Geometry *to)
{
    for (int i = 0; i < from->attribute_count; i++) {
        Attribute old = from->attributes[i];
        if (old.domain == DOMAIN_POINT || old.domain == DOMAIN_CURVE)
            geometry_set_attribute(
                to, arena, old.domain, old.name,
                array_resized(&old.array, geometry_element_count(to, old.domain), keys, arena));
    }
}
