#pragma once

#include "silk/step.h"

/* One for each point of the base curves. Points that coincide share one of theirs. */
typedef struct {
    int32_t node;       /* the point whose node this one uses */
    int32_t pin;        /* the point that holds the node, or -1 */
    float release;      /* the last frame at which it does */
    float inverse_mass; /* as it resists being moved */
    float weight_share; /* of that mass, which gravity and the air act on */
    float rigidity;     /* of a joint between just two edges, over their mean length */
} BaseNode;

/* In order of team and then of colour. Edges of one colour share no node, and nor do teams. */
typedef struct {
    int32_t nodes[2], points[2];
    float rest, strength;
    float cut_after; /* the last frame before it is detached */
} BaseEdge;

/* A node's working memory. It moves by `shift` from where the step found it, which keeps the small
 * moves of the smallest steps from being rounded away. */
typedef struct {
    Point4 shift, move; /* in all, and in the present small step */
    Point4 gain;        /* what forces add to each move */
    Point4 turn;        /* of a joint, times its stiffness in a small step */
    float weight;       /* the inverse mass; 0 while it is pinned */
    float keeps;        /* the share of its move that drag leaves */
    Touch touch;
} NodeWork;

typedef struct {
    Point4 span; /* before the step */
    float length;
    float most_excess; /* past which it tears */
    float room;        /* it cannot cross the collider unless a node goes further than this */
    Lever lever;
    Touch touch;
} EdgeWork;

typedef struct {
    int32_t nodes, edges, teams, colours;
    int32_t has_bend;
    int32_t small_steps;
    float tolerance;
    float damping;          /* as a multiple of `drag` */
    int32_t has_just_begun; /* the step before was the strand solver's */
    int32_t sets_off;       /* there was none, so it starts as fast as its input */
} BaseStep;
