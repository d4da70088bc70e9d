/* The steps that tighten routes: see band.h. Those that search the mesh have `lanes` items for each
 * cord, which share its beads, and the others have one.
 *
 * Without friction the shortest wrap can be far from the last frame's, as when a waist fills out. A
 * band that has strayed like that is drawn back to the end of a leash, so that it slides there over
 * several frames. Launches that are `holding` do that, and pass over every other band. */

#include "cord/workspace.h"

#include "cord/nearest.h"
#include "cord/relax.h"

FUNC int band_links(const Cord *cord, int coarseness)
{
    return max_i(cord->task.band_links / coarseness, 8);
}

FUNC Band band_of(const Cord *cord, int holding, GLOBAL float *routes, GLOBAL Bead *beads)
{
    Tightening tightening = cord->work->of.tightening;
    Band band = {route_of(cord, routes),
                 beads + cord->task.first_route,
                 ROUTE_SEGMENT_ROOM * cord->clearance,
                 tightening.spacing,
                 holding ? cord->task.leash : BVH_FAR,
                 cord->task.closed != 0,
                 0};
    if (holding ? !tightening.has_strayed : tightening.has_settled)
        band.route.count = 0;
    return band;
}

/* It never grows, or a band of few beads would lift itself for ever. */
FUNC void narrow_spacing(const Cord *cord, Route route, int coarseness)
{
    GLOBAL Tightening *tightening = &cord->work->of.tightening;
    float spacing = route_length(route) / (float)band_links(cord, coarseness);
    tightening->spacing = max_f(min_f(spacing, tightening->spacing), cord->task.skin);
}

/* An item is one node of one pose. */
KERNEL fit_tiles(int item, BvhPoses poses, int node_count, GLOBAL const BvhNode *nodes,
                 GLOBAL const BvhLeaf *leaves, GLOBAL Tiles *tiles)
{
    for (int lane = 0; lane < 8; lane++)
        fit_tile(bvh_pose(nodes, leaves, poses, item / node_count), nodes + item, lane,
                 tiles + item);
}

KERNEL start_bands(int item, CordBatch batch, GLOBAL const CordTask *tasks,
                   GLOBAL CordOutcome *outcomes, GLOBAL const BvhNode *nodes,
                   GLOBAL const BvhLeaf *leaves, GLOBAL float *routes)
{
    Cord cord = cord_task(item, batch, tasks, outcomes, nodes, leaves);
    Tightening tightening = {BVH_FAR, false, false};
    cord.work->of.tightening = tightening;
    narrow_spacing(&cord, route_of(&cord, routes), BAND_COARSEST);
}

KERNEL look_from_beads(int item, CordBatch batch, int lanes, GLOBAL const CordTask *tasks,
                       GLOBAL CordOutcome *outcomes, GLOBAL const BvhNode *nodes,
                       GLOBAL const BvhLeaf *leaves, GLOBAL float *routes, GLOBAL Bead *beads,
                       int holding, GLOBAL const Tiles *tiles, int look)
{
    Cord cord = cord_task(item / lanes, batch, tasks, outcomes, nodes, leaves);
    Band band = band_of(&cord, holding, routes, beads);
    band.tiles = tiles + (size_t)cord.task.pose * (size_t)batch.poses.nodes;
    Share share = share_of(item, lanes, band.route.count);
    for (int bead = share.first; bead < share.end; bead++)
        if (look != LOOK_AGAIN || !bead_is_still(&band, bead))
            bead_look(&cord, &band, bead, look != LOOK_LAST);
}

KERNEL measure_band_links(int item, CordBatch batch, int lanes, GLOBAL const CordTask *tasks,
                          GLOBAL CordOutcome *outcomes, GLOBAL const BvhNode *nodes,
                          GLOBAL const BvhLeaf *leaves, GLOBAL float *routes, GLOBAL Bead *beads,
                          int holding, int has_looked)
{
    Cord cord = cord_task(item / lanes, batch, tasks, outcomes, nodes, leaves);
    Band band = band_of(&cord, holding, routes, beads);
    Share share = share_of(item, lanes, max_i(band.route.count - 1, 0));
    for (int link = share.first; link < share.end; link++)
        band.beads[link].margin =
            has_looked ? link_margin_seen(&cord, &band, link)
                       : link_margin(&cord, &band, route_point(band.route, link),
                                     route_point(band.route, link + 1), 0.6f * band.spacing);
}

