/* Reading and writing files through whole jobs. In JSON, ' stands for ". */
#pragma once

#include "fuzz/targets.h"
#include "support/expect.h"

#include <math.h>
#include <string.h>

#define RAW(literal) ((Bytes){(const uint8_t *)(literal), sizeof(literal) - 1})

/* The members of a reference to these bytes: 'asset': ID, 'format': FORMAT. */
const char *asset(const char *format, Bytes bytes);

/* A job whose one input, "a", has these members. The first must succeed. */
Run *load(const char *members, ...) PRINTF_LIKE(1, 2);
void expect_load_refused(const char *pointer, const char *words, const char *members, ...)
    PRINTF_LIKE(3, 4);

const Geometry *loaded(const Run *run);
bool input_warned(const Run *run, const char *words);

/* The bytes end in an extra zero. The first must succeed. */
Bytes exported(const Run *run, const char *query);
const char *exported_text(const Run *run, const char *query);
void expect_export_refused(const Run *run, const char *query, ErrorCode code, const char *words);

/* Its JSON holds this text. */
void expect_json(const Run *run, const char *text);

void expect_point(const Geometry *geometry, int key, int point, double x, double y, double z);

/* Seeded; from 0 to below `bound`. */
uint32_t draw(uint64_t *state, uint32_t bound);
