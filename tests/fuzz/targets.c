#include "fuzz/targets.h"

#include "base/text.h"

#include "job/job.h"

#include <stdlib.h>
#include <string.h>

#define MAX_EXPORTED_FRAMES 16

const char *const fuzz_targets[] = {"job", "obj", "ply",         "stl",    "glb",
                                    "pc2", "mdd", "safetensors", "export", NULL};

static Bytes text_bytes(const char *text)
{
    return (Bytes){(const uint8_t *)text, strlen(text)};
}

static Bytes pack(const uint32_t *head, size_t head_size, Bytes document, Bytes middle,
                  Bytes numbers, Arena *arena)
{
    const Bytes pieces[] = {{(const uint8_t *)head, head_size}, document, middle, numbers};
    size_t size = head_size + document.size + middle.size + numbers.size;
    uint8_t *file = ARENA_ARRAY(arena, uint8_t, size), *end = file;
    for (int i = 0; file && i < COUNT_OF(pieces); i++)
        end = pieces[i].size ? mempcpy(end, pieces[i].data, pieces[i].size) : end;
    return (Bytes){file, size};
}

Bytes pack_glb(Bytes document, Bytes numbers, Arena *arena)
{
    const uint32_t head[] = {0x46546c67, 2, (uint32_t)(28 + document.size + numbers.size),
                             (uint32_t)document.size, 0x4e4f534a};
    const uint32_t middle[] = {(uint32_t)numbers.size, 0x004e4942};
    return pack(head, sizeof head, document, (Bytes){(const uint8_t *)middle, sizeof middle},
                numbers, arena);
}

Bytes pack_safetensors(Bytes document, Bytes numbers, Arena *arena)
{
    const uint32_t head[] = {(uint32_t)document.size, 0};
    return pack(head, sizeof head, document, (Bytes){0}, numbers, arena);
}

/* Returns the first line, and leaves the rest. */
static Bytes take_line(Bytes *input)
{
    const uint8_t *end = input->size ? memchr(input->data, '\n', input->size) : NULL;
    Bytes line = {input->data, end ? (size_t)(end - input->data) : input->size};
    size_t taken = line.size + (end != NULL);
    *input = (Bytes){input->data + taken, input->size - taken};
    return line;
}

/* An id that starts with "f" is the input, and any other is a triangle. */
static bool open_bytes(void *input, const char *id, Bytes *bytes, Error *error)
{
    (void)error;
    *bytes = id[0] == 'f' ? *(const Bytes *)input
                          : text_bytes("o a\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
    return true;
}

static bool load_job(Bytes request, Bytes asset, Arena *arena, Job *job, Scene *inputs,
                     Error *error)
{
    cJSON *document = NULL;
    bool ok = json_parse(request, JSON_DEFAULT_MAX_DEPTH, &document, error) &&
              job_parse(document, NULL, arena, job, error);
    cJSON_Delete(document);
    if (!ok || !job_load_inputs(job, &(Storage){open_bytes, open_bytes, &asset}, inputs, error))
        return false;
    for (int i = 0; i < inputs->count; i++)
        if (!geometry_validate(&inputs->items[i].geometry, error))
            abort();
    return true;
}

static bool try_job(Bytes request, Bytes asset, Arena *arena, Error *error)
{
    Job job;
    Scene inputs = {0};
    return load_job(request, asset, arena, &job, &inputs, error);
}

/* The input's length chooses among the options, so that those are reached too. */
static bool try_reader(const char *format, Bytes input, Arena *arena, Error *error)
{
    bool is_cache = strcmp(format, "pc2") == 0 || strcmp(format, "mdd") == 0;
    bool is_glb = strcmp(format, "glb") == 0, is_obj = strcmp(format, "obj") == 0;
    const char *const options[] = {"", is_cache ? ",\"up\":\"z\"" : ",\"weld\":true,\"up\":\"z\"",
                                   is_cache           ? ",\"start\":-3,\"step\":0.5"
                                   : is_glb || is_obj ? ",\"group\":\"a\""
                                                      : ",\"transform\":{\"scale\":2}"};
    const char *chosen = options[input.size % COUNT_OF(options)];
    if ((is_glb || strcmp(format, "safetensors") == 0) && input.size && input.data[0] == '{') {
        Bytes document = take_line(&input);
        input = (is_glb ? pack_glb : pack_safetensors)(document, input, arena);
    }
    char file[200], request[400];
    (void)snprintf(file, sizeof file, "{\"asset\":\"f%063d\",\"format\":\"%s\"%s}", 0, format,
                   chosen);
    if (is_cache)
        (void)snprintf(request, sizeof request,
                       "{\"stages\":[],\"inputs\":{\"a\":{\"asset\":\"%064d\",\"format\":\"obj\","
                       "\"cache\":%s}}}",
                       0, file);
    else
        (void)snprintf(request, sizeof request, "{\"stages\":[],\"inputs\":{\"a\":%s}}", file);
    return arena_ok(arena, error) && try_job(text_bytes(request), input, arena, error);
}

int split_query(char *text, QueryPair *pairs)
{
    int count = 0;
    for (char *value; count < MAX_QUERY_PAIRS && (value = strsep(&text, "&")); count++) {
        const char *key = strsep(&value, "=");
        pairs[count] = (QueryPair){key, value ? value : ""};
    }
    return count;
}

/* The inputs stand for a result, since running stages is not what this target is for. */
static bool try_export(Bytes input, Arena *arena, Error *error)
{
    Bytes line = take_line(&input);
    char *query = arena_text(arena, (const char *)line.data, line.size);
    QueryPair pairs[MAX_QUERY_PAIRS];
    Export *plan;
    Job job;
    Scene inputs = {0};
    if (!arena_ok(arena, error) ||
        !export_parse(pairs, split_query(query, pairs), arena, &plan, error) ||
        !load_job(input, (Bytes){0}, arena, &job, &inputs, error))
        return false;
    Result result = {job.output_frames, job.shot.fps, job.shot.up, job.shot.meters_per_unit};
    if (result.frames.count > MAX_EXPORTED_FRAMES)
        result.frames.count = MAX_EXPORTED_FRAMES;
    for (int i = 0; i < inputs.count; i++) {
        Geometry geometry = inputs.items[i].geometry;
        if (strcmp(inputs.items[i].name, "context") != 0 &&
            (!geometry_resample(&geometry, result.frames, arena, error) ||
             !scene_set(&result.geometry, arena, inputs.items[i].name, &geometry, error)))
            return false;
    }
    FILE *out = fopen("/dev/null", "wb");
    bool ok = export_write(plan, &result, &inputs, arena, out, error);
    (void)fclose(out);
    return ok;
}

bool fuzz_try(const char *target, Bytes input, Budget *budget, Error *error)
{
    Arena arena = {.budget = budget};
    *error = (Error){0};
    bool ok = strcmp(target, "job") == 0      ? try_job(input, input, &arena, error)
              : strcmp(target, "export") == 0 ? try_export(input, &arena, error)
                                              : try_reader(target, input, &arena, error);
    arena_free(&arena);
    size_t length = strlen(error->message);
    if (!ok && (error->code == ERROR_NONE || error->code > ERROR_TOO_LARGE || !length ||
                text_valid_prefix(error->message, length) != length)) {
        (void)fprintf(stderr, "error %d at %s: %s\n", error->code, error->pointer, error->message);
        abort();
    }
    return ok;
}
