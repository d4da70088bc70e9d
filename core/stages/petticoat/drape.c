#include "stages/petticoat/drape.h"

#include "petticoat_drape_kernels.h"

static int nearest_cell(const Chart *chart, int point)
{
    return (int)(chart->down[point] * (DRAPE_ROWS - 1) + 0.5f) * DRAPE_COLUMNS +
           (int)(chart->around[point] * DRAPE_COLUMNS + 0.5f) % DRAPE_COLUMNS;
}

static void place_spot(const Surface *surface, const Chart *chart, int point, DrapeSpots *spots)
{
    float x = chart->around[point] * DRAPE_COLUMNS, y = chart->down[point] * (DRAPE_ROWS - 1);
    int lane = point % 8, column = min_i((int)x, DRAPE_COLUMNS - 1),
        row = min_i((int)y, DRAPE_ROWS - 2);
    spots->left[lane] = row * DRAPE_COLUMNS + column;
    spots->right[lane] = row * DRAPE_COLUMNS + (column + 1) % DRAPE_COLUMNS;
    spots->across[lane] = x - (float)column;
    spots->down[lane] = y - (float)row;
    spots->deepest[lane] = 0.5f * chart->girth[point] * surface->scale;
}

static void list_members(const Surface *surface, const Chart *chart, IndexLists *members)
{
    for (int point = 0; point < surface->point_count; point++)
        members->offsets[nearest_cell(chart, point)] += surface_uses(surface, point);
    for (int cell = 0; cell < DRAPE_CELLS; cell++)
        members->offsets[cell + 1] += members->offsets[cell];
    for (int point = surface->point_count - 1; point >= 0; point--)
        if (surface_uses(surface, point))
            members->indices[--members->offsets[nearest_cell(chart, point)]] = point;
}

Drape drape_new(const Outfit *outfit, const Chart *chart, float depth, float amount, Arena *arena)
{
    const Surface *surface = &outfit->surface;
    Drape drape = {outfit->device,
                   {surface->point_count, device_has_vector_items(outfit->device) ? DRAPE_RUN : 1,
                    surface->scale, depth, amount}};
    size_t eights = ((size_t)surface->point_count + 7) / 8;
    DrapeSpots *spots = ARENA_ARRAY(arena, DrapeSpots, eights);
    IndexLists members = index_lists_new(arena, DRAPE_CELLS, surface->point_count);
    if (arena->budget->failed)
        return drape;
    for (int point = 0; point < surface->point_count; point++)
        place_spot(surface, chart, point, &spots[point / 8]);
    list_members(surface, chart, &members);
    drape.spots = device_input(drape.device, spots, eights * sizeof *spots);
    drape.members = lists_to_device(drape.device, &members);
    return drape_twin(&drape, outfit);
}

Drape drape_twin(const Drape *drape, const Outfit *outfit)
{
    Drape twin = *drape;
    twin.device = outfit->device;
    twin.cells = device_scratch(twin.device, sizeof(float[DRAPE_CELLS][8]));
    twin.means = device_scratch(twin.device, sizeof(float[DRAPE_CELLS][8]));
    twin.depths = outfit_rows(outfit, 1);
    twin.directions = outfit_rows(outfit, 3);
    return twin;
}

void drape_offsets(const Drape *drape, Buffer *inward, Buffer *radii)
{
    Device *device = drape->device;
    launch_drape_gather(device, DRAPE_CELLS, drape->rules.scale, drape->members.offsets,
                        drape->members.indices, inward, radii, drape->cells);
    launch_drape_blur(device, DRAPE_COLUMNS, drape->cells, drape->means);
    launch_drape_points(device, (drape->rules.point_count - 1) / (8 * drape->rules.run) + 1,
                        drape->rules, drape->spots, drape->means, inward, radii, drape->depths,
                        drape->directions);
}
