#include "client/cli/outputs.h"

#include "client/cli/files.h"
#include "client/cli/scenes.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <unistd.h>

#define WRITE_BEHIND_BYTES (2 << 20)

static Status fail_to_write(const char *path)
{
    return fail(STATUS_FILE, "cannot write %s: %s", path, g_strerror(errno));
}

/* Pipes and devices cannot be replaced by a rename. */
static bool is_stream(const char *path)
{
    return strcmp(path, "-") == 0 || g_str_has_prefix(path, "/dev/std") ||
           (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR));
}

static Status check_output(const char *path, const Options *options)
{
    g_autofree char *extension = file_extension(path), *folder = g_path_get_dirname(path);
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return fail(STATUS_FILE, "cannot write %s: it is a folder", path);
    if (is_stream(path))
        return STATUS_OK;
    if (!*extension && !options->format)
        return fail(STATUS_USAGE, "%s has no extension to tell its format; give --format", path);
    return g_mkdir_with_parents(folder, 0777) == 0 && access(folder, W_OK) == 0
               ? STATUS_OK
               : fail_to_write(path);
}

static char *format_of(const char *output, const Options *options)
{
    g_autofree char *extension = file_extension(output);
    return g_ascii_strdown(options->format ? options->format : *extension ? extension : "json", -1);
}

static bool is_usd(const char *format)
{
    return strcmp(format, "usda") == 0 || scene_is_output(format);
}

static bool has_option(const Options *options, const char *key)
{
    for (char **pair = options->format_options; pair && *pair; pair++)
        if (g_str_has_prefix(*pair, key) && (*pair)[strlen(key)] == '=')
            return true;
    return false;
}

static void query_add(GStrvBuilder *query, const char *key, const char *value)
{
    if (!value)
        return;
    g_strv_builder_add(query, key);
    g_strv_builder_add(query, value);
}

static void add_space(const Saving *saving, GStrvBuilder *query)
{
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    const cJSON *option = NULL;
    cJSON_ArrayForEach (option, saving->space)
        if (!has_option(saving->options, option->string))
            query_add(query, option->string,
                      cJSON_IsString(option)
                          ? option->valuestring
                          : g_ascii_dtostr(number, sizeof number, option->valuedouble));
}

bool outputs_are_all_usd(const Options *options)
{
    if (has_option(options, "velocities"))
        return false;
    for (char **path = options->outputs; path && *path; path++) {
        g_autofree char *format = format_of(*path, options);
        if (!is_usd(format))
            return false;
    }
    return options->outputs != NULL;
}

static Query query_for(const Saving *saving, const char *output, const char *frames)
{
    const Options *options = saving->options;
    g_autofree char *format = format_of(output, options);
    g_autoptr(GStrvBuilder) query = g_strv_builder_new();
    query_add(query, "format", scene_is_output(format) ? SCENE_PARTS_FORMAT : format);
    if (is_usd(format))
        add_space(saving, query);
    /* Alembic has no instancer. */
    if (strcmp(format, "abc") == 0 && !has_option(options, "instances"))
        query_add(query, "instances", "xforms");
    query_add(query, "geometry", options->geometry);
    query_add(query, "frames", frames);
    for (char **pair = options->format_options; pair && *pair; pair++) {
        g_auto(GStrv) parts = g_strsplit(*pair, "=", 2);
        query_add(query, parts[0], parts[1]);
    }
    return g_strv_builder_end(query);
}

static Status check_scene_output(const char *output, const Options *options)
{
    g_autofree char *format = format_of(output, options);
    if (!scene_is_output(format))
        return STATUS_OK;
    return is_stream(output) ? fail(STATUS_USAGE, "%s is written only to a file; give -o", format)
                             : scene_check_output(format);
}

static Status check_query(const ResultSource *source, const char *output, const Options *options)
{
    g_auto(GStrv) query = query_for(&(Saving){.options = options}, output, NULL);
    Status status = source->check(source->data, query);
    return status ? status : check_scene_output(output, options);
}

Status outputs_check(const ResultSource *source, const Options *options)
{
    for (char **pair = options->format_options; pair && *pair; pair++)
        if (!strchr(*pair, '='))
            return fail(STATUS_USAGE, "--option takes KEY=VALUE, not \"%s\"", *pair);
    Status status = options->outputs ? STATUS_OK : check_query(source, "-", options);
    for (char **path = options->outputs; path && *path && !status; path++) {
        status = check_output(*path, options);
        status = status ? status : check_query(source, *path, options);
    }
    return status;
}

const char *outputs_stored_form(const Options *options)
{
    bool is_whole = !options->geometry && !options->format_options;
    for (char **path = options->outputs; is_whole && path && *path; path++) {
        g_autofree char *format = format_of(*path, options);
        if (strcmp(format, "safetensors") == 0 && !is_stream(*path) && !frame_placeholder(*path))
            return *path;
    }
    return NULL;
}

