/* What the report says of each frame of cords. */
#include "stages/cord/cords.h"

static void warn_of_trouble(Report *report, const CordFrame *frame, int cord)
{
    const CordOutcome *outcome = &frame->outcomes[cord];
    Vec3 place = outcome->trouble_place;
    if (outcome->trouble != GUIDE_CLEAR)
        report_warn(report, "guide %d %s at (%.6g, %.6g, %.6g) in frame %.10g", cord,
                    outcome->trouble == GUIDE_CROSSES
                        ? "passes through the collider"
                        : "goes through a gap too narrow for its cord",
                    place.x, place.y, place.z, frame->frame);
    else if (outcome->crossings > 0)
        report_warn(report, "cord %d cuts the collider in frame %.10g; raise `points`", cord,
                    frame->frame);
    if (outcome->shortfall > 1e-3f * outcome->length)
        report_warn(report, "cord %d has no room for %.6g of its length in frame %.10g", cord,
                    outcome->shortfall, frame->frame);
}

void cord_summary_add(Summary *summary, const Batch *batch, const CordFrame *frame)
{
    CordOutcome worst = {0};
    double stretch = -1;
    Report *report = batch->context->report;
    for (int cord = 0; cord < batch->cords->count; cord++) {
        const CordOutcome *outcome = &frame->outcomes[cord];
        double rest_length = frame->tasks[cord].rest_length;
        stretch = fmax(stretch, rest_length > 0 ? outcome->length / rest_length - 1 : 0);
        worst.length = max_f(worst.length, outcome->length);
        worst.contacts = max_i(worst.contacts, outcome->contacts);
        worst.penetration = max_f(worst.penetration, outcome->penetration);
        worst.overlap = max_f(worst.overlap, outcome->overlap);
        worst.crossings += outcome->crossings;
        summary->min_length = fmin(summary->min_length, outcome->length);
        summary->coarsened |= outcome->coarsened;
        warn_of_trouble(report, frame, cord);
    }
    report_number(report, "min_length", summary->min_length);
    report_worst(report, "max_length", worst.length, frame->frame);
    report_worst(report, "max_stretch", stretch, frame->frame);
    report_worst(report, "max_contacts", worst.contacts, frame->frame);
    report_worst(report, "max_penetration", worst.penetration, frame->frame);
    report_worst(report, "max_crossings", worst.crossings, frame->frame);
    report_worst(report, "max_overlap", worst.overlap, frame->frame);
    report_flag(report, "coarsened", summary->coarsened);
}
