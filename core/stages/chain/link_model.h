/* The mesh of one link, made or scanned: centred, with its long axis along x and its plane in xy.
 */
#pragma once

#include "geometry/geometry.h"

/* In scene units. The pivots are the centres of the end wires, at x = ±(inner_length + wire) / 2.
 */
typedef struct {
    double inner_length, inner_width, wire;
} LinkSize;

typedef struct {
    Geometry mesh;
    LinkSize size;
    /* Where the user's mesh had its centre, long axis and side axis. */
    double centre[3], axis[3], side[3];
} LinkModel;

/* A round wire bent into two half circles and two straight sides. */
bool link_model_make(LinkSize size, Arena *arena, LinkModel *model, Error *error);

/* Measures a mesh as it is at `frame`. `axis` is its long axis, or NaN to take the longest. If the
 * mesh has no hole, this still turns and centres it, and leaves the size NaN. */
bool link_model_scan(const Geometry *mesh, double frame, const double axis[3], Arena *arena,
                     LinkModel *model, Error *error);
