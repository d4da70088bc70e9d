#include "stages/web/crossings.h"

#include "geometry/bvh_collider.h"
#include "lib/bvh_segment.h"
#include "stages/web/resize.h"

#include <stdatomic.h>

typedef struct {
    const IndexLists *curves;
    const int32_t *generations;
    const float *points;
    Bvh prop;
    atomic_int crossings;
} Check;

static bool crosses(const Check *check, int curve)
{
    const int32_t *points = index_list(check->curves, curve);
    for (int i = 1; i < index_list_length(check->curves, curve); i++)
        if (bvh_any_hit(check->prop, vec3_load(check->points, points[i - 1]),
                        vec3_load(check->points, points[i])))
            return true;
    return false;
}

static void count_crossings(void *data, int begin, int end)
{
    Check *check = data;
    int count = 0;
    for (int curve = begin; curve < end; curve++)
        count += check->generations[curve] && crosses(check, curve);
    atomic_fetch_add(&check->crossings, count);
}

bool crossings_report(StageContext *context, Error *error)
{
    const Geometry *web = &context->outputs[0];
    double rest = context->shot->rest_frame;
    const int32_t *generations =
        attribute_values(web, DOMAIN_CURVE, "generation", VALUE_INT, rest, context->scratch);
    Collider prop;
    if (!collider_build(context->inputs[1], rest, context->scratch, &prop, error))
        return false;
    int frames = web->points.keys.count || collider_moves(&prop) ? context->frames.count : 1;
    for (int key = 0; key < frames; key++) {
        collider_pose(&prop, context->frames.at[key]);
        Check check = {&web->curves, generations,
                       array_floats(&web->points, web->points.keys.count ? key : 0), prop.bvh, 0};
        device_parallel_for(context->device, generations ? web->curves.count : 0, count_crossings,
                            &check);
        report_worst(context->report, "thread_crossings", check.crossings, context->frames.at[key]);
    }
    return true;
}
