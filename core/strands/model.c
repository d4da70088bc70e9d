/* Works out what never changes about each node and edge. */
#include "strands/handover.h"
#include "strands/solver.h"

/* A pin may lie on the surface, so the clearance opens from it at this slope. */
#define GAP_SLOPE 0.2

/* A thread is taut if it runs this straight from pin to pin, with less slack than this. */
#define STRAIGHT_COSINE 0.99
#define TAUT_SLACK 0.01
#define MOST_AT_FORK 16

/* As shares of the tolerance, and of the tension that tears. */
#define MOST_PRESTRAIN 0.7
#define MOST_PRETENSION 0.5

typedef struct {
    int32_t pin; /* the nearest, as a node, or -1 */
    float distance;
} Reach;

typedef struct {
    const Strands *strands;
    Reach *reaches;                /* by node */
    float *prestrains, *cut_after; /* by edge */
    int32_t *queue;                /* room for every node, and for every edge */
    Slot *slots;
} Model;

static Vec3d given_position(const Strands *strands, int node)
{
    return vec3d_load(strands->given.points, network_node_point(&strands->network, node));
}

/* Nearest by the count of edges. */
static void find_reaches(Model *model)
{
    const Network *network = &model->strands->network;
    int count = 0;
    for (int node = 0; node < network->node_count; node++) {
        model->reaches[node] = (Reach){network->node_pins[node] >= 0 ? node : -1};
        if (model->reaches[node].pin >= 0)
            model->queue[count++] = node;
    }
    for (int at = 0; at < count; at++) {
        int node = model->queue[at];
        for (int i = 0; i < network_degree(network, node); i++) {
            int edge = index_list(&network->node_edges, node)[i];
            int other = network_other_node(network, edge, node);
            if (model->reaches[other].pin >= 0)
                continue;
            model->reaches[other] = model->reaches[node];
            model->reaches[other].distance += (float)network->edges[edge].rest;
            model->queue[count++] = other;
        }
    }
}

static Vec3d heading_from(const Strands *strands, int edge, int node)
{
    Vec3d far = given_position(strands, network_other_node(&strands->network, edge, node));
    return vec3d_unit_or(vec3d_sub(far, given_position(strands, node)), vec3d(0, 0, 0));
}

/* The edge that carries straight on from one that arrives at a node, or -1. */
static int straight_on(const Strands *strands, int edge, int node)
{
    const Network *network = &strands->network;
    Vec3d back = heading_from(strands, edge, node);
    int best = -1, degree = network_degree(network, node);
    double best_cosine = STRAIGHT_COSINE;
    for (int i = 0; i < degree && degree <= MOST_AT_FORK; i++) {
        int next = index_list(&network->node_edges, node)[i];
        double cosine = -vec3d_dot(back, heading_from(strands, next, node));
        best = cosine > best_cosine ? next : best;
        best_cosine = max_d(cosine, best_cosine);
    }
    return best;
}

/* Sag grows as the cube root of stretch, so a taut thread would sag by 1% of its span on stretching
 * by 0.03%. It is therefore given, at its rest length, the tension of one that cannot stretch. */
static double prestrain_of(const Strands *strands, Vec3d chord, double length, double density,
                           double strength)
{
    const StrandSettings *settings = &strands->settings;
    double slack = length / vec3d_length(chord) - 1;
    if (!(slack < TAUT_SLACK))
        return 0;
    double weight =
        strands->gravity * vec3d_length(vec3d_reject(chord, vec3d_widen(strands->down)));
    double tension = density * weight / sqrt(24 * max_d(slack, 1e-12));
    if (settings->tear > 0)
        tension =
            min_d(tension, MOST_PRETENSION * settings->tear * strands->standard_gravity * strength);
    double prestrain = min_d(tension / strands->axial, MOST_PRESTRAIN * settings->stretch);
    return max_d(prestrain + min_d(slack, 0), 0);
}

