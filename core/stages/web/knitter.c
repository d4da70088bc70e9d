/* The first generations are too small to fill a device, but each thread's work is bounded, and all
 * of them together are a small share of the threads. */
#include "stages/web/knitter.h"

#include "lib/maths_double.h"
#include "stages/web/sheets.h"
#include "web_knit_kernels.h"

/* Keeps a launch well under a display watchdog. */
enum { LARGEST_LAUNCH = 1 << 17 };

static bool upload_collider(const StageContext *context, int port, DeviceCollider *copy,
                            Error *error)
{
    Collider collider;
    return collider_build(context->inputs[port], context->shot->rest_frame, context->scratch,
                          &collider, error) &&
           collider_to_device(&collider, context->device, context->scratch, copy, error);
}

static bool upload(Knitter *knitter, Error *error)
{
    StageContext *context = knitter->context;
    Addition *addition = &knitter->addition;
    Device *device = context->device;
    float *tips = knitter->knitting.has_tips
                      ? addition_attribute(addition, DOMAIN_CURVE, "tip", VALUE_FLOAT, 3)
                      : NULL;
    knitter->widths = ARENA_ARRAY(context->scratch, float, knitter->web_count);
    if (!sheets_find(addition, &knitter->sheets, error) ||
        !upload_collider(context, KNIT_COLLIDER, &knitter->collider, error) ||
        !upload_collider(context, KNIT_KEEP_CLEAR, &knitter->keep_clear, error))
        return false;
    size_t per_thread = (size_t)addition->count * sizeof(float);
    knitter->share_buffer =
        device_input(device, knitter->shares, (size_t)knitter->share_count * sizeof(uint32_t));
    knitter->turn_buffer = device_input(device, knitter->turns,
                                        (size_t)knitter->knitting.round_size * sizeof(int32_t));
    knitter->tips =
        tips ? device_output(device, tips, 3 * per_thread) : device_scratch(device, sizeof(Vec3));
    knitter->points = device_output(device, addition->points,
                                    array_sample_size(&addition->web.points) * sizeof(float));
    device_upload_part(device, knitter->points, 0,
                       array_sample_size(&addition->given->points) * sizeof(float));
    knitter->sheet_buffer = device_output(device, knitter->sheets,
                                          (size_t)addition->web.curves.count * sizeof(int32_t));
    device_upload_part(device, knitter->sheet_buffer, 0,
                       (size_t)addition->given->curves.count * sizeof(int32_t));
    knitter->parent_buffer = device_output(device, addition->parents, 2 * per_thread);
    knitter->parent_u = device_output(device, addition->parent_u, 2 * per_thread);
    knitter->sags = device_output(device, addition->sags, per_thread);
    return true;
}

/* Every web's segments and their tree, end to end. */
typedef struct {
    const Knitter *knitter;
    int32_t *offsets, *triangles;
    Segments segments;
    BvhForest trees;
} Forest;

static void list_segments(void *data, int begin, int end)
{
    const Forest *forest = data;
    for (int at = begin, web = 0; at < end; at++) {
        while (at >= forest->offsets[web + 1])
            web++;
        Segment segment = forest->knitter->parents[web].items[at - forest->offsets[web]];
        forest->segments.items[at] = segment;
        segment_triangle(&forest->knitter->addition.web.curves, segment,
                         forest->triangles + 3 * (size_t)at);
    }
}

static bool plant_forest(Knitter *knitter, Forest *forest, Error *error)
{
    Arena *scratch = knitter->context->scratch;
    Device *device = knitter->context->device;
    *forest = (Forest){knitter, ARENA_ARRAY(scratch, int32_t, knitter->web_count + 1)};
    for (int web = 0; forest->offsets && web < knitter->web_count; web++)
        forest->offsets[web + 1] = forest->segments.count += knitter->parents[web].count;
    forest->segments.items = ARENA_UNFILLED(scratch, Segment, forest->segments.count);
    forest->triangles = ARENA_UNFILLED(scratch, int32_t, 3 * (size_t)forest->segments.count);
    if (!arena_ok(scratch, error))
        return false;
    device_parallel_for(device, forest->segments.count, list_segments, forest);
    if (!bvh_build_forest(device, forest->triangles, forest->offsets, knitter->web_count,
                          knitter->addition.points, scratch, &forest->trees, error))
        return false;
    for (int web = 0; web < knitter->web_count; web++) {
        const BvhTree *tree = &forest->trees.trees[web];
        knitter->webs[web].first_segment = forest->offsets[web];
        knitter->webs[web].first_node = (int32_t)(tree->nodes - forest->trees.nodes);
        knitter->webs[web].first_leaf = (int32_t)(tree->leaves - forest->trees.leaves);
    }
    return true;
}

