/* The grid's two launches are narrow because it is small, whatever the garment. */
#include "petticoat/drape.h"

#include "lib/lanes.h"

/* How far from its ball's centre an offset may end, as a share of the radius. */
#define FREEDOM 0.95f

/* The most depth among folds, where a ball is shared with the far side. */
#define DEPTH_IN_FOLDS 1.2f

enum { BLUR_REACH = 3 };
CONSTANT float blur_weights[] = {0.027f, 0.108f, 0.225f, 0.28f, 0.225f, 0.108f, 0.027f};

KERNEL drape_gather(int cell, float scale, GLOBAL const int32_t *offsets,
                    GLOBAL const int32_t *members, GLOBAL const float *inward,
                    GLOBAL const float *radii, GLOBAL float *cells)
{
    Vec3 centre = vec3(0, 0, 0);
    float radius = 0;
    for (int i = offsets[cell], end = offsets[cell + 1]; i < end; i++) {
        centre = vec3_add_scaled(centre, vec3_load(inward, (size_t)members[i]), radii[members[i]]);
        radius += radii[members[i]];
    }
    float count = (float)(offsets[cell + 1] - offsets[cell]);
    store8(cells + 8 * cell, make8(scale * centre.x, scale * centre.y, scale * centre.z,
                                   scale * radius, count, 0.0f, 0.0f, 0.0f));
}

FUNC Float8 blurred_around(GLOBAL const float *row, int column)
{
    Float8 sum = splat8(0.0f);
    for (int i = 0; i <= 2 * BLUR_REACH; i++) {
        int other = column + i - BLUR_REACH;
        other += other < 0 ? DRAPE_COLUMNS : other < DRAPE_COLUMNS ? 0 : -DRAPE_COLUMNS;
        sum += load8(row + 8 * other) * blur_weights[i];
    }
    return sum;
}

/* The grid is mirrored at the waist and hem. */
CONSTANT int mirrored_rows[DRAPE_ROWS + 2 * BLUR_REACH] = {2, 1, 0, 0, 1,  2,  3,  4,  5,
                                                           6, 7, 8, 9, 10, 11, 11, 10, 9};

/* Sums become means. Each cell has four of its own, and then the four of the cell below. */
KERNEL drape_blur(int column, GLOBAL const float *cells, GLOBAL float *means)
{
    float rows[DRAPE_ROWS][8];
    for (int row = 0; row < DRAPE_ROWS; row++)
        store8(rows[row], blurred_around(cells + 8 * DRAPE_COLUMNS * row, column));
    for (int row = 0, cell = column; row < DRAPE_ROWS; row++, cell += DRAPE_COLUMNS) {
        Float8 sum = splat8(0.0f);
        for (int i = 0; i <= 2 * BLUR_REACH; i++)
            sum += load8(rows[mirrored_rows[row + i]]) * blur_weights[i];
        float mean[8];
        store8(mean, sum * (1 / max_f(lane8(sum, 4), 1e-9f)));
        for (int i = 0; i < 4; i++)
            means[8 * cell + i] = mean[i];
        for (int i = 0; i < 4 && row > 0; i++)
            means[8 * (cell - DRAPE_COLUMNS) + 4 + i] = mean[i];
    }
}

typedef struct {
    Vec3x8 centre;
    Float8 radius;
} Balls8;

/* In the row above a point, and then in the row below. */
FUNC Float8 mean_in_lane(GLOBAL const float *cells, GLOBAL const DrapeSpots *spots, int lane)
{
    Float8 left = load8(cells + 8 * spots->left[lane]);
    return left + (load8(cells + 8 * spots->right[lane]) - left) * spots->across[lane];
}

FUNC Balls8 mean_at(GLOBAL const float *cells, GLOBAL const DrapeSpots *spots)
{
    Float8 rows[4];
    for (int lane = 0; lane < 4; lane++)
        rows[lane] = mean_in_lane(cells, spots, lane);
    Float8x4 low = transpose_fours(rows[0], rows[1], rows[2], rows[3]);
    for (int lane = 0; lane < 4; lane++)
        rows[lane] = mean_in_lane(cells, spots, 4 + lane);
    Float8x4 high = transpose_fours(rows[0], rows[1], rows[2], rows[3]);
#define BLEND(field)                                                              \
    (low_halves8(low.field, high.field) +                                         \
     (high_halves8(low.field, high.field) - low_halves8(low.field, high.field)) * \
         load8(spots->down))
    Balls8 mean = {vec3x8(BLEND(a), BLEND(b), BLEND(c)), BLEND(d)};
#undef BLEND
    return mean;
}

