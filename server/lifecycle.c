#include "lifecycle.h"

#include "job/describe.h"
#include "queue/metrics.h"
#include "routes/routes.h"
#include "upkeep.h"

/* Submissions wait for a commit, and the more that wait together, the fewer commits there are. */
#define SUBMISSION_THREADS 32
#define QUERY_THREADS 16
#define INSPECTORS 2

static const struct {
    const char *name, *detail_key;
    LogLevel level;
    Metric metric;
} events[EVENT_TYPE_COUNT] = {
    [EVENT_SUBMITTED] = {"job_submitted", "owner", LOG_INFO, METRIC_JOBS_SUBMITTED},
    [EVENT_STARTED] = {"job_started", NULL, LOG_INFO, METRIC_JOBS_STARTED},
    [EVENT_REQUEUED] = {"job_requeued", "detail", LOG_INFO, METRIC_JOBS_REQUEUED},
    [EVENT_SUCCEEDED] = {"job_succeeded", NULL, LOG_INFO, METRIC_JOBS_SUCCEEDED},
    [EVENT_REUSED] = {"job_succeeded", "reused_from", LOG_INFO, METRIC_JOBS_REUSED},
    [EVENT_FAILED] = {"job_failed", "detail", LOG_INFO, METRIC_JOBS_FAILED},
    [EVENT_CANCELLED] = {"job_cancelled", NULL, LOG_INFO, METRIC_JOBS_CANCELLED},
    [EVENT_DELETED] = {"job_deleted", NULL, LOG_INFO, METRIC_JOBS_DELETED},
};

static void on_job_event(void *data, const JobEvent *event)
{
    Service *service = data;
    if (service->statuses)
        status_cache_forget(service->statuses, event->job);
    if (event->type == EVENT_CHANGED)
        return;
    metrics_add(events[event->type].metric, 1);
    LOG(events[event->type].level, events[event->type].name, {"job", event->job},
        {events[event->type].detail_key, event->detail});
    if (event->type >= EVENT_SUCCEEDED)
        waiters_wake(service->waiters, event->job);
    if (event->type != EVENT_STARTED)
        runners_wake(service->runners);
}

static void make_parts(Service *service, const Listener *listener)
{
    const Options *options = service->options;
    service->access = access_new(options->token_file, listener->is_loopback);
    device_faults_start(&service->device_faults);
    service->runners = runners_new(options, &service->device_faults);
    service->lanes.queries = lane_new("queries", QUERY_THREADS);
    service->lanes.submissions = lane_new("submissions", SUBMISSION_THREADS);
    service->lanes.conversions =
        lane_new("conversions", QUERY_THREADS + MAX_SLOW_TASKS_WAITING + (int)options->converters);
    service->lanes.tests = lane_new("tests", 1);
    service->waiters = waiters_new((int)options->max_waiters);
    service->conversion_waiters = waiters_new((int)options->max_waiters);
    service->conversions = conversions_new(options->cache_bytes);
    service->statuses = options->store ? NULL : status_cache_new();
    service->stages_text = print_and_delete(describe_stages());
    service->openapi_text = print_and_delete(openapi_document());
}

bool service_start(Service *service, const Options *options, const Listener *listener, Error *error)
{
    *service = (Service){options};
    make_parts(service, listener);
    if (!access_load(service->access, error))
        return false;
    Problem problem;
    service->store = store_open(options, on_job_event, service, &problem);
    if (!service->store) {
        *error = problem.error;
        return false;
    }
    const BlobFolder *folder = store_folder(service->store);
    service->inspectors = helpers_new(options, folder, INSPECTORS, false);
    service->converters = helpers_new(options, folder, (int)options->converters, true);
    service->testers = helpers_new(options, folder, 1, false);
    service->scenes = scenes_new(options, service->store, &service->device_faults);
    Site site = {options, service, routes_admit, service->lanes.submissions};
    service->http = http_start(site, listener, error);
    if (!service->http)
        return false;
    runners_start(service->runners, service->store);
    service->upkeep = upkeep_start(service);
    return true;
}

void service_drain(Service *service)
{
    service->draining = true;
    runners_drain(service->runners);
}

static void await_replies(Service *service, double deadline)
{
    while (http_open_requests(service->http) && clock_now() < deadline)
        clock_sleep(0.002);
}

static void stop_serving(Service *service, double deadline)
{
    service_drain(service);
    runners_stop(service->runners);
    waiters_close(service->waiters);
    await_replies(service, deadline);
    waiters_close(service->conversion_waiters);
    scenes_abort(service->scenes);
    helpers_abort(service->inspectors);
    helpers_abort(service->converters);
    helpers_abort(service->testers);
    http_close(service->http);
    await_replies(service, clock_now() + 0.1);
    upkeep_stop(service->upkeep);
    http_stop(service->http);
}

void service_stop(Service *service, double deadline)
{
    if (service->http)
        stop_serving(service, deadline);
    lane_free(service->lanes.submissions);
    lane_free(service->lanes.queries);
    lane_free(service->lanes.conversions);
    lane_free(service->lanes.tests);
    g_clear_pointer(&service->scenes, scenes_free);
    g_clear_pointer(&service->inspectors, helpers_free);
    g_clear_pointer(&service->converters, helpers_free);
    g_clear_pointer(&service->testers, helpers_free);
    g_clear_pointer(&service->store, store_close);
    g_clear_pointer(&service->statuses, status_cache_free);
    conversions_free(service->conversions);
    waiters_free(service->waiters);
    waiters_free(service->conversion_waiters);
    runners_free(service->runners);
    device_faults_clear(&service->device_faults);
    access_free(service->access);
    g_free(service->stages_text);
    g_free(service->openapi_text);
}
