/* First the frames within reach are tried, and then those of the run are finished. The first frame
 * that needs the checker fails, and is done again with no crew so that it can open it. */
#include "stages/petticoat/layer_crew.h"

int layer_crew_run_length(const LayerCrew *crew, Frames frames)
{
    const Shot *shot = crew->frames->kept.shot;
    double first = max_i((int)frames.at[0], shot->start);
    int count = 0;
    while (count < frames.count && frames.at[count] == first + count && first + count <= shot->end)
        count++;
    return count;
}

static bool update_twins(LayerCrew *crew, Error *error)
{
    const Repairer *own = &crew->frames->repairer;
    Arena *arena = own->context->scratch;
    if (!crew->twins)
        crew->twins = ARENA_ARRAY(arena, LayerTwin, crew->crew.size - 1);
    for (int hand = 1; hand < crew->crew.size && !arena->budget->failed; hand++) {
        LayerTwin *twin = &crew->twins[hand - 1];
        if (!twin->outfit.device) {
            twin->outfit = outfit_twin(own->placer->outfit, crew->crew.hands[hand], arena);
            twin->placer = placer_twin(own->placer, &twin->outfit, arena);
            repairer_twin(own, &twin->placer, &twin->slopes, &twin->repairer);
        }
        repairer_follow(own, &twin->repairer);
    }
    return arena_ok(arena, error);
}

typedef struct Run Run;
typedef bool FrameWork(const Run *run, Repairer *repairer, int frame, Error *error);

struct Run {
    LayerCrew *crew;
    int first;
    LayerTarget target;
    FrameWork *work;
};

static bool try_frame(const Run *run, Repairer *repairer, int frame, Error *error)
{
    return layer_frames_try(run->crew->frames, repairer, frame, error);
}

static bool make_frame(const Run *run, Repairer *repairer, int frame, Error *error)
{
    LayerTarget target = run->target;
    target.place += frame - run->first;
    return layer_frames_make(run->crew->frames, repairer, frame, target, error);
}

static bool take_frame(void *data, int hand, int frame)
{
    const Run *run = data;
    LayerCrew *crew = run->crew;
    Error told_when_done_again;
    return run->work(run, hand ? &crew->twins[hand - 1].repairer : &crew->frames->repairer, frame,
                     &told_when_done_again);
}

static bool deal_frames(Run *run, FrameWork *work, int first, int last, Error *error)
{
    Repairer *own = &run->crew->frames->repairer;
    run->work = work;
    for (int frame = first; frame <= last; frame++) {
        for (int near = frame; near <= last; near++)
            room_load(&own->placer->room, near);
        if (!update_twins(run->crew, error))
            return false;
        frame = crew_deal(&run->crew->crew, frame, last + 1, take_frame, run);
        if (frame <= last && !work(run, own, frame, error))
            return false;
    }
    return true;
}

bool layer_crew_make(LayerCrew *crew, int first, int count, LayerTarget target, Error *error)
{
    const TimeFilter *kept = &crew->frames->kept;
    int last = first + count - 1;
    Run run = {crew, first, target};
    if (!deal_frames(&run, try_frame, time_filter_first(kept, first),
                     max_i(time_filter_last(kept, last), last), error) ||
        !deal_frames(&run, make_frame, first, last, error))
        return false;
    /* The report reads these, and a pose at rest may have taken the slot of one. */
    for (int frame = first; frame <= last; frame++)
        room_load(&crew->frames->repairer.placer->room, frame);
    return true;
}
