#include "stages/chain/link_solver.h"

#include "chain_links_kernels.h"
#include "geometry/gaps.h"
#include "stages/stage.h"

#include <string.h>

/* Smooth curves take two or three rounds, and each sharp corner a few more. Chains that have
 * converged cost nothing, so rounds are launched in batches with one wait for each. */
#define FIRST_BATCH 4

/* How many times its longest chain each thread must have, to take them whole. */
#define CHAINS_PER_THREAD 8

/* In links: a track cannot measure less. */
#define SHORTEST_SEGMENT 1e-6f

/* Kernels write it before they read it, so a device need not spend time zeroing it. */
static Buffer *work_space(const LinkSolver *solver, size_t count, size_t size)
{
    return device_output(solver->device, arena_unfilled(solver->scratch, count, size),
                         count * size);
}

bool link_solver_open(LinkSolver *solver, const Shot *shot, Error *error)
{
    const IndexLists *curves = &solver->curves->curves;
    size_t indices = (size_t)index_lists_total(curves);
    /* Each torn segment adds at most one piece. */
    size_t chains = gaps_torn(solver->curves) ? indices : (size_t)curves->count;
    const Array *points = &solver->curves->points;
    Device *device = solver->device;
    solver->normals = geometry_attribute(solver->curves, DOMAIN_POINT, "normal");
    solver->curve_count = solver->chain_count = curves->count;
    solver->most_chains = (int)chains;
    solver->homes = ARENA_ARRAY(solver->scratch, ChainSlots, curves->count);
    solver->sources = ARENA_ARRAY(solver->scratch, TrackSource, chains);
    solver->tracks = ARENA_ARRAY(solver->scratch, ChainTrack, chains);
    solver->slots = ARENA_ARRAY(solver->scratch, ChainSlots, chains);
    solver->plans = ARENA_ARRAY(solver->scratch, ChainPlan, chains);
    solver->states = ARENA_ARRAY(solver->scratch, ChainState, chains);
    solver->point_feed = feed_new(device, solver->scratch, points, VALUE_FLOAT, 1);
    solver->normal_feed = feed_new(device, solver->scratch, solver->normals, VALUE_FLOAT, 1);
    if (!arena_ok(solver->scratch, error))
        return false;
    const float *rest = array_view_floats(points, shot->rest_frame, solver->point_feed.spare);
    solver->shapes.grain = max_f(shot_grain(shot, points_size(rest, points->count)),
                                 SHORTEST_SEGMENT * solver->shapes.length);

    for (int curve = 0; curve < curves->count; curve++)
        solver->sources[curve] = (TrackSource){
            curves->offsets[curve], index_list_length(curves, curve), curves->offsets[curve]};
    solver->on_device.sources = device_state(device, solver->sources, chains * sizeof(TrackSource));
    solver->on_device.offsets =
        device_input(device, curves->offsets, ((size_t)curves->count + 1) * sizeof(int));
    solver->on_device.indices = device_input(device, curves->indices, indices * sizeof(int));
    solver->on_device.pieces = work_space(solver, indices, sizeof(TrackPiece));
    solver->on_device.starts = work_space(solver, indices, sizeof(int64_t));
    solver->on_device.tracks = device_output(device, solver->tracks, chains * sizeof(ChainTrack));
    solver->on_device.slots = device_output(device, solver->slots, chains * sizeof(ChainSlots));
    solver->on_device.plans = device_output(device, solver->plans, chains * sizeof(ChainPlan));
    solver->on_device.states = device_output(device, solver->states, chains * sizeof(ChainState));
    return arena_ok(solver->scratch, error);
}

bool link_solver_is_animated(const LinkSolver *solver)
{
    return solver->curves->points.keys.count > 0 ||
           (solver->normals && solver->normals->keys.count > 0);
}

bool link_solver_take_guides(LinkSolver *solver, int32_t *indices, size_t beads, Error *error)
{
    size_t pieces = (size_t)index_lists_total(&solver->curves->curves) + beads;
    solver->guides.indices = device_output(solver->device, indices, beads * sizeof *indices);
    solver->guides.points = device_scratch(solver->device, beads * sizeof(Vec3));
    solver->guides.normals = device_scratch(solver->device, beads * sizeof(Vec3));
    solver->on_device.pieces = work_space(solver, pieces, sizeof(TrackPiece));
    solver->on_device.starts = work_space(solver, pieces, sizeof(int64_t));
    return arena_ok(solver->scratch, error);
}

