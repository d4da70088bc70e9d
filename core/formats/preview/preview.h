/* A picture of a result, as PNG. */
#pragma once

#include "base/param.h"
#include "formats/writers.h"

typedef enum {
    VIEW_ANGLED,
    VIEW_FRONT,
    VIEW_BACK,
    VIEW_LEFT,
    VIEW_RIGHT,
    VIEW_ABOVE,
    VIEW_BELOW,
} View;

typedef struct {
    NumberList size;
    int view;
    double azimuth, elevation;
    double zoom;
    double center[3];
    const char *color;
    double color_range[2];
    double thickness;
    int section; /* an axis */
    double section_at;
    bool context;
    const char *see_through;
    bool labels;
} PreviewOptions;

extern const Param preview_options[];

Writer preview_write;
