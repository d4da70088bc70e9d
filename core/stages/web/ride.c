/* A pin on the prop moves rigidly with its triangle, and any other pin with its point. A free knot
 * blends the motions of its piece's pins, the nearest most, so that a simulation that starts away
 * from the rest frame has a web of about the right shape to start from. */
#include "stages/web/ride.h"

#include "strands/graph.h"

enum { MOST_PINS_BLENDED = 64 };

typedef struct {
    Vec3 origin, axes[3];
} Pose;

struct Ride {
    Sketch *sketch;
    int32_t *pieces;
    IndexLists piece_pins;
    Pose *rest, *now; /* by knot */
    float *spares[3]; /* by port */
    Vec3 *positions;
};

static int holder_port(Holder holder)
{
    return holder == HELD_BY_PROP      ? SKETCH_COLLIDER
           : holder == HELD_BY_LOCATOR ? SKETCH_LOCATORS
                                       : SKETCH_CURVES;
}

static bool is_pin(const Sketch *sketch, int knot)
{
    return sketch->joins[knot] == knot && sketch->knots[knot].hold.holder;
}

bool ride_moves(const Sketch *sketch)
{
    for (int knot = 0; knot < sketch->knot_count; knot++) {
        int port = holder_port(sketch->knots[knot].hold.holder);
        if (is_pin(sketch, knot) && sketch->context->inputs[port]->points.keys.count)
            return true;
    }
    return false;
}

static Pose pose_of(Hold hold, const float *points)
{
    Pose pose = {.axes = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    if (hold.holder != HELD_BY_PROP) {
        pose.origin = vec3_load(points, hold.point);
        return pose;
    }
    Vec3 a = vec3_load(points, hold.corners[0]);
    Vec3 ab = vec3_sub(vec3_load(points, hold.corners[1]), a);
    Vec3 ac = vec3_sub(vec3_load(points, hold.corners[2]), a);
    pose.origin = vec3_add_scaled(vec3_add_scaled(a, ab, hold.u), ac, hold.v);
    pose.axes[0] = vec3_unit_or(ab, pose.axes[0]);
    pose.axes[1] = vec3_unit_or(vec3_reject(ac, pose.axes[0]), vec3_perpendicular(pose.axes[0]));
    pose.axes[2] = vec3_cross(pose.axes[0], pose.axes[1]);
    return pose;
}

static void pose_pins(Ride *ride, double frame, Pose *poses)
{
    const Sketch *sketch = ride->sketch;
    const float *points[3] = {0};
    for (int port = 0; port < 3; port++)
        if (sketch->context->inputs[port])
            points[port] = array_view_floats(&sketch->context->inputs[port]->points, frame,
                                             ride->spares[port]);
    for (int i = 0; i < index_lists_total(&ride->piece_pins); i++) {
        Hold hold = sketch->knots[ride->piece_pins.indices[i]].hold;
        poses[ride->piece_pins.indices[i]] = pose_of(hold, points[holder_port(hold.holder)]);
    }
}

static bool find_pieces(Ride *ride, Error *error)
{
    Sketch *sketch = ride->sketch;
    Arena *scratch = sketch->context->scratch;
    int32_t *pin_pieces = ARENA_ARRAY(scratch, int32_t, sketch->knot_count);
    if (!arena_ok(scratch, error))
        return false;
    for (int i = 0; i < sketch->segments.count; i++) {
        const int32_t *ends = segment_points(&sketch->given->curves, sketch->segments.items[i]);
        sets_join(ride->pieces, ends[0], ends[1]);
    }
    for (int knot = 0; knot < sketch->knot_count; knot++) {
        int segment = sketch->knots[knot].segment;
        sets_join(ride->pieces, knot, sets_find(sketch->joins, knot));
        if (segment >= 0)
            sets_join(ride->pieces, knot,
                      *segment_points(&sketch->given->curves, sketch->segments.items[segment]));
    }
    for (int knot = 0; knot < sketch->knot_count; knot++)
        pin_pieces[knot] = is_pin(sketch, knot) ? sets_find(ride->pieces, knot) : -1;
    return group_by_key(pin_pieces, sketch->knot_count, sketch->knot_count, scratch,
                        &ride->piece_pins, error);
}

bool ride_new(Sketch *sketch, Ride **made, Error *error)
{
    const StageContext *context = sketch->context;
    Ride ride = {.sketch = sketch,
                 .pieces = sets_new(context->scratch, sketch->knot_count),
                 .rest = ARENA_ARRAY(context->scratch, Pose, sketch->knot_count),
                 .now = ARENA_ARRAY(context->scratch, Pose, sketch->knot_count),
                 .positions = ARENA_ARRAY(context->scratch, Vec3, sketch->knot_count)};
    for (int port = 0; port < 3; port++)
        if (context->inputs[port])
            ride.spares[port] = ARENA_ARRAY(context->scratch, float,
                                            array_sample_size(&context->inputs[port]->points));
    if (!find_pieces(&ride, error))
        return false;
    pose_pins(&ride, context->shot->rest_frame, ride.rest);
    *made = arena_copy(context->scratch, &ride, 1, sizeof ride);
    return arena_ok(context->scratch, error);
}

/* How far a pin's motion takes a point; exactly 0 if the pin has not moved. */
static Vec3 shift_by_pin(const Ride *ride, int pin, Vec3 point)
{
    const Pose *rest = &ride->rest[pin], *now = &ride->now[pin];
    Vec3 shift = vec3_sub(now->origin, rest->origin), arm = vec3_sub(point, rest->origin);
    for (int i = 0; i < 3; i++)
        shift = vec3_add_scaled(shift, vec3_sub(now->axes[i], rest->axes[i]),
                                vec3_dot(arm, rest->axes[i]));
    return shift;
}

static Vec3 blended_shift(const Ride *ride, int piece, Vec3 point)
{
    const int32_t *pins = index_list(&ride->piece_pins, piece);
    int count = index_list_length(&ride->piece_pins, piece);
    Vec3 shift = {0, 0, 0};
    double total = 0;
    for (int i = 0; i < count; i += 1 + count / MOST_PINS_BLENDED) {
        float square = vec3_length_squared(vec3_sub(point, ride->rest[pins[i]].origin));
        double weight = 1 / (double)max_f(square, 1e-30f);
        total += weight;
        shift = vec3_lerp(shift, shift_by_pin(ride, pins[i], point), (float)(weight / total));
    }
    return shift;
}

const Vec3 *ride_to(Ride *ride, double frame)
{
    const Sketch *sketch = ride->sketch;
    pose_pins(ride, frame, ride->now);
    for (int knot = 0; knot < sketch->knot_count; knot++) {
        Vec3 point = sketch->knots[knot].position;
        Holder holder = is_pin(sketch, knot) ? sketch->knots[knot].hold.holder : HELD_BY_NOTHING;
        if (holder == HELD_BY_NOTHING)
            point = vec3_add(point, blended_shift(ride, sets_find(ride->pieces, knot), point));
        else if (holder == HELD_BY_PROP)
            point = vec3_add(point, shift_by_pin(ride, knot, point));
        else
            point = ride->now[knot].origin;
        ride->positions[knot] = point;
    }
    return ride->positions;
}
