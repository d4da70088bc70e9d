/* Exercises what the same bytes depend on: rounding of division and roots, no fused multiply-add,
 * and denormals. Each item folds its results' bits into one number. */
#include "lib/random.h"

FUNC uint32_t fold(uint32_t hash, float value)
{
    return random_key(hash, bits_from_f(value));
}

KERNEL self_test(int item, int rounds, float tiny, GLOBAL uint32_t *hashes, GLOBAL float *roots)
{
    uint32_t hash = 0, key = random_key(1, (uint32_t)item);
    for (int i = 0; i < rounds; i++) {
        float a = 0.5f + random_unit(key, (uint32_t)(2 * i));
        float b = 0.5f + random_unit(key, (uint32_t)(2 * i + 1));
        hash = fold(hash, a * b - 1);
        hash = fold(hash, sqrt_f(a) / b);
        hash = fold(hash, sin_f(9 * a) * exp_f(b));
    }
    hashes[item] = fold(hash, (float)(item + 1) * tiny * 1e-9f);
    roots[item] = sqrt_f((float)item);
}
