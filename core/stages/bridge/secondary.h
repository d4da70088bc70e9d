/* What the files of bridge.secondary share. */
#pragma once

#include "bridge/pose.h"
#include "stages/bridge/impulses.h"

typedef struct {
    RecordList impulses;
    double damping, slack, drag, bend, stretch;
    int substeps;
    bool simulate_ropes;
} SecondarySettings;

typedef struct {
    StageContext *context;
    const Bridge *given;
    WaveSet impulses; /* its channels are the DANGLE_ angles */
    Frames steps;     /* whole frames, from the shot's start to the last that is needed */
} Secondary;

/* The impulses' angles at some places. */
typedef struct {
    const WaveSet *set;
    const float *places;
    Array sums; /* no data if there is nothing to sum */
} Jolts;

/* `places` has room for wave_padded_count() values of u. */
bool jolts_sum(const Secondary *secondary, const float *places, int count, Frames frames,
               Jolts *jolts, Error *error);
float jolt_at(const Jolts *jolts, int key, int channel, int place);

/* Fills the DANGLE_ angles of each plank at the stage's frames. */
bool follow_through(const Secondary *secondary, Array *angles, Error *error);

/* Fills the ropes' points at the stage's frames. */
bool simulate_cords(const Secondary *secondary, Array *points, Error *error);
