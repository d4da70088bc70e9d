/* A BVH's leaves are in an order in which each aligned run of 8, 64 and so on is compact, so the
 * groups above them are just such runs. */
#include "stages/petticoat/box_tree.h"

#include "petticoat_pack_kernels.h"

/* One work-item refits this many groups in less time than another launch would take. */
enum { TOP_GROUPS = 32 };

typedef struct {
    BvhTree shape;
    const float *rest;
    LeafPoints *points;
} Mesh;

/* The corner that starts the side of middle length. A box along that side fits half a quad as it
 * would the whole. */
static int first_corner(const Mesh *mesh, const BvhLeaf *leaf, int lane)
{
    Vec3 a = vec3_load(mesh->rest, leaf->points[0][lane]),
         b = vec3_load(mesh->rest, leaf->points[1][lane]),
         c = vec3_load(mesh->rest, leaf->points[2][lane]);
    float ab = vec3_length_squared(vec3_sub(b, a)), bc = vec3_length_squared(vec3_sub(c, b)),
          ca = vec3_length_squared(vec3_sub(a, c));
    return (ab < bc) == (bc < ca) ? 1 : (ab < bc) == (ab < ca) ? 2 : 0;
}

static void copy_leaves(void *data, int begin, int end)
{
    const Mesh *mesh = data;
    for (int index = begin; index < end; index++) {
        const BvhLeaf *from = &mesh->shape.leaves[index];
        for (int lane = 0; lane < 8; lane++)
            for (int k = 0, first = first_corner(mesh, from, lane); k < 3; k++)
                mesh->points[index].points[k][lane] = from->points[(first + k) % 3][lane];
    }
}

/* Each tree rises until it has just two groups, both of which a search would open anyway. Returns
 * how many groups there are in all; `groups` may be NULL, only to count them. */
static int add_levels(const Mesh meshes[2], BoxTree *tree, BoxGroup *groups)
{
    int counts[2] = {meshes[0].shape.leaf_count, meshes[1].shape.leaf_count};
    int firsts[2] = {0, counts[0]}, total = counts[0] + counts[1];
    tree->tops = (BoxRoots){total};
    tree->level_count = 1;
    tree->garment_leaves = counts[0];
    for (int level = 1; level <= 2 || counts[0] > 2 || counts[1] > 2; level++) {
        tree->level_starts[tree->level_count++] = total;
        for (int which = 0; which < 2; which++) {
            if (level > 2 && counts[which] <= 2)
                continue;
            for (int i = 0; groups && i < counts[which]; i += 8)
                groups[total + i / 8] = (BoxGroup){.first_child = firsts[which] + i,
                                                   .count = min_i(counts[which] - i, 8)};
            firsts[which] = total;
            counts[which] = (counts[which] + 7) / 8;
            total += counts[which];
        }
    }
    tree->tops.twig_end = tree->level_starts[2];
    tree->tops.body_roots = counts[PORT_BODY];
    for (int which = PORT_BODY; which >= PORT_GARMENT; which--)
        for (int i = 0; i < counts[which]; i++)
            tree->tops.roots[tree->tops.root_count++] = firsts[which] + i;
    return tree->level_starts[tree->level_count] = total;
}

static bool list_points(const StageContext *context, Mesh meshes[2], BoxTree *tree, Error *error)
{
    size_t count = (size_t)meshes[0].shape.leaf_count + (size_t)meshes[1].shape.leaf_count;
    LeafPoints *points = ARENA_UNFILLED(context->scratch, LeafPoints, count);
    if (!arena_ok(context->scratch, error))
        return false;
    for (int i = 0; i < 2; i++) {
        meshes[i].points = points + (i ? meshes[0].shape.leaf_count : 0);
        device_parallel_for(context->device, meshes[i].shape.leaf_count, copy_leaves, &meshes[i]);
    }
    tree->points = device_input(context->device, points, count * sizeof *points);
    return true;
}

static bool make_groups(const StageContext *context, const Mesh meshes[2], BoxTree *tree,
                        Error *error)
{
    size_t count = (size_t)add_levels(meshes, tree, NULL), leaves = (size_t)tree->tops.leaf_count;
    BoxGroup *groups = ARENA_UNFILLED(context->scratch, BoxGroup, count);
    if (!arena_ok(context->scratch, error))
        return false;
    add_levels(meshes, tree, groups);
    tree->groups = device_output(context->device, groups, count * sizeof *groups);
    device_upload_part(context->device, tree->groups, leaves * sizeof *groups,
                       (count - leaves) * sizeof *groups);
    return true;
}

bool box_tree_build(const StageContext *context, const Surface *surface, BoxTree *tree,
                    Error *error)
{
    const Geometry *body = context->inputs[PORT_BODY];
    Arena passing = {.budget = context->scratch->budget};
    Mesh meshes[2] = {
        {.rest = surface->rest},
        {.rest = floats_at_frame(&body->points, context->shot->rest_frame, &passing)}};
    Triangles triangles;
    *tree = (BoxTree){0};
    bool ok = arena_ok(&passing, error) &&
              triangles_from_faces(&body->faces, meshes[1].rest, &passing, &triangles, error) &&
              bvh_build_on(context->device, surface->triangles, surface->triangle_count,
                           surface->rest, &passing, &meshes[0].shape, error) &&
              bvh_build_on(context->device, triangles.points, triangles.count, meshes[1].rest,
                           &passing, &meshes[1].shape, error) &&
              list_points(context, meshes, tree, error);
    arena_free(&passing);
    return ok && make_groups(context, meshes, tree, error);
}

BoxTree box_tree_twin(const BoxTree *tree, Device *hand, Arena *arena)
{
    size_t leaves = (size_t)tree->tops.leaf_count * sizeof(BoxGroup),
           all = (size_t)tree->level_starts[tree->level_count] * sizeof(BoxGroup);
    BoxTree twin = *tree;
    twin.groups = device_output(hand, arena_unfilled(arena, all, 1), all);
    device_copy(hand, twin.groups, leaves, tree->groups, leaves, all - leaves);
    return twin;
}

void box_tree_refit(const BoxTree *tree, Device *device, PackSpace space, Buffer *garment,
                    Buffer *body)
{
    const int *starts = tree->level_starts;
    launch_pack_fit_twigs(device, starts[2] - starts[1], starts[1], tree->garment_leaves, space,
                          garment, body, tree->points, tree->groups);
    int level = 2, end = starts[tree->level_count];
    for (; end - starts[level] > TOP_GROUPS; level++)
        launch_pack_fit_groups(device, starts[level + 1] - starts[level], starts[level], 1,
                               tree->groups);
    launch_pack_fit_groups(device, end > starts[level], starts[level], end - starts[level],
                           tree->groups);
}
