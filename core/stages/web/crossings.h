/* Knitted threads are not simulated, so once a web moves they can pass through its prop. */
#pragma once

#include "stages/stage.h"

/* clang-format off */
#define CROSSINGS_PARAM(Struct)                                                                    \
    {PARAM(Struct, check_crossings, PARAM_FLAG),                                                   \
     .help = "Whether to count the knitted threads that pass through the collider in each frame "  \
             "returned. It takes longer than hanging them."}
/* clang-format on */

/* Reports `thread_crossings` for output 0 against input 1, at the worst of the context's frames. */
bool crossings_report(StageContext *context, Error *error);
