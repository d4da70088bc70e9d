#include "stages/petticoat/placer.h"

#include "petticoat_hang_kernels.h"
#include "petticoat_layers_kernels.h"

#include "lib/random.h"

/* As shares of the depth: the least room behind the outermost layer, and the largest swing. */
#define OUTER_MARGIN 0.08f
#define MOST_SWING 0.7f

/* The least room between two layers, as a share of the swing. */
#define LAYER_MARGIN 0.15f

Ruffling ruffling_of(const LayerSettings *settings, uint32_t seed)
{
    int layer_count = settings->count;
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

Sheets sheets_new(Device *device, const LayerMesh *mesh, const IndexLists *faces)
{
    Sheets sheets = {
        mesh, faces,
        device_input(device, mesh->spans, (size_t)mesh->sheet_count * sizeof(LayerSpan))};
    sheets.bindings =
        device_input(device, mesh->bindings, (size_t)mesh->pattern_points * sizeof(Binding));
    sheets.chart =
        device_input(device, mesh->chart, 2 * (size_t)mesh->pattern_points * sizeof(float));
    sheets.shares = device_scratch(device, (size_t)mesh->point_count * sizeof(float));
    size_t count = (size_t)(mesh->pattern_points - mesh->first_past_hem);
    sheets.drops = count ? device_input(device, mesh->drops, count * sizeof(Drop)) : NULL;
    return sheets;
}

void sheets_ruffle(Device *device, const Sheets *sheets, Ruffling ruffling)
{
    launch_layers_ruffle(device, sheets->mesh->pattern_points, ruffling, sheets->spans,
                         sheets->chart, sheets->shares);
}

void placer_open(Placer *placer)
{
    placer->anchors = outfit_rows(placer->outfit, 8);
    placer->has_moved =
        device_scratch(placer->outfit->device, (size_t)placer->outfit->surface.point_count);
}

Placer placer_twin(const Placer *placer, Outfit *outfit, Arena *arena)
{
    Placer twin = {outfit, placer->sheets, room_twin(&placer->room, outfit, arena)};
    twin.drape = drape_twin(&placer->drape, outfit);
    twin.hang = hang_twin(&placer->hang, outfit, arena);
    placer_open(&twin);
    return twin;
}

static void pose(Placer *placer, double frame, bool is_at_rest, Buffer *inward)
{
    placer->frame = frame;
    placer->inward = inward;
    placer->garment = feed_frame(&placer->outfit->garment, frame);
    drape_offsets(&placer->drape, inward, placer->room.steady);
    hang_pose(&placer->hang, &placer->drape, frame, is_at_rest, placer->garment, inward,
              placer->room.steady);
}

void placer_pose(Placer *placer, double frame)
{
    pose(placer, frame, false, room_at(&placer->room, frame));
}

void placer_pose_at_rest(Placer *placer)
{
    pose(placer, placer->room.radii.shot->rest_frame, true, room_at_rest(&placer->room));
}

void placer_anchor(const Placer *placer, Buffer *depths, bool takes_all)
{
    launch_layers_anchor(placer->outfit->device, placer->outfit->surface.point_count, takes_all,
                         placer->garment, placer->inward, placer->drape.directions,
                         placer->drape.depths, depths, placer->anchors, placer->has_moved);
}

void placer_place(const Placer *placer, Buffer *depths, bool places_all, Buffer *points, int place)
{
    const Outfit *outfit = placer->outfit;
    const Sheets *sheets = &placer->sheets;
    const LayerMesh *mesh = sheets->mesh;
    float least = least_depth(&outfit->surface);
    Shallows shallows = {least, max_f(least, rounding_depth(&outfit->surface)),
                         2 * closed_depth(&outfit->surface)};
    int64_t before = (int64_t)place * mesh->point_count;
    placer_anchor(placer, depths, places_all);
    launch_layers_place(outfit->device, mesh->first_past_hem, places_all, mesh->sheet_count,
                        shallows, sheets->spans, sheets->bindings, placer->anchors,
                        placer->has_moved, outfit->wings.offsets, outfit->wings.indices,
                        sheets->shares, before, points);
    if (sheets->drops)
        launch_hang_drop(outfit->device, mesh->pattern_points - mesh->first_past_hem,
                         mesh->first_past_hem, places_all, mesh->sheet_count, outfit->surface.up,
                         least, sheets->spans, sheets->bindings, sheets->drops, placer->anchors,
                         placer->has_moved, placer->drape.depths, placer->hang.falls,
                         sheets->shares, before, points);
}
