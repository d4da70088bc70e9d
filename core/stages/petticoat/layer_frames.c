/* Each whole frame's shell is first repaired alone. The share of its depth that each point kept is
 * filtered in time, so that a repair fades in and out, and what then remains in doubt is checked. A
 * subframe starts from a blend of the finished frames beside it. All that is remembered here only
 * saves work. */
#include "stages/petticoat/layer_frames.h"

#include "petticoat_repair_kernels.h"

enum { LEAST_SETTLED_FRAMES = 4 };

bool layer_frames_open(const StageContext *context, Placer *placer, const Chart *chart,
                       Slopes *slopes, float least_share, int steadiness, int batch,
                       LayerFrames *frames, Error *error)
{
    frames->kept = time_filter_new(context, placer->outfit, steadiness, 4 * steadiness + 2 + batch);
    frames->settled_count = max_i(batch, LEAST_SETTLED_FRAMES);
    frames->settled = ARENA_ARRAY(context->scratch, Repair, frames->settled_count);
    frames->settled_frames = ARENA_ARRAY(context->scratch, double, frames->settled_count);
    frames->trials = ARENA_ARRAY(context->scratch, Repair, frames->kept.slot_count - 1);
    if (!arena_ok(context->scratch, error) ||
        !repairer_open(context, placer, chart, slopes, least_share, &frames->repairer, error))
        return false;
    for (int slot = 0; slot < frames->kept.slot_count - 1; slot++)
        frames->trials[slot] = repair_new(&frames->repairer);
    for (int slot = 0; slot < frames->settled_count; slot++) {
        frames->settled[slot] = repair_new(&frames->repairer);
        frames->settled_frames[slot] = NAN;
    }
    frames->subframe = repair_new(&frames->repairer);
    return true;
}

static void copy_depths(const Placer *placer, Buffer *to, Buffer *from)
{
    device_copy(placer->outfit->device, to, 0, from, 0, outfit_row_bytes(placer->outfit));
}

static Repair *trial_of(const LayerFrames *frames, int frame)
{
    return &frames->trials[time_filter_slot(&frames->kept, frame)];
}

bool layer_frames_try(LayerFrames *frames, Repairer *repairer, int frame, Error *error)
{
    Placer *placer = repairer->placer;
    Repair *trial = trial_of(frames, frame);
    if (!time_filter_claim(&frames->kept, frame))
        return true;
    placer_pose(placer, frame);
    copy_depths(placer, trial->depths, placer->drape.depths);
    if (!repair_shell(repairer, trial, error)) {
        time_filter_forget(&frames->kept, frame);
        return false;
    }
    launch_repair_note_kept(placer->outfit->device, placer->outfit->surface.point_count,
                            time_filter_offset(&frames->kept, frame), placer->drape.depths,
                            trial->depths, frames->kept.values);
    return true;
}

static bool fade_repairs(const LayerFrames *frames, Repairer *repairer, int frame, Repair *settled,
                         Error *error)
{
    Placer *placer = repairer->placer;
    const Surface *surface = &placer->outfit->surface;
    const Repair *trial = trial_of(frames, frame);
    TimeFilter kept = frames->kept;
    kept.outfit = placer->outfit;
    placer_pose(placer, frame);
    time_filter_apply(&kept, frame, 0, 1, settled->depths);
    launch_repair_fade(placer->outfit->device, surface->point_count, closed_depth(surface),
                       placer->drape.depths, trial->depths, settled->depths);
    return repair_triangles(repairer, trial, settled, error);
}

static int settled_slot(const LayerFrames *frames, int frame)
{
    return (frame - frames->kept.shot->start) % frames->settled_count;
}

static bool settle(LayerFrames *frames, Repairer *repairer, int frame, Error *error)
{
    int slot = settled_slot(frames, frame);
    if (frames->settled_frames[slot] == frame)
        return true;
    frames->settled_frames[slot] = NAN;
    bool had_trouble = false;
    for (int near = time_filter_first(&frames->kept, frame);
         near <= time_filter_last(&frames->kept, frame); near++) {
        if (!layer_frames_try(frames, repairer, near, error))
            return false;
        had_trouble |= trial_of(frames, near)->had_trouble;
    }
    if (!layer_frames_try(frames, repairer, frame, error))
        return false;
    Repair *settled = &frames->settled[slot], *trial = trial_of(frames, frame);
    *settled = (Repair){settled->depths, settled->verdicts, .pierced = trial->pierced};
    if (!had_trouble && trial->is_proven)
        copy_depths(repairer->placer, settled->depths, trial->depths);
    else if (!fade_repairs(frames, repairer, frame, settled, error))
        return false;
    frames->settled_frames[slot] = frame;
    return true;
}

/* One that is a whole frame from the shot has no frame beside it, and starts at its full depth. */
static bool repair_subframe(LayerFrames *frames, Repairer *repairer, double frame, Error *error)
{
    Placer *placer = repairer->placer;
    const Shot *shot = frames->kept.shot;
    int first = max_i((int)floor(frame), shot->start), last = min_i((int)ceil(frame), shot->end);
    Buffer *full = placer->drape.depths, *before = full, *after = full;
    if (first <= last) {
        if (!settle(frames, repairer, first, error) || !settle(frames, repairer, last, error))
            return false;
        before = layer_frames_repair(frames, first)->depths;
        after = layer_frames_repair(frames, last)->depths;
    }
    placer_pose(placer, frame);
    bool has_falls = placer->sheets.drops != NULL;
    launch_repair_blend(placer->outfit->device, placer->outfit->surface.point_count,
                        (float)(frame - floor(frame)), has_falls,
                        has_falls ? placer->hang.falls : full, full, before, after,
                        frames->subframe.depths);
    return repair_shell(repairer, &frames->subframe, error) &&
           (frames->subframe.is_proven ||
            repair_triangles(repairer, &frames->subframe, &frames->subframe, error));
}

Repair *layer_frames_repair(LayerFrames *frames, double frame)
{
    const Shot *shot = frames->kept.shot;
    return frame == clamp_i((int)frame, shot->start, shot->end)
               ? &frames->settled[settled_slot(frames, (int)frame)]
               : &frames->subframe;
}

bool layer_frames_make(LayerFrames *frames, Repairer *repairer, double frame, LayerTarget target,
                       Error *error)
{
    Placer *placer = repairer->placer;
    Repair *repair = layer_frames_repair(frames, frame);
    placer->frame = NAN; /* an earlier call's pose has not lasted */
    if (repair == &frames->subframe ? !repair_subframe(frames, repairer, frame, error)
                                    : !settle(frames, repairer, (int)frame, error))
        return false;
    if (placer->frame != frame)
        placer_pose(placer, frame);
    placer_place(placer, repair->depths, true, target.points, target.place);
    return !target.is_reported || !crossings_total(repair->left) ||
           checker_count_tangles(&repairer->checker, &repair->tangles, error);
}