/* Edges that have been walked are marked by a prestrain that is not negative. */
static void follow_taut_thread(Model *model, int pin, int edge)
{
    const Strands *strands = model->strands;
    const Network *network = &strands->network;
    int count = 0, node = pin;
    double length = 0, weight = 0, weakest = INFINITY;
    while (edge >= 0 && model->prestrains[edge] < 0) {
        model->prestrains[edge] = 0;
        model->queue[count++] = edge;
        length += network->edges[edge].rest;
        weight += network->edges[edge].rest * strands->weights.densities[edge] +
                  (node == pin ? 0 : strands->weights.loads[node]);
        weakest = min_d(weakest, strands->weights.densities[edge]);
        node = network_other_node(network, edge, node);
        edge = network->node_pins[node] >= 0 ? -1 : straight_on(strands, edge, node);
    }
    if (count < 2 || network->node_pins[node] < 0)
        return;
    Vec3d chord = vec3d_sub(given_position(strands, node), given_position(strands, pin));
    double prestrain = prestrain_of(strands, chord, length, weight / length, weakest);
    for (int i = 0; i < count; i++)
        model->prestrains[model->queue[i]] = (float)prestrain;
}

static void find_prestrains(Model *model)
{
    const Network *network = &model->strands->network;
    for (int edge = 0; edge < network->edge_count; edge++)
        model->prestrains[edge] = -1;
    for (int node = 0; node < network->node_count; node++)
        for (int i = 0; network->node_pins[node] >= 0 && i < network_degree(network, node); i++)
            follow_taut_thread(model, node, index_list(&network->node_edges, node)[i]);
}

static bool runs_through(const StrandNetwork *given, const NetworkEdge *first,
                         const NetworkEdge *second)
{
    const IndexLists *curves = &given->curves;
    int low = 0, high = curves->count;
    while (high - low > 1) {
        int middle = (low + high) / 2;
        *(curves->offsets[middle] <= first->segment ? &low : &high) = middle;
    }
    return second == first + 1 && second->segment < curves->offsets[high];
}

/* At a fork, the first curve that runs through keeps the point, or else the first that ends there.
 * Elsewhere the thread is cut just after it. */
static void detach_node(const Strands *strands, int node, float frame, float *cut_after)
{
    const Network *network = &strands->network;
    const int32_t *edges = index_list(&network->node_edges, node);
    int degree = network_degree(network, node), first_kept = 0, last_kept = 0;
    for (int i = degree - 2; i >= 0 && degree > 2; i--)
        if (runs_through(&strands->given, network->edges + edges[i],
                         network->edges + edges[i + 1])) {
            first_kept = i;
            last_kept = i + 1;
        }
    for (int i = 0; i < degree; i++)
        if (i < first_kept || i > last_kept)
            cut_after[edges[i]] = min_f(cut_after[edges[i]], frame);
}

void strands_find_cuts(const Strands *strands, float *cut_after)
{
    for (int edge = 0; edge < strands->network.edge_count; edge++)
        cut_after[edge] = NEVER_PAST;
    for (int point = 0; strands->given.detach && point < strands->given.point_count; point++)
        detach_node(strands, strands->network.point_nodes[point],
                    solver_frame(strands, strands->given.detach[point]), cut_after);
}

StrandModel strands_model(const Strands *strands)
{
    return (StrandModel){&strands->network, strands->weights.densities, strands->weights.loads,
                         strands->origin};
}

static int edge_beyond(const Strands *strands, int edge, int node, int side)
{
    const Layout *layout = &strands->layout;
    if (network_degree(&strands->network, node) != 2)
        return -1;
    const int32_t *pair = index_list(&strands->network.node_edges, node);
    int slot = layout->edge_slots[pair[0] == edge ? pair[1] : pair[0]];
    return 2 * slot + ((layout->slot_nodes[slot] == node) != side);
}

static void describe_batches(void *data, int begin, int end)
{
    const Model *model = data;
    const Strands *strands = model->strands;
    const Layout *layout = &strands->layout;
    int first = layout->batches[begin].first_row * layout->width;
    SpanBatch last = layout->batches[end - 1];
    for (int index = first; index < (last.first_row + last.edges + 1) * layout->width; index++) {
        int node = layout->slot_nodes[index], edge = layout->slot_edges[index];
        Slot *slot = model->slots + index;
        *slot = (Slot){network_node_point(&strands->network, node), .density = 1, .edge = edge};
        if (index >= first + layout->width)
            slot->mass = slot[-layout->width].rest / 2 * slot[-layout->width].density;
        if (layout->node_slots[node] == index)
            slot->mass += strands->weights.loads[node];
        if (edge < 0)
            continue;
        slot->density = strands->weights.densities[edge];
        slot->rest = (float)strands->network.edges[edge].rest;
        slot->given = strands->network.edges[edge].given;
        slot->prestrain = max_f(model->prestrains[edge], 0);
        slot->mass += slot->rest / 2 * slot->density;
    }
}

