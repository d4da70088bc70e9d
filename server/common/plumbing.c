#include "common/plumbing.h"

#include <math.h>
#include <string.h>

double clock_now(void)
{
    return (double)g_get_monotonic_time() * 1e-6;
}

void clock_sleep(double seconds)
{
    g_usleep((gulong)(seconds * 1e6));
}

bool wait_until(pthread_cond_t *condition, pthread_mutex_t *mutex, double deadline)
{
    /* ThreadSanitizer does not know pthread_cond_clockwait() in every release. A step of the wall
     * clock only moves one wake-up. */
    double wall = (double)g_get_real_time() * 1e-6 + fmin(deadline - clock_now(), 3600);
    struct timespec until = {(time_t)wall, (long)((wall - floor(wall)) * 1e9)};
    pthread_cond_timedwait(condition, mutex, &until);
    return clock_now() < deadline;
}

pthread_t thread_start(const char *name, void *(*run)(void *), void *data)
{
    pthread_t thread;
    int failure = pthread_create(&thread, NULL, run, data);
    if (failure)
        g_error("cannot start a thread: %s", g_strerror(failure));
    pthread_setname_np(thread, name);
    return thread;
}

static void write_hex(const uint8_t *bytes, size_t count, char *hex)
{
    for (size_t i = 0; i < count; i++) {
        hex[2 * i] = "0123456789abcdef"[bytes[i] >> 4];
        hex[2 * i + 1] = "0123456789abcdef"[bytes[i] & 15];
    }
    hex[2 * count] = 0;
}

void id_new(char id[ID_SIZE])
{
    uint8_t bytes[16];
    uint64_t milliseconds = GUINT64_TO_BE((uint64_t)g_get_real_time() / 1000 << 16);
    memcpy(bytes, &milliseconds, 6);
    if (gnutls_rnd(GNUTLS_RND_NONCE, bytes + 6, 10) < 0)
        g_error("no random numbers");
    write_hex(bytes, sizeof bytes, id);
}

void digest_of(const void *data, size_t size, char hex[DIGEST_SIZE])
{
    uint8_t digest[32];
    if (gnutls_hash_fast(GNUTLS_DIG_SHA256, data, size, digest) < 0)
        g_error("no SHA-256");
    write_hex(digest, sizeof digest, hex);
}

void digest_finish(gnutls_hash_hd_t hash, char hex[DIGEST_SIZE])
{
    uint8_t digest[32];
    gnutls_hash_deinit(hash, digest);
    write_hex(digest, sizeof digest, hex);
}

/* Every parse writes cJSON's global error position. */
static pthread_mutex_t parser_lock = PTHREAD_MUTEX_INITIALIZER;

cJSON *parse_own_json(const char *text)
{
    LOCKED(&parser_lock);
    return cJSON_Parse(text);
}

bool parse_users_json(Bytes text, cJSON **document, Error *error)
{
    LOCKED(&parser_lock);
    return json_parse(text, JSON_DEFAULT_MAX_DEPTH, document, error);
}

const char *field_text(const cJSON *object, const char *key, const char *otherwise)
{
    const cJSON *value = json_get(object, key);
    return cJSON_IsString(value) ? value->valuestring : otherwise;
}

double field_number(const cJSON *object, const char *key, double otherwise)
{
    const cJSON *value = json_get(object, key);
    return cJSON_IsNumber(value) ? value->valuedouble : otherwise;
}

bool field_flag(const cJSON *object, const char *key)
{
    return cJSON_IsTrue(json_get(object, key));
}

char *print_and_delete(cJSON *document)
{
    char *text = cJSON_PrintUnformatted(document);
    cJSON_Delete(document);
    return text;
}

void json_never_fails(void)
{
    cJSON_InitHooks(&(cJSON_Hooks){g_malloc, g_free});
}
