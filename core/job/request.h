/* The top level of a request, for its schema. */
#pragma once

#include "base/param.h"

/* Every key but `inputs`, `stages` and `outputs`. */
extern const Param request_settings[];