/* A pipe refuses, harmlessly. */
size_t outputs_write_behind(FILE *file, size_t written_before, const char *data, size_t size)
{
    if (written_before % WRITE_BEHIND_BYTES + size >= WRITE_BEHIND_BYTES)
        sync_file_range(fileno(file), 0, 0, SYNC_FILE_RANGE_WRITE);
    return fwrite(data, 1, size, file);
}

static Status write_into(const Saving *saving, const char *output, const char *frames, FILE *file)
{
    g_auto(GStrv) query = query_for(saving, output, frames);
    Status status = saving->source->write(saving->source->data, query, file);
    return status || fflush(file) == 0 ? status : fail_to_write(output);
}

static Status save_stream(const Saving *saving, const char *output, const char *frames)
{
    if (strcmp(output, "-") == 0)
        return write_into(saving, output, frames, stdout);
    FILE *file = fopen(output, "ab");
    if (!file)
        return fail_to_write(output);
    Status status = write_into(saving, output, frames, file);
    fclose(file);
    return status;
}

static Status write_partial(const Saving *saving, const char *output, const char *frames,
                            const char *partial)
{
    const ResultSource *source = saving->source;
    if (source->place && output == outputs_stored_form(saving->options) &&
        source->place(source->data, partial))
        return STATUS_OK;
    FILE *file = fopen(partial, "wbxe");
    if (!file)
        return fail_to_write(output);
    Status status = write_into(saving, output, frames, file);
    if (!status && fsync(fileno(file)) != 0)
        status = fail_to_write(output);
    fclose(file);
    return status;
}

static Status write_scene(const Saving *saving, const char *output, const char *frames,
                          const char *parts)
{
    g_autofree char *format = format_of(output, saving->options);
    FILE *file = fopen(parts, "wbxe");
    if (!file)
        return fail_to_write(output);
    SceneTask writer;
    Status status = scene_start_writing(parts, output, format, &writer);
    status = status ? status : scene_finish(&writer, write_into(saving, output, frames, file));
    fclose(file);
    return status;
}

static Status save(const Saving *saving, const char *output, const char *frames)
{
    if (is_stream(output))
        return save_stream(saving, output, frames);
    g_autofree char *folder = g_path_get_dirname(output), *unique = g_uuid_string_random();
    g_autofree char *partial = g_strdup_printf("%s/.ropewalk-%s", folder, unique);
    g_autofree char *format = format_of(output, saving->options);
    bool is_scene = scene_is_output(format);
    Status status = (is_scene ? write_scene : write_partial)(saving, output, frames, partial);
    if (!status && !is_scene && rename(partial, output) != 0)
        status = fail_to_write(output);
    if (status || is_scene)
        unlink(partial);
    if (!status && !saving->options->quiet)
        print_text(stderr, "wrote %s\n", output);
    return status;
}

/* skirt.####.obj is skirt.0012.obj at frame 12, and skirt.0012.25.obj at frame 12.25. */
static char *name_for_frame(const char *pattern, double frame)
{
    const char *placeholder = frame_placeholder(pattern);
    int digits = (int)strspn(placeholder, "#");
    char fraction[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(fraction, sizeof fraction, "%.6f", fabs(frame) - floor(fabs(frame)));
    for (char *end = fraction + strlen(fraction) - 1; end > fraction && strchr("0.", *end); end--)
        *end = '\0';
    return g_strdup_printf("%.*s%s%0*d%s%s", (int)(placeholder - pattern), pattern,
                           frame < 0 ? "-" : "", digits, (int)fabs(frame), fraction + 1,
                           placeholder + digits);
}

static Status save_sequence(const Saving *saving, const char *pattern, const cJSON *frames)
{
    Status status = STATUS_OK;
    for (const cJSON *frame = frames ? frames->child : NULL; frame && !status;
         frame = frame->next) {
        char number[G_ASCII_DTOSTR_BUF_SIZE];
        g_autofree char *output = name_for_frame(pattern, frame->valuedouble);
        status = save(saving, output,
                      g_ascii_formatd(number, sizeof number, "%.15g", frame->valuedouble));
    }
    return status;
}

static void show_warnings(const char *source, const cJSON *owner)
{
    const cJSON *warning = NULL;
    cJSON_ArrayForEach (warning, json_get(owner, "warnings"))
        fail(STATUS_OK, "warning: %s: %s", source, cJSON_GetStringValue(warning));
}

Status outputs_save(const Saving *saving)
{
    const Options *options = saving->options;
    const cJSON *summary = saving->summary, *stage = NULL;
    Status status = STATUS_OK;
    if (!options->quiet) {
        show_warnings("inputs", summary);
        cJSON_ArrayForEach (stage, json_get(summary, "report"))
            show_warnings(text_at(stage, "kind"), stage);
    }
    if (options->report)
        print_json(json_get(summary, "report"));
    if (!options->outputs && !options->report && !options->json)
        status = save(saving, "-", saving->frames);
    for (char **output = options->outputs; output && *output && !status; output++)
        status = frame_placeholder(*output)
                     ? save_sequence(saving, *output, json_get(summary, "frames"))
                     : save(saving, *output, saving->frames);
    return status;
}
