/* Checks on users' text, and suggestions for misspelt names. */
#pragma once

#include "base/error.h"

/* The length of the longest prefix that is valid UTF-8. */
size_t text_valid_prefix(const char *text, size_t length);

/* Geometry and attribute names: 1 to 200 bytes of UTF-8 without '/', '@' or control characters. */
bool text_check_name(const char *name, Error *error);

/* Start as {.given = word}, offer each known word, then refuse. */
typedef struct {
    const char *given;
    const char *nearest;
    int distance;
    char known[320];
} Suggestion;

void suggestion_offer(Suggestion *suggestion, const char *known);

/* ERROR_INVALID: `unknown WHAT "given"; did you mean "nearest"?`. Returns false. */
bool suggestion_refuse(const Suggestion *suggestion, const char *what, Error *error);

/* The position of `word` in a list that ends in NULL, or an error with a suggestion. */
bool text_choose(const char *word, const char *const *choices, const char *what, int *position,
                 Error *error);
