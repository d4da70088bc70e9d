#include "base/error.h"

#include "base/text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Messages quote users' files, and may be cut in the middle of a character. */
static void make_valid(char *text)
{
    size_t length = strlen(text);
    for (size_t at = text_valid_prefix(text, length); at < length;) {
        text[at] = '?';
        at += text_valid_prefix(text + at, length - at);
    }
}

/* Whatever does not fit is lost from the end. */
static void prepend(char *text, size_t capacity, const char *front)
{
    size_t front_length = strnlen(front, capacity - 1);
    size_t kept = strnlen(text, capacity - 1 - front_length);
    memmove(text + front_length, text, kept);
    memcpy(text, front, front_length);
    text[front_length + kept] = '\0';
    make_valid(text);
}

bool error_set(Error *error, ErrorCode code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    error_set_list(error, code, format, arguments);
    va_end(arguments);
    return false;
}

bool error_set_list(Error *error, ErrorCode code, const char *format, va_list arguments)
{
    /* Through a copy, so that an argument may be the message being replaced. */
    Error fresh = {.code = code};
    vsnprintf(fresh.message, sizeof fresh.message, format, arguments);
    make_valid(fresh.message);
    *error = fresh;
    return false;
}

bool error_within(Error *error, const char *key)
{
    char step[sizeof error->pointer] = "/";
    size_t length = 1;
    for (; *key && length + 2 < sizeof step; key++) {
        if (*key == '~' || *key == '/') {
            step[length++] = '~';
            step[length++] = *key == '~' ? '0' : '1';
        } else {
            step[length++] = *key;
        }
    }
    prepend(error->pointer, sizeof error->pointer, step);
    return false;
}

bool error_within_index(Error *error, size_t index)
{
    char key[24];
    snprintf(key, sizeof key, "%zu", index);
    return error_within(error, key);
}

bool error_prefix(Error *error, const char *format, ...)
{
    char front[sizeof error->message / 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(front, sizeof front, format, arguments);
    va_end(arguments);
    prepend(error->message, sizeof error->message, ": ");
    prepend(error->message, sizeof error->message, front);
    return false;
}

bool error_from_errno(Error *error, const char *action)
{
    int number = errno;
    char spare[128];
    return error_set(error, number == ENOSPC || number == EDQUOT ? ERROR_NO_SPACE : ERROR_IO,
                     "%s: %s", action, strerror_r(number, spare, sizeof spare));
}
