#include "stages/petticoat/slopes.h"

#include "petticoat_slopes_kernels.h"
#include "stages/petticoat/weld.h"

/* `members` has room for every point and eight more. */
static bool order_members(Slopes *slopes, int32_t *members, Arena *arena, Error *error)
{
    const Surface *surface = &slopes->outfit->surface;
    for (int point = 0; point < surface->point_count; point++)
        if (surface_uses(surface, point))
            members[slopes->member_count++] = point;
    slopes->tile_count = (slopes->member_count + TILE_POINTS - 1) / TILE_POINTS;
    ArenaMark mark = arena_mark(arena);
    float *squat = ARENA_UNFILLED(arena, float, 3 * (size_t)surface->point_count);
    if (!arena_ok(arena, error))
        return false;
    /* Folds run down a skirt, so points above one another have much the same ball. */
    for (int point = 0; point < surface->point_count; point++) {
        Vec3 at = vec3_load(surface->rest, point);
        vec3_store(squat, point,
                   vec3_add_scaled(at, surface->up, -0.55f * vec3_dot(at, surface->up)));
    }
    BvhTree clusters;
    if (!cluster_points(slopes->outfit->device, members, slopes->member_count, squat, arena,
                        &clusters, error))
        return false;
    for (int i = 0; i < 8 * clusters.leaf_count; i++)
        members[i] = clusters.leaves[i / 8].points[0][i % 8];
    arena_release(arena, mark);
    slopes->members = device_input(slopes->outfit->device, members,
                                   8 * (size_t)clusters.leaf_count * sizeof(int32_t));
    return true;
}

typedef struct {
    const int32_t *members;
    int32_t *ranks;   /* each point's place among the members */
    int32_t *seen_by; /* for each tile, one past where it was last listed as a border */
    uint8_t *places;
    IndexLists borders;
    uint32_t *border_points;
} Tiling;

static void list_borders(const Slopes *slopes, Tiling *tiling)
{
    const IndexLists *neighbours = &slopes->outfit->surface.neighbours;
    for (int rank = 0; rank < slopes->member_count; rank++)
        tiling->ranks[tiling->members[rank]] = rank;
    for (int rank = 0, count = 0; rank < slopes->member_count; rank++) {
        int tile = rank / TILE_POINTS, point = tiling->members[rank];
        for (int i = neighbours->offsets[point]; i < neighbours->offsets[point + 1]; i++) {
            int other = tiling->ranks[neighbours->indices[i]], its_tile = other / TILE_POINTS;
            tiling->places[i] = (uint8_t)(its_tile == tile ? other % TILE_POINTS : IN_ANOTHER_TILE);
            if (its_tile == tile)
                continue;
            if (tiling->seen_by[its_tile] <= tiling->borders.offsets[tile]) {
                tiling->borders.indices[count] = its_tile;
                tiling->border_points[count] = 0;
                tiling->seen_by[its_tile] = ++count;
            }
            tiling->border_points[tiling->seen_by[its_tile] - 1] |= 1U << other % TILE_POINTS;
        }
        tiling->borders.offsets[tile + 1] = count;
    }
}

/* The borders were listed with room for every edge, and are far fewer. */
static void upload_tiling(Slopes *slopes, const Tiling *tiling, Arena *arena)
{
    Device *device = slopes->outfit->device;
    size_t count = (size_t)index_lists_total(&tiling->borders);
    IndexLists borders = tiling->borders;
    borders.offsets =
        arena_copy(arena, borders.offsets, (size_t)borders.count + 1, sizeof(int32_t));
    borders.indices = arena_copy(arena, borders.indices, count, sizeof(int32_t));
    uint32_t *points = arena_copy(arena, tiling->border_points, count, sizeof(uint32_t));
    if (arena->budget->failed)
        return;
    slopes->places = device_input(device, tiling->places,
                                  (size_t)index_lists_total(&slopes->outfit->surface.neighbours));
    slopes->borders = lists_to_device(device, &borders);
    slopes->border_points = device_input(device, points, count * sizeof *points);
}

