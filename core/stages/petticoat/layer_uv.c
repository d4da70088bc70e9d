#include "stages/petticoat/layer_uv.h"

#include <string.h>

/* A corner of one of the surface's triangles, in the order that the garment gave. */
typedef struct {
    int point;
    const float *uv;
} Corner;

static inline Corner corner_of(const Surface *surface, GivenUv given, int triangle, int k)
{
    int corner = 3 * surface->sources[triangle] + k, point = surface->given.points[corner];
    return (Corner){surface->weld[point],
                    given.values +
                        (size_t)given.width *
                            (size_t)(given.per_corner ? surface->given.corners[corner] : point)};
}

/* If the edge from `a` to `b` is on the hem. Slopes are shared at points, so that no seam opens. */
static void add_slope(const Pattern *pattern, GivenUv given, Corner a, Corner b, Corner apex)
{
    const float *at_a = pattern->points[a.point].fields, *at_b = pattern->points[b.point].fields,
                *at_apex = pattern->points[apex.point].fields;
    if (at_a[FIELD_DOWN] != 1 || at_b[FIELD_DOWN] != 1 || at_apex[FIELD_DOWN] == 1)
        return;
    float width = turn_between(at_a[FIELD_AROUND], at_b[FIELD_AROUND]);
    float along = width != 0 ? turn_between(at_a[FIELD_AROUND], at_apex[FIELD_AROUND]) / width : 0;
    for (int k = 0; k < 3; k++) {
        float slope = k == 2 ? 1
                             : (lerp_f(a.uv[k], b.uv[k], clamp_f(along, 0, 1)) - apex.uv[k]) /
                                   (1 - at_apex[FIELD_DOWN]);
        given.slopes[a.point][k] += slope;
        given.slopes[b.point][k] += slope;
    }
}

GivenUv layer_uv_find(const StageContext *context, const Pattern *pattern, bool passes_hem)
{
    const Array *corner = geometry_attribute(context->inputs[PORT_GARMENT], DOMAIN_CORNER, "uv");
    const Array *uv =
        corner ? corner : geometry_attribute(context->inputs[PORT_GARMENT], DOMAIN_POINT, "uv");
    if (!uv || uv->width < 2)
        return (GivenUv){0};
    const Surface *surface = pattern->surface;
    GivenUv given = {floats_at_frame(uv, context->shot->rest_frame, context->scratch), uv->width,
                     corner != NULL};
    if (passes_hem && given.values)
        given.slopes =
            arena_allocate(pattern->arena, (size_t)surface->point_count, sizeof *given.slopes);
    for (int i = 0; given.slopes && i < 3 * surface->triangle_count; i++)
        add_slope(pattern, given, corner_of(surface, given, i / 3, i % 3),
                  corner_of(surface, given, i / 3, (i + 1) % 3),
                  corner_of(surface, given, i / 3, (i + 2) % 3));
    return given;
}

static void carry_on(const PatternPoint *point, GivenUv given, float uv[2])
{
    float past = point->fields[FIELD_DOWN] - 1;
    for (int j = 0; j < 3 && past > 0; j++) {
        const float *slope = given.slopes[point->corners[j]];
        for (int k = 0; k < 2; k++)
            uv[k] += point->weights[j] * past * slope[k] / max_f(slope[2], 1);
    }
}

static FaceUv chart_uv(const PatternPoint *const points[3])
{
    FaceUv uv;
    float start = points[0]->fields[FIELD_AROUND];
    for (int k = 0; k < 3; k++) {
        uv.at[k][0] = start + turn_between(start, points[k]->fields[FIELD_AROUND]);
        uv.at[k][1] = 1 - points[k]->fields[FIELD_DOWN];
    }
    return uv;
}

static void blend_uv(const PatternPoint *point, const Corner corners[3], GivenUv given, float uv[2])
{
    float a = pattern_weight(point, corners[0].point), b = pattern_weight(point, corners[1].point),
          c = pattern_weight(point, corners[2].point);
    for (int k = 0; k < 2; k++)
        uv[k] = a * corners[0].uv[k] + b * corners[1].uv[k] + c * corners[2].uv[k];
    if (given.slopes)
        carry_on(point, given, uv);
}

/* A point's UV within one of the surface's triangles. */
typedef struct {
    int point, source;
    float uv[2];
} Blend;

/* Triangles in a row mostly share their source, and two corners with one just before. */
void layer_uvs_of(const Pattern *pattern, int first, int count, GivenUv given, FaceUv *uvs)
{
    Corner corners[3] = {0};
    Blend recent[64];
    for (int i = 0; i < COUNT_OF(recent); i++)
        recent[i] = (Blend){-1};
    for (int i = 0, source = -1; i < count; i++) {
        const PatternTriangle *triangle = &pattern->triangles[first + i];
        int points[] = {triangle->points[0], outward_corner(triangle, 1),
                        outward_corner(triangle, 2)};
        if (!given.values) {
            uvs[i] = chart_uv((const PatternPoint *[]){&pattern->points[points[0]],
                                                       &pattern->points[points[1]],
                                                       &pattern->points[points[2]]});
            continue;
        }
        for (int j = 0; j < 3 && source != triangle->source; j++)
            corners[j] = corner_of(pattern->surface, given, triangle->source, j);
        source = triangle->source;
        for (int k = 0; k < 3; k++) {
            Blend *blend = &recent[(size_t)points[k] % COUNT_OF(recent)];
            if (blend->point != points[k] || blend->source != source) {
                *blend = (Blend){points[k], source};
                blend_uv(&pattern->points[points[k]], corners, given, blend->uv);
            }
            memcpy(uvs[i].at[k], blend->uv, sizeof blend->uv);
        }
    }
}
