/* What a web's knitted threads and its dust weigh, in lengths of the average base curve. */
#pragma once

#include "stages/web/thread_table.h"

typedef struct {
    float *threads; /* each one's own mass */
    float *loads;   /* by base point: all that hangs from it. NULL for bare, clean base curves */
    double ratio;   /* of the whole web's weight to its base curves' */
} WebWeights;

/* Of input 0 at the rest frame. */
bool web_weigh(const StageContext *context, const ThreadTable *table, WebWeights *weights,
               Error *error);
