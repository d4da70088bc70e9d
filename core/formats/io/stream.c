#include "formats/io/stream.h"

#include <errno.h>

#include <string.h>

#define FILE_BUFFER_SIZE 65536
#define FIRST_MEMORY_SIZE 4096

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "arrays are stored as they are in memory");

bool stream_open(Stream *stream, FILE *file, Arena *arena, Error *error)
{
    size_t capacity = file ? FILE_BUFFER_SIZE : FIRST_MEMORY_SIZE;
    char *buffer =
        file ? ARENA_UNFILLED(arena, char, capacity) : ARENA_ARRAY(arena, char, capacity);
    *stream = (Stream){file, arena, buffer, .capacity = capacity};
    return arena_ok(arena, error);
}

static void write_to_file(Stream *stream, const void *bytes, size_t size)
{
    errno = 0;
    if (!stream->failure && fwrite(bytes, 1, size, stream->file) != size)
        stream->failure = errno ? errno : EIO;
}

static bool grow(Stream *stream)
{
    char *larger = ARENA_ARRAY(stream->arena, char, 2 * stream->capacity);
    if (!larger)
        return false;
    stream->buffer = memcpy(larger, stream->buffer, stream->used);
    stream->capacity *= 2;
    return true;
}

void stream_make_room(Stream *stream)
{
    if (stream->file) {
        write_to_file(stream, stream->buffer, stream->used);
    } else if (!stream->discards) {
        if (grow(stream))
            return;
        stream->failure = ENOMEM;
    }
    stream->used = 0;
}

bool stream_finish(Stream *stream, Error *error)
{
    if (!arena_ok(stream->arena, error))
        return false;
    if (!stream->file)
        return true;
    stream_make_room(stream);
    errno = stream->failure;
    if (stream->failure || fflush(stream->file) != 0)
        return error_from_errno(error, "writing the result");
    return true;
}

void stream_bytes(Stream *stream, const void *bytes, size_t size)
{
    if (stream->file && size >= stream->capacity) {
        stream_make_room(stream);
        write_to_file(stream, bytes, size);
        return;
    }
    while (stream->capacity - stream->used < size && !stream->failure)
        stream_make_room(stream);
    if (stream->failure || size == 0)
        return;
    memcpy(stream->buffer + stream->used, bytes, size);
    stream->used += size;
}

void stream_text(Stream *stream, const char *text)
{
    stream_bytes(stream, text, strlen(text));
}

void stream_double(Stream *stream, double value)
{
    const char *end = decimal_from_double(stream_cursor(stream), value);
    stream->used = (size_t)(end - stream->buffer);
}

void stream_format_list(Stream *stream, const char *format, va_list arguments)
{
    char text[1024];
    (void)vsnprintf(text, sizeof text, format, arguments);
    stream_text(stream, text);
}

void stream_format(Stream *stream, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    stream_format_list(stream, format, arguments);
    va_end(arguments);
}

void stream_element(Stream *stream, const Array *array, int key, int element)
{
    size_t first = (size_t)element * (size_t)array->width;
    for (int i = 0; i < array->width; i++) {
        if (i)
            stream_char(stream, ',');
        if (array->type == VALUE_FLOAT)
            stream_float(stream, array_floats(array, key)[first + i]);
        else
            stream_integer(stream, array_ints(array, key)[first + i]);
    }
}

void stream_json_string(Stream *stream, const char *text)
{
    stream_char(stream, '"');
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            stream_char(stream, '\\');
        if ((unsigned char)*text < ' ')
            stream_format(stream, "\\u%04x", *text);
        else
            stream_char(stream, *text);
    }
    stream_char(stream, '"');
}

void stream_json_floats(Stream *stream, const char *key, const void *floats, int count)
{
    stream_json_key(stream, key, false);
    stream_char(stream, '[');
    stream_element(stream, &(Array){VALUE_FLOAT, 1, count, .data = (void *)floats}, 0, 0);
    stream_char(stream, ']');
}

void stream_json_frames(Stream *stream, Frames frames)
{
    stream_char(stream, '[');
    for (int i = 0; i < frames.count; i++) {
        if (i)
            stream_char(stream, ',');
        stream_double(stream, frames.at[i]);
    }
    stream_char(stream, ']');
}

void stream_json_key(Stream *stream, const char *key, bool is_first)
{
    if (!is_first)
        stream_char(stream, ',');
    stream_json_string(stream, key);
    stream_char(stream, ':');
}