void link_solver_guide_chain(LinkSolver *solver, int chain, int first, int count)
{
    solver->sources[chain] =
        (TrackSource){first, count, index_lists_total(&solver->curves->curves) + first, true};
}

/* These move just the chains that there are. */
static void upload_chains(const LinkSolver *solver, Buffer *buffer, size_t size)
{
    device_upload_part(solver->device, buffer, 0, (size_t)solver->chain_count * size);
}

static bool download_chains(const LinkSolver *solver, Buffer *buffer, size_t size, Error *error)
{
    return device_download_part(solver->device, buffer, 0, (size_t)solver->chain_count * size,
                                error);
}

static void lay_on_guides(const LinkSolver *solver)
{
    LinkShapes shapes = solver->shapes;
    shapes.rounding = 1;
    shapes.max_bend = 0;
    upload_chains(solver, solver->on_device.sources, sizeof(TrackSource));
    device_upload(solver->device, solver->guides.indices);
    launch_lay_tracks(solver->device, solver->chain_count, shapes, true, true,
                      solver->on_device.sources, solver->guides.indices, solver->guides.points,
                      solver->guides.normals, solver->on_device.pieces, solver->on_device.starts,
                      solver->on_device.tracks);
}

bool link_solver_lay(LinkSolver *solver, double frame, Error *error)
{
    LinkShapes shapes = solver->shapes;
    shapes.max_bend = solver->measures_bends ? shapes.max_bend : 0;
    solver->solved = false;
    if (solver->guides.points)
        lay_on_guides(solver);
    launch_lay_tracks(solver->device, solver->chain_count, shapes, false, solver->normals != NULL,
                      solver->on_device.sources, solver->on_device.indices,
                      feed_frame(&solver->point_feed, frame),
                      feed_frame(&solver->normal_feed, frame), solver->on_device.pieces,
                      solver->on_device.starts, solver->on_device.tracks);
    return download_chains(solver, solver->on_device.tracks, sizeof(ChainTrack), error);
}

static int tiles_for(const LinkSolver *solver, int links)
{
    return (links - 1) / TILE_LINKS(device_has_vector_items(solver->device)) + 1;
}

void link_solver_pack_slots(LinkSolver *solver)
{
    solver->tile_count = 0;
    for (int chain = 0, link = 0; chain < solver->chain_count; chain++) {
        ChainSlots *slots = &solver->slots[chain];
        *slots = (ChainSlots){solver->tile_count, link, slots->capacity};
        link += slots->capacity;
        for (int tiles = tiles_for(solver, slots->capacity); tiles > 0; tiles--)
            solver->tile_chains[solver->tile_count++] = chain;
    }
    device_upload_part(solver->device, solver->on_device.tile_chains, 0,
                       (size_t)solver->tile_count * sizeof(int));
    upload_chains(solver, solver->on_device.slots, sizeof(ChainSlots));
}

bool link_solver_reserve(LinkSolver *solver, Error *error)
{
    double wanted = 0;
    for (int curve = 0; curve < solver->curve_count; curve++)
        wanted += solver->homes[curve].capacity;
    if (!stage_count(wanted, "links", &solver->link_count, error))
        return false;

    Device *device = solver->device;
    solver->most_tiles = min_i(solver->most_chains - solver->curve_count, solver->link_count / 2);
    for (int curve = 0; curve < solver->curve_count; curve++) {
        solver->slots[curve] = solver->homes[curve];
        solver->most_tiles += tiles_for(solver, solver->homes[curve].capacity);
    }
    size_t tiles = (size_t)solver->most_tiles;
    size_t links = tiles * TILE_LINKS(device_has_vector_items(device));
    solver->tile_chains = ARENA_ARRAY(solver->scratch, int, tiles);
    if (!arena_ok(solver->scratch, error))
        return false;
    solver->on_device.tile_chains = device_output(device, solver->tile_chains, tiles * sizeof(int));
    solver->on_device.excess = device_scratch(device, 3 * links * sizeof(int));
    solver->on_device.tiles = device_scratch(device, tiles * sizeof(TileState));
    link_solver_pack_slots(solver);
    return true;
}

static ChainState first_guess(const LinkSolver *solver, int chain)
{
    const ChainPlan *plan = &solver->plans[chain];
    ChainState state = {.shift = plan->shift};
    if (plan->pinned) {
        int64_t spare = (int64_t)plan->count * TICKS_PER_LINK - solver->tracks[chain].length;
        set_slide(&state, spare, plan->count, solver->shapes.max_slide);
        state.joined = solver->tracks[chain].closed && state.overrun == 0;
    }
    return state;
}

