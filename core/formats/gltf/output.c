#include "formats/gltf/output.h"

Stream *glb_add(GlbOutput *glb, ListName list)
{
    if (glb->counts[list]++)
        stream_char(&glb->lists[list], ',');
    return &glb->lists[list];
}

void accessor_begin(GlbOutput *glb, AccessorUse use, int width)
{
    glb->accessor.use = use;
    glb->accessor.width = width;
    glb->accessor.count = 0;
    for (int i = 0; i < width; i++) {
        glb->accessor.low[i] = INFINITY;
        glb->accessor.high[i] = -INFINITY;
    }
}

void accessor_float(GlbOutput *glb, float value)
{
    if (glb->binary) {
        stream_bytes(glb->binary, &value, sizeof value);
    } else {
        int component = (int)(glb->accessor.count % (uint64_t)glb->accessor.width);
        glb->accessor.low[component] = min_f(glb->accessor.low[component], value);
        glb->accessor.high[component] = max_f(glb->accessor.high[component], value);
    }
    glb->accessor.count++;
}

void accessor_vector(GlbOutput *glb, Vec3 vector)
{
    accessor_float(glb, vector.x);
    accessor_float(glb, vector.y);
    accessor_float(glb, vector.z);
}

void accessor_index(GlbOutput *glb, int32_t index)
{
    if (glb->binary)
        stream_bytes(glb->binary, &index, sizeof index);
    glb->accessor.count++;
}

int accessor_end(GlbOutput *glb)
{
    static const char *const targets[] = {[USE_VERTICES] = ",\"target\":34962",
                                          [USE_INDICES] = ",\"target\":34963",
                                          [USE_ANIMATION] = ""};
    int position = glb->counts[LIST_ACCESSORS], width = glb->accessor.width;
    bool is_indices = glb->accessor.use == USE_INDICES;
    size_t size = glb->accessor.count * sizeof(float);
    stream_format(glb_add(glb, LIST_VIEWS),
                  "{\"buffer\":0,\"byteOffset\":%zu,\"byteLength\":%zu%s}", (size_t)glb->size, size,
                  targets[glb->accessor.use]);
    glb->size += size;
    Stream *out = glb_add(glb, LIST_ACCESSORS);
    stream_format(out, "{\"bufferView\":%d,\"componentType\":%d,\"count\":%zu,\"type\":\"%s\"",
                  position, is_indices ? GLTF_UNSIGNED_INT : GLTF_FLOAT,
                  (size_t)glb->accessor.count / (size_t)width, gltf_type_name(width));
    if (!is_indices) {
        stream_json_floats(out, "min", glb->accessor.low, width);
        stream_json_floats(out, "max", glb->accessor.high, width);
    }
    stream_char(out, '}');
    return position;
}

void glb_animate(GlbOutput *glb, int node, const char *path, int values, bool steps)
{
    if (glb->times < 0) {
        accessor_begin(glb, USE_ANIMATION, 1);
        for (int key = 0; key < glb->frames.count; key++)
            accessor_float(glb, (float)((glb->frames.at[key] + glb->time_offset) / glb->fps));
        glb->times = accessor_end(glb);
    }
    stream_format(glb_add(glb, LIST_CHANNELS),
                  "{\"sampler\":%d,\"target\":{\"node\":%d,\"path\":\"%s\"}}",
                  glb->counts[LIST_SAMPLERS], node, path);
    stream_format(glb_add(glb, LIST_SAMPLERS), "{\"input\":%d,\"output\":%d%s}", glb->times, values,
                  steps ? ",\"interpolation\":\"STEP\"" : "");
}
