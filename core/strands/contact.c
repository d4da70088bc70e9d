/* The host's side of contact. The method is in kernels/strands/contact.h. */
#include "geometry/bvh_collider.h"
#include "strands/solver.h"
#include "strands_contact_kernels.h"

struct Contact {
    DeviceCollider collider; /* its tree is measured from the solver's origin */
    int point_count;
    bool moves;
    float lowest;
    double posed_frame; /* of the tree, which is not part of the state */
    Buffer *from, *to, *posed;
    Buffer *gaps, *shadows, *anchors, *touches, *near_segments, *frictions;
};

static void aim_collider(Strands *strands, double frame)
{
    Contact *contact = strands->contact;
    launch_strand_aim_collider(strands->device, contact->point_count, strands->origin,
                               feed_frame(&contact->collider.feed, frame), contact->from,
                               contact->to, strands->buffers.travels);
}

static void pose_first_frame(Strands *strands)
{
    Contact *contact = strands->contact;
    aim_collider(strands, strands->progress.frame);
    device_collider_fit(&contact->collider, contact->to);
    contact->posed_frame = strands->progress.frame;
}

static void make_buffers(Strands *strands)
{
    Contact *contact = strands->contact;
    Device *device = strands->device;
    size_t slots = (size_t)strands->layout.slot_count, points = (size_t)contact->point_count;
    contact->from = device_scratch(device, points * sizeof(Vec3));
    if (contact->moves) {
        solver_keep(strands, "collider", &contact->to, points * sizeof(Vec3));
        contact->posed = device_scratch(device, points * sizeof(Vec3));
    } else {
        contact->to = device_scratch(device, points * sizeof(Vec3));
    }
    contact->frictions = strands->given.frictions ? device_input(device, strands->given.frictions,
                                                                 points * sizeof(float))
                                                  : device_scratch(device, sizeof(float));
    contact->near_segments =
        device_scratch(device, (size_t)strands->layout.span_count * sizeof(uint32_t));
    solver_keep(strands, "gaps", &contact->gaps, slots * sizeof(Gaps));
    solver_keep(strands, "shadows", &contact->shadows, slots * sizeof(Vec3));
    solver_keep(strands, "anchors", &contact->anchors, slots * sizeof(Anchor));
    solver_keep(strands, "touches", &contact->touches, slots * sizeof(Touch));
}

static float find_lowest(const Strands *strands, Collider *collider)
{
    collider_pose(collider, strands->settings.frame);
    float lowest = ALWAYS_PAST;
    for (int point = 0; point < collider->animation.count; point++)
        lowest = max_f(lowest, vec3_dot(strands->down, vec3_sub(vec3_load(collider->points, point),
                                                                strands->origin)));
    return lowest;
}

bool contact_new(Strands *strands, Error *error)
{
    Arena *arena = strands->arena;
    Contact *contact = strands->contact = ARENA_NEW(arena, Contact);
    Collider collider;
    if (!arena_ok(arena, error) ||
        !collider_build(strands->given.collider, strands->settings.shot->rest_frame, arena,
                        &collider, error))
        return false;
    contact->lowest = find_lowest(strands, &collider);
    contact->moves = collider_moves(&collider);
    contact->point_count = collider.animation.count;
    if (!collider_to_device(&collider, strands->device, arena, &contact->collider, error))
        return false;
    make_buffers(strands);
    pose_first_frame(strands);
    contact->posed_frame = NAN;
    return true;
}

void contact_start(Strands *strands)
{
    if (strands->contact && strands->contact->moves)
        pose_first_frame(strands);
}

int contact_aim(Strands *strands, double frame)
{
    Contact *contact = strands->contact;
    if (!contact || !contact->moves)
        return 0;
    if (contact->posed_frame != strands->progress.frame)
        device_collider_fit(&contact->collider, contact->to);
    aim_collider(strands, frame);
    return contact->point_count;
}

void contact_note_pose(Strands *strands, double frame)
{
    if (strands->contact)
        strands->contact->posed_frame = frame;
}

void contact_set_gaps(Strands *strands, bool resets)
{
    const Contact *contact = strands->contact;
    const SolverBuffers *buffers = &strands->buffers;
    if (contact)
        launch_strand_cast_shadows(
            strands->device, strands->layout.span_count, resets, buffers->control, buffers->batches,
            buffers->spans, buffers->slots, buffers->nodes, buffers->edges, contact->gaps,
            contact->shadows, contact->anchors, contact->touches, buffers->loaded);
}

void contact_move(Strands *strands)
{
    Contact *contact = strands->contact;
    if (!contact || !contact->moves)
        return;
    Device *device = strands->device;
    const SolverBuffers *buffers = &strands->buffers;
    DeviceLists knots = buffers->junction_ends;
    launch_strand_pose_collider(device, contact->point_count, buffers->control, contact->from,
                                contact->to, contact->posed);
    launch_strand_carry(device, strands->layout.span_count, buffers->control,
                        contact->collider.nodes, contact->collider.leaves, contact->posed,
                        buffers->batches, contact->shadows, contact->anchors, contact->touches);
    launch_strand_join_knots(device, knots.count, buffers->batches, knots.offsets, knots.indices,
                             contact->gaps, contact->shadows, contact->anchors, contact->touches);
    device_collider_fit(&contact->collider, contact->posed);
}

void contact_touch(Strands *strands, bool is_solved)
{
    const Contact *contact = strands->contact;
    if (!contact)
        return;
    Device *device = strands->device;
    const SolverBuffers *buffers = &strands->buffers;
    const DeviceCollider *tree = &contact->collider;
    DeviceLists knots = buffers->junction_ends;
    launch_strand_review(device, solver_span_items(strands), is_solved, buffers->control,
                         tree->nodes, tree->leaves, buffers->batches, buffers->nodes,
                         buffers->history, buffers->edges, contact->gaps, contact->shadows,
                         contact->anchors, contact->touches, buffers->loads, buffers->loaded,
                         buffers->status, contact->near_segments);
    launch_strand_chase_knots(device, knots.count, is_solved, buffers->control, tree->nodes,
                              tree->leaves, buffers->batches, buffers->nodes, buffers->edges,
                              contact->gaps, knots.offsets, knots.indices, contact->near_segments,
                              buffers->status, contact->shadows, contact->anchors,
                              contact->touches);
    launch_strand_touch(device, strands->layout.span_count, is_solved, buffers->control,
                        tree->nodes, tree->leaves, buffers->batches, buffers->nodes,
                        buffers->history, buffers->edges, contact->gaps, contact->shadows,
                        contact->anchors, contact->touches, buffers->loads, buffers->loaded,
                        contact->near_segments, contact->frictions, buffers->status);
}

float contact_lowest(const Strands *strands)
{
    return strands->contact ? strands->contact->lowest : ALWAYS_PAST;
}
