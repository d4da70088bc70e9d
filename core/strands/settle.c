/* Finds the hanging shape by implicit steps that each start from rest. A step is sized by its drop,
 * the distance that a free point would fall in it, which grows while Newton's method keeps up.
 *
 * Slack is let out no faster than gravity can take it up. Threads then stay in tension and sag
 * smoothly, where all of it at once would crumple them. */
#include "strands/solver.h"

#include <string.h>

#define MAX_STEPS 600
#define LETTING_OUT_STEPS 40

/* As shares of the network's size. */
#define FIRST_DROP 0.002
#define LETTING_OUT_DROP 0.01
#define LARGEST_DROP 0.5
#define LARGEST_DROP_NEAR_COLLIDER 0.1
#define CALMEST_DROP 0.0005
#define SMALLEST_DROP 1e-7

/* At rest, no point moves more than this share of the drop. On a collider, threads would go on
 * creeping for a long time, to no visible effect. */
#define STILLNESS 2e-4
#define STILLNESS_NEAR_COLLIDER 1e-3
#define LEAST_JUDGED_DROP 0.01 /* near a collider, shorter ones count as this */

#define HOPPING_STEPS 16
#define HOPPING_PROGRESS 0.25

/* While slack is let out, a share of gravity pulls sideways, so that upright threads can buckle. */
#define BREEZE 0.05

typedef struct {
    Strands *strands;
    float *points, *last_points, *earlier_points;
    bool *is_loose; /* by piece: it has no pin, and nothing has caught it */
    bool *is_pinned;
    double lowest; /* of the collider */
    double drop, largest_drop;
    double path; /* the sum of the largest moves since `earlier_points` */
} Settling;

static bool step_down(Settling *settling, double breeze, Error *error)
{
    Strands *strands = settling->strands;
    double size = strands->network.size, sideways[3] = {0.8, 0, 0.6};
    double gravity = strands->gravity > 0 ? strands->gravity : strands->standard_gravity;
    up_axis_from_y(strands->settings.shot->up, sideways);
    StepPlan plan = {
        .acceleration =
            vec3d_add_scaled(vec3d_scale(strands->down, strands->gravity),
                             vec3d(sideways[0], sideways[1], sideways[2]), breeze * gravity),
        .is_seen = true,
        .from_rest = true,
    };
    StepOutcome outcome;
    for (;; plan.rewinds = true) {
        plan.seconds = sqrt(settling->drop * size / gravity);
        if (!solver_step(strands, &plan, &outcome, error))
            return false;
        if (outcome.converged || settling->drop < SMALLEST_DROP)
            break;
        settling->drop /= 8;
    }
    double growth = outcome.iterations <= 3 ? 1.6 : outcome.iterations > 6 ? 0.6 : 1;
    settling->drop = min_d(settling->drop * growth, settling->largest_drop);
    return outcome.is_finite || solver_diverged(strands, error);
}

static bool let_out(Settling *settling, Error *error)
{
    Strands *strands = settling->strands;
    if (strands->status.stretch <= strands->settings.stretch)
        return true;
    for (int step = 1; step <= LETTING_OUT_STEPS; step++) {
        double share = (double)step / LETTING_OUT_STEPS;
        solver_set_edges(strands, share * share);
        if (!step_down(settling, BREEZE * (1 - share), error))
            return false;
    }
    return true;
}

/* A piece with no pin may yet be caught until all of it has fallen past the collider. */
static void find_loose_pieces(Settling *settling)
{
    const Strands *strands = settling->strands;
    const Network *network = &strands->network;
    for (int node = 0; node < network->node_count; node++) {
        int piece = network->pieces[node];
        if (piece == node)
            settling->is_loose[piece] =
                network_degree(network, node) && !settling->is_pinned[piece];
        if (vec3d_dot(strands->down, vec3d_load(settling->points, node)) < settling->lowest)
            settling->is_loose[piece] = false;
    }
}

static double largest_move(const Settling *settling, const float *since)
{
    const Network *network = &settling->strands->network;
    float largest = 0;
    for (int node = 0; node < network->node_count; node++)
        if (!settling->is_loose[network->pieces[node]])
            largest = max_f(
                largest, vec3_distance(vec3_load(settling->points, node), vec3_load(since, node)));
    return largest;
}

