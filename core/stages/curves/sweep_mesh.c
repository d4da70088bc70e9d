/* The parts of a sweep that are only copying and counting, and so stay on the host. */
#include "lib/maths.h"
#include "stages/curves/sweep.h"

#include <string.h>

static bool has_caps(const Sweep *sweep, int curve)
{
    return sweep->settings->caps && !index_list_is_closed(&sweep->curves->curves, curve);
}

bool sweep_lay_out(const StageContext *context, Sweep *sweep, Error *error)
{
    const IndexLists *curves = &sweep->curves->curves;
    double segments = index_lists_total(curves) - curves->count;
    double cap_corners = sweep->settings->caps ? 2.0 * curves->count * sweep->profile_size : 0;
    int most = 0;
    if (!stage_count(4 * segments * sweep->strips + cap_corners, "face corners", &most, error))
        return false;
    sweep->ring_offsets = ARENA_ARRAY(context->scratch, int32_t, curves->count + 1);
    sweep->face_offsets = ARENA_ARRAY(context->scratch, int32_t, curves->count + 1);
    sweep->corner_offsets = ARENA_ARRAY(context->scratch, int32_t, curves->count + 1);
    if (!arena_ok(context->scratch, error))
        return false;
    for (int curve = 0, rings = 0, faces = 0, corners = 0; curve < curves->count; curve++) {
        int length = index_list_length(curves, curve), caps = 2 * has_caps(sweep, curve);
        int quads = (length - 1) * sweep->strips;
        sweep->ring_offsets[curve + 1] = rings += length - index_list_is_closed(curves, curve);
        sweep->face_offsets[curve + 1] = faces += quads + caps;
        sweep->corner_offsets[curve + 1] = corners += 4 * quads + caps * sweep->profile_size;
    }
    return true;
}

typedef struct {
    const Sweep *sweep;
    IndexLists faces;
} FaceTask;

static void join_rings(int32_t *restrict corners, int from, int to, int strips, int profile_size)
{
    for (int side = 0; side < strips; side++, corners += 4) {
        int next = side + 1 == profile_size ? 0 : side + 1;
        corners[0] = from + side;
        corners[1] = from + next;
        corners[2] = to + next;
        corners[3] = to + side;
    }
}

static void make_curve_faces(const FaceTask *task, int curve)
{
    const Sweep *sweep = task->sweep;
    int size = sweep->profile_size, strips = sweep->strips, start = sweep->corner_offsets[curve];
    int segments = index_list_length(&sweep->curves->curves, curve) - 1, quads = segments * strips;
    int first = sweep->ring_offsets[curve] * size, end = sweep->ring_offsets[curve + 1] * size;
    int32_t *corners = task->faces.indices + start;
    int32_t *ends = task->faces.offsets + sweep->face_offsets[curve] + 1;
    for (int segment = 0, ring = first; segment < segments; segment++, ring += size)
        join_rings(corners + 4 * segment * strips, ring, ring + size == end ? first : ring + size,
                   strips, size);
    for (int quad = 0; quad < quads; quad++)
        ends[quad] = start + 4 * (quad + 1);
    if (!has_caps(sweep, curve))
        return;
    for (int side = 0; side < size; side++) {
        corners[4 * quads + side] = first + size - 1 - side;
        corners[4 * quads + size + side] = end - size + side;
    }
    ends[quads] = start + 4 * quads + size;
    ends[quads + 1] = start + 4 * quads + 2 * size;
}

static void make_faces(void *data, int begin, int end)
{
    for (int curve = begin; curve < end; curve++)
        make_curve_faces(data, curve);
}

typedef struct {
    const Sweep *sweep;
    const float *rest_points, *given_u; /* the second may be NULL */
    float *uvs;
    float across[SWEEP_MAX_SIDES + 1];
} UvTask;

static float rest_length(const UvTask *task, const int32_t *ends)
{
    return vec3_distance(vec3_load(task->rest_points, ends[0]),
                         vec3_load(task->rest_points, ends[1]));
}

static void map_segment(float *restrict uvs, const float *across, int strips, float from, float to)
{
    for (int side = 0; side < strips; side++, uvs += 8) {
        float near = across[side], far = across[side + 1];
        memcpy(uvs, (float[]){from, near, from, far, to, far, to, near}, 8 * sizeof(float));
    }
}

static void map_caps(float *uvs, int sides)
{
    for (int corner = 0; corner < 2 * sides; corner++) {
        SinCos_f turn = sincos_turns_f((float)corner / (float)sides);
        uvs[2 * corner] = 0.5f + 0.5f * turn.cosine;
        uvs[2 * corner + 1] = 0.5f + 0.5f * turn.sine;
    }
}

static void map_curve(const UvTask *task, int curve)
{
    const Sweep *sweep = task->sweep;
    const int32_t *points = index_list(&sweep->curves->curves, curve);
    int segments = index_list_length(&sweep->curves->curves, curve) - 1;
    bool given = task->given_u && !index_list_is_closed(&sweep->curves->curves, curve);
    float *uvs = task->uvs + 2 * (size_t)sweep->corner_offsets[curve];
    double length = 0, along = 0;
    for (int segment = 0; !given && segment < segments; segment++)
        length += rest_length(task, points + segment);
    float from = given ? task->given_u[points[0]] : 0;
    for (int segment = 0; segment < segments; segment++, uvs += 8 * sweep->strips) {
        along += length > 0 ? rest_length(task, points + segment) : 1;
        float to = given ? task->given_u[points[segment + 1]]
                         : (float)(along / (length > 0 ? length : segments));
        map_segment(uvs, task->across, sweep->strips, from, to);
        from = to;
    }
    if (has_caps(sweep, curve))
        map_caps(uvs, sweep->profile_size);
}

