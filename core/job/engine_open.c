/* Prepares a job's stages in order, each on the device that suits it. */
#include "geometry/bvh_collider.h"
#include "job/engine.h"
#include "job/ports.h"
#include "job/reuse/outputs.h"
#include "job/reuse/reuse.h"
#include "lib/maths_double.h"

#include <stdio.h>
#include <string.h>

static void forward_progress(void *data, double fraction)
{
    const Engine *engine = data;
    if (engine->prepared_count == engine->job->stage_count)
        return;
    engine->nodes[engine->prepared_count].prepared = clamp_d(fraction, 0, 1);
    engine_tell_progress(engine);
}

static double points_in(const StageContext *context)
{
    double read = 0;
    for (int port = 0; port < STAGE_MAX_PORTS; port++)
        read += context->inputs[port] ? context->inputs[port]->points.count : 0;
    const Stage *stage = context->stage;
    return max_d(read, stage->estimate_points ? stage->estimate_points(context->params, read) : 0);
}

/* A simulation reads, and steps through, frames that it does not return. */
static Workload workload_of(const Node *node)
{
    const JobStage *step = node->step;
    Workload work = {points_in(&node->context), max_i(step->frames.count, step->reads.count)};
    work.width = step->stage->parallel_width
                     ? step->stage->parallel_width(&node->context, step->frames.count)
                     : work.points;
    return work;
}

static bool choose_device(const Engine *engine, Node *node, Error *error)
{
    const char *wanted = engine->job->device;
    JobStage *step = node->step;
    node->context.device = devices_cpu(engine->host->devices);
    if (strcmp(wanted, "cpu") == 0)
        return true;
    if (step->stage->host_only)
        step->fallback_reason = "this stage has no kernel";
    else if (strcmp(wanted, "auto") == 0)
        step->fallback_reason = engine->cpu_only_reason;
    return step->fallback_reason ||
           devices_choose(engine->host->devices, wanted, workload_of(node), &node->context.device,
                          &step->fallback_reason, error);
}

/* A job uses the CPU, and at most one other device. */
static void begin_device(Engine *engine, Node *node)
{
    Device *device = node->store.device = node->state.device = node->tallies.device =
        node->context.device;
    Device **begun = &engine->devices[device != devices_cpu(engine->host->devices)];
    if (!*begun)
        device_begin(*begun = device, engine->arena.budget);
    snprintf(node->step->device, sizeof node->step->device, "%s", device_id(device));
}

/* A crash is laid at the other device for as long as any stage may be using it. */
static void announce(const Engine *engine, const Node *node)
{
    const Node *blamed = node;
    for (const Node *earlier = engine->nodes; earlier < node; earlier++)
        if (node_varies(earlier) && earlier->context.device == engine->devices[1])
            blamed = earlier;
    if (engine->host->on_stage)
        engine->host->on_stage(engine->host->data, node->index, blamed->step->device);
}

static void add_producer(Node *node, Node *producer)
{
    for (int i = 0; i < node->producer_count; i++)
        if (node->producers[i] == producer)
            return;
    node->producers[node->producer_count++] = producer;
}

static bool find_producers(Node *node, Error *error)
{
    node->producers = ARENA_ARRAY(&node->own, Node *, node->index);
    for (int port = 0; node->producers && port < STAGE_MAX_PORTS; port++) {
        const Geometry *input = node->context.inputs[port];
        for (int i = 0; input && i < geometry_array_count(input); i++)
            if (series_of(geometry_array(input, i)))
                add_producer(node, series_of(geometry_array(input, i))->store->owner);
    }
    return arena_ok(&node->own, error);
}

bool engine_keep(Engine *engine, const Geometry *geometry, Error *error)
{
    for (int i = 0; !engine->is_live && i < geometry_array_count(geometry); i++) {
        Series *series = series_of(geometry_array(geometry, i));
        if (series && !series->home)
            series->home =
                arena_spillable(engine->job->arena, array_sample_bytes(&series->array),
                                (size_t)engine->job->output_frames.count, series->is_mostly_zero);
    }
    return arena_ok(engine->job->arena, error);
}

