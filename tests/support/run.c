#include "support/run.h"

#include "formats/safetensors/safetensors.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#define MAX_STORED 4096
#define MAX_DEVICE_SETS 16

/* Statics keep what lasts until exit reachable, so that the leak checker sees only real leaks. */
typedef struct ListedRun {
    Run run;
    struct ListedRun *next;
} ListedRun;

static ListedRun *listed_runs;
static SpareBlocks spares; /* as a worker keeps them */
static Bytes stored[MAX_STORED];
static int stored_count, run_count;

Arena *lasting_arena(void)
{
    static Budget budget = {.limit = SIZE_MAX};
    static Arena arena = {.budget = &budget};
    return &arena;
}

const char *asset_from_bytes(const void *bytes, size_t size)
{
    if (stored_count == MAX_STORED)
        abort();
    stored[stored_count] = (Bytes){arena_copy(lasting_arena(), bytes, size, 1), size};
    return arena_printf(lasting_arena(), "%064d", stored_count++);
}

const char *asset_from_text(const char *text)
{
    return asset_from_bytes(text, strlen(text));
}

const char *asset_from_file(const char *path)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        return NULL;
    fseek(file, 0, SEEK_END);
    size_t size = (size_t)ftell(file);
    rewind(file);
    char *bytes = malloc(size + 1);
    const char *id =
        bytes && fread(bytes, 1, size, file) == size ? asset_from_bytes(bytes, size) : NULL;
    free(bytes);
    fclose(file);
    return id;
}

static bool open_stored(void *data, const char *id, Bytes *bytes, Error *error)
{
    (void)data;
    char *end = NULL;
    long index = strtol(id, &end, 10);
    if (*end || index < 0 || index >= stored_count)
        return error_set(error, ERROR_INVALID, "nothing is stored under %s", id);
    *bytes = stored[index];
    return true;
}

/* The caller frees the text. */
static char *as_safetensors(const Run *run, size_t *size)
{
    char *bytes = NULL;
    Budget budget = {.limit = SIZE_MAX};
    Arena arena = {.budget = &budget};
    Error error;
    FILE *out = open_memstream(&bytes, size);
    if (!out || !safetensors_write(&run->result, &arena, out, &error))
        abort();
    fclose(out);
    arena_free(&arena);
    return bytes;
}

const char *store_result(const Run *run)
{
    size_t size = 0;
    char *bytes = as_safetensors(run, &size);
    const char *id = asset_from_bytes(bytes, size);
    free(bytes);
    return id + strlen(id) / 2;
}

bool same_result_bytes(const Run *a, const Run *b)
{
    size_t a_size = 0, b_size = 0;
    char *a_bytes = as_safetensors(a, &a_size), *b_bytes = as_safetensors(b, &b_size);
    bool same = a_size == b_size && memcmp(a_bytes, b_bytes, a_size) == 0;
    free(a_bytes);
    free(b_bytes);
    return same;
}

/* Kept from run to run, as a worker keeps them, so that programs are built once. */
static Devices *devices_for(DeviceOptions options)
{
    static struct {
        DeviceOptions options;
        Devices *devices;
    } sets[MAX_DEVICE_SETS];
    options.threads = options.threads ? options.threads : 1;
    for (int i = 0; i < MAX_DEVICE_SETS; i++) {
        const DeviceOptions *known = &sets[i].options;
        Error error;
        if (!sets[i].devices && devices_open(&options, &sets[i].devices, &error))
            sets[i].options = options;
        if (known->threads == options.threads && known->instructions == options.instructions &&
            known->gpu_layout == options.gpu_layout && known->auto_device == options.auto_device &&
            known->injected_faults == options.injected_faults &&
            known->plans_for_farm == options.plans_for_farm &&
            known->times_stages_apart == options.times_stages_apart)
            return sets[i].devices;
    }
    abort();
}

/* The caller frees it. */
static char *with_quotes(const char *request)
{
    char *text = strdup(request);
    for (char *quote = strchr(text, '\''); quote; quote = strchr(quote, '\''))
        *quote = '"';
    return text;
}

static bool parse(const RunOptions *options, const char *request, Run *run)
{
    char *text = with_quotes(request);
    cJSON *document = NULL;
    bool ok = json_parse((Bytes){(const uint8_t *)text, strlen(text)}, JSON_DEFAULT_MAX_DEPTH,
                         &document, &run->error);
    if (ok && options->output_frames.step > 0) {
        const FrameRange *range = &options->output_frames;
        cJSON_DeleteItemFromObjectCaseSensitive(document, "output_frames");
        cJSON *frames = cJSON_AddObjectToObject(document, "output_frames");
        cJSON_AddNumberToObject(frames, "start", range->start);
        cJSON_AddNumberToObject(frames, "end", range->end);
        cJSON_AddNumberToObject(frames, "step", range->step);
    }
    ok = ok && job_parse(document, options->given, &run->arena, &run->job, &run->error);
    cJSON_Delete(document);
    free(text);
    return ok;
}

/* What JobHost.on_frames has called final, which the client may then have written to a file. */
typedef struct {
    int calls;
    uint64_t hash;
} Promised;

