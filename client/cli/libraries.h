/* libcurl and GnuTLS, loaded on first use. With all that they bring, they take longer to start than
 * a small job takes to run here, and such a job needs neither. */
#pragma once

#include "client/cli/status.h"

#include <curl/curl.h>
#include <gnutls/crypto.h>

#define NETWORK_FUNCTIONS(EACH) \
    EACH(curl_easy_cleanup)     \
    EACH(curl_easy_getinfo)     \
    EACH(curl_easy_init)        \
    EACH(curl_easy_perform)     \
    EACH(curl_easy_reset)       \
    EACH(curl_easy_setopt)      \
    EACH(curl_easy_strerror)    \
    EACH(curl_slist_append)     \
    EACH(curl_slist_free_all)   \
    EACH(gnutls_hash_fast)

/* libcurl's header has macros of these names. */
#undef curl_easy_getinfo
#undef curl_easy_setopt

#define NETWORK_POINTER(name) __typeof__(name) *(name);
extern struct Network {
    NETWORK_FUNCTIONS(NETWORK_POINTER)
} network;

/* Fills in `network`. */
Status network_load(void);
