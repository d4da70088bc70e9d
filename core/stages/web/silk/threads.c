/* The host's side of kernels/silk/threads.cl and measure.cl. */
#include "silk_measure_kernels.h"
#include "silk_threads_kernels.h"
#include "stages/frame_store.h"
#include "stages/web/silk/solver.h"
#include "strands/graph.h"
#include "web_hang_kernels.h"

#include <string.h>

/* A pull arrives a step late, so it is stable only while it is soft beside its parent's mass: up to
 * 4, where 1 would move the parent by all that the thread has gained. */
#define PULL_STIFFNESS 0.2f
/* In the masses of the thread's own points. */
#define MOST_PULL_MASS 12.0f
/* In one launch, each of whose points has working memory. */
#define MOST_THREADS 65536
/* A launch has about this many items before its tiles grow. */
#define FEWEST_TILES 64
/* A frame of more points than this would only crowd a cache. */
#define MOST_CACHED_POINTS 200000
/* Into a frame, by one item on a CPU. */
#define COPIED_NUMBERS 2048

typedef struct Coupling {
    const SilkSolver *silk;
    Build *builds;
    float *inverse_masses; /* by point */
    float *burdens;        /* by point: the mass of the points that are tied beside it */
    int32_t *parents;      /* for each end of each thread, the two points of its segment */
    IndexLists children;
    bool is_made;
} Coupling;

static int node_of(const SilkSolver *silk, int point)
{
    return point < silk->base.step.nodes ? silk->base.host_nodes[point].node : point;
}

static void weigh_thread(const Coupling *coupling, int index)
{
    const SilkSolver *silk = coupling->silk;
    const Thread *thread = silk->table->records + index;
    float segments = (float)(thread[1].first_point - thread->first_point - 1);
    float mass =
        max_f(silk->simulation->weights.threads[index] / segments, 1e-4f * silk->step.grain);
    coupling->builds[index].inverse_mass = 1 / mass;
    for (int point = thread->first_point; point < thread[1].first_point; point++)
        coupling->inverse_masses[point] = 1 / mass;
    for (int i = 0; i < 4; i++) {
        Hitch hitch = thread->ends[i / 2];
        int node = coupling->parents[4 * (size_t)index + (size_t)i] =
            node_of(silk, hitch.points[i % 2]);
        coupling->burdens[node] += mass * (i % 2 ? hitch.along : 1 - hitch.along);
    }
}

/* The threads that are tied beside a point share its mass, in proportion to their own. */
static void stiffen_thread(const Coupling *coupling, int index)
{
    float yielding = 0;
    for (int side = 0; side < 2; side++) {
        const int32_t *nodes = coupling->parents + 4 * (size_t)index + 2 * (size_t)side;
        yielding += max_f(coupling->burdens[nodes[0]] * coupling->inverse_masses[nodes[0]],
                          coupling->burdens[nodes[1]] * coupling->inverse_masses[nodes[1]]);
    }
    Build *build = coupling->builds + index;
    build->pull_mass =
        PULL_STIFFNESS / (max_f(yielding, PULL_STIFFNESS / MOST_PULL_MASS) * build->inverse_mass);
}

void silk_threads_couple(SilkSolver *silk)
{
    SilkThreads *threads = &silk->threads;
    Coupling *coupling = threads->coupling;
    int count = silk->table->count;
    if (!silk->progress.has_pulls)
        silk_clear(silk, threads->pulls, 2 * count, sizeof(Pull));
    silk->progress.has_pulls = true;
    if (coupling->is_made)
        return;
    memset(coupling->burdens, 0, (size_t)coupling->children.count * sizeof(float));
    for (int point = 0; point < silk->base.step.nodes; point++)
        coupling->inverse_masses[point] = silk->base.host_nodes[point].inverse_mass;
    for (int index = 0; index < count; index++)
        weigh_thread(coupling, index);
    for (int index = 0; index < count; index++)
        stiffen_thread(coupling, index);
    group_in_place(coupling->parents, 4 * count, &coupling->children);
    device_upload(silk->context->device, threads->child_offsets);
    if (count) {
        device_upload(silk->context->device, threads->builds);
        device_upload(silk->context->device, threads->child_ends);
    }
    coupling->is_made = true;
}

