#include "common/blob.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define ROOM_CHECK_INTERVAL (1 << 20)

void blob_set_body(Blob *blob, const void *body, size_t size)
{
    blob->body = g_realloc(blob->body, size + 1);
    blob->size = size;
    if (size)
        memcpy(blob->body, body, size);
    blob->body[size] = 0;
}

void blob_clear(Blob *blob)
{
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
    struct statvfs disk;
    if (statvfs(folder->path, &disk) != 0)
        return problem_from_errno(problem, "reading the data folder");
    uint64_t available = (uint64_t)disk.f_bavail * disk.f_frsize;
    if (available >= folder->min_free + size)
        return true;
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
        data += written;
        size -= (size_t)written;
        writer->blob.size += (uint64_t)written;
    }
    return true;
}

static bool spill_to_file(BlobWriter *writer)
{
    writer->file = open_in(writer->folder, writer->blob.name, O_WRONLY | O_CREAT | O_EXCL);
    if (writer->file < 0)
        return problem_from_errno(&writer->problem, "creating a file in the data folder");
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
    if (writer->file >= 0 && durable && !writer->problem.status)
        sync_file(writer);
    if (writer->problem.status) {
        *problem = writer->problem;
        blob_writer_abandon(writer);
        return false;
    }
    if (writer->file >= 0)
        close(writer->file);
    writer->file = -1;
    COPY_TEXT(blob->name, writer->blob.name);
    blob->size = writer->blob.size;
    blob->body = g_steal_pointer(&writer->blob.body);
    return true;
}

void blob_writer_abandon(BlobWriter *writer)
{
    if (writer->file >= 0) {
        close(writer->file);
        blob_remove(writer->folder, writer->blob.name);
    }
    writer->file = -1;
    blob_clear(&writer->blob);
}
