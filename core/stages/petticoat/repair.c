#include "stages/petticoat/repair.h"

#include "petticoat_repair_kernels.h"

/* A round that is queued in vain still costs its launches, which is about as much as a wait. */
enum { MOST_ROUNDS = 48, ROUNDS_PER_WAIT = 3, GENTLE_ROUNDS = 8 };

bool repairer_open(const StageContext *context, Placer *placer, const Chart *chart, Slopes *slopes,
                   float least_share, Repairer *repairer, Error *error)
{
    *repairer = (Repairer){context, placer, .slopes = slopes};
    repairer->piercing = piercing_new(placer->outfit, context->scratch);
    return arena_ok(context->scratch, error) &&
           port_collider_open(context, PORT_BODY, &repairer->body, error) &&
           shell_open(context, placer, chart, &repairer->body, least_share, &repairer->shell,
                      error);
}

void repairer_twin(const Repairer *repairer, Placer *placer, Slopes *slopes, Repairer *twin)
{
    Arena *arena = repairer->context->scratch;
    *twin = (Repairer){repairer->context, placer, .slopes = slopes};
    *slopes = slopes_twin(repairer->slopes, placer->outfit);
    twin->piercing = piercing_new(placer->outfit, arena);
    twin->body = collider_twin(&repairer->body, placer->outfit->device, arena);
    shell_twin(&repairer->shell, placer, &twin->body, arena, &twin->shell);
}

void repairer_follow(const Repairer *repairer, Repairer *twin)
{
    if (repairer->checker.placer && !twin->checker.placer)
        checker_twin(&repairer->checker, twin->placer, &twin->body, repairer->context->scratch,
                     &twin->checker);
}

Repair repair_new(const Repairer *repairer)
{
    const Outfit *outfit = repairer->placer->outfit;
    Repair repair = {outfit_rows(outfit, 1)};
    repair.verdicts = device_scratch(outfit->device, shell_verdict_bytes(&repairer->shell));
    return repair;
}

/* Later rounds lower by more, to end soon. A subframe's first rounds double up to the usual. */
static Lowering lowering_at(const Placer *placer, int round)
{
    const Surface *surface = &placer->outfit->surface;
    round -= placer->frame == floor(placer->frame) ? 0 : GENTLE_ROUNDS;
    float loss = round < 0 ? 0.2f / (float)(1 << -round) : min_f(0.2f + 0.1f * (float)round, 0.6f);
    return (Lowering){surface->scale, 1 - loss, least_depth(surface), round >= 0};
}

/* A repair spreads at the packing's own slope: a gentler one empties the folds of a limp skirt. */
static void lower(const Repairer *repairer, const LeafLinks *links, Buffer *blames, int round,
                  Buffer *depths)
{
    const Placer *placer = repairer->placer;
    const Outfit *outfit = placer->outfit;
    const Slopes *slopes = repairer->slopes;
    launch_repair_lower(outfit->device, slopes->tile_count, lowering_at(placer, round),
                        slopes->member_count, slopes->members, links->hanging.offsets,
                        links->hanging.indices, links->lanes, blames, placer->garment,
                        placer->inward, outfit->wings.offsets, outfit->wings.indices, depths,
                        slopes->has_changed[0]);
    slopes_spread(slopes, depths);
}

typedef void Round(const Repairer *repairer, int round, Buffer *depths);

static void shell_round(const Repairer *repairer, int round, Buffer *depths)
{
    lower(repairer, &repairer->shell.links, repairer->shell.verdicts, round, depths);
    shell_test(&repairer->shell, depths, TEST_MOVED);
}

static void triangle_round(const Repairer *repairer, int round, Buffer *depths)
{
    const Checker *checker = &repairer->checker;
    launch_repair_blame_partners(repairer->placer->outfit->device, checker->blocks.block_count,
                                 checker->blocks, checker->status_buffer, checker->sums,
                                 checker->crossings, checker->blames);
    lower(repairer, &checker->links, checker->blames, round, depths);
    checker_check_moved(checker, depths);
}

/* The slopes have been measured, and a check is queued. `goes_on` starts the status's host side.
 * The first wait comes after `first_rounds`. */
static bool run_rounds(const Repairer *repairer, Round *queue_round, int first_rounds,
                       Buffer *status, const int32_t *goes_on, Buffer *depths, Error *error)
{
    Device *device = repairer->placer->outfit->device;
    int round = 0, end = first_rounds;
    do {
        while (round < end && device_when(device, status, 0))
            queue_round(repairer, round++, depths);
        device_always(device);
        if (!device_download(device, status, error))
            return false;
        end = min_i(round + ROUNDS_PER_WAIT, MOST_ROUNDS);
    } while (*goes_on && round < MOST_ROUNDS);
    return true;
}