static void launch_round(const LinkSolver *solver)
{
    launch_measure_links(
        solver->device, solver->tile_count, solver->shapes, solver->most_tiles,
        solver->on_device.tile_chains, solver->on_device.slots, solver->on_device.tracks,
        solver->on_device.plans, solver->on_device.states, solver->on_device.pieces,
        solver->on_device.starts, solver->on_device.excess, solver->on_device.tiles);
    launch_balance_chains(solver->device, solver->chain_count, solver->shapes, solver->most_tiles,
                          solver->on_device.slots, solver->on_device.tracks,
                          solver->on_device.plans, solver->on_device.excess,
                          solver->on_device.tiles, solver->on_device.states);
}

static bool takes_whole_chains(const LinkSolver *solver)
{
    double total = 0;
    int longest = 0;
    for (int chain = 0; chain < solver->chain_count; chain++) {
        total += solver->plans[chain].count;
        longest = max_i(longest, solver->plans[chain].count);
    }
    return device_has_vector_items(solver->device) &&
           total >= (double)longest * CHAINS_PER_THREAD * device_thread_count(solver->device);
}

static bool all_converged(const LinkSolver *solver)
{
    for (int chain = 0; chain < solver->chain_count; chain++)
        if (!solver->states[chain].converged)
            return false;
    return true;
}

bool link_solver_solve(LinkSolver *solver, const ChainPlan *plans, Error *error)
{
    size_t bytes = (size_t)solver->chain_count * sizeof *plans;
    if (solver->solved && memcmp(solver->plans, plans, bytes) == 0)
        return true;
    solver->solved = true;
    memcpy(solver->plans, plans, bytes);
    for (int chain = 0; chain < solver->chain_count; chain++)
        solver->states[chain] = first_guess(solver, chain);
    upload_chains(solver, solver->on_device.plans, sizeof(ChainPlan));
    upload_chains(solver, solver->on_device.states, sizeof(ChainState));
    if (takes_whole_chains(solver)) {
        launch_solve_chains(
            solver->device, solver->chain_count, solver->shapes, solver->most_tiles,
            solver->on_device.tile_chains, solver->on_device.slots, solver->on_device.tracks,
            solver->on_device.plans, solver->on_device.states, solver->on_device.pieces,
            solver->on_device.starts, solver->on_device.excess, solver->on_device.tiles);
        return download_chains(solver, solver->on_device.states, sizeof(ChainState), error);
    }
    for (int round = 0, until = FIRST_BATCH; round < MAX_LINK_ROUNDS && !all_converged(solver);
         until *= 2) {
        for (; round < until; round++)
            launch_round(solver);
        if (!download_chains(solver, solver->on_device.states, sizeof(ChainState), error))
            return false;
    }
    return true;
}

void link_solver_number_links(LinkSolver *solver)
{
    solver->link_count = 0;
    for (int curve = 0; curve < solver->curve_count; curve++) {
        solver->slots[curve].first_link = solver->homes[curve].first_link = solver->link_count;
        solver->slots[curve].capacity = solver->homes[curve].capacity;
        solver->link_count += solver->homes[curve].capacity;
    }
    upload_chains(solver, solver->on_device.slots, sizeof(ChainSlots));
}

LinkPoses link_poses_new(Device *device, size_t links)
{
    return (LinkPoses){device_scratch(device, links * sizeof(Vec3)),
                       device_scratch(device, links * sizeof(Quat)),
                       device_scratch(device, links * sizeof(int32_t))};
}

void link_solver_place(const LinkSolver *solver, LinkPoses poses)
{
    launch_place_links(solver->device, solver->tile_count, solver->shapes, solver->most_tiles,
                       solver->on_device.tile_chains, solver->on_device.slots,
                       solver->on_device.tracks, solver->on_device.plans, solver->on_device.states,
                       solver->on_device.pieces, solver->on_device.starts, solver->on_device.excess,
                       solver->on_device.tiles, poses.centres, poses.orients, poses.visible);
}

bool link_solver_measure(LinkSolver *solver, Error *error)
{
    launch_sum_up_chains(solver->device, solver->chain_count, solver->on_device.slots,
                         solver->on_device.tiles, solver->on_device.states);
    return download_chains(solver, solver->on_device.states, sizeof(ChainState), error);
}
