/* From sending an edit to having its whole frame, on a kept connection over loopback; and the same
 * edit as an ordinary job, which reuses the stages before it. An argument picks cases by name. */
#include "bench/bench.h"
#include "bench/server/daemon.h"

#include <curl/curl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define EDITS 500
#define EDITS_FOR_EACH_JOB 25

typedef struct {
    CURL *curl;
    const char *url;
    GString *reply;
} Session;

static size_t receive(char *data, size_t size, size_t count, void *reply)
{
    g_string_append_len(reply, data, (gssize)(size * count));
    return count;
}

/* A POST, or a GET if there is no body. Returns the seconds that it took. */
static double send_bytes(Session *session, const char *path, const char *body, size_t size)
{
    g_autofree char *url = g_strconcat(session->url, path, NULL);
    curl_easy_setopt(session->curl, CURLOPT_URL, url);
    curl_easy_setopt(session->curl, CURLOPT_POSTFIELDS, body);
    curl_easy_setopt(session->curl, CURLOPT_POSTFIELDSIZE, (long)size);
    curl_easy_setopt(session->curl, CURLOPT_HTTPGET, (long)!body);
    g_string_truncate(session->reply, 0);
    long status = 0;
    double began = bench_now();
    CURLcode code = curl_easy_perform(session->curl);
    double seconds = bench_now() - began;
    curl_easy_getinfo(session->curl, CURLINFO_RESPONSE_CODE, &status);
    if (code != CURLE_OK || status >= 300)
        g_error("%s failed: %s", path, session->reply->str);
    return seconds;
}

/* As in run_with(), ' stands for ". */
static double send_text(Session *session, const char *path, const char *text)
{
    g_autofree char *body = text ? g_strdelimit(g_strdup(text), "'", '"') : NULL;
    return send_bytes(session, path, body, body ? strlen(body) : 0);
}

static char *id_in_reply(const Session *session)
{
    cJSON *reply = cJSON_Parse(session->reply->str);
    char *id = g_strdup(json_get(reply, "id")->valuestring);
    cJSON_Delete(reply);
    return id;
}

static double wave(int edit)
{
    return sin(0.05 * (edit + 1));
}

#define WAYPOINTS "{'points': [[0, 1, 0], [8, 0, %.4f], [16, 2, 1]], 'curves': [[0, 1, 2]]}"

static char *chain_job(Session *session)
{
    (void)session;
    return g_strdup_printf("{'inputs': {'waypoints': " WAYPOINTS "}, 'stages': [{'kind': "
                           "'chain.curve'}, {'kind': 'chain.links', 'params': {'count': 1000}}]}",
                           0.0);
}

static char *chain_edit(int edit)
{
    return g_strdup_printf("{'inputs': {'waypoints': " WAYPOINTS "}}", wave(edit));
}

/* Twice round the post, with its end in the hand. */
static char *guide(double height)
{
    GString *text = g_string_new("{'points': [");
    for (int i = 0; i < 8; i++)
        g_string_append_printf(text, "[%.4f, %.4f, %.4f], ", 0.4 * cos(i * M_PI_2), 0.2 + 0.07 * i,
                               0.4 * sin(i * M_PI_2));
    g_string_append_printf(text, "[0.4, %.5f, 0]], 'curves': [[0, 1, 2, 3, 4, 5, 6, 7, 8]]}",
                           height);
    return g_string_free(text, false);
}

static char *cord_job(Session *session)
{
    (void)session;
    g_autofree char *points = guide(0.8);
    return g_strdup_printf(
        "{'inputs': {'held': %s}, 'outputs': ['tubes'], 'stages': [{'kind': 'sample.post', "
        "'params': {'columns': 160, 'rows': 156}}, {'kind': 'cord.wrap', 'in': {'guide': 'held'}}, "
        "{'kind': 'curves.tubes'}]}",
        points);
}

