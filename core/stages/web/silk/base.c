/* The host's side of kernels/silk/base.cl. */
#include "silk_base_kernels.h"
#include "stages/web/silk/solver.h"
#include "strands/graph.h"
#include "strands/handover.h"

/* The web's weight, as a multiple of its base curves', times its size, times this, is the usual
 * `tear`. A slack web in a breeze carries about a seventh of it. */
#define TEAR_IN_SIZES 35
/* Of that, what holding itself up takes. */
#define RESTING_SHARE 0.1
/* An edge tears at no more than this share of the tolerance. */
#define TEARING_STRETCH 0.6
/* The small steps suit edges this many times as hard as the average. Harder ones get inertia. */
#define HARDNESS_MARGIN 1.5
#define MOST_ADDED_INERTIA 50
#define FEWEST_SMALL_STEPS 4
#define MOST_SMALL_STEPS 128
/* No launch of one team takes more edges than this through a small step, so it stays short. */
#define MOST_EDGE_STEPS 2e6
/* Small pieces share a team, until it has this many edges or its share of them all. */
#define FEWEST_TEAM_EDGES 32
#define MOST_TEAMS 256

static double usual_tear(const Simulation *simulation, const Network *network)
{
    double heaviness = max_d(simulation->settings.gravity / STANDARD_GRAVITY, 1);
    return TEAR_IN_SIZES * network->size * simulation->weights.ratio * heaviness;
}

bool silk_choose_tear(const StageContext *context, Simulation *simulation, double *tear,
                      Error *error)
{
    ArenaMark mark = arena_mark(context->scratch);
    Network network;
    if (!network_build(&simulation->network, context->shot, context->device, context->scratch,
                       &network, error))
        return false;
    double usual = usual_tear(simulation, &network), ratio = simulation->weights.ratio;
    if (isnan(*tear))
        *tear = min_d((1 - RESTING_SHARE) * usual / ratio, PARAM_LIMIT);
    simulation->settings.tear = *tear > 0 ? *tear * ratio + RESTING_SHARE * usual : 0;
    arena_release(context->scratch, mark);
    return true;
}

typedef struct {
    SilkSolver *silk;
    StrandModel model;
    BaseNode *nodes;
    BaseEdge *edges; /* as the network numbers them */
    double *masses;  /* by node */
} Layout;

static float frame_from_first(const Layout *layout, double frame)
{
    return (float)clamp_d(frame - layout->silk->simulation->settings.frame, ALWAYS_PAST,
                          NEVER_PAST);
}

static void describe_edges(Layout *layout, const float *cuts)
{
    SilkSolver *silk = layout->silk;
    const Simulation *simulation = silk->simulation;
    const Network *network = layout->model.network;
    double tear =
        simulation->settings.tear > 0 ? simulation->settings.tear : usual_tear(simulation, network);
    double strength = tear * STANDARD_GRAVITY / silk->context->shot->meters_per_unit;
    for (int i = 0; i < network->edge_count; i++) {
        NetworkEdge edge = network->edges[i];
        const int32_t *points = simulation->network.curves.indices + edge.segment;
        float density = layout->model.densities[i];
        layout->edges[i] = (BaseEdge){{edge.nodes[0], edge.nodes[1]},
                                      {points[0], points[1]},
                                      (float)edge.rest,
                                      (float)strength * density,
                                      cuts[i]};
        for (int side = 0; side < 2; side++)
            layout->masses[edge.nodes[side]] += edge.rest / 2 * density;
        silk->base.first_event = min_d(silk->base.first_event, floor((double)cuts[i]));
    }
    for (int node = 0; node < network->node_count; node++)
        layout->masses[node] += layout->model.loads[node];
}

/* An edge's stretch when it tears, for each squared second of a small step. */
static double hardness(const BaseEdge *edge, double mass)
{
    return 2 * edge->strength / (mass * edge->rest);
}

/* Returns the hardness that they can take. */
static double choose_small_steps(const Layout *layout)
{
    SilkSolver *silk = layout->silk;
    int count = layout->model.network->edge_count;
    double softness = 0, stretch = TEARING_STRETCH * silk->simulation->settings.stretch;
    for (const BaseEdge *edge = layout->edges; edge < layout->edges + count; edge++)
        softness += 1 / sqrt(hardness(edge, min_d(layout->masses[edge->nodes[0]],
                                                  layout->masses[edge->nodes[1]])));
    softness /= max_i(count, 1) * sqrt(HARDNESS_MARGIN);
    double steps = count ? ceil(silk->step.full_seconds / (softness * sqrt(stretch))) : 1;
    steps = clamp_d(min_d(steps, floor(MOST_EDGE_STEPS / max_i(count, 1))), FEWEST_SMALL_STEPS,
                    MOST_SMALL_STEPS);
    silk->base.step.small_steps = (int)steps;
    double seconds = silk->step.full_seconds / steps;
    return max_d(stretch / (seconds * seconds), 1 / (softness * softness));
}

