/* The edge along the bottom of each flounce, above any frill, at the rest frame. */
#pragma once

#include "petticoat/gathers.h"
#include "stages/petticoat/placer.h"

typedef struct {
    LayerSpan points[MAX_SHEETS]; /* the pattern's, along each sheet's edge */
    double smooth[MAX_SHEETS];    /* each one's length without folds */
    int count;                    /* of the rows */
    EdgeRows *rows;
    float *lengths;
    Buffer *row_buffer, *length_buffer;
} FlounceEdges;

/* `mean` is where the layers would lie with no folds. */
bool flounce_edges_open(const StageContext *context, const Sheets *sheets, const float *anchors,
                        Ruffling mean, FlounceEdges *edges, Error *error);

/* Each one's length at the sheets' shares, over that without folds; 0 if it has none. It waits. */
bool flounce_edges_measure(const FlounceEdges *edges, Device *device, const Sheets *sheets,
                           float fullness[MAX_SHEETS], Error *error);
