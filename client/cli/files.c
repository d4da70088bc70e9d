#include "client/cli/files.h"

#include "client/cli/gltf.h"
#include "client/cli/request.h"
#include "client/cli/scenes.h"
#include "client/cli/watched.h"

static const char *last_part(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *file_extension(const char *path)
{
    const char *dot = strrchr(last_part(path), '.');
    return g_ascii_strdown(dot ? dot + 1 : "", -1);
}

/* People write "take #1" and "C# tests", and a digit beside a number would change it. */
static bool stands_for_a_frame(const char *name, const char *run, size_t length)
{
    if (length > 1)
        return !g_ascii_isdigit(run[length]);
    return (run == name || strchr("._- ", run[-1])) && strchr("._-", run[1]);
}

const char *frame_placeholder(const char *path)
{
    const char *name = last_part(path), *found = NULL;
    for (const char *run = name; (run = strchr(run, '#')); run += strspn(run, "#"))
        if (stands_for_a_frame(name, run, strspn(run, "#")))
            found = run;
    return found;
}

static Status add_bytes(AssetSink sink, GBytes *content, cJSON *reference)
{
    char id[ASSET_ID_SIZE] = "";
    Status status = sink.add(sink.data, content, id);
    json_replace(reference, "asset", cJSON_CreateString(id));
    return status;
}

static Status add_file(AssetSink sink, const char *path, cJSON *reference)
{
    g_autoptr(GBytes) content = NULL;
    Status status = STATUS_OK;
    if (strcmp(text_at(reference, "format"), "gltf") == 0) {
        json_replace(reference, "format", cJSON_CreateString("glb"));
        status = gltf_pack(path, &content);
    } else {
        status = map_file(path, &content);
    }
    return status ? status : add_bytes(sink, content, reference);
}

typedef struct {
    int frame;
    char *name;
} NumberedFile;

static void clear_numbered_file(void *file)
{
    g_free(((NumberedFile *)file)->name);
}

static int compare_frames(const void *a, const void *b)
{
    int first = ((const NumberedFile *)a)->frame, second = ((const NumberedFile *)b)->frame;
    return (first > second) - (first < second);
}

/* In order of frame, however the numbers are padded. */
static GArray *list_sequence(const char *folder, const char *pattern)
{
    const char *placeholder = frame_placeholder(pattern);
    g_autofree char *before = g_regex_escape_string(pattern, (int)(placeholder - pattern));
    g_autofree char *after = g_regex_escape_string(placeholder + strspn(placeholder, "#"), -1);
    g_autofree char *expression = g_strdup_printf("^%s(-?\\d{1,7})%s$", before, after);
    g_autoptr(GRegex) form = g_regex_new(expression, G_REGEX_RAW, 0, NULL);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    GArray *files = g_array_new(false, false, sizeof(NumberedFile));
    g_array_set_clear_func(files, clear_numbered_file);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autoptr(GMatchInfo) match = NULL;
        if (g_regex_match(form, name, 0, &match)) {
            g_autofree char *digits = g_match_info_fetch(match, 1);
            NumberedFile file = {(int)g_ascii_strtoll(digits, NULL, 10), g_strdup(name)};
            g_array_append_val(files, file);
        }
    }
    g_array_sort(files, compare_frames);
    return files;
}

/* The folder's own time will not do, since outputs may be written there. */
static char *look_at_sequence(const char *pattern)
{
    g_autofree char *folder = g_path_get_dirname(pattern);
    g_autoptr(GArray) listed = list_sequence(folder, last_part(pattern));
    return g_strdup_printf("%u", listed->len);
}

static Status add_sequence(AssetSink sink, const char *pattern, cJSON *cache)
{
    watched_add(pattern, look_at_sequence);
    g_autofree char *folder = g_path_get_dirname(pattern);
    g_autoptr(GArray) listed = list_sequence(folder, last_part(pattern));
    const NumberedFile *files = (const void *)listed->data;
    if (listed->len == 0)
        return fail(STATUS_FILE, "no files match %s", pattern);
    for (guint i = 1; i < listed->len; i++)
        if (files[i].frame != files[i - 1].frame + 1)
            return fail(STATUS_FILE, "%s needs one file for each frame, but %s follows %s", pattern,
                        files[i].name, files[i - 1].name);
    if (!json_get(cache, "start"))
        cJSON_AddNumberToObject(cache, "start", files[0].frame);
    cJSON *sequence = cJSON_AddArrayToObject(cache, "sequence");
    Status status = STATUS_OK;
    for (guint i = 0; !status && i < listed->len; i++) {
        g_autofree char *path = g_build_filename(folder, files[i].name, NULL);
        cJSON *entry = cJSON_CreateObject();
        json_append(sequence, entry);
        watched_add_file(path);
        status = add_file(sink, path, entry);
    }
    return status;
}

typedef struct {
    AssetSink sink;
    const cJSON *request;
    const char *folder;
    cJSON *space;
} Replacing;

static Status add_scene(const Replacing *replacing, const char *path, cJSON *reference)
{
    g_autoptr(GBytes) asset = NULL;
    if (strcmp(reference->string, "cache") == 0 &&
        !json_get(json_get(replacing->request, "inputs"), "cache"))
        return fail(STATUS_REFUSED,
                    "%s holds its own animation: give it as the input, not as a cache", path);
    Status status = scene_read(path, replacing->request, reference, replacing->space, &asset);
    return status ? status : add_bytes(replacing->sink, asset, reference);
}

static Status replace_file(const Replacing *replacing, cJSON *reference)
{
    const char *name = text_at(reference, "file");
    if (json_get(reference, "asset"))
        return fail(STATUS_REFUSED, "%s: give `file` or `asset`, not both", name);
    if (strpbrk(name, "\b\f\n\r\t"))
        return fail(STATUS_REFUSED,
                    "the file name \"%s\" holds a control character; in JSON, a backslash must be "
                    "doubled",
                    name);
    /* For a studio's USD resolver. */
    bool is_address = g_uri_peek_scheme(name) && strstr(name, ":/");
    g_autofree char *path = g_path_is_absolute(name) || is_address
                                ? g_strdup(name)
                                : g_build_filename(replacing->folder, name, NULL);
    watched_add_file(path);
    g_autofree char *extension = file_extension(path);
    /* The entries of a sequence take its format. */
    if (reference->string && !json_get(reference, "format"))
        cJSON_AddStringToObject(reference, "format", extension);
    cJSON_DeleteItemFromObjectCaseSensitive(reference, "file");
    if (reference->string && scene_is_input(text_at(reference, "format")))
        return add_scene(replacing, path, reference);
    bool is_sequence = g_strcmp0(reference->string, "cache") == 0 && frame_placeholder(path) &&
                       !g_file_test(path, G_FILE_TEST_EXISTS);
    return (is_sequence ? add_sequence : add_file)(replacing->sink, path, reference);
}

static Status replace_files_within(const Replacing *replacing, cJSON *value)
{
    Status status = STATUS_OK;
    for (cJSON *child = value->child; child && !status; child = child->next) {
        status = replace_files_within(replacing, child);
        if (!status && cJSON_IsString(json_get(child, "file")))
            status = replace_file(replacing, child);
    }
    return status;
}

Status replace_files(AssetSink sink, cJSON *request, const char *folder, cJSON *space)
{
    cJSON *inputs = cJSON_GetObjectItemCaseSensitive(request, "inputs");
    return inputs ? replace_files_within(&(Replacing){sink, request, folder, space}, inputs)
                  : STATUS_OK;
}