/* Like thread_table_next(), in parts. */
static int next_launch(const ThreadTable *table, Hanging *hanging)
{
    int count = min_i(thread_table_next(table, hanging), MOST_THREADS);
    hanging->end_thread = hanging->first_thread + count;
    return count;
}

static void allocate(SilkSolver *silk, size_t count, size_t points)
{
    SilkThreads *threads = &silk->threads;
    silk_keep(silk, "flags", &threads->flags, count, sizeof(int32_t));
    /* The watch reads whole rows of eight. */
    silk_keep(silk, "stretches", &threads->stretches, count + 7, sizeof(float));
    silk_keep(silk, "havens", &threads->havens, silk->collider.exists ? count : 0, sizeof(Haven));
    silk_keep_unfilled(silk, "walls", &threads->walls, silk->collider.exists ? count : 0,
                       sizeof(Walls));
    silk_keep_unfilled(silk, "pulls", &threads->pulls, 2 * count, sizeof(Pull));
    silk_keep(silk, "sizes", &threads->sizes, count, SIZE_ROWS * sizeof(float));
    silk_keep_unfilled(silk, "rests", &threads->rests, points, sizeof(float));
    int widest = 0;
    const Thread *records = silk->table->records;
    for (Hanging hanging = silk->table->hanging; next_launch(silk->table, &hanging);)
        widest = max_i(widest, records[hanging.end_thread].first_point -
                                   records[hanging.first_thread].first_point);
    threads->joints = silk_unfilled(silk, (size_t)widest, sizeof(Joint));
    /* The watch and a recount read every point. */
    threads->first_lazy =
        silk->collider.moves || silk->settings.recounts ? (int)count : silk->table->first_leaf;
    threads->is_usual = true;
    const int32_t *offsets =
        silk->context->outputs[0].curves.offsets + silk->table->hanging.first_curve;
    for (int index = 0; index < (int)count; index++)
        threads->is_usual &= offsets[index + 1] - offsets[index] == USUAL_SEGMENTS + 1;
    threads->tears = device_scratch(silk->context->device, (1 + TEAR_STRIPS) * sizeof(int32_t));
    threads->taut = silk_unfilled(silk, count, sizeof(int32_t));
}

bool silk_threads_new(SilkSolver *silk, Error *error)
{
    Arena *arena = silk->context->scratch;
    Device *device = silk->context->device;
    int points = silk->context->outputs[0].points.count;
    size_t room = (size_t)max_i(silk->table->count, 1), offsets = (size_t)points + 1;
    Coupling coupling = {silk,
                         ARENA_UNFILLED(arena, Build, room),
                         ARENA_UNFILLED(arena, float, points),
                         ARENA_UNFILLED(arena, float, points),
                         ARENA_UNFILLED(arena, int32_t, 4 * room),
                         {points, ARENA_UNFILLED(arena, int32_t, offsets),
                          ARENA_UNFILLED(arena, int32_t, 4 * room)}};
    SilkThreads *threads = &silk->threads;
    threads->coupling = arena_copy(arena, &coupling, 1, sizeof coupling);
    if (!arena_ok(arena, error))
        return false;
    threads->builds = device_output(device, coupling.builds, room * sizeof(Build));
    threads->child_offsets =
        device_output(device, coupling.children.offsets, offsets * sizeof(int32_t));
    threads->child_ends =
        device_output(device, coupling.children.indices, 4 * room * sizeof(int32_t));
    allocate(silk, (size_t)silk->table->count, (size_t)points);
    return true;
}

static Tiling choose_tiling(const SilkSolver *silk, Hanging hanging)
{
    int size = (hanging.end_thread - hanging.first_thread) / FEWEST_TILES;
    size = size < 8 ? size : size / 8 * 8;
    return (Tiling){silk->table->count,
                    device_has_vector_items(silk->context->device) ? clamp_i(size, 1, LARGEST_TILE)
                                                                   : 1,
                    hanging.first_thread >= silk->threads.first_lazy, silk->threads.is_usual};
}