static void describe_reaches(Model *model, Slot *slots)
{
    const Strands *strands = model->strands;
    find_reaches(model);
    for (int index = 0; index < strands->layout.slot_count; index++) {
        Reach reach = model->reaches[strands->layout.slot_nodes[index]];
        Slot *slot = slots + index;
        slot->leader =
            reach.pin < 0 ? slot->point : network_node_point(&strands->network, reach.pin);
        slot->gap = (float)min_d(GAP_SLOPE * (double)reach.distance, strands->settings.clearance);
        slot->gap_until =
            reach.pin < 0 ? ALWAYS_PAST
                          : solver_frame(strands, network_release(&strands->given, slot->leader));
    }
}

static void describe_breaks(Model *model, Slot *slots)
{
    const Strands *strands = model->strands;
    strands_find_cuts(strands, model->cut_after);
    for (Slot *slot = slots; slot < slots + strands->layout.slot_count; slot++) {
        if (slot->edge < 0)
            continue;
        slot->cut_after = model->cut_after[slot->edge];
        for (int side = 0; side < 2; side++)
            slot->ends[side] =
                strands->given.curves.indices[strands->network.edges[slot->edge].segment + side];
    }
}

static void describe_joints(const Strands *strands, Slot *slots)
{
    const Layout *layout = &strands->layout;
    for (int index = 0; index < layout->slot_count; index++)
        for (int side = 0, edge = slots[index].edge; side < 2; side++)
            slots[index].beyond[side] =
                edge < 0 || strands->given.parallels
                    ? -1
                    : edge_beyond(strands, edge, layout->slot_nodes[index + side * layout->width],
                                  side);
}

/* Or -1 for a segment that is too short to be one. Edges are in the order of their segments. */
static int segment_edge(const Network *network, int segment)
{
    int low = 0, high = network->edge_count;
    while (high - low > 1) {
        int middle = (low + high) / 2;
        *(network->edges[middle].segment <= segment ? &low : &high) = middle;
    }
    return network->edges[low].segment == segment ? low : -1;
}

static void describe_parallels(const Strands *strands, Slot *slots)
{
    const Layout *layout = &strands->layout;
    const NetworkEdge *edges = strands->network.edges;
    for (int edge = 0; edge < strands->network.edge_count; edge++) {
        int other = segment_edge(&strands->network, strands->given.parallels[edges[edge].segment]);
        if (other < 0)
            continue;
        int slot = layout->edge_slots[edge], other_slot = layout->edge_slots[other];
        bool are_opposed = (layout->slot_nodes[slot] == edges[edge].nodes[0]) !=
                           (layout->slot_nodes[other_slot] == edges[other].nodes[0]);
        slots[slot].beyond[1] = 2 * other_slot + are_opposed;
        slots[other_slot].beyond[0] = 2 * slot + are_opposed;
    }
}

bool solver_describe_slots(const Strands *strands, Slot *slots, Error *error)
{
    const Network *network = &strands->network;
    Arena *arena = strands->arena;
    ArenaMark mark = arena_mark(arena);
    Model model = {strands,
                   ARENA_UNFILLED(arena, Reach, network->node_count),
                   ARENA_UNFILLED(arena, float, network->edge_count),
                   ARENA_UNFILLED(arena, float, network->edge_count),
                   ARENA_UNFILLED(arena, int32_t, max_i(network->node_count, network->edge_count)),
                   slots};
    if (!arena_ok(arena, error))
        return false;
    find_prestrains(&model);
    device_parallel_for(strands->device, strands->layout.batch_count, describe_batches, &model);
    if (strands->given.collider || !strands->settings.never_sets_off)
        describe_reaches(&model, slots);
    if (solver_can_break(strands))
        describe_breaks(&model, slots);
    if (strands->settings.bend > 0)
        describe_joints(strands, slots);
    if (strands->given.parallels)
        describe_parallels(strands, slots);
    arena_release(arena, mark);
    return true;
}
