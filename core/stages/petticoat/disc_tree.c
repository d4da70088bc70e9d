#include "stages/petticoat/disc_tree.h"

#include "petticoat_pack_kernels.h"

/* Where one BVH's parts go in the joint arrays. */
typedef struct {
    int first_node, first_leaf, first_point;
} Offsets;

static void copy_node(const BvhNode *node, int index, Offsets offsets, DiscNode *nodes,
                      DiscLeaf *leaves)
{
    nodes[index].lanes = node->lanes;
    for (int lane = 0; node->lanes >> lane & 1; lane++) {
        DiscSlot slot = {index, lane, node->lanes >> (lane + 1) ? lane + 1 : 8};
        int child = node->children[lane];
        int place = child < 0 ? offsets.first_leaf + ~child : offsets.first_node + child;
        nodes[index].children[lane] = place;
        if (child < 0) {
            leaves[place].slot = slot;
        } else {
            nodes[place].slot = slot;
            nodes[index].node_count++;
        }
    }
}

static void copy_shape(const BvhTree *shape, Offsets offsets, DiscNode *nodes, DiscLeaf *leaves)
{
    for (int node = 0; node < shape->node_count; node++)
        copy_node(&shape->nodes[node], offsets.first_node + node, offsets, nodes, leaves);
    for (int leaf = 0; leaf < shape->leaf_count; leaf++)
        for (int corner = 0; corner < 3; corner++)
            for (int lane = 0; lane < 8; lane++)
                leaves[offsets.first_leaf + leaf].points[corner][lane] =
                    offsets.first_point + shape->leaves[leaf].points[corner][lane];
}

static void add_passes(DiscTree *tree, int which, const BvhTree *shape)
{
    BvhPass passes[BVH_MAX_DEPTH];
    int count = bvh_passes(shape, passes);
    tree->pass_count = max_i(tree->pass_count, count);
    for (int i = 0; i < count; i++) {
        tree->passes[i].first[which] = tree->roots[which] + passes[i].first;
        tree->passes[i].run[which] = passes[i].run;
        tree->passes[i].garment_items += which == PORT_GARMENT ? passes[i].items : 0;
        tree->pass_items[i] += passes[i].items;
    }
}

static bool join_shapes(const StageContext *context, const BvhTree shapes[2], DiscTree *tree,
                        Error *error)
{
    *tree = (DiscTree){.roots = {0, shapes[0].node_count},
                       .leaf_count = shapes[0].leaf_count + shapes[1].leaf_count};
    size_t node_count = (size_t)shapes[0].node_count + (size_t)shapes[1].node_count;
    DiscNode *nodes = ARENA_ARRAY(context->scratch, DiscNode, node_count);
    DiscLeaf *leaves = ARENA_ARRAY(context->scratch, DiscLeaf, tree->leaf_count);
    if (!arena_ok(context->scratch, error))
        return false;
    for (int i = 0; i < 2; i++) {
        Offsets offsets = {tree->roots[i], i * shapes[0].leaf_count,
                           i * context->inputs[PORT_GARMENT]->points.count};
        copy_shape(&shapes[i], offsets, nodes, leaves);
        add_passes(tree, i, &shapes[i]);
    }
    tree->nodes = device_state(context->device, nodes, node_count * sizeof *nodes);
    tree->leaves = device_state(context->device, leaves, (size_t)tree->leaf_count * sizeof *leaves);
    return true;
}

bool disc_tree_build(const StageContext *context, const Surface *surface, DiscTree *tree,
                     Error *error)
{
    const Geometry *body = context->inputs[PORT_BODY];
    Arena passing = {.budget = context->scratch->budget};
    const float *body_rest = floats_at_frame(&body->points, context->shot->rest_frame, &passing);
    Triangles triangles;
    BvhTree shapes[2];
    bool ok =
        arena_ok(&passing, error) &&
        triangles_from_faces(&body->faces, body_rest, &passing, &triangles, error) &&
        bvh_build(surface->triangles, surface->triangle_count, surface->rest, &passing, &shapes[0],
                  error) &&
        bvh_build(triangles.points, triangles.count, body_rest, &passing, &shapes[1], error) &&
        join_shapes(context, shapes, tree, error);
    arena_free(&passing);
    return ok;
}

void disc_tree_refit(const DiscTree *tree, Device *device, PackSpace space, Buffer *garment,
                     Buffer *body)
{
    launch_pack_fit_leaves(device, tree->leaf_count, space, garment, body, tree->nodes,
                           tree->leaves);
    for (int i = 0; i < tree->pass_count; i++)
        launch_pack_fit_nodes(device, tree->pass_items[i], tree->passes[i], tree->nodes);
}
