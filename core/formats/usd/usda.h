/* A result as a USD layer in text. */
#pragma once

#include "base/param.h"
#include "formats/writers.h"

typedef enum { INSTANCES_INSTANCER, INSTANCES_XFORMS } InstanceStyle;

typedef struct {
    int instances;
    bool velocities;
} UsdaOptions;

extern const Param usda_options[];

Writer usda_write;
