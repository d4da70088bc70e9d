/* The solver's smaller passes: forces that vary from node to node, and reading results. */
#include "strands/fields.h"
#include "strands/rows.h"

/* Within 0.1% of sin(2 pi turns). Adding and removing a huge number rounds to a whole one. */
FUNC Lanes wave_height(Lanes turns)
{
    Lanes part = turns - ((turns + 6755399441055744.0) - 6755399441055744.0);
    Lanes parabola = part * (8.0 - 16.0 * lanes_abs(part));
    return parabola * (0.775 + 0.225 * lanes_abs(parabola));
}

/* An item takes LANES slots. */
KERNEL strand_gusts(int item, GLOBAL const GustWave *waves, GLOBAL const Lanes *nodes,
                    GLOBAL Lanes *field)
{
    Lanes3 position = row_load3(ROW(nodes, NODE_COLUMNS, item * LANES), NODE_POSITION);
    Lanes3 sum = lanes3_of(vec3d(0, 0, 0));
    for (int i = 0; i < GUST_WAVES; i++) {
        Lanes turns = lanes3_dot(position, lanes3_of(waves[i].frequency)) + waves[i].phase;
        sum = lanes3_add_scaled(sum, lanes3_of(waves[i].amplitude), wave_height(turns));
    }
    row_store3(ROW(field, 3, item * LANES), 0, sum);
}

KERNEL strand_push(int slot, int adds, GLOBAL const int32_t *slot_points,
                   GLOBAL const float *pushes, GLOBAL double *field)
{
    Vec3d push = vec3d_load(pushes, slot_points[slot]);
    slot_store3(field, 3, slot, 0, adds ? vec3d_add(push, slot_load3(field, 3, slot, 0)) : push);
}

/* A joint stores rigidity / (2 length) times the squared difference of its two directions. That
 * couples three nodes, so the solve gets only a bound on its stiffness, which keeps it stable.
 * `beyond` has the slots of the nodes before and after each edge, or -1. */
KERNEL strand_bend(int slot, double rigidity, GLOBAL const int32_t *beyond,
                   GLOBAL const double *nodes, GLOBAL const double *edges, GLOBAL double *bends)
{
    Vec3d zero = vec3d(0, 0, 0), force = zero;
    double stiffness = 0, rest = edges[slot_index(EDGE_COLUMNS, slot, EDGE_REST)];
    for (int side = 0; side < 2; side++) {
        int other = beyond[2 * (size_t)slot + side];
        if (other < 0)
            continue;
        Vec3d a = slot_position(nodes, slot), b = slot_position(nodes, slot + BATCH_WIDTH);
        Vec3d far = slot_position(nodes, other),
              next = side ? vec3d_sub(far, b) : vec3d_sub(a, far);
        double joint = 2 * rigidity / ((rest + vec3d_length(next)) * rest);
        Vec3d turn = vec3d_reject(vec3d_unit_or(next, zero), vec3d_unit_or(vec3d_sub(b, a), zero));
        force = vec3d_add_scaled(force, turn, joint);
        stiffness += 2 * joint / rest;
    }
    slot_store3(bends, BEND_COLUMNS, slot, BEND_FORCE, force);
    bends[slot_index(BEND_COLUMNS, slot, BEND_STIFFNESS)] = stiffness;
}

/* Keeps each edge's least tension since `restarts`, so that a single jolt tears nothing. */
KERNEL strand_note_tension(int slot, int restarts, GLOBAL const double *nodes, GLOBAL float *least)
{
    float tension = (float)nodes[slot_index(NODE_COLUMNS, slot, NODE_TENSION)];
    least[slot] = restarts ? tension : min_f(tension, least[slot]);
}

/* Adding zero makes every zero positive: its sign can depend on what else is in the batch. */
KERNEL strand_read(int point, GLOBAL const int32_t *point_slots, GLOBAL const double *nodes,
                   GLOBAL float *points)
{
    Vec3d position = slot_position(nodes, point_slots[point]);
    vec3d_store(points, point, vec3d_add(position, vec3d(0, 0, 0)));
}
