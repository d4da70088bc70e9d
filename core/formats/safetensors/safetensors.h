/* The binary form of a result, which is also how results are stored. */
#pragma once

#include "geometry/result.h"

#include <stdio.h>

/* Streams to `out`, which it flushes and never seeks. */
bool safetensors_write(const Result *result, Arena *arena, FILE *out, Error *error);

typedef struct {
    Bytes bytes;
    bool is_keyed; /* and so has an equal part for each of the result's frames */
} TensorBytes;

/* In bytes of tensors. */
#define SAFETENSORS_LARGE ((size_t)1 << 20)

/* What safetensors_write() writes: the header, then each tensor. A large result's header is padded
 * so far that its size seldom depends on the reports, and the frames can be written before them. */
typedef struct {
    Bytes header;
    int count;
    TensorBytes *tensors; /* they borrow the result's arrays */
    size_t size;          /* of it all */
} SafetensorsLayout;

bool safetensors_lay_out(const Result *result, Arena *arena, SafetensorsLayout *layout,
                         Error *error);

/* Arrays borrow from `bytes` where alignment allows, so a mapped file is not copied. Sizes are
 * checked; call geometry_validate() as well on a file that a user supplied. A file that does not
 * state its units gives a `meters_per_unit` of 0. */
bool safetensors_read(Bytes bytes, Arena *arena, Result *result, Error *error);

/* The "format_version" in the metadata. */
#define SAFETENSORS_FORMAT_VERSION 1
