#include "http/head.h"

#include <string.h>

#define TOKEN_MARKS "!#$%&'*+-.^_`|~"

/* Without the comma, which is what a second Host line leaves. */
#define HOST_MARKS ".:-_~%!$&'()*+;=[]"

/* Besides letters and digits. strspn() would build a table for each call. */
static bool has_only(const char *text, const char *marks)
{
    while (*text && (g_ascii_isalnum(*text) || strchr(marks, *text)))
        text++;
    return !*text;
}

static char **find_value(const Head *head, const char *name)
{
    for (guint i = 0; head->fields && i < head->fields->len; i += 2)
        if (g_ascii_strcasecmp(head->fields->pdata[i], name) == 0)
            return (char **)&head->fields->pdata[i + 1];
    return NULL;
}

void head_add(Head *head, const char *name, const char *value)
{
    g_autofree char *trimmed = g_strstrip(g_strdup(value));
    if (g_ascii_strcasecmp(name, "Transfer-Encoding") == 0 && !g_str_equal(trimmed, value))
        head->has_padded_coding = true;
    char **known = find_value(head, name);
    if (known) {
        g_autofree char *earlier = *known;
        *known = g_strconcat(earlier, ", ", trimmed, NULL);
        return;
    }
    if (!head->fields)
        head->fields = g_ptr_array_new_full(16, g_free);
    g_ptr_array_add(head->fields, g_strdup(name));
    g_ptr_array_add(head->fields, g_steal_pointer(&trimmed));
}

void head_clear(Head *head)
{
    g_clear_pointer(&head->fields, g_ptr_array_unref);
}

const char *head_field(const Head *head, const char *name)
{
    char **value = find_value(head, name);
    return value ? *value : NULL;
}

static bool check_framing(const Head *head, bool is_1_0, Problem *problem)
{
    const char *length = head_field(head, "Content-Length");
    const char *codings = head_field(head, "Transfer-Encoding");
    if ((length && (codings || length[strspn(length, G_CSET_DIGITS)])) ||
        (codings &&
         (is_1_0 || head->has_padded_coding || g_ascii_strcasecmp(codings, "chunked") != 0)))
        return problem_set(problem, 400,
                           "give one Content-Length or, in HTTP/1.1, Transfer-Encoding: chunked");
    return true;
}

bool head_check(const Head *head, const char *version, Problem *problem)
{
    for (guint i = 0; head->fields && i < head->fields->len; i += 2) {
        const char *name = head->fields->pdata[i];
        if (!*name || !has_only(name, TOKEN_MARKS) || strchr(head->fields->pdata[i + 1], '\r'))
            return problem_set(problem, 400, "the header \"%s\" is malformed", name);
    }
    bool is_1_0 = g_str_equal(version, "HTTP/1.0");
    const char *host = head_field(head, "Host");
    if (host ? !has_only(host, HOST_MARKS) : !is_1_0)
        return problem_set(problem, 400, "give one Host header, with a name and perhaps a port");
    return check_framing(head, is_1_0, problem);
}

static const char *after_scheme(const char *target)
{
    if (g_ascii_strncasecmp(target, "http://", 7) == 0)
        return target + 7;
    return g_ascii_strncasecmp(target, "https://", 8) == 0 ? target + 8 : NULL;
}

bool head_split_target(const Head *head, const char *target, char **host, const char **path,
                       Problem *problem)
{
    const char *authority = after_scheme(target);
    if (!authority) {
        *host = g_strdup(head_field(head, "Host"));
        *path = target;
        return *target == '/' || g_str_equal(target, "*") ||
               problem_set(problem, 400, "the target must be a path, or an http or https URL");
    }
    size_t length = strcspn(authority, "/");
    *host = g_strndup(authority, length);
    *path = authority[length] ? authority + length : "/";
    return (length && *authority != ':' && has_only(*host, HOST_MARKS)) ||
           problem_set(problem, 400, "the URL needs a host, with no user name");
}
