#include "stages/web/sheets.h"

#include "stages/web/resize.h"
#include "strands/graph.h"

static void join_curves(const Addition *addition, const float *pins, int32_t *owners, int32_t *sets)
{
    const IndexLists *curves = &addition->given->curves;
    for (int curve = 0; curve < addition->base_curves; curve++)
        for (int at = curves->offsets[curve]; at < curves->offsets[curve + 1]; at++) {
            int point = curves->indices[at];
            if (owners[point] && (!pins || pins[point] == 0))
                sets_join(sets, curve, owners[point] - 1);
            owners[point] = curve + 1;
        }
}

bool sheets_find(const Addition *addition, int32_t **found, Error *error)
{
    const Geometry *given = addition->given;
    Arena *scratch = addition->context->scratch;
    const float *pins = attribute_values(given, DOMAIN_POINT, "pin", VALUE_FLOAT,
                                         addition->context->shot->rest_frame, scratch);
    int32_t *sheets = *found = ARENA_ARRAY(scratch, int32_t, addition->web.curves.count);
    int32_t *owners = ARENA_ARRAY(scratch, int32_t, given->points.count); /* a curve + 1 */
    int32_t *sets = sets_new(scratch, addition->base_curves);
    if (!arena_ok(scratch, error))
        return false;
    join_curves(addition, pins, owners, sets);
    for (int curve = 0; curve < addition->base_curves; curve++) {
        int first = sets_find(sets, curve);
        sheets[curve] = sheets[first] = first == curve ? -1 : first;
    }
    const int32_t *parents = addition->parents - 2 * (size_t)given->curves.count;
    for (int curve = addition->base_curves; curve < given->curves.count; curve++) {
        const int32_t *pair = parents + 2 * (size_t)curve;
        sheets[curve] = max_i(sheets[pair[0]], pair[1] < 0 ? -1 : sheets[pair[1]]);
    }
    return true;
}
