/* Refits several copies of one BVH at once, each to its own frame's points. */

#include "lib/bvh_refit.h"

KERNEL pose_leaves(int item, int node_count, int leaf_count, int point_count, GLOBAL BvhNode *nodes,
                   GLOBAL BvhLeaf *leaves, GLOBAL const float *points)
{
    size_t copy = (size_t)(item / leaf_count);
    bvh_refit_leaf(nodes + copy * (size_t)node_count, leaves + item,
                   points + 3 * copy * (size_t)point_count);
}

/* Each copy has `items` items, which take `run` nodes each, last to first. */
KERNEL pose_nodes(int item, int node_count, int first, int items, int run, GLOBAL BvhNode *nodes)
{
    nodes += (size_t)(item / items) * (size_t)node_count;
    for (int i = run - 1; i >= 0; i--)
        bvh_refit_node(nodes, first + item % items * run + i);
}
