#include "stages/web/set.h"

#include "stages/web/measure.h"
#include "stages/web/resize.h"
#include "strands/graph.h"

const char *const web_preset_names[] = {"none", "fresh", "attic", "crypt", "funnel", NULL};

static const int32_t *curve_ints(const StageContext *context, const Geometry *given,
                                 const char *name)
{
    return attribute_values(given, DOMAIN_CURVE, name, VALUE_INT, context->shot->rest_frame,
                            context->scratch);
}

/* `owners` is zeroed room for each of their points. */
static void join_webs(const IndexLists *curves, int count, const int32_t *ids, int32_t *owners,
                      int32_t *sets, bool *is_junction)
{
    for (int curve = 0, drawn = -1; curve < count; curve++) {
        if (!ids || !ids[curve]) {
            drawn = drawn < 0 ? curve : drawn;
            sets_join(sets, curve, drawn);
        } else if (curve > 0 && ids[curve] == ids[curve - 1])
            sets_join(sets, curve, curve - 1);
        for (int at = curves->offsets[curve]; at < curves->offsets[curve + 1]; at++) {
            int32_t *owner = &owners[curves->indices[at]];
            sets_join(sets, curve, *owner ? *owner - 1 : curve);
            is_junction[curves->indices[at]] = *owner;
            *owner = curve + 1;
        }
    }
}

static SetWeb describe(const IndexLists *curves, const int32_t *own, int count, const float *points,
                       const int32_t *ids, const int32_t *presets)
{
    bool has_preset = presets && presets[own[0]] >= 0 && presets[own[0]] <= PRESET_ORB;
    SetWeb web = {ids ? ids[own[0]] : 0, has_preset ? (Preset)presets[own[0]] : PRESET_NONE,
                  .first_point = index_list(curves, own[0])[0]};
    for (int i = 0; i < count; i++) {
        web.mean_length += curve_length(curves, own[i], points);
        web.id = ids && ids[own[i]] ? web.id : 0;
    }
    web.mean_length /= count;
    web.first_point = web.id ? web.first_point : 0;
    return web;
}

bool set_find(const StageContext *context, const Geometry *given, int base_curves, WebSet *set,
              Error *error)
{
    Arena *scratch = context->scratch;
    const int32_t *ids = curve_ints(context, given, "web"),
                  *presets = curve_ints(context, given, "preset"),
                  *parents = curve_ints(context, given, "parents");
    const float *points = points_at(given, context->shot->rest_frame, scratch);
    int32_t *sets = sets_new(scratch, base_curves);
    int points_used = 0;
    for (int at = 0; at < given->curves.offsets[base_curves]; at++)
        points_used = max_i(points_used, given->curves.indices[at] + 1);
    int32_t *owners = ARENA_ARRAY(scratch, int32_t, points_used);
    *set = (WebSet){.of_curve = ARENA_ARRAY(scratch, int32_t, given->curves.count),
                    .is_junction = ARENA_ARRAY(scratch, bool, given->points.count)};
    if (!arena_ok(scratch, error))
        return false;
    join_webs(&given->curves, base_curves, ids, owners, sets, set->is_junction);
    for (int curve = 0; curve < given->curves.count; curve++) {
        int first = curve < base_curves ? sets_find(sets, curve) : parents[2 * curve];
        set->of_curve[curve] = first == curve ? set->count++ : set->of_curve[first];
    }
    set->webs = ARENA_ARRAY(scratch, SetWeb, set->count);
    if (!group_by_key(set->of_curve, base_curves, set->count, scratch, &set->base_curves, error))
        return false;
    for (int web = 0; web < set->count; web++)
        set->webs[web] = describe(&given->curves, index_list(&set->base_curves, web),
                                  index_list_length(&set->base_curves, web), points, ids, presets);
    for (int curve = 0; curve < given->curves.count; curve++)
        set->webs[set->of_curve[curve]].curve_count++;
    return true;
}

double set_default(const WebSet *set, double *parameter, double value)
{
    double own = *parameter;
    return or_default(set->count > 1 ? &own : parameter, value);
}
