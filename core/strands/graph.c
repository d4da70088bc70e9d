#include "strands/graph.h"

int32_t *sets_new(Arena *arena, int count)
{
    int32_t *sets = ARENA_ARRAY(arena, int32_t, count);
    for (int i = 0; sets && i < count; i++)
        sets[i] = i;
    return sets;
}

int sets_find(int32_t *sets, int member)
{
    while (sets[member] != member) {
        sets[member] = sets[sets[member]];
        member = sets[member];
    }
    return member;
}

void sets_join(int32_t *sets, int a, int b)
{
    a = sets_find(sets, a);
    b = sets_find(sets, b);
    sets[a > b ? a : b] = a > b ? b : a;
}

bool group_by_key(const int32_t *keys, int count, int key_count, Arena *arena, IndexLists *groups,
                  Error *error)
{
    int32_t *offsets = ARENA_ARRAY(arena, int32_t, (size_t)key_count + 2);
    int32_t *members = ARENA_ARRAY(arena, int32_t, count);
    if (!arena_ok(arena, error))
        return false;
    for (int i = 0; i < count; i++)
        if (keys[i] >= 0)
            offsets[keys[i] + 2]++;
    for (int key = 0; key < key_count; key++)
        offsets[key + 2] += offsets[key + 1];
    for (int i = 0; i < count; i++)
        if (keys[i] >= 0)
            members[offsets[keys[i] + 1]++] = i;
    *groups = (IndexLists){key_count, offsets, members};
    return true;
}
