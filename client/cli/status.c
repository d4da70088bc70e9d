#include "client/cli/status.h"

#include <signal.h>

static volatile sig_atomic_t interrupted;

void print_text(FILE *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *text = g_utf8_make_valid(raw, -1);
    g_autoptr(GString) safe = g_string_new(NULL);
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        gunichar letter = g_utf8_get_char(at);
        g_string_append_unichar(safe, letter != '\n' && g_unichar_iscntrl(letter) ? '?' : letter);
    }
    fputs(safe->str, out);
}

Status fail(Status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    print_text(stderr, "ropewalk: %s\n", g_strdelimit(message, "\n", ' '));
    return status;
}

Status fail_with_problem(const cJSON *problem)
{
    int code = (int)number_at(problem, "status");
    const char *pointer = text_at(problem, "pointer");
    Status status = code == 429 || code == 502 || code == 503 ? STATUS_UNAVAILABLE
                    : code >= 400 && code < 500               ? STATUS_REFUSED
                                                              : STATUS_FAILED;
    return fail(status, "%s%s%s%s", text_at(problem, "detail"), *pointer ? " (at " : "", pointer,
                *pointer ? ")" : "");
}

Status flush_stdout(Status so_far)
{
    return fflush(stdout) == 0 || so_far ? so_far : fail(STATUS_FILE, "cannot write to stdout");
}

void print_json(const cJSON *document)
{
    char *text = cJSON_Print(document);
    puts(text ? text : "null");
    cJSON_free(text);
}

const char *text_at(const cJSON *object, const char *key)
{
    const char *text = cJSON_GetStringValue(json_get(object, key));
    return text ? text : "";
}

double number_at(const cJSON *object, const char *key)
{
    const cJSON *number = json_get(object, key);
    return cJSON_IsNumber(number) ? number->valuedouble : 0;
}

static void note_interrupt(int number)
{
    (void)number;
    interrupted = 1;
}

void catch_interrupts(void)
{
    struct sigaction action = {.sa_handler = note_interrupt};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    /* A closed pipe or a limit on files must not end us before we have cleaned up. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

bool was_interrupted(void)
{
    return interrupted;
}

void clear_interrupt(void)
{
    interrupted = 0;
}