FUNC Balls8 balls_at(int eight, DrapeRules rules, GLOBAL const float *inward,
                     GLOBAL const float *radii)
{
    const int in_order[8] = {0, 1, 2, 3, 4, 5, 6, 7};
    Vec3x8 normal;
    if (8 * eight + 8 <= rules.point_count) {
        normal = VEC3X8_GATHER(inward + 24 * (size_t)eight, in_order, 0);
    } else {
        int points[8];
        for (int lane = 0; lane < 8; lane++)
            points[lane] = min_i(8 * eight + lane, rules.point_count - 1);
        normal = VEC3X8_GATHER(inward, points, 0);
    }
    Float8 radius = load8(radii + 8 * (size_t)eight) * rules.scale;
    Balls8 own = {vec3x8_scale(normal, radius), radius};
    return own;
}

/* For eight garment points: their balls' centres, and where they would like to be. */
typedef struct {
    Vec3x8 centre, aim;
    Float8 trust; /* in their neighbours */
} Aims;

FUNC Aims aims_of(Balls8 own, Balls8 mean, float amount)
{
    /* Where the offsets nearby point many ways, as among deep folds, their mean says little. */
    Float8 agreement = vec3x8_dot(mean.centre, own.centre) / (mean.radius * own.radius);
    Float8 trust = clamp8((agreement - 0.6f) * 5.0f, 0, 1);
    Aims aims = {own.centre,
                 vec3x8_add_scaled(own.centre, vec3x8_sub(mean.centre, own.centre), amount * trust),
                 trust};
    return aims;
}

FUNC void drape_eight(int eight, DrapeRules rules, const Aims *aims, GLOBAL const DrapeSpots *spots,
                      GLOBAL const float *radii, GLOBAL float *depths, GLOBAL float *directions)
{
    Vec3x8 centre = aims->centre, aim = aims->aim;
    Float8 freedom = load8(radii + 8 * (size_t)eight) * (rules.scale * FREEDOM), one = splat8(1.0f);
    Float8 share = max8(load8(spots[eight].deepest) / sqrt8(vec3x8_dot(aim, aim)), splat8(0.9f));
    share = min8(share, splat8(rules.depth));
    share -= (one - aims->trust) * max8(share - DEPTH_IN_FOLDS, splat8(0.0f));
    Vec3x8 pull = vec3x8_sub(vec3x8_scale(aim, max8(share, one)), centre);
    /* A soft limit, so that no crease shows where it takes hold. */
    Float8 excess = vec3x8_dot(pull, pull) * (one / (freedom * freedom));
    Float8 give = sqrt8(sqrt8(one + excess * excess));
    Vec3x8 way = vec3x8_add_scaled(pull, centre, give);
    Float8 length = max8(sqrt8(vec3x8_dot(way, way)), splat8(1e-15f));
    store8(depths + 8 * (size_t)eight,
           max8(length * (min8(share, one) / give), splat8(1e-15f)) * (1 / rules.scale));
    vec3x8_store(directions + 24 * (size_t)eight, vec3x8_scale(way, 1.0f / length));
}

/* The unit directions are rows of x, y and z for each eight points. The steps are apart so that the
 * processor can overlap their divisions. */
KERNEL drape_points(int item, DrapeRules rules, GLOBAL const DrapeSpots *spots,
                    GLOBAL const float *cells, GLOBAL const float *inward,
                    GLOBAL const float *radii, GLOBAL float *depths, GLOBAL float *directions)
{
    Aims aims[DRAPE_RUN];
    int first = item * rules.run, count = min_i(rules.run, (rules.point_count + 7) / 8 - first);
    for (int i = 0; i < count; i++)
        aims[i] = aims_of(balls_at(first + i, rules, inward, radii),
                          mean_at(cells, spots + first + i), rules.amount);
    for (int i = 0; i < count; i++)
        drape_eight(first + i, rules, &aims[i], spots, radii, depths, directions);
}
