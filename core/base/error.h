/* What went wrong, and where in the request. Fallible functions return false and take this last. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))

typedef enum {
    ERROR_NONE,
    /* The caller's fault. */
    ERROR_MALFORMED, /* not JSON, or a bad query */
    ERROR_INVALID,   /* well formed, but wrong */
    ERROR_NOT_FOUND,
    ERROR_TOO_LARGE, /* past a stated limit or the memory cap */
    /* Ours. */
    ERROR_DEVICE,
    ERROR_NO_SPACE,
    ERROR_IO,
    ERROR_INTERNAL,
} ErrorCode;

typedef struct {
    ErrorCode code;
    char pointer[512]; /* RFC 6901, into the request */
    char message[768]; /* valid UTF-8, whatever was quoted into it */
} Error;

/* All of these return false, so that a failure is one statement. */

/* Starts an error with an empty pointer. */
bool error_set(Error *error, ErrorCode code, const char *format, ...) PRINTF_LIKE(3, 4);
bool error_set_list(Error *error, ErrorCode code, const char *format, va_list arguments)
    PRINTF_LIKE(3, 0);

/* The pointer is built while unwinding: each caller puts its own key or index in front. */
bool error_within(Error *error, const char *key);
bool error_within_index(Error *error, size_t index);

/* Puts "TEXT: " in front of the message. */
bool error_prefix(Error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* Reports errno after `action`: ERROR_NO_SPACE for a full disk, otherwise ERROR_IO. */
bool error_from_errno(Error *error, const char *action);
