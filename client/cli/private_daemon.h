/* A daemon for one command, on a free loopback port with a temporary data folder. */
#pragma once

#include "client/cli/status.h"

typedef struct {
    GPid process;
    int input; /* it stops when this closes, so it cannot outlive us */
    char *folder, *url, *token;
} PrivateDaemon;

Status private_daemon_start(PrivateDaemon *daemon);

/* Also after a failed start, and on one that was never started. */
void private_daemon_stop(PrivateDaemon *daemon);
