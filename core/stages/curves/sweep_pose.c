/* Moves a sweep's points through the frames. */
#include "compute/feed.h"
#include "curves_sweep_kernels.h"
#include "lib/maths_double.h"
#include "stages/curves/sweep.h"
#include "stages/frame_store.h"

/* How far a ring may roll about its curve in a frame, to shed twist. */
#define MOST_SPIN_DEGREES 10
#define DEFAULT_WIDTHS_PER_EXTENT 200

struct Poser {
    Feed points, normals, widths, torn;
    RingSettings ring_settings;
    double default_width;
    Buffer *ring_offsets, *profile;
    Buffer *earlier, *rings; /* at the frame that others continue from, and at another */
    bool has_history;
    Array surface, tangents;
};

static bool is_keyed(const Array *array)
{
    return array && array->keys.count > 0;
}

static bool is_all_zero(const Array *array)
{
    if (is_keyed(array))
        return false;
    for (int i = 0; i < array->count; i++)
        if (array_ints(array, 0)[i] != 0)
            return false;
    return true;
}

/* Curves of no width at all, such as an ideal string, get the default. */
static const Array *find_widths(const Sweep *sweep, WidthSource *source)
{
    for (Domain domain = DOMAIN_POINT; domain <= DOMAIN_CURVE; domain++) {
        const Array *widths = geometry_attribute(sweep->curves, domain, "width");
        *source = domain == DOMAIN_POINT ? WIDTH_BY_POINT : WIDTH_BY_CURVE;
        if (!sweep->settings->width.values && widths && widths->width == 1 && !is_all_zero(widths))
            return widths;
    }
    *source = WIDTH_CONSTANT;
    return NULL;
}

/* A ribbon has no sides, and two points. */
static void fill_profile(int sides, int size, float *profile)
{
    for (int i = 0; i < 3 * size; i++) {
        int point = i / 3;
        SinCos_f turn = sides ? sincos_turns_f((float)point / (float)sides)
                              : (SinCos_f){.sine = point ? 1 : -1};
        profile[i] = turn.cosine;
        profile[3 * size + i] = turn.sine;
    }
}

/* `elapsed` is the frames since `earlier`, or NaN if there is none. */
static void orient(const StageContext *context, double frame, double elapsed, Buffer *rings)
{
    const Sweep *sweep = context->model;
    const SweepSettings *given = sweep->settings;
    Poser *poser = sweep->poser;
    RingSettings settings = poser->ring_settings;
    double width = given->width.values ? track_number(&given->width, frame) : poser->default_width;
    settings.radius_scale =
        (float)(given->width_scale * (settings.width_source == WIDTH_CONSTANT ? width : 1) / 2);
    settings.has_earlier = !isnan(elapsed);
    settings.most_spin = settings.has_earlier && poser->has_history
                             ? cos_f(radians_f((float)(MOST_SPIN_DEGREES * elapsed)))
                             : -2;
    launch_orient_rings(context->device, (settings.curve_count - 1) / settings.bundle + 1, settings,
                        sweep->offsets, sweep->indices, poser->ring_offsets,
                        feed_frame(&poser->points, frame), feed_frame(&poser->normals, frame),
                        feed_frame(&poser->widths, frame), feed_frame(&poser->torn, frame),
                        poser->earlier, rings);
}

static void continue_from(const StageContext *context, double frame, double elapsed)
{
    Poser *poser = ((const Sweep *)context->model)->poser;
    Buffer *newest = poser->rings;
    orient(context, frame, elapsed, newest);
    poser->rings = poser->earlier;
    poser->earlier = newest;
}

bool sweep_start(StageContext *context, int frame, Error *error)
{
    (void)error;
    continue_from(context, frame, NAN);
    return true;
}

bool sweep_step(StageContext *context, int frame, Error *error)
{
    (void)error;
    continue_from(context, frame, 1);
    return true;
}

void sweep_pose(const StageContext *context, double frame)
{
    const Sweep *sweep = context->model;
    Poser *poser = sweep->poser;
    double earlier_frame =
        poser->has_history ? max_d(floor(frame), context->shot->start) : context->shot->rest_frame;
    if (frame != earlier_frame)
        orient(context, frame, fabs(frame - earlier_frame), poser->rings);
    launch_place_profiles(context->device, sweep_ring_count(sweep), sweep->profile_size,
                          poser->profile, frame == earlier_frame ? poser->earlier : poser->rings,
                          feed_frame(&poser->points, frame), stage_output(context, &poser->surface),
                          stage_output(context, &poser->tangents));
    /* They are unit vectors, whatever the curves are. */
    if (poser->tangents.keys.count)
        frame_store_leave_check(context->store, &poser->tangents);
}

