/* The listening socket. */
#pragma once

#include "base/error.h"

typedef struct {
    int socket;
    bool is_loopback;
    char address[80]; /* HOST:PORT as bound, for a URL */
} Listener;

/* `address` is HOST:PORT, with brackets around an IPv6 host. Unless `beyond_loopback`, any other
 * address is refused before it is bound. */
bool listener_open(const char *address, bool beyond_loopback, Listener *listener, Error *error);

/* Whether a Host header, with or without a port, can only mean this machine. */
bool host_is_loopback(const char *host);
