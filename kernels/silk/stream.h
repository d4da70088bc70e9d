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

/* Volatile, or a few of them would be copied by an instruction that is slow to start. */
typedef volatile int32_t __attribute__((may_alias)) Word;

/* Of 32-bit words. Only whole lines of the cache are streamed. */
FUNC void stream_words(void *to, const void *from, size_t count)
{
    Word *into = to;
    const Word *source = from, *end = source + count;
    while (source < end && (uintptr_t)into % 64)
        *into++ = *source++;
    for (; end - source >= 16; source += 16, into += 16)
        for (size_t at = 0; at < 16; at += sizeof(Streamed) / sizeof(Word))
            stream_vector((float *)(into + at), *(const Streamed *)(source + at));
    while (source < end)
        *into++ = *source++;
}
#else
#define CAN_STREAM 0
#endif
