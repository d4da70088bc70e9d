/* What the slope kernels share with the host. */
#pragma once

#include "lib/portable.h"

/* A tile is points that lie close together. A neighbour's place in its own tile is given only to
 * points of that tile. */
enum { TILE_POINTS = 32, IN_ANOTHER_TILE = TILE_POINTS };