static void launch_generation(Knitter *knitter, const Forest *forest, int size)
{
    Device *device = knitter->context->device;
    const IndexLists *curves = &knitter->addition.web.curves;
    const BvhForest *tree = &forest->trees;
    Knitting part = knitter->knitting;
    int known = knitter->addition.given->curves.count + part.first_thread;
    size_t count = (size_t)knitter->web_count;
    Buffer *webs = device_input(device, knitter->webs, count * sizeof(WebKnitting));
    Buffer *levels = device_input(device, knitter->levels, count * MAX_GENERATIONS * sizeof(Level));
    Buffer *segments = device_input(device, forest->segments.items,
                                    (size_t)forest->segments.count * sizeof(Segment));
    Buffer *offsets = device_input(device, curves->offsets, ((size_t)known + 1) * sizeof(int32_t));
    Buffer *indices =
        device_input(device, curves->indices, (size_t)curves->offsets[known] * sizeof(int32_t));
    Buffer *nodes = device_input(device, tree->nodes, (size_t)tree->node_count * sizeof(BvhNode));
    Buffer *leaves = device_input(device, tree->leaves, (size_t)tree->leaf_count * sizeof(BvhLeaf));
    part.size = size;
    part.rounds = (size - 1) / part.round_size + 1;
    for (int items = part.rounds * part.round_size; part.first_item < items;
         part.first_item += LARGEST_LAUNCH)
        launch_knit_threads(
            device, min_i(items - part.first_item, LARGEST_LAUNCH), part, webs,
            knitter->turn_buffer, levels, knitter->share_buffer, segments, offsets, indices, nodes,
            leaves, knitter->collider.nodes, knitter->collider.leaves, knitter->keep_clear.nodes,
            knitter->keep_clear.leaves, knitter->points, knitter->sheet_buffer,
            knitter->parent_buffer, knitter->parent_u, knitter->sags, knitter->tips);
}

static bool knit_generation(Knitter *knitter, int size, Error *error)
{
    StageContext *context = knitter->context;
    const Knitting *knitting = &knitter->knitting;
    ArenaMark mark = arena_mark(context->scratch);
    Buffer *buffers = device_mark(context->device);
    Forest forest;
    if (!plant_forest(knitter, &forest, error))
        return false;
    launch_generation(knitter, &forest, size);
    if (!device_download_part(
            context->device, knitter->points, (size_t)knitting->first_point * sizeof(Vec3),
            (size_t)size * (size_t)(knitting->segments + 1) * sizeof(Vec3), error))
        return false;
    device_release(context->device, buffers);
    arena_release(context->scratch, mark);
    return true;
}

typedef struct {
    const Knitter *knitter;
    int generation;
} Labelling;

static void label_threads(void *data, int begin, int end)
{
    const Labelling *labelling = data;
    const Knitter *knitter = labelling->knitter;
    const Addition *addition = &knitter->addition;
    int first = knitter->knitting.first_thread, points = addition->segments + 1;
    for (int thread = first + begin; thread < first + end; thread++) {
        float width = knitter->widths[knitter->turns[thread % knitter->knitting.round_size]];
        addition->generations[thread] = labelling->generation;
        for (int point = thread * points; point < (thread + 1) * points; point++)
            addition->widths[point] = width;
    }
}

static void label_generation(Knitter *knitter, int size)
{
    int generation = knitter->addition.generation + knitter->knitting.level_count - 1;
    for (int web = 0; web < knitter->web_count; web++) {
        const KnitStyle *style = &knitter->styles[web];
        knitter->widths[web] = knitter->parents[web].count
                                   ? (float)(style->width * pow_d(style->thinning, generation))
                                   : 0;
    }
    device_parallel_for(knitter->context->device, size, label_threads,
                        &(Labelling){knitter, generation});
}

/* The generation just knitted joins the parents. Its weight grows more slowly than its length, so
 * that new threads keep starting all over the web and not only where it is thick. */
static bool add_level(Knitter *knitter, int size, Error *error)
{
    const KnitSettings *settings = knitter->context->params;
    Knitting *knitting = &knitter->knitting;
    int rounds = size / knitting->round_size;
    for (int web = 0; web < knitter->web_count; web++) {
        WebKnitting *own = &knitter->webs[web];
        Level *level = &knitter->levels[web * MAX_GENERATIONS + knitting->level_count];
        *level = (Level){.first = knitter->parents[web].count,
                         .count = rounds * own->turns * knitting->segments,
                         .longest = own->reach / (float)knitting->segments,
                         .weight = level[-1].weight + 0.5f * (float)(knitting->level_count + 1)};
        own->reach *= (float)settings->shrink;
    }
    for (int thread = knitting->first_thread; thread < knitting->first_thread + size; thread++)
        segments_add_curve(&knitter->parents[knitter->turns[thread % knitting->round_size]],
                           &knitter->addition.web.curves, knitting->given_curves + thread,
                           knitter->context->scratch);
    knitting->level_count++;
    knitting->first_thread += size;
    knitting->first_point += size * (knitting->segments + 1);
    return arena_ok(knitter->context->scratch, error);
}

/* The first generations decide where the sheets are, and are few enough to be choosy. */
static int count_choices(int generation)
{
    return generation <= 6 ? 4 : 2;
}

static bool knit(Knitter *knitter, Error *error)
{
    const KnitSettings *settings = knitter->context->params;
    Device *device = knitter->context->device;
    int left = settings->count, size = knitter->knitting.round_size;
    for (; left > 0; size *= 2) {
        size = knitter->knitting.level_count < settings->generations ? min_i(size, left) : left;
        left -= size;
        knitter->knitting.choices = count_choices(knitter->knitting.level_count);
        label_generation(knitter, size);
        if (!knit_generation(knitter, size, error) || (left && !add_level(knitter, size, error)))
            return false;
        stage_progress(knitter->context, 1 - (double)left / settings->count);
    }
    device_download_later(device, knitter->parent_buffer);
    device_download_later(device, knitter->parent_u);
    if (knitter->knitting.has_tips)
        device_download_later(device, knitter->tips);
    return device_download(device, knitter->sags, error);
}

bool knitter_run(Knitter *knitter, Error *error)
{
    Buffer *buffers = device_mark(knitter->context->device);
    if (!upload(knitter, error) || !knit(knitter, error))
        return false;
    device_release(knitter->context->device, buffers);
    return true;
}
