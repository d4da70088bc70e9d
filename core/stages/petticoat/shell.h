/* The shell is the space that the layers may take: a prism on each lined triangle of the garment,
 * and two under each edge of the hem. It is as coarse as the garment, however many and fine the
 * layers are.
 *
 * Where every prism is the right way out, and no floor, cap or part of the body enters any, the
 * shell does not overlap itself. Sheets that keep their order within it then cross nothing. */
#pragma once

#include "petticoat/shell.h"
#include "stages/petticoat/leaf_links.h"
#include "stages/petticoat/placer.h"

typedef struct {
    Buffer *points, *nodes, *leaves;
} ShellSide;

typedef struct {
    const Placer *placer;
    DeviceCollider *body;
    BvhTree tree; /* the shape of both sides */
    ShellSide floors, caps;
    LeafLinks links;
    ShellRules rules;
    FallRules fall_rules;
    float least_standoff;
    int fall_count; /* of the points that follow the garment's */
    Buffer *fall_roots, *leaves, *is_junction, *pattern, *rails;
    Buffer *chosen, *verdicts, *parts;
    Buffer *doubts; /* see repair_choose_doubted() */
    Buffer *status_buffer;
    ShellStatus status; /* its host side */
} Shell;

/* No sheet is nearer than `least_share` of the depth to the next, or to the garment. The shell must
 * stay where it is. */
bool shell_open(const StageContext *context, const Placer *placer, const Chart *chart,
                DeviceCollider *body, float least_share, Shell *shell, Error *error);
void shell_twin(const Shell *shell, const Placer *placer, DeviceCollider *body, Arena *arena,
                Shell *twin);

/* Queues a test at the placer's pose. `test` is TEST_ALL or TEST_MOVED. */
void shell_test(const Shell *shell, Buffer *depths, int test);

static inline size_t shell_verdict_bytes(const Shell *shell)
{
    return (size_t)shell->tree.leaf_count * sizeof(int32_t);
}

/* The same where tests of other depths ended in these verdicts, taking only what differs. */
void shell_test_again(const Shell *shell, Buffer *earlier_depths, Buffer *verdicts, Buffer *depths);

/* After a test, queues the search for layer triangles that must be checked themselves. */
void shell_find_doubts(const Shell *shell);
