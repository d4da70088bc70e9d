/* Runs an engine to the end, and again on the CPU if its device fails. */
#include "base/version.h"
#include "job/engine.h"
#include "job/job_json.h"

#include <string.h>

static bool choose_geometry(Engine *engine, Scene *chosen, Error *error)
{
    const Job *job = engine->job;
    if (job->output_count < 0)
        *chosen = job_listed_stage(job, 0) ? engine->written : engine->scene;
    for (int i = 0; i < job->output_count; i++) {
        const Geometry *geometry = scene_find(&engine->scene, job->outputs[i]);
        if (!geometry) {
            error_set(error, ERROR_INVALID, "with these parameters no stage wrote \"%s\"",
                      job->outputs[i]);
            return error_within(error, "outputs");
        }
        if (!scene_set(chosen, job->arena, job->outputs[i], geometry, error))
            return false;
    }
    for (int i = 0; i < chosen->count; i++)
        if (!engine_keep(engine, &chosen->items[i].geometry, error))
            return false;
    return true;
}

static bool key_at_output(void *frames, Array *array, Arena *arena, Error *error)
{
    if (!array->source)
        return array_resample(array, *(Frames *)frames, arena, array, error);
    const Series *series = series_of(array);
    array->keys = *(Frames *)frames;
    array->data = series->home ? series->home
                               : series_on_host(series, array_find_key(array, array->keys.at[0]));
    array->source = NULL;
    return true;
}

static bool key_at_outputs(Job *job, Scene *scene, Error *error)
{
    for (int i = 0; i < scene->count; i++)
        if (!geometry_change_arrays(&scene->items[i].geometry, key_at_output, &job->output_frames,
                                    job->arena, error))
            return false;
    return true;
}

/* A batch job's frames have their homes before they are made. */
bool engine_make_result(Engine *engine, Result *result, Error *error)
{
    Job *job = engine->job;
    *result = (Result){.frames = job->output_frames,
                       .fps = job->shot.fps,
                       .up = job->shot.up,
                       .meters_per_unit = job->shot.meters_per_unit,
                       .solver_version = SOLVER_VERSION};
    bool ok = choose_geometry(engine, &result->geometry, error) &&
              (engine->is_live || key_at_outputs(job, &result->geometry, error)) &&
              engine_run(engine, result, error) &&
              (!engine->is_live || key_at_outputs(job, &result->geometry, error));
    /* A live scene's frames have only now come down. */
    return ok && (!engine->devices[1] || device_finish(engine->devices[1], error)) &&
           job_write_reports(job, result, error);
}

bool engine_may_fall_back(const Engine *engine, const Error *error)
{
    return error->code == ERROR_DEVICE && engine->devices[1] &&
           strcmp(engine->job->device, "auto") == 0;
}

static bool run_engine(Engine *engine, Result *result, Error *error)
{
    bool ok = engine_open(engine, error) && engine_make_result(engine, result, error);
    engine_close(engine);
    return ok;
}

/* Stages write the values that they choose into their parameters. */
static void **copy_params(const Job *job)
{
    void **copies = ARENA_ARRAY(job->arena, void *, job->stage_count);
    for (int i = 0; copies && i < job->stage_count; i++)
        copies[i] =
            arena_copy(job->arena, job->stages[i].params, job->stages[i].stage->params_size, 1);
    return copies;
}

static bool run_with_fallback(Job *job, const JobHost *host, Result *result, Error *error)
{
    void **params_as_given = copy_params(job);
    if (!arena_ok(job->arena, error))
        return false;
    ArenaMark before = arena_mark(job->arena);
    Engine engine = {job, host, host->cpu_only_reason};
    if (run_engine(&engine, result, error))
        return true;
    if (!engine_may_fall_back(&engine, error))
        return false;
    arena_release(job->arena, before);
    for (int i = 0; i < job->stage_count; i++)
        job->stages[i].params = params_as_given[i];
    engine = (Engine){job, host, arena_printf(job->arena, "%s", error->message)};
    return run_engine(&engine, result, error);
}

bool job_run(Job *job, const JobHost *host, Result *result, Error *error)
{
    SpareBlocks *spares = job->arena->budget->spares;
    if (spares)
        device_serve_spares(devices_cpu(host->devices), spares);
    bool ok = run_with_fallback(job, host, result, error);
    if (spares)
        spares->clear = NULL;
    return ok;
}