#define WHEN_SHELL(device, shell, flag) \
    device_when(device, (shell)->status_buffer, offsetof(ShellStatus, flag) / sizeof(int32_t))

static void close_where_pierced(const Repairer *repairer, Buffer *depths)
{
    const Outfit *outfit = repairer->placer->outfit;
    launch_repair_close(outfit->device, outfit->surface.point_count, closed_depth(&outfit->surface),
                        repairer->piercing.buffer, depths);
    slopes_limit(repairer->slopes, depths);
    shell_test(&repairer->shell, depths, TEST_ALL);
}

bool repairer_need_slopes(const Repairer *repairer, Error *error)
{
    return repairer->slopes->outfit ||
           slopes_open(repairer->placer->outfit, repairer->context->scratch, repairer->slopes,
                       error);
}

static bool clear_shell(const Repairer *repairer, const Repair *repair, Error *error)
{
    const Shell *shell = &repairer->shell;
    if (!repairer_need_slopes(repairer, error))
        return false;
    slopes_measure(repairer->slopes, repairer->placer->garment, repair->depths);
    if (repair->pierced.count)
        close_where_pierced(repairer, repair->depths);
    return run_rounds(repairer, shell_round, ROUNDS_PER_WAIT, shell->status_buffer,
                      &shell->status.goes_on, repair->depths, error);
}

bool repair_shell(Repairer *repairer, Repair *repair, Error *error)
{
    Shell *shell = &repairer->shell;
    const Placer *placer = repairer->placer;
    Device *device = placer->outfit->device;
    *repair = (Repair){repair->depths, repair->verdicts};
    shell_test(shell, repair->depths, TEST_ALL);
    if (WHEN_SHELL(device, shell, is_clear))
        shell_find_doubts(shell);
    if (WHEN_SHELL(device, shell, is_near_body))
        piercing_find(&repairer->piercing, placer->garment, &repairer->body,
                      search_allowance(&repairer->body.tree, placer->outfit->surface.point_count));
    device_always(device);
    if (!device_download(device, shell->status_buffer, error))
        return false;
    if (shell->status.is_near_body)
        piercing_list(&repairer->piercing, placer->sheets.mesh->is_lined, &repair->pierced);
    repair->had_trouble = shell->status.goes_on || repair->pierced.count;
    repair->is_proven = !repair->had_trouble && !shell->status.has_doubts;
    if (repair->had_trouble && !clear_shell(repairer, repair, error))
        return false;
    device_copy(device, repair->verdicts, 0, shell->verdicts, 0, shell_verdict_bytes(shell));
    return true;
}

static bool open_checker(Repairer *repairer, Error *error)
{
    double frame = repairer->placer->frame;
    if (crew_is_at_work(repairer->placer->outfit->device))
        return error_set(error, ERROR_INTERNAL, "a crew's hand cannot open the checker");
    if (!repairer_need_slopes(repairer, error) ||
        !checker_open(repairer->context, repairer->placer, &repairer->body, &repairer->checker,
                      error))
        return false;
    placer_pose(repairer->placer, frame);
    return true;
}

bool repair_triangles(Repairer *repairer, const Repair *earlier, Repair *repair, Error *error)
{
    Shell *shell = &repairer->shell;
    Checker *checker = &repairer->checker;
    Device *device = repairer->placer->outfit->device;
    repair->left = (CrossingCounts){0};
    shell_test_again(shell, earlier->depths, earlier->verdicts, repair->depths);
    shell_find_doubts(shell);
    device_download_later(device, shell->status_buffer);
    if (!checker->placer && (!device_finish(device, error) ||
                             (shell->status.has_doubts && !open_checker(repairer, error))))
        return false;
    if (!checker->placer)
        return true;
    checker_start(checker);
    if (WHEN_SHELL(device, shell, has_doubts)) {
        checker_check_doubted(checker, repair->depths, shell->doubts);
        slopes_measure(repairer->slopes, repairer->placer->garment, repair->depths);
    }
    if (!run_rounds(repairer, triangle_round, 0, checker->status_buffer, &checker->status.goes_on,
                    repair->depths, error))
        return false;
    repair->left = checker->status.counts;
    return true;
}
