#include "compute/device_state.h"

#include "base/clock.h"
#include "lib/portable.h"

#include <string.h>

struct Buffer {
    void *host;
    size_t bytes;
    OpenClMemory *memory;
    OpenClMemory *twin; /* what it used before its last move */
    bool is_wrapped;
    Buffer *older;
    ArenaMark mark; /* the device's arena before this buffer */
};

static bool is_healthy(const Device *device)
{
    return device->fault.code == ERROR_NONE && !device->set->arena.budget->failed;
}

static Buffer *new_buffer(Device *device, void *host, size_t bytes, const void *contents)
{
    if (!is_healthy(device))
        return NULL;
    ArenaMark mark = arena_mark(&device->set->arena);
    Buffer *buffer = ARENA_NEW(&device->set->arena, Buffer);
    if (!buffer)
        return NULL;
    *buffer = (Buffer){.host = host, .bytes = bytes, .older = device->set->newest, .mark = mark};
    device->set->newest = buffer;
    if (device->opencl)
        opencl_allocate(device->opencl, bytes, contents, &buffer->memory, &device->fault);
    return is_healthy(device) ? buffer : NULL;
}

Buffer *device_output(Device *device, void *host, size_t bytes)
{
    return new_buffer(device, host, bytes, NULL);
}

Buffer *device_state(Device *device, void *host, size_t bytes)
{
    device->traffic->bytes_uploaded += bytes;
    return new_buffer(device, host, bytes, host);
}

Buffer *device_input(Device *device, const void *host, size_t bytes)
{
    return device_state(device, (void *)host, bytes);
}

/* Any command may have had to wait. */
static void count_waits(Device *device)
{
    uint64_t waits = device->opencl ? opencl_waits(device->opencl) : device->native_waits;
    device->traffic->waits += waits - device->counted_waits;
    device->counted_waits = waits;
}

static void note_command(Device *device)
{
    device->has_work = true;
    count_waits(device);
}

Buffer *device_scratch(Device *device, size_t bytes)
{
    Buffer *buffer = new_buffer(device, NULL, bytes, NULL);
    if (!buffer)
        return NULL;
    /* Charged either way, since a job's cap should not depend on its device. */
    if (!device->opencl)
        buffer->host = arena_allocate(&device->set->arena, bytes, 1);
    else if (arena_charge(&device->set->arena, bytes))
        opencl_clear(device->opencl, buffer->memory, &device->fault);
    note_command(device);
    return is_healthy(device) ? buffer : NULL;
}

/* One frame's transfer and the next frame's kernels then use different memory, and can overlap. */
static void swap_twins(Device *device, Buffer *buffer)
{
    OpenClMemory *busy = buffer->memory;
    if (!buffer->twin &&
        !opencl_allocate(device->opencl, buffer->bytes, NULL, &buffer->twin, &device->fault))
        return;
    buffer->memory = buffer->twin;
    buffer->twin = busy;
}

static void drop_memory(Device *device, Buffer *buffer)
{
    opencl_free(device->opencl, buffer->memory);
    buffer->memory = NULL;
    buffer->is_wrapped = false;
}

void device_move(Device *device, Buffer *buffer, void *host)
{
    if (!is_healthy(device))
        return;
    buffer->host = host;
    if (buffer->is_wrapped) {
        drop_memory(device, buffer);
        opencl_allocate(device->opencl, buffer->bytes, NULL, &buffer->memory, &device->fault);
    } else if (device->opencl && opencl_is_busy(device->opencl, buffer->memory)) {
        swap_twins(device, buffer);
    }
}

void device_move_to_result(Device *device, Buffer *buffer, void *host)
{
    if (!is_healthy(device) || !device->opencl || device->info->is_gpu || buffer->bytes == 0) {
        device_move(device, buffer, host);
        return;
    }
    drop_memory(device, buffer);
    buffer->host = host;
    buffer->is_wrapped =
        opencl_wrap(device->opencl, buffer->bytes, host, &buffer->memory, &device->fault);
}

void device_feed(Device *device, Buffer *buffer, const void *host)
{
    device_move(device, buffer, (void *)host);
    device_upload(device, buffer);
}

void device_upload_part(Device *device, Buffer *buffer, size_t offset, size_t bytes)
{
    if (!is_healthy(device) || bytes == 0)
        return;
    device->traffic->bytes_uploaded += bytes;
    if (device->opencl)
        opencl_write(device->opencl, buffer->memory, offset, bytes, (char *)buffer->host + offset,
                     &device->fault);
    note_command(device);
}

void device_upload(Device *device, Buffer *buffer)
{
    if (is_healthy(device))
        device_upload_part(device, buffer, 0, buffer->bytes);
}

static void queue_download(Device *device, Buffer *buffer, size_t offset, size_t bytes)
{
    if (!is_healthy(device) || bytes == 0)
        return;
    device->traffic->bytes_downloaded += bytes;
    if (device->opencl)
        opencl_read(device->opencl, buffer->memory, offset, bytes, (char *)buffer->host + offset,
                    &device->fault);
    note_command(device);
}

