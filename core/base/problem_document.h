/* An error as an RFC 9457 problem document. */
#pragma once

#include "base/json.h"

int error_http_status(const Error *error);

/* NULL when out of memory. */
cJSON *problem_document(int status, const Error *error);
