#include "compute/devices.h"

#include "compute/device_state.h"
#include "lib/maths_double.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_DEVICES 33

/* Below this many points times frames, no GPU could save the time that it takes to use. The larger
 * is a second or two on a CPU, against loading a driver, testing it and building the programs. */
#define WORK_FOR_A_GPU 1e6
#define WORK_TO_OPEN_A_GPU 2e7
/* The forecast is rough, so a GPU must win it clearly. */
#define SPEED_FOR_A_GPU 1.5
#define BYTES_PER_POINT 12

struct Devices {
    DeviceOptions options;
    char auto_device[16];
    bool searched, is_unloadable;
    int count;
    Device devices[MAX_DEVICES];
    DeviceInfo infos[MAX_DEVICES];
};

static bool environment_is(const char *name, const char *value)
{
    const char *found = getenv(name);
    return found && strcmp(found, value) == 0;
}

void device_options_from_environment(DeviceOptions *options)
{
    const char *faults = getenv("ROPEWALK_OPENCL_FAULTS");
    if (environment_is("ROPEWALK_INSTRUCTIONS", "baseline"))
        options->instructions = INSTRUCTIONS_BASELINE;
    if (environment_is("ROPEWALK_GPU_LAYOUT", "1"))
        options->gpu_layout = true;
    if (faults)
        options->injected_faults = (int)strtol(faults, NULL, 10);
}

const DeviceOptions *device_options(const Device *device)
{
    return device->options;
}

static bool has_avx2(void)
{
#ifdef __x86_64__
    return __builtin_cpu_supports("avx2");
#else
    return false;
#endif
}

bool devices_open(const DeviceOptions *options, Devices **devices, Error *error)
{
    Devices *set = calloc(1, sizeof *set);
    ThreadPool *pool = set ? thread_pool_open(options->threads) : NULL;
    if (!pool) {
        free(set);
        return error_set(error, ERROR_INTERNAL, "out of memory while opening the devices");
    }
    bool use_avx2 = options->instructions == INSTRUCTIONS_BEST && has_avx2();
    set->options = *options;
    snprintf(set->auto_device, sizeof set->auto_device, "%s",
             options->auto_device ? options->auto_device : "");
    set->count = 1;
    set->devices[0] = (Device){
        .info = &set->infos[0], .options = &set->options, .pool = pool, .use_avx2 = use_avx2};
    set->infos[0] = (DeviceInfo){
        .id = "cpu", .name = "native", .has_fp64 = true, .compute_units = thread_pool_size(pool)};
    snprintf(set->infos[0].driver, sizeof set->infos[0].driver, use_avx2 ? "avx2" : "baseline");
    *devices = set;
    return true;
}

void devices_close(Devices *devices)
{
    for (int i = 1; i < devices->count; i++)
        opencl_close(devices->devices[i].opencl);
    thread_pool_close(devices->devices[0].pool);
    free(devices);
}

static void announce_loading(const Devices *devices, bool is_loading)
{
    const DeviceOptions *options = &devices->options;
    if (options->on_build)
        options->on_build(options->build_data, is_loading ? "opencl" : "cpu", is_loading);
}

static const char *why_none(const Devices *devices)
{
    return devices->is_unloadable ? "OpenCL was retired after crashing as it loaded"
                                  : "no OpenCL driver is installed";
}

int devices_count(Devices *devices)
{
    if (devices->searched || devices->is_unloadable)
        return devices->count;
    OpenCl *found[MAX_DEVICES - 1];
    announce_loading(devices, true);
    int count = opencl_find(&devices->options, COUNT_OF(found), found, devices->infos + 1);
    announce_loading(devices, false);
    for (int i = 0; i < count; i++) {
        DeviceInfo *info = &devices->infos[i + 1];
        snprintf(info->id, sizeof info->id, "opencl:%d", (unsigned char)i);
        devices->devices[i + 1] = (Device){.info = info,
                                           .options = &devices->options,
                                           .pool = devices->devices[0].pool,
                                           .opencl = found[i],
                                           .injected_faults = &devices->options.injected_faults};
    }
    devices->searched = true;
    devices->count = count + 1;
    return devices->count;
}

int devices_found(const Devices *devices)
{
    return devices->count;
}

const DeviceInfo *devices_info(Devices *devices, int index)
{
    return &devices->infos[index];
}

Device *devices_cpu(Devices *devices)
{
    return &devices->devices[0];
}

static void test_once(Devices *devices, int index)
{
    DeviceInfo *info = &devices->infos[index];
    if (info->tested)
        return;
    /* Injected faults are meant for stages. */
    int injected_faults = devices->options.injected_faults;
    devices->options.injected_faults = 0;
    SelfTest test = {0};
    Error error = {0};
    info->tested = true;
    info->works = self_test_run(&devices->devices[index], info->has_fp64, &test, &error);
    devices->options.injected_faults = injected_faults;
    info->costs = test.costs;
    info->same_bytes = info->works && !test.differing;
    info->speed = info->works ? devices->infos[0].costs.wide_round / test.costs.wide_round : 0;
    if (!info->works)
        snprintf(info->problem, sizeof info->problem, "%.200s", error.message);
    else if (test.differing)
        snprintf(info->problem, sizeof info->problem,
                 "its %s arithmetic differs from the reference, so its results will not match "
                 "other machines' bit for bit",
                 test.differing);
}

