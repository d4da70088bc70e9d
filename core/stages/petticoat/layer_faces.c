#include "stages/petticoat/layer_faces.h"

#include "stages/petticoat/layer_uv.h"

/* Threads take the pattern's triangles in batches, which are whole eights. */
enum { BATCH = 512 };

/* A pattern triangle, turned to face outward. */
typedef struct {
    int ranks[3], lowest, highest;
} Face;

static Face face_between(int a, int b, int c)
{
    return (Face){{a, b, c}, min_i(min_i(a, b), c), max_i(max_i(a, b), c)};
}

static Face face_of(const PatternTriangle *triangle, const int32_t *ranks)
{
    return face_between(ranks[triangle->points[0]], ranks[outward_corner(triangle, 1)],
                        ranks[outward_corner(triangle, 2)]);
}

static bool has_face(LayerSpan span, Face face)
{
    return (face.lowest >= span.first) & (face.highest < span.end);
}

typedef struct {
    const Pattern *pattern;
    const int32_t *ranks;
    LayerMesh *mesh;
    int32_t *places; /* for each batch and sheet: how many faces, and then where they start */
    GivenUv given;
    IndexLists faces;
    FaceUv *uvs;
    int32_t *numbers, *tiers, *in_frill;
} Writer;

typedef struct {
    int count;
    int lowest, highest; /* of all their ranks */
    Face faces[BATCH];
} Batch;

static void load_batch(const Writer *writer, int index, Batch *batch)
{
    int count = min_i(writer->pattern->triangle_count - index * BATCH, BATCH);
    int lowest = INT32_MAX, highest = 0;
    for (int i = 0; i < count; i++) {
        batch->faces[i] = face_of(&writer->pattern->triangles[index * BATCH + i], writer->ranks);
        lowest = min_i(lowest, batch->faces[i].lowest);
        highest = max_i(highest, batch->faces[i].highest);
    }
    batch->count = count;
    batch->lowest = lowest;
    batch->highest = highest;
}

/* How many of a batch's faces to try in a sheet: all or none. */
static int faces_to_try(const Batch *batch, LayerSpan span)
{
    return batch->highest >= span.first && batch->lowest < span.end ? batch->count : 0;
}

static void keep_batch(const Writer *writer, int batch, const Face *faces, int count)
{
    for (int i = 0; i < count; i++)
        writer->mesh->sources[batch * BATCH + i] =
            writer->pattern->triangles[batch * BATCH + i].source;
    for (int first = 0; first < count; first += 8) {
        PatternRows rows = {.lowest = faces[first].lowest, .first_highest = faces[first].highest};
        for (int lane = 0; lane < 8; lane++) {
            const Face *face = &faces[min_i(first + lane, count - 1)];
            for (int k = 0; k < 3; k++)
                rows.points[k][lane] = face->ranks[k];
            rows.lowest = min_i(rows.lowest, face->lowest);
            rows.highest = max_i(rows.highest, face->highest);
            rows.last_lowest = max_i(rows.last_lowest, face->lowest);
            rows.first_highest = min_i(rows.first_highest, face->highest);
        }
        writer->mesh->pattern[(batch * BATCH + first) / 8] = rows;
    }
}

static void count_batches(void *data, int begin, int end)
{
    const Writer *writer = data;
    const LayerMesh *mesh = writer->mesh;
    for (int batch = begin; batch < end; batch++) {
        Batch own;
        load_batch(writer, batch, &own);
        for (int sheet = 0; sheet < mesh->sheet_count; sheet++) {
            int found = 0;
            for (int i = 0, count = faces_to_try(&own, mesh->spans[sheet]); i < count; i++)
                found += has_face(mesh->spans[sheet], own.faces[i]);
            writer->places[(size_t)batch * (size_t)mesh->sheet_count + (size_t)sheet] = found;
        }
        if (mesh->is_checked)
            keep_batch(writer, batch, own.faces, own.count);
    }
}

/* Also finds where each sheet's points start. */
static bool place_batches(const Writer *writer, int batches, int *total, Error *error)
{
    LayerMesh *mesh = writer->mesh;
    int64_t faces = 0;
    for (int sheet = 0; sheet < mesh->sheet_count; sheet++) {
        for (int batch = 0; batch < batches; batch++) {
            int32_t *place =
                &writer->places[(size_t)batch * (size_t)mesh->sheet_count + (size_t)sheet];
            faces += *place;
            *place = (int32_t)(faces - *place);
        }
        LayerSpan *span = &mesh->spans[sheet];
        span->offset = mesh->point_count;
        if (!stage_count(3 * (double)faces, "face corners", total, error) ||
            !stage_count((double)span->offset + span->end - span->first, "points",
                         &mesh->point_count, error))
            return false;
    }
    *total /= 3;
    return true;
}

