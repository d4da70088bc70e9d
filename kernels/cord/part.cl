/* The steps that part thick cords and ribbons from one another and from themselves: see sides.h and
 * coils.h. Those that search have `lanes` items for each cord, which share its runs, and the others
 * have one. The cords of a frame rest together, once none of them has anything left to do. */

#include "cord/workspace.h"

#include "cord/coils.h"
#include "cord/homes.h"
#include "cord/layers.h"

FUNC Cord cord_of(int task, CordBatch batch, GLOBAL const CordTask *tasks,
                  GLOBAL CordOutcome *outcomes, GLOBAL const BvhNode *nodes,
                  GLOBAL const BvhLeaf *leaves, GLOBAL CordVertex *vertices)
{
    Cord cord = cord_task(task, batch, tasks, outcomes, nodes, leaves);
    cord.path = path_of(&cord, vertices);
    cord.is_lowered = batch.are_lowered != 0;
    return cord;
}

FUNC Tangle tangle_of(const Cord *cord, CordBatch batch, GLOBAL const CordTask *tasks,
                      GLOBAL CordOutcome *outcomes, GLOBAL CordVertex *vertices,
                      GLOBAL CordCell *cells, GLOBAL CordRun *runs, GLOBAL BvhNode *trees)
{
    int first_run = cord->task.pose * batch.frame_runs;
    Tangle tangle = {
        tasks,     outcomes,         vertices,
        cells,     runs + first_run, trees + (size_t)cord->task.pose * (size_t)batch.frame_nodes,
        first_run, batch.frame_nodes};
    return tangle;
}

/* Works out what each strand that a segment has found asks of it, and forgets those that ask
 * nothing. */
FUNC void weigh_strands(const Tangle *tangle, const Cord *cord, int task, int segment,
                        bool may_pass)
{
    Strand own = strand_of(tangle, cord, task, segment);
    GLOBAL Coil *coil = strand_coil(&own, 0);
    int kept = 0;
    Bed bed;
    if (cord->is_lowered)
        bed_start(&bed);
    for (int i = 0; i < coil->touch_count; i++) {
        Touch touch = coil->touches[i];
        Strand other = strand_of(tangle, cord, touch.task, touch.other);
        bool is_later = is_laid_later(&own, &other), is_flat = cord->is_lowered;
        Meeting meeting = {own, other, touch.along, touch.other_along};
        if (!is_later) {
            Meeting swapped = {other, own, touch.other_along, touch.along};
            meeting = swapped;
        }
        if (!is_flat && !is_later && touch.task == task)
            continue;
        bool asks = is_flat                ? part_flat(cord, &meeting, is_later, &bed, &touch)
                    : cord->task.width > 0 ? part_flat_aside(cord, &meeting, &touch)
                                           : part_round(cord, &meeting, may_pass, &touch);
        if (!asks)
            continue;
        if (!is_flat && !is_later) {
            touch.direction = vec3_negate(touch.direction);
            touch.share = 1 - touch.share;
        }
        coil->touches[kept++] = touch;
    }
    coil->touch_count = kept;
    if (cord->is_lowered)
        rest_on_bed(cord, &bed, coil);
}

KERNEL start_parting(int item, CordBatch batch, GLOBAL const CordTask *tasks,
                     GLOBAL CordOutcome *outcomes, GLOBAL const BvhNode *nodes,
                     GLOBAL const BvhLeaf *leaves, GLOBAL CordVertex *vertices,
                     GLOBAL CordCell *cells, GLOBAL CordRun *runs, GLOBAL BvhNode *trees,
                     GLOBAL float *routes)
{
    Cord cord = cord_of(item, batch, tasks, outcomes, nodes, leaves, vertices);
    Tangle tangle = tangle_of(&cord, batch, tasks, outcomes, vertices, cells, runs, trees);
    path_measure(cord.path);
    path_fill(&cord.path, max_i(cord.path.count, cord.task.point_count - cord.task.spare_points),
              route_of(&cord, routes).points);
    cord.outcome->vertex_count = cord.path.count;
    Parting parting = {{0, 0, 0},
                       length_for(cord.task, path_length(cord.path) - cord.outcome->extension),
                       true,
                       true,
                       cord.task.width > 0 ? 0 : CROSSING_REACH * cord.clearance,
                       0};
    cord.work->of.parting = parting;
    cord.outcome->overlap = 0;
    publish_runs(&tangle, &cord, item);
}

