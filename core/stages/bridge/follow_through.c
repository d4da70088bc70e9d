/* A dangling plank is a linear damped pendulum, driven by its hinge:
 *
 *     angle'' + 2 damping rate angle' + rate² angle = -hinge'' / (2 length / 3)
 *
 * Within each frame the hinge is taken to follow a parabola, for which the solution is exact. So it
 * is stable under any motion, keyed or procedural, and needs nothing but the ropes' points. */
#include "lib/maths_double.h"
#include "stages/bridge/secondary.h"

/* Angles pass unchanged up to the first, and never reach the second. */
#define FREE_ANGLE (PI_D / 3)
#define LARGEST_ANGLE (PI_D * 2 / 3)

enum { DRIVEN_AXES = DANGLE_SPIN };

typedef struct {
    const Secondary *secondary;
    double damping;
    int count, samples;
    int32_t *planks;
    Vec3d *hinges;              /* by plank, and then by whole frame */
    Vec3d (*axes)[DRIVEN_AXES]; /* by whole frame: level, across and along the bridge */
    Jolts jolts;
    Array *angles;
} Pendulums;

typedef struct {
    double angle, rate;
} Swing;

typedef struct {
    double rate, damping, length;
} Pendulum;

static Swing swing_on(Pendulum pendulum, Swing swing, double acceleration, double frames)
{
    double decay = pendulum.damping * pendulum.rate;
    double ringing = pendulum.rate * sqrt(1 - pendulum.damping * pendulum.damping);
    double lean = -acceleration / (pendulum.length * pendulum.rate * pendulum.rate);
    double cosine_part = swing.angle - lean;
    double sine_part = (swing.rate + decay * cosine_part) / ringing;
    SinCos_d turn = sincos_d(ringing * frames);
    double left = exp_d(-decay * frames);
    double free = left * (cosine_part * turn.cosine + sine_part * turn.sine);
    return (Swing){lean + free,
                   left * ringing * (sine_part * turn.cosine - cosine_part * turn.sine) -
                       decay * free};
}

static double second_difference(const Vec3d *middle, Vec3d axis)
{
    return vec3d_dot(vec3d_sub(vec3d_sub(middle[1], middle[0]), vec3d_sub(middle[0], middle[-1])),
                     axis);
}

/* From sample `step` to the next. A wave's front is a kink, which must not bend the parabolas on
 * either side of it, so the mean of the two ends' curvatures is held to twice the gentler one. */
static double hinge_acceleration(const Vec3d *hinges, int samples, int step, Vec3d axis)
{
    bool has_before = step > 0, has_after = step + 2 < samples;
    double before = has_before ? second_difference(hinges + step, axis) : 0;
    double after = has_after ? second_difference(hinges + step + 1, axis) : before;
    before = has_before ? before : after;
    double gentler = min_d(fabs(before), fabs(after));
    return clamp_d((before + after) / 2, -2 * gentler, 2 * gentler);
}

static void drive(const Pendulums *all, int index, int axis)
{
    const Bridge *bridge = all->secondary->given;
    const Plank *plank = &bridge->plank_table[all->planks[index]];
    const Vec3d *hinges = all->hinges + (size_t)index * all->samples;
    Pendulum pendulum = {max_d(swing_rate(bridge->deck.gravity, plank->length), 1e-6), all->damping,
                         max_d(plank->length, 1e-12) * 2 / 3};
    Frames keys = all->angles->keys;
    int start = all->secondary->context->shot->start, key = 0;
    int first = (int)clamp_d(ceil((double)plank->break_frame) - start, 0, all->samples);
    Swing swing = {0};
    double arriving = 0;
    while (key < keys.count && keys.at[key] <= start + first)
        key++;
    for (int step = first; key < keys.count; step++) {
        Vec3d direction = all->axes[step][axis];
        double acceleration = hinge_acceleration(hinges, all->samples, step, direction);
        double leaving =
            vec3d_dot(vec3d_sub(hinges[step + 1], hinges[step]), direction) - acceleration / 2;
        /* One that breaks during the shot was moving with its hinge; any other starts at rest. */
        if (step > first || first == 0)
            swing.rate -= (leaving - arriving) / pendulum.length;
        arriving = leaving + acceleration;
        for (; key < keys.count && keys.at[key] <= start + step + 1; key++)
            array_floats(all->angles, key)[DANGLE_ANGLES * all->planks[index] + axis] =
                (float)swing_on(pendulum, swing, acceleration, keys.at[key] - (start + step)).angle;
        swing = swing_on(pendulum, swing, acceleration, 1);
    }
}

