/* What kernels/generate.py makes of a .cl file. Stages use its launch_NAME() functions instead. */
#pragma once

#include "compute/device.h"

#define KERNEL_MAX_ARGUMENTS 40

/* On OpenCL, device_when()'s buffer and index follow a kernel's own. */
#define KERNEL_CONDITION_ARGUMENTS 2

/* A buffer if `size` is 0, otherwise a value of that size. */
typedef struct {
    const void *value;
    size_t size;
} KernelArgument;

/* Runs items [begin, end). Each argument points at a value or at a buffer's memory. */
typedef void NativeKernel(int begin, int end, void *const *arguments);

typedef struct {
    const char *name;
    const char *source; /* OpenCL C, with its includes expanded */
    bool needs_fp64;
} Program;

typedef struct {
    const char *name;
    const Program *program;
    int argument_count;
    bool has_teams;
    NativeKernel *baseline;
    NativeKernel *avx2; /* NULL on other processors */
} Kernel;

void device_launch(Device *device, const Kernel *kernel, int items,
                   const KernelArgument *arguments);
