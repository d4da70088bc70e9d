/* A result in this process, as a source of outputs. */
#pragma once

#include "client/cli/local/early_writer.h"
#include "client/cli/outputs.h"
#include "job/convert.h"

typedef struct {
    Arena *arena;
    Result result;
    Origin origin;
    SafetensorsLayout layout;
    EarlyFile early;
    EarlyWriter *early_writer; /* if it has begun that file */
} Conversion;

/* `conversion` may be NULL for a source that only checks. */
ResultSource conversion_source(Conversion *conversion);
