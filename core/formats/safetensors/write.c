/* The format allows no gaps between tensors, so the 8-byte frame lists go first to stay aligned. */
#include "formats/safetensors/safetensors.h"
#include "formats/writers.h"

#include <string.h>

#define HEADER_ALIGNMENT 64
#define LARGE_HEADER_ALIGNMENT 32768

typedef struct {
    const char *name;
    const char *type;
    int rank;
    size_t shape[3];
    const void *data;
    size_t size;
    bool is_keyed;
} Tensor;

typedef struct {
    Arena *arena;
    Tensor *items;
    int count;
} Tensors;

static const char *array_path(Arena *arena, const Geometry *geometry, int position)
{
    if (position == 0)
        return "points";
    const Attribute *attribute = &geometry->attributes[position - 1];
    const char *path =
        arena_printf(arena, "%s/%s", domain_names[attribute->domain], attribute->name);
    return path ? path : "";
}

static void add_vector(Tensors *tensors, const char *name, const char *type, size_t item_size,
                       int count, const void *data)
{
    tensors->items[tensors->count++] =
        (Tensor){name, type, 1, {(size_t)count}, data, item_size * (size_t)count};
}

static void add_keys(Tensors *tensors, const SceneItem *item)
{
    for (int i = 0; i <= item->geometry.attribute_count; i++) {
        Frames keys = geometry_array(&item->geometry, i)->keys;
        if (!keys.count)
            continue;
        const char *path = array_path(tensors->arena, &item->geometry, i);
        add_vector(tensors, arena_printf(tensors->arena, "%s/%s@frames", item->name, path), "F64",
                   sizeof(double), keys.count, keys.at);
    }
}

static void add_arrays(Tensors *tensors, const SceneItem *item)
{
    for (int i = 0; i <= item->geometry.attribute_count; i++) {
        const Array *array = geometry_array(&item->geometry, i);
        const char *path = array_path(tensors->arena, &item->geometry, i);
        Tensor tensor = {
            .name = arena_printf(tensors->arena, "%s/%s", item->name, path),
            .type = array->type == VALUE_FLOAT ? "F32" : "I32",
            .data = array->data,
            .size = sizeof(float) * array_sample_size(array) * (size_t)array_sample_count(array),
            .is_keyed = array->keys.count > 0,
        };
        if (array->keys.count)
            tensor.shape[tensor.rank++] = (size_t)array->keys.count;
        tensor.shape[tensor.rank++] = (size_t)array->count;
        if (array->width > 1)
            tensor.shape[tensor.rank++] = (size_t)array->width;
        tensors->items[tensors->count++] = tensor;
    }
}

static void add_lists(Tensors *tensors, const char *name, const char *kind, const IndexLists *lists)
{
    if (!lists->count)
        return;
    int32_t *lengths = ARENA_UNFILLED(tensors->arena, int32_t, lists->count);
    for (int list = 0; lengths && list < lists->count; list++)
        lengths[list] = index_list_length(lists, list);
    add_vector(tensors, arena_printf(tensors->arena, "%s/%s_counts", name, kind), "I32",
               sizeof(int32_t), lists->count, lengths);
    add_vector(tensors, arena_printf(tensors->arena, "%s/%s_indices", name, kind), "I32",
               sizeof(int32_t), index_lists_total(lists), lists->indices);
}

static bool list_tensors(const Scene *scene, Arena *arena, Tensors *tensors, Error *error)
{
    size_t most = 0;
    for (int i = 0; i < scene->count; i++)
        most += 6 + 2 * (size_t)scene->items[i].geometry.attribute_count;
    *tensors = (Tensors){arena, ARENA_ARRAY(arena, Tensor, most)};
    if (!arena_ok(arena, error))
        return false;
    for (int i = 0; i < scene->count; i++)
        add_keys(tensors, &scene->items[i]);
    for (int i = 0; i < scene->count; i++) {
        const SceneItem *item = &scene->items[i];
        add_arrays(tensors, item);
        add_lists(tensors, item->name, "curve", &item->geometry.curves);
        add_lists(tensors, item->name, "face", &item->geometry.faces);
    }
    return arena_ok(arena, error);
}

