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
    Conversions *self = g_new(Conversions, 1);
    *self = (Conversions){max_bytes, 0, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
                          g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_entry)};
    return self;
}

void conversions_free(Conversions *self)
{
    g_hash_table_unref(self->entries);
    g_free(self);
}

static void drop(Conversions *self, Entry *entry)
{
    g_queue_unlink(&self->finished, &entry->link);
    self->bytes -= (double)entry->content.blob.size;
    g_hash_table_remove(self->entries, entry->tag);
}

static void mark_used(Conversions *self, Entry *entry)
{
    if (entry->used != 0)
        g_queue_unlink(&self->finished, &entry->link);
    g_queue_push_tail_link(&self->finished, &entry->link);
    entry->used = clock_now();
}

bool conversions_get(Conversions *self, const char *tag, Content *content)
{
    LOCKED(&self->lock);
    Entry *entry = NULL;
    while ((entry = g_hash_table_lookup(self->entries, tag)) && entry->used == 0)
        pthread_cond_wait(&self->made, &self->lock);
    if (entry && content_copy(&entry->content, content)) {
        mark_used(self, entry);
        return true;
    }
    if (entry)
        drop(self, entry);
    entry = g_new(Entry, 1);
    *entry = (Entry){.content = NO_CONTENT};
    COPY_TEXT(entry->tag, tag);
    g_hash_table_insert(self->entries, entry->tag, entry);
    return false;
}

void conversions_put(Conversions *self, const char *tag, const Content *content)
{
    LOCKED(&self->lock);
    pthread_cond_broadcast(&self->made);
    Entry *entry = g_hash_table_lookup(self->entries, tag);
    if (!content || (double)content->blob.size > self->max_bytes ||
        !content_copy(content, &entry->content)) {
        g_hash_table_remove(self->entries, tag);
        return;
    }
    mark_used(self, entry);
    self->bytes += (double)content->blob.size;
    while (self->bytes > self->max_bytes || self->finished.length > MAX_ENTRIES)
        drop(self, (Entry *)self->finished.head);
}

void conversions_expire(Conversions *self, double seconds)
{
    LOCKED(&self->lock);
    while (self->finished.head && ((Entry *)self->finished.head)->used <= clock_now() - seconds)
        drop(self, (Entry *)self->finished.head);
}
