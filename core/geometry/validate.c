#include "base/text.h"
#include "geometry/geometry.h"

#include <float.h>
#include <math.h>

/* The first number that is not within ±limit, or `size`. */
static size_t first_beyond(const float *values, size_t size, float limit)
{
    int any = 0; /* no early exit, so that the usual case is vectorised */
    for (size_t i = 0; i < size; i++)
        any |= !(fabsf(values[i]) <= limit);
    size_t at = any ? 0 : size;
    while (at < size && fabsf(values[at]) <= limit)
        at++;
    return at;
}

static bool check_array(const Array *array, float limit, Error *error)
{
    if (!frames_validate(array->keys, error))
        return false;
    /* One that is made frame by frame is checked as it is made. */
    size_t size = array->source ? 0 : array_sample_size(array);
    for (int key = 0; size && array->type == VALUE_FLOAT && key < array_sample_count(array);
         key++) {
        const float *values = array_floats(array, key);
        size_t at = first_beyond(values, size, limit);
        if (at == size)
            continue;
        size_t element = at / (size_t)array->width;
        if (isfinite(values[at]))
            error_set(error, ERROR_INVALID, "element %zu holds %g, which is beyond ±%g", element,
                      values[at], limit);
        else
            error_set(error, ERROR_INVALID, "element %zu is not a finite number", element);
        error_within_index(error, element);
        if (array->keys.count) {
            error_prefix(error, "frame %.10g", array->keys.at[key]);
            error_within_index(error, (size_t)key);
            error_within(error, "values");
        }
        return false;
    }
    return true;
}

static bool check_list(const IndexLists *lists, int list, int shortest, int point_count,
                       Error *error)
{
    int length = index_list_length(lists, list);
    if (length < shortest)
        return error_set(error, ERROR_INVALID, "it needs at least %d points, and has %d", shortest,
                         length);
    const int32_t *indices = index_list(lists, list);
    for (int i = 0; i < length; i++) {
        if (indices[i] < 0 || indices[i] >= point_count) {
            error_set(error, ERROR_INVALID,
                      "index %d is out of range: there are %d points, counted from 0", indices[i],
                      point_count);
            return error_within_index(error, (size_t)i);
        }
    }
    return true;
}

/* With no early exit, so that the usual case is vectorised. */
static bool lists_are_sound(const IndexLists *lists, int shortest, int point_count)
{
    const int32_t *offsets = lists->offsets, *indices = lists->indices;
    int faults = 0;
    for (int i = 0, count = lists->count; i < count; i++)
        faults |= offsets[i + 1] - offsets[i] < shortest;
    if (faults || !lists->count)
        return !faults;
    for (int i = offsets[0], end = offsets[lists->count]; i < end; i++)
        faults |= (indices[i] < 0) | (indices[i] >= point_count);
    return !faults;
}

static bool check_lists(const IndexLists *lists, const char *noun, int shortest, int point_count,
                        Error *error)
{
    if (lists_are_sound(lists, shortest, point_count))
        return true;
    for (int i = 0; i < lists->count; i++) {
        if (!check_list(lists, i, shortest, point_count, error)) {
            error_prefix(error, "%s %d", noun, i);
            return error_within_index(error, (size_t)i);
        }
    }
    return true;
}

static bool check_attribute(const Geometry *geometry, const Attribute *attribute, Error *error)
{
    static const char *const nouns[] = {"points", "curves", "faces", "face corners"};
    const Array *array = &attribute->array;
    int count = geometry_element_count(geometry, attribute->domain);
    if (!text_check_name(attribute->name, error))
        return false;
    if (array->count != count)
        error_set(error, ERROR_INVALID, "it has %d values for %d %s", array->count, count,
                  nouns[attribute->domain]);
    else if (array->width < 1 || array->width > ATTRIBUTE_MAX_WIDTH)
        error_set(error, ERROR_INVALID, "a value has 1 to %d numbers, not %d", ATTRIBUTE_MAX_WIDTH,
                  array->width);
    else if (check_array(array, FLT_MAX, error))
        return true;
    return error_prefix(error, "attribute \"%s\"", attribute->name);
}

bool geometry_validate(const Geometry *geometry, Error *error)
{
    const Array *points = &geometry->points;
    if (points->type != VALUE_FLOAT || points->width != 3) {
        error_set(error, ERROR_INVALID, "each point must be three floating-point numbers");
        return error_within(error, "points");
    }
    if (!check_array(points, GEOMETRY_MAX_COORDINATE, error)) {
        error_prefix(error, "points");
        return error_within(error, "points");
    }
    if (!check_lists(&geometry->curves, "curve", 2, points->count, error))
        return error_within(error, "curves");
    if (!check_lists(&geometry->faces, "face", 3, points->count, error))
        return error_within(error, "faces");
    if (geometry->attribute_count > GEOMETRY_MAX_ATTRIBUTES)
        return error_set(error, ERROR_TOO_LARGE, "a geometry has at most %d attributes",
                         GEOMETRY_MAX_ATTRIBUTES);
    for (int i = 0; i < geometry->attribute_count; i++) {
        const Attribute *attribute = &geometry->attributes[i];
        if (!check_attribute(geometry, attribute, error)) {
            error_within(error, attribute->name);
            return error_within(error, domain_names[attribute->domain]);
        }
    }
    for (int i = 0; i < geometry->prototype_count; i++)
        if (!text_check_name(geometry->prototypes[i], error))
            return error_within(error, "instance_of");
    return true;
}
