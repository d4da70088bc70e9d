/* Garments and bodies for the petticoat tests. All of them last until the process ends. */
#pragma once

#include "lib/maths_double.h"
#include "support/expect.h"

/* An open tube of quads from y = 1 down to 0, whose radius runs from `top` to `bottom`. Its first
 * and last columns are separate points, `turns` of the way round. */
Geometry open_tube(int columns, int rows, double top, double bottom, double turns);

/* The same faces as loose triangles in a shuffled order, each wound at random. */
Geometry as_soup(const Geometry *mesh);

Geometry reversed(const Geometry *mesh);
Geometry moved(const Geometry *mesh, double scale, Vec3d offset);

const Scene *dressed(Geometry garment, Geometry body);

/* A geometry's points at a frame. */
const float *posed_points(const Geometry *geometry, double frame);

/* The value that this share of them lie below. Sorts them. */
double quantile(double *values, int count, double share);

/* Requests that pack and line the given inputs, with the layers' parameters; and the sample skirt,
 * with its last frame, its parameters and the layers'. */
#define LINE                                                                               \
    "{'outputs':['garment','body','layers'],'stages':[{'kind':'petticoat.pack'},{'kind':'" \
    "petticoat.layers','params':{%s}}]}"
#define LINE_SAMPLE                                                                            \
    "{'frames':{'start':1,'end':%d},'stages':[{'kind':'sample.skirt','params':{%s}},{'kind':'" \
    "petticoat.pack'},{'kind':'petticoat.layers','params':{%s}}]}"
