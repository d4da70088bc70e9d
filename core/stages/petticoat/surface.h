/* A garment as one connected, consistently wound sheet, whatever its faces look like. Points keep
 * their indices: those that are welded to another, or in no face, are in no triangle here. */
#pragma once

#include "geometry/triangles.h"
#include "lib/maths.h"
#include "stages/stage.h"

enum { PORT_GARMENT, PORT_BODY };

typedef struct {
    int point_count;
    const float *rest;   /* the points at the rest frame */
    const int32_t *weld; /* for each point, the one that stands for it */
    bool *is_in_face;
    Vec3 up;
    Vec3 centre;    /* of its area */
    Vec3 middle;    /* of the box round it, along its own bearings */
    float width;    /* the middle of the three sides of that box */
    float rounding; /* at least the step from one of its coordinates to the next float */
    float scale;    /* a power of two that brings that box to about 1 */

    int triangle_count;
    int32_t *triangles; /* wound anticlockwise as seen from the inside */

    IndexLists wings; /* for each point, the next and previous corner of each of its triangles */
    IndexLists neighbours; /* for each point, those that share an edge with it */

    Arena setup;      /* holds those that follow, which no frame reads */
    Triangles given;  /* as the faces were split */
    int32_t *sources; /* each triangle's position in `given` */
    int32_t *across;  /* the triangle beyond the edge from each corner to the next, or -1 */
} Surface;

/* Reads the stage's garment, into its scratch arena. `weld` may be NULL, to find the seams. The
 * caller frees `setup` before `prepare` returns, even if this fails. */
bool surface_build(const StageContext *context, const int32_t *weld, bool flip, Surface *surface,
                   Error *error);

/* Of the same triangle. */
static inline int next_corner(int corner)
{
    return corner % 3 == 2 ? corner - 2 : corner + 1;
}

static inline int previous_corner(int corner)
{
    return corner % 3 == 0 ? corner + 2 : corner - 1;
}

static inline bool surface_uses(const Surface *surface, int point)
{
    return index_list_length(&surface->wings, point) > 0;
}

/* An array's numbers at a frame, which last as long as the arena. Check arena_ok(). */
const float *floats_at_frame(const Array *array, double frame, Arena *arena);
