/* Makes layers shallower until their shell is clear, and then until none of the triangles that are
 * still in doubt crosses anything, or what does is as shallow as can be. It waits for the device
 * once if all is well, and then once for every few rounds. */
#pragma once

#include "stages/petticoat/checker.h"
#include "stages/petticoat/piercing.h"
#include "stages/petticoat/shell.h"

/* A frame that has been repaired. */
typedef struct {
    Buffer *depths;
    Buffer *verdicts; /* on its shell */
    bool had_trouble; /* its shell was not clear */
    bool is_proven;   /* it was, and left no doubts */
    CrossingCounts left;
    int64_t tangles; /* of the garment with itself; counted only for the report, if any are left */
    PointList pierced;
} Repair;

typedef struct {
    const StageContext *context;
    Placer *placer;
    DeviceCollider body;
    Piercing piercing;
    Slopes *slopes; /* opened at the first trouble, if they are not yet */
    Shell shell;
    Checker checker; /* opened at the first doubt, since it costs as much as many frames */
} Repairer;

/* See shell_open() for `least_share`. The repairer must stay where it is. */
bool repairer_open(const StageContext *context, Placer *placer, const Chart *chart, Slopes *slopes,
                   float least_share, Repairer *repairer, Error *error);

bool repairer_need_slopes(const Repairer *repairer, Error *error);

/* The slopes must be open. A crew cannot open the checker, so its repairs that need one fail until
 * the original has it and the twins have followed. */
void repairer_twin(const Repairer *repairer, Placer *placer, Slopes *slopes, Repairer *twin);
void repairer_follow(const Repairer *repairer, Repairer *twin);

Repair repair_new(const Repairer *repairer);

/* These lower the repair's depths, at the placer's pose. A subframe is lowered by little more than
 * it needs, so that the layers move smoothly from one to the next. */
bool repair_shell(Repairer *repairer, Repair *repair, Error *error);

/* `earlier` is the repair of this pose's shell, which may be this one. */
bool repair_triangles(Repairer *repairer, const Repair *earlier, Repair *repair, Error *error);
