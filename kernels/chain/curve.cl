/* Samples the spans of chain curves. */

#include "chain/curve.h"

#include "chain/piece8.h"

typedef struct {
    float x[8], y[8], z[8];
} SampleRows;

typedef struct {
    SampleRows point, tangent, normal;
    float along[8]; /* the fraction of the span's length */
} Samples;

FUNC void hang_samples(Catenary hanging, TrackPiece start, Float8 ts, int count, Samples *samples)
{
    store8(samples->along, ts);
    for (int lane = 0; lane < count; lane++) {
        Vec3 tangent = catenary_tangent(hanging, samples->along[lane]);
        ROWS_SET(samples->point, lane, catenary_point(hanging, samples->along[lane]));
        ROWS_SET(samples->tangent, lane, tangent);
        ROWS_SET(samples->normal, lane,
                 carry_round(start.normal, start.tangent, start.inward, tangent));
    }
}

FUNC void lay_samples(GLOBAL const Span *span, GLOBAL const SpanPiece *pieces, Float8 ts,
                      Samples *samples)
{
    Float8 before = splat8(0.0f), passed = before, left = ts;
    Float8 share = splat8(pieces->share), length = splat8(pieces->length);
    for (int next = 1; next < span->piece_count; next++) {
        Mask8 passes = less8(share, left);
        left = select8(passes, left - share, left);
        before = select8(passes, before + length, before);
        passed = select8(passes, passed + 1.0f, passed);
        share = select8(passes, splat8(pieces[next].share), share);
        length = select8(passes, splat8(pieces[next].length), length);
    }
    int indices[8];
    for (int lane = 0; lane < 8; lane++)
        indices[lane] = (int)lane8(passed, lane);
    Float8 distance = length * select8(less8(left, share), left / share, splat8(1.0f));
    TrackPoint8 at = piece_points8((GLOBAL const float *)pieces, sizeof *pieces / sizeof(float),
                                   indices, distance);
    ROWS_STORE(samples->point, 0, at.point);
    ROWS_STORE(samples->tangent, 0, at.tangent);
    ROWS_STORE(samples->normal, 0, at.normal);
    store8(samples->along, span->length > 0 ? (before + distance) / span->length : ts);
}

/* An item takes eight samples. Points that will drape get no normals, so that links there roll
 * freely. */
KERNEL sample_spans(int item, int samples, int drapes, int pieces_per_span,
                    GLOBAL const Span *spans, GLOBAL const SpanPiece *pieces, GLOBAL float *points,
                    GLOBAL float *normals, GLOBAL float *twists)
{
    int index = item / SPAN_ITEMS(samples), first = item % SPAN_ITEMS(samples) * 8;
    GLOBAL const Span *span = spans + index;
    int count = min_i(samples + (span->ends_curve != 0) - first, 8);
    if (count <= 0)
        return;
    pieces += (size_t)index * (size_t)pieces_per_span;
    Float8 ts = count_from8(first) / (float)samples;
    Samples found;
    if (span->piece_count)
        lay_samples(span, pieces, ts, &found);
    else
        hang_samples(span->hanging, pieces->shape, ts, count, &found);
    for (int lane = 0, step = first; lane < count; lane++, step++) {
        float roll = lerp_f(span->roll_from, span->roll_to, found.along[lane]);
        Vec3 point = step == 0         ? span->from
                     : step == samples ? span->to
                                       : ROWS_GET(found.point, lane);
        size_t place = (size_t)span->first_point + (size_t)step;
        vec3_store(points, place, point);
        bool is_free = drapes && !span->piece_count && step > 0 && step < samples;
        Vec3 normal = ROWS_GET(found.normal, lane);
        normal = roll == 0 ? normal : roll_about(ROWS_GET(found.tangent, lane), normal, roll);
        vec3_store(normals, place, is_free ? vec3(0, 0, 0) : normal);
        twists[place] = 360 * roll;
    }
}

KERNEL tear_spans(int item, int samples, GLOBAL const Span *spans, GLOBAL int32_t *torn)
{
    int step = item % (samples + 1);
    GLOBAL const Span *span = spans + item / (samples + 1);
    if (step < samples || span->ends_curve)
        torn[span->first_point + step] =
            (step == samples || span->from_torn) && (step == 0 || span->to_torn);
}

/* Adds back a share of what the curve lost when a span that was rounded was drawn taut to hang. */
KERNEL fade_spans(int item, int samples, GLOBAL const Span *spans, GLOBAL const float *rounded,
                  GLOBAL const float *taut, GLOBAL float *points)
{
    GLOBAL const Span *span = spans + item / samples;
    size_t place = (size_t)span->first_point + (size_t)(item % samples);
    Vec3 lost = vec3_sub(vec3_load(rounded, place), vec3_load(taut, place));
    if (span->fade > 0)
        vec3_store(points, place, vec3_add_scaled(vec3_load(points, place), lost, span->fade));
}
