/* Who may ask. */
#pragma once

#include "http/request.h"

typedef struct Access Access;

/* Without a token file everyone is the administrator "local". */
Access *access_new(const char *token_file, bool on_loopback);
void access_free(Access *access);

/* Reads the token file. After a failure the tokens that were in force stay so. */
bool access_load(Access *access, Error *error);

/* Without tokens, refuses what a web page on another site could make a browser send. */
bool access_check_site(const Access *access, const Request *request, Problem *problem);

/* Sets the request's caller, or refuses with 401. */
bool access_identify(Access *access, Request *request, Problem *problem);