/* As the strand solver has it, but no more than a small step can follow. */
static double joint_rigidity(const Layout *layout, int node)
{
    const Network *network = layout->model.network;
    if (network_degree(network, node) != 2)
        return 0;
    double seconds = (double)layout->silk->step.full_seconds / layout->silk->base.step.small_steps;
    double density = 0, length = 0, most = INFINITY;
    for (int i = 0; i < 2; i++) {
        int edge = index_list(&network->node_edges, node)[i];
        double rest = network->edges[edge].rest;
        double mass =
            min_d(layout->masses[node], layout->masses[network_other_node(network, edge, node)]);
        density += layout->model.densities[edge];
        length += rest;
        most = min_d(most, mass * rest * rest / (16 * seconds * seconds));
    }
    return min_d(strands_rigidity(layout->silk->simulation->strands) * density / length, most);
}

static void describe_node(const Layout *layout, int point, double most_hardness)
{
    const Network *network = layout->model.network;
    const StrandNetwork *given = &layout->silk->simulation->network;
    int node = network->point_nodes[point], pin = network->node_pins[node];
    double mass = layout->masses[node], inertia = mass;
    for (int i = 0; i < network_degree(network, node); i++) {
        const BaseEdge *edge = layout->edges + index_list(&network->node_edges, node)[i];
        inertia =
            max_d(inertia, mass * min_d(hardness(edge, mass) / most_hardness, MOST_ADDED_INERTIA));
    }
    if (!network_degree(network, node)) {
        layout->nodes[point] = (BaseNode){point, point, NEVER_PAST, 0, 0, 0};
        return;
    }
    const bool *held = layout->silk->settings.held_pieces;
    pin = held && held[network->pieces[node]] ? node : pin;
    float release = pin < 0 ? NEVER_PAST : frame_from_first(layout, network_release(given, pin));
    layout->nodes[point] = (BaseNode){node,
                                      pin,
                                      release,
                                      (float)(1 / inertia),
                                      (float)(mass / inertia),
                                      (float)joint_rigidity(layout, node)};
    SilkBase *base = &layout->silk->base;
    base->first_event = min_d(base->first_event, floor((double)release));
}

/* The least that no earlier edge at either of its nodes has. */
static int free_colour(const Network *network, const int32_t *colours, int edge, int32_t *taken_by)
{
    for (int side = 0; side < 2; side++) {
        int node = network->edges[edge].nodes[side];
        const int32_t *others = index_list(&network->node_edges, node);
        for (int i = 0; i < network_degree(network, node) && others[i] < edge; i++)
            taken_by[colours[others[i]]] = edge + 1;
    }
    int colour = 0;
    while (taken_by[colour] == edge + 1)
        colour++;
    return colour;
}

/* Gives each node that has edges the team of its piece, and the others -1. */
static void choose_teams(const Network *network, int32_t *teams, int32_t *team_count)
{
    for (int edge = 0; edge < network->edge_count; edge++)
        teams[network->pieces[network->edges[edge].nodes[0]]]++;
    int wanted = max_i(FEWEST_TEAM_EDGES, network->edge_count / MOST_TEAMS), edges = wanted;
    for (int node = 0; node < network->node_count; node++) {
        if (!network_degree(network, node) || network->pieces[node] != node) {
            teams[node] = network_degree(network, node) ? teams[network->pieces[node]] : -1;
            continue;
        }
        *team_count += edges >= wanted;
        edges = (edges >= wanted ? 0 : edges) + teams[node];
        teams[node] = *team_count - 1;
    }
}

static void upload_lists(Device *device, const IndexLists *lists, Buffer **offsets,
                         Buffer **indices)
{
    *offsets = silk_upload(device, lists->offsets, lists->count + 1, sizeof(int32_t));
    *indices = silk_upload(device, lists->indices, index_lists_total(lists), sizeof(int32_t));
}

static bool upload_edges(const Layout *layout, Error *error)
{
    SilkBase *base = &layout->silk->base;
    Arena *arena = layout->silk->context->scratch;
    Device *device = layout->silk->context->device;
    int count = base->step.edges;
    int32_t *colours = ARENA_ARRAY(arena, int32_t, count);
    int32_t *taken_by = ARENA_ARRAY(arena, int32_t, count + 1);
    int32_t *ends = ARENA_ARRAY(arena, int32_t, 2 * (size_t)count);
    int32_t *teams = ARENA_ARRAY(arena, int32_t, base->step.nodes);
    BaseEdge *sorted = ARENA_ARRAY(arena, BaseEdge, count);
    if (!arena_ok(arena, error))
        return false;
    for (int edge = 0; edge < count; edge++) {
        colours[edge] = free_colour(layout->model.network, colours, edge, taken_by);
        base->step.colours = max_i(base->step.colours, colours[edge] + 1);
    }
    choose_teams(layout->model.network, teams, &base->step.teams);
    for (int edge = 0; edge < count; edge++)
        colours[edge] += teams[layout->edges[edge].nodes[0]] * base->step.colours;
    IndexLists by_team, by_colour, by_node;
    if (!group_by_key(teams, base->step.nodes, base->step.teams, arena, &by_team, error) ||
        !group_by_key(colours, count, base->step.teams * base->step.colours, arena, &by_colour,
                      error))
        return false;
    for (int end = 0; end < 2 * count; end++) {
        sorted[end / 2] = layout->edges[by_colour.indices[end / 2]];
        ends[end] = sorted[end / 2].nodes[end % 2];
    }
    if (!group_by_key(ends, 2 * count, base->step.nodes, arena, &by_node, error))
        return false;
    base->edges = silk_upload(device, sorted, count, sizeof *sorted);
    base->colours = silk_upload(device, by_colour.offsets, by_colour.count + 1, sizeof(int32_t));
    upload_lists(device, &by_team, &base->team_offsets, &base->team_nodes);
    upload_lists(device, &by_node, &base->edge_offsets, &base->node_edges);
    return true;
}