KERNEL respace_bands(int item, CordBatch batch, int coarseness, GLOBAL const CordTask *tasks,
                     GLOBAL CordOutcome *outcomes, GLOBAL const BvhNode *nodes,
                     GLOBAL const BvhLeaf *leaves, GLOBAL float *routes, GLOBAL Bead *beads)
{
    Cord cord = cord_task(item, batch, tasks, outcomes, nodes, leaves);
    Band band = band_of(&cord, false, routes, beads);
    int count = band_respace(&band, band_links(&cord, coarseness), route_room(&cord));
    if (count == 0)
        return;
    for (band.route.count = 0; band.route.count < count;)
        route_add(&band.route, band.beads[band.route.count].anchor);
    cord.outcome->route_count = count;
    narrow_spacing(&cord, band.route, coarseness);
}

/* A band that has settled rests until the `is_last` round of its spell. */
TEAM_KERNEL relax_bands(int item, CordBatch batch, int coarseness, GLOBAL const CordTask *tasks,
                        GLOBAL CordOutcome *outcomes, GLOBAL const BvhNode *nodes,
                        GLOBAL const BvhLeaf *leaves, GLOBAL float *routes, GLOBAL Bead *beads,
                        int holding, GLOBAL float *rows, int is_last)
{
    Cord cord = cord_task(item, batch, tasks, outcomes, nodes, leaves);
    Band band = band_of(&cord, holding, routes, beads);
    /* All must have seen whether it has settled, before that changes. */
    team_sync();
    if (band.route.count == 0) {
        if (team_rank() == 0 && is_last && !holding)
            cord.work->of.tightening.has_settled = false;
        return;
    }
    /* The coarsest band carries pulls from end to end, and finer ones only settle. */
    band_relax(&band, rows + BAND_ROW_ROOM * (size_t)cord.task.first_route,
               coarseness == BAND_COARSEST ? clamp_i(band_links(&cord, coarseness) / 2, 16, 128)
                                           : 16);
    if (team_rank() != 0 || holding)
        return;
    narrow_spacing(&cord, band.route, coarseness);
    int bead = 0;
    while (bead < band.route.count && bead_is_still(&band, bead))
        bead++;
    cord.work->of.tightening.has_settled = !is_last && bead == band.route.count;
}

/* Finds where each bead was, and whether the band has strayed from there. A band can fail to get
 * back, as from under a knee. It then `rewinds`, to try from where it was before it slid. */
KERNEL stake_bands(int item, CordBatch batch, GLOBAL const CordTask *tasks,
                   GLOBAL CordOutcome *outcomes, GLOBAL const BvhNode *nodes,
                   GLOBAL const BvhLeaf *leaves, GLOBAL float *routes, GLOBAL Bead *beads,
                   int holding, GLOBAL const CordOutcome *earlier_outcomes,
                   GLOBAL float *earlier_routes, int rewinds,
                   GLOBAL const CordOutcome *early_outcomes, GLOBAL const float *early_routes)
{
    Cord cord = cord_task(item, batch, tasks, outcomes, nodes, leaves);
    Band band = band_of(&cord, holding, routes, beads);
    if (cord.task.earlier_task < 0 || band.route.count == 0)
        return;
    if (rewinds) {
        int count = cord.outcome->route_count = early_outcomes[batch.first_task + item].route_count;
        for (band.route.count = 0; band.route.count < count;)
            route_add(&band.route, vec3_load(early_routes, (size_t)cord.task.first_route +
                                                               (size_t)band.route.count));
    }
    Route earlier = {earlier_routes + 3 * (size_t)cord.task.earlier_route,
                     earlier_outcomes[cord.task.earlier_task].route_count};
    Trail trail = {earlier.points, 3, earlier.count - 1, band.closed};
    Vec3 shift = vec3_sub(cord.task.earlier_origin, cord.task.origin);
    float scale = route_length(earlier) / max_f(route_length(band.route), cord.task.skin);
    float ahead = 0, strayed = 0;
    for (int i = 0, link = 0; i < band.route.count; i++) {
        Vec3 point = route_point(band.route, i);
        ahead += scale * vec3_distance(point, route_point(band.route, max_i(i - 1, 0)));
        for (; link < trail.segments - 1 && ahead > route_link_length(earlier, link); link++)
            ahead -= route_link_length(earlier, link);
        /* Further along, it could be nearer still to another turn. */
        TrailPlace place = trail_nearest(trail, link, 2, vec3_sub(point, shift), vec3(0, 0, 0));
        GLOBAL Bead *bead = band.beads + i;
        bead->earlier = vec3_add(trail_at(trail, place), shift);
        strayed = max_f(strayed, abs_f(vec3_dot(vec3_sub(point, bead->earlier), bead->side)));
    }
    cord.work->of.tightening.has_strayed =
        rewinds || strayed > cord.task.leash + 0.1f * band.spacing;
}
