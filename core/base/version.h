#pragma once

#include "config.h" /* ROPEWALK_VERSION */

/* Raise this with any change to the bytes of any result: it is part of the key under which equal
 * jobs share one result, and farms compare it between nodes. */
#define SOLVER_VERSION 4
