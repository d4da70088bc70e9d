/* Smooths values along a cord. Each node is tied to the next by `link`, and drawn to a target by
 * `weight`; its `pull` is that weight times the target, plus any load. */
#pragma once

#include "cord/wrap.h"

/* A weight that nothing else can move, for a chain with links of 1. */
#define PINNED 1e6f

/* The share of a node's weight and pull that the next one feels. */
FUNC float spring_share(Spring spring)
{
    return spring.link / (spring.weight + spring.link);
}

/* Passes a node's weight and pull on to the next. Do this for each in turn, then springs_settle. */
FUNC void spring_pass_on(GLOBAL CordCell *cell)
{
    float share = spring_share(cell[0].spring);
    cell[1].spring.weight += share * cell[0].spring.weight;
    cell[1].spring.pull = vec3_add_scaled(cell[1].spring.pull, cell[0].spring.pull, share);
}

/* Some weight must be above 0. */
FUNC void springs_settle(GLOBAL CordCell *cells, int count)
{
    Vec3 next = vec3(0, 0, 0);
    for (int i = count - 1; i >= 0; i--) {
        Spring spring = cells[i].spring;
        float link = i == count - 1 ? 0 : spring.link;
        next = vec3_scale(vec3_add_scaled(spring.pull, next, link), 1 / (spring.weight + link));
        cells[i].spring.value = next;
    }
}

/* With both ends held at zero. */
ROUTINE void springs_solve_pinned(GLOBAL CordCell *cells, int count)
{
    cells[0].spring.weight = PINNED * cells[0].spring.link;
    cells[count - 1].spring.weight = PINNED * cells[count - 2].spring.link;
    for (int i = 0; i < count - 1; i++)
        spring_pass_on(cells + i);
    springs_settle(cells, count);
    cells[0].spring.value = cells[count - 1].spring.value = vec3(0, 0, 0);
}
