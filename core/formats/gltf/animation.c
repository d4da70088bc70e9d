#include "base/text.h"
#include "formats/gltf/rig.h"

#include <string.h>

static const char *const path_names[] = {"translation", "rotation", "scale", "weights", NULL};
static const char *const blend_names[] = {"LINEAR", "STEP", "CUBICSPLINE", NULL};

/* A cubic key is its incoming tangent, its value, then its outgoing tangent. */
static int numbers_per_key(const Channel *channel, int width)
{
    return channel->blend == BLEND_CUBIC ? 3 * width : width;
}

static bool read_sampler(GltfFile *file, const cJSON *sampler, Path path, int width,
                         Channel *channel, Error *error)
{
    int blend;
    Array values;
    if (!text_choose(document_text(sampler, "interpolation", "LINEAR"), blend_names,
                     "interpolation", &blend, error) ||
        !gltf_array(file, sampler, "input", VALUE_FLOAT, 1, &channel->times, error) ||
        !gltf_array(file, sampler, "output", VALUE_FLOAT, path == PATH_WEIGHTS ? 1 : width, &values,
                    error))
        return false;
    channel->blend = (Blend)blend;
    channel->values = values.data;
    if (array_sample_size(&values) !=
        (size_t)channel->times.count * (size_t)numbers_per_key(channel, width))
        return error_set(error, ERROR_INVALID, "a sampler's output does not match its input");
    return true;
}

/* NULL for a channel that moves no node, as one that changes a material. */
static Node *target_of(const GltfFile *file, const Rig *rig, const cJSON *channel, Path *path)
{
    const cJSON *target = document_get(channel, "target");
    int position, name;
    Error ignored;
    if (!gltf_position(&file->nodes, document_get(target, "node"), &position, &ignored) ||
        !text_choose(document_text(target, "path", ""), path_names, "path", &name, &ignored))
        return NULL;
    *path = (Path)name;
    return rig->nodes[position].widths[name] ? &rig->nodes[position] : NULL;
}

static bool add_animation(GltfFile *file, const cJSON *animation, Rig *rig, Error *error)
{
    GltfList samplers = gltf_list(animation, "samplers", file->arena);
    if (!arena_ok(file->arena, error))
        return false;
    const cJSON *entry;
    cJSON_ArrayForEach (entry, document_list(animation, "channels")) {
        Path path;
        Node *node = target_of(file, rig, entry, &path);
        if (!node)
            continue;
        Channel *channel = &node->channels[path];
        const cJSON *sampler = gltf_follow(&samplers, entry, "sampler", error);
        if (!sampler || !read_sampler(file, sampler, path, node->widths[path], channel, error))
            return false;
        const float *times = channel->times.data;
        rig->first_time = min_d(rig->first_time, times[0]);
        rig->last_time = max_d(rig->last_time, times[channel->times.count - 1]);
    }
    return true;
}

static bool moves_a_moving_node(const GltfFile *file, const cJSON *animation, const Rig *rig)
{
    const cJSON *entry;
    cJSON_ArrayForEach (entry, document_list(animation, "channels")) {
        Path path;
        const Node *node = target_of(file, rig, entry, &path);
        if (node && node->channels[path].times.count)
            return true;
    }
    return false;
}

/* Blender writes one animation for each object, to be played together; a game's are alternatives.
 */
bool rig_read_animation(GltfFile *file, const ReadOptions *options, Rig *rig, Error *error)
{
    Suggestion suggestion = {.given = options->animation};
    bool found = !options->animation || strcmp(options->animation, "none") == 0;
    const cJSON *animation;
    cJSON_ArrayForEach (animation, document_list(file->document, "animations")) {
        const char *name = document_text(animation, "name", "");
        if (options->animation && strcmp(options->animation, name) != 0) {
            suggestion_offer(&suggestion, name);
            continue;
        }
        found = true;
        if (moves_a_moving_node(file, animation, rig))
            report_warn(
                options->warnings,
                "the animation \"%.100s\" was left out, since an earlier one moves the same "
                "nodes; choose one with \"animation\"",
                name);
        else if (!add_animation(file, animation, rig, error))
            return error_prefix(error, "animation \"%.100s\"", name);
    }
    return found || suggestion_refuse(&suggestion, "animation", error);
}

/* The last key at or before this time, or the first. */
static int key_before(const Array *times, float seconds)
{
    int low = 0, high = times->count - 1;
    while (low < high) {
        int middle = high - (high - low) / 2;
        if (array_floats(times, 0)[middle] <= seconds)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

static double hermite(double from, double leaving, double to, double arriving, double t)
{
    return lerp_d(from, to, smoothstep_d(t)) + t * (1 - t) * ((1 - t) * leaving - t * arriving);
}

/* Times are compared as the floats that the file stores, so that a frame finds its own key. */
static void sample_channel(const Channel *channel, Path path, int width, float seconds, double *out)
{
    const float *times = channel->times.data;
    int key = key_before(&channel->times, seconds), next = min_i(key + 1, channel->times.count - 1);
    double span = (double)times[next] - times[key];
    double t = span > 0 && channel->blend != BLEND_STEP
                   ? clamp_d(((double)seconds - times[key]) / span, 0, 1)
                   : 0;
    const float *a = channel->values + (size_t)key * (size_t)numbers_per_key(channel, width);
    const float *b = channel->values + (size_t)next * (size_t)numbers_per_key(channel, width);
    if (path == PATH_ROTATION && channel->blend != BLEND_CUBIC) {
        Quatd q = quatd_slerp(quatd_unit(quatd_load(a, 0)), quatd_unit(quatd_load(b, 0)), t);
        memcpy(out, &q, sizeof q);
        return;
    }
    for (int i = 0; i < width; i++)
        out[i] = channel->blend == BLEND_CUBIC
                     ? hermite(a[width + i], span * a[2 * width + i], b[width + i], span * b[i], t)
                     : lerp_d(a[i], b[i], t);
}

static Affine local_transform(const Node *node)
{
    const double *move = node->values[PATH_TRANSLATION], *turn = node->values[PATH_ROTATION];
    const double *scale = node->values[PATH_SCALE];
    if (node->has_matrix)
        return node->matrix;
    return affine_from_parts(vec3d(move[0], move[1], move[2]),
                             quatd_unit(quatd(turn[0], turn[1], turn[2], turn[3])),
                             vec3d(scale[0], scale[1], scale[2]));
}

void rig_pose(Rig *rig, double seconds)
{
    for (int i = 0; i < rig->count; i++) {
        Node *node = &rig->nodes[rig->order[i]];
        for (Path path = 0; path < PATH_COUNT; path++)
            if (node->channels[path].times.count)
                sample_channel(&node->channels[path], path, node->widths[path], (float)seconds,
                               node->values[path]);
        node->world = local_transform(node);
        if (node->parent >= 0)
            node->world = affine_multiply(&rig->nodes[node->parent].world, &node->world);
    }
}
