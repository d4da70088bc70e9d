/* The host's side of contact: the collider's pose, and each segment's clearance. The method is in
 * kernels/strands/contact.h. */
#include "geometry/bvh_collider.h"
#include "strands/graph.h"
#include "strands/solver.h"
#include "strands_contact_kernels.h"

/* A pin may lie on the surface, so the clearance opens from it at this slope. */
#define GAP_SLOPE 0.2
#define FAR_REACH 0.1 /* of the network's size */

struct Contact {
    Collider collider;
    float *from, *to, *posed; /* the collider's points: over this frame, and now */
    double frame_motion;      /* the most that any moves */
    double progress;          /* of `posed` through the frame */
    bool has_drift;
    float *node_gaps;
    Gaps *gaps;
    int32_t *end_knots;
    IndexLists knots; /* by junction: the ends of spans that collide there */
    ContactStep step;
    Buffer *tree_nodes, *leaves, *points, *gap_buffer, *shadows, *anchors, *touches;
    Buffer *offset_buffer, *end_buffer, *near_segments;
};

static bool narrow_gap(const Strands *strands, int edge)
{
    float *gaps = strands->contact->node_gaps;
    const NetworkEdge *own = &strands->network.edges[edge];
    int wider = own->nodes[gaps[own->nodes[1]] > gaps[own->nodes[0]]];
    float gap =
        gaps[network_other_node(&strands->network, edge, wider)] + (float)(GAP_SLOPE * own->rest);
    if (gap >= gaps[wider] || solver_is_broken(strands, edge))
        return false;
    gaps[wider] = gap;
    return true;
}

static void find_node_gaps(Strands *strands)
{
    const Network *network = &strands->network;
    float *gaps = strands->contact->node_gaps;
    for (int node = 0; node < network->node_count; node++) {
        int junction = strands->layout.node_junctions[node];
        gaps[node] =
            junction >= 0 && strands->held[junction] ? 0 : (float)strands->settings.clearance;
    }
    /* Each pass runs along whole curves, in both directions. */
    bool narrowed = true;
    for (int pass = 0; pass < 8 && narrowed; pass++) {
        narrowed = false;
        for (int edge = 0; edge < network->edge_count; edge++)
            narrowed |= narrow_gap(strands, edge);
        for (int edge = network->edge_count - 1; edge >= 0; edge--)
            narrowed |= narrow_gap(strands, edge);
    }
}

/* The junction of a span's end, or -1 if it is pinned or its segment does not collide. */
static int end_knot(const Strands *strands, int end)
{
    const Layout *layout = &strands->layout;
    int span = end / 2, side = end % 2;
    SpanBatch batch = layout->batches[span / layout->width];
    int slot = (batch.first_row + side * (batch.edges - 1)) * layout->width + span % layout->width;
    if (strands->contact->gaps[slot].ends[side] == 0)
        return -1;
    return (side ? layout->junctions_b : layout->junctions_a)[span];
}

static void list_knots(Strands *strands)
{
    Contact *contact = strands->contact;
    int count = 2 * strands->layout.span_count;
    for (int end = 0; end < count; end++)
        contact->end_knots[end] = end_knot(strands, end);
    group_in_place(contact->end_knots, count, &contact->knots);
    device_upload(strands->device, contact->offset_buffer);
    device_upload(strands->device, contact->end_buffer);
}

void contact_set_gaps(Strands *strands, bool resets_shadows)
{
    Contact *contact = strands->contact;
    const Layout *layout = &strands->layout;
    find_node_gaps(strands);
    for (int slot = 0; slot < layout->slot_count; slot++) {
        int edge = layout->slot_edges[slot];
        bool is_whole =
            edge >= 0 && layout->edge_slots[edge] == slot && !solver_is_broken(strands, edge);
        for (int end = 0; end < 2; end++)
            contact->gaps[slot].ends[end] =
                is_whole ? contact->node_gaps[layout->slot_nodes[slot + end * layout->width]] : 0;
    }
    device_upload(strands->device, contact->gap_buffer);
    list_knots(strands);
    launch_strand_cast_shadows(strands->device, layout->span_count, resets_shadows,
                               contact->step.clearance, strands->buffers.batches,
                               strands->nodes.buffer, strands->edges.buffer, contact->gap_buffer,
                               contact->shadows, contact->anchors, contact->touches);
}

