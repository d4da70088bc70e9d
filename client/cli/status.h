/* How the program ends. A function that fails has already said why on stderr. */
#pragma once

#include "base/json.h"

#include <glib.h>
#include <stdio.h>

typedef enum {
    STATUS_OK,
    STATUS_FAILED,      /* the job was cancelled or the service could not finish it */
    STATUS_USAGE,       /* the command line is wrong */
    STATUS_REFUSED,     /* the request is at fault, so trying again will not help */
    STATUS_UNAVAILABLE, /* the service could not be reached, or is full */
    STATUS_FILE,        /* a local file could not be read or written */
    STATUS_INTERRUPTED = 130,
} Status;

/* Prints one line on stderr and returns `status`. */
Status fail(Status status, const char *format, ...) PRINTF_LIKE(2, 3);

/* The same for a problem document. */
Status fail_with_problem(const cJSON *problem);

/* The last thing that a process does. */
Status flush_stdout(Status so_far);

/* Prints like fprintf, but control characters other than newlines come out as '?': labels, names
 * and messages are other people's text, and a terminal would obey their escapes. */
void print_text(FILE *out, const char *format, ...) PRINTF_LIKE(2, 3);

void print_json(const cJSON *document);

/* "" and 0 where the key is missing. */
const char *text_at(const cJSON *object, const char *key);
double number_at(const cJSON *object, const char *key);

/* After this, SIGINT and SIGTERM only set a flag, so that a run can cancel its job and clean up. */
void catch_interrupts(void);
bool was_interrupted(void);
void clear_interrupt(void);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(cJSON, cJSON_Delete)
