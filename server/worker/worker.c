#include "common/content.h"
#include "worker/task.h"

#include <fcntl.h>
#include <malloc.h>
#include <math.h>
#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

/* How long an idle worker keeps its last jobs' memory for the next. */
#define SPARE_SECONDS 10.0

/* How long a file that has not been touched is taken to be as it was when checked. */
#define TRUSTED_SECONDS 5.0

static const struct {
    const char *type;
    bool (*run)(Task *task, Error *error);
} tasks[] = {
    {"inspect", task_inspect}, {"estimate", task_estimate}, {"run", task_run},
    {"convert", task_convert}, {"devices", task_devices},   {"open", task_open_scene},
    {"edit", task_edit_scene}, {"save", task_save_scene},
};

bool had_memory(bool ok, Error *error)
{
    return ok || error_set(error, ERROR_INTERNAL, "out of memory");
}

bool message_add_json(Message *message, const char *id, cJSON *document, Error *error)
{
    char *text = print_and_delete(document);
    if (!had_memory(text != NULL, error))
        return false;
    Blob *blob = blobs_add(message->blobs, id);
    blob->size = strlen(text);
    blob->body = (uint8_t *)text;
    return true;
}

static void unmap(void *file)
{
    g_mapped_file_unref(file);
}

GPtrArray *mapped_files_new(void)
{
    return g_ptr_array_new_with_free_func(unmap);
}

bool worker_map_blob(const Worker *worker, const Blob *blob, GPtrArray *files, Bytes *bytes,
                     Error *error)
{
    *bytes = (Bytes){blob->body, blob->size};
    if (blob->body)
        return true;
    int file = blob_open(&worker->folder, blob->name);
    if (file < 0)
        return error_from_errno(error, "opening a stored file");
    GMappedFile *mapped = g_mapped_file_new_from_fd(file, false, NULL);
    close(file);
    if (!mapped)
        return error_set(error, ERROR_IO, "the stored file %s cannot be mapped", blob->name);
    g_ptr_array_add(files, mapped);
    bytes->data = (const uint8_t *)g_mapped_file_get_contents(mapped);
    return g_mapped_file_get_length(mapped) == blob->size ||
           error_set(error, ERROR_IO, "the stored file %s has changed size", blob->name);
}

bool task_open_blob(Task *task, const char *id, Bytes *bytes, Error *error)
{
    const Blob *blob = blobs_find(task->given->blobs, id);
    return blob ? worker_map_blob(task->worker, blob, task->mapped, bytes, error)
                : error_set(error, ERROR_INVALID, "\"%s\" is no longer stored", id);
}

static bool open_stored(void *task, const char *id, Bytes *bytes, Error *error)
{
    return task_open_blob(task, id, bytes, error);
}

bool task_parse_job(Task *task, Job *job, cJSON **document, Error *error)
{
    Bytes text = {0};
    cJSON *request = NULL;
    bool ok = task_open_blob(task, "request", &text, error) &&
              json_parse(text, task->worker->max_json_depth, &request, error) &&
              job_parse(request, NULL, task->arena, job, error);
    if (document)
        *document = request;
    else
        cJSON_Delete(request);
    return ok;
}

bool task_open_devices(Task *task, Error *error)
{
    Worker *worker = task->worker;
    return worker->devices || devices_open(&worker->device_options, &worker->devices, error);
}

static ssize_t write_to_blob(void *writer, const char *data, size_t size)
{
    return blob_write(writer, data, size) ? (ssize_t)size : 0;
}

/* The writer knows better than its stream why it failed. */
bool task_finish_output(Task *task, BlobWriter *writer, bool ok, bool durable, Error *error)
{
    Problem problem;
    if ((ok || writer->problem.status) &&
        !blob_writer_finish(writer, durable, blobs_add(task->answer->blobs, "output"), &problem))
        ok = error_set(error, problem.status == 507 ? ERROR_NO_SPACE : ERROR_IO, "%s",
                       problem.error.message);
    blob_writer_abandon(writer);
    return ok;
}

bool task_write_output(Task *task, bool durable, OutputWriter *write, void *data, Error *error)
{
    BlobWriter writer;
    blob_writer_start(&writer, &task->worker->folder, field_text(task->given->head, "name", ""));
    FILE *out = fopencookie(&writer, "w", (cookie_io_functions_t){.write = write_to_blob});
    char buffer[BLOB_INLINE_LIMIT];
    bool ok = had_memory(out && setvbuf(out, buffer, _IOFBF, sizeof buffer) == 0, error) &&
              write(data, task->arena, out, error);
    if (out)
        (void)fclose(out);
    return task_finish_output(task, &writer, ok, durable, error);
}

static bool dispatch(Task *task, Error *error)
{
    for (int i = 0; i < COUNT_OF(tasks); i++)
        if (message_is(task->given, tasks[i].type))
            return tasks[i].run(task, error);
    return error_set(error, ERROR_INTERNAL, "the worker was given an unknown task");
}

