/* The memory for making several frames of cords at once. A collider that moves has a BVH for each.
 */
#include "cord/tighten.h"
#include "cord_tighten_kernels.h"
#include "lib/bvh_refit.h"
#include "stages/cord/cords.h"

#include <string.h>

/* Cords in a launch: enough to keep the device busy, as far as memory allows. */
enum {
    TASKS_PER_THREAD = 128,
    POSED_TASKS_PER_THREAD = 4,
    WORKSPACES_PER_THREAD = 64,
    EVEN_TASKS = 64, /* which threads share evenly, and so are worth a few more poses */
    TASKS_ON_GPU = 16384
};
#define MOST_BYTES (128.0 * 1024 * 1024)

static int within_memory(int wanted, double bytes_each)
{
    return (int)fmax(fmin(wanted, MOST_BYTES / bytes_each), 1);
}

static int guide_total(const Batch *batch)
{
    return batch->guides->offsets[batch->guides->count];
}

static int tasks_wanted(const Device *device, int per_thread)
{
    return device_has_vector_items(device) ? per_thread * device_thread_count(device)
                                           : TASKS_ON_GPU;
}

double cord_batch_width(const StageContext *context, int frames)
{
    const Geometry *guide = context->inputs[PORT_GUIDE], *mesh = context->inputs[PORT_COLLIDER];
    double bytes =
        12.0 * index_lists_total(&guide->curves) + 28.0 * CORD_USUAL_POINTS * guide->curves.count;
    if (mesh && mesh->points.keys.count)
        bytes +=
            (index_lists_total(&mesh->faces) / 8.0 - mesh->faces.count / 4.0) * sizeof(BvhLeaf);
    return fmin((double)guide->curves.count * within_memory(frames, bytes), TASKS_ON_GPU);
}

/* Cords that meet, or that are carried to the next frame, must all be at hand together. */
static bool works_on_whole_frames(const Batch *batch)
{
    return batch->parts_strands || batch->has_history;
}

static double vertex_bytes(const Batch *batch)
{
    return sizeof(CordVertex) + (batch->parts_strands || batch->lays_ribbons) * sizeof(CordCell) +
           batch->parts_strands * (sizeof(CordRun) + sizeof(BvhNode) / 7.0) / CORD_RUN;
}

static double route_point_bytes(const Batch *batch)
{
    return (double)(sizeof(Vec3) + batch->tighten * (sizeof(Bead) + BAND_ROW_ROOM * sizeof(float)));
}

static int choose_frame_count(const Batch *batch)
{
    if (batch->has_history)
        return 1;
    bool is_dear = batch->mesh_points || batch->parts_strands;
    int tasks =
        tasks_wanted(batch->context->device, is_dear ? POSED_TASKS_PER_THREAD : TASKS_PER_THREAD);
    double bytes = 12.0 * guide_total(batch) + 28.0 * batch->frame_points +
                   (double)batch->frame_tasks * (sizeof(CordTask) + sizeof(CordOutcome));
    bytes += (double)collider_pose_bytes(&batch->collider);
    if (works_on_whole_frames(batch))
        bytes += batch->frame_vertices * vertex_bytes(batch) +
                 batch->frame_route * route_point_bytes(batch);
    int cords = batch->guides->count, frames = (tasks - 1) / cords + 1;
    frames = max_i(frames, min_i((EVEN_TASKS - 1) / cords + 1, POSED_TASKS_PER_THREAD));
    return stage_batch(batch->context, within_memory(frames, bytes));
}

static bool measure_frames(Batch *batch, Error *error)
{
    double tasks = 0, points = 0, vertices = 0;
    batch->most_vertices = 0;
    for (int cord = 0; cord < batch->guides->count; cord++) {
        tasks += cord_most_pieces(batch->guides, cord, batch->at_rest[cord].point_count);
        points += batch->at_rest[cord].point_count;
        vertices += cord_vertex_room(batch, cord);
        batch->most_vertices = max_i(batch->most_vertices, batch->at_rest[cord].point_count + 1);
    }
    double route = ROUTE_PER_POINT * (points + batch->guides->count) + guide_total(batch);
    batch->frame_tasks = (int)tasks;
    return stage_count(points, "points", &batch->frame_points, error) &&
           (!works_on_whole_frames(batch) ||
            (stage_count(vertices, "points", &batch->frame_vertices, error) &&
             stage_count(route, "route points", &batch->frame_route, error)));
}

