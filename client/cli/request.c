#include "client/cli/request.h"

#include "client/cli/outputs.h"
#include "client/cli/watched.h"

Status read_json_file(const char *path, cJSON **document)
{
    g_autofree char *text = NULL;
    g_autoptr(GError) file_error = NULL;
    size_t size = 0;
    Error error;
    if (!g_file_get_contents(strcmp(path, "-") == 0 ? "/dev/stdin" : path, &text, &size,
                             &file_error))
        return fail(STATUS_FILE, "%s", file_error->message);
    if (!json_parse((Bytes){(const uint8_t *)text, size}, CJSON_NESTING_LIMIT, document, &error))
        return fail(STATUS_REFUSED, "%s: %s%s%s", path, error.message, *error.pointer ? " at " : "",
                    error.pointer);
    return cJSON_IsObject(*document) ? STATUS_OK
                                     : fail(STATUS_REFUSED, "%s: expected an object, found %s",
                                            path, json_type_name(*document));
}

/* FRAME, FIRST-LAST, or FIRST-LAST with :STEP or xSTEP, as farm managers write them. */
static cJSON *parse_frames(const char *text)
{
    g_autoptr(GRegex) form = g_regex_new(
        "^ *(-?\\d+(?:\\.\\d+)?)(?: *- *(-?\\d+(?:\\.\\d+)?)(?: *[:x] *(\\d*\\.?\\d+))?)? *$", 0, 0,
        NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(form, text, 0, &match))
        return NULL;
    g_auto(GStrv) parts = g_match_info_fetch_all(match);
    guint count = g_strv_length(parts);
    cJSON *range = cJSON_CreateObject();
    cJSON_AddNumberToObject(range, "start", g_ascii_strtod(parts[1], NULL));
    cJSON_AddNumberToObject(range, "end", g_ascii_strtod(parts[count > 2 ? 2 : 1], NULL));
    if (count > 3)
        cJSON_AddNumberToObject(range, "step", g_ascii_strtod(parts[3], NULL));
    return range;
}

static Status apply_options(cJSON *request, const Options *options)
{
    cJSON *frames = options->frames ? parse_frames(options->frames) : NULL;
    if (options->frames && !frames)
        return fail(STATUS_USAGE, "--frames takes 12, 1-24 or 1-24:0.5, not \"%s\"",
                    options->frames);
    if (frames)
        json_replace(request, "output_frames", frames);
    if (options->device)
        json_replace(request, "device", cJSON_CreateString(options->device));
    if (options->label)
        json_replace(request, "label", cJSON_CreateString(options->label));
    /* Otherwise each conversion would run the job again to find them. */
    if (outputs_are_all_usd(options) && !json_get(request, "velocities"))
        json_put(request, "velocities", cJSON_CreateTrue());
    if (options->priority != G_MININT)
        json_replace(request, "priority", cJSON_CreateNumber(options->priority));
    return STATUS_OK;
}

Status request_prepare(const Options *options, AssetSink sink, cJSON *space, cJSON **request)
{
    const char *path = options->arguments[0];
    g_autofree char *folder = g_path_get_dirname(path);
    Status status = read_json_file(path, request);
    status = status ? status : apply_options(*request, options);
    return status ? status : replace_files(sink, *request, folder, space);
}

/* cJSON settles for 15 digits when they come close, which would change the result's bytes. */
static void pin_numbers(cJSON *value)
{
    for (cJSON *child = value->child; child; child = child->next)
        pin_numbers(child);
    if (!cJSON_IsNumber(value))
        return;
    char *text = cJSON_malloc(G_ASCII_DTOSTR_BUF_SIZE);
    g_ascii_formatd(text, G_ASCII_DTOSTR_BUF_SIZE, "%.15g", value->valuedouble);
    if (g_ascii_strtod(text, NULL) != value->valuedouble)
        g_ascii_dtostr(text, G_ASCII_DTOSTR_BUF_SIZE, value->valuedouble);
    value->type = cJSON_Raw;
    value->valuestring = text;
}

char *print_exactly(const cJSON *document)
{
    g_autoptr(cJSON) copy = cJSON_Duplicate(document, true);
    pin_numbers(copy);
    return cJSON_PrintUnformatted(copy);
}

Status map_file(const char *path, GBytes **content)
{
    g_autoptr(GError) error = NULL;
    char *bytes = NULL;
    size_t size = 0;
    /* A watched file may be cut short at any moment, which would be fatal to a mapping. */
    g_autoptr(GMappedFile) file = watched_is_on() ? NULL : g_mapped_file_new(path, false, &error);
    if (error || (!file && !g_file_get_contents(path, &bytes, &size, &error)))
        return fail(STATUS_FILE, "%s", error->message);
    *content = file ? g_mapped_file_get_bytes(file) : g_bytes_new_take(bytes, size);
    return STATUS_OK;
}
