#include "job/node.h"

#include "base/clock.h"
#include "lib/maths_double.h"

/* Waiting now and then bounds a device's queue, keeps progress true and brings faults to light. */
#define MOST_UNWAITED_CALLS 32

bool node_wrote(const Node *node, int port)
{
    const Array *points = &node->context.outputs[port].points;
    return node->step->output_names[port] &&
           (points->data || points->source || !node->step->stage->outputs[port].optional);
}

int node_state_frame_for(const Node *node, int key)
{
    double frame = node->store.frames.at[key];
    return max_i((int)floor(frame), needs_first_frame(node->step));
}

/* A stage that read from a failed device was given zeros, which are no fault of the request. */
static void prefer_device_fault(const Node *node, Error *error)
{
    for (const Node *earlier = node - node->index; earlier <= node; earlier++)
        if (error->code != ERROR_DEVICE && earlier->store.fault.code == ERROR_DEVICE) {
            *error = earlier->store.fault;
            error_prefix(error, "%s", earlier->step->device);
        }
}

bool node_blame(const Node *node, Error *error)
{
    prefer_device_fault(node, error);
    error_prefix(error, "%s", node->step->stage->kind);
    error_within_index(error, (size_t)node->step->listed);
    return error_within(error, "stages");
}

Meter node_meter_start(Node *node)
{
    device_count_into(node->context.device, &node->step->traffic);
    device_use_set(node->context.device, &node->buffers);
    return (Meter){clock_seconds()};
}

bool node_meter_stop(Node *node, Meter meter, bool ok, Error *error)
{
    if (ok && device_options(node->context.device)->times_stages_apart)
        ok = device_finish(node->context.device, error);
    node->step->seconds += clock_seconds() - meter.seconds;
    if (!ok && error->code == ERROR_DEVICE)
        error_prefix(error, "%s", node->step->device);
    return ok || node_blame(node, error);
}

static bool wait_now_and_then(Node *node, Error *error)
{
    if (++node->unwaited < MOST_UNWAITED_CALLS)
        return arena_ok(&node->own, error);
    node->unwaited = 0;
    return device_finish(node->context.device, error);
}

static bool finish(Node *node, Error *error)
{
    const Stage *stage = node->step->stage;
    node->context.report = node->step->report;
    return !stage->finish || stage->finish(&node->context, error);
}

static bool advance_once(Node *node, Error *error)
{
    if (!node->store.series)
        return true;
    if (!frame_store_open(&node->store, NULL, 0, -1, -INFINITY, error) ||
        !node->step->stage->advance(&node->context, (Frames){1, &node->step->shot.rest_frame},
                                    error))
        return false;
    frame_store_close(&node->store);
    return true;
}

static void limit_points(const StageContext *context)
{
    for (int port = 0; port < STAGE_MAX_PORTS; port++)
        if (series_of(&context->outputs[port].points))
            series_of(&context->outputs[port].points)->limit = GEOMETRY_MAX_COORDINATE;
}

bool node_prepare(Node *node, Error *error)
{
    const Stage *stage = node->step->stage;
    StageContext *context = &node->context;
    Meter meter = node_meter_start(node);
    node->step->ran = true;
    context->report = node->step->report = report_new(context->arena);
    bool ok = arena_ok(context->arena, error) && stage->prepare(context, error) &&
              arena_ok(context->arena, error);
    limit_points(context);
    if (ok && node->store.is_live && node_varies(node)) {
        node->prepared_report = report_copy(context->report, &node->own);
        ok = state_hold(&node->tallies, error);
    }
    if (ok && !node_varies(node) &&
        (ok = advance_once(node, error) && finish(node, error) &&
              frame_store_verify(&node->store, error))) {
        device_release(context->device, NULL);
        arena_free(&node->scratch);
    }
    return node_meter_stop(node, meter, ok, error);
}

bool node_step(Node *node, Error *error)
{
    const Stage *stage = node->step->stage;
    Meter meter = node_meter_start(node);
    bool starts = node->state_frame == NO_STATE;
    node->state_frame = starts ? needs_first_frame(node->step) : node->state_frame + 1;
    node->context.report = NULL;
    bool ok = (starts ? stage->start : stage->step)(&node->context, node->state_frame, error) &&
              wait_now_and_then(node, error);
    return node_meter_stop(node, meter, ok, error);
}

bool node_advance(Node *node, const int *keys, Frames frames, int first_returned,
                  double spent_before, Error *error)
{
    const Stage *stage = node->step->stage;
    Meter meter = node_meter_start(node);
    bool borrows_state = node_simulates(node) && frames.at[0] != node->state_frame;
    node->context.report = first_returned >= 0 ? node->step->report : NULL;
    bool ok =
        frame_store_open(&node->store, keys, frames.count, first_returned, spent_before, error) &&
        (!borrows_state || state_hold(&node->state, error)) &&
        stage->advance(&node->context, frames, error);
    if (ok && borrows_state)
        state_put_back(&node->state);
    if (ok)
        frame_store_close(&node->store);
    node->made += frames.count;
    return node_meter_stop(node, meter, ok && wait_now_and_then(node, error), error);
}

bool node_check(Node *node, Error *error)
{
    Meter meter = node_meter_start(node);
    return node_meter_stop(node, meter, frame_store_verify(&node->store, error), error);
}

bool node_finish(Node *node, Error *error)
{
    Meter meter = node_meter_start(node);
    return node_meter_stop(node, meter, finish(node, error), error);
}

bool node_restart_report(Node *node, Arena *arena, Error *error)
{
    Meter meter = node_meter_start(node);
    node->step->report = report_copy(node->prepared_report, arena);
    state_put_back(&node->tallies);
    return node_meter_stop(node, meter, arena_ok(arena, error), error);
}

/* Queued downloads write to memory that is about to be freed. */
void node_close(Node *node)
{
    Device *device = node->store.device;
    Error ignored;
    if (device) {
        device_count_into(device, NULL);
        device_finish(device, &ignored);
        device_use_set(device, &node->buffers);
        device_release(device, NULL);
        device_use_set(device, NULL);
    }
    reuse_abandon(&node->writer);
    arena_free(&node->scratch);
    arena_free(&node->own);
}