/* The first task of each frame does this for all of them. */
KERNEL gather_strands(int item, CordBatch batch, GLOBAL const CordTask *tasks,
                      GLOBAL CordOutcome *outcomes, GLOBAL BvhNode *trees)
{
    int end = item + tasks[item].frame_tasks;
    if (end == item || !outcomes[item].work.of.parting.has_work)
        return;
    int32_t has_work = false;
    float sunk = 0, clearance = cord_clearance(tasks[item]);
    for (int task = item; task < end; task++) {
        has_work |= outcomes[task].work.of.parting.is_busy;
        sunk = max_f(sunk, outcomes[task].work.of.parting.sunk);
    }
    for (int task = item; task < end; task++) {
        outcomes[task].work.of.parting.has_work = has_work;
        outcomes[task].work.of.parting.reach = max_f(sunk, STRAND_REACH * clearance);
    }
    for (int node = batch.frame_nodes - 1; has_work && node > 0; node--)
        bvh_refit_node(trees + (size_t)tasks[item].pose * (size_t)batch.frame_nodes, node);
}

/* If it `has_noticed` them, and nothing has moved since, the strands are listed already. */
KERNEL look_for_strands(int item, CordBatch batch, GLOBAL const CordTask *tasks,
                        GLOBAL CordOutcome *outcomes, GLOBAL const BvhNode *nodes,
                        GLOBAL const BvhLeaf *leaves, GLOBAL CordVertex *vertices,
                        GLOBAL CordCell *cells, GLOBAL CordRun *runs, GLOBAL BvhNode *trees,
                        int lanes, int spell, int has_noticed)
{
    int task = item / lanes;
    Cord cord = cord_of(task, batch, tasks, outcomes, nodes, leaves, vertices);
    Tangle tangle = tangle_of(&cord, batch, tasks, outcomes, vertices, cells, runs, trees);
    int segments = cord.work->of.parting.has_work ? cord.path.count - 1 : 0;
    Share share = share_of(item, lanes, (segments + CORD_RUN - 1) / CORD_RUN);
    for (int first = share.first * CORD_RUN; first < share.end * CORD_RUN; first += CORD_RUN) {
        if (!has_noticed)
            find_strands(&tangle, &cord,
                         tangle.runs + first_run_of(&tangle, &cord) + first / CORD_RUN,
                         cord.work->of.parting.reach);
        for (int i = first; spell != SPELL_NOTICE && i < min_i(first + CORD_RUN, segments); i++) {
            weigh_strands(&tangle, &cord, task, i, spell == SPELL_ORDER);
            if (cord.is_lowered)
                look_for_ceiling(&cord, &cells[cord.task.first_vertex + i].coil, i);
            else
                look_for_walls(&cord, &cells[cord.task.first_vertex + i].coil, i);
        }
    }
}

/* Whether a strand is too near a segment, or passes it by at an angle. */
FUNC bool may_need_parting(const Cord *cord, int segment, const Strand *other, Touch touch)
{
    Vec3 tangent = path_direction(cord->path, segment);
    Vec3 offset = vec3_sub(strand_point(other, touch.other_along), cord->path.at[segment].point);
    float ahead = vec3_dot(offset, tangent) / cord_span(cord, segment);
    return touch.distance < 2 * cord->clearance ||
           (ahead > -1 && ahead < 2 &&
            vec3_length_squared(vec3_cross(tangent, path_direction(other->path, other->segment))) >
                0.15f);
}

/* Roughly where a strand stands on its guide, once they are matched. */
FUNC Vec3 rough_home(const Tangle *tangle, const Strand *strand, GLOBAL const float *guides)
{
    Trail guide = guide_trail(tangle->tasks + strand->task, guides);
    return vec3_add(
        trail_at(guide, place_on_guide(guide, strand_coil(strand, 0),
                                       strand->path.at[strand->segment].point, vec3(0, 0, 0))),
        strand->shift);
}

/* A strand that is out of reach matters only if it is on the wrong side. It is plainly not, if
 * their guides are well apart the same way round. */
FUNC bool is_far_and_in_order(const Tangle *tangle, const Cord *cord, const Strand *own,
                              const Strand *other, Touch touch, GLOBAL const float *guides)
{
    Vec3 offset = vec3_sub(strand_point(other, touch.other_along), strand_point(own, touch.along));
    return touch.distance > STRAND_REACH * cord->clearance &&
           vec3_dot(vec3_sub(rough_home(tangle, other, guides), rough_home(tangle, own, guides)),
                    offset) > 0.5f * vec3_length_squared(offset);
}

