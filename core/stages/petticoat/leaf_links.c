#include "stages/petticoat/leaf_links.h"

typedef struct {
    IndexLists lists;
    uint8_t *lanes;
} Links;

/* `places` is zeroed room for a number for each garment point. */
static void list_points_under(const BvhTree *tree, PointsUnder *points_under, const void *data,
                              Links *under, int32_t *places)
{
    for (int leaf = 0, count = 0; leaf < tree->leaf_count; leaf++) {
        for (int lanes = tree->leaves[leaf].lanes; lanes;) {
            int lane = take_lane(&lanes);
            const int32_t *points = points_under(data, tree->leaves[leaf].triangles[lane]);
            for (int k = 0; k < 3; k++) {
                if (places[points[k]] <= under->lists.offsets[leaf]) {
                    under->lists.indices[count] = points[k];
                    places[points[k]] = ++count;
                }
                under->lanes[places[points[k]] - 1] |= 1 << lane;
            }
        }
        under->lists.offsets[leaf + 1] = count;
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

bool leaf_links_open(const Outfit *outfit, const BvhTree *tree, PointsUnder *points_under,
                     const void *data, Arena *arena, LeafLinks *links, Error *error)
{
    int points = outfit->surface.point_count, most = 0;
    for (int leaf = 0; leaf < tree->leaf_count; leaf++)
        most += 3 * lane_count(tree->leaves[leaf].lanes);
    Links under = {index_lists_new(arena, tree->leaf_count, most),
                   ARENA_ARRAY(arena, uint8_t, most)};
    int32_t *places = ARENA_ARRAY(arena, int32_t, points);
    if (!arena_ok(arena, error))
        return false;
    list_points_under(tree, points_under, data, &under, places);
    int count = index_lists_total(&under.lists);
    Links hanging = {index_lists_new(arena, points, count), ARENA_ARRAY(arena, uint8_t, count)};
    if (!arena_ok(arena, error))
        return false;
    list_hanging_leaves(&under, &hanging);
    links->under = lists_to_device(outfit->device, &under.lists);
    links->hanging = lists_to_device(outfit->device, &hanging.lists);
    links->lanes = device_input(outfit->device, hanging.lanes, (size_t)count);
    return true;
}

/* Many times what closed-up layers need, and more where the tree is finer than the searches. In all
 * it is linear in both. */
int search_allowance(const BvhTree *tree, int searches)
{
    return 1024 + 64 * (tree->leaf_count / searches);
}
