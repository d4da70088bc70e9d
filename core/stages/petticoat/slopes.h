/* Lowers values on a garment until none exceeds a neighbour's by more than the edge between them.
 * The number of launches is fixed by the mesh's size, so the host never waits. */
#pragma once

#include "stages/petticoat/outfit.h"

typedef struct {
    const Outfit *outfit;
    int member_count, tile_count;
    /* The points in triangles, in eights that lie close together. Repeats fill the last. */
    Buffer *members;
    Buffer *places, *border_points, *rises, *spare, *has_changed[2];
    DeviceLists borders;
} Slopes;

bool slopes_open(const Outfit *outfit, Arena *arena, Slopes *slopes, Error *error);
Slopes slopes_twin(const Slopes *slopes, const Outfit *outfit);

/* Takes the edges' lengths from a pose. Any steeper step in `kept`, which may be NULL, is allowed
 * too. */
void slopes_measure(const Slopes *slopes, Buffer *garment, Buffer *kept);
void slopes_limit(const Slopes *slopes, Buffer *values);

/* The same for much less, where the values were `kept` and a kernel has since lowered only those
 * whose bits it set in `has_changed[0]`. */
void slopes_spread(const Slopes *slopes, Buffer *values);
