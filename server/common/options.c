#include "common/options.h"

#include "base/shot.h"
#include "base/text.h"
#include "base/version.h"
#include "common/plumbing.h"
#include "job/job.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef enum { COUNT, SIZE, TIME } Measure;

static const struct {
    const char *placeholder, *example, *suffixes;
    double scales[4];
} measures[] = {
    [COUNT] = {"N", "a whole number", ""},
    [SIZE] = {"SIZE", "a size such as 4096, 512M or 2G", "KMGT", {0x1p10, 0x1p20, 0x1p30, 0x1p40}},
    [TIME] = {"TIME", "a time such as 30, 5m, 12h or 7d", "SMHD", {1, 60, 3600, 86400}},
};

typedef struct {
    const char *key; /* in /v1/limits; the flag has dashes */
    size_t offset;
    Measure measure;
    const char *initial;
    double min, max;
    const char *help;
} Setting;

#define FIELD(name) #name, offsetof(Options, name)

static const Setting settings[] = {
    {FIELD(threads), COUNT, "0", 0, 1024, "Threads for each job; 0 is every core"},
    {FIELD(workers), COUNT, "0", 0, 256, "Jobs run at once; 0 is one, or one for each GPU"},
    {FIELD(converters), COUNT, "4", 1, 256, "Results converted at once"},
    {FIELD(max_json_bytes), SIZE, "16M", 1024, 0x1p29, "The largest job request"},
    {FIELD(max_json_depth), COUNT, "64", 8, 500, "The deepest nesting in a request"},
    {FIELD(max_asset_bytes), SIZE, "2G", 1, 0x1p50, "The largest asset"},
    {FIELD(max_job_bytes), SIZE, "8G", 0x1p20, 0x1p50, "The memory of one job"},
    {FIELD(max_job_seconds), TIME, "1h", 0, 1e9, "The running time of one job; 0 is no limit"},
    {FIELD(max_convert_seconds), TIME, "5m", 0, 1e9, "The time of one conversion; 0 is no limit"},
    {FIELD(max_live_scenes), COUNT, "32", 0, 4096, "Live scenes that may be open"},
    {FIELD(max_live_scenes_each), COUNT, "16", 1, 4096, "Live scenes that one owner may have"},
    {FIELD(max_live_bytes), SIZE, "2G", 0x1p20, 0x1p50, "The memory of one live scene"},
    {FIELD(max_edit_seconds), TIME, "2m", 0.01, 1e7, "The time to open or edit a live scene"},
    {FIELD(live_idle_seconds), TIME, "10m", 0.1, 1e7, "Silence after which a live scene closes"},
    {FIELD(max_queued_jobs), COUNT, "10000", 1, 1e7, "Jobs that may wait to run"},
    {FIELD(max_waiters), COUNT, "1024", 1, 1e6, "Requests that may wait for a job"},
    {FIELD(max_connections), COUNT, "2048", 1, 1e6, "Open connections"},
    {FIELD(max_buffered_bytes), SIZE, "512M", 1024, 0x1p50, "Request bodies held in memory"},
    {FIELD(max_attempts), COUNT, "3", 1, 100, "Workers that a job may kill before it fails"},
    {FIELD(client_timeout), TIME, "30s", 1, 86400, "Patience with an idle or slow client"},
    {FIELD(stall_timeout), TIME, "10m", 0.5, 1e7, "Silence after which a worker has hung"},
    {FIELD(store_timeout), TIME, "10s", 0.5, 86400, "Silence after which PostgreSQL is away"},
    {FIELD(quick_seconds), TIME, "10s", 0, 3600, "A job's time on the spare worker; 0 is none"},
    {FIELD(lease_seconds), TIME, "30s", 1, 86400, "Silence after which a daemon loses its jobs"},
    {FIELD(drain_seconds), TIME, "30s", 0, 1e7, "Time for running jobs after SIGTERM"},
    {FIELD(keep_seconds), TIME, "7d", 0, 1e10, "Age at which data is removed; 0 is never"},
    {FIELD(keep_bytes), SIZE, "100G", 0, 0x1p60, "Size past which the oldest goes; 0 is none"},
    {FIELD(sweep_seconds), TIME, "1m", 0.1, 86400, "Time between removals"},
    {FIELD(cache_bytes), SIZE, "4G", 0, 0x1p60, "Disk for conversions that may be asked for again"},
    {FIELD(min_free_bytes), SIZE, "64M", 0, 0x1p60, "Disk space kept for the database"},
    {FIELD(worker_overhead_bytes), SIZE, "2G", 0, 0x1p50, "A worker's memory beyond its job's"},
};

