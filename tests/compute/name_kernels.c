/* Preloaded by check_races.sh, to print each kernel's name at its first launch. Oclgrind's own
 * --inst-counts would too, but in 21.10 that overruns its arrays. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

/* NOLINTNEXTLINE(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
 */
cl_kernel clCreateKernel(cl_program program, const char *name, cl_int *status)
{
    dprintf(STDOUT_FILENO, "launching %s\n", name);
    return ((__typeof__(clCreateKernel) *)dlsym(RTLD_NEXT, "clCreateKernel"))(program, name,
                                                                              status);
}
