#pragma once

#include "silk/base.h"

/* The items that share a pass over everything, before one gathers what they found. */
#define STRIPS 256

/* The stretch from which a thread of a calm web holds back the base curves that it is tied to. */
#define TAUT_STRETCH 0.25f

typedef struct {
    int32_t strained; /* threads */
    int32_t taut;     /* threads that hold base curves back */
    int32_t is_struck;
} Alarm;

typedef struct {
    int32_t base_points, base_curves, curves;
    float margin;       /* round a curve, within which a moving face disturbs it */
    float most_stretch; /* that a thread may have and not be strained */
    int32_t is_still;   /* the input is, so only its base curves are given */
} Watch;

typedef struct {
    int32_t threads, nodes;
    int32_t share; /* nodes to an item */
    float stiffness, most;
} Holding;

/* What a node's taut threads ask. */
typedef struct {
    Vec3 sum;
    int32_t count;
} Hold;

typedef struct {
    float value, frame;
} Worst;

/* Of one moment, or of all so far. Frames count from the simulation's first. */
typedef struct {
    Worst stretch, crossings; /* of base curves, once they have been taken over */
    Worst thread_stretch, thread_crossings;
    int32_t broken_segments, broken_threads, loose_threads, simulated_threads;
    int32_t has_frames;
} Census;

typedef struct {
    int32_t threads, edges;
    int32_t has_base; /* it has been taken over */
    int32_t recounts; /* crossings, by testing every segment */
} Survey;