static char *cord_edit(int edit)
{
    g_autofree char *points = guide(0.8 + 0.1 * wave(edit));
    return g_strdup_printf("{'inputs': {'held': %s}}", points);
}

static char *bridge_job(Session *session)
{
    (void)session;
    return g_strdup(
        "{'frames': {'start': 1, 'end': 48}, 'output_frames': {'start': 24, 'end': 24},"
        "'stages': [{'kind': 'bridge.rig', 'params': {'end': [60, 0, 0], 'planks': 200}},"
        "{'kind': 'bridge.waves', 'params': {'noise': 0.02}}]}");
}

static char *bridge_edit(int edit)
{
    return g_strdup_printf("{'params': [{'levels': [{'controls': [{}, {'offset': [0, %.4f, 0], "
                           "'swing': %.3f}, {}]}]}]}",
                           wave(edit), 20 * wave(edit));
}

static char *web_job(Session *session)
{
    (void)session;
    return g_strdup_printf(
        "{'frames': {'start': 0, 'end': %d}, 'stages': [{'kind': 'sample.orb', 'params': "
        "{'radials': 32, 'rings': 20, 'segments': 16}}, {'kind': 'web.animate', 'params': {'wind': "
        "[0.5, 0, 1.5], 'turbulence': 0.5}}]}",
        EDITS);
}

static char *web_edit(int edit)
{
    return g_strdup_printf("{'frame': %d}", edit + 1);
}

static char *upload(Session *session, const char *name)
{
    g_autofree char *path = g_build_filename(g_getenv("ROPEWALK_TEST_DATA"), name, NULL);
    g_autofree char *bytes = NULL;
    size_t size = 0;
    if (!g_file_get_contents(path, &bytes, &size, NULL))
        g_error("cannot read %s", path);
    send_bytes(session, "/v1/assets", bytes, size);
    return id_in_reply(session);
}

static char *cached_mesh(Session *session, const char *mesh, const char *cache)
{
    g_autofree char *mesh_id = upload(session, mesh), *cache_id = upload(session, cache);
    return g_strdup_printf(
        "{'asset': '%s', 'format': 'obj', 'cache': {'asset': '%s', 'format': 'pc2'}}", mesh_id,
        cache_id);
}

#define LAYERS                                                    \
    "{'kind': 'petticoat.pack'}, {'kind': 'petticoat.layers'}], " \
    "'output_frames': {'start': 12, 'end': 12}}"

static char *skirt_job(Session *session)
{
    if (!g_getenv("ROPEWALK_TEST_DATA"))
        return g_strdup("{'frames': {'start': 1, 'end': 24}, 'stages': [{'kind': 'sample.skirt', "
                        "'params': {'columns': 72, 'rows': 24}}, " LAYERS);
    g_autofree char *gown = cached_mesh(session, "gown.obj", "gown.pc2");
    g_autofree char *legs = cached_mesh(session, "legs.obj", "legs.pc2");
    return g_strdup_printf("{'inputs': {'garment': %s, 'body': %s}, 'stages': [" LAYERS, gown,
                           legs);
}

static char *skirt_edit(int edit)
{
    return g_strdup_printf("{'params': [%s{}, {'ruffle_depth': %.5f}]}",
                           g_getenv("ROPEWALK_TEST_DATA") ? "" : "{}, ", 0.75 + 0.25 * wave(edit));
}

typedef struct {
    const char *work;
    double milliseconds;
    char *(*job)(Session *session);
    char *(*edit)(int edit);
} Case;

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double percentile(double *seconds, int count, double share)
{
    qsort(seconds, (size_t)count, sizeof *seconds, compare);
    return 1e3 * seconds[(int)ceil(share * count) - 1];
}

