/* Rows for assets and results, and what jobs need of them. */
#include "store/internal.h"

#define SELECT_BLOB "SELECT blobs.name, blobs.size, blobs.body FROM blobs "

static void read_blob(Sql *sql, Blob *blob)
{
    Bytes body = sql_bytes(sql, 2);
    COPY_TEXT(blob->name, sql_text(sql, 0));
    blob->size = (uint64_t)sql_integer(sql, 1);
    if (body.data)
        blob_set_body(blob, body.data, body.size);
}

static bool find_asset(Work *work, const char *id)
{
    return sql_first(work->sql, SELECT_BLOB "WHERE asset = $1", WITH(TEXT(id)));
}

static bool touch_asset(Work *work, const char *id)
{
    return sql_change(work->sql, "UPDATE blobs SET used = $2 WHERE asset = $1",
                      WITH(TEXT(id), INTEGER(work->sql->now)));
}

void result_load(Work *work, const char *job, const char *as, GArray *blobs)
{
    if (sql_first(work->sql, SELECT_BLOB "JOIN jobs ON result = name WHERE id = $1",
                  WITH(TEXT(job))))
        read_blob(work->sql, blobs_add(blobs, as));
}

/* Job ids and digests differ in length, so one id cannot be both. */
static void need_load(Work *work, const char *id, GArray *blobs)
{
    if (find_asset(work, id))
        read_blob(work->sql, blobs_add(blobs, id));
    else
        result_load(work, id, id, blobs);
}

void inputs_load(Work *work, const char *job, GArray *blobs)
{
    Sql *sql = work->sql;
    if (sql_first(sql, "SELECT body FROM requests JOIN jobs USING (position) WHERE id = $1",
                  WITH(TEXT(job)))) {
        Bytes request = sql_bytes(sql, 0);
        blob_set_body(blobs_add(blobs, "request"), request.data, request.size);
    }
    g_autoptr(GPtrArray) ids =
        sql_texts(sql, "SELECT id FROM needs WHERE job = $1", WITH(TEXT(job)));
    for (guint i = 0; i < ids->len; i++)
        need_load(work, ids->pdata[i], blobs);
}

void need_blame(Problem *problem, const Need *need)
{
    if (need->is_job)
        error_within(&problem->error, "job");
    error_within(&problem->error, need->input);
    error_within(&problem->error, "inputs");
}

static bool need_check(Work *work, const Caller *caller, const Need *need)
{
    if (!need->is_job)
        return find_asset(work, need->id) ||
               problem_set(work->refusal, 422, "there is no asset \"%s\"; upload it first",
                           need->id);
    g_auto(JobRecord) job = {0};
    if (!job_find(work, caller, need->id, &job)) {
        work->refusal->status = 422;
        return false;
    }
    return job.state <= JOB_SUCCEEDED ||
           problem_set(work->refusal, 424, "job %s has no result: it %s", job.id,
                       job.state == JOB_FAILED ? "failed" : "was cancelled");
}

bool needs_check(Work *work, const Caller *caller, const Submission *submission)
{
    for (int i = 0; i < submission->need_count; i++) {
        if (!need_check(work, caller, &submission->needs[i])) {
            need_blame(work->refusal, &submission->needs[i]);
            return false;
        }
    }
    return true;
}

void needs_record(Work *work, const Submission *submission)
{
    for (int i = 0; i < submission->need_count; i++) {
        const Need *need = &submission->needs[i];
        sql_change(
            work->sql, "INSERT INTO needs VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING",
            WITH(TEXT(submission->id), TEXT(need->id), INTEGER(need->is_job), TEXT(need->input)));
        if (!need->is_job)
            touch_asset(work, need->id);
    }
}

typedef struct {
    const Caller *caller;
    const Submission *submission;
    GArray *blobs;
} NeedsCall;

static void get_needs(Work *work, void *data)
{
    const NeedsCall *call = data;
    g_array_set_size(call->blobs, 0);
    if (!needs_check(work, call->caller, call->submission))
        return;
    for (int i = 0; i < call->submission->need_count; i++)
        need_load(work, call->submission->needs[i].id, call->blobs);
}

bool store_get_needs(Store *store, const Caller *caller, const Submission *submission,
                     GArray *blobs, Problem *problem)
{
    return store_read(store, get_needs, &(NeedsCall){caller, submission, blobs}, problem);
}

void blob_insert(Work *work, const Blob *blob, const char *asset)
{
    sql_change(work->sql, "INSERT INTO blobs VALUES ($1, $2, $3, $4, $5)",
               WITH(TEXT(blob->name), TEXT(asset), INTEGER(blob->size), INTEGER(work->sql->now),
                    BYTES(blob->body, blob->size)));
}

int64_t blob_delete(Work *work, const char *name)
{
    int64_t size =
        sql_number(work->sql, "DELETE FROM blobs WHERE name = $1 RETURNING size", WITH(TEXT(name)));
    g_ptr_array_add(work->garbage, g_strdup(name));
    return size;
}

void blob_discard(Work *work, const Blob *blob)
{
    if (*blob->name && !blob->body &&
        !sql_first(work->sql, "SELECT 1 FROM blobs WHERE name = $1", WITH(TEXT(blob->name))))
        g_ptr_array_add(work->garbage, g_strdup(blob->name));
}

static void put_asset(Work *work, void *data)
{
    const Blob *asset = data;
    if (touch_asset(work, asset->id))
        blob_discard(work, asset);
    else
        blob_insert(work, asset, asset->id);
}

bool store_put_asset(Store *store, const Blob *asset, Problem *problem)
{
    return store_write(store, put_asset, (void *)asset, problem);
}

typedef struct {
    const char *id;
    Blob *asset;
} AssetCall;

static void get_asset(Work *work, void *data)
{
    const AssetCall *call = data;
    blob_clear(call->asset);
    COPY_TEXT(call->asset->id, call->id);
    if (find_asset(work, call->id))
        read_blob(work->sql, call->asset);
    else
        problem_set(work->refusal, 404, "there is no asset \"%s\"", call->id);
}

static void use_asset(Work *work, void *data)
{
    touch_asset(work, ((AssetCall *)data)->id);
}

bool store_get_asset(Store *store, const char *id, Blob *asset, Problem *problem)
{
    AssetCall call = {id, asset};
    /* Apart from the read, which must work on a full disk. */
    store_write(store, use_asset, &call, problem);
    return store_read(store, get_asset, &call, problem);
}
