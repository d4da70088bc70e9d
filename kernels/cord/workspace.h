/* Where a cord's task and working memory are. A program includes this first. */
#pragma once

#include "lib/uninlined.h"

#include "cord/route.h"

/* With no path. */
FUNC Cord cord_task(int item, CordBatch batch, GLOBAL const CordTask *tasks,
                    GLOBAL CordOutcome *outcomes, GLOBAL const BvhNode *nodes,
                    GLOBAL const BvhLeaf *leaves)
{
    Cord cord;
    cord.task = tasks[batch.first_task + item];
    cord.outcome = outcomes + batch.first_task + item;
    cord.work = &cord.outcome->work;
    cord.bvh = bvh_pose(nodes, leaves, batch.poses, cord.task.pose);
    cord.bvh.origin = cord.task.origin;
    cord.clearance = cord_clearance(cord.task);
    cord.is_lowered = false;
    return cord;
}

FUNC Path path_of(const Cord *cord, GLOBAL CordVertex *vertices)
{
    Path path = {vertices + cord->task.first_vertex, cord->outcome->vertex_count,
                 cord->task.closed != 0};
    return path;
}

/* Once the cord has grown, the route's memory is spare. */
FUNC Route route_of(const Cord *cord, GLOBAL float *routes)
{
    Route route = {routes + 3 * (size_t)cord->task.first_route, cord->outcome->route_count};
    return route;
}

typedef struct {
    int first, end;
} Share;

/* An item's part of `count` things, where a cord has `lanes` items. Neighbours search much the same
 * part of the mesh, so they stay together. */
FUNC Share share_of(int item, int lanes, int count)
{
    int each = (count + lanes - 1) / lanes, first = item % lanes * each;
    Share share = {first, min_i(first + each, count)};
    return share;
}

FUNC int route_room(const Cord *cord)
{
    return ROUTE_PER_POINT * cord->task.point_count + cord->task.guide_count;
}
