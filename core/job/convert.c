#include "job/convert.h"

#include "job/velocities.h"

static bool parse_again(const Origin *origin, Arena *arena, Job *job, Error *error)
{
    return origin->request && job_parse(origin->request, NULL, arena, job, error);
}

/* The bytes are the same on any device, and a conversion has no claim to a GPU. */
static bool add_velocities(const Export *plan, const Origin *origin, Arena *arena, Result *result,
                           Error *error)
{
    Frames frames;
    if (!export_lacks_velocities(plan, result, arena, &frames, error))
        return false;
    if (!frames.count)
        return true;
    Job job;
    bool has_job = parse_again(origin, arena, &job, error);
    job.device = "cpu";
    return velocities_add_to_result(has_job ? &job : NULL, origin->storage, origin->host, frames,
                                    arena, result, error);
}

bool convert_write(const Export *plan, const Result *result, const Origin *origin, Arena *arena,
                   FILE *out, Error *error)
{
    ArenaMark mark = arena_mark(arena);
    Result whole = *result;
    Job job;
    Scene inputs;
    bool ok = add_velocities(plan, origin, arena, &whole, error);
    /* A picture is still useful once retention has removed an input. */
    bool has_inputs = ok && export_wants_inputs(plan) && parse_again(origin, arena, &job, error) &&
                      job_load_inputs(&job, origin->storage, &inputs, error);
    ok = ok && arena_ok(arena, error) &&
         export_write(plan, &whole, has_inputs ? &inputs : NULL, arena, out, error);
    arena_release(arena, mark);
    return ok;
}
