/* Queues rounds of launches, each a Newton iteration and whatever may have to come before it. The
 * device decides which of them run: see kernels/strands/control.h. */
#include "strands/handover.h"
#include "strands/solver.h"
#include "strands_control_kernels.h"
#include "strands_fields_kernels.h"
#include "strands_spans_kernels.h"
#include "strands_states_kernels.h"

/* Rounds that turn out not to be needed cost a few microseconds a launch on OpenCL, and nothing on
 * native threads. Too few cost another wait. */
#define SPARE_SHARE 1.5 /* of the rounds that went beyond one a step */
#define SPARE_ROUNDS 4
#define SPARE_ROUNDS_IN_LEG 1
#define FORGETTING 0.9
#define FIRST_SETTLING_ROUNDS 96
#define MORE_ROUNDS 3
#define MOST_ROUNDS 512
#define TRIALS_IN_ROUND 8

static bool when(Strands *strands, int flag)
{
    return device_when(strands->device, strands->buffers.control, flag);
}

static void touch(Strands *strands, bool is_solved)
{
    contact_touch(strands, is_solved);
    pairs_touch(strands, is_solved);
}

static void begin_step(Strands *strands, Task task)
{
    const SolverBuffers *buffers = &strands->buffers;
    if (task == TASK_SETTLE && when(strands, FLAG_LETS_OUT))
        launch_strand_let_out(strands->device, strands->layout.slot_count, buffers->control,
                              buffers->slots, buffers->edges);
    if (task != TASK_SETTLE && when(strands, FLAG_LETS_GO))
        contact_set_gaps(strands, false);
    if ((strands->contact || strands->pairs || solver_resists_turning(strands) ||
         strands->weights.are_uneven) &&
        when(strands, FLAG_BEGINS)) {
        launch_strand_predict(strands->device, solver_span_items(strands), buffers->control,
                              buffers->batches, buffers->nodes, buffers->history, buffers->field,
                              buffers->status);
        weights_correct_prediction(strands);
    }
    if (task != TASK_SETTLE && when(strands, FLAG_MOVES))
        contact_move(strands);
    if (when(strands, FLAG_BEGINS))
        touch(strands, false);
}

double strands_rigidity(const Strands *strands)
{
    double length = strands->settings.bend_length;
    return strands->settings.bend * strands->standard_gravity * length * length * length;
}

static void bend(Strands *strands)
{
    const SolverBuffers *buffers = &strands->buffers;
    double rigidity = strands_rigidity(strands);
    if (strands->settings.bend > 0)
        launch_strand_bend(strands->device, strands->layout.slot_count, (float)rigidity,
                           buffers->slots, buffers->nodes, buffers->edges, buffers->bends);
    double eddy = strands->settings.eddy;
    if (eddy > 0)
        launch_strand_calm(strands->device, strands->layout.slot_count, strands->settings.bend > 0,
                           (float)(eddy * eddy), (float)sqrt(strands->standard_gravity / eddy),
                           buffers->control, buffers->slots, buffers->nodes, buffers->history,
                           buffers->edges, buffers->bends);
}

static void solve(Strands *strands)
{
    Device *device = strands->device;
    const SolverBuffers *buffers = &strands->buffers;
    int items = solver_span_items(strands);
    if (!strands->junctions.spans_meet) {
        launch_strand_solve_alone(device, items, buffers->control, buffers->batches, buffers->nodes,
                                  buffers->history, buffers->field, buffers->edges, buffers->holds,
                                  buffers->bends, buffers->all_loads, buffers->all_loaded,
                                  buffers->trial_moves, buffers->status);
        return;
    }
    launch_strand_condense(device, items, buffers->control, buffers->batches, buffers->nodes,
                           buffers->history, buffers->field, buffers->edges, buffers->holds,
                           buffers->bends, buffers->all_loads, buffers->all_loaded, buffers->status,
                           buffers->kept, buffers->ends);
    junctions_solve(&strands->junctions, device, buffers->ends);
    launch_strand_expand(device, items, buffers->control, buffers->batches, buffers->nodes,
                         buffers->edges, buffers->holds, buffers->bends, buffers->all_loads,
                         buffers->all_loaded, buffers->moves_a, buffers->moves_b,
                         strands->junctions.moves, buffers->kept, buffers->trial_moves,
                         buffers->status);
}

