/* Our time over the last release's, on the same request. */
#pragma once

#include "bench/bench.h"

typedef struct {
    const char *work, *request;
    const char *kind; /* the stages to time; NULL means all, and "job" the checks round them too */
    const Scene *given; /* may be NULL */
    /* Or the inputs are what each version makes of this: one geometry, or all for NULL. */
    const char *first_request, *first_geometry;
    double target; /* on one thread; 1 unless stated, as it is on two */
    int rounds;    /* the fewest; 2 unless stated */
} ReleaseRace;

/* Does nothing unless ROPEWALK_RELEASE names the release's build folder, with timer.c in it. With
 * ROPEWALK_RACE, it runs only the races with that in their name, and then ends the program. */
void race_release(const ReleaseRace *races, int count);
