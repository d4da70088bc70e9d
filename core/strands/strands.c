/* Threads are stiff springs between point masses, stepped implicitly with a direct solve: each span
 * between junctions is condensed onto its ends, and the junctions are solved together. */
#include "lib/polyline.h"
#include "strands/solver.h"
#include "strands_states_kernels.h"

#include <stdlib.h>

/* A thread reaches the tolerance under the weight of this many times the network's size and its
 * heaviest load, or times all of a piece if that is more. Stiffer would only cost iterations. */
#define LOAD_IN_SIZES 360
#define LOAD_IN_PIECES 5

/* No stiffer than for this tolerance. */
#define STIFFEST_STRETCH 1e-5

#define STEPS_PER_SECOND 96
#define STEPS_PER_SECOND_IN_CONTACT 384

/* Mending an error in length gives the threads speed. Where a load or a knot would keep that, it is
 * held to this share of the speed of falling half the network's size. */
#define MOST_YANK 0.1

/* As shares of the network's size. */
#define BEND_LENGTH 0.05
#define GUST_SIZE 0.5
#define CLEARANCE 1e-3
#define FAR_REACH 0.1

StrandSettings strand_settings(const Shot *shot)
{
    return (StrandSettings){.shot = shot,
                            .frame = shot->start,
                            .stretch = 0.01,
                            .gravity = STANDARD_GRAVITY,
                            .friction = 0.5};
}

/* A whole number of a power of two that is longer than the network, so that subtracting it rounds
 * nothing, and a network near the world's origin keeps that. */
static Vec3 choose_origin(const StrandNetwork *given)
{
    double extent = points_size(given->points, given->point_count), grid = 0x1p-60;
    while (grid < 2 * extent)
        grid *= 2;
    float origin[3] = {0};
    for (int axis = 0; axis < 3 && extent > 0; axis++)
        origin[axis] = (float)(grid * floor((double)given->points[axis] / grid + 0.5));
    return vec3_load(origin, 0);
}

/* Shorter steps resolve the shock of an impact, which would stretch a thread of the usual
 * stiffness. One that can tear should do that instead. */
static double stiffening(const StrandSettings *settings, int usual_substeps)
{
    double fineness = settings->tear > 0 ? 1 : (double)settings->substeps / usual_substeps;
    return max_d(min_d(fineness * fineness, settings->stretch / STIFFEST_STRETCH), 1);
}

static void choose_constants(Strands *strands)
{
    StrandSettings *settings = &strands->settings;
    const Network *network = &strands->network;
    strands->origin = choose_origin(&strands->given);
    strands->down = shot_down(settings->shot);
    strands->standard_gravity = STANDARD_GRAVITY / settings->shot->meters_per_unit;
    strands->gravity = settings->gravity / settings->shot->meters_per_unit;
    double rate = settings->self_contact ? STEPS_PER_SECOND_IN_CONTACT : STEPS_PER_SECOND;
    int usual_substeps = (int)min_d(ceil(rate / settings->shot->fps), 1000);
    settings->substeps = settings->substeps ? settings->substeps : usual_substeps;
    double load = max_d(LOAD_IN_SIZES * (network->size + strands->weights.heaviest_load),
                        LOAD_IN_PIECES * strands->weights.heaviest_piece);
    strands->axial = load * max_d(strands->standard_gravity, strands->gravity) / settings->stretch *
                     stiffening(settings, usual_substeps);

    if (settings->bend_length == 0)
        settings->bend_length = BEND_LENGTH * network->size;
    if (settings->gust_size == 0)
        settings->gust_size = GUST_SIZE * network->size;
    if (settings->clearance == 0)
        settings->clearance = settings->self_contact && strands->weights.mean_width > 0
                                  ? max_d(strands->weights.mean_width / 2, THINNEST * network->size)
                                  : CLEARANCE * network->size;
}

