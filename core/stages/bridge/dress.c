/* What every stage that moves the rails does next: cords and planks follow them. */
#include "bridge_pose_kernels.h"
#include "stages/bridge/bridge.h"

static void rekey(Geometry *geometry, Arena *arena, Domain domain, const char *attribute, int width,
                  Frames keys)
{
    geometry->points = array_new(arena, VALUE_FLOAT, geometry->points.count, 3, keys);
    geometry_add_attribute(geometry, arena, domain, attribute, VALUE_FLOAT, width, keys);
}

void bridge_rekey_planks(StageContext *context, Bridge *bridge, Frames keys)
{
    rekey(&bridge->planks, context->arena, DOMAIN_POINT, "orient", 4, keys);
    bridge->gaps = array_new(context->scratch, VALUE_FLOAT, bridge->deck.plank_count, 1, keys);
}

void bridge_rekey(StageContext *context, Bridge *bridge, Frames keys)
{
    rekey(&bridge->spine, context->arena, DOMAIN_POINT, "orient", 4, keys);
    if (!bridge_has_parts(bridge))
        return;
    rekey(&bridge->ropes, context->arena, DOMAIN_CURVE, "stretch", 1, keys);
    bridge_rekey_planks(context, bridge, keys);
}

Buffer *bridge_upload_planks(Device *device, const Bridge *bridge)
{
    return device_input(device, bridge->plank_table, bridge->deck.plank_count * sizeof(Plank));
}

Buffer *bridge_upload_ropes(Device *device, const Bridge *bridge)
{
    return device_input(device, bridge->rope_table, bridge->deck.rope_count * sizeof(Rope));
}

Buffer *bridge_upload_rope_indices(Device *device, const Bridge *bridge)
{
    const IndexLists *curves = &bridge->ropes.curves;
    return device_input(device, curves->indices, index_lists_total(curves) * sizeof(int32_t));
}

void bridge_lay_planks(Batch *batch, const Bridge *bridge, BridgeBuffers buffers, float damping,
                       Buffer *angles)
{
    Deck deck = bridge->deck;
    Buffer *planks = bridge_upload_planks(batch->device, bridge);
    Buffer *points = batch_write(batch, &bridge->planks.points);
    Buffer *orients = batch_write(batch, point_attribute(&bridge->planks, "orient"));
    launch_bridge_lay_planks(batch->device, batch->frames.count * deck.plank_count, deck, damping,
                             buffers.instants, planks, angles, buffers.spine_orients,
                             buffers.rope_points, points, orients,
                             batch_write(batch, &bridge->gaps));
}

void bridge_dress(Batch *batch, const Bridge *bridge, BridgeBuffers buffers)
{
    Deck deck = bridge->deck;
    Buffer *ropes = bridge_upload_ropes(batch->device, bridge);
    Buffer *indices = bridge_upload_rope_indices(batch->device, bridge);
    Buffer *stretches =
        batch_write(batch, geometry_attribute(&bridge->ropes, DOMAIN_CURVE, "stretch"));
    launch_bridge_tie_ropes(batch->device, batch->frames.count * deck.rope_count, deck,
                            buffers.instants, ropes, indices, buffers.spine_orients,
                            buffers.rope_points, stretches);
    bridge_lay_planks(batch, bridge, buffers, 0, buffers.instants);
}

/* The bits of magnitudes are ordered as they are, and unlike floats their maximum vectorises. */
static float largest_magnitude(const float *values, size_t count)
{
    uint32_t largest = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t bits = bits_from_f(abs_f(values[i]));
        largest = bits > largest ? bits : largest;
    }
    return bits_to_f(largest);
}

double bridge_report_largest(StageContext *context, const char *key, const Array *array)
{
    float largest = -1;
    for (int i = 0; i < array->keys.count; i++) {
        float value = largest_magnitude(array_floats(array, i), array_sample_size(array));
        if (value > largest)
            report_worst(context->report, key, largest = value, array->keys.at[i]);
    }
    return largest;
}

void bridge_finish(StageContext *context, const Bridge *bridge)
{
    context->outputs[BRIDGE_SPINE] = bridge->spine;
    if (!bridge_has_parts(bridge))
        return;
    context->outputs[BRIDGE_ROPES] = bridge->ropes;
    context->outputs[BRIDGE_PLANKS] = bridge->planks;
    bridge_report_largest(context, "max_plank_gap", &bridge->gaps);
    const Array *stretch = geometry_attribute(&bridge->ropes, DOMAIN_CURVE, "stretch");
    if (stretch)
        bridge_report_largest(context, "max_stretch_ratio", stretch);
}
