#include "stages/petticoat/drape.h"

#include "lib/float8.h"

#include <string.h>

/* Column COLUMNS of the grid repeats column 0. */
enum { COLUMNS = 48, ROWS = 12, STRIDE = COLUMNS + 1, CELLS = STRIDE * ROWS, BLURS = 3 };

/* How far from its ball's centre an offset may end, as a share of the radius. */
#define FREEDOM 0.95f

/* The most depth among folds, where a ball is shared with the far side. */
#define DEPTH_IN_FOLDS 1.2f

/* The balls' centres, measured from their points, and their radii. */
typedef struct DrapeCell {
    float values[4];
} DrapeCell;

/* Eight garment points. */
typedef struct DrapeSpots {
    int32_t cell[8], nearest[8];
    float across[8], down[8];
    float deepest[8]; /* beyond this the layers would near the axis, and meet those opposite */
} DrapeSpots;

static inline DrapeCell blurred(const DrapeCell *before, const DrapeCell *own,
                                const DrapeCell *after)
{
    DrapeCell cell;
    for (int i = 0; i < 4; i++)
        cell.values[i] = 0.4f * own->values[i] + 0.3f * (before->values[i] + after->values[i]);
    return cell;
}

static void blur(DrapeCell *cells, DrapeCell *spare)
{
    for (int pass = 0; pass < BLURS; pass++) {
        for (int row = 0; row < CELLS; row += STRIDE) {
            cells[row + COLUMNS] = cells[row];
            for (int cell = row + 1; cell < row + COLUMNS; cell++)
                spare[cell] = blurred(&cells[cell - 1], &cells[cell], &cells[cell + 1]);
            spare[row] = spare[row + COLUMNS] =
                blurred(&cells[row + COLUMNS - 1], &cells[row], &cells[row + 1]);
        }
        for (int cell = 0; cell < CELLS; cell++)
            cells[cell] = blurred(&spare[cell < STRIDE ? cell : cell - STRIDE], &spare[cell],
                                  &spare[cell + STRIDE < CELLS ? cell + STRIDE : cell]);
    }
}

/* A point that is in no triangle adds to a cell past the grid. */
static void place_spot(const Drape *drape, const Chart *chart, int point)
{
    DrapeSpots *spots = &drape->spots[point / 8];
    float x = chart->around[point] * COLUMNS, y = chart->down[point] * (ROWS - 1);
    int lane = point % 8, column = min_i((int)x, COLUMNS - 1), row = min_i((int)y, ROWS - 2);
    int nearest = (int)(y + 0.5f) * STRIDE + (int)(x + 0.5f) % COLUMNS;
    spots->cell[lane] = row * STRIDE + column;
    spots->nearest[lane] = surface_uses(drape->surface, point) ? nearest : CELLS;
    spots->across[lane] = x - (float)column;
    spots->down[lane] = y - (float)row;
    spots->deepest[lane] = 0.5f * chart->girth[point] * drape->surface->scale;
    drape->cells[spots->nearest[lane]].values[0]++;
}

Drape drape_new(const Surface *surface, const Chart *chart, float depth, float amount, Arena *arena)
{
    Drape drape = {surface,
                   depth,
                   amount,
                   ARENA_ARRAY(arena, DrapeSpots, (surface->point_count + 7) / 8),
                   ARENA_ARRAY(arena, DrapeCell, CELLS + 1),
                   ARENA_ARRAY(arena, DrapeCell, CELLS),
                   ARENA_ARRAY(arena, float, CELLS)};
    if (arena->budget->failed)
        return drape;
    for (int point = 0; point < surface->point_count; point++)
        place_spot(&drape, chart, point);
    blur(drape.cells, drape.spare);
    for (int cell = 0; cell < CELLS; cell++)
        drape.shares[cell] = surface->scale / max_f(drape.cells[cell].values[0], 1e-9f);
    return drape;
}