enum { SETTING_COUNT = COUNT_OF(settings) };

static char *flag_of(const Setting *setting)
{
    return g_strdelimit(g_strdup(setting->key), "_", '-');
}

static double parse_measure(Measure measure, const char *text)
{
    char *end = NULL;
    double value = g_ascii_strtod(text, &end);
    if (end == text)
        return NAN;
    if (*end) {
        const char *suffixes = measures[measure].suffixes;
        const char *suffix = strchr(suffixes, g_ascii_toupper(*end));
        bool says_bytes = measure == SIZE &&
                          (!g_ascii_strcasecmp(end + 1, "B") || !g_ascii_strcasecmp(end + 1, "iB"));
        if (!suffix || (end[1] && !says_bytes))
            return NAN;
        value *= measures[measure].scales[suffix - suffixes];
    }
    if (measure == COUNT && value != floor(value))
        return NAN;
    return measure == SIZE ? floor(value) : value;
}

static bool apply_setting(const Setting *setting, const char *text, Options *options, Error *error)
{
    g_autofree char *flag = flag_of(setting);
    double value = parse_measure(setting->measure, text);
    if (isnan(value))
        return error_set(error, ERROR_INVALID, "--%s takes %s, not \"%s\"", flag,
                         measures[setting->measure].example, text);
    if (value < setting->min || value > setting->max)
        return error_set(error, ERROR_INVALID, "--%s must be from %.16g to %.16g", flag,
                         setting->min, setting->max);
    memcpy((char *)options + setting->offset, &value, sizeof value);
    return true;
}

/* The entries borrow their text from `owned`. */
static void add_settings(GOptionContext *context, char **given, GPtrArray *owned)
{
    GOptionEntry entries[SETTING_COUNT + 1] = {0};
    for (int i = 0; i < SETTING_COUNT; i++) {
        char *flag = flag_of(&settings[i]);
        char *help = g_strdup_printf("%s (%s)", settings[i].help, settings[i].initial);
        g_ptr_array_add(owned, flag);
        g_ptr_array_add(owned, help);
        entries[i] = (GOptionEntry){flag,
                                    0,
                                    0,
                                    G_OPTION_ARG_STRING,
                                    &given[i],
                                    help,
                                    measures[settings[i].measure].placeholder};
    }
    g_option_context_add_main_entries(context, entries, NULL);
}

typedef struct {
    gboolean allow_anonymous, exit_on_stdin_close, is_disposable, version;
    char *log_level;
    char *settings[SETTING_COUNT];
} Given;

static bool read_flags(int count, char **arguments, Options *options, Given *given, Error *error)
{
    const GOptionArg text = G_OPTION_ARG_FILENAME; /* any bytes, in any locale */
    const GOptionEntry entries[] = {
        {"listen", 0, 0, text, &options->listen, "Port 0 takes any (127.0.0.1:8750)", "HOST:PORT"},
        {"data", 0, 0, text, &options->data, "Jobs and assets (~/.local/share/ropewalk)", "DIR"},
        {"store", 0, 0, text, &options->store, "Share a queue: postgresql://...", "URL"},
        {"token-file", 0, 0, text, &options->token_file, "Lines of OWNER TOKEN [admin]", "FILE"},
        {"allow-anonymous", 0, 0, G_OPTION_ARG_NONE, &given->allow_anonymous,
         "Listen beyond loopback without tokens", NULL},
        {"tls-cert", 0, 0, text, &options->tls_cert, "Serve HTTPS with this PEM chain", "FILE"},
        {"tls-key", 0, 0, text, &options->tls_key, "The certificate's private key", "FILE"},
        {"log-level", 0, 0, text, &given->log_level, "error, warning, info or debug", "LEVEL"},
        {"exit-on-stdin-close", 0, 0, G_OPTION_ARG_NONE, &given->exit_on_stdin_close,
         "Stop when standard input ends", NULL},
        {"disposable", 0, 0, G_OPTION_ARG_NONE, &given->is_disposable,
         "Never wait for the disk: a power cut may ruin the data", NULL},
        {"version", 0, 0, G_OPTION_ARG_NONE, &given->version, "Print the version", NULL},
        {0},
    };
    g_autoptr(GPtrArray) owned = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GOptionContext) context = g_option_context_new("- serve geometry jobs over HTTP");
    g_autoptr(GError) failure = NULL;
    g_option_context_add_main_entries(context, entries, NULL);
    add_settings(context, given->settings, owned);
    if (!g_option_context_parse(context, &count, &arguments, &failure))
        return error_set(error, ERROR_INVALID, "%s", failure->message);
    return count == 1 || error_set(error, ERROR_INVALID, "unexpected \"%s\"", arguments[1]);
}

