#include "base/text.h"

#include "lib/portable.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#define MAX_NAME_BYTES 200
#define MAX_COMPARED 48

/* The length of the character at `at`, or 0 if it is not well formed (RFC 3629). */
static size_t character_length(const unsigned char *at, size_t left)
{
    if (at[0] < 0x80)
        return 1;
    size_t length = at[0] < 0xe0 ? 2 : at[0] < 0xf0 ? 3 : 4;
    if (at[0] < 0xc2 || at[0] > 0xf4 || length > left)
        return 0;
    int low = at[0] == 0xe0 ? 0xa0 : at[0] == 0xf0 ? 0x90 : 0x80;
    int high = at[0] == 0xed ? 0x9f : at[0] == 0xf4 ? 0x8f : 0xbf;
    bool valid = at[1] >= low && at[1] <= high;
    for (size_t i = 2; i < length; i++)
        valid = valid && (at[i] & 0xc0) == 0x80;
    return valid ? length : 0;
}

size_t text_valid_prefix(const char *text, size_t length)
{
    size_t at = 0, step = 1;
    while (at < length && step) {
        step = character_length((const unsigned char *)text + at, length - at);
        at += step;
    }
    return at;
}

bool text_check_name(const char *name, Error *error)
{
    size_t length = strlen(name);
    if (length == 0 || length > MAX_NAME_BYTES)
        return error_set(error, ERROR_INVALID, "a name has 1 to %d bytes, not %zu", MAX_NAME_BYTES,
                         length);
    if (text_valid_prefix(name, length) < length)
        return error_set(error, ERROR_INVALID, "the name \"%s\" is not UTF-8", name);
    for (const unsigned char *at = (const unsigned char *)name; *at; at++) {
        if (*at == '/' || *at == '@')
            return error_set(error, ERROR_INVALID, "the name \"%s\" may not hold '%c'", name, *at);
        if (*at < 0x20 || *at == 0x7f || (*at == 0xc2 && at[1] < 0xa0))
            return error_set(error, ERROR_INVALID, "a name may not hold a control character");
    }
    return true;
}

/* Insertions, deletions, changes and swaps of neighbours, ignoring case. */
static int edit_distance(const char *a, const char *b)
{
    int rows = (int)strnlen(a, MAX_COMPARED), columns = (int)strnlen(b, MAX_COMPARED);
    int cost[MAX_COMPARED + 1][MAX_COMPARED + 1];
    for (int i = 0; i <= rows; i++) {
        for (int j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            bool differs = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
            int best =
                min_i(min_i(cost[i - 1][j], cost[i][j - 1]) + 1, cost[i - 1][j - 1] + differs);
            bool swapped = i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1];
            cost[i][j] = swapped ? min_i(best, cost[i - 2][j - 2] + 1) : best;
        }
    }
    return cost[rows][columns];
}

void suggestion_offer(Suggestion *suggestion, const char *known)
{
    int distance = edit_distance(suggestion->given, known);
    /* "length" for "inner_length" is a better guess than the count of edits says. */
    if (strlen(suggestion->given) > 3 && strcasestr(known, suggestion->given))
        distance = min_i(distance, 2);
    if (!suggestion->nearest || distance < suggestion->distance) {
        suggestion->nearest = known;
        suggestion->distance = distance;
    }
    size_t used = strlen(suggestion->known), room = sizeof suggestion->known - used;
    if (strlen(known) + sizeof ", , ..." <= room && !strstr(suggestion->known, "..."))
        snprintf(suggestion->known + used, room, "%s%s", used ? ", " : "", known);
    else if (!strstr(suggestion->known, "..."))
        snprintf(suggestion->known + used, room, ", ...");
}

bool suggestion_refuse(const Suggestion *suggestion, const char *what, Error *error)
{
    if (!suggestion->nearest)
        return error_set(error, ERROR_INVALID,
                         "unknown %s \"%.200s\"; there are none to choose from", what,
                         suggestion->given);
    bool is_close = suggestion->distance <= 2;
    return error_set(error, ERROR_INVALID, "unknown %s \"%.200s\"; did you mean \"%s\"?%s%s", what,
                     suggestion->given, suggestion->nearest,
                     is_close ? "" : " Known: ", is_close ? "" : suggestion->known);
}

bool text_choose(const char *word, const char *const *choices, const char *what, int *position,
                 Error *error)
{
    for (int i = 0; choices[i]; i++) {
        if (strcmp(word, choices[i]) == 0) {
            *position = i;
            return true;
        }
    }
    Suggestion suggestion = {.given = word};
    for (int i = 0; choices[i]; i++)
        suggestion_offer(&suggestion, choices[i]);
    return suggestion_refuse(&suggestion, what, error);
}