static void write_sheet(const Writer *writer, int sheet, const Batch *batch, const FaceUv *uvs,
                        size_t first)
{
    const LayerMesh *mesh = writer->mesh;
    LayerSpan span = mesh->spans[sheet];
    Sheet own = mesh->sheets[sheet];
    size_t end = first;
    for (int i = 0, count = faces_to_try(batch, span); i < count; i++) {
        Face face = batch->faces[i];
        if (!has_face(span, face))
            continue;
        for (int k = 0; k < 3; k++)
            writer->faces.indices[3 * end + k] = span.offset - span.first + face.ranks[k];
        if (writer->in_frill)
            writer->in_frill[end] = mesh->chart[2 * (size_t)face.highest + 1] > own.frill_top;
        writer->uvs[end++] = uvs[i];
    }
    for (size_t i = first; i < end; i++) {
        writer->faces.offsets[i + 1] = 3 * (int)i + 3;
        writer->numbers[i] = own.layer;
    }
    for (size_t i = first; writer->tiers && i < end; i++)
        writer->tiers[i] = own.tier;
}

static void write_batches(void *data, int begin, int end)
{
    const Writer writer = *(const Writer *)data;
    int sheets = writer.mesh->sheet_count;
    for (int batch = begin; batch < end; batch++) {
        Batch own;
        FaceUv uvs[BATCH];
        load_batch(&writer, batch, &own);
        layer_uvs_of(writer.pattern, batch * BATCH, own.count, writer.given, uvs);
        for (int sheet = 0; sheet < sheets; sheet++)
            write_sheet(&writer, sheet, &own, uvs,
                        (size_t)writer.places[(size_t)batch * (size_t)sheets + (size_t)sheet]);
    }
}

static int32_t *add_label(Geometry *layers, Arena *arena, const char *name)
{
    Array label = array_unfilled(arena, VALUE_INT, layers->faces.count, 1, PLAIN);
    geometry_set_attribute(layers, arena, DOMAIN_FACE, name, label);
    return label.data;
}

static bool add_arrays(Writer *writer, int count, Geometry *layers, Arena *arena, Error *error)
{
    writer->faces = layers->faces = index_lists_unfilled(arena, count, 3 * count);
    if (!arena_ok(arena, error))
        return false;
    layers->faces.offsets[count] = 3 * count;
    writer->uvs = geometry_add_unfilled(layers, arena, DOMAIN_CORNER, "uv", 2, PLAIN).data;
    writer->numbers = add_label(layers, arena, "layer");
    if (writer->mesh->is_gathered) {
        writer->tiers = add_label(layers, arena, "tier");
        writer->in_frill = add_label(layers, arena, "in_frill");
    }
    return arena_ok(arena, error);
}

static Face kept_face(const LayerMesh *mesh, int triangle)
{
    const PatternRows *rows = &mesh->pattern[triangle / 8];
    return face_between(rows->points[0][triangle % 8], rows->points[1][triangle % 8],
                        rows->points[2][triangle % 8]);
}

static void mark_lined_triangles(LayerMesh *mesh)
{
    for (int i = 0; i < mesh->pattern_triangles; i++) {
        uint8_t *is_lined = &mesh->lines_triangle[mesh->sources[i]];
        for (int sheet = 0; !*is_lined && sheet < mesh->sheet_count; sheet++)
            *is_lined = has_face(mesh->spans[sheet], kept_face(mesh, i));
    }
}

bool layer_faces_write(const StageContext *context, const Pattern *pattern, const int32_t *ranks,
                       LayerMesh *mesh, Geometry *layers, Error *error)
{
    int batches = (pattern->triangle_count + BATCH - 1) / BATCH, count = 0;
    Writer writer = {
        pattern, ranks, mesh,
        ARENA_UNFILLED(pattern->arena, int32_t, (size_t)batches * (size_t)mesh->sheet_count)};
    if (mesh->is_checked) {
        mesh->pattern_triangles = pattern->triangle_count;
        mesh->pattern = ARENA_UNFILLED(context->scratch, PatternRows, layer_mesh_eights(mesh));
        mesh->sources = ARENA_UNFILLED(context->scratch, int32_t, pattern->triangle_count);
        mesh->lines_triangle =
            ARENA_ARRAY(context->scratch, uint8_t, pattern->surface->triangle_count);
    }
    if (!arena_ok(context->scratch, error))
        return false;
    device_parallel_for(context->device, batches, count_batches, &writer);
    if (!place_batches(&writer, batches, &count, error))
        return false;
    if (count == 0)
        return stage_refuse_input(context, PORT_GARMENT, error,
                                  "`mask` and `extent` leave no part of the garment to line");
    writer.given = layer_uv_find(context, pattern, mesh->drops != NULL);
    if (!add_arrays(&writer, count, layers, context->arena, error))
        return false;
    device_parallel_for(context->device, batches, write_batches, &writer);
    mark_lined_triangles(mesh);
    return true;
}

void layer_faces_trace(const LayerMesh *mesh, int32_t *in_pattern)
{
    for (int sheet = 0; sheet < mesh->sheet_count; sheet++)
        for (int i = 0; i < mesh->pattern_triangles; i++)
            if (has_face(mesh->spans[sheet], kept_face(mesh, i)))
                *in_pattern++ = i;
}
