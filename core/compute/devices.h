/* The devices of one process. OpenCL is loaded on first need; never fork after that. */
#pragma once

#include "compute/self_test.h"

typedef enum { INSTRUCTIONS_BEST, INSTRUCTIONS_BASELINE } Instructions;

typedef struct {
    int threads; /* 0 means every core that the process may use */
    Instructions instructions;
    const char *auto_device; /* the only GPU that `auto` may take, so workers do not share one */
    bool is_for_one_job;     /* which must then repay the whole cost of opening a GPU */
    bool gpu_layout;         /* treat every OpenCL device as a GPU, for tests */
    int injected_faults;     /* for tests: this many OpenCL stages fail at their first launch */
    bool plans_for_farm;     /* for benchmarks: cut work up as for FARM_CORES threads */
    bool times_stages_apart; /* for benchmarks: each call of a stage waits for its own work */
    /* Optional: called before and after drivers are loaded or build a program, which can take many
     * seconds or crash. `device` is what to blame from then on: "opencl" while they load. */
    void (*on_build)(void *data, const char *device, bool is_building);
    void *build_data;
} DeviceOptions;

#define FARM_CORES 64

const DeviceOptions *device_options(const Device *device);

/* Fills in what ROPEWALK_INSTRUCTIONS=baseline, ROPEWALK_GPU_LAYOUT=1 and
 * ROPEWALK_OPENCL_FAULTS=N ask for. */
void device_options_from_environment(DeviceOptions *options);

typedef struct {
    char id[16];
    char name[128];
    char driver[128]; /* or the instruction set, for the CPU */
    bool is_gpu;
    bool has_fp64;
    int compute_units;
    /* Lacking memory or double precision is none. After one, the driver is not to be trusted in
     * this process. */
    int faults;
    bool retired; /* after repeated faults */
    /* Set by devices_self_test(). */
    bool tested;
    bool works;
    bool same_bytes; /* as the reference, rounding and denormals included */
    double speed;    /* the test kernel's rate, as a multiple of the CPU's */
    DeviceCosts costs;
    char problem[256];
} DeviceInfo;

typedef struct Devices Devices;

bool devices_open(const DeviceOptions *options, Devices **devices, Error *error);
void devices_close(Devices *devices);

/* Device 0 is the CPU; device N + 1 is opencl:N. Counting loads OpenCL. */
int devices_count(Devices *devices);
int devices_found(const Devices *devices); /* so far, loading nothing */
const DeviceInfo *devices_info(Devices *devices, int index);

/* Runs a real kernel on the device, once per process, and returns what it found. */
const DeviceInfo *devices_self_test(Devices *devices, int index);

Device *devices_cpu(Devices *devices);

/* Whether `wanted` is "auto", "cpu", "opencl" or "opencl:N". Loads nothing. */
bool devices_check_name(const char *wanted, Error *error);

typedef struct {
    double points, frames;
    double width; /* the items of its heaviest launch */
} Workload;

/* Whether these costs make a GPU clearly the faster. */
bool device_pays(const DeviceCosts *gpu, const DeviceCosts *cpu, Workload work);

/* Only `auto` looks at `work`. When it gives the CPU, *reason says why
 * (static text); otherwise it is NULL. A named device that is missing or retired is an error. */
bool devices_choose(Devices *devices, const char *wanted, Workload work, Device **device,
                    const char **reason, Error *error);

/* "opencl" keeps the drivers from being loaded. */
void devices_retire(Devices *devices, const char *id);
