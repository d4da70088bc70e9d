/* Writes that go round a CPU's cache, and so need not first read the memory that they replace. The
 * atomic operations that end a launch also complete them. */
#pragma once

#include "lib/portable.h"

#if defined(__SSE2__) && !defined(__OPENCL_VERSION__) && !defined(__clang__)
#define CAN_STREAM 1

#ifdef __AVX2__
typedef float Streamed __attribute__((vector_size(32), aligned(4), may_alias));
#define stream_vector __builtin_ia32_movntps256
#else
typedef float Streamed __attribute__((vector_size(16), aligned(4), may_alias));
#define stream_vector __builtin_ia32_movntps
#endif

/* Of 32-bit words. Only whole lines of the cache are streamed. */
FUNC void stream_words(void *to, const void *from, size_t count)
{
    char *into = to;
    const char *source = from;
    size_t bytes = 4 * count, at = -(uintptr_t)into % 64;
    at = at < bytes ? at : bytes;
    __builtin_memcpy(into, source, at);
    for (; at + 64 <= bytes; at += 64)
        for (size_t part = at; part < at + 64; part += sizeof(Streamed))
            stream_vector((float *)(into + part), *(const Streamed *)(source + part));
    __builtin_memcpy(into + at, source + at, bytes - at);
}
#else
#define CAN_STREAM 0
#endif
