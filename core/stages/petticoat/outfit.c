#include "stages/petticoat/outfit.h"

DeviceLists lists_to_device(Device *device, const IndexLists *lists)
{
    DeviceLists copy;
    copy.offsets =
        device_input(device, lists->offsets, ((size_t)lists->count + 1) * sizeof(int32_t));
    copy.indices =
        device_input(device, lists->indices, (size_t)index_lists_total(lists) * sizeof(int32_t));
    return copy;
}

bool outfit_open(const StageContext *context, const int32_t *weld, bool flip, Outfit *outfit,
                 Error *error)
{
    if (!surface_build(context, weld, flip, &outfit->surface, error))
        return false;
    Device *device = outfit->device = context->device;
    Arena *arena = context->scratch;
    outfit->garment =
        feed_new(device, arena, &context->inputs[PORT_GARMENT]->points, VALUE_FLOAT, 1);
    outfit->body = feed_new(device, arena, &context->inputs[PORT_BODY]->points, VALUE_FLOAT, 1);
    outfit->wings = lists_to_device(device, &outfit->surface.wings);
    outfit->neighbours = lists_to_device(device, &outfit->surface.neighbours);
    return arena_ok(arena, error);
}

/* More frames leave the hands idle for less of a batch, but are held in memory together. */
enum { MOST_FRAMES_EACH = 8, LEAST_FRAMES_EACH = 4 };

/* Larger frames have launches that are worth sharing. The second bounds the crew's memory. */
enum { MOST_FRAME_POINTS = 1 << 17, MOST_CREW_POINTS = 1 << 19 };

/* A hand's twins and frames take about a tenth of this, which leaves the job most of its cap. */
enum { BYTES_FREE_FOR_A_POINT = 4096, BYTES_FREE_FOR_A_HAND = 1 << 22 };

int batch_for_crew(const StageContext *context, int made_points)
{
    double points = (double)made_points + context->inputs[PORT_GARMENT]->points.count +
                    context->inputs[PORT_BODY]->points.count;
    const Budget *budget = context->scratch->budget;
    int size = crew_size(context->device), batch = stage_batch(context, MOST_FRAMES_EACH * size);
    if (size == 1 || batch < LEAST_FRAMES_EACH * size || points > MOST_FRAME_POINTS ||
        size * points > MOST_CREW_POINTS ||
        size * (points * BYTES_FREE_FOR_A_POINT + BYTES_FREE_FOR_A_HAND) >
            (double)(budget->limit - budget->used))
        return stage_batch(context, 1);
    return batch;
}

Outfit outfit_twin(const Outfit *outfit, Device *hand, Arena *arena)
{
    Outfit twin = *outfit;
    twin.device = hand;
    twin.garment = feed_twin(&outfit->garment, hand, arena);
    twin.body = feed_twin(&outfit->body, hand, arena);
    return twin;
}

BvhTree tree_twin(BvhTree tree, Arena *arena)
{
    tree.nodes = arena_copy(arena, tree.nodes, (size_t)tree.node_count, sizeof(BvhNode));
    tree.leaves = arena_copy(arena, tree.leaves, (size_t)tree.leaf_count, sizeof(BvhLeaf));
    return tree;
}

DeviceCollider collider_twin(const DeviceCollider *collider, Device *hand, Arena *arena)
{
    DeviceCollider twin = *collider;
    twin.feed = feed_twin(&collider->feed, hand, arena);
    if (!collider->layout.nodes)
        return twin;
    BvhTree tree = twin.tree = tree_twin(collider->tree, arena);
    twin.nodes = device_state(hand, tree.nodes, (size_t)tree.node_count * sizeof(BvhNode));
    twin.leaves = device_state(hand, tree.leaves, (size_t)tree.leaf_count * sizeof(BvhLeaf));
    return twin;
}

bool port_collider_open(const StageContext *context, int port, DeviceCollider *copy, Error *error)
{
    Collider collider;
    return collider_build_on(context->device, context->inputs[port], context->shot->rest_frame,
                             context->scratch, &collider, error) &&
           collider_to_device(&collider, context->device, context->scratch, copy, error);
}

const float *painted_map(const StageContext *context, const char *name)
{
    const Array *map = geometry_attribute(context->inputs[PORT_GARMENT], DOMAIN_POINT, name);
    return map ? floats_at_frame(map, context->shot->rest_frame, context->scratch) : NULL;
}
