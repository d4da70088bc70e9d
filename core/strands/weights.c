/* What threads and their loads weigh. The solver's unit is the average thread: so a common factor
 * changes nothing, and its constants hold for silk and for chain alike. */
#include "strands/solver.h"
#include "strands_weights_kernels.h"

#include <xxhash.h>

/* Of the average. A thread of no weight could not be stepped. */
#define LEAST_DENSITY 1e-3

/* By length, over the segments. */
static double mean_value(const Network *network, const float *values, bool squares)
{
    double sum = 0, length = 0;
    for (int i = 0; values && i < network->edge_count; i++) {
        double value = values[network->edges[i].segment];
        sum += network->edges[i].rest * (squares ? value * value : value);
        length += network->edges[i].rest;
    }
    return sum > 0 ? sum / length : 0;
}

static void weigh_edges(Strands *strands, double density)
{
    const StrandNetwork *given = &strands->given;
    Weights *weights = &strands->weights;
    double width = weights->mean_width = sqrt(mean_value(&strands->network, given->widths, true));
    int count = strands->network.edge_count;
    for (int i = 0; i < count; i++)
        weights->girths[i] = weights->densities[i] = 1;
    for (int i = 0; (width > 0 || density > 0) && i < count; i++) {
        int segment = strands->network.edges[i].segment;
        double girth = width > 0 ? max_d(given->widths[segment] / width, sqrt(LEAST_DENSITY)) : 1;
        double own = density > 0 ? given->densities[segment] / density : girth * girth;
        weights->girths[i] = (float)girth;
        weights->densities[i] = (float)max_d(own, LEAST_DENSITY);
        weights->are_uneven |= weights->girths[i] != 1 || weights->densities[i] != 1;
    }
}

static void weigh_nodes(Strands *strands, double density)
{
    const StrandNetwork *given = &strands->given;
    Weights *weights = &strands->weights;
    for (int point = 0; (given->loads || given->masses) && point < given->point_count; point++) {
        int node = strands->network.point_nodes[point];
        float load = given->loads ? given->loads[point] : 0;
        float mass =
            given->masses ? (float)(given->masses[point] / (density > 0 ? density : 1)) : 0;
        weights->loads[node] += load + mass;
        weights->sails[node] += load;
        weights->are_uneven |= load + mass > 0;
    }
}

static int edge_piece(const Network *network, int edge)
{
    return network->pieces[network->edges[edge].nodes[0]];
}

static bool find_heaviest(Strands *strands, Error *error)
{
    const Network *network = &strands->network;
    Weights *weights = &strands->weights;
    ArenaMark mark = arena_mark(strands->arena);
    double *pieces = ARENA_ARRAY(strands->arena, double, network->node_count);
    if (!arena_ok(strands->arena, error))
        return false;
    for (int i = 0; i < network->edge_count;) {
        int piece = edge_piece(network, i);
        double weight = pieces[piece]; /* in a register while the piece lasts */
        for (; i < network->edge_count && edge_piece(network, i) == piece; i++)
            weight += network->edges[i].rest * weights->densities[i];
        pieces[piece] = weight;
    }
    for (int node = 0; weights->are_uneven && node < network->node_count; node++) {
        bool holds = network->node_pins[node] >= 0 && !strands->given.release;
        double load = holds || !network_degree(network, node) ? 0 : weights->loads[node];
        pieces[network->pieces[node]] += load;
        weights->heaviest_load = max_d(weights->heaviest_load, load);
    }
    for (int i = 0; i < network->span_count; i++) {
        int piece = network->pieces[network->steps[network->spans[i].first].node];
        weights->heaviest_piece = max_d(weights->heaviest_piece, pieces[piece]);
    }
    arena_release(strands->arena, mark);
    return true;
}

bool weights_find(Strands *strands, Error *error)
{
    const Network *network = &strands->network;
    strands->weights =
        (Weights){.densities = ARENA_UNFILLED(strands->arena, float, network->edge_count),
                  .girths = ARENA_UNFILLED(strands->arena, float, network->edge_count),
                  .loads = ARENA_ARRAY(strands->arena, float, network->node_count),
                  .sails = ARENA_ARRAY(strands->arena, float, network->node_count)};
    if (!arena_ok(strands->arena, error))
        return false;
    double density = mean_value(network, strands->given.densities, false);
    weigh_edges(strands, density);
    weigh_nodes(strands, density);
    return find_heaviest(strands, error);
}

bool weights_to_device(Strands *strands, const Slot *slots, Error *error)
{
    const Layout *layout = &strands->layout;
    const Weights *weights = &strands->weights;
    size_t count =
        WEIGHT_COLUMNS * (size_t)(weights->are_uneven ? layout->slot_count : layout->width);
    float *table = ARENA_ARRAY(strands->arena, float, count);
    if (!arena_ok(strands->arena, error))
        return false;
    for (int i = 0; weights->are_uneven && i < layout->slot_count; i++) {
        int node = layout->slot_nodes[i];
        float sail = layout->node_slots[node] == i ? weights->sails[node] : 0;
        for (int at = i; at >= 0 && at >= i - layout->width; at -= layout->width)
            sail += slots[at].edge >= 0 ? slots[at].rest / 2 * weights->girths[slots[at].edge] : 0;
        float *row = table + table_index(layout->width, WEIGHT_COLUMNS, i);
        row[(size_t)WEIGHT_MASS * layout->width] = slots[i].mass;
        row[(size_t)WEIGHT_AIR * layout->width] = sail / slots[i].mass;
        row[(size_t)WEIGHT_WEAKNESS * layout->width] = 1 / slots[i].density;
    }
    strands->buffers.weights = device_input(strands->device, table, count * sizeof *table);
    return true;
}

void weights_correct_prediction(Strands *strands)
{
    const SolverBuffers *buffers = &strands->buffers;
    if (strands->weights.are_uneven)
        launch_strand_weigh(strands->device, strands->layout.slot_count / strands->layout.lanes,
                            strands->settings.turbulence.values != NULL, buffers->control,
                            buffers->weights, buffers->history, buffers->field, buffers->nodes,
                            buffers->edges);
}

uint64_t strands_hash_weights(const Strands *strands, uint64_t hash)
{
    const Weights *weights = &strands->weights;
    if (!weights->are_uneven)
        return hash;
    hash = XXH3_64bits_withSeed(weights->densities,
                                (size_t)strands->network.edge_count * sizeof(float), hash);
    return XXH3_64bits_withSeed(weights->loads, (size_t)strands->network.node_count * sizeof(float),
                                hash);
}
