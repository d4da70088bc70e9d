#include "strands/network.h"

#include "lib/polyline.h"
#include "strands/graph.h"
#include "strands/tables.h"

/* Slots are ints, and a span of one edge takes two. */
#define MAX_SEGMENTS 100000000

/* As shares of the mean segment. Anything shorter than the first would be stiff enough to spoil the
 * solve, and nothing longer than the second is taken for a doubled point. */
#define WELD_LENGTH 1e-4
#define LONGEST_DOUBLE 0.1

/* Threads share the edges in this many parts, each with its own maxima. */
#define EDGE_PARTS 64

static double segment_rest(const StrandNetwork *given, int segment)
{
    if (given->rest_lengths)
        return given->rest_lengths[segment];
    const int32_t *ends = given->curves.indices + segment;
    return vec3d_distance(vec3d_load(given->points, ends[0]), vec3d_load(given->points, ends[1]));
}

/* Returns the length of the shortest, which is 0 for one from a point to itself. */
static double list_segments(const StrandNetwork *given, Network *network)
{
    const IndexLists *curves = &given->curves;
    NetworkEdge *edge = network->edges;
    double total = 0, shortest = INFINITY;
    for (int curve = 0; curve < curves->count; curve++)
        for (int at = curves->offsets[curve], end = curves->offsets[curve + 1]; at + 1 < end;
             at++) {
            double rest = segment_rest(given, at);
            *edge++ =
                (NetworkEdge){{curves->indices[at], curves->indices[at + 1]}, at, .rest = rest};
            total += rest;
            shortest = curves->indices[at] == curves->indices[at + 1] ? 0 : min_d(rest, shortest);
        }
    network->edge_count = (int)(edge - network->edges);
    network->mean_edge = total / max_i(network->edge_count, 1);
    return shortest;
}

static bool has_no_length(const StrandNetwork *given, float grain, const Network *network,
                          NetworkEdge edge)
{
    return edge.rest <= WELD_LENGTH * network->mean_edge ||
           (edge.rest <= LONGEST_DOUBLE * network->mean_edge &&
            points_coincide(vec3_load(given->points, edge.nodes[0]),
                            vec3_load(given->points, edge.nodes[1]), grain));
}

static void weld(const StrandNetwork *given, float grain, Network *network)
{
    int32_t *nodes = network->point_nodes;
    for (int i = 0; i < network->edge_count; i++)
        if (has_no_length(given, grain, network, network->edges[i]))
            sets_join(nodes, network->edges[i].nodes[0], network->edges[i].nodes[1]);
    for (int point = 0; point < network->node_count; point++)
        nodes[point] = sets_find(nodes, point);
    int kept = 0;
    for (int i = 0; i < network->edge_count; i++) {
        NetworkEdge edge = network->edges[i];
        edge.nodes[0] = nodes[edge.nodes[0]];
        edge.nodes[1] = nodes[edge.nodes[1]];
        if (edge.nodes[0] != edge.nodes[1])
            network->edges[kept++] = edge;
    }
    network->edge_count = kept;
}

static void find_pins(const StrandNetwork *given, Network *network)
{
    for (int node = 0; node < network->node_count; node++)
        network->node_pins[node] = -1;
    for (int point = 0; given->pins && point < given->point_count; point++) {
        int32_t *pin = &network->node_pins[network->point_nodes[point]];
        if (given->pins[point] &&
            (*pin < 0 || network_release(given, point) > network_release(given, *pin)))
            *pin = point;
    }
}

static bool connect_nodes(Network *network, Arena *arena, Error *error)
{
    int node_count = network->node_count, edge_count = network->edge_count;
    network->node_edges = index_lists_new(arena, node_count, 2 * edge_count);
    if (!arena_ok(arena, error))
        return false;
    int32_t *offsets = network->node_edges.offsets, *indices = network->node_edges.indices;
    const NetworkEdge *edges = network->edges;
    for (int i = 0; i < edge_count; i++)
        for (int side = 0; side < 2; side++)
            offsets[edges[i].nodes[side]]++;
    for (int node = 0, total = 0; node <= node_count; node++)
        offsets[node] = total += offsets[node];
    for (int i = edge_count - 1; i >= 0; i--)
        for (int side = 0; side < 2; side++)
            indices[--offsets[edges[i].nodes[side]]] = i;
    return true;
}

typedef struct {
    const float *points;
    Network *network;
    double worst[EDGE_PARTS], longest[EDGE_PARTS];
} Measuring;

static void measure_parts(void *data, int begin, int end)
{
    Measuring *measuring = data;
    const Network *network = measuring->network;
    const float *points = measuring->points;
    int64_t count = network->edge_count;
    for (int part = begin; part < end; part++) {
        double worst = 0, longest = 0;
        NetworkEdge *stop = network->edges + count * (part + 1) / EDGE_PARTS;
        for (NetworkEdge *edge = network->edges + count * part / EDGE_PARTS; edge < stop; edge++) {
            double length =
                vec3d_distance(vec3d_load(points, network_node_point(network, edge->nodes[0])),
                               vec3d_load(points, network_node_point(network, edge->nodes[1])));
            edge->given = (float)length;
            worst = max_d(worst, fabs(length / edge->rest - 1));
            longest = max_d(longest, edge->rest);
        }
        measuring->worst[part] = worst;
        measuring->longest[part] = longest;
    }
}

static void measure_edges(const float *points, Device *device, Network *network)
{
    Measuring measuring = {points, network};
    device_parallel_for(device, EDGE_PARTS, measure_parts, &measuring);
    for (int part = 0; part < EDGE_PARTS; part++) {
        network->given_stretch = max_d(network->given_stretch, measuring.worst[part]);
        network->size = max_d(network->size, measuring.longest[part]);
    }
}

