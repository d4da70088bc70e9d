#include "client/cli/local/attempt.h"

#include "base/clock.h"
#include "client/cli/local/conversion.h"
#include "client/cli/local/record.h"

#define SECONDS_BETWEEN_PROGRESS 0.25

typedef struct {
    LocalJob *local;
    Pulse *pulse;
    double last_shown;
    Conversion conversion;
} Attempt;

static void on_progress(void *data, double fraction)
{
    Attempt *attempt = data;
    double now = clock_seconds();
    attempt->pulse->last_progress = now;
    if (now < attempt->last_shown + SECONDS_BETWEEN_PROGRESS)
        return;
    attempt->last_shown = now;
    progress_show(&attempt->local->progress, "running", fraction);
}

static void blame(Pulse *pulse, const char *device)
{
    g_strlcpy(pulse->device, device, sizeof pulse->device);
    pulse->last_progress = clock_seconds();
}

static void on_stage(void *attempt, int stage, const char *device)
{
    (void)stage;
    blame(((Attempt *)attempt)->pulse, device);
}

static void on_build(void *pulse, const char *device, bool is_building)
{
    (void)is_building;
    blame(pulse, device);
}

static void on_frames(void *data, const Result *result, int frames)
{
    Attempt *attempt = data;
    Conversion *conversion = &attempt->conversion;
    const char *output = frames == 0 ? outputs_stored_form(attempt->local->options) : NULL;
    g_autofree char *folder = output ? g_path_get_dirname(output) : NULL;
    if (folder)
        conversion->early_writer = early_writer_start(result, folder, 0, conversion->arena);
    early_writer_offer(conversion->early_writer, frames);
}

static bool is_not_interrupted(void *unused, Error *error)
{
    (void)unused;
    return !was_interrupted() || error_set(error, ERROR_INTERNAL, "interrupted");
}

static bool solve(Attempt *attempt, Job *job, Devices **devices, Error *error)
{
    Conversion *conversion = &attempt->conversion;
    DeviceOptions options = {
        .is_for_one_job = true, .on_build = on_build, .build_data = attempt->pulse};
    device_options_from_environment(&options);
    if (!devices_open(&options, devices, error) ||
        !job_load_inputs(job, &attempt->local->storage, NULL, error))
        return false;
    JobHost host = {*devices,
                    on_progress,
                    on_stage,
                    attempt,
                    attempt->local->cpu_only_reason,
                    .on_frames = on_frames};
    return job_run(job, &host, &conversion->result, error) &&
           safetensors_lay_out(&conversion->result, job->arena, &conversion->layout, error);
}

static Status save(Attempt *attempt, Devices *devices)
{
    const LocalJob *local = attempt->local;
    Conversion *conversion = &attempt->conversion;
    const Result *result = &conversion->result;
    JobHost host = {devices, .may_go_on = is_not_interrupted};
    conversion->origin = (Origin){local->request, &local->storage, &host};
    g_autoptr(cJSON) summary = cJSON_CreateObject();
    json_put(summary, "frames", json_numbers(result->frames.at, result->frames.count));
    json_put(summary, "report", cJSON_Parse(result->report_json));
    json_put(summary, "warnings", cJSON_Parse(result->warnings_json));
    ResultSource source = conversion_source(conversion);
    return outputs_save(&(Saving){&source, local->options, summary, NULL, local->space});
}

/* It frees nothing, since its process is about to end. */
Status attempt_run(LocalJob *local, Pulse *pulse)
{
    spare_blocks_keep_small_ones();
    heap_prefer_huge_pages(local->job.arena->budget->spares);
    Error error;
    Attempt attempt = {local, pulse, clock_seconds(), {local->job.arena}};
    Devices *devices = NULL;
    progress_show(&local->progress, "running", 0);
    if (!solve(&attempt, &local->job, &devices, &error))
        return record_failure(local, &error);
    catch_interrupts();
    pulse->is_saving = true;
    record_success(local, attempt.conversion.layout.size);
    return progress_finish(&local->progress, save(&attempt, devices));
}