KERNEL notice_strands(int item, CordBatch batch, GLOBAL const CordTask *tasks,
                      GLOBAL CordOutcome *outcomes, GLOBAL const BvhNode *nodes,
                      GLOBAL const BvhLeaf *leaves, GLOBAL CordVertex *vertices,
                      GLOBAL CordCell *cells, GLOBAL CordRun *runs, GLOBAL BvhNode *trees,
                      GLOBAL const float *guides, int is_matched)
{
    Cord cord = cord_of(item, batch, tasks, outcomes, nodes, leaves, vertices);
    Tangle tangle = tangle_of(&cord, batch, tasks, outcomes, vertices, cells, runs, trees);
    int segments = cord.work->of.parting.is_busy ? cord.path.count - 1 : 0;
    bool is_busy = false;
    for (int segment = 0; segment < segments && !is_busy; segment++) {
        Strand own = strand_of(&tangle, &cord, item, segment);
        GLOBAL const Coil *coil = strand_coil(&own, 0);
        for (int i = 0; i < coil->touch_count; i++) {
            Touch touch = coil->touches[i];
            Strand other = strand_of(&tangle, &cord, touch.task, touch.other);
            is_busy |=
                may_need_parting(&cord, segment, &other, touch) &&
                !(is_matched && is_far_and_in_order(&tangle, &cord, &own, &other, touch, guides));
        }
    }
    cord.work->of.parting.is_busy = is_busy;
}

KERNEL match_guides(int item, CordBatch batch, GLOBAL const CordTask *tasks,
                    GLOBAL CordOutcome *outcomes, GLOBAL const BvhNode *nodes,
                    GLOBAL const BvhLeaf *leaves, GLOBAL CordVertex *vertices,
                    GLOBAL CordCell *cells, GLOBAL const float *guides, GLOBAL float *routes)
{
    Cord cord = cord_of(item, batch, tasks, outcomes, nodes, leaves, vertices);
    if (!cord.work->of.parting.has_work)
        return;
    cord.work->of.parting.axis = winding_axis(&cord);
    if (cord.is_lowered)
        smooth_normals(&cord, cells + cord.task.first_vertex);
    match_to_guide(&cord, guide_trail(tasks + item, guides), cells + cord.task.first_vertex,
                   route_of(&cord, routes).points);
}

KERNEL find_homes(int item, CordBatch batch, GLOBAL const CordTask *tasks,
                  GLOBAL CordOutcome *outcomes, GLOBAL const BvhNode *nodes,
                  GLOBAL const BvhLeaf *leaves, GLOBAL CordVertex *vertices, GLOBAL CordCell *cells,
                  GLOBAL const float *guides, int lanes)
{
    Cord cord = cord_of(item / lanes, batch, tasks, outcomes, nodes, leaves, vertices);
    Share share = share_of(item, lanes, cord.work->of.parting.has_work ? cord.path.count : 0);
    for (int i = share.first; i < share.end; i++) {
        GLOBAL Coil *coil = &cells[cord.task.first_vertex + i].coil;
        feel_mesh(&cord, coil, cord.path.at[i].point);
        if (cord.is_lowered) {
            coil->level_side = vec3_scale(ribbon_side(&cord, i), 2 / cord.task.width);
            coil->facing = vec3_unit_or(coil->spring.value, cord.path.at[i].normal);
            coil->lean = coil->edge_lifts[0] = coil->edge_lifts[1] = 0;
        }
        find_home(&cord, guide_trail(tasks + item / lanes, guides), coil);
    }
}

KERNEL part_strands(int item, CordBatch batch, GLOBAL const CordTask *tasks,
                    GLOBAL CordOutcome *outcomes, GLOBAL const BvhNode *nodes,
                    GLOBAL const BvhLeaf *leaves, GLOBAL CordVertex *vertices,
                    GLOBAL CordCell *cells, GLOBAL CordRun *runs, GLOBAL BvhNode *trees, int spell)
{
    Cord cord = cord_of(item, batch, tasks, outcomes, nodes, leaves, vertices);
    GLOBAL Parting *parting = &cord.work->of.parting;
    if (!parting->has_work)
        return;
    Tangle tangle = tangle_of(&cord, batch, tasks, outcomes, vertices, cells, runs, trees);
    Coils coils = {&cord, cord.path, cells + cord.task.first_vertex, item};
    Overlap overlap = measure_overlap(&coils, tasks, outcomes, vertices);
    cord.outcome->overlap =
        max_f(overlap.shown - (cord.is_lowered ? RIBBON_MARGIN * cord.clearance : 0), 0);
    parting->sunk = cord.task.width > 0 ? 0
                                        : min_f(overlap.furthest + 1.5f * cord.clearance,
                                                CROSSING_REACH * cord.clearance);
    if (spell == SPELL_MEASURE)
        return;
    if (cord.is_lowered)
        parting->is_busy = lift_ribbon(&cord, coils.cells) > 0.002f * cord.clearance;
    else
        parting->is_busy = relax_coils(&coils, (PartingSpell)spell) > 0.008f * cord.clearance ||
                           overlap.all > 0.005f * cord.clearance;
    publish_runs(&tangle, &cord, item);
}
