#include "client/cli/private_daemon.h"

#include <fcntl.h>
#include <ftw.h>
#include <sys/wait.h>
#include <unistd.h>

#define READY_PREFIX "listening on "

/* Beside this program when installed, in its sibling folder in a build, or else on the PATH. */
static char *find_program(void)
{
    static const char *const places[] = {"ropewalkd", "../server/ropewalkd"};
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(self ? self : "/");
    for (int i = 0; i < COUNT_OF(places); i++) {
        g_autofree char *path = g_build_filename(folder, places[i], NULL);
        if (g_file_test(path, G_FILE_TEST_IS_EXECUTABLE))
            return g_steal_pointer(&path);
    }
    return g_find_program_in_path("ropewalkd");
}

/* Ctrl-C is for us alone: we cancel the job, and then stop the daemon. */
static void leave_process_group(void *data)
{
    (void)data;
    setpgid(0, 0);
}

static Status await_address(PrivateDaemon *daemon, int output, const char *log_path)
{
    char line[256] = "";
    FILE *from_daemon = fdopen(output, "r");
    bool is_ready = from_daemon && fgets(line, sizeof line, from_daemon) &&
                    g_str_has_prefix(line, READY_PREFIX);
    if (from_daemon)
        fclose(from_daemon);
    if (is_ready) {
        daemon->url = g_strdup(g_strchomp(line) + strlen(READY_PREFIX));
        return STATUS_OK;
    }
    g_autofree char *log = NULL;
    g_file_get_contents(log_path, &log, NULL, NULL);
    return fail(STATUS_UNAVAILABLE, "ropewalkd did not start: %s", log ? log : "");
}

/* Other users of this machine can reach loopback too. */
static Status make_token(PrivateDaemon *daemon, const char *path)
{
    g_autoptr(GError) error = NULL;
    guchar secret[24];
    if (getentropy(secret, sizeof secret) != 0)
        return fail(STATUS_UNAVAILABLE, "the system has no random numbers");
    daemon->token = g_base64_encode(secret, sizeof secret);
    return g_file_set_contents_full(path, daemon->token, -1, G_FILE_SET_CONTENTS_NONE, 0600, &error)
               ? STATUS_OK
               : fail(STATUS_FILE, "%s", error->message);
}

Status private_daemon_start(PrivateDaemon *daemon)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *program = find_program();
    if (!program)
        return fail(STATUS_UNAVAILABLE,
                    "ropewalkd is not installed; give --server or set ROPEWALK_URL");
    daemon->folder = g_dir_make_tmp("ropewalk-XXXXXX", &error);
    if (!daemon->folder)
        return fail(STATUS_FILE, "%s", error->message);
    g_autofree char *data = g_build_filename(daemon->folder, "data", NULL);
    g_autofree char *log_path = g_build_filename(daemon->folder, "log", NULL);
    g_autofree char *token_path = g_build_filename(daemon->folder, "token", NULL);
    Status status = make_token(daemon, token_path);
    if (status)
        return status;
    const char *arguments[] = {
        program,        "--listen", "127.0.0.1:0",           "--data",       data,
        "--token-file", token_path, "--exit-on-stdin-close", "--disposable", NULL};
    int log = open(log_path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600), output = -1;
    bool started = g_spawn_async_with_pipes_and_fds(
        NULL, arguments, NULL, G_SPAWN_DO_NOT_REAP_CHILD, leave_process_group, NULL, -1, -1, log,
        NULL, NULL, 0, &daemon->process, &daemon->input, &output, NULL, &error);
    close(log);
    return started ? await_address(daemon, output, log_path)
                   : fail(STATUS_UNAVAILABLE, "%s", error->message);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

void private_daemon_stop(PrivateDaemon *daemon)
{
    if (daemon->process) {
        close(daemon->input);
        TEMP_FAILURE_RETRY(waitpid(daemon->process, NULL, 0));
    }
    if (daemon->folder)
        nftw(daemon->folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    g_free(daemon->folder);
    g_free(daemon->url);
    g_free(daemon->token);
}