static bool is_returned(const Job *job, int writer, const char *name)
{
    for (int later = writer + 1; later < job->stage_count; later++)
        if (!job->stages[later].is_hidden && ports_write(&job->stages[later], name))
            return false;
    for (int i = 0; i < job->output_count; i++)
        if (strcmp(job->outputs[i], name) == 0)
            return true;
    return job->output_count < 0 && !job->stages[writer].is_hidden;
}

/* Before later stages ask for frames, so that those are made in place. */
static bool keep_returned(Engine *engine, const Node *node, Error *error)
{
    const StageContext *context = &node->context;
    for (int port = 0; port < STAGE_MAX_PORTS; port++)
        if (node_wrote(node, port) &&
            is_returned(engine->job, node->index, context->output_names[port]) &&
            !engine_keep(engine, &context->outputs[port], error))
            return node_blame(node, error);
    return true;
}

static bool start_frames(Engine *engine, Node *node, Error *error)
{
    node->batch_keys = ARENA_ARRAY(&node->own, int, node->store.batch);
    node->batch_frames = ARENA_ARRAY(&node->own, double, node->store.batch);
    if (!arena_ok(&node->own, error))
        return false;
    if (node->store.varying_count == node->store.series_count)
        return true;
    int key = engine_returned_key(engine, node, 0);
    if (!engine_make(engine, node, key, error))
        return false;
    frame_store_settle_held(&node->store, key);
    return true;
}

static bool check_output(const Engine *engine, Node *node, int port, Error *error)
{
    Geometry *output = &node->context.outputs[port];
    if (engine->is_live && output->faces.count)
        output->trees = geometry_trees_new(output, &node->own);
    return geometry_validate(output, error) ||
           error_set(error, error->code, "these inputs and parameters give no usable \"%s\": %s",
                     node->step->output_names[port], error->message);
}

static bool publish(Engine *engine, const Node *node, int port, Error *error)
{
    const char *name = node->step->output_names[port];
    const Geometry *output = &node->context.outputs[port];
    Arena *arena = engine->job->arena;
    bool counts = !node->step->is_hidden || scene_find(&engine->written, name);
    return scene_set(&engine->scene, arena, name, output, error) &&
           (!counts || scene_set(&engine->written, arena, name, output, error));
}

static bool is_written_before(const Engine *engine, const JobStage *step, const char *name)
{
    for (const JobStage *earlier = engine->job->stages; earlier < step; earlier++)
        if (ports_write(earlier, name))
            return true;
    return false;
}

/* The scene's items are replaced as stages write them, and a stage reads its inputs until it ends.
 */
static bool gather_inputs(Engine *engine, Node *node, Error *error)
{
    StageContext *context = &node->context;
    if (!ports_gather(&engine->scene, node->step, context, error))
        return false;
    for (int port = 0; port < STAGE_MAX_PORTS; port++)
        if (context->inputs[port])
            context->inputs[port] =
                arena_copy(&node->own, context->inputs[port], 1, sizeof(Geometry));
    for (int port = 0; port < STAGE_MAX_PORTS; port++)
        context->is_job_input[port] =
            context->inputs[port] &&
            !is_written_before(engine, node->step, context->input_names[port]);
    return find_producers(node, error);
}

static bool compute(Engine *engine, Node *node, Error *error)
{
    if (!engine_pin_inputs(engine, node, CALL_ANY, 0, 1, error) || !node_prepare(node, error))
        return false;
    if (!node_varies(node))
        return engine_pin_inputs(engine, node, CALL_ANY, 0, -1, error);
    outputs_start(node);
    return keep_returned(engine, node, error) && start_frames(engine, node, error);
}

