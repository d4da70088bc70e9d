/* Describes a frame's cords to the kernels, and compares one frame's with another's. */
#include "stages/cord/cords.h"

/* So a cord that has far to slide takes about a second for each tenth of its length. */
#define SLIDE_IN_LENGTHS 0.004f

static int in_whole_runs(int vertices)
{
    return (vertices + CORD_RUN - 1) / CORD_RUN * CORD_RUN;
}

int cord_vertex_room(const Batch *batch, int cord)
{
    int points = batch->at_rest[cord].point_count;
    return in_whole_runs(points + 1) +
           CORD_RUN * (cord_most_pieces(batch->guides, cord, points) - 1);
}

static float keyed_or(const Track *track, double frame, float otherwise)
{
    return track->values ? (float)track_number(track, frame) : otherwise;
}

/* At rest, a task's `u_span` is for each unit of its length. */
static void set_material(const Batch *batch, GuidePiece piece, double frame, CordTask *task)
{
    float length = keyed_or(batch->length, frame, task->rest_length);
    task->stiffness = keyed_or(batch->stiffness, frame, task->stiffness);
    task->elasticity = keyed_or(batch->elasticity, frame, task->elasticity);
    task->rest_length = length * piece.share;
    task->first_u = task->u_span * length * piece.before;
    task->u_span = piece.closed ? 1 : task->u_span * task->rest_length;
    task->u_rate = piece.closed ? 0 : task->u_rate;
}

/* Each piece has the fewest that a cord may, and its share of the rest. */
static int points_before(const GuidePiece *pieces, int index, int count, int points)
{
    int shared = points - count * CORD_MIN_POINTS;
    return index == count ? points
                          : index * CORD_MIN_POINTS + (int)(pieces[index].before * (float)shared);
}

/* `next` has the offsets at which the cord's first task starts, and is moved past its last. */
static void add_cord(const Batch *batch, CordFrame *frame, int cord, CordTask *next)
{
    int points = batch->at_rest[cord].point_count,
        most = cord_most_pieces(batch->guides, cord, points);
    GuidePiece *pieces = frame->pieces + frame->task_count;
    int count = cord_find_pieces(batch->guides, cord, pieces, most),
        room = cord_vertex_room(batch, cord);
    frame->crowded_guide = count > most ? cord : frame->crowded_guide;
    count = min_i(count, most);
    for (int i = 0; i < count; i++) {
        CordTask *task = &frame->tasks[frame->task_count++];
        int own =
            points_before(pieces, i + 1, count, points) - points_before(pieces, i, count, points);
        *task = batch->at_rest[cord];
        task->cord = cord;
        task->pose = next->pose;
        task->closed = pieces[i].closed;
        task->point_count = own + task->closed;
        task->spare_points = task->closed ? 0 : min_i(task->spare_points, own / 4);
        task->band_links = min_i(task->band_links, own);
        task->vertex_room = i == count - 1 ? room : in_whole_runs(task->point_count);
        task->first_guide_point = next->first_guide_point;
        task->first_point = next->first_point;
        task->first_vertex = next->first_vertex;
        task->first_route = next->first_route;
        task->earlier_task = -1;
        set_material(batch, pieces[i], frame->frame, task);
        cord_guide_sample(batch->guides, pieces[i],
                          batch->frames[0].guides + task->first_guide_point, task);
        room -= task->vertex_room;
        next->first_guide_point += task->guide_count;
        next->first_point += own;
        if (!batch->workspaces) {
            next->first_vertex += task->vertex_room;
            next->first_route += ROUTE_PER_POINT * task->point_count + task->guide_count;
        }
    }
}

bool cord_batch_set_frame(Batch *batch, int slot, double frame, Error *error)
{
    CordFrame *own = &batch->frames[slot];
    if (!cord_guides_pose(batch->context, batch->guides, frame, error))
        return false;
    if (slot > 0 && slot < batch->frame_count) {
        own->tasks = own[-1].tasks + own[-1].task_count;
        own->outcomes = own[-1].outcomes + own[-1].task_count;
    }
    own->frame = frame;
    own->task_count = 0;
    own->crowded_guide = -1;
    CordTask next = {.pose = slot,
                     .first_guide_point = (int)(own->guides - batch->frames[0].guides),
                     .first_point = slot * batch->frame_points,
                     .first_vertex = slot * batch->frame_vertices,
                     .first_route = slot * batch->frame_route};
    for (int cord = 0; cord < batch->guides->count; cord++)
        add_cord(batch, own, cord, &next);
    own->tasks[0].frame_tasks = own->task_count;
    return true;
}

void cord_match_tasks(const CordFrame *before, CordFrame *after)
{
    for (int index = 0, first = 0; index < after->task_count; index++) {
        CordTask *task = &after->tasks[index];
        GuidePiece piece = after->pieces[index];
        while (before->tasks[first].cord < task->cord)
            first++;
        task->earlier_task = -1;
        for (int other = first;
             other < before->task_count && before->tasks[other].cord == task->cord; other++)
            if (before->pieces[other].first == piece.first &&
                before->pieces[other].segments == piece.segments)
                task->earlier_task = other;
    }
}

void cord_sample_mesh(const Batch *batch, CordFrame *frame)
{
    if (batch->mesh_points)
        frame->mesh = (const Vec3 *)array_view_floats(&batch->collider.animation, frame->frame,
                                                      (float *)frame->spare_mesh);
}

static float furthest_move(const Vec3 *from, const Vec3 *to, Vec3 shift, int count)
{
    float most = 0;
    for (int i = 0; i < count; i++)
        most = max_f(most, vec3_length_squared(vec3_add(vec3_sub(to[i], from[i]), shift)));
    return sqrt_f(most);
}

enum { MOST_MESH_PARTS = 64, LEAST_MESH_PART = 2048 };

typedef struct {
    const Vec3 *from, *to;
    int count, parts;
    float furthest[MOST_MESH_PARTS];
} MeshMotion;

static void measure_mesh_parts(void *data, int begin, int end)
{
    MeshMotion *motion = data;
    for (int64_t part = begin; part < end; part++) {
        int64_t first = motion->count * part / motion->parts;
        motion->furthest[part] =
            furthest_move(motion->from + first, motion->to + first, vec3(0, 0, 0),
                          (int)(motion->count * (part + 1) / motion->parts - first));
    }
}

float cord_mesh_motion(const Batch *batch, const CordFrame *before, const CordFrame *after)
{
    if (!batch->mesh_points)
        return 0;
    MeshMotion motion = {before->mesh, after->mesh, batch->mesh_points,
                         clamp_i(batch->mesh_points / LEAST_MESH_PART, 1, MOST_MESH_PARTS)};
    device_parallel_for(batch->context->device, motion.parts, measure_mesh_parts, &motion);
    float most = 0;
    for (int part = 0; part < motion.parts; part++)
        most = max_f(most, motion.furthest[part]);
    return most;
}

float cord_guide_motion(const Batch *batch, const CordFrame *before, const CordFrame *after,
                        int task)
{
    const CordTask *now = &after->tasks[task], *then = &before->tasks[now->earlier_task];
    int total = batch->guides->offsets[batch->guides->count];
    return furthest_move(before->guides + then->first_guide_point % total,
                         after->guides + now->first_guide_point % total,
                         vec3_sub(now->origin, then->origin), now->guide_count);
}

float cord_slide_in_frame(const Batch *batch, int cord)
{
    return SLIDE_IN_LENGTHS * batch->at_rest[cord].rest_length;
}
