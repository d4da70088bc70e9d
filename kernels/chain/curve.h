/* A curve from one waypoint to the next, as the host lays it out for the kernel to sample. */
#pragma once

#include "chain/piece.h"
#include "lib/catenary.h"

/* For sample_spans(), in each span. */
#define SPAN_ITEMS(samples) ((samples) / 8 + 1)

/* An arc or a straight run, never both. */
typedef struct {
    TrackPiece shape;
    float length;
    float share; /* of the span's samples: by length and by turning, so that small arcs get some */
} SpanPiece;

typedef struct {
    Vec3 from, to;
    int first_point;
    int ends_curve; /* it writes its far waypoint too */
    int from_torn, to_torn;
    int piece_count; /* 0 if it hangs; then its first piece only holds the frame it sets off in */
    Catenary hanging;
    float length;
    float fade; /* the share of its curve's old rounding that is left, as a span starts to hang */
    float roll_from, roll_to; /* in turns */
} Span;