static bool prepare(Engine *engine, Node *node, Error *error)
{
    if (!gather_inputs(engine, node, error))
        return node_blame(node, error);
    if (!choose_device(engine, node, error))
        return error_within(error, "device");
    begin_device(engine, node);
    announce(engine, node);
    bool is_reused = reuse_take_outputs(engine, node);
    if (!is_reused && !compute(engine, node, error))
        return false;
    for (int port = 0; port < STAGE_MAX_PORTS; port++)
        if (node_wrote(node, port) && !check_output(engine, node, port, error))
            return node_blame(node, error);
    node->is_prepared = true;
    return is_reused || node_varies(node) || reuse_keep_outputs(engine, node, error);
}

static void start_node(Engine *engine, Node *node, int index)
{
    JobStage *step = &engine->job->stages[index];
    Budget *budget = engine->arena.budget;
    step->ran = false;
    step->seconds = 0;
    step->traffic = (DeviceTraffic){0};
    step->fallback_reason = step->reused_report = step->reused_params = NULL;
    step->resumed_at = NAN;
    *node = (Node){step, index, .scratch = {budget}, .own = {budget}, .state_frame = NO_STATE};
    node->store = (FrameStore){step->frames, NULL, &node->own, node, 1, PTHREAD_MUTEX_INITIALIZER};
    node->writer = (ReuseWriter){&engine->host->reuse, .failed = !engine->host->reuse.path};
    node->writer.failed |= node->store.is_live = engine->is_live;
    node->sought = NO_STATE;
    node->state = node->tallies = (State){.arena = &node->own};
    node->state.is_stored = engine->host->reuse.path != NULL;
    node->context = (StageContext){.stage = step->stage,
                                   .params = step->params,
                                   .shot = &step->shot,
                                   .subframe_keys = step->subframe_keys,
                                   .arena = engine->job->arena,
                                   .scratch = &node->scratch,
                                   .store = &node->store,
                                   .state = &node->state,
                                   .tallies = &node->tallies,
                                   .on_progress = forward_progress,
                                   .progress_data = engine};
}

void engine_reset_node(Engine *engine, Node *node)
{
    History history = node->history;
    int same_until = node->same_until;
    node_close(node);
    start_node(engine, node, node->index);
    node->history = history;
    node->same_until = same_until;
}

static bool start_nodes(Engine *engine, Error *error)
{
    engine->arena = (Arena){.budget = engine->job->arena->budget};
    engine->nodes = ARENA_ARRAY(&engine->arena, Node, engine->job->stage_count);
    for (int i = 0; engine->nodes && i < engine->job->stage_count; i++)
        start_node(engine, &engine->nodes[i], i);
    return arena_ok(&engine->arena, error);
}

bool engine_open(Engine *engine, Error *error)
{
    Job *job = engine->job;
    if (!engine->nodes && !start_nodes(engine, error))
        return false;
    engine->scene = engine->written = (Scene){0};
    for (int i = 0; i < job->input_count; i++)
        if (!scene_set(&engine->scene, job->arena, job->inputs[i].name, &job->inputs[i].geometry,
                       error))
            return false;
    for (engine->prepared_count = 0; engine->prepared_count < job->stage_count;) {
        Node *node = &engine->nodes[engine->prepared_count];
        if (!node->is_prepared &&
            !(engine_may_go_on(engine, error) && prepare(engine, node, error)))
            return false;
        for (int port = 0; port < STAGE_MAX_PORTS; port++)
            if (node_wrote(node, port) && !publish(engine, node, port, error))
                return false;
        node->prepared = 1;
        engine->prepared_count++;
        engine_tell_progress(engine);
    }
    return true;
}

void engine_close(Engine *engine)
{
    for (int i = 0; engine->nodes && i < engine->job->stage_count; i++) {
        history_forget_after(&engine->nodes[i].history, CHANGED_THROUGHOUT);
        node_close(&engine->nodes[i]);
    }
    for (int i = 0; i < COUNT_OF(engine->devices); i++)
        if (engine->devices[i])
            device_end(engine->devices[i]);
    arena_free(&engine->arena);
}