/* The grid ends up in the surface's scaled units. */
static void average_on_grid(const Drape *drape, const float *inward, const float *radii)
{
    DrapeCell *restrict cells = drape->cells;
    memset(cells, 0, (CELLS + 1) * sizeof *cells);
    for (size_t point = 0; point < (size_t)drape->surface->point_count; point++) {
        float *sums = cells[drape->spots[point / 8].nearest[point % 8]].values;
        float own[] = {inward[3 * point], inward[3 * point + 1], inward[3 * point + 2], 1};
        for (int i = 0; i < 4; i++)
            sums[i] += own[i] * radii[point];
    }
    blur(cells, drape->spare);
    for (int cell = 0; cell < CELLS; cell++)
        for (int i = 0; i < 4; i++)
            cells[cell].values[i] *= drape->shares[cell];
}

typedef struct {
    Vec3x8 centre;
    Float8 radius;
} Balls8;

FUNC Balls8 mean_at(const DrapeCell *cells, const DrapeSpots *spots)
{
    float means[8][4];
    for (int lane = 0; lane < 8; lane++) {
        const DrapeCell *upper = cells + spots->cell[lane], *lower = upper + STRIDE;
        float across = spots->across[lane];
        for (int i = 0; i < 4; i++)
            means[lane][i] =
                lerp_f(lerp_f(upper[0].values[i], upper[1].values[i], across),
                       lerp_f(lower[0].values[i], lower[1].values[i], across), spots->down[lane]);
    }
#define COLUMN(i)                                                                       \
    make8(means[0][i], means[1][i], means[2][i], means[3][i], means[4][i], means[5][i], \
          means[6][i], means[7][i])
    return (Balls8){vec3x8(COLUMN(0), COLUMN(1), COLUMN(2)), COLUMN(3)};
#undef COLUMN
}

FUNC Vec3x8 offsets_at(const Drape *drape, const DrapeSpots *spots, Balls8 own)
{
    Balls8 mean = mean_at(drape->cells, spots);
    /* Where the offsets nearby point many ways, as among deep folds, their mean says little. */
    Float8 agreement = vec3x8_dot(mean.centre, own.centre) / (mean.radius * own.radius);
    Float8 trust = clamp8((agreement - 0.6f) * 5.0f, 0, 1), one = splat8(1);
    Vec3x8 aim =
        vec3x8_add_scaled(own.centre, vec3x8_sub(mean.centre, own.centre), drape->amount * trust);
    Float8 share = max8(load8(spots->deepest) / sqrt8(vec3x8_dot(aim, aim)), splat8(0.9f));
    share = min8(share, splat8(drape->depth));
    share -= (one - trust) * max8(share - DEPTH_IN_FOLDS, splat8(0));
    Vec3x8 pull = vec3x8_sub(vec3x8_scale(aim, max8(share, one)), own.centre);
    /* A soft limit, so that no crease shows where it takes hold. */
    Float8 excess = vec3x8_dot(pull, pull) / (FREEDOM * FREEDOM * own.radius * own.radius);
    Vec3x8 offset = vec3x8_add_scaled(own.centre, pull, one / sqrt8(sqrt8(one + excess * excess)));
    return vec3x8_scale(offset, min8(share, one));
}

typedef struct {
    const Drape *drape;
    const float *inward;
    float *depths, *directions;
} Pose;

static void drape_eights(void *data, int begin, int end)
{
    const Pose *pose = data;
    const Surface *surface = pose->drape->surface;
    for (size_t eight = (size_t)begin; eight < (size_t)end; eight++) {
        int points[8];
        for (int lane = 0; lane < 8; lane++)
            points[lane] = min_i(8 * (int)eight + lane, surface->point_count - 1);
        Float8 radius = load8(pose->depths + 8 * eight) * surface->scale;
        Balls8 own = {vec3x8_scale(VEC3X8_GATHER(pose->inward, points, 0), radius), radius};
        Vec3x8 offset = offsets_at(pose->drape, &pose->drape->spots[eight], own);
        Float8 length = max8(sqrt8(vec3x8_dot(offset, offset)), splat8(1e-15f));
        store8(pose->depths + 8 * eight, length * (1 / surface->scale));
        vec3x8_store(pose->directions + 24 * eight, vec3x8_scale(offset, 1.0f / length));
    }
}

void drape_offsets(const Drape *drape, Device *device, const float *inward, float *depths,
                   float *directions)
{
    average_on_grid(drape, inward, depths);
    device_parallel_for(device, (drape->surface->point_count + 7) / 8, drape_eights,
                        &(Pose){drape, inward, depths, directions});
}
