#include "stages/petticoat/flounce_edges.h"

#include "petticoat_gathers_kernels.h"

/* The pattern's points are in order from one level to the next. */
static int first_point_from(const LayerMesh *mesh, float level, bool is_past)
{
    int low = 0;
    for (int high = mesh->pattern_points; low < high;) {
        int middle = low + (high - low) / 2;
        float down = mesh->chart[2 * (size_t)middle + 1];
        bool is_before = is_past ? down <= level : down < level;
        low = is_before ? middle + 1 : low;
        high = is_before ? high : middle;
    }
    return low;
}

static bool add_edge(FlounceEdges *edges, size_t *capacity, Arena *arena, int sheet, int from,
                     int to)
{
    EdgeRows *rows = edges->count ? &edges->rows[edges->count - 1] : NULL;
    if (!rows || rows->sheet != sheet || rows->count == 8) {
        edges->rows =
            arena_reserve(arena, edges->rows, capacity, (size_t)edges->count + 1, sizeof(EdgeRows));
        if (arena->budget->failed)
            return false;
        rows = &edges->rows[edges->count++];
        *rows = (EdgeRows){.sheet = sheet};
    }
    rows->ends[0][rows->count] = from;
    rows->ends[1][rows->count++] = to;
    return true;
}

/* Each is a side of a face that lies above it. */
static void list_edges(const Sheets *sheets, Arena *arena, FlounceEdges *edges)
{
    const LayerMesh *mesh = sheets->mesh;
    const int32_t *corners = sheets->faces->indices,
                  *end = corners + index_lists_total(sheets->faces);
    size_t capacity = 0;
    for (int sheet = 0; sheet < mesh->sheet_count; sheet++) {
        LayerSpan span = mesh->spans[sheet];
        int shift = span.offset - span.first, first = edges->points[sheet].first + shift,
            past = edges->points[sheet].end + shift;
        for (; corners < end && corners[0] < span.end + shift; corners += 3) {
            int low = min_i(corners[0], corners[1]), high = max_i(corners[0], corners[1]);
            int middle = clamp_i(corners[2], low, high), last = max_i(high, corners[2]);
            if (middle >= first && last < past && min_i(low, corners[2]) < first &&
                !add_edge(edges, &capacity, arena, sheet, middle, last))
                return;
        }
    }
}

typedef struct {
    FlounceEdges *edges;
    const LayerMesh *mesh;
    const float *anchors;
    Ruffling mean;
} Survey;

/* `anchors` may start at their offsets, for the point's own. */
static Vec3 bound_to(const Binding *binding, const float *anchors)
{
    Vec3 first = vec3_load(anchors + 8 * (size_t)binding->corners[0], 0),
         second = vec3_load(anchors + 8 * (size_t)binding->corners[1], 0),
         third = vec3_load(anchors + 8 * (size_t)binding->corners[2], 0);
    return vec3_add_scaled(vec3_lerp(first, second, binding->second_weight), vec3_sub(third, first),
                           binding->third_weight);
}

static void place_edges(void *data, int begin, int end)
{
    const Survey *survey = data;
    for (int index = begin; index < end; index++) {
        EdgeRows *rows = &survey->edges->rows[index];
        LayerSpan span = survey->mesh->spans[rows->sheet];
        float length = 0,
              share = survey->mean.outermost +
                      survey->mean.spacing * (float)survey->mesh->sheets[rows->sheet].layer;
        for (int lane = 0; lane < rows->count; lane++) {
            Vec3 feet[2], offsets[2];
            for (int k = 0; k < 2; k++) {
                const Binding *binding =
                    &survey->mesh->bindings[rows->ends[k][lane] - span.offset + span.first];
                feet[k] = bound_to(binding, survey->anchors);
                offsets[k] = bound_to(binding, survey->anchors + 4);
                vec3_store_lane(rows->offsets[k], lane, offsets[k]);
            }
            Vec3 between = vec3_sub(feet[1], feet[0]);
            vec3_store_lane(rows->between, lane, between);
            length +=
                vec3_length(vec3_add_scaled(between, vec3_sub(offsets[1], offsets[0]), share));
        }
        survey->edges->lengths[index] = length;
    }
}

static void add_up(const FlounceEdges *edges, double sums[MAX_SHEETS])
{
    for (int i = 0; i < edges->count; i++)
        sums[edges->rows[i].sheet] += edges->lengths[i];
}

bool flounce_edges_open(const StageContext *context, const Sheets *sheets, const float *anchors,
                        Ruffling mean, FlounceEdges *edges, Error *error)
{
    const LayerMesh *mesh = sheets->mesh;
    *edges = (FlounceEdges){0};
    for (int i = 0; i < mesh->sheet_count; i++)
        edges->points[i] = (LayerSpan){first_point_from(mesh, mesh->sheets[i].frill_top, false),
                                       first_point_from(mesh, mesh->sheets[i].frill_top, true)};
    list_edges(sheets, context->scratch, edges);
    size_t count = (size_t)edges->count;
    edges->lengths = ARENA_UNFILLED(context->scratch, float, count);
    if (!arena_ok(context->scratch, error) || !count)
        return arena_ok(context->scratch, error);
    device_parallel_for(context->device, edges->count, place_edges,
                        &(Survey){edges, mesh, anchors, mean});
    add_up(edges, edges->smooth);
    edges->row_buffer = device_input(context->device, edges->rows, count * sizeof(EdgeRows));
    edges->length_buffer = device_output(context->device, edges->lengths, count * sizeof(float));
    return true;
}

bool flounce_edges_measure(const FlounceEdges *edges, Device *device, const Sheets *sheets,
                           float fullness[MAX_SHEETS], Error *error)
{
    launch_gathers_measure(device, edges->count, edges->row_buffer, sheets->shares,
                           edges->length_buffer);
    if (!device_download(device, edges->length_buffer, error))
        return false;
    double cloth[MAX_SHEETS] = {0};
    add_up(edges, cloth);
    for (int i = 0; i < sheets->mesh->sheet_count; i++)
        fullness[i] = edges->smooth[i] > 0 ? (float)(cloth[i] / edges->smooth[i]) : 0;
    return true;
}
