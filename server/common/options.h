/* The daemon's command line. Sizes are in bytes and times in seconds. */
#pragma once

#include "base/error.h"
#include "common/log.h"

typedef struct {
    char *listen, *data, *store;
    char *token_file, *tls_cert, *tls_key;
    bool allow_anonymous, exit_on_stdin_close, is_disposable;
    LogLevel log_level;
    double threads, workers, converters;
    double max_json_bytes, max_json_depth, max_asset_bytes, max_job_bytes, max_job_seconds;
    double max_convert_seconds, store_timeout;
    double max_queued_jobs, max_waiters, max_connections, max_buffered_bytes, max_attempts;
    double client_timeout, stall_timeout, quick_seconds, lease_seconds, drain_seconds;
    double max_live_scenes, max_live_scenes_each, max_live_bytes, max_edit_seconds,
        live_idle_seconds;
    double cache_bytes, keep_seconds, keep_bytes, sweep_seconds, min_free_bytes,
        worker_overhead_bytes;
} Options;

#define MAX_WAIT_SECONDS 300
#define MAX_PAGE_SIZE 1000
#define MIN_CLIENT_BYTES_PER_SECOND 16384

/* Exits after --help or --version. */
bool options_parse(int count, char **arguments, Options *options, Error *error);
void options_clear(Options *options);

/* The body of /v1/limits. */
struct cJSON *options_limits_to_json(const Options *options);