/* Aborts unless it gives the bytes that the scene does. */
static double time_own_job(Session *session, const char *scene)
{
    g_autofree char *job = g_strconcat(scene, "/job", NULL);
    g_autofree char *whole = g_strconcat(scene, "?format=safetensors", NULL);
    send_text(session, scene, "");
    cJSON *result = cJSON_Parse(session->reply->str);
    double frame = json_get(result, "frames")->child->valuedouble;
    cJSON_Delete(result);
    send_text(session, job, NULL);
    cJSON *request = cJSON_Parse(session->reply->str), *range = cJSON_CreateObject();
    cJSON_AddNumberToObject(range, "start", frame);
    cJSON_AddNumberToObject(range, "end", frame);
    json_replace(request, "output_frames", range);
    g_autofree char *text = cJSON_PrintUnformatted(request);
    cJSON_Delete(request);
    send_text(session, whole, "");
    g_autoptr(GBytes) seen = g_bytes_new(session->reply->str, session->reply->len);
    double seconds = send_text(session, "/v1/run?format=safetensors", text);
    g_autoptr(GBytes) baked = g_bytes_new(session->reply->str, session->reply->len);
    if (!g_bytes_equal(seen, baked))
        g_error("the scene's job gives other bytes at frame %g", frame);
    return seconds;
}

static void run_case(Session *session, const Case *one)
{
    g_autofree char *job = one->job(session);
    send_text(session, "/v1/live", job);
    g_autofree char *id = id_in_reply(session), *scene = g_strconcat("/v1/live/", id, NULL);
    g_autofree char *path = g_strconcat(scene, "?format=safetensors&topology=false", NULL);
    double edits[EDITS], jobs[EDITS / EDITS_FOR_EACH_JOB];
    size_t bytes = 0;
    for (int i = 0; i < EDITS; i++) {
        g_autofree char *edit = one->edit(i);
        edits[i] = send_text(session, path, edit);
        bytes = session->reply->len;
        if (i % EDITS_FOR_EACH_JOB == EDITS_FOR_EACH_JOB - 1)
            jobs[i / EDITS_FOR_EACH_JOB] = time_own_job(session, scene);
    }
    double slow = percentile(edits, EDITS, 0.95);
    g_autofree char *against = g_strdup_printf("95th percentile, over %g ms", one->milliseconds);
    bench_ratio(one->work, against, slow / one->milliseconds, AT_MOST, 1,
                "%.2f ms, median %.2f ms, %zu kB; as a job, median %.1f ms", slow,
                percentile(edits, EDITS, 0.5), bytes / 1000, percentile(jobs, COUNT_OF(jobs), 0.5));
}

int main(int count, char **arguments)
{
    const Case cases[] = {
        {"Live: a waypoint of a chain of 1,000 links", 4, chain_job, chain_edit},
        {"Live: the guide of a cord on 50,000 triangles", 8, cord_job, cord_edit},
        {"Live: a control of a bridge of 200 planks", 8, bridge_job, bridge_edit},
        {"Live: one step of the 19,872-point web", 16, web_job, web_edit},
        {g_getenv("ROPEWALK_TEST_DATA") ? "Live: a ruffle setting on the gown"
                                        : "Live: a ruffle setting on the sample skirt",
         50, skirt_job, skirt_edit},
    };
    if (!g_getenv("ROPEWALK_BUILD")) {
        bench_note("Live scenes", "needs ROPEWALK_BUILD");
        return 0;
    }
    char *folder = enter_new_folder(g_getenv("ROPEWALK_BUILD"));
    Server daemon = start_daemon("..", "data");
    Session session = {curl_easy_init(), daemon.url, g_string_new(NULL)};
    curl_easy_setopt(session.curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(session.curl, CURLOPT_WRITEDATA, session.reply);
    curl_easy_setopt(session.curl, CURLOPT_BUFFERSIZE, (long)CURL_MAX_READ_SIZE);
    for (int i = 0; i < COUNT_OF(cases); i++)
        if (count < 2 || strstr(cases[i].work, arguments[1]))
            run_case(&session, &cases[i]);
    curl_easy_cleanup(session.curl);
    server_stop(&daemon);
    remove_folder(folder);
    return 0;
}