static void map_curves(void *data, int begin, int end)
{
    for (int curve = begin; curve < end; curve++)
        map_curve(data, curve);
}

static bool add_uvs(const StageContext *context, const Sweep *sweep, Geometry *mesh, Error *error)
{
    const Geometry *curves = sweep->curves;
    const Array *given = geometry_attribute(curves, DOMAIN_POINT, "u");
    Frames keys = given && given->keys.count ? context->frames : PLAIN;
    Array uvs = geometry_add_unfilled(mesh, context->arena, DOMAIN_CORNER, "uv", 2, keys);
    float *spare_points =
        ARENA_UNFILLED(context->scratch, float, array_sample_size(&curves->points));
    float *spare_u = ARENA_ARRAY(context->scratch, float, given ? given->count : 0);
    if (!arena_ok(context->arena, error))
        return false;
    UvTask task = {sweep,
                   array_view_floats(&curves->points, context->shot->rest_frame, spare_points)};
    /* Falling, so that a texture is not mirrored when seen from outside. */
    for (int side = 0; side <= sweep->strips; side++)
        task.across[side] = 1 - (float)side / (float)sweep->strips;
    for (int key = 0; key < array_sample_count(&uvs); key++) {
        task.given_u = given ? array_view_floats(given, context->frames.at[key], spare_u) : NULL;
        task.uvs = array_floats(&uvs, key);
        device_parallel_for(context->device, curves->curves.count, map_curves, &task);
    }
    return true;
}

typedef struct {
    const Sweep *sweep;
    Domain domain; /* of the source */
    int width;
    const int32_t *from; /* either type, copied as bits */
    int32_t *to;
} CopyTask;

static void repeat(int32_t *restrict to, const int32_t *restrict value, int width, int times)
{
    for (int part = 0; part < width; part++)
        for (int i = 0; i < times; i++)
            to[(size_t)i * width + part] = value[part];
}

static void copy_curves(void *data, int begin, int end)
{
    const CopyTask *task = data;
    const Sweep *sweep = task->sweep;
    size_t width = (size_t)task->width;
    for (int curve = begin; curve < end; curve++) {
        const int32_t *points = index_list(&sweep->curves->curves, curve);
        const int32_t *rings = sweep->ring_offsets + curve, *faces = sweep->face_offsets + curve;
        if (task->domain == DOMAIN_CURVE)
            repeat(task->to + faces[0] * width, task->from + curve * width, task->width,
                   faces[1] - faces[0]);
        else
            for (int ring = rings[0]; ring < rings[1]; ring++)
                repeat(task->to + (size_t)ring * sweep->profile_size * width,
                       task->from + *points++ * width, task->width, sweep->profile_size);
    }
}

/* Those that the sweep has turned into its own shape and UVs would mislead on a mesh. */
static bool is_kept(const Attribute *attribute)
{
    static const char *const used[] = {"width", "normal", "tangent", "u", "uv"};
    for (int i = 0; i < COUNT_OF(used); i++)
        if (strcmp(attribute->name, used[i]) == 0)
            return false;
    return attribute->domain == DOMAIN_POINT || attribute->domain == DOMAIN_CURVE;
}

static bool keep_attribute(const StageContext *context, const Sweep *sweep,
                           const Attribute *attribute, Geometry *mesh, Error *error)
{
    Array source;
    if (!array_resample(&attribute->array, context->frames, context->scratch, &source, error))
        return false;
    Array copy = geometry_add_attribute(
        mesh, context->arena, attribute->domain == DOMAIN_CURVE ? DOMAIN_FACE : DOMAIN_POINT,
        attribute->name, source.type, source.width, source.keys.count ? context->frames : PLAIN);
    if (!arena_ok(context->arena, error))
        return false;
    for (int key = 0; key < array_sample_count(&copy); key++) {
        CopyTask task = {sweep, attribute->domain, source.width, array_ints(&source, key),
                         array_ints(&copy, key)};
        device_parallel_for(context->device, sweep->curves->curves.count, copy_curves, &task);
    }
    return true;
}

bool sweep_dress(const StageContext *context, const Sweep *sweep, Geometry *mesh, Error *error)
{
    const Geometry *curves = sweep->curves;
    int count = curves->curves.count;
    mesh->faces = index_lists_unfilled(context->arena, sweep->face_offsets[count],
                                       sweep->corner_offsets[count]);
    if (!arena_ok(context->arena, error))
        return false;
    device_parallel_for(context->device, count, make_faces, &(FaceTask){sweep, mesh->faces});
    for (int i = 0; sweep->settings->keep_attributes && i < curves->attribute_count; i++)
        if (is_kept(&curves->attributes[i]) &&
            !keep_attribute(context, sweep, &curves->attributes[i], mesh, error))
            return false;
    return add_uvs(context, sweep, mesh, error);
}