static int count_tiles(Hanging hanging, Tiling tiling)
{
    return (hanging.end_thread - hanging.first_thread + tiling.size - 1) / tiling.size;
}

typedef struct {
    Buffer *points, *torn, *loose;
} FrameBuffers;

static void launch_between(const SilkSolver *silk, SilkStep step, int first, int end,
                           Writing writing, FrameBuffers frame)
{
    const ThreadTable *table = silk->table;
    const SilkThreads *threads = &silk->threads;
    Hanging hanging = table->hanging;
    for (hanging.end_thread = first; hanging.end_thread < end && next_launch(table, &hanging);) {
        Tiling tiling = choose_tiling(silk, hanging);
        launch_silk_step_threads(
            silk->context->device, count_tiles(hanging, tiling), step, hanging, tiling, writing,
            table->threads, table->catenaries, table->tips, threads->builds, threads->sizes,
            threads->child_offsets, threads->child_ends, threads->tears, silk->gust_buffer,
            silk->collider.sweep, OBSTACLE_ARGUMENTS(&silk->collider), threads->rests,
            silk->spare_points, silk->points, silk->velocities, silk->torn, threads->flags,
            threads->stretches, threads->havens, threads->walls, threads->pulls, threads->joints,
            frame.points, frame.torn, frame.loose, silk->context->store->faults);
    }
}

static void step_between(const SilkSolver *silk, SilkStep step, int first, int end)
{
    launch_between(silk, step, first, end, (Writing){.steps = true},
                   (FrameBuffers){silk->points, silk->torn, silk->torn});
}

void silk_threads_step(SilkSolver *silk, SilkStep step)
{
    step_between(silk, step, 0, silk->table->count);
}

void silk_threads_step_parents(SilkSolver *silk, SilkStep step)
{
    step_between(silk, step, 0, silk->threads.first_lazy);
    silk->progress.owed_step = step;
    silk->progress.owes_step = silk->threads.first_lazy < silk->table->count;
}

void silk_threads_catch_up(SilkSolver *silk)
{
    if (silk->progress.owes_step)
        step_between(silk, silk->progress.owed_step, silk->threads.first_lazy, silk->table->count);
    silk->progress.owes_step = false;
}

void silk_threads_measure(SilkSolver *silk, Measuring measuring)
{
    const ThreadTable *table = silk->table;
    const SilkThreads *threads = &silk->threads;
    measuring.grain = silk->step.grain;
    for (Hanging hanging = table->hanging; thread_table_next(table, &hanging);) {
        Tiling tiling = choose_tiling(silk, hanging);
        launch_silk_measure_threads(silk->context->device, count_tiles(hanging, tiling), hanging,
                                    tiling, measuring, table->threads, table->tips, silk->torn,
                                    silk->points, threads->sizes, threads->rests, threads->flags,
                                    threads->stretches);
    }
}

void silk_threads_write(SilkSolver *silk, int kept, Buffer *points, Buffer *torn, Buffer *loose,
                        bool is_cleared)
{
    const StageContext *context = silk->context;
    const Array *written = &context->outputs[0].points;
    Writing writing = {frame_store_leave_check(context->store, written),
                       .steps = silk->progress.owes_step,
                       .writes = true,
                       .has_torn = torn != NULL,
                       .is_cleared = is_cleared,
                       .streams = written->count > MOST_CACHED_POINTS};
    int run = device_has_vector_items(context->device) ? COPIED_NUMBERS : 3;
    writing.check.numbers = 3 * (int64_t)kept;
    launch_silk_write_points(context->device, (int)((writing.check.numbers + run - 1) / run),
                             writing, run, silk->points, points, context->store->faults);
    launch_between(silk, silk->progress.owed_step, silk->threads.first_lazy, silk->table->count,
                   writing,
                   (FrameBuffers){points, torn ? torn : silk->torn, loose ? loose : silk->torn});
    silk->progress.owes_step = false;
}
