/* Packs a ball against each point of a garment, on a device. */
#pragma once

#include "stages/petticoat/box_tree.h"
#include "stages/petticoat/slopes.h"

/* A work-item takes a run of packets of eight points, each starting from the last one's contacts.
 */
enum { PACKETS_PER_RUN = 8 };

typedef struct {
    double accuracy, clearance, max_radius;
    int smoothing;
    bool clamp;
} PackSettings;

/* Chooses those that are NaN or PARAM_UNSET. */
void pack_settings_complete(PackSettings *settings, const Surface *surface);

typedef struct {
    Outfit *outfit;
    const Slopes *slopes;
    int smoothing;
    BoxTree tree;
    PackSpace space;
    PackRules rules;
    Buffer *weld, *triangles, *corners, *faces, *normals, *inward, *radius;
} Packer;

bool packer_open(const StageContext *context, Outfit *outfit, const Slopes *slopes,
                 const PackSettings *settings, Packer *packer, Error *error);

Packer packer_twin(const Packer *packer, Outfit *outfit, const Slopes *slopes, Arena *arena);

/* Queues a frame, without waiting, to be written at `place` among those in the buffers. */
void packer_pack(const Packer *packer, double frame, int place, Buffer *radius, Buffer *inward);