static void take_promise(void *data, const Result *result, int frames)
{
    Promised *promised = data;
    promised->calls++;
    for (int item = 0; item < result->geometry.count; item++) {
        const Geometry *geometry = &result->geometry.items[item].geometry;
        for (int i = 0; i < geometry_array_count(geometry); i++) {
            const Array *array = geometry_array(geometry, i);
            size_t size = array_sample_bytes(array), offset = frames ? (frames - 1) * size : 0;
            if (size && (array->keys.count > 0) == (frames > 0))
                promised->hash =
                    XXH3_64bits_withSeed((const char *)array->data + offset, size, promised->hash);
        }
    }
}

static void check_promises(const Promised *promised, const Result *result)
{
    Promised kept = {0};
    while (kept.calls < promised->calls)
        take_promise(&kept, result, kept.calls);
    if (kept.hash == promised->hash)
        return;
    fprintf(stderr, "A stage changed a part of the result that was final.\n");
    abort();
}

Run *run_with(const RunOptions *options, const char *request)
{
    ListedRun *listed = calloc(1, sizeof *listed);
    listed->next = listed_runs;
    listed_runs = listed;
    Run *run = &listed->run;
    run->budget.limit = options->memory_limit ? options->memory_limit : (size_t)8 << 30;
    run->budget.fail_at = options->fail_at;
    run->budget.spares = &spares;
    spare_blocks_keep_small_ones();
    /* Other junk each time, so that bytes which a stage leaves unwritten differ between runs. */
    run->budget.junk = options->is_timed ? 0 : (uint8_t)(0xff - run_count++ % 0xff);
    run->arena.budget = &run->budget;
    if (!parse(options, request, run))
        return run;
    run->job.device = options->device ? options->device : run->job.device;
    Storage storage = {open_stored, open_stored};
    JobHost host = {.devices = devices_for(options->options), .reuse = options->reuse};
    Promised promised = {0};
    host.on_frames = options->is_timed ? NULL : take_promise;
    host.data = &promised;
    run->ok = job_load_inputs(&run->job, &storage, &run->inputs, &run->error) &&
              job_run(&run->job, &host, &run->result, &run->error);
    if (run->ok)
        check_promises(&promised, &run->result);
    return run;
}

void run_free(Run *run)
{
    ListedRun **link = &listed_runs;
    while (&(*link)->run != run)
        link = &(*link)->next;
    ListedRun *listed = *link;
    *link = listed->next;
    arena_free(&run->arena);
    free(listed);
}

LiveRun *live_run_open(const RunOptions *options, const char *request)
{
    static const Storage storage = {open_stored, open_stored};
    LiveRun *scene = calloc(1, sizeof *scene);
    Run *run = &scene->run;
    run->budget = (Budget){options->memory_limit ? options->memory_limit : (size_t)8 << 30,
                           .junk = options->is_timed ? 0 : 0xa5, .spares = &spares};
    DeviceOptions devices = options->options;
    devices.threads = devices.threads ? devices.threads : 1;
    char *text = with_quotes(request);
    cJSON *document = NULL;
    run->ok = devices_open(&devices, &scene->host.devices, &run->error) &&
              json_parse((Bytes){(const uint8_t *)text, strlen(text)}, JSON_DEFAULT_MAX_DEPTH,
                         &document, &run->error) &&
              json_replace(document, "device",
                           cJSON_CreateString(options->device ? options->device : "cpu")) &&
              live_open(document, &storage, &scene->host, &run->budget, &scene->live, &run->error);
    cJSON_Delete(document);
    free(text);
    return scene;
}

bool live_run_edit(LiveRun *scene, const char *edit)
{
    Run *run = &scene->run;
    char *text = with_quotes(edit);
    run->ok = live_edit(scene->live, (Bytes){(const uint8_t *)text, strlen(text)}, &run->result,
                        &run->inputs, &run->error);
    run->job = *live_job(scene->live);
    free(text);
    return run->ok;
}

/* The same bytes get the same id, as they do in the daemon. */
static bool put_asset(void *unused, Bytes asset, char id[ASSET_ID_SIZE], Error *error)
{
    (void)unused, (void)error;
    int index = 0;
    while (index < stored_count && (stored[index].size != asset.size ||
                                    memcmp(stored[index].data, asset.data, asset.size) != 0))
        index++;
    if (index == stored_count)
        asset_from_bytes(asset.data, asset.size);
    snprintf(id, ASSET_ID_SIZE, "%064d", index);
    return true;
}

char *live_run_job(const LiveRun *scene)
{
    return live_run_write(scene, LIVE_JOB);
}

char *live_run_write(const LiveRun *scene, LiveForm form)
{
    char *text = NULL;
    size_t size = 0;
    Error error;
    FILE *out = open_memstream(&text, &size);
    if (!out || !live_write(scene->live, form, &(AssetSink){put_asset}, out, &error))
        abort();
    fclose(out);
    return text;
}

void live_run_free(LiveRun *scene)
{
    live_close(scene->live);
    devices_close(scene->host.devices);
    if (scene->run.budget.used)
        abort();
    free(scene);
}
