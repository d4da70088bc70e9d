/* Draws a band's beads towards their neighbours' midpoints, within what each has seen of the mesh.
 *
 * Even and odd beads take turns, and go past the midpoint, which carries a pull along far sooner.
 * They are laid out apart, in rows, so that eight move at once. */
#pragma once

#include "cord/band.h"

/* The first of each vector's three rows, and each number's one. */
enum {
    ROW_POINT = 0,
    ROW_ANCHOR = 3,
    ROW_WALL = 6,
    ROW_SIDE = 9,
    ROW_DEPTH = 12,
    ROW_KEEP,
    ROW_FOLLOW,
    ROW_FREEDOM,
    ROW_STAKE,
    ROW_COUNT
};

/* A row is whole blocks of eight. The first ends with the place before its first bead, where a loop
 * keeps a copy of its last. */
typedef struct {
    GLOBAL float *numbers;
    int length;
} Rows;

FUNC GLOBAL float *bead_number(Rows rows, int bead, int row)
{
    return rows.numbers + ((bead & 1) * ROW_COUNT + row) * rows.length + (bead + 16) / 2;
}

FUNC void set_bead_vector(Rows rows, int bead, int row, Vec3 value)
{
    for (int axis = 0; axis < 3; axis++)
        *bead_number(rows, bead, row + axis) = vec3_component(value, axis);
}

FUNC Vec3 bead_point(Rows rows, int bead)
{
    return vec3(*bead_number(rows, bead, ROW_POINT), *bead_number(rows, bead, ROW_POINT + 1),
                *bead_number(rows, bead, ROW_POINT + 2));
}

FUNC Vec3x8 bead_vectors(Rows rows, int first, int row)
{
    return vec3x8(load8(bead_number(rows, first, row)), load8(bead_number(rows, first, row + 1)),
                  load8(bead_number(rows, first, row + 2)));
}

/* Ends, and the places past them, have no freedom. */
FUNC void lay_out_bead(const Band *band, Rows rows, int index, float relaxation)
{
    int last = band->route.count - 1;
    int source = index < 0 ? last - 1 : min_i(index, last);
    GLOBAL const Bead *bead = band->beads + source;
    bool is_free = index < last && index >= !band->closed;
    /* Round a loop of an odd count, two neighbours move together. */
    if (band->closed && last % 2 && (index == 0 || index == last - 1))
        relaxation = 1;
    set_bead_vector(rows, index, ROW_POINT, route_point(band->route, source));
    set_bead_vector(rows, index, ROW_ANCHOR, bead->anchor);
    set_bead_vector(rows, index, ROW_WALL, bead->wall);
    set_bead_vector(rows, index, ROW_SIDE, bead->side);
    *bead_number(rows, index, ROW_DEPTH) = bead->depth;
    *bead_number(rows, index, ROW_KEEP) = 1 - relaxation;
    *bead_number(rows, index, ROW_FOLLOW) = relaxation * bead->give;
    *bead_number(rows, index, ROW_FREEDOM) =
        is_free ? 0.9f * min_f(band->beads[bead_before(band, index)].margin, bead->margin) : 0;
    *bead_number(rows, index, ROW_STAKE) =
        band->leash < BVH_FAR ? vec3_dot(vec3_sub(bead->earlier, bead->anchor), bead->side) : 0;
}

/* Every other bead from `first`. The mesh overrules the leash, which overrules the band's tension.
 */
FUNC void relax_beads(Rows rows, int first, float leash)
{
    Vec3x8 anchor = bead_vectors(rows, first, ROW_ANCHOR),
           wall = bead_vectors(rows, first, ROW_WALL);
    Vec3x8 middle = vec3x8_scale(vec3x8_add(bead_vectors(rows, first - 1, ROW_POINT),
                                            bead_vectors(rows, first + 1, ROW_POINT)),
                                 splat8(0.5f));
    Vec3x8 move =
        vec3x8_add_scaled(vec3x8_scale(vec3x8_sub(bead_vectors(rows, first, ROW_POINT), anchor),
                                       load8(bead_number(rows, first, ROW_KEEP))),
                          vec3x8_sub(middle, anchor), load8(bead_number(rows, first, ROW_FOLLOW)));
    if (leash < BVH_FAR) {
        Vec3x8 side = bead_vectors(rows, first, ROW_SIDE);
        Float8 strayed = vec3x8_dot(move, side) - load8(bead_number(rows, first, ROW_STAKE));
        move = vec3x8_add_scaled(move, side, clamp8(strayed, -leash, leash) - strayed);
    }
    move = vec3x8_add_scaled(
        move, wall,
        max8(load8(bead_number(rows, first, ROW_DEPTH)) - vec3x8_dot(move, wall), splat8(0.0f)));
    Float8 share = min8(
        load8(bead_number(rows, first, ROW_FREEDOM)) / sqrt8(vec3x8_dot(move, move)), splat8(1.0f));
    move = vec3x8_add_scaled(anchor, move, share);
    store8(bead_number(rows, first, ROW_POINT), move.x);
    store8(bead_number(rows, first, ROW_POINT + 1), move.y);
    store8(bead_number(rows, first, ROW_POINT + 2), move.z);
}

FUNC void band_relax(const Band *band, GLOBAL float *numbers, int sweeps)
{
    int last = band->route.count - 1, blocks = last / 16 + 1;
    Rows rows = {numbers, 8 * blocks + 16};
    TEAM_FOR (place, 16 * blocks + 2)
        lay_out_bead(band, rows, place - 1, 2 / (1 + 2 / (float)sweeps));
    team_sync();
    for (int sweep = 1; sweep <= 2 * sweeps; sweep++) {
        TEAM_FOR (block, (last + 15) / 16)
            relax_beads(rows, 16 * block + sweep % 2, band->leash);
        team_sync();
        if (team_rank() == 0 && band->closed) {
            set_bead_vector(rows, last, ROW_POINT, bead_point(rows, 0));
            set_bead_vector(rows, -1, ROW_POINT, bead_point(rows, last - 1));
        }
        team_sync();
    }
    TEAM_FOR (bead, last + 1)
        vec3_store(band->route.points, (size_t)bead, bead_point(rows, bead));
    team_sync();
}
