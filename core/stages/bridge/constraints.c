#include "stages/bridge/constraints.h"

#include "lib/maths_double.h"
#include "stages/bridge/rig.h"

const Param constraint_params[] = {
    {PARAM(Constraint, at, PARAM_NUMBER), .keyable = true, .initial = {0.5}, .max = 1,
     .help = "Its place, from 0 at the start to 1 at the end."},
    {PARAM(Constraint, part, PARAM_CHOICE), .choices = grip_names,
     .help = "What it rides: the middle of the deck, or a hand rope."},
    {PARAM(Constraint, offset, PARAM_VECTOR), .keyable = true, .unit = UNIT_LENGTH, .min = -1e7,
     .max = 1e7, .help = "From there, in the bridge's frame, where x runs along it."},
    {PARAM(Constraint, rotation, PARAM_VECTOR), .keyable = true, .unit = UNIT_DEGREES,
     .min = -36000, .max = 36000, .help = "About that frame's x, then its y, then its z."},
    {0},
};

static Placement grip_placement(Deck deck, const float *ropes, const float *spine_orients,
                                Grip grip, Place place)
{
    Placement placement = deck_placement(deck, ropes, spine_orients, place);
    if (grip == GRIP_DECK)
        return placement;
    int rail = grip == GRIP_LEFT_HAND ? RAIL_LEFT_HAND : RAIL_RIGHT_HAND;
    Vec3 forward = quat_rotate(placement.orient, bridge_forward());
    Vec3 along = vec3_sub(rail_point(deck, ropes, rail, (Place){place.before, 1}),
                          rail_point(deck, ropes, rail, (Place){place.before, 0}));
    Quat bend = quat_between(forward, vec3_unit_or(along, forward));
    return (Placement){rail_point(deck, ropes, rail, place), quat_multiply(bend, placement.orient)};
}

static Placement posed_on(Placement grip, const Constraint *constraint, double frame)
{
    double offset[3], angles[3];
    track_vector(&constraint->offset, frame, offset);
    track_vector(&constraint->rotation, frame, angles);
    Vec3 move = quat_rotate(grip.orient, vec3d_narrow(vec3d(offset[0], offset[1], offset[2])));
    for (int axis = 2; axis >= 0; axis--) {
        Quatd turn = quatd_about(vec3d(axis == 0, axis == 1, axis == 2), radians_d(angles[axis]));
        grip.orient = quat_multiply(grip.orient, quatd_narrow(turn));
    }
    return (Placement){vec3_add(grip.position, move), grip.orient};
}

/* The bridge's arrays for one of its states, and the constraints'. */
typedef struct {
    const Array *ropes, *spine_orients;
    Array points, orients;
} State;

static void place_all(Deck deck, const RecordList *list, const State *state, float *spare)
{
    for (int key = 0; key < state->points.keys.count; key++) {
        double frame = state->points.keys.at[key];
        const float *orients = array_view_floats(state->spine_orients, frame, spare);
        const float *ropes = array_view_floats(state->ropes, frame, spare + 4 * deck.stations);
        for (int i = 0; i < list->count; i++) {
            const Constraint *constraint = (const Constraint *)list->items + i;
            Place place = place_at(deck, (float)track_number(&constraint->at, frame));
            Placement placement = posed_on(
                grip_placement(deck, ropes, orients, constraint->part, place), constraint, frame);
            vec3_store(array_floats(&state->points, key), i, placement.position);
            quat_store(array_floats(&state->orients, key), i, placement.orient);
        }
    }
}

bool constraints_place(StageContext *context, const Bridge *bridge, const RecordList *list,
                       Geometry *out, Error *error)
{
    Arena *arena = context->arena;
    Frames frames = context->frames;
    *out = (Geometry){.points = array_new(arena, VALUE_FLOAT, list->count, 3, frames)};
    State moving = {
        &bridge->ropes.points, point_attribute(&bridge->spine, "orient"), out->points,
        geometry_add_attribute(out, arena, DOMAIN_POINT, "orient", VALUE_FLOAT, 4, frames)};
    State posed = {point_attribute(&bridge->ropes, "posed_position"),
                   point_attribute(&bridge->spine, "posed_orient")};
    posed.points =
        geometry_add_attribute(out, arena, DOMAIN_POINT, "posed_position", VALUE_FLOAT, 3, frames);
    posed.orients =
        geometry_add_attribute(out, arena, DOMAIN_POINT, "posed_orient", VALUE_FLOAT, 4, frames);
    float *spare =
        ARENA_ARRAY(context->scratch, float,
                    4 * (size_t)bridge->deck.stations + 3 * (size_t)bridge->deck.rope_points);
    if (!arena_ok(arena, error))
        return false;
    place_all(bridge->deck, list, &moving, spare);
    place_all(bridge->deck, list, &posed, spare);
    return true;
}
