#include "stages/chain/curve_layout.h"

#include "chain_curve_kernels.h"
#include "stages/chain/attitude.h"

/* A span that starts to hang loses its rounding over this many frames. */
#define FADE_FRAMES 6

Path layout_path(const Layout *layout, int curve)
{
    size_t first_knot = (size_t)layout->lists->offsets[curve];
    size_t first_span = first_knot - (size_t)curve;
    return (Path){.span_count = index_list_length(layout->lists, curve) - 1,
                  .closed = index_list_is_closed(layout->lists, curve),
                  .roundness = layout->roundness,
                  .up = layout->up,
                  .skin =
                      layout->waypoints.skin.count ? &layout->waypoints.skin.collider.bvh : NULL,
                  .knots = layout->knots + first_knot,
                  .spans = layout->spans + first_span,
                  .pieces = layout->pieces + first_span * (size_t)layout->pieces_per_span,
                  .pieces_per_span = layout->pieces_per_span};
}

static Knot knot_at(const Waypoints *waypoints, int point)
{
    return (Knot){.point = waypoints->points[point],
                  .normal = vec3_unit_or(waypoints->normals[point], vec3(0, 0, 0)),
                  .twist = waypoints->twist[point],
                  .radial = waypoints->radial[point],
                  .slack = waypoints->slack[point],
                  .hangs = waypoints->hangs_after[point] < INFINITY,
                  .torn = waypoints->torn[point],
                  .extra = NAN};
}

static void gather_knots(const Waypoints *waypoints, const int32_t *points, const Path *path)
{
    Knot *knots = path->knots;
    int last = path->span_count;
    for (int knot = 0; knot <= last; knot++)
        knots[knot] = knot_at(waypoints, points[knot]);
    for (int knot = 1; knot <= last - path->closed; knot++)
        if (points_coincide(knots[knot - 1].point, knots[knot].point, waypoints->grain))
            knots[knot].point = knots[knot - 1].point;
    for (int knot = last - 1; path->closed && knot > 0; knot--) {
        if (!points_coincide(knots[0].point, knots[knot].point, waypoints->grain))
            break;
        knots[knot].point = knots[0].point;
    }
}

static float fade_of(const Layout *layout, int point)
{
    double since = layout->laid_frame - layout->waypoints.hangs_after[point];
    return layout->rounded && since > 0 && since < FADE_FRAMES
               ? smoothstep_f(1 - (float)(since / FADE_FRAMES))
               : 0;
}

static void mark_fading(const Layout *layout, const int32_t *points, const Path *path)
{
    float most = 0;
    for (int span = 0; span < path->span_count; span++) {
        float fade = fade_of(layout, points[span]);
        most = max_f(most, fade);
        if (fade > 0 && layout->fading != FADING_HANG) {
            path->knots[span].slack = 0;
            path->knots[span].hangs = layout->fading == FADING_TAUT;
        }
    }
    for (int span = 0; span < path->span_count; span++)
        path->spans[span].fade = most;
}

static Attitude attitude_of(const Path *path)
{
    Attitude attitude = {path->knots[0].tangent};
    for (int i = 0; i < LANDMARKS; i++) {
        float place = ((float)i + 0.5f) / LANDMARKS * (float)path->span_count;
        int span = (int)place;
        attitude.landmarks[i] =
            vec3_add_scaled(vec3_sub(path->knots[span].point, path->knots[0].point),
                            chord_of(path, span), place - (float)span);
    }
    return attitude;
}

static void lay_out_curves(void *data, int begin, int end)
{
    Layout *layout = data;
    for (int curve = begin; curve < end; curve++) {
        Path path = layout_path(layout, curve);
        gather_knots(&layout->waypoints, index_list(layout->lists, curve), &path);
        mark_fading(layout, index_list(layout->lists, curve), &path);
        if (layout->lengths && layout->lengths[curve] > 0)
            path_share_length(&path, layout->lengths[curve]);
        path_aim(&path);

        /* No choice made from the tangent alone is continuous, so the normal is carried in time. */
        Start *first = &layout->starts[curve];
        Attitude now = attitude_of(&path);
        Vec3 normal = first->known
                          ? attitude_carry(first->normal, &first->attitude, &now, path.closed)
                          : frame_upright(now.tangent, layout->up);
        if (layout->remember)
            *first = (Start){now, normal, true};
        path_shape(&path, normal);
        path_roll(&path, layout->memories + layout->lists->offsets[curve], layout->elapsed,
                  layout->remember);
    }
}

bool layout_at(const StageContext *context, double frame, double elapsed, bool remember,
               Error *error)
{
    Layout *layout = context->model;
    layout->laid_frame = frame;
    layout->elapsed = (float)elapsed;
    layout->remember = remember;
    if (!waypoints_pose(context, &layout->waypoints, frame, remember, error))
        return false;
    device_parallel_for(context->device, layout->lists->count, lay_out_curves, layout);
    return true;
}

void layout_sample(const StageContext *context, Buffer *points, Buffer *normals, Buffer *twists)
{
    const Layout *layout = context->model;
    int samples = layout->samples;
    device_upload(context->device, layout->spans_on_device);
    device_upload(context->device, layout->pieces_on_device);
    launch_sample_spans(context->device, layout->span_count * SPAN_ITEMS(samples), samples,
                        layout->drape.strands != NULL, layout->pieces_per_span,
                        layout->spans_on_device, layout->pieces_on_device, points, normals, twists);
}

bool layout_draw_aside(const StageContext *context, double frame, Buffer *points, Error *error)
{
    Layout *layout = context->model;
    if (!layout_at(context, frame, 1, false, error))
        return false;
    layout->laid_frame = NAN;
    layout_sample(context, points, layout->spare_normals, layout->spare_twists);
    return true;
}

bool layout_is_fading(const Layout *layout)
{
    for (int span = 0; layout->rounded && span < layout->span_count; span++)
        if (layout->spans[span].fade > 0)
            return true;
    return false;
}

bool layout_draw_fading(const StageContext *context, double frame, double elapsed, Error *error)
{
    Layout *layout = context->model;
    layout->fading = FADING_ROUNDED;
    bool ok = layout_draw_aside(context, frame, layout->rounded, error);
    layout->fading = FADING_TAUT;
    ok = ok && layout_draw_aside(context, frame, layout->taut, error);
    layout->fading = FADING_HANG;
    return ok && layout_at(context, frame, elapsed, false, error);
}
