/* Puts a network's spans in batches, as kernels/strands/tables.h describes, and numbers the
 * junctions between them. */
#pragma once

#include "strands/junction_plan.h"
#include "strands/network.h"
#include "strands/tables.h"

/* Lanes left over in a batch repeat its last span, so kernels need no masks. They do not
 * collide, and nothing reads their results. */
typedef struct {
    int width, batch_count, span_count, slot_count;
    int lanes; /* in one of a kernel's items */
    SpanBatch *batches;
    bool *used;                       /* by span: not a repeat */
    int32_t *end_junctions;           /* by 2 * span + side */
    IndexLists junction_ends;         /* of the spans that are used */
    int32_t *slot_nodes, *slot_edges; /* a span's last slot has edge -1 */
    int32_t *node_slots, *edge_slots;
    int32_t *node_junctions; /* -1 within a span */
    int junction_count;
} Layout;

bool layout_build(const StrandNetwork *given, const Network *network, const Shot *shot,
                  Device *device, Arena *arena, Layout *layout, Junctions *junctions, Error *error);

static inline int layout_end_slot(const Layout *layout, int span, int side)
{
    SpanBatch batch = layout->batches[span / layout->width];
    return (batch.first_row + side * batch.edges) * layout->width + span % layout->width;
}