static bool check_combination(const Options *options, Error *error)
{
    if (!options->tls_cert != !options->tls_key)
        return error_set(error, ERROR_INVALID, "--tls-cert and --tls-key go together");
    if (options->store && !options->data)
        return error_set(error, ERROR_INVALID, "--store needs --data, a folder all daemons share");
    if (options->max_buffered_bytes < options->max_json_bytes)
        return error_set(error, ERROR_INVALID, "--max-buffered-bytes is below --max-json-bytes");
    return true;
}

bool options_parse(int count, char **arguments, Options *options, Error *error)
{
    *options = (Options){0};
    Given given = {0};
    int level = LOG_INFO;
    bool ok = read_flags(count, arguments, options, &given, error) &&
              (!given.log_level ||
               text_choose(given.log_level, log_level_names, "log level", &level, error));
    for (int i = 0; i < SETTING_COUNT; i++) {
        const char *text = given.settings[i] ? given.settings[i] : settings[i].initial;
        ok = ok && apply_setting(&settings[i], text, options, error);
        g_free(given.settings[i]);
    }
    g_free(given.log_level);
    if (given.version) {
        printf("ropewalkd %s (solver %d)\n", ROPEWALK_VERSION, SOLVER_VERSION);
        exit(0);
    }
    ok = ok && check_combination(options, error);
    options->log_level = (LogLevel)level;
    options->allow_anonymous = given.allow_anonymous;
    options->exit_on_stdin_close = given.exit_on_stdin_close;
    options->is_disposable = given.is_disposable;
    if (!options->listen)
        options->listen = g_strdup("127.0.0.1:8750");
    if (!options->data)
        options->data = g_build_filename(g_get_user_data_dir(), "ropewalk", NULL);
    return ok;
}

void options_clear(Options *options)
{
    char *owned[] = {options->listen,     options->data,     options->store,
                     options->token_file, options->tls_cert, options->tls_key};
    for (int i = 0; i < COUNT_OF(owned); i++)
        g_free(owned[i]);
}

cJSON *options_limits_to_json(const Options *options)
{
    cJSON *limits = cJSON_CreateObject();
    for (int i = 0; i < SETTING_COUNT; i++) {
        double value = 0;
        memcpy(&value, (const char *)options + settings[i].offset, sizeof value);
        cJSON_AddNumberToObject(limits, settings[i].key, value);
    }
    cJSON_AddNumberToObject(limits, "max_wait_seconds", MAX_WAIT_SECONDS);
    cJSON_AddNumberToObject(limits, "max_page_size", MAX_PAGE_SIZE);
    cJSON_AddNumberToObject(limits, "min_client_bytes_per_second", MIN_CLIENT_BYTES_PER_SECOND);
    cJSON_AddNumberToObject(limits, "max_frames", SHOT_MAX_FRAMES);
    cJSON_AddNumberToObject(limits, "max_stages", JOB_MAX_STAGES);
    cJSON_AddNumberToObject(limits, "max_inputs", JOB_MAX_INPUTS);
    cJSON_AddNumberToObject(limits, "max_elements", GEOMETRY_MAX_ELEMENTS);
    cJSON_AddNumberToObject(limits, "max_attributes", GEOMETRY_MAX_ATTRIBUTES);
    cJSON_AddNumberToObject(limits, "max_attribute_width", ATTRIBUTE_MAX_WIDTH);
    return limits;
}
