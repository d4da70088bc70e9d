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

/* One end of a socket. It never blocks on a peer that has stopped, even in the middle of a message,
 * so whoever watches that peer can go on watching. */
typedef struct {
    int socket;
    GString *outgoing, *incoming;
    size_t sent;
} Channel;

Channel channel_open(int socket);
void channel_close(Channel *channel);

/* Both fail if the peer has gone. What cannot be sent at once is sent while listening. */
bool channel_post(Channel *channel, const Message *message);

/* Waits up to `seconds`, and leaves the message empty if no whole one has come. */
bool channel_listen(Channel *channel, double seconds, Message *message);
