/* Makes the buffers that the kernels work on. */
#include "strands/breaks.h"
#include "strands/graph.h"
#include "strands/solver.h"

void solver_keep(Strands *strands, const char *name, Buffer **buffer, size_t bytes)
{
    *buffer = device_scratch(strands->device, bytes);
    strands->parts[strands->part_count++] = (StrandStatePart){name, bytes, buffer};
}

/* For what kernels write before they read it. */
static Buffer *unfilled(Strands *strands, size_t bytes)
{
    return device_output(strands->device, arena_unfilled(strands->arena, bytes, 1), bytes);
}

/* For what a start fills. */
static void keep_unfilled(Strands *strands, const char *name, Buffer **buffer, size_t bytes)
{
    *buffer = unfilled(strands, bytes);
    strands->parts[strands->part_count++] = (StrandStatePart){name, bytes, buffer};
}

static size_t table_bytes(int rows, int columns)
{
    return (size_t)rows * (size_t)columns * sizeof(float);
}

static Buffer *index_input(Device *device, const int32_t *indices, int count)
{
    return device_input(device, indices, (size_t)count * sizeof *indices);
}

DeviceLists solver_lists(Device *device, const IndexLists *lists)
{
    return (DeviceLists){index_input(device, lists->offsets, lists->count + 1),
                         index_input(device, lists->indices, index_lists_total(lists)),
                         lists->count};
}

static int end_node(const Layout *layout, int span, int side)
{
    return layout->slot_nodes[layout_end_slot(layout, span, side)];
}

/* By each piece's least node, in an order that no device's layout changes. */
static uint8_t *deal_groups(const Network *network, Arena *arena)
{
    uint8_t *groups = ARENA_ARRAY(arena, uint8_t, network->node_count);
    for (int node = 0, count = 0; groups && node < network->node_count; node++)
        if (network->pieces[node] == node && network_degree(network, node))
            groups[node] = (uint8_t)(count++ % GROUP_COUNT);
    return groups;
}

static bool describe_spans(Strands *strands, Error *error)
{
    const Layout *layout = &strands->layout;
    int count = layout->span_count;
    Span *spans = ARENA_ARRAY(strands->arena, Span, count);
    int32_t *moves = ARENA_ARRAY(strands->arena, int32_t, 2 * (size_t)count);
    const uint8_t *groups = deal_groups(&strands->network, strands->arena);
    if (!arena_ok(strands->arena, error))
        return false;
    for (int end = 0; end < 2 * count; end++) {
        int span = end / 2, side = end % 2, node = end_node(layout, span, side);
        int pin = strands->network.node_pins[node];
        spans[span].is_used = layout->used[span];
        spans[span].group = groups[strands->network.pieces[node]];
        spans[span].held_until[side] =
            pin < 0 ? ALWAYS_PAST : solver_frame(strands, network_release(&strands->given, pin));
        moves[side * count + span] = MOVE_STRIDE * layout->node_junctions[node];
    }
    strands->buffers.spans = device_input(strands->device, spans, (size_t)count * sizeof(Span));
    strands->buffers.moves_a = index_input(strands->device, moves, count);
    strands->buffers.moves_b = index_input(strands->device, moves + count, count);
    return true;
}

static float given_until(const Strands *strands, int point)
{
    const StrandNetwork *given = &strands->given;
    if (!network_degree(&strands->network, strands->network.point_nodes[point]))
        return NEVER_PAST;
    return given->pins && given->pins[point]
               ? max_f(solver_frame(strands, network_release(given, point)), 0)
               : ALWAYS_PAST;
}

typedef struct {
    const Strands *strands;
    int32_t *starts; /* by span, in `places` */
    PointPlace *places;
} NodePlacing;

/* Returns how many nodes there are. A span has its inner ones, and perhaps its ends. */
static int count_own_nodes(const Layout *layout, int32_t *starts)
{
    int count = 0;
    for (int span = 0; span < layout->span_count; span++) {
        starts[span] = count;
        count += layout->used[span] ? layout->batches[span / layout->width].edges - 1 : 0;
        for (int side = 0; side < 2; side++) {
            int slot = layout_end_slot(layout, span, side);
            count += layout->node_slots[layout->slot_nodes[slot]] == slot;
        }
    }
    return count;
}

