/* The daemon against nginx serving the same bytes from files, and against bare SQLite and the last
 * release. Everything is on loopback, and on the disk of the build folder that ROPEWALK_BUILD
 * names. */
#include "bench/bench.h"
#include "bench/server/daemon.h"

#include <arpa/inet.h>
#include <glib.h>
#include <glib/gstdio.h>
#include <math.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Each side's best round counts, and the rounds alternate. */
#define ROUNDS 3
#define ROUND_SECONDS 3

/* One download may be twice as fast as the next, so these count by their mean. */
#define DOWNLOADS 100

/* The two releases are close, and one round may differ by a fifth from the next. */
#define RACE_ROUNDS 10

/* The seed makes each job distinct. */
#define TINY_JOB                                                                            \
    "{\"seed\": %d, \"stages\": [{\"kind\": \"chain.curve\"}], \"inputs\": {\"waypoints\":" \
    " {\"points\": [[0, 1, 0], [1, 0.6, 0], [2, 1, 0.5]], \"curves\": [[0, 1, 2]]}}}"

static double number_after(const char *text, const char *label)
{
    const char *found = strstr(text, label);
    if (!found)
        g_error("no \"%s\" in: %s", label, text);
    return g_ascii_strtod(found + strlen(label), NULL);
}

static void write_file(const char *name, const char *text)
{
    if (!g_file_set_contents(name, text, -1, NULL))
        g_error("cannot write %s", name);
}

static int free_port(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int probe = socket(AF_INET, SOCK_STREAM, 0);
    if (bind(probe, (struct sockaddr *)&address, size) != 0 ||
        getsockname(probe, (struct sockaddr *)&address, &size) != 0)
        g_error("no free port");
    close(probe);
    return ntohs(address.sin_port);
}

/* At its best: every core, sendfile, open files cached, no log, and connections that last. */
static Server start_nginx(const char *program)
{
    int port = free_port();
    g_autofree char *here = g_get_current_dir();
    g_autofree char *settings = g_strdup_printf(
        "daemon off; user %s; worker_processes auto; pid nginx.pid; events {}\n"
        "http { access_log off; sendfile on; tcp_nopush on; keepalive_requests 100000000;\n"
        "  open_file_cache max=16; client_body_temp_path t; proxy_temp_path t;\n"
        "  fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;\n"
        "  server { listen 127.0.0.1:%d reuseport; root .; } }\n",
        g_get_user_name(), port);
    write_file("nginx.conf", settings);
    Server nginx = {server_start(
        (const char *[]){program, "-p", here, "-c", "nginx.conf", "-e", "stderr", NULL}, NULL)};
    g_snprintf(nginx.url, sizeof nginx.url, "http://127.0.0.1:%d", port);
    g_free(output_of("curl -fs --retry 5 --retry-connrefused %s/nginx.conf", nginx.url));
    return nginx;
}

/* Runs a job, saves its result as `name`, and returns the job's URL. */
static char *run_job(const Server *daemon, const char *request, const char *name)
{
    write_file("job.json", request);
    g_autofree char *path = output_of("curl -fsS --data-binary @job.json -o %s -w "
                                      "%%header{location} %s/v1/run?format=safetensors",
                                      name, daemon->url);
    return g_strconcat(daemon->url, path, NULL);
}

static double requests_per_second(const char *options, const char *url)
{
    g_autofree char *report =
        output_of("wrk --threads 1 --connections 32 -d %d %s %s", ROUND_SECONDS, options, url);
    if (strstr(report, "Non-2xx") || strstr(report, "Socket errors"))
        g_error("some requests failed: %s", report);
    return number_after(report, "Requests/sec:");
}

