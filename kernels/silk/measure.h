#pragma once

#include "silk/threads.h"

typedef struct {
    float grain;
    int32_t takes_spans, takes_lengths;
    int32_t is_given_torn; /* so even a hung thread may have a torn point */
} Measuring;