/* Each node's own point. */
static void place_nodes(void *data, int begin, int end)
{
    const NodePlacing *placing = data;
    const Layout *layout = &placing->strands->layout;
    PointPlace *place = placing->places + placing->starts[begin];
    for (int span = begin; span < end; span++) {
        int last = layout_end_slot(layout, span, 1);
        for (int slot = layout_end_slot(layout, span, 0); slot <= last; slot += layout->width) {
            int node = layout->slot_nodes[slot];
            if (layout->node_slots[node] == slot)
                *place++ = (PointPlace){node, slot, given_until(placing->strands, node)};
        }
    }
}

static bool describe_points(Strands *strands, Error *error)
{
    size_t count = (size_t)strands->given.point_count;
    PointPlace *places = ARENA_UNFILLED(strands->arena, PointPlace, count + PLACES_AHEAD);
    int32_t *starts = ARENA_UNFILLED(strands->arena, int32_t, strands->layout.span_count);
    if (!arena_ok(strands->arena, error))
        return false;
    PointPlace *place = places + count_own_nodes(&strands->layout, starts);
    device_parallel_for(strands->device, strands->layout.span_count, place_nodes,
                        &(NodePlacing){strands, starts, places});
    for (int point = 0; place < places + count; point++) {
        int node = strands->network.point_nodes[point];
        if (node != point || !network_degree(&strands->network, node))
            *place++ =
                (PointPlace){point, strands->layout.node_slots[node], given_until(strands, point)};
    }
    while (place < places + count + PLACES_AHEAD)
        *place++ = (PointPlace){0};
    strands->buffers.places =
        device_input(strands->device, places, (count + PLACES_AHEAD) * sizeof *places);
    strands->buffers.points =
        device_input(strands->device, strands->given.points, count * sizeof(Vec3));
    return true;
}

/* Numbers the pieces that have no pin. */
static bool list_unpinned(Strands *strands, Error *error)
{
    const Network *network = &strands->network;
    const Layout *layout = &strands->layout;
    int32_t *numbers = ARENA_ARRAY(strands->arena, int32_t, network->node_count); /* from 1 */
    int32_t *keys = ARENA_ARRAY(strands->arena, int32_t, layout->span_count);
    if (!arena_ok(strands->arena, error))
        return false;
    for (int node = 0; node < network->node_count; node++)
        if (network->node_pins[node] >= 0)
            numbers[network->pieces[node]] = -1;
    int count = 0;
    for (int span = 0; span < layout->span_count; span++) {
        int32_t *number = &numbers[network->pieces[end_node(layout, span, 0)]];
        *number = *number ? *number : ++count;
        keys[span] = *number - 1;
    }
    if (!count)
        return true;
    IndexLists pieces;
    strands->loose = ARENA_ARRAY(strands->arena, int32_t, count);
    if (!group_by_key(keys, layout->span_count, count, strands->arena, &pieces, error))
        return false;
    strands->buffers.unpinned = solver_lists(strands->device, &pieces);
    strands->buffers.loose =
        device_state(strands->device, strands->loose, (size_t)count * sizeof(int32_t));
    return true;
}

static bool prepare_breaks(Strands *strands, Error *error)
{
    const Layout *layout = &strands->layout;
    SolverBuffers *buffers = &strands->buffers;
    int count = 2 * strands->network.edge_count;
    int32_t *points = ARENA_ARRAY(strands->arena, int32_t, count);
    for (int end = 0; points && end < count; end++)
        points[end] =
            strands->given.curves.indices[strands->network.edges[end / 2].segment + end % 2];
    IndexLists lists;
    if (!arena_ok(strands->arena, error) ||
        !group_by_key(points, count, strands->given.point_count, strands->arena, &lists, error))
        return false;
    for (int at = 0; at < count; at++)
        lists.indices[at] = layout->edge_slots[lists.indices[at] / 2];
    buffers->point_edges = solver_lists(strands->device, &lists);
    buffers->snapped =
        device_scratch(strands->device, (size_t)layout->slot_count * sizeof(int32_t));
    buffers->overloads =
        device_scratch(strands->device, (size_t)layout->span_count * sizeof(SpanOverloads));
    return true;
}

