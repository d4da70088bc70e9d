/* Merging points that coincide. */
#pragma once

#include "formats/readers.h"

/* Merges points that are exactly equal at every key, keeping the first of each and its attributes.
 * The mesh records which were kept. */
bool mesh_weld(Mesh *mesh, Arena *arena, Error *error);
