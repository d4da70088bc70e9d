#include "geometry/bake.h"

#include "lib/maths.h"

#include <string.h>

typedef struct {
    const Geometry *instances, *shapes;
    int shape_count, count;
    const Array *prototype; /* or NULL */
    Frames frames;
    Arena *arena;
} Bake;

static const Geometry *shape_of(const Bake *bake, int instance)
{
    int chosen = bake->prototype ? array_ints(bake->prototype, 0)[instance] : 0;
    return &bake->shapes[clamp_i(chosen, 0, bake->shape_count - 1)];
}

static bool copy_faces(const Bake *bake, Geometry *mesh, Error *error)
{
    int64_t points = 0, faces = 0, corners = 0;
    for (int instance = 0; instance < bake->count; instance++) {
        const Geometry *shape = shape_of(bake, instance);
        points += shape->points.count;
        faces += shape->faces.count;
        corners += index_lists_total(&shape->faces);
    }
    if (points > GEOMETRY_MAX_ELEMENTS || corners > GEOMETRY_MAX_ELEMENTS)
        return error_set(error, ERROR_TOO_LARGE,
                         "%d instances are too many to bake: a mesh has at most %d points and "
                         "face corners",
                         bake->count, GEOMETRY_MAX_ELEMENTS);
    mesh->points = array_new(bake->arena, VALUE_FLOAT, (int)points, 3, bake->frames);
    mesh->faces = index_lists_new(bake->arena, (int)faces, (int)corners);
    Array owners =
        geometry_add_attribute(mesh, bake->arena, DOMAIN_FACE, "instance", VALUE_INT, 1, PLAIN);
    if (!arena_ok(bake->arena, error))
        return false;

    for (int instance = 0, point = 0, face = 0, corner = 0; instance < bake->count; instance++) {
        const Geometry *shape = shape_of(bake, instance);
        for (int own = 0; own < shape->faces.count; own++, face++) {
            mesh->faces.offsets[face + 1] = corner + shape->faces.offsets[own + 1];
            array_ints(&owners, 0)[face] = instance;
        }
        for (int own = 0; own < index_lists_total(&shape->faces); own++)
            mesh->faces.indices[corner++] = point + shape->faces.indices[own];
        point += shape->points.count;
    }
    return true;
}

/* One frame of an instance attribute. */
typedef struct {
    const float *values; /* NULL if there is no such attribute */
    int width;
} Sample;

typedef struct {
    Sample position, orient, scale, visible;
} Pose;

static Sample sample_of(const Bake *bake, const Array *array, double frame)
{
    float *spare = array ? ARENA_ARRAY(bake->arena, float, array_sample_size(array)) : NULL;
    return spare ? (Sample){array_view_floats(array, frame, spare), array->width} : (Sample){0};
}

static Pose pose_at(const Bake *bake, double frame)
{
    const Geometry *instances = bake->instances;
    Pose pose;
    pose.position = sample_of(bake, &instances->points, frame);
    pose.orient = sample_of(bake, geometry_attribute(instances, DOMAIN_POINT, "orient"), frame);
    pose.scale = sample_of(bake, geometry_attribute(instances, DOMAIN_POINT, "scale"), frame);
    pose.visible = sample_of(bake, geometry_attribute(instances, DOMAIN_POINT, "visible"), frame);
    return pose;
}

static Vec3 scale_of(const Pose *pose, size_t instance)
{
    if (pose->scale.width == 3)
        return vec3_load(pose->scale.values, instance);
    return vec3_scale(vec3(1, 1, 1), pose->scale.width == 1 ? pose->scale.values[instance] : 1);
}

