#include "job/reuse/file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>
#include <xxhash.h>

#define ALIGNMENT 64
/* About a third of what writing and reading back through the page cache reach, so that keeping
 * costs a first job little and always saves a later one. */
#define BYTES_PER_SECOND 500e6
#define SECONDS_PER_FILE 2e-3
#define MOST_OF_BUDGET 8

bool reuse_pays(const ReuseFolder *folder, double seconds, double bytes)
{
    return folder->path &&
           (folder->keeps_all || seconds >= SECONDS_PER_FILE + bytes / BYTES_PER_SECOND);
}

size_t reuse_most_bytes(const Budget *budget)
{
    return budget->limit / MOST_OF_BUDGET;
}

static bool name_file(const ReuseFolder *folder, ReuseKey key, char path[PATH_MAX])
{
    return folder->path && snprintf(path, PATH_MAX, "%s/%016" PRIx64 "%016" PRIx64, folder->path,
                                    key.high, key.low) < PATH_MAX;
}

/* It depends on the key too, so that a file under another's name counts as damaged. */
static XXH128_hash_t checksum(const void *data, size_t bytes, ReuseKey key)
{
    return XXH3_128bits_withSeed(data, bytes, key.low ^ key.high);
}

size_t reuse_reserve(ReuseWriter *writer, size_t bytes)
{
    size_t offset = (writer->size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    writer->size = offset + bytes;
    return offset;
}

/* Only once there is something to keep, which most brief jobs never have. */
static void make_folder(const ReuseFolder *folder)
{
    char parent[PATH_MAX];
    (void)snprintf(parent, sizeof parent, "%s", folder->path);
    mkdir(dirname(parent), 0770);
    mkdir(folder->path, 0770);
}

static bool open_temporary(ReuseWriter *writer)
{
    if (snprintf(writer->temporary, PATH_MAX, "%s/partial-XXXXXX", writer->folder->path) >=
        PATH_MAX)
        return false;
    make_folder(writer->folder);
    int file = mkostemp(writer->temporary, O_CLOEXEC);
    writer->file = file > 0 ? file : 0;
    return file > 0;
}

static bool has_room(const ReuseWriter *writer, size_t bytes)
{
    struct statvfs disk;
    return fstatvfs(writer->file, &disk) == 0 &&
           (uint64_t)disk.f_bavail * disk.f_frsize >= writer->folder->min_free + bytes;
}

void reuse_write(ReuseWriter *writer, size_t offset, const void *data, size_t bytes)
{
    if (writer->failed || (!writer->file && !open_temporary(writer)) || !has_room(writer, bytes))
        reuse_abandon(writer);
    for (size_t done = 0; !writer->failed && done < bytes;) {
        ssize_t written =
            pwrite(writer->file, (const char *)data + done, bytes - done, (off_t)(offset + done));
        if (written <= 0)
            reuse_abandon(writer);
        done += (size_t)written;
    }
}

size_t reuse_append(ReuseWriter *writer, const void *data, size_t bytes)
{
    size_t offset = reuse_reserve(writer, bytes);
    reuse_write(writer, offset, data, bytes);
    return offset;
}

/* Not synced: a file that a power cut spoils fails its checksum. */
void reuse_commit(ReuseWriter *writer, ReuseKey key)
{
    char path[PATH_MAX];
    void *data = MAP_FAILED;
    if (!writer->failed && writer->file && ftruncate(writer->file, (off_t)writer->size) == 0)
        data = mmap(NULL, writer->size, PROT_READ, MAP_SHARED | MAP_POPULATE, writer->file, 0);
    if (data != MAP_FAILED) {
        XXH128_hash_t sum = checksum(data, writer->size, key);
        munmap(data, writer->size);
        reuse_write(writer, writer->size, &sum, sizeof sum);
        if (!writer->failed && name_file(writer->folder, key, path) &&
            rename(writer->temporary, path) == 0)
            writer->temporary[0] = '\0';
    }
    reuse_abandon(writer);
}

void reuse_abandon(ReuseWriter *writer)
{
    if (writer->file) {
        close(writer->file);
        if (writer->temporary[0])
            unlink(writer->temporary);
    }
    writer->file = 0;
    writer->failed = true;
}

static bool read_checked(FILE *file, ReuseKey key, void *data, size_t bytes)
{
    XXH128_hash_t sum;
    return fread(data, 1, bytes, file) == bytes && fread(&sum, sizeof sum, 1, file) == 1 &&
           XXH128_isEqual(sum, checksum(data, bytes, key));
}

static Bytes read_open(FILE *file, const char *path, ReuseKey key, Arena *arena)
{
    const Budget *budget = arena->budget;
    struct stat about;
    if (fstat(fileno(file), &about) != 0 || (size_t)about.st_size < sizeof(XXH128_hash_t) ||
        (size_t)about.st_size + budget->used > 2 * reuse_most_bytes(budget))
        return (Bytes){0};
    ArenaMark mark = arena_mark(arena);
    size_t size = (size_t)about.st_size - sizeof(XXH128_hash_t);
    uint8_t *data = arena_unfilled(arena, size, 1);
    if (data && read_checked(file, key, data, size)) {
        futimens(fileno(file), NULL);
        return (Bytes){data, size};
    }
    if (data)
        unlink(path);
    arena_release(arena, mark);
    return (Bytes){0};
}

Bytes reuse_read(const ReuseFolder *folder, ReuseKey key, Arena *arena)
{
    char path[PATH_MAX];
    FILE *file = name_file(folder, key, path) ? fopen(path, "rbe") : NULL;
    if (!file)
        return (Bytes){0};
    Bytes bytes = read_open(file, path, key, arena);
    fclose(file);
    return bytes;
}
