/* Finds where layers cross the garment, the body or each other, and makes them shallower there. */
#pragma once

#include "geometry/bvh_collider.h"
#include "stages/petticoat/placer.h"
#include "stages/petticoat/slope.h"

/* Pairs of triangles. */
typedef struct {
    double with_garment, with_body, with_layers;
} Crossings;

static inline double crossings_total(Crossings crossings)
{
    return crossings.with_garment + crossings.with_body + crossings.with_layers;
}

typedef struct {
    Crossings found, left;
    bool changed;
} Outcome;

typedef struct {
    const Surface *surface;
    Placer *placer;
    Device *device;
    DeviceCollider garment, body;
    BvhTree tree; /* of the layers */
    SlopeQueue queue;
    float *depths_before;
    int chosen_count;
    int32_t *chosen;  /* the leaves to check */
    uint8_t *moved;   /* by leaf */
    uint8_t *pierced; /* by garment point, after repair_frame(): the body is through it there */
    IndexLists under_leaves; /* the garment points that each leaf hangs from */
    LeafCrossings *crossings;
    struct {
        Buffer *nodes, *leaves, *chosen, *moved, *pierced, *crossings, *neighbour_offsets,
            *neighbours;
    } buffers;
} Repairer;

/* `rest_points` are the layers' points at the rest frame. */
bool repairer_open(const StageContext *context, const Surface *surface, Placer *placer,
                   const IndexLists *faces, const float *rest_points, Repairer *repairer,
                   Error *error);

/* Lowers `depths` until nothing crosses, or what does is as shallow as can be. The placer is posed
 * at `frame`, and its points end up placed. */
bool repair_frame(Repairer *repairer, double frame, float *depths, Outcome *outcome, Error *error);
