/* The API: which step answers which request. */
#pragma once

#include "service.h"

/* With only the headers known: finds the route, checks the caller and prepares for a body of
 * `length` bytes, which is 0 if it is not stated. */
bool routes_admit(Request *request, uint64_t length, Problem *problem);

Step route_run, route_submit;
Step route_list_jobs, route_get_job, route_patch_job, route_cancel_job, route_delete_job;
Step route_get_result;
Step route_put_asset, route_get_asset;
Step route_stages, route_devices, route_limits, route_openapi;
Step route_health, route_readiness, route_metrics;
Step route_list_examples, route_get_example, route_page, route_static_file;

cJSON *openapi_document(void);

/* What the routes share. */

cJSON *job_record_to_json(const JobRecord *record);

/* The lane in which to send the result that the query asks for, or NULL if it is a bad query. */
Lane *result_lane(const Request *request, Problem *problem);

/* A step that waits until the job in the request's `id` has ended, and then sends its result. */
Step result_await;

typedef struct {
    const char *media_type;
    const char *tag;       /* changes whenever the bytes do */
    const char *file_name; /* letters, digits and dots */
} Download;

/* Replies 304 and returns true if the client already has these bytes. */
bool download_is_known(Request *request, const Download *download);

/* Takes the blob's body, or opens its file. */
bool download_open(const Request *request, Blob *blob, Content *content, Problem *problem);

/* These reply with the bytes, or the range of them that is asked for. */
void download_send(Request *request, const Download *download, Content *content);
void download_send_stored(Request *request, const Download *download, Blob *blob);
