#include "geometry/bvh_collider.h"

/* Points that are not stored as they are needed are sampled into this. */
static float *spare_points(const Collider *collider, Arena *arena)
{
    return ARENA_ARRAY(arena, float,
                       collider_moves(collider) ? array_sample_size(&collider->animation) : 0);
}

static void sample_points(Collider *collider, double frame)
{
    collider->frame = frame;
    collider->points = collider_moves(collider)
                           ? array_view_floats(&collider->animation, frame, collider->spare)
                           : array_floats(&collider->animation, 0);
}

bool collider_build(const Geometry *geometry, double frame, Arena *arena, Collider *collider,
                    Error *error)
{
    bool has_faces = geometry && geometry->faces.count > 0;
    *collider = (Collider){
        .animation = has_faces ? geometry->points : array_new(arena, VALUE_FLOAT, 1, 3, PLAIN),
    };
    collider->spare = spare_points(collider, arena);
    if (!arena_ok(arena, error))
        return false;
    sample_points(collider, frame);
    Triangles *triangles = &collider->triangles;
    if (has_faces &&
        !triangles_from_faces(&geometry->faces, collider->points, arena, triangles, error))
        return false;
    if (!bvh_build(triangles->points, triangles->count, collider->points, arena, &collider->tree,
                   error))
        return false;
    bvh_refit(&collider->tree, collider->points);
    collider->bvh = bvh_view(collider->tree.nodes, collider->tree.leaves);
    return true;
}

bool collider_moves(const Collider *collider)
{
    return collider->animation.keys.count > 1;
}

static bool is_posed(const Collider *collider, double frame)
{
    return !collider_moves(collider) || collider->frame == frame;
}

void collider_pose(Collider *collider, double frame)
{
    if (is_posed(collider, frame))
        return;
    sample_points(collider, frame);
    bvh_refit(&collider->tree, collider->points);
}

bool collider_to_device(const Collider *collider, Device *device, Arena *arena,
                        DeviceCollider *copy, Error *error)
{
    *copy = (DeviceCollider){.device = device, .mirror = *collider};
    Collider *mirror = &copy->mirror;
    BvhTree *tree = &mirror->tree;
    size_t node_count = (size_t)tree->node_count, leaf_count = (size_t)max_i(tree->leaf_count, 1);
    if (collider_moves(collider)) {
        tree->nodes = arena_copy(arena, tree->nodes, node_count, sizeof(BvhNode));
        tree->leaves = arena_copy(arena, tree->leaves, leaf_count, sizeof(BvhLeaf));
        mirror->spare = spare_points(mirror, arena);
    }
    if (!arena_ok(arena, error))
        return false;
    sample_points(mirror, mirror->frame);
    copy->nodes = device_state(device, tree->nodes, node_count * sizeof(BvhNode));
    copy->leaves = device_state(device, tree->leaves, leaf_count * sizeof(BvhLeaf));
    copy->points =
        device_input(device, mirror->points, array_sample_size(&mirror->animation) * sizeof(float));
    return true;
}

void device_collider_pose(DeviceCollider *copy, double frame)
{
    if (is_posed(&copy->mirror, frame))
        return;
    sample_points(&copy->mirror, frame);
    device_feed(copy->device, copy->points, copy->mirror.points);
    bvh_refit_on_device(&copy->mirror.tree, copy->device, copy->nodes, copy->leaves, copy->points);
}