static bool allocate_frames(Batch *batch, Error *error)
{
    Arena *arena = batch->context->scratch;
    size_t slots = (size_t)batch->frame_count + 1 + batch->has_history,
           tasks = (size_t)batch->frame_tasks;
    size_t guides = (size_t)guide_total(batch), points = (size_t)batch->frame_points;
    size_t mesh = (size_t)batch->mesh_points;
    CordFrame all = {
        .tasks = ARENA_ARRAY(arena, CordTask, slots * tasks),
        .outcomes = ARENA_ARRAY(arena, CordOutcome, slots * tasks),
        .pieces = ARENA_ARRAY(arena, GuidePiece, slots * tasks),
        .guides = ARENA_ARRAY(arena, Vec3, slots * guides),
        .points = ARENA_UNFILLED(arena, Vec3, slots * points),
        .spare_mesh = ARENA_UNFILLED(arena, Vec3, slots * mesh),
    };
    batch->frames = ARENA_ARRAY(arena, CordFrame, slots);
    if (!arena_ok(arena, error))
        return false;
    for (size_t slot = 0; slot < slots; slot++)
        batch->frames[slot] = (CordFrame){.tasks = all.tasks + slot * tasks,
                                          .outcomes = all.outcomes + slot * tasks,
                                          .pieces = all.pieces + slot * tasks,
                                          .guides = all.guides + slot * guides,
                                          .points = all.points + slot * points,
                                          .spare_mesh = all.spare_mesh + slot * mesh};
    Device *device = batch->context->device;
    slots = (size_t)batch->frame_count;
    batch->tasks = device_output(device, all.tasks, slots * tasks * sizeof(CordTask));
    batch->outcomes = device_state(device, all.outcomes, slots * tasks * sizeof(CordOutcome));
    batch->guide_points = device_output(device, all.guides, slots * guides * sizeof(Vec3));
    batch->points = device_output(device, all.points, slots * points * sizeof(Vec3));
    batch->normals = device_scratch(device, slots * points * sizeof(Vec3));
    batch->us = device_scratch(device, slots * points * sizeof(float));
    return true;
}

/* A lane that is not in use has a box that is inside out. */
static void plant_tree(BvhNode *tree, int nodes, int runs)
{
    for (int child = 1; child <= 8 * nodes; child++) {
        BvhNode *parent = &tree[(child - 1) / 8];
        parent->children[(child - 1) % 8] = child < nodes ? child : ~(child - nodes);
        parent->lanes |= (child < nodes + runs) << (child - 1) % 8;
        bvh_set_box(tree, child - 1, vec3(BVH_FAR, BVH_FAR, BVH_FAR),
                    vec3(-BVH_FAR, -BVH_FAR, -BVH_FAR));
        if (child < nodes)
            tree[child].slot = child - 1;
    }
}

static void allocate_trees(Batch *batch)
{
    Device *device = batch->context->device;
    int runs = batch->layout.frame_runs = batch->frame_vertices / CORD_RUN;
    int nodes = batch->layout.frame_nodes = (runs + 5) / 7;
    size_t frames = (size_t)batch->frame_count;
    BvhNode *trees = ARENA_ARRAY(batch->context->scratch, BvhNode, frames * nodes);
    if (!trees)
        return;
    for (size_t frame = 0; frame < frames; frame++)
        plant_tree(trees + frame * nodes, nodes, runs);
    batch->trees = device_state(device, trees, frames * nodes * sizeof(BvhNode));
    batch->runs = device_scratch(device, frames * runs * sizeof(CordRun));
}

static int route_stride(const Batch *batch)
{
    return ROUTE_PER_POINT * batch->most_vertices + batch->guides->most_samples;
}

static void allocate_workspaces(Batch *batch)
{
    Device *device = batch->context->device;
    size_t vertices = (size_t)batch->frame_count * batch->frame_vertices;
    size_t route = (size_t)batch->frame_count * batch->frame_route;
    if (!works_on_whole_frames(batch)) {
        batch->workspaces = within_memory(min_i(batch->frame_count * batch->frame_tasks,
                                                tasks_wanted(device, WORKSPACES_PER_THREAD)),
                                          batch->most_vertices * vertex_bytes(batch) +
                                              route_stride(batch) * route_point_bytes(batch));
        vertices = (size_t)batch->workspaces * batch->most_vertices;
        route = (size_t)batch->workspaces * route_stride(batch);
    }
    batch->routes = device_scratch(device, route * sizeof(Vec3));
    batch->vertices = device_scratch(device, vertices * sizeof(CordVertex));
    if (batch->tighten) {
        size_t poses = batch->mesh_points ? (size_t)batch->frame_count : 1;
        batch->beads = device_scratch(device, route * sizeof(Bead));
        batch->bead_rows = device_scratch(device, route * BAND_ROW_ROOM * sizeof(float));
        batch->tiles =
            device_scratch(device, poses * batch->collider.tree.node_count * sizeof(Tiles));
        batch->has_tiles = false;
    }
    if (batch->parts_strands || batch->lays_ribbons)
        batch->cells = device_scratch(device, vertices * sizeof(CordCell));
    if (batch->parts_strands)
        allocate_trees(batch);
}

