/* Entry points that take arbitrary bytes, for libFuzzer and for the seeded replay. */
#pragma once

#include "job/export.h"

/* "job", each reader's format, and "export". Ends in NULL. */
extern const char *const fuzz_targets[];

/* Valid inputs, to start from. They last until the process ends. */
#define MAX_SEEDS 16
int fuzz_seeds(const char *target, Bytes seeds[MAX_SEEDS]);

/* Returns whether the input was accepted. Aborts if it gave an invalid geometry, or an error that
 * is not the caller's fault or has no readable message.
 *
 * For "export", a query is followed by a newline and a job. For "glb" and "safetensors", input that
 * starts with '{' is a document, a newline and the numbers, so that edits need not fix any length.
 */
bool fuzz_try(const char *target, Bytes input, Budget *budget, Error *error);

#define FUZZ_BUDGET ((Budget){.limit = 16 << 20})

/* Whole files from a document and its numbers. Check arena_ok(). */
Bytes pack_glb(Bytes document, Bytes numbers, Arena *arena);
Bytes pack_safetensors(Bytes document, Bytes numbers, Arena *arena);

/* Cuts "a=1&b=2" up in place, and returns the count. */
#define MAX_QUERY_PAIRS 16
int split_query(char *text, QueryPair *pairs);

/* Text in which ' stands for ". It lasts until the process ends. */
Bytes with_double_quotes(const char *text);

/* A strip of four points on two joints, of which the upper turns a quarter about z over one second,
 * under a node that moves it by 10 in x. A morph target lifts its last point by 1 in z meanwhile.
 */
Bytes skinned_glb_document(void);
Bytes skinned_glb_numbers(void);
