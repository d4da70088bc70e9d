#include "http/listener.h"

#include "common/plumbing.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <string.h>
#include <unistd.h>

/* The host, without brackets. `port` is set to what follows its colon, or NULL. */
static char *split_port(const char *address, const char **port)
{
    const char *colon = strrchr(address, ':');
    *port = colon && !strchr(colon, ']') ? colon + 1 : NULL;
    size_t length = *port ? (size_t)(colon - address) : strlen(address);
    bool bracketed = length >= 2 && address[0] == '[' && address[length - 1] == ']';
    return bracketed ? g_strndup(address + 1, length - 2) : g_strndup(address, length);
}

static bool name_is_loopback(const char *name)
{
    struct in_addr four;
    struct in6_addr six;
    if (inet_pton(AF_INET, name, &four) == 1)
        return ntohl(four.s_addr) >> 24 == 127;
    if (inet_pton(AF_INET6, name, &six) == 1)
        return IN6_IS_ADDR_LOOPBACK(&six);
    return g_ascii_strcasecmp(name, "localhost") == 0;
}

bool host_is_loopback(const char *host)
{
    const char *port = NULL;
    g_autofree char *name = split_port(host, &port);
    return name_is_loopback(name);
}

static void describe(Listener *listener, const struct sockaddr *address, socklen_t size)
{
    char host[64] = "", port[8] = "";
    getnameinfo(address, size, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    listener->is_loopback = name_is_loopback(host);
    g_snprintf(listener->address, sizeof listener->address, strchr(host, ':') ? "[%s]:%s" : "%s:%s",
               host, port);
}

static bool bind_to(const struct addrinfo *found, bool beyond_loopback, Listener *listener,
                    Error *error)
{
    describe(listener, found->ai_addr, found->ai_addrlen);
    if (!listener->is_loopback && !beyond_loopback)
        return error_set(error, ERROR_INVALID,
                         "%s is beyond loopback, where anyone could run jobs; give --token-file, "
                         "or --allow-anonymous",
                         listener->address);
    g_autofree char *action = g_strdup_printf("listening on %s", listener->address);
    struct sockaddr_storage bound;
    socklen_t size = sizeof bound;
    int on = 1;
    listener->socket = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener->socket < 0 ||
        setsockopt(listener->socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
        bind(listener->socket, found->ai_addr, found->ai_addrlen) != 0 ||
        listen(listener->socket, SOMAXCONN) != 0 ||
        getsockname(listener->socket, (struct sockaddr *)&bound, &size) != 0)
        return error_from_errno(error, action);
    describe(listener, (struct sockaddr *)&bound, size);
    return true;
}

bool listener_open(const char *address, bool beyond_loopback, Listener *listener, Error *error)
{
    const char *port = NULL;
    g_autofree char *host = split_port(address, &port);
    if (!*host || !port || !g_ascii_string_to_unsigned(port, 10, 0, 65535, NULL, NULL))
        return error_set(error, ERROR_INVALID,
                         "--listen takes HOST:PORT, such as 127.0.0.1:8750, not \"%s\"", address);
    struct addrinfo wanted = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *found = NULL;
    int failure = getaddrinfo(host, port, &wanted, &found);
    if (failure)
        return error_set(error, ERROR_INVALID, "--listen %s: %s", address, gai_strerror(failure));
    bool ok = bind_to(found, beyond_loopback, listener, error);
    freeaddrinfo(found);
    return ok;
}
