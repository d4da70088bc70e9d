/* Threads that come apart. A broken edge keeps its place and its mass and loses its stiffness, so
 * nothing is laid out or ordered again. Breaks take effect from one whole frame to the next. */
#include "strands/graph.h"
#include "strands/solver.h"

static bool break_edge(Strands *strands, int edge, double frame)
{
    const int32_t *points = strands->given.curves.indices + strands->network.edges[edge].segment;
    bool was_whole = !solver_is_broken(strands, edge);
    for (int side = 0; side < 2; side++)
        strands->torn_frames[points[side]] =
            min_f(strands->torn_frames[points[side]], (float)frame);
    return was_whole;
}

static void apply_breaks(Strands *strands)
{
    solver_set_edges(strands, 1);
    strands->jolted = true;
    strands->status.broken_segments = 0;
    for (int edge = 0; edge < strands->network.edge_count; edge++)
        strands->status.broken_segments += solver_is_broken(strands, edge);
}

/* At a fork, the first curve that runs through keeps the point, or else the first that ends there.
 * Elsewhere the thread is cut just after it. */
static bool detach_node(Strands *strands, int node)
{
    const Network *network = &strands->network;
    const int32_t *edges = index_list(&network->node_edges, node);
    int degree = network_degree(network, node), first_kept = 0, last_kept = 0;
    for (int i = degree - 2; i >= 0 && degree > 2; i--)
        if (network->edges[edges[i]].segment + 1 == network->edges[edges[i + 1]].segment) {
            first_kept = i;
            last_kept = i + 1;
        }
    bool broke = false;
    for (int i = 0; i < degree; i++)
        if (i < first_kept || i > last_kept)
            broke |= break_edge(strands, edges[i], strands->frame + 1);
    return broke;
}

void solver_detach(Strands *strands)
{
    const float *detach = strands->given.detach;
    bool broke = false;
    for (int point = 0; detach && point < strands->given.point_count; point++)
        if (detach[point] < strands->frame + 1)
            broke |= detach_node(strands, strands->network.point_nodes[point]);
    if (broke)
        apply_breaks(strands);
}

static float edge_tension(const Strands *strands, int edge)
{
    return strands->least_tensions[strands->layout.edge_slots[edge]];
}

static bool is_overloaded(const Strands *strands, int edge)
{
    return edge_tension(strands, edge) > strands->settings.tear * strands->standard_gravity &&
           !solver_is_broken(strands, edge);
}

/* Only the worst edge of each overloaded stretch goes: that relieves the rest, which would
 * otherwise shatter. */
static bool tear_worst(Strands *strands, Error *error)
{
    const Network *network = &strands->network;
    ArenaMark mark = arena_mark(strands->arena);
    int32_t *stretches = sets_new(strands->arena, network->node_count);
    int32_t *worst = ARENA_ARRAY(strands->arena, int32_t, network->node_count); /* an edge + 1 */
    if (!arena_ok(strands->arena, error))
        return false;
    for (int edge = 0; edge < network->edge_count; edge++)
        if (is_overloaded(strands, edge))
            sets_join(stretches, network->edges[edge].nodes[0], network->edges[edge].nodes[1]);
    for (int edge = 0; edge < network->edge_count; edge++) {
        int32_t *rival = &worst[sets_find(stretches, network->edges[edge].nodes[0])];
        if (is_overloaded(strands, edge) &&
            (!*rival || edge_tension(strands, edge) > edge_tension(strands, *rival - 1)))
            *rival = edge + 1;
    }
    for (int node = 0; node < network->node_count; node++)
        if (worst[node])
            break_edge(strands, worst[node] - 1, strands->frame + 1);
    arena_release(strands->arena, mark);
    apply_breaks(strands);
    return true;
}

bool solver_tear(Strands *strands, Error *error)
{
    if (!strands->least_tensions)
        return true;
    if (!device_download(strands->device, strands->buffers.least_tensions, error))
        return false;
    for (int edge = 0; edge < strands->network.edge_count; edge++)
        if (is_overloaded(strands, edge))
            return tear_worst(strands, error);
    return true;
}
