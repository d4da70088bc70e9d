/* A result in this process, as a source of outputs. */
#pragma once

#include "client/cli/outputs.h"
#include "formats/safetensors/early_writer.h"
#include "job/convert.h"

typedef struct {
    Arena *arena;
    Result result;
    Origin origin;
    SafetensorsLayout layout;
    EarlyWriter *early_writer;
} Conversion;

/* `conversion` may be NULL for a source that only checks. */
ResultSource conversion_source(Conversion *conversion);
