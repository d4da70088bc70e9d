/* Runs a job's stages in order, each on the device that suits it. */
#include "base/clock.h"
#include "base/version.h"
#include "job/job.h"
#include "job/job_json.h"
#include "job/ports.h"

#include <stdio.h>
#include <string.h>

typedef struct {
    Job *job;
    const JobHost *host;
    int stage;
    Scene scene;   /* every geometry, as it stands */
    Scene written; /* those that a stage wrote */
} Runner;

static void forward_progress(void *data, double fraction)
{
    const Runner *runner = data;
    fraction = fraction > 0 ? (fraction < 1 ? fraction : 1) : 0;
    if (runner->host->on_progress)
        runner->host->on_progress(runner->host->data,
                                  (runner->stage + fraction) / runner->job->stage_count);
}

static double work_in(const StageContext *context)
{
    double read = 0;
    for (int port = 0; port < STAGE_MAX_PORTS; port++)
        read += context->inputs[port] ? context->inputs[port]->points.count : 0;
    const Stage *stage = context->stage;
    double made = stage->estimate_points ? stage->estimate_points(context->params, read) : read;
    return (made > read ? made : read) * context->frames.count;
}

static bool choose_device(const Runner *runner, JobStage *step, StageContext *context, Error *error)
{
    const char *wanted = runner->job->device;
    context->device = devices_cpu(runner->host->devices);
    if (strcmp(wanted, "cpu") == 0)
        return true;
    if (step->stage->host_only)
        step->fallback_reason = "this stage has no kernel";
    else if (strcmp(wanted, "auto") == 0)
        step->fallback_reason = runner->host->cpu_only_reason;
    return step->fallback_reason || devices_choose(runner->host->devices, wanted, work_in(context),
                                                   &context->device, &step->fallback_reason, error);
}

static bool attempt(const Runner *runner, JobStage *step, StageContext *context, Error *error)
{
    Arena scratch = {.budget = context->arena->budget};
    snprintf(step->device, sizeof step->device, "%s", device_id(context->device));
    if (runner->host->on_stage)
        runner->host->on_stage(runner->host->data, runner->stage, step->device);
    memset(context->outputs, 0, sizeof context->outputs);
    context->scratch = &scratch;
    context->report = step->report = report_new(context->arena);
    device_begin(context->device, scratch.budget);
    bool ok = arena_ok(context->arena, error) && step->stage->run(context, error) &&
              device_finish(context->device, error);
    step->traffic = device_traffic(context->device);
    device_end(context->device);
    arena_free(&scratch);
    context->scratch = NULL;
    return ok;
}

static bool run_with_fallback(const Runner *runner, JobStage *step, StageContext *context,
                              Error *error)
{
    size_t params_size = step->stage->params_size;
    const void *params_as_given = arena_copy(context->arena, step->params, params_size, 1);
    ArenaMark before = arena_mark(context->arena);
    if (attempt(runner, step, context, error))
        return true;
    if (error->code != ERROR_DEVICE || !params_as_given)
        return false;
    devices_note_fault(runner->host->devices, context->device);
    error_prefix(error, "%s", step->device);
    if (strcmp(runner->job->device, "auto") != 0)
        return false;
    arena_release(context->arena, before);
    memcpy(step->params, params_as_given, params_size);
    step->fallback_reason = arena_printf(context->arena, "%s", error->message);
    context->device = devices_cpu(runner->host->devices);
    return attempt(runner, step, context, error);
}

static bool keep_outputs(Runner *runner, const StageContext *context, Error *error)
{
    for (int port = 0; port < STAGE_MAX_PORTS && context->output_names[port]; port++) {
        const char *name = context->output_names[port];
        const Geometry *output = &context->outputs[port];
        if (!output->points.data && context->stage->outputs[port].optional)
            continue;
        if (!geometry_validate(output, error))
            return error_set(error, error->code,
                             "these inputs and parameters give no usable \"%s\": %s", name,
                             error->message);
        if (!scene_set(&runner->scene, context->arena, name, output, error) ||
            !scene_set(&runner->written, context->arena, name, output, error))
            return false;
    }
    return true;
}

static bool run_stage(Runner *runner, Error *error)
{
    Job *job = runner->job;
    JobStage *step = &job->stages[runner->stage];
    StageContext context = {.stage = step->stage,
                            .params = step->params,
                            .shot = &job->shot,
                            .frames = step->frames,
                            .arena = job->arena,
                            .on_progress = forward_progress,
                            .progress_data = runner};
    bool ok = ports_gather(&runner->scene, step, &context, error);
    if (ok && !choose_device(runner, step, &context, error))
        return error_within(error, "device");
    if (ok) {
        double start = clock_seconds();
        ok = run_with_fallback(runner, step, &context, error);
        step->seconds = clock_seconds() - start;
        step->ran = true;
    }
    if (ok && keep_outputs(runner, &context, error))
        return true;
    error_prefix(error, "%s", step->stage->kind);
    error_within_index(error, (size_t)runner->stage);
    return error_within(error, "stages");
}

static bool run_stages(Runner *runner, Error *error)
{
    for (; runner->stage < runner->job->stage_count; runner->stage++) {
        if (!run_stage(runner, error))
            return false;
        forward_progress(runner, 1);
    }
    return true;
}

static bool collect_result(const Runner *runner, Result *result, Error *error)
{
    const Job *job = runner->job;
    if (job->output_count < 0)
        result->geometry = job->stage_count ? runner->written : runner->scene;
    for (int i = 0; i < job->output_count; i++) {
        const Geometry *geometry = scene_find(&runner->scene, job->outputs[i]);
        if (!geometry) {
            error_set(error, ERROR_INVALID, "with these parameters no stage wrote \"%s\"",
                      job->outputs[i]);
            return error_within(error, "outputs");
        }
        if (!scene_set(&result->geometry, job->arena, job->outputs[i], geometry, error))
            return false;
    }
    for (int i = 0; i < result->geometry.count; i++)
        if (!geometry_resample(&result->geometry.items[i].geometry, job->output_frames, job->arena,
                               error))
            return false;
    return job_write_reports(job, result, error);
}

bool job_run(Job *job, const JobHost *host, Result *result, Error *error)
{
    Runner runner = {.job = job, .host = host};
    *result = (Result){.frames = job->output_frames,
                       .fps = job->shot.fps,
                       .up = job->shot.up,
                       .meters_per_unit = job->shot.meters_per_unit,
                       .solver_version = SOLVER_VERSION};
    for (int i = 0; i < job->input_count; i++)
        if (!scene_set(&runner.scene, job->arena, job->inputs[i].name, &job->inputs[i].geometry,
                       error))
            return false;
    SpareBlocks *spares = job->arena->budget->spares;
    if (spares)
        device_serve_spares(devices_cpu(host->devices), spares);
    bool ok = run_stages(&runner, error) && collect_result(&runner, result, error);
    if (spares)
        spares->clear = NULL;
    return ok;
}
