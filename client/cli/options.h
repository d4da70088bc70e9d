/* The command line, parsed. */
#pragma once

#include <glib.h>

typedef struct {
    char **arguments; /* after the command; ends in NULL */
    char *server, *token_file, *ca_file;
    int retry_seconds; /* negative unless given */
    /* Changes to the job. */
    char *frames, *device, *label, *idempotency_key;
    int priority; /* G_MININT unless given */
    gboolean dry_run;
    /* The result. */
    char **outputs, **format_options;
    char *format, *geometry;
    gboolean report;
    /* Display. */
    char *progress, *state;
    int limit;
    gboolean json, markdown, quiet;
} Options;