static void compare_status(const Server *daemon, const Server *nginx)
{
    g_autofree char *request = g_strdup_printf(TINY_JOB, 0);
    g_autofree char *job = run_job(daemon, request, "result");
    g_autofree char *file = g_strconcat(nginx->url, "/status.json", NULL);
    g_free(output_of("curl -fsS -o status.json %s", job));
    double ours = 0, theirs = 0;
    for (int round = 0; round < ROUNDS; round++) {
        ours = fmax(ours, requests_per_second("", job));
        theirs = fmax(theirs, requests_per_second("", file));
    }
    bench_ratio("Job status, 32 connections", "nginx serving it as a file, by wrk", ours / theirs,
                AT_LEAST, 0.5, "%.0f against %.0f requests a second", ours, theirs);
}

static double bytes_per_second(const char *url)
{
    g_autofree char *report =
        output_of("curl -fsS -o /dev/null -w rate=%%{speed_download} %s", url);
    return number_after(report, "rate=");
}

/* 1,000 points, at 12 bytes each, for 8,334 frames. */
static char *request_for_100_megabytes(void)
{
    g_autoptr(GString) points = g_string_new("[0, 0, 0]");
    for (int i = 1; i < 1000; i++)
        g_string_append_printf(points, ", [%d, 0, 0]", i);
    return g_strdup_printf("{\"stages\": [], \"inputs\": {\"cloud\": {\"points\":"
                           " {\"frames\": [1, 8334], \"values\": [[%s], [%s]]}}}}",
                           points->str, points->str);
}

static void compare_download(const Server *daemon, const Server *nginx)
{
    g_autofree char *request = request_for_100_megabytes();
    g_autofree char *job = run_job(daemon, request, "large");
    g_autofree char *result = g_strconcat(job, "/result?format=safetensors", NULL);
    g_autofree char *file = g_strconcat(nginx->url, "/large", NULL);
    GStatBuf saved;
    if (g_stat("large", &saved) != 0 || saved.st_size < 100000000)
        g_error("the result is not 100 MB");
    g_free(output_of("sync large"));
    double ours = 0, theirs = 0;
    for (int i = 0; i < DOWNLOADS; i++) {
        ours += bytes_per_second(result) / DOWNLOADS;
        theirs += bytes_per_second(file) / DOWNLOADS;
    }
    bench_ratio("A 100 MB result", "nginx serving it as a file, by curl", ours / theirs, AT_LEAST,
                0.9, "%.2f against %.2f GB a second", ours / 1e9, theirs / 1e9);
}

/* In WAL mode, which is its quickest way to commit durably. */
static double sqlite_rows_per_second(void)
{
    sqlite3 *database = NULL;
    sqlite3_stmt *insert = NULL;
    sqlite3_open("bare.db", &database);
    sqlite3_exec(database,
                 "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                 "CREATE TABLE IF NOT EXISTS jobs (request TEXT)",
                 NULL, NULL, NULL);
    sqlite3_prepare_v2(database, "INSERT INTO jobs VALUES ('" TINY_JOB "')", -1, &insert, NULL);
    double began = bench_now();
    int rows = 0;
    for (; bench_now() < began + ROUND_SECONDS; rows++)
        if (sqlite3_step(insert) != SQLITE_DONE || sqlite3_reset(insert) != SQLITE_OK)
            g_error("SQLite: %s", sqlite3_errmsg(database));
    double rate = rows / (bench_now() - began);
    sqlite3_finalize(insert);
    sqlite3_close(database);
    return rate;
}

/* Each request is checked, queued durably, solved, stored durably and returned as JSON. */
static double jobs_per_second(const Server *daemon, int round)
{
    g_autofree char *script =
        g_strdup_printf("local seed = %d\n"
                        "function request()\n"
                        "  seed = seed + 1\n"
                        "  return wrk.format('POST', '/v1/run', nil, string.format('%s', seed))\n"
                        "end\n",
                        round * 10000000, TINY_JOB);
    write_file("jobs.lua", script);
    return requests_per_second("--script jobs.lua", daemon->url);
}