static void make_buffers(Strands *strands, size_t point_bytes)
{
    Contact *contact = strands->contact;
    Device *device = strands->device;
    const BvhTree *tree = &contact->collider.tree;
    size_t slots = (size_t)strands->layout.slot_count;
    contact->tree_nodes =
        device_state(device, tree->nodes, (size_t)tree->node_count * sizeof(BvhNode));
    contact->leaves =
        device_state(device, tree->leaves, (size_t)tree->leaf_count * sizeof(BvhLeaf));
    contact->points = device_output(device, contact->posed, point_bytes);
    contact->gap_buffer = device_output(device, contact->gaps, slots * sizeof(Gaps));
    size_t spans = (size_t)strands->layout.span_count;
    contact->offset_buffer = device_output(device, contact->knots.offsets,
                                           ((size_t)contact->knots.count + 1) * sizeof(int32_t));
    contact->end_buffer =
        device_output(device, contact->knots.indices, 2 * spans * sizeof(int32_t));
    contact->near_segments = device_scratch(device, spans * sizeof(uint32_t));
    contact->shadows = device_scratch(device, slots * sizeof(Vec3));
    contact->anchors = device_scratch(device, slots * sizeof(Anchor));
    contact->touches = device_scratch(device, slots * sizeof(Touch));
}

bool contact_new(Strands *strands, Error *error)
{
    Arena *arena = strands->arena;
    const StrandSettings *settings = &strands->settings;
    size_t numbers = array_sample_size(&strands->given.collider->points);
    Contact *contact = strands->contact = ARENA_NEW(arena, Contact);
    if (!arena_ok(arena, error) ||
        !collider_build(strands->given.collider, settings->shot->rest_frame, arena,
                        &contact->collider, error))
        return false;
    collider_pose(&contact->collider, settings->frame);
    contact->from = ARENA_ARRAY(arena, float, numbers);
    contact->to = arena_copy(arena, contact->collider.points, numbers, sizeof(float));
    contact->posed = ARENA_ARRAY(arena, float, numbers);
    contact->node_gaps = ARENA_ARRAY(arena, float, strands->network.node_count);
    contact->end_knots = ARENA_ARRAY(arena, int32_t, 2 * strands->layout.span_count);
    contact->knots =
        index_lists_new(arena, strands->layout.junction_count, 2 * strands->layout.span_count);
    contact->gaps = ARENA_ARRAY(arena, Gaps, strands->layout.slot_count);
    if (!arena_ok(arena, error))
        return false;
    contact->step = (ContactStep){
        .clearance = settings->clearance,
        .friction = settings->friction,
        .far_reach = FAR_REACH * strands->network.size,
        .gravity = max_d(strands->gravity, strands->standard_gravity),
        .stiffest = strands->axial * settings->stretch / settings->clearance,
    };
    make_buffers(strands, numbers * sizeof(float));
    return contact_restart(strands, error);
}

bool contact_restart(Strands *strands, Error *error)
{
    contact_set_gaps(strands, true);
    contact_touch(strands, &(SpanStep){0}, false, true);
    if (!device_download(strands->device, strands->status_table.buffer, error))
        return false;
    strands->status.crossings = contact_crossings(strands);
    return true;
}

