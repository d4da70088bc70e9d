#include "compute/feed.h"

#include "compute/crew.h"

#include <math.h>
#include <string.h>

static size_t sample_bytes(const Feed *feed)
{
    return array_sample_bytes(&feed->array);
}

static void *spare_sample(const Feed *feed, int index)
{
    return (char *)feed->spare + (size_t)index * sample_bytes(feed);
}

static void sample_into_spare(const Feed *feed, int index, double frame)
{
    void *place = spare_sample(feed, index);
    const void *values = array_view(&feed->array, feed->type, frame, place);
    if (values != place)
        memcpy(place, values, sample_bytes(feed));
}

static Buffer *upload_plain(Feed *feed, Arena *arena)
{
    size_t bytes = sample_bytes(feed) * (size_t)feed->capacity;
    if (feed->capacity == 1 && feed->array.type == feed->type)
        return device_input(feed->device, feed->array.data, bytes);
    feed->spare = arena_unfilled(arena, bytes, 1);
    for (int i = 0; feed->spare && i < feed->capacity; i++)
        sample_into_spare(feed, i, 0);
    return device_input(feed->device, feed->spare, bytes);
}

Feed feed_new(Device *device, Arena *arena, const Array *array, ValueType type, int capacity)
{
    Feed feed = {device, array ? *array : (Array){0}, type, capacity, .held_frame = NAN};
    if (sample_bytes(&feed) == 0) {
        feed.buffer = device_scratch(device, sizeof(float));
    } else if (!feed.array.keys.count) {
        feed.buffer = upload_plain(&feed, arena);
    } else {
        feed.spare = arena_unfilled(arena, sample_bytes(&feed), (size_t)capacity);
        feed.buffer = device_output(device, feed.spare, sample_bytes(&feed) * (size_t)capacity);
    }
    return feed;
}

static Buffer *find_on_device(const Feed *feed, double frame, size_t *offset)
{
    ArraySource *source = feed->array.source;
    if (!source || feed->array.type != feed->type)
        return NULL;
    return source->on_device(source, array_find_key(&feed->array, frame), crew_leader(feed->device),
                             offset);
}

/* How many frames from `first` on lie one after another in one buffer. */
static int find_run(const Feed *feed, Frames frames, int first, Buffer **buffer, size_t *offset)
{
    *buffer = find_on_device(feed, frames.at[first], offset);
    int count = 1;
    for (size_t next = 0; *buffer && first + count < frames.count; count++)
        if (find_on_device(feed, frames.at[first + count], &next) != *buffer ||
            next != *offset + (size_t)count * sample_bytes(feed))
            break;
    return count;
}

static Buffer *gather_on_device(Feed *feed, Frames frames)
{
    size_t bytes = sample_bytes(feed);
    for (int first = 0, count; first < frames.count; first += count) {
        Buffer *from = NULL;
        size_t offset = 0;
        count = find_run(feed, frames, first, &from, &offset);
        if (from && count == frames.count && offset == 0)
            return from;
        if (first == 0)
            device_move(feed->device, feed->buffer, feed->spare);
        if (from) {
            device_copy(feed->device, feed->buffer, first * bytes, from, offset, count * bytes);
        } else {
            sample_into_spare(feed, first, frames.at[first]);
            device_upload_part(feed->device, feed->buffer, first * bytes, bytes);
        }
    }
    return feed->buffer;
}

/* The numbers as they are stored, if that is how the buffer would hold them. */
static const void *find_stored(const Feed *feed, Frames frames)
{
    Frames keys = feed->array.source ? *feed->array.source->keys : feed->array.keys;
    int first = frames_find(keys, frames.at[0]);
    if (frames.count != feed->capacity || feed->array.type != feed->type || first < 0 ||
        first + frames.count > keys.count)
        return NULL;
    for (int i = 1; i < frames.count; i++)
        if (keys.at[first + i] != frames.at[i] ||
            array_key(&feed->array, first + i) !=
                (char *)array_key(&feed->array, first) + i * sample_bytes(feed))
            return NULL;
    return array_key(&feed->array, first);
}

static Buffer *upload(Feed *feed, Frames frames)
{
    const void *stored = find_stored(feed, frames);
    for (int i = 0; !stored && i < frames.count; i++)
        sample_into_spare(feed, i, frames.at[i]);
    device_move(feed->device, feed->buffer, stored ? (void *)stored : feed->spare);
    device_upload_part(feed->device, feed->buffer, 0, frames.count * sample_bytes(feed));
    return feed->buffer;
}

Buffer *feed_frames(Feed *feed, Frames frames)
{
    size_t offset = 0;
    if (!feed->buffer || !feed->spare || !feed->array.keys.count ||
        (frames.count == 1 && frames.at[0] == feed->held_frame))
        return feed->buffer;
    /* A source's memory is used again for other frames, so what it gave is not held. */
    feed->held_frame = frames.count == 1 && !feed->array.source ? frames.at[0] : (double)NAN;
    return find_on_device(feed, frames.at[0], &offset) ? gather_on_device(feed, frames)
                                                       : upload(feed, frames);
}

Buffer *feed_frame(Feed *feed, double frame)
{
    return feed_frames(feed, (Frames){1, &frame});
}

Feed feed_twin(const Feed *feed, Device *hand, Arena *arena)
{
    return feed->device ? feed_new(hand, arena, &feed->array, feed->type, feed->capacity) : *feed;
}
