/* One line of JSON on stderr for each event. */
#pragma once

typedef enum { LOG_ERROR, LOG_WARNING, LOG_INFO, LOG_DEBUG } LogLevel;

/* Indexed by LogLevel; ends in NULL. */
extern const char *const log_level_names[];

/* A field with neither text nor a number other than 0 is left out. */
typedef struct {
    const char *key;
    const char *text;
    double number;
} LogField;

/* Call it before starting threads. */
void log_set_level(LogLevel level);
void log_write(LogLevel level, const char *event, const LogField *fields);

/* LOG(LOG_INFO, "job_started", {"job", id}, {"attempt", .number = 2}) */
#define LOG(level, event, ...) log_write(level, event, (const LogField[]){__VA_ARGS__, {0}})
