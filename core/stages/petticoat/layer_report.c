#include "stages/petticoat/layer_report.h"

enum { MOST_ROWS = 1000, MOST_LISTED_POINTS = 200 };

static void measure_areas(LayerReport *report)
{
    const Surface *surface = report->surface;
    for (int i = 0; i < 3 * surface->triangle_count; i += 3) {
        const int32_t *corners = surface->triangles + i;
        Vec3 a = vec3_load(surface->rest, corners[0]);
        Vec3 ab = vec3_scale(vec3_sub(vec3_load(surface->rest, corners[1]), a), surface->scale);
        Vec3 ac = vec3_scale(vec3_sub(vec3_load(surface->rest, corners[2]), a), surface->scale);
        float area = vec3_length(vec3_cross(ab, ac));
        for (int k = 0; k < 3; k++)
            report->areas[corners[k]] += report->mesh->is_lined[corners[k]] ? area : 0;
    }
}

bool layer_report_open(const StageContext *context, const Surface *surface, const Chart *chart,
                       const LayerMesh *mesh, Ruffling ruffling, bool is_checked,
                       LayerReport *report, Error *error)
{
    *report = (LayerReport){context->report,
                            surface,
                            mesh,
                            is_checked,
                            ARENA_ARRAY(context->scratch, float, surface->point_count),
                            ARENA_ARRAY(context->scratch, float, surface->point_count)};
    if (!arena_ok(context->scratch, error))
        return false;
    measure_areas(report);
    for (int layer = 0; layer < mesh->layer_count; layer++)
        for (int point = 0; point < surface->point_count; point++)
            if (chart->down[point] >= mesh->extents[layer].top &&
                chart->down[point] <= mesh->extents[layer].bottom)
                report->reaches[point] = ruffling.outermost + (float)layer * ruffling.spacing;
    report_number(report->report, "waist_points", chart->waist_points);
    report_number(report->report, "hem_points", chart->hem_points);
    report_flag(report->report, "checked", is_checked);
    report_list(report->report, "problems");
    return true;
}

typedef struct {
    int count;
    double first[MOST_LISTED_POINTS];
} PointList;

static void list_point(PointList *list, int point)
{
    if (list->count < MOST_LISTED_POINTS)
        list->first[list->count] = point;
    list->count++;
}

static void add_row(LayerReport *report, double frame, Crossings left, const PointList *closed,
                    const PointList *pierced)
{
    Report *row = report_row(report->report, "problems");
    report_number(row, "frame", frame);
    if (report->is_checked) {
        report_number(row, "garment_crossings", left.with_garment);
        report_number(row, "body_crossings", left.with_body);
        report_number(row, "layer_crossings", left.with_layers);
        report_number(row, "pierced_count", pierced->count);
        report_numbers(row, "pierced_points", pierced->first,
                       min_i(pierced->count, MOST_LISTED_POINTS));
    }
    report_number(row, "closed_count", closed->count);
    report_numbers(row, "closed_points", closed->first, min_i(closed->count, MOST_LISTED_POINTS));
}

void layer_report_frame(LayerReport *report, double frame, const float *radii, const float *depths,
                        const uint8_t *pierced, Outcome outcome)
{
    PointList closed_list = {0}, pierced_list = {0};
    float closed = 2 * closed_depth(report->surface);
    double gap = 0, filled = 0;
    for (int point = 0; point < report->surface->point_count; point++) {
        if (!report->mesh->is_lined[point])
            continue;
        gap += (double)report->areas[point] * max_f(radii[point], depths[point] / 2);
        filled += (double)report->areas[point] * report->reaches[point] * depths[point];
        if (depths[point] <= closed)
            list_point(&closed_list, point);
        if (pierced && pierced[point])
            list_point(&pierced_list, point);
    }
    report->gap += 2 * gap;
    report->filled += filled;
    report_worst(report->report, "max_closed_points", closed_list.count, frame);
    double left = crossings_total(outcome.left);
    if (report->is_checked) {
        report_worst(report->report, "max_crossings", left, frame);
        report_worst(report->report, "max_pierced_points", pierced_list.count, frame);
    }
    report->crossings += left;
    report->crossing_frames += left > 0;
    report->pierced_frames += pierced_list.count > 0;
    if ((left > 0 || closed_list.count > 0 || pierced_list.count > 0) &&
        report->problem_frames++ < MOST_ROWS)
        add_row(report, frame, outcome.left, &closed_list, &pierced_list);
}

void layer_report_close(const LayerReport *report)
{
    report_number(report->report, "gap_filled", report->gap > 0 ? report->filled / report->gap : 0);
    report_number(report->report, "problem_frames", report->problem_frames);
    if (report->is_checked)
        report_number(report->report, "crossings", report->crossings);
    if (report->pierced_frames)
        report_warn(report->report,
                    "the body comes through the garment in %d of the frames, and the layers close "
                    "up there: see `problems`",
                    report->pierced_frames);
    if (report->crossing_frames)
        report_warn(report->report,
                    "layers still cross something in %d of the frames, as they must where the "
                    "garment crosses itself or the body: see `problems`",
                    report->crossing_frames);
    if (report->problem_frames && !report->pierced_frames && !report->crossing_frames)
        report_warn(report->report,
                    "the layers close up for lack of room in %d of the frames: see `problems`",
                    report->problem_frames);
}
