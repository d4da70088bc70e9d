/* Moves a sweep's points through the frames. */
#include "curves_sweep_kernels.h"
#include "stages/curves/sweep.h"

/* How far a ring may roll about its curve in a frame, to shed twist. */
#define MOST_SPIN_DEGREES 10
#define DEFAULT_WIDTHS_PER_EXTENT 200

/* An input array on the device, at one frame. It may be absent. */
typedef struct {
    const Array *array;
    float *spare;
    Buffer *buffer;
} Feed;

typedef struct {
    const StageContext *context;
    const Sweep *sweep;
    Feed points, normals, widths, torn;
    WidthSource width_source;
    double default_width;
    Buffer *offsets, *indices, *ring_offsets, *profile;
    Buffer *earlier, *rings;
    double earlier_frame; /* NaN until there is one */
    Buffer *surface, *tangents;
} Poser;

static bool is_keyed(const Array *array)
{
    return array && array->keys.count > 0;
}

static Feed feed_of(const StageContext *context, const Array *array)
{
    size_t size = array ? array_sample_size(array) : 1;
    Feed feed = {array, ARENA_UNFILLED(context->scratch, float, size), NULL};
    feed.buffer = device_output(context->device, feed.spare, size * sizeof(float));
    return feed;
}

static void feed_frame(const Poser *poser, const Feed *feed, double frame)
{
    if (feed->array && (is_keyed(feed->array) || isnan(poser->earlier_frame)))
        device_feed(poser->context->device, feed->buffer,
                    array_view_floats(feed->array, frame, feed->spare));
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

static double rest_extent(const Poser *poser)
{
    const Array *array = poser->points.array;
    const float *points =
        array_view_floats(array, poser->context->shot->rest_frame, poser->points.spare);
    Vec3 low = vec3_load(points, 0), high = low;
    for (int point = 1; point < array->count; point++) {
        low = vec3_min(low, vec3_load(points, point));
        high = vec3_max(high, vec3_load(points, point));
    }
    return vec3_distance(low, high);
}

static void fill_profile(int sides, float *profile)
{
    profile[1] = -1;
    profile[3] = 1;
    for (int side = 0; side < sides; side++) {
        SinCos_f turn = sincos_turns_f((float)side / (float)sides);
        profile[2 * side] = turn.cosine;
        profile[2 * side + 1] = turn.sine;
    }
}

static void orient(Poser *poser, double frame)
{
    const SweepSettings *given = poser->sweep->settings;
    double width = given->width.values ? track_number(&given->width, frame) : poser->default_width;
    bool has_earlier = !isnan(poser->earlier_frame);
    RingSettings settings = {
        .up = poser->context->shot->up == UP_Y ? vec3(0, 1, 0) : vec3(0, 0, 1),
        .width_source = poser->width_source,
        .radius_scale = (float)(given->width_scale * (poser->widths.array ? 1 : width) / 2),
        .has_normals = poser->normals.array != NULL,
        .has_torn = poser->torn.array != NULL,
        .has_earlier = has_earlier,
        .most_spin = -2,
    };
    if (has_earlier && given->history)
        settings.most_spin =
            cos_f(radians_f((float)(MOST_SPIN_DEGREES * (frame - poser->earlier_frame))));
    feed_frame(poser, &poser->points, frame);
    feed_frame(poser, &poser->normals, frame);
    feed_frame(poser, &poser->widths, frame);
    feed_frame(poser, &poser->torn, frame);
    launch_orient_rings(poser->context->device, poser->sweep->curves->curves.count, settings,
                        poser->offsets, poser->indices, poser->ring_offsets, poser->points.buffer,
                        poser->normals.buffer, poser->widths.buffer, poser->torn.buffer,
                        poser->earlier, poser->rings);
}

/* Orients the rings at a frame that later ones continue from. */
static void advance(Poser *poser, double frame)
{
    orient(poser, frame);
    Buffer *newest = poser->rings;
    poser->rings = poser->earlier;
    poser->earlier = newest;
    poser->earlier_frame = frame;
}

static Buffer *rings_at(Poser *poser, double frame)
{
    while (poser->sweep->settings->history && poser->earlier_frame + 1 <= frame)
        advance(poser, poser->earlier_frame + 1);
    if (poser->earlier_frame == frame) {
        if (!poser->sweep->settings->history)
            feed_frame(poser, &poser->points, frame);
        return poser->earlier;
    }
    orient(poser, frame);
    return poser->rings;
}

static void place(const Poser *poser, Buffer *rings, float *surface, float *tangents)
{
    Device *device = poser->context->device;
    device_move(device, poser->surface, surface);
    device_move(device, poser->tangents, tangents);
    launch_place_profiles(device, sweep_ring_count(poser->sweep), poser->sweep->profile_size,
                          poser->profile, rings, poser->points.buffer, poser->surface,
                          poser->tangents);
    device_download_later(device, poser->surface);
    device_download_later(device, poser->tangents);
}

static bool start_buffers(Poser *poser, const Array *points, const Array *tangents, Error *error)
{
    const Sweep *sweep = poser->sweep;
    const IndexLists *curves = &sweep->curves->curves;
    Device *device = poser->context->device;
    float *profile = ARENA_ARRAY(poser->context->scratch, float, 2 * sweep->profile_size);
    if (!arena_ok(poser->context->scratch, error))
        return false;
    fill_profile(sweep->settings->sides, profile);
    size_t offset_bytes = ((size_t)curves->count + 1) * sizeof(int32_t);
    size_t ring_bytes = (size_t)sweep_ring_count(sweep) * sizeof(Ring);
    poser->profile = device_input(device, profile, 2 * sweep->profile_size * sizeof(float));
    poser->offsets = device_input(device, curves->offsets, offset_bytes);
    poser->indices =
        device_input(device, curves->indices, (size_t)index_lists_total(curves) * sizeof(int32_t));
    poser->ring_offsets = device_input(device, sweep->ring_offsets, offset_bytes);
    poser->rings = device_scratch(device, ring_bytes);
    poser->earlier = device_scratch(device, ring_bytes);
    poser->surface = device_output(device, points->data, array_sample_size(points) * sizeof(float));
    poser->tangents =
        device_output(device, tangents->data, array_sample_size(tangents) * sizeof(float));
    return arena_ok(poser->context->scratch, error);
}

bool sweep_pose(const StageContext *context, const Sweep *sweep, Geometry *mesh, Error *error)
{
    Buffer *mark = device_mark(context->device);
    Poser poser = {.context = context, .sweep = sweep, .earlier_frame = NAN};
    poser.points = feed_of(context, &sweep->curves->points);
    poser.normals = feed_of(context, geometry_attribute(sweep->curves, DOMAIN_POINT, "normal"));
    poser.widths = feed_of(context, find_widths(sweep, &poser.width_source));
    poser.torn = feed_of(context, geometry_attribute(sweep->curves, DOMAIN_POINT, "torn"));
    bool moves = is_keyed(poser.points.array) || is_keyed(poser.torn.array) ||
                 is_keyed(poser.normals.array) || is_keyed(poser.widths.array) ||
                 sweep->settings->width.keys.count;
    Frames keys = moves ? context->frames : PLAIN;
    mesh->points = array_unfilled(context->arena, VALUE_FLOAT,
                                  sweep_ring_count(sweep) * sweep->profile_size, 3, keys);
    Array tangents = geometry_add_unfilled(mesh, context->arena, DOMAIN_POINT, "tangent", 3, keys);
    if (!start_buffers(&poser, &mesh->points, &tangents, error))
        return false;
    if (!poser.widths.array && !sweep->settings->width.values) {
        poser.default_width = rest_extent(&poser) / DEFAULT_WIDTHS_PER_EXTENT;
        report_number(context->report, "default_width", poser.default_width);
    }
    advance(&poser, sweep->settings->history ? context->shot->start : context->shot->rest_frame);
    for (int key = 0; key < array_sample_count(&tangents); key++) {
        place(&poser, moves ? rings_at(&poser, keys.at[key]) : poser.earlier,
              array_floats(&mesh->points, key), array_floats(&tangents, key));
        stage_progress(context, 0.9 * (key + 1) / array_sample_count(&tangents));
    }
    bool finished = device_finish(context->device, error);
    device_release(context->device, mark);
    return finished;
}
