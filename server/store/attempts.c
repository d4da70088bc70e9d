/* What runners do to jobs: claim, renew and finish, under a lease. */
#include "base/version.h"
#include "store/internal.h"

/* Someone may still be waiting for a job this new. The bound also limits what the spare worker
 * can waste on a deep queue of long jobs. */
#define QUICK_AGE_MILLISECONDS 30000

#define IS_HELD "id = $1 AND attempts = $2 AND state = 'running'"
#define ATTEMPT(attempt) TEXT((attempt)->job), INTEGER((attempt)->number)

#define SELECT_READY                                                                \
    "SELECT id, attempts, timeout, cpu_only_reason FROM jobs job WHERE " IS_QUEUED  \
    " AND NOT EXISTS (SELECT 1 FROM jobs twin"                                      \
    "  WHERE twin.work_key = job.work_key AND twin.state = 'running')"              \
    " AND NOT EXISTS (SELECT 1 FROM needs JOIN jobs needed ON needed.id = needs.id" \
    "  WHERE needs.job = job.id AND needed.state <> 'succeeded') "

static int64_t lease_end(const Work *work)
{
    return work->sql->now + (int64_t)(work->options->lease_seconds * 1000);
}

typedef struct {
    ClaimOrder order;
    Attempt *attempt;
    GArray *blobs;
} ClaimCall;

static bool find_ready(Work *work, ClaimOrder order)
{
    if (order == CLAIM_NEXT)
        return sql_first(work->sql, SELECT_READY "ORDER BY priority DESC, position LIMIT 1",
                         NOTHING);
    return sql_first(work->sql,
                     SELECT_READY "AND is_long = 0 AND created > $1"
                                  " ORDER BY priority DESC, position DESC LIMIT 1",
                     WITH(INTEGER(work->sql->now - QUICK_AGE_MILLISECONDS)));
}

static void claim(Work *work, void *data)
{
    const ClaimCall *call = data;
    Attempt *attempt = call->attempt;
    Sql *sql = work->sql;
    *attempt = (Attempt){0};
    g_array_set_size(call->blobs, 0);
    if (!find_ready(work, call->order))
        return;
    COPY_TEXT(attempt->job, sql_text(sql, 0));
    attempt->number = (int)sql_integer(sql, 1) + 1;
    attempt->timeout = (double)sql_integer(sql, 2) / 1000;
    COPY_TEXT(attempt->cpu_only_reason, sql_text(sql, 3) ? sql_text(sql, 3) : "");
    sql_change(sql,
               "UPDATE jobs SET state = 'running', attempts = $2, started = $3, lease_until = $4,"
               " solver_version = $5, progress = 0 WHERE id = $1",
               WITH(ATTEMPT(attempt), INTEGER(sql->now), INTEGER(lease_end(work)),
                    INTEGER(SOLVER_VERSION)));
    inputs_load(work, attempt->job, call->blobs);
    work_tell(work, EVENT_STARTED, attempt->job, NULL);
}

bool store_claim(Store *store, ClaimOrder order, Attempt *attempt, GArray *blobs, Problem *problem)
{
    return store_write(store, claim, &(ClaimCall){order, attempt, blobs}, problem);
}

static bool is_held(Work *work, const Attempt *attempt)
{
    return sql_first(work->sql, "SELECT 1 FROM jobs WHERE " IS_HELD, WITH(ATTEMPT(attempt)));
}

/* The queued jobs that wait for the same work from the same solver. */
static GPtrArray *find_twins(Work *work, const char *id)
{
    return sql_texts(work->sql,
                     "SELECT twin.id FROM jobs job JOIN jobs twin USING (work_key, solver_version)"
                     " WHERE job.id = $1 AND twin.state = 'queued'",
                     WITH(TEXT(id)));
}

typedef struct {
    const Attempt *attempt;
    bool held;
    double progress;
    const char *stages;
} RenewCall;

static void check(Work *work, void *data)
{
    RenewCall *call = data;
    call->held = is_held(work, call->attempt);
}

bool store_check_attempt(Store *store, const Attempt *attempt, bool *held, Problem *problem)
{
    RenewCall call = {attempt};
    bool ok = store_read(store, check, &call, problem);
    *held = call.held;
    return ok;
}

static void renew(Work *work, void *data)
{
    RenewCall *call = data;
    call->held = sql_change(work->sql,
                            "UPDATE jobs SET lease_until = $3, progress = $4,"
                            " stages = coalesce($5, stages) WHERE " IS_HELD,
                            WITH(ATTEMPT(call->attempt), INTEGER(lease_end(work)),
                                 INTEGER(call->progress * 1e6), TEXT(call->stages)));
    if (call->held)
        work_tell(work, EVENT_CHANGED, call->attempt->job, NULL);
}

