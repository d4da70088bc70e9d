#pragma once

#include "bridge/parts.h"

/* A model rides on carriers: each point of the ropes, and then each plank. */
typedef struct {
    Vec3 position;
    Quat turn; /* since rest */
    float is_there;
} Carrier;

/* How a rope point finds its turn: the deck's at its station, bent to follow the rope. */
typedef struct {
    int station, before, after;
} Neighbours;

/* Four corners of the cage, and the ends of a rope's segment. */
#define BOND_CARRIERS 6

/* A point is the weighted mean of its carriers, plus its offset turned by their mean turn. Weights
 * come in descending order. */
typedef struct {
    int carriers[BOND_CARRIERS];
    float weights[BOND_CARRIERS];
    Vec3 offset;
} Bond;

/* A constraint point at one frame. */
typedef struct {
    float at;
    int rail; /* a hand rope, or negative for the deck */
    Vec3 offset;
    Quat turns[3]; /* about x, y and z */
} ConstraintPose;

/* What dynamics did to the bridge where a joint touches it. */
typedef struct {
    Vec3 move;
    Quat turn;
    float distance; /* from the posed bridge */
} Correction;

FUNC int eights_in(int count)
{
    return (count + 7) / 8;
}
