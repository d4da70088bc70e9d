#include "stages/petticoat/layer_report.h"

#include "petticoat_layers_kernels.h"

enum { MOST_ROWS = 1000 };

static void measure_areas(const Surface *surface, const uint8_t *is_lined, float *areas)
{
    for (int i = 0; i < 3 * surface->triangle_count; i += 3) {
        const int32_t *corners = surface->triangles + i;
        Vec3 a = vec3_load(surface->rest, corners[0]);
        Vec3 ab = vec3_scale(vec3_sub(vec3_load(surface->rest, corners[1]), a), surface->scale);
        Vec3 ac = vec3_scale(vec3_sub(vec3_load(surface->rest, corners[2]), a), surface->scale);
        float area = vec3_length(vec3_cross(ab, ac));
        for (int k = 0; k < 3; k++)
            areas[corners[k]] += is_lined[corners[k]] ? area : 0;
    }
}

bool layer_report_open(const StageContext *context, const Placer *placer, const Chart *chart,
                       Ruffling ruffling, bool is_checked, LayerReport *report, Error *error)
{
    const Outfit *outfit = placer->outfit;
    const LayerMesh *mesh = placer->sheets.mesh;
    size_t bytes = outfit_row_bytes(outfit);
    float *areas = arena_allocate(context->scratch, bytes, 1);
    float *reaches = arena_allocate(context->scratch, bytes, 1);
    *report = (LayerReport){placer, is_checked, .tallies = tallies_new(outfit, context->scratch)};
    if (!arena_ok(context->scratch, error))
        return false;
    measure_areas(&outfit->surface, mesh->is_lined, areas);
    for (const Sheet *sheet = mesh->sheets; sheet < mesh->sheets + mesh->sheet_count; sheet++)
        for (int point = 0; point < outfit->surface.point_count; point++)
            if (chart->down[point] >= sheet->extent.top &&
                chart->down[point] <= sheet->extent.bottom)
                reaches[point] =
                    areas[point] * (ruffling.outermost + (float)sheet->layer * ruffling.spacing);
    report->areas = device_input(outfit->device, areas, bytes);
    report->reaches = device_input(outfit->device, reaches, bytes);
    stage_tally_memory(context, report, sizeof *report);
    report_number(context->report, "waist_points", chart->waist_points);
    report_number(context->report, "hem_points", chart->hem_points);
    report_flag(context->report, "checked", is_checked);
    report_list(context->report, "problems");
    return true;
}

static void report_points(Report *row, const char *count_key, const char *key,
                          const PointList *list)
{
    double points[MOST_LISTED_POINTS];
    int count = min_i(list->count, MOST_LISTED_POINTS);
    for (int i = 0; i < count; i++)
        points[i] = list->first[i];
    report_number(row, count_key, list->count);
    report_numbers(row, key, points, count);
}

static void fill_row(Report *row, double frame, const Repair *checked, const PointList *closed)
{
    report_number(row, "frame", frame);
    if (checked) {
        report_number(row, "garment_crossings", (double)checked->left.with_garment);
        report_number(row, "body_crossings", (double)checked->left.with_body);
        report_number(row, "layer_crossings", (double)checked->left.with_layers);
        if (crossings_total(checked->left))
            report_number(row, "garment_self_crossings", (double)checked->tangles);
        report_number(row, "unchecked_triangles", (double)checked->left.unchecked);
        report_points(row, "pierced_count", "pierced_points", &checked->pierced);
    }
    report_points(row, "closed_count", "closed_points", closed);
}

static void add_tallies(LayerReport *report, const Tally *tallies, PointList *closed)
{
    int point_count = report->placer->outfit->surface.point_count;
    for (int group = 0; group < report->tallies.groups; group++) {
        report->gap += tallies[group].room;
        report->filled += tallies[group].filled;
        for (uint32_t bits = tallies[group].is_tight; bits; bits &= bits - 1) {
            int point = group * GROUP_POINTS + lowest_set_bit(bits);
            if (point < point_count && report->placer->sheets.mesh->is_lined[point])
                point_list_add(closed, point);
        }
    }
}

static void add_frame(LayerReport *report, int index, Report *out)
{
    const Repair *repair = &report->repairs[index];
    double frame = report->tallies.frames[index], left = (double)crossings_total(repair->left);
    PointList closed = {0};
    add_tallies(report, tallies_of(&report->tallies, index), &closed);
    report_worst(out, "max_closed_points", closed.count, frame);
    if (report->is_checked) {
        report_worst(out, "max_crossings", left, frame);
        report_worst(out, "max_pierced_points", repair->pierced.count, frame);
        report_worst(out, "max_unchecked_triangles", (double)repair->left.unchecked, frame);
    }
    report->crossings += left;
    report->crossing_frames += left > 0;
    report->pierced_frames += repair->pierced.count > 0;
    report->unchecked_frames += repair->left.unchecked > 0;
    if ((left > 0 || closed.count || repair->pierced.count || repair->left.unchecked) &&
        report->problem_frames++ < MOST_ROWS)
        fill_row(report_row(out, "problems"), frame, report->is_checked ? repair : NULL, &closed);
}

static bool collect(LayerReport *report, Report *out, Error *error)
{
    if (!tallies_download(&report->tallies, error))
        return false;
    for (int index = 0; index < report->tallies.count; index++)
        add_frame(report, index, out);
    report->tallies.count = 0;
    return true;
}

bool layer_report_frame(LayerReport *report, double frame, const Repair *repair, Report *out,
                        Error *error)
{
    const Placer *placer = report->placer;
    const Surface *surface = &placer->outfit->surface;
    const TimeFilter *radii = &placer->room.radii;
    report->repairs[report->tallies.count] = *repair;
    launch_layers_tally(placer->outfit->device, report->tallies.groups,
                        time_filter_offset(radii, frame), tallies_add(&report->tallies, frame),
                        2 * closed_depth(surface), most_radius(surface), report->areas,
                        report->reaches, radii->values, repair->depths, report->tallies.buffer);
    return report->tallies.count < report->tallies.capacity || collect(report, out, error);
}

static void warn(const LayerReport *report, Report *out)
{
    if (report->pierced_frames)
        report_warn(out,
                    "the body comes through the garment in %d of the frames, and the layers close "
                    "up there: see `problems`",
                    report->pierced_frames);
    if (report->crossing_frames)
        report_warn(out,
                    "layers still cross something in %d of the frames, as they must where the "
                    "garment crosses itself or the body: see `problems`",
                    report->crossing_frames);
    if (report->unchecked_frames)
        report_warn(out,
                    "the garment is so collapsed or tangled in %d of the frames that not every "
                    "crossing was counted: see `problems`",
                    report->unchecked_frames);
    if (report->problem_frames && !report->pierced_frames && !report->crossing_frames &&
        !report->unchecked_frames)
        report_warn(out, "the layers close up for lack of room in %d of the frames: see `problems`",
                    report->problem_frames);
}

bool layer_report_close(LayerReport *report, Report *out, Error *error)
{
    if (!collect(report, out, error))
        return false;
    report_number(out, "gap_filled", report->gap > 0 ? report->filled / report->gap : 0);
    report_number(out, "problem_frames", report->problem_frames);
    if (report->is_checked)
        report_number(out, "crossings", report->crossings);
    warn(report, out);
    return true;
}
