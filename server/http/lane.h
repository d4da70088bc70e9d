/* Threads on which a request's steps may block. Each kind of work has its own, so that a flood of
 * one kind does not delay another. */
#pragma once

#include "http/request.h"

/* Threads start as they are needed. */
Lane *lane_new(const char *name, int max_threads);

/* Runs `step` there, in order of arrival. */
void lane_pass(Lane *lane, Request *request, Step *step);
void lane_free(Lane *lane);
