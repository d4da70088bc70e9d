#include "formats/preview/preview.h"

static const char *const view_names[] = {"angled", "front", "back",  "left",
                                         "right",  "above", "below", NULL};
static const char *const axis_names[] = {"x", "y", "z", NULL};

const Param preview_options[] = {
    {PARAM(PreviewOptions, size, PARAM_LIST), .whole = true, .min = 16, .max = 4096, .max_count = 2,
     .help = "png: the width in pixels, or width,height. By default 1024,768."},
    {PARAM(PreviewOptions, view, PARAM_CHOICE), .choices = view_names,
     .automatic = "angled, or facing the section",
     .help = "png: where the camera is. The front is +z with y up, and -y with z up."},
    {PARAM(PreviewOptions, azimuth, PARAM_NUMBER), .unit = UNIT_DEGREES, .min = -360, .max = 360,
     .automatic = "the view's", .help = "png: the camera's angle from the front, towards +x."},
    {PARAM(PreviewOptions, elevation, PARAM_NUMBER), .unit = UNIT_DEGREES, .min = -90, .max = 90,
     .automatic = "the view's", .help = "png: the camera's angle above the horizon."},
    {PARAM(PreviewOptions, zoom, PARAM_NUMBER), .initial = {1}, .min = 0.01, .max = 10000,
     .help = "png: magnification; at 1 the whole result fits."},
    {PARAM(PreviewOptions, center, PARAM_VECTOR), .unit = UNIT_LENGTH,
     .automatic = "the middle of the result", .help = "png: the point x,y,z to look at."},
    {PARAM(PreviewOptions, color, PARAM_TEXT),
     .help = "png: an attribute to colour by, or none for materials alone. By default stretch, "
             "layer, dust and a packed radius are shown."},
    {PARAM(PreviewOptions, color_range, PARAM_VECTOR), .width = 2,
     .automatic = "the attribute's range over the frames drawn",
     .help = "png: the values low,high at the ends of the colour scale."},
    {PARAM(PreviewOptions, thickness, PARAM_NUMBER), .min = 0, .above_min = true, .max = 10000,
     .automatic = "true widths, but threads too fine to see are strengthened",
     .help = "png: multiplies the widths of curves; 1 draws them exactly."},
    {PARAM(PreviewOptions, section, PARAM_CHOICE), .choices = axis_names, .automatic = "no section",
     .help = "png: cuts across this axis, and draws the contours of meshes there."},
    {PARAM(PreviewOptions, section_at, PARAM_NUMBER), .unit = UNIT_LENGTH,
     .automatic = "the middle of the result", .help = "png: where the section cuts its axis."},
    {PARAM(PreviewOptions, context, PARAM_FLAG), .initial = {1},
     .help = "png: whether to draw the job's inputs, muted."},
    {PARAM(PreviewOptions, see_through, PARAM_TEXT),
     .help = "png: the geometries to draw as veils, with commas between them, or none. By "
             "default, those that would hide the result."},
    {PARAM(PreviewOptions, labels, PARAM_FLAG), .initial = {1},
     .help = "png: whether to write frame numbers and the colour scale."},
    {0},
};
