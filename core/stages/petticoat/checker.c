#include "stages/petticoat/checker.h"

#include "geometry_bvh_kernels.h"
#include "petticoat_crossings_kernels.h"
#include "petticoat_repair_kernels.h"
#include "stages/petticoat/layer_faces.h"

#include <string.h>

static bool open_garment(const StageContext *context, Checker *checker, Error *error)
{
    if (!port_collider_open(context, PORT_GARMENT, &checker->garment, error))
        return false;
    size_t leaves = (size_t)checker->garment.tree.leaf_count;
    uint8_t *chosen = ARENA_ARRAY(context->scratch, uint8_t, leaves);
    if (!arena_ok(context->scratch, error))
        return false;
    checker->all_chosen =
        device_input(context->device, memset(chosen, LEAF_IS_SUSPECT, leaves), leaves);
    return true;
}

bool checker_count_tangles(Checker *checker, int64_t *count, Error *error)
{
    const Outfit *outfit = checker->placer->outfit;
    DeviceCollider *garment = &checker->garment;
    int leaves = garment->tree.leaf_count;
    device_collider_pose(garment, checker->placer->frame);
    launch_crossings_within(outfit->device, leaves, outfit->surface.scale,
                            search_allowance(&garment->tree, leaves), checker->all_chosen,
                            garment->nodes, garment->leaves, checker->tangle_buffer);
    if (!device_download(outfit->device, checker->tangle_buffer, error))
        return false;
    *count = 0;
    for (int leaf = 0; leaf < leaves; leaf++)
        *count += checker->tangles[leaf];
    return true;
}

static bool build_tree(const StageContext *context, Checker *checker, Error *error)
{
    Placer *placer = checker->placer;
    const IndexLists *faces = placer->sheets.faces;
    size_t count = 3 * (size_t)placer->sheets.mesh->point_count;
    float *points = ARENA_UNFILLED(context->scratch, float, count);
    checker->points = device_output(context->device, points, count * sizeof(float));
    placer_pose_at_rest(placer);
    placer_place(placer, placer->drape.depths, true, checker->points, 0);
    return device_download(context->device, checker->points, error) &&
           bvh_build_on(context->device, faces->indices, faces->count, points, context->scratch,
                        &checker->tree, error);
}

typedef struct {
    const Placer *placer;
    int32_t *in_pattern; /* for each face */
} Origins;

static const int32_t *points_under(const void *data, int face)
{
    const Origins *origins = data;
    size_t source = (size_t)origins->placer->sheets.mesh->sources[origins->in_pattern[face]];
    return origins->placer->outfit->surface.triangles + 3 * source;
}

static bool link_leaves(const StageContext *context, Checker *checker, Error *error)
{
    const Placer *placer = checker->placer;
    size_t lanes = 8 * (size_t)checker->tree.leaf_count;
    Origins origins = {placer,
                       ARENA_UNFILLED(context->scratch, int32_t, placer->sheets.faces->count)};
    int32_t *in_pattern = ARENA_UNFILLED(context->scratch, int32_t, lanes);
    if (!arena_ok(context->scratch, error))
        return false;
    layer_faces_trace(placer->sheets.mesh, origins.in_pattern);
    for (size_t i = 0; i < lanes; i++)
        in_pattern[i] = origins.in_pattern[checker->tree.leaves[i / 8].triangles[i % 8]];
    checker->in_pattern = device_input(context->device, in_pattern, lanes * sizeof(int32_t));
    return leaf_links_open(placer->outfit, &checker->tree, points_under, &origins, true,
                           context->scratch, &checker->links, error);
}

static void make_buffers(Checker *checker, Arena *arena)
{
    Device *device = checker->placer->outfit->device;
    const BvhTree *tree = &checker->tree;
    size_t count = (size_t)tree->leaf_count;
    int block_leaves = max_i((tree->leaf_count + MOST_BLOCKS - 1) / MOST_BLOCKS, 64);
    checker->blocks =
        (Blocks){tree->leaf_count, (tree->leaf_count - 1) / block_leaves + 1, block_leaves};
    checker->nodes = device_state(device, tree->nodes, (size_t)tree->node_count * sizeof(BvhNode));
    checker->leaves = device_state(device, tree->leaves, count * sizeof(BvhLeaf));
    checker->chosen = device_scratch(device, count);
    checker->crossings = device_scratch(device, count * sizeof(LeafCrossings));
    checker->blames = device_scratch(device, count * sizeof(int32_t));
    checker->sums =
        device_scratch(device, (size_t)checker->blocks.block_count * sizeof(BlockCrossings));
    size_t garment_leaves = (size_t)checker->garment.tree.leaf_count;
    checker->tangles = ARENA_ARRAY(arena, int32_t, garment_leaves);
    checker->tangle_buffer =
        device_output(device, checker->tangles, garment_leaves * sizeof(int32_t));
    checker->status_buffer = device_output(device, &checker->status, sizeof checker->status);
}