static bool start_buffers(const StageContext *context, Sweep *sweep, Error *error)
{
    const IndexLists *curves = &sweep->curves->curves;
    Poser *poser = sweep->poser;
    Device *device = context->device;
    float *profile = ARENA_ARRAY(context->scratch, float, 6 * sweep->profile_size);
    if (!arena_ok(context->scratch, error))
        return false;
    fill_profile(sweep->settings->sides, sweep->profile_size, profile);
    size_t offset_bytes = ((size_t)curves->count + 1) * sizeof(int32_t);
    size_t ring_bytes = (size_t)sweep_ring_count(sweep) * sizeof(Ring);
    poser->profile = device_input(device, profile, 6 * sweep->profile_size * sizeof(float));
    sweep->offsets = device_input(device, curves->offsets, offset_bytes);
    sweep->indices =
        device_input(device, curves->indices, (size_t)index_lists_total(curves) * sizeof(int32_t));
    poser->ring_offsets = device_input(device, sweep->ring_offsets, offset_bytes);
    poser->rings =
        device_output(device, arena_unfilled(context->scratch, ring_bytes, 1), ring_bytes);
    poser->earlier =
        device_output(device, arena_unfilled(context->scratch, ring_bytes, 1), ring_bytes);
    if (poser->has_history)
        stage_keep_buffer(context, "rings", &poser->earlier, ring_bytes);
    return arena_ok(context->scratch, error);
}

/* Returns whether any of them varies. */
static bool start_feeds(const StageContext *context, const Sweep *sweep)
{
    Poser *poser = sweep->poser;
    WidthSource width_source;
    const Array *arrays[] = {
        &sweep->curves->points, geometry_attribute(sweep->curves, DOMAIN_POINT, "normal"),
        find_widths(sweep, &width_source), geometry_attribute(sweep->curves, DOMAIN_POINT, "torn")};
    Feed *feeds[] = {&poser->points, &poser->normals, &poser->widths, &poser->torn};
    bool varies = false;
    for (int i = 0; i < COUNT_OF(feeds); i++) {
        *feeds[i] = feed_new(context->device, context->scratch, arrays[i], VALUE_FLOAT, 1);
        varies |= is_keyed(arrays[i]);
    }
    int curves = sweep->curves->curves.count;
    bool bundles = device_has_vector_items(context->device) && !arrays[1] &&
                   curves >= 8 * device_thread_count(context->device);
    poser->ring_settings = (RingSettings){.curve_count = curves,
                                          .bundle = bundles ? 8 : 1,
                                          .up = shot_up(context->shot),
                                          .width_source = width_source,
                                          .has_normals = arrays[1] != NULL,
                                          .has_torn = arrays[3] != NULL};
    return varies;
}

bool sweep_prepare_pose(const StageContext *context, Sweep *sweep, Geometry *mesh, Error *error)
{
    Poser *poser = sweep->poser = ARENA_NEW(context->scratch, Poser);
    if (!poser)
        return arena_ok(context->scratch, error);
    bool moves = start_feeds(context, sweep) || sweep->settings->width.keys.count;
    poser->has_history = moves && sweep->settings->history;
    poser->surface = mesh->points =
        stage_array(context, VALUE_FLOAT, sweep_ring_count(sweep) * sweep->profile_size, 3, moves);
    poser->tangents =
        stage_attribute(context, mesh, DOMAIN_POINT, "tangent", VALUE_FLOAT, 3, moves);
    if (!start_buffers(context, sweep, error))
        return false;
    const Array *points = &sweep->curves->points;
    float *spare = points->keys.count
                       ? ARENA_UNFILLED(context->scratch, float, array_sample_size(points))
                       : NULL;
    if (!arena_ok(context->scratch, error))
        return false;
    sweep->rest_points = array_view_floats(points, context->shot->rest_frame, spare);
    double extent = points_size(sweep->rest_points, points->count);
    poser->ring_settings.grain = shot_grain(context->shot, (float)extent);
    if (poser->ring_settings.width_source == WIDTH_CONSTANT && !sweep->settings->width.values) {
        poser->default_width = extent / DEFAULT_WIDTHS_PER_EXTENT;
        report_number(context->report, "default_width", poser->default_width);
    }
    if (!poser->has_history)
        continue_from(context, context->shot->rest_frame, NAN);
    return true;
}
