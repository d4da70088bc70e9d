#include "common/blob.h"

#include "common/reuse_files.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>
#include <xxhash.h>

#define ROOM_CHECK_INTERVAL (1 << 20)

void blob_set_body(Blob *blob, const void *body, size_t size)
{
    blob->body = g_realloc(blob->body, size + 1);
    blob->size = size;
    if (size)
        memcpy(blob->body, body, size);
    blob->body[size] = 0;
}

void blob_set_sums(Blob *blob, Bytes sums)
{
    g_clear_pointer(&blob->sums, g_array_unref);
    blob->sums = g_array_new(false, false, sizeof(uint64_t));
    g_array_append_vals(blob->sums, sums.data, (guint)(sums.size / sizeof(uint64_t)));
}

void blob_add_sum(Blob *blob, uint64_t sum)
{
    uint64_t stored = GUINT64_TO_LE(sum);
    g_array_append_val(blob->sums, stored);
}

Bytes blob_sums(const Blob *blob)
{
    const GArray *sums = blob->sums;
    return sums ? (Bytes){(const uint8_t *)sums->data, sums->len * sizeof(uint64_t)} : (Bytes){0};
}

Blob blob_copy(const Blob *blob)
{
    Blob copy = *blob;
    copy.body = blob->body ? g_memdup2(blob->body, blob->size + 1) : NULL;
    copy.sums = blob->sums ? g_array_copy(blob->sums) : NULL;
    return copy;
}

void blob_clear(Blob *blob)
{
    g_clear_pointer(&blob->sums, g_array_unref);
    g_free(blob->body);
    *blob = (Blob){0};
}

static void clear_element(void *blob)
{
    blob_clear(blob);
}

GArray *blobs_new(void)
{
    GArray *blobs = g_array_new(false, true, sizeof(Blob));
    g_array_set_clear_func(blobs, clear_element);
    return blobs;
}

Blob *blobs_add(GArray *blobs, const char *id)
{
    g_array_set_size(blobs, blobs->len + 1);
    Blob *blob = &g_array_index(blobs, Blob, blobs->len - 1);
    COPY_TEXT(blob->id, id);
    return blob;
}

Blob *blobs_find(GArray *blobs, const char *id)
{
    for (guint i = 0; i < blobs->len; i++)
        if (g_str_equal(g_array_index(blobs, Blob, i).id, id))
            return &g_array_index(blobs, Blob, i);
    return NULL;
}

bool is_blob_name(const char *name)
{
    return strlen(name) == ID_SIZE - 1 && strspn(name, "0123456789abcdef") == ID_SIZE - 1;
}

int64_t file_stamp(int file)
{
    struct stat status;
    return fstat(file, &status) ? -1 : status.st_ctim.tv_sec * 1000000000 + status.st_ctim.tv_nsec;
}

static int open_in(const BlobFolder *folder, const char *name, int flags)
{
    g_autofree char *path = g_build_filename(folder->path, name, NULL);
    return open(path, flags | O_CLOEXEC, 0666);
}

int blob_open(const BlobFolder *folder, const char *name)
{
    return open_in(folder, name, O_RDONLY);
}

void blob_remove(const BlobFolder *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder->path, name, NULL);
    unlink(path);
}

bool blob_folder_has_room(const BlobFolder *folder, uint64_t size, Problem *problem)
{
    uint64_t available = 0, wanted = folder->min_free + size;
    do {
        struct statvfs disk;
        if (statvfs(folder->path, &disk) != 0)
            return problem_from_errno(problem, "reading the data folder");
        available = (uint64_t)disk.f_bavail * disk.f_frsize;
        if (available >= wanted)
            return true;
    } while (folder->reuse && reuse_files_release(folder->reuse, (int64_t)(wanted - available) +
                                                                     REUSE_MARGIN_BYTES));
    return problem_set(problem, 507,
                       "the server's disk is full: %.1f MiB are free, and %.1f MiB are kept in "
                       "reserve; delete jobs or make room",
                       (double)available / 1048576, (double)folder->min_free / 1048576);
}

void blob_writer_start(BlobWriter *writer, const BlobFolder *folder, const char *name)
{
    *writer = (BlobWriter){.folder = folder, .file = -1};
    COPY_TEXT(writer->blob.name, name);
    blob_set_body(&writer->blob, NULL, 0);
}

static void end_block(BlobWriter *writer)
{
    blob_add_sum(&writer->blob, XXH3_64bits_digest(writer->block));
    XXH3_64bits_reset(writer->block);
}

