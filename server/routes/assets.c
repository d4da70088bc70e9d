/* Uploaded files, named by their SHA-256. */
#include "routes/routes.h"

static bool save(Request *request, Blob *asset, Problem *problem)
{
    Store *store = request->service->store;
    Body *body = &request->body;
    if (!request_spool_body(request, problem))
        return false;
    digest_finish(g_steal_pointer(&body->hash), asset->id);
    /* If the store fails, the commit may still have happened, so the file is left for the sweep. */
    return blob_folder_has_room(store_folder(store), 0, problem) &&
           blob_writer_finish(body->writer, true, asset, problem) &&
           store_put_asset(store, asset, problem);
}

static void put_asset(Request *request)
{
    g_auto(Blob) asset = {0};
    Problem problem;
    if (!save(request, &asset, &problem)) {
        reply_problem(request, &problem);
        return;
    }
    LOG(LOG_INFO, "asset_stored", {"asset", asset.id}, {"owner", request->caller.owner},
        {"bytes", .number = (double)asset.size});
    cJSON *body = cJSON_CreateObject();
    cJSON_AddStringToObject(body, "id", asset.id);
    cJSON_AddNumberToObject(body, "bytes", (double)asset.size);
    reply_header(request, "Location", "/v1/assets/%s", asset.id);
    reply_json(request, 201, body);
}

void route_put_asset(Request *request)
{
    lane_pass(request->service->lanes.submissions, request, put_asset);
}

static void get_asset(Request *request)
{
    g_auto(Blob) asset = {0};
    Download download = {"application/octet-stream", asset.id, asset.id};
    Problem problem;
    if (!store_get_asset(request->service->store, request->id, &asset, &problem))
        reply_problem(request, &problem);
    else if (!download_is_known(request, &download))
        download_send_stored(request, &download, &asset);
}

void route_get_asset(Request *request)
{
    lane_pass(request->service->lanes.queries, request, get_asset);
}
