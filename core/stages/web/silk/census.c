/* The report's figures, which stay on the device until the end. */
#include "silk_watch_kernels.h"
#include "stages/web/silk/solver.h"

void silk_census_new(SilkSolver *silk)
{
    const StageContext *context = silk->context;
    silk->census_strips = device_scratch(context->device, STRIPS * sizeof(Census));
    silk_keep(silk, "census", &silk->kept_buffer, 1, sizeof(Census));
    silk->tallied_buffer = device_scratch(context->device, sizeof(Census));
    stage_tally_buffer(context, silk->tallied_buffer, sizeof(Census));
    silk->census_buffer = device_output(context->device, silk->censuses, sizeof silk->censuses);
}

void silk_catch_up(SilkSolver *silk)
{
    silk_threads_catch_up(silk);
    if (!silk->progress.owes_note)
        return;
    silk->progress.owes_note = false;
    Device *device = silk->context->device;
    const DeviceCollider *tree = &silk->collider.after.tree;
    Survey survey = {silk->table->count, silk->base.step.edges, silk->progress.has_simulated,
                     silk->settings.recounts};
    launch_silk_survey_strips(device, STRIPS, survey, silk->table->threads, silk->threads.flags,
                              silk->threads.stretches, silk->base.edges, silk->base.fates,
                              tree->nodes, tree->leaves, silk->points, silk->torn,
                              silk->census_strips);
    launch_silk_gather_census(device, 1, silk->progress.note_frame, silk->census_strips,
                              silk->progress.is_note_kept ? silk->kept_buffer
                                                          : silk->tallied_buffer);
}

void silk_note(SilkSolver *silk, double frame, bool is_kept)
{
    silk->progress.owes_note = true;
    silk->progress.is_note_kept = is_kept;
    silk->progress.note_frame = (float)(frame - silk->simulation->settings.frame);
    if (!silk->progress.owes_step)
        silk_catch_up(silk);
}

static double frame_of(const SilkSolver *silk, Worst worst)
{
    return silk->simulation->settings.frame + worst.frame;
}

static SimulationRecord base_record(const SilkSolver *silk, const Census *census)
{
    bool is_stretched = census->stretch.value > silk->simulation->settings.stretch;
    Sighting stretch = {census->stretch.value, frame_of(silk, census->stretch), true,
                        silk->collider.exists, is_stretched};
    Sighting crossings = stretch;
    crossings.value = census->crossings.value;
    crossings.frame = frame_of(silk, census->crossings);
    return (SimulationRecord){census->has_frames,
                              false,
                              census->broken_segments,
                              stretch,
                              crossings,
                              is_stretched ? stretch : (Sighting){0},
                              crossings};
}

static Worst worse_of(const Census *censuses, Worst kept, Worst tallied)
{
    bool is_earlier = tallied.value == kept.value && tallied.frame < kept.frame;
    return censuses[1].has_frames &&
                   (!censuses[0].has_frames || tallied.value > kept.value || is_earlier)
               ? tallied
               : kept;
}

static void report_threads(const SilkSolver *silk)
{
    Report *report = silk->context->report;
    const Census *both = silk->censuses;
    Worst stretch = worse_of(both, both[0].thread_stretch, both[1].thread_stretch);
    Worst crossings = worse_of(both, both[0].thread_crossings, both[1].thread_crossings);
    report_worst(report, "max_thread_stretch", stretch.value, frame_of(silk, stretch));
    report_worst(report, "thread_crossings", crossings.value, frame_of(silk, crossings));
    report_number(report, "broken_threads", max_i(both[0].broken_threads, both[1].broken_threads));
    report_number(report, "loose_threads", max_i(both[0].loose_threads, both[1].loose_threads));
    report_number(report, "max_simulated_threads",
                  max_i(both[0].simulated_threads, both[1].simulated_threads));
    if (crossings.value > 0)
        report_warn(report,
                    "At frame %g some knitted threads pass through the collider: %.0f. With `tear` "
                    "above 0 they would break.",
                    frame_of(silk, crossings), (double)crossings.value);
    if (!silk->step.tears && stretch.value > silk->step.give)
        report_warn(report,
                    "At frame %g a knitted thread's stretch is %.3g, past its `give` of %g. With "
                    "`tear` above 0 it would break.",
                    frame_of(silk, stretch), (double)stretch.value, silk->settings.give);
}

bool silk_report(SilkSolver *silk, SimulationRecord *record, Error *error)
{
    Device *device = silk->context->device;
    silk_catch_up(silk);
    device_copy(device, silk->census_buffer, 0, silk->kept_buffer, 0, sizeof(Census));
    device_copy(device, silk->census_buffer, sizeof(Census), silk->tallied_buffer, 0,
                sizeof(Census));
    if (!device_download(device, silk->census_buffer, error))
        return false;
    for (int i = 0; i < 2; i++)
        *record = simulation_merge(*record, base_record(silk, silk->censuses + i));
    if (silk->table->count)
        report_threads(silk);
    return true;
}
