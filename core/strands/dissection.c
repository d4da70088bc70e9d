#include "strands/dissection.h"

#include <math.h>

#define ROUNDS 40
#define SMALLEST_PIECE 24

typedef struct {
    const IndexLists *graph;
    uint8_t *stages;
    int32_t *queue, *levels;
    int64_t *seen, search;
    int count; /* reached by the last search */
} Search;

static void search_from(Search *search, int start)
{
    search->queue[0] = start;
    search->levels[start] = 0;
    search->seen[start] = ++search->search;
    search->count = 1;
    for (int at = 0; at < search->count; at++) {
        int node = search->queue[at];
        for (int i = 0; i < index_list_length(search->graph, node); i++) {
            int next = index_list(search->graph, node)[i];
            if (search->stages[next] || search->seen[next] == search->search)
                continue;
            search->seen[next] = search->search;
            search->levels[next] = search->levels[node] + 1;
            search->queue[search->count++] = next;
        }
    }
}

static bool leads_on(const Search *search, int node)
{
    for (int i = 0; i < index_list_length(search->graph, node); i++) {
        int next = index_list(search->graph, node)[i];
        if (!search->stages[next] && search->levels[next] > search->levels[node])
            return true;
    }
    return false;
}

/* The level whose cut is smallest for how evenly it parts the rest, or -1. */
static int best_level(const Search *search)
{
    int best = -1, cut = 0;
    double best_cost = INFINITY;
    for (int at = 0; at + 1 < search->count; at++) {
        int node = search->queue[at], level = search->levels[node];
        cut += leads_on(search, node);
        if (search->levels[search->queue[at + 1]] == level)
            continue;
        double balance = (double)(at + 1 - cut) * (search->count - at - 1);
        if (balance > 0 && cut / balance < best_cost) {
            best_cost = cut / balance;
            best = level;
        }
        cut = 0;
    }
    return best;
}

static bool cut_piece(Search *search, int start, uint8_t stage)
{
    search_from(search, start);
    if (search->count < SMALLEST_PIECE)
        return false;
    for (int pass = 0; pass < 2; pass++) /* towards one end of the piece's longest path */
        search_from(search, search->queue[search->count - 1]);
    int level = best_level(search);
    for (int at = 0; at < search->count; at++) {
        int node = search->queue[at];
        if (search->levels[node] == level && leads_on(search, node))
            search->stages[node] = stage;
    }
    return level >= 0;
}

bool dissect(const IndexLists *graph, Arena *arena, uint8_t *stages, Error *error)
{
    Search search = {
        .graph = graph,
        .queue = ARENA_ARRAY(arena, int32_t, graph->count),
        .levels = ARENA_ARRAY(arena, int32_t, graph->count),
        .seen = ARENA_ARRAY(arena, int64_t, graph->count),
    };
    search.stages = stages;
    if (!arena_ok(arena, error))
        return false;
    bool any_cut = true;
    for (uint8_t stage = ROUNDS; stage > 0 && any_cut; stage--) {
        int64_t earlier = search.search;
        any_cut = false;
        for (int node = 0; node < graph->count; node++)
            if (!stages[node] && search.seen[node] <= earlier)
                any_cut |= cut_piece(&search, node, stage);
    }
    return true;
}
