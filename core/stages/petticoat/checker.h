/* Finds where the layers' own triangles cross the garment, the body or each other, on a device. */
#pragma once

#include "petticoat/repair.h"
#include "stages/petticoat/leaf_links.h"
#include "stages/petticoat/placer.h"

typedef struct {
    Placer *placer; /* NULL until it is open */
    DeviceCollider garment, *body;
    BvhTree tree; /* of the layers */
    Allowances allowances;
    Blocks blocks;
    LeafLinks links;
    Buffer *in_pattern; /* for each lane of each leaf, the pattern's triangle */
    Buffer *points, *nodes, *leaves, *chosen, *crossings, *sums, *blames;
    Buffer *status_buffer;
    RepairStatus status; /* its host side */
    int32_t *tangles;    /* for each leaf of the garment */
    Buffer *tangle_buffer, *all_chosen;
} Checker;

/* Poses the placer at the rest frame. The checker must stay where it is. */
bool checker_open(const StageContext *context, Placer *placer, DeviceCollider *body,
                  Checker *checker, Error *error);
void checker_twin(const Checker *checker, Placer *placer, DeviceCollider *body, Arena *arena,
                  Checker *twin);

/* Follows the placer's pose, with a status of no crossings. */
void checker_start(Checker *checker);

/* These queue a check: of the triangles in the shell's `doubts`, and then of
 * those that crossed or have moved since. The body must be posed. */
void checker_check_doubted(const Checker *checker, Buffer *depths, Buffer *doubts);
void checker_check_moved(const Checker *checker, Buffer *depths);

/* The pairs of the garment's own triangles that cross at the placer's pose. It waits. */
bool checker_count_tangles(Checker *checker, int64_t *count, Error *error);