void device_download_later(Device *device, Buffer *buffer)
{
    if (is_healthy(device))
        queue_download(device, buffer, 0, buffer->bytes);
}

bool device_download(Device *device, Buffer *buffer, Error *error)
{
    device_download_later(device, buffer);
    return device_finish(device, error);
}

bool device_download_part(Device *device, Buffer *buffer, size_t offset, size_t bytes, Error *error)
{
    queue_download(device, buffer, offset, bytes);
    return device_finish(device, error);
}

/* Even after a fault, since queued downloads write to memory that is about to be freed. */
static void drain(Device *device)
{
    Error later_fault;
    if (device->opencl)
        opencl_finish(device->opencl, device->fault.code ? &later_fault : &device->fault);
    device->native_waits += device->has_work;
    device->has_work = false;
    count_waits(device);
}

/* A copy of several such pieces is worth sharing among the threads. */
#define COPY_PIECE ((size_t)1 << 15)
#define FEWEST_SHARED_PIECES 8

typedef struct {
    char *to;
    const char *from;
    size_t bytes;
} NativeCopy;

static void copy_pieces(void *data, int begin, int end)
{
    const NativeCopy *copy = data;
    size_t first = (size_t)begin * COPY_PIECE, last = (size_t)end * COPY_PIECE;
    memcpy(copy->to + first, copy->from + first, (last < copy->bytes ? last : copy->bytes) - first);
}

static void copy_natively(Device *device, NativeCopy copy)
{
    int pieces = (int)((copy.bytes + COPY_PIECE - 1) / COPY_PIECE);
    if (pieces < FEWEST_SHARED_PIECES)
        copy_pieces(&copy, 0, pieces);
    else
        device_parallel_for(device, pieces, copy_pieces, &copy);
}

void device_copy(Device *device, Buffer *to, size_t to_offset, Buffer *from, size_t from_offset,
                 size_t bytes)
{
    if (!is_healthy(device) || bytes == 0)
        return;
    if (device->opencl)
        opencl_copy(device->opencl, to->memory, to_offset, from->memory, from_offset, bytes,
                    &device->fault);
    else
        copy_natively(device, (NativeCopy){(char *)to->host + to_offset,
                                           (char *)from->host + from_offset, bytes});
    note_command(device);
}

bool device_finish(Device *device, Error *error)
{
    drain(device);
    if (device->fault.code != ERROR_NONE) {
        *error = device->fault;
        error->code = ERROR_DEVICE;
        return false;
    }
    return arena_ok(&device->set->arena, error);
}

Buffer *device_mark(const Device *device)
{
    return device->set->newest;
}

void device_release(Device *device, Buffer *mark)
{
    while (device->set->newest != mark) {
        Buffer buffer = *device->set->newest;
        opencl_free(device->opencl, buffer.memory);
        opencl_free(device->opencl, buffer.twin);
        arena_release(&device->set->arena, buffer.mark);
        device->set->newest = buffer.older;
    }
}

/* Briefer work costs more to hand round, and leaves every thread polling for the next. */
#define SECONDS_WORTH_SHARING 10e-6
/* A job's threads start asleep, and waking them costs several times as much. */
#define SECONDS_WORTH_WAKING 100e-6

typedef struct {
    HostTask *task;
    void *data;
    int done; /* items before these */
} Work;

static void run_rest(void *data, int begin, int end)
{
    const Work *work = data;
    work->task(work->data, work->done + begin, work->done + end);
}

/* Work that was brief the last time runs on this thread, until it turns out not to be after all.
 * `kind` tells one work from another. Returns the seconds that it took. */
static double share_out(Device *device, uintptr_t kind, Work work, int items, int least_at_once)
{
    double *cost = &device->item_seconds[kind % COUNT_OF(device->item_seconds)];
    double brief = device->worked_seconds < SECONDS_WORTH_WAKING ? SECONDS_WORTH_WAKING
                                                                 : SECONDS_WORTH_SHARING;
    double start = clock_seconds();
    if (device->works_alone || thread_pool_size(device->pool) == 1) {
        run_rest(&work, 0, items);
        return clock_seconds() - start;
    }
    int step = max_i(items / 4 + 1, least_at_once);
    for (bool is_brief = *cost > 0 && *cost * items < brief; is_brief;) {
        int count = min_i(step, items - work.done);
        run_rest(&work, 0, count);
        work.done += count;
        is_brief = work.done < items && clock_seconds() - start < brief;
    }
    if (work.done < items)
        thread_pool_run(device->pool, items - work.done, run_rest, &work);
    double seconds = clock_seconds() - start;
    /* Else work near the limit would be shared every other time, and never stay in a cache. */
    double alone = work.done < items ? 1.5 * seconds : seconds;
    *cost = alone / items > 0.75 * *cost ? alone / items : 0.75 * *cost;
    device->worked_seconds += seconds;
    return seconds;
}

typedef struct {
    NativeKernel *run;
    void *arguments[KERNEL_MAX_ARGUMENTS];
} NativeLaunch;

static void run_native(void *data, int begin, int end)
{
    const NativeLaunch *launch = data;
    launch->run(begin, end, launch->arguments);
}