/* A viewer asks for one frame after another, and each would otherwise read the whole shot. */
static bool check_converted(Worker *worker, const Blob *result, Problem *problem)
{
    g_auto(Content) content = NO_CONTENT;
    if (!content_open(&worker->folder, result, &content, problem))
        return false;
    if (g_str_equal(worker->last_checked.name, result->name) &&
        clock_now() < worker->last_checked.time + TRUSTED_SECONDS)
        return content_check_if_suspect(&content, problem);
    if (!content_check(&content, problem))
        return false;
    COPY_TEXT(worker->last_checked.name, result->name);
    worker->last_checked.time = clock_now();
    return true;
}

/* Lists all that is damaged, so that one round of repairs is enough. */
static bool check_given(const Task *task, Problem *problem)
{
    const GArray *blobs = task->given->blobs;
    cJSON *damaged = NULL;
    for (guint i = 0; i < blobs->len; i++) {
        const Blob *blob = &g_array_index(blobs, Blob, i);
        bool is_converted =
            !blob->body && g_str_equal(blob->id, field_text(task->given->head, "result", ""));
        if (is_converted ? check_converted(task->worker, blob, problem)
                         : blob_check(&task->worker->folder, blob, problem))
            continue;
        if (problem->status != STATUS_DAMAGED)
            return false;
        damaged = damaged ? damaged : cJSON_AddArrayToObject(task->answer->head, "damaged");
        json_append(damaged, cJSON_CreateString(blob->id));
    }
    return !problem->status;
}

Message worker_answer(Worker *worker, const Message *given)
{
    Message answer = message_new("done");
    Budget budget = {.limit = worker->max_job_bytes,
                     .fail_at = worker->fail_at,
                     .spares = &worker->spares,
                     .spill_folder = worker->folder.path,
                     .min_free = worker->folder.min_free};
    Arena arena = {.budget = &budget};
    g_autoptr(GPtrArray) mapped = mapped_files_new();
    Task task = {worker, given, &answer, &arena, mapped, {open_stored, open_stored, &task}};
    Error error = {0};
    Problem problem = {0};
    bool ok = check_given(&task, &problem) &&
              ((had_memory(message_is(&answer, "done"), &error) && dispatch(&task, &error)) ||
               problem_from_error(&problem, &error));
    arena_free(&arena);
    /* An answer that cannot say it failed is not sent, so the daemon sees a dead worker. */
    if (!ok && !json_put(answer.head, "problem", problem_to_json(&problem)))
        message_clear(&answer);
    return answer;
}

/* A worker must not outlive its daemon, even in the middle of an endless kernel. */
static void *exit_with_daemon(void *unused)
{
    (void)unused;
    struct pollfd daemon = {WORKER_SOCKET, POLLRDHUP};
    while (poll(&daemon, 1, -1) < 1)
        continue;
    _exit(0);
}

static void report_build(void *worker, const char *device, bool is_building)
{
    g_auto(Message) message = message_new(is_building ? "building" : "built");
    cJSON_AddStringToObject(message.head, "device", device);
    channel_post(&((Worker *)worker)->channel, &message);
}

static void settle_in(const char *name)
{
    prctl(PR_SET_NAME, name);
    fcntl(WORKER_SOCKET, F_SETFD, FD_CLOEXEC);
    /* When the machine runs out of memory, a worker is the right thing to lose. */
    g_file_set_contents_full("/proc/self/oom_score_adj", "500", -1, 0, 0, NULL);
    pthread_detach(thread_start("lifeline", exit_with_daemon, NULL));
}

int worker_main(const char *settings_text)
{
    g_autoptr(cJSON) settings = parse_own_json(settings_text);
    Worker worker = {
        .channel = channel_open(WORKER_SOCKET),
        .folder = {field_text(settings, "folder", ""),
                   (uint64_t)field_number(settings, "min_free_bytes", 0),
                   field_text(settings, "reuse", NULL), field_flag(settings, "disposable")},
        .max_job_bytes = (size_t)field_number(settings, "max_job_bytes", 0),
        .max_json_depth = (int)field_number(settings, "max_json_depth", 0),
        .device_options = {.threads = (int)field_number(settings, "threads", 0),
                           .auto_device = field_text(settings, "auto_device", NULL),
                           .on_build = report_build,
                           .build_data = &worker},
    };
    device_options_from_environment(&worker.device_options);
    spare_blocks_keep_small_ones();
    settle_in(field_text(settings, "name", ""));
    for (;;) {
        g_auto(Message) task = {0};
        if (!channel_listen(&worker.channel, worker.spares.held ? SPARE_SECONDS : INFINITY, &task))
            _exit(0); /* not exit(): drivers' own teardown can hang */
        if (!task.head) {
            spare_blocks_trim(&worker.spares, 0);
            continue;
        }
        double started = clock_now();
        g_auto(Message) answer = worker_answer(&worker, &task);
        if (!answer.head || !channel_post(&worker.channel, &answer))
            _exit(1);
        /* An idle worker should not sit on what a large task once needed. */
        if (clock_now() > started + 0.1)
            malloc_trim(0);
    }
}
