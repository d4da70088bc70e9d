/* Slow, plain answers in double precision, which share no code with the stages. */
#pragma once

#include "petticoat/scenes.h"

typedef struct {
    Vec3d corners[3];
    int points[3];
    int face;
} PlainTriangle;

typedef struct {
    int count;
    PlainTriangle *triangles;
} PlainMesh;

/* Faces as fans, at a frame. */
PlainMesh plain_mesh(const Geometry *geometry, double frame, Arena *arena);

double distance_to_mesh(const PlainMesh *mesh, Vec3d point);

typedef struct {
    int count;
    Vec3d *places;
} Crossings;

/* Pairs of triangles of which an edge of one passes through the other, with no tolerance. Pass the
 * same mesh twice for where it crosses itself. */
Crossings find_crossings(const PlainMesh *first, const PlainMesh *second, Arena *arena);
