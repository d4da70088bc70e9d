/* Servers on loopback, for the benchmarks that speak HTTP. Any failure aborts. */
#pragma once

#include "base/error.h"

#include <glib.h>

typedef struct {
    GPid pid;
    char url[64];
} Server;

/* Within the build folder, which is then "..". */
char *enter_new_folder(const char *build);
void remove_folder(char *folder);

/* Runs a command, which is split as a shell would but not expanded, and returns what it prints. */
char *output_of(const char *format, ...) PRINTF_LIKE(1, 2);

GPid server_start(const char *const *command, int *output);
void server_stop(const Server *server);
Server start_daemon(const char *build, const char *data);