/* In long steps, a thread can hop on and off the collider for ever. If many steps have gone no
 * further than a few of them, they are made shorter. What is left at the shortest is a few points
 * that rock within the clearance, which counts as rest. */
static void calm_hopping(Settling *settling, int step, double move)
{
    settling->path += move;
    if (step % HOPPING_STEPS)
        return;
    Strands *strands = settling->strands;
    double progress = step ? largest_move(settling, settling->earlier_points) : (double)INFINITY;
    if (settling->largest_drop == CALMEST_DROP && progress < strands->settings.clearance)
        strands->status.at_rest = true;
    if (strands->contact && progress < HOPPING_PROGRESS * settling->path)
        settling->largest_drop = max_d(settling->largest_drop / 4, CALMEST_DROP);
    settling->path = 0;
    memcpy(settling->earlier_points, settling->points,
           (size_t)strands->network.node_count * sizeof(Vec3));
}

static double still_move(const Strands *strands, double drop)
{
    double distance = drop * strands->network.size;
    if (!strands->contact)
        return STILLNESS * distance;
    return STILLNESS_NEAR_COLLIDER * max_d(distance, LEAST_JUDGED_DROP * strands->network.size);
}

static bool hang(Settling *settling, Error *error)
{
    Strands *strands = settling->strands;
    settling->largest_drop = strands->contact ? LARGEST_DROP_NEAR_COLLIDER : LARGEST_DROP;
    if (!strands_read(strands, settling->points, error))
        return false;
    for (int step = 0; step < MAX_STEPS && !strands->status.at_rest; step++) {
        float *spare = settling->last_points;
        settling->last_points = settling->points;
        settling->points = spare;
        double drop = settling->drop;
        if (!step_down(settling, 0, error) || !strands_read(strands, settling->points, error))
            return false;
        find_loose_pieces(settling);
        double move = largest_move(settling, settling->last_points);
        strands->status.at_rest = move <= still_move(strands, min_d(drop, settling->drop));
        calm_hopping(settling, step, move);
    }
    return true;
}

static bool restore_loose_pieces(Settling *settling, Error *error)
{
    Strands *strands = settling->strands;
    for (int node = 0; node < strands->network.node_count; node++)
        strands->status.loose_pieces += settling->is_loose[node];
    if (!strands->status.loose_pieces)
        return true;
    if (!device_download(strands->device, strands->nodes.buffer, error))
        return false;
    for (int slot = 0; slot < strands->layout.slot_count; slot++)
        if (settling->is_loose[strands->network.pieces[strands->layout.slot_nodes[slot]]])
            solver_reset_slot(strands, slot);
    device_upload(strands->device, strands->nodes.buffer);
    return !strands->contact || contact_restart(strands, error);
}

bool strands_settle(Strands *strands, Error *error)
{
    const Network *network = &strands->network;
    strands->status.at_rest = !network->edge_count;
    strands->status.loose_pieces = 0;
    if (strands->status.at_rest)
        return true;
    Settling settling = {
        .strands = strands,
        .points = ARENA_ARRAY(strands->arena, float, 3 * network->node_count),
        .last_points = ARENA_ARRAY(strands->arena, float, 3 * network->node_count),
        .earlier_points = ARENA_ARRAY(strands->arena, float, 3 * network->node_count),
        .is_loose = ARENA_ARRAY(strands->arena, bool, network->node_count),
        .is_pinned = ARENA_ARRAY(strands->arena, bool, network->node_count),
        .lowest = strands->contact ? contact_lowest(strands) : -(double)INFINITY,
        .drop = FIRST_DROP,
        .largest_drop = LETTING_OUT_DROP,
    };
    if (!arena_ok(strands->arena, error))
        return false;
    for (int i = 0; i < strands->pin_count; i++)
        settling.is_pinned[network->pieces[network->point_nodes[strands->pins[i].point]]] = true;
    return let_out(&settling, error) && hang(&settling, error) &&
           restore_loose_pieces(&settling, error);
}
