/* web.knit's plan for every web of a set, and the launches that carry it out. */
#pragma once

#include "geometry/bvh_collider.h"
#include "stages/web/knit_style.h"

enum { KNIT_CURVES, KNIT_COLLIDER, KNIT_KEEP_CLEAR };

typedef struct {
    StageContext *context;
    Addition addition;
    Knitting knitting;
    /* By web. */
    int web_count;
    WebKnitting *webs;
    Segments *parents;
    Level *levels; /* MAX_GENERATIONS each */
    KnitStyle *styles;
    float *widths;  /* of the generation being knitted */
    int32_t *turns; /* the web that has each turn of a round */
    int share_count, parent_curves;
    uint32_t *shares;
    int32_t *sheets; /* by curve */
    DeviceCollider collider, keep_clear;
    Buffer *share_buffer, *turn_buffer, *points, *sheet_buffer, *parent_buffer, *parent_u, *sags,
        *tips;
} Knitter;

/* Fills the threads that `addition` has reserved, a generation at a time. */
bool knitter_run(Knitter *knitter, Error *error);
