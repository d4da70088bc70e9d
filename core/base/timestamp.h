#pragma once

#include <cjson/cJSON.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>

/* Milliseconds since 1970 as RFC 3339 text in UTC; 0 is null. */
static inline cJSON *timestamp_to_json(int64_t milliseconds)
{
    time_t seconds = milliseconds / 1000;
    struct tm parts;
    if (!milliseconds || !gmtime_r(&seconds, &parts))
        return cJSON_CreateNull();
    char text[40];
    size_t length = strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%S", &parts);
    (void)snprintf(text + length, sizeof text - length, ".%03dZ", (int)(milliseconds % 1000));
    return cJSON_CreateString(text);
}
