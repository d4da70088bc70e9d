#include "client/cli/local/early_writer.h"

#include <errno.h>
#include <glib.h>
#include <unistd.h>

/* Less is not worth a sync of its own. */
#define LEAST_BYTES_AT_ONCE ((size_t)1 << 20)

/* What does not vary counts as the frame before the first. */
#define NOTHING (-1)

struct EarlyWriter {
    SafetensorsLayout layout;
    int file, frames;
    size_t frame_bytes;
    GThread *thread;
    GMutex lock;
    GCond changed;
    int made, taken; /* frames */
    bool is_ending;
    int failure; /* the thread's errno */
};

/* Returns 0, or errno. */
static int write_at(int file, const uint8_t *data, size_t size, size_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t written =
            TEMP_FAILURE_RETRY(pwrite(file, data + done, size - done, (off_t)(offset + done)));
        if (written < 0)
            return errno;
        done += (size_t)written;
    }
    return 0;
}

static int write_frames(const EarlyWriter *writer, const SafetensorsLayout *layout, int first,
                        int end)
{
    size_t offset = layout->header.size;
    int failure = 0;
    int first_keyed = MAX(first, 0);
    for (int i = 0; i < layout->count && !failure; i++) {
        Bytes bytes = layout->tensors[i].bytes;
        size_t each = bytes.size / (size_t)writer->frames, from = each * (size_t)first_keyed;
        if (layout->tensors[i].is_keyed)
            failure = write_at(writer->file, bytes.data + from, each * (size_t)(end - first_keyed),
                               offset + from);
        else if (first == NOTHING)
            failure = write_at(writer->file, bytes.data, bytes.size, offset);
        offset += bytes.size;
    }
    return failure;
}

static bool has_enough(const EarlyWriter *writer)
{
    return writer->taken == NOTHING
               ? writer->layout.size >= LEAST_BYTES_AT_ONCE
               : (size_t)(writer->made - writer->taken) * writer->frame_bytes >=
                     LEAST_BYTES_AT_ONCE;
}

static bool take_frames(EarlyWriter *writer, int *first, int *end)
{
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&writer->lock);
    while (!writer->is_ending && !has_enough(writer))
        g_cond_wait(&writer->changed, &writer->lock);
    if (writer->is_ending)
        return false;
    *first = writer->taken;
    *end = writer->taken = writer->made;
    return true;
}

static void *write_as_made(void *data)
{
    EarlyWriter *writer = data;
    for (int first, end; !writer->failure && take_frames(writer, &first, &end);) {
        writer->failure = write_frames(writer, &writer->layout, first, end);
        if (!writer->failure && fdatasync(writer->file) != 0)
            writer->failure = errno;
    }
    return NULL;
}

EarlyWriter *early_writer_start(const Result *result, int file, Arena *arena)
{
    EarlyWriter *writer = g_new0(EarlyWriter, 1);
    Error kept_by_the_arena;
    writer->file = file;
    writer->taken = NOTHING;
    writer->frames = result->frames.count;
    if (!safetensors_lay_out(result, arena, &writer->layout, &kept_by_the_arena))
        return writer;
    for (int i = 0; i < writer->layout.count; i++)
        if (writer->layout.tensors[i].is_keyed)
            writer->frame_bytes += writer->layout.tensors[i].bytes.size / (size_t)writer->frames;
    writer->thread = g_thread_try_new("writer", write_as_made, writer, NULL);
    return writer;
}

void early_writer_offer(EarlyWriter *writer, int frames)
{
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&writer->lock);
    writer->made = frames;
    if (has_enough(writer))
        g_cond_signal(&writer->changed);
}

static void join(EarlyWriter *writer)
{
    if (writer->thread)
        g_thread_join(g_steal_pointer(&writer->thread));
}

bool early_writer_finish(EarlyWriter *writer, const SafetensorsLayout *layout, Error *error)
{
    g_mutex_lock(&writer->lock);
    writer->is_ending = true;
    g_cond_signal(&writer->changed);
    g_mutex_unlock(&writer->lock);
    /* Reports that outgrow the header's padding move everything. */
    bool has_moved = layout->header.size != writer->layout.header.size;
    if (has_moved)
        join(writer);
    int failure = write_frames(writer, layout, has_moved ? NOTHING : writer->taken, writer->frames);
    failure =
        failure ? failure : write_at(writer->file, layout->header.data, layout->header.size, 0);
    /* Beside the thread's last sync, rather than after it. */
    if (!failure && fdatasync(writer->file) != 0)
        failure = errno;
    join(writer);
    errno = failure ? failure : writer->failure;
    bool ok = !errno || error_from_errno(error, "writing the result");
    g_free(writer);
    return ok;
}
