#include "strands/layout.h"

#include "strands/graph.h"

#define REGIONS 64

/* On a GPU a batch is as wide as the work-items that read memory together. */
static bool allocate(const IndexLists *by_length, const Network *network, Arena *arena,
                     Layout *layout, Error *error)
{
    for (int edges = 1; edges <= SPAN_MAX_EDGES; edges++) {
        int batches = (index_list_length(by_length, edges) + layout->width - 1) / layout->width;
        layout->batch_count += batches;
        layout->slot_count += batches * (edges + 1) * layout->width;
    }
    layout->span_count = layout->batch_count * layout->width;
    layout->batches = ARENA_ARRAY(arena, SpanBatch, layout->batch_count);
    layout->used = ARENA_ARRAY(arena, bool, layout->span_count);
    layout->end_junctions = ARENA_ARRAY(arena, int32_t, 2 * (size_t)layout->span_count);
    layout->slot_nodes = ARENA_UNFILLED(arena, int32_t, layout->slot_count);
    layout->slot_edges = ARENA_UNFILLED(arena, int32_t, layout->slot_count);
    layout->node_slots = ARENA_ARRAY(arena, int32_t, network->node_count);
    layout->edge_slots = ARENA_UNFILLED(arena, int32_t, network->edge_count);
    return arena_ok(arena, error);
}

/* The ends are nodes until list_ends() renames them. It also gives each junction one of its slots.
 */
static void place_span(const Network *network, NetworkSpan span, int place, Layout *layout)
{
    const NetworkStep *steps = network->steps + span.first;
    int width = layout->width,
        slot = layout->batches[place / width].first_row * width + place % width;
    layout->end_junctions[2 * place] = steps[0].node;
    layout->end_junctions[2 * place + 1] = steps[span.edge_count].node;
    for (int i = 0; i <= span.edge_count; i++, slot += width) {
        layout->slot_nodes[slot] = steps[i].node;
        layout->slot_edges[slot] = i < span.edge_count ? steps[i].edge : -1;
        if (!layout->used[place])
            continue;
        if (i > 0 && i < span.edge_count)
            layout->node_slots[steps[i].node] = slot;
        if (i < span.edge_count)
            layout->edge_slots[steps[i].edge] = slot;
    }
}

typedef struct {
    const Network *network;
    const int32_t *spans; /* by place */
    Layout *layout;
} Placing;

static void place_spans(void *data, int begin, int end)
{
    const Placing *placing = data;
    for (int place = begin; place < end; place++)
        place_span(placing->network, placing->network->spans[placing->spans[place]], place,
                   placing->layout);
}

static int span_end(const Network *network, int end)
{
    NetworkSpan span = network->spans[end / 2];
    return network->steps[span.first + (end % 2 ? span.edge_count : 0)].node;
}

/* Within a length, spans go by regions of the junctions' order. A thread then condenses much the
 * same part of the network as it factors. */
static int span_key(const Network *network, int span, int movable, const Layout *layout)
{
    int64_t junction = min_i(layout->node_junctions[span_end(network, 2 * span)],
                             layout->node_junctions[span_end(network, 2 * span + 1)]);
    return REGIONS * network->spans[span].edge_count +
           (junction < movable ? (int)(REGIONS * junction / movable) : 0);
}

static bool batch_spans(const Network *network, int movable, Device *device, Arena *arena,
                        Layout *layout, Error *error)
{
    IndexLists by_length;
    int32_t *keys = ARENA_UNFILLED(arena, int32_t, network->span_count);
    for (int i = 0; keys && i < network->span_count; i++)
        keys[i] = span_key(network, i, movable, layout);
    if (!group_by_key(keys, network->span_count, REGIONS * (SPAN_MAX_EDGES + 1), arena, &by_length,
                      error))
        return false;
    by_length.count /= REGIONS;
    for (int edges = 0; edges <= by_length.count; edges++)
        by_length.offsets[edges] = by_length.offsets[REGIONS * edges];
    if (!allocate(&by_length, network, arena, layout, error))
        return false;
    int32_t *spans = ARENA_UNFILLED(arena, int32_t, layout->span_count);
    if (!arena_ok(arena, error))
        return false;
    int place = 0, row = 0;
    for (int edges = 1; edges <= SPAN_MAX_EDGES; edges++) {
        int count = index_list_length(&by_length, edges);
        for (int i = 0; i < count || place % layout->width; i++, place++) {
            if (place % layout->width == 0) {
                layout->batches[place / layout->width] = (SpanBatch){row, edges};
                row += edges + 1;
            }
            layout->used[place] = i < count;
            spans[place] = index_list(&by_length, edges)[min_i(i, count - 1)];
        }
    }
    device_parallel_for(device, layout->span_count, place_spans,
                        &(Placing){network, spans, layout});
    return true;
}

