#include "formats/safetensors/early_writer.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* What does not vary counts as the frame before the first. */
#define NOTHING (-1)

struct EarlyWriter {
    SafetensorsLayout layout;
    int file, frames;
    size_t frame_bytes;
    pthread_t thread;
    bool has_failed; /* the thread's own, until it is joined */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    int made, taken; /* frames */
    bool is_ending;
};

static bool write_at(int file, const uint8_t *data, size_t size, size_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t written =
            TEMP_FAILURE_RETRY(pwrite(file, data + done, size - done, (off_t)(offset + done)));
        if (written <= 0)
            return false;
        done += (size_t)written;
    }
    return true;
}

static bool write_frames(const EarlyWriter *writer, const SafetensorsLayout *layout, int first,
                         int end)
{
    size_t offset = layout->header.size, first_keyed = first == NOTHING ? 0 : (size_t)first;
    bool ok = true;
    for (int i = 0; ok && i < layout->count; i++) {
        Bytes bytes = layout->tensors[i].bytes;
        size_t each = bytes.size / (size_t)writer->frames, from = each * first_keyed;
        if (layout->tensors[i].is_keyed)
            ok =
                write_at(writer->file, bytes.data + from, each * (size_t)end - from, offset + from);
        else if (first == NOTHING)
            ok = write_at(writer->file, bytes.data, bytes.size, offset);
        offset += bytes.size;
    }
    return ok;
}

/* Less is not worth a sync of its own. */
static bool has_enough(const EarlyWriter *writer)
{
    return writer->taken == NOTHING ||
           (size_t)(writer->made - writer->taken) * writer->frame_bytes >= SAFETENSORS_LARGE;
}

static bool take_frames(EarlyWriter *writer, int *first, int *end)
{
    pthread_mutex_lock(&writer->lock);
    while (!writer->is_ending && !has_enough(writer))
        pthread_cond_wait(&writer->changed, &writer->lock);
    bool goes_on = !writer->is_ending;
    *first = writer->taken;
    if (goes_on)
        *end = writer->taken = writer->made;
    pthread_mutex_unlock(&writer->lock);
    return goes_on;
}

static void *write_as_made(void *data)
{
    EarlyWriter *writer = data;
    for (int first = 0, end = 0; !writer->has_failed && take_frames(writer, &first, &end);)
        writer->has_failed =
            !write_frames(writer, &writer->layout, first, end) || fdatasync(writer->file) != 0;
    return NULL;
}

/* Claimed now, so that other writers see what is really left. */
static bool claim_room(int file, size_t size, uint64_t min_free)
{
    struct statvfs disk;
    return fstatvfs(file, &disk) == 0 &&
           (uint64_t)disk.f_bavail * disk.f_frsize >= min_free + size &&
           fallocate(file, 0, 0, (off_t)size) == 0;
}

/* Laying out a small result only to find that it is small would be a tenth of a tiny job. */
static bool is_large(const Scene *scene)
{
    size_t bytes = 0;
    for (const SceneItem *item = scene->items; item < scene->items + scene->count; item++)
        for (int i = 0; i < geometry_array_count(&item->geometry); i++) {
            const Array *array = geometry_array(&item->geometry, i);
            bytes += array_sample_bytes(array) * (size_t)array_sample_count(array);
        }
    return bytes >= SAFETENSORS_LARGE;
}

EarlyWriter *early_writer_start(const Result *result, const char *folder, uint64_t min_free,
                                Arena *arena)
{
    EarlyWriter *writer = is_large(&result->geometry) ? ARENA_NEW(arena, EarlyWriter) : NULL;
    SafetensorsLayout layout;
    Error kept_by_the_arena;
    if (!writer || !safetensors_lay_out(result, arena, &layout, &kept_by_the_arena))
        return NULL;
    *writer = (EarlyWriter){layout,
                            open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666),
                            result->frames.count,
                            .lock = PTHREAD_MUTEX_INITIALIZER,
                            .changed = PTHREAD_COND_INITIALIZER,
                            .taken = NOTHING};
    if (writer->file < 0)
        return NULL;
    for (int i = 0; i < layout.count; i++)
        if (layout.tensors[i].is_keyed)
            writer->frame_bytes += layout.tensors[i].bytes.size / (size_t)writer->frames;
    if (claim_room(writer->file, layout.size, min_free) &&
        pthread_create(&writer->thread, NULL, write_as_made, writer) == 0)
        return writer;
    close(writer->file);
    return NULL;
}

void early_writer_offer(EarlyWriter *writer, int frames)
{
    if (!writer)
        return;
    pthread_mutex_lock(&writer->lock);
    writer->made = frames;
    if (has_enough(writer))
        pthread_cond_signal(&writer->changed);
    pthread_mutex_unlock(&writer->lock);
}

/* The thread finishes what it has taken. False if it was told before. */
static bool tell_to_end(EarlyWriter *writer)
{
    if (!writer || writer->is_ending)
        return false;
    pthread_mutex_lock(&writer->lock);
    writer->is_ending = true;
    pthread_cond_signal(&writer->changed);
    pthread_mutex_unlock(&writer->lock);
    return true;
}

bool early_writer_place(EarlyWriter *writer, const SafetensorsLayout *layout, const char *path)
{
    if (!tell_to_end(writer))
        return false;
    char nameless[32];
    (void)snprintf(nameless, sizeof nameless, "/proc/self/fd/%d", writer->file);
    /* Reports that outgrow the header's padding move everything. */
    bool ok = layout->header.size == writer->layout.header.size &&
              write_frames(writer, layout, writer->taken, writer->frames) &&
              write_at(writer->file, layout->header.data, layout->header.size, 0);
    pthread_join(writer->thread, NULL);
    ok = ok && !writer->has_failed &&
         linkat(AT_FDCWD, nameless, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
    bool is_synced = ok && fsync(writer->file) == 0;
    if (ok && !is_synced)
        unlink(path);
    close(writer->file);
    return is_synced;
}

void early_writer_abandon(EarlyWriter *writer)
{
    if (!tell_to_end(writer))
        return;
    pthread_join(writer->thread, NULL);
    close(writer->file);
}