static void count_written(BlobWriter *writer, const uint8_t *data, size_t size)
{
    Blob *blob = &writer->blob;
    for (size_t part = 0; size; data += part, size -= part) {
        part = MIN(size, BLOB_BLOCK_BYTES - blob->size % BLOB_BLOCK_BYTES);
        XXH3_64bits_update(writer->block, data, part);
        blob->size += part;
        if (blob->size % BLOB_BLOCK_BYTES == 0)
            end_block(writer);
    }
}

static bool write_to_file(BlobWriter *writer, const uint8_t *data, size_t size)
{
    if (writer->blob.size + size > writer->room_until) {
        writer->room_until = writer->blob.size + size + ROOM_CHECK_INTERVAL;
        if (!blob_folder_has_room(writer->folder, size, &writer->problem))
            return false;
    }
    while (size) {
        ssize_t written = write(writer->file, data, size);
        if (written < 0 && errno == EINTR)
            continue;
        if (written < 0)
            return problem_from_errno(&writer->problem, "writing to the data folder");
        count_written(writer, data, (size_t)written);
        data += written;
        size -= (size_t)written;
    }
    return true;
}

static bool open_file(BlobWriter *writer, int flags)
{
    writer->block = XXH3_createState();
    if (XXH3_64bits_reset(writer->block) != XXH_OK)
        return problem_set(&writer->problem, 500, "out of memory");
    blob_set_sums(&writer->blob, (Bytes){0});
    writer->file = open_in(writer->folder, writer->blob.name, O_WRONLY | flags);
    return writer->file >= 0 ||
           problem_from_errno(&writer->problem, "creating a file in the data folder");
}

void blob_writer_adopt(BlobWriter *writer, const Bytes *parts, int count)
{
    g_clear_pointer(&writer->blob.body, g_free);
    bool is_open = open_file(writer, 0);
    for (int i = 0; is_open && i < count; i++)
        count_written(writer, parts[i].data, parts[i].size);
}

static bool spill_to_file(BlobWriter *writer)
{
    if (!open_file(writer, O_CREAT | O_EXCL))
        return false;
    g_autofree uint8_t *body = g_steal_pointer(&writer->blob.body);
    size_t size = writer->blob.size;
    writer->blob.size = 0;
    return write_to_file(writer, body, size);
}

bool blob_write(BlobWriter *writer, const void *data, size_t size)
{
    Blob *blob = &writer->blob;
    if (writer->problem.status)
        return false;
    if (!blob->body)
        return write_to_file(writer, data, size);
    if (blob->size + size > BLOB_INLINE_LIMIT)
        return spill_to_file(writer) && write_to_file(writer, data, size);
    blob->body = g_realloc(blob->body, blob->size + size + 1);
    memcpy(blob->body + blob->size, data, size);
    blob->size += size;
    blob->body[blob->size] = 0;
    return true;
}

/* The file's name must reach the disk as well as its bytes. */
static void sync_file(BlobWriter *writer)
{
    int folder = open_in(writer->folder, ".", O_RDONLY | O_DIRECTORY);
    if (folder < 0 || fsync(writer->file) != 0 || fsync(folder) != 0)
        problem_from_errno(&writer->problem, "saving to the data folder");
    if (folder >= 0)
        close(folder);
}

bool blob_writer_finish(BlobWriter *writer, bool durable, Blob *blob, Problem *problem)
{
    if (writer->file >= 0 && durable && !writer->folder->is_disposable && !writer->problem.status)
        sync_file(writer);
    if (writer->problem.status) {
        *problem = writer->problem;
        blob_writer_abandon(writer);
        return false;
    }
    if (writer->file >= 0) {
        if (writer->blob.size % BLOB_BLOCK_BYTES)
            end_block(writer);
        writer->blob.stamp = file_stamp(writer->file);
        close(writer->file);
    }
    writer->file = -1;
    COPY_TEXT(writer->blob.id, blob->id);
    *blob = writer->blob;
    writer->blob = (Blob){0};
    g_clear_pointer(&writer->block, XXH3_freeState);
    return true;
}

void blob_writer_abandon(BlobWriter *writer)
{
    if (writer->file >= 0) {
        close(writer->file);
        blob_remove(writer->folder, writer->blob.name);
    }
    writer->file = -1;
    g_clear_pointer(&writer->block, XXH3_freeState);
    blob_clear(&writer->blob);
}
