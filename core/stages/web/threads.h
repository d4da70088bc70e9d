/* A web is base curves (generation 0) followed by knitted threads, generation by generation. Each
 * thread has points of its own, in order after the base's, and records where its ends are tied, so
 * only the base curves need ever be simulated. */
#pragma once

#include "stages/stage.h"

/* clang-format off */
#define THREAD_ATTRIBUTES(is_written)                                                              \
    {"generation", "curves", DOMAIN_CURVE, VALUE_INT, 1, true, is_written,                         \
     "0 for a base curve. A knitted thread hangs from curves of lower generations."},              \
    {"parents", "curves", DOMAIN_CURVE, VALUE_INT, 2, true, is_written,                            \
     "The curves that a thread's first and last points are tied to; -1 for none."},                \
    {"parent_u", "curves", DOMAIN_CURVE, VALUE_FLOAT, 2, true, is_written,                         \
     "Where on them, from 0 to 1, with an equal share for each segment."},                         \
    {"sag", "curves", DOMAIN_CURVE, VALUE_FLOAT, 1, true, is_written,                              \
     "How far a thread's middle hangs below its chord, as a share of its level span."},            \
    {"catenary", "curves", DOMAIN_CURVE, VALUE_INT, 1, true, is_written,                           \
     "If present, 1 where a thread is an exact catenary and not a parabola."},                     \
    {"tip", "curves", DOMAIN_CURVE, VALUE_FLOAT, 3, true, is_written,                              \
     "For a thread with one parent, the step from its first point to its last."},                  \
    {"loose", "curves", DOMAIN_CURVE, VALUE_INT, 1, false, true,                                   \
     "In a shot where something breaks: 1 once a thread's first end has let go, 2 its last, 3 "    \
     "both."}
/* clang-format on */

/* Runs `simulate`, a stage's own function, on the base curves of input 0 alone, then hangs the
 * knitted threads from what it wrote to output 0. Say `may_tear` if it might write `torn`. */
bool threads_follow(StageContext *context, bool may_tear,
                    bool (*simulate)(StageContext *context, Error *error), Error *error);

/* Counts the base curves of input 0 and their points, and refuses threads that are out of order or
 * tied to nothing. */
bool threads_count_base(const StageContext *context, int *curves, int *points, Error *error);

/* `web` starts with the curves and points of `carrier`. This gives it new points: the carrier's,
 * then the remaining threads hung from those, keyed at the context's frames if the carrier moves.
 *
 * After a pin's `release`, or once any point is `torn`, threads let go where their segment is gone
 * or they are pulled well past their span in `rest_points`, and stay loose. That is decided at each
 * whole frame from `first_frame` on, so the carrier must then be known at all of those. */
bool threads_hang(StageContext *context, const Geometry *carrier, const float *rest_points,
                  int first_frame, Geometry *web, Error *error);

/* The first whole frame at which a pin has let go or a point is torn; infinity for none. */
double threads_first_break(const Geometry *web, const Shot *shot);
