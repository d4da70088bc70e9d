/* What the shell's kernels share with the host. */
#pragma once

#include "lib/maths.h"
#include "petticoat/crossings.h"

/* Beside each leaf of the shell's trees. The sets are of its lanes. */
typedef struct {
    int32_t roots[3][8]; /* the garment point that each corner is, or hangs from */
    int32_t lined;       /* layers lie in these prisms */
    int32_t bordering;   /* not lined, but they share a point with one that is */
    int32_t falling;     /* past the hem */
    int32_t rim;         /* lined, with a side that no other lined prism shares */
    int32_t padding[4];
} ShellLeaf;

/* A leaf's verdict starts like a blame, with the prisms that are to be lowered or closed. Bits from
 * DOUBT_SHIFT are for those that prove nothing about their layers. */
enum { VERDICT_BLAME = 255, DOUBT_SHIFT = 16, VERDICT_NEAR_BODY = 1 << 24 };

typedef struct {
    int32_t goes_on;  /* a prism is to be lowered */
    int32_t is_clear; /* none is */
    int32_t is_near_body;
    int32_t has_doubts; /* some layer triangles must be checked themselves */
} ShellStatus;

/* What a test takes: every prism; those that moved since the last test; or those that moved since
 * an earlier one of the same pose, and the rim, whose sides no test of another prism sees. */
enum { TEST_ALL, TEST_MOVED, TEST_AGAIN };

typedef struct {
    float scale;
    int32_t allowance, body_allowance; /* of leaves that one search may meet */
} ShellRules;

typedef struct {
    Vec3 up;
    float least; /* of depth */
} FallRules;