bool store_renew(Store *store, const Attempt *attempt, double progress, const char *stages,
                 bool *held, Problem *problem)
{
    RenewCall call = {attempt, false, progress, stages};
    bool ok = store_write(store, renew, &call, problem);
    *held = call.held;
    return ok;
}

static void requeue(Work *work, const char *id, const char *reason)
{
    sql_change(work->sql,
               "UPDATE jobs SET state = 'queued', started = NULL, progress = 0 WHERE id = $1",
               WITH(TEXT(id)));
    work_tell(work, EVENT_REQUEUED, id, reason);
}

static void succeed(Work *work, const char *id, const Outcome *outcome)
{
    blob_insert(work, &outcome->result, NULL);
    sql_change(work->sql,
               "UPDATE jobs SET state = 'succeeded', progress = 1000000, finished = $2,"
               " result = $3, result_size = $4, stages = coalesce($5, stages) WHERE id = $1",
               WITH(TEXT(id), INTEGER(work->sql->now), TEXT(outcome->result.name),
                    INTEGER(outcome->result.size), TEXT(outcome->stages)));
    work_tell(work, EVENT_SUCCEEDED, id, NULL);
    g_autoptr(GPtrArray) twins = find_twins(work, id);
    for (guint i = 0; i < twins->len; i++)
        job_reuse(work, twins->pdata[i], id);
}

static void fail(Work *work, const char *id, const Problem *problem, bool twins_too)
{
    job_abort(work, id, JOB_FAILED, problem);
    g_autoptr(GPtrArray) twins = find_twins(work, id);
    for (guint i = 0; twins_too && i < twins->len; i++)
        job_abort(work, twins->pdata[i], JOB_FAILED, problem);
}

static void count_fault(Work *work, const char *id, const Outcome *outcome)
{
    const char *reason = outcome->problem.error.message;
    int64_t faults = sql_number(work->sql,
                                "UPDATE jobs SET faults = faults + 1, cpu_only_reason ="
                                " coalesce(nullif($2, ''), cpu_only_reason)"
                                " WHERE id = $1 RETURNING faults",
                                WITH(TEXT(id), TEXT(outcome->cpu_only_reason)));
    if ((double)faults < work->options->max_attempts) {
        requeue(work, id, reason);
        return;
    }
    Problem problem;
    problem_set(&problem, outcome->problem.status, "gave up after %d attempts: %s", (int)faults,
                reason);
    fail(work, id, &problem, true);
}

typedef struct {
    const Attempt *attempt;
    const Outcome *outcome;
} FinishCall;

static void finish(Work *work, void *data)
{
    const FinishCall *call = data;
    const Outcome *outcome = call->outcome;
    const char *id = call->attempt->job;
    if (!is_held(work, call->attempt)) {
        blob_discard(work, &outcome->result);
        return;
    }
    switch (outcome->type) {
    case OUTCOME_SUCCEEDED:
        succeed(work, id, outcome);
        break;
    case OUTCOME_FAILED:
    case OUTCOME_REFUSED:
        sql_change(work->sql, "UPDATE jobs SET stages = coalesce($2, stages) WHERE id = $1",
                   WITH(TEXT(id), TEXT(outcome->stages)));
        fail(work, id, &outcome->problem, outcome->type == OUTCOME_REFUSED);
        break;
    case OUTCOME_FAULT:
        count_fault(work, id, outcome);
        break;
    case OUTCOME_TOO_LONG:
        sql_change(work->sql,
                   "UPDATE jobs SET is_long = 1 WHERE state IN ('queued', 'running')"
                   " AND work_key = (SELECT work_key FROM jobs WHERE id = $1)",
                   WITH(TEXT(id)));
        requeue(work, id, "too long for the spare worker");
        break;
    case OUTCOME_INTERRUPTED:
        requeue(work, id, "the daemon is stopping");
        break;
    }
}

bool store_finish(Store *store, const Attempt *attempt, const Outcome *outcome, Problem *problem)
{
    return store_write(store, finish, &(FinishCall){attempt, outcome}, problem);
}

/* A daemon's death is not the job's fault, so it does not count towards giving up. */
void jobs_requeue_expired(Work *work, int64_t before)
{
    g_autoptr(GPtrArray) ids =
        sql_texts(work->sql, "SELECT id FROM jobs WHERE " IS_RUNNING " AND lease_until < $1",
                  WITH(INTEGER(before)));
    for (guint i = 0; i < ids->len; i++)
        requeue(work, ids->pdata[i], "its daemon went away");
}

static void expire(Work *work, void *unused)
{
    (void)unused;
    jobs_requeue_expired(work, work->sql->now);
}

bool store_expire_leases(Store *store, Problem *problem)
{
    return store_write(store, expire, NULL, problem);
}
