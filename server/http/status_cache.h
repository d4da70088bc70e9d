/* Recently read job resources, so that polling is answered on the network thread. It is sound only
 * where every change to a job is heard, which rules out a shared store. Thread-safe. */
#pragma once

#include "store/store.h"

typedef struct StatusCache StatusCache;

StatusCache *status_cache_new(void);
void status_cache_free(StatusCache *cache);

/* A copy of the resource's text, or NULL. */
char *status_cache_get(StatusCache *cache, const char *job, const Caller *caller, bool only_ended);

/* Take a stamp before reading the record, so that one that changes meanwhile is not kept. */
uint64_t status_cache_stamp(StatusCache *cache, const char *job);
void status_cache_put(StatusCache *cache, uint64_t stamp, const JobRecord *record,
                      const char *text);
void status_cache_forget(StatusCache *cache, const char *job);