static void place(const Pose *pose, size_t instance, const Array *from, bool normals, float *to)
{
    Quat orient = quat_unit(quat_load(pose->orient.values, instance));
    Vec3 position = vec3_load(pose->position.values, instance), scale = scale_of(pose, instance);
    if (normals)
        scale = vec3(scale.y * scale.z, scale.z * scale.x, scale.x * scale.y);
    else if (pose->visible.width == 1 && pose->visible.values[instance] == 0)
        scale = vec3(0, 0, 0);
    for (size_t i = 0; i < (size_t)from->count; i++) {
        Vec3 own = vec3_load(from->data, i);
        Vec3 turned = quat_rotate(orient, vec3(own.x * scale.x, own.y * scale.y, own.z * scale.z));
        vec3_store(to, i, normals ? vec3_unit_or(turned, turned) : vec3_add(position, turned));
    }
}

/* Fills `baked` from the shapes' points, or from their `normals` if that is not NULL. */
static bool place_all(const Bake *bake, const Attribute *normals, const Array *baked, Error *error)
{
    for (int key = 0; key < bake->frames.count; key++) {
        ArenaMark mark = arena_mark(bake->arena);
        Pose pose = pose_at(bake, bake->frames.at[key]);
        if (!arena_ok(bake->arena, error))
            return false;
        float *to = array_floats(baked, key);
        for (int instance = 0; instance < bake->count; instance++) {
            const Geometry *shape = shape_of(bake, instance);
            const Array *from = normals ? geometry_attribute(shape, normals->domain, normals->name)
                                        : &shape->points;
            place(&pose, (size_t)instance, from, normals != NULL, to);
            to += array_sample_size(from);
        }
        arena_release(bake->arena, mark);
    }
    return true;
}

static bool all_shapes_have(const Bake *bake, const Attribute *attribute)
{
    for (const Geometry *shape = bake->shapes; shape < bake->shapes + bake->shape_count; shape++) {
        const Array *array = geometry_attribute(shape, attribute->domain, attribute->name);
        if (!array || array->keys.count || array->type != attribute->array.type ||
            array->width != attribute->array.width)
            return false;
    }
    return attribute->domain != DOMAIN_CURVE && strcmp(attribute->name, "instance") != 0;
}

static bool repeat_attribute(const Bake *bake, const Attribute *attribute, Geometry *mesh,
                             Error *error)
{
    const Array *array = &attribute->array;
    bool turns =
        strcmp(attribute->name, "normal") == 0 && array->type == VALUE_FLOAT && array->width == 3;
    Array baked = geometry_add_attribute(mesh, bake->arena, attribute->domain, attribute->name,
                                         array->type, array->width, turns ? bake->frames : PLAIN);
    if (!arena_ok(bake->arena, error))
        return false;
    if (turns)
        return place_all(bake, attribute, &baked, error);
    float *to = baked.data;
    for (int instance = 0; instance < bake->count; instance++) {
        array = geometry_attribute(shape_of(bake, instance), attribute->domain, attribute->name);
        memcpy(to, array->data, array_sample_size(array) * sizeof *to);
        to += array_sample_size(array);
    }
    return true;
}

bool geometry_bake(const Geometry *instances, const Geometry *shapes, int shape_count,
                   Frames frames, Arena *arena, Geometry *mesh, Error *error)
{
    const Array *orient = geometry_attribute(instances, DOMAIN_POINT, "orient");
    const Array *prototype = geometry_attribute(instances, DOMAIN_POINT, "prototype");
    if (!orient || orient->width != 4)
        return error_set(error, ERROR_INVALID, "instances need an `orient` of four numbers each");
    Bake bake = {instances, shapes, shape_count, instances->points.count, prototype, frames, arena};
    Geometry baked = {.material = instances->material};
    if (!copy_faces(&bake, &baked, error) || !place_all(&bake, NULL, &baked.points, error))
        return false;
    for (int i = 0; i < shapes->attribute_count; i++)
        if (all_shapes_have(&bake, &shapes->attributes[i]) &&
            !repeat_attribute(&bake, &shapes->attributes[i], &baked, error))
            return false;
    *mesh = baked;
    return true;
}
