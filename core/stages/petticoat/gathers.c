#include "stages/petticoat/gathers.h"

#include "lib/noise.h"

enum { BILLOWS = 21 };

/* The share of the depth for the broad folds that all layers follow. Many layers have little room
 * for folds of their own, and so bunch together more. */
static float billow_room(const Gathers *gathers)
{
    return min_f(0.11f * (float)gathers->layer_count, 0.45f);
}

Ruffling gathers_mean(const Gathers *gathers)
{
    float spacing = (1 - BACK_MARGIN - billow_room(gathers)) / (float)gathers->layer_count;
    return (Ruffling){gathers->layer_count, .spacing = spacing,
                      .outermost = BACK_MARGIN + (billow_room(gathers) + spacing) / 2};
}

float least_share(Ruffling mean)
{
    return min_f(BACK_MARGIN, LEAST_GAP * mean.spacing);
}

typedef struct {
    Folds folds;
    uint32_t key;
} Ring;

typedef struct {
    float irregularity;
    int ring_count, stray_count;
    Ring rings[1 + 3 * MAX_SHEETS];
    Stray *strays;
} Drawing;

static Folds add_ring(Drawing *drawing, uint32_t key, int count)
{
    Folds folds = {count, 3 * count + 3, drawing->stray_count};
    drawing->stray_count += folds.samples + 1;
    drawing->rings[drawing->ring_count++] = (Ring){folds, key};
    return folds;
}

/* The folds bunch and spread, and drift on the way down, where some die away and others start. */
static Stray stray_at(Ring ring, int sample, float irregularity)
{
    uint32_t key = ring.key;
    int count = ring.folds.folds;
    float around = (float)(sample % ring.folds.samples) / (float)ring.folds.samples,
          most = count ? 1 : 0;
    float wander = 0.4f * noise_ring(key, around, count / 2 + 1) +
                   0.9f * noise_ring(key + 1, around, count / 7 + 1);
    return (Stray){random_unit(key, 0) + irregularity * wander,
                   0.3f * irregularity * noise_ring(key + 2, around, count / 4 + 1),
                   most * (1 - 0.45f * irregularity * (1 + noise_ring(key + 3, around, count + 1))),
                   most *
                       (1 - 0.45f * irregularity * (1 + noise_ring(key + 4, around, count + 1)))};
}

static void draw_rings(void *data, int begin, int end)
{
    const Drawing *drawing = data;
    for (const Ring *ring = drawing->rings + begin; ring < drawing->rings + end; ring++)
        for (int i = 0; i <= ring->folds.samples; i++)
            drawing->strays[ring->folds.first_stray + i] =
                stray_at(*ring, i, drawing->irregularity);
}

void gathers_draw(Gathers *gathers, Device *device, Arena *arena)
{
    Drawing drawing = {gathers->irregularity};
    Ruffling mean = gathers_mean(gathers);
    int count = gathers->mesh->sheet_count;
    gathers->rules = (GatherRules){count,
                                   mean.outermost,
                                   mean.spacing,
                                   gathers->hangs_inside ? 1 : -1,
                                   0.5f * billow_room(gathers) * gathers->billow,
                                   add_ring(&drawing, gathers->seed, BILLOWS)};
    for (int i = 0; i < count; i++) {
        const Sheet *sheet = &gathers->mesh->sheets[i];
        Gather *gather = &gathers->each[i];
        uint32_t key =
            random_key(random_key(gathers->seed, (uint32_t)sheet->layer), (uint32_t)sheet->tier);
        gather->at_edge = add_ring(&drawing, key, gather->folds);
        gather->at_seam = add_ring(&drawing, key + 8, 3 * gather->folds / 2 + 1);
        if (sheet->frill_top < sheet->extent.bottom)
            gather->in_frill = add_ring(&drawing, key + 16, frill_folds(gather->folds));
    }
    drawing.strays = ARENA_UNFILLED(arena, Stray, drawing.stray_count);
    if (!drawing.strays)
        return;
    device_parallel_for(device, drawing.ring_count, draw_rings, &drawing);
    gathers->strays =
        device_input(device, drawing.strays, (size_t)drawing.stray_count * sizeof(Stray));
    gathers->table = device_input(device, gathers->each, (size_t)count * sizeof(Gather));
}
