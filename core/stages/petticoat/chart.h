/* Where each point of a skirt lies at the rest frame: round it, and from waist to hem. */
#pragma once

#include "stages/petticoat/surface.h"

typedef struct {
    float *around; /* in turns, from 0 to 1 */
    float *down;   /* 0 at the waist and 1 at the hem */
    float *girth;  /* the distance from the skirt's axis */
    float length;  /* from waist to hem, on average */
    int waist_points, hem_points;
} Chart;

/* `waist` and `hem` list valid point indices, or are empty for those edges to be found. */
bool chart_build(Device *device, const Surface *surface, NumberList waist, NumberList hem,
                 Arena *arena, Chart *chart, Error *error);

/* Whether triangles that reach a fifth of the way round cover the chart several times over. */
bool chart_is_crumpled(const Surface *surface, const Chart *chart);

/* From one place round the skirt to another, the shorter way. */
static inline float turn_between(float from, float to)
{
    float turn = to - from;
    return turn > 0.5f ? turn - 1 : turn < -0.5f ? turn + 1 : turn;
}
