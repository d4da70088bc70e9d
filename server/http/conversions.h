/* Recent conversions, by their tags, so that many render nodes asking for one file, or one client
 * resuming it, cost one conversion. Their files are open but unlinked, so none outlasts the daemon.
 * Thread-safe. */
#pragma once

#include "common/blob.h"

/* Owns the blob's body, or else the descriptor. */
typedef struct {
    Blob blob;
    int file;
} Content;

#define NO_CONTENT ((Content){.file = -1})

void content_clear(Content *content);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Content, content_clear)

typedef struct Conversions Conversions;

Conversions *conversions_new(double max_bytes);
void conversions_free(Conversions *conversions);

/* Gives a copy, first waiting if it is being made. After false the caller makes it, and must then
 * call conversions_put(), with NULL if that failed. */
bool conversions_get(Conversions *conversions, const char *tag, Content *content);
void conversions_put(Conversions *conversions, const char *tag, const Content *content);

/* Drops those that have not been asked for in this long. */
void conversions_expire(Conversions *conversions, double seconds);
