#include "bench/server/daemon.h"

#include <glib/gstdio.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

char *output_of(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *command = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    char *output = NULL;
    int status = 0;
    if (!g_spawn_command_line_sync(command, &output, NULL, &status, NULL) || status != 0)
        g_error("this failed: %s", command);
    return output;
}

static void end_with_parent(void *unused)
{
    (void)unused;
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

GPid server_start(const char *const *command, int *output)
{
    GPid pid = 0;
    GSpawnFlags flags = G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDERR_TO_DEV_NULL;
    if (!g_spawn_async_with_pipes(NULL, (char **)command, NULL, flags, end_with_parent, NULL, &pid,
                                  NULL, output, NULL, NULL))
        g_error("cannot start %s", command[0]);
    return pid;
}

void server_stop(const Server *server)
{
    kill(server->pid, SIGTERM);
    waitpid(server->pid, NULL, 0);
}

Server start_daemon(const char *build, const char *data)
{
    int output = -1;
    g_autofree char *program = g_build_filename(build, "server", "ropewalkd", NULL);
    Server daemon = {server_start(
        (const char *[]){program, "--listen", "127.0.0.1:0", "--data", data, NULL}, &output)};
    FILE *lines = fdopen(output, "r");
    if (fscanf(lines, "listening on %63s", daemon.url) != 1)
        g_error("the daemon did not start");
    fclose(lines);
    return daemon;
}

char *enter_new_folder(const char *build)
{
    char *folder = g_strdup("service-XXXXXX");
    if (g_chdir(build) != 0 || !g_mkdtemp(folder) || g_chdir(folder) != 0)
        g_error("cannot make a folder in %s", build);
    g_setenv("no_proxy", "*", true);
    return folder;
}

void remove_folder(char *folder)
{
    g_free(output_of("rm -r ../%s", folder));
    g_free(folder);
}
