/* Reads the job's files, and watches over its attempts as a daemon does over a worker. */
#include "client/cli/local/local.h"

#include "base/clock.h"
#include "client/cli/local/conversion.h"
#include "client/cli/local/record.h"
#include "client/cli/request.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define TICK_NANOSECONDS 50000000

/* A daemon's defaults. */
#define STALL_SECONDS 600.0
#define MOST_JOB_BYTES ((size_t)8 << 30)

/* An id is only the file's place in the list: nothing is stored, so nothing needs a hash. */
static Status add_asset(void *assets, GBytes *content, char id[ASSET_ID_SIZE])
{
    g_snprintf(id, ASSET_ID_SIZE, "%064x", g_hash_table_size(assets));
    g_hash_table_insert(assets, g_strdup(id), g_bytes_ref(content));
    return was_interrupted() ? STATUS_INTERRUPTED : STATUS_OK;
}

static bool open_asset(void *assets, const char *id, Bytes *bytes, Error *error)
{
    GBytes *content = g_hash_table_lookup(assets, id);
    if (!content)
        return error_set(error, ERROR_INVALID,
                         "there is no asset \"%s\" here; give --server, or name its `file`", id);
    bytes->data = g_bytes_get_data(content, &bytes->size);
    return true;
}

static bool open_result(void *assets, const char *id, Bytes *bytes, Error *error)
{
    (void)assets, (void)bytes;
    return error_set(error, ERROR_INVALID, "there is no job \"%s\" here; give --server", id);
}

/* While it solves it has made no file with a name, so a signal may simply end it. */
static _Noreturn void be_the_attempt(LocalJob *local, Pulse *pulse, pid_t parent,
                                     const sigset_t *mask)
{
    signal(SIGINT, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    sigprocmask(SIG_SETMASK, mask, NULL);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (getppid() != parent || was_interrupted())
        raise(SIGINT);
    Status status = flush_stdout(attempt_run(local, pulse));
    pulse->has_returned = true;
    _exit((int)status); /* drivers' own teardown can hang */
}

static bool may_go_on(const Pulse *pulse, double started, double timeout, Error *fault)
{
    double now = clock_seconds();
    if (now - started > timeout) {
        error_set(fault, ERROR_INVALID, "the job ran past its timeout of %g s", timeout);
        return error_within(fault, "timeout");
    }
    return now < pulse->last_progress + STALL_SECONDS ||
           error_set(fault, ERROR_INTERNAL, "the solver hung: no progress in %g s", STALL_SECONDS);
}

/* Sets `fault` if the attempt could not say for itself how it ended. */
static Status watch(pid_t attempt, const Pulse *pulse, double timeout, const sigset_t *awaited,
                    Error *fault)
{
    double started = clock_seconds();
    bool is_interrupted = false;
    int ending = 0;
    while (waitpid(attempt, &ending, WNOHANG) == 0) {
        int caught = sigtimedwait(awaited, NULL, &(struct timespec){0, TICK_NANOSECONDS});
        is_interrupted |= caught == SIGINT || caught == SIGTERM;
        if (is_interrupted)
            kill(attempt, SIGTERM);
        else if (!pulse->is_saving && !may_go_on(pulse, started, timeout, fault))
            kill(attempt, SIGKILL);
    }
    if (pulse->has_returned && WIFEXITED(ending)) {
        *fault = (Error){0};
        return (Status)WEXITSTATUS(ending);
    }
    if (is_interrupted || (WIFSIGNALED(ending) && WTERMSIG(ending) == SIGINT))
        return STATUS_INTERRUPTED;
    if (!fault->code && WIFEXITED(ending))
        error_set(fault, ERROR_INTERNAL, "the solver exited with status %d", WEXITSTATUS(ending));
    else if (!fault->code)
        error_set(fault, ERROR_INTERNAL, "the solver was killed by signal %d (%s)",
                  WTERMSIG(ending), sigdescr_np(WTERMSIG(ending)));
    return STATUS_FAILED;
}

static Status try_once(LocalJob *local, Pulse *pulse, Error *fault)
{
    sigset_t awaited, before;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    sigaddset(&awaited, SIGINT);
    sigaddset(&awaited, SIGTERM);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &awaited, &before);
    *pulse = (Pulse){clock_seconds(), false, "cpu"};
    *fault = (Error){0};
    local->started = g_get_real_time() / 1000;
    local->attempts++;
    pid_t parent = getpid(), attempt = fork();
    if (attempt == 0)
        be_the_attempt(local, pulse, parent, &before);
    Status status = attempt < 0
                        ? fail(STATUS_FAILED, "cannot start the solver: %s", strerror(errno))
                        : watch(attempt, pulse, local->job.timeout, &awaited, fault);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return status;
}

static Status try_until_settled(LocalJob *local, Pulse *pulse)
{
    Error fault, first;
    Status status = try_once(local, pulse, &fault);
    if (fault.code == ERROR_INTERNAL && !pulse->is_saving && strcmp(pulse->device, "cpu") != 0) {
        error_set(&first, fault.code, "an earlier attempt failed on %s: %s", pulse->device,
                  fault.message);
        local->cpu_only_reason = first.message;
        status = try_once(local, pulse, &fault);
        local->cpu_only_reason = NULL;
    }
    if (fault.code)
        return record_failure(local, &fault);
    if (status != STATUS_INTERRUPTED)
        return status;
    progress_clear(&local->progress);
    return fail(status, "interrupted; the job is cancelled");
}

static Status run_request(LocalJob *local)
{
    SpareBlocks spares = {0};
    Budget budget = {.limit = MOST_JOB_BYTES, .spares = &spares, .spill_folder = g_get_tmp_dir()};
    Arena arena = {.budget = &budget};
    Error error;
    Pulse *pulse =
        mmap(NULL, sizeof *pulse, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (pulse == MAP_FAILED)
        return fail(STATUS_FAILED, "out of memory");
    Status status = job_parse(local->request, NULL, &arena, &local->job, &error)
                        ? try_until_settled(local, pulse)
                        : fail_with_error(&error);
    munmap(pulse, sizeof *pulse);
    arena_free(&arena);
    return status;
}

Status local_run(const Options *options)
{
    g_autoptr(GHashTable) assets =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref);
    g_autoptr(cJSON) space = cJSON_CreateObject(), request = NULL;
    LocalJob local = {options,
                      .space = space,
                      {open_asset, open_result, assets},
                      .created = g_get_real_time() / 1000};
    ResultSource checker = conversion_source(NULL);
    Status status = progress_start(options, &local.progress);
    status = status ? status : outputs_check(&checker, options);
    status =
        status ? status : request_prepare(options, (AssetSink){add_asset, assets}, space, &request);
    local.request = request;
    return status ? status : run_request(&local);
}
