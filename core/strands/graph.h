/* Small tools for graphs of numbered nodes. */
#pragma once

#include "geometry/geometry.h"

/* Disjoint sets, each named by its least member. Check arena_ok(). */
int32_t *sets_new(Arena *arena, int count);
int sets_find(int32_t *sets, int member);
void sets_join(int32_t *sets, int a, int b);

/* List k holds, in order, each i whose keys[i] is k; negative keys are left out. */
bool group_by_key(const int32_t *keys, int count, int key_count, Arena *arena, IndexLists *groups,
                  Error *error);

/* The same, into lists that have room. */
void group_in_place(const int32_t *keys, int count, IndexLists *groups);
