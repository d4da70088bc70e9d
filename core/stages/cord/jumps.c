/* Finds where a wrap changes from one frame to the next.
 *
 * A contact in either frame is carried, with the mesh, to the other. The wrap has jumped if the
 * cord there is behind the surface that it touched, or much further off than anything has moved. */
#include "lib/segments.h"
#include "stages/cord/cords.h"

enum { NEARBY_POINTS = 6, MOST_LISTED = 1000 };
/* How many times as far as its causes a cord may move, if it sticks and if it is tight. */
#define MOST_GAIN 2.0f
#define MOST_TIGHT_GAIN 1.25f

typedef struct {
    const CordFrame *own, *other;
    const CordOutcome *outcome; /* the own frame's */
    const Vec3 *own_points, *other_points;
    int count;
    float least; /* a smaller move is never a jump */
    float most;  /* and a larger one always is */
} Comparison;

/* Roughly how far a change of the keyed parameters can move a cord. */
static float parameter_motion(const CordTask *a, const CordTask *b, float length)
{
    float stiffening = abs_f(a->stiffness - b->stiffness) * length;
    return abs_f(a->rest_length - b->rest_length) +
           abs_f((a->elasticity - b->elasticity) * (length - a->rest_length)) +
           length * stiffening / (1 + min_f(a->stiffness, b->stiffness) * length);
}

static Vec3 mesh_motion(const Comparison *comparison, CordContact contact)
{
    const Vec3 *own = comparison->own->mesh, *other = comparison->other->mesh;
    if (!own)
        return vec3(0, 0, 0);
    return vec3_lerp(vec3_sub(other[contact.from], own[contact.from]),
                     vec3_sub(other[contact.to], own[contact.to]), contact.along);
}

/* How far the other frame's cord, between two of its points, is from `point` if that is a jump,
 * or else 0. */
static float jump_from(const Comparison *comparison, Vec3 point, Vec3 outward, int first, int last)
{
    Vec3 move = {0};
    float nearest = INFINITY;
    bool is_end = false;
    for (int i = max_i(first, 0); i < min_i(last, comparison->count - 1); i++) {
        Vec3 start = vec3_sub(comparison->other_points[i], point);
        Vec3 span = vec3_sub(comparison->other_points[i + 1], comparison->other_points[i]);
        float along = segment_nearest(start, span);
        Vec3 offset = vec3_add_scaled(start, span, along);
        if (vec3_length_squared(offset) < nearest) {
            nearest = vec3_length_squared(offset);
            move = offset;
            is_end = i == comparison->count - 2 && along == 1;
        }
    }
    float distance = vec3_length(move);
    bool is_behind = !is_end && vec3_dot(move, outward) < -0.7f * distance;
    bool is_sudden = distance > comparison->most;
    return distance > comparison->least && (is_behind || is_sudden) ? distance : 0;
}

static void widen_jump(const Comparison *comparison, Jump *jump)
{
    const CordOutcome *outcome = comparison->outcome;
    for (const CordMark *mark = outcome->marks; mark < outcome->marks + outcome->mark_count;
         mark++) {
        Vec3 place = comparison->own_points[mark->point], outward = mark->contact.outward;
        Vec3 carried = vec3_add(place, mesh_motion(comparison, mark->contact));
        if (vec3_distance(carried, comparison->other_points[mark->point]) <= comparison->least ||
            jump_from(comparison, carried, outward, mark->point - 1, mark->point + 1) == 0 ||
            jump_from(comparison, carried, outward, mark->point - NEARBY_POINTS,
                      mark->point + NEARBY_POINTS) == 0)
            continue;
        float distance = jump_from(comparison, carried, outward, 0, comparison->count);
        if (distance > jump->distance)
            *jump = (Jump){distance, place};
    }
}

/* A tightened cord can also slide between its marks. */
static void widen_by_slides(const Comparison *comparison, Jump *jump)
{
    for (int point = 0; point < comparison->count; point += 2) {
        Vec3 place = comparison->own_points[point], zero = vec3(0, 0, 0);
        if (vec3_distance(place, comparison->other_points[point]) <= comparison->most ||
            jump_from(comparison, place, zero, point - NEARBY_POINTS, point + NEARBY_POINTS) == 0)
            continue;
        float distance = jump_from(comparison, place, zero, 0, comparison->count);
        if (distance > jump->distance)
            *jump = (Jump){distance, place};
    }
}

static Jump find_jump(const Batch *batch, const CordFrame *before, const CordFrame *after,
                      int index, float mesh_moved)
{
    const CordTask *task = &after->tasks[index];
    const CordOutcome *outcomes[] = {&before->outcomes[task->earlier_task],
                                     &after->outcomes[index]};
    int first = task->first_point % batch->frame_points;
    float length = outcomes[1]->path_length;
    float least = 2 * task->radius + task->width / 2 + length / 500;
    float motion = mesh_moved + parameter_motion(task, &before->tasks[task->earlier_task], length) +
                   cord_guide_motion(batch, before, after, index);
    float most = MOST_GAIN * motion;
    if (batch->tighten)
        most = MOST_TIGHT_GAIN * motion + max_f(cord_slide_in_frame(batch, task->cord), least) +
               task->radius;
    Jump jump = {0};
    const CordFrame *frames[] = {before, after};
    for (int own = 0; own < 2; own++) {
        Comparison comparison = {frames[own],
                                 frames[!own],
                                 outcomes[own],
                                 frames[own]->points + first,
                                 frames[!own]->points + first,
                                 task->point_count - task->closed,
                                 least,
                                 most};
        widen_jump(&comparison, &jump);
        if (batch->tighten)
            widen_by_slides(&comparison, &jump);
    }
    return jump;
}

static void list_jump(Report *report, double frame, int cord, Jump jump)
{
    const Report *counted = report_find(report, "jump_count");
    double count = counted ? counted->number + 1 : 1;
    report_number(report, "jump_count", count);
    if (count > MOST_LISTED)
        return;
    Report *row = report_row(report, "jumps");
    report_number(row, "frame", frame);
    report_number(row, "cord", cord);
    report_numbers(row, "position", (double[]){jump.place.x, jump.place.y, jump.place.z}, 3);
    report_number(row, "distance", jump.distance);
}

typedef struct {
    const Batch *batch;
    const CordFrame *before, *after;
    float mesh_moved;
} Search;

static void find_jumps(void *data, int begin, int end)
{
    const Search *search = data;
    const Batch *batch = search->batch;
    for (int task = begin; task < end; task++) {
        const CordTask *own = &search->after->tasks[task],
                       *earlier = search->before->tasks + max_i(own->earlier_task, 0);
        /* A new tear shares the points out anew. */
        bool is_same = own->earlier_task >= 0 && own->point_count == earlier->point_count &&
                       (own->first_point - earlier->first_point) % batch->frame_points == 0;
        batch->jumps[task] =
            is_same ? find_jump(batch, search->before, search->after, task, search->mesh_moved)
                    : (Jump){0};
    }
}

void cord_report_jumps(const Batch *batch, const CordFrame *before, CordFrame *after)
{
    cord_match_tasks(before, after);
    device_parallel_for(batch->context->device, after->task_count, find_jumps,
                        &(Search){batch, before, after, cord_mesh_motion(batch, before, after)});
    for (int task = 0; task < after->task_count; task++)
        if (batch->jumps[task].distance > 0)
            list_jump(batch->context->report, after->frame, after->tasks[task].cord,
                      batch->jumps[task]);
}
