#include "job/frame_plan.h"

#include "lib/maths_double.h"

#include <string.h>

static double given_or(double given, double otherwise)
{
    return isnan(given) ? otherwise : given;
}

static bool settle_shot(Job *job, Error *error)
{
    double first = INFINITY, last = -INFINITY;
    bool keyed = false;
    for (int i = 0; i < job->input_count; i++)
        keyed |= geometry_widen_key_range(&job->inputs[i].geometry, &first, &last);
    double start = given_or(job->asked_frames.start, keyed ? floor(first) : 1);
    double end = given_or(job->asked_frames.end, keyed ? max_d(ceil(last), start) : start);
    if (end < start)
        return error_set(error, ERROR_INVALID,
                         "the shot ends at frame %.0f, before it starts at %.0f", end, start);
    if (end - start >= SHOT_MAX_FRAMES)
        return error_set(error, ERROR_INVALID,
                         "a shot has at most %d frames, and %.0f to %.0f is %.0f", SHOT_MAX_FRAMES,
                         start, end, end - start + 1);
    job->shot.start = (int)start;
    job->shot.end = (int)end;
    return true;
}

static bool check_in_shot(const Shot *shot, double frame, const char *key, Error *error)
{
    if (frame >= shot->start && frame <= shot->end)
        return true;
    error_set(error, ERROR_INVALID, "frame %.10g is outside the shot, whose `frames` are %d to %d",
              frame, shot->start, shot->end);
    return error_within(error, key);
}

static bool settle_output(Job *job, Error *error)
{
    const FrameRange *asked = &job->asked_output_frames;
    double start = given_or(asked->start, job->shot.start),
           end = given_or(asked->end, job->shot.end);
    if (!check_in_shot(&job->shot, start, "start", error) ||
        !check_in_shot(&job->shot, end, "end", error))
        return false;
    if ((end - start) / asked->step >= SHOT_MAX_FRAMES)
        return error_set(error, ERROR_INVALID,
                         "a job returns at most %d frames; ask for it in chunks", SHOT_MAX_FRAMES);
    return frames_range(start, end, asked->step, job->arena, &job->output_frames, error);
}

bool frame_plan_settle(Job *job, Error *error)
{
    if (!settle_shot(job, error))
        return error_within(error, "frames");
    if (!settle_output(job, error))
        return error_within(error, "output_frames");
    job->shot.rest_frame = given_or(job->shot.rest_frame, job->shot.start);
    return check_in_shot(&job->shot, job->shot.rest_frame, "rest_frame", error);
}

static bool whole_frames_needed(FrameNeeds needs, Frames asked, const Shot *shot, Arena *arena,
                                Frames *frames, Error *error)
{
    double *at = ARENA_ARRAY(arena, double, (size_t)(shot->end - shot->start + 1));
    if (!at)
        return arena_ok(arena, error);
    *frames = (Frames){0, at};
    int next = shot->start;
    for (int i = 0; i < asked.count; i++) {
        double reach = max_i(needs.window, 0);
        double from = needs.history || needs.whole_shot ? next : floor(asked.at[i]) - reach;
        double to = needs.whole_shot ? shot->end : min_d(ceil(asked.at[i]) + reach, shot->end);
        for (next = (int)max_d(from, next); next <= to; next++)
            at[frames->count++] = next;
    }
    return true;
}

/* Always includes the stage's own frames, since it may pass an input's arrays through. */
static bool frames_read_by(const JobStage *step, const Shot *shot, Arena *arena, Frames *frames,
                           Error *error)
{
    FrameNeeds needs = step->stage->needs ? step->stage->needs(step->params, shot)
                                          : (FrameNeeds){.asked = true, .rest = true};
    Frames whole = {0};
    if ((needs.history || needs.whole_shot || needs.window > 0) &&
        !whole_frames_needed(needs, step->frames, shot, arena, &whole, error))
        return false;
    return frames_union(step->frames, whole, arena, frames, error) &&
           frames_union(*frames, (Frames){needs.rest, &shot->rest_frame}, arena, frames, error);
}

static bool writes(const JobStage *step, const char *name)
{
    for (int port = 0; port < STAGE_MAX_PORTS && step->output_names[port]; port++)
        if (strcmp(step->output_names[port], name) == 0)
            return true;
    return false;
}

static bool feeds(const JobStage *writer, const JobStage *reader)
{
    for (int port = 0; port < STAGE_MAX_PORTS; port++)
        if (reader->input_names[port] && writes(writer, reader->input_names[port]))
            return true;
    return false;
}

bool frame_plan_stages(Job *job, Error *error)
{
    for (int i = 0; i < job->stage_count; i++)
        job->stages[i].frames = job->output_frames;
    for (int reader = job->stage_count - 1; reader > 0; reader--) {
        Frames read = {0};
        if (!frames_read_by(&job->stages[reader], &job->shot, job->arena, &read, error))
            return false;
        for (JobStage *writer = job->stages; writer < job->stages + reader; writer++)
            if (feeds(writer, &job->stages[reader]) &&
                !frames_union(writer->frames, read, job->arena, &writer->frames, error))
                return false;
    }
    return true;
}
