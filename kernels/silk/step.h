/* What the kernels of one step share. Lengths are in scene units, and times in seconds. */
#pragma once

#include "strands/fields.h"
#include "web/hang.h"

typedef struct {
    Vec3 gravity, wind;
    Vec3 gust_origin;
    float seconds;
    float full_seconds; /* of a step that is not cut short: pulls are measured over that */
    float from, to;     /* as shares of the leg */
    float frame;        /* at its start, counted from the simulation's first */
    float drag;
    float clearance, friction;
    float adhesion;
    float grip;         /* the acceleration that peels a stuck point off, at an adhesion of 1 */
    float give;         /* of a knitted thread */
    float parting;      /* the stretch at which it parts in this step */
    float calm_parting; /* or this, for one that the wind has drawn past that already */
    float grain;
    float collider_speed; /* the most; each item sets it */
    int32_t has_collider, has_gusts, tears;
    int32_t is_coupled; /* threads pull on their parents */
} SilkStep;

/* Where the collider moves during a leg, and the furthest that any point of it goes. */
typedef struct {
    Vec3 low, high;
    float travel;
} Sweep;

/* A plane that keeps one place on a segment off the collider. */
typedef struct {
    Vec3 normal;
    Vec3 start, carry; /* the place before the step, and how far the surface under it moves */
    Vec3 hold;         /* what the surface has done to it so far */
    float distance;    /* before the step; negative if there is no plane */
    float lift;        /* from there to where it may rest */
    float along, grip, friction;
} Touch;

/* How far each end of a segment goes for each length that the touched place is to move. */
typedef struct {
    float first, last, effect;
} Lever;

/* What a thread's end does to its parent's segment in a step, as a mass times a length. */
typedef struct {
    Vec3 impulse;
    float along;
} Pull;

/* Bits of Fate.flags, after those of `loose`. A loose end that is not free clings to a stump. */
#define FREE_FIRST 4
#define FREE_LAST 8
#define IS_AWAKE 16
#define IS_BROKEN 32
#define IS_SHELTERED 64 /* hung, in its haven */
#define IS_CROSSING 128
#define HAS_LENGTH 256
#define IS_RESHAPED 512 /* it did not start as a whole parabola */
#define IS_CHAIN 1024   /* in the last step; if not, its points follow from its parents' */
#define HAS_WALLS 2048  /* round its haven */

/* A knitted thread's state, besides its points. Each is kept in an array of its own. */
typedef struct {
    int32_t flags;
    float stretch; /* of its worst whole segment */
} Fate;

/* A base curve's segment's. */
typedef struct {
    float excess; /* length that it had gained when it was taken over, and is giving up */
    float stretch;
    int32_t is_cut, crosses;
} EdgeFate;

FUNC bool is_gone(GLOBAL const int32_t *torn, int a, int b)
{
    return torn[a] && torn[b];
}

/* The share of something that is left after a step, if it fades at `rate` a second. */
FUNC float fading(float rate, float seconds)
{
    return 1 / (1 + rate * seconds);
}

/* The push of the air on a thread that is still, for the stage's own `drag`. */
FUNC Vec3 air_push(const SilkStep *step, GLOBAL const Gusts *gusts, Vec3 position)
{
    Vec3 push = vec3_scale(step->wind, step->drag), offset = vec3_sub(position, step->gust_origin);
    for (int i = 0; i < GUST_WAVES && step->has_gusts; i++) {
        GustWave wave = gusts->waves[i];
        push = vec3_add_scaled(push, wave.amplitude,
                               sincos_turns_f(vec3_dot(offset, wave.frequency) + wave.phase).sine);
    }
    return push;
}

/* `ends` lists, for each point, 2 * a thread's end + which point of that end's segment it is. */
FUNC Vec3 pull_on(int point, GLOBAL const int32_t *offsets, GLOBAL const int32_t *ends,
                  GLOBAL const Pull *pulls)
{
    Vec3 sum = vec3(0, 0, 0);
    for (int at = offsets[point]; at < offsets[point + 1]; at++) {
        Pull pull = pulls[ends[at] >> 1];
        sum = vec3_add_scaled(sum, pull.impulse, ends[at] & 1 ? pull.along : 1 - pull.along);
    }
    return sum;
}

FUNC bool sweep_is_near(Sweep sweep, Vec3 point, float radius)
{
    Vec3 gap = vec3_max(vec3_sub(sweep.low, point), vec3_sub(point, sweep.high));
    return sweep.travel > 0 && max_f(max_f(gap.x, gap.y), gap.z) < radius;
}
