/* A Device's fields, for the files of this folder. */
#pragma once

#include "compute/opencl.h"
#include "compute/thread_pool.h"

struct Device {
    DeviceInfo *info;
    const DeviceOptions *options;
    ThreadPool *pool;
    OpenCl *opencl; /* NULL for the CPU */
    bool use_avx2;
    double item_seconds[509]; /* the most that each kind of work has lately taken; some share a
                                 place */
    int *injected_faults;
    const Device *leader; /* of a crew's hand, or NULL */
    bool works_alone;     /* the other threads are busy with pieces of their own */
    uint64_t native_waits, counted_waits;
    /* From device_begin() to device_end(). */
    BufferSet *set, own_set;
    Buffer *flags; /* of device_when(), or NULL */
    int flag;
    double worked_seconds;
    bool has_work; /* since the last wait */
    Error fault;   /* with the codes of opencl.h */
    DeviceTraffic *traffic, uncounted;
};
