/* Launches the steps that make cords, each for as often as it takes. */
#include "cord/part.h"
#include "cord/tighten.h"
#include "cord_part_kernels.h"
#include "cord_tighten_kernels.h"
#include "cord_wrap_kernels.h"
#include "stages/cord/cords.h"

#include <limits.h>

/* Only a GPU has a watchdog. The bytes do not depend on where a launch stops. */
enum { FUEL_ON_GPU = 128 };

static void launch_step(const Batch *batch, CordPhase first, CordBatch layout, int cords)
{
#define CORDS                                                                                 \
    batch->context->device, cords, layout, batch->tasks, batch->outcomes, batch->posed.nodes, \
        batch->posed.leaves, batch->vertices
    if (first == ROUTE_START)
        launch_route_cords(CORDS, batch->routes, batch->guide_points);
    else if (first == GROW_START)
        launch_grow_cords(CORDS, batch->routes);
    else if (first == FINISH_EXTEND)
        launch_extend_cords(CORDS);
    else if (first == RIBBON_START)
        launch_lay_ribbons(CORDS, batch->routes, batch->cells);
    else
        launch_finish_cords(CORDS, batch->routes, batch->points, batch->normals, batch->us);
#undef CORDS
}

/* Waits to find whether something is so of any of the cords. */
static bool ask(const Batch *batch, CordBatch layout, int cords, bool (*is_so)(const CordWork *),
                bool *any, Error *error)
{
    if (!device_download_part(batch->context->device, batch->outcomes,
                              layout.first_task * sizeof(CordOutcome), cords * sizeof(CordOutcome),
                              error))
        return false;
    *any = false;
    for (int task = layout.first_task; task < layout.first_task + cords; task++)
        *any |= is_so(&batch->frames[0].outcomes[task].work);
    return true;
}

static bool ran_out(const CordWork *work)
{
    return work->fuel < 0;
}

static bool is_unsettled(const CordWork *work)
{
    return !work->of.tightening.has_settled;
}

static bool has_strayed(const CordWork *work)
{
    return work->of.tightening.has_strayed;
}

static bool is_busy(const CordWork *work)
{
    return work->of.parting.is_busy;
}

/* Asking costs a wait, so each is followed by more launches than the last. */
static bool run_step(const Batch *batch, CordPhase first, CordBatch layout, int cords, Error *error)
{
    Device *device = batch->context->device;
    layout.fuel = device_has_vector_items(device) ? INT_MAX : FUEL_ON_GPU;
    launch_step(batch, first, layout, cords);
    layout.resumes = true;
    bool any = layout.fuel == FUEL_ON_GPU;
    for (int launches = 4; any; launches = min_i(2 * launches, 256)) {
        for (int i = 0; i < launches; i++)
            launch_step(batch, first, layout, cords);
        if (!ask(batch, layout, cords, ran_out, &any, error))
            return false;
    }
    return true;
}

/* Items for each cord, in a launch that has this much for each to share. */
static int lanes_for(const Batch *batch, int parts)
{
    const Device *device = batch->context->device;
    return device_has_vector_items(device)
               ? min_i(parts + 1, max_i(2 * device_thread_count(device), 8))
               : parts + 1;
}

#define BANDS                                                                              \
    batch->tasks, batch->outcomes, batch->posed.nodes, batch->posed.leaves, batch->routes, \
        batch->beads

/* A band is spaced evenly again before each spell of `rounds`. */
typedef struct {
    int coarseness, rounds;
} BandSpell;

static const BandSpell first_spell = {BAND_COARSEST, 7}, rough_spell = {BAND_COARSEST, 21},
                       finer_spells[] = {{2, 3}, {1, 1}}, holding_spell = {BAND_COARSEST, 3};
enum { HOLDING_SPELLS = 14, ROUNDS_BEFORE_ASKING = 7, SPELLS_BEFORE_ASKING = 5 };

static bool relax_bands(const Batch *batch, CordBatch layout, int cords, BandSpell spell,
                        bool holding, Error *error)
{
    Device *device = batch->context->device;
    int lanes = lanes_for(batch, batch->most_vertices / spell.coarseness);
    for (int round = 0; round < spell.rounds; round++) {
        bool any = true;
        if (round % ROUNDS_BEFORE_ASKING == 0 && round > 0 &&
            !ask(batch, layout, cords, is_unsettled, &any, error))
            return false;
        round = any ? round : spell.rounds - 1;
        BandLook look = round ? LOOK_AGAIN : LOOK_FIRST;
        launch_look_from_beads(device, cords * lanes, layout, lanes, BANDS, holding, batch->tiles,
                               spell.coarseness == 1 ? LOOK_LAST : look);
        launch_measure_band_links(device, cords * lanes, layout, lanes, BANDS, holding, true);
        launch_relax_bands(device, cords, layout, spell.coarseness, BANDS, holding,
                           batch->bead_rows, round == spell.rounds - 1);
    }
    return true;
}

static bool tighten_bands(const Batch *batch, CordBatch layout, int cords, BandSpell spell,
                          Error *error)
{
    Device *device = batch->context->device;
    int lanes = lanes_for(batch, batch->most_vertices / spell.coarseness);
    launch_measure_band_links(device, cords * lanes, layout, lanes, BANDS, false, false);
    launch_respace_bands(device, cords, layout, spell.coarseness, BANDS);
    return relax_bands(batch, layout, cords, spell, false, error);
}

