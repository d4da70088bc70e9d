#include "common/reuse_files.h"

#include "common/plumbing.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* An owner's name is any text, and some file systems fold case. */
char *reuse_files_folder(const char *root, const char *owner)
{
    char digest[DIGEST_SIZE];
    digest_of(owner, strlen(owner), digest);
    return g_build_filename(root, digest, NULL);
}

typedef struct {
    char *path;
    int64_t size;
    double idle;
} Entry;

static void clear_entry(void *entry)
{
    g_free(((Entry *)entry)->path);
}

static int longest_idle_first(const void *a, const void *b)
{
    double one = ((const Entry *)a)->idle, other = ((const Entry *)b)->idle;
    return (one < other) - (one > other);
}

static bool is_too_old(const char *name, double idle, const ReuseLimits *limits)
{
    return (limits->idle_seconds && idle > limits->idle_seconds) ||
           (limits->temporary_seconds && idle > limits->temporary_seconds &&
            g_str_has_prefix(name, "partial-"));
}

/* Removes what is too old or not wanted, and lists the rest. */
static void visit(const char *folder, bool is_wanted, const ReuseLimits *limits, GArray *entries)
{
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    double now = (double)g_get_real_time() * 1e-6;
    for (const char *name = NULL; files && (name = g_dir_read_name(files));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        struct stat file;
        if (lstat(path, &file) != 0)
            continue;
        double idle = now - (double)file.st_mtim.tv_sec - (double)file.st_mtim.tv_nsec * 1e-9;
        if (!is_wanted || is_too_old(name, idle, limits))
            unlink(path);
        else
            g_array_append_vals(entries, &(Entry){g_steal_pointer(&path), file.st_size, idle}, 1);
    }
    if (!is_wanted)
        rmdir(folder);
}

static GArray *survey(const char *root, const ReuseLimits *limits)
{
    g_autoptr(GHashTable) wanted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; limits->owners && i < limits->owners->len; i++)
        g_hash_table_add(wanted, reuse_files_folder(root, limits->owners->pdata[i]));
    GArray *entries = g_array_new(false, false, sizeof(Entry));
    g_array_set_clear_func(entries, clear_entry);
    g_autoptr(GDir) folders = g_dir_open(root, 0, NULL);
    for (const char *name = NULL; folders && (name = g_dir_read_name(folders));) {
        g_autofree char *folder = g_build_filename(root, name, NULL);
        if (strlen(name) == DIGEST_SIZE - 1)
            visit(folder, !limits->owners || g_hash_table_contains(wanted, folder), limits,
                  entries);
    }
    g_array_sort(entries, longest_idle_first);
    return entries;
}

static bool remove_oldest(const GArray *entries, int64_t bytes)
{
    int64_t freed = 0;
    for (guint i = 0; i < entries->len && freed < bytes; i++) {
        const Entry *entry = &g_array_index(entries, Entry, i);
        freed += unlink(entry->path) == 0 ? entry->size : 0;
    }
    return freed > 0;
}

void reuse_files_sweep(const char *root, const ReuseLimits *limits)
{
    g_autoptr(GArray) entries = survey(root, limits);
    int64_t total = 0;
    for (guint i = 0; i < entries->len; i++)
        total += g_array_index(entries, Entry, i).size;
    remove_oldest(entries, total - limits->bytes);
}

bool reuse_files_release(const char *root, int64_t bytes)
{
    g_autoptr(GArray) entries = survey(root, &(ReuseLimits){0});
    return remove_oldest(entries, bytes);
}
