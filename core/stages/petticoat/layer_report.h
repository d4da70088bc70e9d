/* What petticoat.layers says about its frames. */
#pragma once

#include "stages/petticoat/repair.h"
#include "stages/petticoat/tallies.h"

typedef struct {
    const Placer *placer;
    bool is_checked;
    Buffer *areas;   /* of each lined garment point, at rest */
    Buffer *reaches; /* those times the share of the depth at which its innermost layer lies */
    Tallies tallies;
    Repair repairs[TALLIED_FRAMES]; /* the figures of the frames in those */
    double gap, filled;
    double crossings;
    int problem_frames, crossing_frames, pierced_frames, unchecked_frames;
} LayerReport;

bool layer_report_open(const StageContext *context, const Placer *placer, const Chart *chart,
                       Ruffling ruffling, bool is_checked, LayerReport *report, Error *error);

/* Adds a frame whose radii the placer's room still has. It waits only once in many frames. */
bool layer_report_frame(LayerReport *report, double frame, const Repair *repair, Report *out,
                        Error *error);
bool layer_report_close(LayerReport *report, Report *out, Error *error);
