/* Curves as a graph of nodes and edges, cut into spans between junctions. */
#pragma once

#include "lib/maths_double.h"
#include "strands/strands.h"

/* Points that are joined by a segment too short to have a direction share a node, which has the
 * number of one of them. Other numbers, and points on no edge, are nodes of no degree. */
typedef struct {
    int32_t nodes[2];
    int32_t segment;
    float given; /* its length between the given points */
    double rest;
} NetworkEdge;

typedef struct {
    int32_t first, edge_count; /* in `steps`, which has one more for the last node */
} NetworkSpan;

typedef struct {
    int32_t node, edge;
} NetworkStep;

typedef struct {
    int node_count, edge_count, span_count;
    int32_t *point_nodes;
    NetworkEdge *edges;
    IndexLists node_edges;
    int32_t *node_pins; /* the pinned point that holds it longest, or -1 */
    int32_t *pieces;    /* by node: the least node that it is connected to */
    NetworkSpan *spans;
    NetworkStep *steps;
    double size; /* the largest piece's diagonal */
    double mean_edge;
    double given_stretch; /* the largest */
} Network;

bool network_build(const StrandNetwork *given, const Shot *shot, Device *device, Arena *arena,
                   Network *network, Error *error);

static inline int network_degree(const Network *network, int node)
{
    return index_list_length(&network->node_edges, node);
}

static inline int network_other_node(const Network *network, int edge, int node)
{
    const int32_t *nodes = network->edges[edge].nodes;
    return nodes[0] == node ? nodes[1] : nodes[0];
}

static inline int network_node_point(const Network *network, int node)
{
    return network->node_pins[node] >= 0 ? network->node_pins[node] : node;
}

/* The last frame at which a pinned point holds. */
static inline double network_release(const StrandNetwork *given, int point)
{
    return given->release ? (double)given->release[point] : (double)INFINITY;
}
