/* An OpenCl's fields, for the two files that see OpenCL's headers. */
#pragma once

#include "compute/opencl.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

/* Each is in order. A GPU's copy engines run the last two beside its kernels. */
typedef enum { QUEUE_KERNELS, QUEUE_UPLOADS, QUEUE_DOWNLOADS, QUEUE_COUNT } Queue;

struct OpenCl {
    cl_device_id device;
    bool vector_items, has_fp64, rounds_correctly;
    bool is_probed, shares_memory;
    cl_context context;
    cl_command_queue queues[QUEUE_COUNT];
    bool has_work[QUEUE_COUNT]; /* since the last finish */
    uint64_t finishes;
    struct Built *built;
};

bool opencl_succeeded(cl_int status, const char *action, Error *error);
bool opencl_connect(OpenCl *opencl, Error *error);

/* One command, which must follow the last on each of its buffers. Add those, enqueue it with
 * COMMAND_EVENTS, and end it with the status of that. */
typedef struct {
    Queue queue;
    int memory_count;
    OpenClMemory *memories[KERNEL_MAX_ARGUMENTS];
    cl_uint wait_count;
    cl_event waits[KERNEL_MAX_ARGUMENTS], done;
} Command;

#define COMMAND_EVENTS(command) \
    (command).wait_count, (command).wait_count ? (command).waits : NULL, &(command).done

cl_mem command_add(OpenCl *opencl, Command *command, OpenClMemory *memory);
cl_int command_end(OpenCl *opencl, Command *command, cl_int status);
