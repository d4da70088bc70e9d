#include "formats/helpers.h"

#include "job/export.h"

#include <stdarg.h>
#include <stdlib.h>

const char *asset(const char *format, Bytes bytes)
{
    return arena_printf(lasting_arena(), "'asset': '%s', 'format': '%s'",
                        asset_from_bytes(bytes.data, bytes.size), format);
}

static const char *request_for(const char *members, va_list arguments)
{
    char text[2048];
    (void)vsnprintf(text, sizeof text, members, arguments);
    return arena_printf(lasting_arena(), "{'stages': [], 'inputs': {'a': {%s}}}", text);
}

Run *load(const char *members, ...)
{
    va_list arguments;
    va_start(arguments, members);
    Run *run = run_ok(NULL, "%s", request_for(members, arguments));
    va_end(arguments);
    return run;
}

void expect_load_refused(const char *pointer, const char *words, const char *members, ...)
{
    va_list arguments;
    va_start(arguments, members);
    expect_refused(NULL, arena_printf(lasting_arena(), "/inputs/a%s", pointer), words, "%s",
                   request_for(members, arguments));
    va_end(arguments);
}

const Geometry *loaded(const Run *run)
{
    return result_geometry(run, "a");
}

bool input_warned(const Run *run, const char *words)
{
    return strstr(run->result.warnings_json, words) != NULL;
}

static bool try_export(const Run *run, const char *query, Bytes *bytes, Error *error)
{
    Budget budget = {.limit = SIZE_MAX};
    Arena arena = {.budget = &budget};
    QueryPair pairs[MAX_QUERY_PAIRS];
    int count = split_query(arena_text(&arena, query, strlen(query)), pairs);
    char *text = NULL;
    FILE *out = open_memstream(&text, &bytes->size);
    Export *plan;
    bool ok = export_parse(pairs, count, &arena, &plan, error) &&
              export_write(plan, &run->result, &run->inputs, &arena, out, error);
    cr_assert_eq(fclose(out), 0);
    bytes->data = (const uint8_t *)arena_text(lasting_arena(), text, bytes->size);
    free(text);
    arena_free(&arena);
    return ok;
}

Bytes exported(const Run *run, const char *query)
{
    Bytes bytes;
    Error error;
    cr_assert(try_export(run, query, &bytes, &error), "%s: %s", query, error.message);
    return bytes;
}

const char *exported_text(const Run *run, const char *query)
{
    return (const char *)exported(run, query).data;
}

void expect_export_refused(const Run *run, const char *query, ErrorCode code, const char *words)
{
    Bytes bytes;
    Error error;
    cr_assert_not(try_export(run, query, &bytes, &error), "%s was accepted", query);
    cr_expect_eq(error.code, code, "%s: %s", query, error.message);
    cr_expect(strstr(error.message, words), "%s: %s", query, error.message);
}

void expect_json(const Run *run, const char *text)
{
    const char *json = exported_text(run, "format=json");
    cr_expect(strstr(json, (const char *)with_double_quotes(text).data), "%s is not in %.2000s",
              text, json);
}

void expect_point(const Geometry *geometry, int key, int point, double x, double y, double z)
{
    cr_assert(key < array_sample_count(&geometry->points) && point < geometry->points.count);
    const float *found = array_floats(&geometry->points, key) + 3 * point;
    cr_expect(fabs(found[0] - x) + fabs(found[1] - y) + fabs(found[2] - z) < 1e-5,
              "point %d at key %d is (%g, %g, %g), not (%g, %g, %g)", point, key, found[0],
              found[1], found[2], x, y, z);
}

uint32_t draw(uint64_t *state, uint32_t bound)
{
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)((*state >> 32) * bound >> 32);
}
