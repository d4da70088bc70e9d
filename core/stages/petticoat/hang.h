/* Shapes a drape with lag and painted maps, and hangs the layers that go past the hem. */
#pragma once

#include "geometry/bvh_collider.h"
#include "petticoat/hang.h"
#include "stages/petticoat/drape.h"

typedef struct {
    bool is_level; /* the layers end at set heights */
    float deepest; /* for gathered layers, as a share of the distance from the axis; or 0 */
    float length;  /* of the longest fall past the hem, or 0 */
    double floor;  /* NaN to choose one */
    double lag;    /* in frames */
} HangSettings;

typedef struct {
    bool is_open; /* if not, there is nothing to do */
    HangRules rules;
    double lag;
    const Shot *shot;
    Feed past;
    DeviceCollider body;
    int hem_count, relaxing_passes;
    DeviceLists neighbours;
    Buffer *offsets[2];
    Buffer *shapings, *hem, *probes, *middle, *trails, *swings, *falls;
} Hang;

/* How many whole frames back a lag reads. */
int lag_window(double lag);

bool hang_open(const StageContext *context, const Outfit *outfit, const Chart *chart,
               HangSettings settings, Hang *hang, Error *error);
Hang hang_twin(const Hang *hang, const Outfit *outfit, Arena *arena);

/* Queues the changes to a drape that has just been made, and the falls. Nothing lags at rest. */
void hang_pose(Hang *hang, const Drape *drape, double frame, bool is_at_rest, Buffer *garment,
               Buffer *inward, Buffer *radii);
