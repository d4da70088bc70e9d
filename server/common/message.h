/* What the daemon and its workers say to each other over a socket: a small JSON head, and blobs.
 * Both ends are the same program, so the framing is in the machine's own layout. */
#pragma once

#include "common/blob.h"

typedef struct {
    cJSON *head;
    GArray *blobs;
} Message;

/* The head is {"type": TYPE}. */
Message message_new(const char *type);
bool message_is(const Message *message, const char *type);
void message_clear(Message *message);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Message, message_clear)

/* The body of a blob in the message, or NULL. */
const char *message_text(const Message *message, const char *id);

/* Both block, and fail if the other end has gone or the socket's own timeout passes. */
bool message_send(int socket, const Message *message);
bool message_receive(int socket, Message *message);
