/* Puts the layers' points under a posed garment, given how deep they may go at each of its points.
 */
#pragma once

#include "stages/petticoat/layer_mesh.h"

typedef struct {
    int ruffles;
    double ruffle_depth, ruffle_phase, ruffle_irregularity, ruffle_growth;
} RuffleSettings;

/* The largest ruffles that keep the layers in order, scaled by the ruffle depth. */
Ruffling ruffling_of(const RuffleSettings *settings, int layer_count, uint32_t seed);

typedef struct {
    const Surface *surface;
    const LayerMesh *mesh;
    Device *device;
    const Array *garment, *inward;
    float *spare_garment, *spare_inward, *anchor_values;
    const float *posed_garment, *posed_inward;
    /* Set these for each pose, from drape_offsets(). Short of its full depth, a point turns back
     * toward `inward`, along which a small enough step is always clear. */
    float *full_depths, *directions;
    Buffer *spans, *bindings, *anchors, *wing_offsets, *wings, *shares;
    Buffer *points; /* the result; move it before placing */
} Placer;

/* `points` is host memory for one frame of the layers. */
bool placer_open(const StageContext *context, const Surface *surface, const LayerMesh *mesh,
                 Ruffling ruffling, const Array *inward, float *points, Placer *placer,
                 Error *error);
void placer_pose(Placer *placer, double frame);

/* Layers with no room keep this depth, which holds them in order. */
static inline float closed_depth(const Surface *surface)
{
    return 3e-4f * surface->width;
}

/* Queues the kernel. */
void placer_place(Placer *placer, const float *depths);