static void make_state(Strands *strands)
{
    SolverBuffers *buffers = &strands->buffers;
    int slots = strands->layout.slot_count, spans = strands->layout.span_count;
    buffers->control = device_state(strands->device, &strands->control, sizeof(Control));
    strands->parts[strands->part_count++] =
        (StrandStatePart){"control", sizeof(Control), &buffers->control};
    keep_unfilled(strands, "nodes", &buffers->nodes, table_bytes(slots, NODE_COLUMNS));
    keep_unfilled(strands, "history", &buffers->history, table_bytes(slots, HISTORY_COLUMNS));
    keep_unfilled(strands, "edges", &buffers->edges, table_bytes(slots, EDGE_COLUMNS));
    solver_keep(strands, "marks", &buffers->marks, table_bytes(slots, 3));
    solver_keep(strands, "holds", &buffers->holds, table_bytes(spans, HOLD_COLUMNS));
    solver_keep(strands, "status", &buffers->status, table_bytes(spans, STATUS_COLUMNS));
}

/* What a feature that is off would use gets one row, as a kernel's arguments must exist. */
static void make_scratch(Strands *strands)
{
    Device *device = strands->device;
    const Layout *layout = &strands->layout;
    const Geometry *collider = strands->given.collider;
    SolverBuffers *buffers = &strands->buffers;
    int slots = layout->slot_count,
        bend_slots = solver_resists_turning(strands) ? slots : layout->width;
    int load_slots = collider ? slots : layout->width;
    buffers->shares = device_scratch(device, table_bytes(MOST_IN_TEAM, STATUS_COLUMNS));
    buffers->groups = device_scratch(device, MOST_IN_TEAM * sizeof(uint64_t[2]));
    buffers->field = unfilled(strands, table_bytes(slots, 3));
    buffers->bends = unfilled(strands, table_bytes(bend_slots, BEND_COLUMNS));
    buffers->loads = unfilled(strands, table_bytes(load_slots, LOAD_COLUMNS));
    buffers->kept = unfilled(
        strands, table_bytes(solver_keeps_pivots(strands) ? slots : layout->width, KEPT_COLUMNS));
    buffers->ends = unfilled(strands, table_bytes(layout->span_count, SPAN_END_FLOATS));
    buffers->travels =
        device_scratch(device, table_bytes(collider ? collider->points.count : 1, 1));
    solver_keep(strands, "loaded", &buffers->loaded, table_bytes(load_slots, 1));
    buffers->all_loads = buffers->loads;
    buffers->all_loaded = buffers->loaded;
    buffers->trial_moves = buffers->shares;
}

bool solver_make_tables(Strands *strands, Error *error)
{
    Device *device = strands->device;
    const Layout *layout = &strands->layout;
    SolverBuffers *buffers = &strands->buffers;
    size_t substeps = (size_t)max_i(strands->settings.substeps, DOZE_SUBSTEPS);
    Slot *slots = ARENA_UNFILLED(strands->arena, Slot, layout->slot_count);
    strands->substeps = ARENA_ARRAY(strands->arena, Substep, substeps);
    if (!arena_ok(strands->arena, error) || !solver_describe_slots(strands, slots, error))
        return false;
    buffers->slots = device_input(device, slots, (size_t)layout->slot_count * sizeof(Slot));
    buffers->batches =
        device_input(device, layout->batches, (size_t)layout->batch_count * sizeof(SpanBatch));
    buffers->substeps = device_state(device, strands->substeps, substeps * sizeof(Substep));
    buffers->junction_ends = solver_lists(device, &layout->junction_ends);
    make_state(strands);
    make_scratch(strands);
    return weights_to_device(strands, slots, error) && describe_spans(strands, error) &&
           describe_points(strands, error) && list_unpinned(strands, error) &&
           (!solver_can_break(strands) || prepare_breaks(strands, error));
}
