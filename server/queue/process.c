#include "queue/process.h"

#include "queue/metrics.h"
#include "worker/worker.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static char *describe_settings(const Process *process)
{
    const Options *options = process->options;
    cJSON *settings = cJSON_CreateObject();
    cJSON_AddStringToObject(settings, "name", process->name);
    cJSON_AddStringToObject(settings, "folder", process->folder->path);
    cJSON_AddStringToObject(settings, "reuse", process->folder->reuse);
    cJSON_AddBoolToObject(settings, "disposable", process->folder->is_disposable);
    cJSON_AddNumberToObject(settings, "min_free_bytes", options->min_free_bytes);
    cJSON_AddNumberToObject(settings, "max_job_bytes", options->max_job_bytes);
    cJSON_AddNumberToObject(settings, "max_json_depth", options->max_json_depth);
    cJSON_AddNumberToObject(settings, "threads", options->threads);
    if (*process->auto_device)
        cJSON_AddStringToObject(settings, "auto_device", process->auto_device);
    return print_and_delete(settings);
}

/* /proc/self/exe is this very build, even after an upgrade has replaced the file. The worker keeps
 * the daemon's blocked signals, so a Ctrl-C or SIGTERM sent to the whole group still drains. */
static int spawn(Process *process, int socket)
{
    g_autofree char *settings = describe_settings(process);
    char *arguments[] = {"ropewalkd", WORKER_FLAG, settings, NULL};
    g_auto(GStrv) environment = g_get_environ();
    /* A small task is mostly small blocks, and glibc keeps only seven of a size at hand. */
    if (!process->is_lean)
        environment =
            g_environ_setenv(environment, "GLIBC_TUNABLES", "glibc.malloc.tcache_count=100", false);
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, socket, WORKER_SOCKET);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", 0, 0);
    posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&files, WORKER_SOCKET + 1);
    int failure =
        posix_spawn(&process->pid, "/proc/self/exe", &files, NULL, arguments, environment);
    posix_spawn_file_actions_destroy(&files);
    return failure;
}

static bool start(Process *process, Problem *fault)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return problem_from_errno(fault, "starting a worker");
    int failure = spawn(process, ends[1]);
    close(ends[1]);
    if (failure) {
        close(ends[0]);
        process->pid = 0;
        return problem_set(fault, 500, "starting a worker: %s", g_strerror(failure));
    }
    process->channel = channel_open(ends[0]);
    LOG(LOG_DEBUG, "worker_started", {"pid", .number = process->pid});
    return true;
}

/* A process that is already dying keeps its own status. */
static int kill_and_reap(Process *process)
{
    int status = 0;
    kill(process->pid, SIGKILL);
    while (waitpid(process->pid, &status, 0) < 0 && errno == EINTR)
        continue;
    channel_close(&process->channel);
    process->pid = 0;
    return status;
}

void process_stop(Process *process)
{
    if (process->pid)
        kill_and_reap(process);
}

/* Without a `cause`, the fault says how the worker died. */
static bool lose(Process *process, int status, const char *cause, Problem *fault)
{
    pid_t pid = process->pid;
    int ending = kill_and_reap(process);
    if (cause)
        problem_set(fault, status, "the worker %s", cause);
    else if (WIFSIGNALED(ending))
        problem_set(fault, status, "the worker was killed by signal %d (%s)", WTERMSIG(ending),
                    sigdescr_np(WTERMSIG(ending)));
    else
        problem_set(fault, status, "the worker exited with status %d", WEXITSTATUS(ending));
    metrics_add(METRIC_WORKER_FAULTS, 1);
    LOG(LOG_WARNING, "worker_lost", {"pid", .number = pid}, {"detail", fault->error.message});
    return false;
}

bool process_post(Process *process, const Message *message, Problem *fault)
{
    process->last_heard = clock_now();
    return channel_post(&process->channel, message) || lose(process, 500, NULL, fault);
}

bool process_send(Process *process, const Message *task, Problem *fault)
{
    process->last_heard = clock_now();
    if (process->pid && channel_post(&process->channel, task))
        return true;
    /* One that died while idle is no fault of this task. */
    process_stop(process);
    return start(process, fault) && process_post(process, task, fault);
}

bool process_listen(Process *process, double seconds, Message *message, Problem *fault)
{
    if (!channel_listen(&process->channel, seconds, message))
        return lose(process, 500, NULL, fault);
    if (message->head)
        process->last_heard = clock_now();
    return true;
}

/* Mapped files do not count, since the kernel can drop them. */
static double private_bytes(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/status", (int)pid);
    g_autofree char *status = NULL;
    const char *line =
        g_file_get_contents(path, &status, NULL, NULL) ? strstr(status, "RssAnon:") : NULL;
    return line ? g_ascii_strtod(line + strlen("RssAnon:"), NULL) * 1024 : 0;
}

bool process_check(Process *process, Problem *fault)
{
    const Options *options = process->options;
    double cap = options->max_job_bytes + options->worker_overhead_bytes;
    char cause[80];
    if (private_bytes(process->pid) > cap) {
        g_snprintf(cause, sizeof cause, "passed its memory cap of %.0f MiB", cap / 1048576);
        return lose(process, 413, cause, fault);
    }
    if (clock_now() > process->last_heard + options->stall_timeout) {
        g_snprintf(cause, sizeof cause, "hung: no progress in %g s", options->stall_timeout);
        return lose(process, 500, cause, fault);
    }
    return true;
}

bool answer_is_good(const Message *answer, Problem *problem)
{
    const cJSON *document = json_get(answer->head, "problem");
    return !document || problem_from_json(problem, document);
}
