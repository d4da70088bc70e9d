#include "base/shot.h"

#include <stddef.h>

const char *const up_axis_names[] = {"y", "z", NULL};

/* Both subtract from zero rather than negate, which would make -0. */

void up_axis_from_y(UpAxis up, double vector[3])
{
    double y = vector[1];
    if (up == UP_Z) {
        vector[1] = 0 - vector[2];
        vector[2] = y;
    }
}

void up_axis_to_y(UpAxis up, double vector[3])
{
    double y = vector[1];
    if (up == UP_Z) {
        vector[1] = vector[2];
        vector[2] = 0 - y;
    }
}
