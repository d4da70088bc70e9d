/* Each whole frame's shell is first repaired alone. The share of its depth that each point kept is
 * filtered in time, so that a repair fades in and out, and what then remains in doubt is checked. A
 * subframe starts from a blend of the finished frames beside it. All that is remembered here only
 * saves work. */
#include "stages/petticoat/layer_frames.h"

#include "petticoat_repair_kernels.h"

bool layer_frames_open(const StageContext *context, Placer *placer, const Chart *chart,
                       Slopes *slopes, float least_share, int steadiness, LayerFrames *frames,
                       Error *error)
{
    frames->kept = time_filter_new(context, placer->outfit, steadiness, 4 * steadiness + 3);
    frames->trials = ARENA_ARRAY(context->scratch, Repair, frames->kept.slot_count - 1);
    if (!arena_ok(context->scratch, error) ||
        !repairer_open(context, placer, chart, slopes, least_share, &frames->repairer, error))
        return false;
    for (int slot = 0; slot < frames->kept.slot_count - 1; slot++)
        frames->trials[slot] = repair_new(&frames->repairer);
    for (int slot = 0; slot < SETTLED_FRAMES; slot++) {
        frames->settled[slot] = repair_new(&frames->repairer);
        frames->settled_frames[slot] = NAN;
    }
    frames->subframe = repair_new(&frames->repairer);
    frames->steady_kept = outfit_rows(placer->outfit, 1);
    return true;
}

static void copy_depths(const Placer *placer, Buffer *to, Buffer *from)
{
    device_copy(placer->outfit->device, to, 0, from, 0, outfit_row_bytes(placer->outfit));
}

static bool try_frame(LayerFrames *frames, int frame, Repair **trial, Error *error)
{
    Placer *placer = frames->repairer.placer;
    *trial = &frames->trials[time_filter_slot(&frames->kept, frame)];
    if (!time_filter_claim(&frames->kept, frame))
        return true;
    placer_pose(placer, frame);
    copy_depths(placer, (*trial)->depths, placer->drape.depths);
    if (!repair_shell(&frames->repairer, *trial, error))
        return false;
    launch_repair_note_kept(placer->outfit->device, placer->outfit->surface.point_count,
                            time_filter_offset(&frames->kept, frame), placer->drape.depths,
                            (*trial)->depths, frames->kept.values);
    return true;
}

static bool fade_repairs(LayerFrames *frames, int frame, const Repair *trial, Repair *settled,
                         Error *error)
{
    Placer *placer = frames->repairer.placer;
    const Surface *surface = &placer->outfit->surface;
    placer_pose(placer, frame);
    time_filter_apply(&frames->kept, frame, 0, 1, frames->steady_kept);
    launch_repair_fade(placer->outfit->device, surface->point_count, closed_depth(surface),
                       placer->drape.depths, frames->steady_kept, trial->depths, settled->depths);
    return repair_triangles(&frames->repairer, trial, settled, error);
}

static bool settle(LayerFrames *frames, int frame, const Repair **result, Error *error)
{
    int slot = (frame - frames->kept.shot->start) % SETTLED_FRAMES;
    Repair *settled = &frames->settled[slot], *trial;
    *result = settled;
    if (frames->settled_frames[slot] == frame)
        return true;
    frames->settled_frames[slot] = frame;
    bool had_trouble = false;
    for (int near = time_filter_first(&frames->kept, frame);
         near <= time_filter_last(&frames->kept, frame); near++) {
        if (!try_frame(frames, near, &trial, error))
            return false;
        had_trouble |= trial->had_trouble;
    }
    if (!try_frame(frames, frame, &trial, error))
        return false;
    *settled = (Repair){settled->depths, settled->verdicts, .pierced = trial->pierced};
    if (had_trouble || !trial->is_proven)
        return fade_repairs(frames, frame, trial, settled, error);
    copy_depths(frames->repairer.placer, settled->depths, trial->depths);
    return true;
}

/* One that is a whole frame from the shot has no frame beside it, and starts at its full depth. */
static bool repair_subframe(LayerFrames *frames, double frame, Error *error)
{
    Placer *placer = frames->repairer.placer;
    const Shot *shot = frames->kept.shot;
    int first = max_i((int)floor(frame), shot->start), last = min_i((int)ceil(frame), shot->end);
    const Repair *before = NULL, *after = NULL;
    if (first <= last &&
        (!settle(frames, first, &before, error) || !settle(frames, last, &after, error)))
        return false;
    placer_pose(placer, frame);
    Buffer *full = placer->drape.depths;
    bool has_falls = placer->sheets.drops != NULL;
    launch_repair_blend(placer->outfit->device, placer->outfit->surface.point_count,
                        (float)(frame - floor(frame)), has_falls,
                        has_falls ? placer->hang.falls : full, full, before ? before->depths : full,
                        after ? after->depths : full, frames->subframe.depths);
    return repair_shell(&frames->repairer, &frames->subframe, error) &&
           (frames->subframe.is_proven ||
            repair_triangles(&frames->repairer, &frames->subframe, &frames->subframe, error));
}

bool layer_frames_repair(LayerFrames *frames, double frame, const Repair **repair, Error *error)
{
    *repair = &frames->subframe;
    if (frame != clamp_i((int)frame, frames->kept.shot->start, frames->kept.shot->end))
        return repair_subframe(frames, frame, error);
    Placer *placer = frames->repairer.placer;
    placer->frame = NAN; /* an earlier call's pose has not lasted */
    if (!settle(frames, (int)frame, repair, error))
        return false;
    if (placer->frame != frame)
        placer_pose(placer, frame);
    return true;
}
