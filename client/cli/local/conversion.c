#include "client/cli/local/conversion.h"

#include "client/cli/local/record.h"

#define QUERY_MEMORY (1 << 20)

typedef struct {
    FILE *file;
    size_t written;
} Destination;

static ssize_t pass_on(void *user, const char *data, size_t size)
{
    Destination *to = user;
    if (was_interrupted())
        return 0;
    to->written += size;
    return (ssize_t)outputs_write_behind(to->file, to->written - size, data, size);
}

static bool write_as_planned(Conversion *conversion, const Export *plan, FILE *file, Error *error)
{
    Destination to = {file};
    FILE *out = fopencookie(&to, "w", (cookie_io_functions_t){.write = pass_on});
    if (!out)
        return error_from_errno(error, "writing the result");
    setvbuf(out, NULL, _IONBF, 0);
    bool ok = export_is_stored_form(plan)
                  ? safetensors_write(&conversion->result, conversion->arena, out, error)
                  : convert_write(plan, &conversion->result, &conversion->origin, conversion->arena,
                                  out, error);
    fclose(out);
    return ok;
}

/* Without a file, it only checks. */
static Status answer(void *conversion, Query query, FILE *file)
{
    Budget budget = {.limit = QUERY_MEMORY};
    Arena arena = {.budget = &budget};
    int count = (int)g_strv_length(query) / 2;
    g_autofree QueryPair *pairs = g_new(QueryPair, count);
    for (int i = 0; i < count; i++)
        pairs[i] = (QueryPair){query[2 * i], query[2 * i + 1]};
    Export *plan = NULL;
    Error error;
    bool ok = export_parse(pairs, count, &arena, &plan, &error) &&
              (!file || write_as_planned(conversion, plan, file, &error));
    arena_free(&arena);
    if (was_interrupted())
        return STATUS_INTERRUPTED;
    if (!ok && (error.code == ERROR_IO || error.code == ERROR_NO_SPACE))
        return fail(STATUS_FILE, "%s", error.message);
    return ok ? STATUS_OK : fail_with_error(&error);
}

static Status check(void *conversion, Query query)
{
    return answer(conversion, query, NULL);
}

static bool place(void *data, const char *path)
{
    Conversion *conversion = data;
    return early_writer_place(conversion->early_writer, &conversion->layout, path);
}

ResultSource conversion_source(Conversion *conversion)
{
    return (ResultSource){check, answer, conversion, place};
}
