#include "stages/petticoat/placer.h"

#include "petticoat_layers_kernels.h"

#include "lib/float8.h"
#include "lib/random.h"
#include "stages/petticoat/feed.h"

/* As shares of the depth: the least room behind the outermost layer, and the largest swing. */
#define OUTER_MARGIN 0.08f
#define MOST_SWING 0.7f

/* The least room between two layers, as a share of the swing. */
#define LAYER_MARGIN 0.15f

Ruffling ruffling_of(const RuffleSettings *settings, int layer_count, uint32_t seed)
{
    Ruffling ruffling = {
        .layer_count = layer_count,
        .ruffles = settings->ruffles,
        .phase = (float)(settings->ruffle_phase / 360),
        .phase_jitter = (float)(settings->ruffle_irregularity * 0.06),
        .irregularity = (float)settings->ruffle_irregularity,
        .growth = (float)settings->ruffle_growth,
        .seed = random_key(seed, 0),
    };
    /* Two waves this far out of step differ by at most this share of their swing. */
    float overlap =
        sincos_turns_f(min_f(abs_f(ruffling.phase) + ruffling.phase_jitter, 0.5f) / 2).sine;
    overlap = min_f(overlap * RUFFLE_STEEPNESS, 1);
    float gaps = (float)(layer_count - 1);
    float most = min_f((1 - OUTER_MARGIN) / (1 + gaps * (overlap + LAYER_MARGIN)), MOST_SWING);
    ruffling.swing = settings->ruffles ? most * (float)settings->ruffle_depth : 0;
    /* Evenly spaced, unless the swing needs them further apart. The innermost just reaches 1. */
    float innermost = 1 - ruffling.swing / 2;
    ruffling.spacing =
        max_f((1 - ruffling.swing) / (float)layer_count, ruffling.swing * (overlap + LAYER_MARGIN));
    ruffling.outermost = innermost - gaps * ruffling.spacing;
    return ruffling;
}

bool placer_open(const StageContext *context, const Surface *surface, const LayerMesh *mesh,
                 Ruffling ruffling, const Array *inward, float *points, Placer *placer,
                 Error *error)
{
    Device *device = context->device;
    size_t count = (size_t)inward->count, pattern_points = (size_t)mesh->pattern_points;
    *placer = (Placer){
        .mesh = mesh,
        .device = device,
        .surface = surface,
        .garment = &context->inputs[PORT_GARMENT]->points,
        .inward = inward,
        .spare_garment = ARENA_ARRAY(context->scratch, float, 3 * count),
        .spare_inward = ARENA_ARRAY(context->scratch, float, 3 * count),
        .full_depths = ARENA_ARRAY(context->scratch, float, count),
        .directions = ARENA_ARRAY(context->scratch, float, 3 * (count + 7)),
        .anchor_values = ARENA_ARRAY(context->scratch, float, 8 * count),
    };
    if (!arena_ok(context->scratch, error))
        return false;
    placer->spans = device_input(device, mesh->spans, sizeof mesh->spans);
    placer->bindings = device_input(device, mesh->bindings, pattern_points * sizeof(Binding));
    placer->anchors = device_output(device, placer->anchor_values, 8 * count * sizeof(float));
    upload_lists(device, &surface->wings, &placer->wing_offsets, &placer->wings);
    placer->shares = device_scratch(device, (size_t)mesh->point_count * sizeof(float));
    placer->points = device_output(device, points, 3 * (size_t)mesh->point_count * sizeof(float));
    launch_layers_ruffle(device, mesh->pattern_points, ruffling, placer->spans,
                         device_input(device, mesh->chart, 2 * pattern_points * sizeof(float)),
                         placer->shares);
    return true;
}

void placer_pose(Placer *placer, double frame)
{
    placer->posed_garment = array_view_floats(placer->garment, frame, placer->spare_garment);
    placer->posed_inward = array_view_floats(placer->inward, frame, placer->spare_inward);
}

void placer_place(Placer *placer, const float *depths)
{
    for (size_t point = 0; point < (size_t)placer->surface->point_count; point++) {
        float *anchor = placer->anchor_values + 8 * point, depth = depths[point];
        Vec3 direction = vec3_lerp(vec3_load(placer->posed_inward, point),
                                   vec3_load_lane(placer->directions + point / 8 * 24, point % 8),
                                   depth / placer->full_depths[point]);
        vec3_store(anchor, 0, vec3_load(placer->posed_garment, point));
        vec3_store(anchor + 4, 0, vec3_scale(direction, depth));
        anchor[7] = depth;
    }
    device_upload(placer->device, placer->anchors);
    launch_layers_place(placer->device, placer->mesh->pattern_points, placer->mesh->layer_count,
                        closed_depth(placer->surface) / 8, placer->spans, placer->bindings,
                        placer->anchors, placer->wing_offsets, placer->wings, placer->shares,
                        placer->points);
}
