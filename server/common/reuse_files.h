/* The files in which the engine keeps work for later jobs: a folder for each owner, under one root.
 * No database names them, and any process may remove any of them at any time. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* The owner's, which may not exist yet. Free it with g_free(). */
char *reuse_files_folder(const char *root, const char *owner);

typedef struct {
    double idle_seconds;      /* 0 for no limit */
    double temporary_seconds; /* likewise, for a file that was never finished */
    int64_t bytes;
    const GPtrArray *owners; /* all others' files go */
} ReuseLimits;

void reuse_files_sweep(const char *root, const ReuseLimits *limits);

/* Removes this much if there is, least recently used first. Returns whether any went. */
bool reuse_files_release(const char *root, int64_t bytes);