static float softly_limited(double angle)
{
    double room = LARGEST_ANGLE - FREE_ANGLE, excess = min_d(fabs(angle) - FREE_ANGLE, 1e30);
    double limited = FREE_ANGLE + room * excess / (room + excess);
    return (float)(excess <= 0 ? angle : angle < 0 ? -limited : limited);
}

/* Impulses take hold as the plank falls. */
static void add_jolts(const Pendulums *all, int index)
{
    const Bridge *bridge = all->secondary->given;
    const Plank *plank = &bridge->plank_table[all->planks[index]];
    double rate = swing_rate(bridge->deck.gravity, plank->length);
    for (int key = 0; key < all->angles->keys.count; key++) {
        float *angles = array_floats(all->angles, key) + DANGLE_ANGLES * all->planks[index];
        double hold = smoothstep_d((all->angles->keys.at[key] - plank->break_frame) * rate);
        for (int axis = 0; axis < DANGLE_ANGLES; axis++)
            angles[axis] =
                softly_limited(angles[axis] + hold * jolt_at(&all->jolts, key, axis, index));
    }
}

static void swing_planks(void *data, int begin, int end)
{
    for (int index = begin; index < end; index++) {
        for (int axis = 0; axis < DRIVEN_AXES; axis++)
            drive(data, index, axis);
        add_jolts(data, index);
    }
}

static void sample_hinges(Pendulums *all, float *spare)
{
    const Bridge *bridge = all->secondary->given;
    Deck deck = bridge->deck;
    for (int step = 0; step < all->samples; step++) {
        const float *points =
            array_view_floats(&bridge->ropes.points, all->secondary->steps.at[0] + step, spare);
        Vec3 level = bridge_level(deck, points);
        all->axes[step][DANGLE_SWING] = vec3d_widen(vec3_cross(level, deck.up));
        all->axes[step][DANGLE_ROCK] = vec3d_widen(level);
        for (int i = 0; i < all->count; i++) {
            const Plank *plank = &bridge->plank_table[all->planks[i]];
            all->hinges[(size_t)i * all->samples + step] =
                vec3d_widen(rail_point(deck, points, plank->hinge > 0, place_at(deck, plank->u)));
        }
    }
}

bool follow_through(const Secondary *secondary, Array *angles, Error *error)
{
    StageContext *context = secondary->context;
    const Bridge *bridge = secondary->given;
    Pendulums all = {
        secondary, ((const SecondarySettings *)context->params)->damping,
        .samples = min_i(secondary->steps.count, context->shot->end - context->shot->start) + 1,
        .planks = ARENA_ARRAY(context->scratch, int32_t, bridge->deck.plank_count),
        .angles = angles};
    float *places = ARENA_ARRAY(context->scratch, float, wave_padded_count(angles->count));
    for (int i = 0; places && i < bridge->deck.plank_count; i++) {
        if (bridge->plank_table[i].hinge) {
            places[all.count] = bridge->plank_table[i].u;
            all.planks[all.count++] = i;
        }
    }
    all.hinges = ARENA_ARRAY(context->scratch, Vec3d, (size_t)all.count * all.samples);
    all.axes = arena_allocate(context->scratch, all.samples, sizeof *all.axes);
    float *spare = ARENA_ARRAY(context->scratch, float, 3 * bridge->deck.rope_points);
    if (!jolts_sum(secondary, places, all.count, context->frames, &all.jolts, error))
        return false;
    sample_hinges(&all, spare);
    device_parallel_for(context->device, all.count, swing_planks, &all);
    return true;
}
