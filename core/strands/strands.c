/* Threads are stiff springs between point masses, stepped implicitly with a direct solve: each span
 * between junctions is condensed onto its ends, and the junctions are solved together. */
#include "strands/solver.h"
#include "strands_fields_kernels.h"

#include <string.h>

/* A thread reaches the tolerance under the weight of this many times the network's size, or times
 * all the thread in a piece if that is more. Stiffer would only cost iterations. */
#define LOAD_IN_SIZES 360
#define LOAD_IN_PIECES 5

#define STEPS_PER_SECOND 96

#define GUST_SIZE 0.5  /* of the network's */
#define CLEARANCE 1e-3 /* likewise */

StrandSettings strand_settings(const Shot *shot)
{
    return (StrandSettings){.shot = shot,
                            .frame = shot->start,
                            .stretch = 0.01,
                            .gravity = STANDARD_GRAVITY,
                            .friction = 0.5};
}

static void choose_constants(Strands *strands)
{
    StrandSettings *settings = &strands->settings;
    const Network *network = &strands->network;
    double down[3] = {0, -1, 0};
    up_axis_from_y(settings->shot->up, down);
    strands->down = vec3d(down[0], down[1], down[2]);
    strands->standard_gravity = STANDARD_GRAVITY / settings->shot->meters_per_unit;
    strands->gravity = settings->gravity / settings->shot->meters_per_unit;
    double load = max_d(LOAD_IN_SIZES * network->size, LOAD_IN_PIECES * network->piece_length);
    strands->axial = load * max_d(strands->standard_gravity, strands->gravity) / settings->stretch;

    if (!settings->substeps)
        settings->substeps = (int)min_d(ceil(STEPS_PER_SECOND / settings->shot->fps), 1000);
    if (settings->gust_size == 0)
        settings->gust_size = GUST_SIZE * network->size;
    if (settings->clearance == 0)
        settings->clearance = CLEARANCE * network->size;
}

static bool list_pins(Strands *strands, Error *error)
{
    const StrandNetwork *given = &strands->given;
    const Network *network = &strands->network;
    strands->pins = ARENA_ARRAY(strands->arena, Pin, strands->layout.junction_count);
    strands->held = ARENA_ARRAY(strands->arena, bool, strands->layout.junction_count);
    strands->followers = ARENA_ARRAY(strands->arena, int32_t, given->point_count);
    strands->torn_frames = ARENA_ARRAY(strands->arena, float, given->point_count);
    strands->junctions.held = strands->held;
    if (!arena_ok(strands->arena, error))
        return false;
    for (int point = 0; point < given->point_count; point++) {
        int node = network->point_nodes[point], junction = strands->layout.node_junctions[node];
        strands->torn_frames[point] = INFINITY;
        if (!network_degree(network, node) || (given->pins && given->pins[point]))
            strands->followers[strands->follower_count++] = point;
        if (junction < 0 || network->node_pins[node] != point)
            continue;
        Vec3d at = vec3d_load(given->points, point);
        strands->pins[strands->pin_count++] =
            (Pin){junction, point, network_release(given, point), at, at, at, at};
        strands->held[junction] = true;
    }
    strands->status.pins = strands->pin_count;
    return true;
}

static double given_stretch(const Strands *strands)
{
    double worst = 0;
    for (int edge = 0; edge < strands->network.edge_count; edge++)
        worst =
            max_d(worst,
                  fabs(solver_given_length(strands, edge) / strands->network.edges[edge].rest - 1));
    return worst;
}

bool strands_new(const StrandNetwork *network, const StrandSettings *settings, Device *device,
                 Arena *arena, Strands **made, Error *error)
{
    Strands *strands = *made = ARENA_NEW(arena, Strands);
    if (!arena_ok(arena, error))
        return false;
    *strands = (Strands){.given = *network,
                         .settings = *settings,
                         .device = device,
                         .arena = arena,
                         .given_points = network->points,
                         .frame = settings->frame};
    if (!network_build(network, arena, &strands->network, error) ||
        !layout_build(network, &strands->network, settings->shot, device, arena, &strands->layout,
                      &strands->junctions, error) ||
        !list_pins(strands, error))
        return false;
    choose_constants(strands);
    strands->status.stretch = given_stretch(strands);
    if (!strands->network.edge_count)
        return true;
    bool has_faces = network->collider && network->collider->faces.count;
    return solver_make_tables(strands, error) && (!has_faces || contact_new(strands, error));
}

static bool read_nodes(Strands *strands, float *points, Error *error)
{
    Device *device = strands->device;
    SolverBuffers *buffers = &strands->buffers;
    int count = strands->given.point_count;
    if (buffers->points)
        device_move(device, buffers->points, points);
    else
        buffers->points = device_output(device, points, (size_t)count * sizeof(Vec3));
    launch_strand_read(device, count, buffers->point_slots, strands->nodes.buffer, buffers->points);
    return device_download(device, buffers->points, error);
}

bool strands_read(Strands *strands, float *points, Error *error)
{
    if (strands->network.edge_count && !read_nodes(strands, points, error))
        return false;
    double held_until =
        strands->frame == strands->settings.frame ? -(double)INFINITY : strands->frame;
    for (int i = 0; i < strands->follower_count; i++) {
        int point = strands->followers[i];
        if (network_release(&strands->given, point) >= held_until ||
            !network_degree(&strands->network, strands->network.point_nodes[point]))
            memcpy(points + 3 * point, strands->given_points + 3 * point, sizeof(Vec3));
    }
    return true;
}

const StrandSettings *strands_settings(const Strands *strands)
{
    return &strands->settings;
}

StrandStatus strands_status(const Strands *strands)
{
    return strands->status;
}

const float *strands_torn_frames(const Strands *strands)
{
    return strands->torn_frames;
}
