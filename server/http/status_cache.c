#include "http/status_cache.h"

#include <string.h>

/* Together they bound the cache at 16 MiB. A job's id picks its one slot. */
#define SLOT_COUNT 2048
#define MAX_TEXT_BYTES 8192

typedef struct {
    uint64_t stamp;
    char job[ID_SIZE];
    Caller owner;
    bool has_ended;
    char *text;
} Slot;

struct StatusCache {
    pthread_mutex_t lock;
    Slot slots[SLOT_COUNT];
};

StatusCache *status_cache_new(void)
{
    StatusCache *cache = g_new0(StatusCache, 1);
    pthread_mutex_init(&cache->lock, NULL);
    return cache;
}

void status_cache_free(StatusCache *cache)
{
    for (int i = 0; i < SLOT_COUNT; i++)
        g_free(cache->slots[i].text);
    g_free(cache);
}

static Slot *slot_of(StatusCache *cache, const char *job)
{
    return &cache->slots[g_str_hash(job) % SLOT_COUNT];
}

char *status_cache_get(StatusCache *cache, const char *job, const Caller *caller, bool only_ended)
{
    LOCKED(&cache->lock);
    const Slot *slot = slot_of(cache, job);
    bool serves = g_str_equal(slot->job, job) && (slot->has_ended || !only_ended) &&
                  (caller->is_admin || g_str_equal(slot->owner.owner, caller->owner));
    return serves ? g_strdup(slot->text) : NULL;
}

uint64_t status_cache_stamp(StatusCache *cache, const char *job)
{
    LOCKED(&cache->lock);
    return slot_of(cache, job)->stamp;
}

void status_cache_put(StatusCache *cache, uint64_t stamp, const JobRecord *record, const char *text)
{
    LOCKED(&cache->lock);
    Slot *slot = slot_of(cache, record->id);
    if (slot->stamp != stamp || strlen(text) > MAX_TEXT_BYTES)
        return;
    COPY_TEXT(slot->job, record->id);
    COPY_TEXT(slot->owner.owner, record->owner);
    slot->has_ended = job_state_has_ended(record->state);
    g_free(slot->text);
    slot->text = g_strdup(text);
}

void status_cache_forget(StatusCache *cache, const char *job)
{
    LOCKED(&cache->lock);
    Slot *slot = slot_of(cache, job);
    slot->stamp++;
    if (g_str_equal(slot->job, job))
        g_clear_pointer(&slot->text, g_free);
}
