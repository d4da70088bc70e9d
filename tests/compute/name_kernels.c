/* Preloaded by check_races.sh, to print each kernel's name at its first launch. Oclgrind's own
 * --inst-counts would too, but in 21.10 that overruns its arrays. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

/* NOLINTNEXTLINE(readability-identifier-naming) */
cl_kernel clCreateKernel(cl_program program, const char *kernel_name, cl_int *errcode_ret)
{
    dprintf(STDOUT_FILENO, "launching %s\n", kernel_name);
    return ((__typeof__(clCreateKernel) *)dlsym(RTLD_NEXT, "clCreateKernel"))(program, kernel_name,
                                                                              errcode_ret);
}
