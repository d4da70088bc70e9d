/* Which garment points each leaf of a tree hangs from, and the reverse. */
#pragma once

#include "stages/petticoat/outfit.h"

typedef struct {
    DeviceLists under;   /* for each leaf, if it keeps those */
    DeviceLists hanging; /* for each garment point */
    Buffer *lanes;       /* for each of those leaves, the lanes that hang from the point */
} LeafLinks;

/* The three garment points that a triangle of the tree hangs from. Any thread may ask. */
typedef const int32_t *PointsUnder(const void *data, int triangle);

bool leaf_links_open(const Outfit *outfit, const BvhTree *tree, PointsUnder *points_under,
                     const void *data, bool keeps_under, Arena *arena, LeafLinks *links,
                     Error *error);

/* How many of a tree's leaves each of these searches may meet. */
int search_allowance(const BvhTree *tree, int searches);