bool silk_base_new(SilkSolver *silk, Error *error)
{
    Arena *arena = silk->context->scratch;
    Device *device = silk->context->device;
    SilkBase *base = &silk->base;
    Layout layout = {silk, strands_model(silk->simulation->strands)};
    int nodes = layout.model.network->node_count, edges = layout.model.network->edge_count;
    layout.nodes = ARENA_ARRAY(arena, BaseNode, nodes);
    layout.edges = ARENA_ARRAY(arena, BaseEdge, edges);
    layout.masses = ARENA_ARRAY(arena, double, nodes);
    float *cuts = ARENA_ARRAY(arena, float, edges);
    if (!arena_ok(arena, error))
        return false;
    *base = (SilkBase){{nodes, edges, .has_bend = silk->simulation->settings.bend > 0,
                        .damping = (float)(1 + silk->simulation->settings.damping),
                        .tolerance = (float)silk->simulation->settings.stretch},
                       .first_event = NEVER_PAST,
                       .host_nodes = layout.nodes};
    strands_find_cuts(silk->simulation->strands, cuts);
    describe_edges(&layout, cuts);
    double most_hardness = choose_small_steps(&layout);
    for (int point = 0; point < nodes; point++)
        describe_node(&layout, point, most_hardness);
    base->nodes = silk_upload(device, layout.nodes, nodes, sizeof(BaseNode));
    base->node_works = device_scratch(device, (size_t)nodes * sizeof(NodeWork));
    base->edge_works = device_scratch(device, (size_t)max_i(edges, 1) * sizeof(EdgeWork));
    base->blended = device_scratch(device, (size_t)nodes * sizeof(Vec3));
    silk_keep(silk, "edge_fates", &base->fates, (size_t)edges, sizeof(EdgeFate));
    return upload_edges(&layout, error);
}

void silk_base_step(SilkSolver *silk, SilkStep step)
{
    Device *device = silk->context->device;
    const SilkBase *base = &silk->base;
    const SilkCollider *collider = &silk->collider;
    BaseStep own = base->step;
    own.has_just_begun = !silk->progress.has_simulated;
    own.sets_off = own.has_just_begun && !silk->progress.has_followed;
    launch_silk_begin_nodes(device, own.nodes, step, own, base->nodes, silk->given_from,
                            silk->given_to, silk->threads.child_offsets, silk->threads.child_ends,
                            silk->threads.pulls, silk->gust_buffer, collider->sweep,
                            OBSTACLE_ARGUMENTS(collider), silk->spare_points, silk->velocities,
                            base->node_works);
    launch_silk_begin_edges(device, own.edges, step, own, base->edges, collider->sweep,
                            OBSTACLE_ARGUMENTS(collider), silk->spare_points, silk->torn,
                            base->node_works, base->fates, base->edge_works);
    launch_silk_solve_base(device, own.teams, own, step.seconds / (float)own.small_steps,
                           base->nodes, base->edges, base->team_offsets, base->team_nodes,
                           base->colours, base->edge_offsets, base->node_edges, base->edge_works,
                           base->fates, base->node_works);
    if (collider->exists) {
        launch_silk_find_crossings(device, own.edges, step.clearance, base->edges,
                                   collider->after.tree.nodes, collider->after.tree.leaves,
                                   base->node_works, base->edge_works, base->fates);
        launch_silk_undo_crossings(device, own.nodes, own, base->edge_offsets, base->node_edges,
                                   base->fates, base->edge_works, base->node_works);
    }
    launch_silk_place_base(device, own.nodes, step, own, base->nodes, silk->given_from,
                           silk->given_to, base->node_works, silk->points, silk->velocities);
    launch_silk_check_edges(device, own.edges, step, own, base->edges, collider->after.tree.nodes,
                            collider->after.tree.leaves, silk->points, base->node_works,
                            base->edge_works, base->fates);
    launch_silk_mark_torn(device, own.nodes, base->nodes, base->edges, base->edge_offsets,
                          base->node_edges, base->fates, silk->torn);
}
