/* A sheet is a group of base curves that are joined away from their pins, with the threads that
 * hang from them. Knitting keeps mostly within one, so that sheets which overlap stay apart. */
#pragma once

#include "stages/web/addition.h"

/* By curve, with room for the new threads: a number for its sheet, or -1 for a lone curve, which
 * may be knitted to any. */
bool sheets_find(const Addition *addition, int32_t **sheets, Error *error);
