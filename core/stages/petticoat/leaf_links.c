#include "stages/petticoat/leaf_links.h"

#include <string.h>

typedef struct {
    IndexLists lists;
    uint8_t *lanes;
} Links;

enum { LEAF_CORNERS = 24 };

typedef struct {
    const BvhTree *tree;
    PointsUnder *points_under;
    const void *data;
    Links under;
} Lister;

/* Gives each leaf room for all its corners, and leaves its count where its list is to end. */
static void list_points_under(void *data, int begin, int end)
{
    const Lister lister = *(const Lister *)data;
    for (int leaf = begin; leaf < end; leaf++) {
        int32_t *found = lister.under.lists.indices + LEAF_CORNERS * (size_t)leaf;
        uint8_t *found_in = lister.under.lanes + LEAF_CORNERS * (size_t)leaf;
        int count = 0, places[3] = {0};
        const int32_t *last = NULL; /* which lanes in a row often share */
        for (int lanes = lister.tree->leaves[leaf].lanes; lanes;) {
            int lane = take_lane(&lanes);
            const int32_t *points =
                lister.points_under(lister.data, lister.tree->leaves[leaf].triangles[lane]);
            for (int k = 0; k < 3 && points != last; k++) {
                places[k] = count;
                for (int i = 0; i < count; i++)
                    places[k] = found[i] == points[k] ? i : places[k];
                found[count] = points[k];
                found_in[count] = 0;
                count += places[k] == count;
            }
            last = points;
            for (int k = 0; k < 3; k++)
                found_in[places[k]] |= 1 << lane;
        }
        lister.under.lists.offsets[leaf + 1] = count;
    }
}

static void close_gaps(Links *under)
{
    int32_t *offsets = under->lists.offsets;
    for (int leaf = 0; leaf < under->lists.count; leaf++) {
        size_t from = LEAF_CORNERS * (size_t)leaf, count = (size_t)offsets[leaf + 1];
        memmove(under->lists.indices + offsets[leaf], under->lists.indices + from,
                count * sizeof(int32_t));
        memmove(under->lanes + offsets[leaf], under->lanes + from, count);
        offsets[leaf + 1] += offsets[leaf];
    }
}

static void list_hanging_leaves(const Links *under, Links *hanging)
{
    int32_t *offsets = hanging->lists.offsets;
    for (int i = 0; i < index_lists_total(&under->lists); i++)
        offsets[under->lists.indices[i]]++;
    for (int point = 0; point < hanging->lists.count; point++)
        offsets[point + 1] += offsets[point];
    for (int leaf = 0; leaf < under->lists.count; leaf++)
        for (int i = under->lists.offsets[leaf]; i < under->lists.offsets[leaf + 1]; i++) {
            int place = --offsets[under->lists.indices[i]];
            hanging->lists.indices[place] = leaf;
            hanging->lanes[place] = under->lanes[i];
        }
}

static void upload_links(Device *device, Links under, int points, bool keeps_under, Arena *arena,
                         LeafLinks *links)
{
    int count = index_lists_total(&under.lists);
    Links hanging = {index_lists_new(arena, points, count), ARENA_UNFILLED(arena, uint8_t, count)};
    if (keeps_under) {
        under.lists.offsets =
            arena_copy(arena, under.lists.offsets, (size_t)under.lists.count + 1, sizeof(int32_t));
        under.lists.indices =
            arena_copy(arena, under.lists.indices, (size_t)count, sizeof(int32_t));
    }
    if (arena->budget->failed)
        return;
    list_hanging_leaves(&under, &hanging);
    if (keeps_under)
        links->under = lists_to_device(device, &under.lists);
    links->hanging = lists_to_device(device, &hanging.lists);
    links->lanes = device_input(device, hanging.lanes, (size_t)count);
}

bool leaf_links_open(const Outfit *outfit, const BvhTree *tree, PointsUnder *points_under,
                     const void *data, bool keeps_under, Arena *arena, LeafLinks *links,
                     Error *error)
{
    int most;
    if (!stage_count((double)LEAF_CORNERS * tree->leaf_count, "face corners", &most, error))
        return false;
    Arena passing = {.budget = arena->budget};
    Lister lister = {tree,
                     points_under,
                     data,
                     {index_lists_unfilled(&passing, tree->leaf_count, most),
                      ARENA_UNFILLED(&passing, uint8_t, most)}};
    if (arena_ok(arena, error)) {
        device_parallel_for(outfit->device, tree->leaf_count, list_points_under, &lister);
        close_gaps(&lister.under);
        upload_links(outfit->device, lister.under, outfit->surface.point_count, keeps_under, arena,
                     links);
    }
    arena_free(&passing);
    return arena_ok(arena, error);
}

/* Many times what closed-up layers need, and more where the tree is finer than the searches. In all
 * it is linear in both. */
int search_allowance(const BvhTree *tree, int searches)
{
    return 1024 + 64 * (tree->leaf_count / searches);
}