/* Pins that hold for the whole shot come last, and stay out of the factorisation. Returns how many
 * junctions come before them. */
static int number_junctions(const StrandNetwork *given, const Network *network, const Shot *shot,
                            Layout *layout)
{
    int movable = 0;
    for (int node = 0; node < network->node_count; node++)
        layout->node_junctions[node] = -1;
    for (int fixed = 0; fixed < 2; fixed++) {
        movable = layout->junction_count;
        for (int end = 0; end < 2 * network->span_count; end++) {
            int node = span_end(network, end), pin = network->node_pins[node];
            bool holds = pin >= 0 && network_release(given, pin) > shot->end;
            if (holds == fixed && layout->node_junctions[node] < 0)
                layout->node_junctions[node] = layout->junction_count++;
        }
    }
    return movable;
}

static bool order_junctions(const Network *network, const Layout *layout, int movable, Arena *arena,
                            Ordering *ordering, Error *error)
{
    int count = 2 * network->span_count;
    int32_t *ends = ARENA_ARRAY(arena, int32_t, count);
    if (!arena_ok(arena, error))
        return false;
    for (int end = 0; end < count; end++) {
        int own = layout->node_junctions[span_end(network, end)];
        int other = layout->node_junctions[span_end(network, end ^ 1)];
        ends[end] = own < movable && other < movable ? own : -1;
    }
    IndexLists graph;
    if (!group_by_key(ends, count, movable, arena, &graph, error))
        return false;
    for (int at = 0; at < index_lists_total(&graph); at++)
        graph.indices[at] = ends[graph.indices[at] ^ 1];
    return ordering_choose(&graph, arena, ordering, error);
}

static bool list_ends(Layout *layout, Arena *arena, Error *error)
{
    int count = 2 * layout->span_count;
    for (int end = 0; end < count; end++) {
        int span = end / 2, node = layout->end_junctions[end];
        layout->end_junctions[end] = layout->used[span] ? layout->node_junctions[node] : -1;
        if (layout->used[span])
            layout->node_slots[node] = layout_end_slot(layout, span, end % 2);
    }
    return group_by_key(layout->end_junctions, count, layout->junction_count, arena,
                        &layout->junction_ends, error);
}

bool layout_build(const StrandNetwork *given, const Network *network, const Shot *shot,
                  Device *device, Arena *arena, Layout *layout, Junctions *junctions, Error *error)
{
    bool has_vectors = device_has_vector_items(device);
    *layout = (Layout){.width = has_vectors ? VECTOR_BATCH_WIDTH : SCALAR_BATCH_WIDTH,
                       .lanes = has_vectors ? VECTOR_BATCH_WIDTH : 1};
    layout->node_junctions = ARENA_UNFILLED(arena, int32_t, network->node_count);
    if (!arena_ok(arena, error))
        return false;
    Ordering ordering;
    int movable = number_junctions(given, network, shot, layout);
    if (!order_junctions(network, layout, movable, arena, &ordering, error))
        return false;
    for (int node = 0; node < network->node_count; node++) {
        int32_t *junction = &layout->node_junctions[node];
        if (*junction >= 0 && *junction < movable)
            *junction = ordering.places[*junction];
    }
    if (!batch_spans(network, movable, device, arena, layout, error) ||
        !list_ends(layout, arena, error))
        return false;
    JunctionSpans spans = {&layout->junction_ends, layout->end_junctions};
    return junctions_plan(&ordering, &spans, device, arena, junctions, error);
}