static void launch_native(Device *device, const Kernel *kernel, int items,
                          const KernelArgument *arguments)
{
    NativeLaunch launch = {.run = device->use_avx2 ? kernel->avx2 : kernel->baseline};
    for (int i = 0; i < kernel->argument_count; i++) {
        const Buffer *buffer = arguments[i].size ? NULL : arguments[i].value;
        launch.arguments[i] = buffer ? buffer->host : (void *)arguments[i].value;
    }
    double seconds = share_out(device, (uintptr_t)kernel, (Work){run_native, &launch}, items, 64);
    device->traffic->kernel_seconds += seconds;
    device->traffic->shared_seconds += items < FARM_CORES ? seconds - seconds / items : seconds;
}

static void launch_opencl(Device *device, const Kernel *kernel, int items,
                          const KernelArgument *arguments)
{
    if (*device->injected_faults > 0) {
        --*device->injected_faults;
        error_set(&device->fault, ERROR_DEVICE, "%s: a fault was injected", kernel->name);
        return;
    }
    KernelArgument resolved[KERNEL_MAX_ARGUMENTS + KERNEL_CONDITION_ARGUMENTS];
    int flag = device->flags ? device->flag : -1;
    resolved[kernel->argument_count] = (KernelArgument){flag < 0 ? NULL : device->flags->memory, 0};
    resolved[kernel->argument_count + 1] = (KernelArgument){&flag, sizeof flag};
    for (int i = 0; i < kernel->argument_count; i++) {
        const Buffer *buffer = arguments[i].size ? NULL : arguments[i].value;
        resolved[i] = buffer ? (KernelArgument){buffer->memory, 0} : arguments[i];
    }
    opencl_launch(device->opencl, kernel, items, resolved, &device->fault);
}

static void count_launch(DeviceTraffic *traffic, const Kernel *kernel, int items)
{
    /* As a GPU runs it. */
    items = kernel->has_teams && items < WIDE_LAUNCH ? items * MOST_IN_TEAM : items;
    if (traffic->launches++ == 0 || items < traffic->narrowest_items) {
        traffic->narrowest_items = items;
        traffic->narrowest_kernel = kernel->name;
    }
    traffic->narrow_launches += items < WIDE_LAUNCH;
}

static bool may_launch(const Device *device)
{
    return is_healthy(device) && (!device->flags || device->opencl ||
                                  ((const int32_t *)device->flags->host)[device->flag]);
}

bool device_when(Device *device, Buffer *flags, int index)
{
    device->flags = flags;
    device->flag = index;
    return may_launch(device);
}

void device_always(Device *device)
{
    device->flags = NULL;
}

void device_launch(Device *device, const Kernel *kernel, int items, const KernelArgument *arguments)
{
    if (!may_launch(device) || items <= 0)
        return;
    count_launch(device->traffic, kernel, items);
    (device->opencl ? launch_opencl : launch_native)(device, kernel, items, arguments);
    note_command(device);
}

bool device_has_vector_items(const Device *device)
{
    return !device->opencl || opencl_has_vector_items(device->opencl);
}

void device_parallel_for(Device *device, int count, HostTask *task, void *data)
{
    if (count <= 0)
        return;
    double seconds = share_out(device, (uintptr_t)task, (Work){task, data}, count, 1);
    if (device->traffic)
        device->traffic->shared_seconds += seconds;
}

int device_thread_count(const Device *device)
{
    return thread_pool_size(device->pool);
}

typedef struct {
    char *memory;
    size_t bytes;
    int parts;
} Clearing;

static void clear_parts(void *data, int begin, int end)
{
    const Clearing *clearing = data;
    size_t from = clearing->bytes * (size_t)begin / (size_t)clearing->parts;
    size_t to = clearing->bytes * (size_t)end / (size_t)clearing->parts;
    memset(clearing->memory + from, 0, to - from);
}

static void clear_on_threads(void *device, void *memory, size_t bytes)
{
    Clearing clearing = {memory, bytes, device_thread_count(device)};
    device_parallel_for(device, clearing.parts, clear_parts, &clearing);
}

void device_serve_spares(Device *device, SpareBlocks *spares)
{
    spares->clear = clear_on_threads;
    spares->threads = device;
}

void device_begin(Device *device, Budget *budget)
{
    device->own_set = (BufferSet){{budget}};
    device->set = &device->own_set;
    device->fault.code = ERROR_NONE;
    device->worked_seconds = 0;
    device_always(device);
    device->traffic = &device->uncounted;
}

void device_use_set(Device *device, BufferSet *set)
{
    device->set = set ? set : &device->own_set;
    device->set->arena.budget = device->own_set.arena.budget;
}

void device_end(Device *device)
{
    drain(device);
    device_use_set(device, NULL);
    device_release(device, NULL);
    device->traffic = &device->uncounted;
    if (device->opencl && device->fault.code == ERROR_DEVICE) {
        device->info->faults++;
        opencl_reset(device->opencl);
    }
}

const char *device_id(const Device *device)
{
    return device->info->id;
}

void device_count_into(Device *device, DeviceTraffic *traffic)
{
    device->traffic = traffic ? traffic : &device->uncounted;
}