const DeviceInfo *devices_self_test(Devices *devices, int index)
{
    test_once(devices, 0);
    test_once(devices, index);
    return &devices->infos[index];
}

bool devices_check_name(const char *wanted, Error *error)
{
    size_t prefix = strlen("opencl:");
    size_t digits =
        strncmp(wanted, "opencl:", prefix) == 0 ? strspn(wanted + prefix, "0123456789") : 0;
    if (strcmp(wanted, "auto") == 0 || strcmp(wanted, "cpu") == 0 ||
        strcmp(wanted, "opencl") == 0 ||
        (digits > 0 && digits < 4 && wanted[prefix + digits] == '\0'))
        return true;
    return error_set(error, ERROR_INVALID,
                     "unknown device \"%.100s\"; use auto, cpu, opencl or an id such as opencl:0",
                     wanted);
}

/* Takes a point at a frame to cost a round of the test kernel. */
static double forecast(const DeviceCosts *costs, Workload work)
{
    double round = max_d(costs->wide_round, costs->lone_round / work.width);
    return work.frames * (costs->wait + work.points * (round + BYTES_PER_POINT * costs->byte));
}

bool device_pays(const DeviceCosts *gpu, const DeviceCosts *cpu, Workload work)
{
    return forecast(cpu, work) >= SPEED_FOR_A_GPU * forecast(gpu, work);
}

/* NULL if the work could suit a GPU. */
static const char *reason_against_work(const DeviceOptions *options, Workload work)
{
    bool pays_for_opening = options->is_for_one_job && !options->gpu_layout;
    if (work.points * work.frames < (pays_for_opening ? WORK_TO_OPEN_A_GPU : WORK_FOR_A_GPU))
        return "the work is too small to pay for a GPU";
    /* Each item of such a launch may also run long enough to trip a display's watchdog. */
    return work.width < WIDE_LAUNCH ? "the work has too few independent parts to fill a GPU" : NULL;
}

/* NULL if `auto` may take this device. */
static const char *reason_against(Devices *devices, int index)
{
    const DeviceInfo *info = &devices->infos[index];
    if (info->retired)
        return "the GPU was retired after repeated faults";
    devices_self_test(devices, index);
    if (!info->works)
        return "the GPU failed its self-test";
    return info->same_bytes ? NULL : "the GPU would not give the same bytes as other machines";
}

/* Which GPU is best does not depend on the work, so a job's stages share one. */
static int choose_automatically(Devices *devices, Workload work, const char **reason)
{
    /* First, since loading the drivers takes longer than a small job. */
    *reason = reason_against_work(&devices->options, work);
    if (*reason)
        return 0;
    int count = devices_count(devices), best = 0;
    *reason = count == 1 ? why_none(devices) : "OpenCL has no GPU for this worker";
    for (int i = 1; i < count; i++) {
        const DeviceInfo *info = &devices->infos[i];
        if (!info->is_gpu ||
            (devices->auto_device[0] && strcmp(devices->auto_device, info->id) != 0))
            continue;
        const char *against = reason_against(devices, i);
        if (against)
            *reason = against;
        else if (best == 0 || info->speed > devices->infos[best].speed)
            best = i;
    }
    if (best == 0)
        return 0;
    /* A device that only poses as a GPU is there to be used, whatever its speed. */
    bool pays = devices->options.gpu_layout ||
                device_pays(&devices->infos[best].costs, &devices->infos[0].costs, work);
    *reason = pays ? NULL : "by its self-test, the GPU would not be clearly faster at this work";
    return pays ? best : 0;
}

/* For plain "opencl": a working GPU, this worker's own first, before any other device. */
static int preference(const Devices *devices, int index)
{
    const DeviceInfo *info = &devices->infos[index];
    return 4 * !info->retired + 2 * (strcmp(devices->auto_device, info->id) == 0) + info->is_gpu;
}

static bool choose_opencl(Devices *devices, const char *wanted, int *index, Error *error)
{
    int count = devices_count(devices), best = 0;
    for (int i = 1; i < count; i++)
        if ((strcmp(wanted, "opencl") == 0 || strcmp(wanted, devices->infos[i].id) == 0) &&
            (best == 0 || preference(devices, i) > preference(devices, best)))
            best = i;
    *index = best;
    if (best == 0)
        return error_set(error, ERROR_INVALID, "there is no device \"%s\": %s", wanted,
                         count == 1 ? why_none(devices) : "see /v1/devices");
    if (devices->infos[best].retired)
        return error_set(error, ERROR_DEVICE, "%s was retired after repeated faults",
                         devices->infos[best].id);
    return true;
}

bool devices_choose(Devices *devices, const char *wanted, Workload work, Device **device,
                    const char **reason, Error *error)
{
    int index = 0;
    *reason = NULL;
    if (strcmp(wanted, "auto") == 0)
        index = choose_automatically(devices, work, reason);
    else if (strcmp(wanted, "cpu") != 0 && !choose_opencl(devices, wanted, &index, error))
        return false;
    *device = &devices->devices[index];
    return true;
}

void devices_retire(Devices *devices, const char *id)
{
    devices->is_unloadable |= strcmp(id, "opencl") == 0;
    for (int i = 1; i < devices_count(devices); i++)
        devices->infos[i].retired |= strcmp(devices->infos[i].id, id) == 0;
}
