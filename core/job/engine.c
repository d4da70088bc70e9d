/* Makes frames on demand. engine_open.c prepares the stages. */
#include "job/engine.h"

#include "job/reuse/outputs.h"
#include "job/reuse/reuse.h"
#include "lib/maths_double.h"

/* Of a stage that has frames to make. */
#define PREPARING_SHARE 0.1

void engine_tell_progress(const Engine *engine)
{
    double done = 0;
    for (int i = 0; engine->host->on_progress && i < engine->job->stage_count; i++) {
        const Node *node = &engine->nodes[i];
        double calls = node->store.frames.count;
        if (node_simulates(node))
            calls += node_state_frame_for(node, node->store.frames.count - 1) -
                     needs_first_frame(node->step) + 1;
        if (i < engine->prepared_count && !node_varies(node))
            done += 1;
        else
            done += PREPARING_SHARE * node->prepared +
                    (node->made ? (1 - PREPARING_SHARE) * min_d(node->made / calls, 1) : 0);
    }
    if (engine->host->on_progress)
        engine->host->on_progress(engine->host->data, done / engine->job->stage_count);
}

bool engine_may_go_on(const Engine *engine, Error *error)
{
    return !engine->host->may_go_on || engine->host->may_go_on(engine->host->data, error);
}

typedef struct {
    Engine *engine;
    const Node *node;
    int change;
    Error *error;
} Pinning;

static bool pin_frame(void *data, double frame)
{
    const Pinning *pinning = data;
    for (int i = 0; i < pinning->node->producer_count; i++) {
        Node *producer = pinning->node->producers[i];
        int key = frames_find(producer->store.frames, frame);
        if (!engine_make(pinning->engine, producer, key, pinning->error))
            return false;
        frame_store_pin(&producer->store, key, pinning->change);
    }
    return true;
}

bool engine_pin_inputs(Engine *engine, Node *node, Call call, double frame, int change,
                       Error *error)
{
    Pinning pinning = {engine, node, change, error};
    return !node->producer_count || needs_visit(node->step, call, frame, pin_frame, &pinning);
}

static bool step_to(Engine *engine, Node *node, int frame, Error *error)
{
    if (node->state_frame == NO_STATE &&
        (!node_step(node, error) || !reuse_keep_state(engine, node, error)))
        return false;
    while (node->state_frame < frame) {
        int next = node->state_frame + 1;
        if (!engine_may_go_on(engine, error) ||
            !engine_pin_inputs(engine, node, CALL_STEP, next, 1, error) ||
            !node_step(node, error) ||
            !engine_pin_inputs(engine, node, CALL_STEP, next, -1, error) ||
            !reuse_keep_state(engine, node, error))
            return false;
        node->made++;
        engine_tell_progress(engine);
    }
    return true;
}

int engine_returned_key(const Engine *engine, const Node *node, int returned)
{
    Frames frames = engine->job->output_frames;
    return returned < frames.count ? frames_find(node->store.frames, frames.at[returned])
                                   : node->store.frames.count;
}

/* Steps a simulation towards a key, as far as the first on the way that is not made yet. It makes
 * each as it passes, since going back means starting again. */
static bool approach(Engine *engine, Node *node, int *key, Error *error)
{
    int frame = node_state_frame_for(node, *key);
    if (node->state_frame > frame) {
        node->state_frame = node->sought = NO_STATE;
        node->next_key = 0;
    }
    if (!reuse_resume(engine, node, frame, error))
        return false;
    while (node->next_key < *key && frame_store_has(&node->store, node->next_key))
        node->next_key++;
    if (node->next_key <= *key)
        *key = node->next_key++;
    return step_to(engine, node, node_state_frame_for(node, *key), error);
}

/* Returned frames go in blocks of their own, which are reported on and made in the result. */
static int choose_batch(const Engine *engine, const Node *node, int key, bool is_returned)
{
    const FrameStore *store = &node->store;
    int count = 0;
    for (; count < store->batch && key < store->frames.count; key++) {
        bool comes_later =
            frames_find(engine->job->output_frames, store->frames.at[key]) >= node->next_returned;
        if (comes_later != is_returned || frame_store_has(store, key))
            continue;
        node->batch_keys[count] = key;
        node->batch_frames[count++] = store->frames.at[key];
    }
    return count;
}

static bool pin_batch_inputs(Engine *engine, Node *node, Frames frames, int change, Error *error)
{
    for (int i = 0; i < frames.count; i++)
        if (!engine_pin_inputs(engine, node, CALL_ADVANCE, frames.at[i], change, error))
            return false;
    return true;
}

static bool make_block(Engine *engine, Node *node, int key, Error *error)
{
    if (node_simulates(node) && !approach(engine, node, &key, error))
        return false;
    bool is_returned = key == engine_returned_key(engine, node, node->next_returned);
    Frames frames = {choose_batch(engine, node, key, is_returned), node->batch_frames};
    double spent_before = min_d(frames.at[0], engine->job->output_frames.at[engine->returned]);
    if (!pin_batch_inputs(engine, node, frames, 1, error) ||
        !node_advance(node, node->batch_keys, frames, is_returned ? node->next_returned : -1,
                      spent_before - node->step->reach, error))
        return false;
    outputs_add(node, node->batch_keys, frames.count, is_returned);
    node->next_returned += is_returned ? frames.count : 0;
    engine_tell_progress(engine);
    if (is_returned && node->next_returned == engine->job->output_frames.count &&
        !node_finish(node, error))
        return false;
    return pin_batch_inputs(engine, node, frames, -1, error);
}

/* Earlier returned frames come first, so that each is reported on once, in order. */
bool engine_make(Engine *engine, Node *node, int key, Error *error)
{
    while (!frame_store_has(&node->store, key))
        if (!make_block(engine, node,
                        min_i(key, engine_returned_key(engine, node, node->next_returned)), error))
            return false;
    return true;
}

static bool make_returned(Engine *engine, Node *node, Error *error)
{
    int key = engine_returned_key(engine, node, engine->returned);
    if (!engine_make(engine, node, key, error))
        return false;
    frame_store_collect(&node->store, key, engine->returned);
    return true;
}

/* Last stage first, so that what it needs of earlier frames is asked for while those are near. */
bool engine_run(Engine *engine, const Result *result, Error *error)
{
    const Job *job = engine->job;
    for (int returned = 0; returned < job->output_frames.count; returned++) {
        if (engine->host->on_frames && !engine->devices[1])
            engine->host->on_frames(engine->host->data, result, returned);
        engine->returned = returned;
        for (int i = job->stage_count - 1; i >= 0; i--)
            if (node_varies(&engine->nodes[i]) && !make_returned(engine, &engine->nodes[i], error))
                return false;
    }
    for (Node *node = engine->nodes; node < engine->nodes + job->stage_count; node++)
        if (node_varies(node) &&
            (!node_check(node, error) || !reuse_keep_outputs(engine, node, error)))
            return false;
    return true;
}
