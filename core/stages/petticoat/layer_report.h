/* What petticoat.layers says about its frames. */
#pragma once

#include "stages/petticoat/repair.h"

typedef struct {
    Report *report;
    const Surface *surface;
    const LayerMesh *mesh;
    bool is_checked;
    float *areas;   /* of each lined garment point, at rest */
    float *reaches; /* the share of the depth at which its innermost layer lies, on average */
    double gap, filled;
    double crossings;
    int problem_frames, crossing_frames, pierced_frames;
} LayerReport;

bool layer_report_open(const StageContext *context, const Surface *surface, const Chart *chart,
                       const LayerMesh *mesh, Ruffling ruffling, bool is_checked,
                       LayerReport *report, Error *error);

/* `pierced` is NULL if nothing is. */
void layer_report_frame(LayerReport *report, double frame, const float *radii, const float *depths,
                        const uint8_t *pierced, Outcome outcome);
void layer_report_close(const LayerReport *report);
