#include "lib/bvh_refit.h"

KERNEL bvh_refit_leaves(int item, GLOBAL BvhNode *nodes, GLOBAL BvhLeaf *leaves,
                        GLOBAL const float *points)
{
    bvh_refit_leaf(nodes, leaves + item, points);
}

/* Each item takes `run` nodes, last to first. */
KERNEL bvh_refit_nodes(int item, int first, int run, GLOBAL BvhNode *nodes)
{
    for (int i = run - 1; i >= 0; i--)
        bvh_refit_node(nodes, first + item * run + i);
}
