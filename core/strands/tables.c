/* Fills the tables that the kernels work on. */
#include "strands/solver.h"

Vec3d solver_given_position(const Strands *strands, int node)
{
    int pin = strands->network.node_pins[node];
    return vec3d_load(strands->given.points, pin >= 0 ? pin : node);
}

void solver_reset_slot(Strands *strands, int slot)
{
    const Layout *layout = &strands->layout;
    Vec3d position = solver_given_position(strands, layout->slot_nodes[slot]);
    for (int axis = 0; axis < 3; axis++)
        *layout_at(layout, strands->nodes.host, NODE_COLUMNS, slot, NODE_POSITION + axis) =
            vec3d_component(position, axis);
}

double solver_given_length(const Strands *strands, int edge)
{
    const int32_t *nodes = strands->network.edges[edge].nodes;
    return vec3d_distance(solver_given_position(strands, nodes[0]),
                          solver_given_position(strands, nodes[1]));
}

bool solver_is_broken(const Strands *strands, int edge)
{
    const int32_t *points = strands->given.curves.indices + strands->network.edges[edge].segment;
    return isfinite(strands->torn_frames[points[0]]) && isfinite(strands->torn_frames[points[1]]);
}

/* The slot of the node past one end of an edge, where the thread runs on without a fork. */
static int slot_beyond(const Strands *strands, int edge, int node)
{
    const Network *network = &strands->network;
    if (network_degree(network, node) != 2)
        return -1;
    const int32_t *pair = index_list(&network->node_edges, node);
    int next = pair[0] == edge ? pair[1] : pair[0];
    if (solver_is_broken(strands, edge) || solver_is_broken(strands, next))
        return -1;
    return strands->layout.node_slots[network_other_node(network, next, node)];
}

static void set_joints(Strands *strands)
{
    const Layout *layout = &strands->layout;
    for (int slot = 0; slot < layout->slot_count; slot++)
        for (int side = 0, edge = layout->slot_edges[slot]; side < 2; side++)
            strands->beyond[2 * slot + side] =
                edge < 0
                    ? -1
                    : slot_beyond(strands, edge, layout->slot_nodes[slot + side * layout->width]);
    device_upload(strands->device, strands->buffers.beyond);
}

void solver_set_edges(Strands *strands, double share)
{
    const Layout *layout = &strands->layout;
    for (int slot = 0; slot < layout->slot_count; slot++) {
        int edge = layout->slot_edges[slot];
        if (edge < 0)
            continue;
        double rest = strands->network.edges[edge].rest;
        if (share < 1)
            rest = lerp_d(max_d(solver_given_length(strands, edge), 1e-3 * rest), rest, share);
        double *row = layout_at(layout, strands->edges.host, EDGE_COLUMNS, slot, 0);
        row[EDGE_REST * layout->width] = rest;
        row[EDGE_INVERSE_REST * layout->width] = solver_is_broken(strands, edge) ? 0 : 1 / rest;
    }
    device_upload(strands->device, strands->edges.buffer);
    if (strands->beyond)
        set_joints(strands);
}

static size_t table_bytes(int rows, int columns)
{
    return (size_t)rows * (size_t)columns * sizeof(double);
}

static Table new_table(Strands *strands, int rows, int columns)
{
    double *host = arena_allocate(strands->arena, 1, table_bytes(rows, columns));
    return (Table){host,
                   host ? device_output(strands->device, host, table_bytes(rows, columns)) : NULL};
}

static Buffer *index_input(Device *device, const int32_t *indices, int count)
{
    return device_input(device, indices, (size_t)count * sizeof *indices);
}

/* What a feature that is off would use gets one row, as a kernel's arguments must exist. */
static void make_buffers(Strands *strands, const int32_t *point_slots)
{
    Device *device = strands->device;
    const Layout *layout = &strands->layout;
    SolverBuffers *buffers = &strands->buffers;
    int slots = layout->slot_count, bend_slots = strands->beyond ? slots : layout->width;
    int load_slots = strands->given.collider ? slots : layout->width;
    buffers->batches =
        device_input(device, layout->batches, (size_t)layout->batch_count * sizeof(SpanBatch));
    buffers->junctions_a = index_input(device, layout->junctions_a, layout->span_count);
    buffers->junctions_b = index_input(device, layout->junctions_b, layout->span_count);
    buffers->point_slots = index_input(device, point_slots, strands->given.point_count);
    buffers->moves = device_output(device, strands->junctions.moves,
                                   (size_t)layout->junction_count * sizeof(Quad));
    buffers->history = device_scratch(device, table_bytes(slots, HISTORY_COLUMNS));
    buffers->field = device_scratch(device, table_bytes(slots, 3));
    buffers->bends = device_scratch(device, table_bytes(bend_slots, BEND_COLUMNS));
    buffers->loads = device_scratch(device, table_bytes(load_slots, LOAD_COLUMNS));
    buffers->loaded = device_scratch(device, (size_t)load_slots * sizeof(int32_t));
    buffers->waves = device_output(device, strands->waves, sizeof strands->waves);
    if (strands->beyond)
        buffers->beyond =
            device_output(device, strands->beyond, 2 * (size_t)slots * sizeof(int32_t));
    if (strands->least_tensions)
        buffers->least_tensions =
            device_output(device, strands->least_tensions, (size_t)slots * sizeof(float));
}

bool solver_make_tables(Strands *strands, Error *error)
{
    const Layout *layout = &strands->layout;
    Arena *arena = strands->arena;
    int32_t *point_slots = ARENA_ARRAY(arena, int32_t, strands->given.point_count);
    strands->junctions.moves = ARENA_ARRAY(arena, Quad, layout->junction_count);
    strands->nodes = new_table(strands, layout->slot_count, NODE_COLUMNS);
    strands->edges = new_table(strands, layout->slot_count, EDGE_COLUMNS);
    strands->ends = new_table(strands, layout->span_count, ENDS_COLUMNS);
    strands->status_table = new_table(strands, layout->span_count, STATUS_COLUMNS);
    strands->junctions.table = strands->ends.host;
    if (strands->settings.bend > 0)
        strands->beyond = ARENA_ARRAY(arena, int32_t, 2 * (size_t)layout->slot_count);
    if (strands->settings.tear > 0)
        strands->least_tensions = ARENA_ARRAY(arena, float, layout->slot_count);
    if (!arena_ok(arena, error))
        return false;
    for (int point = 0; point < strands->given.point_count; point++)
        point_slots[point] = layout->node_slots[strands->network.point_nodes[point]];
    for (int slot = 0; slot < layout->slot_count; slot++)
        solver_reset_slot(strands, slot);
    make_buffers(strands, point_slots);
    device_upload(strands->device, strands->nodes.buffer);
    device_upload(strands->device, strands->status_table.buffer);
    solver_set_edges(strands, 1);
    return device_finish(strands->device, error);
}
