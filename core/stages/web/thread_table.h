/* The knitted threads of a web, as kernels take them. */
#pragma once

#include "stages/stage.h"
#include "web/hang.h"

typedef struct {
    int count;
    int first_leaf;             /* of the last generation, from which nothing hangs */
    const int32_t *generations; /* by thread */
    Thread *records;            /* and one more, which ends the last thread's points */
    Hanging hanging;
    Buffer *threads, *catenaries, *tips;
} ThreadTable;

/* Of the curves after the first `curves`, whose points follow the first `points`. */
bool thread_table_new(const StageContext *context, const Geometry *web, int curves, int points,
                      ThreadTable *table, Error *error);

/* Starting from the table's own `hanging`, moves it on to each generation in turn. Returns its
 * size, or 0 after the last. */
int thread_table_next(const ThreadTable *table, Hanging *hanging);
