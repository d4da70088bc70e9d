#include "common/log.h"

#include "base/timestamp.h"
#include "common/plumbing.h"

#include <stdio.h>

const char *const log_level_names[] = {"error", "warning", "info", "debug", NULL};

static LogLevel most_detailed = LOG_INFO;

void log_set_level(LogLevel level)
{
    most_detailed = level;
}

static void add_field(cJSON *line, const LogField *field)
{
    if (field->text) {
        g_autofree char *valid = g_utf8_make_valid(field->text, -1);
        cJSON_AddStringToObject(line, field->key, valid);
    } else if (field->number != 0) {
        cJSON_AddNumberToObject(line, field->key, field->number);
    }
}

void log_write(LogLevel level, const char *event, const LogField *fields)
{
    if (level > most_detailed)
        return;
    cJSON *line = cJSON_CreateObject();
    json_put(line, "time", timestamp_to_json(g_get_real_time() / 1000));
    cJSON_AddStringToObject(line, "level", log_level_names[level]);
    cJSON_AddStringToObject(line, "event", event);
    for (; fields->key; fields++)
        add_field(line, fields);
    g_autofree char *text = print_and_delete(line);
    (void)fprintf(stderr, "%s\n", text);
}