static void make_scratch(Slopes *slopes)
{
    const Outfit *outfit = slopes->outfit;
    size_t edges = (size_t)index_lists_total(&outfit->surface.neighbours);
    slopes->rises = device_scratch(outfit->device, edges * sizeof(float));
    slopes->spare = outfit_rows(outfit, 1);
    for (int i = 0; i < 2; i++)
        slopes->has_changed[i] =
            device_scratch(outfit->device, (size_t)slopes->tile_count * sizeof(uint32_t));
}

bool slopes_open(const Outfit *outfit, Arena *arena, Slopes *slopes, Error *error)
{
    *slopes = (Slopes){outfit};
    int points = outfit->surface.point_count,
        edges = index_lists_total(&outfit->surface.neighbours);
    int32_t *members = ARENA_ARRAY(arena, int32_t, (size_t)points + 8);
    if (!arena_ok(arena, error) || !order_members(slopes, members, arena, error))
        return false;
    Arena passing = {.budget = arena->budget};
    Tiling tiling = {members,
                     ARENA_UNFILLED(&passing, int32_t, points),
                     ARENA_ARRAY(&passing, int32_t, slopes->tile_count),
                     ARENA_UNFILLED(arena, uint8_t, edges),
                     index_lists_unfilled(&passing, slopes->tile_count, edges),
                     ARENA_UNFILLED(&passing, uint32_t, edges)};
    if (arena_ok(arena, error)) {
        list_borders(slopes, &tiling);
        upload_tiling(slopes, &tiling, arena);
    }
    arena_free(&passing);
    make_scratch(slopes);
    return arena_ok(arena, error);
}

Slopes slopes_twin(const Slopes *slopes, const Outfit *outfit)
{
    Slopes twin = *slopes;
    twin.outfit = outfit;
    make_scratch(&twin);
    return twin;
}

void slopes_measure(const Slopes *slopes, Buffer *garment, Buffer *kept)
{
    const Outfit *outfit = slopes->outfit;
    launch_slopes_measure(outfit->device, outfit->surface.point_count, kept != NULL,
                          slopes->tile_count, garment, outfit->neighbours.offsets,
                          outfit->neighbours.indices, kept ? kept : garment, slopes->rises,
                          slopes->spare, slopes->has_changed[0]);
}

/* They carry a value about as far as the side of a square of the garment's area, which no radius
 * reaches. Their number is even, so that the last one writes the values. */
static int most_passes(const Slopes *slopes)
{
    return 4 + 2 * (int)(sqrt_f((float)slopes->tile_count) / 2);
}

void slopes_spread(const Slopes *slopes, Buffer *values)
{
    const Outfit *outfit = slopes->outfit;
    launch_slopes_finish(outfit->device, 1, most_passes(slopes), slopes->member_count,
                         slopes->members, outfit->neighbours.offsets, outfit->neighbours.indices,
                         slopes->places, slopes->rises, slopes->borders.offsets,
                         slopes->borders.indices, slopes->border_points, slopes->has_changed[0],
                         values, slopes->has_changed[1], slopes->spare);
}

void slopes_limit(const Slopes *slopes, Buffer *values)
{
    const Outfit *outfit = slopes->outfit;
    Buffer *sides[] = {values, slopes->spare};
    for (int pass = 0; pass < 2 + most_passes(slopes) / 10 * 2; pass++)
        launch_slopes_relax(outfit->device, slopes->tile_count, pass == 0, slopes->member_count,
                            slopes->members, outfit->neighbours.offsets, outfit->neighbours.indices,
                            slopes->places, slopes->rises, slopes->borders.offsets,
                            slopes->borders.indices, slopes->border_points,
                            slopes->has_changed[pass % 2], sides[pass % 2],
                            slopes->has_changed[1 - pass % 2], sides[1 - pass % 2]);
    slopes_spread(slopes, values);
}