void contact_begin_frame(Strands *strands)
{
    Contact *contact = strands->contact;
    if (!collider_moves(&contact->collider))
        return;
    float *spare = contact->from, largest = 0;
    contact->from = contact->to;
    contact->to = spare;
    array_sample_floats(&contact->collider.animation, strands->frame + 1, contact->to);
    for (int point = 0; point < contact->collider.animation.count; point++)
        largest = max_f(largest, vec3_length_squared(vec3_sub(vec3_load(contact->to, point),
                                                              vec3_load(contact->from, point))));
    contact->frame_motion = sqrt((double)largest);
    contact->progress = 0;
}

/* One step after the collider stops, it still has to tell the segments so. */
void contact_move(Strands *strands, double progress)
{
    Contact *contact = strands->contact;
    Device *device = strands->device;
    contact->step.motion = contact->frame_motion * fabs(progress - contact->progress);
    contact->progress = progress;
    if (contact->step.motion == 0 && !contact->has_drift)
        return;
    contact->has_drift = contact->step.motion > 0;
    for (size_t i = 0; i < array_sample_size(&contact->collider.animation); i++)
        contact->posed[i] = lerp_f(contact->to[i], contact->from[i], (float)(1 - progress));
    device_upload(device, contact->points);
    launch_strand_carry(device, strands->layout.span_count, contact->step, contact->tree_nodes,
                        contact->leaves, contact->points, strands->buffers.batches,
                        contact->shadows, contact->anchors, contact->touches);
    launch_strand_join_knots(device, contact->knots.count, strands->buffers.batches,
                             contact->offset_buffer, contact->end_buffer, contact->shadows,
                             contact->anchors, contact->touches);
    bvh_refit_on_device(&contact->collider.tree, device, contact->tree_nodes, contact->leaves,
                        contact->points);
}

void contact_touch(Strands *strands, const SpanStep *step, bool is_solved, bool counts_crossings)
{
    Contact *contact = strands->contact;
    const SolverBuffers *buffers = &strands->buffers;
    contact->step.inertia = 2 * step->half_inertia;
    contact->step.fall = vec3d_scale(step->acceleration, step->lead * step->travel);
    contact->step.is_solved = is_solved;
    contact->step.counts_crossings = counts_crossings;
    launch_strand_review(strands->device, strands->layout.span_count, contact->step,
                         contact->tree_nodes, contact->leaves, buffers->batches,
                         strands->nodes.buffer, buffers->history, strands->edges.buffer,
                         contact->gap_buffer, contact->shadows, contact->anchors, contact->touches,
                         buffers->loads, buffers->loaded, contact->near_segments);
    launch_strand_chase_knots(strands->device, contact->knots.count, contact->step,
                              contact->tree_nodes, contact->leaves, buffers->batches,
                              strands->nodes.buffer, strands->edges.buffer, contact->gap_buffer,
                              contact->offset_buffer, contact->end_buffer, contact->near_segments,
                              contact->shadows, contact->anchors, contact->touches);
    launch_strand_touch(strands->device, strands->layout.span_count, contact->step,
                        contact->tree_nodes, contact->leaves, buffers->batches,
                        strands->nodes.buffer, buffers->history, strands->edges.buffer,
                        contact->gap_buffer, contact->shadows, contact->anchors, contact->touches,
                        buffers->loads, buffers->loaded, contact->near_segments,
                        strands->status_table.buffer);
}

int contact_crossings(const Strands *strands)
{
    const Layout *layout = &strands->layout;
    double crossings = 0;
    for (int span = 0; span < layout->span_count; span++)

        crossings +=
            *layout_at(layout, strands->status_table.host, STATUS_COLUMNS, span, STATUS_CROSSINGS);
    return (int)crossings;
}

double contact_lowest(const Strands *strands)
{
    const Contact *contact = strands->contact;
    double lowest = -INFINITY;
    for (int point = 0; point < contact->collider.animation.count; point++)
        lowest = max_d(lowest, vec3d_dot(strands->down, vec3d_load(contact->to, point)));
    return lowest;
}
