/* The solver's decisions. Each kernel is one team, which sums up the spans before its first member
 * decides: that is far less work than the launch costs. */
#include "strands/control.h"
#include "strands/groups.h"
#include "strands/legs.h"
#include "strands/settling.h"

/* Eight spans' figures, with 0 for those that are only padding. */
FUNC Float8 status_of(GLOBAL const float *status, int eight, int column)
{
    GLOBAL const float *row = status + slot_index(STATUS_COLUMNS, 8 * eight, 0);
    return select8(less8(splat8(0), load8(row + (size_t)STATUS_IS_USED * BATCH_WIDTH)),
                   load8(row + (size_t)column * BATCH_WIDTH), splat8(0));
}

/* This member's share of the spans. Neither maxima nor sums of counts depend on their order. */
FUNC float own_greatest(GLOBAL const float *status, int span_count, int column)
{
    Float8 most = splat8(0);
    TEAM_FOR (eight, span_count / 8)
        most = max8(status_of(status, eight, column), most);
    return greatest8(most);
}

FUNC float own_count(GLOBAL const float *status, int span_count, int column)
{
    Float8 total = splat8(0);
    TEAM_FOR (eight, span_count / 8)
        total = total + status_of(status, eight, column);
    return sum8(total);
}

/* `own` has this member's greatest of each column, as `shares` does below. */
FUNC uint64_t own_groups_past(GLOBAL const float *status, int span_count, GLOBAL const float *own,
                              int column, float limit)
{
    uint64_t groups = 0;
    if (!(own[column * MOST_IN_TEAM] > limit))
        return 0;
    TEAM_FOR (eight, span_count / 8)
        for (int lanes = lanes_less(splat8(limit), status_of(status, eight, column)); lanes;)
            groups |= (uint64_t)1 << span_group(status, 8 * eight + take_lane(&lanes));
    return groups;
}

/* `shares` has a row of MOST_IN_TEAM for each column of the status. */
FUNC float team_greatest(GLOBAL const float *shares, int column)
{
    float most = 0;
    for (int rank = 0; rank < team_size(); rank++)
        most = max_f(shares[column * MOST_IN_TEAM + rank], most);
    return most;
}

FUNC float team_count(GLOBAL const float *shares, int column)
{
    float total = 0;
    for (int rank = 0; rank < team_size(); rank++)
        total += shares[column * MOST_IN_TEAM + rank];
    return total;
}

ROUTINE void begin_errand(GLOBAL Control *control, GLOBAL const Substep *substeps, Worst worst)
{
    control->flags[FLAG_IS_DONE] = 0;
    control->outcome.steps = control->outcome.iterations = control->outcome.unsolved_rounds = 0;
    control->has_let_through = 0;
    control->collider_way_left = 1;
    control->step.frame = control->errand.frame;
    control->step.middle = ALWAYS_PAST / 2;
    control->step.has_field = control->errand.has_field;
    if (control->errand.task == TASK_SETTLE) {
        begin_settling(control);
    } else if (control->errand.task == TASK_LOOK) {
        time_step(control, control->errand.seconds, 0, true);
        begin_look(control, 1, 0);
    } else if (control->errand.task == TASK_CHECK) {
        begin_iterations(control, 0, true);
    } else {
        begin_leg(control, substeps, worst);
    }
}

/* `travels` has the square of each collider point's way over the leg. */
TEAM_KERNEL strand_begin(int item, Errand errand, GLOBAL const Substep *substeps,
                         GLOBAL const float *status, GLOBAL const float *travels,
                         GLOBAL float *shares, GLOBAL Control *control)
{
    float travel = 0;
    TEAM_FOR (point, errand.collider_points)
        travel = max_f(travels[point], travel);
    shares[item + STATUS_MOVE * MOST_IN_TEAM + team_rank()] = travel;
    shares[STATUS_PIN_TRAVEL * MOST_IN_TEAM + team_rank()] =
        own_greatest(status, errand.span_count, STATUS_PIN_TRAVEL);
    team_sync();
    if (team_rank() == 0) {
        Worst worst = {0, 0, 0, 0, 0, 0, team_greatest(shares, STATUS_PIN_TRAVEL), 0, 0, 0};
        control->errand = errand;
        control->collider_travel = sqrt_f(team_greatest(shares, STATUS_MOVE));
        begin_errand(control, substeps, worst);
    }
}

