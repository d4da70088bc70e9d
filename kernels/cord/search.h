/* What the searches of the mesh's tree share. */
#pragma once

#include "lib/bvh.h"

#define QUEUE_ROOM 256

#ifdef __OPENCL_VERSION__
#define lowest_set_bit64(mask) (63 - (int)clz((mask) & -(mask)))
#else
#define lowest_set_bit64 __builtin_ctzll
#endif

/* Nodes and ~leaves, to be taken level by level. That has few branches to mispredict, and the nodes
 * of a level do not wait for one another, so it suits a search whose reach is known beforehand. */
typedef struct {
    int next, count;
    int children[QUEUE_ROOM + 8];
} Queue;

FUNC void queue_start(Queue *queue)
{
    queue->next = queue->children[0] = 0;
    queue->count = 1;
}

/* False if there is no room for more. */
FUNC bool queue_add(Queue *queue, GLOBAL const BvhNode *node, int lanes)
{
    int count = queue->count;
    for (int lane = 0; lane < 8; lane++) {
        queue->children[count] = node->children[lane];
        count += lanes >> lane & 1;
    }
    queue->count = count;
    return count <= QUEUE_ROOM;
}

FUNC Float8 heights8(Vec3x8 points, Vec3 normal)
{
    return points.x * normal.x + points.y * normal.y + points.z * normal.z;
}

/* A node's boxes, measured from some point. */
typedef struct {
    Vec3x8 centre, half_size;
} Boxes;

FUNC Boxes boxes_between(Vec3x8 low, Vec3x8 high)
{
    Vec3x8 centre = vec3x8_scale(vec3x8_add(low, high), splat8(0.5f));
    Boxes boxes = {centre, vec3x8_sub(high, centre)};
    return boxes;
}

/* How far they reach from their centres, along a unit vector. */
FUNC Float8 boxes_reach(Boxes boxes, Vec3 normal)
{
    return heights8(boxes.half_size, vec3(abs_f(normal.x), abs_f(normal.y), abs_f(normal.z)));
}

FUNC Float8 boxes_lowest(Boxes boxes, Vec3 normal)
{
    return heights8(boxes.centre, normal) - boxes_reach(boxes, normal);
}

/* How far they keep from the plane through that point; negative if it cuts them. */
FUNC Float8 boxes_off_plane(Boxes boxes, Vec3 normal)
{
    return abs8(heights8(boxes.centre, normal)) - boxes_reach(boxes, normal);
}