bool cord_batch_start(Batch *batch, Error *error)
{
    const StageContext *context = batch->context;
    if (!measure_frames(batch, error))
        return false;
    batch->layout = (CordBatch){.tighten = batch->tighten};
    batch->mesh_points = collider_moves(&batch->collider) ? batch->collider.animation.count : 0;
    batch->frame_count = choose_frame_count(batch);
    batch->times = ARENA_ARRAY(context->scratch, double, batch->frame_count);
    batch->jumps = ARENA_ARRAY(context->scratch, Jump, batch->frame_tasks);
    if (!allocate_frames(batch, error) ||
        !collider_poses_to_device(&batch->collider, batch->frame_count, context->device,
                                  context->scratch, &batch->posed, error))
        return false;
    batch->layout.poses = batch->posed.layout;
    allocate_workspaces(batch);
    return arena_ok(context->scratch, error);
}

static void pose_collider(Batch *batch, int frame_count)
{
    DeviceCollider *posed = &batch->posed;
    for (int slot = 0; slot < frame_count; slot++)
        batch->times[slot] = batch->frames[slot].frame;
    bool is_same = !batch->mesh_points || (frame_count == 1 && batch->times[0] == posed->frame);
    device_collider_pose_each(posed, (Frames){frame_count, batch->times});
    if (!batch->tighten || (is_same && batch->has_tiles))
        return;
    int nodes = posed->tree.node_count;
    launch_fit_tiles(batch->context->device, nodes * (batch->mesh_points ? frame_count : 1),
                     posed->layout, nodes, posed->nodes, posed->leaves, batch->tiles);
    batch->has_tiles = true;
}

int cord_batch_send(Batch *batch, int frame_count)
{
    Device *device = batch->context->device;
    CordTask *tasks = batch->frames[0].tasks;
    const CordFrame *last = &batch->frames[frame_count - 1];
    int count = (int)(last->tasks - tasks) + last->task_count;
    for (int task = 0; batch->workspaces && task < count; task++) {
        tasks[task].first_vertex = task % batch->workspaces * batch->most_vertices;
        tasks[task].first_route = task % batch->workspaces * route_stride(batch);
    }
    device_upload_part(device, batch->tasks, 0, count * sizeof(CordTask));
    device_upload_part(device, batch->guide_points, 0,
                       (size_t)frame_count * guide_total(batch) * sizeof(Vec3));
    pose_collider(batch, frame_count);
    return count;
}

bool cord_batch_fetch(Batch *batch, int frame_count, Error *error)
{
    Device *device = batch->context->device;
    if (!batch->context->report)
        return device_download(device, batch->outcomes, error);
    for (int slot = 0; slot < frame_count; slot++)
        cord_sample_mesh(batch, &batch->frames[slot]);
    device_download_later(device, batch->outcomes);
    return device_download_part(device, batch->points, 0,
                                (size_t)frame_count * batch->frame_points * sizeof(Vec3), error);
}

bool cord_batch_run(Batch *batch, int frame_count, Error *error)
{
    int tasks = cord_batch_send(batch, frame_count),
        most = batch->workspaces ? batch->workspaces : tasks;
    for (int first = 0; first < tasks; first += most) {
        int count = min_i(most, tasks - first);
        if (!cord_find_routes(batch, first, count, NULL, error) ||
            !cord_lay_cords(batch, first, count, error))
            return false;
    }
    return cord_batch_fetch(batch, frame_count, error);
}

const CordFrame *cord_batch_keep(Batch *batch, int slot)
{
    const CordFrame *from = &batch->frames[slot];
    CordFrame *kept = &batch->frames[batch->frame_count];
    kept->frame = from->frame;
    kept->task_count = from->task_count;
    memcpy(kept->tasks, from->tasks, from->task_count * sizeof(CordTask));
    memcpy(kept->outcomes, from->outcomes, from->task_count * sizeof(CordOutcome));
    memcpy(kept->pieces, from->pieces, from->task_count * sizeof(GuidePiece));
    memcpy(kept->guides, from->guides, guide_total(batch) * sizeof(Vec3));
    memcpy(kept->points, from->points, batch->frame_points * sizeof(Vec3));
    if (from->mesh)
        kept->mesh = memcpy(kept->spare_mesh, from->mesh, batch->mesh_points * sizeof(Vec3));
    return kept;
}
