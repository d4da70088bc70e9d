/* Requests that differ only in spacing, in how numbers are spelt, in the order of keys or in how
 * they are scheduled get one key. The tree is hashed rather than printed, since cJSON prints some
 * different numbers alike. */
#include "worker/task.h"

#include <stdlib.h>
#include <string.h>

static const char *const scheduling_keys[] = {"label", "priority", "timeout", NULL};

typedef struct {
    gnutls_hash_hd_t hash;
    Arena *arena;
    const cJSON *request;
} Hasher;

static void add_text(Hasher *hasher, const char *text)
{
    gnutls_hash(hasher->hash, text, strlen(text) + 1);
}

static int compare_keys(const void *a, const void *b)
{
    return strcmp((*(const cJSON *const *)a)->string, (*(const cJSON *const *)b)->string);
}

static void add_value(Hasher *hasher, const cJSON *value);

static void add_members(Hasher *hasher, const cJSON *object)
{
    ArenaMark mark = arena_mark(hasher->arena);
    const cJSON **members = ARENA_ARRAY(hasher->arena, const cJSON *, cJSON_GetArraySize(object));
    size_t count = 0;
    for (const cJSON *member = object->child; members && member; member = member->next)
        if (object != hasher->request || !g_strv_contains(scheduling_keys, member->string))
            members[count++] = member;
    /* The order of the inputs can be the order of the outputs. */
    if (count && object != json_get(hasher->request, "inputs"))
        qsort(members, count, sizeof(const cJSON *), compare_keys);
    for (size_t i = 0; i < count; i++) {
        add_text(hasher, ":");
        add_text(hasher, members[i]->string);
        add_value(hasher, members[i]);
    }
    arena_release(hasher->arena, mark);
}

static void add_value(Hasher *hasher, const cJSON *value)
{
    uint8_t tagged[1 + sizeof(double)] = {(uint8_t)value->type};
    if (cJSON_IsNumber(value))
        memcpy(tagged + 1, &value->valuedouble, sizeof(double));
    gnutls_hash(hasher->hash, tagged, sizeof tagged);
    if (cJSON_IsString(value))
        add_text(hasher, value->valuestring);
    if (cJSON_IsObject(value))
        add_members(hasher, value);
    for (const cJSON *item = value->child; cJSON_IsArray(value) && item; item = item->next)
        add_value(hasher, item);
    if (cJSON_IsObject(value) || cJSON_IsArray(value))
        add_text(hasher, "]");
}

bool work_key_of(const cJSON *request, Arena *arena, char key[DIGEST_SIZE], Error *error)
{
    Hasher hasher = {NULL, arena, request};
    if (!had_memory(gnutls_hash_init(&hasher.hash, GNUTLS_DIG_SHA256) == 0, error))
        return false;
    add_value(&hasher, request);
    digest_finish(hasher.hash, key);
    return arena_ok(arena, error);
}
