/* A frame's depths are the packed radii, filtered in time. Nearby whole frames are then tried with
 * such depths, and the share that each could keep is filtered in time too, so that a repair fades
 * in and out. If that changes the frame, it is checked again. */
#include "stages/petticoat/layer_frames.h"

#include "stages/petticoat/time_filter.h"

#include <limits.h>
#include <string.h>

/* A whole frame that has been tried. */
typedef struct {
    int frame;
    Outcome outcome;
    float *kept; /* the share of its depth that each garment point kept */
} Trial;

typedef struct {
    const LayerPlan *plan;
    Placer placer;
    Repairer repairer;
    TimeFilter filter;
    float *depths, *kept, *spare_radii;
    float *trial_points;
    int trial_count;
    Trial *trials; /* a ring, as long as the filter's window */
} Maker;

static const float *radii_at(void *data, int frame)
{
    const Maker *maker = data;
    return array_view_floats(maker->plan->radius, frame, maker->spare_radii);
}

/* Turns radii into depths, in place, and poses the placer with them. */
static void stand_off(Maker *maker, double frame, float *depths)
{
    const LayerPlan *plan = maker->plan;
    float least = closed_depth(plan->surface), most = 100 * plan->surface->width;
    int count = maker->filter.count;
    placer_pose(&maker->placer, frame);
    for (int point = 0; point < count; point++)
        depths[point] = clamp_f(depths[point], least, most);
    drape_offsets(&plan->drape, maker->placer.device, maker->placer.posed_inward, depths,
                  maker->placer.directions);
    memcpy(maker->placer.full_depths, depths, (size_t)count * sizeof(float));
}

/* Poses the placer too. Returns the frame's own radii. */
static const float *find_depths(Maker *maker, double frame, float *depths)
{
    const LayerPlan *plan = maker->plan;
    if (plan->steadiness > 0)
        time_filter(&maker->filter, radii_at, maker, frame, depths);
    const float *radii = array_view_floats(plan->radius, frame, maker->spare_radii);
    const float *filtered = plan->steadiness > 0 ? depths : radii;
    for (int point = 0, count = maker->filter.count; point < count; point++)
        depths[point] = min_f(filtered[point], radii[point]);
    stand_off(maker, frame, depths);
    return radii;
}

static Trial *trial_of(const Maker *maker, int frame)
{
    return &maker->trials[(frame - maker->filter.shot->start) % maker->trial_count];
}

static const float *kept_at(void *data, int frame)
{
    return trial_of(data, frame)->kept;
}

static bool try_frame(Maker *maker, int frame, Error *error)
{
    Trial *trial = trial_of(maker, frame);
    if (trial->frame == frame)
        return true;
    trial->frame = frame;
    find_depths(maker, frame, maker->depths);
    for (int point = 0; point < maker->filter.count; point++)
        trial->kept[point] = maker->depths[point];
    device_move(maker->placer.device, maker->placer.points, maker->trial_points);
    if (!repair_frame(&maker->repairer, frame, trial->kept, &trial->outcome, error))
        return false;
    for (int point = 0; point < maker->filter.count; point++)
        trial->kept[point] /= maker->depths[point];
    return true;
}

/* Tries the frames that this one depends on, and says whether any of them had trouble. */
static bool try_window(Maker *maker, double frame, bool *had_trouble, Error *error)
{
    for (int near = time_filter_first(&maker->filter, frame);
         near <= time_filter_last(&maker->filter, frame); near++) {
        if (!try_frame(maker, near, error))
            return false;
        Outcome outcome = trial_of(maker, near)->outcome;
        *had_trouble |= outcome.changed || crossings_total(outcome.left) > 0;
    }
    return true;
}

static void apply_nearby_repairs(Maker *maker, double frame)
{
    time_filter(&maker->filter, kept_at, maker, frame, maker->kept);
    float least = closed_depth(maker->plan->surface);
    for (int point = 0; point < maker->filter.count; point++)
        maker->depths[point] =
            min_f(max_f(maker->depths[point] * maker->kept[point], least), maker->depths[point]);
}

static bool make_frame(Maker *maker, double frame, float *points, LayerReport *report, Error *error)
{
    const LayerPlan *plan = maker->plan;
    bool looks_ahead = plan->repair && plan->steadiness > 0, had_trouble = false;
    if (looks_ahead && !try_window(maker, frame, &had_trouble, error))
        return false;
    const float *radii = find_depths(maker, frame, maker->depths);
    if (had_trouble)
        apply_nearby_repairs(maker, frame);
    device_move(maker->placer.device, maker->placer.points, points);
    bool is_known_clear = looks_ahead && !had_trouble && frame == floor(frame);
    bool checks = plan->repair && !is_known_clear;
    Outcome outcome = {0};
    if (!checks)
        placer_place(&maker->placer, maker->depths);
    else if (!repair_frame(&maker->repairer, frame, maker->depths, &outcome, error))
        return false;
    device_download_later(maker->placer.device, maker->placer.points);
    layer_report_frame(report, frame, radii, maker->depths, checks ? maker->repairer.pierced : NULL,
                       outcome);
    return true;
}

/* The layers' BVH takes its shape from the rest frame, unfiltered, which every chunk shares. */
static bool prepare_repairs(const StageContext *context, const Geometry *layers, Maker *maker,
                            Error *error)
{
    Arena *arena = context->scratch;
    const LayerPlan *plan = maker->plan;
    maker->trial_count = 4 * plan->steadiness + 2;
    maker->trials = ARENA_ARRAY(arena, Trial, maker->trial_count);
    for (int i = 0; maker->trials && i < maker->trial_count; i++)
        maker->trials[i] =
            (Trial){.frame = INT_MIN, .kept = ARENA_ARRAY(arena, float, maker->filter.count)};
    maker->kept = ARENA_ARRAY(arena, float, maker->filter.count);
    maker->trial_points = ARENA_ARRAY(arena, float, array_sample_size(&layers->points));
    if (!arena_ok(arena, error))
        return false;
    array_sample_floats(plan->radius, context->shot->rest_frame, maker->depths);
    stand_off(maker, context->shot->rest_frame, maker->depths);
    device_move(context->device, maker->placer.points, maker->trial_points);
    placer_place(&maker->placer, maker->depths);
    return device_download(context->device, maker->placer.points, error) &&
           repairer_open(context, plan->surface, &maker->placer, &layers->faces,
                         maker->trial_points, &maker->repairer, error);
}

bool layer_frames(const StageContext *context, const LayerPlan *plan, const Geometry *layers,
                  LayerReport *report, Error *error)
{
    Arena *arena = context->scratch;
    int count = plan->surface->point_count;
    Maker maker = {
        .plan = plan,
        .filter = {context->shot, plan->steadiness, count, ARENA_ARRAY(arena, float, count)},
        .depths = ARENA_ARRAY(arena, float, count + 7),
        .spare_radii = ARENA_ARRAY(arena, float, count),
    };
    if (!placer_open(context, plan->surface, plan->mesh, plan->ruffling, plan->inward,
                     layers->points.data, &maker.placer, error) ||
        (plan->repair && !prepare_repairs(context, layers, &maker, error)))
        return false;
    Frames frames = context->frames;
    for (int key = 0; key < frames.count; key++) {
        if (!make_frame(&maker, frames.at[key], array_floats(&layers->points, key), report, error))
            return false;
        stage_progress(context, lerp_f((float)plan->first_progress, 1,
                                       (float)(key + 1) / (float)frames.count));
    }
    return device_finish(context->device, error);
}