static void join_spans(Network *network)
{
    for (const NetworkSpan *span = network->spans; span < network->spans + network->span_count;
         span++) {
        const NetworkStep *steps = network->steps + span->first;
        int least = steps->node;
        for (int i = 1; i < span->edge_count; i++)
            least = min_i(least, steps[i].node);
        sets_join(network->pieces, steps->node, least);
        sets_join(network->pieces, steps->node, steps[span->edge_count].node);
    }
}

typedef struct {
    Vec3 low, high;
} Extent;

static Extent add_to_piece(const float *points, Network *network, NetworkSpan span, int piece,
                           Extent extent)
{
    for (int i = 0; i <= span.edge_count; i++) {
        int node = network->steps[span.first + i].node;
        network->pieces[node] = piece;
        extent.low = vec3_min(extent.low, vec3_load(points, node));
        extent.high = vec3_max(extent.high, vec3_load(points, node));
    }
    return extent;
}

static bool measure_pieces(const float *points, Network *network, Arena *arena, Error *error)
{
    ArenaMark mark = arena_mark(arena);
    Extent *extents = ARENA_UNFILLED(arena, Extent, network->node_count);
    if (!arena_ok(arena, error))
        return false;
    join_spans(network);
    for (int i = 0; i < network->span_count; i++) {
        int piece = sets_find(network->pieces, network->steps[network->spans[i].first].node);
        extents[piece].low = extents[piece].high = vec3_load(points, piece);
    }
    for (int i = 0; i < network->span_count; i++) {
        int piece = sets_find(network->pieces, network->steps[network->spans[i].first].node);
        Extent extent = add_to_piece(points, network, network->spans[i], piece, extents[piece]);
        extents[piece] = extent;
        network->size =
            max_d(network->size, vec3d_distance(vec3d_widen(extent.low), vec3d_widen(extent.high)));
    }
    arena_release(arena, mark);
    return true;
}

typedef struct {
    Network *network;
    bool *walked; /* by edge */
    int step_count;
} Walker;

static bool is_junction(const Network *network, int node)
{
    return network_degree(network, node) != 2 || network->node_pins[node] >= 0;
}

/* Long runs are cut evenly, and a loop at least once, so that no span ends where it starts. */
static void cut_run(Network *network, int first, int edge_count, bool is_loop)
{
    int parts = max_i((edge_count - 1) / SPAN_MAX_EDGES + 1, is_loop ? 2 : 1);
    for (int part = 0; part < parts; part++) {
        int length = (edge_count + part) / parts;
        network->spans[network->span_count++] = (NetworkSpan){first, length};
        first += length;
    }
}

/* Most runs are curves. Guessing so lets the processor start on each step before the last is done.
 */
static bool curve_goes_on(const Network *network, int edge, int node)
{
    return edge + 1 < network->edge_count && network->edges[edge + 1].nodes[0] == node;
}

static void walk_run(Walker *walker, int start, int edge)
{
    Network *network = walker->network;
    int first = walker->step_count, count = first, node = start;
    for (;;) {
        walker->walked[edge] = true;
        network->steps[count++] = (NetworkStep){node, edge};
        node = network_other_node(network, edge, node);
        if (node == start || is_junction(network, node))
            break;
        const int32_t *pair = index_list(&network->node_edges, node);
        edge = curve_goes_on(network, edge, node) ? edge + 1 : pair[0] + pair[1] - edge;
    }
    cut_run(network, first, count - first, node == start);
    network->steps[count] = (NetworkStep){node, -1};
    walker->step_count = count + 1;
}

static bool find_spans(Network *network, Arena *arena, Error *error)
{
    Walker walker = {network, ARENA_ARRAY(arena, bool, network->edge_count), 0};
    network->spans = ARENA_UNFILLED(arena, NetworkSpan, network->edge_count);
    network->steps = ARENA_UNFILLED(arena, NetworkStep, 2 * (size_t)network->edge_count);
    if (!arena_ok(arena, error))
        return false;
    const IndexLists *node_edges = &network->node_edges;
    for (int node = 0; node < network->node_count; node++)
        for (int at = node_edges->offsets[node];
             is_junction(network, node) && at < node_edges->offsets[node + 1]; at++)
            if (!walker.walked[node_edges->indices[at]])
                walk_run(&walker, node, node_edges->indices[at]);
    for (int edge = 0; edge < network->edge_count; edge++)
        if (!walker.walked[edge]) /* a ring with no junction */
            walk_run(&walker, network->edges[edge].nodes[0], edge);
    return true;
}

bool network_build(const StrandNetwork *given, const Shot *shot, Device *device, Arena *arena,
                   Network *network, Error *error)
{
    int segments = index_lists_total(&given->curves) - given->curves.count;
    if (segments > MAX_SEGMENTS)
        return error_set(error, ERROR_TOO_LARGE,
                         "%d segments are more than the %d that can be simulated", segments,
                         MAX_SEGMENTS);
    *network = (Network){
        .node_count = given->point_count,
        .point_nodes = sets_new(arena, given->point_count),
        .edges = ARENA_UNFILLED(arena, NetworkEdge, segments),
        .node_pins = ARENA_UNFILLED(arena, int32_t, given->point_count),
        .pieces = sets_new(arena, given->point_count),
    };
    if (!arena_ok(arena, error))
        return false;
    double shortest = list_segments(given, network);
    if (shortest <= LONGEST_DOUBLE * network->mean_edge)
        weld(given, shot_grain(shot, points_size(given->points, given->point_count)), network);
    find_pins(given, network);
    measure_edges(given->points, device, network);
    return connect_nodes(network, arena, error) && find_spans(network, arena, error) &&
           measure_pieces(given->points, network, arena, error);
}