static void watch(Strands *strands, Task task)
{
    const SolverBuffers *buffers = &strands->buffers;
    launch_strand_watch(strands->device, solver_span_items(strands), strands->down,
                        buffers->control, buffers->batches, buffers->nodes, buffers->history,
                        buffers->weights, buffers->marks, buffers->status);
    if (task == TASK_SETTLE || task == TASK_RELAX)
        launch_strand_find_loose(strands->device, buffers->unpinned.count,
                                 max_f(contact_lowest(strands), pairs_lowest(strands)),
                                 buffers->unpinned.offsets, buffers->unpinned.indices,
                                 buffers->status, buffers->loose);
}

static void judge(Strands *strands)
{
    const SolverBuffers *buffers = &strands->buffers;
    launch_strand_judge(strands->device, 1, buffers->substeps, buffers->status, buffers->shares,
                        buffers->groups, buffers->control);
}

static void run_trials(Strands *strands)
{
    for (int trial = 0; trial < TRIALS_IN_ROUND && when(strands, FLAG_COUPLES); trial++) {
        solve(strands);
        pairs_couple(strands);
    }
    device_always(strands->device);
    pairs_end_trials(strands);
}

static void queue_round(Strands *strands, const Errand *errand)
{
    begin_step(strands, errand->task);
    when(strands, FLAG_RUNS);
    bend(strands);
    int solves = strands->pairs ? FLAG_SOLVES : FLAG_RUNS;
    if (strands->pairs)
        run_trials(strands);
    if (!when(strands, solves))
        return;
    solve(strands);
    touch(strands, true);
    if ((errand->task == TASK_SETTLE || errand->is_steady) && when(strands, FLAG_WATCHES))
        watch(strands, errand->task);
    when(strands, solves);
    judge(strands);
}

static bool run_rounds(Strands *strands, const Errand *errand, int rounds, Error *error)
{
    for (int round = 0; round < rounds && when(strands, FLAG_RUNS); round++)
        queue_round(strands, errand);
    if (errand->ends_frame && when(strands, FLAG_IS_DONE))
        solver_tear(strands);
    device_always(strands->device);
    return device_download(strands->device, strands->buffers.control, error);
}

static int likely_rounds(const Strands *strands, const Errand *errand)
{
    if (errand->task == TASK_SETTLE)
        return FIRST_SETTLING_ROUNDS;
    if (errand->task != TASK_ANIMATE && errand->task != TASK_RELAX)
        return errand->task == TASK_CHECK ? 0 : 2 * errand->primings + SPARE_ROUNDS;
    double repeats = max_d(strands->usual_rounds - errand->substeps, 0);
    double whole = errand->substeps + SPARE_SHARE * repeats;
    return (int)ceil(whole * (double)errand->stop) + SPARE_ROUNDS_IN_LEG;
}

static bool take_outcome(Strands *strands, Task task, Error *error)
{
    const Outcome *outcome = &strands->control.outcome;
    StrandStatus *status = &strands->progress.status;
    status->stretch = outcome->stretch;
    status->overlap = outcome->overlap;
    status->crossings = outcome->crossings;
    status->broken_segments = outcome->broken_segments;
    status->is_solved = outcome->converged;
    status->has_slept = outcome->is_asleep && outcome->steps == 0;
    status->touches = outcome->touches;
    status->steps += outcome->steps;
    status->iterations += outcome->iterations;
    if (task == TASK_ANIMATE || task == TASK_RELAX)
        strands->usual_rounds = max_d(FORGETTING * strands->usual_rounds,
                                      outcome->iterations + outcome->unsolved_rounds);
    return outcome->is_finite ||
           error_set(error, ERROR_INVALID,
                     "the threads cannot be solved after frame %g: the forces on them, or the "
                     "differences between their lengths, are too great for their size",
                     strands->progress.frame);
}

bool solver_run(Strands *strands, Errand errand, Error *error)
{
    const SolverBuffers *buffers = &strands->buffers;
    errand.span_count = strands->layout.span_count;
    launch_strand_begin(strands->device, 1, errand, buffers->substeps, buffers->status,
                        buffers->travels, buffers->shares, buffers->control);
    if (errand.task == TASK_CHECK) {
        contact_set_gaps(strands, true);
        touch(strands, false);
        judge(strands);
    }
    int rounds = likely_rounds(strands, &errand);
    do {
        if (!run_rounds(strands, &errand, min_i(rounds, MOST_ROUNDS), error))
            return false;
        rounds = min_i(rounds, MOST_ROUNDS) * MORE_ROUNDS;
    } while (!strands->control.flags[FLAG_IS_DONE]);
    return take_outcome(strands, errand.task, error);
}