bool checker_open(const StageContext *context, Placer *placer, DeviceCollider *body,
                  Checker *checker, Error *error)
{
    *checker = (Checker){placer, .body = body};
    if (!open_garment(context, checker, error) || !build_tree(context, checker, error) ||
        !link_leaves(context, checker, error))
        return false;
    int leaves = checker->tree.leaf_count;
    checker->allowances = (Allowances){search_allowance(&checker->garment.tree, leaves),
                                       search_allowance(&body->tree, leaves),
                                       search_allowance(&checker->tree, leaves)};
    make_buffers(checker, context->scratch);
    return arena_ok(context->scratch, error);
}

void checker_twin(const Checker *checker, Placer *placer, DeviceCollider *body, Arena *arena,
                  Checker *twin)
{
    Device *device = placer->outfit->device;
    *twin = *checker;
    twin->placer = placer;
    twin->body = body;
    twin->garment = collider_twin(&checker->garment, device, arena);
    twin->tree = tree_twin(checker->tree, arena);
    size_t bytes = (size_t)placer->sheets.mesh->point_count * sizeof(Vec3);
    twin->points = device_output(device, arena_unfilled(arena, bytes, 1), bytes);
    make_buffers(twin, arena);
}

static void refit_nodes(Device *device, const BvhTree *tree, Buffer *nodes)
{
    BvhPass passes[BVH_MAX_DEPTH];
    for (int i = 0, count = bvh_passes(tree, passes); i < count; i++)
        launch_bvh_refit_nodes(device, passes[i].items, tree->node_count, passes[i].first,
                               passes[i].items, passes[i].run, nodes);
}

static void check_chosen(const Checker *checker, bool is_first)
{
    const Outfit *outfit = checker->placer->outfit;
    Blocks blocks = checker->blocks;
    refit_nodes(outfit->device, &checker->tree, checker->nodes);
    launch_crossings_find(outfit->device, blocks.leaf_count, outfit->surface.scale,
                          checker->allowances, checker->chosen, checker->nodes, checker->leaves,
                          checker->garment.nodes, checker->garment.leaves, checker->body->nodes,
                          checker->body->leaves, checker->crossings);
    launch_repair_sum_leaves(outfit->device, blocks.block_count, blocks, checker->chosen,
                             checker->crossings, checker->sums, checker->blames);
    launch_repair_sum_blocks(outfit->device, 1, is_first, blocks.block_count, checker->sums,
                             checker->status_buffer);
}

void checker_start(Checker *checker)
{
    device_collider_pose(&checker->garment, checker->placer->frame);
    checker->status = (RepairStatus){0};
    device_upload(checker->placer->outfit->device, checker->status_buffer);
}

void checker_check_doubted(const Checker *checker, Buffer *depths, Buffer *doubts)
{
    const Placer *placer = checker->placer;
    placer_place(placer, depths, true, checker->points, 0);
    launch_repair_choose_doubted(
        placer->outfit->device, checker->tree.leaf_count, placer->outfit->surface.point_count,
        checker->links.under.offsets, checker->links.under.indices, checker->in_pattern, doubts,
        checker->points, checker->nodes, checker->leaves, checker->chosen, checker->crossings);
    check_chosen(checker, true);
}

void checker_check_moved(const Checker *checker, Buffer *depths)
{
    const Placer *placer = checker->placer;
    placer_place(placer, depths, false, checker->points, 0);
    launch_repair_choose_moved(placer->outfit->device, checker->tree.leaf_count,
                               checker->links.under.offsets, checker->links.under.indices,
                               placer->has_moved, checker->blames, checker->points, checker->nodes,
                               checker->leaves, checker->chosen, checker->crossings);
    check_chosen(checker, false);
}
