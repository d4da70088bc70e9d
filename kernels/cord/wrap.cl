/* The steps that make a cord, in the order in which they run. An item is one cord at one frame. */

#include "cord/workspace.h"

#include "cord/finish.h"
#include "cord/grow.h"

FUNC Cord cord_of(CordPhase first, int item, CordBatch batch, GLOBAL const CordTask *tasks,
                  GLOBAL CordOutcome *outcomes, GLOBAL const BvhNode *nodes,
                  GLOBAL const BvhLeaf *leaves, GLOBAL CordVertex *vertices)
{
    Cord cord = cord_task(item, batch, tasks, outcomes, nodes, leaves);
    cord.path = path_of(&cord, vertices);
    cord.work->fuel = batch.fuel;
    if (!batch.resumes) {
        work_go_to(cord.work, first);
        cord.work->round = 0;
    }
    return cord;
}

KERNEL route_cords(int item, CordBatch batch, GLOBAL const CordTask *tasks,
                   GLOBAL CordOutcome *outcomes, GLOBAL const BvhNode *nodes,
                   GLOBAL const BvhLeaf *leaves, GLOBAL CordVertex *vertices, GLOBAL float *routes,
                   GLOBAL const float *guides)
{
    CordOutcome blank = {0};
    if (!batch.resumes)
        outcomes[batch.first_task + item] = blank;
    Cord cord = cord_of(ROUTE_START, item, batch, tasks, outcomes, nodes, leaves, vertices);
    Route route = route_of(&cord, routes);
    route_from_guide(&cord, guides + 3 * (size_t)cord.task.first_guide_point, &route);
    cord.outcome->route_count = route.count;
}

KERNEL grow_cords(int item, CordBatch batch, GLOBAL const CordTask *tasks,
                  GLOBAL CordOutcome *outcomes, GLOBAL const BvhNode *nodes,
                  GLOBAL const BvhLeaf *leaves, GLOBAL CordVertex *vertices, GLOBAL float *routes)
{
    Cord cord = cord_of(GROW_START, item, batch, tasks, outcomes, nodes, leaves, vertices);
    Route route = route_of(&cord, routes);
    grow(&cord, route, batch.tighten);
    cord.outcome->vertex_count = cord.path.count;
}

KERNEL extend_cords(int item, CordBatch batch, GLOBAL const CordTask *tasks,
                    GLOBAL CordOutcome *outcomes, GLOBAL const BvhNode *nodes,
                    GLOBAL const BvhLeaf *leaves, GLOBAL CordVertex *vertices)
{
    Cord cord = cord_of(FINISH_START, item, batch, tasks, outcomes, nodes, leaves, vertices);
    fit_length(&cord, false);
    cord.outcome->vertex_count = cord.path.count;
}

KERNEL lay_ribbons(int item, CordBatch batch, GLOBAL const CordTask *tasks,
                   GLOBAL CordOutcome *outcomes, GLOBAL const BvhNode *nodes,
                   GLOBAL const BvhLeaf *leaves, GLOBAL CordVertex *vertices, GLOBAL float *routes,
                   GLOBAL CordCell *cells)
{
    Cord cord = cord_of(RIBBON_START, item, batch, tasks, outcomes, nodes, leaves, vertices);
    lay_ribbon(&cord, cells + cord.task.first_vertex, route_of(&cord, routes).points);
    cord.outcome->vertex_count = cord.path.count;
}

KERNEL finish_cords(int item, CordBatch batch, GLOBAL const CordTask *tasks,
                    GLOBAL CordOutcome *outcomes, GLOBAL const BvhNode *nodes,
                    GLOBAL const BvhLeaf *leaves, GLOBAL CordVertex *vertices, GLOBAL float *routes,
                    GLOBAL float *points, GLOBAL float *normals, GLOBAL float *us)
{
    Cord cord = cord_of(batch.are_made ? FINISH_END : FINISH_START, item, batch, tasks, outcomes,
                        nodes, leaves, vertices);
    bool is_done = finish(&cord, route_of(&cord, routes).points);
    cord.outcome->vertex_count = cord.path.count;
    if (!is_done)
        return;
    float length = cord.work->of.finishing.length;
    float rate = cord.task.u_rate > 0 ? cord.task.u_rate
                 : length > 0         ? cord.task.u_span / length
                                      : 0;
    for (int i = 0; i < cord.path.count - cord.task.closed; i++) {
        size_t place = (size_t)cord.task.first_point + (size_t)i;
        vec3_store(points, place, vec3_add(cord.task.origin, cord.path.at[i].point));
        vec3_store(normals, place, cord.path.at[i].normal);
        us[place] = cord.task.first_u + rate * cord.path.at[i].along;
    }
}
