#include "common/message.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>

/* Far above any real message; it guards against a worker whose memory is corrupt. */
#define MESSAGE_MAX_BYTES ((uint64_t)3 << 30)

/* A message is its size in bytes, then parts, each followed by its body. The first is the head. */
typedef struct {
    uint64_t size;
    char id[DIGEST_SIZE];
    char name[ID_SIZE];
    uint8_t has_body;
} Part;

Message message_new(const char *type)
{
    Message message = {cJSON_CreateObject(), blobs_new()};
    cJSON_AddStringToObject(message.head, "type", type);
    return message;
}

bool message_is(const Message *message, const char *type)
{
    return g_str_equal(field_text(message->head, "type", ""), type);
}

void message_clear(Message *message)
{
    cJSON_Delete(message->head);
    if (message->blobs)
        g_array_unref(message->blobs);
    *message = (Message){0};
}

const char *message_text(const Message *message, const char *id)
{
    const Blob *blob = blobs_find(message->blobs, id);
    return blob ? (const char *)blob->body : NULL;
}

static void append_part(GString *wire, const Blob *blob)
{
    Part part;
    memset(&part, 0, sizeof part);
    part.size = blob->size;
    part.has_body = blob->body != NULL;
    COPY_TEXT(part.id, blob->id);
    COPY_TEXT(part.name, blob->name);
    g_string_append_len(wire, (const char *)&part, sizeof part);
    if (blob->body)
        g_string_append_len(wire, (const char *)blob->body, (gssize)blob->size);
}

static bool transfer(int socket, char *data, size_t size, bool sending)
{
    while (size) {
        ssize_t moved =
            sending ? send(socket, data, size, MSG_NOSIGNAL) : recv(socket, data, size, 0);
        if (moved < 0 && errno == EINTR)
            continue;
        if (moved <= 0)
            return false;
        data += moved;
        size -= (size_t)moved;
    }
    return true;
}

bool message_send(int socket, const Message *message)
{
    g_autofree char *head = cJSON_PrintUnformatted(message->head);
    if (!head)
        return false;
    g_autoptr(GString) wire = g_string_set_size(g_string_sized_new(2048), sizeof(uint64_t));
    append_part(wire, &(Blob){.size = strlen(head), .body = (uint8_t *)head});
    for (guint i = 0; i < message->blobs->len; i++)
        append_part(wire, &g_array_index(message->blobs, Blob, i));
    uint64_t size = wire->len - sizeof size;
    memcpy(wire->str, &size, sizeof size);
    return transfer(socket, wire->str, wire->len, true);
}

static bool read_parts(const char *at, const char *end, GArray *blobs)
{
    while (at < end) {
        Part part;
        if ((size_t)(end - at) < sizeof part)
            return false;
        memcpy(&part, at, sizeof part);
        at += sizeof part;
        if (part.has_body && part.size > (size_t)(end - at))
            return false;
        part.id[DIGEST_SIZE - 1] = part.name[ID_SIZE - 1] = 0;
        Blob *blob = blobs_add(blobs, part.id);
        COPY_TEXT(blob->name, part.name);
        blob->size = part.size;
        if (part.has_body) {
            blob_set_body(blob, at, part.size);
            at += part.size;
        }
    }
    return true;
}

bool message_receive(int socket, Message *message)
{
    message_clear(message);
    message->blobs = blobs_new();
    uint64_t size = 0;
    if (!transfer(socket, (char *)&size, sizeof size, false) || size > MESSAGE_MAX_BYTES)
        return false;
    g_autofree char *wire = g_try_malloc(size);
    if (!wire || !transfer(socket, wire, size, false) ||
        !read_parts(wire, wire + size, message->blobs))
        return false;
    message->head = parse_own_json(message_text(message, ""));
    return message->head != NULL;
}
