#include "http/conversions.h"

#include <fcntl.h>
#include <unistd.h>

#define MAX_ENTRIES 64

typedef struct {
    GList link;
    char tag[DIGEST_SIZE];
    Content content;
    double used;
} Entry;

struct Conversions {
    double max_bytes, bytes;
    pthread_mutex_t lock;
    pthread_cond_t made;
    GHashTable *entries; /* by tag; `used` is 0 while one is being made */
    GQueue finished;     /* least recently used first */
};

void content_clear(Content *content)
{
    blob_clear(&content->blob);
    if (content->file >= 0)
        close(content->file);
    content->file = -1;
}

static bool content_copy(const Content *from, Content *to)
{
    *to = (Content){{.size = from->blob.size}, -1};
    if (from->blob.body)
        blob_set_body(&to->blob, from->blob.body, from->blob.size);
    else
        to->file = fcntl(from->file, F_DUPFD_CLOEXEC, 0);
    return to->blob.body || to->file >= 0;
}

static void free_entry(void *entry)
{
    content_clear(&((Entry *)entry)->content);
    g_free(entry);
}

Conversions *conversions_new(double max_bytes)
{
    Conversions *conversions = g_new(Conversions, 1);
    *conversions = (Conversions){max_bytes, 0, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
                                 g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_entry)};
    return conversions;
}

void conversions_free(Conversions *conversions)
{
    g_hash_table_unref(conversions->entries);
    g_free(conversions);
}

static void drop(Conversions *conversions, Entry *entry)
{
    g_queue_unlink(&conversions->finished, &entry->link);
    conversions->bytes -= (double)entry->content.blob.size;
    g_hash_table_remove(conversions->entries, entry->tag);
}

static void mark_used(Conversions *conversions, Entry *entry)
{
    if (entry->used != 0)
        g_queue_unlink(&conversions->finished, &entry->link);
    g_queue_push_tail_link(&conversions->finished, &entry->link);
    entry->used = clock_now();
}

bool conversions_get(Conversions *conversions, const char *tag, Content *content)
{
    LOCKED(&conversions->lock);
    Entry *entry = NULL;
    while ((entry = g_hash_table_lookup(conversions->entries, tag)) && entry->used == 0)
        pthread_cond_wait(&conversions->made, &conversions->lock);
    if (entry && content_copy(&entry->content, content)) {
        mark_used(conversions, entry);
        return true;
    }
    if (entry)
        drop(conversions, entry);
    entry = g_new(Entry, 1);
    *entry = (Entry){.content = NO_CONTENT};
    COPY_TEXT(entry->tag, tag);
    g_hash_table_insert(conversions->entries, entry->tag, entry);
    return false;
}

void conversions_put(Conversions *conversions, const char *tag, const Content *content)
{
    LOCKED(&conversions->lock);
    pthread_cond_broadcast(&conversions->made);
    Entry *entry = g_hash_table_lookup(conversions->entries, tag);
    if (!content || (double)content->blob.size > conversions->max_bytes ||
        !content_copy(content, &entry->content)) {
        g_hash_table_remove(conversions->entries, tag);
        return;
    }
    mark_used(conversions, entry);
    conversions->bytes += (double)content->blob.size;
    while (conversions->bytes > conversions->max_bytes ||
           conversions->finished.length > MAX_ENTRIES)
        drop(conversions, (Entry *)conversions->finished.head);
}

void conversions_expire(Conversions *conversions, double seconds)
{
    LOCKED(&conversions->lock);
    while (conversions->finished.head &&
           ((Entry *)conversions->finished.head)->used <= clock_now() - seconds)
        drop(conversions, (Entry *)conversions->finished.head);
}