ROUTINE void end_iteration(GLOBAL Control *control, GLOBAL const Substep *substeps, Worst worst)
{
    control->flags[FLAG_BEGINS] = control->flags[FLAG_LETS_OUT] = 0;
    control->flags[FLAG_LETS_GO] = control->flags[FLAG_MOVES] = 0;
    if (control->errand.task == TASK_CHECK) {
        control->outcome.crossings = (int)worst.crossings;
        control->outcome.overlap = control->overlap;
        end_errand(control);
    } else if (judge_iteration(control, worst)) {
        control->outcome.steps++;
        if (control->errand.task == TASK_SETTLE)
            end_drop(control, worst);
        else if (control->errand.task == TASK_LOOK)
            end_errand(control);
        else
            end_substep(control, substeps, worst);
    }
}

TEAM_KERNEL strand_judge(int item, GLOBAL const Substep *substeps, GLOBAL const float *status,
                         GLOBAL float *shares, GLOBAL uint64_t *groups, GLOBAL Control *control)
{
    int spans = control->errand.span_count;
    int last = control->flags[FLAG_WATCHES] ? STATUS_TENSION
               : control->step.has_contact  ? STATUS_DEPTH
                                            : STATUS_ERROR;
    GLOBAL float *own = shares + item + team_rank();
    for (int column = STATUS_STRETCH; column <= STATUS_TENSION; column++)
        own[column * MOST_IN_TEAM] = column <= last ? own_greatest(status, spans, column) : 0;
    own[STATUS_CROSSINGS * MOST_IN_TEAM] =
        control->step.has_contact ? own_count(status, spans, STATUS_CROSSINGS) : 0;
    groups[2 * team_rank()] =
        own_groups_past(status, spans, own, STATUS_ERROR, polished_error(control)) |
        own_groups_past(status, spans, own, STATUS_DEPTH, polished_depth(control));
    groups[2 * team_rank() + 1] =
        control->errand.task == TASK_SETTLE
            ? own_groups_past(status, spans, own, STATUS_MOVE, resting_move(control))
            : 0;
    team_sync();
    if (team_rank() == 0) {
        Worst worst = {team_greatest(shares, STATUS_STRETCH),
                       team_greatest(shares, STATUS_ERROR),
                       team_greatest(shares, STATUS_DEPTH),
                       team_greatest(shares, STATUS_MOVE),
                       team_greatest(shares, STATUS_DRIFT),
                       team_greatest(shares, STATUS_TENSION),
                       0,
                       team_count(shares, STATUS_CROSSINGS),
                       0,
                       0};
        for (int rank = 0; rank < team_size(); rank++) {
            worst.unsolved_groups |= groups[2 * rank];
            worst.moving_groups |= groups[2 * rank + 1];
        }
        end_iteration(control, substeps, worst);
    }
}

TEAM_KERNEL strand_count_breaks(int item, int span_count, GLOBAL const float *status,
                                GLOBAL float *shares, GLOBAL Control *control)
{
    shares[item + team_rank()] = own_count(status, span_count, STATUS_BROKEN);
    team_sync();
    if (team_rank() == 0 && (int)team_count(shares, 0) != control->outcome.broken_segments) {
        control->outcome.broken_segments = (int)team_count(shares, 0);
        control->outcome.is_asleep = 0;
        control->still_seconds = -1;
        control->step.has_breaks = control->jolted = 1;
    }
}