static void compare_tiny_jobs(const Server *daemon)
{
    double ours = 0, theirs = 0;
    for (int round = 0; round < ROUNDS; round++) {
        theirs = fmax(theirs, sqlite_rows_per_second());
        ours = fmax(ours, jobs_per_second(daemon, round));
    }
    g_autofree char *metrics = output_of("curl -fsS %s/metrics", daemon->url);
    if (number_after(metrics, "\nropewalk_jobs_reused_total") != 0)
        g_error("the jobs were not distinct");
    bench_ratio("Tiny distinct jobs, 32 clients, end to end",
                "bare SQLite, one durable commit a row", ours / theirs, AT_LEAST, 0.25,
                "%.0f jobs against %.0f rows a second", ours, theirs);
}

enum { RACE_STATUS, RACE_DOWNLOAD, RACE_JOBS, RACES };

typedef struct {
    Server daemon;
    char *status, *result;
    double rates[RACES]; /* the means */
} Racer;

static Racer racer_start(const char *build, const char *data)
{
    Racer racer = {start_daemon(build, data)};
    g_autofree char *tiny = g_strdup_printf(TINY_JOB, 0), *large = request_for_100_megabytes();
    g_autofree char *job = run_job(&racer.daemon, large, "/dev/null");
    racer.status = run_job(&racer.daemon, tiny, "/dev/null");
    racer.result = g_strconcat(job, "/result?format=safetensors", NULL);
    return racer;
}

static double take_turn(const Racer *racer, int race, int round)
{
    if (race != RACE_DOWNLOAD)
        return race == RACE_STATUS ? requests_per_second("", racer->status)
                                   : jobs_per_second(&racer->daemon, round);
    double megabytes = 0;
    for (int i = 0; i < DOWNLOADS / RACE_ROUNDS; i++)
        megabytes += bytes_per_second(racer->result) * 1e-6 * RACE_ROUNDS / DOWNLOADS;
    return megabytes;
}

static void race_the_release(const char *release)
{
    static const char *const works[RACES][2] = {{"Job status, 32 connections", "requests"},
                                                {"A 100 MB result", "MB"},
                                                {"Tiny distinct jobs, 32 clients", "jobs"}};
    Racer racers[2] = {racer_start("..", "ours"), racer_start(release, "theirs")};
    for (int race = 0; race < RACES; race++) {
        for (int turn = 0; turn < 2 * RACE_ROUNDS; turn++) {
            Racer *racer = racers + (turn + turn / 2) % 2;
            racer->rates[race] += take_turn(racer, race, turn / 2) / RACE_ROUNDS;
        }
        double ours = racers[0].rates[race], theirs = racers[1].rates[race];
        bench_ratio(works[race][0], "the service's time over 1.0.0's", theirs / ours, AT_MOST, 1,
                    "%.0f and %.0f %s a second", ours, theirs, works[race][1]);
    }
    for (int i = 0; i < 2; i++) {
        server_stop(&racers[i].daemon);
        g_free(racers[i].status);
        g_free(racers[i].result);
    }
}

static char *find_nginx(void)
{
    char *found = g_find_program_in_path("nginx");
    return found ? found : g_find_program_in_path("/usr/sbin/nginx");
}

int main(void)
{
    const char *build = g_getenv("ROPEWALK_BUILD");
    g_autofree char *wrk = g_find_program_in_path("wrk");
    g_autofree char *program = find_nginx();
    if (!build || !wrk || !program) {
        bench_note("The service", "needs wrk, nginx and ROPEWALK_BUILD");
        return 0;
    }
    char *folder = enter_new_folder(build);
    Server daemon = start_daemon("..", "data"), nginx = start_nginx(program);
    compare_status(&daemon, &nginx);
    compare_download(&daemon, &nginx);
    compare_tiny_jobs(&daemon);
    server_stop(&nginx);
    server_stop(&daemon);
    if (g_getenv("ROPEWALK_RELEASE"))
        race_the_release(g_getenv("ROPEWALK_RELEASE"));
    remove_folder(folder);
    return 0;
}
