/* Nested dissection by breadth-first levels. */
#pragma once

#include "geometry/geometry.h"

/* Gives the nodes of each separator a higher stage than those that it separates. `stages` starts
 * as zeros, and stays so in the pieces that are too small to cut. */
bool dissect(const IndexLists *graph, Arena *arena, uint8_t *stages, Error *error);
