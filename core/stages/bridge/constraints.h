/* Posable points on the bridge, to which characters can be constrained. */
#pragma once

#include "stages/bridge/bridge.h"

typedef struct {
    Track at, offset, rotation;
    int part;
} Constraint;

extern const Param constraint_params[];

/* One point and `orient` for each, both as posed and with the dynamics. */
bool constraints_place(StageContext *context, const Bridge *bridge, const RecordList *list,
                       Geometry *out, Error *error);