static int compare_frames(const void *first, const void *second)
{
    double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

static bool list_events(Strands *strands, Error *error)
{
    const StrandNetwork *given = &strands->given;
    const Network *network = &strands->network;
    Events *releases = &strands->releases, *detachments = &strands->detachments;
    releases->frames = ARENA_UNFILLED(strands->arena, double, given->point_count);
    detachments->frames =
        ARENA_ARRAY(strands->arena, double, given->detach ? given->point_count : 0);
    if (!arena_ok(strands->arena, error))
        return false;
    for (int point = 0; point < given->point_count; point++) {
        int node = network->point_nodes[point];
        if (network->node_pins[node] == point && network_degree(network, node))
            releases->frames[releases->count++] = network_release(given, point);
        if (given->detach)
            detachments->frames[detachments->count++] = given->detach[point];
    }
    qsort(releases->frames, (size_t)releases->count, sizeof(double), compare_frames);
    qsort(detachments->frames, (size_t)detachments->count, sizeof(double), compare_frames);
    return true;
}

static Progress first_progress(const Strands *strands)
{
    return (Progress){.frame = strands->settings.frame,
                      .acceleration =
                          vec3d_narrow(vec3d_scale(vec3d_widen(strands->down), strands->gravity)),
                      .status = {.stretch = strands->network.given_stretch,
                                 .pins = strands->releases.count,
                                 .is_solved = true}};
}

bool strands_new(const StrandNetwork *network, const StrandSettings *settings, Device *device,
                 Arena *arena, Strands **made, Error *error)
{
    Strands *strands = *made = ARENA_NEW(arena, Strands);
    if (!arena_ok(arena, error))
        return false;
    *strands =
        (Strands){.given = *network, .settings = *settings, .device = device, .arena = arena};
    if (network->collider && !network->collider->faces.count)
        strands->given.collider = NULL;
    if (!network_build(network, settings->shot, device, arena, &strands->network, error) ||
        (!settings->is_model_only &&
         !layout_build(network, &strands->network, settings->shot, device, arena, &strands->layout,
                       &strands->junctions, error)) ||
        !weights_find(strands, error) || !list_events(strands, error))
        return false;
    choose_constants(strands);
    strands->progress = first_progress(strands);
    strands->parts[strands->part_count++] =
        (StrandStatePart){"progress", sizeof(Progress), .memory = &strands->progress};
    solver_keep(strands, "torn", &strands->buffers.torn,
                (size_t)max_i(network->point_count, 1) * sizeof(int32_t));
    return !strands->network.edge_count || settings->is_model_only ||
           (solver_make_tables(strands, error) &&
            (!strands->given.collider || contact_new(strands, error)) &&
            (!settings->self_contact || pairs_new(strands, error)));
}

static float most_yank(const Strands *strands, float gravity)
{
    bool matters = strands->pairs || strands->weights.heaviest_load > strands->network.size;
    return matters ? (float)(MOST_YANK * sqrt(gravity / strands->network.size)) : NEVER_PAST;
}

static Control first_control(const Strands *strands)
{
    const StrandSettings *settings = &strands->settings;
    double size = strands->network.size;
    float gravity = (float)(strands->gravity > 0 ? strands->gravity : strands->standard_gravity);
    return (Control){
        .step = {.axial = (float)strands->axial,
                 .has_bend = solver_resists_turning(strands),
                 .has_weights = strands->weights.are_uneven,
                 .keeps_pivots = solver_keeps_pivots(strands),
                 .has_pairs = strands->pairs != NULL,
                 .has_contact = strands->contact || strands->pairs},
        .contact = {.clearance = (float)settings->clearance,
                    .friction = (float)settings->friction,
                    .far_reach = (float)(FAR_REACH * size),
                    .gravity = (float)max_d(strands->gravity, strands->standard_gravity),
                    .stiffest = (float)(strands->axial * settings->stretch / settings->clearance),
                    .gap_share = 1,
                    .has_weights = strands->weights.are_uneven,
                    .has_frictions = strands->given.frictions != NULL},
        .tuning = {.size = (float)size,
                   .tolerance = (float)settings->stretch,
                   .breaking_tension = settings->tear > 0
                                           ? (float)(settings->tear * strands->standard_gravity)
                                           : NEVER_PAST,
                   .most_yank = most_yank(strands, gravity),
                   .settling_gravity = gravity,
                   .gravity = strands->progress.acceleration,
                   .breeze = vec3_scale(shot_from_y(settings->shot, vec3(0.8f, 0, 0.6f)), gravity)},
        .outcome = {.stretch = (float)strands->network.given_stretch,
                    .converged = 1,
                    .is_finite = 1},
        .still_seconds = -1,
    };
}

static bool start_at(Strands *strands, double frame, Error *error)
{
    const SolverBuffers *buffers = &strands->buffers;
    strands->progress = first_progress(strands);
    strands->progress.frame = frame;
    if (!strands->network.edge_count)
        return true;
    strands->control = first_control(strands);
    device_upload(strands->device, buffers->control);
    launch_strand_reset(strands->device, strands->layout.span_count, strands->origin,
                        buffers->batches, buffers->spans, buffers->slots, buffers->points,
                        buffers->nodes, buffers->history, buffers->edges, buffers->holds,
                        buffers->status);
    launch_strand_mend(strands->device, strands->given.point_count, buffers->torn);
    contact_start(strands);
    pairs_start(strands);
    return !(strands->contact || strands->pairs) ||
           solver_run(strands, (Errand){TASK_CHECK}, error);
}

bool strands_start(Strands *strands, Error *error)
{
    return start_at(strands, strands->settings.frame, error);
}

bool strands_start_from(Strands *strands, int frame, Buffer *points, Error *error)
{
    if (strands->network.edge_count)
        device_copy(strands->device, strands->buffers.points, 0, points, 0,
                    (size_t)strands->given.point_count * sizeof(Vec3));
    return start_at(strands, frame, error);
}

void strands_read(Strands *strands, Buffer *given, Buffer *points)
{
    int count = strands->given.point_count;
    if (strands->network.edge_count)
        launch_strand_read(strands->device, count, strands->origin,
                           solver_frame(strands, strands->progress.frame), strands->buffers.places,
                           given, strands->buffers.nodes, points);
    else
        device_copy(strands->device, points, 0, given, 0, (size_t)count * sizeof(Vec3));
}

const StrandSettings *strands_settings(const Strands *strands)
{
    return &strands->settings;
}

const StrandStatePart *strands_state(const Strands *strands)
{
    return strands->parts;
}

StrandStatus strands_status(const Strands *strands)
{
    return strands->progress.status;
}

Buffer *strands_torn(const Strands *strands)
{
    return strands->buffers.torn;
}
