/* Puts the layers' points under a posed garment, given how deep they may go at each of its points.
 */
#pragma once

#include "stages/petticoat/hang.h"
#include "stages/petticoat/layer_settings.h"
#include "stages/petticoat/room.h"

/* The largest ruffles that keep the layers in order, scaled by the ruffle depth. */
Ruffling ruffling_of(const LayerSettings *settings, uint32_t seed);

/* Layers on a device. */
typedef struct {
    const LayerMesh *mesh;
    const IndexLists *faces;
    Buffer *spans, *bindings, *chart, *shares;
    Buffer *drops; /* NULL if none passes the hem */
} Sheets;

/* Their shares of the depth are still to be set. */
Sheets sheets_new(Device *device, const LayerMesh *mesh, const IndexLists *faces);

/* Sets the shares of sheets that are whole layers. */
void sheets_ruffle(Device *device, const Sheets *sheets, Ruffling ruffling);

typedef struct {
    Outfit *outfit;
    Sheets sheets;
    Room room;
    Drape drape; /* its depths are the most that the pose allows */
    Hang hang;
    double frame;
    Buffer *garment, *inward; /* as posed; they last until the stage's call returns */
    Buffer *anchors;
    Buffer *has_moved; /* by garment point: whether its depth differs from the time before */
} Placer;

/* The outfit is set. Posing also needs the room, the drape and the hang. */
void placer_open(Placer *placer);
Placer placer_twin(const Placer *placer, Outfit *outfit, Arena *arena);

/* These queue their work. */
void placer_pose(Placer *placer, double frame);
void placer_pose_at_rest(Placer *placer);

/* Takes depths, without placing anything. Unless it takes all, it notes which have changed. */
void placer_anchor(const Placer *placer, Buffer *depths, bool takes_all);

/* It writes the frame at `place` among those in `points`. Unless it places all, that holds the last
 * placing of this pose. */
void placer_place(const Placer *placer, Buffer *depths, bool places_all, Buffer *points, int place);
