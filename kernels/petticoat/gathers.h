/* What the kernels that fold gathered flounces share with the host. */
#pragma once

#include "petticoat/layers.h"

/* The share of the depth that is left behind the outermost layer. */
#define BACK_MARGIN 0.04f

/* The least gap between sheets, in spaces between layers. */
#define LEAST_GAP 0.07f

/* How the folds at one bearing stray from even ones. */
typedef struct {
    float phase, drift;        /* in turns: at the top, and its change on the way down */
    float top_size, edge_size; /* as shares of their depth */
} Stray;

/* A ring of uneven folds. It has one more stray than samples, the same as its first. */
typedef struct {
    int32_t folds, samples, first_stray;
} Folds;

typedef struct {
    float top, bottom, frill_top; /* as in its Sheet */
    int32_t layer;
    int32_t folds; /* round the skirt */
    float height;  /* from crest to trough at its edge, in spaces between layers */
    float frill_height;
    Folds at_edge, at_seam, in_frill;
} Gather;

typedef struct {
    int32_t sheet_count;
    float outermost, spacing; /* where the layers lie on average */
    float side;               /* 1 if flounces hang inside those above them, or else -1 */
    float billow;             /* the height of the broad folds that all layers share */
    Folds billows;
} GatherRules;

/* Up to eight of the pattern's points, which are all in the same sheets. */
typedef struct {
    int32_t first, count;
} PointRun;

/* Up to eight edges along the bottom of one flounce. Unused lanes have no length. */
typedef struct {
    int32_t ends[2][8];   /* among the layers' points */
    float between[24];    /* on the garment, from the first end to the second */
    float offsets[2][24]; /* from there to the full depth */
    int32_t sheet, count;
} EdgeRows;