static void describe_geometry(Stream *out, const Geometry *geometry)
{
    stream_text(out, "{\"interpolation\":{");
    int written = 0;
    for (int i = 0; i <= geometry->attribute_count; i++) {
        const Array *array = geometry_array(geometry, i);
        if (!array->keys.count)
            continue;
        stream_json_key(out, array_path(out->arena, geometry, i), written++ == 0);
        stream_json_string(out, written_interpolation(array));
    }
    stream_char(out, '}');
    json_write_hints(out, geometry);
    stream_char(out, '}');
}

static bool make_metadata(const Result *result, Arena *arena, Stream *text, Error *error)
{
    if (!stream_open(text, NULL, arena, error))
        return false;
    stream_format(text, "{\"format_version\":%d,", SAFETENSORS_FORMAT_VERSION);
    json_write_opening(text, result);
    for (int i = 0; i < result->geometry.count; i++) {
        stream_json_key(text, result->geometry.items[i].name, i == 0);
        describe_geometry(text, &result->geometry.items[i].geometry);
    }
    json_write_closing(text, result);
    stream_char(text, '\0');
    return stream_finish(text, error);
}

static bool make_header(const Tensors *tensors, const char *metadata, Stream *header, Error *error)
{
    if (!stream_open(header, NULL, tensors->arena, error))
        return false;
    uint64_t length = 0;
    stream_bytes(header, &length, sizeof length);
    stream_text(header, "{\"__metadata__\":{\"ropewalk\":");
    stream_json_string(header, metadata);
    stream_char(header, '}');
    size_t offset = 0;
    for (int i = 0; i < tensors->count; i++) {
        const Tensor *tensor = &tensors->items[i];
        stream_json_key(header, tensor->name, false);
        stream_format(header, "{\"dtype\":\"%s\",\"shape\":", tensor->type);
        for (int axis = 0; axis < tensor->rank; axis++)
            stream_format(header, "%c%zu", axis ? ',' : '[', tensor->shape[axis]);
        stream_format(header, "],\"data_offsets\":[%zu,%zu]}", offset, offset + tensor->size);
        offset += tensor->size;
    }
    stream_char(header, '}');
    size_t alignment = offset < SAFETENSORS_LARGE ? HEADER_ALIGNMENT : LARGE_HEADER_ALIGNMENT;
    for (size_t room = -header->used % alignment; room > 0; room--)
        stream_char(header, ' ');
    length = header->used - sizeof length;
    memcpy(header->buffer, &length, sizeof length);
    return stream_finish(header, error);
}

bool safetensors_lay_out(const Result *result, Arena *arena, SafetensorsLayout *layout,
                         Error *error)
{
    Tensors tensors;
    Stream metadata, header;
    if (!list_tensors(&result->geometry, arena, &tensors, error) ||
        !make_metadata(result, arena, &metadata, error) ||
        !make_header(&tensors, metadata.buffer, &header, error))
        return false;
    *layout = (SafetensorsLayout){{(const uint8_t *)header.buffer, header.used},
                                  tensors.count,
                                  ARENA_ARRAY(arena, TensorBytes, tensors.count),
                                  header.used};
    for (int i = 0; layout->tensors && i < tensors.count; i++) {
        const Tensor *tensor = &tensors.items[i];
        layout->tensors[i] = (TensorBytes){{tensor->data, tensor->size}, tensor->is_keyed};
        layout->size += tensor->size;
    }
    return arena_ok(arena, error);
}

bool safetensors_stream(const Selection *selection, const void *options, Stream *out, Error *error)
{
    (void)options;
    SafetensorsLayout layout;
    if (!safetensors_lay_out(&selection->result, out->arena, &layout, error))
        return false;
    stream_bytes(out, layout.header.data, layout.header.size);
    for (int i = 0; i < layout.count; i++)
        stream_bytes(out, layout.tensors[i].bytes.data, layout.tensors[i].bytes.size);
    return true;
}

bool safetensors_write(const Result *result, Arena *arena, FILE *out, Error *error)
{
    ArenaMark mark = arena_mark(arena);
    Stream stream;
    bool ok = stream_open(&stream, out, arena, error) &&
              safetensors_stream(&(Selection){.result = *result}, NULL, &stream, error) &&
              stream_finish(&stream, error);
    arena_release(arena, mark);
    return ok;
}