static bool hold_bands(const Batch *batch, CordBatch layout, int cords, const History *history,
                       Error *error)
{
    for (int spell = 0; spell < 2 * HOLDING_SPELLS; spell++) {
        bool any;
        launch_stake_bands(batch->context->device, cords, layout, BANDS, spell > 0,
                           history->latest.outcomes, history->latest.routes,
                           spell == HOLDING_SPELLS, history->early.outcomes, history->early.routes);
        if (!ask(batch, layout, cords, has_strayed, &any, error))
            return false;
        if (!any)
            break;
        if (!relax_bands(batch, layout, cords, holding_spell, true, error))
            return false;
    }
    return true;
}

bool cord_find_routes(const Batch *batch, int first_task, int count, const History *history,
                      Error *error)
{
    CordBatch layout = batch->layout;
    layout.first_task = first_task;
    if (!run_step(batch, ROUTE_START, layout, count, error))
        return false;
    if (!batch->tighten)
        return true;
    launch_start_bands(batch->context->device, count, layout, batch->tasks, batch->outcomes,
                       batch->posed.nodes, batch->posed.leaves, batch->routes);
    if (!tighten_bands(batch, layout, count, first_spell, error))
        return false;
    if (history)
        cord_copy_bands(batch, history->early, (Bands){batch->outcomes, batch->routes});
    return tighten_bands(batch, layout, count, rough_spell, error) &&
           (!history || hold_bands(batch, layout, count, history, error));
}

#define STRANDS                                                                              \
    batch->tasks, batch->outcomes, batch->posed.nodes, batch->posed.leaves, batch->vertices, \
        batch->cells

/* How many spells there are of each kind, at most. */
static const int parting_spells[] = {[SPELL_ORDER] = 16,
                                     [SPELL_SPREAD] = 4,
                                     [SPELL_PUSH] = 7,
                                     [SPELL_LEAVE_MESH] = 2,
                                     [SPELL_MEASURE] = 1};

static bool part_strands(const Batch *batch, CordBatch layout, int cords, Error *error)
{
    Device *device = batch->context->device;
    int lanes = lanes_for(batch, batch->most_vertices / CORD_RUN);
    if (!batch->parts_strands)
        return true;
    launch_start_parting(device, cords, layout, STRANDS, batch->runs, batch->trees, batch->routes);
    launch_gather_strands(device, cords, layout, batch->tasks, batch->outcomes, batch->trees);
    launch_look_for_strands(device, cords * lanes, layout, STRANDS, batch->runs, batch->trees,
                            lanes, SPELL_NOTICE, false);
    launch_notice_strands(device, cords, layout, STRANDS, batch->runs, batch->trees,
                          batch->guide_points, false);
    bool any;
    if (!ask(batch, layout, cords, is_busy, &any, error))
        return false;
    if (!any)
        return true;
    launch_gather_strands(device, cords, layout, batch->tasks, batch->outcomes, batch->trees);
    launch_match_guides(device, cords, layout, STRANDS, batch->guide_points, batch->routes);
    launch_notice_strands(device, cords, layout, STRANDS, batch->runs, batch->trees,
                          batch->guide_points, true);
    launch_gather_strands(device, cords, layout, batch->tasks, batch->outcomes, batch->trees);
    launch_find_homes(device, cords * lanes, layout, STRANDS, batch->guide_points, lanes);
    for (int kind = 0, done = 0; kind < COUNT_OF(parting_spells); kind++)
        for (int spell = 0; any && spell < parting_spells[kind]; spell++) {
            launch_look_for_strands(device, cords * lanes, layout, STRANDS, batch->runs,
                                    batch->trees, lanes, kind, done == 0);
            launch_part_strands(device, cords, layout, STRANDS, batch->runs, batch->trees, kind);
            launch_gather_strands(device, cords, layout, batch->tasks, batch->outcomes,
                                  batch->trees);
            if (done++ % SPELLS_BEFORE_ASKING == 0 &&
                !ask(batch, layout, cords, is_busy, &any, error))
                return false;
        }
    return true;
}

bool cord_lay_cords(const Batch *batch, int first_task, int count, Error *error)
{
    CordBatch layout = batch->layout;
    layout.first_task = first_task;
    for (int level = 0; batch->tighten && level < COUNT_OF(finer_spells); level++)
        if (!tighten_bands(batch, layout, count, finer_spells[level], error))
            return false;
    bool extends_first =
        batch->parts_strands && !batch->lays_ribbons && batch->at_rest->spare_points > 0;
    if (!run_step(batch, GROW_START, layout, count, error) ||
        (extends_first && !run_step(batch, FINISH_EXTEND, layout, count, error)) ||
        !part_strands(batch, layout, count, error))
        return false;
    layout.are_lowered = batch->lays_ribbons;
    if (batch->lays_ribbons && (!run_step(batch, RIBBON_START, layout, count, error) ||
                                !part_strands(batch, layout, count, error)))
        return false;
    return run_step(batch, FINISH_START, layout, count, error);
}

void cord_write_again(const Batch *batch, int count)
{
    CordBatch layout = batch->layout;
    layout.are_made = true;
    launch_step(batch, FINISH_START, layout, count);
}
